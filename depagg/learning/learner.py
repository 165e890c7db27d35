"""All that annotation has taught, and how it changes what a merge believes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from depagg.arcs.confidence import confidence
from depagg.arrays import log_odds_of, sums
from depagg.conll.parse import FORM
from depagg.learning.analysis import Analysis
from depagg.learning.encoder import Encoder
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.steps import Step
from depagg.learning.tokens import Tokenisation
from depagg.ud.labels import base_relation

_MOST = 0.999


@dataclass(frozen=True, eq=False)
class Learner:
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

    def analysed(self, analysis: Analysis) -> Analysis:
        """Return the analysis with its tags, features, lemmas and scored arcs revised by the steps.

        The arcs' chances are then calibrated. Subtypes wait for `subtyped`, after decoding.
        """
        if self.encoder and analysis.vectors is None:
            analysis = self.encoder.encoded(analysis)
        analysis = _after([step for step in self.steps if step.task != "subtype"], analysis)
        arcs, sure = analysis.arcs, np.maximum(analysis.sureness, 1e-9)
        wanted = confidence(log_odds_of(sure, 1e-4), np.array(self.calibration))
        total = np.maximum(sums(arcs.word, arcs.chance, analysis.n_words), 1e-9)
        factor = np.minimum(wanted / sure, _MOST / total)
        return replace(analysis, arcs=arcs._replace(chance=arcs.chance * factor[arcs.word]))

    def subtyped(self, analysis: Analysis) -> Analysis:
        """Return an analysis of decoded trees with learnt subtypes in its labels."""
        return _after([step for step in self.steps if step.task == "subtype"], analysis)


def _after(steps: Sequence[Step], analysis: Analysis) -> Analysis:
    if not steps:
        return analysis
    spelling = Spelling(analysis.columns[FORM])
    for step in steps:
        analysis = step(WordProperties(analysis, spelling))
    return analysis
