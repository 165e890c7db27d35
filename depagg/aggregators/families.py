from depagg.votes.families import *  # noqa: F403 (moved)
