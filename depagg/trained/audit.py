"""Weigh a panel's parsers for the trained scorer, and estimate their accuracies under it."""

from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families, best_weights, with_types
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.votes import Votes
from depagg.arrays import Bools, Floats, any_in_runs, on_grid, positive_on_grid, sums
from depagg.conll.parse import NO_HEAD
from depagg.trained.proposals import Proposals
from depagg.trained.rating import RaterFeatures, rater_features
from depagg.trained.relatives import error_overlap, groups, voices

# A parser allows several roots if it gives them to this share of its sentences. Above the second
# share they are the scheme's habit, and not words that it failed to attach.
_ALLOWS_ROOTS, _HABIT_OF_ROOTS = 0.1, 0.5
_GOOD_LAG = 0.03


class RatedPanel(NamedTuple):
    features: RaterFeatures
    is_ud: bool
    many_roots: bool
    root_bound: Bools  # (K,) the parser never gives the further roots that the scheme has
    has_strange_labels: Bools  # (K,)


class Audit(NamedTuple):
    accuracy: Floats  # (K,) expected LAS
    family: Floats  # (K,) the first member of each parser's family
    merged: float  # the expected LAS of the merge
    apart: Floats  # (K,) the share of the words on which a parser's arc is not the merge's


def weighed(agreement: Agreement, rating: Floats, votes: Votes) -> Families:
    """Weigh the parsers as `families` does, but hedge evenly over voices, not over files."""
    voice = voices(agreement)
    hedge = agreement.settings.hedge / max(voice.sum(), 1)
    weight = (1 - hedge) * best_weights(agreement, rating) + hedge * voice / voice.sum()
    families = Families(
        rating, positive_on_grid(weight)[:, None], voice, agreement.original.astype(np.float64)
    )
    return with_types(families, agreement, votes)


def rated_panel(
    proposals: Proposals, several_roots: Floats, is_ud: bool, has_strange_labels: Bools
) -> RatedPanel:
    """Compute the rater's features, and settle whether sentences may have several roots.

    `several_roots` (K,) is the share of each parser's sentences that have more than one.
    """
    features = rater_features(proposals, is_ud)
    is_good = features.guess >= features.guess.max() - _GOOD_LAG
    among_good = 0 if is_ud else several_roots[is_good].max()
    root_bound = (several_roots < _ALLOWS_ROOTS) & (among_good > _HABIT_OF_ROOTS)
    if root_bound.any():
        features = rater_features(proposals.sparing(root_bound), is_ud)
    return RatedPanel(
        features, is_ud, bool(among_good > _ALLOWS_ROOTS), root_bound, has_strange_labels
    )


def audit(proposals: Proposals, chance: Floats, tokens: Floats) -> Audit:
    """Return each parser's expected LAS, and its family by shared errors.

    `chance` (C,) is the scorer's for each candidate; `tokens` (K,) are the tokenisers' weights.
    """
    arcs, votes, n_parsers = proposals.arcs, proposals.arcs.votes, len(tokens)
    exact = proposals.exact[votes.expert, votes.vote_item]
    right = sums(votes.expert, chance[votes.candidate] * exact, n_parsers)
    precision = right / np.maximum(sums(votes.expert, exact, n_parsers), 1)
    # Where a parser cut the text otherwise, it may be the one that is right.
    present = any_in_runs(proposals.has_word & (arcs.head != NO_HEAD), arcs.sentences)
    present = present[:, arcs.word_sentence]
    otherwise = present & ~(proposals.exact & (arcs.head != NO_HEAD))
    doubt = tokens @ (present & ~proposals.exact) / np.maximum(tokens @ present, 1e-9)
    n_present = np.maximum(present.sum(axis=1), 1)
    accuracy = (right + precision * (otherwise @ doubt)) / n_present
    family = groups(error_overlap(votes, exact, chance))
    best = votes.best(chance)
    is_merged = best[votes.vote_item] == votes.candidate
    apart = 1 - sums(votes.expert, is_merged & exact, n_parsers) / n_present
    merged = float(np.append(chance, 0)[best].mean())
    return Audit(on_grid(accuracy.clip(0, 1)), family, merged, apart)
