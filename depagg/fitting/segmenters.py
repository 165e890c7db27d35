"""Weigh the parsers as segmenters. Parsers that share a tokeniser count once."""

import math
from collections import Counter

import numpy as np

from depagg.aggregators.families import rate, sample_trust
from depagg.aggregators.kinship import Agreement, copy_discount
from depagg.align.panel import Panel
from depagg.align.reference import copy_discounts
from depagg.align.segmentation import Segmentation, sentence_break_votes, token_votes
from depagg.align.text import normal_form
from depagg.arcs.settings import ParsingSettings
from depagg.arrays import Floats, Ints, positive_on_grid
from depagg.conll.parse import FORM, Parse

_STRIPPED_MARKS = 0.1  # characters, for each one that all files have


def rate_tokenisers(panel: Panel, settings: ParsingSettings) -> tuple[Agreement, Floats]:
    """Agreement on tokens and their numbers of words, and (K,) estimated accuracies."""
    agreement = Agreement.of(token_votes(panel, with_words=True), settings)
    distinct, which, _ = agreement.distinct
    users = np.bincount(which, copy_discounts(panel.parses[: panel.n_voters]))
    merit = settings.popularity_slope * np.log(np.maximum(np.round(users), 1))
    if len(distinct) > 1:
        trust = sample_trust(agreement.n_votes.max() / 5)
        merit -= settings.brevity_slope * trust * _excess_length(panel, distinct)
    return agreement, rate(agreement, merit[which])


def weigh_breaks(panel: Panel, segmentation: Segmentation, parser_weights: Floats) -> Floats:
    """(K,) parsers with the same sentence breaks split the weight of the heaviest among them."""
    breaks = sentence_break_votes(panel, segmentation.start)[0][: panel.n_voters]
    splitters = [row.tobytes() for row in breaks]
    which = np.array([splitters.index(splitter) for splitter in splitters])
    heaviest = np.zeros(len(which))
    np.maximum.at(heaviest, which, parser_weights)
    trust = sample_trust(segmentation.n_words)
    even = copy_discount(splitters, trust)
    weights = (
        trust * (heaviest[which] / np.bincount(which)[which]) + (1 - trust) * even / even.sum()
    )
    return positive_on_grid(weights)


def _excess_length(panel: Panel, files: Ints) -> Floats:
    """Right words recur, so the best tokeniser gives the text its shortest description."""
    parses = [panel.parses[file] for file in files.tolist()]
    covered = np.array([panel.reference.placements[file].covered for file in files.tolist()])
    present = np.flatnonzero(covered)
    # Accents tell words apart, but a file that strips them must not win by that.
    words = [_word_counts(parses[at], keeps_marks=True) for at in present]
    letters = [sum(len(word) * n for word, n in each.items()) for each in words] / covered[present]
    if len(present) and np.ptp(letters) > _STRIPPED_MARKS:
        words = [_word_counts(parses[at], keeps_marks=False) for at in present]
    cost = np.full(len(files), np.inf)
    cost[present] = list(map(_description_length, words)) / covered[present]
    excess: Floats = np.minimum(cost / max(np.min(cost, initial=1e9), 1e-9), 2) - 1
    return excess


def _word_counts(parse: Parse, keeps_marks: bool) -> Counter[str]:
    forms, which = parse.columns[FORM].distinct()
    uses: Counter[str] = Counter()
    for form, times in zip(forms, np.bincount(which).tolist(), strict=True):
        uses[normal_form(form, keeps_marks)] += times
    return uses


def _description_length(uses: Counter[str]) -> float:
    """Nats to spell each different word once, and to pick every word by a Chinese restaurant."""
    letters = np.array(sorted(Counter(" ".join(uses) + " ").values()))
    spelling = -letters @ np.log(letters / letters.sum())
    novelty = len(uses) / 2
    choosing = math.lgamma(novelty + uses.total()) - math.lgamma(novelty)
    choosing -= len(uses) * math.log(novelty) + math.fsum(map(math.lgamma, uses.values()))
    return float(spelling + choosing)
