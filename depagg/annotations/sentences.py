"""An annotated sentence and its words, any cell of which may be left open."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from depagg.annotations.text import searched_form
from depagg.conll.parse import TAG_COLUMNS
from depagg.errors import DepaggError, quote
from depagg.ud.labels import base_relation


class CheckedWord(NamedTuple):
    form: str
    tags: tuple[str, ...]  # LEMMA, UPOS, XPOS and FEATS; `_` if not given
    head: int | None  # as written, so 0 is the root; None if it is not checked
    deprel: str | None
    file: str
    line: int
    edited: frozenset[int] = frozenset()  # the columns marked as edited, where `_` means "empty"
    is_moved: bool = False  # the page moved this arc to keep a tree, and nobody checked it

    @property
    def is_checked(self) -> bool:
        """Whether a person gave the head, the relation or both."""
        return not self.is_moved and (self.head is not None or self.deprel is not None)

    @property
    def edits(self) -> dict[int, str]:
        """The cells that are marked as edited, by column."""
        return {column: self.tags[TAG_COLUMNS.index(column)] for column in sorted(self.edited)}

    @property
    def arc(self) -> tuple[int | None, str | None]:
        return self.head, self.deprel

    @property
    def says_root(self) -> bool:
        return base_relation(self.deprel or "_") == "root"

    def error(self, cause: str, hint: str) -> DepaggError:
        """Return an error that names this word's line."""
        return DepaggError(cause, hint, self.file, self.line)


class Token(NamedTuple):
    form: str
    size: int  # in words
    is_glued: bool = False  # it has SpaceAfter=No


@dataclass(frozen=True)
class CheckedSentence:
    """`sent_id` and `number`, its place in the merged text, tell repeats of one text apart."""

    file: str
    line: int
    sent_id: str | None
    number: int | None
    tokens: tuple[Token, ...]
    words: tuple[CheckedWord, ...]

    @cached_property
    def chars(self) -> str:
        """The text that it is found by."""
        return "".join(searched_form(token.form) for token in self.tokens)

    @cached_property
    def word_chars(self) -> str:
        """The same with multiword tokens spelt as their words, which needs no range lines."""
        return "".join(searched_form(word.form) for word in self.words)

    @property
    def excerpt(self) -> str:
        return quote(" ".join(token.form for token in self.tokens[:12]))

    @property
    def shape(self) -> list[tuple[str, int]]:
        """Equal for two sentences that cut one text into the same tokens and words."""
        return [(searched_form(token.form), token.size) for token in self.tokens]
