"""A `Table` as text."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.conll.column import FEATS, FORM, HEAD, ID, MISC, Column, numerals
from depagg.conll.spans import Spans
from depagg.conll.table import Table


def to_bytes(table: Table) -> bytes:
    """Return a table as text: the ten columns, and then any extra ones."""
    columns = {**table.columns, ID: numerals(table.word_id), HEAD: numerals(table.head_id)}
    extra = [column.words for column in table.extra.values()]
    rows, row_start = _rows([columns[column] for column in range(MISC + 1)] + extra)
    lines, before_word = _other_lines(table)
    cuts = row_start[before_word].tolist()
    pieces = [b""] * (2 * len(lines))  # rows and other lines by turns; a blank line comes last
    pieces[0::2] = [rows[start:end] for start, end in pairwise([0, *cuts])]
    pieces[1::2] = [f"{line}\n".encode() for line in lines]
    return b"".join(pieces)


def sentence_texts(table: Table) -> list[str]:
    """Return each sentence's text, with the blank line after it."""
    return [f"{text}\n\n" for text in to_bytes(table).decode().split("\n\n")[:-1]]


def to_tsv(columns: Sequence[Column]) -> bytes:
    """Return columns of one length as tab-separated rows."""
    return _rows(columns)[0]


def _rows(columns: Sequence[Column]) -> tuple[bytes, Ints]:
    """Return tab-separated rows, and the byte at which each starts."""
    vocabularies = Spans.chain([column.vocabulary.spans for column in columns])
    first_code = offsets(np.array([len(column.vocabulary) for column in columns]))
    codes = np.column_stack([column.codes for column in columns]) + first_code[:-1]
    cells = vocabularies[codes.ravel()]
    separators = np.full(codes.shape, ord("\t"), dtype=np.uint8)
    separators[:, -1] = ord("\n")
    return cells.separated(separators.ravel()), offsets(cells.length + 1)[:: len(columns)]


def _other_lines(table: Table) -> tuple[list[str], Ints]:
    """Return the lines that are not words, in order, and the word that follows each."""
    numbers = np.arange(table.n_sentences)
    range_word = table.tokens[table.multiword]
    # As for empty nodes, a line's place is the word that follows plus its sentence's number.
    starts, ends = table.sentences[:-1] + numbers, table.sentences[1:] + numbers
    nodes, ranges = table.empty_nodes.strings(), _range_lines(table)
    for column in table.extra.values():
        nodes = list(map("\t".join, zip(nodes, column.nodes.strings(), strict=True)))
        ranges = list(map("\t".join, zip(ranges, column.ranges.strings(), strict=True)))
    kinds = [
        (table.comments.strings(), starts[table.comment_sentence]),
        (nodes, table.empty_node_place),
        (ranges, range_word + table.word_sentence[range_word]),
        ([""] * table.n_sentences, ends),
    ]
    lines = [line for own, _ in kinds for line in own]
    place = np.concatenate([places for _, places in kinds])
    order = np.argsort(place, kind="stable")
    sentence = np.searchsorted(ends, place)
    return [lines[at] for at in order.tolist()], (place - sentence)[order]


def _range_lines(table: Table) -> list[str]:
    """Return the multiword tokens' lines, which have only FORM, FEATS and MISC."""
    first = table.word_id[table.tokens[table.multiword]]
    last = first + np.diff(table.tokens)[table.multiword] - 1
    cells = [table.range_column(column).strings() for column in (FORM, FEATS, MISC)]
    return [
        f"{low}-{high}\t{form}\t_\t_\t_\t{feats}\t_\t_\t_\t{misc}"
        for low, high, form, feats, misc in zip(first.tolist(), last.tolist(), *cells, strict=True)
    ]
