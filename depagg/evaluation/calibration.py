from depagg.evaluation.counts import *  # noqa: F403 (moved)
