"""The state of matching one file against the pivot, and the evidence from the other files."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from depagg.align.sentences.ids import SharedIds
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS, Sentences

UNPLACED = -1
_FEW_MOVES = 10

# Whether a fragment and a place in the pivot have the same neighbours in their files.
AreNear = Callable[[int, int], bool]


class Fragments(NamedTuple):
    """The sentences of one file, or parts of them, that take part in a round of matching."""

    text: Sentences
    origin: list[int]  # where each starts in the file's own text
    is_whole: list[bool]

    @classmethod
    def of(cls, text: Sentences) -> "Fragments":
        return cls(text, text.edges[:-1], [True] * len(text))

    def only(self, kept: Sequence[int]) -> "Fragments":
        """Return the fragments with these indexes."""
        text = Sentences.of([self.text[at] for at in kept], [self.text.ids[at] for at in kept])
        return Fragments(text, [self.origin[at] for at in kept], [self.is_whole[at] for at in kept])

    def rejoined(self, whole: Sentences) -> "Fragments":
        """Join the neighbouring parts of each split sentence. `whole` is the file's full text."""
        if all(self.is_whole):
            return self
        firsts = [
            at
            for at, origin in enumerate(self.origin)
            if not at or whole.is_break(origin) or not self.is_unbroken(at - 1, at)
        ]
        edges = [*(self.text.edges[at] for at in firsts), len(self.text.chars)]
        origin = [self.origin[at] for at in firsts]
        spans = [
            (at, at + high - low) for at, (low, high) in zip(origin, pairwise(edges), strict=True)
        ]
        is_whole = [whole.is_break(start) and whole.is_break(stop) for start, stop in spans]
        text = Sentences(self.text.chars, edges, [whole.id_from(start) for start in origin])
        return Fragments(text, origin, is_whole)

    def is_unbroken(self, first: int, last: int) -> bool:
        """Whether the fragments `first` to `last` are contiguous in their file."""
        edges = self.text.edges
        return self.origin[last] - self.origin[first] == edges[last] - edges[first]


