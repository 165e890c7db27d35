from depagg.merging.fit import *  # noqa: F403 (moved)
