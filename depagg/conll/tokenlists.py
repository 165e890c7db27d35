from depagg.conll.objects import *  # noqa: F403 (moved)
