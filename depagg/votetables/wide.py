"""Wide tables: a row for each task, and a column for each worker."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from depagg.errors import DepaggError, quote
from depagg.io.tables import text_of
from depagg.votetables.ballots import Row, row_error
from depagg.votetables.columns import columns_for, find_columns, fold, listed, names_gold


@dataclass(frozen=True)
class Sheet:
    header: Sequence[Any]
    rows: Sequence[tuple[int, Sequence[Any]]]  # each with its line, or its number in memory
    file: str | None = None
    header_line: int | None = None

    def column(self, at: int) -> list[str]:
        return [text_of(cells[at]) for _, cells in self.rows]


def wide_rows(
    sheet: Sheet, task_column: Any, ignored: Sequence[Any], warnings: list[str]
) -> Iterator[Row]:
    """Every column but the tasks' and the `ignored` ones holds a worker's labels."""
    header, where = sheet.header, (sheet.file, sheet.header_line)
    if {"worker", "label"} <= set(map(fold, header)):
        raise DepaggError("this table has one vote in each row", "Leave out --wide.", *where)
    for name in ignored:
        if fold(name) not in map(fold, header):
            cause = f"there is no column {quote(str(name))}; the columns are {listed(header)}"
            raise DepaggError(cause, "Correct the name of the column to be ignored.", *where)
    kept = [at for at, name in enumerate(header) if fold(name) not in map(fold, ignored)]
    labels = {at: set(sheet.column(at)) - {""} for at in kept}
    task = _task_column(sheet, task_column, labels, warnings)
    workers = [at for at in kept if at != task and labels[at]]
    for name, times in Counter(text_of(header[at]) for at in workers).items():
        if not name or times > 1:
            cause = f"{times} columns are named {quote(name)}" if name else "a column has no name"
            raise DepaggError(cause, "Give each worker's column a name of its own.", *where)
    warnings += _doubts(sheet, {at: labels[at] for at in workers})
    for number, (line, cells) in enumerate(sheet.rows, 1):
        name = number if task is None else cells[task]
        if not text_of(name) and any(text_of(cells[at]) for at in workers):
            raise row_error(
                "this row has no task", "Fill it in, or remove the row.", sheet.file, line
            )
        yield from ((line, name, header[at], cells[at]) for at in workers)


def _task_column(
    sheet: Sheet, wanted: Any, labels: dict[int, set[str]], warnings: list[str]
) -> int | None:
    """The named column; else the first, unless it reads like a worker's."""
    places, roles = list(labels), {"task": wanted}
    names = [sheet.header[at] for at in places]
    if wanted != "task" or columns_for("task", roles, names) or not places:
        return places[find_columns(names, roles, sheet.file, sheet.header_line)[0]]
    first, *others = places
    if not text_of(names[0]):
        return first
    cells = [cell for cell in sheet.column(first) if cell]
    known = set().union(*(labels[at] for at in others))
    if 2 * sum(cell in known for cell in cells) > len(cells):
        warnings.append("no column names the tasks, so they are numbered from 1")
        return None
    warnings.append(f"the tasks are taken from {quote(str(names[0]))}; --task-column names another")
    return first


def _doubts(sheet: Sheet, labels: dict[int, set[str]]) -> Iterator[str]:
    users = Counter(label for own in labels.values() for label in own)
    for at, own in labels.items():
        is_strange = len(labels) > 2 and all(users[label] == 1 for label in own)
        if is_strange or names_gold(sheet.header[at]):
            name = quote(str(sheet.header[at]))
            yield f"the column {name} votes as a worker; if it is none, pass --ignore-column {name}"
