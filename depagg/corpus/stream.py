"""One file, read ahead just as far as the search for a cut needs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from depagg.conll.dialects import Dialect
from depagg.conll.read import Piece, read_piece
from depagg.conll.spans import Spans
from depagg.conll.survey import Survey
from depagg.corpus.outline import BYTE, LINE, WORD, Outline, Window, outline_of
from depagg.errors import DepaggError
from depagg.limits import MAX_BLOCK_BYTES, MAX_BLOCK_WORDS, MAX_SENTENCE_WORDS

# With less at a time, the overhead of each array operation shows.
_READ_BYTES = 1_400_000


class Stream:
    """Reads a file ahead in whole sentences. The result never depends on the chunks' sizes."""

    def __init__(
        self,
        name: str,
        dialect: Dialect,
        chunks: Iterator[bytes],
        survey: Survey | None = None,
    ) -> None:
        self.name, self.dialect = name, dialect
        self._chunks, self._survey = chunks, survey
        self._outline = Outline(
            np.array([[0], [1], [0], [0]]), "", Spans.of([])
        )  # of what is ahead
        self._ahead: list[tuple[int, bytes]] = []
        self._unfinished = b""  # from the start of the last sentence read, which may go on
        self._has_ended = False

    @property
    def line(self) -> int:
        return int(self._outline.starts[LINE, 0])

    @property
    def is_at_start(self) -> bool:
        return not self._outline.starts[BYTE, 0]

    def window(self, words: int) -> Window:
        """Return the sentences ahead, up to the first that takes them past `words` words."""
        while self._outline.total(WORD) <= words + 1 and not self._has_ended:
            if self._outline.total(BYTE) > MAX_BLOCK_BYTES:
                raise too_far(self.name, self.line)
            self._read_on()
        n_sentences = int(np.searchsorted(self._outline.sizes(WORD), words, "right"))
        while n_sentences >= len(self._outline) and not self._has_ended:
            self._read_on()
        outline = self._outline.part(0, min(n_sentences, len(self._outline)))
        is_last = len(outline) == len(self._outline)
        return Window(self.name, self.dialect, outline, is_last, tuple(self._ahead))

    def skip(self, window: Window) -> None:
        """Advance past these first sentences of the last window."""
        end = window.outline.starts[BYTE, -1]
        self._ahead = [(at, chunk) for at, chunk in self._ahead if at + len(chunk) > end]
        self._outline = self._outline.part(len(window.outline), len(self._outline))

    def _read_on(self) -> None:
        """Read more of the file, check it, and add its complete sentences to the outline."""
        parts, size = [self._unfinished], 0
        # Doubling keeps the reading of one very long sentence linear.
        while size <= max(len(self._unfinished), _READ_BYTES) and not self._has_ended:
            parts.append(next(self._chunks, b""))
            size, self._has_ended = size + len(parts[-1]), not parts[-1]
        data = b"".join(parts)
        end = len(data) if self._has_ended else data.rfind(b"\n\n") + 2
        line = int(self._outline.starts[LINE, -1])
        piece = Piece(self.name, self.dialect, data[: end if end > size // 2 else None], line)
        parse = read_piece(piece, peeking=True)
        if self._survey:
            self._survey.note(parse)
            self.dialect = replace(self._survey.dialect, role=self.dialect.role)
        outline, has_faults = outline_of(piece, parse)
        if not self._has_ended:
            outline = outline.part(0, max(len(outline) - 1, 0))
        end = outline.total(BYTE)
        is_stuck = not len(outline) and (
            len(data) > MAX_BLOCK_BYTES or data.count(b"\n") > 2 * MAX_BLOCK_WORDS
        )
        if has_faults or is_stuck:
            faulty = data if is_stuck or self._has_ended else data[:end]
            read_piece(Piece(self.name, self.dialect, faulty, line))
        if is_stuck or np.diff(outline.starts[LINE]).max(initial=0) > 2 * MAX_BLOCK_WORDS:
            raise too_far(self.name, self.line)
        if self._has_ended and data and not len(outline) and not self._outline.starts[BYTE, -1]:
            hint = "Check that the parser finished, or name its format with --format."
            hint = "Check that this is the right file." if self.dialect.is_gold else hint
            raise DepaggError("no line of this file is a word", hint, self.name)
        self._ahead.append((int(self._outline.starts[BYTE, -1]), data[:end]))
        self._unfinished, self._outline = data[end:], self._outline.followed_by(outline)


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
