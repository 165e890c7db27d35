"""Fit a method to a table of votes, or a sounder one where it cannot work."""

import math
from dataclasses import dataclass, replace

import numpy as np

from depagg.aggregators.aggregator import Aggregator
from depagg.aggregators.em import DEFAULTS
from depagg.aggregators.families import MAX_EXPERTS
from depagg.aggregators.habits import MAX_CATEGORIES, habit_posterior
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.methods import fit_method
from depagg.aggregators.settings import FAMILIES
from depagg.aggregators.vote import fit_vote
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, Ints
from depagg.errors import count, quote
from depagg.io.tables import text_of
from depagg.options import Progress
from depagg.votetables.ballots import Ballots

# Measured by `make bench-votes`: below the vote only on a panel with copies.
DEFAULT_METHOD = "exchangeable"
# With fewer shared tasks, a pair's agreement is mostly luck, and `families` trusts the lucky.
_SHARED_TASKS = 30
_TOLERATED_SHARE = 0.01


@dataclass(frozen=True)
class Decision:
    method: str  # the one that was used
    model: Aggregator
    posterior: Floats  # (C,)
    best: Ints  # (N,) a candidate, or -1
    warnings: tuple[str, ...] = ()


def decide_by_vote(votes: Votes) -> Decision:
    return _decision("vote", fit_vote(votes), votes)


def decide(
    method: str, ballots: Ballots, typed: Votes, n_categories: int, progress: Progress | None
) -> Decision:
    def give_way(reason: str, other: Decision) -> Decision:
        warning = f"{method} {reason}; --method {other.method} was used in its place"
        return replace(other, warnings=(*other.warnings, warning))

    def by_default() -> Decision:
        return decide(DEFAULT_METHOD, ballots, typed, n_categories, progress)

    if method == "families" and (reason := _too_sparse(ballots)):
        return give_way(f"compares every pair of workers, but {reason}", by_default())
    if method in ("families", "vote"):
        return _decision(method, fit_method(method, typed, n_categories), typed)
    settings = replace(DEFAULTS, on_iteration=progress and (lambda n: progress("fitting", n, None)))
    decision = _decision(method, fit_method(method, typed, n_categories, settings=settings), typed)
    vote = decide_by_vote(typed)
    if _is_misled(decision, vote, typed):
        return give_way("seems to take workers who keep to one label for good ones", vote)
    # It takes a task's only candidate for the truth, which flatters workers who meet few others.
    if method == "independent-observed" and _filled(typed) < 1:
        default = by_default()
        if _expected_loss(decision, vote, default.posterior) > _tolerated_loss(vote):
            return give_way("seems to do worse than the vote on these few votes", default)
    return decision


def _decision(method: str, model: Aggregator, votes: Votes) -> Decision:
    posterior = model.posterior(votes)
    return Decision(method, model, posterior, votes.best(posterior))


def _filled(votes: Votes) -> float:
    """The share of the tasks that an average worker labels."""
    return len(votes.expert) / (len(np.unique(votes.item)) * votes.n_experts)


def _expected_loss(decision: Decision, vote: Decision, chance: Floats) -> float:
    """How many more tasks the vote has right, if each candidate is right with this (C,) chance."""
    return math.fsum((chance[vote.best] - chance[decision.best])[vote.best >= 0])


def _tolerated_loss(vote: Decision) -> float:
    """In tasks. An accuracy's standard error is at most 0.5 / √n."""
    n_tasks = int(np.sum(vote.best >= 0))
    return n_tasks * _TOLERATED_SHARE + 0.5 * math.sqrt(n_tasks)


def _too_sparse(ballots: Ballots) -> str | None:
    """What keeps `families` from telling the workers' skill and kinship, if anything does."""
    votes = ballots.votes
    if (filled := _filled(votes)) < FAMILIES.dense_share:
        return f"on average a worker labels only {100 * filled:.2g}% of the tasks"
    if votes.n_experts > MAX_EXPERTS:
        return None  # It refuses these itself.
    both = Agreement.of(votes).both
    if both.min() >= min(_SHARED_TASKS, len(np.unique(votes.item)) / 2):
        return None
    names = list(map(text_of, ballots.workers))
    pairs = np.argwhere(both == both.min()).tolist()
    first, second = min((names[a], names[b]) for a, b in pairs if a != b)
    return f"{quote(first)} and {quote(second)} share {count(int(both.min()), 'task')}"


def _is_misled(decision: Decision, vote: Decision, votes: Votes) -> bool:
    """Whether a model of the workers' habits prefers the vote's labels, and their proportions.

    The first alone would also be true where workers share mistakes, which that model cannot see.
    """
    voted = vote.best >= 0
    ours, plain, tolerated = decision.best[voted], vote.best[voted], _tolerated_loss(vote)

    def moved(first: Ints, second: Ints) -> float:
        """How many tasks must change for two choices to use each label equally often."""
        uses = [np.bincount(votes.category[x], minlength=MAX_CATEGORIES) for x in (first, second)]
        return float(np.abs(uses[0] - uses[1]).sum() / 2)

    if votes.category.max() >= MAX_CATEGORIES or moved(ours, plain) <= tolerated:
        return False
    chance = habit_posterior(votes)
    best = votes.best(chance)[voted]
    loss = _expected_loss(decision, vote, chance)
    return min(loss, moved(ours, best) - moved(plain, best)) > tolerated
