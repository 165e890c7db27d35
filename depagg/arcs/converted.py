"""A conversion's mistakes are regular, so the trained scorer takes them for the text's habits."""

from dataclasses import replace

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.align.panel import Panel
from depagg.arcs.scores import OpenScores
from depagg.arrays import softmax
from depagg.ud.roles import CONVERTED, having_role

# In log-odds. With less, spaCy's models cost a parser of 88 LAS up to a point.
_HANDICAP = 2.0


def with_handicap(scores: OpenScores, votes: Votes, panel: Panel, certainty: float) -> OpenScores:
    """Favour native arcs over those that only converted files have.

    `certainty` is 1 if the user has given the parsers' accuracies, which then decide alone.
    """
    is_converted = having_role(panel.parses[: panel.n_voters], CONVERTED)
    if not is_converted.any():
        return scores
    is_native = votes.support(np.where(is_converted, 0.0, 1.0)) > 0
    has_both = np.isin(votes.item, votes.item[is_native]) & np.isin(
        votes.item, votes.item[~is_native]
    )
    logit = scores.logit + (1 - certainty) * _HANDICAP * (is_native - 0.5) * has_both
    return replace(scores, against_nobody=logit, probability=softmax(logit, votes.item))
