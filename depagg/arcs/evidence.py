"""Evidence from the text itself: right arcs recur, and wrong ones scatter.

A *view* pairs two features of an arc, such as the word's stem and its relation. An arc's *lift* is
the log of how much commoner than chance its pair is among the other words. No view names a label,
so any scheme and any language will do.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.settings import PARSING, ParsingSettings
from depagg.arcs.shapes import WordShapes
from depagg.arrays import Bools, Floats, Ints, any_in_runs, numbered, scatter
from depagg.conll.parse import NO_HEAD, ROOT

_MOST_OF_THE_TEXT = 0.9
_REACH = np.array([2 * abs(step).bit_length() + (step > 0) for step in range(-16, 17)])
_TABLE_BITS = 18


class VotedTree(NamedTuple):
    """Each word's best supported arc. The arcs may form cycles."""

    candidate: Ints  # (N,) or -1 for a word with no arc
    head: Ints  # (N,) or NO_HEAD
    relation: Ints  # (N,) or 0

    @classmethod
    def of(cls, arcs: Arcs, support: Floats) -> "VotedTree":
        best = arcs.votes.best(support)
        head = np.append(arcs.candidate_head, NO_HEAD)[best]
        return cls(best, head, np.append(arcs.candidate_relation, 0)[best])


def reach_class(step: Ints) -> Ints:
    """Class the signed distances from words to their heads, by side and by doubling of length."""
    return _REACH[np.clip(step, -16, 16) + 16]


def text_merit(
    arcs: Arcs, shapes: WordShapes, copy_discount: Floats, settings: ParsingSettings
) -> Floats:
    """(K,) how much each parser's own arcs tell about the words, relative to accuracy.

    `copy_discount` (K,) is 1/n for each of n copies of one parse.
    """
    lifts_of = partial(_tree_lifts, shapes, settings.smoothing)
    voted = arcs.head != NO_HEAD
    voters = np.flatnonzero(voted.any(axis=1))
    lifts = np.array([lifts_of(arcs.head[k], arcs.relation[k]) for k in voters])
    # Pairs recur less in a shorter text, so a parser that has only part of it gets back what the
    # plain vote would lose on that part.
    _, head, relation = VotedTree.of(arcs, arcs.votes.support(copy_discount))
    has_sentence = any_in_runs(voted, arcs.sentences)[:, arcs.word_sentence]
    for at in np.flatnonzero(has_sentence[voters].mean(axis=1) < _MOST_OF_THE_TEXT):
        part = np.where(has_sentence[voters[at]], head, NO_HEAD)
        lifts[at, 0] += (lifts_of(head, relation) - lifts_of(part, relation))[0]
    # Copies must not move the median.
    spread = np.median(np.unique(lifts, axis=0)[:, 1], axis=0) + 0.01
    merit = np.full(len(voted), (lifts[:, 0] / spread).sum(axis=1).min())
    merit[voters] = (lifts[:, 0] / spread).sum(axis=1)
    merit *= settings.merit_scale * arcs.n_words / (arcs.n_words + settings.merit_words)
    return merit


def _tree_lifts(shapes: WordShapes, smoothing: float, heads: Ints, relations: Ints) -> Floats:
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
        lift = _lifts(first, second, smoothing)
        lifts.append((weight * lift.mean(), lift.std()))
    return np.array(lifts).T


def mean_lift(first: Ints, second: Ints) -> float:
    """Return the mean lift of these pairs: an estimate of their mutual information."""
    return float(_lifts(first, second, PARSING.smoothing).sum()) / max(len(first), 1)


def _lifts(first: Ints | Bools, second: Ints, smoothing: float) -> Floats:
    keys = _pair(first, second), first.astype(np.int64), second
    return np.log(_ratio((np.bincount(key)[key] - 1 for key in keys), len(first), smoothing))


def candidate_lifts(arcs: Arcs, shapes: WordShapes, best: Ints, smoothing: float) -> Floats:
    """(C,) each candidate's lift among the `best` candidates of the other words, over all views."""
    word, head, relation = arcs.votes.item, arcs.candidate_head, arcs.candidate_relation
    winners, word_winner = best[best >= 0], best[word]

    def among_others(key: Ints) -> Ints:
        counts = np.bincount(key[winners], minlength=key.max(initial=0) + 1)
        others: Ints = counts[key] - (key == key[word_winner])
        return others

    merged_relation = np.zeros(arcs.n_words + 1, dtype=np.int64)
    merged_relation[word[winners]] = relation[winners] + 1
    # A word's first dependent on the left is often its preposition or its conjunction.
    marker = np.zeros(arcs.n_words, dtype=np.int64)
    before = winners[head[winners] > word[winners]][::-1]
    marker[head[before]] = shapes.stem[word[before]]
    governor = np.where(head == ROOT, arcs.n_words + arcs.word_sentence[word], head)
    has_twin = among_others(numbered(governor * len(arcs.relations) + relation)[1]) > 0
    reach = np.where(head == ROOT, 0, reach_class(head - word))
    n_relations = among_others(relation)
    ratio = np.ones(len(word))
    for context in (
        shapes.stem[word],
        shapes.stem[head],
        merged_relation[head],
        marker[word],
        has_twin,
        reach,
    ):
        counts = (
            among_others(_pair(context, relation)),
            among_others(context.astype(np.int64)),
            n_relations,
        )
        ratio *= _ratio(counts, len(winners), smoothing)
    for first, second in (
        (shapes.ending[word], _pair(shapes.ending[head], relation)),
        (_pair(shapes.tag[word], shapes.tag[head]), 2 * relation + (head > word)),
    ):
        keys = _pair(first, second), first, second
        ratio *= _ratio(map(among_others, keys), len(winners), smoothing)
    return np.log(ratio)


def _ratio(counts: Iterable[Ints], total: int, smoothing: float) -> Floats:
    together, first, second = counts
    ratio: Floats = (together + smoothing) / (first * second * (1 / max(total, 1)) + smoothing)
    return ratio


def _pair(first: Ints | Bools, second: Ints) -> Ints:
    """A small number for each pair: hashed, when there could be too many."""
    key: Ints = first.astype(np.int64) * (second.max(initial=0) + 1) + second
    if key.max(initial=0) < 1 << _TABLE_BITS:
        return key
    return scatter(key.view(np.uint64), _TABLE_BITS)
