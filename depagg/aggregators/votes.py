"""Experts' votes on items, as flat integer arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depagg.arrays import Floats, Ints, first_maximum, run_starts, sums

ABSTAIN = -1


@dataclass(frozen=True)
class Votes:
    """C candidates, sorted by item and then category, and the V votes for them.

    An abstention is a vote that is not there, so sparse tables stay sparse. The votes are sorted
    by candidate. Among candidates that tie, the lowest category wins.
    """

    n_items: int
    n_experts: int
    item: Ints  # (C,)
    category: Ints  # (C,)
    candidate: Ints  # (V,)
    expert: Ints  # (V,)
    kind: Ints  # (C,) each candidate's type, below n_kinds
    n_kinds: int = 1

    @classmethod
    def from_triples(
        cls, item: Ints, expert: Ints, category: Ints, n_items: int, n_experts: int
    ) -> "Votes":
        """Gather votes given as parallel arrays, at most one per item and expert."""
        expert_bits = n_experts.bit_length()
        category_bits = int(category.max(initial=0)).bit_length()
        choice = item.astype(np.int64) << category_bits | category
        if n_items.bit_length() + category_bits + expert_bits < 64:
            # Sorting one packed key is several times quicker than an indirect sort. The stable
            # sort gains as much again on a table's votes, which come item by item.
            packed = np.sort(choice << expert_bits | expert, kind="stable")
            choice, expert = packed >> expert_bits, packed & ((1 << expert_bits) - 1)
        else:
            order = np.lexsort((expert, choice))
            choice, expert = choice[order], expert[order]
        first = run_starts(choice)
        choice = choice[first]
        return cls(
            n_items,
            n_experts,
            item=choice >> category_bits,
            category=choice & ((1 << category_bits) - 1),
            candidate=np.cumsum(first) - 1,
            expert=expert,
            kind=np.zeros(len(choice), dtype=np.int64),
        )

    @classmethod
    def from_table(cls, table: Ints) -> "Votes":
        """Gather an items × experts table of categories, with ABSTAIN for no vote."""
        voted = table != ABSTAIN
        item, expert = np.nonzero(voted)
        return cls.from_triples(item, expert, table[voted], *table.shape)

    def with_candidates(self, item: Ints, category: Ints) -> "Votes":
        """Return the same votes, without types, and with candidates that nobody may have named."""
        nobody = self.n_experts
        votes = Votes.from_triples(
            np.append(self.vote_item, item),
            np.append(self.expert, np.full(len(item), nobody)),
            np.append(self.category[self.candidate], category),
            self.n_items,
            nobody + 1,
        )
        cast = votes.expert != nobody
        return replace(
            votes, n_experts=nobody, candidate=votes.candidate[cast], expert=votes.expert[cast]
        )

    def typed(self, kind: Ints, n_kinds: int) -> "Votes":
        """The same votes, with a type for each candidate."""
        return replace(self, kind=kind, n_kinds=n_kinds)

    @property
    def n_candidates(self) -> int:
        return len(self.item)

    @cached_property
    def vote_item(self) -> Ints:
        """(V,) the item that each vote is on."""
        return self.item[self.candidate]

    @cached_property
    def supporters(self) -> Ints:
        """(C,) how many experts named each candidate."""
        return np.bincount(self.candidate, minlength=self.n_candidates)

    def support(self, weight: Floats) -> Floats:
        """(C,) the total weight of each candidate's supporters."""
        return sums(self.candidate, weight[self.expert], self.n_candidates)

    def per_item(self, values: Floats) -> Floats:
        """(N,) a value of the candidates, summed within each item."""
        return sums(self.item, values, self.n_items)

    def per_expert(self, values: Floats) -> Floats:
        """(K,) a value of the candidates, summed over those that each expert named."""
        return sums(self.expert, values[self.candidate], self.n_experts)

    def best(self, score: Floats) -> Ints:
        """(N,) each item's highest-scoring candidate, or -1 where nobody voted."""
        return first_maximum(self.item, score, self.n_items)
