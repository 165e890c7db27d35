"""What a system's errors are made of."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.evaluation.labels import ScoredLabels


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    words: int
    right_head: int  # how many of those words have the gold's head


@dataclass(frozen=True)
class Confusions:
    """The gold words that a system has wrong, counted by what is wrong."""

    head: int  # only the head
    label: int  # only the label
    both: int
    unmatched: int  # the system has no such word
    pairs: tuple[Confusion, ...]  # of different relations, the commonest first


def count_confusions(
    gold: ScoredLabels, paired: Ints, system: ScoredLabels, own: Ints, head_right: Bools
) -> Counter[tuple[str, ...]]:
    """Keyed by the gold's relation, the system's, and "right" or "wrong" for the head."""
    shape = len(gold.names), len(system.names), 2
    cells = np.ravel_multi_index((gold.which[paired], system.which[own], head_right), shape)
    cells, sizes = np.unique(cells, return_counts=True)
    counts: Counter[tuple[str, ...]] = Counter()
    for true, predicted, head, size in zip(*np.unravel_index(cells, shape), sizes, strict=True):
        counts[gold.names[true], system.names[predicted], "right" if head else "wrong"] += int(size)
    return counts


def confusions(counts: Counter[Any], gold_words: int) -> Confusions:
    kinds: Counter[tuple[bool, str]] = Counter()
    words: Counter[tuple[str, str]] = Counter()
    for (gold, predicted, head), size in counts.items():
        kinds[gold == predicted, head] += size
        if gold != predicted:
            words[gold, predicted] += size
    pairs = sorted(words, key=lambda pair: (-words[pair], pair))
    return Confusions(
        head=kinds[True, "wrong"],
        label=kinds[False, "right"],
        both=kinds[False, "wrong"],
        unmatched=gold_words - counts.total(),
        pairs=tuple(Confusion(*pair, words[pair], counts[(*pair, "right")]) for pair in pairs),
    )
