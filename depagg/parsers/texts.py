"""Read plain text, or CoNLL-U that has only words, in pieces that a parser can take."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from depagg.align.unicode import sentence_starts
from depagg.conll import read
from depagg.conll.column import BLANK, DEPREL, DEPS, TAG_COLUMNS, Column
from depagg.conll.dialects import Dialect
from depagg.conll.inputs import read_chunks
from depagg.conll.sources import read_tables, source_of
from depagg.conll.spacing import texts_of
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.conll.write import to_bytes
from depagg.errors import DepaggError, printable
from depagg.options import Reading
from depagg.ud.tidy import composed

PIECE_CHARS = 50_000

_BREAKING_SPACE = re.compile(r"[ \t-\r\x1a\x1c-\x1f\x85\u2028\u2029]+")


class Unit(Enum):
    """What a text's passages are."""

    PARAGRAPH = "paragraph"
    LINE = "line"  # which is a sentence
    WORDS = "words"  # a sentence whose words are given


class Passage(NamedTuple):
    """Text on one line, at whose ends a sentence must end."""

    text: str
    opens_paragraph: bool


class Piece(NamedTuple):
    passages: list[Passage]
    unit: Unit
    given: Table | None = None  # their words

    @property
    def texts(self) -> list[str]:
        return [passage.text for passage in self.passages]

    @property
    def text(self) -> str:
        """The passages, with a blank line after each."""
        return "".join(f"{text}\n\n" for text in self.texts)


class Document(NamedTuple):
    """One file of text."""

    path: str
    file: str  # what messages call it
    name: str  # its path within its folder, without suffixes
    encoding: str | None
    unit: Unit

    @property
    def id(self) -> str:
        """Its name, as IDs may spell it. An ASCII locale does not change a name in UTF-8."""
        name = self.name.encode(errors="surrogateescape").decode(errors="surrogateescape")
        return re.sub(r"[\s/]+", "-", printable(name))

    def pieces(self) -> Iterator[Piece]:
        """Yield the document in order, a little at a time."""
        if self.unit is Unit.WORDS:
            yield from self._given_pieces()
            return
        passages, size = list[Passage](), 0
        for passage in self._passages():
            passages.append(passage)
            if (size := size + len(passage.text)) >= PIECE_CHARS:
                yield Piece(passages, self.unit)
                passages, size = [], 0
        if passages:
            yield Piece(passages, self.unit)

    def _passages(self) -> Iterator[Passage]:
        lines, size, opens = list[str](), 0, True
        for line in self._lines():
            if line:
                lines.append(line)
                size += len(line) + 1
            if size > PIECE_CHARS:
                *parts, rest = _cut(" ".join(lines))
                for part in parts:
                    yield Passage(part, opens)
                    opens = False
                lines, size = [rest], len(rest)
            if lines and (not line or self.unit is Unit.LINE):
                yield Passage(" ".join(lines), opens)
                lines, size, opens = [], 0, False
            opens |= not line

    def _lines(self) -> Iterator[str]:
        """Yield the lines in NFC and with single spaces, and a last blank one."""
        for chunk in read_chunks(self.path, self.encoding, self.file, is_text=True):
            for line in unicodedata.normalize("NFC", chunk.decode()).split("\n")[:-1]:
                # A BOM inside a text is left over from joining files.
                yield _BREAKING_SPACE.sub(" ", line.lstrip("\ufeff")).strip()
        yield ""

    def _given_pieces(self) -> Iterator[Piece]:
        source = source_of(self.path, self.file, Reading(encoding=self.encoding))
        source.file = self.file
        for written in read_tables(source):
            table = composed(replace(written, comments=written.comments.map(str.rstrip)))
            if (table.head != NO_HEAD).any():
                hint = (
                    "Give parses to `depagg merge`. To parse on these words, give the plain text "
                    "here, and this file as --segmentation."
                )
                raise DepaggError("this file is parsed already", hint, self.file)
            if table.n_words:
                texts = zip(table.comment_values("text"), texts_of(table), strict=True)
                passages = [Passage(own or spelt, False) for own, spelt in texts]
                yield Piece(passages, self.unit, table)


def as_text(sentences: Table, unit: Unit) -> bytes:
    """Return annotated sentences as a document of this unit."""
    if unit is Unit.WORDS:
        blank = Column.repeated(BLANK, sentences.n_words)
        bare = sentences.with_columns(dict.fromkeys((*TAG_COLUMNS, DEPREL, DEPS), blank))
        return to_bytes(replace(without_extras(bare), head=np.full(bare.n_words, NO_HEAD)))
    opens = [each is not None for each in sentences.comment_values("newpar")]
    lines = zip(opens, texts_of(sentences), strict=True)
    return "".join("\n" * is_new + f"{text}\n" for is_new, text in lines).encode()


def table_of(conllu: bytes, name: str) -> Table:
    """Read CoNLL-U that is known to be well-formed."""
    return read.read_piece(read.Piece(name, Dialect(), conllu))


def without_extras(table: Table) -> Table:
    """Return a table with no comments, empty nodes or extra columns."""
    return Table(table.columns, table.head, table.sentences, table.tokens, table.range_columns)


def _cut(text: str) -> list[str]:
    """Cut a text into parts of at most PIECE_CHARS: between sentences, or else between words."""
    parts, start = [], 0
    while len(text) - start > PIECE_CHARS:
        ahead = text[start : start + PIECE_CHARS]
        size = max(sentence_starts(ahead), default=ahead.rfind(" ") + 1) or PIECE_CHARS
        parts.append(ahead[:size].strip())
        start += size
    return [part for part in (*parts, text[start:].strip()) if part]
