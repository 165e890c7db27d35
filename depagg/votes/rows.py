"""Find the tasks, workers and labels in a table of any shape, and give a row for each vote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from depagg.conll.sheets import text_of
from depagg.errors import DepaggError, quote
from depagg.votes.reading import (
    FORMS_HINT,
    Numbered,
    Sheet,
    as_list,
    checked_iterable,
    column_list,
    column_names,
    equally_long,
    file_sheet,
    frame_sheet,
    is_file,
    no_such_column,
    record_sheet,
    row_error,
)

# A line of a file or the number of a row in memory, and its task, worker and label.
VoteRows = Iterable[tuple[int, Sequence[Any]]]
# The name of the column that is asked for in each role: "task", "worker", "label" or "gold".
Roles = Mapping[str, Any]

_LABEL_NAMES = (
    "answer annotation category choice class judgement judgment output prediction rating "
    "response tag vote"
)
_GOLD_NAMES = "gold goldlabel truth groundtruth truelabel reference"
# For each role, groups of names. A later group counts only if no column is in an earlier one.
_USUAL_NAMES = {
    "task": (
        "task",
        "item doc document example hit image instance object question sample sentence subject unit",
        "id",
    ),
    "worker": (
        "worker",
        "annotator coder contributor expert judge labeler labeller model participant performer "
        "rater system user voter",
    ),
    "label": ("label", _LABEL_NAMES),
    "gold": (_GOLD_NAMES, "label", _LABEL_NAMES),
}


def long_rows(table: Any, roles: Roles, encoding: str | None) -> VoteRows:
    """Read a table that has a vote in each row: a file, a data frame, dicts or triples."""
    if is_file(table):
        sheet = file_sheet(table, encoding, lambda names: _n_roles(roles, names), fills_gaps=False)
    elif (names := column_names(table)) is not None:
        needed = [names[at] for at in _find_columns(Sheet(names, ()), roles)]
        return frame_sheet(table, needed).rows
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        cause = "a 2-D array could be tasks × workers, or rows of (task, worker, label)"
        raise DepaggError(cause, "Pass matrix=array for the first, array.tolist() for the second.")
    else:
        sheet = _sheet_of_rows(iter(checked_iterable(table, "votes")), roles)
    return sheet.cells(_find_columns(sheet, roles))


def _sheet_of_rows(rows: Iterator[Any], roles: Roles) -> Sheet:
    """A sheet of dicts, named tuples or triples: whichever the first row is."""
    try:
        first = next(rows)
    except StopIteration:
        return Sheet(list(roles.values()), ())
    numbered = enumerate(chain([first], rows))
    if isinstance(first, Mapping):
        return record_sheet(numbered, None, fills_gaps=False)
    fields = getattr(first, "_fields", ())
    header = fields if _n_roles(roles, fields) == len(roles) else list(roles.values())
    return Sheet(header, _only_tuples(numbered, len(header)))


def _only_tuples(rows: Iterable[Numbered], length: int) -> Iterator[Numbered]:
    for number, row in rows:
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != length:
            hint = f"{FORMS_HINT} Use one form for all. For tasks × workers, pass matrix=."
            raise row_error("this is not a dict or a triple", hint, None, number)
        yield number, row


def parallel_rows(tasks: Any, workers: Any, labels: Any) -> VoteRows:
    """Read three parallel arrays."""
    columns = as_list(tasks, "tasks"), as_list(workers, "workers"), as_list(labels, "labels")
    if len(set(map(len, columns))) > 1:
        cause = "there are {:,} tasks, {:,} workers and {:,} labels".format(*map(len, columns))
        raise DepaggError(cause, "Give all three for every vote.")
    return enumerate(zip(*columns, strict=True))


def matrix_rows(matrix: Any) -> VoteRows:
    """Read a tasks × workers table. Both are numbered from 0, unless a data frame names them."""
    if (workers := column_names(matrix)) is not None:
        rows = [row for _, row in frame_sheet(matrix, workers).rows]
        tasks = as_list(getattr(matrix, "index", range(len(rows))), "the index")
    else:
        rows = equally_long(as_list(matrix, "matrix"), "row")
        tasks, workers = list(range(len(rows))), list(range(len(rows[0]) if rows else 0))
    for number, (task, row) in enumerate(zip(tasks, rows, strict=True)):
        for worker, label in zip(workers, row, strict=True):
            yield number, (task, worker, label)


def gold_rows(gold: Any, task_column: Any, encoding: str | None) -> Iterable[Numbered]:
    """Read each task and its right label from a file or a dict."""
    if not is_file(gold):
        if not hasattr(gold, "items") or hasattr(gold, "columns"):
            raise DepaggError("gold is not a file or a dict", "Pass {task: label}, or a path.")
        return enumerate(gold.items())
    roles = {"task": task_column, "gold": "gold"}
    usual = {"task": "task", "gold": "gold"}

    def n_known(names: list[str]) -> int:
        return max(_n_roles(roles, names), _n_roles(usual, names))

    # The gold may name its tasks' column as the votes do, or in any usual way.
    sheet = file_sheet(gold, encoding, n_known, fills_gaps=True)
    is_as_votes = bool(_columns_for("task", roles, sheet.header))
    return sheet.cells(_find_columns(sheet, roles if is_as_votes else usual))


# Wide tables.


def wide_rows(
    table: Any, task_column: Any, ignored: Sequence[Any], encoding: str | None, warnings: list[str]
) -> VoteRows:
    """Read a table with a row for each task. Every other column that is not `ignored` votes."""
    sheet = _wide_sheet(table, encoding)
    kept = _kept_columns(sheet, ignored)
    rows = list(sheet.cells(range(len(sheet.header))))
    texts = {at: [text for _, cells in rows if (text := text_of(cells[at]))] for at in kept}
    tasks_at = _task_column(sheet, task_column, texts, warnings)
    workers = {at: set(texts[at]) for at in kept if at != tasks_at and texts[at]}
    warnings += _check_workers(sheet, workers)

    n_tasks = 0
    for line, cells in rows:
        if sheet.file and not any(map(text_of, cells)):
            continue
        n_tasks += 1
        task = n_tasks if tasks_at is None else cells[tasks_at]
        if not text_of(task) and any(text_of(cells[at]) for at in workers):
            hint = "Fill it in, or remove the row."
            raise row_error("this row has no task", hint, sheet.file, line)
        for at in workers:
            yield line, (task, sheet.header[at], cells[at])


def _wide_sheet(table: Any, encoding: str | None) -> Sheet:
    if is_file(table):
        # Workers can have any names, so none tells the header from a title.
        sheet = file_sheet(table, encoding, lambda _: 0, fills_gaps=True)
    elif (names := column_names(table)) is not None:
        sheet = frame_sheet(table, names)
    else:
        sheet = record_sheet(enumerate(checked_iterable(table, "votes")), None, fills_gaps=True)
    if {"worker", "label"} <= set(map(_folded, sheet.header)):
        raise sheet.error("this table has one vote in each row", "Leave out --wide.")
    if len(sheet.header) < 2:
        cause = f"a wide table needs several columns, and this has {column_list(sheet.header)}"
        raise sheet.error(cause, "Give it a column of tasks, and one for each worker.")
    return sheet


def _kept_columns(sheet: Sheet, ignored: Sequence[Any]) -> list[int]:
    """Return the columns that are not `ignored`, and refuse a name that is no column's."""
    names = list(map(_folded, sheet.header))
    for name in ignored:
        if _folded(name) not in names:
            hint = "Correct the name of the column to be ignored."
            raise sheet.error(no_such_column(name, sheet.header), hint)
    return [at for at, name in enumerate(names) if name not in map(_folded, ignored)]


