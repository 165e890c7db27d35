"""How strongly the parsers and the rest of the text speak against each arc of a treebank.

The merge's own score is not used: it would rate the treebank as the best voter, and believe it.
"""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.kinship import copy_discount
from depagg.arrays import Floats, Ints, numbered, softmax, sums
from depagg.merging.pipeline import Merged
from depagg.ud.roles import CONVERTED, having_role

# What a parser's vote adds to an arc's score by the text and the tree.
_PER_VOTE = 0.5
# And what it adds that some parser has the head, since relations are more a matter of taste.
_FOR_THE_HEAD = 1.0
# The say of a learnt grammar's log-probabilities. It helps one parser; more would harm five.
_FOR_THE_GRAMMAR = 0.25
# Scores as chances, set roughly by the arcs that later releases of treebanks have changed.
_SLOPE, _FOR_THE_TREEBANK = 0.25, 1.0


@dataclass(frozen=True)
class Suspicion:
    chance: Floats  # (C,) that each candidate is right; those of a word sum to 1
    own: Ints  # (N,) the treebank's candidate, or -1
    rival: Ints  # (N,) the best other candidate, or -1
    margin: Floats  # (N,) the rival's score less the treebank's; -inf where either is missing


def weigh_suspicion(
    merged: Merged, treebank: int, by_text: Floats, by_grammar: Floats | None = None
) -> Suspicion:
    """Score each candidate of a trained merge on a treebank's own words.

    `treebank` is its place among the voters; `by_grammar` has each candidate's log-probability.
    """
    votes = merged.arcs.votes
    own = np.full(votes.n_items, -1)
    by_treebank = votes.expert == treebank
    own[votes.vote_item[by_treebank]] = votes.candidate[by_treebank]
    is_own = np.arange(votes.n_candidates) == own[votes.item]

    score = by_text + _by_the_parsers(merged, treebank)
    if by_grammar is not None:
        score += _FOR_THE_GRAMMAR * by_grammar
    rival = votes.best(np.where(is_own, -np.inf, score))
    rival[rival == own] = -1
    contested = (own >= 0) & (rival >= 0)
    margin = np.full(votes.n_items, -np.inf)
    margin[contested] = score[rival[contested]] - score[own[contested]]
    chance = softmax(_SLOPE * score + _FOR_THE_TREEBANK * is_own, votes.item)
    return Suspicion(chance, own, rival, margin)


def _by_the_parsers(merged: Merged, treebank: int) -> Floats:
    """(C,) copies share a vote, and a converted file has half of one."""
    arcs, panel = merged.arcs, merged.alignment.panel
    parsers = np.delete(np.arange(panel.n_voters), treebank)
    voice = np.zeros(panel.n_voters)
    voice[parsers] = copy_discount([row.tobytes() for row in arcs.table[parsers]])
    voice[having_role(panel.parses[: panel.n_voters], CONVERTED)] /= 2
    support = arcs.votes.support(voice)
    head = numbered(arcs.votes.item * (arcs.n_words + 1) + arcs.candidate_head + 1)[1]
    has_head = sums(head, support, 0)[head] > 0
    return _PER_VOTE * support + _FOR_THE_HEAD * has_head
