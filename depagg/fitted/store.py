"""A model as versioned JSON. docs/scale.md describes each key."""

import base64
import json
import zlib
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from depagg.aggregators.exchangeable import Exchangeable
from depagg.aggregators.families import Families
from depagg.aggregators.independent import Independent
from depagg.aggregators.methods import METHODS, TRAINED
from depagg.aggregators.vote import Vote
from depagg.arcs.types import SHAPE_TYPES, ArcTypes
from depagg.arrays import Floats
from depagg.errors import DepaggError
from depagg.fitted.model import Fitted
from depagg.io.inputs import Readable, name_of, read_text
from depagg.learning.offsets import Offsets
from depagg.options import TYPINGS
from depagg.trained.outlook import Outlook
from depagg.trained.scorer import TrainedFit
from depagg.trained.weights import Weights
from depagg.ud.roles import ROLES

FORMAT, VERSION = "depagg-model", 3
# Each saved part's keys, in order. `key=field` is for a field that has another name.
_KEYS: dict[type, str] = {
    Fitted: "names method families paper_model typing=arc_types label_map token_weights "
    "break_weights column_weights naming=sent_id_fit one_root usual_agreement correction "
    "accuracy agreement sample_words labelled_sentences roles offsets trained",
    TrainedFit: "draft_weights certainty is_ud many_roots root_bound networks=weights",
    Outlook: "chance_best chance_of_trailing",
    ArcTypes: "scheme names threshold type_of",
    Families: "accuracy weight share family iterations converged",
    Vote: "accuracy iterations converged",
    Independent: "accuracy n_categories observed iterations converged",
    Exchangeable: "theta phi psi alpha accuracy iterations converged",
}
_NEW_IN_VERSION_2: dict[str, Any] = {"roles": [], "offsets": Offsets().to_json(), "trained": None}
# Each array's shape, in parsers and types, and its range.
_POSITIVE, _RATE, _OPEN_RATE = (1e-300, 1e12), (0.0, 1.0), (1e-300, 1 - 1e-16)
_ARRAYS: dict[str, tuple[tuple[str | int, ...], tuple[float, float]]] = {
    "accuracy": (("K",), _RATE),
    "agreement": (("K", "K"), _RATE),
    "alpha": (("Y",), _POSITIVE),
    "break_weights": (("K",), _POSITIVE),
    "chance_best": (("K",), _RATE),
    "column_weights": ((4, "K"), _POSITIVE),
    "correction": ((2,), (-1e3, 1e3)),
    "draft_weights": (("K",), _POSITIVE),
    "family": (("K",), (0.0, 1e6)),
    "naming": (("K",), (0.0, 2.0)),
    "phi": (("K", "Y"), _POSITIVE),
    "psi": (("Y",), _POSITIVE),
    "root_bound": (("K",), _RATE),
    "share": (("K",), _POSITIVE),
    "theta": (("K", "Y"), _OPEN_RATE),
    "token_weights": (("K",), _POSITIVE),
    "weight": (("K", "Y"), _POSITIVE),
}
_REFIT_HINT = "Make the file again with `depagg fit`."

Part = TypeVar("Part")


def encode_model(model: Fitted) -> bytes:
    """Return a model's file, in the oldest version of the format that holds all of it."""
    saved = {"format": FORMAT, "version": 2} | _encoded(model)
    trained = model.trained
    if model.learner or len(model.names) == 1 or (trained and not trained.weights.is_version_2):
        from depagg.learning.saved import learner_to_json

        saved |= {
            "version": VERSION,
            "learner": model.learner and learner_to_json(model.learner),
            "level": trained and trained.level,
            "outlook": _encoded(model.outlook),
        }
    elif json.dumps([saved[key] for key in _NEW_IN_VERSION_2]) == json.dumps(
        [*_NEW_IN_VERSION_2.values()]
    ):
        # Version 1 holds all of this model, and the first release can open that.
        saved = {key: saved[key] for key in saved if key not in _NEW_IN_VERSION_2} | {"version": 1}
    return json.dumps(saved, indent=1, allow_nan=False).encode() + b"\n"


def _fields_by_key(kind: type) -> dict[str, str]:
    return {entry.partition("=")[0]: entry.rpartition("=")[2] for entry in _KEYS[kind].split()}


