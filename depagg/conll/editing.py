"""Change single cells of a CoNLL file, and keep every other byte of it."""

import codecs
import io
import re
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple

from depagg.conll.column import HEAD, ID
from depagg.conll.dialects import Dialect
from depagg.conll.inputs import marked_encoding, raw_chunks

# The line ends that the reader counts.
_LINE = re.compile(rb"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")
_FEWEST_GAPS = 7  # in a row that has the eight columns from ID to DEPREL


class Edit(NamedTuple):
    """What changes on a word's line."""

    cells: Mapping[int, str]  # by column
    head_line: int | None  # where a new head is, since the file's IDs may count otherwise


def edited(saved: bytes, dialect: Dialect, edits: Mapping[int, Edit]) -> bytes:
    """Return a file's content, uncompressed and in its own encoding, with edits by line."""
    with ExitStack() as stack:
        data = b"".join(raw_chunks(io.BytesIO(saved), stack))
    codec = marked_encoding(data) or "utf-8"
    if codec == "utf-8":
        return _edited_lines(data, dialect, edits)
    if codec in ("utf-16", "utf-32"):
        # With its byte order named, a codec keeps the BOM. UTF-32's starts with UTF-16's.
        codec += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    return _edited_lines(data.decode(codec).encode(), dialect, edits).decode().encode(codec)


def _edited_lines(text: bytes, dialect: Dialect, edits: Mapping[int, Edit]) -> bytes:
    """Make the edits in a text whose digits, separators and line ends are as in ASCII."""
    wanted = {*edits, *(edit.head_line for edit in edits.values())}
    lines = {n: line for n, line in enumerate(_LINE.finditer(text), 1) if n in wanted}

    def span_of(line: int, column: int) -> tuple[int, int] | None:
        if line not in lines:  # as in a JSON reply, whose rows are no lines
            return None
        place, spans = dialect.columns[column], _cell_spans(lines[line], dialect.separator)
        return None if place is None or place >= len(spans) else spans[place]

    replacements = {}
    for line, edit in edits.items():
        cells = {column: cell.encode() for column, cell in edit.cells.items()}
        if edit.head_line and (span := span_of(edit.head_line, ID)):
            cells[HEAD] = text[slice(*span)].removeprefix(codecs.BOM_UTF8).strip(b'"')
        for column, cell in cells.items():
            if span := span_of(line, column):
                replacements[span] = cell
    result, done = bytearray(), 0
    for (start, end), cell in sorted(replacements.items()):
        result += text[done:start] + cell
        done = end
    return bytes(result + text[done:])


def _cell_spans(line: re.Match[bytes], separator: str) -> list[tuple[int, int]]:
    """Return where each cell's content is in the text, without its padding and quotes."""
    row = line[0].rstrip(b"\r\n").decode("latin-1")  # a character for each byte
    if separator in ",;":
        pattern = rf'(?:^|(?<={separator}))(?:"(?:[^"]|"")*"|[^{separator}]*)'
    elif "\t" in row:
        pattern = r"(?:^|(?<=\t))[^\t]*"
    else:
        # Where gaps are wide, a single space is inside a form.
        is_aligned = len(re.findall(" {2,}", row.strip(" "))) >= _FEWEST_GAPS
        pattern = r"[^ ]+(?: [^ ]+)*" if is_aligned else r"[^ ]+"
    spans = []
    for cell in re.finditer(pattern, row):
        start = line.start() + cell.start() + len(cell[0]) - len(cell[0].lstrip(' "'))
        spans.append((start, start + len(cell[0].strip(' "'))))
    return spans
