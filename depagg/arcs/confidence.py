"""The chance that the UD scorer counts a merged word right.

A posterior cannot see the words on which all parsers agree and are wrong. How much they disagree
on words like it, and on the text as a whole, can. docs/model.md says how these signs were weighed.
"""

import numpy as np

from depagg.aggregators.families import Families
from depagg.arcs.candidates import Candidates
from depagg.arcs.decode import Decoded
from depagg.arcs.scores import Scores
from depagg.arrays import Bools, Floats, any_in_runs, log_odds_of, logistic, sums

UNCORRECTED = np.array([0.0, 1.0])
_ONE_VOICE = 1.001
# How firmly the shift and the slope are held against labelled words.
_CORRECTION_PRIOR = np.diag([12.0, 60.0])


def confidence_log_odds(
    candidates: Candidates, scores: Scores, decoded: Decoded, model: Families, usual: float
) -> Floats:
    """(N,) a logistic regression. `usual` is how often the best parser agrees with its judges."""
    arcs, has_word, exact = candidates.arcs, candidates.has_word, candidates.exact
    sentence, bounds, share = arcs.word_sentence, arcs.sentences, model.share
    support, lift = (np.append(x, 0.0)[decoded.candidate] for x in (scores.support, scores.lift))
    present = any_in_runs(has_word, bounds)
    voices = np.maximum(share @ present, 1e-3)[sentence]
    backers = share @ (exact & (arcs.head == decoded.head) & (arcs.relation == decoded.relation))
    consensus = backers / voices
    on_relation = sums(decoded.relation, consensus, 0) + 2 * consensus.mean()
    on_relation /= np.bincount(decoded.relation) + 2
    cut_otherwise = 1 - (share @ has_word / voices).mean()
    log_odds: Floats = (
        -1.12
        + 2.24 * support
        + 0.12 * log_odds_of(support, 0.02) * log_odds_of(np.array(usual), 0.05)
        + 0.23 * log_odds_of((backers + 0.25) / (voices + 0.5), 0.02)
        - 2.58 / np.maximum(voices, 2)
        + 0.10 * np.clip(lift, -10, 10)
        + 0.31 * log_odds_of(on_relation, 0.05)[decoded.relation]
        - 0.20 * np.log(np.diff(bounds))[sentence]
        - 4.36 * min(cut_otherwise, 0.15)
    )
    if len(alone := np.flatnonzero(voices < _ONE_VOICE)):
        # Agreeing with oneself shows nothing: there, the parser is as good as it is elsewhere.
        accuracy = ((share * model.accuracy) @ present)[sentence[alone]] / voices[alone]
        ceiling = log_odds_of(accuracy, 0.02) + 0.10 * np.clip(lift[alone] - lift.mean(), -10, 10)
        log_odds[alone] = np.minimum(log_odds[alone], ceiling)
    return log_odds


def confidence(log_odds: Floats, correction: Floats) -> Floats:
    """Return (N,) probabilities, after a `correction`: a shift and a slope on the log-odds."""
    return logistic(correction[0] + correction[1] * log_odds)


def fit_correction(confidence: Floats, right: Bools) -> Floats:
    """The shift and slope that fit uncorrected confidences to labelled words (Newton's method)."""
    design = np.stack([np.ones(len(right)), log_odds_of(confidence, 1e-4)])
    correction = UNCORRECTED.copy()
    for _ in range(50):
        fitted = logistic(correction @ design)
        slope = design @ (right - fitted) - _CORRECTION_PRIOR @ (correction - UNCORRECTED)
        step = np.linalg.solve(
            design * (fitted * (1 - fitted)) @ design.T + _CORRECTION_PRIOR, slope
        )
        correction += step / max(1.0, 2 * np.abs(step).max())
    return correction
