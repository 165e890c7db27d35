from depagg.evaluation.pairing import *  # noqa: F403 (moved)

match_words = pair_words  # noqa: F405
