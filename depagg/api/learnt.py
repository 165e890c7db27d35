"""What a report says was learnt from annotation."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from depagg.running.tally import Change

if TYPE_CHECKING:
    from depagg.learning.learner import Learner

_SHOWN_CHANGES = 8  # for each column


@dataclass(frozen=True)
class LearntChange:
    """One kind of change, against the merge without annotation."""

    column: str  # HEAD, DEPREL, UPOS, FEATS, LEMMA, or FORM for tokens
    old: str  # for HEAD, the relation to the old head
    new: str
    words: int


@dataclass(frozen=True)
class LearningReport:
    annotated_words: int
    treebank_words: int
    encoder: str | None
    expected_gain: float | None  # in LAS, by cross-validation; None with only a treebank
    changes: tuple[LearntChange, ...] = ()  # the commonest first; only from `merge`

    @classmethod
    def of(cls, learner: "Learner | None", changes: Counter[Change]) -> "LearningReport | None":
        if learner is None:
            return None
        shown, per_column = [], Counter[str]()
        for change, words in sorted(changes.items(), key=lambda pair: (-pair[1], pair[0])):
            per_column[change[0]] += 1
            if per_column[change[0]] <= _SHOWN_CHANGES:
                shown.append(LearntChange(*change, words))
        sizes = learner.annotated_words, learner.treebank_words
        encoder = learner.encoder.name if learner.encoder else None
        return cls(*sizes, encoder, learner.expected_gain, tuple(shown))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"changes": list(map(asdict, self.changes))}
