"""Rate and weigh the parsers on their arcs: by the rule of `families`, or by the trained rater."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families, hedged_weights, rate, weigh, with_types
from depagg.aggregators.votes import Votes
from depagg.arcs.evidence import text_merit
from depagg.arcs.settings import ParsingSettings
from depagg.arrays import Floats
from depagg.fitting.aligned import AlignedSample, several_roots
from depagg.fitting.schemes import below_natives, with_natives_first
from depagg.trained.audit import audit, rated_panel, weighed
from depagg.trained.proposals import Proposals
from depagg.trained.scorer import TrainedFit, TrainedScorer, draft_weights
from depagg.trained.weights import shipped_weights
from depagg.ud.roles import deferring


class Told(NamedTuple):
    """What the user has said of the parsers' accuracies, with --weights or --labelled."""

    revise: Callable[[Floats], Floats]  # estimated accuracies
    certainty: float  # 0 if nothing was said, and 1 if the accuracies were given


class RatedParsers(NamedTuple):
    families: Families
    unlabelled: Floats  # (K,) the ratings before anything was told
    # (K,) Labelled words are scored within the gold's sentences, so say nothing of splitting.
    splitters: Floats
    accuracy: Floats  # (K,) as shown
    trained: TrainedFit | None = None


def by_families(
    sample: AlignedSample, typed: Votes, told: Told, settings: ParsingSettings
) -> RatedParsers:
    """From agreement, and from how much each parser's arcs tell of the words."""
    merit = text_merit(
        sample.arcs, sample.candidates.shapes, sample.agreement.copy_discount, settings
    )
    # Finer labels tell more about the words without being any more right.
    merit[sample.has_strange_labels] = merit.min()
    unlabelled = below_natives(rate(sample.agreement, merit), sample.panel)
    rating = told.revise(unlabelled)
    families = with_types(weigh(sample.agreement, rating), sample.agreement, typed)
    if not told.certainty:
        families = with_natives_first(families, sample.panel)
    splitters = hedged_weights(sample.agreement, rating if told.certainty == 1 else unlabelled)
    return RatedParsers(families, unlabelled, splitters, rating * sample.usable_share)


def by_training(
    sample: AlignedSample, typed: Votes, told: Told, token_weights: Floats
) -> RatedParsers:
    weights, proposals, is_ud = (
        shipped_weights(),
        Proposals.of(sample.candidates),
        sample.labels.is_ud,
    )
    rated = rated_panel(proposals, several_roots(sample.panel), is_ud)
    unlabelled, agreement = rated.signs.rating(weights, "arcs"), rated.signs.agreement
    if (strange := sample.has_strange_labels).any() and not strange.all():
        unlabelled[strange] = np.minimum(unlabelled[strange], unlabelled[~strange].min())
    unlabelled = below_natives(unlabelled, sample.panel)
    rating = told.revise(unlabelled)
    families = weighed(agreement, rating, typed)
    drafting = draft_weights(agreement, told.revise(rated.signs.guess))
    if not told.certainty:
        families = with_natives_first(families, sample.panel)
        families = replace(families, share=deferring(sample.panel.parses, families.share))
        drafting = deferring(sample.panel.parses, drafting)
    trained = TrainedFit(
        weights, drafting, told.certainty, is_ud, rated.many_roots, rated.root_bound
    )
    found = audit(proposals, typed, TrainedScorer(families, trained), token_weights)
    return RatedParsers(
        replace(families, family=found.family),
        unlabelled,
        hedged_weights(agreement, rating if told.certainty == 1 else unlabelled),
        rating * sample.usable_share if told.certainty == 1 else found.accuracy,
        trained,
    )
