"""The default method: networks score each candidate arc by its votes and by the text.

The factors and offsets on features only bring them to a similar scale.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from depagg.arrays import (
    Bools,
    Floats,
    Ints,
    any_in_runs,
    first_maximum,
    log_odds_of,
    numbered,
    run_starts,
    softmax,
    sums,
    take_or,
)
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.candidates import Candidates
from depagg.merging.decode import Decoded
from depagg.merging.networks import Features, Network, Weights
from depagg.merging.scorers import ONE_VOICE, UNPROPOSED, OpenScores, Scores
from depagg.merging.text_features import VIEWS, Draft, TextFeatures
from depagg.votes.families import Families, sample_trust

_LOGIT_LIMIT = 12.0
# A parser that lags the best by this much keeps 1/e of its voice.
_TEMPERATURES = {"peaked": 0.02, "flat": 0.08}
_BY_FEWNESS = ("log_weighted", "weighted", "flat", "peaked", "even", "lag")
_FEW_WORDS = 6  # a mean over fewer is drawn most of the way to the usual


@dataclass(frozen=True)
class TrainedFit:
    """What the networks need to know of a panel, beside its ratings."""

    weights: Weights
    draft_weights: Floats  # (K,)
    certainty: float  # 0 for ratings made without labels, 1 for known ones
    is_ud: bool
    many_roots: bool
    root_bound: Bools  # (K,) the parser never gives the further roots that the scheme has
    level: float  # the LAS that the panel leads one to expect


class TrainedScorer(NamedTuple):
    families: Families
    fit: TrainedFit

    @property
    def subtype_weights(self) -> Floats:
        return self.families.weight[:, 0]

    def score(self, candidates: Candidates) -> OpenScores:
        """Return each candidate's log-odds against "nobody is right"."""
        features, votes = ArcFeatures(candidates, self), candidates.votes
        no_lift, logit = np.zeros(votes.n_candidates), np.zeros(votes.n_candidates)
        for name, rows in features.rows.items():
            network = self.fit.weights.networks[name]
            logit[rows] = network(features.of(name, _views_of(network)))
        logit = logit.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)
        return OpenScores(features.draft.support, no_lift, softmax(logit, votes.item), logit)

    def score_by_text(self, candidates: Candidates) -> Floats:
        """Return (C,) scores from the text and the draft tree, or 0 for an arc with no rival."""
        features, network = ArcFeatures(candidates, self), self.fit.weights.networks["text"]
        scores = np.zeros(candidates.votes.n_candidates)
        if len(rows := features.draft.contested):
            scores[rows] = network(features.of("text", _views_of(network)))
        return scores

    def confidence(self, candidates: Candidates, scores: Scores, decoded: Decoded) -> Floats:
        """Return the (N,) chance of each decoded arc."""
        chance = take_or(scores.chances(candidates.votes), decoded.candidate, UNPROPOSED)
        return chance.clip(1e-6, 1 - 1e-6)


def _views_of(network: Network) -> list[str]:
    """Return the views of the text that a network uses. No other is counted."""
    return [view for view in VIEWS if {f"won_{view}", f"rate_{view}"} & {*network.numbers}]


