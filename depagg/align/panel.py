"""Several parses of one stretch of text, with their rows numbered end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depagg.align.passages import Layout, Reference, common_text
from depagg.align.text import comparable_texts, normal_text
from depagg.arrays import Bools, Ints, offsets, owners
from depagg.conll.column import FORM, Column
from depagg.conll.comments import comment_keys, comment_value
from depagg.conll.table import Table


@dataclass(frozen=True)
class CommentLines:
    """The comments of all of a panel's files, one file after another."""

    line: Column
    file: Ints
    position: Ints  # among the comments of its sentence
    start: Ints  # of its sentence, in the reference's characters
    end: Ints

    @cached_property
    def key(self) -> Column:
        return comment_keys(self.line)

    @cached_property
    def value(self) -> Column:
        return self.line.map(comment_value)

    def with_key(self, *keys: str) -> Bools:
        """Mark the comments that have any of these keys."""
        return self.key.is_in(*keys)


class Panel:
    """K voting files, then the file that gives the segmentation, if there is one.

    A *panel word* or *panel token* is a number that counts through all the files in turn.
    """

    def __init__(
        self,
        parses: Sequence[Table],
        reference: Reference,
        n_voters: int,
        is_verbatim: bool = False,
    ) -> None:
        self.parses = list(parses)
        self.reference = reference
        self.n_voters = n_voters
        self.is_verbatim = is_verbatim  # tokens on the same characters have the same bytes
        self._columns: dict[int, Column] = {}
        self._token_columns: dict[int, Column] = {}
        self.word_bounds = offsets(np.array([parse.n_words for parse in parses]))
        self.token_bounds = offsets(np.array([parse.n_tokens for parse in parses]))

    @classmethod
    def of(cls, parses: Sequence[Table], n_voters: int, layout: Layout | None = None) -> "Panel":
        """Align parses to their voted text. Without a layout, all have the same text or none."""
        texts = list(map(normal_text, parses)) if layout else comparable_texts(parses)
        is_given = n_voters < len(parses)
        reference = common_text(texts, layout, parses, is_given)
        return cls(parses, reference, n_voters, not is_given and all(t.is_verbatim for t in texts))

    def reordered(self, order: Sequence[int]) -> "Panel":
        """Return the panel with its voters in this order."""
        files = [*order, *range(self.n_voters, len(self.parses))]
        reference = replace(
            self.reference, placements=[self.reference.placements[f] for f in files]
        )
        return Panel([self.parses[file] for file in files], reference, len(order), self.is_verbatim)

    @property
    def voters(self) -> list[Table]:
        return self.parses[: self.n_voters]

    @property
    def has_given(self) -> bool:
        return self.n_voters < len(self.parses)

    @property
    def has_multiword_tokens(self) -> bool:
        return bool(self.token_bounds[-1] < self.word_bounds[-1])

    def column(self, column: int) -> Column:
        """Return a column's value for each panel word. Its codes compare across the files."""
        if column not in self._columns:
            self._columns[column] = Column.chain([parse.columns[column] for parse in self.parses])
        return self._columns[column]

    def token_column(self, column: int) -> Column:
        """Return a column's value for each panel token: its range line's, or else its word's."""
        if not self.has_multiword_tokens:
            return self.column(column)
        if column not in self._token_columns:
            values = self.column(column)[self.token_words[:-1]]
            values[self.token_size > 1] = Column.chain(
                [p.range_column(column) for p in self.parses]
            )
            self._token_columns[column] = values
        return self._token_columns[column]

    @property
    def forms(self) -> Column:
        return self.column(FORM)

    @cached_property
    def comments(self) -> CommentLines:
        positions, starts, ends = [], [], []
        for parse, placement in zip(self.parses, self.reference.placements, strict=True):
            sentence = parse.comment_sentence
            positions.append(np.arange(len(sentence)) - np.searchsorted(sentence, sentence))
            starts.append(placement.start[parse.sentence_tokens[sentence]])
            ends.append(placement.end[parse.sentence_tokens[sentence + 1] - 1])
        return CommentLines(
            line=Column.chain([parse.comments for parse in self.parses]),
            file=np.repeat(np.arange(len(self.parses)), [len(each) for each in starts]),
            position=np.concatenate(positions),
            start=np.concatenate(starts),
            end=np.concatenate(ends),
        )

    @cached_property
    def token_file(self) -> Ints:
        return owners(self.token_bounds)

    @cached_property
    def token_words(self) -> Ints:
        """The first panel word of each panel token, and then the number of words."""
        starts = zip(self.parses, self.word_bounds, strict=False)
        return np.concatenate([*(p.tokens[:-1] + at for p, at in starts), self.word_bounds[-1:]])

    @cached_property
    def token_size(self) -> Ints:
        """The number of words in each panel token."""
        return np.diff(self.token_words)

    @cached_property
    def start(self) -> Ints:
        """Where each panel token starts in the reference's characters. See `Placement`."""
        return np.concatenate([placement.start for placement in self.reference.placements])

    @cached_property
    def end(self) -> Ints:
        return np.concatenate([placement.end for placement in self.reference.placements])

    @cached_property
    def exact(self) -> Bools:
        return np.concatenate([placement.exact for placement in self.reference.placements])
