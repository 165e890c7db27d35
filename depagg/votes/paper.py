"""The models of Titov et al. (2010), and a confusion-matrix model as a check on them.

All are fitted by expectation maximisation (EM). docs/paper-models.md gives the formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from depagg.arrays import Floats, Ints, on_grid, sums
from depagg.options import Progress
from depagg.votes.counting import Aggregator, Votes, fit_vote

Parameters = TypeVar("Parameters")
Belief = TypeVar("Belief")

_MOST_ITERATIONS = 100
# EM stops once an iteration adds less than this to the log-likelihood of an average item.
_TOLERANCE = 1e-4
# Made-up observations behind each estimate. Without any, identical experts drive θ to 1.
_SMOOTHING = 1.0
_LOG_ALPHA_LIMIT = 14.0
_BISECTIONS = 40
# In a confusion matrix, each row starts from this many votes, cast as the whole crowd does.
_CROWD_PRIOR_VOTES = 3.0


def fit_paper_model(
    method: str, votes: Votes, n_categories: int, progress: Progress | None = None
) -> Aggregator:
    """Fit one of the paper's methods. Only the independent experts use `n_categories`."""
    if method == "vote":
        return fit_vote(votes)
    if method == "exchangeable":
        return fit_exchangeable(votes, progress)
    return fit_independent(votes, n_categories, method == "independent-observed", progress)


def _run_em(
    belief: Belief,
    m_step: Callable[[Belief], Parameters],
    e_step: Callable[[Parameters], tuple[Belief, float]],
    n_items: int,
    progress: Progress | None = None,
    most_iterations: int | None = None,
) -> tuple[Parameters, int, bool]:
    """Alternate the steps from a first belief. `e_step` also gives the log-likelihood.

    Returns the model, the number of iterations, and whether they converged.
    """
    previous, most_iterations = -np.inf, most_iterations or _MOST_ITERATIONS
    for iteration in range(1, most_iterations + 1):
        model = m_step(belief)
        belief, likelihood = e_step(model)
        if progress:
            progress("fitting", iteration, None)
        if abs(likelihood - previous) <= _TOLERANCE * n_items:
            return model, iteration, True
        previous = likelihood
    return model, most_iterations, False


def _softmax(votes: Votes, score: Floats, nobody: Floats) -> tuple[Floats, Floats]:
    """Normalise (C,) log scores within items that have one more outcome, scored `nobody` (N,).

    Returns the (C,) posterior and the (N,) log of each item's total.
    """
    top = nobody.copy()
    np.maximum.at(top, votes.item, score)
    mass = np.exp(score - top[votes.item])
    total = votes.per_item(mass) + np.exp(nobody - top)
    return mass / total[votes.item], top + np.log(total)


def _smoothed_rate(hits: Floats, trials: Floats) -> Floats:
    return (hits + _SMOOTHING / 2) / (trials + _SMOOTHING)


def _proportions(counts: Floats) -> Floats:
    """Scale counts to sum to 1 along the last axis."""
    proportions: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return proportions


@dataclass(frozen=True)
class Independent:
    """Independent experts: each is right at its own rate, and otherwise guesses evenly."""

    accuracy: Floats  # (K,) θ
    n_categories: int
    observed: bool  # guesses come from the item's candidates, not from all the categories
    iterations: int = 0
    converged: bool = False

    def posterior(self, votes: Votes) -> Floats:
        return self.e_step(votes)[0]

    def e_step(self, votes: Votes) -> tuple[Floats, float]:
        """Return the (C,) posterior and the votes' log-likelihood."""
        named = np.bincount(votes.item, minlength=votes.n_items)  # (N,) each item's candidates
        choices = np.maximum(named, 1 if self.observed else self.n_categories).astype(np.float64)
        log_wrong_choices = on_grid(np.log(np.maximum(choices - 1, 1)))[votes.item]
        log_miss = np.log1p(-self.accuracy)
        # Scores are relative to an outcome in which every vote is wrong.
        score = votes.support(on_grid(np.log(self.accuracy) - log_miss))
        score += votes.supporters * log_wrong_choices
        with np.errstate(divide="ignore"):
            nobody = np.log(choices - named)
        posterior, log_total = _softmax(votes, score, nobody)
        all_wrong = votes.votes_per_expert @ log_miss - votes.supporters @ log_wrong_choices
        return posterior, float(all_wrong + np.sum(log_total - np.log(choices)))


