"""Softmax regression over sparse features, fitted for all folds of a cross-validation at once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats, Ints, offsets
from depagg.learning.choices import IMPOSSIBLE, Choices
from depagg.learning.properties import Keys
from depagg.trained.network import Singles

if TYPE_CHECKING:
    from scipy.sparse import csr_array

N_FOLDS = 4
WEIGHT_STEPS = 256  # in 1.0; saved weights are whole numbers of these
_SPARE_BITS = 4  # a view's hash table has 16 slots or more for each feature
_STEPS, _REMEMBERED_STEPS, _TOLERANCE = 14, 5, 2e-3
_ROWS = 1 << 15  # at a time, which bounds the memory


@dataclass(frozen=True)
class Vocabulary:
    """The features that a regression knows, numbered from 1. 0 stands for any other."""

    views: Sequence[str]
    keys: Sequence[Keys]  # each view's features; of two that share a slot, the later is kept

    @cached_property
    def bounds(self) -> Ints:
        """Where each view's numbers start, then where the last one's end."""
        return offsets(np.array([len(own) for own in self.keys], dtype=np.int64)) + 1

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    @classmethod
    def of(cls, choices: Choices, views: Sequence[str], rows: Ints, least: int) -> "Vocabulary":
        """Return the features that at least `least` of these rows have, the commonest last."""
        keys = []
        for view in views:
            own, counts = np.unique(_view_keys(choices, view, rows), return_counts=True)
            keys.append(own[np.argsort(counts, kind="stable")[np.sum(counts < least) :]])
        return cls(views, keys)

    def matrix(self, choices: Choices, rows: slice) -> "csr_array[np.float32]":
        """Return which features each of these rows has."""
        from scipy.sparse import csr_array

        numbers = np.array(list(self.numbers(choices, rows))).T
        known = numbers > 0
        bounds = offsets(known.sum(axis=1)).astype(np.int32)
        entries = np.ones(bounds[-1], dtype=np.float32), numbers[known], bounds
        return csr_array(entries, (len(numbers), int(self.bounds[-1])))

    def numbers(self, choices: Choices, rows: slice) -> Any:
        """Yield each view's feature for each of these rows."""
        every_key, tables = self._tables
        for view, table in zip(self.views, tables, strict=True):
            keys = _view_keys(choices, view, rows)
            number = table.take(keys & np.uint32(len(table) - 1))
            number *= every_key.take(number) == keys
            yield number

    @cached_property
    def _tables(self) -> tuple[Keys, list[Ints]]:
        tables: list[Ints] = []
        for keys, first in zip(self.keys, self.bounds.tolist(), strict=False):
            table = np.zeros(1 << len(keys).bit_length() + _SPARE_BITS, dtype=np.int32)
            table[keys & np.uint32(len(table) - 1)] = np.arange(first, first + len(keys))
            tables.append(table)
        return np.concatenate([np.zeros(1, dtype=np.uint32), *self.keys]), tables


