"""Evidence from the text itself: right choices recur, and wrong ones scatter.

A *view* is a few properties of a choice, such as an arc's stem and relation. The networks are told
how often choices that look the same won elsewhere. `families` and the ratings use an arc's *lift*:
the log of how much commoner than chance a pair of its properties is. No view names a label, so any
scheme and any language will do.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Bools, Floats, Ints, Singles, numbered, scatter
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.arcs import Arcs, VotedTree
from depagg.merging.candidates import WordFacts
from depagg.merging.networks import Features

View = Sequence[NDArray[Any]]

# A *tally* packs two sums in one integer: proposals in its high bits, and steps of support below.
_SUPPORT_STEPS, _PROPOSAL_BIT = 64, 28
_MIX = np.uint32(0x9E3779B1)
_PAIR_BITS = 18
_FAR = 16  # longer arcs are classed as this long
_REACH = np.array([2 * abs(step).bit_length() + (step > 0) for step in range(-_FAR, _FAR + 1)])
_SMOOTHING = 0.3
_MOST_OF_THE_TEXT = 0.9
_MERIT_SCALE = 0.43
_MERIT_WORDS = 500  # on this many, half of a parser's apparent merit is believed


class Recurrence:
    """Counts, for each option in some disputes, the other options that look the same."""

    def __init__(self, support: Floats) -> None:
        """`support` is each option's share of the votes in its dispute."""
        self._tally = np.rint(_SUPPORT_STEPS * support).astype(np.int64) + (1 << _PROPOSAL_BIT)
        # Every count uses this table and then clears it: fresh memory is slow.
        self._table = np.zeros(1 << _bits_for(len(support)), dtype=np.int64)

    def elsewhere(self, view: View, rival: Ints | None = None) -> Ints:
        """Return, for each option, the packed tally of the others that are the same in a view.

        `rival` names, for each of the first len(rival) options, one more that is left out.
        """
        key = hashed(view)
        np.add.at(self._table, key, self._tally)
        tally: Ints = self._table.take(key) - self._tally
        self._table[key] = 0
        if rival is not None:
            rival_looks_same = key[: len(rival)] == key[rival]
            tally[: len(rival)] -= rival_looks_same * self._tally[rival]
        return tally


def wins(tally: Ints) -> Singles:
    """Unpack the summed support from tallies."""
    won: Singles = (tally & ((1 << _PROPOSAL_BIT) - 1)).astype(np.float32) * (1 / _SUPPORT_STEPS)
    return won


def view_features(name: str, tally: Ints, usual_rate: float) -> Features:
    """Return two features from tallies: the support won, and its rate per proposal.

    The rate starts from one made-up proposal, which wins at the `usual_rate`.
    """
    won, proposed = wins(tally), (tally >> _PROPOSAL_BIT).astype(np.float32)
    return {
        f"won_{name}": 0.5 * np.log(won + 0.1),
        f"rate_{name}": 4 * (won + usual_rate) / (proposed + 1),
    }


def hashed(view: View) -> Ints:
    """Return a slot for each element's combination of values, in a table of `_bits_for` bits."""
    key = np.zeros(len(view[0]), dtype=np.uint32)
    for values in view:
        narrow = scatter(values, 32) if values.dtype == np.uint64 else values
        key += narrow.astype(np.uint32, copy=False)
        key *= _MIX
        key ^= key >> np.uint32(15)
    key *= _MIX
    return (key >> np.uint32(32 - _bits_for(len(key)))).astype(np.int64)


def _bits_for(size: int) -> int:
    """Size a hash table: over 8 slots for each key, but no more than 2 ** 19 in all."""
    return min(size.bit_length() + 3, 19)


def reach_class(step: Ints) -> Ints:
    """Class the signed distances from words to their heads, by side and by doubling of length."""
    return _REACH[np.clip(step, -_FAR, _FAR) + _FAR]


def markers(word: Ints, head: Ints, words: WordFacts) -> Ints:
    """Return the stem of each word's first dependent on the left, by these arcs, or 0.

    That is often its preposition or its conjunction.
    """
    marker = np.zeros(len(words.stem), dtype=np.int64)
    last_to_first = np.flatnonzero(head > word)[::-1]  # of several writes, the last stays
    marker[head[last_to_first]] = words.stem[word[last_to_first]]
    return marker


