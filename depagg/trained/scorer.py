"""Score candidate arcs with the trained networks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families, hedged_weights
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.votes import Votes
from depagg.arcs.candidates import Candidates
from depagg.arcs.decode import Decoded
from depagg.arcs.scores import OpenScores, Scores
from depagg.arrays import Bools, Floats, Ints, log_odds_of, logistic, positive_on_grid, softmax
from depagg.trained.draft import Draft
from depagg.trained.network import LOGIT_LIMIT, Network, Table
from depagg.trained.proposals import Proposals
from depagg.trained.relatives import voices
from depagg.trained.text_features import VIEWS, TextFeatures
from depagg.trained.version2 import with_rules
from depagg.trained.vote_features import Standing, VoteFeatures
from depagg.trained.weights import Weights

_ONE_VOICE = 1.001
# The chance of an arc that nobody proposed, which only the need for a tree brings in.
_UNPROPOSED = 0.05


@dataclass(frozen=True)
class TrainedFit:
    """What the networks need to know of a panel, beside its ratings."""

    weights: Weights
    draft_weights: Floats  # (K,)
    certainty: float  # 0 for ratings made without labels, 1 for known ones
    is_ud: bool
    many_roots: bool
    root_bound: Bools  # (K,) the parser never gives the further roots that the scheme has
    level: float = 0.8  # the LAS that the panel leads one to expect; version 2 does not use it


class ArcFeatures:
    """A block's candidates as the networks see them, in a merge and in training alike."""

    def __init__(self, proposals: Proposals, typed: Votes, scorer: "TrainedScorer") -> None:
        families, fit = scorer
        proposals = proposals.sparing(fit.root_bound)
        self.draft = Draft.of(proposals, fit.draft_weights)
        kind = typed.kind[typed.candidate] if families.weight.shape[1] > 1 else 0
        weight = families.weight[typed.expert, kind]
        standing = Standing(families.accuracy, weight, families.share, fit.certainty, fit.level)
        self._text = TextFeatures(self.draft, proposals.words, fit.is_ud, fit.many_roots)
        self._votes = VoteFeatures(proposals, self.draft, standing)
        self._is_alone = families.share.sum() < _ONE_VOICE and not fit.weights.is_version_2

    @property
    def rows(self) -> dict[str, Ints]:
        """The candidates that each network scores, if it has any."""
        draft = self.draft
        rows = {"contested": draft.contested, "alone" if self._is_alone else "agreed": draft.agreed}
        return {network: each for network, each in rows.items() if len(each)}

    def of(self, network: str, views: Iterable[str]) -> Table:
        """Return the features of a network's rows, with these views of the text."""
        if network == "text":
            return self._text.of_contested(views)
        if network == "contested":
            return self._text.of_contested(views) | self._votes.of_contested()
        of_text = self._text.of_alone if network == "alone" else self._text.of_agreed
        return of_text(views) | self._votes.of_agreed()


class TrainedScorer(NamedTuple):
    families: Families
    fit: TrainedFit

    @property
    def subtype_weights(self) -> Floats:
        return self.families.weight[:, 0]

    def score(self, candidates: Candidates) -> OpenScores:
        return self.score_proposals(Proposals.of(candidates), candidates.votes)

    def score_proposals(self, proposals: Proposals, typed: Votes) -> OpenScores:
        """Return each candidate's log-odds against "nobody is right"."""
        block, weights = ArcFeatures(proposals, typed, self), self.fit.weights
        no_lift, logit = np.zeros((2, typed.n_candidates))
        for name, rows in block.rows.items():
            features = block.of(name, _views_of(weights.networks[name]))
            scores = weights.networks[name](features)
            if weights.is_version_2 and name == "contested":
                logit[rows] = with_rules(scores, features, typed, rows, self.families.share.sum())
            else:
                logit[rows] = scores.clip(-LOGIT_LIMIT, LOGIT_LIMIT)
        return OpenScores(block.draft.support, no_lift, softmax(logit, typed.item), logit)

    def score_by_text(self, candidates: Candidates) -> Floats:
        """Return (C,) scores from the text and the draft tree, whoever proposed the arcs."""
        block = ArcFeatures(Proposals.of(candidates), candidates.votes, self)
        scores, network = np.zeros(candidates.votes.n_candidates), self.fit.weights.networks["text"]
        if len(rows := block.draft.contested):
            scores[rows] = network(block.of("text", _views_of(network)))
        return scores

    def confidence(
        self, candidates: Candidates, scores: Scores, adapted: Scores, decoded: Decoded
    ) -> Floats:
        chance = np.append(adapted.chances(candidates.votes), _UNPROPOSED)[decoded.candidate]
        return logistic(log_odds_of(chance, 1e-6))


def draft_weights(agreement: Agreement, guess: Floats) -> Floats:
    """Return the parsers' (K,) weights in the draft.

    They lie halfway to one voice for each family, so that a wrong rating cannot confirm itself.
    """
    voice = voices(agreement)
    return positive_on_grid((hedged_weights(agreement, guess) + voice / voice.sum()) / 2)


def _views_of(network: Network) -> list[str]:
    """Return the views of the text that a network uses. No other is counted."""
    return [view for view in VIEWS if {f"won_{view}", f"rate_{view}"} & {*network.numbers}]
