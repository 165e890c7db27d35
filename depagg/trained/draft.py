"""A draft of the merge by weighted vote: the tree and the statistics that arcs are judged by."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.evidence import VotedTree
from depagg.arcs.phrases import outer_dependents, phrase_edges
from depagg.arrays import Floats, Ints, first_maximum, sums
from depagg.conll.parse import ROOT
from depagg.trained.proposals import Proposals

# An arc made for other tokens than the merged ones is only a hint.
INEXACT_TRUST = 0.25


@dataclass(frozen=True)
class Draft:
    """The tree of a weighted vote, in which each candidate is seen.

    Arrays over words have one more entry, at index ROOT. A word with no arc hangs there.
    """

    arcs: Arcs
    trust: Floats  # (V,) of each vote
    support: Floats  # (C,) the share of the word's weight
    best: Ints  # (N,) the candidate with most, or -1
    head: Ints
    relation: Ints  # from 1

    @classmethod
    def of(cls, proposals: Proposals, weights: Floats) -> "Draft":
        """Take each word's best supported arc, under the parsers' (K,) `weights`."""
        arcs, votes = proposals.arcs, proposals.arcs.votes
        trust = np.ones(len(votes.expert))
        if not proposals.exact.all():
            trust[~proposals.exact[votes.expert, votes.vote_item]] = INEXACT_TRUST
        support = sums(votes.candidate, weights[votes.expert] * trust, votes.n_candidates)
        support /= votes.per_item(support)[votes.item]
        best, head, relation = VotedTree.of(arcs, support)
        head = np.append(np.where(best < 0, ROOT, head), ROOT)
        return cls(arcs, trust, support, best, head, np.append(relation + (best >= 0), 0))

    @cached_property
    def contested(self) -> Ints:
        """The candidates that have rivals."""
        word = self.arcs.votes.item
        return np.flatnonzero(np.bincount(word, minlength=1)[word] > 1)

    @cached_property
    def agreed(self) -> Ints:
        """The candidates that are their word's only one."""
        word = self.arcs.votes.item
        return np.flatnonzero(np.bincount(word, minlength=1)[word] == 1)

    @cached_property
    def rival(self) -> Ints:
        """For each contested candidate, the place among them of its word's best other one."""
        word, support = self.arcs.votes.item[self.contested], self.support[self.contested]
        first = first_maximum(word, support, self.arcs.n_words)[word]
        leads = first == np.arange(len(word))
        second = first_maximum(word, support - leads, self.arcs.n_words)[word]
        return np.where(leads, second, first)

    @cached_property
    def sureness(self) -> Floats:
        """The support of each word's draft arc."""
        return np.append(np.append(self.support, 0)[self.best], 1)

    @cached_property
    def n_dependents(self) -> Ints:
        counts = np.bincount(self.head + 1, minlength=len(self.head))
        return np.append(counts[1:], 0)

    @cached_property
    def outer_dependents(self) -> tuple[Ints, Ints]:
        return outer_dependents(self.head)

    @cached_property
    def phrase_edges(self) -> tuple[Ints, Ints]:
        return phrase_edges(*self.outer_dependents)
