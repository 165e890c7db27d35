from depagg.align.passages import *  # noqa: F403 (moved)
