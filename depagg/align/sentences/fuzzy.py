"""Place by fuzzy matching the sentences that a parser has respelt, shortened or added to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.sentences.matching import Evidence, Matching
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS, letters_of
from depagg.arrays import Ints, first_maximum, offsets, ranges

# Unrelated sentences of one language have about 0.4 of their letters in common, in order.
_SIMILAR_IN_PLACE = 0.65
_SIMILAR_ELSEWHERE = 0.8
_SIMILAR_IF_SHORT = 0.9
_SIMILAR_ENOUGH_TO_STOP = 0.95
_SHARED_GRAMS = 0.5
_REACH = 400  # characters from a placed neighbour
_EDGE_CHARS = 5
_PUNCTUATION_CHARS = 3
_FEW_WORDS_CHARS = 40
_MAX_EDIT_CHARS = 10_000
_GRAM = 8
_MAX_GRAM_HITS = 4
_MIN_HIT_SHARE = 0.25
_HASHED_AT_ONCE = 1 << 20
# Not 000, which some parsers write for any number.
_NUMBER = re.compile(r"[1-9][0-9]*")


class _Fit(NamedTuple):
    similarity: float
    start: int
    stop: int


def place_fuzzy(matching: Matching, evidence: Evidence, may_move: bool) -> None:
    """Place each unplaced fragment on the most similar free text, if it is similar enough.

    It looks beside placed neighbours first, and then wherever character n-grams point: further on
    in the pivot or, if it `may_move`, anywhere.
    """
    left = matching.unplaced()
    if not left or 0 not in matching.covered:
        return

    def take(fragment: int, fit: _Fit | None, in_place: bool) -> bool:
        if fit is None or not _is_same_sentence(matching, fragment, fit, in_place):
            return False
        if evidence.tell_apart(matching, fragment, fit.start, fit.stop):
            return False
        matching.place(fragment, fit.start, fit.stop)
        return True

    def take_from(fragment: int, start: int) -> bool:
        fit = _best_fit(matching, matching.text[fragment], start)
        are_near = evidence.are_near
        return take(fragment, fit, not (fit and are_near) or are_near(fragment, fit.start))

    likely: dict[int, int] | None = None
    after = file_after = 0
    for fragment in left:
        if matching.is_placed(fragment - 1):
            after, file_after = matching.stop[fragment - 1], matching.text.edges[fragment]
        if matching.text.edges[fragment] - file_after <= _REACH and take_from(fragment, after):
            continue
        likely = likely_starts(matching) if likely is None else likely
        start = likely.get(fragment, -1)
        if start >= (0 if may_move else after) and not matching.covered[start]:
            start = matching.free_since(start, start - len(matching.text[fragment]) - _EDGE_CHARS)
            fit = _best_fit(matching, matching.text[fragment], start)
            # In a shuffled file a sentence has no place, but the one gap that it fits is as good.
            take(fragment, fit, matching.is_shuffled and fit is not None and _fills(matching, fit))
    for fragment in reversed(matching.unplaced()):
        if matching.is_placed(fragment + 1):
            before, size = matching.start[fragment + 1], len(matching.text[fragment])
            take_from(fragment, matching.free_since(before, before - size - _FEW_WORDS_CHARS))


def _best_fit(matching: Matching, text: str, low: int) -> _Fit | None:
    """Return the free span shortly after `low` that is most similar to `text`, if any is free."""
    pivot = matching.pivot
    sentence_end = pivot.edges[min(pivot.sentence_at(low + len(text)) + 1, len(pivot))]
    high = matching.free_until(low, max(low + 2 * len(text) + 2 * _REACH, sentence_end))
    chars, breaks = pivot.chars, pivot.breaks_within(low + 1, high - 1)
    starts = [low, *breaks[:4], chars.find(text[:_EDGE_CHARS], low, high)]
    best = None
    for start in dict.fromkeys(start for start in starts if 0 <= start < high):
        due = min(start + len(text), high)
        edges = [edge for edge in (*breaks, high) if edge > start]
        stops = sorted(edges, key=lambda edge: abs(edge - due))[:2]
        tail = text[-_EDGE_CHARS:]
        found = chars.find(tail, max(start, due - _FEW_WORDS_CHARS), high)
        stops += [due] if found < 0 else [due, found + len(tail)]
        for stop in dict.fromkeys(stops):
            similarity = _similarity_of(
                text, chars[start:stop], stop in edges and matching.is_edge(start)
            )
            if best is None or similarity > best.similarity:
                best = _Fit(similarity, start, stop)
        if best and best.similarity >= _SIMILAR_ENOUGH_TO_STOP:
            break
    return best


def _similarity_of(a: str, b: str, are_whole: bool) -> float:
    """Return the edit similarity of two texts, from 0 to 1. `are_whole` sentences get leeway."""
    from rapidfuzz.distance import Indel

    if are_whole and len(letters := letters_of(a)) >= _GRAM and letters == letters_of(b):
        return 1.0
    if max(len(a), len(b)) > _MAX_EDIT_CHARS:
        similarity = _shared_grams(a, b, 2 * _GRAM) * min(len(a), len(b)) / max(len(a), len(b))
    else:
        similarity = Indel.normalized_similarity(a, b)
    # A long token replaced by <UNK>, or half of a sentence dropped, leaves the rest as it was.
    is_doubtful = are_whole and similarity < _SIMILAR_IN_PLACE
    if is_doubtful and min(len(a), len(b)) >= 12 and _shared_grams(a, b, 4) >= _SHARED_GRAMS:
        return _SIMILAR_IN_PLACE + similarity / 100
    return similarity


def _shared_grams(a: str, b: str, size: int) -> float:
    """Return the share of the shorter text's character n-grams that the longer one has."""
    few, many = (
        {text[at : at + size] for at in range(len(text) - size + 1)}
        for text in sorted((a, b), key=len)
    )
    return len(few & many) / max(len(few), 1)


