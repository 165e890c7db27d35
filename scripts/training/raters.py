"""Fit how far each sign moves a parser's rating."""

from collections.abc import Sequence

import numpy as np

from depagg.trained.rating import Signs

_RIDGE = 0.15
_TEMPERATURE = 0.06  # a parser this far behind the best counts 1/e as much
_USUAL_ERROR = 0.05
_ROUNDS = 5

# What was known of some parsers, their (K,) true accuracies, and how much the case counts.
RatedCase = tuple[Signs, np.ndarray, float]


def fit_rater(cases: Sequence[RatedCase]) -> dict[str, float]:
    """A robust ridge regression on pairs of parsers, in units of their disagreement."""
    names = list(cases[0][0].values)
    signs, residuals, weights = (
        np.concatenate(part) for part in zip(*map(_pairs, cases), strict=True)
    )
    weights /= weights.sum()
    scale = weights @ np.abs(signs) + 1e-9
    signs = signs / scale
    weights /= np.maximum(1, np.abs(signs).max(axis=1) / 5) ** 2
    coefficients = np.zeros(len(names))
    for _ in range(_ROUNDS):
        weight = weights / np.maximum(1, np.abs(residuals - signs @ coefficients) / _USUAL_ERROR)
        normal = signs.T @ (signs * weight[:, None]) + _RIDGE * np.eye(len(names))
        coefficients = np.linalg.solve(normal, signs.T @ (weight * residuals))
    return {name: float(f"{x:.4g}") for name, x in zip(names, coefficients / scale, strict=True)}


def _pairs(case: RatedCase) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    signs, accuracy, importance = case
    distinct = signs.agreement.distinct[0]
    first, second = (distinct[each] for each in np.triu_indices(len(distinct), 1))
    values, residual = np.array(list(signs.values.values())).T, accuracy - signs.guess
    room = 1.02 - signs.agreement.rate[first, second]
    weight = np.exp(np.maximum(accuracy - accuracy.max(), -0.4) / _TEMPERATURE)
    weight = weight[first] * weight[second]
    return (
        (values[first] - values[second]) / room[:, None],
        (residual[first] - residual[second]) / room,
        importance * weight / max(weight.sum(), 1e-12),
    )
