from depagg.conll.outputs import *  # noqa: F403 (moved)
