from depagg.corpus.workers import *  # noqa: F403 (moved)
from depagg.machine import *  # noqa: F403 (moved)