@dataclass(frozen=True)
class Regression:
    """A source of scores: a weight for some pairs of feature and class."""

    vocabulary: Vocabulary
    classes: Sequence[str]
    pairs: Ints  # feature * classes + class
    weights: Singles  # (pairs, folds)
    unknown: float = 0.0  # the score of any other class

    def scores(self, choices: Choices) -> Singles:
        """Return a score for each option, from the fold that has not seen its word."""
        n_rows, n_classes = len(choices.word), len(self.classes)
        fold = choices.words.analysis.fold
        scores = np.full((n_rows, n_classes + 1), self.unknown, dtype=np.float32)
        for start in range(0, n_rows, _ROWS):
            rows = slice(start, start + _ROWS)
            if self._table.shape[1] == 1:
                features = self.vocabulary.numbers(choices, rows)
                scores[rows, 0] = sum(self._table.take(number) for number in features)
                continue
            own: Singles = self.vocabulary.matrix(choices, rows) @ self._table
            if fold is not None and self.weights.shape[1] > 1:
                own = own.reshape(len(own), n_classes, -1)
                own = own[np.arange(len(own)), :, fold[choices.word[rows]]]
            scores[rows, :-1] = own
        number = {name: at for at, name in enumerate(self.classes)}
        return scores.take([number.get(name, -1) for name in choices.classes], axis=1)

    def averaged(self) -> "Regression":
        """Return the mean of the folds' models, rounded as it is saved."""
        weights = np.rint(self.weights.mean(axis=1, keepdims=True) * WEIGHT_STEPS)
        kept = np.abs(weights[:, 0]) > 1
        feature, name = np.divmod(self.pairs[kept], len(self.classes))
        used, feature = np.unique(feature, return_inverse=True)
        every_key = np.concatenate([np.zeros(1, dtype=np.uint32), *self.vocabulary.keys])
        keys = np.split(every_key[used], np.searchsorted(used, self.vocabulary.bounds[1:-1]))
        return replace(
            self,
            vocabulary=Vocabulary(self.vocabulary.views, keys),
            pairs=(feature + 1) * len(self.classes) + name,
            weights=weights[kept] / WEIGHT_STEPS,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_table"}

    @cached_property
    def _table(self) -> Singles:
        """(features, classes * folds)"""
        n_features, n_folds = int(self.vocabulary.bounds[-1]), self.weights.shape[1]
        table = np.zeros((n_features * len(self.classes), n_folds), dtype=np.float32)
        table[self.pairs] = self.weights
        return table.reshape(n_features, -1)


class Signal(NamedTuple):
    """Scores for the options of a table, and a Gaussian prior on how much they count."""

    values: Singles
    mean: float
    spread: float


def fit_say(choices: Choices, right: Bools, signals: Sequence[Signal]) -> tuple[Floats, float]:
    """Return the likeliest weight of each signal, and the negative log posterior there."""
    loss = _Loss(choices, right, signals, None)
    weights = _minimised(loss, 30, _TOLERANCE / 100)
    return weights[:, 0].astype(np.float64), loss(weights)[0]


def fit_regression(
    choices: Choices,
    right: Bools,
    signals: Sequence[Signal],
    views: Sequence[str],
    spread: float,
    least: int,
) -> Regression:
    """Return a model for each fold of what the signals leave unexplained.

    `spread` is that of the Gaussian prior on each weight. Only features of the right
    and the likeliest options get a weight, and only if they occur `least` times.
    """
    from scipy.sparse import csr_array, vstack

    seen = right.copy()
    if choices.prior.max() > choices.prior.min() and choices.votes:
        seen.ravel()[choices.best(choices.prior)] = True
    vocabulary = Vocabulary.of(choices, views, np.flatnonzero(seen.any(axis=1)), least)
    parts = range(0, len(choices.word), _ROWS)
    matrix = vstack([vocabulary.matrix(choices, slice(at, at + _ROWS)) for at in parts], "csr")
    feature, name = (matrix.T @ csr_array(seen.astype(np.float32))).nonzero()
    pairs = np.sort(feature.astype(np.int64) * seen.shape[1] + name)
    sparse = _Sparse(matrix, pairs, spread)
    weights = _minimised(_Loss(choices, right, signals, sparse), _STEPS, _TOLERANCE)[len(signals) :]
    return Regression(vocabulary, choices.classes, pairs, weights)


class _Sparse(NamedTuple):
    matrix: Any  # rows by features
    pairs: Ints
    spread: float  # of each pair's prior


class _Loss:
    """The negative log posterior of the signals' weights and then the pairs', for each fold."""

    def __init__(
        self, choices: Choices, right: Bools, signals: Sequence[Signal], sparse: _Sparse | None
    ) -> None:
        from scipy.sparse import csr_array

        self._sparse, size = sparse, right.size
        self._group = np.repeat(np.arange(len(choices.starts)), choices.sizes)
        ones = np.ones(size, dtype=np.float32)
        self._summing = csr_array((ones, np.arange(size), np.append(choices.starts, size)))
        self._floor = np.where(choices.prior.ravel() > IMPOSSIBLE, 0, IMPOSSIBLE).astype(np.float32)
        self._right = np.flatnonzero(right.ravel() & (self._floor == 0))
        # A group without a right option teaches nothing, and no fold's model sees its own words.
        counted = np.bincount(self._group[self._right], minlength=len(choices.starts))[:, None] > 0
        if sparse and (fold := choices.words.analysis.fold) is not None:
            own = fold[choices.word[choices.starts // right.shape[1]]]
            counted = counted & (own[:, None] != np.arange(N_FOLDS))
        self._counted = counted.astype(np.float32)
        self._right_counted = self._counted[self._group[self._right]]

        start = sum(signal.mean * signal.values.ravel() for signal in signals) + self._floor
        likely = (np.exp(choices.log_softmax(start)) + right.ravel()) / 2
        teaches = (counted.sum(axis=1) > 0)[self._group]
        likely *= teaches
        values = np.array([signal.values.ravel() for signal in signals], dtype=np.float32).T
        # Centred within their groups, the scores stay small enough for exp.
        self._signals = values - (self._summing @ (likely[:, None] * values))[self._group]
        self._signals[(self._floor < 0) | ~teaches] = 0
        curvature = np.einsum("o,oj,oj->j", likely, self._signals, self._signals)
        mean, spread = (np.array([x[at] for x in signals], dtype=np.float32) for at in (1, 2))
        if sparse:
            by_pair = sparse.matrix.T @ (likely * (1 - likely)).reshape(right.shape)
            curvature = np.append(curvature, by_pair.ravel()[sparse.pairs])
            mean = np.pad(mean, (0, len(sparse.pairs)))
            spread = np.pad(spread, (0, len(sparse.pairs)), constant_values=sparse.spread)
            self._table = np.zeros((by_pair.size, counted.shape[1]), dtype=np.float32)
        self.start = np.tile(mean[:, None], (1, counted.shape[1])).astype(np.float32)
        self._precision = np.tile(spread[:, None] ** -2, (1, counted.shape[1])).astype(np.float32)
        self.step_size = (1 / (self._precision + curvature[:, None])).astype(np.float32)

    def __call__(self, weights: Singles) -> tuple[float, Singles]:
        """Return the loss and its gradient."""
        n_signals, sparse = self._signals.shape[1], self._sparse
        scores = self._signals @ weights[:n_signals]
        scores += self._floor[:, None]
        if sparse:
            self._table[sparse.pairs] = weights[n_signals:]
            table = self._table.reshape(sparse.matrix.shape[1], -1)
            scores += (sparse.matrix @ table).reshape(scores.shape)
        np.clip(scores, IMPOSSIBLE, -IMPOSSIBLE, out=scores)
        loss = -np.sum(scores[self._right] * self._right_counted, dtype=np.float64)
        error = np.exp(scores, out=scores)
        total = self._summing @ error
        loss += np.sum(np.log(total) * self._counted, dtype=np.float64)
        error *= (self._counted / total).take(self._group, axis=0)
        error[self._right] -= self._right_counted
        distance = weights - self.start
        gradient = distance * self._precision
        loss += _dot(gradient, distance) / 2
        gradient[:n_signals] += self._signals.T @ error
        if sparse:
            by_pair = sparse.matrix.T @ error.reshape(sparse.matrix.shape[0], -1)
            gradient[n_signals:] += by_pair.reshape(-1, error.shape[1]).take(sparse.pairs, axis=0)
        return float(loss), gradient


def _minimised(loss: _Loss, steps: int, tolerance: float) -> Singles:
    """Return the weights after so many steps of preconditioned L-BFGS.

    scipy's version works in double precision, and takes longer than the loss does.
    """
    weights, (value, gradient) = loss.start, loss(loss.start)
    history: list[tuple[Singles, Singles, float]] = []
    scale = 0.2
    for _ in range(steps):
        direction, factors = -gradient, []
        for move, change, curvature in reversed(history):
            factors.append(_dot(move, direction) / curvature)
            direction -= factors[-1] * change
        direction *= scale * loss.step_size
        for (move, change, curvature), factor in zip(history, reversed(factors), strict=True):
            direction += (factor - _dot(change, direction) / curvature) * move
        for _ in range(8):
            new_value, new_gradient = loss(weights + direction)
            if new_value < value:
                break
            direction /= 3
        else:
            break
        change = new_gradient - gradient
        if (curvature := _dot(direction, change)) > 0:
            history = [*history[1 - _REMEMBERED_STEPS :], (direction, change, curvature)]
            scale = curvature / _dot(change, change * loss.step_size)
        is_done = len(history) > 3 and value - new_value < tolerance * new_value
        weights, value, gradient = weights + direction, new_value, new_gradient
        if is_done:
            break
    return weights


def _dot(first: Singles, second: Singles) -> float:
    """The linear algebra library would split this sum by its number of threads."""
    return float(np.einsum("i,i", first.ravel(), second.ravel()))


def _view_keys(choices: Choices, view: str, rows: Ints | slice) -> Keys:
    first, *others = (choices.properties[name][rows] for name in view.split())
    keys = first + np.uint32(zlib.crc32(view.encode()))
    for other in others:
        keys += other
    return keys
