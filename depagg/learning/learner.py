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

from depagg.arrays import Singles, log_odds_of, sums
from depagg.conll.column import DEPREL, FORM, Column
from depagg.learning.analysis import Analysis, ScoredArcs
from depagg.learning.calibration import corrected
from depagg.learning.choices import (
    IMPOSSIBLE,
    Choices,
    column_choices,
    head_choices,
    relation_choices,
    rows_of,
    with_best_cells,
)
from depagg.learning.encoder import Encoder
from depagg.learning.probe import Probe
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.regression import KnownFeatures, Regression
from depagg.learning.tokens import Tokenisation
from depagg.ud.labels import base_relation

# Less likely heads and arcs are dropped, unless a parser has them.
_LEAST_HEAD, _LEAST_ARC = 0.01, 0.004
_FLOOR = 3e-4  # added to each chance that a source gives
_MOST_FOR_A_WORD = 0.999  # the sum of its arcs' chances


@dataclass(frozen=True)
class Mixture:
    """The say of the present odds, of each parser's vote and of each source, in one task.

    A *source* has `scores` for a grid of options, of which only differences within a group count.
    It is a regression, an encoder's probe, or a treebank's own mixture of those.
    """

    prior: float
    votes: Sequence[float]
    sources: Sequence["Regression | Probe | Mixture"]
    says: Sequence[float]

    def log_chances(self, choices: Choices) -> Singles:
        """(rows, classes) return each option's log-probability within its group."""
        return self.mixed(choices, [source.scores(choices) for source in self.sources])

    def mixed(self, choices: Choices, by_source: Sequence[Singles]) -> Singles:
        """Return each option's log-probability, given the sources' scores."""
        total = np.float32(self.prior) * choices.prior
        for options, say in zip(choices.votes, self.votes, strict=False):
            total.ravel()[options] += say
        for scores, say in zip(by_source, self.says, strict=True):
            total += np.float32(say) * scores
        total[choices.prior <= IMPOSSIBLE] = 10 * IMPOSSIBLE  # far below the possible options
        return choices.log_softmax(total)

    def scores(self, choices: Choices) -> Singles:
        """Return its scores as a source of another mixture."""
        return floored(self.log_chances(choices))

    def averaged(self) -> "Mixture":
        """Return it with the folds averaged, and without the sources that have no say."""
        kept = [at for at, say in enumerate(self.says) if say > 0]
        sources, says = [self.sources[at].averaged() for at in kept], [self.says[at] for at in kept]
        return replace(self, sources=sources, says=says)


def floored(log_chances: Singles) -> Singles:
    """Return log-probabilities with a floor, so that as a source's scores they rule nothing out."""
    scores: Singles = np.log(np.exp(log_chances) + np.float32(_FLOOR))
    return scores


@dataclass(frozen=True)
class ColumnStep:
    """Choose each word's UPOS, FEATS, lemma or subtype anew."""

    task: str
    classes: Sequence[str]
    mixture: Mixture

    def __call__(self, words: WordProperties) -> Analysis:
        choices = column_choices(self.task, words, self.classes, words.word)
        return with_best_cells(choices, self.mixture.log_chances(choices))

    def averaged(self) -> "ColumnStep":
        return replace(self, mixture=self.mixture.averaged())


@dataclass(frozen=True)
class ArcStep:
    """Score each word's arcs anew, as P(head) × P(relation | head)."""

    head_tags: Sequence[str] | None  # as for `head_choices`
    heads: Mixture
    relations: Mixture
    settled: float = 1.0  # a word whose arc is surer than this is left as it is
    task = "arc"

    def __call__(self, words: WordProperties) -> Analysis:
        is_settled = words.analysis.sureness > self.settled
        if is_settled.all():
            return words.analysis
        heads = head_choices(words, self.head_tags, np.flatnonzero(~is_settled))
        arcs = self.labelled(heads, self.heads.log_chances(heads))
        return words.analysis.with_arcs(arcs, is_settled)

    def labelled(self, heads: Choices, log_chances: Singles) -> ScoredArcs:
        """Return the likely arcs to these scored heads, each word's best, and every parser's."""
        words, by_head = heads.words, log_chances[:, 0]  # heads have one class
        is_likely = by_head > np.log(_LEAST_HEAD)
        is_likely[np.concatenate([heads.best(by_head), *heads.votes])] = True
        word, head = heads.word[is_likely], heads.head[is_likely]
        by_relation = self.relations.log_chances(relation_choices(words, word, head))
        chance = np.exp(by_head[is_likely, None] + by_relation)
        kept = chance > _LEAST_ARC
        kept[np.arange(len(kept)), by_relation.argmax(axis=1)] = True
        for voter in words.analysis.voters:
            row = rows_of((word, head), (words.word, voter.table.head), len(words.word))
            kept[row[row >= 0], voter.relation[row >= 0]] = True
        row, relation = np.nonzero(kept)
        return ScoredArcs(word[row], head[row], relation, chance[kept].astype(np.float64))

    def averaged(self) -> "ArcStep":
        return replace(self, heads=self.heads.averaged(), relations=self.relations.averaged())


Step = ColumnStep | ArcStep


def after_steps(steps: Sequence[Step], analysis: Analysis) -> Analysis:
    """Return an analysis as each step in turn revises it."""
    if steps:
        spelling = Spelling(analysis.columns[FORM])
        for step in steps:
            analysis = step(WordProperties(analysis, spelling))
    return analysis


@dataclass(frozen=True, eq=False)
class Learner:
    """What a model has learnt from annotation, whatever its method."""

    steps: Sequence[Step] = ()  # a treebank's, then those from the text's own annotation
    labels: Sequence[str] = ()  # as the annotation spells them
    tokenisation: Tokenisation = field(default_factory=Tokenisation)
    encoder: Encoder | None = None
    calibration: Sequence[float] = (0.0, 1.0)  # a shift and a slope on the best arc's log-odds
    # The rest is for reports.
    annotated_words: int = 0
    treebank_words: int = 0
    expected_gain: float | None = None  # in LAS, by cross-validation

    @property
    def relations(self) -> set[str]:
        return set(map(base_relation, self.labels))

    @property
    def before_decoding(self) -> list[Step]:
        return [step for step in self.steps if step.task != "subtype"]

    @property
    def after_decoding(self) -> list[Step]:
        """The steps for subtypes, which need each word's one relation, and its label in DEPREL."""
        return [step for step in self.steps if step.task == "subtype"]

    def revised(self, analysis: Analysis) -> Analysis:
        """Return the analysis with learnt tags, features and lemmas, and calibrated learnt arcs."""
        if self.encoder:
            analysis = self.encoder.encoded(analysis)
        analysis = after_steps(self.before_decoding, analysis)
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
    "encoder": Encoder,
    "column step": ColumnStep,
    "arc step": ArcStep,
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
    """Undo `_encoded`. `probes` gathers those that were met so far."""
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
