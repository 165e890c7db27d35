"""Sentences with all that is believed of their words, and what a person has said of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Bools, Floats, Hashes, Ints, first_maximum, offsets, take_or
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, LEMMA, UPOS, Column
from depagg.conll.table import TEXT_COLUMNS, Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.gate import sentence_keys
from depagg.ud.labels import base_relation
from depagg.votes.counting import plurality

if TYPE_CHECKING:
    from depagg.learning.opinion import Opinion

TAUGHT_COLUMNS = (LEMMA, UPOS, FEATS, DEPREL)
# An annotated head that no arc can reach, since the merge has other words or sentences there.
UNREACHABLE = -3
_FILLED_SHARE = 0.5  # of the words that the merge would give features, for a sentence to have them


def table_of(sentences: Ints, columns: Mapping[int, Column], head: Ints | None = None) -> Table:
    """Return a table of bare words, which is blank but for these columns and heads."""
    n_words = int(sentences[-1])
    blank = dict.fromkeys(TEXT_COLUMNS, Column.repeated(BLANK, n_words))
    head = np.full(n_words, NO_HEAD) if head is None else head
    return Table({**blank, **columns}, head, sentences, np.arange(n_words + 1))


def places_in(names: Sequence[str], cells: Column | Sequence[str]) -> Ints:
    """Return each cell's place among some names, or -1."""
    number = {name: at for at, name in enumerate(names)}
    if isinstance(cells, Column):
        return cells.array(lambda name: number.get(name, -1), np.int64)
    return np.array([number.get(name, -1) for name in cells], dtype=np.int64)


def named(names: Sequence[str], places: Ints) -> Column:
    """Return the names at some places, with `_` for -1. This undoes `places_in`."""
    return Column.of([*names, BLANK])[places]


def lacks_features(feats: Column, sentence: Ints, merged: Column) -> Bools:
    """Mark the words of the sentences whose FEATS were not filled in, but for the odd `Typo=Yes`.

    They have none, or far fewer words with the features of a `merged` column than that has.
    """

    def names(cell: str) -> set[str]:
        return {feature.partition("=")[0] for feature in cell.split("|")} - {BLANK}

    usual = {name for cell in merged.counts() for name in names(cell)}
    n_usual = np.bincount(sentence, feats.array(lambda cell: bool(names(cell) & usual)))
    n_expected = np.bincount(sentence) * np.mean(~merged.blank)
    has_none = np.bincount(sentence, ~feats.blank) == 0
    lacks: Bools = has_none | (n_usual < _FILLED_SHARE * n_expected)
    return lacks[sentence]


def _part(table: Table, kept: Bools) -> Table:
    """Return the marked sentences without the strings of the others, which would fill memory."""
    part = table.take(np.flatnonzero(kept))
    return replace(part, columns={at: column.compact() for at, column in part.columns.items()})


@dataclass(frozen=True)
class Vectors:
    """An encoder's vector for each word."""

    values: NDArray[np.float16]  # (N, dimensions)
    by_probe: dict[Any, Any] = field(default_factory=dict)  # see probe.py; only for older models


class ScoredArcs(NamedTuple):
    """C arcs, sorted by word and then head, each with its chance of being right."""

    word: Ints
    head: Ints
    relation: Ints
    chance: Floats

    def take(self, index: Ints | Bools) -> "ScoredArcs":
        return ScoredArcs(
            self.word[index], self.head[index], self.relation[index], self.chance[index]
        )

    def shifted(self, by: Ints | int) -> "ScoredArcs":
        """Return the arcs with their words and heads so many places on."""
        head = np.where(self.head == ROOT, ROOT, self.head + by)
        return self._replace(word=self.word + by, head=head)

    @classmethod
    def chain(cls, parts: Sequence["ScoredArcs"]) -> "ScoredArcs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Voter(NamedTuple):
    """What one parser said of the N words."""

    table: Table  # its heads, UPOS, FEATS and DEPREL
    relation: Ints  # (N,) as its vote was counted
    voice: float  # 1/n for one of n twins


