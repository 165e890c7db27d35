"""What `aggregate` returns."""

import sys
from dataclasses import asdict, dataclass, field
from typing import Any

from depagg.arrays import Floats
from depagg.errors import count
from depagg.io.outputs import Writable, write_whole
from depagg.io.paths import STDOUT, refuse_clashes
from depagg.io.tables import encode_table, format_of, json_value, text_of
from depagg.votetables.gold import LabelScores


@dataclass(frozen=True)
class WorkerRating:
    worker: Any
    votes: int
    accuracy: float  # estimated by the model, in percent
    true_accuracy: float | None = None  # on those of its tasks that the gold has


@dataclass(frozen=True, eq=False)
class AggregateResult:
    """A label for each task, in the order in which the tasks first appear."""

    tasks: list[Any] = field(repr=False)
    labels: list[Any] = field(repr=False)  # None where every worker skipped the task
    confidence: Floats = field(repr=False)  # the model's posterior of the label
    workers: list[WorkerRating] = field(repr=False)  # the best first
    types: dict[Any, str] = field(repr=False)  # each label's type; empty without types
    method: str  # the one that was used, which a warning explains if another was asked for
    n_votes: int
    n_labels: int
    candidates_per_task: float
    ties: int  # tasks on which the best labels scored the same
    alpha: dict[str, float]  # by type; empty for a method that has none
    iterations: int
    converged: bool
    warnings: list[str]
    _inputs: tuple[str, ...] = field(default=(), repr=False)
    scores: LabelScores | None = None  # only with gold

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

    def __repr__(self) -> str:
        sizes = f"{count(len(self.tasks), 'task')} from {count(len(self.workers), 'worker')}"
        return f"<AggregateResult: {sizes}, by {self.method}>"

    def _repr_html_(self) -> str:
        from depagg.report.notebook import as_html

        return as_html("aggregate", self.to_dict())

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
