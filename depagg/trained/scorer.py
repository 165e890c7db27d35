from depagg.merging.trained import *  # noqa: F403 (moved)