def fit_independent(
    votes: Votes, n_categories: int, observed: bool = False, progress: Progress | None = None
) -> Independent:
    """Fit by EM, starting from the vote's winners."""

    def m_step(posterior: Floats) -> Independent:
        accuracy = _smoothed_rate(votes.per_expert(posterior), votes.votes_per_expert)
        return Independent(accuracy, max(int(n_categories), 1), observed)

    model, iterations, converged = _run_em(
        votes.winners(), m_step, lambda model: model.e_step(votes), votes.n_items, progress
    )
    return replace(model, iterations=iterations, converged=converged)


@dataclass(frozen=True)
class Exchangeable:
    """Exchangeable experts: an item's wrong votes of a type follow a Chinese restaurant process.

    Each category has one of Y types, and Y = 1 is the untyped model.
    """

    theta: Floats  # (K, Y) an expert's recall when the truth has type t
    phi: Floats  # (K, Y) the share of an expert's wrong votes that have type t
    psi: Floats  # (Y,) the share of true categories that have type t
    alpha: Floats  # (Y,) concentration: the lower, the more often mistakes are shared
    accuracy: Floats  # (K,)
    iterations: int = 0
    converged: bool = False

    def posterior(self, votes: Votes) -> Floats:
        belief, _ = _e_step(self, _Seating(votes))
        return belief.right


def fit_exchangeable(votes: Votes, progress: Progress | None = None) -> Exchangeable:
    """Fit by EM, starting from the vote's winners."""
    seen = np.flatnonzero(np.bincount(votes.kind))
    if 0 < len(seen) < votes.n_kinds:
        # Left in, a type with no votes would turn into a class of items that everyone gets wrong.
        compact = votes.typed(np.searchsorted(seen, votes.kind), len(seen))
        return _with_unseen_types(fit_exchangeable(compact, progress), seen, votes)
    seating = _Seating(votes)
    model, iterations, converged = _run_em(
        _Belief(votes.winners(), nobody=np.zeros((seating.n_juries, votes.n_kinds))),
        lambda belief: _m_step(belief, seating),
        lambda model: _e_step(model, seating),
        int(seating.has_votes.sum()),
        progress,
    )
    return replace(model, iterations=iterations, converged=converged)


def _with_unseen_types(model: Exchangeable, seen: Ints, votes: Votes) -> Exchangeable:
    """Make room for the types that had no vote: rare ones, at each expert's overall accuracy."""
    n_kinds = votes.n_kinds
    theta = np.repeat(model.accuracy[:, None], n_kinds, axis=1)
    phi = np.repeat(1 / (n_kinds * (votes.votes_per_expert[:, None] + 1)), n_kinds, axis=1)
    psi = np.full(n_kinds, 1 / (n_kinds * (votes.n_items + 1)))
    alpha = np.ones(n_kinds)
    theta[:, seen], phi[:, seen] = model.theta, model.phi
    psi[seen], alpha[seen] = model.psi, model.alpha
    return replace(model, theta=theta, phi=_proportions(phi), psi=_proportions(psi), alpha=alpha)


class _Seating:
    """The two groupings of the votes that the exchangeable model's steps need.

    A *jury* is the set of an item's voters. The items on which nobody abstains share jury 0, which
    spares full tables any work of size votes × types. Every other item has its own; there are J.
    A *restaurant* holds an item's votes of one type; there are R.
    """

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        n_voters = sums(votes.item, votes.supporters, votes.n_items).astype(np.int64)
        self.has_votes = n_voters > 0  # (N,)
        self.most_voters = int(n_voters.max(initial=0))

        is_partial = n_voters < votes.n_experts
        self.jury: Ints = np.where(is_partial, np.cumsum(is_partial), 0)  # (N,)
        self.n_juries = int(is_partial.sum()) + 1
        # Each juror, with its jury: all the experts in jury 0, and then the other items' voters.
        in_partial = is_partial[votes.vote_item]
        self._juror = np.concatenate([np.arange(votes.n_experts), votes.expert[in_partial]])
        self._juror_in = np.concatenate(
            [np.zeros(votes.n_experts, np.int64), self.jury[votes.vote_item[in_partial]]]
        )

        key = votes.item * np.int64(votes.n_kinds) + votes.kind
        keys, self.restaurant = np.unique(key, return_inverse=True)  # (R,), (C,)
        self.restaurant_kind = keys % votes.n_kinds  # (R,)
        self.restaurant_size = sums(self.restaurant, votes.supporters, len(keys)).astype(np.int64)

        # (V,) each vote's place in a flat table of experts × types.
        self.vote_slot = votes.expert * np.int64(votes.n_kinds) + votes.kind[votes.candidate]
        self.n_votes = self.by_expert_and_type(np.ones(votes.n_candidates))

    def over_juries(self, table: Floats) -> Floats:
        """Sum a (K, Y) table over each jury's members, giving (J, Y)."""
        columns = [sums(self._juror_in, column[self._juror], self.n_juries) for column in table.T]
        return np.stack(columns, axis=1)

    def over_experts(self, table: Floats) -> Floats:
        """Sum a (J, Y) table over the juries that each expert is in, giving (K, Y)."""
        n_experts = self.votes.n_experts
        columns = [sums(self._juror, column[self._juror_in], n_experts) for column in table.T]
        return np.stack(columns, axis=1)

    def by_expert_and_type(self, values: Floats) -> Floats:
        """Sum a (C,) value over each expert's votes of each type, giving (K, Y)."""
        shape = self.votes.n_experts, self.votes.n_kinds
        total = sums(self.vote_slot, values[self.votes.candidate], shape[0] * shape[1])
        return total.reshape(shape)


