"""Weigh the parsers on LEMMA, UPOS, XPOS and FEATS. A good parser may be a poor tagger."""

import numpy as np

from depagg.aggregators.families import rate
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.votes import ABSTAIN, Votes
from depagg.align.words import Alignment
from depagg.arrays import Floats, Hashes, on_grid, scatter, sums
from depagg.columns.tags import column_votes
from depagg.conll.parse import LEMMA

# How far being a good parser speaks for one's other columns.
PARSER_IN_COLUMNS = 0.2
JOINING_SLOPE = 0.3
# Parsers that adopt one tagger's output vouch for it, so part of the weight goes by numbers.
POPULARITY_SHARE = 0.1
_CATEGORY_BITS = 36


def rate_taggers(
    alignment: Alignment, column: int, accuracy: Floats, copy_discount: Floats
) -> tuple[Agreement, Floats]:
    """Agreement on one column, and (K,) estimated accuracies there, given those as parsers.

    `copy_discount` (K,) is 1/n for each of n copies of one parse.
    """
    _, keys, voting = column_votes(alignment, column)
    category = np.where(voting, scatter(keys, _CATEGORY_BITS), ABSTAIN)
    agreement = Agreement.of(Votes.from_table(category.T))
    distinct, tagger, _ = agreement.distinct
    users = sums(tagger, copy_discount, 0)
    merit = PARSER_IN_COLUMNS * (sums(tagger, copy_discount * accuracy, 0) / users)[tagger]
    if column == LEMMA and voting.any():
        # A lemmatiser joins forms; a tool without one copies them. Joining more than is usual
        # earns nothing, since a single lemma for all would join most.
        forms = alignment.segmentation.forms.hashes
        joining = np.array(
            [_entropy(forms[on]) - _entropy(own[on]) for own, on in zip(keys, voting, strict=True)]
        )
        usual = np.median([joining[k] for k in distinct if voting[k].any()])
        merit = merit + JOINING_SLOPE * np.minimum(joining, usual)
    return agreement, rate(agreement, merit)


def with_popularity(weights: Floats, copy_discount: Floats) -> Floats:
    return on_grid(
        (1 - POPULARITY_SHARE) * weights + POPULARITY_SHARE * copy_discount / copy_discount.sum()
    )


def _entropy(keys: Hashes) -> float:
    shares = np.unique(keys, return_counts=True)[1] / max(len(keys), 1)
    return float(-shares @ np.log(shares))
