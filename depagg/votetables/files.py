"""Read rows of votes from CSV, TSV and JSON Lines, which are told apart by content."""

import csv
import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

from depagg.errors import DepaggError, count
from depagg.io.inputs import Readable, name_of, read_chunks
from depagg.votetables.columns import Roles, columns_for, find_columns
from depagg.votetables.memory import record_rows, record_sheet
from depagg.votetables.wide import Sheet

_Cells = tuple[int, list[str]]  # a line's number, and its cells

_DELIMITERS = "\t,;|"
# Titles and notes may come before the header.
_HEADER_LINES = 50
_NOTES = ("#", "```")
# Between JSON values: commas, comment lines, and the fences that an LLM puts round its answer.
_JSON_GAP = r"(?:[\s,\ufeff]|(?:#|//|```).*\n)*"
_JSON_START = re.compile(_JSON_GAP + r"(\{|\[\s*[{\[\]])")
_QUOTE_HINT = 'Put such a cell in "quotes", and double any quote inside it.'


def is_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(type(given), "read")


def file_rows(source: Readable, roles: Roles, encoding: str | None) -> Iterator[tuple[Any, ...]]:
    """Each row's line, and then its cell for each role."""
    name, chunks = _read(source, encoding)
    if _JSON_START.match(chunks[0].decode()):
        return record_rows(_json_records(chunks, name), roles, name)
    rows = _delimited_rows(chunks, roles, name)
    line, header = next(rows)
    places = find_columns(header, roles, name, line)
    pick = itemgetter(*places)
    return ((line, *pick(cells)) for line, cells in _checked(rows, header, places, name))


def file_sheet(source: Readable, encoding: str | None) -> Sheet:
    """All the columns of a file."""
    name, chunks = _read(source, encoding)
    if _JSON_START.match(chunks[0].decode()):
        return record_sheet(_json_records(chunks, name), name)
    rows = _delimited_rows(chunks, {}, name)
    line, header = next(rows)
    header = header[: max(_width(header), 1)]
    filled = (row for row in _checked(rows, header, range(len(header)), name) if _width(row[1]))
    return Sheet(header, list(filled), name, line)


def _read(source: Readable, encoding: str | None) -> tuple[str, list[bytes]]:
    chunks = list(read_chunks(source, encoding))
    if not any(chunk.strip() for chunk in chunks):
        raise DepaggError("this file is empty", "Give a table with a header.", name_of(source))
    return name_of(source), chunks


def _lines(chunks: list[bytes]) -> Iterator[str]:
    for chunk in chunks:
        # Splitting the bytes leaves Unicode's other line separators inside their cells.
        yield from map(bytes.decode, chunk.splitlines(keepends=True))


def _json_records(chunks: list[bytes], name: str) -> Iterator[tuple[int, object]]:
    """Values one after another, or in one array, however they are spread over lines."""
    text = b"".join(chunks).decode()
    decoder, gap = json.JSONDecoder(), re.compile(_JSON_GAP)
    hint = 'Write one object a line, such as {"task": 1, "worker": "a", "label": "cat"}.'
    start, line, counted, in_array = 0, 1, 0, False
    while (space := gap.match(text, start)) and (start := space.end()) < len(text):
        if text[start] == "[]"[in_array]:
            start, in_array = start + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, start = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = f"this is not valid JSON ({getattr(error, 'msg', 'too large or too deep')})"
            raise DepaggError(cause, hint, name, line) from None
        if not isinstance(record, dict):
            raise DepaggError("this is not a JSON object", hint, name, line)
        yield line, record
    if in_array:
        raise DepaggError("the JSON array is never closed", hint, name, line)


def _find_header(chunks: list[bytes], roles: Roles) -> tuple[int, str]:
    """The lines before the header, and the delimiter: those that give most of the roles."""
    best, found = (-1, False, False, 0, 0), (0, ",")
    for skipped, line in enumerate(islice(_lines(chunks), _HEADER_LINES)):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            names = [cell for cell in cells if cell.strip()]
            n_roles = sum(bool(columns_for(role, roles, names)) for role in roles)
            is_note = line.startswith("# ")
            merit = n_roles, len(names) > 1, not is_note, -skipped, len(names)
            if names and merit > best:
                best, found = merit, (skipped, delimiter)
    return found


def _is_unquoted_tsv(chunks: list[bytes]) -> bool:
    """Programs that write TSV seldom quote, so a `"` in it may be just a character."""
    if not any(b'"' in chunk for chunk in chunks):
        return False
    reader = csv.reader(_lines(chunks), delimiter="\t", strict=True)
    try:
        return any("\t" in cell and "\n" in cell for cells in reader for cell in cells)
    except csv.Error:
        return True


def _delimited_rows(chunks: list[bytes], roles: Roles, name: str) -> Iterator[_Cells]:
    """The header, and then every row."""
    skipped, delimiter = _find_header(chunks, roles)
    reader = csv.reader(
        islice(_lines(chunks), skipped, None),
        delimiter=delimiter,
        quotechar=None if delimiter == "\t" and _is_unquoted_tsv(chunks) else '"',
        skipinitialspace=True,
        strict=True,
    )
    ended = skipped
    try:
        for cells in reader:
            line, ended = ended + 1, skipped + reader.line_num
            yield line, cells
    except csv.Error as error:
        hint = f"A quote may be left open, or stand inside a cell. {_QUOTE_HINT}"
        raise DepaggError(f"this row cannot be read ({error})", hint, name, ended + 1) from None


def _width(cells: Sequence[str]) -> int:
    """Without the empty cells that a spreadsheet adds at the end."""
    return max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _checked(
    rows: Iterator[_Cells], header: list[str], used: Sequence[int], name: str
) -> Iterator[_Cells]:
    """The rows of data, each of which must have the `used` columns."""
    needed = max(used) + 1
    width = max(_width(header), needed)
    # Files joined end to end repeat their header, where a byte order mark may spoil the first cell.
    titles = itemgetter(*(sorted(used)[1:] or used))
    repeated = titles(header)
    for line, cells in rows:
        if len(cells) < needed or "".join(cells[width:]).strip():
            if not _width(cells) or (len(cells) == 1 and cells[0].startswith(_NOTES)):
                continue
            cause = f"this row has {count(len(cells), 'cell')}, but the header has {width}"
            hint = "Give it a cell for each column; an empty label is a skipped task."
            if len(cells) > width:
                hint = f"A cell may hold the delimiter. {_QUOTE_HINT}"
            raise DepaggError(cause, hint, name, line)
        if titles(cells) != repeated or not cells[min(used)].endswith(header[min(used)]):
            yield line, cells
