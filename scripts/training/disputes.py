"""Examples of disputed tokens, sentence breaks, lemmas and features, with the gold's verdicts."""

from dataclasses import dataclass, field

import numpy as np

from depagg.arrays import first_maximum, logistic
from depagg.conll.column import FEATS, Column
from depagg.conll.table import Table
from depagg.evaluation.judge import universal_features
from depagg.merging.disputes import (
    COLUMN_NETWORKS,
    TrainedJudge,
    Voters,
    break_features,
    token_features,
    value_features,
)
from depagg.merging.networks import Features
from depagg.merging.tags import ColumnVote
from scripts.training.optimiser import Examples

_MOST_DISPUTES = 1500


@dataclass
class Recorder:
    """Settles each dispute as the merge's judge does, and keeps it as an example."""

    judge: TrainedJudge
    gold: Table
    gold_word: np.ndarray  # for each panel word, or -1
    random: np.random.Generator
    examples: dict[str, Examples] = field(default_factory=dict)

    def token_chances(self, panel, votes, token, rows, weights):
        features = token_features(panel, votes, token, rows, self._voters(weights))
        right = self.gold_word[panel.token_words[token[rows]]] >= 0
        self._note("tokens", features, rows, right, np.ones(len(rows), dtype=bool))
        return logistic(self.judge.weights.networks["tokens"](features))

    def are_breaks(self, panel, start, token, breaks, rows, weights):
        features = break_features(panel, start, token, breaks, rows, self._voters(weights))
        word = self.gold_word[panel.token_words[token[rows]]]
        self._note("breaks", features, rows, np.isin(word, self.gold.sentences), word >= 0)
        return self.judge.weights.networks["breaks"](features) > 0

    def best_values(self, vote: ColumnVote, weights):
        if vote.column not in COLUMN_NETWORKS:
            return self.judge.best_values(vote, weights)
        name, truths = COLUMN_NETWORKS[vote.column], self.gold.columns[vote.column]
        word, code, features = value_features(vote, self._voters(weights))
        gold_word = self.gold_word[vote.same[:, word]].max(axis=0)
        right = as_scored(vote.values(code), vote.column) == as_scored(
            truths[gold_word], vote.column
        )
        right &= (gold_word >= 0) & ~truths.blank.all()
        # Two values may differ only in features that are not scored.
        self._note(name, features, word, right, usable=np.bincount(word, right)[word] == 1)
        scores = self.judge.weights.networks[name](features)
        return code[first_maximum(word, scores, len(vote.winner))[vote.disputed]]

    def _voters(self, weights) -> Voters:
        return Voters(weights, self.judge.families)

    def _note(self, name: str, features: Features, dispute, right, usable) -> None:
        size = len(np.unique(dispute[usable]))
        rows = usable & (self.random.random(dispute.max() + 1) * size < _MOST_DISPUTES)[dispute]
        if rows.any():
            picked = {feature: values[rows] for feature, values in features.items()}
            self.examples[name] = Examples.of(picked, dispute[rows], right[rows])


def as_scored(values: Column, column: int) -> np.ndarray:
    """Return hashes of what the UD scorer compares."""
    return (values.map(universal_features) if column == FEATS else values).hashes
