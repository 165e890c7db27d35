"""Independent experts: each is right at its own rate, and otherwise guesses evenly."""

from dataclasses import dataclass, replace

import numpy as np

from depagg.aggregators.em import DEFAULTS, EMSettings, run_em, smoothed_rate, softmax
from depagg.aggregators.vote import votes_per_expert, winners
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, on_grid


@dataclass(frozen=True)
class Independent:
    accuracy: Floats  # (K,) θ
    n_categories: int
    observed: bool  # guesses come from the item's candidates, not from all the categories
    iterations: int = 0
    converged: bool = False

    def posterior(self, votes: Votes) -> Floats:
        return self._infer(votes)[0]

    def _infer(self, votes: Votes) -> tuple[Floats, Floats, Floats]:
        """The (C,) posterior, (N,) log normalisers, and (N,) how many categories could be true."""
        named = np.bincount(votes.item, minlength=votes.n_items)
        choices = np.maximum(named, 1 if self.observed else self.n_categories).astype(np.float64)
        log_odds = on_grid(np.log(self.accuracy) - np.log1p(-self.accuracy))
        score = votes.support(log_odds) + votes.supporters * _log_others(choices)[votes.item]
        with np.errstate(divide="ignore"):
            nobody = np.log(choices - named)
        return *softmax(votes, score, nobody), choices

    def _e_step(self, votes: Votes) -> tuple[Floats, float]:
        posterior, log_total, choices = self._infer(votes)
        all_wrong = votes_per_expert(votes) @ np.log1p(-self.accuracy)
        all_wrong -= votes.supporters @ _log_others(choices)[votes.item]
        return posterior, float(all_wrong + np.sum(log_total - np.log(choices)))


def _log_others(choices: Floats) -> Floats:
    return on_grid(np.log(np.maximum(choices - 1, 1)))


def fit_independent(
    votes: Votes,
    n_categories: int,
    observed: bool = False,
    start: Floats | None = None,
    settings: EMSettings = DEFAULTS,
) -> Independent:
    """Fit by EM. `start` is a first (C,) posterior, by default the vote's winners."""
    n_votes = votes_per_expert(votes)

    def m_step(posterior: Floats) -> Independent:
        accuracy = smoothed_rate(votes.per_expert(posterior), n_votes, settings.smoothing)
        return Independent(accuracy, max(int(n_categories), 1), observed)

    first = winners(votes) if start is None else start
    run = run_em(first, m_step, lambda model: model._e_step(votes), votes.n_items, settings)
    return replace(run.model, iterations=run.iterations, converged=run.converged)