class _Belief(NamedTuple):
    right: Floats  # (C,) the chance that the candidate is the truth
    nobody: Floats  # (J, Y) the expected number of a jury's items with an unnamed truth of type t


def _e_step(model: Exchangeable, seating: _Seating) -> tuple[_Belief, float]:
    """Return the belief and the log-likelihood, less the terms that no parameter changes."""
    votes, kind, n_backers = seating.votes, seating.votes.kind, seating.votes.supporters
    log_miss, log_alpha = np.log1p(-model.theta), np.log(model.alpha)[kind]
    rising = _log_rising(model.alpha, seating.most_voters)
    log_factorial = _log_rising(np.ones(1), seating.most_voters)[0]

    # The log score of "the truth has type t, and nobody named it": (J, Y), and over all types.
    nobody_by_type = seating.over_juries(on_grid(log_miss)) + np.log(model.psi)
    nobody = _log_sum(nobody_by_type)

    # If a candidate is right, its supporters hit, and leave the restaurant of their type.
    gain = on_grid(np.log(model.theta) - log_miss - np.log(model.phi)).ravel()
    seated = seating.restaurant_size[seating.restaurant]
    score = sums(votes.candidate, gain[seating.vote_slot], votes.n_candidates)
    score += nobody_by_type[seating.jury[votes.item], kind]
    score += rising[kind, seated] - rising[kind, seated - n_backers]
    score -= log_alpha + log_factorial[n_backers - 1]
    right, log_total = _softmax(votes, score, nobody[seating.jury])

    chance_unnamed = np.exp(nobody[seating.jury] - log_total) * seating.has_votes
    unnamed = np.exp(nobody_by_type - nobody[:, None])
    unnamed *= sums(seating.jury, chance_unnamed, seating.n_juries)[:, None]

    # The scores are relative to this, the chance of the seating if every vote is wrong.
    all_wrong = (
        np.sum(seating.n_votes * np.log(model.phi))
        + log_alpha.sum()
        - rising[seating.restaurant_kind, seating.restaurant_size].sum()
    )
    return _Belief(right, unnamed), float(all_wrong + log_total.sum())


def _log_rising(start: Floats, longest: int) -> Floats:
    """lnΓ(start + n) − lnΓ(start) for n up to `longest`, a row for each start."""
    table = np.zeros((len(start), longest + 1))
    np.cumsum(np.log(start[:, None] + np.arange(longest)), axis=1, out=table[:, 1:])
    return table


def _log_sum(table: Floats) -> Floats:
    """The log of the sum of each row's exponentials."""
    top = table.max(axis=1)
    total: Floats = top + np.log(np.exp(table - top[:, None]).sum(axis=1))
    return total


