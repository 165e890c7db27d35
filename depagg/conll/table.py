"""The `Table`: sentences in columns. It holds a parse, gold, annotation or a merge's output."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from depagg.arrays import Bools, Hashes, Ints, combine, offsets, owners, ranges
from depagg.conll.column import FORM, HEAD, ID, MISC, Column
from depagg.conll.comments import values_by_sentence
from depagg.conll.dialects import Dialect
from depagg.conll.facts import Facts
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.errors import DepaggError

TEXT_COLUMNS = tuple(column for column in range(MISC + 1) if column not in (ID, HEAD))


class Columns(Mapping[int, Column]):
    """A table's columns, each made when it is first asked for."""

    def __init__(self, make: Callable[[int], Column]) -> None:
        self._make = make
        self._made: dict[int, Column] = {}

    def __getitem__(self, column: int) -> Column:
        if column not in self._made:
            self._made[column] = self._make(column)
        return self._made[column]

    def __contains__(self, column: object) -> bool:
        return column in TEXT_COLUMNS

    def __iter__(self) -> Iterator[int]:
        return iter(TEXT_COLUMNS)

    def __len__(self) -> int:
        return len(TEXT_COLUMNS)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # `_make` cannot be pickled, so every column is made.


class Extra(NamedTuple):
    """A column that a CoNLL-U Plus file declares beyond the ten, such as PARSEME:MWE."""

    words: Column
    ranges: Column  # for each multiword token
    nodes: Column  # for each empty node

    def at(self, words: Ints | slice, ranges: Ints | slice, nodes: Ints | slice) -> "Extra":
        return Extra(self.words[words], self.ranges[ranges], self.nodes[nodes])


def _no_places() -> Ints:
    return np.zeros(0, dtype=np.int64)


def _no_lines() -> Column:
    return Column.repeated("", 0)


