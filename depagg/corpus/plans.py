"""Which bytes of each file make up a block, and reading them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from depagg.align.passages import Layout
from depagg.align.sentences.arrange import Arrangement
from depagg.arrays import Ints, offsets
from depagg.corpus.outline import BYTE, LINE, WORD, Outline
from depagg.corpus.sources import Source, changed_while_read
from depagg.corpus.spool import spool, temporary_file

# Gives a file's bytes between two places.
ReadRange = Callable[[int, int], bytes]


@dataclass(frozen=True)
class Selection:
    """Runs of sentences of one file, in the merged order."""

    runs: Ints  # (4, R) the first byte, the byte after, the first line and the line after
    is_last: bool  # no later block has any of this file

    @classmethod
    def of(cls, outline: Outline, sentences: Ints, is_last: bool) -> "Selection":
        first = sentences[np.diff(sentences, prepend=-2) != 1]
        stop = sentences[np.diff(sentences, append=-2) != 1] + 1
        starts = outline.starts
        runs = [starts[BYTE, first], starts[BYTE, stop], starts[LINE, first], starts[LINE, stop]]
        return cls(np.array(runs), is_last)

    def read(self, read_range: ReadRange) -> tuple[bytes, Ints]:
        """The text, and (2, R) the line at which each run starts in it and in the file."""
        parts = [read_range(start, stop) for start, stop in self.runs[:2].T.tolist()]
        n_lines = self.runs[3] - self.runs[2]
        for at, part in enumerate(parts[:-1]):
            if not part.endswith(b"\n\n"):
                parts[at], n_lines[at] = part + b"\n", n_lines[at] + 1
        first_lines = self.runs[2]
        return b"".join(parts), np.array([first_lines[:1] + offsets(n_lines)[:-1], first_lines])


@dataclass(frozen=True)
class Plan:
    selections: list[Selection]
    layout: Layout | None = None

    @classmethod
    def of_all(cls, outlines: Sequence[Outline], ended: Sequence[bool]) -> "Plan":
        """For files that have the same text."""
        every = [np.arange(len(outline)) for outline in outlines]
        return cls(list(map(Selection.of, outlines, every, ended)))

    def as_last(self) -> "Plan":
        return replace(self, selections=[replace(own, is_last=True) for own in self.selections])


def plans_of(
    arrangement: Arrangement, outlines: Sequence[Outline], ended: Sequence[bool], words: int
) -> Iterator[Plan]:
    """Blocks of about so many words; the last takes up to half as many again."""
    n_words = sum(outline.total(WORD) for outline in outlines)
    cuts = arrangement.cuts()
    reached = offsets(arrangement.size)[cuts] * (
        n_words / max(sum(len(t.chars) for t in arrangement.texts), 1)
    )
    at = 0
    while at < len(cuts) - 1:
        to = max(int(np.searchsorted(reached, reached[at] + words)), at + 1)
        if to >= len(cuts) or reached[-1] - reached[to] < words / 2:
            to = len(cuts) - 1
        sentences, layout = arrangement.between(cuts[at], cuts[to])
        is_last = [
            has_ended and not (file.first[-1:] >= cuts[to]).any()
            for file, has_ended in zip(arrangement.files, ended, strict=True)
        ]
        yield Plan(list(map(Selection.of, outlines, sentences, is_last)), layout)
        at = to


class ForwardReader:
    """Reads ranges that ascend, holding little more than the one asked for."""

    def __init__(self, source: Source) -> None:
        self._name, self._chunks = source.file, source.chunks()
        self._chunk, self._start = b"", 0

    def __call__(self, start: int, stop: int) -> bytes:
        parts = []
        while True:
            parts.append(memoryview(self._chunk)[max(start - self._start, 0) : stop - self._start])
            if stop <= self._start + len(self._chunk):
                return b"".join(parts)
            self._start += len(self._chunk)
            if not (chunk := next(self._chunks, b"")):
                raise changed_while_read(self._name)
            self._chunk = chunk

    def finish(self) -> None:
        """The source checks, at its end, that it is as long as before."""
        for _ in self._chunks:
            pass


def range_reader(source: Source, selections: Sequence[Selection], cleanup: ExitStack) -> ReadRange:
    """A file that is out of order is first copied, uncompressed, to a temporary one."""
    starts = np.concatenate([selection.runs[0] for selection in selections])
    if (np.diff(starts) > 0).all():
        return ForwardReader(source)
    copy = temporary_file(cleanup)
    for chunk in source.chunks():
        spool(copy, chunk)

    def read_range(start: int, stop: int) -> bytes:
        copy.seek(start)
        return copy.read(stop - start)

    return read_range
