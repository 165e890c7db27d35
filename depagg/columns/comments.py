"""The comments of the merged sentences. docs/formats.md gives the rule."""

from dataclasses import dataclass

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, sentence_break_votes
from depagg.arrays import Bools, Floats, Ints, lookup, occurrence, run_starts
from depagg.columns.entries import keys_used, vote_entries
from depagg.conll.spans import Spans, numerals


@dataclass(frozen=True)
class Comments:
    lines: Spans
    sentence: Ints  # sorted
    sent_id: Spans  # (S,) empty where there is none
    dropped: int  # comments on sentences that the merge does not have


def sentence_texts(panel: Panel, segmentation: Segmentation, no_space_after: Bools) -> Spans:
    spaced = ~no_space_after
    spaced[segmentation.sentence_tokens[1:] - 1] = False
    forms = segmentation.token_forms
    spaces = Spans.repeated(b" ", len(forms)).only(spaced)
    return Spans.zip([forms, spaces]).grouped(2 * segmentation.sentence_tokens)


def sent_id_scores(panel: Panel, segmentation: Segmentation) -> Floats:
    """(K,) how well each file's sentences with a sent_id match the merged ones; 0 without any."""
    comments = panel.comments
    named = comments.with_key("sent_id")
    starts = segmentation.start[segmentation.sentence_tokens[:-1]]
    file, n_files = comments.entries.file[named], len(panel.parses)
    shared = np.bincount(file, lookup(starts, comments.start[named]) >= 0, minlength=n_files)
    scores: Floats = 2 * shared / (np.bincount(file, minlength=n_files) + max(len(starts), 1))
    return scores[: panel.n_voters]


def merge_comments(
    panel: Panel,
    segmentation: Segmentation,
    no_space_after: Bools,
    weights: Floats,
    sent_id_fit: Floats,
    block_number: int,
    without: frozenset[str],
) -> Comments:
    comments = panel.comments
    entries = comments.entries
    first, stop = segmentation.sentence_tokens[:-1], segmentation.sentence_tokens[1:]
    starts, ends = segmentation.start[first], segmentation.end[stop - 1]
    sentence = np.where(comments.with_key(*without), -1, lookup(starts, comments.start))
    is_id, is_text = comments.with_key("sent_id"), comments.with_key("text")
    if panel.has_given:
        given = np.flatnonzero((entries.file == panel.n_voters) & (sentence >= 0))
        named = given[is_id[given]]
        ids = Spans.repeated(b"", len(starts)).replaced(sentence[named], comments.value[named])
        return Comments(entries.text[given], sentence[given], ids, 0)

    is_rendering = np.array([key.startswith(("text", "translit")) for key in comments.keys], bool)
    sentence[is_rendering[entries.key] & (np.append(ends, -1)[sentence] != comments.end)] = -1
    is_mark = np.array([key in ("newdoc", "newpar") for key in comments.keys], dtype=bool)
    omits = keys_used(entries, len(weights), len(comments.keys)) & is_mark
    present = sentence_break_votes(panel, starts)[0]
    group = np.where(is_id | is_text, -1, sentence)
    won, position = vote_entries(entries, group, present, omits, weights)
    parts = [(entries.text[won], sentence[won], position)]
    ids = Spans.repeated(b"", len(starts))
    if is_id.any():
        needed = _needs_comment(panel, is_id, present, starts)
        ids, lines = _sentence_ids(panel, starts, sent_id_fit, block_number)
        ids = ids.only(needed)
        position = _position(panel, is_id, sentence, len(starts))
        parts.append((lines[needed], np.flatnonzero(needed), position[needed]))
    if is_text.any():
        needed = _needs_comment(panel, is_text, present, starts)
        lines = _text_lines(panel, segmentation, no_space_after, np.where(is_text, sentence, -1))
        position = _position(panel, is_text, sentence, len(starts))
        parts.append((lines[needed], np.flatnonzero(needed), position[needed]))
    line_sentence = np.concatenate([part[1] for part in parts])
    order = np.lexsort((np.concatenate([part[2] for part in parts]), line_sentence))
    dropped = (sentence < 0) & ~(
        is_id | is_text | is_mark[entries.key] | comments.with_key(*without)
    )
    lines = Spans.chain([part[0] for part in parts])
    return Comments(lines[order], line_sentence[order], ids, int(dropped.sum()))


