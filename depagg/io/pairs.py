from depagg.conll.pairs import *  # noqa: F403 (moved)
