from depagg.merging.tags import *  # noqa: F403 (moved)
from depagg.conll.column import TAG_COLUMNS as VOTED_COLUMNS
