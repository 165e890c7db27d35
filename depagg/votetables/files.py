"""Read rows of votes from CSV, TSV and JSON Lines, which are told apart by content."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice

from depagg.errors import DepaggError, count
from depagg.io.inputs import Readable, name_of, read_chunks
from depagg.votetables.ballots import Columns, Row
from depagg.votetables.columns import find_columns, fold
from depagg.votetables.memory import record_rows

_DELIMITERS = "\t,;|"
# Titles and notes may come before the header.
_HEADER_LINES = 50
_NOTES = ("#", "```")
# Between JSON values: commas, comment lines, and the fences that an LLM puts round its answer.
_JSON_GAP = r"(?:[\s,\ufeff]|(?:#|//|```).*\n)*"
_JSON_START = re.compile(_JSON_GAP + r"(\{|\[\s*[{\[\]])")
_QUOTE_HINT = 'Put such a cell in "quotes", and double any quote inside it.'


def file_rows(source: Readable, columns: Columns, encoding: str | None) -> Iterator[Row]:
    name = name_of(source)
    chunks = list(read_chunks(source, encoding))
    if not any(chunk.strip() for chunk in chunks):
        hint = "Give a table with the columns task, worker and label."
        raise DepaggError("this file is empty", hint, name)
    if _JSON_START.match(chunks[0].decode()):
        return record_rows(_json_records(chunks, name), columns, name)
    return _delimited_rows(chunks, columns, name)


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


def _find_header(chunks: list[bytes], columns: Columns) -> tuple[int, str]:
    """The lines before the header, and the delimiter: those that give most of the columns."""
    wanted = set(map(fold, columns))
    best, found = (-1, False), (0, ",")
    for skipped, line in enumerate(islice(_lines(chunks), _HEADER_LINES)):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            names = set(map(fold, cells)) - {""}
            merit = len(wanted & names), len(names) > 1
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


def _delimited_rows(chunks: list[bytes], columns: Columns, name: str) -> Iterator[Row]:
    skipped, delimiter = _find_header(chunks, columns)
    reader = csv.reader(
        islice(_lines(chunks), skipped, None),
        delimiter=delimiter,
        quotechar=None if delimiter == "\t" and _is_unquoted_tsv(chunks) else '"',
        skipinitialspace=True,
        strict=True,
    )
    ended = skipped
    try:
        header = next(reader)
        task, worker, label = find_columns(header, columns, name, skipped + 1)
        needed, ended = max(task, worker, label) + 1, skipped + reader.line_num
        width = max(at for at, title in enumerate(header, 1) if title.strip() or at == needed)
        for cells in reader:
            line, ended = ended + 1, skipped + reader.line_num
            if len(cells) < needed or "".join(cells[width:]).strip():
                if not "".join(cells).strip() or (len(cells) == 1 and cells[0].startswith(_NOTES)):
                    continue
                cause = f"this row has {count(len(cells), 'cell')}, but the header has {width}"
                hint = "Give it a cell for each column; an empty label is a skipped task."
                if len(cells) > width:
                    hint = f"A cell may hold the delimiter {delimiter!r}. {_QUOTE_HINT}"
                raise DepaggError(cause, hint, name, line)
            # Files joined end to end repeat their header.
            if cells[worker] != header[worker] or cells[label] != header[label]:
                yield line, cells[task], cells[worker], cells[label]
    except csv.Error as error:
        hint = f"A quote may be left open, or stand inside a cell. {_QUOTE_HINT}"
        raise DepaggError(f"this row cannot be read ({error})", hint, name, ended + 1) from None
