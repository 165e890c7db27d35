"""Where one file's tokens lie in a reference text, also where the characters differ."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from depagg.align.diff import Run, common_runs
from depagg.align.text import Text
from depagg.arrays import Bools, Ints

NOWHERE = -1
# Up to this many differing tokens between matches are taken for the same words, respelt.
_RESPELT_TOKENS = 5
_PHRASE_TOKENS = 3
_MAX_EDIT_CELLS = 25_000_000
_MAX_SLIDE = 100


class Gap(NamedTuple):
    """The reference's tokens `first:stop` stand where the file has its `own_first:own_stop`."""

    first: int
    stop: int
    own_first: int
    own_stop: int


class Placement(NamedTuple):
    """For each of a file's tokens, its characters in the reference, or NOWHERE."""

    start: Ints
    end: Ints
    exact: Bools  # false where tokens only share a stretch, in some unknown way
    gaps: tuple[Gap, ...] = ()

    @property
    def covered(self) -> int:
        """How many of the reference's characters the exactly placed tokens hold."""
        return int((self.end - self.start)[self.exact].sum())


def place(reference: Text, text: Text) -> Placement:
    start, end = text.bounds[:-1], text.bounds[1:]
    exact = np.ones(text.n_tokens, dtype=bool)
    if reference.chars == text.chars:
        return Placement(start, end, exact)
    gaps = [part for gap in _gaps(reference, text) for part in _narrowed(reference, text, gap)]
    gaps = _slid_to_sentences(reference, text, gaps)
    gaps = _with_doubled_marks(reference, text, gaps)
    shift: Ints = np.zeros(text.n_tokens + 1, dtype=np.int64)
    for gap in gaps:
        growth = reference.edges[gap.stop] - reference.edges[gap.first]
        shift[gap.own_stop] += growth - (text.edges[gap.own_stop] - text.edges[gap.own_first])
    shift = np.cumsum(shift[:-1])
    start, end = start + shift, end + shift
    for first, stop, own_first, own_stop in gaps:
        own, sizes = slice(own_first, own_stop), (stop - first, own_stop - own_first)
        if not min(sizes) or max(sizes) > _RESPELT_TOKENS:
            start[own], end[own], exact[own] = NOWHERE, NOWHERE, False
        elif sizes[0] == sizes[1]:
            start[own], end[own] = (
                reference.edges[first:stop],
                reference.edges[first + 1 : stop + 1],
            )
        else:
            start[own], end[own], exact[own] = reference.edges[first], reference.edges[stop], False
    return Placement(start, end, exact, tuple(gaps))


def _gaps(reference: Text, text: Text) -> Iterator[Gap]:
    """The tokens between the common runs, each run cut back to token edges that both have."""
    token = own_token = 0
    for run in common_runs(reference.chars, text.chars):
        if shared := _whole_tokens(reference.edges, text.edges, run):
            yield Gap(token, shared.first, own_token, shared.own_first)
            token, own_token = shared.stop, shared.own_stop
    yield Gap(token, reference.n_tokens, own_token, text.n_tokens)


def _whole_tokens(a: list[int], b: list[int], run: Run) -> Gap | None:
    shift = run.a_start - run.b_start
    i, j = bisect_left(a, run.a_start), bisect_left(b, run.b_start)
    x, y = bisect_right(a, run.a_start + run.size) - 1, bisect_right(b, run.b_start + run.size) - 1
    while i < x and j < y and a[i] != b[j] + shift:
        i, j = (i + 1, j) if a[i] < b[j] + shift else (i, j + 1)
    while i < x and j < y and a[x] != b[y] + shift:
        x, y = (x - 1, y) if a[x] > b[y] + shift else (x, y - 1)
    return Gap(i, x, j, y) if i < x and j < y else None


