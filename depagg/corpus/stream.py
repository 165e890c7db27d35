"""One file, read ahead just as far as the search for a cut needs."""

from collections.abc import Iterator

import numpy as np

from depagg.conll.dialects import Dialect
from depagg.conll.read import Piece
from depagg.errors import DepaggError
from depagg.io.inputs import count_lines
from depagg.limits import MAX_BLOCK_BYTES, MAX_BLOCK_LINES, MAX_SENTENCE_WORDS


class Stream:
    """What it returns depends on the file's text alone, never on how the text arrived."""

    def __init__(self, name: str, dialect: Dialect, chunks: Iterator[bytes], line: int = 1) -> None:
        self.name, self.dialect, self.line = name, dialect, line
        self._chunks = chunks
        self._ahead = b""
        self._bytes_per_row = 64.0

    def has_more_than(self, size: int) -> bool:
        parts, held = [self._ahead], len(self._ahead)
        while held <= size and (chunk := next(self._chunks, None)) is not None:
            parts.append(chunk)
            held += len(chunk)
        if len(parts) > 1:
            self._ahead = b"".join(parts)
        return held > size

    def end_of_rows(self, rows: int) -> int | None:
        """Where the next so many rows end, or None if the file ends first."""
        size = int(1.1 * rows * self._bytes_per_row)
        while True:
            size = min(size, MAX_BLOCK_BYTES)
            more = self.has_more_than(size)
            text = np.frombuffer(self._ahead, np.uint8)[:size]
            is_newline = text == ord("\n")
            crowded = np.count_nonzero(is_newline) > 2 * MAX_BLOCK_LINES
            if not crowded:
                ends = np.flatnonzero(is_newline)
                first = text[np.append(0, ends + 1)[:-1]]
                ends = ends[(first != ord("#")) & (first != ord("\n"))]
                if len(ends) > rows:
                    self._bytes_per_row = ends[rows] / rows
                    return int(ends[rows - 1]) + 1
                if not more:
                    return None
            if crowded or size == MAX_BLOCK_BYTES:
                raise self.too_far()
            size *= 2

    def too_far(self) -> DepaggError:
        return DepaggError(
            f"no sentence break that all files share comes within the limit of "
            f"{MAX_BLOCK_LINES:,} words or {MAX_BLOCK_BYTES // 10**6} MB from here",
            f"Check that the files hold the same text in the same order, in sentences of at most "
            f"{MAX_SENTENCE_WORDS:,} words.",
            self.name,
            self.line,
        )

    def window(self, start: int, stop: int | None) -> tuple[int, Piece]:
        """A stretch ahead, from and to a blank line if it can, and where it starts."""
        is_last = not self.has_more_than(MAX_BLOCK_BYTES if stop is None else stop)
        ahead = self._ahead
        if start > 0:
            start = ahead.find(b"\n\n", start, stop) + 1 or ahead.find(b"\n", start, stop) + 1
            start = start or len(ahead)
        start = max(start, 0)
        if not is_last:
            whole_lines = ahead.rfind(b"\n", start, stop) + 1
            stop = ahead.rfind(b"\n\n", start, stop) + 1
            if not stop or count_lines(ahead[stop:whole_lines]) > MAX_SENTENCE_WORDS:
                stop = whole_lines
        return start, Piece(self.name, self.dialect, ahead[start:stop], self.line, is_last)

    def take(self, size: int | None) -> Piece:
        """Hand over the next `size` bytes, or all that are left."""
        size = MAX_BLOCK_BYTES if size is None else size
        is_last = not self.has_more_than(size)
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        piece = Piece(self.name, self.dialect, data, self.line, is_last)
        self.line += piece.n_lines
        return piece