class Matching:
    """A partial alignment of one file's fragments to the pivot.

    Fragment `i` is placed on the pivot's characters `start[i]:stop[i]`, or is UNPLACED. No two
    fragments overlap. A character that none covers is *free*.
    """

    def __init__(self, fragments: Fragments, pivot: Fragments, ids: SharedIds) -> None:
        self.fragments, self.pivot_fragments, self.pivot = fragments, pivot, pivot.text
        self.start = [UNPLACED] * len(fragments.text)
        self.stop = [UNPLACED] * len(fragments.text)
        self.covered = bytearray(len(pivot.text.chars))
        self.ids = ids
        # Both files are among those that share IDs; or at least most of their matches agree in ID.
        self.shares_ids = self.trusts_ids = False
        # Past this place in the file, a sentence may be a retry that was given a new ID.
        self.ids_agree_until = 0
        self.n_moved = self.n_unique_moved = 0

    @property
    def text(self) -> Sentences:
        return self.fragments.text

    @property
    def is_shuffled(self) -> bool:
        """Whether so many fragments were found out of order that order is no evidence."""
        return self.n_moved > max(len(self.start) // 10, _FEW_MOVES)

    @cached_property
    def may_move_copies(self) -> bool:
        """Whether a repeated sentence out of place is likelier one move than two omissions.

        The rates of both are taken from the unique sentences, when this is first asked.
        """
        repeated = self.ids.repeated
        n_extra = sum(self.text[at] not in repeated for at in self.unplaced())
        n_lacking = sum(text not in repeated for text in self.free_sentences().values())
        return n_extra * n_lacking <= self.n_unique_moved * len(self.start)

    def unplaced(self) -> list[int]:
        if UNPLACED not in self.start:
            return []
        return [fragment for fragment, start in enumerate(self.start) if start == UNPLACED]

    def is_placed(self, fragment: int) -> bool:
        return 0 <= fragment < len(self.start) and self.start[fragment] != UNPLACED

    def is_free(self, start: int, stop: int) -> bool:
        return start >= 0 and stop <= len(self.covered) and self.covered.find(1, start, stop) < 0

    def is_edge(self, place: int) -> bool:
        """Whether a sentence of the pivot, or a free span, starts or ends at `place`."""
        return self.pivot.is_break(place) or self.covered[place - 1] != self.covered[place]

    def free_until(self, start: int, limit: int) -> int:
        """Return where the free span that begins at `start` ends, or `limit` if that is sooner."""
        found = self.covered.find(1, start, limit)
        return min(limit, len(self.covered)) if found < 0 else found

    def free_since(self, stop: int, limit: int) -> int:
        """Return where the free span that ends at `stop` begins, or `limit` if that is later."""
        return max(self.covered.rfind(1, max(limit, 0), stop) + 1, limit, 0)

    def free_spans(self) -> Iterator[tuple[int, int]]:
        """Yield the start and stop of each free span of the pivot."""
        stop = 0
        while (start := self.covered.find(0, stop)) >= 0:
            stop = self.free_until(start, len(self.covered))
            yield start, stop

    def free_sentences(self) -> dict[int, str]:
        """Return the text of each free sentence of the pivot, or free part of one, by offset."""
        free = {}
        for start, stop in self.free_spans():
            edges = sorted({start, *self.pivot.breaks_within(start, stop), stop})
            free.update({low: self.pivot.chars[low:high] for low, high in pairwise(edges)})
        return free

    def place(self, fragment: int, start: int, stop: int) -> None:
        self.start[fragment], self.stop[fragment] = start, stop
        self.covered[start:stop] = b"\1" * (stop - start)

    def place_run(self, first: int, stop: int, start: int) -> None:
        """Place the fragments `first:stop` one after another, letter for letter."""
        shift = start - self.text.edges[first]
        edges = [edge + shift for edge in self.text.edges[first : stop + 1]]
        self.start[first:stop], self.stop[first:stop] = edges[:-1], edges[1:]
        self.covered[start : edges[-1]] = b"\1" * (edges[-1] - start)

    def release(self, fragment: int) -> None:
        """Unplace a fragment, which frees its characters."""
        start, stop = self.start[fragment], self.stop[fragment]
        self.covered[start:stop] = bytes(stop - start)
        self.start[fragment] = self.stop[fragment] = UNPLACED

    def is_repeated(self, fragment: int) -> bool:
        """Whether either file has this text more than once."""
        text = self.text[fragment]
        return len(self.text.starts[text]) > 1 or len(self.pivot.starts.get(text, ())) > 1

    def ids_differ(self, fragment: int, start: int, stop: int) -> bool:
        """Whether trusted IDs say that the fragment is not the pivot's sentence at `start:stop`."""
        name, pivot = self.text.ids[fragment], self.pivot_fragments.text
        if not (name and self.trusts_ids):
            return False
        if self.fragments.is_whole[fragment] and (pivot_name := pivot.id_at(start, stop)):
            return name != pivot_name
        other = pivot.id_from(start)
        return self.shares_ids and self.ids.are_distinct(name, other, self.text[fragment])

    def split(self, cuts: Mapping[int, Sequence[int]]) -> None:
        """Split unplaced fragments. `cuts` maps each one to offsets within it."""
        old, rows = self.fragments, []
        for at, (edge, origin) in enumerate(zip(old.text.edges, old.origin, strict=False)):
            name = old.text.ids[at]
            if at in cuts:
                rows += [
                    (edge + cut, origin + cut, "" if cut else name, False, UNPLACED, UNPLACED)
                    for cut in (0, *cuts[at])
                ]
            else:
                place = self.start[at], self.stop[at]
                rows.append((edge, origin, name, old.is_whole[at], *place))
        edges, origins, ids, is_whole, self.start, self.stop = map(list, zip(*rows, strict=True))
        text = Sentences(old.text.chars, [*edges, len(old.text.chars)], ids)
        self.fragments = Fragments(text, origins, is_whole)


class Leftovers:
    """A file's fragments that did not match in order, and the gap in the pivot where each lies."""

    def __init__(self, matching: Matching) -> None:
        self._covered = bytes(matching.covered)
        left = matching.unplaced()
        self._fragments, self._left = matching.fragments, left
        self._matched: set[int] = set()
        self._origin = [matching.fragments.origin[at] for at in left]
        self._after, self._before = [0] * len(left), [len(matching.covered)] * len(left)
        for at, fragment in enumerate(left):
            if fragment:
                is_first = matching.is_placed(fragment - 1)
                self._after[at] = matching.stop[fragment - 1] if is_first else self._after[at - 1]
        for at, fragment in reversed(list(enumerate(left))):
            if fragment + 1 < len(matching.start):
                is_last = matching.is_placed(fragment + 1)
                self._before[at] = matching.start[fragment + 1] if is_last else self._before[at + 1]

    def __bool__(self) -> bool:
        return bool(self._left)

    @cached_property
    def _text(self) -> Sentences:
        texts = ["" if at in self._matched else self._fragments.text[at] for at in self._left]
        return Sentences.of(texts, [""] * len(texts))

    def note(self, matching: Matching) -> None:
        """Drop the fragments that were placed since. None may have been split meanwhile."""
        self._covered = bytes(matching.covered)
        self._matched = set(filter(matching.is_placed, self._left))

    def gap(self, origin: int) -> tuple[int, int]:
        """Return the pivot's span between the matches around the file's offset `origin`."""
        at = max(bisect_right(self._origin, origin) - 1, 0)
        return (self._after[at], self._before[at]) if self._left else (0, len(self._covered))

    def has_both(self, text: str, gap: tuple[int, int], place: int) -> bool:
        """Whether this file covers the pivot's `place`, and also has `text` left within `gap`."""
        if not self._covered[place]:
            return False
        first, stop = bisect_left(self._before, gap[0]), bisect_right(self._after, gap[1])
        edges = self._text.edges
        return first < stop and self._text.chars.find(text, edges[first], edges[stop]) >= 0


@dataclass(frozen=True)
class Evidence:
    """The other files' leftovers, which can show that two similar sentences are distinct."""

    leftovers: Leftovers  # of the file that is being placed
    others: Sequence[Leftovers]
    # For a later pivot: whether two places lie in the same gap of the first.
    are_near: AreNear | None = None
    # After all exact matches: what each other file has of the pivot, and the texts it has left.
    unmatched: Sequence[tuple[bytes, frozenset[str]]] = ()

    def have_unmatched(self, text: str) -> bool:
        """Whether another file has this text, and found no exact match for it."""
        return any(text in texts for _, texts in self.unmatched)

    def tell_apart(self, matching: Matching, fragment: int, start: int, stop: int) -> bool:
        """Whether the fragment and the pivot's `start:stop` are two sentences, though alike.

        They are if another file has both, or if they are distant copies in a file without moves.
        """
        text, gap = matching.text[fragment], self.leftovers.gap(matching.fragments.origin[fragment])
        is_near = self.are_near(fragment, start) if self.are_near else gap[0] <= start <= gap[1]
        # A long sentence that just one file has twice is likelier a duplicate than a repetition.
        is_repeated = matching.ids.repeated[text] > (len(text) >= DISTINCTIVE_CHARS)
        may_move = is_near or matching.is_shuffled or not is_repeated
        if not (may_move or matching.may_move_copies):
            return True
        if not self.others:
            return False
        place = (start + stop) // 2
        return any(other.has_both(text, gap, place) for other in self.others) or any(
            covered[place] and text in texts for covered, texts in self.unmatched
        )
