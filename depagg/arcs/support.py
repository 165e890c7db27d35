"""The families model on arcs: weighted support, times a base distribution from the text."""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.families import Families, normalised, sample_trust
from depagg.arcs.candidates import Candidates
from depagg.arcs.evidence import candidate_lifts
from depagg.arrays import Floats
from depagg.conll.parse import ROOT

BASE_WEIGHT = 0.1
# Short arcs are likelier than long ones. One to the root counts as this long.
ROOT_LENGTH = 3
# An arc made for other tokens than the merged ones is only a hint.
INEXACT_TRUST = 0.25


@dataclass(frozen=True)
class Scores:
    support: Floats  # (C,) the share of the word's weight
    lift: Floats  # (C,) summed over the views
    probability: Floats  # (C,) of being right, if any candidate of the word is


def weigh_support(model: Families, candidates: Candidates) -> Scores:
    arcs, votes, exact = candidates.arcs, candidates.votes, candidates.exact
    trust = (
        None if exact.all() else np.where(exact[votes.expert, votes.vote_item], 1, INEXACT_TRUST)
    )
    support = model.support(votes, trust)
    lift = sample_trust(arcs.n_words) * candidate_lifts(
        arcs, candidates.shapes, votes.best(support)
    )
    length = np.abs(arcs.candidate_head - votes.item)
    length[arcs.candidate_head == ROOT] = ROOT_LENGTH
    base = np.exp(BASE_WEIGHT * (lift - np.log(length)))
    return Scores(support, lift, normalised(votes, support, base))
