from depagg.evaluation.counts import _count_parts
from depagg.evaluation.scores import *  # noqa: F403 (moved)

count_parts = _count_parts
LEFT_OUT_BY = {"kept": b"Dropped"}  # TRANSITION