def _m_step(belief: _Belief, seating: _Seating) -> Exchangeable:
    votes, n_votes = seating.votes, seating.n_votes
    slot = seating.jury[votes.item] * votes.n_kinds + votes.kind
    named = sums(slot, belief.right, belief.nobody.size).reshape(belief.nobody.shape)
    truths = named + belief.nobody  # (J, Y) a jury's items whose truth has type t
    hits = seating.by_expert_and_type(belief.right)
    return Exchangeable(
        theta=_smoothed_rate(hits, np.maximum(seating.over_experts(truths), hits)),
        phi=_proportions(np.maximum(n_votes - hits, 0) + _SMOOTHING / votes.n_kinds),
        psi=_proportions(truths.sum(axis=0) + _SMOOTHING / votes.n_kinds),
        alpha=_best_alpha(belief.right, seating),
        accuracy=_smoothed_rate(hits.sum(axis=1), n_votes.sum(axis=1)),
    )


def _best_alpha(right: Floats, seating: _Seating) -> Floats:
    """(Y,) the α at which the restaurants expect as many different mistakes as there are."""
    votes, at_least = seating.votes, _restaurants_by_wrong_votes(right, seating)
    # The first wrong vote is always a new mistake, so only the later ones say anything of α.
    new_mistakes = sums(votes.kind, 1 - right, votes.n_kinds) - at_least[:, 1]
    later_votes = at_least[:, 2:]
    earlier = np.arange(1, later_votes.shape[1] + 1)  # how many came before each of those
    # Smoothing adds pairs of wrong votes, half of which agree: α is 1 where nothing is known.
    later_votes[:, 0] += _SMOOTHING
    new_mistakes += _SMOOTHING / 2

    # Bisect on log α, for all types at once. Importing scipy's solver outlasts most fits.
    low: Floats = np.full(votes.n_kinds, -_LOG_ALPHA_LIMIT)
    high: Floats = np.full(votes.n_kinds, _LOG_ALPHA_LIMIT)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        alpha = np.exp(middle)[:, None]
        too_low = (later_votes * alpha / (alpha + earlier)).sum(axis=1) < new_mistakes
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    best: Floats = np.exp((low + high) / 2)
    return best


def _restaurants_by_wrong_votes(right: Floats, seating: _Seating) -> Floats:
    """(Y, n) the expected number of a type's restaurants that have at least n wrong votes."""
    votes, width = seating.votes, max(seating.most_voters, 2) + 1
    size = votes.n_kinds * width
    # Count each restaurant as if all its votes were wrong. Then, by each candidate's chance of
    # being right, move it down by that candidate's supporters.
    slot = seating.restaurant_kind * width + seating.restaurant_size
    own_slot = slot[seating.restaurant]
    exactly = np.bincount(slot, minlength=size) - sums(own_slot, right, size)
    exactly += sums(own_slot - votes.supporters, right, size)
    from_the_most = exactly.reshape(votes.n_kinds, width)[:, ::-1]
    return np.cumsum(from_the_most, axis=1)[:, ::-1]


def dawid_skene_posterior(votes: Votes) -> Floats:
    """(C,) each candidate's chance, if every expert has a confusion matrix of its own.

    The paper's models give an expert one accuracy, and so take those who keep to one answer, and
    hence agree, for good ones. This model (Dawid and Skene 1979) tells the two apart. It needs
    memory for categories × items, so it is for a few categories only.
    """
    n_categories = int(votes.category.max()) + 1
    answer = votes.expert * n_categories + votes.category[votes.candidate]  # (V,) who said what
    n_answers = votes.n_experts * n_categories

    def m_step(truth: Floats) -> tuple[Floats, Floats]:
        """From (categories, N) chances: each category's log prior, and its answers' log chances."""
        counts = np.stack([sums(answer, row[votes.vote_item], n_answers) for row in truth])
        counts = counts.reshape(n_categories, votes.n_experts, n_categories)
        counts += _CROWD_PRIOR_VOTES * _proportions(counts.sum(axis=1, keepdims=True) + 1)
        confusion = on_grid(np.log(_proportions(counts))).reshape(n_categories, n_answers)
        return np.log(_proportions(truth.sum(axis=1) + 1)), confusion

    def e_step(model: tuple[Floats, Floats]) -> tuple[Floats, float]:
        prior, confusion = model
        score = np.stack([sums(votes.vote_item, row[answer], votes.n_items) for row in confusion])
        score += prior[:, None]
        total = np.logaddexp.reduce(score, axis=0)
        return np.exp(score - total), float(total.sum())

    start = np.zeros((n_categories, votes.n_items))
    start[votes.category, votes.item] = votes.shares(votes.supporters.astype(np.float64))
    model, _, _ = _run_em(start, m_step, e_step, votes.n_items, most_iterations=30)
    truth, _ = e_step(model)
    return truth[votes.category, votes.item]
