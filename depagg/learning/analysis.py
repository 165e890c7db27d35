"""Sentences with all that is believed of their words, and what a person has said of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from depagg.aggregators.plurality import plurality
from depagg.arrays import Bools, Floats, Ints, first_maximum, offsets, owners
from depagg.conll.parse import DEPREL, FEATS, FORM, LEMMA, NO_HEAD, ROOT, UPOS, XPOS, Parse
from depagg.conll.spans import Spans, hash_of
from depagg.ud.labels import base_relation

COLUMNS = (FORM, LEMMA, UPOS, XPOS, FEATS, DEPREL)
# An annotated head that no arc can reach, since the merge has other words or sentences there.
UNREACHABLE = -3


@dataclass(frozen=True)
class Vectors:
    """An encoder's vector for each word, and what each probe has worked out from them."""

    values: NDArray[np.float16]  # (N, dimensions)
    by_probe: dict[Any, Any] = field(default_factory=dict)


class ScoredArcs(NamedTuple):
    """C arcs, sorted by word and then head, each with its chance of being right."""

    word: Ints
    head: Ints
    relation: Ints
    chance: Floats


class Ballots(NamedTuple):
    """What K parsers said of N words."""

    voice: Floats  # (K,) 1/n for one of n twins
    head: Ints  # (K, N)
    relation: Ints  # (K, N)
    columns: Mapping[int, Sequence[Spans]]  # each parser's UPOS, FEATS and DEPREL, or none


@dataclass(frozen=True)
class Analysis:
    """N words in S sentences. Each step of a learner makes a better one of the last."""

    sentences: Ints  # (S + 1,) bounds in words
    columns: Mapping[int, Spans]
    relations: Sequence[str]  # sorted, without subtypes
    arcs: ScoredArcs
    ballots: Ballots
    labels_roots: bool  # roots, and only they, have the relation root
    fold: Ints | None = None  # (N,) while learning: which model has not seen each word
    vectors: Vectors | None = None

    @classmethod
    def of_words(cls, sentences: Ints, forms: Spans, labels_roots: bool) -> "Analysis":
        """Return an analysis that knows only the forms."""
        none, nobody = np.zeros(0, dtype=np.int64), np.zeros((0, len(forms)), dtype=np.int64)
        columns = dict.fromkeys(COLUMNS, Spans.repeated(b"_", len(forms))) | {FORM: forms}
        arcs = ScoredArcs(none, none, none, np.zeros(0))
        ballots = Ballots(np.zeros(0), nobody, nobody, {})
        return cls(sentences, columns, (), arcs, ballots, labels_roots)

    @classmethod
    def of_treebank(cls, parse: Parse) -> "Analysis":
        """Return a treebank's words, with nothing known of them."""
        labels = map(base_relation, parse.columns[DEPREL][parse.head == ROOT].distinct()[0])
        labels_roots = set(labels) - {"_"} == {"root"}
        return cls.of_words(parse.sentences, parse.columns[FORM].compact(), labels_roots)

    @property
    def n_words(self) -> int:
        return int(self.sentences[-1])

    @cached_property
    def word_sentence(self) -> Ints:
        return owners(self.sentences)

    @cached_property
    def best(self) -> Ints:
        """(N,) each word's likeliest arc, or -1."""
        return first_maximum(self.arcs.word, self.arcs.chance, self.n_words)

    @cached_property
    def head(self) -> Ints:
        """(N,) that of the likeliest arc, or ROOT."""
        return np.append(self.arcs.head, ROOT)[self.best]

    @cached_property
    def relation(self) -> Ints:
        """(N,) that of the likeliest arc, or -1."""
        return np.append(self.arcs.relation, -1)[self.best]

    @cached_property
    def sureness(self) -> Floats:
        """(N,) the chance of the likeliest arc."""
        return np.append(self.arcs.chance, 0)[self.best]

    def with_column(self, column: int, words: Ints, values: Spans) -> "Analysis":
        """Return this analysis with other values for some words in one column."""
        changed = self.columns[column].replaced(words, values)
        return replace(self, columns={**self.columns, column: changed})

    def with_arcs(self, new: ScoredArcs, kept: Bools) -> "Analysis":
        """Return this analysis with new arcs for all but the `kept` words."""
        old = kept[self.arcs.word]
        both = [np.append(own[old], more) for own, more in zip(self.arcs, new, strict=True)]
        order = np.argsort(both[0], kind="stable")
        return replace(self, arcs=ScoredArcs(*(each[order] for each in both)))

    def with_tree(self, head: Ints, relation: Ints) -> "Analysis":
        """Return this analysis with one sure arc for each word."""
        arcs = ScoredArcs(np.arange(self.n_words), head, relation, np.ones(self.n_words))
        return replace(self, arcs=arcs)

    def with_voted_labels(self) -> "Analysis":
        """Return this analysis with the label that most parsers give each likeliest relation."""
        ballots, every = self.ballots, np.arange(self.n_words)
        bare = Spans.of(name.encode() for name in [*self.relations, "_"])[self.relation]
        labels = Spans.chain([*ballots.columns[DEPREL], bare])
        voting = (ballots.relation == self.relation) & (ballots.head != NO_HEAD)
        keys = labels.hashes[: voting.size].reshape(voting.shape)
        voting &= keys != hash_of(b"_")
        parser = plurality(keys, voting, ballots.voice)
        return self.with_column(DEPREL, every, labels[parser * self.n_words + every])

    def with_relations(self, more: Iterable[str]) -> "Analysis":
        """Return this analysis with further relations in its list."""
        relations = sorted({*self.relations, *more})
        number = np.array([relations.index(name) for name in self.relations], dtype=np.int64)
        return replace(
            self,
            relations=relations,
            arcs=self.arcs._replace(relation=number[self.arcs.relation]),
            ballots=self.ballots._replace(relation=number[self.ballots.relation]),
        )

    def of_sentences(self, kept: Bools) -> "Analysis":
        """Return the marked sentences, in buffers of their own."""
        words, arcs, ballots = kept[self.word_sentence], self.arcs, self.ballots
        own = words[arcs.word]
        word, head = (_renumbered(each[own], words) for each in (arcs.word, arcs.head))
        return replace(
            self,
            sentences=offsets(np.diff(self.sentences)[kept]),
            columns={at: column[words].compact() for at, column in self.columns.items()},
            arcs=ScoredArcs(word, head, arcs.relation[own], arcs.chance[own]),
            ballots=Ballots(
                ballots.voice,
                _renumbered(ballots.head[:, words], words),
                ballots.relation[:, words],
                {at: [x[words].compact() for x in each] for at, each in ballots.columns.items()},
            ),
            fold=None if self.fold is None else self.fold[words],
            vectors=self.vectors and Vectors(self.vectors.values[words]),
        )

    @classmethod
    def chain(cls, parts: Sequence["Analysis"]) -> "Analysis":
        """Return several analyses as one."""
        relations = {name for part in parts for name in part.relations}
        parts = [part.with_relations(relations) for part in parts]
        shifts = offsets(np.array([part.n_words for part in parts])).tolist()
        arcs = [
            part.arcs._replace(word=part.arcs.word + by, head=_shifted(part.arcs.head, by))
            for part, by in zip(parts, shifts, strict=False)
        ]
        ballots = [part.ballots for part in parts]
        return replace(
            parts[0],
            sentences=offsets(np.concatenate([np.diff(part.sentences) for part in parts])),
            columns={at: Spans.chain([part.columns[at] for part in parts]) for at in COLUMNS},
            arcs=ScoredArcs(*map(np.concatenate, zip(*arcs, strict=True))),
            ballots=Ballots(
                ballots[0].voice,
                np.hstack([_shifted(x.head, by) for x, by in zip(ballots, shifts, strict=False)]),
                np.hstack([each.relation for each in ballots]),
                {
                    at: list(map(Spans.chain, zip(*(x.columns[at] for x in ballots), strict=True)))
                    for at in ballots[0].columns
                },
            ),
        )


