"""The EM loop and the softmax that the paper's models share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.arrays import Floats

Model = TypeVar("Model")
Belief = TypeVar("Belief")


@dataclass(frozen=True)
class EMSettings:
    max_iterations: int = 100
    # EM stops once an iteration adds less than this to the log-likelihood of an average item.
    tolerance: float = 1e-4
    # Made-up observations behind each estimate. Without any, identical experts drive θ to 1.
    smoothing: float = 1.0
    on_iteration: Callable[[int], None] | None = None  # is told how many are done


DEFAULTS = EMSettings()


@dataclass(frozen=True)
class Estimate(Generic[Model]):
    model: Model
    iterations: int
    converged: bool


def run_em(
    belief: Belief,
    m_step: Callable[[Belief], Model],
    e_step: Callable[[Model], tuple[Belief, float]],
    n_items: int,
    settings: EMSettings,
) -> Estimate[Model]:
    """Alternate the steps from a first belief. `e_step` also gives the log-likelihood."""
    previous, iterations = -np.inf, 0
    while True:
        model = m_step(belief)
        belief, likelihood = e_step(model)
        iterations += 1
        if settings.on_iteration:
            settings.on_iteration(iterations)
        converged = bool(abs(likelihood - previous) <= settings.tolerance * n_items)
        if converged or iterations >= settings.max_iterations:
            return Estimate(model, iterations, converged)
        previous = likelihood


def softmax(votes: Votes, score: Floats, nobody: Floats) -> tuple[Floats, Floats]:
    """Normalise (C,) log scores within items that have one more outcome, scored `nobody` (N,).

    Returns the (C,) posterior and the (N,) log of each item's total.
    """
    top = nobody.copy()
    np.maximum.at(top, votes.item, score)
    mass = np.exp(score - top[votes.item])
    total = votes.per_item(mass) + np.exp(nobody - top)
    return mass / total[votes.item], top + np.log(total)


def smoothed_rate(hits: Floats, trials: Floats, smoothing: float) -> Floats:
    return (hits + smoothing / 2) / (trials + smoothing)
