"""Read tidy ten-column text with array operations. Anything odd is left to `repair`."""

from collections import Counter
from functools import partial

import numpy as np

from depagg.arrays import Bools, Bytes, Ints, ranges, run_starts
from depagg.conll.column import BLANK, DEPREL, FORM, HEAD, ID, UPOS, XPOS, Column
from depagg.conll.dialects import Dialect
from depagg.conll.rows import WHITESPACE_TAGS
from depagg.conll.spans import Spans, padded
from depagg.conll.table import Columns, Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.limits import MAX_SENTENCE_WORDS

_TAB, _NEWLINE, _SPACE = 9, 10, 32
# By a cell's first two bytes, its number if it is one of one or two digits; else -1.
_SMALL_NUMBERS = np.full((256, 256), -1, dtype=np.int8)
_SMALL_NUMBERS[48:58, _TAB] = np.arange(10)
_SMALL_NUMBERS[48:58, 48:58] = np.arange(100).reshape(10, 10)
# By a form's first two bytes, whether it may be whitespace, a stand-in for that, or empty.
_MAY_OPEN_WHITESPACE = np.zeros((256, 256), dtype=bool)
_MAY_OPEN_WHITESPACE[list(b"_\\")] = True
for _space in (char.encode() for char in map(chr, range(0x3001)) if char.isspace()):
    _MAY_OPEN_WHITESPACE[tuple(_space[:2])] = True


class Untidy(Exception):
    """The text needs a line-by-line reading."""


def scan(
    data: bytes, name: str, dialect: Dialect, first_line: int = 1, is_repaired: bool = False
) -> Table:
    """Read whole lines that end in LF, or raise `Untidy`, which repaired text never does."""
    # The leading newline gives the first line a delimiter before it, like every other.
    buffer = padded(b"\n", data)
    is_delimiter = buffer <= _NEWLINE
    delimiters = np.flatnonzero(is_delimiter[: len(data) + 1])
    kinds = buffer.take(delimiters)
    if kinds.min() < _TAB:
        delimiters, kinds = delimiters[kinds >= _TAB], kinds[kinds >= _TAB]
    newlines = np.flatnonzero(kinds == _NEWLINE)
    edges = delimiters[newlines]
    lines = Spans(buffer, edges[:-1] + 1, edges[1:])
    is_comment, is_blank = buffer[lines.start] == ord("#"), lines.length == 0
    rows = np.flatnonzero(~(is_comment | is_blank))
    _require(np.diff(newlines)[rows] == 10)
    _require(buffer[lines.end[is_comment] - 1] != _TAB)
    if b" " in data:
        _require_no_stray_spaces(buffer, is_delimiter, edges, is_comment)
    # Cells are the largest part of a parse, and a piece is far shorter than 2 GB.
    cells, delimiters = np.empty((11, len(rows)), dtype=np.int32), delimiters.astype(np.int32)
    row_start = newlines[rows]
    for column in range(11 if len(rows) else 0):
        delimiters[column:].take(row_start, out=cells[column], mode="clip")

    number = _numbers(buffer, cells, ID)
    words, others = np.flatnonzero(number >= 0), np.flatnonzero(number < 0)
    word_cells = cells.take(words, axis=1) if len(others) else cells
    word_number = number[words] if len(others) else number
    sentences = np.append(np.flatnonzero(word_number == 1), len(words))
    sizes = np.diff(sentences)
    _require(sentences[0] == 0 and sizes.max(initial=0) <= MAX_SENTENCE_WORDS)
    first_word = np.repeat(sentences[:-1], sizes)
    _require(word_number + first_word == np.arange(1, len(words) + 1))

    low, high, is_range = _two_part_ids(_cell_spans(buffer, cells[:2, others], ID))
    range_rows, empty_rows = others[is_range], others[~is_range]
    covered_from = np.searchsorted(words, range_rows)
    _require(covered_from < len(words))
    _require(word_number[covered_from] == low[is_range])
    tokens = _tokens(covered_from, (high - low)[is_range], first_word)

    word_lines = rows[words]
    last_lines = word_lines[sentences[1:] - 1]
    comment_lines = np.flatnonzero(is_comment)
    comment_sentence = np.searchsorted(last_lines, comment_lines)
    comment_lines = comment_lines[comment_sentence < len(sizes)]
    # An empty node follows its word; 0.1 comes before the first word of the next sentence.
    after = np.searchsorted(words, empty_rows)
    empty_sentence = np.searchsorted(sentences, after - (low[~is_range] > 0), "right") - 1
    _require((empty_sentence >= 0) & (empty_sentence < len(sizes)))

    repairs = _count_blank_line_repairs(is_blank, word_lines, sentences)
    previous_end = np.append(-1, last_lines)[:-1]
    opening = np.flatnonzero(~is_blank)
    if len(empty_rows):
        opening = np.delete(opening, np.searchsorted(opening, rows[empty_rows]))
    first_lines = opening[np.searchsorted(opening, previous_end, "right")]
    head, own_heads = _heads(buffer, word_cells, first_word, np.repeat(sizes, sizes), repairs)
    if not is_repaired and _may_hold_whitespace(buffer, word_cells):
        raise Untidy
    return Table(
        columns=Columns(partial(_encoded, buffer, word_cells)),
        head=head,
        sentences=sentences,
        tokens=tokens,
        range_columns=Columns(partial(_encoded, buffer, cells[:, range_rows])),
        comments=Column.of_spans(lines[comment_lines]),
        comment_sentence=comment_sentence[: len(comment_lines)],
        empty_nodes=Column.of_spans(lines[rows[empty_rows]]),
        empty_node_place=after + empty_sentence,
        name=name,
        dialect=dialect,
        line=first_line + first_lines,
        lines_above=word_lines - np.repeat(first_lines, sizes),
        own_heads=own_heads,
        repairs=+repairs,
    )


def _cell_spans(buffer: Bytes, cells: Ints, column: int) -> Spans:
    """Return the text between the delimiters at `cells[column]` and `cells[column + 1]`."""
    before, after = cells[column : column + 2].astype(np.int64)
    before += 1
    return Spans(buffer, before, after)


def _encoded(buffer: Bytes, cells: Ints, column: int) -> Column:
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
    if len(longer := np.flatnonzero(cells[column + 1] - cells[column] > 3)):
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


def _tokens(first: Ints, extra: Ints, first_word: Ints) -> Ints:
    if not len(first):
        return np.arange(len(first_word) + 1)
    last = first + extra
    _require((extra > 0) & (last < len(first_word)))
    _require(first_word[last] == first_word[first])
    _require(first[1:] > last[:-1])
    opens = np.ones(len(first_word) + 1, dtype=bool)
    opens[ranges(first + 1, extra)] = False
    return np.flatnonzero(opens)


def _heads(
    buffer: Bytes, cells: Ints, first_word: Ints, size: Ints, repairs: Counter[str]
) -> tuple[Ints, Ints]:
    number = _numbers(buffer, cells, HEAD)
    unattached = np.flatnonzero(number < 0)
    if len(unattached):
        _require(_encoded(buffer, cells[:, unattached], HEAD).is_in("_", "-1"))
    _require(number <= size)
    head = first_word + number - 1
    head[number == 0] = ROOT
    head[unattached] = NO_HEAD
    loops = np.flatnonzero(head == np.arange(len(head)))
    if len(loops):
        labels = _cell_spans(buffer, cells[:, loops], DEPREL).strings()
        is_root = np.array([label.lower() == "root" for label in labels])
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
