"""Many byte strings at once, held as places in one buffer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Bools, Bytes, Hashes, Ints, combine, numbered, offsets, ranges

# Every buffer ends in this much padding, so that a fixed-width load never runs off it.
_BLOCK = 32
PADDING = bytes(_BLOCK + 1)
_KEEP_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], dtype=np.uint64)
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_MAX_DIGITS = 9
_LONG_STRING = 48
# Picking one string out of a buffer takes as long as copying this many bytes of it.
_BYTES_PER_PICK = 100


def padded(*parts: bytes) -> Bytes:
    return np.frombuffer(b"".join([*parts, PADDING]), dtype=np.uint8)


def _blocks(buffer: Bytes, width: int = _BLOCK) -> NDArray[np.void]:
    """A view whose item i is the block of bytes that starts at byte i."""
    return np.ndarray((len(buffer) - width + 1,), f"V{width}", buffer, strides=(1,))


def _loads(buffer: Bytes, start: Ints, width: int) -> Hashes:
    """(n, width / 8) the bytes at each start. A wide load costs no more than a narrow one."""
    return _blocks(buffer, width)[start].view("<u8").reshape(-1, width // 8)


@dataclass(frozen=True)
class Spans:
    """The strings `buffer[start[i]:end[i]]`."""

    buffer: Bytes
    start: Ints
    end: Ints

    @classmethod
    def of(cls, strings: Iterable[bytes]) -> "Spans":
        strings = list(strings)
        bounds = offsets(np.fromiter(map(len, strings), np.int64, len(strings)))
        return cls(padded(b"".join(strings)), bounds[:-1], bounds[1:])

    @classmethod
    def of_lines(cls, lines: Sequence[str]) -> "Spans":
        """Return these strings in UTF-8. None may hold a newline."""
        buffer = padded("\n".join([*lines, ""]).encode())
        end = np.flatnonzero(buffer == ord("\n"))
        assert len(end) == len(lines)
        return cls(buffer, np.append(0, end + 1)[:-1], end)

    def __getattr__(self, name: str):  # type: ignore[no-untyped-def] # TRANSITION: what only Column has
        if name.startswith("_") or name in ("buffer", "start", "end"):
            raise AttributeError(name)
        from depagg.conll.column import Column

        return getattr(Column.of_spans(self), name)

    @classmethod
    def repeated(cls, string: bytes, times: int) -> "Spans":
        return cls(padded(string), np.zeros(times, np.int64), np.full(times, len(string)))

    @classmethod
    def chain(cls, parts: Sequence["Spans"]) -> "Spans":
        """One after another. Parts that share a buffer cost no copy of it."""
        buffer, moved = one_buffer(parts)
        start = np.concatenate([part.start for part in moved])
        return cls(buffer, start, np.concatenate([part.end for part in moved]))

    @classmethod
    def zip(cls, parts: Sequence["Spans"]) -> "Spans":
        """The first string of each part, then the second of each, and so on."""
        chained, shape = cls.chain(parts), (len(parts), len(parts[0]))
        start, end = (edge.reshape(shape).T.ravel() for edge in (chained.start, chained.end))
        return cls(chained.buffer, start, end)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, index: Ints | Bools | slice) -> "Spans":
        if isinstance(index, int | np.integer):  # TRANSITION
            return self.at(index).decode() or "_"
        return Spans(self.buffer, self.start[index], self.end[index])

    def at(self, index: int) -> bytes:
        return self.buffer[self.start[index] : self.end[index]].tobytes()

    @cached_property
    def length(self) -> Ints:
        return self.end - self.start

    def joined(self) -> bytes:
        return self.copied(self.length).tobytes()

    def separated(self, separator: bytes) -> bytes:
        """The strings, each followed by a one-byte separator."""
        text = self.copied(self.length + 1)
        text[np.cumsum(self.length + 1) - 1] = separator[0]
        return text.tobytes()

    def copied(self, size: Ints) -> Bytes:
        """`size` bytes from the start of each string, end to end.

        Bytes move a block at a time, in order, so each block's excess is overwritten by the next.
        """
        place = offsets(size)
        text = np.empty(place[-1] + _BLOCK, dtype=np.uint8)
        source, target = _blocks(self.buffer), _blocks(text)
        target[place[:-1]] = source[self.start]
        if len(longer := np.flatnonzero(size > _BLOCK)):
            # The further blocks come last, so none may reach past its string's end.
            further = (size[longer] - 1) // _BLOCK
            longer = np.repeat(longer, further)
            step = np.minimum(
                _BLOCK * ranges(np.ones_like(further), further), size[longer] - _BLOCK
            )
            target[place[longer] + step] = source[self.start[longer] + step]
        return text[:-_BLOCK]

    def compact(self) -> "Spans":
        """The same strings in a buffer of their own, which is cheaper to chain than a large one."""
        return self.grouped(np.arange(len(self) + 1))

    def grouped(self, bounds: Ints) -> "Spans":
        """Join each run of strings with these bounds into one string."""
        edges = offsets(self.length)[bounds]
        return Spans(padded(self.joined()), edges[:-1], edges[1:])

    def after(self, prefix: bytes) -> "Spans":
        """Each string with a prefix before it."""
        parts = Spans.zip([Spans.repeated(prefix, len(self)), self])
        return parts.grouped(2 * np.arange(len(self) + 1))

    def tolist(self) -> list[bytes]:
        data, bounds = self.joined(), offsets(self.length).tolist()
        return [data[start:end] for start, end in pairwise(bounds)]

    def strings(self) -> list[str]:
        """As text. None may hold a newline."""
        return self.separated(b"\n").decode().split("\n")[:-1]

    def replaced(self, where: Ints, others: "Spans") -> "Spans":
        """These strings, with `others` in the places `where`."""
        if (
            isinstance(others, str) or not hasattr(where, "dtype") or where.dtype == bool
        ):  # TRANSITION
            return self.__getattr__("replaced")(where, others)
        if not len(where):
            return self
        index = np.arange(len(self))
        index[where] = len(self) + np.arange(len(where))
        return Spans.chain([self, others])[index]

    def only(self, kept: Bools) -> "Spans":
        """These strings, emptied where not `kept`."""
        return Spans(self.buffer, self.start, np.where(kept, self.end, self.start))

    @cached_property
    def blank(self) -> Bools:
        """Mark the strings that are empty or `_`."""
        blank: Bools = self.length <= (self.buffer.take(self.start) == ord("_"))
        return blank

    def prefixes(self, size: int) -> "Spans":
        return Spans(self.buffer, self.start, np.minimum(self.end, self.start + size))

    def equal(self, string: bytes) -> Bools:
        """Mark the strings that are this one, which is not blank."""
        marked: Bools = self.length == len(string)
        marked[marked] = self[marked].hashes == hash_of(string)
        return marked

    @cached_property
    def hashes(self) -> Hashes:
        """A 64-bit stand-in for each string, the same in every run. Empty counts as `_`."""
        width = 8 if self.length.max(initial=0) <= 8 else 16
        loaded = _loads(self.buffer, self.start, width)
        hashes = loaded[:, 0] & _KEEP_BYTES.take(self.length, mode="clip")
        hashes[self.length == 0] = ord("_")
        longer = rows = np.flatnonzero(self.length > 8)
        loaded_at = 0
        for done in range(8, _LONG_STRING, 8):
            if not len(longer):
                return hashes
            if done == loaded_at + width:
                loaded = _loads(self.buffer, self.start[longer] + done, _BLOCK)
                loaded_at, width, rows = done, _BLOCK, np.arange(len(longer))
            left = self.length[longer] - done
            mixed = hashes[longer] * _MULTIPLIER
            mixed ^= mixed >> np.uint64(32)
            mixed *= _MULTIPLIER
            mixed += loaded[:, (done - loaded_at) // 8][rows] & _KEEP_BYTES.take(left, mode="clip")
            hashes[longer] = mixed
            going = np.flatnonzero(left > 8)
            longer, rows = longer[going], rows[going]
        if len(longer):
            # The rest of the few long strings goes in one step, not one per eight bytes.
            steps = (self.length[longer] - _LONG_STRING + 7) // 8
            done_at = _LONG_STRING + 8 * ranges(np.zeros_like(steps), steps)
            string = np.repeat(longer, steps)
            left = np.minimum(self.length[string] - done_at, 8)
            loaded = _loads(self.buffer, self.start[string] + done_at, 8)
            pieces = combine(loaded[:, 0] & _KEEP_BYTES[left], done_at)
            hashes[longer] += np.add.reduceat(pieces, offsets(steps)[:-1])
        return hashes

    def distinct(self) -> tuple[list[str], Ints]:
        """The different strings, and which of them each string is."""
        example, which = numbered(self.hashes)
        return [string or "_" for string in self[example].strings()], which

    def leading_number(self) -> tuple[Ints, Ints]:
        """The number that each string starts with, or -1, and where its digits stop."""
        first, second = (self.buffer[at:].take(self.start) - np.uint8(ord("0")) for at in (0, 1))
        one = (first < 10) & (self.length > 0)
        two = one & (second < 10) & (self.length > 1)
        value = ((first + two * (9 * first + second) + 1) * one).astype(np.int64) - 1
        stop = self.start + (one.view(np.uint8) + two)
        rows = np.flatnonzero(two & (self.length > 2))
        for _ in range(_MAX_DIGITS - 2):
            if not len(rows):
                break
            digit = self.buffer[stop[rows]] - np.uint8(ord("0"))
            going = (digit < 10) & (stop[rows] < self.end[rows])
            rows = rows[going]
            value[rows] = value[rows] * 10 + digit[going]
            stop[rows] += 1
        return value, stop


@cache
def hash_of(string: bytes) -> np.uint64:
    return np.uint64(Spans.of([string]).hashes[0])


def numerals(numbers: Ints, pattern: bytes = b"%d") -> Spans:
    """Small non-negative numbers, spelt out."""
    return _numeral_table(int(numbers.max(initial=0)).bit_length(), pattern)[numbers]


@cache
def _numeral_table(bits: int, pattern: bytes) -> Spans:
    return Spans.of(pattern % number for number in range(1 << bits))


def one_buffer(parts: Sequence[Spans]) -> tuple[Bytes, Sequence[Spans]]:
    """A buffer that holds all the parts, and the parts as places in it."""
    picks: Counter[int] = Counter()
    for part in parts:
        picks[id(part.buffer)] += len(part)
    if len(+picks) <= 1:
        return max(parts, key=len).buffer, parts
    parts = [
        part.compact() if len(part.buffer) > _BYTES_PER_PICK * picks[id(part.buffer)] else part
        for part in parts
    ]
    buffers = {id(part.buffer): part.buffer for part in parts}
    starts = offsets(np.array([len(buffer) for buffer in buffers.values()])).tolist()
    shift, buffer = dict(zip(buffers, starts, strict=False)), np.concatenate([*buffers.values()])
    moved = [(part, shift[id(part.buffer)]) for part in parts]
    return buffer, [Spans(buffer, part.start + by, part.end + by) for part, by in moved]
