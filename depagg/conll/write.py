"""Columns of strings to CoNLL text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from depagg.arrays import Bools, Ints, offsets, owners
from depagg.conll.column import FEATS, FORM, HEAD, ID, MISC, Column
from depagg.conll.column import numerals as spelt_numbers
from depagg.conll.spans import Spans, numerals, one_buffer, padded
from depagg.conll.table import Table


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


def to_bytes(table: Table) -> bytes:
    """Return a table as ten-column text."""
    return "".join(sentence_texts(table)).encode()


def sentence_texts(table: Table) -> list[str]:
    """Return each sentence's text, with the blank line after it."""
    columns = {
        **table.columns,
        ID: spelt_numbers(table.word_id),
        HEAD: spelt_numbers(table.head_id),
    }
    lines = _rows([columns[column] for column in range(MISC + 1)])
    for word, line in _range_lines(table):
        lines[word] = f"{line}\n{lines[word]}"
    _add_empty_nodes(table, lines)
    above = [""] * table.n_sentences
    for sentence, line in zip(
        table.comment_sentence.tolist(), table.comments.strings(), strict=True
    ):
        above[sentence] += f"{line}\n"
    bounds = pairwise(table.sentences.tolist())
    return [
        comments + "\n".join(lines[first:stop]) + "\n\n"
        for comments, (first, stop) in zip(above, bounds, strict=True)
    ]


def to_tsv(columns: Sequence[Column]) -> bytes:
    """Return columns of one length as tab-separated rows."""
    return "\n".join([*_rows(columns), ""]).encode()


def _rows(columns: Sequence[Column]) -> list[str]:
    return list(map("\t".join, zip(*(column.strings() for column in columns), strict=True)))


def _range_lines(table: Table) -> Iterator[tuple[int, str]]:
    """Yield each multiword token's first word and its line, which has only FORM, FEATS and MISC."""
    first, size = table.tokens[table.multiword], np.diff(table.tokens)[table.multiword]
    cells = [table.range_column(column).strings() for column in (FORM, FEATS, MISC)]
    ids = table.word_id[first].tolist()
    for word, id, n, form, feats, misc in zip(
        first.tolist(), ids, size.tolist(), *cells, strict=True
    ):
        yield word, f"{id}-{id + n - 1}\t{form}\t_\t_\t_\t{feats}\t_\t_\t_\t{misc}"


def _add_empty_nodes(table: Table, lines: list[str]) -> None:
    """Put each empty node below the line of its word; 0.1 goes above its sentence's first."""
    starts = table.sentences + np.arange(table.n_sentences + 1)
    sentences = np.searchsorted(starts, table.empty_node_place, "right") - 1
    openings: dict[int, str] = {}
    for node, place, sentence in zip(
        table.empty_nodes.strings(), table.empty_node_place, sentences, strict=True
    ):
        following = place - sentence
        if place == starts[sentence]:
            openings[following] = openings.get(following, "") + f"{node}\n"
        else:
            lines[following - 1] += f"\n{node}"
    for word, nodes in openings.items():
        lines[word] = nodes + lines[word]


def write(treebank: Treebank) -> Spans:
    """Each sentence's text, with the blank line after it."""
    sentences = treebank.sentences
    sentence = owners(sentences)
    number = np.arange(len(sentence)) - sentences[sentence] + 1
    multiword = np.flatnonzero(np.diff(treebank.tokens) > 1)
    first, last = treebank.tokens[multiword], treebank.tokens[multiword + 1] - 1
    range_ids = Spans.zip([numerals(number[first], b"%d-"), numerals(number[last])])
    blank = [Spans.repeated(b"_", len(multiword))] * 3
    ranges = [range_ids.grouped(2 * np.arange(len(first) + 1)), treebank.token_forms[multiword]]
    ranges += [*blank, treebank.token_feats[multiword], *blank, treebank.token_misc[multiword]]
    index = np.arange(len(sentences) - 1)
    # A line's place is the word that it is at or before, plus one for each earlier sentence's end.
    text, line_ends = _lines(
        ([treebank.comments], (sentences[:-1] + index)[treebank.comment_sentence]),
        ([treebank.empty_nodes], treebank.empty_node_place),
        (ranges, first + sentence[first]),
        ([numerals(number), *treebank.columns], np.arange(len(sentence)) + sentence),
        ([Spans.repeated(b"", len(index))], sentences[1:] + index),
    )
    ends = line_ends[len(line_ends) - len(index) :]
    return Spans(padded(text), np.append(0, ends)[:-1], ends)


def write_table(columns: Sequence[Spans]) -> bytes:
    """Tab-separated rows."""
    return _lines((columns, np.arange(len(columns[0]))))[0]


def select(sentences: Spans, kept: Bools | None = None) -> bytes:
    """The text of all the written sentences, or of those `kept`."""
    if kept is None:
        return sentences.buffer[: sentences.end.max(initial=0)].tobytes()
    return sentences[kept].joined()


def _lines(*kinds: tuple[Sequence[Spans], Ints]) -> tuple[bytes, Ints]:
    """Lines of several kinds, each given as columns and places; and where each line ends."""
    width = np.concatenate([np.full(len(place), len(columns)) for columns, place in kinds])
    order = np.argsort(np.concatenate([place for _, place in kinds]), kind="stable")
    first_cell = np.empty_like(width)
    first_cell[order] = offsets(width[order])[:-1]
    buffer, moved = one_buffer([column for columns, _ in kinds for column in columns])
    start, length = np.empty((2, width.sum()), dtype=np.int64)
    done, empty, upcoming = 0, [], iter(moved)
    for columns, place in kinds:
        for at, column in enumerate(islice(upcoming, len(columns))):
            cell = first_cell[done : done + len(place)] + at
            start[cell], length[cell] = column.start, column.length
            empty.append(cell[(column.length == 0) & (len(columns) > 1)])
        done += len(place)
    # Each cell is copied with a byte to spare, which then takes its tab or newline.
    blank = np.concatenate(empty)
    length[blank] = 1
    length += 1
    text, ends = Spans(buffer, start, start).copied(length), np.cumsum(length)
    text[ends - 1] = ord("\t")
    text[ends[blank] - 2] = ord("_")
    line_ends = ends[first_cell + width - 1]
    text[line_ends - 1] = ord("\n")
    return text.tobytes(), line_ends
