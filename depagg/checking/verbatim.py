"""Change a few cells of a file, and keep every other byte of it."""

import codecs
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, HEAD, ID
from depagg.io.inputs import marked_encoding, raw_chunks

# The line ends that the reader counts.
_LINE = re.compile(rb"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")
_LITTLE_ENDIAN = codecs.BOM_UTF16_LE  # UTF-32's starts with it too


class Edit(NamedTuple):
    """A word's new arc and tags. None leaves a cell as it is."""

    head: int | None  # counted from 1 in the sentence; 0 is the root
    head_line: int | None  # where that word is, since the file's IDs may count otherwise
    deprel: str | None
    tags: Mapping[int, str]  # by column


def edited(saved: bytes, dialect: Dialect, edits: Mapping[int, Edit]) -> bytes:
    """`saved` is a readable file's content, perhaps compressed; `edits` are by line number."""
    with ExitStack() as stack:
        data = b"".join(raw_chunks(io.BytesIO(saved), stack))
    codec = marked_encoding(data) or "utf-8"
    if codec == "utf-8":
        return _edited(data, dialect, edits)
    if codec in ("utf-16", "utf-32"):  # With its byte order named, a codec keeps the BOM.
        codec += "-le" if data.startswith(_LITTLE_ENDIAN) else "-be"
    return _edited(data.decode(codec).encode(), dialect, edits).decode().encode(codec)


def _edited(text: bytes, dialect: Dialect, edits: Mapping[int, Edit]) -> bytes:
    """`text` has an encoding in which digits, separators and line ends are as in ASCII."""
    wanted = {*edits, *(edit.head_line for edit in edits.values())}
    lines = {n: line for n, line in enumerate(_LINE.finditer(text), 1) if n in wanted}

    def cell(line: int, column: int) -> tuple[int, int] | None:
        place, cells = dialect.columns[column], list(_cells(lines[line], dialect.separator))
        return None if place is None or place >= len(cells) else cells[place]

    def head_as_written(edit: Edit) -> bytes | None:
        if edit.head_line and (span := cell(edit.head_line, ID)):
            return text[slice(*span)].removeprefix(codecs.BOM_UTF8).strip(b'"')
        return None if edit.head is None else b"%d" % edit.head

    def new_cells(edit: Edit) -> dict[int, bytes | None]:
        given = {DEPREL: edit.deprel or "", **edit.tags}
        return {HEAD: head_as_written(edit)} | {at: new.encode() for at, new in given.items()}

    changes = sorted(
        (span, new)
        for line, edit in edits.items()
        for column, new in new_cells(edit).items()
        if new and (span := cell(line, column))
    )
    view, parts, done = memoryview(text), [], 0
    for (start, end), new in changes:
        parts += [view[done:start], memoryview(new)]
        done = end
    return b"".join([*parts, view[done:]])


def _cells(line: re.Match[bytes], separator: str) -> Iterator[tuple[int, int]]:
    """Where each cell's content is in the text, without its padding and quotes."""
    row = line[0].rstrip(b"\r\n").decode("latin-1")  # a character for each byte
    if separator in ",;":
        pattern = rf'(?:^|(?<={separator}))(?:"(?:[^"]|"")*"|[^{separator}]*)'
    elif "\t" in row:
        pattern = r"(?:^|(?<=\t))[^\t]*"
    else:
        # Where gaps are wide, a single space is inside a form.
        is_aligned = len(re.findall(" {2,}", row.strip(" "))) >= DEPREL
        pattern = r"[^ ]+(?: [^ ]+)*" if is_aligned else r"[^ ]+"
    for cell in re.finditer(pattern, row):
        start = line.start() + cell.start() + len(cell[0]) - len(cell[0].lstrip(' "'))
        yield start, start + len(cell[0].strip(' "'))