def _prefixed(prefix: bytes, values: Spans) -> Spans:
    parts = Spans.zip([Spans.repeated(prefix, len(values)), values])
    return parts.grouped(2 * np.arange(len(values) + 1))


def _needs_comment(panel: Panel, marked: Bools, present: Bools, starts: Ints) -> Bools:
    """(S,) all sentences but those that every file with such comments leaves without one."""
    file = panel.comments.entries.file[marked]
    needed: Bools = np.count_nonzero(~present[np.unique(file)], axis=0) > 0
    sentence = lookup(starts, panel.comments.start[marked])
    needed[sentence[sentence >= 0]] = True
    return needed


def _position(panel: Panel, marked: Bools, sentence: Ints, n_sentences: int) -> Ints:
    """(S,) a comment's latest position among the files that have it; the end if none does."""
    held = np.flatnonzero(marked & (sentence >= 0))
    position = np.full(n_sentences, -1)
    np.maximum.at(position, sentence[held], panel.comments.entries.position[held])
    return np.where(position < 0, np.iinfo(np.int32).max, position)


def _sentence_ids(
    panel: Panel, starts: Ints, sent_id_fit: Floats, block_number: int
) -> tuple[Spans, Spans]:
    """IDs and their comment lines.

    They come from one file, since two files' numbers would collide; `-2`, `-3` where it has fewer.
    """
    comments, text = panel.comments, panel.comments.entries.text
    named = comments.with_key("sent_id") & (comments.start >= 0)
    lines = [
        np.flatnonzero(named & (comments.entries.file == file)) for file in range(len(sent_id_fit))
    ]
    best = max(
        (len(id_lines) > 0, score) for id_lines, score in zip(lines, sent_id_fit, strict=True)
    )
    tied = [
        id_lines
        for id_lines, score in zip(lines, sent_id_fit, strict=True)
        if (len(id_lines) > 0, score) == best
    ]
    id_lines = max(
        tied, key=lambda id_lines: (text[id_lines].joined(), comments.start[id_lines].tobytes())
    )
    id_lines = id_lines[run_starts(comments.start[id_lines])]
    ids = Spans.chain([Spans.of([b"part%d" % (block_number + 1)]), comments.value[id_lines]])
    which = np.searchsorted(comments.start[id_lines], starts, "right")
    repeat = occurrence(which)
    is_new = (repeat > 0) | (which == 0)
    parts = Spans.zip([ids[which], numerals(repeat + 1, b"-%d").only(is_new)])
    ids = _made_unique(parts.grouped(2 * np.arange(len(starts) + 1)), is_new)
    old = np.flatnonzero(~is_new)
    return ids, _prefixed(b"# sent_id = ", ids).replaced(old, text[id_lines[which[old] - 1]])


def _made_unique(ids: Spans, is_new: Bools) -> Spans:
    """A new `7-2` gives way to the file's own `7-2`, and becomes `7-2b`."""
    while len(taken := np.flatnonzero(is_new & np.isin(ids.hashes, ids.hashes[~is_new]))):
        ids = ids.replaced(taken, Spans.of(each + b"b" for each in ids[taken].tolist()))
    return ids


def _text_lines(
    panel: Panel, segmentation: Segmentation, no_space_after: Bools, sentence: Ints
) -> Spans:
    """Spell each sentence out from its tokens, unless every file has the same other text."""
    lines = _prefixed(b"# text = ", sentence_texts(panel, segmentation, no_space_after))
    held = np.flatnonzero(sentence >= 0)
    text, sentence = panel.comments.entries.text[held], sentence[held]
    differs = np.flatnonzero(text.hashes != lines.hashes[sentence])
    # Such a text holds more than the tokens show: a double or a no-break space, say.
    votes = np.bincount(sentence[differs], minlength=len(lines))
    differs = differs[votes[sentence[differs]] == panel.n_voters]
    example = np.full(len(lines), -1)
    example[sentence[differs]] = differs
    example[sentence[differs[text.hashes[differs] != text.hashes[example[sentence[differs]]]]]] = -1
    agreed = np.flatnonzero(example >= 0)
    return lines.replaced(agreed, text[example[agreed]])
