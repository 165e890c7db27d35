"""Softmax regression over sparse features, with a model for each fold of a cross-validation.

A *feature* is one value of a view, such as NOUN and VERB for the view `tag h.tag`.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats, Ints, Singles, offsets
from depagg.learning.analysis import places_in
from depagg.learning.choices import IMPOSSIBLE, Choices
from depagg.learning.gate import N_FOLDS
from depagg.learning.properties import Keys

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WEIGHT_STEPS = 256  # in 1.0; saved weights are whole numbers of these
_SPARE_BITS = 4  # a view's hash table has 16 slots or more for each feature
# For L-BFGS. More steps on the many weights of the features only take longer.
_ROUGHLY = {"maxiter": 14, "maxcor": 5, "ftol": 2e-3}
_CLOSELY = {"maxiter": 30, "ftol": 1e-6}


@dataclass(frozen=True)
class KnownFeatures:
    """The features that a regression knows, numbered from 1. 0 stands for any other."""

    views: Sequence[str]
    keys: Sequence[Keys]  # each view's features; of two that share a slot, the later is kept

    @classmethod
    def of(cls, choices: Choices, views: Sequence[str], rows: Ints, least: int) -> "KnownFeatures":
        """Return the features that at least `least` of these rows have, the commonest last."""
        keys = []
        for view in views:
            distinct, counts = np.unique(_view_keys(choices, view)[rows], return_counts=True)
            order = np.argsort(counts, kind="stable")
            keys.append(distinct[order[counts[order] >= least]])
        return cls(views, keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return KnownFeatures, (self.views, self.keys)  # Workers make the large tables themselves.

    @cached_property
    def size(self) -> int:
        return len(self._key_of)

    def only(self, features: Ints) -> "KnownFeatures":
        """Return a vocabulary of these features, which are sorted."""
        cuts = np.searchsorted(features, self._firsts[1:])
        return KnownFeatures(self.views, np.split(self._key_of[features], cuts))

    def features(self, choices: Choices) -> Iterator[Ints]:
        """Yield, for each view, the feature of each row."""
        for view, table in zip(self.views, self._tables, strict=True):
            keys = _view_keys(choices, view)
            feature = table.take(keys & np.uint32(len(table) - 1))
            feature *= self._key_of.take(feature) == keys  # 0 if the slot is another key's
            yield feature

    def matrix(self, choices: Choices) -> "csr_array[np.float32]":
        """(rows, features) return which features each row has."""
        from scipy.sparse import csr_array

        features = np.array(list(self.features(choices))).T
        known = features > 0
        bounds = offsets(known.sum(axis=1)).astype(np.int32)
        features = features[known]
        entries = np.ones(len(features), dtype=np.float32), features, bounds
        return csr_array(entries, (len(choices.word), self.size))

    @cached_property
    def _firsts(self) -> Ints:
        """The number of each view's first feature."""
        return offsets(np.array([len(own) for own in self.keys], dtype=np.int64))[:-1] + 1

    @cached_property
    def _key_of(self) -> Keys:
        return np.concatenate([np.zeros(1, dtype=np.uint32), *self.keys])

    @cached_property
    def _tables(self) -> list[Ints]:
        """For each view, a hash table from the low bits of a key to its feature."""
        tables: list[Ints] = []
        for keys, first in zip(self.keys, self._firsts.tolist(), strict=True):
            table = np.zeros(1 << (len(keys).bit_length() + _SPARE_BITS), dtype=np.int32)
            table[keys & np.uint32(len(table) - 1)] = np.arange(first, first + len(keys))
            tables.append(table)
        return tables


def _view_keys(choices: Choices, view: str) -> Keys:
    """Return a hash of all of a view's properties, for each row."""
    first, *others = (choices.properties[name] for name in view.split())
    keys = first + np.uint32(zlib.crc32(view.encode()))
    for other in others:
        keys += other
    return keys


