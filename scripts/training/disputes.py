"""Examples of disputed tokens, sentence breaks, lemmas and features, with the gold's verdicts."""

from dataclasses import dataclass, field

import numpy as np

from depagg.columns.tags import ColumnVote
from depagg.conll.parse import FEATS, Parse
from depagg.conll.spans import Spans
from depagg.trained.column_features import options_of
from depagg.trained.disputes import Voters
from depagg.trained.judges import COLUMN_NETWORKS, TrainedJudge
from depagg.trained.network import Features
from depagg.trained.segment_features import break_features, token_features
from depagg.ud import labels as ud
from scripts.training.optimiser import Examples

_MOST_DISPUTES = 1500


@dataclass
class Recorder:
    """Notes each dispute, and passes it on to the merge's judge."""

    judge: TrainedJudge
    gold: Parse
    gold_word: np.ndarray  # for each panel word, or -1
    random: np.random.Generator
    examples: dict[str, Examples] = field(default_factory=dict)

    def token_chances(self, panel, votes, token, rows, weights):
        features = token_features(panel, votes, token, rows, self._voters(weights))
        right = self.gold_word[panel.token_words[token[rows]]] >= 0
        self._note("tokens", features, rows, right, np.ones(len(rows), dtype=bool))
        return self.judge.token_chances(panel, votes, token, rows, weights)

    def are_breaks(self, panel, start, token, breaks, rows, weights):
        features = break_features(panel, start, token, breaks, rows, self._voters(weights))
        word = self.gold_word[panel.token_words[token[rows]]]
        self._note("breaks", features, rows, np.isin(word, self.gold.sentences), word >= 0)
        return self.judge.are_breaks(panel, start, token, breaks, rows, weights)

    def sources(self, vote: ColumnVote, weights):
        if vote.column in COLUMN_NETWORKS:
            options = options_of(vote, self._voters(weights))
            truths, word = self.gold.columns[vote.column], self.gold_word[vote.source[options.word]]
            values = _scored(vote.values[options.source], vote.column)
            right = (values == _scored(truths[word], vote.column)) & (word >= 0)
            right &= ~truths.blank.all()
            # Two values may differ only in features that are not scored.
            telling = np.bincount(options.word, right)[options.word] == 1
            self._note(COLUMN_NETWORKS[vote.column], options.features, options.word, right, telling)
        return self.judge.sources(vote, weights)

    def _voters(self, weights) -> Voters:
        return Voters(weights, self.judge.families)

    def _note(self, name: str, features: Features, dispute, right, usable) -> None:
        size = len(np.unique(dispute[usable]))
        rows = usable & (self.random.random(dispute.max() + 1) * size < _MOST_DISPUTES)[dispute]
        if rows.any():
            picked = {feature: values[rows] for feature, values in features.items()}
            self.examples[name] = Examples.of(picked, dispute[rows], right[rows])


def _scored(values: Spans, column: int) -> np.ndarray:
    """Hashes of what the UD scorer compares."""
    if column != FEATS:
        return values.hashes
    bundles, which = values.distinct()
    universal = (
        "|".join(sorted(x for x in bundle.split("|") if x.partition("=")[0] in ud.FEATURES))
        for bundle in bundles
    )
    return Spans.of(bundle.encode() for bundle in universal).hashes[which]
