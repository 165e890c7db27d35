"""How often experts agree, and which of them agree more than skill can explain."""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, Ints

_DENSE_EXPERTS = 64
_DENSE_SHARE = 0.3
_ROUNDS = 30
_FAMILY_KINSHIP = 0.5
# A pair that seldom meets is taken to agree as often as the average pair, to this many items.
_UNSEEN_ITEMS = 2.0


@dataclass(frozen=True)
class Agreement:
    same: Floats  # (K, K) items on which two experts name the same category
    both: Floats  # (K, K) items on which both vote

    @classmethod
    def of(cls, votes: Votes) -> "Agreement":
        return cls(
            _meetings(votes.candidate, votes.expert, votes.n_candidates, votes.n_experts),
            _meetings(votes.vote_item, votes.expert, votes.n_items, votes.n_experts),
        )

    @property
    def n_votes(self) -> Floats:
        return np.diag(self.both)

    @property
    def is_dense(self) -> bool:
        """Whether an expert usually shares an item with a good part of the others."""
        present = np.count_nonzero(self.n_votes)
        return bool(
            self.both.sum() - self.n_votes.sum()
            >= _DENSE_SHARE * (present - 1) * self.n_votes.sum()
        )

    @property
    def rate(self) -> Floats:
        pairs = ~np.eye(len(self.both), dtype=bool)
        usual = (self.same[pairs].sum() + 1) / (self.both[pairs].sum() + 2)
        return np.where(pairs, (self.same + _UNSEEN_ITEMS * usual) / (self.both + _UNSEEN_ITEMS), 1)

    @property
    def original(self) -> Ints:
        """(K,) the first expert with exactly each expert's votes."""
        identical = (
            (self.same == self.n_votes) & (self.same == self.n_votes[:, None]) & (self.same > 0)
        )
        first: Ints = (identical | np.eye(len(identical), dtype=bool)).argmax(axis=1)
        return first

    @property
    def distinct(self) -> tuple[Ints, Ints, Ints]:
        """The experts that copy no earlier one; which of them each expert is; how many each is."""
        return np.unique(self.original, return_inverse=True, return_counts=True)

    def among(self, experts: Ints) -> "Agreement":
        return Agreement(self.same[np.ix_(experts, experts)], self.both[np.ix_(experts, experts)])


def _meetings(row: Ints, expert: Ints, n_rows: int, n_experts: int) -> Floats:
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
    """(K,) how much of a voice of its own each expert is: 1/n for one of n twins."""
    share: Floats = 1 / (kin**2).sum(axis=1)
    return share


def families(kin: Floats) -> Ints:
    """(K,) the first member of each expert's family: those linked by strong kinship."""
    linked = kin >= _FAMILY_KINSHIP
    family = np.arange(len(kin))
    while True:
        joined = np.where(linked, family, len(kin)).min(axis=1)
        if np.array_equal(joined, family):
            return family
        family = joined
