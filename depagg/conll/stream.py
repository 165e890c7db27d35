"""Go through one file from its start: settle its dialect, and read it a window at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Bytes, Ints
from depagg.conll.column import DEPREL, UPOS, XPOS
from depagg.conll.conll09 import with_conll09_columns
from depagg.conll.dialects import Dialect, recognise, with_tag_set
from depagg.conll.facts import COUNTED_LABELS, Facts
from depagg.conll.frames import FOLD
from depagg.conll.inputs import count_lines
from depagg.conll.read import Piece, read_piece
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.errors import DepaggError
from depagg.limits import MAX_BLOCK_BYTES, MAX_BLOCK_WORDS, MAX_SENTENCE_WORDS
from depagg.options import Reading
from depagg.ud import labels as ud

OPENING_BYTES = 1 << 18
_MAX_PIECE_BYTES = 1 << 23
_MAX_LINES_AHEAD = 2 * MAX_BLOCK_WORDS
_LONG_SENTENCE = 500  # rows; a blank line is looked for this far ahead
_NEWLINE, _HASH = b"\n#"
_SENTENCE_NUMBER = re.compile(rb"#\s*sentence_number\s*=")
_ANSWERS = re.compile(rb"#\s*depagg_answers\s*=")


class Survey(NamedTuple):
    """What is known of a file: from its opening, and from as much as has been read since."""

    dialect: Dialect
    numbers_sentences: bool
    holds_answers: bool  # the page saved it


def survey_opening(
    chunks: Iterator[bytes],
    reread: Callable[[], Iterable[bytes]] | None,
    name: str,
    reading: Reading,
) -> tuple[Survey, list[bytes]]:
    """Survey a file from its first chunks, reading on until enough labels are counted.

    `reread` is None for a pipe. The chunks that were taken from it are returned, to be put back.
    """
    taken: list[bytes] = []
    while sum(map(len, taken)) < OPENING_BYTES and (chunk := next(chunks, None)) is not None:
        taken.append(chunk)
    opening = b"".join(taken)
    # Cut at a set line, so that the sizes of the chunks do not matter.
    line_end = opening.find(b"\n", OPENING_BYTES - 1)
    start = opening if line_end < 0 else opening[: line_end + 1]
    start = start.replace(FOLD, b"\n")
    dialect = recognise(start, name, reading.format, reading.is_gold, reading.skip_invalid)
    if dialect.format == "conll09":
        dialect = with_conll09_columns(dialect, reread() if reread else [start])

    def text() -> Iterator[bytes]:
        yield opening
        for chunk in chunks:
            if not reread:
                taken.append(chunk)
            yield chunk
            if sum(map(len, taken)) >= _MAX_PIECE_BYTES:
                return

    dialect = _with_labels_counted(dialect, _up_to_blank_lines(text()), name)
    is_numbered, is_saved = (bool(mark.search(start)) for mark in (_SENTENCE_NUMBER, _ANSWERS))
    return Survey(dialect, is_numbered, is_saved), taken


def _with_labels_counted(dialect: Dialect, pieces: Iterable[bytes], name: str) -> Dialect:
    dialect, line = replace(dialect, facts=Facts(is_surveyed=True)), 1
    for data in pieces:
        table = read_piece(Piece(name, dialect, data, line), peeking=True)
        dialect = with_facts_of(replace(dialect, facts=dialect.facts.with_opening(table)), table)
        if not dialect.facts.parsed and table.repairs["invalid_line"] >= table.n_words > 0:
            # No row could be read. Say why, or the file would seem to be unparsed.
            read_piece(Piece(name, replace(dialect, skip_invalid=False), data, line))
        # A long stretch without words is past some limit, which the next reading refuses.
        is_stuck = not table.n_words and len(data) >= OPENING_BYTES
        if is_stuck or dialect.facts.n_labels >= COUNTED_LABELS:
            break
        line += count_lines(data)
    return dialect


def _up_to_blank_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the same text in pieces that end with a blank line, where one is within reach."""
    rest = b""
    for chunk in chunks:
        whole, blank, after = chunk.rpartition(b"\n" + FOLD if FOLD in chunk else b"\n\n")
        if blank:
            yield rest + whole + blank.removesuffix(FOLD)
            rest = blank.lstrip(b"\n") + after
        elif len(rest := rest + chunk) >= _MAX_PIECE_BYTES:
            yield rest
            rest = b""
    if rest:
        yield rest


