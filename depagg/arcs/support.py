"""The families model on arcs: weighted support, times a base distribution from the text."""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.families import Families, normalised, sample_trust
from depagg.arcs.candidates import Candidates
from depagg.arcs.evidence import candidate_lifts
from depagg.arcs.settings import ParsingSettings
from depagg.arrays import Floats
from depagg.conll.parse import ROOT


@dataclass(frozen=True)
class Scores:
    support: Floats  # (C,) the share of the word's weight
    lift: Floats  # (C,) what the text and the tree say, apart from the votes
    probability: Floats  # (C,) of being right, if any candidate of the word is
    logit: Floats | None = None  # (C,) against "nobody is right", if the scorer has that outcome


def weigh_support(model: Families, candidates: Candidates, settings: ParsingSettings) -> Scores:
    arcs, votes, exact = candidates.arcs, candidates.votes, candidates.exact
    trust = None
    if not exact.all():
        trust = np.where(exact[votes.expert, votes.vote_item], 1, settings.inexact_trust)
    support = model.support(votes, trust)
    lift = sample_trust(arcs.n_words) * candidate_lifts(
        arcs, candidates.shapes, votes.best(support), settings.smoothing
    )
    length = np.abs(arcs.candidate_head - votes.item)
    length[arcs.candidate_head == ROOT] = settings.root_length
    base = np.exp(settings.base_weight * (lift - np.log(length)))
    return Scores(support, lift, normalised(votes, support, base))
