"""The method `families`: rate each expert by those unlike it, and weigh it for what it adds.

The steps are `Agreement.of`, `rate`, `weigh` and `with_types`. docs/model.md derives the model
and says how its constants were chosen.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats, Ints, on_grid, positive_on_grid, sums
from depagg.errors import DepaggError
from depagg.votes.counting import Votes, copy_discount

MAX_EXPERTS = 2000
DENSE_SHARE = 0.3  # in a dense table, an expert shares an item with this much of the others
HEDGE = 0.5  # this many experts' worth of the weight is spread evenly

_UNSEEN_ITEMS = 2.0  # every pair also agrees at the average rate on this many items
_FEW_ITEMS = 200  # on fewer, estimates are mostly noise, and votes count equally
_KINSHIP_ROUNDS = 30
_FAMILY_KINSHIP = 0.5  # experts at least this akin are one family

_UNKNOWN_ACCURACY = 0.8
_AGREEMENT_SLOPE = 0.6  # how far agreement counts beside outside evidence
_JUDGING_ROUNDS = 2
_JUDGE_SLOPE = 0.3  # how far a judge's own agreement raises its standing
_JUDGE_TEMPERATURE = 0.035  # the lower, the more the best judge alone counts
_OUTCAST_SHARE = 0.75  # below this share of the best agreement, an expert is broken
_OUTCAST_SLOPE = 3.0
_ITEM_VARIANCE = 0.25  # the most that a hit or a miss can have

_RIDGE = 0.07
_LEAST_WEIGHT = 1e-3  # so that an expert left alone on an item still decides it
_STRAY_SUPPORT = 0.02  # what any proposed candidate has
_TYPE_PRIOR_VOTES = 300


@dataclass(frozen=True)
class Families:
    """A weighted vote, in which related experts share their weight."""

    accuracy: Floats  # (K,) estimated; the differences mean more than the level
    weight: Floats  # (K, Y) each column sums to 1
    share: Floats  # (K,) 1/n for one of n twins
    family: Floats  # (K,) the first member of each expert's family
    iterations: int = _JUDGING_ROUNDS + 1
    converged: bool = True

    def vote_weights(self, votes: Votes) -> Floats:
        """(V,) the weight of each vote: its expert's, on its type if the model has types."""
        is_typed = self.weight.shape[1] > 1
        weight: Floats = self.weight[votes.expert, votes.kind[votes.candidate] if is_typed else 0]
        return weight

    def support(self, votes: Votes, trust: Floats | None = None) -> Floats:
        """(C,) each candidate's share of its item's weight. `trust` (V,) scales single votes."""
        weight = self.vote_weights(votes)
        if trust is not None:
            weight = positive_on_grid(weight * trust)
        return votes.shares(sums(votes.candidate, weight, votes.n_candidates))

    def posterior(self, votes: Votes) -> Floats:
        return normalised(votes, self.support(votes), 1.0)


def normalised(votes: Votes, support: Floats, base: Floats | float) -> Floats:
    """(C,) the chance that each candidate is the right one, if any of its item's is.

    `base` is each candidate's odds before anyone has voted.
    """
    return votes.shares((support + _STRAY_SUPPORT) * base)


def fit_families(votes: Votes) -> Families:
    """Fit on the votes alone."""
    if votes.n_experts > MAX_EXPERTS:
        cause = f"families compares every pair, so it takes at most {MAX_EXPERTS:,} voters"
        raise DepaggError(cause, "Pass --method exchangeable.")
    agreement = Agreement.of(votes)
    return with_types(weigh(agreement, rate(agreement)), agreement, votes)


def sample_trust(n_items: float) -> float:
    """From 0 to 1, how far estimates made on this many items are trusted."""
    return n_items**2 / (n_items**2 + _FEW_ITEMS**2)


# Who agrees with whom, and who agrees more than skill can explain.


