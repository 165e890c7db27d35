"""Save a model, and read one that any release saved. docs/model.md describes each key."""

import base64
import json
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from depagg.arrays import Floats
from depagg.conll.inputs import name_of, read_chunks
from depagg.errors import DepaggError
from depagg.learning.offsets import Offsets
from depagg.merging.arcs import SHAPE_TYPES, ArcTypes
from depagg.merging.model import Fitted
from depagg.merging.networks import Weights, shipped_weights
from depagg.merging.outlook import Outlook
from depagg.merging.trained import TrainedFit
from depagg.options import METHODS, PAPER_METHODS, TRAINED, TYPINGS, Readable
from depagg.ud.schemes import ONLY_WORDS, ROLES
from depagg.votes.counting import Aggregator, Vote
from depagg.votes.families import Families
from depagg.votes.paper import Exchangeable, Independent

FORMAT, VERSION = "depagg-model", 4
_REFIT_HINT = "Make the file again with `depagg fit`."
# The ranges of saved numbers.
_POSITIVE, _RATE, _OPEN_RATE = (1e-300, 1e12), (0.0, 1.0), (1e-300, 1 - 1e-16)


def encode_model(model: Fitted) -> bytes:
    """Return a model's file."""
    trained, learner = model.trained, None
    if model.learner:
        from depagg.learning.learner import learner_to_json

        learner = learner_to_json(model.learner)
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "names": model.names,
        "method": model.method,
        "families": _fields_of(model.families),
        "paper_model": _fields_of(model.paper_model),
        "typing": _fields_of(model.arc_types),
        "label_map": model.label_map,
        "token_weights": model.token_weights,
        "break_weights": model.break_weights,
        "column_weights": model.column_weights,
        "naming": model.sent_id_fit,
        "one_root": model.one_root,
        "usual_agreement": model.usual_agreement,
        "correction": model.correction,
        "accuracy": model.accuracy,
        "agreement": model.agreement,
        "sample_words": model.sample_words,
        "labelled_sentences": model.labelled_sentences,
        "roles": model.roles,
        "offsets": model.offsets.to_json(),
        "trained": trained and _encoded_trained(trained),
        "builtin": model.builtin and model.builtin.to_json(),
        "learner": learner,
        "taught_faults": model.taught_faults,
        "level": trained and trained.level,
        "outlook": _fields_of(model.outlook),
    }
    text = json.dumps(saved, indent=1, allow_nan=False, default=lambda array: array.tolist())
    return text.encode() + b"\n"


def _fields_of(part: Any) -> dict[str, Any] | None:
    return part and {each.name: getattr(part, each.name) for each in fields(part)}


def _encoded_trained(trained: TrainedFit) -> dict[str, Any]:
    return {
        "draft_weights": trained.draft_weights,
        "certainty": trained.certainty,
        "is_ud": trained.is_ud,
        "many_roots": trained.many_roots,
        "root_bound": trained.root_bound,
        "networks": base64.b64encode(zlib.compress(trained.weights.to_json().encode())).decode(),
    }


def read_model(source: Readable) -> Fitted:
    """Read a model that any release saved."""
    name = name_of(source)
    try:
        saved = json.loads(b"".join(read_chunks(source, is_text=True)))  # A parser is one line.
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
        return _decoded(_migrated(saved))
    except KeyError as error:
        raise DepaggError(f"this model is damaged: {error} is missing", _REFIT_HINT, name) from None
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError, zlib.error) as error:
        raise DepaggError(f"this model is damaged: {error}", _REFIT_HINT, name) from None


def _migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """Return a saved model with the keys of the present version."""
    if saved["version"] < 2:
        saved = saved | {"roles": [], "offsets": Offsets().to_json(), "trained": None}
    if saved["version"] < 3:
        # The best parser's expected LAS is the nearest thing to a level that these files have.
        level = _numbers(saved, "accuracy", [len(saved["names"])], _RATE).max()
        saved = saved | {"learner": None, "outlook": None, "level": float(level)}
    return saved


def _decoded(saved: dict[str, Any]) -> Fitted:
    """Return the model in a file's JSON, checking the type, shape and range of each value."""
    names, method, roles = _strings(saved, "names"), saved["method"], _strings(saved, "roles")
    n_parsers, types = len(names), _arc_types(saved["typing"])
    _expect(len(set(names)) == n_parsers >= 1, "names")
    _expect(method in METHODS, "method")
    _expect(len(roles) in (0, n_parsers) and set(roles) <= set(ROLES), "roles")
    labels = saved["label_map"].values()
    _expect(all(isinstance(x, str) and x.split() == [x] for x in labels), "label_map")
    _expect((saved["paper_model"] is not None) == (method in PAPER_METHODS), "paper_model")
    is_trained = method == TRAINED and ONLY_WORDS not in roles
    _expect((saved["trained"] is not None) == is_trained, "trained")
    n_types, is_papers, learner = len(types.names), method in PAPER_METHODS, None
    if saved["learner"] is not None:
        from depagg.learning.learner import learner_from_json

        learner = learner_from_json(saved["learner"])
    builtin = None
    if saved.get("builtin") is not None:
        from depagg.merging.joining import Joining

        _expect(method == TRAINED, "builtin")
        builtin = Joining.from_json(saved["builtin"], 0 if ONLY_WORDS in roles else n_parsers)
    offsets = Offsets.from_json(saved["offsets"], n_parsers)
    taught_faults: tuple[str, ...] | None = None if learner or offsets else ()
    if saved.get("taught_faults") is not None:
        taught_faults = _strings(saved, "taught_faults")
    return Fitted(
        names=names,
        method=method,
        families=_families(saved["families"], n_parsers, 1 if is_papers else n_types),
        paper_model=_paper_model(saved, n_parsers, n_types) if is_papers else None,
        trained=_trained(saved, n_parsers) if is_trained else None,
        arc_types=types,
        label_map=saved["label_map"],
        roles=roles,
        token_weights=_numbers(saved, "token_weights", [n_parsers], _POSITIVE),
        break_weights=_numbers(saved, "break_weights", [n_parsers], _POSITIVE),
        column_weights=_numbers(saved, "column_weights", [4, n_parsers], _POSITIVE),
        sent_id_fit=_numbers(saved, "naming", [n_parsers], (0, 2)),
        one_root=_value(saved, "one_root", bool),
        usual_agreement=_rate(saved, "usual_agreement"),
        correction=_numbers(saved, "correction", [2], (-1e3, 1e3)),
        accuracy=_numbers(saved, "accuracy", [n_parsers], _RATE),
        agreement=_numbers(saved, "agreement", [n_parsers, n_parsers], _RATE),
        sample_words=_value(saved, "sample_words", int),
        labelled_sentences=_value(saved, "labelled_sentences", int),
        outlook=_outlook(saved["outlook"], n_parsers) if saved.get("outlook") else None,
        builtin=builtin,
        learner=learner,
        offsets=offsets,
        taught_faults=taught_faults,
    )


