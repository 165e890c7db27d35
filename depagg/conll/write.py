"""Columns of strings to CoNLL text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depagg.arrays import Bools, Ints, offsets, owners, ranges
from depagg.conll.spans import Spans, numerals, padded


@dataclass(frozen=True)
class Treebank:
    """Sentences ready to be written."""

    columns: Sequence[Spans]  # FORM to MISC, each (N,)
    sentences: Ints  # (S + 1,) bounds in words
    tokens: Ints  # (T + 1,) bounds in words
    token_forms: Spans
    token_feats: Spans
    token_misc: Spans
    comments: Spans
    comment_sentence: Ints
    empty_nodes: Spans
    empty_node_place: Ints  # as in Parse


def write(treebank: Treebank) -> Spans:
    """Each sentence's text, with the blank line after it."""
    sentences = treebank.sentences
    sentence = owners(sentences)
    number = np.arange(len(sentence)) - sentences[sentence] + 1
    words = Spans.zip([numerals(number), *treebank.columns])
    multiword = np.flatnonzero(np.diff(treebank.tokens) > 1)
    first, last = treebank.tokens[multiword], treebank.tokens[multiword + 1] - 1
    range_ids = Spans.zip([numerals(number[first], b"%d-"), numerals(number[last])])
    blank = Spans.repeated(b"_", len(multiword))
    cells = [range_ids.grouped(2 * np.arange(len(first) + 1)), treebank.token_forms[multiword]]
    cells += [*[blank] * 3, treebank.token_feats[multiword], *[blank] * 3]
    range_lines = Spans.zip([*cells, treebank.token_misc[multiword]])
    index = np.arange(len(sentences) - 1)
    # A line's place is the word that it is at or before, plus one for each earlier sentence's end.
    kinds = [
        (treebank.comments, 1, (sentences[:-1] + index)[treebank.comment_sentence]),
        (treebank.empty_nodes, 1, treebank.empty_node_place),
        (range_lines, 10, first + sentence[first]),
        (words, 10, np.arange(len(sentence)) + sentence),
        (Spans.repeated(b"", len(index)), 1, sentences[1:] + index),
    ]
    width = np.concatenate([np.full(len(place), width) for _, width, place in kinds])
    order = np.argsort(np.concatenate([place for _, _, place in kinds]), kind="stable")
    in_order = ranges(offsets(width)[order], width[order])
    lines = _lines(Spans.chain([cells for cells, _, _ in kinds])[in_order], width[order])
    ends = lines.end[order >= len(order) - len(index)]
    return Spans(lines.buffer, np.append(0, ends)[:-1], ends)


def write_table(columns: Sequence[Spans]) -> bytes:
    """Tab-separated rows."""
    lines = _lines(Spans.zip(columns), np.full(len(columns[0]), len(columns)))
    return lines.buffer[: lines.end.max(initial=0)].tobytes()


def select(sentences: Spans, kept: Bools | None = None) -> bytes:
    """The text of all the written sentences, or of those `kept`."""
    if kept is None:
        return sentences.buffer[: sentences.end.max(initial=0)].tobytes()
    return sentences[kept].joined()


def _lines(cells: Spans, width: Ints) -> Spans:
    """Copy each cell with one byte to spare, then put tabs and newlines in the spare bytes."""
    empty = np.flatnonzero((cells.length == 0) & np.repeat(width > 1, width))
    size = cells.length + 1
    size[empty] += 1
    text = np.append(cells.buffer.take(ranges(cells.start, size)), padded(b""))
    ends = np.cumsum(size)
    text[ends - 1] = ord("\t")
    text[ends[empty] - 2] = ord("_")
    ends = ends[np.cumsum(width) - 1]
    text[ends - 1] = ord("\n")
    return Spans(text, np.append(0, ends)[:-1], ends)
