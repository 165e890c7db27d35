"""Rate and weigh the parsers on their arcs: by the rule of `families`, or by the trained rater."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families, hedged_weights, rate, weigh, with_types
from depagg.aggregators.votes import Votes
from depagg.arcs.evidence import text_merit
from depagg.arcs.settings import ParsingSettings
from depagg.arrays import Floats
from depagg.conll.parse import Parse
from depagg.fitting.aligned import AlignedSample
from depagg.fitting.schemes import below_natives, with_natives_first
from depagg.trained.audit import RatedPanel, weighed
from depagg.trained.scorer import TrainedFit, draft_weights
from depagg.trained.weights import Weights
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
    unlabelled = below_natives(rate(sample.agreement, merit), sample.voters)
    rating = told.revise(unlabelled)
    families = with_types(weigh(sample.agreement, rating), sample.agreement, typed)
    if not told.certainty:
        families = with_natives_first(families, sample.voters)
    splitters = hedged_weights(sample.agreement, rating if told.certainty == 1 else unlabelled)
    return RatedParsers(families, unlabelled, splitters, rating * sample.usable_share)


def by_training(
    rated: RatedPanel, voters: Sequence[Parse], typed: Votes, told: Told, weights: Weights
) -> RatedParsers:
    """Rate and weigh the parsers by the trained rater. Of `voters`, only the roles are read."""
    features, strange = rated.features, rated.has_strange_labels
    unlabelled, agreement = features.rating(weights, "arcs"), features.agreement
    if strange.any() and not strange.all():
        unlabelled[strange] = np.minimum(unlabelled[strange], unlabelled[~strange].min())
    unlabelled = below_natives(unlabelled, voters)
    rating = told.revise(unlabelled)
    at_level = np.maximum(unlabelled - unlabelled.max() + features.level(weights), 0.01)
    families = weighed(agreement, rating, typed)
    drafting = draft_weights(agreement, told.revise(features.guess))
    if not told.certainty:
        families = with_natives_first(families, voters)
        families = replace(families, share=deferring(voters, families.share))
        drafting = deferring(voters, drafting)
    trained = TrainedFit(
        weights,
        drafting,
        told.certainty,
        rated.is_ud,
        rated.many_roots,
        rated.root_bound,
        level=float(told.revise(at_level).max()),
    )
    splitters = hedged_weights(agreement, rating if told.certainty == 1 else unlabelled)
    return RatedParsers(families, unlabelled, splitters, rating, trained)
