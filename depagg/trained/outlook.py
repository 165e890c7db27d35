"""How likely each parser is to be the best, and the merge to trail the best by a point."""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.families import sample_trust
from depagg.arrays import Floats, Ints, logistic, on_grid, softmax, sums
from depagg.trained.audit import Audit
from depagg.trained.network import Table
from depagg.trained.rating import RaterFeatures
from depagg.trained.scorer import TrainedScorer

TRAILING = 0.01  # in LAS
_LEAST_ROOM = 0.03
_MOST_GAP = 8.0
_ODDS_PER_LAS = 100.0  # a point multiplies the odds of being best by e, about as it does unlabelled


@dataclass(frozen=True)
class Outlook:
    # (K,) that no parser is better. Parsers with the same arcs have the same, and count once.
    chance_best: Floats
    chance_of_trailing: float | None  # not known once the merge has learnt from annotation

    def moved(self, gain: Floats) -> "Outlook":
        """Return the outlook once annotation has moved the expected LAS by (K,) `gain`."""
        odds = np.maximum(self.chance_best, 1e-6) * np.exp(_ODDS_PER_LAS * (gain - gain.max()))
        total = np.unique([self.chance_best, odds], axis=1)[1].sum()
        return Outlook(on_grid(odds / total), None)


class Contest:
    """The different parsers of a panel, and the features by which their contest is judged."""

    def __init__(self, rated: RaterFeatures, scorer: TrainedScorer, audit: Audit) -> None:
        agreement, families = rated.agreement, scorer.families
        self.rated, self.level, self.audit = rated, scorer.fit.level, audit
        # Files with the same arcs on the merged words may differ elsewhere: take the best.
        ranked = np.argsort(-audit.accuracy, kind="stable")
        ranked = ranked[agreement.n_votes[ranked] > 0]
        first = np.unique(agreement.original[ranked], return_index=True)[1]
        self.parsers: Ints = ranked[np.sort(first)]  # the best estimate first
        self.estimates = {"expected": audit.accuracy, "rating": families.accuracy}
        self.weight, self.voice = (
            np.bincount(agreement.original, each)[agreement.original[self.parsers]]
            for each in (families.weight.mean(axis=1), families.share)
        )
        self.trust = sample_trust(agreement.n_votes.max() / 2)

    @property
    def room(self) -> Floats:
        """How far each parser's arcs differ from the first's, which bounds the gap between them."""
        room: Floats = _LEAST_ROOM + 1 - self.rated.agreement.rate[self.parsers[0], self.parsers]
        return room

    def of_parsers(self) -> Table:
        """Return a row of features for each of `parsers`: mostly its gaps to the first."""
        values = self.estimates | {x: self.rated.values[x] for x in ("merit", "agreement")}
        gaps = {x: (each[self.parsers] - each[self.parsers[0]]) for x, each in values.items()}
        features = {x: 20 * self.trust * gap / self.room for x, gap in gaps.items()}
        features |= {"plain_gap": 50 * self.trust * gaps["expected"], "voice": np.log(self.voice)}
        return {name: each.clip(-_MOST_GAP, _MOST_GAP) for name, each in features.items()}

    def of_merge(self, chance_best: Floats) -> Table:
        """Return one row of features, given the chances of `parsers`."""
        expected, rating = (each[self.parsers] for each in self.estimates.values())
        voice, room = self.voice / self.voice.sum(), self.room
        spread = voice[1:] @ room[1:] / voice[1:].sum()
        rates = self.rated.agreement.rate[np.ix_(self.parsers, self.parsers)]
        nearest = 1.01 - (rates - np.eye(len(rates))).max(axis=1)
        merit = self.rated.values["merit"][self.parsers]
        # A parser can be a point ahead only if it differs from the merge by enough.
        ahead = (expected - self.audit.merged - TRAILING) / (self.audit.apart[self.parsers] + 0.01)
        features = {
            "risk": np.log(logistic(8 * ahead).sum() + 1e-4),
            "closest_pair": np.log(nearest.min() / nearest.max()),
            "best_is_isolated": np.log(chance_best @ nearest / nearest.mean()),
            "merit_lag": 10 * (merit.max() - chance_best @ merit) / room[1],
            "is_pair": 2 * (len(voice) == 2),
            "lead": 10 * (self.audit.merged - expected[0]) / spread,
            "spread": np.log(spread),
            "doubt": 4 * (1 - chance_best.max()),
            "weight_of_best": 4 * (chance_best @ self.weight),
            "voice_of_best": 4 * (chance_best @ self.voice),
            "crowd_lag": 10 * (rating.max() - rating.mean()) / spread,
            "voices": np.log(self.voice.sum()),
            "files": np.log(len(voice)),
            "level": 4 * self.level,
            "short": 4 * (1 - self.trust),
        }
        return {x: np.clip([value], -_MOST_GAP, _MOST_GAP) for x, value in features.items()}


def outlook_of(rated: RaterFeatures, scorer: TrainedScorer, audit: Audit) -> Outlook:
    """Judge a fitted panel. Accuracies that the user gave settle which parser is best."""
    contest, networks = Contest(rated, scorer, audit), scorer.fit.weights.networks
    parsers, original = contest.parsers, rated.agreement.original
    chance, trailing = np.ones(len(parsers)), 0.0
    if len(parsers) > 1:
        if scorer.fit.certainty == 1:
            is_best = scorer.families.accuracy[parsers] == scorer.families.accuracy[parsers].max()
            chance = is_best / is_best.sum()
        else:
            chance = softmax(networks["best"](contest.of_parsers()), np.zeros_like(parsers))
        trailing = logistic(networks["trailing"](contest.of_merge(chance)))[0]
    of_original = sums(original[parsers], chance, len(original))
    return Outlook(on_grid(of_original[original]), float(on_grid(np.array(trailing))))
