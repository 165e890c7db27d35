from depagg.merging.mentions import *  # noqa: F403 (moved)
