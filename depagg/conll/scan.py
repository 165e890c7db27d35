"""Read tidy ten-column text with array operations. Anything odd is left to `repair`."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Bytes, Ints, ranges, run_starts
from depagg.conll.column import BLANK, DEPREL, FORM, HEAD, ID, UPOS, XPOS, Column
from depagg.conll.dialects import Dialect
from depagg.conll.rows import WHITESPACE_TAGS
from depagg.conll.spans import Spans, padded
from depagg.conll.table import Columns, Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.limits import MAX_SENTENCE_WORDS
from depagg.ud.labels import base_relation

_TAB, _NEWLINE, _SPACE = b"\t\n "
_DIGITS = slice(ord("0"), ord("9") + 1)
# By a cell's first two bytes, its number if it is one of one or two digits; else -1.
_SMALL_NUMBERS = np.full((256, 256), -1, dtype=np.int8)
_SMALL_NUMBERS[_DIGITS, _TAB] = np.arange(10)
_SMALL_NUMBERS[_DIGITS, _DIGITS] = np.arange(100).reshape(10, 10)
# By a form's first two bytes, whether it may be whitespace, a stand-in for that, or empty.
_MAY_OPEN_WHITESPACE = np.zeros((256, 256), dtype=bool)
_MAY_OPEN_WHITESPACE[list(b"_\\")] = True
for _space in (char.encode() for char in map(chr, range(0x3001)) if char.isspace()):
    _MAY_OPEN_WHITESPACE[tuple(_space[:2])] = True  # U+3000 is Unicode's last space.


class Untidy(Exception):
    """The text needs a line-by-line reading."""


class _Lines(NamedTuple):
    """A text's lines. Its R *rows* are those of words, ranges and empty nodes."""

    text: Spans
    is_comment: Bools
    is_blank: Bools
    row_lines: Ints  # (R,) the line that each row is
    cells: Ints  # (11, R) the byte of the delimiter before each cell, and then of the row's end


def scan(
    data: bytes, name: str, dialect: Dialect, first_line: int = 1, is_repaired: bool = False
) -> Table:
    """Read whole lines that end in LF, or raise `Untidy`, which repaired text never does."""
    lines = _lines_of(data)
    buffer, cells = lines.text.buffer, lines.cells

    row_id = _numbers(buffer, cells, ID)
    word_rows, other_rows = np.flatnonzero(row_id >= 0), np.flatnonzero(row_id < 0)
    word_cells = cells.take(word_rows, axis=1) if len(other_rows) else cells
    word_id = row_id[word_rows] if len(other_rows) else row_id
    sentences, first_word = _sentences(word_id)
    sizes = np.diff(sentences)

    low, high, is_range = _two_part_ids(_cell_spans(buffer, cells[: ID + 2, other_rows], ID))
    next_word = np.searchsorted(word_rows, other_rows)
    tokens = _tokens(next_word[is_range], low[is_range], high[is_range], word_id, first_word)
    node_place = _empty_node_places(next_word[~is_range], low[~is_range], sentences)

    word_lines, node_lines = lines.row_lines[word_rows], lines.row_lines[other_rows[~is_range]]
    last_lines = word_lines[sentences[1:] - 1]
    first_lines = _first_lines(lines.is_blank, node_lines, last_lines)
    comments, comment_sentence = _comments(lines, last_lines)

    repairs = _count_blank_line_repairs(lines.is_blank, word_lines, sentences)
    head, own_heads = _heads(buffer, word_cells, first_word, np.repeat(sizes, sizes), repairs)
    if not is_repaired and _may_hold_whitespace(buffer, word_cells):
        raise Untidy
    return Table(
        columns=Columns(partial(_column, buffer, word_cells)),
        head=head,
        sentences=sentences,
        tokens=tokens,
        range_columns=Columns(partial(_column, buffer, cells[:, other_rows[is_range]])),
        comments=comments,
        comment_sentence=comment_sentence,
        empty_nodes=Column.of_spans(lines.text[node_lines]),
        empty_node_place=node_place,
        name=name,
        dialect=dialect,
        line=first_line + first_lines,
        lines_above=word_lines - np.repeat(first_lines, sizes),
        own_heads=own_heads,
        repairs=+repairs,  # without the counts of zero
    )