def text_merit(arcs: Arcs, words: WordFacts, copy_discount: Floats) -> Floats:
    """(K,) how much each parser's own arcs tell about the words, on the scale of accuracy.

    `copy_discount` (K,) is 1/n for each of n copies of one parse.
    """
    has_arc = arcs.head != NO_HEAD
    voters = np.flatnonzero(has_arc.any(axis=1))
    vote = VotedTree.of(arcs, arcs.votes.support(copy_discount))
    has_sentence = arcs.throughout_sentences(has_arc)
    means, spreads = [], []
    for parser in voters:
        mean, spread = _tree_lifts(words, arcs.head[parser], arcs.relation[parser])
        if has_sentence[parser].mean() < _MOST_OF_THE_TEXT:
            # Pairs recur less in a shorter text, so a parser that has only part of it gets back
            # what the plain vote would lose on that part.
            part = np.where(has_sentence[parser], vote.head, NO_HEAD)
            on_whole, _ = _tree_lifts(words, vote.head, vote.relation)
            on_part, _ = _tree_lifts(words, part, vote.relation)
            mean += on_whole - on_part
        means.append(mean)
        spreads.append(spread)
    usual_spread = np.median(np.unique(spreads, axis=0), axis=0)  # of each view; copies count once
    of_voters = (np.array(means) / (usual_spread + 0.01)).sum(axis=1)
    merit = np.full(len(has_arc), of_voters.min())  # for the parsers that have no arc
    merit[voters] = of_voters
    merit *= _MERIT_SCALE * arcs.n_words / (arcs.n_words + _MERIT_WORDS)
    return merit


def _tree_lifts(words: WordFacts, heads: Ints, relations: Ints) -> tuple[Floats, Floats]:
    """Return, for each of five views, the weighted mean lift of one tree's arcs, and the spread."""
    word = np.flatnonzero(heads != NO_HEAD)
    head, relation, stem = heads[word], relations[word], words.stem[word]
    lifts = [
        lifts_of(stem, words.stem[head]),
        lifts_of(words.ending[word] == words.ending[head], relation),
        lifts_of(stem, relation),
        lifts_of(stem, np.append(relations + 1, 0)[head]),  # the head's relation; 0 for the ROOT
        lifts_of(words.stem[word + 1], relation),
    ]
    return np.mean(lifts, axis=1) * [2, 2, 1, 1, 1], np.std(lifts, axis=1)


def lifts_of(first: Ints | Bools, second: Ints) -> Floats:
    """Return each pair's lift among the others. The mean estimates the mutual information."""
    keys = _pair(first, second), first.astype(np.int64), second
    together, n_first, n_second = (np.bincount(key)[key] - 1 for key in keys)
    return np.log(_over_chance(together, n_first, n_second, len(first)))


def candidate_lifts(arcs: Arcs, words: WordFacts, best: Ints) -> Floats:
    """(C,) each candidate's lift among the `best` candidates of the other words, over all views."""
    word, head, relation = arcs.votes.item, arcs.candidate_head, arcs.candidate_relation
    winners, own_winner = best[best >= 0], best[word]

    def among_others(key: Ints) -> Ints:
        """(C,) how many winners on other words have each candidate's key."""
        counts = np.bincount(key[winners], minlength=key.max(initial=0) + 1)
        others: Ints = counts[key] - (key == key[own_winner])
        return others

    best_relation = np.zeros(arcs.n_words + 1, dtype=np.int64)  # from 1; the last is the ROOT's
    best_relation[word[winners]] = relation[winners] + 1
    # Each sentence's root is a head of its own, numbered after the words.
    governor = np.where(head == ROOT, arcs.n_words + arcs.word_sentence[word], head)
    has_twin = among_others(numbered(governor * len(arcs.relations) + relation)[1]) > 0
    views = [
        (words.stem[word], relation),
        (words.stem[head], relation),
        (best_relation[head], relation),
        (markers(word[winners], head[winners], words)[word], relation),
        (has_twin.astype(np.int64), relation),
        (np.where(head == ROOT, 0, reach_class(head - word)), relation),
        (words.ending[word], _pair(words.ending[head], relation)),
        (_pair(words.tag[word], words.tag[head]), 2 * relation + (head > word)),
    ]
    ratio, n_relation = np.ones(len(word)), among_others(relation)
    for first, second in views:
        n_second = n_relation if second is relation else among_others(second)
        together = among_others(_pair(first, second))
        ratio *= _over_chance(together, among_others(first), n_second, len(winners))
    return np.log(ratio)


def _over_chance(together: Ints, n_first: Ints, n_second: Ints, total: int) -> Floats:
    """Return how many times more often two values occur together than if they were unrelated."""
    by_chance = n_first * n_second * (1 / max(total, 1))
    ratio: Floats = (together + _SMOOTHING) / (by_chance + _SMOOTHING)
    return ratio


def _pair(first: Ints | Bools, second: Ints) -> Ints:
    """Return a small number for each pair: hashed, when there could be too many."""
    key: Ints = first.astype(np.int64) * (second.max(initial=0) + 1) + second
    if key.max(initial=0) < 1 << _PAIR_BITS:
        return key
    return scatter(key.view(np.uint64), _PAIR_BITS)