class Agreement(NamedTuple):
    """How often each pair of experts agrees."""

    same: Floats  # (K, K) items on which two experts name the same category
    both: Floats  # (K, K) items on which both vote

    @classmethod
    def of(cls, votes: Votes) -> "Agreement":
        same = _meetings(votes.candidate, votes.expert, votes.n_candidates, votes.n_experts)
        both = _meetings(votes.vote_item, votes.expert, votes.n_items, votes.n_experts)
        return cls(same, both)

    @property
    def n_votes(self) -> Floats:
        return np.diag(self.both)

    @property
    def is_dense(self) -> bool:
        """Whether an expert usually shares an item with a good part of the others."""
        n_others, n_votes = np.count_nonzero(self.n_votes) - 1, self.n_votes.sum()
        n_meetings = self.both.sum() - n_votes
        return bool(n_meetings >= DENSE_SHARE * n_others * n_votes)

    @property
    def rate(self) -> Floats:
        """(K, K) the smoothed share of their common items on which two experts agree."""
        pairs = ~np.eye(len(self.both), dtype=bool)
        usual = (self.same[pairs].sum() + 1) / (self.both[pairs].sum() + 2)
        return np.where(pairs, (self.same + _UNSEEN_ITEMS * usual) / (self.both + _UNSEEN_ITEMS), 1)

    @property
    def original(self) -> Ints:
        """(K,) the first expert with exactly each expert's votes."""
        n_votes = self.n_votes
        identical = (self.same == n_votes) & (self.same == n_votes[:, None]) & (self.same > 0)
        first: Ints = (identical | np.eye(len(identical), dtype=bool)).argmax(axis=1)
        return first

    @property
    def distinct(self) -> tuple[Ints, Ints, Ints]:
        """Group the experts whose votes are identical.

        Returns each group's first expert, (K,) each expert's group, and each group's size.
        """
        return np.unique(self.original, return_inverse=True, return_counts=True)

    @property
    def copy_discount(self) -> Floats:
        """(K,) 1/n for each of n experts whose votes are identical."""
        return on_grid(copy_discount(self.original.tolist()))

    def among(self, experts: Ints) -> "Agreement":
        pairs = np.ix_(experts, experts)
        return Agreement(self.same[pairs], self.both[pairs])


def _meetings(row: Ints, expert: Ints, n_rows: int, n_experts: int) -> Floats:
    """(K, K) how many rows (items or candidates) both experts have a vote in."""
    counts: Floats
    # A dense product is quicker, while it is small and single precision counts exactly.
    if n_experts <= 64 and n_rows < 2**24 and n_rows * n_experts < 10**8:
        present = np.zeros((n_rows, n_experts), dtype=np.float32)
        present[row, expert] = 1
        counts = (present.T @ present).astype(np.float64)
    else:
        from scipy.sparse import csr_array

        sparse = csr_array((np.ones(len(row)), (row, expert)), (n_rows, n_experts))
        counts = (sparse.T @ sparse).toarray()
    return counts


def kinship(agreement: Agreement) -> Floats:
    """(K, K) from 0 to 1: how far two experts agree beyond what their skills explain.

    Unrelated experts agree at about the product of their skills, so the skills are fitted to the
    log of the rates by least squares. The fit is repeated with related pairs weighted down.
    """
    rate = agreement.rate
    identity = np.eye(len(rate))
    pair_weight, log_rate = 1 - identity, np.log(np.maximum(rate, 1e-3))
    kin: Floats = identity
    for _ in range(_KINSHIP_ROUNDS):
        normal_matrix = np.diag(pair_weight.sum(axis=1) + 1e-9) + pair_weight
        log_skill = np.linalg.solve(normal_matrix, (pair_weight * log_rate).sum(axis=1))
        skill = np.minimum(np.exp(log_skill), 0.995)
        by_skill = np.outer(skill, skill)
        beyond_skill = np.clip((rate - by_skill) / (1 - by_skill), 0, 1)
        previous, kin = kin, np.maximum(beyond_skill, identity)
        if np.abs(kin - previous).max() < 1e-3:
            break
        share = shares(kin)
        pair_weight = np.outer(share, share) * (1 - kin + 1e-4) * (1 - identity)
    return kin


def shares(kin: Floats) -> Floats:
    """(K,) each expert's independence: 1 with no relatives, and 1/n for one of n twins."""
    share: Floats = 1 / (kin**2).sum(axis=1)
    return share


def first_of_family(linked: Bools) -> Ints:
    """(K,) the first expert that each is joined to by a chain of (K, K) links, itself included."""
    first: Ints = np.arange(len(linked))
    while True:
        lowest_linked = np.where(linked, first, len(linked)).min(axis=1)
        if np.array_equal(lowest_linked, first):
            return first
        first = lowest_linked


