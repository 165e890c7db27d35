"""Sort candidate arcs into the types of a typed model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from depagg.aggregators.grouping import infer_types
from depagg.aggregators.votes import Votes
from depagg.arcs.arcs import Arcs
from depagg.arrays import Ints
from depagg.conll.parse import ROOT
from depagg.conll.spans import Spans
from depagg.ud.labels import base_relation

SHAPE_TYPES = {
    "none": ("all",),
    "root": ("root", "non-root"),
    "length": ("short", "long"),
    "root,length": ("root", "short", "long"),
}
_OTHER = "(other)"
# The typed model holds arrays of parsers × types; rarer labels than these share one type.
_MAX_TYPES = 200


@dataclass(frozen=True)
class ArcTypes:
    """`type_of` maps relations, or for the scheme "upos" tags; the others get the last type."""

    scheme: str
    names: tuple[str, ...]
    threshold: int
    type_of: Mapping[str, int] = field(default_factory=dict)

    def typed(self, arcs: Arcs, tags: Spans) -> Votes:
        votes = arcs.votes
        if len(self.names) == 1:
            return votes
        is_root = arcs.candidate_head == ROOT
        # The root is as far off as a head can be.
        is_long = is_root | (np.abs(arcs.candidate_head - votes.item) > self.threshold)
        if self.scheme in SHAPE_TYPES:
            kinds = {"root": ~is_root, "length": is_long, "root,length": ~is_root * (1 + is_long)}
            kind = kinds[self.scheme].astype(np.int64)
        elif self.scheme == "upos":
            distinct, which = tags.distinct()
            kind = self._lookup(distinct)[which[votes.item]]
        else:
            kind = self._lookup(arcs.relations)[arcs.candidate_relation]
        return votes.typed(kind, len(self.names))

    def _lookup(self, keys: list[str]) -> Ints:
        return np.array([self.type_of.get(key, len(self.names) - 1) for key in keys], np.int64)


UNTYPED = ArcTypes("none", SHAPE_TYPES["none"], 0)


def choose_types(
    scheme: str, threshold: int, type_map: Mapping[str, str] | None, arcs: Arcs, tags: Spans
) -> ArcTypes:
    if type_map is not None:
        # Votes are on relations, so a bare relation's entry overrides those of its subtypes.
        by_length = sorted(type_map.items(), key=lambda pair: (-len(pair[0]), pair[0]))
        return _mapped("map", threshold, {base_relation(label): name for label, name in by_length})
    if scheme in SHAPE_TYPES:
        return ArcTypes(scheme, SHAPE_TYPES[scheme], threshold)
    if scheme == "auto":
        found = infer_types(arcs.votes, arcs.candidate_relation, len(arcs.relations)).tolist()
        names = {
            label: f"type{kind + 1}" for label, kind in zip(arcs.relations, found, strict=True)
        }
        return _mapped(scheme, threshold, names)
    keys, which = tags.distinct() if scheme == "upos" else (arcs.relations, arcs.candidate_relation)
    uses = np.bincount(which, minlength=len(keys))
    common = [keys[at] for at in np.argsort(-uses, kind="stable")[:_MAX_TYPES] if uses[at]]
    return _mapped(scheme, threshold, {key: key for key in common})


def _mapped(scheme: str, threshold: int, name_of: Mapping[str, str]) -> ArcTypes:
    names = (*sorted(set(name_of.values()) - {_OTHER}), _OTHER)
    return ArcTypes(
        scheme, names, threshold, {key: names.index(name_of[key]) for key in sorted(name_of)}
    )
