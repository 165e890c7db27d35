from depagg.conll.rows import *  # noqa: F403 (moved)