def with_facts_of(dialect: Dialect, table: Table) -> Dialect:
    """Return a file's dialect with what these sentences add. Repeating it is harmless."""
    facts = dialect.facts.with_piece(table)
    if UPOS in facts.filled - dialect.facts.filled:
        tags = table.columns[UPOS]
        dialect = with_tag_set(dialect, tags[~tags.blank][: ud.JUDGED_TAGS].strings())
        if dialect.columns != table.dialect.columns:  # Only non-UD tags are read as XPOS too.
            filled = facts.filled - {XPOS} if dialect.ud_tags else facts.filled | {XPOS}
            facts = replace(facts, filled=filled)
    if dialect.may_be_conllu and (facts.comment_keys or "SpaceAfter" in facts.misc_keys):
        dialect = replace(dialect, format="conllu", may_be_conllu=False)
    running_ids = dialect.running_ids or table.repairs["running_ids"] > 0
    return replace(dialect, running_ids=running_ids, facts=facts)


@dataclass(frozen=True)
class Window:
    """S consecutive sentences of a file, and their text."""

    table: Table  # it starts with these sentences, and may have more
    data: bytes  # likewise
    # (S + 1,) where in the file each sentence starts, and where the last one ends.
    byte: Ints
    line: Ints
    is_last: bool

    def __len__(self) -> int:
        return len(self.line) - 1

    @property
    def word(self) -> Ints:
        """(S + 1,) the sentences' bounds in words."""
        return self.table.sentences[: len(self) + 1]

    def first_sentences(self, n_sentences: int) -> "Window":
        is_last, bounds = self.is_last and n_sentences == len(self), slice(n_sentences + 1)
        return Window(self.table, self.data, self.byte[bounds], self.line[bounds], is_last)

    def table_of(self, piece: Piece) -> Table | None:
        """Return what reading a piece of this window would give, if that is at hand."""
        is_all = len(piece.data) == self.byte[-1] - self.byte[0]
        is_read_alike = replace(self.table.dialect, facts=piece.dialect.facts) == piece.dialect
        # Repairs are counted for the whole table, which is longer unless the file ends here.
        if not (is_all and is_read_alike) or (self.table.repairs and not self.is_last):
            return None
        table = self.table if self.is_last else self.table.first_sentences(len(self))
        return replace(table, dialect=piece.dialect)

    def read(self, start: int, stop: int) -> bytes:
        """Return the file's bytes `start:stop`."""
        return self.data[start - self.byte[0] : stop - self.byte[0]]


