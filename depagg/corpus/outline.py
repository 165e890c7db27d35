"""An index of a file's sentences and their text, which is all that cutting it into blocks needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depagg.align.sentences.ids import differ_in_copies
from depagg.align.sentences.sequence import Sentences
from depagg.align.text import literal_text, normal_text
from depagg.arrays import Ints, lookup
from depagg.conll.dialects import Dialect
from depagg.conll.parse import Parse
from depagg.conll.read import Piece, read_piece
from depagg.conll.spans import Spans, padded

_SENT_ID = re.compile(r"#+\s*sent_id[\s=:]+(.*\S)")
BYTE, LINE, WORD, CHAR = range(4)


@dataclass(frozen=True)
class Outline:
    """The positions and the literal text of S consecutive sentences of a file."""

    # (4, S + 1) where each sentence starts and the last ends: its BYTE, LINE and WORD in the file,
    # and its CHAR among all the file's forms.
    starts: Ints
    chars: str  # these sentences' forms as written, without spaces
    ids: list[str]  # each sentence's sent_id, or ""

    def __len__(self) -> int:
        return len(self.starts[BYTE]) - 1

    def sizes(self, unit: int) -> Ints:
        """Return (S + 1,) each sentence's offset from the first, in this unit, and the total."""
        sizes: Ints = self.starts[unit] - self.starts[unit, 0]
        return sizes

    def total(self, unit: int) -> int:
        return int(self.starts[unit, -1] - self.starts[unit, 0])

    @property
    def sentences(self) -> Spans:
        edges = self.sizes(CHAR)
        return Spans(padded(self.chars.encode("latin-1")), edges[:-1], edges[1:])

    def part(self, first: int, stop: int) -> "Outline":
        low, high = self.starts[CHAR, [first, stop]] - self.starts[CHAR, 0]
        return Outline(self.starts[:, first : stop + 1], self.chars[low:high], self.ids[first:stop])

    def followed_by(self, later: "Outline") -> "Outline":
        """Return this outline with `later` appended, whose positions are shifted to follow on."""
        starts = later.starts - later.starts[:, :1] + self.starts[:, -1:]
        starts = np.hstack([self.starts[:, :-1], starts])
        return Outline(starts, self.chars + later.chars, self.ids + later.ids)


def have_same_sentences(outlines: Sequence[Outline]) -> bool:
    """Whether these have equal text, and no IDs say that they hold different copies of a part."""
    if any(outline.chars != outlines[0].chars for outline in outlines):
        return False
    return not differ_in_copies(
        [Sentences(o.chars, o.sizes(CHAR).tolist(), o.ids) for o in outlines]
    )


def shared_breaks(outlines: Sequence[Outline]) -> Ints:
    """Return the character offsets at which all these outlines end a sentence."""
    breaks, *others = (outline.sizes(CHAR)[1:] for outline in outlines)
    for other in others:
        breaks = breaks[lookup(other, breaks) >= 0]
    return breaks


def outline_of(piece: Piece, parse: Parse) -> tuple[Outline, bool]:
    """Return a parsed piece's outline, and whether the parse skipped any faults."""
    text = literal_text(parse)
    line_starts = np.append(0, np.flatnonzero(np.frombuffer(piece.data, np.uint8) == 10) + 1)
    lines = np.append(parse.line - piece.first_line, len(line_starts) - 1)
    lines[0] = 0
    starts = [line_starts[lines], lines, parse.sentences, text.bounds[parse.sentence_tokens]]
    has_faults = bool(parse.repairs["invalid_line"] or parse.repairs["invalid_sentence"])
    return Outline(np.array(starts), text.chars, _sent_ids(parse)), has_faults


@dataclass(frozen=True)
class Window:
    """Consecutive sentences of one file, read ahead. Their bytes are joined only on request."""

    name: str
    dialect: Dialect
    outline: Outline
    is_last: bool
    chunks: Sequence[tuple[int, bytes]]  # with the byte of the file at which each starts
    longer_text: Sentences | None = None  # of a window that this one opens

    def read(self, start: int, stop: int) -> bytes:
        """Return the file's bytes `start:stop`."""
        return b"".join(
            memoryview(chunk)[max(start - at, 0) : stop - at]
            for at, chunk in self.chunks
            if at < stop
        )

    def piece(self, first: int, stop: int) -> Piece:
        """Return the sentences `first:stop`, ready to be parsed."""
        (start, end), (line, _) = self.outline.starts[: LINE + 1, [first, stop]].tolist()
        return Piece(self.name, self.dialect, self.read(start, end), line)

    @cached_property
    def text(self) -> Sentences:
        """The sentences in normal form, with their IDs."""
        if self.longer_text is not None:
            return self.longer_text.opening(len(self.outline))
        return sentences_of(read_piece(self.piece(0, len(self.outline)), peeking=True))

    def opening(self, n_sentences: int) -> "Window":
        """Return the first `n_sentences` sentences."""
        if n_sentences == len(self.outline):
            return self
        outline, text = self.outline.part(0, n_sentences), vars(self).get("text")
        return replace(self, outline=outline, is_last=False, longer_text=text)


def sentences_of(parse: Parse) -> Sentences:
    """Return a parse's sentences in normal form, with their IDs."""
    text = normal_text(parse)
    return Sentences(text.chars, text.bounds[parse.sentence_tokens].tolist(), _sent_ids(parse))


def _sent_ids(parse: Parse) -> list[str]:
    """Return each sentence's sent_id, or ""."""
    ids, comments = [""] * parse.n_sentences, parse.comments
    # Most comments are long and have no `sent` at their start, and so are never decoded.
    second, third = (comments.buffer[comments.start + at] for at in (1, 2))
    rows = np.flatnonzero((second != ord(" ")) | np.isin(third, list(b"s \t")))
    for sentence, line in zip(
        parse.comment_sentence[rows].tolist(), comments[rows].strings(), strict=True
    ):
        if found := _SENT_ID.match(line):
            ids[sentence] = found[1]
    return ids