def _task_column(
    sheet: Sheet, wanted: Any, texts: dict[int, list[str]], warnings: list[str]
) -> int | None:
    """Return the tasks' column: the named one, or the first, or None if that reads like a worker's.

    `texts` holds the filled cells of each column that is not ignored.
    """
    columns, roles = list(texts), {"task": wanted}
    names = [sheet.header[at] for at in columns]
    if wanted != "task" or _columns_for("task", roles, names) or not columns:
        (found,) = _find_columns(Sheet(names, (), sheet.file, sheet.header_line), roles)
        return columns[found]
    first, *others = columns
    if not text_of(names[0]):  # as a data frame saves its index
        return first
    labels = {text for at in others for text in texts[at]}
    n_like_labels = sum(text in labels for text in texts[first])
    if n_like_labels > len(texts[first]) / 2:
        warnings.append("no column names the tasks, so they are numbered from 1")
        return None
    warnings.append(f"the tasks are taken from {quote(str(names[0]))}; --task-column names another")
    return first


def _check_workers(sheet: Sheet, labels: dict[int, set[str]]) -> list[str]:
    """Refuse workers' columns without names of their own, and warn of those that seem no worker's.

    `labels` holds the labels in each of those columns.
    """
    for name, times in Counter(text_of(sheet.header[at]) for at in labels).items():
        if not name or times > 1:
            cause = f"{times} columns are named {quote(name)}" if name else "a column has no name"
            raise sheet.error(cause, "Give each worker's column a name of its own.")
    users = Counter(label for own in labels.values() for label in own)
    warnings = []
    for at, own in labels.items():
        shares_no_label = len(labels) > 2 and all(users[label] == 1 for label in own)
        if shares_no_label or _stem(sheet.header[at]) in _GOLD_NAMES.split():
            name = quote(str(sheet.header[at]))
            warnings.append(
                f"the column {name} votes as a worker; if it is none, pass --ignore-column {name}"
            )
    return warnings


