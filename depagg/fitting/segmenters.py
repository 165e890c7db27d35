"""Weigh the parsers as segmenters. Parsers that share a tokeniser count once."""

import math
from collections import Counter

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, sentence_break_votes, token_votes
from depagg.align.text import normal_form
from depagg.arrays import Floats
from depagg.conll.parse import FORM, Parse
from depagg.models.families import reliance
from depagg.models.kinship import Agreement
from depagg.models.votes import ABSTAIN, Votes

# A text that takes 1% longer to write down has about this many points more of wrong words.
BREVITY_SLOPE = 3.0


def token_agreement(panel: Panel) -> Agreement:
    """Two files agree on a token if it has the same characters and as many words."""
    return Agreement.of(token_votes(panel, with_words=True))


def break_agreement(panel: Panel, segmentation: Segmentation) -> Agreement:
    breaks, voting = (
        each[: panel.n_voters] for each in sentence_break_votes(panel, segmentation.start)
    )
    proposed = breaks.any(axis=0)
    table = np.where(voting[:, proposed], breaks[:, proposed], ABSTAIN)
    return Agreement.of(Votes.from_table(table.T))


def token_merit(panel: Panel, agreement: Agreement) -> Floats:
    """(K,) right words recur, so the best tokeniser gives the text its shortest description."""
    distinct, which, _ = agreement.distinct
    if len(distinct) == 1:
        return np.zeros(len(which))
    cost = np.zeros(len(distinct))
    for at, file in enumerate(distinct.tolist()):
        placement = panel.reference.placements[file]
        covered = (placement.end - placement.start)[placement.exact].sum()
        cost[at] = _description_length(panel.parses[file]) / covered if covered else np.inf
    if np.isinf(cost).all():
        return np.zeros(len(which))
    excess = np.minimum(cost / cost.min() - 1, 1)
    merit: Floats = -BREVITY_SLOPE * reliance(agreement.cast.max() / 5) * excess[which]
    return merit


def _description_length(parse: Parse) -> float:
    """Nats to spell each different word once, and to pick every word by a Chinese restaurant."""
    forms, which = parse.columns[FORM].distinct()
    uses: Counter[str] = Counter()
    for form, times in zip(forms, np.bincount(which).tolist(), strict=True):
        uses[normal_form(form)] += times
    letters = np.array(sorted(Counter(" ".join(uses) + " ").values()))
    spelling = -letters @ np.log(letters / letters.sum())
    novelty = len(uses) / 2
    choosing = math.lgamma(novelty + parse.n_words) - math.lgamma(novelty)
    choosing -= len(uses) * math.log(novelty) + math.fsum(map(math.lgamma, uses.values()))
    return float(spelling + choosing)
