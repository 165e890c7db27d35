"""Read `key=value` entries: the items of MISC, and comments."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.conll.spans import Spans, padded


@dataclass(frozen=True)
class Entries:
    text: Spans
    key: Ints  # numbered in an order that depends on the keys alone
    file: Ints
    position: Ints  # within the field or sentence that the entry is in


def key_spans(text: Spans) -> Spans:
    """Each string up to its first `=`."""
    bounds = offsets(text.length)
    equals = np.flatnonzero(np.frombuffer(text.joined(), np.uint8) == ord("="))
    first = np.append(equals, bounds[-1])[np.searchsorted(equals, bounds[:-1])]
    return Spans(text.buffer, text.start, text.start + np.minimum(first, bounds[1:]) - bounds[:-1])


def split_entries(fields: Spans) -> tuple[Spans, Ints]:
    """The entries of fields, and the field that each is in."""
    filled = np.flatnonzero(~fields.blank)
    buffer, bounds = padded(fields[filled].joined()), offsets(fields.length[filled])
    bars = np.flatnonzero(buffer == ord("|"))
    start = np.sort(np.concatenate([bounds[:-1], bars + 1]), kind="stable")
    end = np.sort(np.concatenate([bounds[1:], bars]), kind="stable")
    start, end = start[start < end], end[start < end]
    return Spans(buffer, start, end), filled[np.searchsorted(bounds, start, "right") - 1]
