"""A panel's comments, with their keys and where their sentences are in the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.placement import Placement
from depagg.arrays import Bools, Ints, offsets, owners
from depagg.conll.entries import STANDARD_KEY, Entries, key_spans
from depagg.conll.parse import Parse
from depagg.conll.spans import Spans


class CommentLines(NamedTuple):
    entries: Entries
    keys: list[str]
    value: Spans
    start: Ints  # of the comment's sentence, in the reference's characters
    end: Ints

    def with_key(self, *keys: str) -> Bools:
        """Mark the comments that have any of these keys."""
        return np.array([key in keys for key in self.keys], dtype=bool)[self.entries.key]


def comment_lines(parses: Sequence[Parse], placements: Sequence[Placement]) -> CommentLines:
    """Split all the files' comments into keys and values, and locate their sentences."""
    text = Spans.chain([parse.comments for parse in parses])
    before = key_spans(text)
    spellings, which = before.distinct()
    matches = [STANDARD_KEY.match(spelling) for spelling in spellings]
    names = [m[1] if m else s.strip("# \t") for m, s in zip(matches, spellings, strict=True)]
    number = {key: at for at, key in enumerate(sorted(set(names)))}
    key = np.array([number[name] for name in names], dtype=np.int64)[which]
    # The value follows the `=`, or in older files the key itself.
    skipped = np.array([len(m[0].encode()) if m else 0 for m in matches], dtype=np.int64)[which]
    start = np.where(before.end < text.end, before.end + 1, text.start + skipped)
    start += (text.buffer[start] == ord(" ")) & (start < text.end)

    positions, starts, ends = [], [], []
    for parse, placement in zip(parses, placements, strict=True):
        sentence = parse.comment_sentence
        positions.append(np.arange(len(sentence)) - np.searchsorted(sentence, sentence))
        starts.append(placement.start[parse.sentence_tokens[sentence]])
        ends.append(placement.end[parse.sentence_tokens[sentence + 1] - 1])
    file = owners(offsets(np.array([len(each) for each in positions])))
    return CommentLines(
        Entries(text, key, file, np.concatenate(positions)),
        list(number),
        _without_trailing_spaces(Spans(text.buffer, start, text.end)),
        np.concatenate(starts),
        np.concatenate(ends),
    )


def _without_trailing_spaces(values: Spans) -> Spans:
    padded = np.flatnonzero(values.buffer[values.end - 1] == ord(" "))
    end = values.end.copy()
    end[padded] = values.start[padded] + [len(x.rstrip(b" ")) for x in values[padded].tolist()]
    return Spans(values.buffer, values.start, end)


def document_starts(comments: CommentLines, parses: Sequence[Parse]) -> Ints:
    """Return the offsets at which at least half of the files that use `newdoc` have one."""
    marks = comments.with_key("newdoc")
    places, votes = np.unique(comments.start[marks], return_counts=True)
    return places[2 * votes >= sum("newdoc" in parse.facts.comment_keys for parse in parses)]
