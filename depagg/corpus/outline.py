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
from depagg.conll.sent_ids import is_sent_id
from depagg.conll.spans import Spans, padded

_SENT_ID = re.compile(r"#+\s*sent_id[\s=:]+(.*\S)")
_MAX_PERIOD = 10  # sentences
BYTE, LINE, WORD, CHAR = range(4)


@dataclass(frozen=True)
class Outline:
    """The positions and the literal text of S consecutive sentences of a file."""

    # (4, S + 1) where each sentence starts and the last ends: its BYTE, LINE and WORD in the file,
    # and its CHAR among all the file's forms.
    starts: Ints
    chars: str  # these sentences' forms as written, without spaces
    id_lines: Spans  # (S,) each sentence's sent_id comment, if any; seldom read, so not decoded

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
        return Outline(
            self.starts[:, first : stop + 1], self.chars[low:high], self.id_lines[first:stop]
        )

    def followed_by(self, later: "Outline") -> "Outline":
        """Return this outline with `later` appended, whose positions are shifted to follow on."""
        starts = later.starts - later.starts[:, :1] + self.starts[:, -1:]
        starts = np.hstack([self.starts[:, :-1], starts])
        return Outline(
            starts, self.chars + later.chars, Spans.chain([self.id_lines, later.id_lines]).compact()
        )


def have_same_sentences(outlines: Sequence[Outline]) -> bool:
    """Whether these have equal text, and no IDs say that they hold different copies of a part."""
    if any(outline.chars != outlines[0].chars for outline in outlines):
        return False
    # Files can lack different copies and still read the same only where the text is periodic.
    hashes = max(outlines, key=len).sentences.hashes
    if not any((hashes[period:] == hashes[:-period]).any() for period in range(1, _MAX_PERIOD)):
        return True
    named = [outline for outline in outlines if outline.id_lines.length.any()]
    if all(np.array_equal(o.id_lines.hashes, named[0].id_lines.hashes) for o in named):
        return True
    return not differ_in_copies(
        [
            Sentences(o.chars, o.sizes(CHAR).tolist(), list(map(_id_in, o.id_lines.strings())))
            for o in named
        ]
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
    is_named, bounds = parse.comments.array(is_sent_id), np.zeros((2, parse.n_sentences), dtype=int)
    named, sentence = parse.comments[is_named].spans(), parse.comment_sentence[is_named]
    bounds[:, sentence] = named.start, named.end
    id_lines = Spans(named.buffer, *bounds).compact()
    return Outline(np.array(starts), text.chars, id_lines), has_faults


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
    text, ids = normal_text(parse), [""] * parse.n_sentences
    if "sent_id" in parse.facts.comment_keys:
        comments = zip(parse.comment_sentence.tolist(), parse.comments.strings(), strict=True)
        for sentence, comment in comments:
            ids[sentence] = _id_in(comment) or ids[sentence]
    return Sentences(text.chars, text.bounds[parse.sentence_tokens].tolist(), ids)


def _id_in(comment: str) -> str:
    return found[1] if (found := _SENT_ID.match(comment)) else ""
