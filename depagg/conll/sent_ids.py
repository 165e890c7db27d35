"""Enough of a file's sentence IDs to tell whether another file numbers its sentences alike."""

import re

import numpy as np

from depagg.arrays import combine
from depagg.conll.entries import key_spans
from depagg.conll.spans import Spans, hash_of

# The IDs with the lowest hashes, which are the same ones in any file that has them. With each is
# its sentence's first letter, or "" if that starts otherwise.
IdSample = tuple[tuple[int, str], ...]

_SAMPLED_IDS = 256
_FIRST_FORM = re.compile(rb"\n[0-9][-0-9]*\t([^\t]{0,4})")
_OPENINGS = (b"# sent_id", b"#sent_id ", b"#sent_id=")


def sent_id_lines(comments: Spans) -> Spans:
    opening = comments.prefixes(len(_OPENINGS[0])).hashes
    return comments[np.any([opening == hash_of(each) for each in _OPENINGS], axis=0)]


def sampled(known: IdSample, lines: Spans) -> IdSample:
    """Extend a sample by these comment lines, which must lie in their file's text."""
    before = key_spans(lines)
    start = np.where(before.end < lines.end, before.end + 1, lines.start + len(_OPENINGS[0]))
    start += (lines.buffer[start] == ord(" ")) & (start < lines.end)
    hashes, first = np.unique(combine(Spans(lines.buffer, start, lines.end).hashes), True)
    is_low = hashes < np.uint64(known[-1][0] if len(known) == _SAMPLED_IDS else 2**64 - 1)
    sample = dict(known)
    ends = lines.end[first[is_low][:_SAMPLED_IDS]].tolist()
    for key, end in zip(hashes[is_low].tolist(), ends, strict=False):
        form = _FIRST_FORM.search(lines.buffer.data, end)
        letter = form[1].decode(errors="ignore")[:1].casefold() if form else ""
        sample.setdefault(key, letter if letter.isalnum() else "")
    return tuple(sorted(sample.items())[:_SAMPLED_IDS])


def ids_collide(one: IdSample, other: IdSample) -> bool:
    """Whether two files give the same ID to different sentences, as two counters soon do."""
    letters = dict(one)
    return any(letter and letters.get(key) not in (None, "", letter) for key, letter in other)
