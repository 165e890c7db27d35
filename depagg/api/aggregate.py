"""Aggregate any votes: tasks, the workers who labelled them, and their labels."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from depagg.aggregators.methods import TABLE_METHODS
from depagg.aggregators.votes import Votes
from depagg.arrays import Ints
from depagg.errors import DepaggError, count, quote
from depagg.io.inputs import Readable, name_of
from depagg.io.tables import text_of
from depagg.options import Progress, check_choice
from depagg.votetables.ballots import Ballots, Row, gather
from depagg.votetables.columns import Roles
from depagg.votetables.files import file_rows, file_sheet, is_file
from depagg.votetables.fitting import DEFAULT_METHOD, Decision, decide, decide_by_vote
from depagg.votetables.gold import Truth, gold_rows
from depagg.votetables.memory import column_rows, matrix_rows, table_rows, table_sheet
from depagg.votetables.result import AggregateResult as AggregateResult
from depagg.votetables.result import WorkerRating
from depagg.votetables.types import label_types
from depagg.votetables.wide import wide_rows


def aggregate(
    votes: Any = None,
    *,
    tasks: Iterable[Any] | None = None,
    workers: Iterable[Any] | None = None,
    labels: Iterable[Any] | None = None,
    matrix: Any = None,
    method: str = DEFAULT_METHOD,
    types: Literal["none", "auto"] = "none",
    type_map: Readable | Mapping[Any, Any] | None = None,
    n_categories: int | None = None,
    missing: Any = (),
    task_column: str = "task",
    worker_column: str = "worker",
    label_column: str = "label",
    encoding: str | None = None,
    wide: bool = False,
    ignore_columns: str | Iterable[Any] = (),
    gold: Readable | Mapping[Any, Any] | None = None,
    progress: Progress | None = None,
) -> AggregateResult:
    """Choose a label for each task from several workers' votes, with no labelled data.

    Give the votes in one of three ways:

    - `votes`: a path or open file (CSV, TSV, JSON Lines), a data frame, a dict of columns, or
      rows as dicts or (task, worker, label) triples. With `wide`, it has a row for each task and a
      column for each worker, and `ignore_columns` names any others;
    - `tasks`, `workers` and `labels`: parallel arrays;
    - `matrix`: labels in a tasks × workers array or data frame.

    A label that is None, NaN, blank or in `missing` is a skipped task. `type_map` gives each
    label a type, and `types="auto"` infers them. `n_categories` is how many labels could have
    been given, for the independent method; the default is how many were. `gold`, a file or a dict
    of tasks' right labels, adds scores and changes no label.
    """
    check_choice("method", str(method), TABLE_METHODS)
    if types not in ("none", "auto"):
        raise DepaggError(f"unknown types {quote(str(types))}", "Choose none or auto.")
    if types == "auto" and type_map is not None:
        raise DepaggError("--types auto and --type-map both set the types", "Pass only one.")
    roles = {"task": task_column, "worker": worker_column, "label": label_column}
    missing, ignored = _listed(missing), _listed(ignore_columns)
    warnings: list[str] = []
    if wide and (votes is None or any(x is not None for x in (tasks, workers, labels, matrix))):
        raise DepaggError("wide=True is for a table given as votes", "Pass only that table.")
    if ignored and not wide:
        raise DepaggError("--ignore-column needs --wide", "Add it, or leave out --ignore-column.")
    if wide:
        rows = _wide_rows(votes, roles, ignored, encoding, warnings)
    else:
        rows = _rows(votes, (tasks, workers, labels), matrix, roles, encoding)
    ballots = gather(rows, name_of(votes) if is_file(votes) else None, missing, progress)
    truth = None if gold is None else _truth(gold, task_column, ballots, missing, encoding)
    n_labels = len(ballots.labels)
    if n_categories is not None and n_categories < n_labels:
        cause = f"the votes hold {count(n_labels, 'label')}, more than {n_categories} categories"
        raise DepaggError(cause, "Raise the number of categories, or leave it out.")

    warnings += ballots.warnings + (truth.warnings if truth else [])
    kind, type_names = label_types(ballots, method, types, type_map, encoding, warnings)
    typed = ballots.votes.typed(kind[ballots.votes.category], max(len(type_names), 1))
    decision = decide(method, ballots, typed, min(n_categories or n_labels, sys.maxsize), progress)
    model, chosen = decision.model, _chosen(decision, typed)
    confidence = np.where(chosen >= 0, decision.posterior[decision.best], 0.0)
    leaders = np.bincount(typed.item[decision.posterior == confidence[typed.item]])
    warnings += [*decision.warnings, *_panel_warnings(typed, int((chosen < 0).sum()))]
    if not model.converged:
        warnings.append(f"the fit was still moving after {model.iterations} iterations")
    alpha = np.ravel(getattr(model, "alpha", ())).tolist()
    paths = [source for source in (votes, type_map, gold) if isinstance(source, str | os.PathLike)]
    return AggregateResult(
        tasks=ballots.tasks,
        labels=[ballots.labels[label] if label >= 0 else None for label in chosen.tolist()],
        confidence=confidence,
        workers=_ratings(ballots, decision, truth),
        types={ballots.labels[at]: type_names[t] for at, t in enumerate(kind) if type_names},
        method=decision.method,
        n_votes=len(typed.expert),
        n_labels=n_labels,
        candidates_per_task=typed.n_candidates / int((chosen >= 0).sum()),
        ties=int((leaders > 1).sum()),
        alpha=dict(zip(type_names or ["all"], alpha, strict=False)),
        iterations=model.iterations,
        converged=model.converged,
        warnings=warnings,
        _inputs=tuple(os.path.abspath(path) for path in paths),
        scores=truth.scores(chosen, _chosen(decide_by_vote(typed), typed)) if truth else None,
    )


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def _rows(
    votes: Any, arrays: tuple[Any, Any, Any], matrix: Any, roles: Roles, encoding: str | None
) -> Iterator[Row]:
    match [given is not None for given in (votes, *arrays, matrix)]:
        case [True, False, False, False, False] if is_file(votes):
            return file_rows(votes, roles, encoding)
        case [True, False, False, False, False]:
            return table_rows(votes, roles)
        case [False, True, True, True, False]:
            return column_rows(*arrays)
        case [False, False, False, False, True]:
            return matrix_rows(matrix)
    hint = "Pass votes; or tasks=, workers= and labels= together; or matrix=."
    raise DepaggError("the votes must be given in exactly one way", hint)


def _wide_rows(
    votes: Any, roles: Roles, ignored: list[Any], encoding: str | None, warnings: list[str]
) -> Iterator[Row]:
    if (roles["worker"], roles["label"]) != ("worker", "label"):
        hint = "Leave out --worker-column and --label-column, or else --wide."
        raise DepaggError("a wide table has no column of workers or of labels", hint)
    sheet = file_sheet(votes, encoding) if is_file(votes) else table_sheet(votes)
    return wide_rows(sheet, roles["task"], ignored, warnings)


def _truth(
    gold: Any, task_column: str, ballots: Ballots, missing: list[Any], encoding: str | None
) -> Truth:
    blank = {"", *map(text_of, missing)}
    if is_file(gold):
        rows = gold_rows(file_sheet(gold, encoding), task_column)
        return Truth(rows, name_of(gold), ballots, blank)
    if not hasattr(gold, "items") or hasattr(gold, "columns"):
        raise DepaggError("gold is not a file or a dict", "Pass {task: label}, or a path.")
    return Truth(((at, *pair) for at, pair in enumerate(gold.items())), None, ballots, blank)


def _chosen(decision: Decision, votes: Votes) -> Ints:
    """(N,) each task's label, or -1."""
    return np.where(decision.best >= 0, votes.category[decision.best], -1)


def _ratings(ballots: Ballots, decision: Decision, truth: Truth | None) -> list[WorkerRating]:
    n_votes = np.bincount(ballots.votes.expert).tolist()
    estimated = (100 * decision.model.accuracy).round(2).tolist()
    true = truth.worker_accuracies() if truth else [None] * len(n_votes)
    ratings = map(WorkerRating, ballots.workers, n_votes, estimated, true)
    return sorted(ratings, key=lambda rating: (-rating.accuracy, text_of(rating.worker)))


def _panel_warnings(votes: Votes, unvoted: int) -> list[str]:
    warnings = [f"{count(unvoted, 'task')} had no vote, and so no label"] if unvoted else []
    most = np.bincount(votes.vote_item).max()
    if most == 1:
        warnings.append("no task has two votes, so there is nothing to compare")
    elif votes.n_experts == 2:
        warnings.append("with two workers, agreement alone cannot tell which is better")
    return warnings
