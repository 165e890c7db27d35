from depagg.conll.column import *  # noqa: F403 (moved)
from depagg.conll.table import *  # noqa: F403 (moved)
from depagg.conll.trees import *  # noqa: F403 (moved)

Parse = Table  # noqa: F405
