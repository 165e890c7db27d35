"""Apply the offsets that models of format versions 2 and 3 may hold. Nothing learns new ones.

An offset is added to the log-odds of every proposed arc that has some feature. Features are keyed
by hashes, so offsets cannot be turned into a learner's steps.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from depagg.arrays import Floats, Hashes, combine, log_odds_of, logistic, lookup, softmax, sums
from depagg.conll.column import FORM, UPOS
from depagg.conll.trees import ROOT
from depagg.learning.analysis import Analysis

_MAX_OFFSET = 1e3
_LOGIT_RANGE = 6.0
_DISTANCES = (2, 3, 5, 9)  # where each band of lengths begins


@dataclass(frozen=True)
class Offsets:
    voice: tuple[float, ...] = ()  # what each parser's vote counts for
    by_feature: Mapping[int, float] = field(default_factory=dict)
    # A shift and a slope on the log-odds that some proposed arc is right.
    somebody: tuple[float, ...] = (0.0, 1.0)

    def __bool__(self) -> bool:
        return bool(self.by_feature)

    def revised(self, analysis: Analysis) -> Analysis:
        """Return a merge's analysis with the offsets added to its arcs."""
        arcs, known = analysis.arcs, sorted(self.by_feature)
        keys = np.array(known, dtype=np.uint64)
        # `lookup` gives -1 for an unknown feature, which so gets the 0 at the end.
        offset = np.array([*(self.by_feature[key] for key in known), 0.0])
        somebody = sums(arcs.word, arcs.chance, analysis.n_words)[arcs.word]
        logit = np.log(np.maximum(arcs.chance, 1e-12) / np.maximum(1 - somebody, 1e-9))
        features = self._features(analysis, logit)
        added = sum(value * offset[lookup(keys, key)] for key, value in features)
        somebody = logistic(self.somebody[0] + self.somebody[1] * log_odds_of(somebody, 1e-9))
        chance = somebody * softmax(logit + added, arcs.word)
        return replace(analysis, arcs=arcs._replace(chance=chance))

    def _features(
        self, analysis: Analysis, logit: Floats
    ) -> Iterator[tuple[Hashes, Floats | float]]:
        """Yield each kind of feature as a hash and a value for every arc. The numbers are saved."""
        word, head, relations, _ = analysis.arcs
        # The appended 0 is the form and the tag at index ROOT.
        forms, tags = (np.append(analysis.columns[at].hashes, np.uint64(0)) for at in (FORM, UPOS))
        relation = analysis.named(relations).hashes
        side = np.where(head == ROOT, 0, 1 + (head > word))
        distance = np.searchsorted(_DISTANCES, np.abs(head - word), "right") * (head != ROOT)

        def key(kind: int, *parts: Any) -> Hashes:
            return combine(np.full(len(word), kind), *parts)

        yield key(1), logit.clip(-_LOGIT_RANGE, _LOGIT_RANGE)
        yield key(4, relation), 1.0
        yield key(5, relation, tags[word], tags[head], side), 1.0
        yield key(6, relation, forms[word]), 1.0
        yield key(8, forms[word], side, distance), 1.0
        yield key(9, forms[word], forms[head]), 1.0
        for number, (voter, voice) in enumerate(zip(analysis.voters, self.voice, strict=True)):
            parser = np.full(len(word), number)
            vote = voice * ((voter.table.head[word] == head) & (voter.relation[word] == relations))
            yield key(2, parser), vote
            yield key(3, parser, relation), vote
            yield key(7, parser, tags[word]), vote

    def to_json(self) -> dict[str, Any]:
        by_feature = {f"{key:016x}": value for key, value in sorted(self.by_feature.items())}
        return {
            "voice": list(self.voice),
            "by_feature": by_feature,
            "somebody": list(self.somebody),
        }

    @classmethod
    def from_json(cls, saved: Any, n_parsers: int) -> "Offsets":
        """Return saved offsets. Damage is a KeyError, TypeError, ValueError or AttributeError."""
        voice, somebody = (tuple(map(float, saved[key])) for key in ("voice", "somebody"))
        by_feature = {int(key, 16): float(value) for key, value in saved["by_feature"].items()}
        if not (
            len(voice) == (n_parsers if by_feature else 0)
            and len(somebody) == 2
            and all(0 <= key < 2**64 for key in by_feature)
            and all(abs(x) <= _MAX_OFFSET for x in (*voice, *somebody, *by_feature.values()))
        ):
            raise ValueError("'offsets' has an impossible value")
        return cls(voice, by_feature, somebody)
