"""How strongly the parsers and the rest of the text speak against each arc of a treebank."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Floats, Ints, sums
from depagg.merging.pipeline import Merged


@dataclass(frozen=True)
class Suspicion:
    chance: Floats  # (C,) that each candidate is right; those of a word sum to 1
    own: Ints  # (N,) the treebank's candidate, or -1
    rival: Ints  # (N,) the best other candidate, or -1
    margin: Floats  # (N,) the rival's score less the treebank's; -inf where either is missing


def weigh_suspicion(merged: Merged, treebank: int) -> Suspicion:
    """`treebank` is its place among the voters of a merge on its own words."""
    votes = merged.arcs.votes
    own = np.full(votes.n_items, -1)
    by_treebank = votes.expert == treebank
    own[votes.vote_item[by_treebank]] = votes.candidate[by_treebank]
    is_own = np.arange(votes.n_candidates) == own[votes.item]

    score = np.log(np.maximum(merged.probability, 1e-9))
    rival = votes.best(np.where(is_own, -np.inf, score))
    contested = (own >= 0) & (rival != own)
    margin = np.full(votes.n_items, -np.inf)
    margin[contested] = score[rival[contested]] - score[own[contested]]
    odds = np.exp(score - score[votes.best(score)[votes.item]])
    chance = odds / sums(votes.item, odds, votes.n_items)[votes.item]
    return Suspicion(chance, own, np.where(contested, rival, -1), margin)
