"""Any scorer's scores as logits, so that offsets can be added to them."""

from collections.abc import Sequence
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


def shifted(scores: Scores, votes: Votes, additions: Floats, somebody: Sequence[float]) -> Scores:
    """The additions move the odds among a word's candidates, not the odds that any is right.

    People skip the words that are cut wrongly, so their answers would make those too high.
    `somebody` is a shift and a slope for them, from a random sample.
    """
    odds = np.exp(np.clip(logit_of(scores) + additions, -_LOGIT_LIMIT, _LOGIT_LIMIT))
    probability = odds / votes.per_item(odds)[votes.item]
    if scores.logit is None:
        return replace(scores, probability=probability)
    any_right = np.log(votes.per_item(np.exp(scores.logit))[votes.item])
    logit = np.log(probability) + somebody[0] + somebody[1] * any_right
    return replace(scores, probability=probability, logit=logit)


def chances(scores: Scores, votes: Votes) -> Floats:
    """(C,) that each candidate is right, as far as the scorer can tell."""
    if scores.logit is None:
        return scores.probability
    odds = np.exp(np.minimum(scores.logit, _LOGIT_LIMIT))
    chance: Floats = odds / (1 + votes.per_item(odds)[votes.item])
    return chance
