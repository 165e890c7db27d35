from depagg.conll.sources import *  # noqa: F403 (moved)
from depagg.corpus.inputs import *  # noqa: F403 (moved)
