"""Align words within passages: runs of matched sentences that the same files have."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from depagg.align.placement import NOWHERE, Gap, Placement, place
from depagg.align.reference import Reference, copy_discounts, voted_text
from depagg.align.text import Text
from depagg.arrays import Bools, Floats, Ints, offsets
from depagg.conll.table import Table

LEFT_OUT = -1


class Layout(NamedTuple):
    """Each file's normal text as a series of runs: the length of each, and its passage."""

    sizes: list[Ints]
    passages: list[Ints]  # ascending, but for LEFT_OUT

    @classmethod
    def of(cls, sizes: Sequence[Ints], passages: Sequence[Ints]) -> "Layout":
        return cls(*([runs.astype(np.int32) for runs in each] for each in (sizes, passages)))

    @classmethod
    def plain(cls, sizes: Sequence[int]) -> "Layout":
        """Return the layout of a single passage, in files with so many characters."""
        return cls.of([np.array([size]) for size in sizes], [np.zeros(1, int)] * len(sizes))

    @classmethod
    def joined(cls, parts: Sequence["Layout"]) -> "Layout":
        """Concatenate layouts, renumbering their passages."""
        shifts = offsets(np.array([part.n_passages for part in parts]))
        shifted = [
            [np.where(runs == LEFT_OUT, runs, runs + shift) for runs in part.passages]
            for part, shift in zip(parts, shifts, strict=False)
        ]
        sizes = zip(*(part.sizes for part in parts), strict=True)
        passages = zip(*shifted, strict=True)
        return cls.of(list(map(np.concatenate, sizes)), list(map(np.concatenate, passages)))

    @property
    def n_passages(self) -> int:
        return max(int(runs.max(initial=0)) for runs in self.passages) + 1

    def cut_to(self, n_chars: Sequence[int]) -> "Layout":
        """Return the layout of the first `n_chars` characters of each file."""
        sizes = [
            np.diff(np.minimum(offsets(runs), n))
            for runs, n in zip(self.sizes, n_chars, strict=True)
        ]
        passages = [runs[size > 0] for runs, size in zip(self.passages, sizes, strict=True)]
        return Layout.of([size[size > 0] for size in sizes], passages)

    def of_files(self, files: Sequence[int | None]) -> "Layout":
        """Return the layout of these files, in this order. None stands for one with no text."""
        empty = np.zeros(0, dtype=np.int32)
        sizes, passages = (
            [empty if file is None else each[file] for file in files]
            for each in (self.sizes, self.passages)
        )
        return Layout(sizes, passages)


def common_text(
    texts: Sequence[Text], layout: Layout | None, parses: Sequence[Table], is_given: bool
) -> Reference:
    """Vote on the text of each passage, and place every file's tokens in the result.

    If the last file `is_given`, its text is taken instead. Without a layout, the files that have
    any text form one passage.
    """
    layout = layout or Layout.plain([len(text.chars) for text in texts])
    tokens = [_tokens_by_passage(text, layout, file) for file, text in enumerate(texts)]
    builders = [_PlacementBuilder(text) for text in texts]
    chars, dropped = [], []
    size = n_tokens = 0
    weights = cache(partial(copy_discounts, parses))
    for passage in range(layout.n_passages):
        spans = {file: each[passage] for file, each in enumerate(tokens) if passage in each}
        if not spans or (is_given and len(texts) - 1 not in spans):
            continue
        wordings = {texts[file].between(*span) for file, span in spans.items()}
        if len(wordings) == 1:
            wording, n_new = wordings.pop(), max(stop - first for first, stop in spans.values())
            for file, span in spans.items():
                builders[file].add_unchanged(*span, size, n_tokens, n_new)
        else:
            parts = [texts[file].part(*span) for file, span in spans.items()]
            text, placements, kept = _agreed(parts, None if is_given else weights()[[*spans]])
            for (file, (first, _)), placement in zip(spans.items(), placements, strict=True):
                builders[file].add(first, placement, size, n_tokens, text.n_tokens)
            wording, n_new = text.chars, text.n_tokens
            dropped.append(size + np.flatnonzero(~kept))
        chars.append(wording)
        size, n_tokens = size + len(wording), n_tokens + n_new
    is_kept = np.ones(size, dtype=bool)
    for places in dropped:
        is_kept[places] = False
    return Reference("".join(chars), [each.finish(n_tokens) for each in builders], is_kept)


def _agreed(parts: Sequence[Text], weights: Floats | None) -> tuple[Text, list[Placement], Bools]:
    """Return what `voted_text` does or, without weights, the same for the last part's text."""
    if weights is not None:
        return voted_text(parts, weights)
    given = parts[-1]
    return given, [place(given, part) for part in parts], np.ones(len(given.chars), dtype=bool)


def _tokens_by_passage(text: Text, layout: Layout, file: int) -> dict[int, tuple[int, int]]:
    """Map each passage to the file's range of tokens in it. A token goes where its middle is."""
    doubled_middles = text.bounds[:-1] + text.bounds[1:]
    edges = np.searchsorted(doubled_middles, 2 * offsets(layout.sizes[file])).tolist()
    runs = zip(layout.passages[file].tolist(), edges, edges[1:], strict=False)
    return {passage: (first, stop) for passage, first, stop in runs if first < stop}


class _PlacementBuilder:
    """Builds one file's `Placement`, passage by passage."""

    def __init__(self, text: Text) -> None:
        self._bounds = text.bounds
        self._start, self._end = np.full((2, text.n_tokens), NOWHERE)
        self._exact = np.zeros(text.n_tokens, dtype=bool)
        self._gaps: list[Gap] = []
        self._reached = self._file_reached = 0

    def add_unchanged(self, first: int, stop: int, char: int, token: int, n_tokens: int) -> None:
        """Place the tokens `first:stop` letter for letter on the passage at `char` and `token`."""
        bounds = self._bounds[first : stop + 1] + (char - self._bounds[first])
        self._start[first:stop], self._end[first:stop] = bounds[:-1], bounds[1:]
        self._exact[first:stop] = True
        self._skip_to(token, first)
        self._reached, self._file_reached = token + n_tokens, stop

    def add(self, first: int, placement: Placement, char: int, token: int, n_tokens: int) -> None:
        """Add a placement within the passage at `char` and `token`, of the tokens from `first`."""
        tokens = slice(first, first + len(placement.start))
        shift = np.where(placement.start == NOWHERE, 0, char)
        self._start[tokens], self._end[tokens] = placement.start + shift, placement.end + shift
        self._exact[tokens] = placement.exact
        self._skip_to(token, first)
        self._gaps += [
            Gap(token + gap.first, token + gap.stop, first + gap.file_first, first + gap.file_stop)
            for gap in placement.gaps
        ]
        self._reached, self._file_reached = token + n_tokens, tokens.stop

    def finish(self, n_tokens: int) -> Placement:
        self._skip_to(n_tokens, len(self._exact))
        return Placement(self._start, self._end, self._exact, tuple(self._gaps))

    def _skip_to(self, token: int, file_token: int) -> None:
        """Record as gaps the tokens skipped on either side since the last passage."""
        if file_token > self._file_reached:
            self._gaps.append(Gap(self._reached, self._reached, self._file_reached, file_token))
        if token > self._reached:
            self._gaps.append(Gap(self._reached, token, file_token, file_token))
