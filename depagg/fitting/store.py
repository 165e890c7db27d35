"""A model as versioned JSON. docs/scale.md describes each key."""

import json
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from depagg.arrays import Floats
from depagg.errors import DepaggError
from depagg.fitting.model import Fitted
from depagg.io.inputs import Readable, name_of, read_text
from depagg.models.exchangeable import Exchangeable
from depagg.models.families import Families
from depagg.models.independent import Independent
from depagg.models.vote import Vote
from depagg.options import METHODS, TYPINGS
from depagg.trees.types import SHAPE_TYPES, Typing

FORMAT, VERSION = "depagg-model", 1
_PAPER_MODELS: dict[str, Any] = {
    "vote": Vote,
    "independent": Independent,
    "independent-observed": Independent,
    "exchangeable": Exchangeable,
}
# Each array's shape, in parsers and types, and its range.
_POSITIVE, _RATE, _OPEN_RATE = (1e-300, 1e12), (0.0, 1.0), (1e-300, 1 - 1e-16)
_ARRAYS: dict[str, tuple[tuple[str | int, ...], tuple[float, float]]] = {
    "accuracy": (("K",), _RATE),
    "agreement": (("K", "K"), _RATE),
    "alpha": (("T",), _POSITIVE),
    "break_weights": (("K",), _POSITIVE),
    "column_weights": ((4, "K"), _POSITIVE),
    "correction": ((2,), (-1e3, 1e3)),
    "family": (("K",), (0.0, 1e6)),
    "naming": (("K",), (0.0, 2.0)),
    "phi": (("K", "T"), _POSITIVE),
    "psi": (("T",), _POSITIVE),
    "share": (("K",), _POSITIVE),
    "theta": (("K", "T"), _OPEN_RATE),
    "token_weights": (("K",), _POSITIVE),
    "weight": (("K", "T"), _POSITIVE),
}
_REFIT_HINT = "Make the file again with `depagg fit`."

Part = TypeVar("Part")


def encode_model(model: Fitted) -> bytes:
    saved = {"format": FORMAT, "version": VERSION} | _encoded(model)
    return json.dumps(saved, indent=1, allow_nan=False).encode() + b"\n"


def _encoded(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: _encoded(getattr(value, field.name)) for field in fields(value)}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def read_model(source: Readable) -> Fitted:
    name = name_of(source)
    try:
        saved = json.loads(read_text(source))
    except (ValueError, RecursionError) as error:
        cause = f"this model is damaged or is not JSON ({getattr(error, 'msg', error)})"
        raise DepaggError(cause, _REFIT_HINT, name, getattr(error, "lineno", None)) from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise DepaggError("this is not a depagg model", _REFIT_HINT, name)
    version = saved.get("version")
    if isinstance(version, int) and version > VERSION:
        cause = f"this model has format version {version}, and this depagg reads up to {VERSION}"
        raise DepaggError(cause, "Upgrade depagg, or fit the model again.", name)
    try:
        _expect(type(version) is int and version == VERSION, "version")
        return _decoded(saved)
    except KeyError as error:
        raise DepaggError(f"this model is damaged: {error} is missing", _REFIT_HINT, name) from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise DepaggError(f"this model is damaged: {error}", _REFIT_HINT, name) from None


def _decoded(saved: dict[str, Any]) -> Fitted:
    names, method, types = saved["names"], saved["method"], saved["typing"]
    _expect(_are_strings(names) and len(set(names)) == len(names) >= 2, "names")
    _expect(method in METHODS, "method")
    labels = list(saved["label_map"].values())
    _expect(_are_strings(labels) and all(label.split() == [label] for label in labels), "label_map")
    typing = _built(Typing, types, {}, names=tuple(types["names"]), type_of=types["type_of"])
    _expect(typing.scheme in (*TYPINGS, "map") and _are_strings(types["names"]), "typing")
    _expect(typing.names == SHAPE_TYPES.get(typing.scheme, typing.names) != (), "typing")
    _expect(all(kind in range(len(typing.names)) for kind in typing.type_of.values()), "typing")
    _expect(0 <= saved["usual_agreement"] <= 1, "usual_agreement")
    sizes = {"K": len(names), "T": len(typing.names)}
    paper = _PAPER_MODELS.get(method)
    _expect((saved["paper_model"] is None) == (paper is None), "paper_model")
    return _built(
        Fitted,
        saved,
        sizes,
        names=tuple(names),
        typing=typing,
        label_map=saved["label_map"],
        families=_built(Families, saved["families"], sizes | {"T": 1} if paper else sizes),
        paper_model=paper and _built(paper, saved["paper_model"], sizes),
    )


def _built(kind: type[Part], saved: dict[str, Any], sizes: dict[str, int], **ready: Any) -> Part:
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in _ARRAYS:
            ready[field.name] = _array(field.name, saved[field.name], sizes)
        elif field.name not in ready:
            value = ready[field.name] = saved[field.name]
            _expect(
                type(value) is field.type or (field.type, type(value)) == (float, int), field.name
            )
    return kind(**ready)


def _array(key: str, values: Any, sizes: dict[str, int]) -> Floats:
    shape, (low, high) = _ARRAYS[key]
    array = np.array(values, dtype=np.float64)
    _expect(array.shape == tuple(sizes.get(str(size), size) for size in shape), key)
    _expect(bool(np.all((low <= array) & (array <= high))), key)
    return array


def _are_strings(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _expect(holds: bool, key: str) -> None:
    if not holds:
        raise ValueError(f"'{key}' has an impossible value")
