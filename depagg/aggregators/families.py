"""Families: rate each expert by those unlike it, and weigh it for what it adds to the rest.

docs/model.md derives the model and says how its constants were chosen.
"""

from dataclasses import dataclass, replace

import numpy as np

from depagg.aggregators.kinship import Agreement, families, kinship, shares
from depagg.aggregators.settings import FAMILIES, FamiliesSettings
from depagg.aggregators.votes import Votes
from depagg.arrays import Bools, Floats, Ints, on_grid, positive_on_grid, sums
from depagg.errors import DepaggError

MAX_EXPERTS = 2000


@dataclass(frozen=True)
class Families:
    accuracy: Floats  # (K,) estimated; the differences mean more than the level
    weight: Floats  # (K, Y) each column sums to 1
    share: Floats  # (K,) 1/n for one of n twins
    family: Floats  # (K,) the first member of each expert's family
    iterations: int = FAMILIES.judging_rounds + 1
    converged: bool = True

    def support(self, votes: Votes, trust: Floats | None = None) -> Floats:
        """(C,) each candidate's share of its item's weight. `trust` (V,) scales single votes."""
        typed = self.weight.shape[1] > 1
        weight = self.weight[votes.expert, votes.kind[votes.candidate] if typed else 0]
        if trust is not None:
            weight = positive_on_grid(weight * trust)
        support = sums(votes.candidate, weight, votes.n_candidates)
        return support / votes.per_item(support)[votes.item]

    def posterior(self, votes: Votes) -> Floats:
        return normalised(votes, self.support(votes), 1.0)


def normalised(votes: Votes, support: Floats, base: Floats | float) -> Floats:
    """(C,) the chance that each candidate is the right one, if any of its item's is."""
    odds = (support + FAMILIES.stray_support) * base
    probability: Floats = odds / votes.per_item(odds)[votes.item]
    return probability


def sample_trust(n_items: float, settings: FamiliesSettings = FAMILIES) -> float:
    """From 0 to 1, how far estimates made on this many items are trusted."""
    return n_items**2 / (n_items**2 + settings.few_items**2)


def fit_families(votes: Votes, settings: FamiliesSettings = FAMILIES) -> Families:
    """Fit on the votes alone."""
    if votes.n_experts > MAX_EXPERTS:
        cause = f"families compares every pair, so it takes at most {MAX_EXPERTS:,} voters"
        raise DepaggError(cause, "Pass --method exchangeable.")
    agreement = Agreement.of(votes, settings)
    model = weigh(agreement, rate(agreement))
    return with_types(model, agreement, votes)


def rate(agreement: Agreement, merit: Floats | None = None, excused: Bools | None = None) -> Floats:
    """(K,) estimated accuracies. `merit` (K,) is evidence from outside the votes.

    A merit of 0.01 is worth 1% of the highest agreement with the others.
    An expert is scored by its agreement with judges. A judge counts for more the better it seems
    to be, and the more it differs from the expert that it judges. One that is far from all
    the others is taken for broken, unless it is marked in `excused` (K,).
    """
    settings = agreement.settings
    slope = 1.0 if merit is None else settings.agreement_slope
    distinct, which, copies = agreement.distinct
    if len(distinct) == 1:
        return np.full(len(which), settings.unknown_accuracy)
    merit = np.zeros(len(distinct)) if merit is None else np.bincount(which, merit) / copies
    agreement = agreement.among(distinct)
    rates = agreement.rate
    unlike = 1 - rates + 1e-6 if agreement.is_dense else np.ones_like(rates)
    judge_weight = shares(kinship(agreement)) * unlike * (agreement.both + 1e-3)
    np.fill_diagonal(judge_weight, 0)
    judged = neutral = (judge_weight * rates).sum(axis=1) / judge_weight.sum(axis=1)
    # An expert far from everyone is broken, however regular its output looks.
    shortfall = np.maximum(settings.outcast_share * neutral.max() - neutral, 0)
    if excused is not None:
        shortfall[excused[distinct]] = 0
    merit = merit * neutral.max() - settings.outcast_slope * shortfall
    esteem = None
    # In a sparse table an expert meets the best judges too seldom to be scored by them alone.
    for _ in range(settings.judging_rounds if agreement.is_dense else 0):
        temperature = settings.judge_temperature * (1.01 - judged.max())
        standing = (merit + settings.judge_slope * judged) / temperature
        earned = np.exp(np.maximum(standing - standing.max(), -50))
        esteem = earned if esteem is None else (esteem + earned) / 2
        judged = (judge_weight * rates) @ esteem / (judge_weight @ esteem)
    estimate = slope * judged + merit
    gap = estimate.max() - estimate
    if agreement.is_dense:
        # Two experts' accuracies cannot differ by more than their votes do.
        room = unlike[estimate.argmax()]
        gap = room * np.tanh(gap / room)
    accuracy: Floats = np.maximum(min(judged.max(), 0.999) - gap, 0.01)[which]
    return accuracy


def weigh(agreement: Agreement, accuracy: Floats) -> Families:
    """The model for experts of these (K,) accuracies."""
    distinct, which, copies = agreement.distinct
    kin = kinship(agreement.among(distinct))
    weight = hedged_weights(agreement, accuracy)[:, None]
    share = on_grid((shares(kin) / copies)[which])
    family = distinct[families(kin, agreement.settings)][which]
    return Families(accuracy, weight, share, family.astype(np.float64))


