"""Enough of a file's sentence IDs to tell whether another file numbers its sentences alike."""

import re

import numpy as np

from depagg.arrays import combine
from depagg.conll.spans import Spans, hash_of

# The IDs with the lowest hashes, which are the same ones in any file that has them. With each is
# its sentence's first letter, or "" if that starts otherwise.
IdSample = tuple[tuple[int, str], ...]

_SAMPLED_IDS = 256
_FIRST_FORM = re.compile(rb"\n[0-9][-0-9]*\t([^\t]{0,4})")
_OPENINGS = (b"# sent_i", b"#sent_id")
_BEFORE_VALUE = np.isin(np.arange(256), list(b" =:"))


def sent_id_lines(comments: Spans) -> Spans:
    opening = comments.prefixes(len(_OPENINGS[0])).hashes
    return comments[(opening == hash_of(_OPENINGS[0])) | (opening == hash_of(_OPENINGS[1]))]


def sampled(known: IdSample, lines: Spans) -> IdSample:
    """Extend a sample by these comment lines, which must lie in their file's text."""
    start = lines.start + len("#sent_id") + (lines.buffer[lines.start + 1] == ord(" "))
    for _ in " = ":
        start += _BEFORE_VALUE[lines.buffer[start]]
    hashes = combine(Spans(lines.buffer, np.minimum(start, lines.end), lines.end).hashes)
    highest = np.uint64(known[-1][0] if len(known) == _SAMPLED_IDS else 2**64 - 1)
    if not len(low := np.flatnonzero(hashes < highest)):
        return known
    low = low[np.unique(hashes[low], return_index=True)[1][:_SAMPLED_IDS]]
    sample = dict(known)
    for key, end in zip(hashes[low].tolist(), lines.end[low].tolist(), strict=True):
        if key in sample:
            continue
        form = _FIRST_FORM.search(lines.buffer.data, end)
        letter = form[1].decode(errors="ignore")[:1].casefold() if form else ""
        sample[key] = letter if letter.isalnum() else ""
    return tuple(sorted(sample.items())[:_SAMPLED_IDS])


def ids_collide(one: IdSample, other: IdSample) -> bool:
    """Whether two files give the same ID to different sentences, as two counters soon do."""
    letters = dict(one)
    return any(letter and letters.get(key) not in (None, "", letter) for key, letter in other)
