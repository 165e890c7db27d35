"""What an annotated `Table` says, and the `Annotation`: such sentences, located in a text.

A blank cell is *open*: left to the merge. MISC may hold two marks of the page: `Edited=Lemma,Upos`
names cells that a person changed, where `_` means "empty", and `Answer=Moved` is on an arc that the
page moved to keep a tree, and that nobody checked.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.annotation.own import OwnLines
from depagg.arrays import Bools, Ints
from depagg.conll.column import BLANK, DEPREL, FEATS, LEMMA, MISC, TAG_COLUMNS, UPOS, XPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT, in_cycle
from depagg.errors import DepaggError
from depagg.ud.labels import base_relation

_MARK_NAMES = {LEMMA: "Lemma", UPOS: "Upos", XPOS: "Xpos", FEATS: "Feats"}


@lru_cache(maxsize=256)
def _edited_columns(misc: str) -> frozenset[int]:
    marks = (entry for entry in misc.split("|") if entry.startswith("Edited="))
    names = {name for mark in marks for name in mark.removeprefix("Edited=").split(",")}
    return frozenset(column for column, name in _MARK_NAMES.items() if name in names)


def _says_moved(misc: str) -> bool:
    return "Answer=Moved" in misc.split("|")


def without_edited_mark(misc: str, column: int) -> str:
    """Return a MISC that does not mark this column as edited."""
    entries = [entry for entry in misc.split("|") if not entry.startswith("Edited=")]
    if others := sorted(_MARK_NAMES[each] for each in _edited_columns(misc) - {column}):
        entries.append(f"Edited={','.join(others)}")
    return "|".join(entries) or BLANK


def is_edited(table: Table, column: int) -> Bools:
    """Mark the words whose cell in this column is marked as edited."""
    return table.columns[MISC].array(lambda misc: column in _edited_columns(misc))


def is_moved(table: Table) -> Bools:
    """Mark the words whose arc the page moved."""
    return table.columns[MISC].array(_says_moved)


def is_checked(table: Table) -> Bools:
    """Mark the words whose head, relation or both a person gave."""
    checked: Bools = _has_head_or_relation(table) & ~is_moved(table)
    return checked


def implies_no_feats(table: Table) -> Bools:
    """Mark the checked, tagged and unedited words without features, in a file that gives FEATS."""
    is_whole = is_checked(table) & ~table.columns[UPOS].blank
    is_whole &= ~table.columns[MISC].array(lambda misc: bool(_edited_columns(misc)))
    implied: Bools = is_whole & table.columns[FEATS].blank & (FEATS in table.facts.filled)
    return implied


def _has_head_or_relation(table: Table) -> Bools:
    given: Bools = (table.head != NO_HEAD) | ~table.columns[DEPREL].blank
    return given


def is_labelled_root(table: Table) -> Bools:
    """Mark the words whose relation is `root`, in any case and with any subtype."""
    return table.columns[DEPREL].array(lambda label: base_relation(label) == "root")


@dataclass(frozen=True, eq=False)
class Annotation:
    """S annotated sentences of N words, in the order of the text that they were found in.

    Where several files have a sentence, `table` has the arcs and tags of them all combined, and
    `own` whatever else they hold. Moved arcs are open.
    """

    table: Table
    own: OwnLines
    spelling: Column  # (T,) the text's characters that each token stands for, even if it is mended
    start: Ints  # (S,) among the text's characters, as `search.searched_form` spells them
    is_echo: Bools  # (S,) a further copy of a repeated sentence, which teaches nothing new
    sentence_file: Column  # (S,) the file that `table.line` refers to
    file: Column  # (N,) where each word's answer is
    line: Ints  # (N,)
    edited: Mapping[int, Bools]  # (N,) for each of TAG_COLUMNS
    no_feats: Bools  # (N,) the words whose `_` in FEATS is an answer

    @cached_property
    def chars(self) -> list[str]:
        """The text's characters that each sentence stands for."""
        tokens, bounds = self.spelling.strings(), self.table.sentence_tokens.tolist()
        return ["".join(tokens[first:stop]) for first, stop in pairwise(bounds)]

    @cached_property
    def is_checked(self) -> Bools:
        """(N,) the words that have a head, a relation or both."""
        return _has_head_or_relation(self.table)

    @cached_property
    def has_edits(self) -> Bools:
        """(N,) the words that have a cell marked as edited."""
        marked: Bools = np.logical_or.reduce(list(self.edited.values()))
        return marked

    def place(self, word: int) -> str:
        """Return the file and line of a word's answer, for a message."""
        return f"{self.file[word]}:{self.line[word]}"

    def given_tags(self, column: int, merges: Sequence[Column]) -> Bools:
        """(N,) mark the cells of one of TAG_COLUMNS that count as a person's.

        A cell counts if it is marked as edited, or its word's arc is checked. Any other may be
        left over from a merge, and counts only if it differs from its cell in one of the `merges`.
        `_` is no answer, unless it is marked as edited, or is among `no_feats`.
        """
        cells, is_given = self.table.columns[column], self.is_checked.copy()
        for merged in merges:
            is_given |= cells.hashes != merged.hashes
        is_given &= ~cells.blank
        if column == FEATS:
            is_given |= self.no_feats
        return is_given | self.edited[column]

    def part(self, first: int, stop: int, origin: int) -> "Annotation":
        """Return the sentences `first:stop`, with their starts counted from `origin`."""
        words = slice(self.table.sentences[first], self.table.sentences[stop])
        return replace(
            self,
            table=self.table.take(np.arange(first, stop)),
            own=self.own.part(first, stop),
            spelling=self.spelling[slice(*self.table.sentence_tokens[[first, stop]])],
            start=self.start[first:stop] - origin,
            is_echo=self.is_echo[first:stop],
            sentence_file=self.sentence_file[first:stop],
            file=self.file[words],
            line=self.line[words],
            no_feats=self.no_feats[words],
            edited={column: marks[words] for column, marks in self.edited.items()},
        )


