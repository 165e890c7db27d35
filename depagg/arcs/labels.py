from depagg.merging.labels import *  # noqa: F403 (moved)
