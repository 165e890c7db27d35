import numpy as np
import pytest

from depagg.votes.counting import Votes
from depagg.votes.paper import Independent, fit_independent
from tests.votes.stories import (
    enumerated_posterior,
    independent_joint,
    log_likelihood,
    random_table,
    start_from,
    without_smoothing,
)

ACCURACY = np.array([0.9, 0.8, 0.6, 0.5, 0.4])


@pytest.mark.parametrize("observed", [False, True])
def test_posterior_matches_enumeration(observed):
    model, table = Independent(ACCURACY, 7, observed), random_table(0)
    expected = enumerated_posterior(independent_joint, model, table)
    assert model.posterior(Votes.from_table(table)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("observed", [False, True])
def test_likelihood_never_falls(observed, monkeypatch):
    table = random_table(1, n_items=80)
    votes, fits = Votes.from_table(table), []
    for iterations in range(1, 13):
        without_smoothing(monkeypatch, iterations)
        fits.append(fit_independent(votes, 6, observed))
    rises = np.diff([log_likelihood(independent_joint, model, table) for model in fits])
    assert rises.min() > -1e-6
    assert rises.sum() > 0.1


def test_recovers_accuracies_from_different_starts(monkeypatch):
    rng, shape = np.random.default_rng(2), (5000, len(ACCURACY))
    truth = rng.integers(4, size=(shape[0], 1))
    table = np.where(rng.random(shape) < ACCURACY, truth, (truth + rng.integers(1, 4, shape)) % 4)
    votes = Votes.from_table(table)
    trust_last = votes.support(np.array([0.1, 0.1, 0.1, 0.1, 0.6]))
    for start in (votes.winners(), trust_last, votes.supporters / 8):
        start_from(monkeypatch, start)
        assert fit_independent(votes, 4).accuracy == pytest.approx(ACCURACY, abs=0.025)


def test_with_many_categories_a_top_voted_candidate_always_wins():
    votes = Votes.from_table(random_table(3, n_items=500))
    top = votes.supporters[votes.best(votes.supporters * 1.0)]

    def overruled(n_categories):
        best = votes.best(Independent(ACCURACY, n_categories, False).posterior(votes))
        return (votes.supporters[best] < top).sum()

    assert overruled(10**6) == 0
    assert overruled(6) > 0
