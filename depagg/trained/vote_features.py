"""What the votes say of candidate arcs: who proposed each, and how they fare around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depagg.arrays import Floats, Ints, any_in_runs, first_maximum, run_starts, sums
from depagg.conll.parse import NO_HEAD
from depagg.trained.draft import Draft
from depagg.trained.network import Table
from depagg.trained.proposals import Proposals

# Supporters are also weighed by exp(rating / temperature), at each of these temperatures.
_TEMPERATURES = {"peaked": 0.02, "flat": 0.08}
_FEW_WORDS = 6


@dataclass(frozen=True)
class Standing:
    """How K parsers stand in their panel."""

    rating: Floats  # (K,) estimated accuracies; only the differences count
    weight: Floats  # (V,) of each vote, for the least squared error
    share: Floats  # (K,) 1/n for one of n twins
    certainty: float  # 0 for ratings made without labels, 1 for known ones


class VoteFeatures:
    def __init__(self, proposals: Proposals, draft: Draft, standing: Standing) -> None:
        self.proposals, self.draft, self.standing = proposals, draft, standing
        self.arcs, self.votes = proposals.arcs, proposals.arcs.votes

    def of_contested(self, by_text: Floats) -> Table:
        """`by_text` has the contested candidates' chances by the text and the tree alone."""
        arcs, votes, rows, rival = self.arcs, self.votes, self.draft.contested, self.draft.rival
        word, head = votes.item[rows], arcs.candidate_head[rows]
        opens = run_starts(word)
        contest = np.cumsum(opens) - 1
        with_head = np.cumsum(opens | run_starts(head)) - 1
        relation = contest * len(arcs.relations) + arcs.candidate_relation[rows]
        with_relation = np.unique(relation, return_inverse=True)[1]
        features = self._common(rows)
        for name, support in self._supports.items():
            own = support[rows]
            features[name], features[f"log_{name}"] = 4 * own, np.log(own + 0.02)
            features[f"rival_{name}"] = 4 * own[rival]
            if name in ("weighted", "flat"):
                features[f"head_{name}"] = 4 * np.bincount(with_head, own)[with_head]
                features[f"relation_{name}"] = 4 * np.bincount(with_relation, own)[with_relation]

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
            "by_text": np.log(by_text + 0.01),
            "rival_by_text": np.log(by_text[rival] + 0.01),
        }
        for name, chance in ("votes", self._supports["flat"][rows]), ("text", by_text):
            fair_share = np.bincount(contest, chance**2) / np.bincount(contest, chance)
            for scope, lead in self._proposers_leads(chance - fair_share[contest]).items():
                features[f"{scope}_{name}"] = lead
                features[f"rival_{scope}_{name}"] = lead[rival]
        return features

    def of_agreed(self) -> Table:
        return self._common(self.draft.agreed)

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
        lag = np.minimum(standing.rating.max() - standing.rating, 0.5)
        weights = {"weighted": standing.weight, "even": standing.share[votes.expert]}
        for name, temperature in _TEMPERATURES.items():
            weights[name] = (standing.share * np.exp(-lag / temperature))[votes.expert]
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

    @cached_property
    def _contested_votes(self) -> tuple[Ints, dict[str, tuple[Ints, Ints]]]:
        """The contested votes' candidates, and for each scope how votes and candidates fall in it.

        A parser's mistakes come in bundles, so a candidate is judged by its proposer's other arcs.
        """
        arcs, votes, rows = self.arcs, self.votes, self.draft.contested
        place = np.full(votes.n_candidates, -1)
        place[rows] = np.arange(len(rows))
        cast = np.flatnonzero(place[votes.candidate] >= 0)
        candidate, voter, proposer = (
            place[votes.candidate[cast]],
            votes.expert[cast],
            self._proposer[rows],
        )
        word, head = votes.item[rows] + 1, arcs.candidate_head[rows] + 1
        sentence, relation = arcs.word_sentence[word - 1], arcs.candidate_relation[rows]
        scopes = {
            "sentence": (sentence, sentence),
            "relation": (relation, relation),
            "siblings": (np.where(head == 0, word, head), np.where(head == 0, word, head)),
            "dependents": (head, word),
            "head": (word, head),
        }
        size = votes.n_experts
        return candidate, {
            scope: (of_vote[candidate] * size + voter, of_candidate * size + proposer)
            for scope, (of_vote, of_candidate) in scopes.items()
        }

    def _proposers_leads(self, lead: Floats) -> dict[str, Floats]:
        """For each scope, how far the proposer's other arcs there lead their rivals."""
        candidate, scopes = self._contested_votes
        leads = {}
        for scope, (of_vote, of_candidate) in scopes.items():
            total = sums(of_vote, lead[candidate], of_candidate.max(initial=0) + 1)[of_candidate]
            if scope in ("sentence", "relation"):
                total = 3 * (total - lead) / (np.bincount(of_vote)[of_candidate] + _FEW_WORDS)
            elif scope == "siblings":
                total -= lead
            leads[scope] = 3 * np.clip(total, -2, 2)
        return leads
