"""What the choices of tokens, sentence breaks, lemmas and features have in common."""

from dataclasses import dataclass

import numpy as np

from depagg.aggregators.families import Families
from depagg.arrays import Bools, Floats, Ints, sums
from depagg.trained.network import Table

_TEMPERATURES = {"peaked": 0.02, "flat": 0.08}


@dataclass(frozen=True)
class Voters:
    weight: Floats  # (K,) at the task in hand
    families: Families  # as parsers

    def features(self, backs: Bools, votes: Bools) -> Table:
        """Of D options, given (K, D) who backs each and who has a vote on it."""
        share, lag = self.families.share, self.families.accuracy.max() - self.families.accuracy
        weightings = {"weighted": self.weight, "even": share} | {
            name: share * np.exp(-np.minimum(lag, 0.5) / x) for name, x in _TEMPERATURES.items()
        }
        weights = np.array(list(weightings.values()))
        cast = weights @ votes
        features: Table = {"voices": np.log(np.clip(cast[1], 0.5, 8))}
        for name, support in zip(weightings, weights @ backs / cast, strict=True):
            features[name] = 4 * support
            features[f"odds_{name}"] = np.log((support + 0.03) / (1.03 - support))
        return features

    def habit(self, values: Floats, backs: Bools, votes: Bools) -> Floats:
        """(D,) how far each option's backers lead the other voters in a (K,) value."""
        share = self.families.share
        backers, all_voters = ((share * values) @ x / (share @ x) for x in (backs, votes))
        lead: Floats = backers - all_voters
        return lead


def elsewhere(key: Ints, support: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """For some options, the support of the others with their key, and the number of those."""
    won = sums(key, support, 0)[key[rows]] - support[rows]
    return np.maximum(won, 0), np.bincount(key)[key[rows]].astype(np.float64) - 1


def recurrence(name: str, key: Ints, support: Floats, rows: Ints, usual: float) -> Table:
    won, proposed = elsewhere(key, support, rows)
    return {
        f"won_{name}": 0.5 * np.log(won + 0.1),
        f"rate_{name}": 4 * (won + usual) / (proposed + 1),
    }