def _lines_of(data: bytes) -> _Lines:
    """Cut a text at its newlines and tabs. Each row must have ten cells."""
    # The leading newline gives the first line a delimiter before it, like every other.
    buffer = padded(b"\n", data)
    is_delimiter = buffer <= _NEWLINE
    delimiters = np.flatnonzero(is_delimiter[: len(data) + 1])
    kinds = buffer.take(delimiters)
    if kinds.min() < _TAB:  # The one comparison above also let in rare control characters.
        delimiters, kinds = delimiters[kinds >= _TAB], kinds[kinds >= _TAB]
    newlines = np.flatnonzero(kinds == _NEWLINE)  # places in `delimiters`
    edges = delimiters[newlines]
    text = Spans(buffer, edges[:-1] + 1, edges[1:])
    is_comment, is_blank = buffer[text.start] == ord("#"), text.length == 0
    is_row = ~(is_comment | is_blank)
    row_lines = np.flatnonzero(is_row)
    _require(~(is_row[:-1] & is_comment[1:]))  # It may belong to the sentence above.
    _require(np.diff(newlines)[row_lines] == 10)
    _require(buffer[text.end[is_comment] - 1] != _TAB)
    if b" " in data:
        _require_no_stray_spaces(buffer, is_delimiter, edges, is_comment)
    # Cells are the largest part of a parse, and a piece is far shorter than 2 GB.
    cells, delimiters = np.empty((11, len(row_lines)), dtype=np.int32), delimiters.astype(np.int32)
    row_start = newlines[row_lines]
    for column in range(11 if len(row_lines) else 0):
        delimiters[column:].take(row_start, out=cells[column], mode="clip")  # "clip" is quicker
    return _Lines(text, is_comment, is_blank, row_lines, cells)


def _sentences(word_id: Ints) -> tuple[Ints, Ints]:
    """Return the sentences' bounds, and for each word the first of its sentence."""
    sentences = np.append(np.flatnonzero(word_id == 1), len(word_id))
    sizes = np.diff(sentences)
    _require(sentences[0] == 0 and sizes.max(initial=0) <= MAX_SENTENCE_WORDS)
    first_word = np.repeat(sentences[:-1], sizes)
    _require(word_id + first_word == np.arange(1, len(word_id) + 1))  # No ID is skipped.
    return sentences, first_word


def _empty_node_places(next_word: Ints, before_dot: Ints, sentences: Ints) -> Ints:
    """Return `Table.empty_node_place`. 2.1 goes with the word above it, 0.1 with that below."""
    sentence = np.searchsorted(sentences, next_word - (before_dot > 0), "right") - 1
    _require((sentence >= 0) & (sentence < len(sentences) - 1))
    return next_word + sentence


def _first_lines(is_blank: Bools, node_lines: Ints, last_lines: Ints) -> Ints:
    """(S,) the first line after the previous sentence that is neither blank nor an empty node."""
    may_open = np.flatnonzero(~is_blank)
    if len(node_lines):
        may_open = np.delete(may_open, np.searchsorted(may_open, node_lines))
    previous_end = np.append(-1, last_lines)[:-1]
    return may_open[np.searchsorted(may_open, previous_end, "right")]


def _comments(lines: _Lines, last_lines: Ints) -> tuple[Column, Ints]:
    """Return the comments, less those below the last word, and the sentence of each."""
    comment_lines = np.flatnonzero(lines.is_comment)
    sentence = np.searchsorted(last_lines, comment_lines)
    is_kept = sentence < len(last_lines)
    return Column.of_spans(lines.text[comment_lines[is_kept]]), sentence[is_kept]


def _cell_spans(buffer: Bytes, cells: Ints, column: int) -> Spans:
    """Return the text between the delimiters at `cells[column]` and `cells[column + 1]`."""
    before, after = cells[column : column + 2].astype(np.int64)
    before += 1
    return Spans(buffer, before, after)


def _column(buffer: Bytes, cells: Ints, column: int) -> Column:
    spans = _cell_spans(buffer, cells, column)
    # Most files leave several columns blank.
    if spans.length.max(initial=0) <= 1 and (buffer[spans.start] == ord(BLANK)).all():
        return Column.repeated(BLANK, len(spans))
    return Column.of_spans(spans)


def _require(condition: Bools | bool) -> None:
    if np.count_nonzero(condition) < np.size(condition):
        raise Untidy


def _require_no_stray_spaces(
    buffer: Bytes, is_delimiter: Bools, edges: Ints, is_comment: Bools
) -> None:
    """Only a comment may have a space beside a tab or a newline."""
    is_stray = is_delimiter[:-2] | is_delimiter[2:]
    is_stray &= buffer[1:-1] == _SPACE
    if is_stray.any():
        spaces = np.flatnonzero(is_stray) + 1
        is_beside = np.isin(buffer[spaces + np.array([[-1], [1]])], (_TAB, _NEWLINE)).any(axis=0)
        _require(is_comment[np.searchsorted(edges, spaces[is_beside]) - 1])


