"""What the votes say of candidate arcs: who proposed each, and how sure they are around it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import sample_trust
from depagg.arrays import (
    Bools,
    Floats,
    Ints,
    any_in_runs,
    first_maximum,
    log_odds_of,
    run_starts,
    sums,
)
from depagg.conll.parse import NO_HEAD
from depagg.trained.disputes import weightings
from depagg.trained.draft import Draft
from depagg.trained.network import Table
from depagg.trained.proposals import Proposals

_BY_FEWNESS = ("log_weighted", "weighted", "flat", "peaked", "even", "lag")
_FEW_WORDS = 6


class Standing(NamedTuple):
    """K parsers' ratings and weights."""

    rating: Floats  # (K,) estimated accuracies; only the differences count
    weight: Floats  # (V,) of each vote, for the least squared error
    share: Floats  # (K,) 1/n for one of n twins
    certainty: float  # 0 for ratings made without labels, 1 for known ones
    level: float = 0.8  # the LAS that the panel as a whole leads one to expect


class VoteFeatures:
    def __init__(self, proposals: Proposals, draft: Draft, standing: Standing) -> None:
        self.proposals, self.draft, self.standing = proposals, draft, standing
        self.arcs, self.votes = proposals.arcs, proposals.arcs.votes

    def of_contested(self) -> Table:
        """Return the features of the candidates that have rivals."""
        arcs, votes, rows, rival = self.arcs, self.votes, self.draft.contested, self.draft.rival
        word, head = votes.item[rows], arcs.candidate_head[rows]
        opens = run_starts(word)
        contest = np.cumsum(opens) - 1
        with_head = np.cumsum(opens | run_starts(head)) - 1
        relation = contest * len(arcs.relations) + arcs.candidate_relation[rows]
        with_relation = np.unique(relation, return_inverse=True)[1]
        features = self._common(rows)
        for name, support in self._supports.items():
            backing = support[rows]
            features[name], features[f"log_{name}"] = 4 * backing, np.log(backing + 0.02)
            features[f"rival_{name}"] = 4 * backing[rival]
            if name in ("weighted", "flat"):
                features[f"head_{name}"] = 4 * np.bincount(with_head, backing)[with_head]
                features[f"relation_{name}"] = (
                    4 * np.bincount(with_relation, backing)[with_relation]
                )

        rating = self.standing.rating
        parser = self._proposer[rows]
        lag = np.minimum(rating.max() - rating, 0.3)[parser]
        end, has_tag = np.where(head < 0, word, head), self.proposals.has_tag
        features |= {
            "lag": 20 * lag,
            "rival_lag": 20 * lag[rival],
            "n_rivals": np.log(np.bincount(contest)[contest]),
            "proposer_exact": self.proposals.exact[parser, word],
            "proposer_has_tag": has_tag[parser, word],
            "proposer_has_head_tag": has_tag[parser, end],
            "rival_has_tag": has_tag[parser[rival], word],
        }
        features |= self._reasons_to_defer(features["log_weighted"], opens)
        # Among few voices the ratings say less. Small networks learn such products poorly.
        fewness = 2 * np.exp(-features["voices"]) - 0.6
        return features | {f"few_{name}": fewness * features[name] for name in _BY_FEWNESS}

    def of_agreed(self) -> Table:
        """Return the features of the candidates that are their word's only one."""
        return self._common(self.draft.agreed)

    def _reasons_to_defer(self, log_support: Floats, opens: Bools) -> Table:
        """Return the features that say when the text is a poor guide among contested arcs.

        With many voices it echoes the majority, on a few words it says nothing, and known
        accuracies say more. It takes a conversion's regular mistakes for its own habits, and
        knows nothing of parsers that may give only one root.
        """
        proposals, votes, rows = self.proposals, self.votes, self.draft.contested
        starts, contest = np.flatnonzero(opens), np.cumsum(opens) - 1
        behind = log_support - np.maximum.reduceat(log_support, starts)[contest]
        native, barred = np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
        if proposals.is_converted is not None:
            is_native = votes.support(np.where(proposals.is_converted, 0.0, 1.0))[rows] > 0
            has_both = np.logical_or.reduceat(is_native != is_native[starts][contest], starts)
            native = (1 - self.standing.certainty) * (is_native - 0.5) * has_both[contest]
        if proposals.barred is not None:
            is_free = ~proposals.barred[votes.expert, votes.vote_item]
            barred = sums(votes.candidate, is_free, 0)[rows] == 0
        return {
            "behind_in_crowd": behind * max(1 - 2 / self.standing.share.sum(), 0),
            "behind_in_short_text": behind * (1 - sample_trust(votes.n_items)),
            "behind_by_known": behind * self.standing.certainty,
            "native": native,
            "barred": barred,
        }

    def _common(self, rows: Ints) -> Table:
        arcs, proposals, share = self.arcs, self.proposals, self.standing.share
        word, sentence = self.votes.item[rows], arcs.word_sentence
        voice = share * np.exp((self.standing.rating - self.standing.rating.max()) / 0.15)
        present = (voice @ any_in_runs(proposals.has_word, arcs.sentences))[sentence] + 1e-9
        has_word = voice @ proposals.has_word / present
        sureness = np.append(self._supports["flat"], 0)[self.draft.best]
        usual = sureness.mean()
        in_sentence = np.bincount(sentence, sureness - usual) / (np.diff(arcs.sentences) + 2)
        on_relation = sums(self.draft.relation[:-1], sureness - usual, 0)
        on_relation /= np.bincount(self.draft.relation[:-1]) + _FEW_WORDS
        nearby = np.convolve(sureness - usual, [0.5, 1, 0, 1, 0.5])[2:-2]
        by_word = {
            "voices": np.log(np.clip(present, 0.5, 8)),
            "has_word": 4 * has_word,
            "exact": 4 * (voice @ proposals.exact) / present,
            "has_tag": 4 * (voice @ proposals.has_tag) / present,
            "votes_cast": 4 * (voice @ (arcs.head != NO_HEAD)) / present,
            "sentence_sureness": 10 * in_sentence[sentence],
            "relation_sureness": 10 * on_relation[self.draft.relation[:-1]],
            "nearby_sureness": 2 * nearby,
        }
        of_block = {
            "sureness": np.log(1.02 - usual),
            "level": np.log(1.03 - self.standing.rating.max()),
            "cut_otherwise": np.log(1.01 - has_word.mean()) / 2,
            "expected": float(log_odds_of(np.array(self.standing.level), 0.02)),
            "certainty": self.standing.certainty,
        }
        head = arcs.candidate_head[rows]
        return (
            {name: values[word] for name, values in by_word.items()}
            | {name: np.full(len(rows), value) for name, value in of_block.items()}
            | {"head_has_word": 4 * np.append(has_word, 1)[head]}
        )

    @cached_property
    def _supports(self) -> dict[str, Floats]:
        """(C,) each candidate's share of its word's votes, under several weightings."""
        votes, standing = self.votes, self.standing
        by_rating = weightings(standing.share, standing.rating).items()
        weights = {"weighted": standing.weight} | {x: each[votes.expert] for x, each in by_rating}
        supports = {}
        for name, weight in weights.items():
            support = sums(votes.candidate, weight * self.draft.trust, votes.n_candidates)
            supports[name] = support / votes.per_item(support)[votes.item]
        return supports

    @cached_property
    def _proposer(self) -> Ints:
        """(C,) each candidate's best supporter."""
        votes = self.votes
        merit = self.standing.rating[votes.expert] + self.draft.trust
        return votes.expert[first_maximum(votes.candidate, merit, votes.n_candidates)]
