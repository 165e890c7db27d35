import numpy as np

from depagg.evaluation.counts import *  # noqa: F403 (moved)


# TRANSITION
def histogram(confidence, right):
    """(2, steps) the wrong and the right words at each confidence. Histograms add up."""
    step = np.rint(confidence * 10_000).astype(np.int64) + right * (10_000 + 1)
    return np.bincount(step, minlength=2 * (10_000 + 1)).reshape(2, -1).astype(np.float64)
