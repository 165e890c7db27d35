"""Everything that is learned from a sample and needed to merge a block."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from depagg.aggregators.aggregator import Aggregator
from depagg.aggregators.families import Families
from depagg.align.panel import Panel
from depagg.arcs.scorers import FamiliesScorer, PaperScorer, Scorer
from depagg.arcs.types import ArcTypes
from depagg.arrays import Floats
from depagg.learning.offsets import Offsets
from depagg.trained.judges import TrainedJudge
from depagg.trained.outlook import Outlook
from depagg.trained.scorer import TrainedFit, TrainedScorer

if TYPE_CHECKING:
    from depagg.learning.learner import Learner

_JUDGED_CHARACTERS = 4000


@dataclass(frozen=True)
class Fitted:
    """Parsers are in an order set by their content, so the order of the inputs cannot matter."""

    names: tuple[str, ...]
    method: str
    # The parsers' ratings and weights. The paper's methods take their confidence from it.
    families: Families
    paper_model: Aggregator | None
    arc_types: ArcTypes
    label_map: Mapping[str, str]
    token_weights: Floats  # (K,)
    break_weights: Floats  # (K,)
    column_weights: Floats  # (4, K) LEMMA, UPOS, XPOS, FEATS
    sent_id_fit: Floats  # (K,) the highest gives the sentence IDs
    one_root: bool  # whether the median input has one root in most sentences
    usual_agreement: float
    correction: Floats  # (2,) of the confidence
    # The rest is for reports.
    accuracy: Floats  # (K,)
    agreement: Floats  # (K, K)
    sample_words: int
    labelled_sentences: int
    roles: tuple[str, ...] = ()  # each parser's, if any has another scheme than the output
    offsets: Offsets = field(default_factory=Offsets)  # learnt from checked words
    trained: TrainedFit | None = None
    learner: "Learner | None" = None  # in place of the offsets, under the trained method
    outlook: Outlook | None = None  # saved only in version 3

    @property
    def aggregator(self) -> Aggregator:
        return self.paper_model or self.families

    def judge(self, panel: Panel) -> TrainedJudge | None:
        """Return the networks that settle disputes over tokens and columns, or None for the vote.

        Short texts give them too little to count, and they were not trained on converted files.
        """
        if not self.trained or self.paper_model or self.roles:
            return None
        is_long = panel.reference.size >= _JUDGED_CHARACTERS
        return TrainedJudge(self.trained.weights, self.families) if is_long else None

    @property
    def scorer(self) -> Scorer:
        if self.paper_model:
            return PaperScorer(
                self.families, self.usual_agreement, self.correction, self.paper_model
            )
        if self.trained:
            return TrainedScorer(self.families, self.trained)
        return FamiliesScorer(self.families, self.usual_agreement, self.correction)
