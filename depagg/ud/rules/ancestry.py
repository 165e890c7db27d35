"""Which words are above which, and which punctuation crosses other arcs."""

import numpy as np

from depagg.arrays import Bools, Ints, offsets, ranges, run_starts

_PAIRS_AT_ONCE = 1 << 18


class Ancestry:
    """Ancestors at distances 1, 2, 4 and so on. Word N stands above all the roots."""

    def __init__(self, head: Ints) -> None:
        top = len(head)
        self._jumps = [np.append(np.where(head < 0, top, head), top)]
        self._depth = np.append(np.ones(top, dtype=np.int32), np.int32(0))
        below = -1
        while (left := np.count_nonzero((jump := self._jumps[-1]) != top)) not in (0, below):
            self._depth += self._depth.take(jump)
            self._jumps.append(jump.take(jump))
            below = int(left)
        self.rootless: Bools = self._jumps[-1][:-1] != top

    def in_cycles(self) -> Ints:
        """The words that are their own ancestors."""
        step, words = self._jumps[0], np.flatnonzero(self.rootless)
        while len(words) and len(reached := np.unique(step[words])) < len(words):
            words, step = reached, step.take(step)
        return words

    def dominates(self, upper: Ints, lower: Ints) -> Bools:
        """Whether each of `upper` is its word in `lower`, or above it."""
        rise = np.maximum(self._depth[lower] - self._depth[upper], 0)
        for bit, jump in enumerate(self._jumps):
            lower = np.where(rise >> bit & 1, jump[lower], lower)
        same: Bools = lower == upper
        return same


def crossing_punctuation(head: Ints, marks: Ints, ancestry: Ancestry) -> tuple[Ints, Ints]:
    """The marks whose arcs cross another, each with a word whose arc it crosses.

    The words that a mark's arc passes over must be below its head, and have no arc past the mark.
    """
    marks = marks[np.abs(head[marks] - marks) > 1]
    anchor, words = head[marks], np.arange(len(head))
    start, stop = np.minimum(marks, anchor) + 1, np.maximum(marks, anchor)
    # Each word's furthest arcs, as their far ends and then their dependents. A root's ends at -1.
    own, parent = head.astype(np.int64) << 32 | words, np.where(head < 0, words, head)
    leftmost, rightmost = own.copy(), own
    np.minimum.at(leftmost, parent, words << 32 | words)
    np.maximum.at(rightmost, parent, words << 32 | words)
    left, right = _least(leftmost, start, stop), -_least(-rightmost, start, stop)
    out_left, out_right = left >> 32 < start - 1, right >> 32 > stop
    opens = marks < anchor
    crossed = np.where(opens, left, right) & 0xFFFFFFFF
    crosses = np.where(opens, out_left, out_right)
    # An arc may leave past the mark's head, if it comes back to that head.
    doubtful = np.flatnonzero((out_left | out_right) & ~crosses)
    batch = offsets((stop - start)[doubtful])[:-1] // _PAIRS_AT_ONCE
    for some in np.split(doubtful, np.flatnonzero(run_starts(batch))[1:]):
        size = stop[some] - start[some]
        inner, at = ranges(start[some], size), np.repeat(some, size)
        leaves = (head[inner] < start[at] - 1) | (head[inner] > stop[at])
        inner, at = inner[leaves], at[leaves]
        strays = np.flatnonzero(~ancestry.dominates(anchor[at], inner))
        strays = strays[run_starts(at[strays])]
        crosses[at[strays]], crossed[at[strays]] = True, inner[strays]
    return marks[crosses], crossed[crosses]


def _least(values: Ints, start: Ints, stop: Ints) -> Ints:
    """The minimum of each non-empty range of values, in time n log n."""
    least, level = np.empty_like(start), np.frexp(stop - start)[1] - 1
    for bits in range(level.max(initial=-1) + 1):
        at, width = np.flatnonzero(level == bits), 1 << bits
        least[at] = np.minimum(values[start[at]], values[stop[at] - width])
        values = np.minimum(values[:-width], values[width:])
    return least
