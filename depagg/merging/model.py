"""All that a fit learns. model_file.py saves and reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from depagg.align.panel import Panel
from depagg.arrays import Bools, Floats
from depagg.conll.column import FEATS, UPOS
from depagg.learning.offsets import Offsets
from depagg.merging.arcs import ArcTypes
from depagg.merging.disputes import TrainedJudge
from depagg.merging.outlook import Outlook
from depagg.merging.scorers import FamiliesScorer, NoScorer, PaperScorer, Scorer
from depagg.merging.trained import TrainedFit, TrainedScorer
from depagg.ud.schemes import FOREIGN, ONLY_WORDS
from depagg.votes.counting import Aggregator
from depagg.votes.families import Families

if TYPE_CHECKING:
    from depagg.learning.learner import Learner
    from depagg.merging.joining import Joining

_JUDGED_CHARACTERS = 4000  # the least text on which `Fitted.judge` is used
# On fewer words, different parsers may well write the same, and each keeps its vote.
TELLING_WORDS = 200


@dataclass(frozen=True)
class Fitted:
    """Everything that is learnt from a sample and needed to merge a block.

    Parsers are in an order set by their content, so the order of the inputs cannot matter.
    """

    names: tuple[str, ...]
    method: str
    # The parsers' ratings and weights. The paper's methods take their confidence from it.
    families: Families
    paper_model: Aggregator | None
    trained: TrainedFit | None
    arc_types: ArcTypes
    label_map: Mapping[str, str]
    roles: tuple[str, ...]  # each parser's, if any has another scheme than the output
    token_weights: Floats  # (K,)
    break_weights: Floats  # (K,)
    column_weights: Floats  # (4, K) LEMMA, UPOS, XPOS, FEATS
    sent_id_fit: Floats  # (K,) the highest gives the sentence IDs
    one_root: bool  # whether the median input has one root in most sentences
    usual_agreement: float  # how often the best parser agrees with those that judge it
    correction: Floats  # (2,) a shift and a slope on the confidence; only older fits moved it
    # For reports.
    accuracy: Floats  # (K,)
    agreement: Floats  # (K, K)
    sample_words: int
    labelled_sentences: int
    outlook: Outlook | None = None  # under the trained method
    builtin: "Joining | None" = None  # under --builtin
    # What annotation has taught. Only older files have offsets.
    learner: "Learner | None" = None
    offsets: Offsets = field(default_factory=Offsets)
    # The kinds of fault that the annotation has, which may stay. None if an older file does not
    # say, and then any may.
    taught_faults: tuple[str, ...] | None = ()

    @property
    def has_parsers(self) -> bool:
        """If not, its one input gives the words, and every arc comes from what was learnt."""
        return ONLY_WORDS not in self.roles

    @property
    def parser_names(self) -> tuple[str, ...]:
        return self.names if self.has_parsers else ()

    @property
    def aggregator(self) -> Aggregator:
        return self.paper_model or self.families

    @property
    def builtin_name(self) -> str:
        """What reports call the built-in parser: `builtin`, unless an input has that name."""
        name = "builtin"
        while name in self.names:
            name = f"--{name}"
        return name

    def copies(self, panel: Panel) -> Bools:
        """(K,) mark the voters with an earlier one's arcs in the sample, and its tags here."""
        is_copy = np.zeros(panel.n_voters, dtype=bool)
        if self.sample_words >= TELLING_WORDS and not self.paper_model:
            for later, earlier in np.argwhere(np.tril(self.agreement == 1, -1)):
                one, other = panel.voters[later].columns, panel.voters[earlier].columns
                is_copy[later] |= all(
                    np.array_equal(one[column].hashes, other[column].hashes)
                    for column in (UPOS, FEATS)
                )
        return is_copy

    def judge(self, panel: Panel) -> TrainedJudge | None:
        """Return the networks that settle disputes over tokens and columns, or None for the vote.

        Short texts give them too little to count, and they were not trained on foreign schemes.
        """
        if not self.trained or self.paper_model or FOREIGN in self.roles:
            return None
        is_long = panel.reference.size >= _JUDGED_CHARACTERS
        return TrainedJudge(self.trained.weights, self.families) if is_long else None

    @property
    def scorer(self) -> Scorer:
        if not self.has_parsers:
            return NoScorer()
        if self.paper_model:
            return PaperScorer(
                self.families, self.usual_agreement, self.correction, self.paper_model
            )
        if self.trained:
            return TrainedScorer(self.families, self.trained)
        return FamiliesScorer(self.families, self.usual_agreement, self.correction)
