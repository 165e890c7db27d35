"""Many strings at once, as places in one buffer of UTF-8: the form in which files are scanned.

Outside this room, strings are a `Column`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Bools, Bytes, Hashes, Ints, combine, offsets, ranges

# Bytes are copied this many at a time. Every buffer is padded, so that no load runs off its end.
_BLOCK = 32
_PADDING = bytes(_BLOCK + 1)
_KEEP_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], dtype=np.uint64)  # masks
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_MAX_DIGITS = 9
_LONG_STRING = 48


def padded(*parts: bytes) -> Bytes:
    """Return a buffer for `Spans`, with these bytes in it."""
    return np.frombuffer(b"".join([*parts, _PADDING]), dtype=np.uint8)


@dataclass(frozen=True)
class Spans:
    """The strings `buffer[start[i]:end[i]]`. None holds a newline."""

    buffer: Bytes
    start: Ints
    end: Ints

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Spans":
        # Python has surrogates for the bytes of a file's name that the locale cannot decode.
        buffer = padded("\n".join([*strings, ""]).encode(errors="surrogatepass"))
        end = np.flatnonzero(buffer == ord("\n"))
        assert len(end) == len(strings)
        return cls(buffer, np.append(0, end + 1)[:-1], end)

    @classmethod
    def chain(cls, parts: Sequence["Spans"]) -> "Spans":
        """Return the parts' strings one after another. Their whole buffers are copied."""
        shifts = offsets(np.array([len(part.buffer) for part in parts]))
        start = np.concatenate([x.start + by for x, by in zip(parts, shifts, strict=False)])
        end = start + np.concatenate([part.length for part in parts])
        return cls(np.concatenate([part.buffer for part in parts]), start, end)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, index: Ints | Bools | slice) -> "Spans":
        return Spans(self.buffer, self.start[index], self.end[index])

    @cached_property
    def length(self) -> Ints:
        return self.end - self.start

    def joined(self) -> bytes:
        return self._copied(self.length).tobytes()

    def separated(self, separators: int | Bytes) -> bytes:
        """Return the strings, each followed by a byte: the same for all, or one for each."""
        text = self._copied(self.length + 1)
        text[np.cumsum(self.length + 1) - 1] = separators
        return text.tobytes()

    def strings(self) -> list[str]:
        return self.separated(ord("\n")).decode(errors="surrogatepass").split("\n")[:-1]

    def compact(self) -> "Spans":
        """Return the same strings in a buffer that holds nothing else."""
        bounds = offsets(self.length)
        return Spans(padded(self.joined()), bounds[:-1], bounds[1:])

    def _copied(self, size: Ints) -> Bytes:
        """Return `size` bytes from the start of each string, end to end.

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
            step = _BLOCK * ranges(np.ones_like(further), further)
            step = np.minimum(step, size[longer] - _BLOCK)
            target[place[longer] + step] = source[self.start[longer] + step]
        return text[:-_BLOCK]

    def hashes(self) -> Hashes:
        """Return a 64-bit stand-in for each string, of which an empty one has that of `_`.

        Saved models are keyed by these, so they must never change. A string of up to eight bytes
        is its own hash. Each further eight are mixed in, in turn.
        """
        hashes = _eight_bytes(self.buffer, self.start, self.length)
        hashes[self.length == 0] = ord("_")
        longer = np.flatnonzero(self.length > 8)
        for done in range(8, _LONG_STRING, 8):
            if not len(longer):
                return hashes
            left = self.length[longer] - done
            mixed = hashes[longer] * _MULTIPLIER
            mixed ^= mixed >> np.uint64(32)
            mixed *= _MULTIPLIER
            hashes[longer] = mixed + _eight_bytes(self.buffer, self.start[longer] + done, left)
            longer = longer[left > 8]
        if len(longer):
            # The rest of the few long strings is added in one step, however long they are.
            steps = (self.length[longer] - _LONG_STRING + 7) // 8
            offset = _LONG_STRING + 8 * ranges(np.zeros_like(steps), steps)
            string = np.repeat(longer, steps)
            left = self.length[string] - offset
            pieces = combine(_eight_bytes(self.buffer, self.start[string] + offset, left), offset)
            hashes[longer] += np.add.reduceat(pieces, offsets(steps)[:-1])
        return hashes

    def leading_number(self) -> tuple[Ints, Ints]:
        """Return the number that each string starts with, or -1, and where its digits stop."""
        value, stop = np.zeros(len(self), dtype=np.int64), self.start.copy()
        rows = np.arange(len(self))
        for _ in range(_MAX_DIGITS):
            digit = self.buffer[stop[rows]] - np.uint8(ord("0"))
            goes_on = (digit < 10) & (stop[rows] < self.end[rows])
            rows = rows[goes_on]
            value[rows] = 10 * value[rows] + digit[goes_on]
            stop[rows] += 1
        return np.where(stop > self.start, value, -1), stop


def _blocks(buffer: Bytes, width: int = _BLOCK) -> NDArray[np.void]:
    """Return a view whose item i is the block of bytes that starts at byte i."""
    return np.ndarray((len(buffer) - width + 1,), f"V{width}", buffer, strides=(1,))


def _eight_bytes(buffer: Bytes, start: Ints, length: Ints) -> Hashes:
    """Return the eight bytes at each start as one number, with zeros for any past `length`."""
    loaded: Hashes = _blocks(buffer, 8)[start].view("<u8")
    loaded &= _KEEP_BYTES.take(length, mode="clip")
    return loaded