# Columns by their names.


def _find_columns(sheet: Sheet, roles: Roles) -> list[int]:
    """Return each role's column, and refuse a header with none or several for a role."""
    columns = []
    for role, wanted in roles.items():
        found = _columns_for(role, roles, sheet.header)
        names = [sheet.header[at] for at in found]
        hint = _naming_hint(role, roles, is_in_file=bool(sheet.file), is_missing=not found)
        if not found:
            raise sheet.error(no_such_column(wanted, sheet.header), hint)
        if len(set(map(_folded, names))) > 1:
            raise sheet.error(f"the {role}s could be in any of {column_list(names)}", hint)
        if len(found) > 1:
            cause = f"{len(found)} columns are named {quote(str(names[0]))}"
            raise sheet.error(cause, "Rename or remove all but one.")
        columns.append(found[0])
    if len(set(columns)) < len(columns):
        raise DepaggError("one column is named for two purposes", "Name three different columns.")
    return columns


def _naming_hint(role: str, roles: Roles, is_in_file: bool, is_missing: bool) -> str:
    if "gold" in roles:
        return "Give the gold the header task,gold."
    option, wide = (
        (f"--{role}-column", "--wide") if is_in_file else (f"{role}_column=", "wide=True")
    )
    hint = f"Name the {role}s' column with {option}"
    if is_missing and "worker" in roles:
        hint += f", or add the header task,worker,label. For a column a worker, pass {wide}"
    return f"{hint}."


def _n_roles(roles: Roles, names: Sequence[Any]) -> int:
    """How many of the roles have a column among these names."""
    return sum(bool(_columns_for(role, roles, names)) for role in roles)


def _columns_for(role: str, roles: Roles, names: Sequence[Any]) -> list[int]:
    """The columns that could play a role. Its usual names count unless another was asked for."""
    wanted = roles[role]
    if exact := [at for at, name in enumerate(names) if name == wanted]:
        return exact
    if alike := [at for at, name in enumerate(names) if _folded(name) == _folded(wanted)]:
        return alike
    if wanted == role:  # the default: the user named no column
        taken = set(map(_folded, roles.values()))
        stems = {at: _stem(name) for at, name in enumerate(names) if _folded(name) not in taken}
        for group in _USUAL_NAMES[role]:
            if usual := [at for at, stem in stems.items() if stem in group.split()]:
                return usual
    return []


def _folded(name: Any) -> str:
    """Column names match whatever their case and the spaces around them."""
    return " ".join(str(name).split()).casefold()


def _stem(name: Any) -> str:
    """`WorkerId`, `_worker_id` and `worker name` are all `worker`."""
    return re.sub(r"(?<=.)(id|name)$", "", re.sub(r"[\W_]", "", _folded(name)))
