"""Every method as a scorer of candidate arcs."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from depagg.aggregators.aggregator import Aggregator
from depagg.aggregators.families import Families
from depagg.arcs.candidates import Candidates
from depagg.arcs.confidence import confidence_log_odds
from depagg.arcs.decode import Decoded
from depagg.arcs.settings import PARSING, ParsingSettings
from depagg.arcs.support import Scores, weigh_support
from depagg.arrays import Floats


class Scorer(Protocol):
    @property
    def subtype_weights(self) -> Floats:
        """(K,) for the vote on a relation's subtype."""

    def score(self, candidates: Candidates) -> Scores: ...

    def log_odds(self, candidates: Candidates, scores: Scores, decoded: Decoded) -> Floats:
        """(N,) that each decoded arc is right."""


@dataclass(frozen=True)
class FamiliesScorer:
    families: Families
    usual_agreement: float
    settings: ParsingSettings = field(default=PARSING, kw_only=True)

    @property
    def subtype_weights(self) -> Floats:
        return self.families.weight[:, 0]

    def score(self, candidates: Candidates) -> Scores:
        return weigh_support(self.families, candidates, self.settings)

    def log_odds(self, candidates: Candidates, scores: Scores, decoded: Decoded) -> Floats:
        return confidence_log_odds(candidates, scores, decoded, self.families, self.usual_agreement)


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