@dataclass(frozen=True)
class Regression:
    """A source of scores: a weight for some pairs of feature and class."""

    vocabulary: KnownFeatures
    classes: Sequence[str]
    pairs: Ints  # feature * classes + class
    weights: Singles  # (pairs, folds), or (pairs, 1) once averaged
    unknown: float = 0.0  # the score of any other class

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the large `_table` out of a pickle."""
        return Regression, (self.vocabulary, self.classes, self.pairs, self.weights, self.unknown)

    def scores(self, choices: Choices) -> Singles:
        """(rows, classes) return each option's score, by the model that has not seen its word."""
        fold, n_folds = choices.words.analysis.fold, self.weights.shape[1]
        own_fold = 0 if fold is None else fold[choices.word] % n_folds
        scores = np.zeros((len(choices.word), len(self.classes)), dtype=np.float32)
        for feature in self.vocabulary.features(choices):
            scores += self._table.take(feature * n_folds + own_fold, axis=0)
        own_class = places_in(self.classes, choices.classes)
        return np.where(own_class >= 0, scores.take(own_class, axis=1), np.float32(self.unknown))

    def averaged(self) -> "Regression":
        """Return the mean of the folds' models, rounded as it is saved, without tiny weights."""
        steps = np.rint(self.weights.mean(axis=1, keepdims=True) * _WEIGHT_STEPS)
        kept = np.abs(steps[:, 0]) > 1
        feature, own_class = np.divmod(self.pairs[kept], len(self.classes))
        used, place = np.unique(feature, return_inverse=True)
        return replace(
            self,
            vocabulary=self.vocabulary.only(used),
            pairs=(place + 1) * len(self.classes) + own_class,  # features count from 1
            weights=steps[kept] / _WEIGHT_STEPS,
        )

    @cached_property
    def _table(self) -> Singles:
        """(features * folds, classes) the weights, with 0 for the other pairs."""
        n_folds, n_classes = self.weights.shape[1], len(self.classes)
        table = np.zeros((self.vocabulary.size, n_folds, n_classes), dtype=np.float32)
        feature, own_class = np.divmod(self.pairs, n_classes)
        table[feature, :, own_class] = self.weights
        return table.reshape(-1, n_classes)


class Signal(NamedTuple):
    """Scores for a grid of options, and a Gaussian prior on their *say*: how much they count."""

    values: Singles
    mean: float
    spread: float


def fit_says(choices: Choices, right: Bools, signals: Sequence[Signal]) -> Floats:
    """Return the likeliest say of each signal."""
    likelihood = _Likelihood(choices, right, signals)

    def loss(says: Singles) -> tuple[float, Singles]:
        value, slope = likelihood.loss(says @ likelihood.signals, likelihood.teaches)
        return value, likelihood.signals @ slope

    return most_probable(loss, likelihood.prior_on_says(), _CLOSELY).astype(np.float64)


def fit_regression(
    choices: Choices,
    right: Bools,
    signals: Sequence[Signal],
    views: Sequence[str],
    spread: float,
    least: int,
) -> Regression:
    """Return a model for each fold of what the signals leave unexplained.

    `spread` is that of the Gaussian prior on each weight. Only features of the right options,
    and of a merge's likeliest, get a weight, and only if they occur `least` times.
    """
    from scipy.sparse import csr_array

    weighted = right.copy()  # the options whose features get weights
    has_favourites = choices.prior.max() > choices.prior.min()
    if choices.votes and has_favourites:
        weighted.ravel()[choices.best(choices.prior)] = True
    vocabulary = KnownFeatures.of(choices, views, np.flatnonzero(weighted.any(axis=1)), least)
    matrix = vocabulary.matrix(choices)
    feature, own_class = (matrix.T @ csr_array(weighted.astype(np.float32))).nonzero()
    pairs = np.sort(feature.astype(np.int64) * len(choices.classes) + own_class)
    weights = _weights_by_fold(_Likelihood(choices, right, signals), matrix, pairs, spread)
    return Regression(vocabulary, choices.classes, pairs, weights)


class Prior(NamedTuple):
    """A Gaussian prior on each weight."""

    mean: Floats
    spread: Floats
    curvature: Floats  # of the loss along each weight, roughly; it sets the sizes of the steps


