"""Whether confidences mean what they say."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Bools, Floats
from depagg.conll.entries import split_entries
from depagg.conll.parse import MISC, Parse

STEPS = 10_000
_BINS = 10


@dataclass(frozen=True)
class CalibrationBin:
    confidence: float
    accuracy: float
    words: int


@dataclass(frozen=True)
class Calibration:
    """`error` is the mean gap over ten equal-count bins; `auc` is None unless both kinds occur."""

    error: float
    auc: float | None
    bins: tuple[CalibrationBin, ...]


def written_confidence(parse: Parse) -> Floats:
    """Each word's `Confidence=` in MISC, or NaN."""
    entries, word = split_entries(parse.columns[MISC])
    distinct, which = entries.distinct()
    values = np.array([_confidence(entry) for entry in distinct])[which]
    confidence = np.full(parse.n_words, np.nan)
    confidence[word[~np.isnan(values)]] = values[~np.isnan(values)]
    return confidence


def _confidence(entry: str) -> float:
    key, _, value = entry.partition("=")
    try:
        return float(value) if key == "Confidence" and 0 <= float(value) <= 1 else np.nan
    except ValueError:
        return np.nan


def histogram(confidence: Floats, right: Bools) -> Floats:
    """(2, steps) the wrong and the right words at each confidence. Histograms add up."""
    step = np.rint(confidence * STEPS).astype(np.int64) + right * (STEPS + 1)
    return np.bincount(step, minlength=2 * (STEPS + 1)).reshape(2, -1).astype(np.float64)


def calibration(counts: Floats) -> Calibration | None:
    wrong, right = counts
    words = wrong + right
    if not words.any():
        return None
    # Words with one confidence are spread evenly over the bins that they straddle.
    edges, reached = np.linspace(0, words.sum(), _BINS + 1), np.append(0, np.cumsum(words))
    size = words.sum() / _BINS
    claimed, found = (
        np.diff(np.interp(edges, reached, np.append(0, np.cumsum(mass)))) / size
        for mass in (words * np.linspace(0, 1, STEPS + 1), right)
    )
    pairs = wrong.sum() * right.sum()
    auc = float(right @ (np.cumsum(wrong) - wrong / 2) / pairs) if pairs else None
    bins = tuple(map(CalibrationBin, claimed.tolist(), found.tolist(), [round(size)] * _BINS))
    return Calibration(float(np.abs(claimed - found).mean()), auc, bins)
