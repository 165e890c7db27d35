"""What the trained scorer makes of the parsers: their accuracies, families, and who is best."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats, Ints, logistic, on_grid, softmax, sums, take_or
from depagg.conll.trees import NO_HEAD
from depagg.merging.candidates import Candidates
from depagg.merging.networks import Features
from depagg.merging.rating import RaterFeatures
from depagg.merging.trained import TrainedScorer
from depagg.votes.counting import Votes

TRAILING = 0.01  # in LAS: a merge that is this far behind the best parser trails it
# Unrelated parsers share about two fifths of their mistakes, and runs of one system 0.6 or more.
_FAMILY_OVERLAP = 0.6
_LEAST_ROOM = 0.03
_FEATURE_LIMIT = 8.0
_ODDS_PER_LAS = 100.0  # a point multiplies the odds of being best by e, about as it does unlabelled


class Audit(NamedTuple):
    accuracy: Floats  # (K,) expected LAS
    family: Floats  # (K,) the first member of each parser's family
    merged: float  # the expected LAS of the merge
    apart: Floats  # (K,) the share of the words on which a parser's arc is not the merge's


def audit(candidates: Candidates, chance: Floats, token_weights: Floats) -> Audit:
    """Return each parser's expected LAS and its family, given the (C,) candidates' chances."""
    votes, n_parsers = candidates.votes, len(token_weights)
    is_exact = candidates.exact[votes.expert, votes.vote_item]
    n_right = sums(votes.expert, chance[votes.candidate] * is_exact, n_parsers)
    precision = n_right / np.maximum(sums(votes.expert, is_exact, n_parsers), 1)
    # Where a parser cut the text otherwise, it may be the one that is right.
    present = candidates.has_sentence
    cut_otherwise = present & ~(candidates.exact & (candidates.arcs.head != NO_HEAD))
    dissent = token_weights @ (present & ~candidates.exact)
    doubt = dissent / np.maximum(token_weights @ present, 1e-9)  # (N,) in the merged tokens
    n_present = np.maximum(present.sum(axis=1), 1)
    accuracy = (n_right + precision * (cut_otherwise @ doubt)) / n_present

    best = votes.best(chance)
    is_merged = is_exact & (best[votes.vote_item] == votes.candidate)
    return Audit(
        accuracy=on_grid(accuracy.clip(0, 1)),
        family=_families(_error_overlap(votes, is_exact, chance)),
        merged=float(take_or(chance, best, 0).mean()),
        apart=1 - sums(votes.expert, is_merged, n_parsers) / n_present,
    )


def _error_overlap(votes: Votes, counted: Bools, chance: Floats) -> Floats:
    """(K, K) the expected share of their mistakes that two parsers make alike.

    `counted` (V,) marks the votes to use, and `chance` (C,) is that of being right.
    """
    shared = np.zeros((votes.n_experts, votes.n_experts))
    candidate, expert = votes.candidate[counted], votes.expert[counted]
    wrong = 1 - chance[candidate]
    for parser in range(votes.n_experts):
        proposed = np.zeros(votes.n_candidates, dtype=bool)
        proposed[candidate[expert == parser]] = True
        shared[parser] = np.bincount(expert, wrong * proposed[candidate], votes.n_experts)
    mistakes = np.diag(shared) + 1e-9
    return on_grid(shared / np.sqrt(np.outer(mistakes, mistakes)))


def _families(overlap: Floats) -> Floats:
    """Cluster parsers by average linkage. Return (K,) the first member of each one's family."""
    # Not scipy's, whose import would cost a small merge a third of its time.
    family, size = np.arange(len(overlap)), np.ones(len(overlap))
    link = np.where(np.eye(len(overlap), dtype=bool), 0.0, overlap)
    while link.max() >= _FAMILY_OVERLAP:
        pair = sorted(np.unravel_index(link.argmax(), link.shape))
        kept, joined = pair
        link[kept] = link[:, kept] = np.average(link[pair], axis=0, weights=size[pair])
        link[joined] = link[:, joined] = link[kept, kept] = 0
        size[kept] += size[joined]
        family[family == joined] = kept
    return family.astype(np.float64)


@dataclass(frozen=True)
class Outlook:
    """How likely each parser is to be the best, and the merge to trail the best by a point."""

    # (K,) that no parser is better. Parsers with the same arcs have the same, and count once.
    chance_best: Floats
    chance_of_trailing: float | None  # not known once the merge has learnt from annotation

    def moved(self, gain: Floats) -> "Outlook":
        """Return the outlook once annotation has moved the expected LAS by (K,) `gain`."""
        odds = np.maximum(self.chance_best, 1e-6) * np.exp(_ODDS_PER_LAS * (gain - gain.max()))
        # Copies have the same chance and the same odds, and must count once.
        _, distinct_odds = np.unique([self.chance_best, odds], axis=1)
        return Outlook(on_grid(odds / distinct_odds.sum()), None)