class _Likelihood:
    """How likely the right options are, under scores for the flattened grid."""

    def __init__(self, choices: Choices, right: Bools, signals: Sequence[Signal]) -> None:
        self.choices, self._priors = choices, [(each.mean, each.spread) for each in signals]
        is_possible = choices.prior.ravel() > IMPOSSIBLE
        self._penalty = np.where(is_possible, 0, IMPOSSIBLE).astype(np.float32)
        self._right = np.flatnonzero(right.ravel() & is_possible)
        self._right_group = np.searchsorted(choices.starts, self._right, "right") - 1
        # (groups,) One without a right option teaches nothing.
        self.teaches: Bools = np.bincount(self._right_group, minlength=len(choices.starts)) > 0
        is_taught = np.repeat(self.teaches, choices.sizes)
        start = sum(each.mean * each.values.ravel() for each in signals) + self._penalty
        # A guess at the options' chances after fitting: halfway from the start to the truth.
        self.guess: Singles = (np.exp(choices.log_softmax(start)) + right.ravel()) / 2 * is_taught
        # Centred within their groups, the scores stay small enough for exp.
        flat = [each.values.ravel().astype(np.float32) for each in signals]
        centred = [each - choices.over_groups(np.add, self.guess * each) for each in flat]
        self.signals: Singles = np.array(centred) * (is_possible & is_taught)  # (signals, options)

    def prior_on_says(self) -> Prior:
        mean, spread = np.array(self._priors).T
        return Prior(mean, spread, np.sum(self.guess * self.signals**2, axis=1, dtype=np.float64))

    def loss(self, scores: Singles, counted: Bools) -> tuple[float, Singles]:
        """Return the cross-entropy of the counted groups, and its slope along each score."""
        scores = np.clip(scores + self._penalty, IMPOSSIBLE, -IMPOSSIBLE)
        right = self._right[counted[self._right_group]]
        odds = np.exp(scores)
        total = np.add.reduceat(odds, self.choices.starts)
        loss = np.log(total[counted]).sum(dtype=np.float64) - scores[right].sum(dtype=np.float64)
        slope = odds * np.repeat(counted / total, self.choices.sizes)
        slope[right] -= 1
        return float(loss), slope


def _weights_by_fold(likelihood: _Likelihood, matrix: Any, pairs: Ints, spread: float) -> Singles:
    """(pairs, folds) return the weights that are fitted without each fold's words.

    `matrix` is rows by features. The signals' says are fitted along with them, and dropped.
    """
    choices, signals, n_says = likelihood.choices, likelihood.signals, len(likelihood.signals)
    table = np.zeros((matrix.shape[1], len(choices.classes)), dtype=np.float32)

    def by_pair(by_option: Singles) -> Any:
        return (matrix.T @ by_option.reshape(choices.prior.shape)).take(pairs)

    def loss(weights: Singles, counted: Bools) -> tuple[float, Singles]:
        table.ravel()[pairs] = weights[n_says:]  # the says come first
        scores = weights[:n_says] @ signals + (matrix @ table).ravel()
        value, slope = likelihood.loss(scores, counted)
        return value, np.append(signals @ slope, by_pair(slope))

    on_says, guess = likelihood.prior_on_says(), likelihood.guess
    prior = Prior(
        np.append(on_says.mean, np.zeros(len(pairs))),
        np.append(on_says.spread, np.full(len(pairs), spread)),
        np.append(on_says.curvature, by_pair(guess * (1 - guess))),
    )
    word_fold = choices.words.analysis.fold
    assert word_fold is not None
    group_fold = word_fold[choices.word[choices.starts // len(choices.classes)]]
    by_fold = np.zeros((len(pairs), N_FOLDS), dtype=np.float32)
    for fold in range(N_FOLDS):
        counted = likelihood.teaches & (group_fold != fold)
        weights = most_probable(partial(loss, counted=counted), prior, _ROUGHLY)
        by_fold[:, fold] = weights[n_says:]
    return by_fold


def most_probable(
    loss: Callable[[Singles], tuple[float, Singles]], prior: Prior, options: Any
) -> Singles:
    """Return the weights with the least loss plus penalty under the prior."""
    from scipy.optimize import minimize

    # The optimiser works in units that make the sum about equally curved along every weight.
    unit = (prior.spread**-2 + prior.curvature) ** -0.5
    stiffness = (unit / prior.spread) ** 2

    def weights_at(distance: Floats) -> Singles:
        return (prior.mean + unit * distance).astype(np.float32)

    def objective(distance: Floats) -> tuple[float, Floats]:
        value, gradient = loss(weights_at(distance))
        pull = stiffness * distance
        return value + float(pull @ distance) / 2, unit * gradient + pull

    # The linear algebra library splits its sums by its number of threads, which would change bits.
    with _thread_pools().limit(limits=1):
        best = minimize(objective, 0 * unit, jac=True, method="L-BFGS-B", options=options)
    return weights_at(best.x)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
