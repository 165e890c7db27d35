"""Read `key=value` entries: the items of MISC, and comments."""

import re
from typing import NamedTuple

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.conll.spans import Spans, padded

NO_SPACE = b"SpaceAfter=No"
STANDARD_KEYS = ("newdoc", "newpar", "sent_id", "text")
# Matches a comment's text before its `=`, also in the styles of older files.
STANDARD_KEY = re.compile(rf"#+\s*({'|'.join(STANDARD_KEYS)})(?:\s+id\s*$|\s*$|[\s:]+)")


class Entries(NamedTuple):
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


def distinct_keys(fields: Spans) -> set[str]:
    """The keys in these MISC fields."""
    if not len(filled := np.flatnonzero(~fields.blank)):
        return set()
    fields = fields[filled]
    others = fields[~fields.equal(NO_SPACE)]
    keys = key_spans(split_entries(others)[0]).distinct()[0] if len(others) else []
    return {*keys, *["SpaceAfter"] * (len(others) < len(fields))}


def standard_keys(comments: Spans, known: frozenset[str]) -> set[str]:
    """The standard keys of these comments; perhaps none, if they add nothing to those `known`."""
    sought = [key.encode() for key in STANDARD_KEYS if key not in known]
    if not sought or not len(comments):
        return set()
    text = comments.joined()
    if not any(key in text for key in sought):
        return set()
    spellings = key_spans(comments).distinct()[0]
    return {found[1] for found in map(STANDARD_KEY.match, spellings) if found}
