"""Aggregate any votes: tasks, the workers who labelled them, and their labels."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from depagg.api.base import Result, takes
from depagg.conll.outputs import STDOUT, write_whole
from depagg.conll.overwriting import paths_among, refuse_clashes
from depagg.conll.sheets import encode_table, format_of, json_value, text_of
from depagg.errors import count
from depagg.options import VoteOptions, Writable
from depagg.report.summaries import aggregate_summary
from depagg.votes.aggregate import Aggregation, aggregate_votes


@dataclass(frozen=True, eq=False, repr=False)
class AggregateResult(Aggregation, Result):
    """A label for each task, in the order in which the tasks first appear."""

    _inputs: tuple[str, ...] = ()

    def rows(self) -> list[dict[str, Any]]:
        """A dict of task, label and confidence for each task, as `pandas.DataFrame` takes them."""
        rows = zip(self.tasks, self.labels, self.confidence.tolist(), strict=True)
        return [{"task": task, "label": label, "confidence": p} for task, label, p in rows]

    def write(self, target: Writable, format: str | None = None) -> None:
        """Write the labels as "csv", "tsv" or "jsonl"; by default, as the file's name says."""
        refuse_clashes([target], self._inputs)
        header = "task", "label", "confidence"
        rows = zip(self.tasks, self.labels, self.confidence.round(6).tolist(), strict=True)
        is_terminal = target == STDOUT and sys.stdout.isatty()
        write_whole(target, encode_table(header, rows, format_of(target, format), is_terminal))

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
            "workers": [vars(each) | {"worker": json_value(each.worker)} for each in self.workers],
            "types": {text_of(label): name for label, name in self.types.items()},
            "scores": asdict(self.scores) if self.scores else None,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        sizes = f"{count(len(self.tasks), 'task')} from {count(len(self.workers), 'worker')}"
        return f"<AggregateResult: {sizes}, by {self.method}>"

    _summary = staticmethod(aggregate_summary)


@dataclass(frozen=True, kw_only=True)
class _VotesByKeyword(VoteOptions):
    tasks: Iterable[Any] | None = None
    workers: Iterable[Any] | None = None
    labels: Iterable[Any] | None = None
    matrix: Any = None


@dataclass(frozen=True)
class _AggregateCall(_VotesByKeyword):
    votes: Any = None


@takes(_AggregateCall)
def aggregate(
    votes: Any, tasks: Any, workers: Any, labels: Any, matrix: Any, options: VoteOptions
) -> AggregateResult:
    """Choose a label for each task from several workers' votes, with no labelled data.

    Give the votes in one of three ways:

    - `votes`: a path or open file (CSV, TSV, JSON Lines), a data frame, a dict of columns, or
      rows as dicts or (task, worker, label) triples. With `wide`, it has a row for each task and a
      column for each worker;
    - `tasks`, `workers` and `labels`: parallel arrays;
    - `matrix`: labels in a tasks × workers array or data frame.

    A label that is None, NaN, blank or in `missing` is a skipped task. `type_map` and `gold` take
    a file or a dict.
    """
    aggregation = aggregate_votes(votes, (tasks, workers, labels), matrix, options)
    paths = paths_among([votes, options.type_map, options.gold])
    return AggregateResult(**vars(aggregation), _inputs=tuple(map(os.path.abspath, paths)))
