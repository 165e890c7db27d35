"""Share a treebank's sentences among train, dev and test, so that an earlier split still holds."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from depagg.annotation.search import Sought
from depagg.annotation.typos import MOST_CHANGED
from depagg.arrays import Bools, Ints
from depagg.ud.tidy import COUNTED_ID

# Where two earlier sets claim a sentence, the later in this order gets it.
SETS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(3)
FREE = -1

# UD's release checklist wants this many words in test and in dev, or a tenth if that is more, and
# only where as many are left for train. A treebank too small for that is all test.
_WORDS_IN_A_SET = 10_000
_SLACK = 0.25  # A set may miss its size by this share, for the sake of whole documents.
_STRETCHES_IN_A_SET = 10  # Text without documents is dealt out in stretches, from all over it.
_DISTINCTIVE_CHARS = 12


def successors(released: Sequence[Sought], sentences: Sequence[Sought]) -> list[list[int]]:
    """Return what has become of each released sentence: itself, a correction, its parts or none."""
    found: list[list[int]] = [[] for _ in released]
    new = dict(enumerate(sentence.chars for sentence in sentences))
    for with_id in True, False:
        unclaimed = defaultdict[tuple[str, str | None], list[int]](list)
        for at in reversed(new):
            unclaimed[new[at], sentences[at].sent_id if with_id else None].append(at)
        for old, own in zip(released, found, strict=True):
            if not own and (same := unclaimed[old.chars, old.sent_id if with_id else None]):
                own.append(same.pop())
                del new[own[0]]
    by_id = {sentences[at].sent_id: at for at in new}
    for old, own in zip(released, found, strict=True):
        if not own:
            own += _corrections_of(old, new, by_id.get(old.sent_id or ""))
    return found


def _corrections_of(released: Sought, new: dict[int, str], namesake: int | None) -> list[int]:
    """Return the new sentences that are this one respelt, or cut elsewhere."""
    old = released.chars

    def overlaps(at: int) -> bool:
        return at in new and fuzz.partial_ratio(old, new[at]) >= 100 * (1 - MOST_CHANGED)

    is_counted = COUNTED_ID.fullmatch((released.sent_id or "").encode())  # and so may have shifted
    found = [namesake] if namesake is not None and (overlaps(namesake) or not is_counted) else []
    best = process.extractOne(old, new, scorer=OSA.normalized_distance, score_cutoff=MOST_CHANGED)
    found += [best[2]] if best else []
    for at, text in new.items():
        if (text in old or old in text) and min(len(text), len(old)) >= _DISTINCTIVE_CHARS:
            found.append(at)
    found += [at + step for at in found for step in (-1, 1) if overlaps(at + step)]
    return list(dict.fromkeys(found))


def split(texts: Sequence[str], sizes: Ints, documents: Sequence[str], earlier: Ints) -> Ints:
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
