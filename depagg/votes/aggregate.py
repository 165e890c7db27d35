"""Choose a label for each task, by the method that was asked for or else a sounder one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from depagg.arrays import Floats, Ints
from depagg.conll.inputs import name_of
from depagg.conll.sheets import text_of
from depagg.errors import DepaggError, count, quote
from depagg.options import TYPED_METHODS, Progress, VoteOptions
from depagg.votes.ballots import NO_GOLD, NamedVotes, gather, gold_labels, mapped_types
from depagg.votes.counting import Aggregator, Votes
from depagg.votes.families import DENSE_SHARE, MAX_EXPERTS, Agreement, fit_families
from depagg.votes.grouping import infer_types
from depagg.votes.paper import Exchangeable, dawid_skene_posterior, fit_paper_model
from depagg.votes.reading import is_file
from depagg.votes.rows import (
    VoteRows,
    gold_rows,
    long_rows,
    matrix_rows,
    parallel_rows,
    wide_rows,
)

# The typed model holds a few floats for each type of each task and of each worker.
_MAX_TYPE_CELLS = 20_000_000
# With fewer shared tasks, a pair's agreement is mostly luck, and `families` trusts the lucky.
_SHARED_TASKS = 30
_MAX_LABELS_FOR_HABITS = 20  # a confusion matrix for each worker needs few labels
_TOLERATED_SHARE = 0.01  # of the tasks, which a method may seem to lose to the vote


@dataclass(frozen=True)
class WorkerRating:
    worker: Any
    votes: int
    accuracy: float  # estimated by the model, in percent
    true_accuracy: float | None = None  # on those of its tasks that the gold has


@dataclass(frozen=True)
class LabelScores:
    """Accuracy in percent, on the tasks that both the votes and the gold have."""

    tasks: int
    accuracy: float
    vote: float


@dataclass(frozen=True, eq=False)
class Aggregation:
    """A label for each task, in the order in which the tasks first appear."""

    tasks: list[Any]
    labels: list[Any]  # None where every worker skipped the task
    confidence: Floats  # the model's posterior of the label
    workers: list[WorkerRating]  # the best first
    types: dict[Any, str]  # each label's type; empty without types
    method: str  # the one that was used, which a warning explains if another was asked for
    n_votes: int
    n_labels: int
    candidates_per_task: float
    ties: int  # tasks on which the best labels scored the same
    alpha: dict[str, float]  # by type; empty for a method that has none
    iterations: int
    converged: bool
    warnings: list[str]
    scores: LabelScores | None  # only with gold


def aggregate_votes(
    table: Any, arrays: tuple[Any, Any, Any], matrix: Any, options: VoteOptions
) -> Aggregation:
    """Aggregate the votes in a table, in `arrays` of tasks, workers and labels, or in a matrix."""
    if options.types == "auto" and options.type_map is not None:
        raise DepaggError("--types auto and --type-map both set the types", "Pass only one.")
    warnings: list[str] = []
    missing, gold = _one_or_many(options.missing), None
    rows = _vote_rows(table, arrays, matrix, options, warnings)
    ballots = gather(rows, _file_name(table), missing, options.progress, warnings)
    if options.gold is not None:
        answers = gold_rows(options.gold, options.task_column, options.encoding)
        gold = gold_labels(answers, _file_name(options.gold), ballots, missing, warnings)

    n_labels = len(ballots.labels)
    n_categories = options.n_categories or n_labels
    if n_categories < n_labels:
        cause = f"the votes hold {count(n_labels, 'label')}, more than {n_categories} categories"
        raise DepaggError(cause, "Raise the number of categories, or leave it out.")
    types = _label_types(ballots, options, warnings)
    ballots = _with_types(ballots, types)
    decision = _decide(options.method, ballots, n_categories, options.progress)
    return _aggregation(decision, ballots, types, gold, warnings + decision.warnings)


def _one_or_many(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def _file_name(given: Any) -> str | None:
    return name_of(given) if is_file(given) else None


def _vote_rows(
    table: Any, arrays: tuple[Any, Any, Any], matrix: Any, options: VoteOptions, warnings: list[str]
) -> VoteRows:
    """Check that the votes are given in one way that suits the options, and read them."""
    n_arrays = sum(each is not None for each in arrays)
    n_ways = (table is not None) + (n_arrays > 0) + (matrix is not None)
    if n_ways != 1 or 0 < n_arrays < len(arrays):
        hint = "Pass votes; or tasks=, workers= and labels= together; or matrix=."
        raise DepaggError("the votes must be given in exactly one way", hint)
    ignored = _one_or_many(options.ignore_columns)
    if options.wide:
        if table is None:
            raise DepaggError("wide=True is for a table given as votes", "Pass only that table.")
        if (options.worker_column, options.label_column) != ("worker", "label"):
            hint = "Leave out --worker-column and --label-column, or else --wide."
            raise DepaggError("a wide table has no column of workers or of labels", hint)
        return wide_rows(table, options.task_column, ignored, options.encoding, warnings)
    if ignored:
        raise DepaggError("--ignore-column needs --wide", "Add it, or leave out --ignore-column.")
    if table is None:
        return parallel_rows(*arrays) if n_arrays else matrix_rows(matrix)
    roles = {
        "task": options.task_column,
        "worker": options.worker_column,
        "label": options.label_column,
    }
    return long_rows(table, roles, options.encoding)


def _label_types(ballots: NamedVotes, options: VoteOptions, warnings: list[str]) -> list[str]:
    """The name of each label's type, or nothing for an untyped model."""
    types = []
    if options.type_map is not None:
        types = mapped_types(options.type_map, ballots.labels, options.encoding, warnings)
    if options.method not in TYPED_METHODS and (types or options.types == "auto"):
        warnings.append(f"the {options.method} method makes no use of types")
        return []
    if options.types == "auto":
        inferred = infer_types(ballots.votes, ballots.votes.category, len(ballots.labels))
        types = [str(kind + 1) for kind in inferred]
    return types


