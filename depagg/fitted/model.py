"""Everything that is learned from a sample and needed to merge a block."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from depagg.aggregators.aggregator import Aggregator
from depagg.aggregators.families import Families
from depagg.arcs.offsets import Offsets
from depagg.arcs.scorers import FamiliesScorer, PaperScorer, Scorer
from depagg.arcs.types import ArcTypes
from depagg.arrays import Floats


@dataclass(frozen=True)
class Fitted:
    """Parsers are in an order set by their content, so the order of the inputs cannot matter."""

    names: tuple[str, ...]
    method: str
    # Every method's confidence comes from the families model, so that is always fitted.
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

    @property
    def aggregator(self) -> Aggregator:
        return self.paper_model or self.families

    @property
    def scorer(self) -> Scorer:
        if self.paper_model:
            return PaperScorer(self.families, self.usual_agreement, self.paper_model)
        return FamiliesScorer(self.families, self.usual_agreement)
