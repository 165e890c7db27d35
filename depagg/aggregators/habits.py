"""Experts with habits: a confusion matrix for each (Dawid and Skene 1979), for a few categories.

The other models give an expert one accuracy, and so take those who keep to one answer, and hence
agree, for good ones. This model tells the two apart, and serves as a check on them.
"""

import numpy as np

from depagg.aggregators.em import EMSettings, run_em
from depagg.aggregators.vote import Vote
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, on_grid, sums

MAX_CATEGORIES = 20
# Each expert starts from this many votes for each true category, cast as the whole crowd does.
_PRIOR_VOTES = 3.0
_SETTINGS = EMSettings(max_iterations=30)


def habit_posterior(votes: Votes) -> Floats:
    """(C,) the chance that each candidate is right. The fit starts from the vote's shares."""
    size = int(votes.category.max()) + 1
    answer = votes.expert * size + votes.category[votes.candidate]

    def m_step(truth: Floats) -> tuple[Floats, Floats]:
        counts = np.stack(
            [sums(answer, row[votes.vote_item], votes.n_experts * size) for row in truth]
        ).reshape(size, votes.n_experts, size)  # true category, expert, answer
        counts += _PRIOR_VOTES * _shares(counts.sum(axis=1, keepdims=True) + 1)
        prior = _shares(truth.sum(axis=1) + 1)
        return np.log(prior), on_grid(np.log(_shares(counts))).reshape(size, -1)

    def e_step(model: tuple[Floats, Floats]) -> tuple[Floats, float]:
        score = np.stack([sums(votes.vote_item, row[answer], votes.n_items) for row in model[1]])
        score += model[0][:, None]
        total = np.logaddexp.reduce(score, axis=0)
        return np.exp(score - total), float(total.sum())

    start = np.zeros((size, votes.n_items))
    start[votes.category, votes.item] = Vote(np.empty(0)).posterior(votes)
    model = run_em(start, m_step, e_step, votes.n_items, _SETTINGS).model
    return e_step(model)[0][votes.category, votes.item]


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares
