"""The comments of the merged sentences. docs/formats.md gives the rule."""

from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.arrays import Bools, Floats, Ints, lookup
from depagg.columns.entries import keys_used, vote_entries
from depagg.columns.sentence_ids import renumbered_parallel_ids, sentence_ids
from depagg.conll.spans import Spans


class Comments(NamedTuple):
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
    omits = keys_used(entries, comments.keys, [p.facts.comment_keys for p in panel.parses])
    omits &= is_mark
    present = _opening_a_sentence(panel, starts)
    group = np.where(is_id | is_text, -1, sentence)
    won, position = vote_entries(entries, group, present, omits, weights)
    voted = entries.text[won]
    if "parallel_id" in comments.keys:
        is_parallel = comments.with_key("parallel_id")
        kept = np.flatnonzero(is_parallel[won])
        voted = voted.replaced(
            kept, renumbered_parallel_ids(voted[kept], entries.text[is_parallel])
        )
    parts = [(voted, sentence[won], position)]
    ids = Spans.repeated(b"", len(starts))
    if (needed := _needs_comment(panel, "sent_id", present, starts)).any():
        ids, lines = sentence_ids(panel, starts, sent_id_fit, block_number)
        ids = ids.only(needed)
        position = _position(panel, is_id, sentence, len(starts))
        parts.append((lines[needed], np.flatnonzero(needed), position[needed]))
    if (needed := _needs_comment(panel, "text", present, starts)).any():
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


def _opening_a_sentence(panel: Panel, starts: Ints) -> Bools:
    """(files, S) where each file starts a sentence with a merged one."""
    opens = np.zeros((len(panel.parses), len(starts) + 1), dtype=bool)
    for row, parse, placed in zip(opens, panel.parses, panel.reference.placements, strict=True):
        row[lookup(starts, placed.start[parse.sentence_tokens[:-1]])] = True
    return opens[:, :-1]


def _needs_comment(panel: Panel, key: str, present: Bools, starts: Ints) -> Bools:
    """(S,) mark the sentences that get a `key` comment: unless all files that use it omit it."""
    writes = [key in parse.facts.comment_keys for parse in panel.parses]
    needed: Bools = np.count_nonzero(~present[writes], axis=0) > 0
    sentence = lookup(starts, panel.comments.start[panel.comments.with_key(key)])
    needed[sentence[sentence >= 0]] = True
    return needed


def _position(panel: Panel, marked: Bools, sentence: Ints, n_sentences: int) -> Ints:
    """(S,) a comment's latest position among the files that have it; the end if none does."""
    held = np.flatnonzero(marked & (sentence >= 0))
    position = np.full(n_sentences, -1)
    np.maximum.at(position, sentence[held], panel.comments.entries.position[held])
    return np.where(position < 0, np.iinfo(np.int32).max, position)


def _text_lines(
    panel: Panel, segmentation: Segmentation, no_space_after: Bools, sentence: Ints
) -> Spans:
    """Spell each sentence out from its tokens, unless every file has the same other text."""
    lines = sentence_texts(panel, segmentation, no_space_after).after(b"# text = ")
    held = np.flatnonzero(sentence >= 0)
    text, sentence = panel.comments.entries.text[held], sentence[held]
    differs = np.flatnonzero(text.hashes != lines.hashes[sentence])
    # Such a text holds more than the tokens show: a double or a no-break space, say.
    votes = np.bincount(sentence[differs], minlength=len(lines))
    differs = differs[votes[sentence[differs]] == panel.n_voters]
    is_proposed = (segmentation.same_token >= 0).any(axis=0)  # else a person has cut the token
    as_parsed = np.logical_and.reduceat(is_proposed, segmentation.sentence_tokens[:-1])
    differs = differs[as_parsed[sentence[differs]]]
    example = np.full(len(lines), -1)
    example[sentence[differs]] = differs
    example[sentence[differs[text.hashes[differs] != text.hashes[example[sentence[differs]]]]]] = -1
    agreed = np.flatnonzero(example >= 0)
    return lines.replaced(agreed, text[example[agreed]])
