from depagg.merging.model import *  # noqa: F403 (moved)
