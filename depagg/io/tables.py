from depagg.conll.sheets import *  # noqa: F403 (moved)
