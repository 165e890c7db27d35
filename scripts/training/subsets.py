"""The choices of parsers that a panel gives for training: like those that users have."""

import random
from itertools import combinations

import numpy as np

_KIN_LAG = 12  # in LAS: a relative that is further behind the best fools nobody
_NEAR_COPY = 0.98


def kin_pairs(las: np.ndarray, alike: np.ndarray) -> list[tuple[int, int]]:
    """Return pairs of weaker parsers, those that agree most first. `alike` is (K, K)."""
    weaker = np.argsort(-las, kind="stable")[len(las) // 4 + 1 :].tolist()
    pairs = combinations([k for k in weaker if las[k] > las.max() - _KIN_LAG], 2)
    return sorted((pair for pair in pairs if alike[pair] < _NEAR_COPY), key=lambda p: -alike[p])


def training_subsets(las: np.ndarray, alike: np.ndarray, draw: random.Random) -> list[list[int]]:
    ranked = np.argsort(-las, kind="stable").tolist()
    size = len(ranked)
    if size <= 5:
        fewer = [list(each) for n in range(2, size) for each in combinations(ranked, n)]
        return [ranked, ranked, *draw.sample(fewer, min(len(fewer), 8))]
    strong, good = ranked[: max(5, size // 2)], ranked[: size // 4 + 1]
    return [
        ranked,
        *(ranked[:n] for n in (2, 3, 5)),
        [ranked[(2 * fifth + 1) * size // 10] for fifth in range(5)],
        [*ranked[:3], draw.choice(ranked[-size // 4 :])],
        *(draw.sample(strong, n) for n in (2, 2, 3, 3, 3, 4, 5)),
        *(draw.sample(ranked, min(n, size - 1)) for n in (2, 3, 4, 5, 8, 14)),
        *([draw.choice(good), *pair] for pair in kin_pairs(las, alike)[:2]),
    ]
