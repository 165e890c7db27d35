"""All that annotation has taught: steps that revise the tags, the arcs and the other columns.

The names of the classes' fields are part of saved models.
"""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from depagg.arrays import log_odds_of, sums
from depagg.conll.column import DEPREL, Column
from depagg.learning.analysis import Analysis
from depagg.learning.calibration import corrected
from depagg.learning.cuts import Cuts
from depagg.learning.encoder import Encoder
from depagg.learning.gate import Gate
from depagg.learning.lexicon import with_listed_lemmas
from depagg.learning.parser import Parser
from depagg.learning.probe import Probe
from depagg.learning.regression import KnownFeatures, Regression
from depagg.learning.steps import (
    ArcStep,
    ColumnStep,
    Mixture,
    OpinionStep,
    ParseStep,
    Step,
    after_steps,
)
from depagg.learning.tokens import Tokenisation
from depagg.learning.tuning import ByOpinion
from depagg.ud.labels import base_relation

_UNCALIBRATED = (0.0, 1.0)
_MOST_FOR_A_WORD = 0.999  # the sum of its arcs' chances


@dataclass(frozen=True, eq=False)
class Learner:
    """What a model has learnt from annotation, whatever its method."""

    steps: Sequence[Step] = ()  # a treebank's, then those from the text's own annotation
    labels: Sequence[str] = ()  # as the annotation spells them
    tokenisation: Tokenisation = field(default_factory=Tokenisation)
    lexicon: Mapping[str, str] = field(default_factory=dict)  # lemmas, where there is no parser
    encoder: Encoder | None = None  # under --encoder
    has_probe: bool = False  # which only older models have
    calibration: Sequence[float] = _UNCALIBRATED  # a shift and a slope on the best arc's log-odds
    # The rest is for reports.
    annotated_words: int = 0
    treebank_words: int = 0
    expected_gain: float | None = None  # in LAS, on sentences that were held out

    @property
    def revises(self) -> bool:
        """Whether the gate has let anything through, other than rules for tokens."""
        return bool(self.steps or self.lexicon) or tuple(self.calibration) != _UNCALIBRATED

    @property
    def relations(self) -> set[str]:
        return set(map(base_relation, self.labels))

    @property
    def parser(self) -> Parser | None:
        """The last one that was taught, if its opinion passed the gate."""
        return next((x.parser for x in self.steps[::-1] if isinstance(x, OpinionStep)), None)

    @property
    def before_decoding(self) -> list[Step]:
        return [step for step in self.steps if step.task != "subtype"]

    @property
    def after_decoding(self) -> list[Step]:
        """The steps for subtypes, which need each word's one relation, and its label in DEPREL."""
        return [step for step in self.steps if step.task == "subtype"]

    def revised(self, analysis: Analysis) -> Analysis:
        """Return the analysis with learnt tags, features and lemmas, and calibrated learnt arcs."""
        if self.encoder and self.has_probe:
            analysis = self.encoder.encoded(analysis)
        analysis = after_steps(self.before_decoding, analysis)
        if self.lexicon:
            analysis = with_listed_lemmas(analysis, self.lexicon)
        # All of a word's arcs are scaled alike, so that the best has its calibrated chance.
        arcs, best = analysis.arcs, np.maximum(analysis.sureness, 1e-9)
        wanted = corrected(log_odds_of(best, 1e-4), np.array(self.calibration))
        total = np.maximum(sums(arcs.word, arcs.chance, analysis.n_words), 1e-9)
        factor = np.minimum(wanted / best, _MOST_FOR_A_WORD / total)
        return replace(analysis, arcs=arcs._replace(chance=arcs.chance * factor[arcs.word]))

    def subtyped(self, decoded: Analysis, labels: Column) -> Column:
        """Return the labels of decoded trees with learnt subtypes."""
        return after_steps(self.after_decoding, decoded.with_column(DEPREL, labels)).columns[DEPREL]


# The name that each class has in a saved model.
_KINDS: dict[str, type] = {
    "learner": Learner,
    "tokenisation": Tokenisation,
    "cuts": Cuts,
    "encoder": Encoder,
    "column step": ColumnStep,
    "arc step": ArcStep,
    "parse step": ParseStep,
    "opinion step": OpinionStep,
    "parser": Parser,
    "opinion": ByOpinion,
    "gate": Gate,
    "mixture": Mixture,
    "regression": Regression,
    "vocabulary": KnownFeatures,
    "probe": Probe,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def learner_to_json(learner: Learner) -> dict[str, Any]:
    """Return a learner as plain data, with a checksum so that damage is refused."""
    parts = _encoded(learner, [])
    return {"checksum": _checksum(parts), "parts": parts}


def learner_from_json(saved: Any) -> Learner:
    """Return a saved learner. Damage is a KeyError, TypeError, ValueError or zlib.error."""
    if saved["checksum"] != _checksum(saved["parts"]):
        raise ValueError("'learner' does not match its checksum")
    learner = _decoded(saved["parts"], probes := list[Probe]())
    if not isinstance(learner, Learner):
        raise ValueError("'learner' has an impossible value")
    return replace(learner, has_probe=bool(probes))


def _checksum(parts: Any) -> int:
    return zlib.crc32(json.dumps(parts, sort_keys=True).encode())


def _encoded(value: Any, probes: list[Probe]) -> Any:
    """Return plain data. Several steps share a probe, which is written only the first time."""
    if isinstance(value, Probe):
        if value in probes:
            return {"kind": "same probe", "number": probes.index(value)}
        probes.append(value)
    if type(value) in _NAMES:
        own = {each.name: _encoded(getattr(value, each.name), probes) for each in fields(value)}
        return {"kind": _NAMES[type(value)], **own}
    if isinstance(value, np.ndarray):
        packed = base64.b64encode(zlib.compress(value.tobytes())).decode()
        return {"kind": "array", "type": value.dtype.str, "shape": [*value.shape], "data": packed}
    if isinstance(value, bytes):
        return {"kind": "bytes", "data": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        return {"kind": "table", "items": [[x, _encoded(y, probes)] for x, y in value.items()]}
    return [_encoded(each, probes) for each in value] if isinstance(value, list | tuple) else value


def _decoded(saved: Any, probes: list[Probe]) -> Any:
    """Undo `_encoded`. `probes` gathers those that were met so far."""
    if isinstance(saved, list):
        return tuple(_decoded(each, probes) for each in saved)
    if not isinstance(saved, dict):
        return saved
    if saved["kind"] == "same probe":
        return probes[saved["number"]]
    if saved["kind"] == "table":
        return {key: _decoded(value, probes) for key, value in saved["items"]}
    if saved["kind"] == "bytes":
        return base64.b64decode(saved["data"], validate=True)
    if saved["kind"] == "array":
        data = zlib.decompress(base64.b64decode(saved["data"], validate=True))
        return np.frombuffer(data, saved["type"]).reshape(saved["shape"])
    kind = _KINDS[saved["kind"]]
    names = [each.name for each in fields(kind) if each.name in saved]  # the rest have defaults
    value = kind(**{name: _decoded(saved[name], probes) for name in names})
    if isinstance(value, Probe):
        probes.append(value)
    return value
