"""Read `key=value` entries: the items of MISC, and comments."""

import re
from typing import NamedTuple

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.conll.column import BLANK, Column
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


def distinct_keys(fields: Column) -> set[str]:
    """Return the keys in these MISC fields."""
    entries = "|".join(field for field in fields.distinct()[0] if field != BLANK).split("|")
    return {entry.partition("=")[0] or BLANK for entry in set(entries) if entry}


def standard_keys(comments: Column, known: frozenset[str]) -> set[str]:
    """Return the standard keys of these comments, or none if that adds nothing to those `known`."""
    lines = comments.distinct()[0]
    text = "".join(lines)
    if not any(key in text for key in STANDARD_KEYS if key not in known):
        return set()
    spellings = {line.partition("=")[0] for line in lines}
    return {found[1] for found in map(STANDARD_KEY.match, spellings) if found}
