"""Share a treebank's sentences among train, dev and test, so that an earlier split still holds."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from depagg.arrays import Bools, Ints

# Where two earlier sets claim a sentence, the later in this order gets it.
SETS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(3)
FREE = -1

# UD's release checklist wants this many words in test and in dev, or a tenth if that is more, and
# only where as many are left for train. A treebank too small for that is all test.
_WORDS_IN_A_SET = 10_000
_SLACK = 0.25  # A set may miss its size by this share, for the sake of whole documents.
_STRETCHES_IN_A_SET = 10  # Text without documents is dealt out in stretches, from all over it.


def split(texts: Sequence[str], sizes: Ints, documents: Sequence[int], earlier: Ints) -> Ints:
    """Return each sentence's set. `earlier` has its set so far, or FREE.

    Sentences with the same text share a set, even if that takes one out of its document.
    """
    total, sets = int(sizes.sum()), earlier.copy()
    wanted = max(_WORDS_IN_A_SET, total // 10)
    repeats = _members(texts)
    whole = [own for own in _members(documents) if sizes[own].sum() <= (1 + _SLACK) * wanted]
    for own in repeats:
        sets[own] = sets[own].max()
    followers = sets.copy()
    for own in whole:  # The rest of a document joins the most of what was released of it.
        if len(released := own[earlier[own] != FREE]):
            followers[own] = np.bincount(earlier[released]).argmax()
    for own in repeats:
        if sets[own[0]] == FREE:
            sets[own] = followers[own].max()
    if total < 2 * _WORDS_IN_A_SET:
        return np.where(sets == FREE, TEST, sets)

    is_loose = sets == FREE
    is_loose[np.concatenate([*whole, np.zeros(0, np.int64)])] = False
    loose = np.flatnonzero(is_loose)
    stretches = _members((np.cumsum(sizes[loose]) * _STRETCHES_IN_A_SET // wanted).tolist())
    units = _joined([*whole, *(loose[own] for own in stretches), *repeats], sets == FREE)
    units.sort(key=lambda own: hashlib.sha256(texts[own[0]].encode()).digest())

    def fill(name: int, size: int) -> None:
        n_words = sizes[sets == name].sum()
        for parts in units, repeats:  # Documents are cut only if whole ones will not do.
            for own in parts:
                fits = n_words + sizes[own].sum() <= (1 + _SLACK) * size
                if n_words < size and fits and (sets[own] == FREE).all():
                    sets[own] = name
                    n_words += sizes[own].sum()
            if n_words >= (1 - _SLACK) * size:
                return

    fill(TEST, wanted)
    if total >= 3 * _WORDS_IN_A_SET:
        fill(DEV, min(wanted, total - sizes[sets == TEST].sum() - _WORDS_IN_A_SET))
    return np.where(sets == FREE, TRAIN, sets)


def _members(keys: Sequence[str] | Sequence[int]) -> list[Ints]:
    """Return the places of each key, in the order in which the keys first come."""
    places = defaultdict[object, list[int]](list)
    for at, key in enumerate(keys):
        places[key].append(at)
    return [np.array(own) for own in places.values()]


def _joined(groups: Sequence[Ints], is_free: Bools) -> list[Ints]:
    """Return the free sentences of the groups, with groups that share one made one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups = [own[is_free[own]] for own in groups]
    links = np.concatenate([own[:-1] for own in groups]), np.concatenate([x[1:] for x in groups])
    graph = coo_array((np.ones(len(links[0])), links), shape=(len(is_free), len(is_free)))
    return _members(connected_components(graph, directed=False)[1].tolist())
