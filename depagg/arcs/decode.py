from depagg.merging.decode import *  # noqa: F403 (moved)