@dataclass(frozen=True)
class Analysis:
    """What is believed of N words. Each step of a learner makes a better one of the last."""

    table: Table  # the words and their likeliest columns; its heads are blank
    relations: Sequence[str]  # sorted, without subtypes; a *relation* is a place in this list
    arcs: ScoredArcs
    voters: Sequence[Voter]
    labels_roots: bool  # roots, and only they, have the relation root
    fold: Ints | None = None  # (N,) while learning: which model has not seen each word
    vectors: Vectors | None = None
    opinion: "Opinion | None" = None  # of a parser that annotation has taught

    @classmethod
    def of_words(cls, sentences: Ints, forms: Column, labels_roots: bool) -> "Analysis":
        """Return an analysis that knows only the forms."""
        none = np.zeros(0, dtype=np.int64)
        no_arcs = ScoredArcs(none, none, none, np.zeros(0))
        return cls(table_of(sentences, {FORM: forms}), (), no_arcs, (), labels_roots)

    @property
    def n_words(self) -> int:
        return self.table.n_words

    @property
    def columns(self) -> Mapping[int, Column]:
        return self.table.columns

    @property
    def has_merge(self) -> bool:
        """Whether any parser, if only the built-in one, was run on the words."""
        return bool(self.voters or len(self.arcs.word))

    @cached_property
    def _best(self) -> Ints:
        """(N,) each word's likeliest arc, or -1 if it has none."""
        return first_maximum(self.arcs.word, self.arcs.chance, self.n_words)

    @cached_property
    def head(self) -> Ints:
        """(N,) that of the likeliest arc, or ROOT if the word has none."""
        return take_or(self.arcs.head, self._best, ROOT)

    @cached_property
    def relation(self) -> Ints:
        """(N,) that of the likeliest arc, or -1 if the word has none."""
        return take_or(self.arcs.relation, self._best, -1)

    @cached_property
    def sureness(self) -> Floats:
        """(N,) the chance of the likeliest arc, or 0 if the word has none."""
        return take_or(self.arcs.chance, self._best, 0)

    def expected_accuracies(self) -> Floats:
        """Return the mean chance of each parser's arcs."""
        arcs, accuracies = self.arcs, []
        for voter in self.voters:
            head, relation = voter.table.head, voter.relation
            is_own = (arcs.head == head[arcs.word]) & (arcs.relation == relation[arcs.word])
            accuracies.append(arcs.chance[is_own].sum() / max(np.sum(head != NO_HEAD), 1))
        return np.array(accuracies)

    def named(self, relation: Ints) -> Column:
        """Return the names of some relations, with `_` for -1."""
        return named(self.relations, relation)

    def with_column(self, column: int, values: Column) -> "Analysis":
        return replace(self, table=self.table.with_columns({column: values}))

    def with_cells(self, column: int, words: Ints | Bools, values: Column) -> "Analysis":
        """Return this analysis with other values for some words in one column."""
        return self.with_column(column, self.columns[column].replaced(words, values))

    def with_arcs(self, new: ScoredArcs, kept: Bools) -> "Analysis":
        """Return this analysis with new arcs for all but the `kept` words."""
        arcs = ScoredArcs.chain([self.arcs.take(kept[self.arcs.word]), new])
        return replace(self, arcs=arcs.take(np.argsort(arcs.word, kind="stable")))

    def with_tree(self, head: Ints, relation: Ints) -> "Analysis":
        """Return this analysis with one sure arc for each word."""
        arcs = ScoredArcs(np.arange(self.n_words), head, relation, np.ones(self.n_words))
        return replace(self, arcs=arcs)

    def with_voted_labels(self) -> "Analysis":
        """Return this analysis with the subtypes that most parsers give the likeliest relations."""
        if not self.voters:
            return self.with_column(DEPREL, self.named(self.relation))
        offered = [voter.table.columns[DEPREL] for voter in self.voters]
        voting = [
            (voter.relation == self.relation) & (voter.table.head != NO_HEAD) & ~labels.blank
            for voter, labels in zip(self.voters, offered, strict=True)
        ]
        voices = np.array([voter.voice for voter in self.voters])
        winner = plurality(np.array([each.hashes for each in offered]), np.array(voting), voices)
        labels = self.named(self.relation)
        for parser, own in enumerate(offered):
            labels[winner == parser] = own[winner == parser]
        return self.with_column(DEPREL, labels)

    def with_relations(self, more: Iterable[str]) -> "Analysis":
        """Return this analysis with further relations in its list."""
        relations = sorted({*self.relations, *more})
        number = places_in(relations, self.relations)
        return replace(
            self,
            relations=relations,
            arcs=self.arcs._replace(relation=number[self.arcs.relation]),
            voters=[voter._replace(relation=number[voter.relation]) for voter in self.voters],
        )

    def of_sentences(self, kept: Bools) -> "Analysis":
        """Return the marked sentences, without any opinion."""
        words = kept[self.table.word_sentence]
        arcs = self.arcs.take(words[self.arcs.word])
        n_dropped_before = offsets((~words).view(np.int8))
        return replace(
            self,
            table=_part(self.table, kept),
            arcs=arcs.shifted(-n_dropped_before[arcs.word]),
            voters=[Voter(_part(x.table, kept), x.relation[words], x.voice) for x in self.voters],
            fold=None if self.fold is None else self.fold[words],
            vectors=self.vectors and Vectors(self.vectors.values[words]),
            opinion=None,
        )

    @classmethod
    def chain(cls, parts: Sequence["Analysis"]) -> "Analysis":
        """Return several analyses as one, without folds or vectors. They have the same voters."""
        relations = sorted({name for part in parts for name in part.relations})
        parts = [part.with_relations(relations) for part in parts]
        starts = offsets(np.array([part.n_words for part in parts])).tolist()
        arcs = [part.arcs.shifted(start) for part, start in zip(parts, starts, strict=False)]
        voters = []
        for of_parser in zip(*(part.voters for part in parts), strict=True):
            tables, relation, voices = zip(*of_parser, strict=True)
            voters.append(Voter(Table.chain(tables), np.concatenate(relation), voices[0]))
        table = Table.chain([part.table for part in parts])
        return cls(table, relations, ScoredArcs.chain(arcs), voters, parts[0].labels_roots)


