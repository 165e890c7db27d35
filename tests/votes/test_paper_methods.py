"""What each of the paper's models promises as an `Aggregator`."""

import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest

from depagg.votes.counting import ABSTAIN, Votes
from depagg.votes.paper import fit_paper_model
from tests.votes.stories import random_table, typed_votes

each_method = pytest.mark.parametrize(
    "method", ["vote", "independent", "independent-observed", "exchangeable"]
)


@each_method
def test_an_item_gets_the_same_bits_in_any_block(method):
    table = random_table(0, n_items=60, n_experts=9, n_categories=24, skipping=0.1)
    votes = typed_votes(table, 12)
    model = fit_paper_model(method, votes, 24)
    alone = [model.posterior(typed_votes([row], 12)) for row in table]
    assert np.array_equal(np.concatenate(alone), model.posterior(votes))


@each_method
def test_the_order_of_experts_does_not_matter(method):
    table, order = random_table(1, n_items=200, n_experts=7), [4, 2, 6, 0, 1, 5, 3]
    votes, shuffled = typed_votes(table, 2), typed_votes(table[:, order], 2)
    model = fit_paper_model(method, votes, 6)
    assert fit_paper_model(method, shuffled, 6).accuracy == pytest.approx(model.accuracy[order])
    by_expert = {field.name for field in fields(model)} & {"accuracy", "theta", "phi"}
    moved = replace(model, **{name: getattr(model, name)[order] for name in by_expert})
    assert np.array_equal(moved.posterior(shuffled), model.posterior(votes))


@each_method
@pytest.mark.parametrize(
    "table",
    [
        np.zeros((0, 3), dtype=int),
        np.full((4, 3), ABSTAIN),
        np.array([[0], [1], [ABSTAIN]]),
        np.array([[0, 1, ABSTAIN], [0, 0, ABSTAIN]]),
        random_table(2, n_items=5, n_experts=3000),
    ],
    ids=["no items", "no votes", "one expert", "a silent expert", "thousands of experts"],
)
def test_extreme_panels_give_probabilities(method, table):
    votes = typed_votes(table, 3)
    model = fit_paper_model(method, votes, 6)
    posterior = model.posterior(votes)
    assert len(posterior) == votes.n_candidates
    assert np.all(posterior >= 0)
    assert np.all(votes.per_item(posterior)[votes.item] > 0)
    assert np.all(votes.per_item(posterior) <= 1 + 1e-12)
    assert np.all((model.accuracy >= 0) & (model.accuracy <= 1))
    for field in fields(model):
        value = getattr(model, field.name)
        assert type(value) in (int, bool, float) or value.dtype == np.float64
        assert np.isfinite(value).all()


def test_the_vote_gives_shares_and_rates_experts_by_agreement():
    votes = Votes.from_table(np.array([[5, 5, 7], [1, 2, ABSTAIN]]))
    model = fit_paper_model("vote", votes, 8)
    assert model.posterior(votes).tolist() == [2 / 3, 1 / 3, 0.5, 0.5]
    assert model.accuracy.tolist() == [0.75, 0.75, 0]


@pytest.mark.slow
def test_the_exchangeable_model_starts_without_scipy():
    program = """
import sys, numpy
from depagg.votes.paper import Votes, fit_exchangeable
votes = Votes.from_table(numpy.array([[0, 0, 1]]))
fit_exchangeable(votes).posterior(votes)
assert "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
