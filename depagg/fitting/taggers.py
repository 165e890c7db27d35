"""Weigh the parsers on LEMMA, UPOS, XPOS and FEATS. A good parser may be a poor tagger."""

import numpy as np

from depagg.aggregators.families import rate
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.votes import ABSTAIN, Votes
from depagg.align.words import Alignment
from depagg.arcs.settings import ParsingSettings
from depagg.arrays import Floats, Hashes, on_grid, scatter, sums
from depagg.columns.tags import column_votes
from depagg.conll.parse import LEMMA

_CATEGORY_BITS = 36


def rate_taggers(
    alignment: Alignment,
    column: int,
    accuracy: Floats,
    copy_discount: Floats,
    settings: ParsingSettings,
) -> tuple[Agreement, Floats]:
    """Agreement on one column, and (K,) estimated accuracies there, given those as parsers.

    `copy_discount` (K,) is 1/n for each of n copies of one parse.
    """
    _, keys, voting = column_votes(alignment, column)
    category = np.where(voting, scatter(keys, _CATEGORY_BITS), ABSTAIN)
    agreement = Agreement.of(Votes.from_table(category.T), settings)
    distinct, tagger, _ = agreement.distinct
    users = sums(tagger, copy_discount, 0)
    merit = settings.parser_in_columns * (sums(tagger, copy_discount * accuracy, 0) / users)[tagger]
    if column == LEMMA and voting.any():
        # A lemmatiser joins forms; a tool without one copies them. Joining more than is usual
        # earns nothing, since a single lemma for all would join most.
        forms = alignment.segmentation.forms.hashes
        joining = np.array(
            [_entropy(forms[on]) - _entropy(own[on]) for own, on in zip(keys, voting, strict=True)]
        )
        usual = np.median([joining[k] for k in distinct if voting[k].any()])
        merit = merit + settings.joining_slope * np.minimum(joining, usual)
    return agreement, rate(agreement, merit)


def with_popularity(weights: Floats, copy_discount: Floats, share: float) -> Floats:
    """Parsers that adopt one tagger's output vouch for it, so a share goes by numbers."""
    return on_grid((1 - share) * weights + share * copy_discount / copy_discount.sum())


def _entropy(keys: Hashes) -> float:
    shares = np.unique(keys, return_counts=True)[1] / max(len(keys), 1)
    return float(-shares @ np.log(shares))