@dataclass(frozen=True)
class Truth:
    """What a person has said of the N words of an analysis."""

    table: Table  # a head is NO_HEAD where nothing was said, and may be UNREACHABLE
    known: Mapping[int, Bools]  # for each of TAUGHT_COLUMNS, the cells that count
    sentence: Hashes  # (N,) the key of the person's sentence, however the merge cut the text

    @property
    def head(self) -> Ints:
        return self.table.head

    @property
    def columns(self) -> Mapping[int, Column]:
        return self.table.columns

    @property
    def has_arc(self) -> Bools:
        """(N,) the words with a head, a relation or both."""
        marked: Bools = (self.head != NO_HEAD) | self.known[DEPREL]
        return marked

    @property
    def has_any(self) -> Bools:
        """(N,) the words of which anything was said."""
        marked: Bools = np.any([self.has_arc, *self.known.values()], axis=0)
        return marked

    @cached_property
    def relations(self) -> Column:
        """(N,) the labels without their subtypes."""
        return self.columns[DEPREL].map(base_relation)

    def values(self, column: int) -> list[str]:
        """Return the different values that are given in a column, sorted."""
        return sorted(self.columns[column][self.known[column]].counts())

    def without(self, words: Bools) -> "Truth":
        """Return it with nothing said of the marked words."""
        table = replace(self.table, head=np.where(words, NO_HEAD, self.head))
        return Truth(table, {at: own & ~words for at, own in self.known.items()}, self.sentence)

    def tree_over(self, analysis: Analysis) -> tuple[Ints, Ints]:
        """Return each word's head and relation: as annotated, or else the likeliest."""
        relation = places_in(analysis.relations, self.relations)
        return (
            np.where(self.head >= ROOT, self.head, analysis.head),
            np.where(self.known[DEPREL], relation, analysis.relation),
        )

    def right_arcs(self, analysis: Analysis) -> Bools:
        """Mark the annotated words whose likeliest arc has the head and relation, where given."""
        head, relation = self.tree_over(analysis)
        same = (head == analysis.head) & (relation == analysis.relation)
        right: Bools = same & self.has_arc & (self.head != UNREACHABLE)
        return right

    def right_cells(self, analysis: Analysis, column: int) -> Bools:
        """Mark the words that have the annotated value in a column."""
        same = analysis.columns[column].hashes == self.columns[column].hashes
        right: Bools = same & self.known[column]
        return right


class Lesson(NamedTuple):
    """Sentences as they are believed to be, and what a person said of their words."""

    analysis: Analysis
    truth: Truth

    @classmethod
    def of_treebank(cls, treebank: Table, merged_feats: Column | None = None) -> "Lesson":
        """Return a treebank's bare words, and all that it says of them.

        `merged_feats` are those of the text that it is to teach about.
        """
        columns = {at: treebank.columns[at] for at in TAUGHT_COLUMNS}
        known = {at: ~column.blank for at, column in columns.items()}
        # In a sentence that has features, `_` says that a tagged word has none.
        sentence = treebank.word_sentence
        lacks = lacks_features(columns[FEATS], sentence, merged_feats or Column.of([BLANK]))
        known[FEATS] = (known[FEATS] | known[UPOS]) & ~lacks
        on_roots = columns[DEPREL][treebank.head == ROOT].counts()
        labels_roots = set(map(base_relation, on_roots)) - {BLANK} == {"root"}
        table = table_of(treebank.sentences, columns, treebank.head)
        return cls(
            Analysis.of_words(treebank.sentences, treebank.columns[FORM], labels_roots),
            Truth(table, known, sentence_keys(treebank)[sentence]),
        )

    def of_sentences(self, kept: Bools) -> "Lesson":
        """Return the marked sentences."""
        words = kept[self.analysis.table.word_sentence]
        known = {at: marked[words] for at, marked in self.truth.known.items()}
        truth = Truth(_part(self.truth.table, kept), known, self.truth.sentence[words])
        return Lesson(self.analysis.of_sentences(kept), truth)

    @classmethod
    def chain(cls, parts: Sequence["Lesson"]) -> "Lesson":
        """Return several lessons as one."""
        truths = [part.truth for part in parts]
        known = {at: np.concatenate([each.known[at] for each in truths]) for at in TAUGHT_COLUMNS}
        sentence = np.concatenate([each.sentence for each in truths])
        truth = Truth(Table.chain([each.table for each in truths]), known, sentence)
        return cls(Analysis.chain([part.analysis for part in parts]), truth)
