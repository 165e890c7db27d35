"""Aggregate any votes: tasks, the workers who labelled them, and their labels."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from depagg.aggregators.grouping import infer_types
from depagg.aggregators.methods import TYPED_METHODS, fit_method
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, Ints
from depagg.errors import DepaggError, count, quote
from depagg.io.inputs import Readable, name_of
from depagg.io.outputs import STDOUT, Writable, refuse_clashes, write_whole
from depagg.io.pairs import read_pairs
from depagg.io.tables import encode_table, format_of, json_value, text_of
from depagg.votetables.ballots import Ballots, Columns, Row, gather
from depagg.votetables.files import file_rows
from depagg.votetables.memory import column_rows, matrix_rows, table_rows

# Measured by `make bench-votes`: above the vote on all its data but a panel with copies.
DEFAULT_METHOD = "exchangeable"
# The typed model holds a few floats for each type of each task and of each worker.
MAX_TYPE_CELLS = 20_000_000
_UNLISTED_TYPE = "(unlisted)"


@dataclass(frozen=True)
class WorkerRating:
    worker: Any
    votes: int
    accuracy: float  # estimated by the model, in percent


@dataclass(frozen=True, eq=False)
class AggregateResult:
    """A label for each task, in the order in which the tasks first appear."""

    tasks: list[Any] = field(repr=False)
    labels: list[Any] = field(repr=False)  # None where every worker skipped the task
    confidence: Floats = field(repr=False)  # the model's posterior of the label
    workers: list[WorkerRating] = field(repr=False)  # the best first
    types: dict[Any, str] = field(repr=False)  # each label's type; empty without types
    method: str
    n_votes: int
    n_labels: int
    candidates_per_task: float
    ties: int  # tasks on which the best labels scored the same
    alpha: dict[str, float]  # by type; empty for a method that has none
    iterations: int
    converged: bool
    warnings: list[str]
    _inputs: tuple[str, ...] = field(default=(), repr=False)

    def rows(self) -> list[dict[str, Any]]:
        """A dict of task, label and confidence for each task, as `pandas.DataFrame` takes them."""
        rows = zip(self.tasks, self.labels, self.confidence.tolist(), strict=True)
        return [{"task": task, "label": label, "confidence": p} for task, label, p in rows]

    def encode(self, target: Writable | None = None, format: str | None = None) -> bytes:
        """The bytes that `write` gives this target, before any compression."""
        rows = zip(self.tasks, self.labels, self.confidence.round(6).tolist(), strict=True)
        terminal = target == STDOUT and sys.stdout.isatty()
        header = "task", "label", "confidence"
        return encode_table(header, rows, format_of(target, format), terminal)

    def write(self, target: Writable, format: str | None = None) -> None:
        """Write the labels as "csv", "tsv" or "jsonl"; by default, as the file's name says."""
        refuse_clashes([target], self._inputs)
        write_whole(target, self.encode(target, format))

    def to_dict(self) -> dict[str, Any]:
        """The summary, as `--json` gives it."""
        return {
            "method": self.method,
            "tasks": len(self.tasks),
            "votes": self.n_votes,
            "labels": self.n_labels,
            "candidates_per_task": self.candidates_per_task,
            "ties": self.ties,
            "alpha": self.alpha,
            "iterations": self.iterations,
            "converged": self.converged,
            "workers": [
                {"worker": json_value(each.worker), "votes": each.votes, "accuracy": each.accuracy}
                for each in self.workers
            ],
            "types": {text_of(label): name for label, name in self.types.items()},
            "warnings": self.warnings,
        }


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
) -> AggregateResult:
    """Choose a label for each task from several workers' votes, with no labelled data.

    Give the votes in one of three ways:

    - `votes`: a path or open file (CSV, TSV, JSON Lines), a data frame, a dict of columns, or
      rows as dicts or (task, worker, label) triples;
    - `tasks`, `workers` and `labels`: parallel arrays;
    - `matrix`: labels in a tasks × workers array or data frame.

    A label that is None, NaN, blank or in `missing` is a skipped task. `type_map` gives each
    label a type, and `types="auto"` infers them. `n_categories` is how many labels could have
    been given, for the independent method; the default is how many were.
    """
    if types not in ("none", "auto"):
        raise DepaggError(f"unknown types {quote(str(types))}", "Choose none or auto.")
    if types == "auto" and type_map is not None:
        raise DepaggError("--types auto and --type-map both set the types", "Pass only one.")
    columns = Columns(task_column, worker_column, label_column)
    rows = _rows(votes, (tasks, workers, labels), matrix, columns, encoding)
    if isinstance(missing, str) or not isinstance(missing, Iterable):
        missing = [missing]
    ballots = gather(rows, name_of(votes) if _is_file(votes) else None, missing)
    n_labels = len(ballots.labels)
    if n_categories is not None and n_categories < n_labels:
        cause = f"the votes hold {count(n_labels, 'label')}, more than {n_categories} categories"
        raise DepaggError(cause, "Raise the number of categories, or leave it out.")

    warnings = list(ballots.warnings)
    kind, type_names = _label_types(ballots, method, types, type_map, encoding, warnings)
    typed = ballots.votes.typed(kind[ballots.votes.category], max(len(type_names), 1))
    model = fit_method(method, typed, min(n_categories or n_labels, sys.maxsize))
    posterior = model.posterior(typed)
    best = typed.best(posterior)
    voted = best >= 0
    confidence = np.where(voted, posterior[best], 0.0)
    leaders = np.bincount(typed.item[posterior == confidence[typed.item]])
    warnings += _panel_warnings(typed, int((~voted).sum()))
    if not model.converged:
        warnings.append(f"the fit was still moving after {model.iterations} iterations")
    alpha = np.ravel(getattr(model, "alpha", ())).tolist()
    chosen = np.where(voted, typed.category[best], -1).tolist()
    paths = [source for source in (votes, type_map) if isinstance(source, str | os.PathLike)]
    return AggregateResult(
        tasks=ballots.tasks,
        labels=[ballots.labels[label] if label >= 0 else None for label in chosen],
        confidence=confidence,
        workers=_ratings(ballots, model.accuracy),
        types={ballots.labels[at]: type_names[t] for at, t in enumerate(kind) if type_names},
        method=method,
        n_votes=len(typed.expert),
        n_labels=n_labels,
        candidates_per_task=typed.n_candidates / int(voted.sum()),
        ties=int((leaders > 1).sum()),
        alpha=dict(zip(type_names or ["all"], alpha, strict=False)),
        iterations=model.iterations,
        converged=model.converged,
        warnings=warnings,
        _inputs=tuple(os.path.abspath(path) for path in paths),
    )


