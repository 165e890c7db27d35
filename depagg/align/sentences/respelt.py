"""Place the sentences that a parser has respelt, shortened or added to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from depagg.align.sentences.claims import AreNear, Claims, Witnesses
from depagg.align.sentences.track import DISTINCTIVE_CHARS
from depagg.arrays import Ints, first_maximum, offsets, ranges

# Unrelated sentences of one language have about 0.4 of their letters in common, in order.
_ALIKE_IN_PLACE = 0.65
_ALIKE_ELSEWHERE = 0.8
_ALIKE_IF_SHORT = 0.9
_ALIKE_ENOUGH_TO_STOP = 0.95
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
    likeness: float
    start: int
    stop: int


def place_respelt(claims: Claims, witnesses: Witnesses, are_near: AreNear, may_move: bool) -> None:
    left = claims.unplaced()
    if not left or 0 not in claims.taken:
        return

    def take(fragment: int, fit: _Fit | None, in_place: bool) -> bool:
        if fit is None or not _is_same_sentence(claims, fragment, fit, in_place):
            return False
        if witnesses.tell_apart(claims, fragment, fit.start, fit.stop):
            return False
        claims.place(fragment, fit.start, fit.stop)
        return True

    def take_from(fragment: int, start: int) -> bool:
        fit = _best_fit(claims, claims.text[fragment], start)
        return take(fragment, fit, are_near(fragment, fit.start if fit else 0))

    likely: dict[int, int] | None = None
    after = own_after = 0
    for fragment in left:
        if claims.is_placed(fragment - 1):
            after, own_after = claims.stop[fragment - 1], claims.text.edges[fragment]
        if claims.text.edges[fragment] - own_after <= _REACH and take_from(fragment, after):
            continue
        likely = _likely_starts(claims) if likely is None else likely
        start = likely.get(fragment, -1)
        if start >= (0 if may_move else after) and not claims.taken[start]:
            start = claims.free_since(start, start - len(claims.text[fragment]) - _EDGE_CHARS)
            fit = _best_fit(claims, claims.text[fragment], start)
            # In a shuffled file a sentence has no place, but the one gap that it fits is as good.
            take(fragment, fit, claims.is_shuffled and fit is not None and _fills(claims, fit))
    for fragment in reversed(claims.unplaced()):
        if claims.is_placed(fragment + 1):
            before, size = claims.start[fragment + 1], len(claims.text[fragment])
            take_from(fragment, claims.free_since(before, before - size - _FEW_WORDS_CHARS))
    _place_reworded_ends(claims, witnesses)
    for fragment in filter(claims.is_placed, left):
        _widen(claims, fragment)


def _best_fit(claims: Claims, text: str, low: int) -> _Fit | None:
    """The free stretch a little after `low` that is most like the text."""
    track = claims.track
    sentence_end = track.edges[min(track.sentence_at(low + len(text)) + 1, len(track))]
    high = claims.free_until(low, max(low + 2 * len(text) + 2 * _REACH, sentence_end))
    chars, breaks = track.chars, track.breaks_within(low + 1, high - 1)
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
            likeness = _likeness(text, chars[start:stop], stop in edges and claims.is_edge(start))
            if best is None or likeness > best.likeness:
                best = _Fit(likeness, start, stop)
        if best and best.likeness >= _ALIKE_ENOUGH_TO_STOP:
            break
    return best


def _likeness(a: str, b: str, are_whole: bool) -> float:
    from rapidfuzz.distance import Indel

    if max(len(a), len(b)) > _MAX_EDIT_CHARS:
        likeness = _shared_grams(a, b, 2 * _GRAM) * min(len(a), len(b)) / max(len(a), len(b))
    else:
        likeness = Indel.normalized_similarity(a, b)
    # A long token replaced by <UNK>, or half of a sentence dropped, leaves the rest as it was.
    is_doubtful = are_whole and likeness < _ALIKE_IN_PLACE
    if is_doubtful and min(len(a), len(b)) >= 12 and _shared_grams(a, b, 4) >= _SHARED_GRAMS:
        return _ALIKE_IN_PLACE + likeness / 100
    return likeness


def _shared_grams(a: str, b: str, size: int) -> float:
    """The share of the shorter text's runs of `size` letters that the longer has."""
    few, many = (
        {text[at : at + size] for at in range(len(text) - size + 1)}
        for text in sorted((a, b), key=len)
    )
    return len(few & many) / max(len(few), 1)


def _fills(claims: Claims, fit: _Fit) -> bool:
    return claims.is_edge(fit.start) and claims.is_edge(fit.stop)


