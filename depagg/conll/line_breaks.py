from depagg.conll.repair import *  # noqa: F403 (moved)
