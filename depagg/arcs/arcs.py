from depagg.merging.arcs import *  # noqa: F403 (moved)