class ArcFeatures:
    """A block's candidates as the networks see them, in a merge and in training alike.

    Four networks score arcs:
    - "contested": candidates that have rivals, by the votes and the text;
    - "text": the same candidates, by the text only;
    - "agreed": a word's only candidate, in a panel of several voices;
    - "alone": the same in a panel of one voice, where the text must say more.
    """

    def __init__(self, candidates: Candidates, scorer: TrainedScorer) -> None:
        families, fit = scorer
        candidates = candidates.sparing(fit.root_bound)
        self.draft = Draft.of(candidates, fit.draft_weights)
        self._text = TextFeatures(self.draft, candidates.words, fit.is_ud, fit.many_roots)
        self._votes = VoteFeatures(candidates, self.draft, families, fit.certainty, fit.level)
        self._has_one_voice = families.share.sum() < ONE_VOICE

    @property
    def rows(self) -> dict[str, Ints]:
        """The candidates that each network scores in a merge, if it has any."""
        for_agreed = "alone" if self._has_one_voice else "agreed"
        rows = {"contested": self.draft.contested, for_agreed: self.draft.agreed}
        return {network: each for network, each in rows.items() if len(each)}

    def of(self, network: str, views: Iterable[str]) -> Features:
        """Return the features of a network's rows, with these views of the text."""
        if network == "text":
            return self._text.of_contested(views)
        if network == "contested":
            return self._text.of_contested(views) | self._votes.of_contested()
        if network == "alone":
            return self._text.of_alone(views) | self._votes.of_agreed()
        assert network == "agreed"
        return self._text.of_agreed(views) | self._votes.of_agreed()


def weightings(families: Families) -> dict[str, Floats]:
    """Return three (K,) weightings: one voice for each family, and two that favour good ratings."""
    lag = np.minimum(families.accuracy.max() - families.accuracy, 0.5)
    by_rating = {name: families.share * np.exp(-lag / x) for name, x in _TEMPERATURES.items()}
    return {"even": families.share} | by_rating


