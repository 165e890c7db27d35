"""Which bytes of each file make up a block, and reading them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from depagg.align.passages import Layout
from depagg.align.sentences.arrange import Arrangement
from depagg.arrays import Floats, Ints, offsets
from depagg.corpus.outline import BYTE, CHAR, LINE, WORD, Outline, shared_breaks
from depagg.corpus.sources import Source, changed_while_read
from depagg.corpus.spool import spool, temporary_file

# Gives a file's bytes between two places.
ReadRange = Callable[[int, int], bytes]


# A block can be cut short after about each multiple of this many words.
EXCERPT_WORDS = 1250


class Selected(NamedTuple):
    data: bytes
    lines: Ints  # (2, R) the line at which each run starts, in the data and in the file
    excerpts: Ints  # the sizes at which the data can be cut short


@dataclass(frozen=True)
class Selection:
    """Runs of sentences of one file, in the merged order."""

    runs: Ints  # (4, R) the first byte, the byte after, the first line and the line after
    excerpts: Ints  # how many of those bytes lie before each place where all files can be cut
    is_last: bool  # no later block has any of this file

    @classmethod
    def of(cls, outline: Outline, sentences: Ints, cuts: Ints, is_last: bool) -> "Selection":
        """Select these sentences. `cuts` counts those before each place where a sample may end."""
        first = sentences[np.diff(sentences, prepend=-2) != 1]
        stop = sentences[np.diff(sentences, append=-2) != 1] + 1
        byte, line = outline.starts[BYTE], outline.starts[LINE]
        excerpts = offsets(byte[sentences + 1] - byte[sentences])[cuts].astype(np.int32)
        return cls(np.array([byte[first], byte[stop], line[first], line[stop]]), excerpts, is_last)

    def read(self, read_range: ReadRange) -> Selected:
        """Read and join the runs."""
        start, stop, first_line, stop_line = self.runs
        parts = list(map(read_range, start.tolist(), stop.tolist()))
        # A sentence that ended its file may lack the blank line that sets it off.
        unended = np.array([at for at, part in enumerate(parts[:-1]) if part[-2:] != b"\n\n"], int)
        for at in unended.tolist():
            parts[at] += b"\n"
        n_lines = stop_line - first_line
        n_lines[unended] += 1
        lines = np.array([first_line[:1] + offsets(n_lines)[:-1], first_line])
        added = np.searchsorted(np.cumsum(stop - start)[unended], self.excerpts, "right")
        return Selected(b"".join(parts), lines, self.excerpts + added)


@dataclass(frozen=True)
class Plan:
    """What to read from each file for one block."""

    selections: list[Selection]
    excerpt_words: Ints  # about how long each excerpt is; the last is the whole block
    layout: Layout | None = None

    @classmethod
    def of_all(cls, outlines: Sequence[Outline], ended: Sequence[bool]) -> "Plan":
        """Plan one block of all the sentences of files that have the same text, or none."""
        going = [outline for outline in outlines if len(outline)]
        breaks = shared_breaks(going)
        words = np.max([o.sizes(WORD)[np.searchsorted(o.sizes(CHAR), breaks)] for o in going], 0)
        ends = _excerpt_ends(words)
        selections = [
            Selection.of(
                o, np.arange(len(o)), np.searchsorted(o.sizes(CHAR)[:-1], breaks[ends]), end
            )
            for o, end in zip(outlines, ended, strict=True)
        ]
        return cls(selections, words[ends])

    def as_last(self) -> "Plan":
        """Return the plan marked as the last of every file."""
        return replace(self, selections=[replace(each, is_last=True) for each in self.selections])


def _excerpt_ends(words: Ints | Floats) -> Ints:
    """Return the indexes of the first cut past each multiple of EXCERPT_WORDS, and of the last.

    `words` counts the words before each cut.
    """
    due = np.arange(EXCERPT_WORDS, words[-1], EXCERPT_WORDS)
    return np.unique(np.append(np.searchsorted(words, due), len(words) - 1))


def plans_of(
    arrangement: Arrangement, outlines: Sequence[Outline], ended: Sequence[bool], words: int
) -> Iterator[Plan]:
    """Cut an arrangement into blocks of about `words` words; the last may be half as long again."""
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
        ends = at + 1 + _excerpt_ends(reached[at + 1 : to + 1] - reached[at])
        excerpts = [
            np.searchsorted(file.first, cuts[ends]) - np.searchsorted(file.first, cuts[at])
            for file in arrangement.files
        ]
        selections = list(map(Selection.of, outlines, sentences, excerpts, is_last))
        yield Plan(selections, (reached[ends] - reached[at]).astype(np.int64), layout)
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
        """Read to the end, where the source checks that its length has not changed."""
        for _ in self._chunks:
            pass


def range_reader(source: Source, selections: Sequence[Selection], cleanup: ExitStack) -> ReadRange:
    """Return a function that reads the selections' byte ranges from a source.

    If they do not ascend, the source is first copied, uncompressed, to a temporary file.
    """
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