def family_numbers(family: Floats, accuracy: Floats) -> Ints:
    """Number the families from 1, in the order of their best members."""
    ranked = family[np.argsort(-accuracy, kind="stable")].tolist()
    number = {first: at for at, first in enumerate(dict.fromkeys(ranked), 1)}
    return np.array([number[first] for first in family.tolist()])


# Accuracies.


def rate(agreement: Agreement, merit: Floats | None = None, excused: Bools | None = None) -> Floats:
    """(K,) estimated accuracies, from each expert's agreement with the others as its judges.

    `merit` (K,) is evidence from outside the votes; 0.01 is worth 1% of the highest agreement.
    An expert that is far from all the others is taken for broken, unless it is `excused` (K,).
    """
    distinct, group, copies = agreement.distinct
    if len(distinct) == 1:
        return np.full(len(group), _UNKNOWN_ACCURACY)
    slope = 1.0 if merit is None else _AGREEMENT_SLOPE
    merit = np.zeros(len(distinct)) if merit is None else np.bincount(group, merit) / copies
    agreement = agreement.among(distinct)
    rates = agreement.rate

    # A judge counts for more the more it differs from the expert that it judges.
    unlike = 1 - rates + 1e-6 if agreement.is_dense else np.ones_like(rates)
    judge_weight = shares(kinship(agreement)) * unlike * (agreement.both + 1e-3)
    np.fill_diagonal(judge_weight, 0)
    judged = (judge_weight * rates).sum(axis=1) / judge_weight.sum(axis=1)  # mean agreement

    shortfall = np.maximum(_OUTCAST_SHARE * judged.max() - judged, 0)
    if excused is not None:
        shortfall[excused[distinct]] = 0
    merit = merit * judged.max() - _OUTCAST_SLOPE * shortfall

    # In a sparse table an expert meets the best judges too seldom to be scored by them alone.
    if agreement.is_dense:
        judged = _judged_by_the_best(judged, merit, rates, judge_weight)
    estimate = slope * judged + merit
    gap = estimate.max() - estimate
    if agreement.is_dense:
        # Two experts' accuracies cannot differ by more than their votes do.
        room = unlike[estimate.argmax()]
        gap = room * np.tanh(gap / room)
    accuracy: Floats = np.maximum(min(judged.max(), 0.999) - gap, 0.01)
    return accuracy[group]


def _judged_by_the_best(judged: Floats, merit: Floats, rates: Floats, weight: Floats) -> Floats:
    """(K,) each expert's agreement with its judges, who count for more the better they seem."""
    esteem = None
    for _ in range(_JUDGING_ROUNDS):
        temperature = _JUDGE_TEMPERATURE * (1.01 - judged.max())
        standing = (merit + _JUDGE_SLOPE * judged) / temperature
        earned = np.exp(np.maximum(standing - standing.max(), -50))
        esteem = earned if esteem is None else (esteem + earned) / 2
        judged = (weight * rates) @ esteem / (weight @ esteem)
    return judged


def updated(accuracy: Floats, hits: Floats, trials: Floats, prior_items: float) -> Floats:
    """Move (K,) estimates toward what labelled items show: each expert's hits in its trials.

    The estimates are worth `prior_items`, or fewer if they miss by more than noise can explain.
    """
    if not trials.any():
        return accuracy
    n_items = trials.max()
    level = (hits.sum() - accuracy @ trials) / trials.sum()  # by which all estimates are too low
    surplus = hits - (accuracy + level) * trials  # each expert's hits beyond that
    spread = np.sum(surplus**2 / np.maximum(trials, 1)) / trials.sum()
    # A few items come from fewer sentences, and so are noisier than their number says.
    noise = _ITEM_VARIANCE / n_items * (1 + prior_items / n_items)
    worth = _ITEM_VARIANCE / max(spread - noise, _ITEM_VARIANCE / prior_items)
    level *= n_items / (n_items + worth)
    moved: Floats = np.clip(accuracy + level + surplus / (trials + worth), 0.01, 0.999)
    return moved


# Weights.


