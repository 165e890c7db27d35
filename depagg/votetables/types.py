"""Sort a table's labels into the types of a typed model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from depagg.aggregators.grouping import infer_types
from depagg.aggregators.methods import TYPED_METHODS
from depagg.arrays import Ints
from depagg.errors import DepaggError, count, quote
from depagg.io.inputs import Readable, name_of
from depagg.io.pairs import read_pairs
from depagg.io.tables import text_of
from depagg.votetables.ballots import Ballots
from depagg.votetables.files import is_file

# The typed model holds a few floats for each type of each task and of each worker.
MAX_TYPE_CELLS = 20_000_000
_UNLISTED_TYPE = "(unlisted)"


def label_types(
    ballots: Ballots,
    method: str,
    types: str,
    type_map: Readable | Mapping[Any, Any] | None,
    encoding: str | None,
    warnings: list[str],
) -> tuple[Ints, list[str]]:
    """Each label's type, and the types' names: none for an untyped model."""
    votes = ballots.votes
    names = [] if type_map is None else _mapped_types(ballots.labels, type_map, encoding, warnings)
    if method not in TYPED_METHODS and (names or types == "auto"):
        warnings.append(f"the {method} method makes no use of types")
        names = []
    elif types == "auto":
        names = [str(kind + 1) for kind in infer_types(votes, votes.category, len(ballots.labels))]
    if not names:
        return np.zeros(len(ballots.labels), dtype=np.int64), []
    number = {name: at for at, name in enumerate(sorted(set(names)))}
    if len(number) * (votes.n_items + votes.n_experts) > MAX_TYPE_CELLS:
        most = max(MAX_TYPE_CELLS // (votes.n_items + votes.n_experts), 1)
        cause = f"{count(len(number), 'type')} are too many for a table of this size"
        raise DepaggError(cause, f"Use at most {count(most, 'type')}.")
    return np.array([number[name] for name in names]), list(number)


def _mapped_types(
    labels: list[Any],
    type_map: Any,
    encoding: str | None,
    warnings: list[str],
) -> list[str]:
    file = None
    if is_file(type_map):
        file, type_map = name_of(type_map), read_pairs(type_map, encoding)
    if not hasattr(type_map, "items"):
        raise DepaggError("type_map is not a file or a dict", "Pass {label: type}, or a path.")
    type_of = {text_of(label): text_of(name) for label, name in type_map.items()}
    texts = [text_of(label) for label in labels]
    unlisted = [text for text in texts if not type_of.get(text)]
    if len(unlisted) == len(texts):
        cause = f"the type map has none of the votes' labels, such as {quote(texts[0])}"
        raise DepaggError(cause, "Put the labels first and their types second.", file)
    if unlisted:
        warnings.append(
            f"the type map lacks {count(len(unlisted), 'label')}, such as {quote(unlisted[0])}; "
            f"they get the type {_UNLISTED_TYPE}"
        )
    return [type_of.get(text) or _UNLISTED_TYPE for text in texts]
