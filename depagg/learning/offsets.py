"""What checked words have taught about one panel, as additions to the candidates' logits.

A feature is a hash of what it looks at, so an offset means the same in every block and in a saved
model, and the model holds no word of the text.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arrays import Bools, Floats, Hashes, Ints, combine, lookup, sums
from depagg.conll.parse import ROOT
from depagg.conll.spans import Spans

_MAX_OFFSET = 1e3
_LOGIT_RANGE = 6.0
_DISTANCES = (2, 3, 5, 9)  # where each band of lengths begins


class Kind(IntEnum):
    """What an offset is for. The numbers go into the hashes, and so are part of saved models."""

    ANY = 0
    SCORE = 1  # how far the scorer itself is to be believed
    PARSER = 2
    PARSER_RELATION = 3
    RELATION = 4
    RELATION_TAGS = 5
    RELATION_FORM = 6
    PARSER_TAG = 7
    FORM_STEP = 8  # a form, and the side and distance of its head
    BOTH_FORMS = 9


class Features(NamedTuple):
    """One kind's entries in the sparse table of candidates by features."""

    candidate: Ints
    key: Hashes
    value: Floats

    def of_candidates(self, kept: Bools) -> "Features":
        """The entries of these candidates, which are numbered anew."""
        own = kept[self.candidate]
        return Features((np.cumsum(kept) - 1)[self.candidate[own]], self.key[own], self.value[own])


def features(
    arcs: Arcs, forms: Spans, tags: Spans, logit: Floats, voice: Floats
) -> dict[Kind, Features]:
    """`voice` (K,) is what each parser's vote counts for, so that copies count once."""
    votes, head = arcs.votes, arcs.candidate_head
    word, every = votes.item, np.arange(votes.n_candidates)
    relation = Spans.of(name.encode() for name in arcs.relations).hashes[arcs.candidate_relation]
    tag, head_tag = tags.hashes[word], np.append(tags.hashes, np.uint64(0))[head]
    side = np.where(head == ROOT, 0, 1 + (head > word))
    form, head_form = forms.hashes[word], np.append(forms.hashes, np.uint64(0))[head]
    distance = np.searchsorted(_DISTANCES, np.abs(head - word), "right") * (head != ROOT)
    ones, voiced = np.ones(len(every)), voice[votes.expert]
    parts: dict[Kind, tuple[Ints, Floats, list[Any]]] = {
        Kind.ANY: (every, ones, []),
        Kind.SCORE: (every, np.clip(logit, -_LOGIT_RANGE, _LOGIT_RANGE), []),
        Kind.PARSER: (votes.candidate, voiced, [votes.expert]),
        Kind.PARSER_RELATION: (votes.candidate, voiced, [votes.expert, relation[votes.candidate]]),
        Kind.RELATION: (every, ones, [relation]),
        Kind.RELATION_TAGS: (every, ones, [relation, tag, head_tag, side]),
        Kind.RELATION_FORM: (every, ones, [relation, form]),
        Kind.FORM_STEP: (every, ones, [form, side, distance]),
        Kind.BOTH_FORMS: (every, ones, [form, head_form]),
        Kind.PARSER_TAG: (votes.candidate, voiced, [votes.expert, tag[votes.candidate]]),
    }
    return {
        kind: Features(candidate, combine(np.full(len(candidate), kind), *keys), value)
        for kind, (candidate, value, keys) in parts.items()
    }


@dataclass(frozen=True)
class Offsets:
    voice: tuple[float, ...] = ()
    by_feature: Mapping[int, float] = field(default_factory=dict)
    # A shift and a slope on the log-odds that some candidate is right.
    somebody: tuple[float, ...] = (0.0, 1.0)

    def __bool__(self) -> bool:
        return bool(self.by_feature)

    def additions(self, arcs: Arcs, forms: Spans, tags: Spans, logit: Floats) -> Floats:
        """(C,) what to add to `logit`."""
        keys, offset = self._table
        total = np.zeros(len(logit))
        for each in features(arcs, forms, tags, logit, np.array(self.voice)).values():
            total += sums(each.candidate, each.value * offset[lookup(keys, each.key)], len(logit))
        return total

    @cached_property
    def _table(self) -> tuple[Hashes, Floats]:
        """The sorted feature hashes, and their additions to a logit, then 0 for unknown hashes."""
        keys = sorted(self.by_feature)
        return np.array(keys, dtype=np.uint64), np.array([*map(self.by_feature.get, keys), 0.0])

    def to_json(self) -> dict[str, Any]:
        by_feature = {f"{key:016x}": value for key, value in sorted(self.by_feature.items())}
        return {
            "voice": list(self.voice),
            "by_feature": by_feature,
            "somebody": list(self.somebody),
        }

    @classmethod
    def from_json(cls, saved: Any, n_parsers: int) -> "Offsets":
        """Damage is a KeyError, TypeError, ValueError or AttributeError."""
        voice, somebody = (tuple(map(float, saved[key])) for key in ("voice", "somebody"))
        by_feature = {int(key, 16): float(value) for key, value in saved["by_feature"].items()}
        if not (
            len(voice) == (n_parsers if by_feature else 0)
            and len(somebody) == 2
            and all(0 <= key < 2**64 for key in by_feature)
            and all(math.fabs(x) <= _MAX_OFFSET for x in (*voice, *somebody, *by_feature.values()))
        ):
            raise ValueError("'offsets' has an impossible value")
        return cls(voice, by_feature, somebody)