def hedged_weights(agreement: Agreement, accuracy: Floats) -> Floats:
    """The fewer the experts, the less sure their ratings, and the more weight is spread evenly."""
    distinct, which, copies = agreement.distinct
    hedge, even = agreement.settings.hedge / len(distinct), 1 / (len(distinct) * copies[which])
    return positive_on_grid((1 - hedge) * best_weights(agreement, accuracy) + hedge * even)


def best_weights(agreement: Agreement, accuracy: Floats) -> Floats:
    """(K,) the mixture of the experts' votes that lies nearest to the truth.

    As indicator vectors, two votes' product is their agreement and a vote's product with the truth
    is its accuracy, so least squares needs nothing else. Copies split one weight.
    """
    distinct, which, copies = agreement.distinct
    agreement, n_votes = agreement.among(distinct), agreement.n_votes[distinct]
    target = np.bincount(which, accuracy) / copies
    gram = agreement.rate
    if not agreement.is_dense:
        # Experts who seldom vote on the same items are not rivals for one weight.
        gram *= agreement.both / np.sqrt(np.maximum(np.outer(n_votes, n_votes), 1))
    ridge = agreement.settings.ridge - min(np.linalg.eigvalsh(gram)[0], 0)
    weight = _non_negative_solution(gram + ridge * np.eye(len(distinct)), target)
    weight = weight / weight.sum() + agreement.settings.least_weight * target / target.sum()
    trust = sample_trust(n_votes.max(), agreement.settings)
    # Among a few items, experts with the same votes may well be no copies.
    even = copies ** (1 - trust)
    weight = (trust * weight / weight.sum() + (1 - trust) * even / even.sum())[which]
    weight /= copies[which]
    return positive_on_grid(weight)


def _non_negative_solution(gram: Floats, target: Floats) -> Floats:
    """Minimise wᵀGw − 2wᵀt over w ≥ 0 by pivoting. (Importing scipy's takes longer than a fit.)"""
    free = np.ones(len(target), dtype=bool)
    weight = np.zeros(len(target))
    for attempt in range(10 * len(target) + 10):
        weight = np.zeros(len(target))
        weight[free] = np.linalg.solve(gram[np.ix_(free, free)], target[free])
        wrong = np.flatnonzero(np.where(free, weight < 0, gram @ weight - target < -1e-12))
        if not len(wrong):
            break
        # Swapping all at once is quick but can cycle; swapping only the last cannot.
        free[wrong if attempt < 20 else wrong[-1]] ^= True
    return np.maximum(weight, 0)


def with_types(model: Families, agreement: Agreement, votes: Votes) -> Families:
    """Give each type its own weights, from accuracies shrunk toward the untyped ones."""
    if votes.n_kinds == 1:
        return model
    shape, settings = (votes.n_experts, votes.n_kinds), agreement.settings
    own = model.weight[votes.expert, 0]
    backing = votes.support(model.weight[:, 0])
    others = votes.per_item(backing)[votes.vote_item] - own
    backed = (backing[votes.candidate] - own) / np.maximum(others, 1e-6)
    slot = votes.expert * votes.n_kinds + votes.kind[votes.candidate]
    n_votes = np.bincount(slot, minlength=shape[0] * shape[1]).reshape(shape)
    hits = sums(slot, backed, n_votes.size).reshape(shape)
    by_expert = hits.sum(axis=1, keepdims=True) / np.maximum(n_votes.sum(axis=1, keepdims=True), 1)
    by_type = (hits - by_expert * n_votes).sum(axis=0) / np.maximum(n_votes.sum(axis=0), 1)
    speciality = (hits - (by_expert + by_type) * n_votes) / (n_votes + settings.type_prior_votes)
    accuracy = np.clip(model.accuracy[:, None] + settings.agreement_slope * speciality, 0.01, 0.999)
    weights = [hedged_weights(agreement, on_type) for on_type in accuracy.T]
    return replace(model, weight=np.stack(weights, axis=1))


def corrected(accuracy: Floats, hits: Floats, trials: Floats, prior_items: float) -> Floats:
    """Move estimates toward what labelled items show.

    The estimates are worth `prior_items`, or fewer if they miss by more than noise can explain.
    """
    if not trials.any():
        return accuracy
    level, n_items = (hits.sum() - accuracy @ trials) / trials.sum(), trials.max()
    surplus = hits - (accuracy + level) * trials
    spread = np.sum(surplus**2 / np.maximum(trials, 1)) / trials.sum()
    # A few items come from fewer sentences, and so are noisier than their number says.
    noise = FAMILIES.item_variance / n_items * (1 + prior_items / n_items)
    worth = FAMILIES.item_variance / max(spread - noise, FAMILIES.item_variance / prior_items)
    level *= n_items / (n_items + worth)
    moved: Floats = np.clip(accuracy + level + surplus / (trials + worth), 0.01, 0.999)
    return moved


def family_numbers(family: Floats, accuracy: Floats) -> Ints:
    """Number the families from 1, in the order of their best members."""
    ranked = family[np.argsort(-accuracy, kind="stable")].tolist()
    number = {first: at for at, first in enumerate(dict.fromkeys(ranked), 1)}
    return np.array([number[first] for first in family.tolist()])
