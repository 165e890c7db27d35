"""Several parses of one stretch of text, with their rows numbered end to end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from depagg.align.comment_lines import CommentLines, comment_lines
from depagg.align.passages import Layout, common_text
from depagg.align.reference import Reference
from depagg.align.text import comparable_texts, normal_text
from depagg.arrays import Bools, Ints, offsets, owners
from depagg.conll.column import Column
from depagg.conll.parse import FORM, Parse


class Panel:
    """K voting files, then the file that gives the segmentation, if there is one.

    A *panel word* or *panel token* is a number that counts through all the files in turn.
    """

    def __init__(
        self,
        parses: Sequence[Parse],
        reference: Reference,
        n_voters: int,
        is_verbatim: bool = False,
    ) -> None:
        self.parses = list(parses)
        self.reference = reference
        self.n_voters = n_voters
        self.is_verbatim = is_verbatim  # tokens on the same characters have the same bytes
        self._columns: dict[int, Column] = {}
        self.word_bounds = offsets(np.array([parse.n_words for parse in parses]))
        self.token_bounds = offsets(np.array([parse.n_tokens for parse in parses]))

    @classmethod
    def of(cls, parses: Sequence[Parse], n_voters: int, layout: Layout | None = None) -> "Panel":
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
    def has_given(self) -> bool:
        return self.n_voters < len(self.parses)

    def column(self, column: int) -> Column:
        """Return a column's value for each panel word."""
        if column not in self._columns:
            self._columns[column] = Column.chain([parse.columns[column] for parse in self.parses])
        return self._columns[column]

    def token_column(self, column: int) -> Column:
        """Return a column's value for each panel token: its range line's, or else its word's."""
        words = self.column(column)
        if not any(len(parse.multiword) for parse in self.parses):
            return words
        ranges = Column.chain([parse.range_column(column) for parse in self.parses])
        return words[self.token_words[:-1]].replaced(np.flatnonzero(self.token_size > 1), ranges)

    @property
    def forms(self) -> Column:
        return self.column(FORM)

    @cached_property
    def comments(self) -> CommentLines:
        return comment_lines(self.parses, self.reference.placements)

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
        return np.concatenate([placement.start for placement in self.reference.placements])

    @cached_property
    def end(self) -> Ints:
        return np.concatenate([placement.end for placement in self.reference.placements])

    @cached_property
    def exact(self) -> Bools:
        return np.concatenate([placement.exact for placement in self.reference.placements])