def weigh(agreement: Agreement, accuracy: Floats) -> Families:
    """Return the model for experts of these (K,) accuracies."""
    distinct, group, copies = agreement.distinct
    kin = kinship(agreement.among(distinct))
    return Families(
        accuracy,
        weight=hedged_weights(agreement, accuracy)[:, None],
        share=on_grid((shares(kin) / copies)[group]),
        family=distinct[first_of_family(kin >= _FAMILY_KINSHIP)][group].astype(np.float64),
    )


def hedged_weights(agreement: Agreement, accuracy: Floats) -> Floats:
    """(K,) the best weights, with a part spread evenly: the fewer the experts, the larger."""
    distinct, group, copies = agreement.distinct
    hedge, even = HEDGE / len(distinct), 1 / (len(distinct) * copies[group])
    return positive_on_grid((1 - hedge) * best_weights(agreement, accuracy) + hedge * even)


def best_weights(agreement: Agreement, accuracy: Floats) -> Floats:
    """(K,) the mixture of the experts' votes that lies nearest to the truth.

    As indicator vectors, two votes' product is their agreement and a vote's product with the truth
    is its accuracy, so least squares needs nothing else. Copies split one weight.
    """
    distinct, group, copies = agreement.distinct
    agreement = agreement.among(distinct)
    n_votes, gram = agreement.n_votes, agreement.rate
    target = np.bincount(group, accuracy) / copies
    if not agreement.is_dense:
        # Experts who seldom vote on the same items are not rivals for one weight.
        gram *= agreement.both / np.sqrt(np.maximum(np.outer(n_votes, n_votes), 1))
    lowest_eigenvalue = np.linalg.eigvalsh(gram)[0]
    ridge = _RIDGE - min(lowest_eigenvalue, 0)  # enough to make the matrix positive definite
    weight = _non_negative_solution(gram + ridge * np.eye(len(distinct)), target)
    weight = weight / weight.sum() + _LEAST_WEIGHT * target / target.sum()
    # Among a few items, experts with the same votes may well be no copies.
    trust = sample_trust(n_votes.max())
    even = copies ** (1 - trust)
    weight = trust * weight / weight.sum() + (1 - trust) * even / even.sum()
    return positive_on_grid((weight / copies)[group])


def _non_negative_solution(gram: Floats, target: Floats) -> Floats:
    """Minimise wᵀGw − 2wᵀt over w ≥ 0 by pivoting. Importing scipy's `nnls` outlasts a fit."""
    free = np.ones(len(target), dtype=bool)
    weight = np.zeros(len(target))
    for attempt in range(10 * len(target) + 10):
        weight = np.zeros(len(target))
        weight[free] = np.linalg.solve(gram[np.ix_(free, free)], target[free])
        # A free weight is wrong if it is negative, and one held at 0 if raising it would help.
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
    speciality = _specialities(model.weight[:, 0], votes)
    accuracy = np.clip(model.accuracy[:, None] + _AGREEMENT_SLOPE * speciality, 0.01, 0.999)
    weights = [hedged_weights(agreement, on_type) for on_type in accuracy.T]
    return replace(model, weight=np.stack(weights, axis=1))


def _specialities(weight: Floats, votes: Votes) -> Floats:
    """(K, Y) how far the others back an expert's votes of a type, beyond what is usual for both."""
    own, backing = weight[votes.expert], votes.support(weight)
    others = votes.per_item(backing)[votes.vote_item] - own
    backed = (backing[votes.candidate] - own) / np.maximum(others, 1e-6)  # (V,) from 0 to 1

    shape = votes.n_experts, votes.n_kinds
    slot = votes.expert * votes.n_kinds + votes.kind[votes.candidate]
    n_votes = np.bincount(slot, minlength=shape[0] * shape[1]).reshape(shape)
    hits = sums(slot, backed, n_votes.size).reshape(shape)

    by_expert = hits.sum(axis=1, keepdims=True) / np.maximum(n_votes.sum(axis=1, keepdims=True), 1)
    by_type = (hits - by_expert * n_votes).sum(axis=0) / np.maximum(n_votes.sum(axis=0), 1)
    surplus: Floats = hits - (by_expert + by_type) * n_votes
    return surplus / (n_votes + _TYPE_PRIOR_VOTES)
