"""Rows of (task, worker, label) to `Votes`, with the names behind the numbers."""

import re
import unicodedata
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.arrays import run_starts
from depagg.errors import DepaggError, count, quote
from depagg.io.tables import text_of
from depagg.options import Progress

# The line of a file or the number of a row, then the task, the worker and the label.
Row = tuple[int, Any, Any, Any]

_BLANK = -1
_ROWS_A_STEP = 10_000
_LOOKS_BLANK = frozenset({"na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})
_PADDED_NUMBER = re.compile(r"(-?\d+)[.,]0+")


@dataclass(frozen=True)
class Ballots:
    """Tasks and workers are in order of appearance, and labels in order of their text."""

    votes: Votes
    tasks: list[Any]
    workers: list[Any]
    labels: list[Any]
    warnings: list[str]


class _Names:
    """Numbers the distinct values of one column."""

    def __init__(self, blank: Iterable[Any] = ()) -> None:
        self.values: list[Any] = []
        self.texts: list[str] = []
        self._codes: dict[Any, int] = dict.fromkeys(["", *map(text_of, blank)], _BLANK)

    def code(self, value: Any) -> int:
        # Only these types can skip `text_of`: to a dict, True is 1.
        plain = type(value) is str or type(value) is int
        if plain and (known := self._codes.get(value)) is not None:
            return known
        hash(value)  # a list or a dict names nothing
        text = text_of(value)
        code = self._codes.setdefault(text, len(self.values))
        if code == len(self.values):
            value = value.item() if isinstance(value, np.generic) else value
            self.values.append(text if isinstance(value, str | bytes) else value)
            self.texts.append(text)
        if plain:
            self._codes[value] = code
        return code


def gather(
    rows: Iterable[Row],
    file: str | None,
    missing: Iterable[Any] = (),
    progress: Progress | None = None,
) -> Ballots:
    """Collect votes. A label that is blank or in `missing` means that the worker skipped."""
    tasks, workers, labels = _Names(), _Names(), _Names(missing)
    cells = array("q")
    for place, task, worker, label in rows:
        try:
            codes = place, tasks.code(task), workers.code(worker), labels.code(label)
        except TypeError:
            cause = "a task, a worker or a label is a list or an object"
            raise row_error(cause, "Give each as one name or number.", file, place) from None
        if codes[3] != _BLANK and _BLANK in codes[1:3]:
            cause = f"this vote has no {'task' if codes[1] == _BLANK else 'worker'}"
            raise row_error(cause, "Fill it in on every row, or remove the row.", file, place)
        cells.extend(codes)
        if progress and not len(cells) % (len(codes) * _ROWS_A_STEP):
            progress("reading votes", len(cells) // len(codes), None)
    table = np.frombuffer(cells, dtype=np.int64).reshape(-1, 4)
    table = table[table[:, 3] != _BLANK]
    if not len(table):
        raise DepaggError("there are no votes", "Give a task, a worker and a label a row.", file)

    ballot = table[:, 1] * len(workers.values) + table[:, 2]
    order = np.argsort(ballot, kind="stable")
    table, first = table[order], run_starts(ballot[order])
    changed = np.flatnonzero(~first & run_starts(table[:, 3]))
    if len(changed):
        at = changed[np.argmin(table[changed, 0])]
        (before, task, worker, old), (place, _, _, new) = table[at - 1 : at + 1].tolist()
        cause = (
            f"worker {quote(workers.texts[worker])} gives task {quote(tasks.texts[task])} the "
            f"label {quote(labels.texts[new])}, but gave it {quote(labels.texts[old])} "
            f"{'on line' if file else 'in row'} {before}"
        )
        raise row_error(cause, "Keep one vote for each worker and task.", file, place)

    # Ties go to the lowest category, so it must not depend on the order of the rows.
    by_text = sorted(range(len(labels.texts)), key=labels.texts.__getitem__)
    voters, expert = np.unique(table[first, 2], return_inverse=True)
    category = np.argsort(by_text)[table[first, 3]]
    votes = Votes.from_triples(table[first, 1], expert, category, len(tasks.values), len(voters))
    warnings = _label_warnings(sorted(labels.texts))
    if repeats := int((~first).sum()):
        warnings.append(f"{count(repeats, 'repeated vote')} counted only once")
    return Ballots(
        votes,
        tasks.values,
        [workers.values[code] for code in voters],
        [labels.values[code] for code in by_text],
        warnings,
    )


def row_error(cause: str, hint: str, file: str | None, place: int) -> DepaggError:
    """An error at a line of a file, or at a row in memory (counted from 0)."""
    if file is None:
        return DepaggError(f"row {place}: {cause}", hint)
    return DepaggError(cause, hint, file, place)


def _label_warnings(texts: list[str]) -> list[str]:
    """Point out labels that may be typing or export habits. They may also be meant, so stay."""
    warnings = [
        f"{quote(text)} is counted as a label; if it means no vote, pass --missing {quote(text)}"
        for text in texts
        if text.casefold() in _LOOKS_BLANK
    ]
    spellings: dict[str, str] = {}
    for text in texts:
        number = _PADDED_NUMBER.fullmatch(text)
        plain = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
        other = spellings.setdefault(number[1] if number else plain, text)
        if other != text:
            warnings.append(f"{quote(other)} and {quote(text)} are counted as different labels")
            break
    return warnings