@dataclass(frozen=True)
class Held:
    """The heads and relations of a block's N words that a person has fixed."""

    head: Ints  # (N,) NO_HEAD where it is free
    deprel: Column  # (N,) as written; blank where it is free

    @cached_property
    def has_head(self) -> Bools:
        marked: Bools = self.head != NO_HEAD
        return marked

    @cached_property
    def has_deprel(self) -> Bools:
        return ~self.deprel.blank

    @property
    def has_either(self) -> Bools:
        return self.has_head | self.has_deprel

    def over(self, weaker: "Held", sentence: Ints) -> "Held":
        """Return these arcs, and those of `weaker` that add neither a second root nor a cycle."""
        has_root = np.isin(sentence, sentence[self.head == ROOT])
        added = ~self.has_either & ~(has_root & (weaker.head == ROOT))
        added &= ~in_cycle(np.where(added, weaker.head, self.head))
        head = np.where(added, weaker.head, self.head)
        return Held(head, self.deprel.replaced(added, weaker.deprel[added]))


class Answer(NamedTuple):
    """One word of an annotated table, for work on a single sentence."""

    head: int | None  # its ID, so 0 is the root; None if it is open
    deprel: str | None
    tags: tuple[str, ...]  # for each of TAG_COLUMNS
    edited: frozenset[int]
    is_moved: bool
    file: str
    line: int

    @property
    def arc(self) -> tuple[int | None, str | None]:
        return self.head, self.deprel

    @property
    def is_checked(self) -> bool:
        return not self.is_moved and self.arc != (None, None)

    @property
    def edits(self) -> dict[int, str]:
        """The cells that are marked as edited, by column."""
        return {column: self.tags[TAG_COLUMNS.index(column)] for column in sorted(self.edited)}

    @property
    def says_root(self) -> bool:
        return base_relation(self.deprel or BLANK) == "root"

    def error(self, cause: str, hint: str) -> DepaggError:
        """Return an error that names this word's line."""
        return DepaggError(cause, hint, self.file, self.line)


def answers_in(table: Table, sentence: int) -> list[Answer]:
    """Return the words of one sentence."""
    first, stop = table.sentences[sentence : sentence + 2].tolist()
    columns = [table.columns[each][first:stop].strings() for each in (DEPREL, MISC, *TAG_COLUMNS)]
    heads = table.head[first:stop].tolist()
    lines = (table.line[sentence] + table.lines_above[first:stop]).tolist()
    return [
        Answer(
            head=None if head == NO_HEAD else 0 if head == ROOT else head - first + 1,
            deprel=None if deprel == BLANK else deprel,
            tags=tuple(tags),
            edited=_edited_columns(misc),
            is_moved=_says_moved(misc),
            file=table.name,
            line=line,
        )
        for head, line, deprel, misc, *tags in zip(heads, lines, *columns, strict=True)
    ]


def cycles(words: Sequence[Answer]) -> Iterator[list[int]]:
    """Yield the IDs on each cycle of a sentence's heads, in linear time."""
    walked_from = [0] * (len(words) + 1)
    for start in range(1, len(words) + 1):
        word, path = start, []
        while word and not walked_from[word]:
            walked_from[word] = start
            path.append(word)
            word = words[word - 1].head or 0
        if word and walked_from[word] == start:
            yield path[path.index(word) :]


def spelt_cycle(cycle: Sequence[int]) -> str:
    """Return `3 → 5 → 3`, with no more than the first ten IDs of a long cycle."""
    return " → ".join(map(str, [*cycle[:10], cycle[0]]))
