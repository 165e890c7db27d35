"""How often experts agree, and which of them agree more than skill can explain."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from depagg.aggregators.settings import FAMILIES, FamiliesSettings
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, Ints, on_grid

_DENSE_EXPERTS = 64
_ROUNDS = 30


def copy_discount(contents: Sequence[Hashable], trust: float = 1.0) -> Floats:
    """Return a weight for each voter: 1/n for each of n voters with equal `contents`.

    A `trust` below 1 moves the weights toward 1, for texts so short that voters may just agree.
    """
    copies = Counter(contents)
    return np.array([copies[each] for each in contents], dtype=np.float64) ** -trust


class Agreement(NamedTuple):
    same: Floats  # (K, K) items on which two experts name the same category
    both: Floats  # (K, K) items on which both vote
    settings: FamiliesSettings = FAMILIES  # for every step that starts from these counts

    @classmethod
    def of(cls, votes: Votes, settings: FamiliesSettings = FAMILIES) -> "Agreement":
        same = _meetings(votes.candidate, votes.expert, votes.n_candidates, votes.n_experts)
        both = _meetings(votes.vote_item, votes.expert, votes.n_items, votes.n_experts)
        return cls(same, both, settings)

    @property
    def n_votes(self) -> Floats:
        return np.diag(self.both)

    @property
    def is_dense(self) -> bool:
        """Whether an expert usually shares an item with a good part of the others."""
        others, n_votes = np.count_nonzero(self.n_votes) - 1, self.n_votes.sum()
        return bool(self.both.sum() - n_votes >= self.settings.dense_share * others * n_votes)

    @property
    def rate(self) -> Floats:
        """(K, K) the smoothed share of their common items on which two experts agree."""
        pairs, unseen = ~np.eye(len(self.both), dtype=bool), self.settings.unseen_items
        usual = (self.same[pairs].sum() + 1) / (self.both[pairs].sum() + 2)
        return np.where(pairs, (self.same + unseen * usual) / (self.both + unseen), 1)

    @property
    def original(self) -> Ints:
        """(K,) the first expert with exactly each expert's votes."""
        n_votes = self.n_votes
        identical = (self.same == n_votes) & (self.same == n_votes[:, None]) & (self.same > 0)
        first: Ints = (identical | np.eye(len(identical), dtype=bool)).argmax(axis=1)
        return first

    @property
    def distinct(self) -> tuple[Ints, Ints, Ints]:
        """Group the experts whose votes are identical.

        Returns each group's first expert, (K,) each expert's group, and each group's size.
        """
        return np.unique(self.original, return_inverse=True, return_counts=True)

    @property
    def copy_discount(self) -> Floats:
        """(K,) 1/n for each of n experts whose votes are identical."""
        return on_grid(copy_discount(self.original.tolist()))

    def among(self, experts: Ints) -> "Agreement":
        pairs = np.ix_(experts, experts)
        return Agreement(self.same[pairs], self.both[pairs], self.settings)


def _meetings(row: Ints, expert: Ints, n_rows: int, n_experts: int) -> Floats:
    """(K, K) how many rows (items or candidates) both experts have a vote in."""
    counts: Floats
    if n_experts <= _DENSE_EXPERTS and n_rows < 2**24 and n_rows * n_experts < 10**8:
        present = np.zeros((n_rows, n_experts), dtype=np.float32)
        present[row, expert] = 1
        counts = (present.T @ present).astype(np.float64)
    else:
        from scipy.sparse import csr_array

        sparse = csr_array((np.ones(len(row)), (row, expert)), (n_rows, n_experts))
        counts = (sparse.T @ sparse).toarray()
    return counts


def kinship(agreement: Agreement) -> Floats:
    """(K, K) from 0 to 1: the share of two experts' agreement that is beyond rate ≈ p pᵀ.

    Unrelated pairs should set p, so the fit is repeated with related pairs weighted down.
    """
    rate = agreement.rate
    identity = np.eye(len(rate))
    pair_weight, log_rate = 1 - identity, np.log(np.maximum(rate, 1e-3))
    kin: Floats = identity
    for _ in range(_ROUNDS):
        normal = np.diag(pair_weight.sum(axis=1) + 1e-9) + pair_weight
        log_skill = np.linalg.solve(normal, (pair_weight * log_rate).sum(axis=1))
        skill = np.minimum(np.exp(log_skill), 0.995)
        by_skill = np.outer(skill, skill)
        previous, kin = kin, np.maximum(np.clip((rate - by_skill) / (1 - by_skill), 0, 1), identity)
        if np.abs(kin - previous).max() < 1e-3:
            break
        share = shares(kin)
        pair_weight = np.outer(share, share) * (1 - kin + 1e-4) * (1 - identity)
    return kin


def shares(kin: Floats) -> Floats:
    """(K,) each expert's independence: 1 with no relatives, and 1/n for one of n twins."""
    share: Floats = 1 / (kin**2).sum(axis=1)
    return share


def families(kin: Floats, settings: FamiliesSettings = FAMILIES) -> Ints:
    """(K,) the first member of each expert's family: those linked by strong kinship."""
    linked = kin >= settings.family_kinship
    family = np.arange(len(kin))
    while True:
        joined = np.where(linked, family, len(kin)).min(axis=1)
        if np.array_equal(joined, family):
            return family
        family = joined
