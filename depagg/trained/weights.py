"""The trained networks and regressions, and their JSON file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from depagg.arrays import Floats
from depagg.trained.network import Network, require

SHIPPED = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    networks: Mapping[str, Network]
    # The coefficients of linear regressions, by feature.
    raters: Mapping[str, Mapping[str, float]]
    # Hashes of the features and of the panels that training saw. Release 0.2.0 had none.
    stamp: Mapping[str, str] | None = None

    @property
    def is_version_2(self) -> bool:
        """Whether these are the weights of release 0.2.0, which need its rules."""
        return self.stamp is None

    def adjustment(self, rater: str, features: Mapping[str, Floats]) -> Floats:
        """Return a regression's prediction from these features."""
        require(features, self.raters[rater])
        total: Floats = np.sum(
            [features[x] * coefficient for x, coefficient in self.raters[rater].items()], axis=0
        )
        return total

    def to_json(self) -> str:
        """Return the weights as JSON, with a line for each network or regression."""
        networks = {
            name: {
                "numbers": network.numbers,
                "embeddings": {k: _whole(table) for k, table in network.embeddings.items()},
                "layers": list(map(_whole, network.layers)),
            }
            for name, network in self.networks.items()
        }
        saved: dict[str, Any] = {} if self.stamp is None else {"stamp": self.stamp}
        text = json.dumps(
            saved | {"raters": self.raters, "networks": networks}, separators=(",", ":")
        )
        return text.replace("},", "},\n") + "\n"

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
        return cls(networks, saved["raters"], saved.get("stamp"))


def shipped_weights() -> Weights:
    return _read(SHIPPED)


@lru_cache
def _read(path: Path) -> Weights:
    return Weights.from_json(path.read_bytes())


def _whole(table: Any) -> Any:
    return table.astype(np.int64).tolist()
