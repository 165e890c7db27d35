from depagg.conll.sources import *  # noqa: F403 (moved)
