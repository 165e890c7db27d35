"""The paper's synthetic data: naive Bayes experts, each trained on its own mix of types."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

N_CATEGORIES = 150
N_TYPES = 3
N_TRAIN = 1000
N_TEST = 1000
TYPE_OF = np.arange(N_CATEGORIES) % N_TYPES


@dataclass(frozen=True)
class Recipe:
    """`balanced` departs from the paper. The paper leaves the other settings open."""

    name: str
    balanced: bool  # the test items have equal shares of the types
    features: int = 67
    smoothing: float = 1e-6


PAPER = Recipe("paper", balanced=False)
BALANCED = Recipe("balanced", balanced=True)


def sample_panel(
    recipe: Recipe, n_experts: int, seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The (items,) true categories, and the (items, experts) votes."""
    rng = np.random.default_rng(seed)
    shape = N_CATEGORIES, recipe.features
    telling = rng.random(shape) < 0.1
    feature_rate = np.where(telling, rng.uniform(0.6, 1, shape), rng.uniform(0, 0.1, shape))

    def draw(size: int, balanced: bool) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        mix = np.full(N_TYPES, 1 / N_TYPES) if balanced else rng.dirichlet([0.5] * N_TYPES)
        categories = rng.choice(N_CATEGORIES, size, p=mix[TYPE_OF] / mix[TYPE_OF].sum())
        features = rng.random((size, recipe.features)) < feature_rate[categories]
        return categories, features.astype(np.float64)

    truth, test = draw(N_TEST, recipe.balanced)
    votes = np.empty((N_TEST, n_experts), dtype=np.int64)
    for expert in range(n_experts):
        categories, train = draw(N_TRAIN, balanced=False)
        seen = np.bincount(categories, minlength=N_CATEGORIES)
        present = np.zeros(shape)
        np.add.at(present, categories, train)
        rate = (present + recipe.smoothing) / (seen[:, None] + 2 * recipe.smoothing)
        score = test @ np.log(rate).T + (1 - test) @ np.log1p(-rate).T
        votes[:, expert] = np.argmax(score + np.log(seen + recipe.smoothing), axis=1)
    return truth, votes
