"""What the choices of tokens, sentence breaks, lemmas and features have in common."""

from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families
from depagg.arrays import Bools, Floats
from depagg.trained.network import Table

_TEMPERATURES = {"peaked": 0.02, "flat": 0.08}


def weightings(share: Floats, rating: Floats) -> dict[str, Floats]:
    """(K,) one voice for each family, and that times exp(rating / temperature)."""
    lag = np.minimum(rating.max() - rating, 0.5)
    return {"even": share} | {name: share * np.exp(-lag / x) for name, x in _TEMPERATURES.items()}


class Voters(NamedTuple):
    weight: Floats  # (K,) at the task in hand
    families: Families  # as parsers

    def features(self, backs: Bools | Floats, votes: Bools | Floats) -> Table:
        """Of D options, given (K, D) who backs each and who has a vote on it."""
        named = {"weighted": self.weight} | weightings(self.families.share, self.families.accuracy)
        weights = np.array(list(named.values()))
        total = weights @ votes
        features: Table = {"voices": np.log(np.clip(total[1], 0.5, 8))}
        for name, support in zip(named, weights @ backs / total, strict=True):
            features[name] = 4 * support
            features[f"odds_{name}"] = np.log((support + 0.03) / (1.03 - support))
        return features

    def habit(self, values: Floats, backs: Bools | Floats, votes: Bools | Floats) -> Floats:
        """(D,) how far each option's backers lead the other voters in a (K,) value."""
        share = self.families.share
        backers, all_voters = ((share * values) @ x / (share @ x) for x in (backs, votes))
        lead: Floats = backers - all_voters
        return lead
