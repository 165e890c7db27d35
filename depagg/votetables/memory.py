"""Read rows of votes from Python's tables: records, columns, data frames and matrices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from depagg.errors import DepaggError, count
from depagg.votetables.ballots import Row, row_error
from depagg.votetables.columns import Roles, columns_for, find_columns
from depagg.votetables.wide import Sheet

_FORMS = "Pass a path, a data frame, or rows as dicts or (task, worker, label) triples."


def table_rows(table: Any, roles: Roles) -> Iterator[Row]:
    """Rows of a data frame, a mapping of columns, or an iterable of records."""
    if (names := _column_names(table)) is not None:
        return column_rows(*(table[names[at]] for at in find_columns(names, roles, None)))
    if isinstance(table, np.ndarray) and table.ndim == 2:
        cause = "a 2-D array could be tasks × workers, or rows of (task, worker, label)"
        raise DepaggError(cause, "Pass matrix=array for the first, array.tolist() for the second.")
    return record_rows(enumerate(_iterable(table, "votes")), roles, None)


def _column_names(table: Any) -> list[Any] | None:
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    # Arrow tables have both attributes; pandas and polars have `columns`.
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return None if names is None else list(names)


def table_sheet(table: Any) -> Sheet:
    """All the columns of a data frame, a mapping of columns, or an iterable of dicts."""
    if (names := _column_names(table)) is None:
        return record_sheet(enumerate(_iterable(table, "votes")), None)
    columns = _equally_long([table[name] for name in names], "column")
    return Sheet(names, list(enumerate(zip(*columns, strict=True))))


def record_sheet(records: Iterable[tuple[int, Any]], file: str | None) -> Sheet:
    """A key that a record lacks is an empty cell."""
    numbered = list(records)
    for place, record in numbered:
        if not isinstance(record, Mapping):
            raise row_error("this is not a dict", "For a bare table, pass matrix=.", file, place)
    keys = list(dict.fromkeys(key for _, record in numbered for key in record))
    return Sheet(keys, [(place, [row.get(key) for key in keys]) for place, row in numbered], file)


def record_rows(
    records: Iterable[tuple[int, Any]], roles: Roles, file: str | None
) -> Iterator[tuple[Any, ...]]:
    """Each record's number and its cells. A record is a mapping, or has one cell for each role."""
    keys: Sequence[Any] = list(roles.values())
    for place, record in records:
        if hasattr(record, "_asdict") and _has_roles(record._fields, tuple(roles.items())):
            record = record._asdict()
        if isinstance(record, Mapping):
            if not all(map(record.__contains__, keys)):
                keys = _keys(list(record), roles, file, place)
            yield place, *map(record.__getitem__, keys)
        elif isinstance(record, tuple | list | np.ndarray) and len(record) == len(roles):
            yield place, *record
        else:
            hint = f"{_FORMS} For tasks × workers, pass matrix=."
            raise row_error("this is not a dict or a triple", hint, file, place)


@lru_cache(maxsize=1)
def _has_roles(fields: tuple[str, ...], roles: tuple[tuple[str, Any], ...]) -> bool:
    return all(columns_for(role, dict(roles), fields) for role, _ in roles)


def _keys(names: list[Any], roles: Roles, file: str | None, place: int) -> list[Any]:
    try:
        return [names[at] for at in find_columns(names, roles, file)]
    except DepaggError as error:
        raise row_error(error.cause, error.hint or _FORMS, file, place) from None


def column_rows(tasks: Any, workers: Any, labels: Any) -> Iterator[Row]:
    """Rows of three parallel arrays."""
    cells = _values(tasks, "tasks"), _values(workers, "workers"), _values(labels, "labels")
    if len({*map(len, cells)}) > 1:
        cause = "there are {:,} tasks, {:,} workers and {:,} labels".format(*map(len, cells))
        raise DepaggError(cause, "Give all three for every vote.")
    return zip(range(len(cells[0])), *cells, strict=True)


def matrix_rows(matrix: Any) -> Iterator[Row]:
    """Rows of a tasks × workers table. Both are numbered from 0, unless a data frame names them."""
    if (workers := _column_names(matrix)) is not None:
        rows = list(zip(*_equally_long([matrix[name] for name in workers], "column"), strict=True))
        tasks = _values(getattr(matrix, "index", range(len(rows))), "the index")
    else:
        rows = _equally_long(_values(matrix, "matrix"), "row")
        tasks, workers = list(range(len(rows))), list(range(len(rows[0]) if rows else 0))
    for place, (task, row) in enumerate(zip(tasks, rows, strict=True)):
        for worker, label in zip(workers, row, strict=True):
            yield place, task, worker, label


def _equally_long(parts: list[Any], noun: str) -> list[Any]:
    parts = [_values(part, f"a {noun} of the table") for part in parts]
    for at, part in enumerate(parts):
        if len(part) != len(parts[0]):
            cause = f"{noun} {at} has {count(len(part), 'label')}, but {noun} 0 has {len(parts[0])}"
            raise DepaggError(cause, "Put None where a worker skipped a task.")
    return parts


def _values(column: Any, what: str) -> list[Any]:
    for method in ("to_pylist", "tolist"):
        if hasattr(column, method):
            column = getattr(column, method)()
            break
    return column if isinstance(column, list) else list(_iterable(column, what))


def _iterable(values: Any, what: str) -> Iterable[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise DepaggError(f"{what} must be a sequence, not {type(values).__name__}", _FORMS)
    return values
