"""What a scorer of candidate arcs is, and those of `families` and of the paper's methods."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from depagg.arrays import Floats, any_in_runs, log_odds_of, softmax, sums, take_or
from depagg.conll.trees import ROOT
from depagg.learning.calibration import corrected
from depagg.merging.candidates import Candidates
from depagg.merging.decode import Decoded
from depagg.merging.recurrence import candidate_lifts
from depagg.votes.counting import Aggregator, Votes
from depagg.votes.families import Families, normalised, sample_trust

INEXACT_TRUST = 0.25  # an arc made for other tokens than the merged ones is only a hint
ONE_VOICE = 1.001  # voices that add up to less are one parser's, or those of its copies
UNPROPOSED = 0.05  # the chance of an arc that only the need for a tree brings in
_TEXT_WEIGHT = 0.1  # of the text's evidence, beside the votes
_ROOT_LENGTH = 3  # short arcs are likelier than long ones; one to the root is this long


@dataclass(frozen=True)
class Scores:
    """Scores that share out each word among its candidates, as if one of them must be right."""

    support: Floats  # (C,) the share of the word's weight
    lift: Floats  # (C,) what the text and the tree say, apart from the votes
    probability: Floats  # (C,) of being right, if any candidate of the word is

    def chances(self, votes: Votes) -> Floats:
        """Return the (C,) chance that each candidate is right, as far as the scorer can tell."""
        return self.probability

    def any_right(self, votes: Votes) -> Floats:
        """Return the (N,) chance that some candidate of a word is right."""
        return np.full(votes.n_items, 0.5)  # these scores cannot tell


@dataclass(frozen=True)
class OpenScores(Scores):
    """Scores that also leave a chance to "nobody is right"."""

    against_nobody: Floats  # (C,) log-odds

    def chances(self, votes: Votes) -> Floats:
        return softmax(self.against_nobody, votes.item, nobody_odds=1.0)

    def any_right(self, votes: Votes) -> Floats:
        return votes.per_item(self.chances(votes))


class Scorer(Protocol):
    @property
    def subtype_weights(self) -> Floats:
        """(K,) for the vote on a relation's subtype."""

    def score(self, candidates: Candidates) -> Scores:
        """Return the scores of a block's candidates."""

    def confidence(self, candidates: Candidates, scores: Scores, decoded: Decoded) -> Floats:
        """Return the (N,) chance that the UD scorer counts each decoded arc right."""


class NoScorer:
    """For words without a parser, which have no candidates until something learnt gives some."""

    subtype_weights = np.ones(1)

    def score(self, candidates: Candidates) -> Scores:
        return OpenScores(*np.zeros((4, 0)))

    def confidence(self, candidates: Candidates, scores: Scores, decoded: Decoded) -> Floats:
        return np.zeros(candidates.arcs.n_words)


def vote_trust(candidates: Candidates) -> Floats:
    """(V,) how far each vote counts."""
    votes = candidates.votes
    if candidates.exact.all():
        return np.ones(len(votes.expert))
    return np.where(candidates.exact[votes.expert, votes.vote_item], 1, INEXACT_TRUST)


@dataclass(frozen=True)
class FamiliesScorer:
    """Weighted support, times a base distribution from the text."""

    families: Families
    usual_agreement: float  # how often the best parser agrees with its judges
    correction: Floats  # (2,) a shift and a slope on the log-odds of the confidence

    @property
    def subtype_weights(self) -> Floats:
        return self.families.weight[:, 0]

    def score(self, candidates: Candidates) -> Scores:
        arcs, votes, head = candidates.arcs, candidates.votes, candidates.arcs.candidate_head
        trust = None if candidates.exact.all() else vote_trust(candidates)
        support = self.families.support(votes, trust)
        lift = candidate_lifts(arcs, candidates.words, votes.best(support))
        lift *= sample_trust(arcs.n_words)
        length = np.where(head == ROOT, _ROOT_LENGTH, np.abs(head - votes.item))
        base = np.exp(_TEXT_WEIGHT * (lift - np.log(length)))
        return Scores(support, lift, normalised(votes, support, base))

    def confidence(self, candidates: Candidates, scores: Scores, decoded: Decoded) -> Floats:
        """(N,) a logistic regression, with fixed coefficients, on each decoded arc's support.

        A posterior cannot see the words on which all parsers agree and are wrong. How much they
        disagree on words like it, and on the text as a whole, can.
        """
        arcs, share = candidates.arcs, self.families.share
        support = take_or(scores.support, decoded.candidate, 0.0)
        lift = take_or(scores.lift, decoded.candidate, 0.0)
        has_sentence = any_in_runs(candidates.has_word, arcs.sentences)  # (K, S)
        voices = np.maximum(share @ has_sentence, 1e-3)[arcs.word_sentence]
        has_arc = (
            candidates.exact & (arcs.head == decoded.head) & (arcs.relation == decoded.relation)
        )
        backers = share @ has_arc
        consensus = backers / voices
        # The mean consensus on each relation, smoothed by two words of the overall mean.
        on_relation = sums(decoded.relation, consensus, n_groups=0) + 2 * consensus.mean()
        on_relation /= np.bincount(decoded.relation) + 2
        tokenised_otherwise = 1 - (share @ candidates.has_word / voices).mean()
        log_odds = (
            -1.12
            + 2.24 * support
            + 0.12 * log_odds_of(support, 0.02) * log_odds_of(np.array(self.usual_agreement), 0.05)
            + 0.23 * log_odds_of((backers + 0.25) / (voices + 0.5), 0.02)
            - 2.58 / np.maximum(voices, 2)
            + 0.10 * np.clip(lift, -10, 10)
            + 0.31 * log_odds_of(on_relation, 0.05)[decoded.relation]
            - 0.20 * np.log(np.diff(arcs.sentences))[arcs.word_sentence]
            - 4.36 * min(tokenised_otherwise, 0.15)
        )
        if len(lone := np.flatnonzero(voices < ONE_VOICE)):
            # Only one parser has these words' sentences, and agreeing with oneself shows nothing.
            # There, it is at most as good as it is elsewhere.
            of_sentence = (share * self.families.accuracy) @ has_sentence
            accuracy = of_sentence[arcs.word_sentence[lone]] / voices[lone]
            lead = np.clip(lift[lone] - lift.mean(), -10, 10)
            log_odds[lone] = np.minimum(log_odds[lone], log_odds_of(accuracy, 0.02) + 0.10 * lead)
        return corrected(log_odds, self.correction)


@dataclass(frozen=True)
class PaperScorer(FamiliesScorer):
    """One of the paper's models chooses. Its posterior is too sure to serve as a confidence."""

    model: Aggregator

    @property
    def subtype_weights(self) -> Floats:
        return np.ones(len(self.model.accuracy))

    def score(self, candidates: Candidates) -> Scores:
        posterior = self.model.posterior(candidates.votes)
        return replace(super().score(candidates), probability=posterior)
