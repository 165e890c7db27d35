from depagg.evaluation.judge import *  # noqa: F403 (moved)
