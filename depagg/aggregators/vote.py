"""The plain vote: the candidate with most supporters wins."""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.arrays import Floats


@dataclass(frozen=True)
class Vote:
    accuracy: Floats  # (K,) how often each expert sides with the vote
    iterations: int = 0
    converged: bool = True

    def posterior(self, votes: Votes) -> Floats:
        """(C,) each candidate's share of its item's votes."""
        supporters = votes.supporters.astype(np.float64)
        return supporters / votes.per_item(supporters)[votes.item]


def winners(votes: Votes) -> Floats:
    """(C,) 1 for the candidate with most supporters, shared equally in a tie."""
    most = np.zeros(votes.n_items, dtype=votes.supporters.dtype)
    np.maximum.at(most, votes.item, votes.supporters)
    top: Floats = (votes.supporters == most[votes.item]).astype(np.float64)
    return top / votes.per_item(top)[votes.item]


def votes_per_expert(votes: Votes) -> Floats:
    """(K,) the number of items that each expert voted on."""
    return np.bincount(votes.expert, minlength=votes.n_experts).astype(np.float64)


def fit_vote(votes: Votes) -> Vote:
    return Vote(votes.per_expert(winners(votes)) / np.maximum(votes_per_expert(votes), 1))
