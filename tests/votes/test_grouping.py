import numpy as np
import pytest

from depagg.votes.counting import ABSTAIN, Votes
from depagg.votes.grouping import infer_types

N_LABELS = 60


def specialists(n_types, n_experts=12, n_items=4000, seed=0):
    """Each expert has its own accuracy for each type, and errs within the type."""
    rng, shape = np.random.default_rng(seed), (n_items, n_experts)
    truth = rng.integers(N_LABELS, size=(n_items, 1))
    skill = rng.uniform(0.3, 0.95, (n_types, n_experts))
    wrong = (truth + n_types * rng.integers(1, 6, shape)) % N_LABELS
    return truth, np.where(rng.random(shape) < skill[truth[:, 0] % n_types], truth, wrong)


def inferred(table, n_labels=N_LABELS):
    votes = Votes.from_table(table)
    return infer_types(votes, votes.category, n_labels)


@pytest.mark.parametrize("n_types", [1, 2, 3, 5])
@pytest.mark.slow
def test_finds_the_types_and_their_number(n_types):
    assert inferred(specialists(n_types)[1]).tolist() == [n % n_types for n in range(N_LABELS)]


def test_the_order_of_experts_does_not_matter_even_when_types_are_unclear():
    table = specialists(3, n_experts=5, n_items=900)[1]
    types = inferred(table)
    assert types.max() > 0
    assert np.array_equal(inferred(table[:, [3, 0, 4, 2, 1]]), types)


def test_choosing_different_tasks_is_not_a_speciality():
    truth, table = specialists(1)
    table[(truth < 30) == (np.arange(12) < 6)] = ABSTAIN
    assert not inferred(table).any()


def test_rare_and_unused_labels_join_a_type():
    table = specialists(2)[1]
    table[:, 0] = np.arange(len(table)) + N_LABELS
    types = inferred(table, 1_000_000)
    assert types[:N_LABELS].tolist() == [0, 1] * 30
    assert len(set(types[N_LABELS:])) == 1


@pytest.mark.parametrize("table", [[[ABSTAIN] * 3], [[0], [1]] * 5, [[0, 0, 0], [1, 1, 1]] * 5])
def test_no_evidence_gives_one_type(table):
    assert inferred(np.array(table), 2).tolist() == [0, 0]
