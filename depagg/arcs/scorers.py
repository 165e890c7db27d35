"""Every method as a scorer of candidate arcs."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from depagg.aggregators.aggregator import Aggregator
from depagg.aggregators.families import Families
from depagg.arcs.candidates import Candidates
from depagg.arcs.confidence import confidence, confidence_log_odds
from depagg.arcs.decode import Decoded
from depagg.arcs.scores import Scores
from depagg.arcs.settings import PARSING, ParsingSettings
from depagg.arcs.support import weigh_support
from depagg.arrays import Floats


class Scorer(Protocol):
    @property
    def subtype_weights(self) -> Floats:
        """(K,) for the vote on a relation's subtype."""

    def score(self, candidates: Candidates) -> Scores:
        """Return the scores of a block's candidates."""

    def confidence(
        self, candidates: Candidates, scores: Scores, adapted: Scores, decoded: Decoded
    ) -> Floats:
        """Return the (N,) chance that each decoded arc is right.

        `scores` are this scorer's own, and `adapted` is what annotation has made of them.
        """


@dataclass(frozen=True)
class FamiliesScorer:
    families: Families
    usual_agreement: float
    correction: Floats  # (2,) a shift and a slope on the log-odds of the confidence
    settings: ParsingSettings = field(default=PARSING, kw_only=True)

    @property
    def subtype_weights(self) -> Floats:
        return self.families.weight[:, 0]

    def score(self, candidates: Candidates) -> Scores:
        return weigh_support(self.families, candidates, self.settings)

    def confidence(
        self, candidates: Candidates, scores: Scores, adapted: Scores, decoded: Decoded
    ) -> Floats:
        odds = confidence_log_odds(candidates, scores, decoded, self.families, self.usual_agreement)
        sureness = confidence(odds, self.correction)
        if adapted is scores:
            return sureness
        # The regression does not see offsets, which moved the odds among the candidates.
        old, new = (np.append(s.probability, 0.0)[decoded.candidate] for s in (scores, adapted))
        somebody_right = np.minimum(sureness / np.maximum(old, 1e-9), 1)
        moved: Floats = sureness + somebody_right * (new - old)
        return moved.clip(0, np.maximum(sureness, 0.99))


@dataclass(frozen=True)
class PaperScorer(FamiliesScorer):
    """One of the paper's models chooses. Its posterior is too sure to serve as a confidence."""

    model: Aggregator

    @property
    def subtype_weights(self) -> Floats:
        return np.ones(len(self.model.accuracy))

    def score(self, candidates: Candidates) -> Scores:
        posterior = self.model.posterior(candidates.votes)
        return replace(super().score(candidates), probability=posterior)
