from depagg.corpus.schemes import *  # noqa: F403 (moved)