def _fills(matching: Matching, fit: _Fit) -> bool:
    """Whether both ends of a fit are at sentence boundaries or at covered text."""
    return matching.is_edge(fit.start) and matching.is_edge(fit.stop)


def _is_same_sentence(matching: Matching, fragment: int, fit: _Fit, in_place: bool) -> bool:
    """Whether a fit is good enough to accept. The bar is lower `in_place`, beside a neighbour."""
    text, is_whole = matching.text[fragment], matching.fragments.is_whole[fragment]
    if fit.similarity < (_SIMILAR_IN_PLACE if in_place else _SIMILAR_ELSEWHERE):
        return False
    fills = _fills(matching, fit)
    if len(text) < DISTINCTIVE_CHARS and not (in_place and matching.is_edge(fit.start)):
        if not (
            is_whole and fills and len(text) >= 2 * _GRAM and fit.similarity >= _SIMILAR_IF_SHORT
        ):
            return False
    # Any two texts share some phrases.
    elif not (in_place or fills or (is_whole and fit.similarity >= _SIMILAR_ENOUGH_TO_STOP)):
        return False
    other = matching.pivot.chars[fit.start : fit.stop]
    return have_same_numbers(text, other) and not matching.ids_differ(fragment, *fit[1:])


def have_same_numbers(a: str, b: str) -> bool:
    """Whether one text has all of the other's numbers. Lines of a list differ in little else."""
    fewer, more = sorted(map(_NUMBER.findall, (a, b)), key=len)
    numbers = iter(more)
    return all(each in numbers for each in fewer)


def complete_ends(matching: Matching, evidence: Evidence, inexact: Sequence[int]) -> None:
    """Settle the ends of the sentences that are placed only in part.

    A few unmatched words on both sides are paired. Then the `inexact` fragments are widened.
    """
    for fragment in matching.unplaced():
        text, is_whole = matching.text[fragment], matching.fragments.is_whole[fragment]
        if is_whole or len(text) > _FEW_WORDS_CHARS or evidence.have_unmatched(text):
            continue
        rests = []
        if matching.is_placed(fragment - 1):
            rests.append((end := matching.stop[fragment - 1], _rest_after(matching, end)))
        if matching.is_placed(fragment + 1):
            rests.append((_rest_before(matching, end := matching.start[fragment + 1]), end))
        for start, stop in rests:
            is_few = 0 < stop - start <= _FEW_WORDS_CHARS
            if is_few and not evidence.tell_apart(matching, fragment, start, stop):
                matching.place(fragment, start, stop)
                break
    for fragment in filter(matching.is_placed, inexact):
        _widen(matching, fragment)


def _rest_after(matching: Matching, place: int) -> int:
    """Return where the free text from `place` ends, at the latest at the end of its sentence."""
    pivot = matching.pivot
    return matching.free_until(place, pivot.edges[pivot.sentence_at(place - 1) + 1])


def _rest_before(matching: Matching, place: int) -> int:
    """Return where the free text up to `place` begins, at the earliest at its sentence's start."""
    return matching.free_since(place, matching.pivot.edges[matching.pivot.sentence_at(place)])


