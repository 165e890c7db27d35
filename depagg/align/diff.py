"""Find the substrings that two long texts share, in about linear time."""

from typing import NamedTuple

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


def common_runs(a: str, b: str) -> list[Run]:
    """Return the common substrings in order, resuming after each mismatch at the nearest match."""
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