def _is_file(votes: Any) -> bool:
    return isinstance(votes, str | os.PathLike) or hasattr(type(votes), "read")


def _rows(
    votes: Any, arrays: tuple[Any, Any, Any], matrix: Any, columns: Columns, encoding: str | None
) -> Iterator[Row]:
    match [given is not None for given in (votes, *arrays, matrix)]:
        case [True, False, False, False, False] if _is_file(votes):
            return file_rows(votes, columns, encoding)
        case [True, False, False, False, False]:
            return table_rows(votes, columns)
        case [False, True, True, True, False]:
            return column_rows(*arrays)
        case [False, False, False, False, True]:
            return matrix_rows(matrix)
    hint = "Pass votes; or tasks=, workers= and labels= together; or matrix=."
    raise DepaggError("the votes must be given in exactly one way", hint)


def _label_types(
    ballots: Ballots,
    method: str,
    types: str,
    type_map: Readable | Mapping[Any, Any] | None,
    encoding: str | None,
    warnings: list[str],
) -> tuple[Ints, list[str]]:
    """Each label's type, and the types' names: none for an untyped model."""
    votes = ballots.votes
    names = [] if type_map is None else _mapped_types(ballots.labels, type_map, encoding, warnings)
    if method not in TYPED_METHODS and (names or types == "auto"):
        warnings.append(f"the {method} method makes no use of types")
        names = []
    elif types == "auto":
        names = [str(kind + 1) for kind in infer_types(votes, votes.category, len(ballots.labels))]
    if not names:
        return np.zeros(len(ballots.labels), dtype=np.int64), []
    number = {name: at for at, name in enumerate(sorted(set(names)))}
    if len(number) * (votes.n_items + votes.n_experts) > MAX_TYPE_CELLS:
        most = max(MAX_TYPE_CELLS // (votes.n_items + votes.n_experts), 1)
        cause = f"{count(len(number), 'type')} are too many for a table of this size"
        raise DepaggError(cause, f"Use at most {count(most, 'type')}.")
    return np.array([number[name] for name in names]), list(number)


def _mapped_types(
    labels: list[Any],
    type_map: Any,
    encoding: str | None,
    warnings: list[str],
) -> list[str]:
    file = None
    if _is_file(type_map):
        file, type_map = name_of(type_map), read_pairs(type_map, encoding)
    if not hasattr(type_map, "items"):
        raise DepaggError("type_map is not a file or a dict", "Pass {label: type}, or a path.")
    type_of = {text_of(label): text_of(name) for label, name in type_map.items()}
    texts = [text_of(label) for label in labels]
    unlisted = [text for text in texts if not type_of.get(text)]
    if len(unlisted) == len(texts):
        cause = f"the type map has none of the votes' labels, such as {quote(texts[0])}"
        raise DepaggError(cause, "Put the labels first and their types second.", file)
    if unlisted:
        warnings.append(
            f"the type map lacks {count(len(unlisted), 'label')}, such as {quote(unlisted[0])}; "
            f"they get the type {_UNLISTED_TYPE}"
        )
    return [type_of.get(text) or _UNLISTED_TYPE for text in texts]


def _ratings(ballots: Ballots, accuracy: Floats) -> list[WorkerRating]:
    n_votes = np.bincount(ballots.votes.expert).tolist()
    ratings = map(WorkerRating, ballots.workers, n_votes, (100 * accuracy).round(2).tolist())
    return sorted(ratings, key=lambda rating: (-rating.accuracy, text_of(rating.worker)))


def _panel_warnings(votes: Votes, unvoted: int) -> list[str]:
    warnings = [f"{count(unvoted, 'task')} had no vote, and so no label"] if unvoted else []
    most = np.bincount(votes.vote_item).max()
    if most == 1:
        warnings.append("no task has two votes, so there is nothing to compare")
    elif votes.n_experts == 2:
        warnings.append("with two workers, agreement alone cannot tell which is better")
    return warnings
