"""The families model on arcs: weighted support, times a base distribution from the text."""

import numpy as np

from depagg.aggregators.families import Families, normalised, sample_trust
from depagg.arcs.candidates import Candidates
from depagg.arcs.evidence import candidate_lifts
from depagg.arcs.scores import Scores
from depagg.arcs.settings import ParsingSettings
from depagg.conll.parse import ROOT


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