@dataclass(frozen=True)
class VoteFeatures:
    """What the votes say of candidate arcs: who proposed each, and how sure they are around it."""

    candidates: Candidates
    draft: Draft
    families: Families
    certainty: float  # this and `level` are as in TrainedFit
    level: float

    def of_contested(self) -> Features:
        """Return the features of the candidates that have rivals."""
        arcs, rows, rival = self.draft.arcs, self.draft.contested, self.draft.rival
        word, head = arcs.votes.item[rows], arcs.candidate_head[rows]
        # Number the groups of candidates that share their word, and also their head or relation.
        same_word = np.cumsum(run_starts(word)) - 1
        same_head = np.cumsum(run_starts(word) | run_starts(head)) - 1
        same_relation = numbered(word * len(arcs.relations) + arcs.candidate_relation[rows])[1]
        features = self._common(rows)
        for name, support in self._supports.items():
            backing = support[rows]
            features[name], features[f"log_{name}"] = 4 * backing, np.log(backing + 0.02)
            features[f"rival_{name}"] = 4 * backing[rival]
            if name in ("weighted", "flat"):
                for part, group in ("head", same_head), ("relation", same_relation):
                    features[f"{part}_{name}"] = 4 * np.bincount(group, backing)[group]

        rating, has_tag = self.families.accuracy, self.candidates.has_tag
        proposer = self._best_proposer()[rows]
        lag = np.minimum(rating.max() - rating, 0.3)[proposer]
        features |= {
            "lag": 20 * lag,
            "rival_lag": 20 * lag[rival],
            "n_rivals": np.log(np.bincount(same_word)[same_word]),
            "proposer_exact": self.candidates.exact[proposer, word],
            "proposer_has_tag": has_tag[proposer, word],
            "proposer_has_head_tag": has_tag[proposer, np.where(head == ROOT, word, head)],
            "rival_has_tag": has_tag[proposer[rival], word],
        }
        features |= self._reasons_to_doubt_text(features["log_weighted"])
        # Among few voices the ratings say less. Small networks learn such products poorly.
        fewness = 2 * np.exp(-features["voices"]) - 0.6
        return features | {f"few_{name}": fewness * features[name] for name in _BY_FEWNESS}

    def of_agreed(self) -> Features:
        """Return the features of the candidates that are their word's only one."""
        return self._common(self.draft.agreed)

    def _reasons_to_doubt_text(self, log_support: Floats) -> Features:
        """Return the features that say when the text is a poor guide among contested arcs.

        With many voices it echoes the majority, on a few words it says nothing, and known
        accuracies say more. It knows nothing of parsers that may give only one root.
        """
        candidates, votes, rows = self.candidates, self.candidates.votes, self.draft.contested
        behind = np.minimum(log_support - log_support[self.draft.rival], 0)
        barred = np.zeros(len(rows), dtype=bool)
        if candidates.barred is not None:
            is_free = ~candidates.barred[votes.expert, votes.vote_item]
            barred = sums(votes.candidate, is_free, 0)[rows] == 0
        return {
            "behind_in_crowd": behind * max(1 - 2 / self.families.share.sum(), 0),
            "behind_in_short_text": behind * (1 - sample_trust(votes.n_items)),
            "behind_by_known": behind * self.certainty,
            "barred": barred,
        }

    def _common(self, rows: Ints) -> Features:
        """Return the features that every candidate has: those of its word and of the block."""
        arcs, of_words = self.draft.arcs, self._of_words
        word, head = arcs.votes.item[rows], arcs.candidate_head[rows]
        of_block = {
            "sureness": np.log(1.02 - self._sureness.mean()),
            "level": np.log(1.03 - self.families.accuracy.max()),
            "cut_otherwise": np.log(1.01 - of_words["has_word"].mean() / 4) / 2,
            "expected": log_odds_of(np.array(self.level), 0.02),
            "certainty": self.certainty,
        }
        features = {name: values[word] for name, values in of_words.items()}
        features |= {name: np.broadcast_to(value, len(rows)) for name, value in of_block.items()}
        has_word_or_root = np.append(of_words["has_word"], 4)  # every voice has the ROOT
        return features | {"head_has_word": has_word_or_root[head]}

    @cached_property
    def _of_words(self) -> Features:
        """(N,) how many voices have each word, and how sure they are of the words around it."""
        candidates, arcs, rating = self.candidates, self.draft.arcs, self.families.accuracy
        sentence, relation = arcs.word_sentence, self.draft.relation[:ROOT]
        voice = self.families.share * np.exp((rating - rating.max()) / 0.15)
        present = (voice @ any_in_runs(candidates.has_word, arcs.sentences))[sentence] + 1e-9
        above_usual = self._sureness - self._sureness.mean()
        in_sentence = np.bincount(sentence, above_usual) / (np.diff(arcs.sentences) + 2)
        on_relation = np.bincount(relation, above_usual) / (np.bincount(relation) + _FEW_WORDS)
        return {
            "voices": np.log(np.clip(present, 0.5, 8)),
            "has_word": 4 * (voice @ candidates.has_word) / present,
            "exact": 4 * (voice @ candidates.exact) / present,
            "has_tag": 4 * (voice @ candidates.has_tag) / present,
            "votes_cast": 4 * (voice @ (arcs.head != NO_HEAD)) / present,
            "sentence_sureness": 10 * in_sentence[sentence],
            "relation_sureness": 10 * on_relation[relation],
            "nearby_sureness": 2 * np.convolve(above_usual, [0.5, 1, 0, 1, 0.5])[2:-2],
        }

    @cached_property
    def _sureness(self) -> Floats:
        """(N,) the "flat" support of each word's draft arc, or 0 if it has none."""
        return take_or(self._supports["flat"], self.draft.best, 0)

    @cached_property
    def _supports(self) -> dict[str, Floats]:
        """(C,) each candidate's share of its word's votes, under several weightings."""
        votes = self.candidates.votes
        weights = {"weighted": self.families.vote_weights(votes)}
        weights |= {name: each[votes.expert] for name, each in weightings(self.families).items()}
        supports = {}
        for name, weight in weights.items():
            support = sums(votes.candidate, weight * self.draft.trust, votes.n_candidates)
            supports[name] = votes.shares(support)
        return supports

    def _best_proposer(self) -> Ints:
        """(C,) each candidate's best rated supporter, with inexact votes far behind."""
        votes = self.candidates.votes
        merit = self.families.accuracy[votes.expert] + self.draft.trust
        return votes.expert[first_maximum(votes.candidate, merit, votes.n_candidates)]
