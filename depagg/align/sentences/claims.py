"""Where one file's sentences lie on another file's track, as far as that is known."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from depagg.align.sentences.track import Track

UNPLACED = -1
_FEW_MOVES = 10

# Whether a fragment and a place on the track have the same neighbours in their files.
AreNear = Callable[[int, int], bool]


class Fragments(NamedTuple):
    """Sentences of one file that are yet to be placed, and parts of such sentences."""

    text: Track
    origin: list[int]  # where each starts in the file's own text
    is_whole: list[bool]

    @classmethod
    def of(cls, text: Track) -> "Fragments":
        return cls(text, text.edges[:-1], [True] * len(text))

    def only(self, kept: Sequence[int]) -> "Fragments":
        text = Track.of([self.text[at] for at in kept], [self.text.ids[at] for at in kept])
        return Fragments(text, [self.origin[at] for at in kept], [self.is_whole[at] for at in kept])

    def rejoined(self, whole: Track) -> "Fragments":
        """Undo the cuts that led to nothing. `whole` is the file's own text."""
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
        text = Track(self.text.chars, edges, [whole.id_at(*span) for span in spans])
        return Fragments(text, origin, is_whole)

    def is_unbroken(self, first: int, last: int) -> bool:
        """Whether the fragments from `first` to `last` are all that the file has there."""
        edges = self.text.edges
        return self.origin[last] - self.origin[first] == edges[last] - edges[first]