def _may_hold_whitespace(buffer: Bytes, cells: Ints) -> bool:
    """Return False if no word can be a token of whitespace. Nearly all text passes quickly."""
    words = np.flatnonzero(_MAY_OPEN_WHITESPACE.take(_first_two_bytes(buffer, cells, FORM)))
    if not len(words):
        return False
    forms, *tags = (_cell_spans(buffer, cells[:, words], x).strings() for x in (FORM, UPOS, XPOS))
    return not all(map(str.strip, forms)) or any(x in WHITESPACE_TAGS for own in tags for x in own)


def _first_two_bytes(buffer: Bytes, cells: Ints, column: int) -> Ints:
    """Return the first two bytes of each cell, or of what follows it, as one number."""
    before = cells[column].astype(np.intp)
    pair: Ints = buffer[1:].take(before).astype(np.intp) << 8
    pair |= buffer[2:].take(before)
    return pair


def _numbers(buffer: Bytes, cells: Ints, column: int) -> Ints:
    """The number in each of a column's cells, or -1 if it holds anything else."""
    number: Ints = _SMALL_NUMBERS.take(_first_two_bytes(buffer, cells, column)).astype(np.int64)
    if len(longer := np.flatnonzero(cells[column + 1] - cells[column] > len(b"99\t"))):
        text = _cell_spans(buffer, cells[column : column + 2, longer], 0)
        value, stop = text.leading_number()
        number[longer] = np.where(stop == text.end, value, -1)
    return number


def _two_part_ids(ids: Spans) -> tuple[Ints, Ints, Bools]:
    """The numbers in IDs such as `2-3` and `2.1`, and which of them are ranges."""
    if not len(ids):
        return ids.start, ids.end, np.zeros(0, dtype=bool)
    low, stop = ids.leading_number()
    high, end = Spans(ids.buffer, stop + 1, ids.end).leading_number()
    is_range = ids.buffer[stop] == ord("-")
    _require((low >= 0) & (high >= 0) & (end == ids.end))
    _require(is_range | (ids.buffer[stop] == ord(".")))
    return low, high, is_range


def _tokens(first: Ints, low: Ints, high: Ints, word_id: Ints, first_word: Ints) -> Ints:
    """Return the tokens' bounds, given the word `first` below each range line `low-high`."""
    if not len(first):
        return np.arange(len(word_id) + 1)
    extra = high - low
    last = first + extra
    _require((extra > 0) & (last < len(word_id)))
    _require(word_id[first] == low)
    _require(first_word[last] == first_word[first])
    _require(first[1:] > last[:-1])
    opens = np.ones(len(word_id) + 1, dtype=bool)
    opens[ranges(first + 1, extra)] = False
    return np.flatnonzero(opens)


def _heads(
    buffer: Bytes, cells: Ints, first_word: Ints, sentence_size: Ints, repairs: Counter[str]
) -> tuple[Ints, Ints]:
    """Return `Table.head` and the words whose HEAD is their own ID, and add to `repairs`."""
    number = _numbers(buffer, cells, HEAD)
    unattached = np.flatnonzero(number < 0)
    if len(unattached):
        _require(_column(buffer, cells[:, unattached], HEAD).is_in("_", "-1"))
    _require(number <= sentence_size)
    head = first_word + number - 1
    head[number == 0] = ROOT
    head[unattached] = NO_HEAD
    loops = np.flatnonzero(head == np.arange(len(head)))
    if len(loops):
        labels = _cell_spans(buffer, cells[:, loops], DEPREL).strings()
        is_root = np.array([base_relation(label) == "root" for label in labels])
        head[loops] = np.where(is_root, ROOT, NO_HEAD)
        repairs["own_head_root"] = int(is_root.sum())
        repairs["own_head"] = int((~is_root).sum())
    repairs["no_head"] = len(unattached)
    return head, loops


def _count_blank_line_repairs(is_blank: Bools, word_lines: Ints, sentences: Ints) -> Counter[str]:
    # The words that have a blank line between them and the word before.
    below = np.searchsorted(word_lines, np.flatnonzero(is_blank))
    below = below[run_starts(below) & (below > 0) & (below < len(word_lines))]
    breaks = sentences[1:-1]
    at_breaks = len(below) if np.array_equal(below, breaks) else int(np.isin(below, breaks).sum())
    return Counter(missing_blank=len(breaks) - at_breaks, inner_blank=len(below) - at_breaks)
