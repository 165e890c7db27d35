from depagg.conll.trees import *  # noqa: F403 (moved)
