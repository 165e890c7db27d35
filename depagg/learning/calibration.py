"""Correct confidences by a shift and a slope on their log-odds."""

import numpy as np

from depagg.arrays import Bools, Floats, log_odds_of, logistic

UNCORRECTED = np.array([0.0, 1.0])
# Of a Gaussian prior that holds the shift and the slope near UNCORRECTED.
_PRECISION = np.array([12.0, 60.0])


def corrected(log_odds: Floats, correction: Floats) -> Floats:
    """Return probabilities, after a shift and a slope on their log-odds."""
    shift, slope = correction
    return logistic(shift + slope * log_odds)


def fit_correction(confidence: Floats, right: Bools) -> Floats:
    """Return the shift and slope with which the confidences best predict the right words."""
    from scipy.optimize import minimize

    log_odds = log_odds_of(confidence, 1e-4)

    def loss(correction: Floats) -> tuple[float, Floats]:
        logit = correction[0] + correction[1] * log_odds
        error, distance = logistic(logit) - right, correction - UNCORRECTED
        value = np.sum(np.logaddexp(0, logit) - right * logit) + _PRECISION @ distance**2 / 2
        gradient = np.array([error.sum(), np.sum(error * log_odds)]) + _PRECISION * distance
        return float(value), gradient

    return minimize(loss, UNCORRECTED, jac=True, method="L-BFGS-B").x
