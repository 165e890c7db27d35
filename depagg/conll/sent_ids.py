from depagg.conll.facts import *  # noqa: F403 (moved)