def _narrowed(reference: Text, text: Text, gap: Gap) -> list[Gap]:
    """Split a gap at the whole tokens that its two sides share."""
    if reference.between(gap.first, gap.stop) == text.between(gap.own_first, gap.own_stop):
        return []
    theirs, own = reference.tokens(gap.first, gap.stop), text.tokens(gap.own_first, gap.own_stop)
    if not 1 < len(theirs) * len(own) <= _MAX_EDIT_CELLS:
        return [gap]
    from rapidfuzz.distance import Indel

    number = {token: at for at, token in enumerate(dict.fromkeys(theirs + own))}
    edits = Indel.editops([number[token] for token in theirs], [number[token] for token in own])
    blocks = edits.as_matching_blocks()
    shorter, longer = sorted((len(theirs), len(own)))
    if longer > 2 * (shorter + _RESPELT_TOKENS):
        # A long stretch holds any few common words somewhere: trust only its edges, and phrases.
        blocks = [
            block
            for block in blocks
            if block.size >= _PHRASE_TOKENS
            or max(block.a, block.b) <= 1
            or max(len(theirs) - block.a, len(own) - block.b) - block.size <= 1
        ]
    if shorter > 2 * _RESPELT_TOKENS and 2 * sum(block.size for block in blocks) < shorter:
        return [gap]  # Unrelated texts share commas and articles too.
    parts = []
    token, own_token = gap.first, gap.own_first
    for block in blocks:
        part = Gap(token, gap.first + block.a, own_token, gap.own_first + block.b)
        if reference.between(part.first, part.stop) != text.between(part.own_first, part.own_stop):
            parts.append(part)
        token, own_token = part.stop + block.size, part.own_stop + block.size
    return parts


def _with_doubled_marks(reference: Text, text: Text, gaps: list[Gap]) -> list[Gap]:
    """`etc. .` against `etc .` is a word respelt, not a full stop added to a word joined up."""
    widened: list[Gap] = []
    for gap in gaps:
        first, stop, own_first, own_stop = gap
        previous = widened[-1] if widened else Gap(0, 0, 0, 0)
        wider = Gap(stop - 2, stop, own_stop - 2, own_stop)
        has_room = wider.first >= previous.stop and wider.own_first >= previous.own_stop
        if has_room and stop - first + own_stop - own_first == 1:
            pairs = reference.tokens(stop - 2, stop), text.tokens(own_stop - 2, own_stop)
            (word, mark), doubled = pairs if first == stop else pairs[::-1]
            gap = wider if doubled == [word + mark, mark] else gap
        widened.append(gap)
    return widened


def _slid_to_sentences(reference: Text, text: Text, gaps: list[Gap]) -> list[Gap]:
    """Move a one-sided gap back to a sentence break, where the words allow either place.

    Without `The cat sat.` before `The dog ran.`, a greedy match takes the wrong `The`.
    """
    slid: list[Gap] = []
    for gap in gaps:
        previous = slid[-1] if slid else Gap(0, 0, 0, 0)
        room = min(gap.first - previous.stop, gap.own_first - previous.own_stop, _MAX_SLIDE)
        back = 0
        # One text simply ends. In a repetitive one, its last words would fit anywhere.
        if (gap.stop, gap.own_stop) == (reference.n_tokens, text.n_tokens):
            room = 0
        if gap.own_first == gap.own_stop:
            back = _slide(reference, gap.first, gap.stop, text, gap.own_first, room)
        elif gap.first == gap.stop:
            back = _slide(text, gap.own_first, gap.own_stop, reference, gap.first, room)
        slid.append(Gap(*(edge - back for edge in gap)))
    return slid


def _slide(longer: Text, first: int, stop: int, shorter: Text, at: int, room: int) -> int:
    for back in range(room + 1):
        if longer.opens_sentence[first - back] and longer.opens_sentence[stop - back]:
            return back
        if back == room:
            break
        token = shorter.between(at - back - 1, at - back)
        if any(token != longer.between(end - back - 1, end - back) for end in (first, stop)):
            break
    return 0
