"""A paired permutation test by sentence, from counts that add up across blocks."""

from collections import Counter

import numpy as np

from depagg.arrays import sums
from depagg.conll.parse import Parse
from depagg.evaluation.counts import Judgement

TRIALS = 10_000
# How many sentences differ by each (correct words, system words).
Differences = Counter[tuple[int, int]]


def differences(gold: Parse, first: Judgement, second: Judgement) -> Differences:
    size = max(gold.n_sentences, 1)
    correct = sums(gold.word_sentence, second.gold.right * 1.0 - first.gold.right, size)
    words = sums(second.system_sentence, second.system.scored, size)
    words -= sums(first.system_sentence, first.system.scored, size)
    return Counter(zip(correct.astype(int).tolist(), words.astype(int).tolist(), strict=True))


def p_value(
    first: tuple[int, int], second: tuple[int, int], by_sentence: Differences, seed: int
) -> float:
    """Return the two-sided p-value of the gap in F1.

    Each system is given as (correct words, gold plus system words).
    Sentences with the same difference are interchangeable, so a trial need only draw how many of
    each kind change sides.
    """
    draw = np.random.default_rng(seed)
    moved = np.zeros((2, TRIALS))
    for difference, sentences in sorted(by_sentence.items()):
        if difference != (0, 0):
            moved += np.outer(difference, draw.binomial(sentences, 0.5, TRIALS))
    observed = second[0] / second[1] - first[0] / first[1]
    gap = (second[0] - moved[0]) / (second[1] - moved[1])
    gap -= (first[0] + moved[0]) / (first[1] + moved[1])
    return float((1 + np.sum(np.abs(gap) >= abs(observed) * (1 - 1e-9))) / (1 + TRIALS))
