"""Aligned arcs as votes: an item is a word, and a category is a head with a relation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depagg.aggregators.plurality import chosen, plurality
from depagg.aggregators.votes import ABSTAIN, Votes
from depagg.align.words import Alignment
from depagg.arcs.labels import NO_LABEL, UNSPECIFIED, Labels
from depagg.arrays import Floats, Ints, owners
from depagg.conll.parse import NO_HEAD, ROOT


@dataclass(frozen=True)
class Arcs:
    """K parsers' arcs for N words."""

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

    def category(self, word: Ints, head: Ints, relation: Ints) -> Ints:
        """Categories sort by distance, so a tie goes to the root, then to the nearer head."""
        distance = np.where(head == ROOT, 0, 2 * np.abs(head - word) - (head > word))
        return np.where(head == NO_HEAD, ABSTAIN, distance * len(self.relations) + relation)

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
        distance = self.votes.category // len(self.relations)
        step = np.where(distance & 1, (distance + 1) >> 1, -(distance >> 1))
        return np.where(distance == 0, ROOT, self.votes.item + step)

    @cached_property
    def candidate_relation(self) -> Ints:
        return self.votes.category % len(self.relations)


def arcs_of(alignment: Alignment, labels: Labels, conllu: bool) -> Arcs:
    voters = slice(alignment.panel.n_voters)
    head, relation = alignment.head[voters], labels.relation(alignment.arc[voters])
    root_relation = _root_relation(head, relation, labels) if conllu else None
    if root_relation is not None:
        relation[relation == root_relation] = NO_LABEL
        relation[head == ROOT] = root_relation
    unspecified = labels.relations.index(UNSPECIFIED)
    _borrow_relations(head, relation, unspecified, labels.copy_discount[voters])
    return Arcs(head, relation, labels.relations, alignment.segmentation.sentences, root_relation)


def _root_relation(head: Ints, relation: Ints, labels: Labels) -> int | None:
    if "root" not in labels.relations:
        return None
    root, on_roots = labels.relations.index("root"), relation[head == ROOT]
    if labels.is_ud:
        return root
    return root if 2 * np.sum(on_roots == root) >= np.sum(on_roots != NO_LABEL) else None


def _borrow_relations(head: Ints, relation: Ints, fallback: int, weights: Floats) -> None:
    """An arc with no label takes the commonest one among the arcs with its head."""
    parser, word = np.nonzero((relation == NO_LABEL) & (head != NO_HEAD))
    offered = relation[:, word]
    voting = (head[:, word] == head[parser, word]) & (offered != NO_LABEL)
    lender = plurality(offered.astype(np.uint64), voting, weights)
    relation[parser, word] = np.where(lender >= 0, chosen(offered, lender), fallback)
