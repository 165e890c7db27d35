from depagg.votes.grouping import *  # noqa: F403 (moved)
