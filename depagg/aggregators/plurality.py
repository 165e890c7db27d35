from depagg.votes.counting import *  # noqa: F403 (moved)
