"""Read tidy ten-column text with array operations. Anything odd is left to `repair`."""

from collections import Counter

import numpy as np

from depagg.arrays import Bools, Bytes, Ints, ranges
from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, HEAD, ID, NO_HEAD, ROOT, Parse, column_of
from depagg.conll.spans import Spans, hash_of, padded
from depagg.limits import MAX_SENTENCE_WORDS

_TAB, _NEWLINE, _SPACE = 9, 10, 32


class Untidy(Exception):
    """The text needs a line-by-line reading."""


def scan(data: bytes, name: str, dialect: Dialect, first_line: int = 1) -> Parse:
    """Read whole lines that end in LF, or raise `Untidy`."""
    # The leading newline gives the first line a delimiter before it, like every other.
    buffer = padded(b"\n", data)
    delimiters = np.flatnonzero(buffer[: len(data) + 1] <= _NEWLINE)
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
        _require_no_stray_spaces(buffer, edges, is_comment)
    # Cells are the largest part of a parse, and a piece is far shorter than 2 GB.
    cells, delimiters = np.empty((11, len(rows)), dtype=np.int32), delimiters.astype(np.int32)
    row_start = newlines[rows]
    for column in range(11 if len(rows) else 0):
        delimiters[column:].take(row_start, out=cells[column], mode="clip")

    ids = column_of(buffer, cells, ID)
    number, stop = ids.leading_number()
    is_word = stop == ids.end
    words, others = np.flatnonzero(is_word), np.flatnonzero(~is_word)
    word_cells = cells.take(words, axis=1) if len(others) else cells
    word_number = number[words]
    sentences = np.append(np.flatnonzero(word_number == 1), len(words))
    sizes = np.diff(sentences)
    _require(sentences[0] == 0 and sizes.max(initial=0) <= MAX_SENTENCE_WORDS)
    first_word = np.repeat(sentences[:-1], sizes)
    _require(word_number == np.arange(len(words)) - first_word + 1)

    second, second_stop = Spans(buffer, stop[others] + 1, ids.end[others]).leading_number()
    _require((number[others] >= 0) & (second >= 0) & (second_stop == ids.end[others]))
    is_range = buffer[stop[others]] == ord("-")
    _require(is_range | (buffer[stop[others]] == ord(".")))
    range_rows, empty_rows = others[is_range], others[~is_range]
    covered_from = np.searchsorted(words, range_rows)
    _require(covered_from < len(words))
    _require(word_number[covered_from] == number[range_rows])
    tokens, multiword = _tokens(covered_from, second[is_range] - number[range_rows], first_word)

    word_lines = rows[words]
    last_lines = word_lines[sentences[1:] - 1]
    comment_lines = np.flatnonzero(is_comment)
    comment_sentence = np.searchsorted(last_lines, comment_lines)
    comment_lines = comment_lines[comment_sentence < len(sizes)]
    # An empty node follows its word; 0.1 comes before the first word of the next sentence.
    after = np.searchsorted(words, empty_rows)
    empty_sentence = np.searchsorted(sentences, after - (number[empty_rows] > 0), "right") - 1
    _require((empty_sentence >= 0) & (empty_sentence < len(sizes)))

    repairs = _count_blank_line_repairs(is_blank, word_lines, sentences)
    previous_end = np.append(-1, last_lines)[:-1]
    opening = np.flatnonzero(~is_blank)
    opening = np.delete(opening, np.searchsorted(opening, rows[empty_rows]))
    first_lines = opening[np.searchsorted(opening, previous_end, "right")]
    return Parse(
        name,
        dialect,
        buffer,
        word_cells,
        _heads(buffer, word_cells, first_word, np.repeat(sizes, sizes), repairs),
        sentences,
        tokens,
        multiword,
        cells[:, range_rows],
        lines[comment_lines],
        comment_sentence[: len(comment_lines)],
        lines[rows[empty_rows]],
        after + empty_sentence,
        first_line + first_lines,
        word_lines - np.repeat(first_lines, sizes),
        +repairs,
    )


def _require(condition: Bools | bool) -> None:
    if np.count_nonzero(condition) < np.size(condition):
        raise Untidy


def _require_no_stray_spaces(buffer: Bytes, edges: Ints, is_comment: Bools) -> None:
    spaces = np.flatnonzero(buffer == _SPACE)
    stray = spaces[
        np.minimum(buffer[spaces - 1] - _TAB, buffer[spaces + 1] - _TAB) <= _NEWLINE - _TAB
    ]
    _require(is_comment[np.searchsorted(edges, stray) - 1])


def _tokens(first: Ints, extra: Ints, first_word: Ints) -> tuple[Ints, Ints]:
    last = first + extra
    _require((extra > 0) & (last < len(first_word)))
    _require(first_word[last] == first_word[first])
    _require(first[1:] > last[:-1])
    opens = np.ones(len(first_word) + 1, dtype=bool)
    opens[ranges(first + 1, extra)] = False
    tokens = np.flatnonzero(opens)
    return tokens, np.searchsorted(tokens, first)


def _heads(buffer: Bytes, cells: Ints, first_word: Ints, size: Ints, repairs: Counter[str]) -> Ints:
    column = column_of(buffer, cells, HEAD)
    number, stop = column.leading_number()
    unattached = np.flatnonzero((number < 0) | (stop != column.end))
    if len(unattached):
        _require(np.isin(column[unattached].hashes, [hash_of(b"_"), hash_of(b"-1")]))
    _require(number <= size)
    head = first_word + number - 1
    head[number == 0] = ROOT
    head[unattached] = NO_HEAD
    loops = np.flatnonzero(head == np.arange(len(head)))
    if len(loops):
        labels = column_of(buffer, cells[:, loops], DEPREL).tolist()
        is_root = np.array([label.lower() == b"root" for label in labels])
        head[loops] = np.where(is_root, ROOT, NO_HEAD)
        repairs["own_head_root"] = int(is_root.sum())
        repairs["own_head"] = int((~is_root).sum())
    repairs["no_head"] = len(unattached)
    return head


def _count_blank_line_repairs(is_blank: Bools, word_lines: Ints, sentences: Ints) -> Counter[str]:
    blank_above = np.diff(np.cumsum(is_blank)[word_lines]) > 0
    at_breaks = int(blank_above[sentences[1:-1] - 1].sum())
    return Counter(
        missing_blank=len(sentences[1:-1]) - at_breaks,
        inner_blank=int(blank_above.sum()) - at_breaks,
    )
