"""One parser's sentences, in columns over the bytes that they were read from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from depagg.arrays import Bools, Bytes, Hashes, Ints, combine, offsets, owners, ranges
from depagg.conll.dialects import Dialect
from depagg.conll.entries import STANDARD_KEY, distinct_keys, key_spans
from depagg.conll.facts import (
    COUNTED_LABELS,
    KEPT_SENT_IDS,
    MAX_MISC_KEYS,
    Facts,
    has_capital,
    has_subtype,
)
from depagg.conll.sent_ids import sampled, sent_id_lines
from depagg.conll.spans import Spans

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
TAG_COLUMNS = (LEMMA, UPOS, XPOS, FEATS)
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
    lines_above: Ints  # (N,) how many lines below its sentence's start each word is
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

    def column_at(self, column: int, words: Ints) -> Spans:
        """A column of a few words."""
        return column_of(self.buffer, self.cells[column : column + 2, words], 0)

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

    @cached_property
    def facts(self) -> Facts:
        """Of the whole file; if that could not be read ahead, of its opening and this piece."""
        known = self.dialect.facts
        if known.is_complete:
            return known
        added = self.added_to(known)
        return replace(added, first_sent_ids=known.first_sent_ids or added.first_sent_ids)

    def added_to(self, known: Facts) -> Facts:
        """The facts of a file, from those of the text before this piece."""
        misc_keys = distinct_keys(self.columns[MISC])
        misc_keys |= distinct_keys(column_of(self.buffer, self.multiword_cells, MISC))
        filled = {column for column in TAG_COLUMNS if not self.columns[column].blank.all()}
        spellings, which = key_spans(self.comments).distinct()
        keys = [key[1] if (key := STANDARD_KEY.match(each)) else "" for each in spellings]
        ids = self.comments[np.array([key == "sent_id" for key in keys], dtype=bool)[which]]
        return Facts(
            known.parsed or bool((self.head != NO_HEAD).any()),
            known.filled | filled | ({MISC} if misc_keys else set()),
            known.misc_keys | (misc_keys if len(known.misc_keys) < MAX_MISC_KEYS else set()),
            known.comment_keys | set(filter(None, keys)),
            _labels_added(self.columns[DEPREL], known, self.dialect.is_gold),
            (*known.first_sent_ids, *ids[: KEPT_SENT_IDS - len(known.first_sent_ids)].tolist()),
            sampled(known.sent_id_sample, sent_id_lines(ids)),
        )

    def hash_of_words(self, first: Ints, stop: Ints) -> Hashes:
        """A hash of the forms of each non-empty run of words."""
        size = stop - first
        words = ranges(first, size)
        parts = combine(self.columns[FORM][words].hashes, words - np.repeat(first, size))
        return np.add.reduceat(parts, offsets(size)[:-1]) if len(parts) else parts

    def line_of_token(self, token: int) -> int:
        """The line of the file that a token is on; the last token's, if past the end."""
        word = int(self.tokens[min(token, self.n_tokens - 1)])
        return int(self.line[self.word_sentence[word]] + self.lines_above[word])


def _labels_added(column: Spans, known: Facts, is_gold: bool) -> tuple[tuple[str, int], ...]:
    written, which = column[~column.blank].distinct()
    times = np.bincount(which[: max(COUNTED_LABELS - known.n_labels, 0)], minlength=len(written))
    counts = Counter(dict(known.labels)) + Counter(dict(zip(written, times.tolist(), strict=True)))
    for is_marked in (has_subtype, has_capital) if is_gold else (has_subtype,):
        marked = [at for at, label in enumerate(written) if is_marked(label)]
        if marked and not any(map(is_marked, counts)):
            counts[written[which[np.isin(which, marked).argmax()]]] = 1
    return tuple(sorted(counts.items()))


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