class Claims:
    """Each fragment has the track's characters `start:stop`. No two have the same character."""

    def __init__(self, fragments: Fragments, laid: Fragments, trusts_ids: bool = False) -> None:
        self.fragments, self.laid, self.track = fragments, laid, laid.text
        self.start = [UNPLACED] * len(fragments.text)
        self.stop = [UNPLACED] * len(fragments.text)
        self.taken = bytearray(len(laid.text.chars))
        self.trusts_ids = trusts_ids  # the two files give the same sentence the same ID
        # Past this place in the file, a sentence may be a retry that was given a new ID.
        self.ids_agree_until = 0
        self.n_moved = 0

    @property
    def text(self) -> Track:
        return self.fragments.text

    @property
    def is_shuffled(self) -> bool:
        return self.n_moved > max(len(self.start) // 10, _FEW_MOVES)

    def unplaced(self) -> list[int]:
        if UNPLACED not in self.start:
            return []
        return [fragment for fragment, start in enumerate(self.start) if start == UNPLACED]

    def is_placed(self, fragment: int) -> bool:
        return 0 <= fragment < len(self.start) and self.start[fragment] != UNPLACED

    def is_free(self, start: int, stop: int) -> bool:
        return start >= 0 and stop <= len(self.taken) and self.taken.find(1, start, stop) < 0

    def is_edge(self, place: int) -> bool:
        """Whether a sentence of the track, or a stretch that is free, starts or ends here."""
        return self.track.is_break(place) or self.taken[place - 1] != self.taken[place]

    def free_until(self, start: int, limit: int) -> int:
        found = self.taken.find(1, start, limit)
        return min(limit, len(self.taken)) if found < 0 else found

    def free_since(self, stop: int, limit: int) -> int:
        return max(self.taken.rfind(1, max(limit, 0), stop) + 1, limit, 0)

    def holes(self) -> Iterator[tuple[int, int]]:
        """The stretches of the track that are free."""
        stop = 0
        while (start := self.taken.find(0, stop)) >= 0:
            stop = self.free_until(start, len(self.taken))
            yield start, stop

    def free_sentences(self) -> dict[int, str]:
        """What is free of each of the track's sentences, by where it starts."""
        free = {}
        for start, stop in self.holes():
            edges = sorted({start, *self.track.breaks_within(start, stop), stop})
            free.update({low: self.track.chars[low:high] for low, high in pairwise(edges)})
        return free

    def place(self, fragment: int, start: int, stop: int) -> None:
        self.start[fragment], self.stop[fragment] = start, stop
        self.taken[start:stop] = b"\1" * (stop - start)

    def place_run(self, first: int, stop: int, start: int) -> None:
        """Place the fragments `first:stop` one after another, letter for letter."""
        shift = start - self.text.edges[first]
        edges = [edge + shift for edge in self.text.edges[first : stop + 1]]
        self.start[first:stop], self.stop[first:stop] = edges[:-1], edges[1:]
        self.taken[start : edges[-1]] = b"\1" * (edges[-1] - start)

    def release(self, fragment: int) -> None:
        start, stop = self.start[fragment], self.stop[fragment]
        self.taken[start:stop] = bytes(stop - start)
        self.start[fragment] = self.stop[fragment] = UNPLACED

    def is_repeated(self, fragment: int) -> bool:
        """Whether either file has this text more than once."""
        text = self.text[fragment]
        return len(self.text.starts[text]) > 1 or len(self.track.starts.get(text, ())) > 1

    def ids_differ(self, fragment: int, start: int, stop: int) -> bool:
        own, other = self.text.ids[fragment], self.track.id_at(start, stop)
        return self.trusts_ids and bool(own and other) and own != other

    def split(self, cuts: Mapping[int, Sequence[int]]) -> None:
        """Cut unplaced fragments, each at these offsets into it."""
        old, rows = self.fragments, []
        for at, (edge, origin) in enumerate(zip(old.text.edges, old.origin, strict=False)):
            if at in cuts:
                rows += [
                    (edge + cut, origin + cut, "", False, UNPLACED, UNPLACED)
                    for cut in (0, *cuts[at])
                ]
            else:
                rows.append(
                    (
                        edge,
                        origin,
                        old.text.ids[at],
                        old.is_whole[at],
                        self.start[at],
                        self.stop[at],
                    )
                )
        edges, origins, ids, is_whole, self.start, self.stop = map(list, zip(*rows, strict=True))
        text = Track(old.text.chars, [*edges, len(old.text.chars)], ids)
        self.fragments = Fragments(text, origins, is_whole)


class Surplus:
    """What a file has left over once it is matched in order, and between which matches."""

    def __init__(self, claims: Claims) -> None:
        self._taken = bytes(claims.taken)
        left = claims.unplaced()
        self._fragments, self._left = claims.fragments, left
        self._matched: set[int] = set()
        self._origin = [claims.fragments.origin[at] for at in left]
        self._after, self._before = [0] * len(left), [len(claims.taken)] * len(left)
        for at, fragment in enumerate(left):
            if fragment:
                is_first = claims.is_placed(fragment - 1)
                self._after[at] = claims.stop[fragment - 1] if is_first else self._after[at - 1]
        for at, fragment in reversed(list(enumerate(left))):
            if fragment + 1 < len(claims.start):
                is_last = claims.is_placed(fragment + 1)
                self._before[at] = claims.start[fragment + 1] if is_last else self._before[at + 1]

    def __bool__(self) -> bool:
        return bool(self._left)

    @cached_property
    def _text(self) -> Track:
        texts = ["" if at in self._matched else self._fragments.text[at] for at in self._left]
        return Track.of(texts, [""] * len(texts))

    def note(self, claims: Claims) -> None:
        """What has been matched since, without any cutting, is no longer left over."""
        self._taken = bytes(claims.taken)
        self._matched = set(filter(claims.is_placed, self._left))

    def gap(self, origin: int) -> tuple[int, int]:
        """The stretch of the track within which the file's text at `origin` would belong."""
        at = max(bisect_right(self._origin, origin) - 1, 0)
        return (self._after[at], self._before[at]) if self._left else (0, len(self._taken))

    def has_both(self, text: str, gap: tuple[int, int], place: int) -> bool:
        """Whether this file has the track's `place`, and `text` besides it, within `gap`."""
        if not self._taken[place]:
            return False
        first, stop = bisect_left(self._before, gap[0]), bisect_right(self._after, gap[1])
        edges = self._text.edges
        return first < stop and self._text.chars.find(text, edges[first], edges[stop]) >= 0


@dataclass(frozen=True)
class Witnesses:
    """The other files, which can show that two like sentences are both in the text."""

    own: Surplus
    others: Sequence[Surplus]
    # After all exact matches: what each other file has of the track, and the texts it has left.
    unmatched: Sequence[tuple[bytes, frozenset[str]]] = ()

    def have_unmatched(self, text: str) -> bool:
        return any(text in texts for _, texts in self.unmatched)

    def tell_apart(self, claims: Claims, fragment: int, start: int, stop: int) -> bool:
        if not self.others:
            return False
        text, gap = claims.text[fragment], self.own.gap(claims.fragments.origin[fragment])
        place = (start + stop) // 2
        return any(other.has_both(text, gap, place) for other in self.others) or any(
            taken[place] and text in texts for taken, texts in self.unmatched
        )
