"""Read rows of votes from Python's tables: records, columns, data frames and matrices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from depagg.errors import DepaggError, count
from depagg.votetables.ballots import Columns, Row, row_error
from depagg.votetables.columns import find_columns

_FORMS = "Pass a path, a data frame, or rows as dicts or (task, worker, label) triples."


def table_rows(table: Any, columns: Columns) -> Iterator[Row]:
    """Rows of a data frame, a mapping of columns, or an iterable of records."""
    if (names := _column_names(table)) is not None:
        return column_rows(*(table[names[at]] for at in find_columns(names, columns, None)))
    if isinstance(table, np.ndarray) and table.ndim == 2:
        cause = "a 2-D array could be tasks × workers, or rows of (task, worker, label)"
        raise DepaggError(cause, "Pass matrix=array for the first, array.tolist() for the second.")
    return record_rows(enumerate(_iterable(table, "votes")), columns, None)


def _column_names(table: Any) -> list[Any] | None:
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    # Arrow tables have both attributes; pandas and polars have `columns`.
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return None if names is None else list(names)


def record_rows(
    records: Iterable[tuple[int, Any]], columns: Columns, file: str | None
) -> Iterator[Row]:
    """Rows of numbered records, each a mapping or a (task, worker, label) triple."""
    keys: Sequence[Any] = columns
    for place, record in records:
        if hasattr(record, "_asdict") and {*columns} <= {*record._fields}:
            record = record._asdict()
        if isinstance(record, Mapping):
            if not (keys[0] in record and keys[1] in record and keys[2] in record):
                keys = _keys(list(record), columns, file, place)
            yield place, record[keys[0]], record[keys[1]], record[keys[2]]
        elif isinstance(record, tuple | list | np.ndarray) and len(record) == 3:
            yield place, record[0], record[1], record[2]
        else:
            hint = f"{_FORMS} For tasks × workers, pass matrix=."
            raise row_error("this is not a dict or a triple", hint, file, place)


def _keys(names: list[Any], columns: Columns, file: str | None, place: int) -> list[Any]:
    try:
        return [names[at] for at in find_columns(names, columns, file)]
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
    parts = [_values(part, f"a {noun} of matrix") for part in parts]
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
