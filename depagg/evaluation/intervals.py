"""A 95% confidence interval for the difference between two systems' LAS.

The gold's sentences are taken as a sample of such text. LAS is a ratio of sums over them, so the
delta method gives the variance of a difference from sums of products of their counts. Those add up
across blocks, and need no random draws.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from depagg.arrays import Floats, Ints, sums
from depagg.evaluation.judge import Judgement

_CONFIDENCE = 0.95
# Other text may have differences that this sample shows few or none of. So two more sentences are
# imagined, in each of which one system has a word more right (Agresti and Min's "plus two").
_IMAGINED_SENTENCES = 2
# A system's counts in a gold sentence. The gold's words are lacked if it has none of its own there.
_RIGHT, _GOLD_WORDS, _OWN_WORDS, _LACKED = _COUNTS = range(4)


def sentence_counts(judgement: Judgement) -> Ints:
    """(4, S) a system's counts in each of the gold's sentences."""
    gold, system = judgement.gold, judgement.system
    size = max(gold.parse.n_sentences, 1)
    right = sums(gold.parse.word_sentence, gold.right, size)
    gold_words = sums(gold.parse.word_sentence, gold.scored, size)
    own_words = sums(judgement.system_sentence, system.scored, size)
    lacked = gold_words * (own_words == 0)
    return np.array([right, gold_words, own_words, lacked], dtype=np.int64)


def paired_sums(first: Ints, second: Ints) -> Counter[tuple[str | int, ...]]:
    """Return all that the interval needs to know of two systems' `sentence_counts`."""
    counts = np.vstack([first, second])
    found: Counter[tuple[str | int, ...]] = Counter()
    found["sentences",] = int(counts.any(axis=0).sum())
    found["differing",] = int((first != second).any(axis=0).sum())
    for row, products in enumerate((counts @ counts.T).tolist()):
        found["sum", row] = int(counts[row].sum())
        found.update({("product", row, column): each for column, each in enumerate(products)})
    return found


def las_interval(
    difference: float, paired: Mapping[Any, int], n_words: tuple[int, int]
) -> tuple[float, float] | None:
    """Return the interval round the second system's LAS less the first's. One sentence has none.

    `paired` is the total of `paired_sums`, and `n_words` are the words that each is scored on.
    """
    from scipy.special import stdtrit  # late: most runs compare nothing

    n_sentences, rows = paired["sentences",], range(2 * len(_COUNTS))
    if n_sentences < 2:
        return None
    products = np.array([[paired["product", row, column] for column in rows] for row in rows])
    first, second = np.split(np.array([paired["sum", row] for row in rows]), 2)
    slopes = np.concatenate([-_slopes(first, n_words[0]), _slopes(second, n_words[1])])
    variance = max(slopes @ products @ slopes, 0) * n_sentences / (n_sentences - 1)
    variance += _IMAGINED_SENTENCES * slopes[_RIGHT] ** 2
    # Only the sentences in which the systems differ show how much the difference varies.
    degrees_of_freedom = min(paired["differing",] + _IMAGINED_SENTENCES, n_sentences - 1)
    margin = float(stdtrit(degrees_of_freedom, (1 + _CONFIDENCE) / 2) * np.sqrt(variance))
    return max(difference - margin, -100.0), min(difference + margin, 100.0)


def _slopes(totals: Ints, n_words: int) -> Floats:
    """Return how far a system's LAS moves when each of its counts grows by one."""
    all_words = totals[_GOLD_WORDS] + n_words
    las = 200 * totals[_RIGHT] / all_words
    slopes = np.full(len(_COUNTS), -las / all_words)
    slopes[_RIGHT] = 200 / all_words
    # Words that it garbled past recognition are in no sentence, but stand for those that it lacks.
    slopes[_LACKED] *= (n_words - totals[_OWN_WORDS]) / max(totals[_LACKED], 1)
    return slopes