class Stream:
    """A file that is read forwards. What it gives never depends on the sizes of its chunks.

    Lengths are in *rows*: lines that are neither blank nor comments, and so take no parsing to
    count.
    """

    def __init__(self, name: str, dialect: Dialect, chunks: Iterator[bytes], line: int = 1) -> None:
        self.name, self.dialect = name, dialect
        self.byte, self.line, self.row = 0, line, 0  # how far it has got
        self._chunks = chunks
        # What has been read ahead, and where its lines start and the last one ends.
        self._data, self._starts = b"", np.zeros(1, dtype=np.int64)
        self._is_row = np.zeros(0, dtype=bool)

    def ends_within(self, rows: int) -> bool:
        """Read ahead past so many rows, and return whether the file ends within them."""
        parts, starts, is_row = [self._data], [self._starts], [self._is_row]
        n_rows, n_lines = np.count_nonzero(self._is_row), len(self._is_row)
        while n_rows <= rows and (chunk := next(self._chunks, b"")):
            if starts[-1][-1] > MAX_BLOCK_BYTES or n_lines > _MAX_LINES_AHEAD:
                raise too_far(self.name, self.line)
            text = np.frombuffer(chunk, np.uint8)
            ends = np.flatnonzero(text == _NEWLINE) + 1
            parts.append(chunk)
            starts.append(starts[-1][-1] + ends)
            is_row.append(_opens_row(text[np.append(0, ends[:-1])]))
            n_rows, n_lines = n_rows + np.count_nonzero(is_row[-1]), n_lines + len(ends)
        if len(parts) > 1:
            self._data, self._starts = b"".join(parts), np.concatenate(starts)
            self._is_row = np.concatenate(is_row)
        return bool(n_rows <= rows)

    def window(self, rows: int) -> Window:
        """Return the sentences in about the next `rows` rows: at least one, if any is left."""
        while True:
            is_last = self.ends_within(rows)
            n_lines = len(self._is_row) if is_last else self._lines_in(rows)
            piece = Piece(self.name, self.dialect, self._data[: self._starts[n_lines]], self.line)
            try:
                table, has_faults = read_piece(piece), False
            except DepaggError:  # Cutting its last sentence short may be all that is wrong.
                table, has_faults = read_piece(piece, peeking=True), True
            if is_last or table.n_sentences > 1:
                break
            if rows > MAX_BLOCK_WORDS:
                read_piece(piece)  # If a fault is the cause, its error says more.
                raise too_far(self.name, self.line)
            rows = 2 * rows + 1
        # Unless the file ends here, the last sentence may go on, and is left to the next window.
        lines = np.append(table.line - self.line, n_lines) if is_last else table.line - self.line
        lines[0] = 0  # Any lines above the first sentence go with it.
        if has_faults:  # Raise the error after all, if it lies in the sentences that are kept.
            kept = piece.data if is_last else piece.data[: self._starts[lines[-1]]]
            read_piece(replace(piece, data=kept))
        if piece.data and not table.n_words and not self.byte:
            hint = "Check that the parser finished, or name its format with --format."
            hint = "Check that this is the right file." if self.dialect.is_gold else hint
            raise DepaggError("no line of this file is a word", hint, self.name)
        return Window(
            table, piece.data, self.byte + self._starts[lines], self.line + lines, is_last
        )

    def skip(self, window: Window) -> None:
        """Go on past a window, or past its `first_sentences`."""
        self._drop_lines(int(window.line[-1]) - self.line)

    def jump(self, rows: int) -> None:
        """Go on by so many rows, and then to a blank line if one is near, without parsing any."""
        target = self.row + rows
        if np.count_nonzero(self._is_row) < rows:
            self._drop_lines(len(self._is_row))
            for chunk in self._chunks:
                if self.row + (n_rows := count_rows(chunk)) >= target:
                    self._chunks = chain([chunk], self._chunks)
                    break
                self.byte, self.row = self.byte + len(chunk), self.row + n_rows
                self.line += count_lines(chunk)
        self._drop_lines(self._lines_in(target - self.row))

    def _lines_in(self, rows: int) -> int:
        """Count the lines that hold the next `rows` rows, and on to a blank one if that is near."""
        if self.ends_within(rows + _LONG_SENTENCE):
            bound = len(self._is_row)
        else:
            bound = np.flatnonzero(self._is_row)[rows + _LONG_SENTENCE]
        n_lines = int(np.searchsorted(np.cumsum(self._is_row), rows, "left"))
        starts = self._starts[n_lines : bound + 1].tolist()
        for line, (start, end) in enumerate(pairwise(starts), n_lines):
            # A data frame has its blank lines folded into the rows below them.
            if end - start == len(b"\n") or self._data.startswith(FOLD, end):
                return line + 1
        return int(bound)

    def _drop_lines(self, n_lines: int) -> None:
        size = int(self._starts[n_lines])
        self.byte, self.line = self.byte + size, self.line + n_lines
        self.row += int(np.count_nonzero(self._is_row[:n_lines]))
        self._data, self._starts = self._data[size:], self._starts[n_lines:] - size
        self._is_row = self._is_row[n_lines:]


def count_rows(chunk: bytes) -> int:
    """Count the rows in whole lines."""
    text = np.frombuffer(chunk, np.uint8)
    later = (text[:-1] == _NEWLINE) & _opens_row(text[1:])
    return int(np.count_nonzero(_opens_row(text[:1])) + np.count_nonzero(later))


def _opens_row(first_bytes: Bytes) -> Bools:
    opens: Bools = (first_bytes != _NEWLINE) & (first_bytes != _HASH)
    return opens


def too_far(file: str, line: int) -> DepaggError:
    """Return the error for files that share no sentence break within the limits."""
    return DepaggError(
        f"no sentence break that all files share comes within the limit of "
        f"{MAX_BLOCK_WORDS:,} words or {MAX_BLOCK_BYTES // 10**6} MB from here",
        f"Check that the files hold the same text, in sentences of at most "
        f"{MAX_SENTENCE_WORDS:,} words.",
        file,
        line,
    )


def without_stand_in_heads(table: Table) -> Table:
    """Remove the heads of sentences in which every word has HEAD 0 and DEPREL `_`.

    Annotation tools export a sentence that nobody has parsed in that way.
    """
    is_root = table.head == ROOT
    if np.count_nonzero(is_root) <= table.n_sentences:
        return table
    is_blank = is_root & table.columns[DEPREL].blank
    sizes = np.diff(table.sentences)
    is_skipped = np.logical_and.reduceat(is_blank, table.sentences[:-1]) & (sizes > 1)
    if not is_skipped.any():
        return table
    head = np.where(np.repeat(is_skipped, sizes), NO_HEAD, table.head)
    repairs = table.repairs + Counter(no_head=int(sizes[is_skipped].sum()))
    return replace(table, head=head, repairs=repairs)