@dataclass(frozen=True)
class Annotation:
    """What a person has said of the N words of an analysis."""

    head: Ints  # (N,) NO_HEAD where nothing was said
    columns: Mapping[int, Spans]  # LEMMA, UPOS, FEATS and DEPREL
    known: Mapping[int, Bools]  # the words for which each column was given

    @classmethod
    def of_treebank(cls, parse: Parse) -> "Annotation":
        """Return all that a file says. FEATS of `_` count if the file has any."""
        columns = {at: parse.columns[at].compact() for at in (LEMMA, UPOS, FEATS, DEPREL)}
        known = {at: ~column.blank for at, column in columns.items()}
        known[FEATS] |= known[UPOS] & known[FEATS].any()
        return cls(parse.head, columns, known)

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
    def relations(self) -> Spans:
        """(N,) the labels without their subtypes."""
        labels, which = self.columns[DEPREL].distinct()
        return Spans.of(base_relation(label).encode() for label in labels)[which]

    def over(self, analysis: Analysis) -> tuple[Ints, Ints]:
        """Return each word's head and relation: as annotated, or else the likeliest."""
        names, which = self.relations.distinct()
        number = {name: at for at, name in enumerate(analysis.relations)}
        relation = np.array([number.get(name, -1) for name in names], dtype=np.int64)[which]
        return (
            np.where(self.head >= ROOT, self.head, analysis.head),
            np.where(self.known[DEPREL], relation, analysis.relation),
        )

    def right_arcs(self, analysis: Analysis) -> Bools:
        """Mark the words whose likeliest arc has all that was annotated of it."""
        head, relation = self.over(analysis)
        same = (head == analysis.head) & (relation == analysis.relation)
        right: Bools = same & self.has_arc & (self.head != UNREACHABLE)
        return right

    def of_words(self, kept: Bools) -> "Annotation":
        """Return what was said of the marked words, which are whole sentences."""
        return Annotation(
            _renumbered(self.head[kept], kept),
            {at: column[kept].compact() for at, column in self.columns.items()},
            {at: known[kept] for at, known in self.known.items()},
        )

    @classmethod
    def chain(cls, parts: Sequence["Annotation"]) -> "Annotation":
        """Return the annotations of several analyses as one."""
        shifts = offsets(np.array([len(part.head) for part in parts])).tolist()
        return cls(
            np.concatenate([_shifted(x.head, by) for x, by in zip(parts, shifts, strict=False)]),
            {at: Spans.chain([part.columns[at] for part in parts]) for at in parts[0].columns},
            {at: np.concatenate([part.known[at] for part in parts]) for at in parts[0].known},
        )


def _shifted(head: Ints, by: int) -> Ints:
    return np.where(head < 0, head, head + by)


def _renumbered(head: Ints, kept: Bools) -> Ints:
    return np.where(head < 0, head, (np.cumsum(kept) - 1)[np.maximum(head, 0)])
