from depagg.conll.inputs import *  # noqa: F403 (moved)
