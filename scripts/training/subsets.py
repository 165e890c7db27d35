"""The choices of parsers that a panel gives for training: like those that users have."""

import random
from collections.abc import Sequence
from itertools import combinations

import numpy as np

_KIN_LAG = 12  # in LAS: a relative that is further behind the best fools nobody
_NEAR_COPY = 0.98
_N_PARTNERS = 7
_N_TWINS = 3  # pairs from each panel
_STRANGER = 1.3  # a stranger differs from twins this many times as often as they do from each other


def kin_pairs(las: np.ndarray, alike: np.ndarray) -> list[tuple[int, int]]:
    """Return pairs of weaker parsers, those that agree most first. `alike` is (K, K)."""
    weaker = np.argsort(-las, kind="stable")[len(las) // 4 + 1 :].tolist()
    pairs = combinations([k for k in weaker if las[k] > las.max() - _KIN_LAG], 2)
    return sorted((pair for pair in pairs if alike[pair] < _NEAR_COPY), key=lambda p: -alike[p])


def training_subsets(
    las: np.ndarray, alike: np.ndarray, breaks: Sequence[frozenset[int]], draw: random.Random
) -> list[list[int]]:
    """Return lists of parsers. `breaks` has each parser's sentence breaks, and then the gold's."""
    ranked = np.argsort(-las, kind="stable").tolist()
    size = len(ranked)
    alone = [[k] for k in {ranked[0], draw.choice(ranked[: size // 2 + 1]), draw.choice(ranked)}]
    if size <= 5:
        fewer = [list(each) for n in range(2, size) for each in combinations(ranked, n)]
        return [ranked, *alone, *draw.sample(fewer, min(len(fewer), 8))]
    strong, good = ranked[: max(5, size // 2)], ranked[: size // 4 + 1]
    return [
        ranked,
        *alone,
        *(ranked[:n] for n in (2, 3)),
        [ranked[(2 * fifth + 1) * size // 10] for fifth in range(5)],
        [*ranked[:3], draw.choice(ranked[-size // 4 :])],
        *(draw.sample(strong, n) for n in (2, 3, 3, 5)),
        *(draw.sample(ranked, min(n, size - 1)) for n in (2, 3, 5, 10)),
        *([draw.choice(good), *pair] for pair in kin_pairs(las, alike)[:2]),
        *([draw.choice(ranked[:3]), *_poor_kin(ranked, alike, n, draw)] for n in (2, 4)),
        *_one_good_splitter(breaks, draw),
        # A leader and a far weaker parser, which random draws seldom give.
        [ranked[0], ranked[-2]],
        [ranked[1], ranked[size * 3 // 4]],
        *_twins_and_a_stranger(ranked, alike, draw),
    ]


def partners(las: np.ndarray, draw: random.Random) -> list[list[int]]:
    """Return partners for a further parser: single ones from best to worst, and groups."""
    ranked = np.argsort(-las, kind="stable").tolist()
    places = np.unique(np.linspace(0, len(ranked) - 1, _N_PARTNERS).round().astype(int))
    groups = [draw.sample(ranked, size) for size in (2, 2, 3) if size <= len(ranked)]
    return [[ranked[place]] for place in places] + groups


def _poor_kin(ranked: list[int], alike: np.ndarray, size: int, draw: random.Random) -> list[int]:
    """Return a parser of the worse half, and those there that are most like it but no copies."""
    poor = ranked[len(ranked) // 2 :]
    first = draw.choice(poor)
    others = [k for k in poor if k != first and alike[first, k] < _NEAR_COPY]
    return [first, *sorted(others, key=lambda k: -alike[first, k])[: size - 1]]


def _twins_and_a_stranger(
    ranked: list[int], alike: np.ndarray, draw: random.Random
) -> list[list[int]]:
    """Return the pairs that agree most, each with an unrelated parser that is better, or worse."""
    pairs = [pair for pair in combinations(ranked, 2) if alike[pair] < _NEAR_COPY]
    subsets, used = [], set()
    for first, second in sorted(pairs, key=lambda pair: -alike[pair]):
        if len(used) == 2 * _N_TWINS or used & {first, second}:
            continue
        used |= {first, second}
        apart = 1 - np.maximum(alike[first], alike[second])
        is_stranger = apart > _STRANGER * (1 - alike[first, second])
        better, worse = ranked[: ranked.index(first)], ranked[ranked.index(second) + 1 :]
        for others in better, worse:
            if strangers := [k for k in others if is_stranger[k]]:
                subsets.append([draw.choice(strangers), first, second])
    return subsets


def _one_good_splitter(breaks: Sequence[frozenset[int]], draw: random.Random) -> list[list[int]]:
    """Return the best splitter with some parsers that share a worse one, if there are such."""
    *parsers, gold = breaks
    f1 = [2 * len(each & gold) / (len(each) + len(gold)) for each in parsers]
    shared = max(([k for k, x in enumerate(parsers) if x == each] for each in parsers), key=len)
    if len(shared) < 2 or max(f1) < f1[shared[0]] + 0.01:
        return []
    return [[f1.index(max(f1)), *draw.sample(shared, min(len(shared), draw.choice([2, 4])))]]
