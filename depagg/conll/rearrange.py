from depagg.conll.read import *  # noqa: F403 (moved)
