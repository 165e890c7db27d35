"""(moved): these are constants of depagg.votes.families."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FamiliesSettings:
    """docs/model.md says how these were chosen."""

    agreement_slope: float = 0.6  # how far agreement counts beside outside evidence
    judge_slope: float = 0.3  # how far a judge's own agreement raises its standing
    judge_temperature: float = 0.035  # the lower, the more the best judge alone counts
    judging_rounds: int = 2
    outcast_share: float = 0.75  # below this share of the best agreement, an expert is broken
    outcast_slope: float = 3.0
    ridge: float = 0.07
    hedge: float = 0.5  # this many experts' worth of the weight is spread evenly
    stray_support: float = 0.02  # what any proposed candidate has
    few_items: int = 200  # on fewer, estimates are mostly noise, and votes count equally
    type_prior_votes: int = 300
    unknown_accuracy: float = 0.8
    item_variance: float = 0.25
    least_weight: float = 1e-3  # so that an expert left alone on an item still decides it
    dense_share: float = 0.3
    family_kinship: float = 0.5
    unseen_items: float = 2.0  # every pair also agrees at the average rate on this many items


@dataclass(frozen=True)
class GroupingSettings:
    max_types: int = 8
    min_votes: int = 3  # for a label to be profiled
    weight_quantile: float = 0.75  # caps a label's weight, or the commonest each get a type
    noise_margin: float = 1.2  # an axis must clear the noise by this factor


FAMILIES, GROUPING = FamiliesSettings(), GroupingSettings()
