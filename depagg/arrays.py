"""Array types, and the few idioms on flat arrays that every room uses.

Docstrings give shapes in these letters:

    K  parsers, or experts     N  words, or items    T  tokens    S  sentences
    C  candidates              V  votes              Y  types of arc or label
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Halves = NDArray[np.float16]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Bytes = NDArray[np.uint8]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_WEIGHT_GRID = 2.0**24


def offsets(lengths: Ints) -> Ints:
    """Where runs of these lengths start, then where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The concatenation of `range(start, start + length)` for each pair."""
    bounds = offsets(lengths)
    index = np.repeat(starts - bounds[:-1], lengths)
    index += np.arange(len(index))
    return index


def owners(bounds: Ints) -> Ints:
    """For runs with these bounds, the run that each element is in."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def any_in_runs(marked: Bools, bounds: Ints) -> Bools:
    """For each row, which of the non-empty runs with these bounds hold a mark."""
    has_mark: Bools = np.logical_or.reduceat(marked, bounds[:-1], axis=1)
    return has_mark


def run_starts(keys: NDArray[Any]) -> Bools:
    """Mark each element that differs from the one before it."""
    first = np.ones(len(keys), dtype=bool)
    first[1:] = keys[1:] != keys[:-1]
    return first


def occurrence(keys: NDArray[Any]) -> Ints:
    """How many times each key has come before."""
    order = np.argsort(keys, kind="stable")
    place = np.arange(len(keys))
    earlier = np.empty_like(place)
    earlier[order] = place - np.maximum.accumulate(np.where(run_starts(keys[order]), place, 0))
    return earlier


def numbered(keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Number the different keys in order. Return one index of each, and each element's number."""
    # Most repeats meet in a hash table, which leaves few keys to sort.
    bits, place = len(keys).bit_length() + 1, np.arange(len(keys))
    slots = scatter(keys.astype(np.uint64, copy=False), bits)
    table = np.empty(1 << bits, dtype=np.int64)
    table[slots] = place
    twin = table.take(slots)  # an element with an equal key; itself, if another key took the slot
    np.copyto(twin, place, where=keys.take(twin) != keys)
    left = np.flatnonzero(twin == place)
    order = left[np.argsort(keys[left])]
    first = run_starts(keys[order])
    which = np.empty(len(keys), dtype=np.int64)
    which[order] = np.cumsum(first) - 1
    return order[first], which.take(twin)


def lookup(table: NDArray[Any], keys: NDArray[Any]) -> Ints:
    """Each key's place in a sorted table, or -1."""
    if not len(table):
        return np.full(np.shape(keys), -1)
    place = np.minimum(np.searchsorted(table, keys), len(table) - 1)
    return np.where(table[place] == keys, place, -1)


def take_or(values: NDArray[Any], index: Ints, missing: float | str) -> NDArray[Any]:
    """`values[index]`, but `missing` where the index is -1."""
    return np.append(values, missing)[index]


def first_maximum(group: Ints, score: NDArray[Any], n_groups: int) -> Ints:
    """The index of each group's first highest score, or -1. `group` is sorted."""
    best, top = np.full(n_groups, -1), np.empty(n_groups, dtype=score.dtype)
    top[group] = score  # any of a group's own scores will do to start from
    np.maximum.at(top, group, score)
    winners = np.flatnonzero(score == top[group])
    winners = winners[run_starts(group[winners])]
    best[group[winners]] = winners
    return best


def sums(group: Ints, values: NDArray[Any], n_groups: int) -> Floats:
    """The sum of the values in each group."""
    return np.bincount(group, weights=values, minlength=n_groups).astype(np.float64, copy=False)


def softmax(scores: Floats, group: Ints, limit: float = 50.0, nobody_odds: float = 0.0) -> Floats:
    """Return each element's share of its group's odds, with the scores clipped to ± `limit`.

    `nobody_odds` are those of one more outcome in every group, whose share is not returned.
    """
    odds = np.exp(scores.clip(-limit, limit))
    shares: Floats = odds / (nobody_odds + np.bincount(group, odds)[group])
    return shares


def logistic(log_odds: Floats) -> Floats:
    """Return the probabilities that have these log-odds."""
    probability: Floats = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
    return probability


def log_odds_of(probability: Floats, margin: float) -> Floats:
    """Return the log-odds of probabilities, kept at least `margin` from 0 and 1."""
    probability = np.clip(probability, margin, 1 - margin)
    odds: Floats = np.log(probability / (1 - probability))
    return odds


def combine(*parts: NDArray[Any]) -> Hashes:
    """One 64-bit hash of several integer arrays, element by element."""
    mixed = np.zeros(np.shape(parts[0]), dtype=np.uint64)
    for part in parts:
        mixed += part.astype(np.uint64, copy=False)
        mixed += _GOLDEN
        mixed *= _GOLDEN
        mixed ^= mixed >> np.uint64(29)
    return mixed


def scatter(keys: Hashes, bits: int) -> Ints:
    """Hash keys down to so many bits."""
    return (keys * _GOLDEN >> np.uint64(64 - bits)).view(np.int64)


def on_grid(weights: Floats) -> Floats:
    """Round weights to binary fractions, whose sums are exact and so the same in any order."""
    return np.round(weights * _WEIGHT_GRID) / _WEIGHT_GRID


def positive_on_grid(weights: Floats) -> Floats:
    """`on_grid`, and a step above it, so that no weight is zero."""
    return on_grid(weights) + 1 / _WEIGHT_GRID