def _widen(matching: Matching, fragment: int) -> None:
    """Extend each end of a fragment that differs from the pivot over the rest of that sentence."""
    text, chars = matching.text[fragment], matching.pivot.chars
    start, stop = matching.start[fragment], matching.stop[fragment]
    if not chars.startswith(text[:_PUNCTUATION_CHARS], start):
        start = _rest_before(matching, start)
    if not chars.endswith(text[-_PUNCTUATION_CHARS:], 0, stop):
        stop = _rest_after(matching, stop)
    matching.place(fragment, start, stop)


def absorb_punctuation(matching: Matching) -> None:
    """Extend placed fragments over free punctuation at the ends of their sentences.

    A full stop that a file lacks is a matter for the vote on words, not a missing sentence.
    """
    if not (free_spans := list(matching.free_spans())):
        return
    ending_at = {stop: fragment for fragment, stop in enumerate(matching.stop)}
    starting_at = {start: fragment for fragment, start in enumerate(matching.start)}

    def is_punctuation(start: int, stop: int) -> bool:
        chars = matching.pivot.chars
        return stop - start <= _PUNCTUATION_CHARS and not any(map(str.isalnum, chars[start:stop]))

    for start, stop in free_spans:
        if start in ending_at and is_punctuation(start, end := _rest_after(matching, start)):
            matching.place(ending_at[start], matching.start[ending_at[start]], end)
        if stop in starting_at and is_punctuation(end := _rest_before(matching, stop), stop):
            matching.place(starting_at[stop], end, matching.stop[starting_at[stop]])


def likely_starts(matching: Matching) -> dict[int, int]:
    """Map unplaced fragments to a pivot offset near the free text that shares most n-grams."""
    left = np.array(matching.unplaced())
    unplaced = matching.fragments.only(left.tolist()).text
    query, sampled = _grams(unplaced.chars, iter([(0, len(unplaced.chars))]))
    hashes, place = _grams(matching.pivot.chars, matching.free_spans())
    order = np.argsort(hashes, kind="stable")
    first, stop = (np.searchsorted(hashes[order], query, side) for side in ("left", "right"))
    n_hits = np.minimum(stop - first, _MAX_GRAM_HITS)
    query_place, place = np.repeat(sampled, n_hits), place[order[ranges(first, n_hits)]]
    fragment = np.searchsorted(unplaced.edges, query_place, "right") - 1
    shift = place - query_place + np.array(unplaced.edges)[fragment]
    # Hits that agree on where the fragment starts, to within a few words, vote together.
    votes = fragment * (len(matching.covered) + len(unplaced.chars)) + shift // _FEW_WORDS_CHARS
    _, earliest, n_votes = np.unique(votes, return_index=True, return_counts=True)
    best = first_maximum(fragment[earliest], n_votes, len(left))
    n_grams = np.diff(np.searchsorted(sampled, unplaced.edges))
    best[np.append(n_votes, 0)[best] < _MIN_HIT_SHARE * n_grams] = -1
    return dict(
        zip(left[best >= 0].tolist(), place[earliest[best[best >= 0]]].tolist(), strict=True)
    )


def _grams(chars: str, spans: Iterator[tuple[int, int]]) -> tuple[Ints, Ints]:
    """Return the hashes and offsets of half of the n-grams within `spans`, sampled by hash."""
    starts, stops = np.array([*spans], dtype=np.int64).reshape(-1, 2).T
    text = "".join(chars[start:stop] for start, stop in zip(starts, stops, strict=True))
    hashes, places = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for done in range(0, len(text) - _GRAM + 1, _HASHED_AT_ONCE):
        part = text[done : done + _HASHED_AT_ONCE + _GRAM - 1]
        codes = np.frombuffer(part.encode("utf-32-le"), "<u4")
        mixed = np.zeros(len(codes) - _GRAM + 1, dtype=np.uint32)
        for at in range(_GRAM):
            mixed = (mixed + codes[at : at + len(mixed)]) * np.uint32(0x9E3779B1)
        sampled = np.flatnonzero(mixed < 1 << 31)
        hashes.append(mixed[sampled].astype(np.int64))
        places.append(done + sampled)
    place, bounds = np.concatenate(places), offsets(stops - starts)
    span = np.searchsorted(bounds, place, "right") - 1
    return np.concatenate(hashes), place + (starts - bounds[:-1])[span]
