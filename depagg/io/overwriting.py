from depagg.conll.overwriting import *  # noqa: F403 (moved)
from depagg.conll.outputs import *  # noqa: F403 (moved)
