"""Examples of disputed tokens, sentence breaks, lemmas and features, with the gold's verdicts."""

from dataclasses import dataclass, field

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import segment
from depagg.align.words import Alignment
from depagg.columns.tags import ColumnVote, vote_columns
from depagg.conll.parse import FEATS, Parse
from depagg.conll.spans import Spans
from depagg.evaluation.matching import match_words
from depagg.fitted.model import Fitted
from depagg.trained.column_features import options_of
from depagg.trained.disputes import Voters
from depagg.trained.judges import COLUMN_NETWORKS
from depagg.trained.network import Features
from depagg.trained.segment_features import break_features, token_features
from depagg.ud import labels as ud
from scripts.training.optimiser import Examples

_MOST_DISPUTES = 1500


def disputes_of(alignment: Alignment, model: Fitted, gold: Parse, seed: int) -> dict[str, Examples]:
    panel = alignment.panel
    recorder = _Recorder(model, gold, _gold_words(panel, gold), np.random.default_rng(seed))
    segment(panel, model.token_weights, model.break_weights, recorder)
    vote_columns(alignment, model.column_weights, None, recorder)
    return recorder.examples


def _gold_words(panel: Panel, gold: Parse) -> np.ndarray:
    """For each panel word, the gold word that it is, or -1."""
    gold_word = np.full(panel.word_bounds[-1], -1)
    for parse, shift in zip(panel.parses, panel.word_bounds, strict=False):
        ours = match_words(gold, parse).system_word
        gold_word[ours[ours >= 0] + shift] = np.flatnonzero(ours >= 0)
    return gold_word


@dataclass
class _Recorder:
    """A judge that notes each dispute, and leaves it to the vote."""

    model: Fitted
    gold: Parse
    gold_word: np.ndarray
    random: np.random.Generator
    examples: dict[str, Examples] = field(default_factory=dict)

    def token_chances(self, panel, votes, token, rows, weights):
        features = token_features(panel, votes, token, rows, self._voters(weights))
        right = self.gold_word[panel.token_words[token[rows]]] >= 0
        self._note("tokens", features, rows, right, np.ones(len(rows), dtype=bool))
        return features["weighted"] / 4

    def are_breaks(self, panel, start, token, breaks, rows, weights):
        features = break_features(panel, start, token, breaks, rows, self._voters(weights))
        word = self.gold_word[panel.token_words[token[rows]]]
        self._note("breaks", features, rows, np.isin(word, self.gold.sentences), word >= 0)
        return features["weighted"] >= 2

    def sources(self, vote: ColumnVote, weights):
        if vote.column in COLUMN_NETWORKS:
            options, truths = (
                options_of(vote, self._voters(weights)),
                self.gold.columns[vote.column],
            )
            word = self.gold_word[vote.source[options.word]]
            ours, truth = (
                _scored(x, vote.column) for x in (vote.values[options.source], truths[word])
            )
            right = (ours == truth) & (word >= 0) & ~truths.blank.all()
            # Two values may differ only in features that are not scored.
            telling = np.bincount(options.word, right)[options.word] == 1
            self._note(COLUMN_NETWORKS[vote.column], options.features, options.word, right, telling)
        return vote.source[vote.disputed]

    def _voters(self, weights) -> Voters:
        return Voters(weights, self.model.families)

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
