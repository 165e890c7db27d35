"""Scores on a part of a merge: the words that nobody checked, or those that a filter kept."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from depagg.arrays import Bools
from depagg.conll.entries import key_spans, split_entries
from depagg.conll.parse import MISC
from depagg.conll.spans import hash_of
from depagg.evaluation.counts import Judgement

# For each part, the key in the merge's MISC that leaves a word out of it.
LEFT_OUT_BY = {"unchecked": b"Checked", "kept": b"Dropped"}

Totals = Counter[tuple[str | int, ...]]


def count_parts(judgements: Sequence[Judgement]) -> Totals:
    """Count each system's LAS without the words that the first system, the merge, has marked."""
    merge, totals = judgements[0], Totals()
    for part, marked in _marked_words(merge):
        gold_out = np.zeros(len(merge.gold.scored), dtype=bool)
        gold_out[merge.gold.paired] = marked[merge.system.paired]
        for number, each in enumerate(judgements):
            out = np.zeros(len(each.system.scored), dtype=bool)
            out |= marked if each is merge else False
            out[each.system.paired] = gold_out[each.gold.paired]
            totals[number, "part", part, "correct"] = int(np.sum(each.gold.right & ~gold_out))
            totals[number, "part", part, "gold"] = int(np.sum(each.gold.scored & ~gold_out))
            totals[number, "part", part, "system"] = int(np.sum(each.system.scored & ~out))
    return totals


def unchecked_las(totals: Totals, system: int) -> float | None:
    """F1 in percent, as for the whole text; None if every word was checked."""
    correct, *sizes = (
        totals[system, "part", "unchecked", n] for n in ("correct", "gold", "system")
    )
    return 200 * correct / sum(sizes) if all(sizes) else None


def kept_las(totals: Totals) -> float | None:
    """The percentage of the merge's kept words that are right."""
    correct, size = (totals[0, "part", "kept", n] for n in ("correct", "system"))
    return 100 * correct / size if size else None


def _marked_words(merge: Judgement) -> Iterator[tuple[str, Bools]]:
    entries, word = split_entries(merge.system.parse.columns[MISC])
    keys = key_spans(entries).hashes
    for part, key in LEFT_OUT_BY.items():
        marked = np.zeros(merge.system.parse.n_words, dtype=bool)
        marked[word[keys == hash_of(key)]] = True
        yield part, marked
