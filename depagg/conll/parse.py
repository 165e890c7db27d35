"""One parser's sentences, in columns over the bytes that they were read from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from depagg.arrays import Bools, Bytes, Hashes, Ints, combine, offsets, owners, ranges
from depagg.conll.dialects import Dialect
from depagg.conll.spans import Spans

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
ROOT = -1
NO_HEAD = -2


@dataclass(frozen=True)
class Parse:
    """N words in T tokens in S sentences. Words are numbered from 0 across the sentences.

    Column c of a row lies between the delimiters at `cells[c]` and `cells[c + 1]`.
    """

    name: str
    dialect: Dialect
    buffer: Bytes
    cells: Ints  # (11, N)
    head: Ints  # (N,) a word's number, ROOT or NO_HEAD
    sentences: Ints  # (S + 1,) bounds in words
    tokens: Ints  # (T + 1,) bounds in words
    multiword: Ints  # (M,) the tokens that have a range line
    multiword_cells: Ints  # (11, M)
    comments: Spans
    comment_sentence: Ints
    empty_nodes: Spans
    empty_node_place: Ints  # the word that follows, plus the sentence's number
    line: Ints  # (S,) where each sentence starts in its file, comments included
    repairs: Counter[str] = field(default_factory=Counter)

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
    def columns(self) -> Mapping[int, Spans]:
        return _Columns(self.buffer, self.cells)

    @cached_property
    def token_forms(self) -> Spans:
        return self.token_column(FORM)

    def token_column(self, column: int) -> Spans:
        """A column for each token: from its range line if it has one, else from its word."""
        if not len(self.multiword):
            return self.columns[column]
        spans = self.columns[column][self.tokens[:-1]]
        return spans.replaced(self.multiword, column_of(self.buffer, self.multiword_cells, column))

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

    def hash_of_words(self, first: Ints, stop: Ints) -> Hashes:
        """A hash of the forms of each non-empty run of words."""
        size = stop - first
        words = ranges(first, size)
        parts = combine(self.columns[FORM][words].hashes, words - np.repeat(first, size))
        return np.add.reduceat(parts, offsets(size)[:-1]) if len(parts) else parts

    def line_of_token(self, token: int) -> int:
        """The line of the file that a token is on; the last token's, if past the end."""
        word = int(self.tokens[min(token, self.n_tokens - 1)])
        sentence = int(self.word_sentence[word])
        first_word = self.sentences[sentence]
        rows = self.buffer[self.cells[0, first_word] + 1 : self.cells[0, word] + 1]
        above = np.count_nonzero(self.comment_sentence == sentence) + np.count_nonzero(rows == 10)
        return int(self.line[sentence] + above)


class _Columns(dict[int, Spans]):
    """Each column is made when it is first asked for; a merge asks for few."""

    def __init__(self, buffer: Bytes, cells: Ints) -> None:
        self._buffer, self._cells = buffer, cells

    def __missing__(self, column: int) -> Spans:
        self[column] = column_of(self._buffer, self._cells, column)
        return self[column]


def column_of(buffer: Bytes, cells: Ints, column: int) -> Spans:
    before, after = cells[column : column + 2].astype(np.int64)
    before += 1
    return Spans(buffer, before, after)
