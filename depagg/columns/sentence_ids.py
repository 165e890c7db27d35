"""The `sent_id` and `parallel_id` of each merged sentence."""

import re
from collections import defaultdict

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.arrays import Bools, Floats, Ints, lookup, occurrence, run_starts
from depagg.conll.sent_ids import ids_collide
from depagg.conll.spans import Spans, numerals

_PARALLEL_ID = re.compile(rb"([^/]*/[^/]*)(?:/(?:alt([0-9]{1,9}))?(?:part([0-9]{1,9}))?)?")


def sent_id_scores(panel: Panel, segmentation: Segmentation) -> Floats:
    """(K,) how well each file's sentences with a sent_id match the merged ones; 0 without any."""
    comments = panel.comments
    named = comments.with_key("sent_id")
    starts = segmentation.start[segmentation.sentence_tokens[:-1]]
    file, n_files = comments.entries.file[named], len(panel.parses)
    shared = np.bincount(file, lookup(starts, comments.start[named]) >= 0, minlength=n_files)
    scores: Floats = 2 * shared / (np.bincount(file, minlength=n_files) + max(len(starts), 1))
    return scores[: panel.n_voters]


def sentence_ids(
    panel: Panel, starts: Ints, sent_id_fit: Floats, block_number: int
) -> tuple[Spans, Spans]:
    """(S,) IDs and their comment lines. Further pieces of sentence `7` are `7-2` and `7-3`."""
    comments = panel.comments
    lines = _written_id_lines(panel, sent_id_fit)
    ids = Spans.chain([Spans.of([b"part%d" % (block_number + 1)]), comments.value[lines]])
    which = np.searchsorted(comments.start[lines], starts, "right")
    repeat = occurrence(which)
    is_new = (repeat > 0) | (which == 0)
    parts = Spans.zip([ids[which], numerals(repeat + 1, b"-%d").only(is_new)])
    ids = _made_unique(parts.grouped(2 * np.arange(len(starts) + 1)), is_new)
    new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    text = Spans.chain(
        [comments.entries.text[lines[which[old] - 1]], ids[new].after(b"# sent_id = ")]
    )
    return ids, text[np.argsort(np.concatenate([old, new]))]


def _id_givers(panel: Panel, sent_id_fit: Floats) -> list[int]:
    """Return the files whose IDs may be written: the best fit, then those that do not clash.

    Only facts of whole files count, so that every block has the same list.
    """
    facts = [parse.facts for parse in panel.parses[: panel.n_voters]]

    def merit(file: int) -> tuple[object, ...]:
        first_ids, sample = facts[file].first_sent_ids, facts[file].sent_id_sample
        return sent_id_fit[file], b"".join(first_ids), sample, facts[file].labels

    named = [file for file, each in enumerate(facts) if "sent_id" in each.comment_keys]
    givers: list[int] = []
    for file in sorted(named, key=merit, reverse=True):
        sample = facts[file].sent_id_sample
        if not any(ids_collide(facts[giver].sent_id_sample, sample) for giver in givers):
            givers.append(file)
    return givers


def _written_id_lines(panel: Panel, sent_id_fit: Floats) -> Ints:
    """The first giver's lines, and the others' for text that it lacks; in the text's order."""
    comments = panel.comments
    named = comments.with_key("sent_id") & (comments.start >= 0)
    taken: Ints = np.zeros(0, dtype=np.int64)
    for file in _id_givers(panel, sent_id_fit):
        lines = np.flatnonzero(named & (comments.entries.file == file))
        lines = lines[run_starts(comments.start[lines])]
        if len(taken):
            start = comments.start[lines]
            above = taken[np.searchsorted(comments.start[taken], start, "right") - 1]
            end = np.maximum(comments.end[above], comments.start[above] + 1)
            lines = lines[(start < comments.start[above]) | (start >= end)]
        if len(taken) and len(lines):
            lines = lines[~np.isin(comments.value[lines].hashes, comments.value[taken].hashes)]
        taken = np.append(taken, lines)
        taken = taken[np.argsort(comments.start[taken], kind="stable")]
    return taken


def _made_unique(ids: Spans, is_new: Bools) -> Spans:
    """Append `b` to each made-up ID that a file already uses, so that `7-2` becomes `7-2b`."""
    while len(taken := np.flatnonzero(is_new & np.isin(ids.hashes, ids.hashes[~is_new]))):
        ids = ids.replaced(taken, Spans.of(each + b"b" for each in ids[taken].tolist()))
    return ids


class ParallelIds:
    """Numbers `altN` and `partN` without gaps, where only some of the `parallel_id`s are kept."""

    def __init__(self) -> None:
        # Keyed by a sentence and its alt, for parts; by a sentence and None, for alts.
        self._lowest: dict[tuple[bytes, int | None], int] = {}
        self._alts: defaultdict[bytes, dict[int, int]] = defaultdict(dict)
        self._parts: defaultdict[tuple[bytes, int], int] = defaultdict(int)

    def note(self, line: bytes) -> None:
        """Take note of a comment line, kept or not, since numbering starts at the lowest."""
        sentence, alt, part = _parallel_id(line)
        for key, number in ((sentence, None), alt), ((sentence, alt), part):
            if number:
                self._lowest[key] = min(self._lowest.get(key, number), number)

    def renumbered(self, line: bytes) -> bytes:
        """Return the next kept line, which must have been noted, with its new numbers."""
        sentence, alt, _ = _parallel_id(line)
        suffix = b""
        if alt:
            place = self._alts[sentence].setdefault(alt, len(self._alts[sentence]))
            suffix += b"alt%d" % (self._lowest[sentence, None] + place)
        if first_part := self._lowest.get((sentence, alt)):
            suffix += b"part%d" % (first_part + self._parts[sentence, alt])
            self._parts[sentence, alt] += 1
        return sentence + b"/" + suffix if suffix else line


def renumbered_parallel_ids(kept: Spans, offered: Spans) -> Spans:
    """Close the gaps in `altN` and `partN` that joining sentences leaves among these lines."""
    ids = ParallelIds()
    for line in offered.tolist():
        ids.note(line)
    return Spans.of(map(ids.renumbered, kept.tolist()))


def _parallel_id(line: bytes) -> tuple[bytes, int, int]:
    """The line up to its suffix, and its `alt` and `part` numbers, 0 where it has none."""
    found = _PARALLEL_ID.fullmatch(line)
    return (found[1], int(found[2] or 0), int(found[3] or 0)) if found else (line, 0, 0)
