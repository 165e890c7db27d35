"""One parser's sentences, in columns over the bytes that they were read from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from depagg.arrays import Bools, Bytes, Hashes, Ints, combine, offsets, owners, ranges
from depagg.conll.dialects import Dialect
from depagg.conll.entries import distinct_keys, standard_keys
from depagg.conll.facts import (
    COUNTED_LABELS,
    KEPT_SENT_IDS,
    MAX_MISC_KEYS,
    Facts,
    LabelCounts,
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
    precedes_paragraph: bool = False  # as in Piece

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
        """The facts of the whole file; for a pipe, of as much as has been read."""
        known = self.dialect.facts
        return known if known.is_surveyed else self.added_to(self.counted_into(known))

    def counted_into(self, known: Facts) -> Facts:
        """Count the labels, and keep the IDs, of as much of this piece as is in the opening."""
        labelled = np.flatnonzero(~self.columns[DEPREL].blank)[: COUNTED_LABELS - known.n_labels]
        written, which = self.columns[DEPREL][labelled].distinct()
        counts = Counter(dict(zip(written, np.bincount(which).tolist(), strict=True)))
        is_full = known.n_labels + len(labelled) >= COUNTED_LABELS
        last = self.word_sentence[labelled].max(initial=-1) if is_full else self.n_sentences
        ids = sent_id_lines(self.comments[self.comment_sentence <= last])[:KEPT_SENT_IDS].tolist()
        return replace(
            known,
            labels=tuple(sorted((counts + Counter(dict(known.labels))).items())),
            first_sent_ids=(*known.first_sent_ids, *ids)[:KEPT_SENT_IDS],
            n_dependents=known.n_dependents + self.n_words - self.n_sentences,
            n_own_heads=known.n_own_heads + self.repairs["own_head"],
        )

    def added_to(self, known: Facts) -> Facts:
        """Return `known` with any new columns, keys and kinds of label that this piece shows."""
        filled = {c for c in TAG_COLUMNS if c not in known.filled and self._fills(c)}
        misc_keys: set[str] = set()
        for cells in (self.cells, self.multiword_cells)[: 1 + bool(len(self.multiword))]:
            if len(known.misc_keys) < MAX_MISC_KEYS:
                misc_keys |= distinct_keys(column_of(self.buffer, cells, MISC))
        comment_keys = known.comment_keys | standard_keys(self.comments, known.comment_keys)
        sample = known.sent_id_sample
        if "sent_id" in comment_keys:
            sample = sampled(sample, sent_id_lines(self.comments))
        return replace(
            known,
            parsed=known.parsed or bool((self.head != NO_HEAD).any()),
            has_trees=known.has_trees or self._has_trees(),
            filled=known.filled | filled | ({MISC} if misc_keys else set()),
            misc_keys=known.misc_keys | misc_keys,
            comment_keys=comment_keys,
            labels=self._with_first_of_each_kind(known.labels),
            sent_id_sample=sample,
        )

    def _has_trees(self) -> bool:
        is_chained = (self.head == np.arange(self.n_words) - 1) & self.columns[DEPREL].blank
        return bool(((self.head >= 0) & ~is_chained).any())

    def _fills(self, column: int) -> bool:
        return not self.columns[column].blank.all()

    def _with_first_of_each_kind(self, labels: LabelCounts) -> LabelCounts:
        for is_of_kind in (has_subtype, has_capital)[: 1 + self.dialect.is_gold]:
            if not any(is_of_kind(label) for label, _ in labels):
                if is_of_kind is has_subtype and b":" not in self.columns[DEPREL].joined():
                    continue
                written, which = self.columns[DEPREL].distinct()
                if found := [at for at, label in enumerate(written) if is_of_kind(label)]:
                    first = written[which[np.isin(which, found).argmax()]]
                    labels = tuple(sorted([*labels, (first, 1)]))
        return labels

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
