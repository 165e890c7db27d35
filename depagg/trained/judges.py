"""Settle disputes over tokens, sentence breaks, lemmas and features with the trained networks."""

from typing import NamedTuple

from depagg.aggregators.families import Families
from depagg.aggregators.votes import Votes
from depagg.align.panel import Panel
from depagg.arrays import Bools, Floats, Ints, logistic
from depagg.columns.tags import ColumnVote
from depagg.conll.parse import FEATS, LEMMA
from depagg.trained.column_features import options_of
from depagg.trained.disputes import Voters
from depagg.trained.network import Features
from depagg.trained.segment_features import break_features, token_features
from depagg.trained.version2 import SEGMENTATION_PULL
from depagg.trained.weights import Weights

COLUMN_NETWORKS = {LEMMA: "lemmas", FEATS: "feats"}


class TrainedJudge(NamedTuple):
    weights: Weights
    families: Families

    def token_chances(
        self, panel: Panel, votes: Votes, token: Ints, rows: Ints, weights: Floats
    ) -> Floats:
        """Return the chance that each disputed token is right."""
        features = token_features(panel, votes, token, rows, Voters(weights, self.families))
        return logistic(self._log_odds("tokens", features))

    def are_breaks(
        self, panel: Panel, start: Ints, token: Ints, breaks: Bools, rows: Ints, weights: Floats
    ) -> Bools:
        """Decide which of the disputed places begin a sentence."""
        features = break_features(panel, start, token, breaks, rows, Voters(weights, self.families))
        return self._log_odds("breaks", features) > 0

    def sources(self, vote: ColumnVote, weights: Floats) -> Ints:
        """Return, for each disputed word, a panel word with the value that it should have."""
        if vote.column not in COLUMN_NETWORKS:
            return vote.source[vote.disputed]
        options = options_of(vote, Voters(weights, self.families))
        return options.best(self.weights.networks[COLUMN_NETWORKS[vote.column]](options.features))

    def _log_odds(self, network: str, features: Features) -> Floats:
        odds = self.weights.networks[network](features)
        if self.weights.is_version_2:
            odds += SEGMENTATION_PULL * features["odds_weighted"]
        return odds