def _is_same_sentence(claims: Claims, fragment: int, fit: _Fit, in_place: bool) -> bool:
    text, is_whole = claims.text[fragment], claims.fragments.is_whole[fragment]
    if fit.likeness < (_ALIKE_IN_PLACE if in_place else _ALIKE_ELSEWHERE):
        return False
    fills = _fills(claims, fit)
    if len(text) < DISTINCTIVE_CHARS and not (in_place and claims.is_edge(fit.start)):
        if not (is_whole and fills and len(text) >= 2 * _GRAM and fit.likeness >= _ALIKE_IF_SHORT):
            return False
    # Any two texts share some phrases.
    elif not (in_place or fills or (is_whole and fit.likeness >= _ALIKE_ENOUGH_TO_STOP)):
        return False
    # Lines of a list or a form differ in little but their numbers.
    other = claims.track.chars[fit.start : fit.stop]
    fewer, more = sorted(map(_NUMBER.findall, (text, other)), key=len)
    numbers = iter(more)
    return all(each in numbers for each in fewer) and not claims.ids_differ(fragment, *fit[1:])


def _place_reworded_ends(claims: Claims, witnesses: Witnesses) -> None:
    """If both files have a few words left of a sentence that is placed, those are counterparts."""
    for fragment in claims.unplaced():
        text, is_whole = claims.text[fragment], claims.fragments.is_whole[fragment]
        if is_whole or len(text) > _FEW_WORDS_CHARS or witnesses.have_unmatched(text):
            continue
        rests = []
        if claims.is_placed(fragment - 1):
            rests.append((end := claims.stop[fragment - 1], _rest_after(claims, end)))
        if claims.is_placed(fragment + 1):
            rests.append((_rest_before(claims, end := claims.start[fragment + 1]), end))
        for start, stop in rests:
            is_few = 0 < stop - start <= _FEW_WORDS_CHARS
            if is_few and not witnesses.tell_apart(claims, fragment, start, stop):
                claims.place(fragment, start, stop)
                break


def _rest_after(claims: Claims, place: int) -> int:
    """How far the track's sentence goes on free."""
    track = claims.track
    return claims.free_until(place, track.edges[track.sentence_at(place - 1) + 1])


def _rest_before(claims: Claims, place: int) -> int:
    return claims.free_since(place, claims.track.edges[claims.track.sentence_at(place)])


def _widen(claims: Claims, fragment: int) -> None:
    """An end that is respelt stands for what remains of the track's sentence."""
    text, chars = claims.text[fragment], claims.track.chars
    start, stop = claims.start[fragment], claims.stop[fragment]
    if not chars.startswith(text[:_PUNCTUATION_CHARS], start):
        start = _rest_before(claims, start)
    if not chars.endswith(text[-_PUNCTUATION_CHARS:], 0, stop):
        stop = _rest_after(claims, stop)
    claims.place(fragment, start, stop)


def take_in_punctuation(claims: Claims) -> None:
    """A full stop that a file lacks is a matter for the vote on words, not a missing sentence."""
    if not (holes := list(claims.holes())):
        return
    ending_at = {stop: fragment for fragment, stop in enumerate(claims.stop)}
    starting_at = {start: fragment for fragment, start in enumerate(claims.start)}

    def is_punctuation(start: int, stop: int) -> bool:
        chars = claims.track.chars
        return stop - start <= _PUNCTUATION_CHARS and not any(map(str.isalnum, chars[start:stop]))

    for start, stop in holes:
        if start in ending_at and is_punctuation(start, end := _rest_after(claims, start)):
            claims.place(ending_at[start], claims.start[ending_at[start]], end)
        if stop in starting_at and is_punctuation(end := _rest_before(claims, stop), stop):
            claims.place(starting_at[stop], end, claims.stop[starting_at[stop]])


def _likely_starts(claims: Claims) -> dict[int, int]:
    """For unplaced fragments, a place near the start of the free text most like each."""
    left = np.array(claims.unplaced())
    own = claims.fragments.only(left.tolist()).text
    own_hash, sampled = _grams(own.chars, iter([(0, len(own.chars))]))
    hashes, place = _grams(claims.track.chars, claims.holes())
    order = np.argsort(hashes, kind="stable")
    first, stop = (np.searchsorted(hashes[order], own_hash, side) for side in ("left", "right"))
    n_hits = np.minimum(stop - first, _MAX_GRAM_HITS)
    own_place, place = np.repeat(sampled, n_hits), place[order[ranges(first, n_hits)]]
    fragment = np.searchsorted(own.edges, own_place, "right") - 1
    shift = place - own_place + np.array(own.edges)[fragment]
    # Hits that agree on where the fragment starts, to within a few words, vote together.
    votes = fragment * (len(claims.taken) + len(own.chars)) + shift // _FEW_WORDS_CHARS
    _, earliest, n_votes = np.unique(votes, return_index=True, return_counts=True)
    best = first_maximum(fragment[earliest], n_votes, len(left))
    n_grams = np.diff(np.searchsorted(sampled, own.edges))
    best[np.append(n_votes, 0)[best] < _MIN_HIT_SHARE * n_grams] = -1
    return dict(
        zip(left[best >= 0].tolist(), place[earliest[best[best >= 0]]].tolist(), strict=True)
    )


def _grams(chars: str, spans: Iterator[tuple[int, int]]) -> tuple[Ints, Ints]:
    """Hashes and places of half of the runs of letters within spans, chosen by content."""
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
