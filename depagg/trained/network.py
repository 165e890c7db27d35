"""A small network over named features.

Inputs, weights and activations are rounded to whole numbers of small steps. Their sums are then
exact in 32-bit floats, so a score does not depend on the linear algebra library or its threads.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Floats, Singles
from depagg.errors import DepaggError, quote

Features = Mapping[str, NDArray[Any]]
Table = dict[str, NDArray[Any]]

INPUT_STEPS, WEIGHT_STEPS = 32, 512  # in 1.0
LOGIT_LIMIT = 12.0
_ROWS = 1024  # at a time, which keeps a layer in the processor's cache


@dataclass(frozen=True)
class Network:
    """Rectified layers with one output. Each layer's last row is its bias."""

    numbers: tuple[str, ...]
    embeddings: Mapping[str, Singles]  # for each categorical feature, a row for each value
    layers: tuple[Singles, ...]

    def __call__(self, features: Features) -> Floats:
        """Return a score for each row of the features."""
        require(features, [*self.numbers, *self.embeddings])
        inputs = stepped(features, self.numbers)
        first, *later = self.layers
        tables = [(INPUT_STEPS * table, features[name]) for name, table in self.embeddings.items()]
        scores = np.empty(inputs.shape[1])
        for start in range(0, len(scores), _ROWS):
            rows = slice(start, start + _ROWS)
            sums = inputs[:, rows].T @ first
            for table, value in tables:
                sums += table.take(value[rows], axis=0)
            for layer in later:
                np.maximum(sums, 0, out=sums)
                sums *= 1 / WEIGHT_STEPS
                sums = np.rint(sums, out=sums) @ layer[:-1]
                sums += INPUT_STEPS * layer[-1]
            scores[rows] = sums[:, 0]
        return scores / (INPUT_STEPS * WEIGHT_STEPS)


def require(features: Features, names: Iterable[str]) -> None:
    """Refuse weights that name a feature which this version does not compute."""
    for name in names:
        if name not in features:
            cause = f"the model uses the feature {quote(name)}, which this depagg does not compute"
            raise DepaggError(cause, "Upgrade depagg, or fit the model again.")


def stepped(features: Features, names: tuple[str, ...]) -> Singles:
    """Return the named features in whole steps, a row for each, and a last row for the bias."""
    inputs = np.empty((len(names) + 1, len(features[names[0]])), dtype=np.float32)
    for row, name in zip(inputs, names, strict=False):
        row[:] = features[name]
        row *= INPUT_STEPS
        np.rint(row, out=row)
    inputs[-1] = INPUT_STEPS
    return inputs