def _encoded(value: Any) -> Any:
    if type(value) in _KEYS:
        return {key: _encoded(getattr(value, f)) for key, f in _fields_by_key(type(value)).items()}
    if isinstance(value, Offsets):
        return value.to_json()
    if isinstance(value, Weights):
        return base64.b64encode(zlib.compress(value.to_json().encode())).decode()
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
        _expect(type(version) is int and version >= 1, "version")
        return _decoded(saved | _NEW_IN_VERSION_2 if version == 1 else saved)
    except KeyError as error:
        raise DepaggError(f"this model is damaged: {error} is missing", _REFIT_HINT, name) from None
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError, zlib.error) as error:
        raise DepaggError(f"this model is damaged: {error}", _REFIT_HINT, name) from None


def _decoded(saved: dict[str, Any]) -> Fitted:
    names, method, types = saved["names"], saved["method"], saved["typing"]
    _expect(_are_strings(names) and len(set(names)) == len(names) >= 1, "names")
    _expect(method in list(METHODS), "method")
    labels = list(saved["label_map"].values())
    _expect(_are_strings(labels) and all(label.split() == [label] for label in labels), "label_map")
    typing = _built(ArcTypes, types, {}, names=tuple(types["names"]), type_of=types["type_of"])
    _expect(typing.scheme in (*TYPINGS, "map") and _are_strings(types["names"]), "typing")
    _expect(typing.names == SHAPE_TYPES.get(typing.scheme, typing.names) != (), "typing")
    _expect(all(kind in range(len(typing.names)) for kind in typing.type_of.values()), "typing")
    _expect(0 <= saved["usual_agreement"] <= 1, "usual_agreement")
    sizes = {"K": len(names), "Y": len(typing.names)}
    paper = (
        METHODS[method].load(METHODS[method].module.title()) if METHODS[method].is_papers else None
    )
    _expect((saved["paper_model"] is None) == (paper is None), "paper_model")
    _expect((saved["trained"] is None) == (method != TRAINED), "trained")
    roles, learner = saved["roles"], saved["learner"] if saved["version"] > 2 else None
    if learner is not None:
        from depagg.learning.saved import learner_from_json

        _expect(method == TRAINED, "learner")
        learner = learner_from_json(learner)
    _expect(_are_strings(roles) and len(roles) in (0, len(names)) and {*roles} <= {*ROLES}, "roles")
    return _built(
        Fitted,
        saved,
        sizes,
        names=tuple(names),
        roles=tuple(roles),
        offsets=Offsets.from_json(saved["offsets"], len(names)),
        trained=_trained(saved, sizes) if method == TRAINED else None,
        outlook=_outlook(saved["outlook"], sizes) if saved.get("outlook") else None,
        learner=learner,
        arc_types=typing,
        label_map=saved["label_map"],
        families=_built(Families, saved["families"], sizes | {"Y": 1} if paper else sizes),
        paper_model=paper and _built(paper, saved["paper_model"], sizes),
    )


def _trained(model: dict[str, Any], sizes: dict[str, int]) -> TrainedFit:
    saved = model["trained"]
    # The packing has a checksum, so damaged networks are refused.
    weights = Weights.from_json(zlib.decompress(base64.b64decode(saved["networks"], validate=True)))
    fit = _built(TrainedFit, saved, sizes, weights=weights)
    _expect(0 <= fit.certainty <= 1, "certainty")
    if not weights.is_version_2:
        _expect(type(model["level"]) is float and 0 <= model["level"] <= 1, "level")
        fit = replace(fit, level=model["level"])
    return replace(fit, root_bound=fit.root_bound > 0)


def _outlook(saved: dict[str, Any], sizes: dict[str, int]) -> Outlook:
    trailing = saved["chance_of_trailing"]
    _expect(trailing is None or 0 <= trailing <= 1, "chance_of_trailing")
    return _built(Outlook, saved, sizes, chance_of_trailing=trailing)


def _built(kind: type[Part], saved: dict[str, Any], sizes: dict[str, int], **ready: Any) -> Part:
    for key, field in _fields_by_key(kind).items():
        if key in _ARRAYS:
            ready[field] = _array(key, saved[key], sizes)
        elif field not in ready:
            ready[field], wanted = saved[key], kind.__annotations__[field]
            _expect(type(saved[key]) is wanted or (wanted, type(saved[key])) == (float, int), key)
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
