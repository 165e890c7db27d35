from depagg.votes.paper import *  # noqa: F403 (moved)
DEFAULTS = EMSettings()  # noqa: F405