class Contest:
    """The different parsers of a panel, and the features by which their contest is judged."""

    def __init__(self, rated: RaterFeatures, scorer: TrainedScorer, audit: Audit) -> None:
        self.rated, self.level, self.audit = rated, scorer.fit.level, audit
        agreement, families, original = rated.agreement, scorer.families, rated.agreement.original
        # Files with the same arcs on the merged words may differ elsewhere: take the best.
        best_copy: dict[int, int] = {}  # by their `original`
        for parser in np.argsort(-audit.accuracy, kind="stable"):
            if agreement.n_votes[parser]:
                best_copy.setdefault(original[parser], parser)
        # The other arrays are in the order of these parsers, which has the best estimate first.
        self.parsers: Ints = np.array(list(best_copy.values()))
        self.expected, self.rating = audit.accuracy[self.parsers], families.accuracy[self.parsers]
        self.merit = rated.values["merit"][self.parsers]
        self.weight = np.bincount(original, families.weight.mean(axis=1))[list(best_copy)]
        self.voice = np.bincount(original, families.share)[list(best_copy)]
        self.rates = agreement.rate[np.ix_(self.parsers, self.parsers)]
        # How far each one's arcs differ from the first's, which bounds the gap between them.
        self.room = _LEAST_ROOM + 1 - self.rates[0]

    def of_parsers(self) -> Features:
        """Return a row of features for each of `parsers`: mostly its gaps to the first."""
        values = {"expected": self.expected, "rating": self.rating, "merit": self.merit}
        values["agreement"] = self.rated.values["agreement"][self.parsers]
        gaps = {name: self.rated.trust * (each - each[0]) for name, each in values.items()}
        features = {name: 20 * gap / self.room for name, gap in gaps.items()}
        features |= {"plain_gap": 50 * gaps["expected"], "voice": np.log(self.voice)}
        return {name: each.clip(-_FEATURE_LIMIT, _FEATURE_LIMIT) for name, each in features.items()}

    def of_merge(self, chance_best: Floats) -> Features:
        """Return the one row of features that tells whether the merge trails the best parser."""
        audit, size = self.audit, len(self.parsers)
        spread = np.average(self.room[1:], weights=self.voice[1:])
        nearest = 1.01 - (self.rates - np.eye(size)).max(axis=1)  # each one's distance to another
        # A parser can be a point ahead only if it differs from the merge by enough.
        ahead = (self.expected - audit.merged - TRAILING) / (audit.apart[self.parsers] + 0.01)
        features = {
            "risk": np.log(logistic(8 * ahead).sum() + 1e-4),
            "closest_pair": np.log(nearest.min() / nearest.max()),
            "best_is_isolated": np.log(chance_best @ nearest / nearest.mean()),
            "merit_lag": 10 * (self.merit.max() - chance_best @ self.merit) / self.room[1],
            "is_pair": 2 * (size == 2),
            "lead": 10 * (audit.merged - self.expected[0]) / spread,
            "spread": np.log(spread),
            "doubt": 4 * (1 - chance_best.max()),
            "weight_of_best": 4 * (chance_best @ self.weight),
            "voice_of_best": 4 * (chance_best @ self.voice),
            "crowd_lag": 10 * (self.rating.max() - self.rating.mean()) / spread,
            "voices": np.log(self.voice.sum()),
            "files": np.log(size),
            "level": 4 * self.level,
            "short": 4 * (1 - self.rated.trust),
        }
        return {
            x: np.clip([value], -_FEATURE_LIMIT, _FEATURE_LIMIT) for x, value in features.items()
        }


def outlook_of(rated: RaterFeatures, scorer: TrainedScorer, audit: Audit) -> Outlook:
    """Judge a fitted panel. Accuracies that the user gave settle which parser is best."""
    contest, networks = Contest(rated, scorer, audit), scorer.fit.weights.networks
    parsers, original = contest.parsers, rated.agreement.original
    chance, trailing = np.ones(len(parsers)), 0.0
    if len(parsers) > 1:
        if scorer.fit.certainty == 1:
            is_best = contest.rating == contest.rating.max()
            chance = is_best / is_best.sum()
        else:
            one_group = np.zeros_like(parsers)
            chance = softmax(networks["best"](contest.of_parsers()), one_group)
        trailing = float(on_grid(logistic(networks["trailing"](contest.of_merge(chance))))[0])
    of_original = sums(original[parsers], chance, len(original))
    return Outlook(on_grid(of_original[original]), trailing)
