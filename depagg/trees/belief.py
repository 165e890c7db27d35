"""The families model on arcs: weighted support, times a base distribution from the text."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Bools, Floats
from depagg.conll.parse import ROOT
from depagg.models.families import Families, normalised, reliance
from depagg.models.votes import Votes
from depagg.trees.arcs import Arcs
from depagg.trees.evidence import candidate_lifts
from depagg.trees.shapes import WordShapes

BASE_WEIGHT = 0.1
# Short arcs are likelier than long ones. One to the root counts as this long.
ROOT_LENGTH = 3
# An arc made for other tokens than the merged ones is only a hint.
INEXACT_TRUST = 0.25


@dataclass(frozen=True)
class Belief:
    support: Floats  # (C,) the share of the word's weight
    lift: Floats  # (C,) summed over the views
    probability: Floats  # (C,) of being right, if any candidate of the word is


def believe(model: Families, arcs: Arcs, votes: Votes, shapes: WordShapes, exact: Bools) -> Belief:
    trust = (
        None if exact.all() else np.where(exact[votes.expert, votes.vote_item], 1, INEXACT_TRUST)
    )
    support = model.support(votes, trust)
    lift = reliance(arcs.n_words) * candidate_lifts(arcs, shapes, votes.best(support))
    length = np.abs(arcs.candidate_head - votes.item)
    length[arcs.candidate_head == ROOT] = ROOT_LENGTH
    base = np.exp(BASE_WEIGHT * (lift - np.log(length)))
    return Belief(support, lift, normalised(votes, support, base))
