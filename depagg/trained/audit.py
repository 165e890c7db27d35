"""Weigh a panel's parsers for the trained scorer, and estimate their accuracies under it."""

from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families, best_weights, with_types
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.votes import Votes
from depagg.arrays import Bools, Floats, any_in_runs, on_grid, positive_on_grid, sums
from depagg.conll.parse import NO_HEAD
from depagg.trained.proposals import Proposals
from depagg.trained.rating import Signs, arc_signs
from depagg.trained.relatives import error_overlap, groups, voices
from depagg.trained.scorer import TrainedScorer

# A parser allows several roots if it gives them to this share of its sentences. Above the second
# share they are the scheme's habit, and not words that it failed to attach.
_ALLOWS_ROOTS, _HABIT_OF_ROOTS = 0.1, 0.5
_GOOD_LAG = 0.03


class RatedPanel(NamedTuple):
    signs: Signs
    many_roots: bool
    root_bound: Bools  # (K,) the parser never gives the further roots that the scheme has


class Audit(NamedTuple):
    accuracy: Floats  # (K,) expected LAS
    family: Floats  # (K,) the first member of each parser's family


def weighed(agreement: Agreement, rating: Floats, typed: Votes) -> Families:
    """Weigh the parsers as `families` does, but hedge evenly over voices, not over files."""
    voice = voices(agreement)
    hedge = agreement.settings.hedge / max(voice.sum(), 1)
    weight = (1 - hedge) * best_weights(agreement, rating) + hedge * voice / voice.sum()
    families = Families(
        rating, positive_on_grid(weight)[:, None], voice, agreement.original.astype(np.float64)
    )
    return with_types(families, agreement, typed)


def rated_panel(proposals: Proposals, several_roots: Floats, is_ud: bool) -> RatedPanel:
    """Compute the rater's features, and settle whether sentences may have several roots.

    `several_roots` (K,) is the share of each parser's sentences that have more than one.
    """
    signs = arc_signs(proposals)
    is_good = signs.guess >= signs.guess.max() - _GOOD_LAG
    among_good = 0 if is_ud else several_roots[is_good].max()
    root_bound = (several_roots < _ALLOWS_ROOTS) & (among_good > _HABIT_OF_ROOTS)
    if root_bound.any():
        signs = arc_signs(proposals.sparing(root_bound))
    return RatedPanel(signs, bool(among_good > _ALLOWS_ROOTS), root_bound)


def audit(proposals: Proposals, typed: Votes, scorer: TrainedScorer, tokens: Floats) -> Audit:
    """Return each parser's expected LAS under the scorer, and its family by shared errors.

    `tokens` (K,) are the parsers' weights as tokenisers.
    """
    arcs, n_parsers = proposals.arcs, typed.n_experts
    chance = scorer.score_proposals(proposals, typed).chances(typed)
    exact = proposals.exact[typed.expert, typed.vote_item]
    right = sums(typed.expert, chance[typed.candidate] * exact, n_parsers)
    precision = right / np.maximum(sums(typed.expert, exact, n_parsers), 1)
    # Where a parser cut the text otherwise, it may be the one that is right.
    present = any_in_runs(proposals.has_word & (arcs.head != NO_HEAD), arcs.sentences)
    present = present[:, arcs.word_sentence]
    otherwise = present & ~(proposals.exact & (arcs.head != NO_HEAD))
    doubt = tokens @ (present & ~proposals.exact) / np.maximum(tokens @ present, 1e-9)
    accuracy = (right + precision * (otherwise @ doubt)) / np.maximum(present.sum(axis=1), 1)
    return Audit(on_grid(accuracy.clip(0, 1)), groups(error_overlap(typed, exact, chance)))
