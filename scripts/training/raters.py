"""Fit the regressions that rate parsers against each other, and a panel as a whole."""

from collections.abc import Iterable, Sequence

import numpy as np

from depagg.arrays import log_odds_of
from depagg.merging.rating import RaterFeatures

_RIDGE = 0.15
_TEMPERATURE = 0.06  # a parser this far behind the best counts 1/e as much
_USUAL_ERROR = 0.05
_ROUNDS = 5
_LEVEL_RIDGE = 0.05

# What was known of some parsers, their (K,) true accuracies, and how much the case counts.
RatedCase = tuple[RaterFeatures, np.ndarray, float]


def fit_rater(cases: Sequence[RatedCase]) -> dict[str, float]:
    """A robust ridge regression on pairs of parsers, in units of their disagreement."""
    names = list(cases[0][0].values)
    features, residuals, weights = (
        np.concatenate(part) for part in zip(*map(_pairs, cases), strict=True)
    )
    weights /= weights.sum()
    scale = weights @ np.abs(features) + 1e-9
    features = features / scale
    weights /= np.maximum(1, np.abs(features).max(axis=1) / 5) ** 2
    coefficients = np.zeros(len(names))
    for _ in range(_ROUNDS):
        weight = weights / np.maximum(1, np.abs(residuals - features @ coefficients) / _USUAL_ERROR)
        normal = features.T @ (features * weight[:, None]) + _RIDGE * np.eye(len(names))
        coefficients = np.linalg.solve(normal, features.T @ (weight * residuals))
    return _rounded(names, coefficients / scale)


def fit_level(cases: Sequence[RatedCase]) -> dict[str, float]:
    """A ridge regression from a panel's features to what its guess misses, in log-odds."""
    names = [name for name in cases[0][0].overall if name != "constant"]
    features = np.array([[case[0].overall[name] for name in names] for case in cases])
    best, weights = np.array([(case[1].max(), case[2]) for case in cases]).T
    residuals = log_odds_of(best, 0.03) - features[:, names.index("guess")]
    weights /= weights.sum()
    mean = weights @ features
    scale = np.sqrt(weights @ (features - mean) ** 2) + 0.01
    scaled = (features - mean) / scale
    normal = scaled.T @ (scaled * weights[:, None]) + _LEVEL_RIDGE * np.eye(len(names))
    coefficients = np.linalg.solve(normal, scaled.T @ (weights * residuals)) / scale
    constant = weights @ residuals - mean @ coefficients
    return _rounded(["constant", *names], [constant, *coefficients])


def _rounded(names: Sequence[str], coefficients: Iterable[float]) -> dict[str, float]:
    return {name: float(f"{x:.4g}") for name, x in zip(names, coefficients, strict=True)}


def _pairs(case: RatedCase) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    features, accuracy, importance = case
    distinct = features.agreement.distinct[0]
    first, second = (distinct[each] for each in np.triu_indices(len(distinct), 1))
    values, residual = np.array(list(features.values.values())).T, accuracy - features.guess
    room = 1.02 - features.agreement.rate[first, second]
    weight = np.exp(np.maximum(accuracy - accuracy.max(), -0.4) / _TEMPERATURE)
    weight = weight[first] * weight[second]
    return (
        (values[first] - values[second]) / room[:, None],
        (residual[first] - residual[second]) / room,
        importance * weight / max(weight.sum(), 1e-12),
    )
