from dataclasses import replace

import numpy as np
import pytest

from depagg.votes.counting import Votes
from depagg.votes.paper import Exchangeable, fit_exchangeable
from tests.votes.stories import (
    enumerated_posterior,
    exchangeable_joint,
    log_likelihood,
    random_model,
    random_table,
    sample_exchangeable,
    start_from,
    typed_votes,
    without_smoothing,
)


@pytest.mark.parametrize("n_kinds", [1, 3, 8])
@pytest.mark.parametrize("n_experts", [1, 2, 7])
def test_posterior_matches_enumeration(n_experts, n_kinds):
    model, table = random_model(0, n_experts, n_kinds), random_table(1, n_experts=n_experts)
    expected = enumerated_posterior(exchangeable_joint, model, table)
    assert model.posterior(typed_votes(table, n_kinds)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("n_kinds", [1, 3])
def test_likelihood_never_falls(n_kinds, monkeypatch):
    table = random_table(2, n_items=80)
    votes, fits = typed_votes(table, n_kinds), []
    for iterations in range(1, 13):
        without_smoothing(monkeypatch, iterations)
        fits.append(fit_exchangeable(votes))
    rises = np.diff([log_likelihood(exchangeable_joint, model, table) for model in fits])
    assert rises.min() > -1e-6
    assert rises.sum() > 0.1


def test_fit_is_a_peak_of_the_likelihood(monkeypatch):
    _, table = sample_exchangeable(random_model(3, 5, 2), 200, seed=4, skipping=0.2)
    without_smoothing(monkeypatch, 300, 1e-9)
    model = fit_exchangeable(typed_votes(table, 2))
    peak = log_likelihood(exchangeable_joint, model, table)
    for name in ("theta", "phi", "psi", "alpha"):
        for factor in (0.98, 1.02):
            moved = getattr(model, name) * [factor, 1]
            if name in ("phi", "psi"):
                moved /= moved.sum(axis=-1, keepdims=True)
            nearby = replace(model, **{name: moved})
            assert log_likelihood(exchangeable_joint, nearby, table) < peak, name


@pytest.mark.parametrize("n_kinds", [1, 2])
def test_recovers_parameters_from_different_starts(n_kinds, monkeypatch):
    true = random_model(5, 8, n_kinds)
    votes = typed_votes(sample_exchangeable(true, 6000, seed=6, skipping=0.1)[1], n_kinds)
    trust_one = votes.support(np.eye(8)[0])
    noise = np.random.default_rng(7).random(votes.n_candidates) * votes.supporters
    for start in (votes.winners(), trust_one, noise / votes.per_item(noise)[votes.item]):
        start_from(monkeypatch, start)
        model = fit_exchangeable(votes)
        assert model.converged
        assert model.theta == pytest.approx(true.theta, abs=0.04)
        assert model.phi == pytest.approx(true.phi, abs=0.06)
        assert model.psi == pytest.approx(true.psi, abs=0.02)
        assert model.alpha == pytest.approx(true.alpha, rel=0.15)
        assert model.accuracy == pytest.approx(true.accuracy, abs=0.03)


def test_recall_without_phi_picks_the_hardest_type_whatever_the_votes():
    # Type 0 is easy, so nearly all wrong votes are of the hard type 1.
    theta, phi = np.tile([0.9, 0.4], (6, 1)), np.tile([0.02, 0.98], (6, 1))
    model = Exchangeable(theta, phi, np.array([0.5, 0.5]), np.full(2, 5.0), theta.mean(axis=1))
    votes = typed_votes([[0, 0, 1, 3, 5, 7]], 2)
    without_phi = replace(model, phi=np.full((6, 2), 0.5))
    assert votes.kind[votes.best(without_phi.posterior(votes))] == [1]
    assert votes.kind[votes.best(model.posterior(votes))] == [0]


def test_two_strong_experts_outweigh_three_weak_ones_who_share_mistakes():
    theta = np.array([[0.9], [0.9], [0.9], [0.45], [0.45], [0.45]])
    true = Exchangeable(theta, np.ones((6, 1)), np.ones(1), np.array([0.3]), theta[:, 0])
    model = fit_exchangeable(Votes.from_table(sample_exchangeable(true, 1000, seed=8)[1]))
    pair, trio = model.posterior(Votes.from_table(np.array([[0, 0, -1, 1, 1, 1]])))
    assert pair > 0.9 > trio


def test_types_absent_from_the_data_change_nothing_and_can_turn_up_later():
    votes = typed_votes(random_table(9, n_items=300), 2)
    roomy = votes.typed(votes.kind * 3, 5)
    model = fit_exchangeable(roomy)
    assert model.posterior(roomy) == pytest.approx(
        fit_exchangeable(votes).posterior(votes), abs=0.01
    )
    unseen, seen = model.posterior(typed_votes([[1, 1, 1, 1, 3]], 5))
    assert unseen > 0.9 > seen


def test_identical_experts_leave_room_for_doubt():
    model = fit_exchangeable(Votes.from_table(np.tile(np.arange(50)[:, None], 3)))
    assert model.accuracy.max() < 1
    assert model.posterior(Votes.from_table(np.array([[0, 0, 1]]))).min() > 0
