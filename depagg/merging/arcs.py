"""Aligned arcs as votes: an item is a word, and a category is a head with a relation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, any_in_runs, owners, take_or
from depagg.conll.column import Column
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.labels import NO_LABEL, UNSPECIFIED, Labels
from depagg.options import Options
from depagg.ud.labels import base_relation
from depagg.votes.counting import ABSTAIN, Votes, chosen, plurality
from depagg.votes.grouping import infer_types

SHAPE_TYPES = {
    "none": ("all",),
    "root": ("root", "non-root"),
    "length": ("short", "long"),
    "root,length": ("root", "short", "long"),
}
_OTHER_TYPE = "(other)"
# A typed model holds arrays of parsers × types; rarer labels than these share one type.
_MAX_TYPES = 200


@dataclass(frozen=True)
class Arcs:
    """K parsers' arcs for N words. Each different arc of a word is one of C *candidates*."""

    head: Ints  # (K, N) a word, ROOT or NO_HEAD
    relation: Ints  # (K, N) places in `relations`
    relations: list[str]
    sentences: Ints  # (S + 1,) bounds in words
    root_relation: int | None  # the relation that all roots have and no other word may
    learnt: tuple[Ints, Ints] | None = None  # the words and categories of candidates without votes

    @property
    def n_words(self) -> int:
        return int(self.sentences[-1])

    @cached_property
    def word_sentence(self) -> Ints:
        return owners(self.sentences)

    def throughout_sentences(self, marked: Bools) -> Bools:
        """Spread (K, N) marks to all the words of each sentence that has one."""
        return np.repeat(any_in_runs(marked, self.sentences), np.diff(self.sentences), axis=1)

    def category(self, word: Ints, head: Ints, relation: Ints) -> Ints:
        """Number arcs so that a tie, which the lowest wins, goes to the root or the nearer head.

        Heads count 0 for the root, 1 for the next word, 2 for the one before, 3 for the next but
        one, and so on.
        """
        head_rank = np.where(head == ROOT, 0, 2 * np.abs(head - word) - (head > word))
        return np.where(head == NO_HEAD, ABSTAIN, head_rank * len(self.relations) + relation)

    @cached_property
    def table(self) -> Ints:
        """(K, N) the category that each parser votes for, or ABSTAIN."""
        return self.category(np.arange(self.n_words), self.head, self.relation)

    @cached_property
    def votes(self) -> Votes:
        votes = Votes.from_table(self.table.T)
        return votes.with_candidates(*self.learnt) if self.learnt else votes

    @cached_property
    def candidate_head(self) -> Ints:
        """(C,) each candidate's head, found by undoing `category`."""
        head_rank = self.votes.category // len(self.relations)
        is_rightward = head_rank & 1
        step = np.where(is_rightward, (head_rank + 1) // 2, -(head_rank // 2))
        return np.where(head_rank == 0, ROOT, self.votes.item + step)

    @cached_property
    def candidate_relation(self) -> Ints:
        return self.votes.category % len(self.relations)


class VotedTree(NamedTuple):
    """Each word's best supported arc. The arcs may form cycles."""

    candidate: Ints  # (N,) or -1 for a word with no arc
    head: Ints  # (N,) or NO_HEAD
    relation: Ints  # (N,) or 0

    @classmethod
    def of(cls, arcs: Arcs, support: Floats) -> "VotedTree":
        best = arcs.votes.best(support)
        head = take_or(arcs.candidate_head, best, NO_HEAD)
        return cls(best, head, take_or(arcs.candidate_relation, best, 0))


def arcs_of(alignment: Alignment, labels: Labels, conllu: bool) -> Arcs:
    """Return the voters' arcs on the merged words, each with a relation."""
    voters = slice(alignment.panel.n_voters)
    head, relation = alignment.head[voters], labels.relation(alignment.arc[voters])
    root_relation = _root_relation(head, relation, labels) if conllu else None
    if root_relation is not None:
        relation[relation == root_relation] = NO_LABEL  # so a non-root borrows another, below
        relation[head == ROOT] = root_relation
    unspecified = labels.relations.index(UNSPECIFIED)
    _borrow_relations(head, relation, unspecified, labels.copy_discount[voters])
    return Arcs(head, relation, labels.relations, alignment.segmentation.sentences, root_relation)


def _root_relation(head: Ints, relation: Ints, labels: Labels) -> int | None:
    """Return the number of `root`, if the scheme is UD or most roots have that relation."""
    if "root" not in labels.relations:
        return None
    root, on_roots = labels.relations.index("root"), relation[head == ROOT]
    if labels.is_ud or 2 * np.sum(on_roots == root) >= np.sum(on_roots != NO_LABEL):
        return root
    return None


def _borrow_relations(head: Ints, relation: Ints, fallback: int, weights: Floats) -> None:
    """Give each arc without a label, in place, the commonest one among the arcs with its head."""
    is_unlabelled = (relation == NO_LABEL) & (head != NO_HEAD)
    if not is_unlabelled.any():
        return
    parser, word = np.nonzero(is_unlabelled)
    offered = relation[:, word]
    voting = (head[:, word] == head[parser, word]) & (offered != NO_LABEL)
    lender = plurality(offered.astype(np.uint64), voting, weights)
    relation[parser, word] = np.where(lender >= 0, chosen(offered, lender), fallback)


@dataclass(frozen=True)
class ArcTypes:
    """The types of arc for which a model rates each parser apart."""

    scheme: str  # a value of --types, or "map"
    names: tuple[str, ...]
    threshold: int  # the longest arc that is short
    # For relations, or under "upos" for tags. Those not listed have the last type.
    type_of: Mapping[str, int] = field(default_factory=dict)

    def typed(self, arcs: Arcs, tags: Column) -> Votes:
        """Return the arcs' votes, with a type for each candidate."""
        if len(self.names) == 1:
            return arcs.votes
        return arcs.votes.typed(self._types(arcs, tags), len(self.names))

    def _types(self, arcs: Arcs, tags: Column) -> Ints:
        word, head = arcs.votes.item, arcs.candidate_head
        is_root = head == ROOT
        is_long = is_root | (np.abs(head - word) > self.threshold)
        if self.scheme == "root":
            return np.where(is_root, 0, 1)
        if self.scheme == "length":
            return np.where(is_long, 1, 0)
        if self.scheme == "root,length":
            return np.select([is_root, is_long], [0, 2], 1)
        # The other schemes look up a tag or a relation.
        keys = tags[word] if self.scheme == "upos" else _candidate_relations(arcs)
        return keys.array(lambda key: self.type_of.get(key, len(self.names) - 1), np.int64)


def choose_types(options: Options, arcs: Arcs, tags: Column) -> ArcTypes:
    """Return the types that --types or --label-types ask for, given a sample's arcs and tags."""
    scheme, threshold = options.types, options.length_threshold
    if options.label_types is not None:
        # Votes are on relations, so a bare relation's entry overrides those of its subtypes.
        scheme, given = "map", options.label_types
        labels = sorted(given, key=lambda label: (-len(label), label))
        name_of = {base_relation(label): given[label] for label in labels}
    elif scheme in SHAPE_TYPES:
        return ArcTypes(scheme, SHAPE_TYPES[scheme], threshold)
    elif scheme == "auto":
        found = infer_types(arcs.votes, arcs.candidate_relation, len(arcs.relations))
        name_of = {relation: f"type{found[at] + 1}" for at, relation in enumerate(arcs.relations)}
    else:  # a type for each common tag, or relation
        uses = (tags if scheme == "upos" else _candidate_relations(arcs)).counts()
        commonest = sorted(uses, key=lambda key: (-uses[key], key))[:_MAX_TYPES]
        name_of = {key: key for key in commonest}
    names = (*sorted(set(name_of.values()) - {_OTHER_TYPE}), _OTHER_TYPE)
    type_of = {key: names.index(name_of[key]) for key in sorted(name_of)}
    return ArcTypes(scheme, names, threshold, type_of)


def _candidate_relations(arcs: Arcs) -> Column:
    return Column.of(arcs.relations)[arcs.candidate_relation]