def _arc_types(saved: dict[str, Any]) -> ArcTypes:
    scheme, names, type_of = saved["scheme"], _strings(saved, "names"), saved["type_of"]
    _expect(scheme in (*TYPINGS, "map") and len(names) > 0, "typing")
    _expect(names == SHAPE_TYPES.get(scheme, names), "typing")
    _expect(all(kind in range(len(names)) for kind in type_of.values()), "typing")
    return ArcTypes(scheme, names, _value(saved, "threshold", int), type_of)


def _families(saved: dict[str, Any], n_parsers: int, n_types: int) -> Families:
    return Families(
        weight=_numbers(saved, "weight", [n_parsers, n_types], _POSITIVE),
        share=_numbers(saved, "share", [n_parsers], _POSITIVE),
        family=_numbers(saved, "family", [n_parsers], (0, 1e6)),
        **_of_any_fit(saved, n_parsers),
    )


def _paper_model(model: dict[str, Any], n_parsers: int, n_types: int) -> Aggregator:
    saved = model["paper_model"]
    if model["method"] == "vote":
        return Vote(**_of_any_fit(saved, n_parsers))
    if model["method"] == "exchangeable":
        return Exchangeable(
            theta=_numbers(saved, "theta", [n_parsers, n_types], _OPEN_RATE),
            phi=_numbers(saved, "phi", [n_parsers, n_types], _POSITIVE),
            psi=_numbers(saved, "psi", [n_types], _POSITIVE),
            alpha=_numbers(saved, "alpha", [n_types], _POSITIVE),
            **_of_any_fit(saved, n_parsers),
        )
    return Independent(  # the paper's remaining methods
        n_categories=_value(saved, "n_categories", int),
        observed=_value(saved, "observed", bool),
        **_of_any_fit(saved, n_parsers),
    )


def _of_any_fit(saved: dict[str, Any], n_parsers: int) -> dict[str, Any]:
    """Return the fields that every `Aggregator` has."""
    return {
        "accuracy": _numbers(saved, "accuracy", [n_parsers], _RATE),
        "iterations": _value(saved, "iterations", int),
        "converged": _value(saved, "converged", bool),
    }


def _trained(model: dict[str, Any], n_parsers: int) -> TrainedFit:
    saved = model["trained"]
    # The packing has a checksum, so damaged networks are refused.
    weights = Weights.from_json(zlib.decompress(base64.b64decode(saved["networks"], validate=True)))
    weights = weights.without("native")  # 0.3.0's penalty on the arcs of converted files
    return TrainedFit(
        # Version 2's networks read features that have changed. They learnt nothing from the user.
        weights=weights if model["version"] > 2 else shipped_weights(),
        draft_weights=_numbers(saved, "draft_weights", [n_parsers], _POSITIVE),
        certainty=_rate(saved, "certainty"),
        is_ud=_value(saved, "is_ud", bool),
        many_roots=_value(saved, "many_roots", bool),
        root_bound=_numbers(saved, "root_bound", [n_parsers], _RATE) > 0,
        level=_rate(model, "level"),
    )


def _outlook(saved: dict[str, Any], n_parsers: int) -> Outlook:
    is_known = saved["chance_of_trailing"] is not None
    trailing = _rate(saved, "chance_of_trailing") if is_known else None
    return Outlook(_numbers(saved, "chance_best", [n_parsers], _RATE), trailing)


def _numbers(
    saved: dict[str, Any], key: str, shape: list[int], limits: tuple[float, float]
) -> Floats:
    array, (low, high) = np.array(saved[key], dtype=np.float64), limits
    _expect(list(array.shape) == shape and bool(np.all((low <= array) & (array <= high))), key)
    return array


def _rate(saved: dict[str, Any], key: str) -> float:
    _expect(type(saved[key]) in (int, float) and 0 <= saved[key] <= 1, key)
    return float(saved[key])


def _value(saved: dict[str, Any], key: str, kind: type) -> Any:
    _expect(type(saved[key]) is kind, key)
    return saved[key]


def _strings(saved: dict[str, Any], key: str) -> tuple[str, ...]:
    _expect(all(isinstance(each, str) for each in _value(saved, key, list)), key)
    return tuple(saved[key])


def _expect(holds: bool, key: str) -> None:
    if not holds:
        raise ValueError(f"'{key}' has an impossible value")
