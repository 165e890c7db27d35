from depagg.merging.transition import *  # noqa: F403 (moved)
