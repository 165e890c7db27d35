"""Any table, in a file or in memory, as a `Sheet`: named columns, and numbered rows."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from depagg.conll.inputs import name_of, read_chunks
from depagg.errors import DepaggError, count, quote

# A row's line in a file, or its number in memory, and the row.
Numbered = tuple[int, Any]

FORMS_HINT = "Pass a path, a data frame, or rows as dicts or (task, worker, label) triples."

_DELIMITERS = "\t,;|"
_HEADER_LINES = 50  # Titles and notes may come before the header.
_LISTED_COLUMNS = 12
_QUOTE_HINT = 'Put such a cell in "quotes", and double any quote inside it.'
# Between JSON values: commas, comment lines, and the fences that an LLM puts round its answer.
_JSON_GAP = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```).*\n)*")
_JSON_START = re.compile(_JSON_GAP.pattern + r"(\{|\[\s*[{\[\]])")


@dataclass(frozen=True)
class Sheet:
    """A table whose rows can be read once. They are lists of cells, or if `is_keyed`, dicts."""

    header: Sequence[Any]
    rows: Iterable[Numbered]
    file: str | None = None
    header_line: int | None = None
    is_keyed: bool = False

    def cells(self, columns: Sequence[int]) -> Iterator[tuple[int, tuple[Any, ...]]]:
        """Yield each row's line and its cells in these columns, of which there are two or more."""
        pick = itemgetter(*([self.header[at] for at in columns] if self.is_keyed else columns))
        for line, row in self.rows:
            try:
                yield line, pick(row)
            except KeyError as error:
                cause = no_such_column(error.args[0], list(row))
                raise row_error(cause, "Give every row the same keys.", self.file, line) from None
            except IndexError:
                hint = "Give it a cell for each column; an empty label is a skipped task."
                raise row_error(_ragged(row, self.header), hint, self.file, line) from None

    def error(self, cause: str, hint: str) -> DepaggError:
        """An error in the header."""
        if self.header_line is None:
            return DepaggError(cause, hint, self.file)
        return row_error(cause, hint, self.file, self.header_line)


def row_error(cause: str, hint: str, file: str | None, line: int) -> DepaggError:
    """An error at a line of a file, or at a row in memory (counted from 0)."""
    if file is None:
        return DepaggError(f"row {line}: {cause}", hint)
    return DepaggError(cause, hint, file, line)


def no_such_column(name: Any, names: Sequence[Any]) -> str:
    return f"there is no column {quote(str(name))}; the columns are {column_list(names)}"


def column_list(names: Sequence[Any]) -> str:
    shown = ", ".join(quote(str(name), 30) for name in names[:_LISTED_COLUMNS]) or "none"
    return shown + (", …" if len(names) > _LISTED_COLUMNS else "")


def _ragged(row: Sequence[Any], header: Sequence[Any]) -> str:
    return f"this row has {count(len(row), 'cell')}, but the header has {len(header)}"


# Files.


def is_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(type(given), "read")


def file_sheet(
    source: Any, encoding: str | None, n_known: Callable[[list[str]], int], fills_gaps: bool
) -> Sheet:
    """Read CSV, TSV or JSON, which are told apart by content.

    `n_known` counts the expected column names among some cells, which tells the header from a
    title. For `fills_gaps`, see `record_sheet`.
    """
    file, content = name_of(source), b"".join(read_chunks(source, encoding))
    if not content.strip():
        raise DepaggError("this file is empty", "Give a table with a header.", file)
    if _JSON_START.match(content[:100_000].decode(errors="ignore")):
        return record_sheet(_json_records(content.decode(), file), file, fills_gaps)
    rows = _delimited_rows(content, *_find_header(content, n_known), file)
    header_line, header = next(rows)
    while len(header) > 1 and not header[-1].strip():  # as a spreadsheet pads it
        header.pop()
    return Sheet(header, _data_rows(rows, header, file), file, header_line)


def _lines(content: bytes) -> Iterator[str]:
    # Splitting the bytes leaves Unicode's other line separators inside their cells.
    return map(bytes.decode, io.BytesIO(content))


def _find_header(content: bytes, n_known: Callable[[list[str]], int]) -> tuple[int, str]:
    """Return how many lines come before the header, and the delimiter.

    The header has the most known names. Failing any, it is the first line of several cells.
    """
    merits = {}
    for skipped, line in enumerate(islice(_lines(content), _HEADER_LINES)):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            if names := [cell for cell in cells if cell.strip()]:
                is_note = line.startswith("# ")
                merit = n_known(names), len(names) > 1, not is_note, -skipped, len(names)
                merits[skipped, delimiter] = merit
    return max(merits, key=merits.__getitem__, default=(0, ","))


def _delimited_rows(content: bytes, skipped: int, delimiter: str, file: str) -> Iterator[Numbered]:
    """Yield the cells of every row after the skipped lines."""
    reader = csv.reader(
        islice(_lines(content), skipped, None),
        delimiter=delimiter,
        quotechar=None if delimiter == "\t" and _is_unquoted_tsv(content) else '"',
        skipinitialspace=True,
        strict=True,
    )
    line = skipped + 1  # where the next row starts; a quoted cell may span lines
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        hint = f"A quote may be left open, or stand inside a cell. {_QUOTE_HINT}"
        raise DepaggError(f"this row cannot be read ({error})", hint, file, line) from None


