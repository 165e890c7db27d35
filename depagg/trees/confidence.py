"""The chance that the UD scorer counts a merged word right.

A posterior cannot see the words on which all parsers agree and are wrong. How much they disagree
nearby, and on the text as a whole, can. docs/model.md lists the signs and how they were weighed.
"""

import numpy as np

from depagg.arrays import Bools, Floats, sums
from depagg.models.families import Families
from depagg.trees.arcs import Arcs
from depagg.trees.belief import Belief
from depagg.trees.decode import Decoded

SIGN_WEIGHTS = np.array([0.0, 0.5, 0.5, 0, 0, 0, 0, 0, 0])
UNCORRECTED = np.array([0.0, 1.0])
# How firmly the shift and the slope are held against labelled words.
_CORRECTION_PRIOR = np.diag([12.0, 60.0])


def signs(
    model: Families, usual: float, arcs: Arcs, belief: Belief, decoded: Decoded, same: Bools
) -> Floats:
    """(signs, N). `usual` is how often the best parser agrees with its judges."""
    votes, sentence = arcs.votes, arcs.word_sentence

    def of_choice(values: Floats) -> Floats:
        return np.append(values, 0.0)[decoded.candidate]

    voices = model.share.sum()
    backers = of_choice(votes.support(model.share))
    voters = votes.per_item(votes.support(model.share))
    consensus = (backers + 0.25) / (voters + 0.5)
    nearby = sums(sentence, consensus, len(arcs.sentences) - 1) + 2 * usual
    nearby /= np.diff(arcs.sentences) + 2
    return np.array(
        [
            np.ones(arcs.n_words),
            _log_odds(np.clip(of_choice(belief.probability), 0.01, 0.99)),
            _log_odds(consensus),
            _log_odds(nearby)[sentence],
            np.where(decoded.head >= 0, np.log(consensus)[decoded.head], 0),
            of_choice(belief.lift),
            np.full(arcs.n_words, _log_odds(np.clip(usual, 0.05, 0.95))),
            np.full(arcs.n_words, 1 / voices),
            model.share @ ~same / voices,
        ]
    )


def confidence(signs: Floats, correction: Floats) -> Floats:
    """(N,). `correction` is a shift and a slope on the log-odds."""
    log_odds = sum(weight * sign for weight, sign in zip(SIGN_WEIGHTS, signs, strict=True))
    return _logistic(correction[0] + correction[1] * log_odds)


def fit_correction(confidence: Floats, right: Bools) -> Floats:
    """The shift and slope that fit uncorrected confidences to labelled words (Newton's method)."""
    log_odds = _log_odds(np.clip(confidence, 1e-4, 1 - 1e-4))
    design = np.stack([np.ones(len(right)), log_odds])
    correction = UNCORRECTED.copy()
    for _ in range(50):
        fitted = _logistic(correction @ design)
        slope = design @ (right - fitted) - _CORRECTION_PRIOR @ (correction - UNCORRECTED)
        step = np.linalg.solve(
            design * (fitted * (1 - fitted)) @ design.T + _CORRECTION_PRIOR, slope
        )
        correction += step / max(1.0, 2 * np.abs(step).max())
    return correction


def _log_odds(probability: Floats) -> Floats:
    odds: Floats = np.log(probability / (1 - probability))
    return odds


def _logistic(log_odds: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
    return chance
