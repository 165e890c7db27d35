from depagg.learning.learner import *  # noqa: F403 (moved)