def _is_unquoted_tsv(content: bytes) -> bool:
    """Whether a `"` is just a character here: read as a quote, it fails or swallows whole rows."""
    if b'"' not in content:
        return False
    reader = csv.reader(_lines(content), delimiter="\t", strict=True)
    try:
        return any("\t" in cell and "\n" in cell for cells in reader for cell in cells)
    except csv.Error:
        return True


def _data_rows(rows: Iterable[Numbered], header: list[str], file: str) -> Iterator[Numbered]:
    """Leave out empty rows, notes and repeats of the header, and refuse rows that are too long."""
    width, last_title = len(header), header[-1]
    for line, cells in rows:
        if len(cells) < width:
            is_note = len(cells) == 1 and cells[0].startswith(("#", "```"))
            if is_note or not "".join(cells).strip():
                continue
        elif len(cells) > width and "".join(cells[width:]).strip():
            hint = f"A cell may hold the delimiter. {_QUOTE_HINT}"
            raise DepaggError(_ragged(cells, header), hint, file, line)
        elif cells[width - 1] == last_title and _is_header(cells, header):
            continue
        yield line, cells


def _is_header(cells: list[str], header: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined end to end."""
    # A byte order mark may spoil the first cell, so it counts only if the rest are too few to tell.
    first_fits = len(header) > 2 or cells[0].strip('\ufeff"') == header[0]
    return first_fits and cells[1 : len(header)] == header[1:]


def _json_records(text: str, file: str) -> Iterator[Numbered]:
    """Yield objects that follow one another, or are in one array, however spread over lines."""
    decoder = json.JSONDecoder()
    hint = 'Write one object a line, such as {"task": 1, "worker": "a", "label": "cat"}.'
    place, in_array = 0, False
    line, line_place = 1, 0  # the line that the last object started on, and where it did
    while (gap := _JSON_GAP.match(text, place)) and (place := gap.end()) < len(text):
        if text[place] == ("]" if in_array else "["):
            place, in_array = place + 1, not in_array
            continue
        line += text.count("\n", line_place, place)
        line_place = place
        try:
            record, place = decoder.raw_decode(text, place)
        except (ValueError, RecursionError) as error:
            cause = f"this is not valid JSON ({getattr(error, 'msg', 'too large or too deep')})"
            raise DepaggError(cause, hint, file, line) from None
        if not isinstance(record, dict):
            raise DepaggError("this is not a JSON object", hint, file, line)
        yield line, record
    if in_array:
        raise DepaggError("the JSON array is never closed", hint, file, line)


# Tables in memory.


def record_sheet(records: Iterable[Numbered], file: str | None, fills_gaps: bool) -> Sheet:
    """A sheet of dicts, whose columns are the keys of the first.

    With `fills_gaps` they are the keys of all, and one that a dict lacks is an empty cell.
    """
    dicts = _only_dicts(records, file)
    if fills_gaps:
        rows = list(dicts)
        keys = list(dict.fromkeys(key for _, row in rows for key in row))
        return Sheet(keys, ((line, [row.get(key) for key in keys]) for line, row in rows), file)
    if (first := next(dicts, None)) is None:
        raise DepaggError("there are no votes", "Give a task, a worker and a label a row.", file)
    line, record = first
    return Sheet(list(record), chain([first], dicts), file, line, is_keyed=True)


def _only_dicts(records: Iterable[Numbered], file: str | None) -> Iterator[Numbered]:
    for line, record in records:
        if not isinstance(record, (dict, Mapping)):  # The first test is much the quicker.
            raise row_error("this is not a dict", "For a bare table, pass matrix=.", file, line)
        yield line, record


def column_names(table: Any) -> list[Any] | None:
    """The names in a data frame or a mapping of columns, or None for anything else."""
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    # Arrow tables have both attributes; pandas and polars have `columns`.
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return None if names is None else list(names)


def frame_sheet(table: Any, names: Sequence[Any]) -> Sheet:
    """A sheet of these columns of a data frame or a mapping."""
    columns = equally_long([table[name] for name in names], "column")
    return Sheet(names, enumerate(zip(*columns, strict=True)))


def equally_long(parts: list[Any], noun: str) -> list[list[Any]]:
    """Return a table's rows or columns as lists. `noun` says which they are."""
    parts = [as_list(part, f"a {noun} of the table") for part in parts]
    for at, part in enumerate(parts):
        if len(part) != len(parts[0]):
            cause = f"{noun} {at} has {count(len(part), 'label')}, but {noun} 0 has {len(parts[0])}"
            raise DepaggError(cause, "Put None where a worker skipped a task.")
    return parts


def as_list(values: Any, what: str) -> list[Any]:
    """Return Python's own values from a column of any library. `what` names it in an error."""
    if hasattr(values, "to_pylist"):
        values = values.to_pylist()
    elif hasattr(values, "tolist"):
        values = values.tolist()
    return values if isinstance(values, list) else list(checked_iterable(values, what))


def checked_iterable(values: Any, what: str) -> Iterable[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise DepaggError(f"{what} must be a sequence, not {type(values).__name__}", FORMS_HINT)
    return values
