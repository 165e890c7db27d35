"""A learner as JSON. It has a checksum, so that damage is refused."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from depagg.learning.encoder import Encoder
from depagg.learning.learner import Learner
from depagg.learning.probe import Probe
from depagg.learning.regression import Regression, Vocabulary
from depagg.learning.steps import ArcStep, ColumnStep, Mixture
from depagg.learning.tokens import Tokenisation

# These names are part of saved models, as are those of the classes' fields.
_KINDS: dict[str, type] = {
    "learner": Learner,
    "tokenisation": Tokenisation,
    "encoder": Encoder,
    "column step": ColumnStep,
    "arc step": ArcStep,
    "mixture": Mixture,
    "regression": Regression,
    "vocabulary": Vocabulary,
    "probe": Probe,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def learner_to_json(learner: Learner) -> dict[str, Any]:
    parts = _encoded(learner, [])
    return {"checksum": _checksum(parts), "parts": parts}


def learner_from_json(saved: Any) -> Learner:
    """Return a saved learner. Damage is a KeyError, TypeError, ValueError or zlib.error."""
    if saved["checksum"] != _checksum(saved["parts"]):
        raise ValueError("'learner' does not match its checksum")
    learner = _decoded(saved["parts"], [])
    if not isinstance(learner, Learner):
        raise ValueError("'learner' has an impossible value")
    return learner


def _checksum(parts: Any) -> int:
    return zlib.crc32(json.dumps(parts, sort_keys=True).encode())


def _encoded(value: Any, probes: list[Any]) -> Any:
    """Return plain data. Several steps share a probe, which is written only the first time."""
    if isinstance(value, Probe):
        for at, networks in enumerate(probes):
            if networks is value.networks:
                return {"kind": "same probe", "number": at}
        probes.append(value.networks)
    if type(value) in _NAMES:
        own = {each.name: _encoded(getattr(value, each.name), probes) for each in fields(value)}
        return {"kind": _NAMES[type(value)], **own}
    if isinstance(value, np.ndarray):
        packed = base64.b64encode(zlib.compress(value.tobytes())).decode()
        return {"kind": "array", "type": value.dtype.str, "shape": [*value.shape], "data": packed}
    if isinstance(value, Mapping):
        return {"kind": "table", "items": [[x, _encoded(y, probes)] for x, y in value.items()]}
    return [_encoded(each, probes) for each in value] if isinstance(value, list | tuple) else value


def _decoded(saved: Any, probes: list[Probe]) -> Any:
    if isinstance(saved, list):
        return tuple(_decoded(each, probes) for each in saved)
    if not isinstance(saved, dict):
        return saved
    if saved["kind"] == "same probe":
        return probes[saved["number"]]
    if saved["kind"] == "table":
        return {key: _decoded(value, probes) for key, value in saved["items"]}
    if saved["kind"] == "array":
        data = zlib.decompress(base64.b64decode(saved["data"], validate=True))
        return np.frombuffer(data, saved["type"]).reshape(saved["shape"])
    kind = _KINDS[saved["kind"]]
    value = kind(**{each.name: _decoded(saved[each.name], probes) for each in fields(kind)})
    if isinstance(value, Probe):
        probes.append(value)
    return value
