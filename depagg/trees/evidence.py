"""Evidence from the text itself: right arcs recur, and wrong ones scatter.

A *view* pairs two features of an arc, such as the word's stem and its relation. An arc's *lift* is
the log of how much commoner than chance its pair is among the other words. No view names a label,
so any scheme and any language will do.
"""

from collections.abc import Iterable

import numpy as np

from depagg.arrays import Floats, Ints, scatter
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.trees.arcs import Arcs
from depagg.trees.shapes import WordShapes

SMOOTHING = 0.3
MERIT_SCALE = 1 / 3
# On a text of this many words, half of a parser's apparent merit is believed.
MERIT_WORDS = 500
_TABLE_BITS = 19


def text_merit(arcs: Arcs, shapes: WordShapes) -> Floats:
    """(K,) how much each parser's own arcs tell about the words, on the scale of accuracy."""
    voters = np.flatnonzero((arcs.head != NO_HEAD).any(axis=1))
    merit = np.zeros(len(arcs.head))
    if len(voters):
        lifts = np.array([_own_lifts(arcs.head[k], arcs.relation[k], shapes) for k in voters])
        # Copies must not move the median.
        spread = np.median(np.unique(lifts, axis=0)[:, 1], axis=0) + 0.01
        merit[voters] = (lifts[:, 0] / spread).sum(axis=1)
        merit[np.setdiff1d(np.arange(len(merit)), voters)] = merit[voters].min()
    return merit * MERIT_SCALE * arcs.n_words / (arcs.n_words + MERIT_WORDS)


def _own_lifts(heads: Ints, relations: Ints, shapes: WordShapes) -> Floats:
    """(2, views) the weighted mean lift of one parser's arcs, and the lifts' spread."""
    word = np.flatnonzero(heads != NO_HEAD)
    head, relation, stem = heads[word], relations[word], shapes.stem[word]
    views = [
        (2, stem, shapes.stem[head]),
        (2, shapes.ending[word] == shapes.ending[head], relation),
        (1, stem, relation),
        (1, stem, np.append(relations + 1, 0)[head]),
        (1, shapes.stem[word + 1], relation),
    ]
    lifts = []
    for weight, first, second in views:
        keys = _pair(first, second), first.astype(np.int64), second
        lift = _lift((np.bincount(key)[key] - 1 for key in keys), len(word))
        lifts.append((weight * lift.mean(), lift.std()))
    return np.array(lifts).T


def candidate_lifts(arcs: Arcs, shapes: WordShapes, best: Ints) -> Floats:
    """(views, C) each candidate's lift among the `best` candidates of the other words."""
    word, head, relation = arcs.votes.item, arcs.candidate_head, arcs.candidate_relation
    winners, rival = best[best >= 0], best[word]
    merged_relation = np.zeros(arcs.n_words + 1, dtype=np.int64)
    merged_relation[word[winners]] = relation[winners] + 1
    marker = np.zeros(arcs.n_words, dtype=np.int64)
    before = winners[head[winners] > word[winners]][::-1]
    marker[head[before]] = shapes.stem[word[before]]
    sibling = _pair(
        np.where(head == ROOT, arcs.n_words + arcs.word_sentence[word], head), relation, exact=True
    )
    twins = np.bincount(sibling[winners], minlength=sibling.max(initial=0) + 1)[sibling]
    reach = np.frexp(np.minimum(np.abs(head - word), 16))[1] * 2 + (head > word)
    stem, head_stem = shapes.stem[word], shapes.stem[head]
    views = [
        (stem, relation),
        (head_stem, relation),
        (merged_relation[head], relation),
        (marker[word], relation),
        (twins > (sibling == sibling[rival]), relation),
        (np.where(head == ROOT, 0, reach), relation),
        (stem, head_stem),
        (shapes.ending[word], _pair(shapes.ending[head], relation)),
    ]

    def among_others(key: Ints) -> Ints:
        counts = np.bincount(key[winners], minlength=key.max(initial=0) + 1)
        others: Ints = counts[key] - (key == key[rival])
        return others

    return np.array(
        [
            _lift(
                map(among_others, (_pair(first, second), first.astype(np.int64), second)),
                len(winners),
            )
            for first, second in views
        ]
    )


def _lift(counts: Iterable[Ints], total: int) -> Floats:
    together, first, second = counts
    lift: Floats = np.log((together + SMOOTHING) / (first * (second / max(total, 1)) + SMOOTHING))
    return lift


def _pair(first: Ints, second: Ints, exact: bool = False) -> Ints:
    """A small number for each pair: hashed, unless `exact`, when there could be too many."""
    key: Ints = first.astype(np.int64) * (second.max(initial=0) + 1) + second
    if key.max(initial=0) < 1 << _TABLE_BITS:
        return key
    if exact:
        return np.unique(key, return_inverse=True)[1]
    return scatter(key.view(np.uint64), _TABLE_BITS)
