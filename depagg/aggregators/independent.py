from depagg.votes.paper import *  # noqa: F403 (moved)
