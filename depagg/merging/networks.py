"""Small networks over named features, and the file of trained weights.

Inputs, weights and activations are rounded to whole numbers of small steps. Their sums are then
exact in 32-bit floats, so a score does not depend on the linear algebra library or its threads.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Floats, Singles
from depagg.errors import DepaggError, quote

Features = dict[str, NDArray[Any]]  # by name, each with a value for every row

SHIPPED = Path(__file__).with_name("weights.json")
INPUT_STEPS, WEIGHT_STEPS = 32, 512  # in 1.0
_ROWS = 1024  # at a time, which keeps a layer in the processor's cache


@dataclass(frozen=True)
class Network:
    """Rectified layers with one output. Each layer is (inputs + 1, outputs), with its bias last."""

    numbers: tuple[str, ...]  # the names of the numeric features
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
            sums = inputs[:, rows].T @ first  # in input steps × weight steps
            for table, value in tables:
                sums += table.take(value[rows], axis=0)
            for layer in later:
                np.maximum(sums, 0, out=sums)
                sums *= 1 / WEIGHT_STEPS
                sums = np.rint(sums, out=sums) @ layer[:-1]
                sums += INPUT_STEPS * layer[-1]
            scores[rows] = sums[:, 0]
        return scores / (INPUT_STEPS * WEIGHT_STEPS)


def stepped(features: Features, names: tuple[str, ...]) -> Singles:
    """Return (names + 1, rows): the features in whole steps, and then a 1.0 for the bias."""
    inputs = np.empty((len(names) + 1, len(features[names[0]])), dtype=np.float32)
    for row, name in zip(inputs[:-1], names, strict=True):
        row[:] = features[name]
        row *= INPUT_STEPS
        np.rint(row, out=row)
    inputs[-1] = INPUT_STEPS
    return inputs


@dataclass(frozen=True)
class Weights:
    """All that training gives."""

    networks: Mapping[str, Network]
    raters: Mapping[str, Mapping[str, float]]  # linear regressions: each feature's coefficient
    # Hashes of the features and of the panels that training saw.
    stamp: Mapping[str, str] = field(default_factory=dict)

    def adjustment(self, rater: str, features: Features) -> Floats:
        """Return a regression's prediction from these features."""
        require(features, self.raters[rater])
        terms = [features[name] * weight for name, weight in self.raters[rater].items()]
        total: Floats = np.sum(terms, axis=0)
        return total

    def without(self, feature: str) -> "Weights":
        """Return the weights as they act when a numeric feature is always 0."""
        networks = dict(self.networks)
        for name, network in self.networks.items():
            if feature in network.numbers:
                first, *later = network.layers
                first = np.delete(first, network.numbers.index(feature), axis=0)
                numbers = tuple(each for each in network.numbers if each != feature)
                networks[name] = replace(network, numbers=numbers, layers=(first, *later))
        return replace(self, networks=networks)

    def to_json(self) -> str:
        """Return the weights as JSON, with a line for each network or regression."""
        networks = {
            name: {
                "numbers": network.numbers,
                "embeddings": {k: x.astype(int).tolist() for k, x in network.embeddings.items()},
                "layers": [layer.astype(int).tolist() for layer in network.layers],
            }
            for name, network in self.networks.items()
        }
        saved = {"stamp": self.stamp, "raters": self.raters, "networks": networks}
        return json.dumps(saved, separators=(",", ":")).replace("},", "},\n") + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Weights":
        saved = json.loads(text)
        networks = {
            name: Network(
                tuple(each["numbers"]),
                {k: np.array(table, np.float32) for k, table in each["embeddings"].items()},
                tuple(np.array(layer, np.float32) for layer in each["layers"]),
            )
            for name, each in saved["networks"].items()
        }
        return cls(networks, saved["raters"], saved.get("stamp", {}))


def shipped_weights() -> Weights:
    return read_weights(SHIPPED)


@lru_cache
def read_weights(path: Path) -> Weights:
    return Weights.from_json(path.read_bytes())


def require(features: Features, names: Iterable[str]) -> None:
    """Refuse weights that name a feature which this version does not compute."""
    for name in names:
        if name not in features:
            cause = f"the model uses the feature {quote(name)}, which this depagg does not compute"
            raise DepaggError(cause, "Upgrade depagg, or fit the model again.")
