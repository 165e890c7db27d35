"""How alike two texts are, and which pieces of two long texts are worth comparing."""

import re
from collections.abc import Sequence

import numpy as np

from depagg.align.placement import common_prefix
from depagg.align.sentences import letters_of
from depagg.arrays import Ints, offsets

GRAM = 8  # characters
_MAX_GRAMS = 1_000_000
_MAX_EDIT_CHARS = 10_000
_MAX_EDIT_CELLS = 1_000_000_000
_SHORTEST_ABRIDGED = 12
# Not 000, which some parsers write for any number.
_NUMBER = re.compile(r"[1-9][0-9]*")

Span = tuple[int, int]


def similarity_of(a: str, b: str) -> float:
    """Return how alike two texts are, from 0 to 1."""
    if a == b:
        return 1.0
    if max(len(a), len(b)) > _MAX_EDIT_CHARS:
        return _shared_grams(a, b, 2 * GRAM) * min(len(a), len(b)) / max(len(a), len(b))
    from rapidfuzz.distance import Indel

    similarity = Indel.normalized_similarity(a, b)
    if similarity > 0.5 and len(letters := letters_of(a)) >= GRAM and letters == letters_of(b):
        return max(similarity, 0.99)
    return similarity


def likest(texts: Sequence[str], others: Sequence[str], least: float) -> list[tuple[int, str]]:
    """Pair each text's index with the likest other text, if there are few enough to compare all."""
    if sum(map(len, texts)) * sum(map(len, others)) > _MAX_EDIT_CELLS:
        return []
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import extractOne

    scorer = Indel.normalized_similarity
    best = (extractOne(text, others, scorer=scorer, score_cutoff=least) for text in texts)
    return [(at, found[0]) for at, found in enumerate(best) if found]


def is_abridged(a: str, b: str) -> bool:
    """Whether much of the shorter text is in the longer, as when <UNK> replaces a long token."""
    shorter = min(len(a), len(b))
    if shorter < _SHORTEST_ABRIDGED or not have_same_numbers(a, b):
        return False
    at_ends = common_prefix(a, 0, b, 0) + common_prefix(a[::-1], 0, b[::-1], 0)
    return 3 * at_ends >= 2 * shorter or _shared_grams(a, b, 4) >= 0.5


def _shared_grams(a: str, b: str, size: int) -> float:
    """Return the share of the shorter text's character n-grams that the longer one has."""
    few, many = (
        {text[at : at + size] for at in range(len(text) - size + 1)}
        for text in sorted((a, b), key=len)
    )
    return len(few & many) / max(len(few), 1)


def have_same_numbers(a: str, b: str) -> bool:
    """Whether one text has all of the other's numbers."""
    fewer, more = sorted(map(_NUMBER.findall, (a, b)), key=len)
    numbers = iter(more)
    return all(each in numbers for each in fewer)


def shared_cores(
    chars: str, pieces: Sequence[Span], pool_chars: str, pool_pieces: Sequence[Span]
) -> list[list[int]]:
    """Find the pairs of pieces that share many n-grams which no other piece has.

    Return each pair's *core*, which reaches from the first of these n-grams to the last: its start
    and stop in `chars`, then in `pool_chars`.
    """
    n_chars = sum(stop - start for start, stop in (*pieces, *pool_pieces))
    one_in = 1 + n_chars // _MAX_GRAMS
    grams, place, piece = _unique_grams(chars, pieces, one_in)
    pool_grams, pool_place, pool_piece = _unique_grams(pool_chars, pool_pieces, one_in)
    _, own, other = np.intersect1d(grams, pool_grams, assume_unique=True, return_indices=True)
    order = np.lexsort((place[own], pool_piece[other], piece[own]))
    own, other = own[order], other[order]
    place, piece = place[own], piece[own]
    pool_place, pool_piece = pool_place[other], pool_piece[other]

    pair = piece * len(pool_pieces) + pool_piece
    _, first, n_shared = np.unique(pair, return_index=True, return_counts=True)
    last = first + n_shared - 1
    n_in_all = np.minimum(np.bincount(piece)[piece], np.bincount(pool_piece)[pool_piece])
    is_likely = (4 * n_shared >= n_in_all[first]) & (pool_place[first] <= pool_place[last])
    first, last = first[is_likely], last[is_likely]
    edges = place[first], place[last] + GRAM, pool_place[first], pool_place[last] + GRAM
    cores: list[list[int]] = np.transpose(edges).tolist()
    return cores


def _unique_grams(chars: str, pieces: Sequence[Span], one_in: int) -> tuple[Ints, Ints, Ints]:
    """Return the hash, place and piece of the n-grams that occur once, sampled by their hash."""
    start, stop = np.array(pieces).T
    joined = "".join(chars[low:high] for low, high in pieces) + " " * GRAM
    codes = np.frombuffer(joined.encode("utf-32-le"), "<u4")
    hashes = np.zeros(len(codes) - GRAM, dtype=np.uint32)
    for at in range(GRAM):
        hashes += codes[at : at + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)
    sampled = np.flatnonzero(hashes <= 0xFFFFFFFF // one_in)
    bounds = offsets(stop - start)
    piece = np.searchsorted(bounds, sampled, "right") - 1
    is_inside = sampled + GRAM <= bounds[piece + 1]
    sampled, piece = sampled[is_inside], piece[is_inside]
    grams, first, times = np.unique(hashes[sampled], return_index=True, return_counts=True)
    sampled, piece = sampled[first[times == 1]], piece[first[times == 1]]
    return grams[times == 1].astype(np.int64), sampled - bounds[piece] + start[piece], piece
