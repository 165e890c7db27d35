"""Every feature that the networks are given on one block, under a frozen model."""

import base64
import json
import zlib
from functools import cache
from unittest.mock import patch

import numpy as np

import depagg
from depagg.trained.network import Network
from tests.released.cases import MODELS, model_file


@cache
def released_networks():
    """Return each network of release 0.2.0 as it is saved, by name."""
    packed = json.loads(model_file("plain").read_text())["trained"]["networks"]
    return json.loads(zlib.decompress(base64.b64decode(packed)))["networks"]


@cache
def current_features():
    """Return `{"network.feature": values}`, with the features that are newer than the model too.

    The ratings and the segmentation come from the model, so retraining changes none of this.
    """
    given = _inputs_of_networks(lambda: depagg.merge(MODELS["plain"], model=model_file("plain")))
    networks, features = released_networks(), {}
    for name in networks:
        # A merge need not run `text`, whose features are among those of `contested`.
        table = given[tuple(networks["contested" if name == "text" else name]["numbers"])]
        names = [*networks[name]["numbers"], *networks[name]["embeddings"]]
        features |= {f"{name}.{x}": table[x] for x in (names if name == "text" else table)}
    return features


def _inputs_of_networks(work):
    """Do the work, and return the first input of each network, by its numeric features' names."""
    given, score = {}, Network.__call__

    def spy(network, features):
        copied = {name: np.array(values, dtype=float) for name, values in features.items()}
        given.setdefault(tuple(network.numbers), copied)
        return score(network, features)

    with patch.object(Network, "__call__", spy):
        work()
    return given