def _with_types(ballots: NamedVotes, types: list[str]) -> NamedVotes:
    """Give the candidates their labels' types, numbered in the order of their names."""
    if not types:
        return ballots
    votes, number = ballots.votes, {name: at for at, name in enumerate(sorted(set(types)))}
    most = max(_MAX_TYPE_CELLS // (votes.n_items + votes.n_experts), 1)
    if len(number) > most:
        cause = f"{count(len(number), 'type')} are too many for a table of this size"
        raise DepaggError(cause, f"Use at most {count(most, 'type')}.")
    kind = np.array([number[name] for name in types])
    return replace(ballots, votes=votes.typed(kind[votes.category], len(number)))


# Fitting, and the checks by which a method gives way to another.


@dataclass(frozen=True)
class _Decision:
    method: str
    model: Aggregator
    posterior: Floats  # (C,)
    best: Ints  # (N,) a candidate, or -1
    warnings: list[str]  # why other methods gave way to this one


def _decide(
    method: str, ballots: NamedVotes, n_categories: int, progress: Progress | None
) -> _Decision:
    """Fit a method, or else the one that it gives way to."""
    votes = ballots.votes

    def decide(other: str) -> _Decision:
        return _decide(other, ballots, n_categories, progress)

    def give_way(reason: str, other: _Decision) -> _Decision:
        warning = f"{method} {reason}; --method {other.method} was used in its place"
        return replace(other, warnings=[*other.warnings, warning])

    if method == "families":
        if reason := _why_too_sparse(ballots):
            return give_way(f"compares every pair of workers, but {reason}", decide("exchangeable"))
        model: Aggregator = fit_families(votes)
    else:
        model = fit_paper_model(method, votes, n_categories, progress)
    posterior = model.posterior(votes)
    best = votes.best(posterior)
    if method not in ("families", "vote") and _is_misled_by_habits(best, votes):
        return give_way("seems to take workers who keep to one label for good ones", decide("vote"))
    # This method takes a task's only candidate for the truth, flattering workers who meet few.
    if method == "independent-observed" and _filled_share(votes) < 1:
        other = decide("exchangeable")
        if _loses_to_the_vote(best, votes, other.posterior):
            return give_way("seems to do worse than the vote on these few votes", other)
    return _Decision(method, model, posterior, best, [])


def _filled_share(votes: Votes) -> float:
    """The share of the tasks that an average worker labels."""
    return len(votes.expert) / (votes.n_voted * votes.n_experts)


def _why_too_sparse(ballots: NamedVotes) -> str | None:
    """What keeps `families` from telling the workers' skill and kinship, if anything does."""
    votes = ballots.votes
    if (filled := _filled_share(votes)) < DENSE_SHARE:
        return f"on average a worker labels only {100 * filled:.2g}% of the tasks"
    if votes.n_experts > MAX_EXPERTS:
        return None  # `fit_families` refuses so many, with its own error.
    both = Agreement.of(votes).both
    if both.min() >= min(_SHARED_TASKS, votes.n_voted / 2):
        return None
    names = list(map(text_of, ballots.workers))
    pairs = np.argwhere(both == both.min()).tolist()
    first, second = min((names[a], names[b]) for a, b in pairs if a != b)
    return f"{quote(first)} and {quote(second)} share {count(int(both.min()), 'task')}"


def _is_misled_by_habits(best: Ints, votes: Votes) -> bool:
    """Whether workers who keep to one label seem to have misled the choice of the (N,) `best`.

    Dawid and Skene's model, which knows such habits, must find the plain vote more accurate, and
    also nearer in how often each label is used. Accuracy alone would raise false alarms where
    workers share mistakes, which that model cannot see.
    """
    if votes.category.max() >= _MAX_LABELS_FOR_HABITS:
        return False

    def distance(first: Ints, second: Ints) -> float:
        """How many tasks must change for two choices of candidates to use each label as often."""
        first_uses, second_uses = (
            np.bincount(votes.category[each[each >= 0]], minlength=_MAX_LABELS_FOR_HABITS)
            for each in (first, second)
        )
        return float(np.abs(first_uses - second_uses).sum() / 2)

    by_vote, tolerated = votes.best(votes.supporters), _tolerated_loss(votes)
    if distance(best, by_vote) <= tolerated:
        return False
    chance = dawid_skene_posterior(votes)
    by_habits = votes.best(chance)
    is_further = distance(best, by_habits) - distance(by_vote, by_habits) > tolerated
    return is_further and _loses_to_the_vote(best, votes, chance)


def _loses_to_the_vote(best: Ints, votes: Votes, chance: Floats) -> bool:
    """Whether the vote is clearly better, if each candidate is right with this (C,) chance."""
    by_vote = votes.best(votes.supporters)
    return math.fsum((chance[by_vote] - chance[best])[best >= 0]) > _tolerated_loss(votes)


def _tolerated_loss(votes: Votes) -> float:
    """In tasks. An accuracy's standard error is at most 0.5 / √n."""
    return votes.n_voted * _TOLERATED_SHARE + 0.5 * math.sqrt(votes.n_voted)


# The outcome.


def _aggregation(
    decision: _Decision,
    ballots: NamedVotes,
    types: list[str],
    gold: Ints | None,
    warnings: list[str],
) -> Aggregation:
    votes, model = ballots.votes, decision.model
    labels = _labels(decision.best, votes)
    confidence = np.where(labels >= 0, decision.posterior[decision.best], 0.0)
    is_leader = decision.posterior == confidence[votes.item]
    n_leaders = np.bincount(votes.item[is_leader])
    alpha = model.alpha.tolist() if isinstance(model, Exchangeable) else []
    return Aggregation(
        tasks=ballots.tasks,
        labels=[ballots.labels[label] if label >= 0 else None for label in labels.tolist()],
        confidence=confidence,
        workers=_ratings(ballots, model, gold),
        types=dict(zip(ballots.labels, types, strict=True)) if types else {},
        method=decision.method,
        n_votes=len(votes.expert),
        n_labels=len(ballots.labels),
        candidates_per_task=votes.n_candidates / votes.n_voted,
        ties=int((n_leaders > 1).sum()),
        alpha=dict(zip(sorted(set(types)) or ["all"], alpha, strict=False)),
        iterations=model.iterations,
        converged=model.converged,
        warnings=warnings + _fit_warnings(model, votes),
        scores=None if gold is None else _scores(labels, gold, votes),
    )


def _labels(best: Ints, votes: Votes) -> Ints:
    """(N,) the label of each task's chosen candidate, or -1 if it has none."""
    return np.where(best >= 0, votes.category[best], -1)


def _ratings(ballots: NamedVotes, model: Aggregator, gold: Ints | None) -> list[WorkerRating]:
    votes = ballots.votes
    truth = np.full(votes.n_candidates, NO_GOLD) if gold is None else gold[votes.item]
    hits = votes.per_expert((votes.category == truth).astype(np.float64)).tolist()
    trials = votes.per_expert((truth != NO_GOLD).astype(np.float64)).tolist()
    ratings = [
        WorkerRating(
            worker,
            votes=int(votes.votes_per_expert[at]),
            accuracy=float(np.round(100 * model.accuracy[at], 2)),
            true_accuracy=100 * hits[at] / trials[at] if trials[at] else None,
        )
        for at, worker in enumerate(ballots.workers)
    ]
    return sorted(ratings, key=lambda rating: (-rating.accuracy, text_of(rating.worker)))


def _scores(labels: Ints, gold: Ints, votes: Votes) -> LabelScores:
    has_gold = gold != NO_GOLD
    by_vote = _labels(votes.best(votes.supporters), votes)
    return LabelScores(
        tasks=int(has_gold.sum()),
        accuracy=100 * float(np.mean((labels == gold)[has_gold])),
        vote=100 * float(np.mean((by_vote == gold)[has_gold])),
    )


def _fit_warnings(model: Aggregator, votes: Votes) -> list[str]:
    warnings = []
    if n_unvoted := votes.n_items - votes.n_voted:
        warnings.append(f"{count(n_unvoted, 'task')} had no vote, and so no label")
    if np.bincount(votes.vote_item).max() == 1:
        warnings.append("no task has two votes, so there is nothing to compare")
    elif votes.n_experts == 2:
        warnings.append("with two workers, agreement alone cannot tell which is better")
    if not model.converged:
        warnings.append(f"the fit was still moving after {model.iterations} iterations")
    return warnings
