"""Any scorer's scores as logits, so that offsets can be added to them."""

from dataclasses import replace

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.arcs.support import Scores
from depagg.arrays import Floats

# The paper's posteriors are so sure that no offset could otherwise move them.
_LEAST_PROBABILITY = 1e-3
_LOGIT_LIMIT = 50.0


def logit_of(scores: Scores) -> Floats:
    """(C,) against "nobody is right" if the scorer has that outcome, else the log probability."""
    if scores.logit is not None:
        return scores.logit
    return np.log(scores.probability + _LEAST_PROBABILITY)


def shifted(scores: Scores, votes: Votes, additions: Floats) -> Scores:
    logit = np.clip(logit_of(scores) + additions, -_LOGIT_LIMIT, _LOGIT_LIMIT)
    odds = np.exp(logit)
    probability = odds / votes.per_item(odds)[votes.item]
    return replace(scores, probability=probability, logit=None if scores.logit is None else logit)


def chances(scores: Scores, votes: Votes) -> Floats:
    """(C,) that each candidate is right, as far as the scorer can tell."""
    if scores.logit is None:
        return scores.probability
    odds = np.exp(np.minimum(scores.logit, _LOGIT_LIMIT))
    chance: Floats = odds / (1 + votes.per_item(odds)[votes.item])
    return chance
