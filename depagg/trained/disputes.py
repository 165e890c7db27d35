"""Features of the votes on disputed tokens, sentence breaks, lemmas and FEATS."""

from typing import NamedTuple

import numpy as np

from depagg.aggregators.families import Families
from depagg.arrays import Bools, Floats
from depagg.trained.network import Table

_TEMPERATURES = {"peaked": 0.02, "flat": 0.08}


def weightings(share: Floats, rating: Floats) -> dict[str, Floats]:
    """Return three (K,) weightings: one voice for each family, and two that favour good ratings."""
    lag = np.minimum(rating.max() - rating, 0.5)
    return {"even": share} | {name: share * np.exp(-lag / x) for name, x in _TEMPERATURES.items()}


class Voters(NamedTuple):
    weight: Floats  # (K,) at the task in hand
    families: Families  # as parsers

    def features(self, backs: Bools | Floats, votes: Bools | Floats) -> Table:
        """Return the weighted support of D options, given (K, D) who backs each and who votes."""
        named = {"weighted": self.weight} | weightings(self.families.share, self.families.accuracy)
        weights = np.array(list(named.values()))
        total = weights @ votes
        features: Table = {"voices": np.log(np.clip(total[1], 0.5, 8))}
        for name, support in zip(named, weights @ backs / total, strict=True):
            features[name] = 4 * support
            features[f"odds_{name}"] = np.log((support + 0.03) / (1.03 - support))
        return features

    def habit(self, values: Floats, backs: Bools | Floats, votes: Bools | Floats) -> Floats:
        """Return (D,) the mean of (K,) `values` over an option's backers, less that over voters."""
        share = self.families.share
        backers, all_voters = ((share * values) @ x / (share @ x) for x in (backs, votes))
        lead: Floats = backers - all_voters
        return lead
