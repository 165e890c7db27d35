"""Experts' votes as flat arrays, and the plain ways to count them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from depagg.arrays import Bools, Floats, Hashes, Ints, first_maximum, run_starts, sums

ABSTAIN = -1


@dataclass(frozen=True)
class Votes:
    """The V votes of K experts, each of which names a category for one of N items.

    A candidate is a category that was named for an item. The C candidates are sorted by item and
    then category, and the votes by candidate. An abstention is a vote that is not there, so sparse
    tables stay sparse. Among candidates that tie, the lowest category wins.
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
        """Return the same votes, without types, with these candidates even if none named them."""
        stand_in = self.n_experts  # an extra expert, who names them and is then taken out
        votes = Votes.from_triples(
            np.append(self.vote_item, item),
            np.append(self.expert, np.full(len(item), stand_in)),
            np.append(self.category[self.candidate], category),
            self.n_items,
            stand_in + 1,
        )
        cast = votes.expert != stand_in
        candidate, expert = votes.candidate[cast], votes.expert[cast]
        return replace(votes, n_experts=self.n_experts, candidate=candidate, expert=expert)

    def typed(self, kind: Ints, n_kinds: int) -> "Votes":
        """The same votes, with a type for each candidate."""
        return replace(self, kind=kind, n_kinds=n_kinds)

    @property
    def n_candidates(self) -> int:
        return len(self.item)

    @property
    def n_voted(self) -> int:
        """The number of items that have a candidate."""
        return int(run_starts(self.item).sum())

    @cached_property
    def vote_item(self) -> Ints:
        """(V,) the item that each vote is on."""
        return self.item[self.candidate]

    @cached_property
    def supporters(self) -> Ints:
        """(C,) how many experts named each candidate."""
        return np.bincount(self.candidate, minlength=self.n_candidates)

    @cached_property
    def votes_per_expert(self) -> Floats:
        """(K,) the number of items that each expert voted on."""
        return np.bincount(self.expert, minlength=self.n_experts).astype(np.float64)

    def support(self, weight: Floats) -> Floats:
        """(C,) the total weight of each candidate's supporters."""
        return sums(self.candidate, weight[self.expert], self.n_candidates)

    def per_item(self, values: Floats) -> Floats:
        """(N,) a value of the candidates, summed within each item."""
        return sums(self.item, values, self.n_items)

    def per_expert(self, values: Floats) -> Floats:
        """(K,) a value of the candidates, summed over those that each expert named."""
        return sums(self.expert, values[self.candidate], self.n_experts)

    def shares(self, values: Floats) -> Floats:
        """(C,) each candidate's share of its item's total of a value."""
        return values / self.per_item(values)[self.item]

    def winners(self) -> Floats:
        """(C,) 1 for the candidate with most supporters, shared equally in a tie."""
        most = np.zeros(self.n_items, dtype=self.supporters.dtype)
        np.maximum.at(most, self.item, self.supporters)
        return self.shares((self.supporters == most[self.item]).astype(np.float64))

    def best(self, score: Floats | Ints) -> Ints:
        """(N,) each item's highest-scoring candidate, or -1 where nobody voted."""
        return first_maximum(self.item, score, self.n_items)


class Aggregator(Protocol):
    """A fitted model: a frozen dataclass of float arrays and plain numbers, saved by field."""

    @property
    def accuracy(self) -> Floats:
        """(K,) each expert's estimated accuracy, from 0 to 1."""

    @property
    def iterations(self) -> int: ...

    @property
    def converged(self) -> bool: ...

    def posterior(self, votes: Votes) -> Floats:
        """(C,) the chance that each candidate is right; the rest of an item's is "nobody is".

        An item gets the same bits whatever else is in `votes`, and in any order of the experts.
        """


@dataclass(frozen=True)
class Vote:
    """The plain vote: the candidate with most supporters wins."""

    accuracy: Floats  # (K,) how often each expert sides with the vote
    iterations: int = 0
    converged: bool = True

    def posterior(self, votes: Votes) -> Floats:
        """(C,) each candidate's share of its item's votes."""
        return votes.shares(votes.supporters.astype(np.float64))


def fit_vote(votes: Votes) -> Vote:
    return Vote(votes.per_expert(votes.winners()) / np.maximum(votes.votes_per_expert, 1))


def copy_discount(contents: Sequence[Hashable], trust: float = 1.0) -> Floats:
    """Return a weight for each voter: 1/n for each of n voters with equal `contents`.

    A `trust` below 1 moves the weights toward 1, for texts so short that voters may just agree.
    """
    copies = Counter(contents)
    return np.array([copies[each] for each in contents], dtype=np.float64) ** -trust


def plurality(keys: Hashes, voting: Bools, weights: Floats) -> Ints:
    """Hold a weighted vote in each of the N columns of (K, N) keys, such as the hashes of tags.

    Returns for each column a voter whose key won, or -1 if none is `voting` there. The highest key
    wins a tie. The (K,) weights must be `on_grid`, so that ties are exact.
    """

    def weight_of(voters: Bools) -> Floats:
        return np.asarray(np.einsum("k,kn->n", weights, voters))

    n_columns = keys.shape[1]
    winner = np.full(n_columns, -1)
    lead = np.full(n_columns, -1.0)  # the weight behind the winner so far
    lead_key = np.zeros(n_columns, dtype=np.uint64)
    columns: Ints = np.arange(n_columns if voting.any() else 0)
    uncounted = voting
    # Each round counts the key of every column's first uncounted voter. It then drops the columns
    # whose other voters are too light to catch up, which is most of them after one round.
    while len(columns):
        voter = uncounted.argmax(axis=0)
        key = keys[voter, np.arange(len(columns))]
        agrees = (keys == key) & uncounted
        support, to_beat = weight_of(agrees), lead[columns]
        is_ahead = (support > to_beat) | ((support == to_beat) & (key > lead_key[columns]))
        is_ahead &= agrees.any(axis=0)
        at = columns[is_ahead]
        winner[at], lead[at], lead_key[at] = voter[is_ahead], support[is_ahead], key[is_ahead]

        uncounted = uncounted & ~agrees
        can_catch_up = weight_of(uncounted) >= lead[columns]
        undecided = np.flatnonzero(uncounted.any(axis=0) & can_catch_up)
        columns, keys, uncounted = columns[undecided], keys[:, undecided], uncounted[:, undecided]
    return winner


def chosen(table: Ints, voter: Ints) -> Ints:
    """Return each column's entry in its voter's row of a (K, N) table, or -1 for no voter."""
    return np.where(voter >= 0, table[voter, np.arange(len(voter))], -1)