@dataclass(frozen=True, eq=False)
class Table:
    """N words in T tokens in S sentences. Words are numbered from 0 across the sentences.

    A token of several words is a *multiword token*, and has a range line such as `2-3`.
    """

    columns: Mapping[int, Column]  # (N,) for each of TEXT_COLUMNS
    head: Ints  # (N,) a word's number, ROOT or NO_HEAD
    sentences: Ints  # (S + 1,) bounds in words
    tokens: Ints  # (T + 1,) bounds in words
    range_columns: Mapping[int, Column] = field(default_factory=dict)  # (M,) blank if left out
    comments: Column = field(default_factory=_no_lines)  # whole lines
    comment_sentence: Ints = field(default_factory=_no_places)  # sorted
    empty_nodes: Column = field(default_factory=_no_lines)  # whole lines
    # For each empty node, the number of the next word plus that of the node's sentence. So the end
    # of one sentence differs from the start of the next.
    empty_node_place: Ints = field(default_factory=_no_places)
    extra: Mapping[str, Extra] = field(default_factory=dict)  # by name

    # Where the table came from, if it was read.
    name: str = ""
    folder: str = ""  # of corrections: the folder that was given, if the file was listed in one
    dialect: Dialect = field(default_factory=Dialect)
    line: Ints = field(default_factory=_no_places)  # (S,) where each sentence's comments start
    lines_above: Ints = field(default_factory=_no_places)  # (N,) from there down to each word
    own_heads: Ints = field(default_factory=_no_places)  # words whose HEAD was their own ID
    repairs: Counter[str] = field(default_factory=Counter)
    faults: tuple[DepaggError, ...] = ()  # of corrections: what is yet to be refused
    precedes_paragraph: bool = False  # the file goes on with a new paragraph or document
    unconverted: "Table | None" = None  # the same words with the file's own arcs, if these differ

    @property
    def n_words(self) -> int:
        return len(self.head)

    @property
    def n_tokens(self) -> int:
        return len(self.tokens) - 1

    @property
    def n_sentences(self) -> int:
        return len(self.sentences) - 1

    @cached_property
    def multiword(self) -> Ints:
        """(M,) the multiword tokens."""
        return np.flatnonzero(np.diff(self.tokens) > 1)

    @cached_property
    def word_token(self) -> Ints:
        return owners(self.tokens)

    @cached_property
    def word_sentence(self) -> Ints:
        return owners(self.sentences)

    @cached_property
    def sentence_tokens(self) -> Ints:
        """(S + 1,) bounds in tokens."""
        return np.searchsorted(self.tokens, self.sentences)

    @cached_property
    def opens_sentence(self) -> Bools:
        """(T + 1,) mark each sentence's first token, and the end."""
        opens = np.zeros(self.n_tokens + 1, dtype=bool)
        opens[self.sentence_tokens] = True
        return opens

    @property
    def word_id(self) -> Ints:
        """(N,) the ID column, which counts from 1 in each sentence."""
        return np.arange(self.n_words) - self.sentences[self.word_sentence] + 1

    @property
    def head_id(self) -> Ints:
        """(N,) the HEAD column: 0 for a root, and -1 for no head."""
        head_id = self.head - self.sentences[self.word_sentence] + 1
        head_id[self.head == ROOT] = 0
        head_id[self.head == NO_HEAD] = -1
        return head_id

    @property
    def word_line(self) -> Ints:
        """(N,) the line of its file that each word is on."""
        return self.line[self.word_sentence] + self.lines_above

    @property
    def as_written(self) -> "Table":
        """The table with the arcs that its file has."""
        return self.unconverted or self

    @cached_property
    def facts(self) -> Facts:
        """The facts of the whole file; for a pipe, of as much as has been read."""
        known = self.dialect.facts
        return known if known.is_surveyed else known.with_opening(self).with_piece(self)

    @cached_property
    def token_forms(self) -> Column:
        return self.token_column(FORM)

    def range_column(self, column: int) -> Column:
        """Return a column of the range lines."""
        if column in self.range_columns:
            return self.range_columns[column]
        return Column.repeated("", len(self.multiword))

    def extra_column(self, name: str) -> Extra:
        """Return an extra column, which is blank if the table lacks it."""
        sizes = self.n_words, len(self.multiword), len(self.empty_nodes)
        return self.extra.get(name) or Extra(*(Column.repeated("", size) for size in sizes))

    def token_column(self, column: int) -> Column:
        """Return a column for each token: from its range line if it has one, else from its word."""
        if self.n_tokens == self.n_words:
            return self.columns[column]
        first_words = self.columns[column][self.tokens[:-1]]
        return first_words.replaced(self.multiword, self.range_column(column))

    def comment_values(self, key: str) -> list[str | None]:
        """Return each sentence's value in its last comment `# key = value`, or None."""
        return values_by_sentence(key, self.comments, self.comment_sentence, self.n_sentences)

    def with_columns(self, columns: Mapping[int, Column]) -> "Table":
        """Return a table that has these columns in place of its own."""
        new = dict(columns)
        return replace(self, columns=Columns(lambda at: new[at] if at in new else self.columns[at]))

    def with_comments(self, lines: Column, sentences: Ints) -> "Table":
        """Return a table with just these comments. Those of one sentence keep their order."""
        order = np.argsort(sentences, kind="stable")
        return replace(self, comments=lines[order], comment_sentence=sentences[order])

    def without_comments(self, dropped: Bools) -> "Table":
        """Return a table that lacks the marked comment lines."""
        comments, sentences = self.comments[~dropped], self.comment_sentence[~dropped]
        return replace(self, comments=comments, comment_sentence=sentences)

    def line_of_token(self, token: int) -> int:
        """Return the line of the file that a token is on; the last token's, if past the end."""
        word = int(self.tokens[min(token, self.n_tokens - 1)])
        return int(self.line[self.word_sentence[word]] + self.lines_above[word])

    def hash_of_words(self, first: Ints, stop: Ints) -> Hashes:
        """Return a hash of the forms of each non-empty run of words."""
        size = stop - first
        words = ranges(first, size)
        parts = combine(self.columns[FORM][words].hashes, words - np.repeat(first, size))
        return np.add.reduceat(parts, offsets(size)[:-1]) if len(parts) else parts

    def take(self, sentences: Ints) -> "Table":
        """Return a table of these sentences, in this order."""
        words, size = _runs(self.sentences, sentences)
        bounds = offsets(size)
        shift = bounds[:-1] - self.sentences[sentences]
        tokens, _ = _runs(self.sentence_tokens, sentences)
        multiword, _ = _runs(np.searchsorted(self.multiword, self.sentence_tokens), sentences)
        old_numbers, new_numbers = np.arange(self.n_sentences + 1), np.arange(len(sentences))
        comments, n_comments = _runs(np.searchsorted(self.comment_sentence, old_numbers), sentences)
        node_bounds = np.searchsorted(self.empty_node_place, self.sentences + old_numbers)
        nodes, n_nodes = _runs(node_bounds, sentences)
        node_shift = np.repeat(shift + new_numbers - sentences, n_nodes)
        return replace(
            self,
            columns={at: column[words] for at, column in self.columns.items()},
            head=_shifted_heads(self.head[words], np.repeat(shift, size)),
            sentences=bounds,
            tokens=offsets(np.diff(self.tokens)[tokens]),
            range_columns={at: column[multiword] for at, column in self.range_columns.items()},
            comments=self.comments[comments],
            comment_sentence=np.repeat(new_numbers, n_comments),
            empty_nodes=self.empty_nodes[nodes],
            empty_node_place=self.empty_node_place[nodes] + node_shift,
            extra={name: x.at(words, multiword, nodes) for name, x in self.extra.items()},
            line=self.line[sentences] if len(self.line) else self.line,
            lines_above=self.lines_above[words] if len(self.line) else self.lines_above,
            own_heads=np.flatnonzero(np.isin(words, self.own_heads)),
            unconverted=self.unconverted and self.unconverted.take(sentences),
        )

    def first_sentences(self, n_sentences: int) -> "Table":
        """Return the first sentences. Unlike `take`, it makes no column until that is used."""
        n_words = int(self.sentences[n_sentences])
        n_tokens = int(self.sentence_tokens[n_sentences])
        n_ranges = np.searchsorted(self.multiword, n_tokens)
        n_comments = np.searchsorted(self.comment_sentence, n_sentences)
        n_nodes = np.searchsorted(self.empty_node_place, n_words + n_sentences)
        rows = slice(n_words), slice(n_ranges), slice(n_nodes)
        return replace(
            self,
            columns=Columns(lambda column: self.columns[column][:n_words]),
            head=self.head[:n_words],
            sentences=self.sentences[: n_sentences + 1],
            tokens=self.tokens[: n_tokens + 1],
            range_columns=Columns(lambda column: self.range_column(column)[:n_ranges]),
            comments=self.comments[:n_comments],
            comment_sentence=self.comment_sentence[:n_comments],
            empty_nodes=self.empty_nodes[:n_nodes],
            empty_node_place=self.empty_node_place[:n_nodes],
            extra={name: column.at(*rows) for name, column in self.extra.items()},
            line=self.line[:n_sentences],
            lines_above=self.lines_above[:n_words],
            own_heads=self.own_heads[self.own_heads < n_words],
            unconverted=self.unconverted and self.unconverted.first_sentences(n_sentences),
        )

    @staticmethod
    def chain(tables: Sequence["Table"]) -> "Table":
        """Return the tables one after another, with the name and dialect of the first."""
        first_word = offsets(np.array([table.n_words for table in tables]))
        first_sentence = offsets(np.array([table.n_sentences for table in tables]))

        def shifted(parts: Sequence[Ints], shifts: Ints) -> Ints:
            return np.concatenate([part + by for part, by in zip(parts, shifts, strict=False)])

        def chained(name: str) -> Extra:
            parts = zip(*(table.extra_column(name) for table in tables), strict=True)
            return Extra(*map(Column.chain, parts))

        names = dict.fromkeys(name for table in tables for name in table.extra)
        heads = [_shifted_heads(x.head, by) for x, by in zip(tables, first_word, strict=False)]
        is_converted = any(table.unconverted for table in tables)
        return replace(
            tables[0],
            columns={at: Column.chain([x.columns[at] for x in tables]) for at in TEXT_COLUMNS},
            head=np.concatenate(heads),
            sentences=offsets(np.concatenate([np.diff(x.sentences) for x in tables])),
            tokens=offsets(np.concatenate([np.diff(x.tokens) for x in tables])),
            range_columns={
                at: Column.chain([x.range_column(at) for x in tables]) for at in TEXT_COLUMNS
            },
            comments=Column.chain([x.comments for x in tables]),
            comment_sentence=shifted([x.comment_sentence for x in tables], first_sentence),
            empty_nodes=Column.chain([x.empty_nodes for x in tables]),
            empty_node_place=shifted(
                [x.empty_node_place for x in tables], first_word + first_sentence
            ),
            extra={name: chained(name) for name in names},
            line=np.concatenate([x.line for x in tables]),
            lines_above=np.concatenate([x.lines_above for x in tables]),
            own_heads=shifted([x.own_heads for x in tables], first_word),
            repairs=sum((x.repairs for x in tables), Counter[str]()),
            precedes_paragraph=tables[-1].precedes_paragraph,
            unconverted=Table.chain([x.as_written for x in tables]) if is_converted else None,
        )


def _runs(bounds: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """Return the members of the chosen runs, and how many each run has."""
    size = bounds[chosen + 1] - bounds[chosen]
    return ranges(bounds[chosen], size), size


def _shifted_heads(head: Ints, shift: Ints) -> Ints:
    return np.where(head >= 0, head + shift, head)  # ROOT and NO_HEAD are negative, and stay.
