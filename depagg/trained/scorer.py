"""Score candidate arcs with the trained networks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families, hedged_weights, sample_trust
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.votes import Votes
from depagg.arcs.candidates import Candidates
from depagg.arcs.converted import with_handicap
from depagg.arcs.decode import Decoded
from depagg.arcs.scores import OpenScores, Scores
from depagg.arrays import (
    Bools,
    Floats,
    Ints,
    log_odds_of,
    logistic,
    positive_on_grid,
    softmax,
    sums,
)
from depagg.trained.draft import Draft
from depagg.trained.proposals import Proposals
from depagg.trained.relatives import voices
from depagg.trained.text_features import TextFeatures
from depagg.trained.vote_features import Standing, VoteFeatures
from depagg.trained.weights import Weights

_LOGIT_LIMIT = 12.0
_SHORT_TEXT_PULL = 2.0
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


class TrainedScorer(NamedTuple):
    families: Families
    fit: TrainedFit

    @property
    def subtype_weights(self) -> Floats:
        return self.families.weight[:, 0]

    def score(self, candidates: Candidates) -> Scores:
        scores = self.score_proposals(Proposals.of(candidates), candidates.votes)
        panel = candidates.alignment.panel
        return with_handicap(scores, candidates.votes, panel, self.fit.certainty)

    def score_proposals(self, proposals: Proposals, typed: Votes) -> OpenScores:
        barred = proposals.barred_from_roots(self.fit.root_bound)
        proposals = proposals.sparing(self.fit.root_bound)
        fit, networks = self.fit, self.fit.weights.networks
        draft = Draft.of(proposals, fit.draft_weights)
        no_lift, logit = np.zeros((2, typed.n_candidates))
        if not typed.n_candidates:
            return OpenScores(draft.support, no_lift, logit, logit)
        text = TextFeatures(draft, proposals.words, fit.is_ud, fit.many_roots)
        votes = VoteFeatures(proposals, draft, standing(self.families, typed, fit.certainty))
        logit[draft.agreed] = networks["agreed"](text.of_agreed() | votes.of_agreed())
        if len(rows := draft.contested):
            features = text.of_contested() | votes.of_contested()
            logit[rows] = networks["contested"](features)
            # With many voices the text mostly echoes the majority, and on a few words it says
            # nothing. Then the vote decides more of the choice.
            pull = max(1 - 2 / self.families.share.sum(), 0)
            pull += _SHORT_TEXT_PULL * (1 - sample_trust(typed.n_items))
            leaning = (logit[rows] + pull * features["log_weighted"]) / (1 + min(pull, 1) / 2)
            if barred.any():
                has_a_free_vote = (
                    sums(typed.candidate, ~barred[typed.expert, typed.vote_item], 0) > 0
                )
                leaning[~has_a_free_vote[rows]] = -_LOGIT_LIMIT
            logit[rows] = _reshared(logit[rows], leaning, typed.item[rows])
        logit = logit.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)
        return OpenScores(draft.support, no_lift, softmax(logit, typed.item), logit)

    def score_by_text(self, candidates: Candidates) -> Floats:
        """Return (C,) scores from the text and the draft tree, whoever proposed the arcs."""
        proposals = Proposals.of(candidates).sparing(self.fit.root_bound)
        draft = Draft.of(proposals, self.fit.draft_weights)
        scores = np.zeros(candidates.votes.n_candidates)
        if len(draft.contested):
            text = TextFeatures(draft, proposals.words, self.fit.is_ud, self.fit.many_roots)
            scores[draft.contested] = self.fit.weights.networks["text"](text.of_contested())
        return scores

    def confidence(
        self, candidates: Candidates, scores: Scores, adapted: Scores, decoded: Decoded
    ) -> Floats:
        chance = np.append(adapted.chances(candidates.votes), _UNPROPOSED)[decoded.candidate]
        return logistic(log_odds_of(chance, 1e-6))


def standing(families: Families, typed: Votes, certainty: float) -> Standing:
    """Return the ratings and the weight of each vote, as the features take them."""
    kind = typed.kind[typed.candidate] if families.weight.shape[1] > 1 else 0
    weight = families.weight[typed.expert, kind]
    return Standing(families.accuracy, weight, families.share, certainty)


def draft_weights(agreement: Agreement, guess: Floats) -> Floats:
    """Return the parsers' (K,) weights in the draft.

    They lie halfway to one voice for each family, so that a wrong rating cannot confirm itself.
    """
    voice = voices(agreement)
    return positive_on_grid((hedged_weights(agreement, guess) + voice / voice.sum()) / 2)


def _reshared(logit: Floats, leaning: Floats, word: Ints) -> Floats:
    """Return logits that keep the chance of "nobody is right", and share the rest by `leaning`."""
    somebody = np.bincount(word, np.exp(logit.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)))[word]
    logits: Floats = np.log(somebody * softmax(leaning, word, _LOGIT_LIMIT))
    return logits
