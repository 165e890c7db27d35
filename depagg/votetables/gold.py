"""Score the chosen labels, the plain vote and each worker against known answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.errors import DepaggError, count, quote
from depagg.io.tables import text_of
from depagg.votetables.ballots import Ballots, row_error
from depagg.votetables.columns import columns_for, find_columns
from depagg.votetables.wide import Sheet

_UNKNOWN, _UNVOTED_LABEL = -1, -2


@dataclass(frozen=True)
class LabelScores:
    """Accuracy in percent, on the tasks that both the votes and the gold have."""

    tasks: int
    accuracy: float
    vote: float


def gold_rows(sheet: Sheet, task_column: Any) -> list[tuple[int, Any, Any]]:
    """The gold may name its tasks' column as the votes do, or in any usual way."""
    roles = {"task": task_column, "gold": "gold"}
    if not columns_for("task", roles, sheet.header):
        roles["task"] = "task"
    task, label = find_columns(sheet.header, roles, sheet.file, sheet.header_line)
    return [(line, cells[task], cells[label]) for line, cells in sheet.rows]


class Truth:
    """The gold's label for each task. `rows` are (line, task, label)."""

    def __init__(
        self, rows: Iterable[tuple[Any, ...]], file: str | None, ballots: Ballots, blank: set[str]
    ) -> None:
        answers: dict[str, str] = {}
        for line, *cells in rows:
            task, label = map(text_of, cells)
            if label not in blank and answers.setdefault(task, label) != label:
                cause = f"task {quote(task)} has both {quote(answers[task])} and {quote(label)}"
                raise row_error(cause, "Keep one gold label for each task.", file, line)
        number = {text_of(label): at for at, label in enumerate(ballots.labels)}
        given = [answers.get(text_of(task)) for task in ballots.tasks]
        self._label = np.array([number.get(x, _UNVOTED_LABEL) if x else _UNKNOWN for x in given])
        self._known: Bools = self._label != _UNKNOWN
        self._votes = ballots.votes
        if not self._known.any():
            cause = f"the gold labels none of the tasks, such as {quote(text_of(ballots.tasks[0]))}"
            raise DepaggError(cause, "Name the tasks as the votes do.", file)
        self.warnings = []
        if extra := len(answers) - int(self._known.sum()):
            self.warnings.append(f"the votes lack {count(extra, 'task')} of the gold")
        if unvoted := [label for label in given if label and label not in number]:
            self.warnings.append(
                f"on {count(len(unvoted), 'task')} the gold has a label that no worker ever "
                f"gives, such as {quote(unvoted[0])}"
            )

    def scores(self, chosen: Ints, by_vote: Ints) -> LabelScores:
        """Each argument has a label's number for each task, or -1."""
        right = (100 * float(np.mean((x == self._label)[self._known])) for x in (chosen, by_vote))
        return LabelScores(int(self._known.sum()), *right)

    def worker_accuracies(self) -> list[float | None]:
        votes = self._votes
        right = votes.per_expert((votes.category == self._label[votes.item]) * 1.0).tolist()
        tried = votes.per_expert(self._known[votes.item].astype(float)).tolist()
        return [100 * hits / n if n else None for hits, n in zip(right, tried, strict=True)]
