from depagg.corpus.inputs import *  # noqa: F403 (moved)
