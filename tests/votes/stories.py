"""The models' generative stories, told slowly: to sample from, and to enumerate."""

import math
from collections import Counter

import numpy as np

from depagg.votes.counting import ABSTAIN, Votes
from depagg.votes.paper import Exchangeable


def typed_votes(table, n_kinds):
    """A category's type is its remainder by `n_kinds`."""
    votes = Votes.from_table(np.asarray(table))
    return votes.typed(votes.category % n_kinds, n_kinds)


def random_table(seed, n_items=40, n_experts=5, n_categories=6, skipping=0.25):
    rng = np.random.default_rng(seed)
    shape = n_items, n_experts
    guesses = rng.integers(n_categories, size=shape)
    table = np.where(
        rng.random(shape) < 0.5, rng.integers(n_categories, size=(n_items, 1)), guesses
    )
    table[rng.random(shape) < skipping] = ABSTAIN
    table[3] = ABSTAIN
    return table


def random_model(seed, n_experts, n_kinds):
    rng = np.random.default_rng(seed)
    theta = rng.uniform(0.5, 0.9, (n_experts, n_kinds))
    psi = rng.dirichlet([8] * n_kinds)
    phi = rng.dirichlet([4] * n_kinds, n_experts)
    return Exchangeable(theta, phi, psi, rng.uniform(0.7, 3, n_kinds), theta @ psi)


def sample_exchangeable(model, n_items, seed, skipping=0.0):
    """The truths, and a table of votes."""
    rng = np.random.default_rng(seed)
    n_experts, n_kinds = model.theta.shape
    truths = rng.choice(n_kinds, n_items, p=model.psi)
    wrong_kinds = np.stack([rng.choice(n_kinds, n_items, p=phi) for phi in model.phi], axis=1)
    table = np.full((n_items, n_experts), ABSTAIN)
    for item, truth in enumerate(truths):
        seated = [[] for _ in range(n_kinds)]
        for expert, kind in enumerate(wrong_kinds[item]):
            if rng.random() < skipping:
                continue
            if rng.random() < model.theta[expert, truth]:
                table[item, expert] = truth
                continue
            seat = int(rng.random() * (len(seated[kind]) + model.alpha[kind]))
            fresh = (expert + 1) * n_kinds + kind
            table[item, expert] = seated[kind][seat] if seat < len(seated[kind]) else fresh
            seated[kind].append(table[item, expert])
    return truths, table


def exchangeable_joint(model, row):
    """P(truth, votes) for each named category, then for an unnamed truth of each type."""
    n_kinds = len(model.psi)
    named = sorted(set(row) - {ABSTAIN})
    joint = []
    for truth in [*named, *range(1000 * n_kinds, 1001 * n_kinds)]:
        chance, seated = model.psi[truth % n_kinds], [Counter() for _ in range(n_kinds)]
        for expert, vote in enumerate(row):
            recall, kind = model.theta[expert, truth % n_kinds], vote % n_kinds
            if vote == truth:
                chance *= recall
            elif vote != ABSTAIN:
                alpha = model.alpha[kind]
                chance *= (1 - recall) * model.phi[expert, kind]
                chance *= (seated[kind][vote] or alpha) / (seated[kind].total() + alpha)
                seated[kind][vote] += 1
        joint.append(chance)
    return joint[: len(named)], joint[len(named) :]


def independent_joint(model, row):
    """P(truth, votes) for each named category, then for the others that could be true."""
    named = sorted(set(row) - {ABSTAIN})
    others = [] if model.observed else sorted(set(range(model.n_categories)) - set(named))
    size = len(named) + len(others)
    joint = [
        math.prod(
            right if vote == truth else (1 - right) / (size - 1)
            for right, vote in zip(model.accuracy, row, strict=True)
            if vote != ABSTAIN
        )
        / size
        for truth in named + others
    ]
    return joint[: len(named)], joint[len(named) :]


def enumerated_posterior(joint, model, table):
    outcomes = [joint(model, row) for row in table]
    return [chance / sum(named + rest) for named, rest in outcomes for chance in named]


def log_likelihood(joint, model, table):
    outcomes = [joint(model, row) for row in table]
    return sum(math.log(sum(named + rest)) for named, rest in outcomes if named)


def without_smoothing(monkeypatch, iterations, tolerance=0):
    """Make EM climb the bare likelihood, for at most so many iterations."""
    monkeypatch.setattr("depagg.votes.paper._MOST_ITERATIONS", iterations)
    monkeypatch.setattr("depagg.votes.paper._TOLERANCE", tolerance)
    monkeypatch.setattr("depagg.votes.paper._SMOOTHING", 1e-9)


def start_from(monkeypatch, posterior):
    """Make EM start from this posterior, and not from the vote's winners."""
    monkeypatch.setattr(Votes, "winners", lambda _: posterior)
