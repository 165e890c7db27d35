"""Where one file's tokens lie in a reference text, also where the characters differ."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from depagg.align.text import Text
from depagg.arrays import Bools, Ints

NOWHERE = -1
# Up to this many differing tokens between matches are taken for the same words, respelt.
_RESPELT_TOKENS = 5
_PHRASE_TOKENS = 3
_MAX_EDIT_CELLS = 25_000_000
_MAX_SLIDE = 100

# How far ahead to look after a mismatch, and how long a match must be to be believed there:
# the further away, the likelier that a short one is a repeated phrase.
_SEARCHES = ((48, 8), (256, 16), (2048, 32), (16_384, 64))
_FAR_MATCH = 96
# With nothing better anywhere, a shorter match will do; the shortest only near a text's end.
_MATCH_SIZES = (_FAR_MATCH, 32, 16, 8)
_NEAR_THE_END = 256
# A shorter match, with other text before it on both sides, may be chance.
_PHRASE = 24


class Run(NamedTuple):
    """`a[a_start : a_start + size] == b[b_start : b_start + size]`."""

    a_start: int
    b_start: int
    size: int


class Gap(NamedTuple):
    """The reference's tokens `first:stop` differ from the file's `file_first:file_stop`."""

    first: int
    stop: int
    file_first: int
    file_stop: int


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
    """Diff a text against the reference, and return where each of its tokens lies there."""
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
        shift[gap.file_stop] += growth - (text.edges[gap.file_stop] - text.edges[gap.file_first])
    shift = np.cumsum(shift[:-1])
    start, end = start + shift, end + shift
    for first, stop, file_first, file_stop in gaps:
        tokens, sizes = slice(file_first, file_stop), (stop - first, file_stop - file_first)
        if not min(sizes) or max(sizes) > _RESPELT_TOKENS:
            start[tokens], end[tokens], exact[tokens] = NOWHERE, NOWHERE, False
        elif sizes[0] == sizes[1]:
            start[tokens], end[tokens] = (
                reference.edges[first:stop],
                reference.edges[first + 1 : stop + 1],
            )
        else:
            start[tokens], end[tokens], exact[tokens] = (
                reference.edges[first],
                reference.edges[stop],
                False,
            )
    return Placement(start, end, exact, tuple(gaps))


def _gaps(reference: Text, text: Text) -> Iterator[Gap]:
    """Yield the gaps between common substrings, widened to token boundaries in both texts."""
    token = file_token = 0
    for run in common_runs(reference.chars, text.chars):
        if shared := _whole_tokens(reference.edges, text.edges, run):
            yield Gap(token, shared.first, file_token, shared.file_first)
            token, file_token = shared.stop, shared.file_stop
    yield Gap(token, reference.n_tokens, file_token, text.n_tokens)


def _whole_tokens(a: list[int], b: list[int], run: Run) -> Gap | None:
    """Return the token ranges of a common run, trimmed to boundaries in both `a` and `b`."""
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
    if reference.between(gap.first, gap.stop) == text.between(gap.file_first, gap.file_stop):
        return []
    theirs, ours = reference.tokens(gap.first, gap.stop), text.tokens(gap.file_first, gap.file_stop)
    if not 1 < len(theirs) * len(ours) <= _MAX_EDIT_CELLS:
        return [gap]
    from rapidfuzz.distance import Indel

    number = {token: at for at, token in enumerate(dict.fromkeys(theirs + ours))}
    edits = Indel.editops([number[token] for token in theirs], [number[token] for token in ours])
    blocks = edits.as_matching_blocks()
    shorter, longer = sorted((len(theirs), len(ours)))
    if longer > 2 * (shorter + _RESPELT_TOKENS):
        # A long stretch holds any few common words somewhere: trust only its edges, and phrases.
        blocks = [
            block
            for block in blocks
            if block.size >= _PHRASE_TOKENS
            or max(block.a, block.b) <= 1
            or max(len(theirs) - block.a, len(ours) - block.b) - block.size <= 1
        ]
    if shorter > 2 * _RESPELT_TOKENS and 2 * sum(block.size for block in blocks) < shorter:
        return [gap]  # Unrelated texts share commas and articles too.
    parts = []
    token, file_token = gap.first, gap.file_first
    for block in blocks:
        part = Gap(token, gap.first + block.a, file_token, gap.file_first + block.b)
        if reference.between(part.first, part.stop) != text.between(
            part.file_first, part.file_stop
        ):
            parts.append(part)
        token, file_token = part.stop + block.size, part.file_stop + block.size
    return parts


def _with_doubled_marks(reference: Text, text: Text, gaps: list[Gap]) -> list[Gap]:
    """Widen the gap between `etc. .` and `etc .` to both tokens, so that they pair one to one."""
    widened: list[Gap] = []
    for gap in gaps:
        first, stop, file_first, file_stop = gap
        previous = widened[-1] if widened else Gap(0, 0, 0, 0)
        wider = Gap(stop - 2, stop, file_stop - 2, file_stop)
        has_room = wider.first >= previous.stop and wider.file_first >= previous.file_stop
        if has_room and stop - first + file_stop - file_first == 1:
            pairs = reference.tokens(stop - 2, stop), text.tokens(file_stop - 2, file_stop)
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
        room = min(gap.first - previous.stop, gap.file_first - previous.file_stop, _MAX_SLIDE)
        back = 0
        # One text simply ends. In a repetitive one, its last words would fit anywhere.
        if (gap.stop, gap.file_stop) == (reference.n_tokens, text.n_tokens):
            room = 0
        if gap.file_first == gap.file_stop:
            back = _slide(reference, gap.first, gap.stop, text, gap.file_first, room)
        elif gap.first == gap.stop:
            back = _slide(text, gap.file_first, gap.file_stop, reference, gap.first, room)
        slid.append(Gap(*(edge - back for edge in gap)))
    return slid


def _slide(longer: Text, first: int, stop: int, shorter: Text, at: int, room: int) -> int:
    """Return how many tokens back, up to `room`, a gap spans whole sentences; else 0."""
    for back in range(room + 1):
        if longer.opens_sentence[first - back] and longer.opens_sentence[stop - back]:
            return back
        if back == room:
            break
        token = shorter.between(at - back - 1, at - back)
        if any(token != longer.between(end - back - 1, end - back) for end in (first, stop)):
            break
    return 0


def common_runs(a: str, b: str) -> list[Run]:
    """Return the substrings that two texts share, in order and in about linear time.

    After each mismatch it resumes at the nearest match.
    """
    runs = []
    i = j = 0
    # A size that the rest of the texts do not share is never sought again, which keeps this linear.
    for longest in _MATCH_SIZES:
        if longest < 32 and min(len(a) - i, len(b) - j) >= _NEAR_THE_END:
            break
        while True:
            if size := common_prefix(a, i, b, j):
                runs.append(Run(i, j, size))
            i, j = i + size, j + size
            resume = _resynchronise(a, i, b, j, longest)
            if resume is None:
                break
            i, j = resume
    return runs


def common_prefix(a: str, i: int, b: str, j: int) -> int:
    """Return the length of the common prefix of `a[i:]` and `b[j:]`."""
    limit = min(len(a) - i, len(b) - j)
    size, step, growing = 0, 16, True
    while step:
        end = size + step
        if end <= limit and a[i + size : i + end] == b[j + size : j + end]:
            size = end
            step = step * 2 if growing else step // 2
        else:
            step, growing = step // 2, False
    return size


def _resynchronise(a: str, i: int, b: str, j: int, longest: int) -> tuple[int, int] | None:
    """Return the offsets of the nearest match from `i` and `j` on, or None.

    The further away a match is, the longer it must be, up to `longest` characters.
    """
    shorter, longer = sorted((len(a) - i, len(b) - j))
    searches = [search for search in _SEARCHES if search[0] < longer]
    reach = _SEARCHES[-1][0]
    while (reach := reach * 4) < longer:
        searches.append((reach, _FAR_MATCH))
    for reach, believable in [*searches, (longer, _FAR_MATCH)]:
        size = min(believable, longest)
        if size <= shorter and (found := _nearest_match(a, i, b, j, reach, size)):
            x, y = found
            while x > i and y > j and a[x - 1] == b[y - 1]:
                x, y = x - 1, y - 1
            is_weak = min(x - i, y - j) >= _PHRASE // 2 and common_prefix(a, x, b, y) < _PHRASE
            return (is_weak and _past_a_gap(a, i, b, j)) or (x, y)
    return None


def _past_a_gap(a: str, i: int, b: str, j: int) -> tuple[int, int] | None:
    """Return where the texts match again if only one of them has extra text here, or None."""
    reach = _SEARCHES[-1][0]
    if i + _PHRASE <= len(a) and (y := b.find(a[i : i + _PHRASE], j, j + reach)) >= 0:
        return i, y
    if j + _PHRASE <= len(b) and (x := a.find(b[j : j + _PHRASE], i, i + reach)) >= 0:
        return x, j
    return None


def _nearest_match(a: str, i: int, b: str, j: int, reach: int, size: int) -> tuple[int, int] | None:
    """Return the offsets of the nearest common substring of `size` characters within `reach`."""
    # Probing b at every few places is enough: a is tried at all of them.
    last = min(j + reach, len(b) - size)
    probes = {b[y : y + size]: y for y in reversed(range(j, last + 1, max(1, size // 8)))}
    best, best_cost = None, 2 * reach + 1
    for x in range(i, min(i + reach, len(a) - size) + 1):
        if x - i >= best_cost:
            break
        y = probes.get(a[x : x + size])
        if y is not None and x - i + y - j < best_cost:
            best, best_cost = (x, y), x - i + y - j
    return best
