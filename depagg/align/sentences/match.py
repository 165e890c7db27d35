"""Find the stretches of text that files share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from depagg.align.sentences.chance import gather_on_one_copy, release_lone_matches
from depagg.align.sentences.claims import UNPLACED, AreNear, Claims, Fragments, Surplus, Witnesses
from depagg.align.sentences.exact import (
    follow_ids,
    place_in_order,
    place_moved,
    place_nearby,
    place_repeats,
)
from depagg.align.sentences.recut import recut
from depagg.align.sentences.respelt import place_respelt, take_in_punctuation
from depagg.align.sentences.track import Track
from depagg.arrays import Bools, Ints, combine, ranges

_COST_OF_A_DOUBLE = 10
_IDS_COMPARED = 500


@dataclass(frozen=True)
class Stretches:
    """M stretches. Each character of each file is in just one, and none crosses a break."""

    start: Ints  # (K, M) in the file's own text, or UNPLACED if it lacks the stretch
    stop: Ints
    ranking: list[int]  # the files, the most typical first

    @cached_property
    def held(self) -> Bools:
        held: Bools = self.start != UNPLACED
        return held

    def in_file_order(self, file: int) -> Ints:
        own = np.flatnonzero(self.held[file])
        return own[np.lexsort((self.stop[file, own], self.start[file, own]))]


def match(texts: Sequence[Track], given: bool) -> Stretches:
    """If the last file is `given`, its stretches come first, and the rest is not matched."""
    ranking = by_typicality(texts[:-1]) if given else by_typicality(texts)
    ranking = [len(texts) - 1, *ranking] if given else ranking
    left = {file: Fragments.of(texts[file]) for file in ranking}
    spans: list[list[Ints]] = [[] for _ in texts]
    gaps: dict[int, Surplus] = {}
    trusting: set[int] = set()  # the files whose IDs are those of the first track
    track_start = 0
    for pivot in ranking:
        laid = left.pop(pivot)
        edges = laid.text.edges
        spans[pivot].append(_spans(laid, edges[:-1], edges[1:], track_start))
        files = [file for file in left if left[file].origin]
        if laid.origin and files and not (given and track_start):
            claims = [Claims(left[file], laid, {file, pivot} <= trusting) for file in files]
            near = [
                partial(_are_near, own, gaps.get(file), gaps.get(pivot))
                for file, own in zip(files, claims, strict=True)
            ]
            surplus = _place(claims, near, is_first=not track_start)
            if not track_start:
                gaps = dict(zip(files, surplus, strict=True))
                trusting = {file for file, own in zip(files, claims, strict=True) if own.trusts_ids}
            for file, own in zip(files, claims, strict=True):
                spans[file].append(_spans(own.fragments, own.start, own.stop, track_start))
                left[file] = own.fragments.only(own.unplaced()).rejoined(texts[file])
        track_start += len(laid.text.chars)
    return _stretches([np.concatenate(own, axis=1) for own in spans], ranking)


def match_in_order(text: Track, track: Track) -> Claims:
    """Only the sentences that are not moved, which is enough to find a place to cut."""
    claims = Claims(Fragments.of(text), Fragments.of(track))
    place_in_order(claims)
    witnesses = Witnesses(Surplus(claims), [])
    place_nearby(claims)
    place_respelt(claims, witnesses, lambda *_: True, may_move=False)
    release_lone_matches(claims)
    return claims


def _place(all_claims: Sequence[Claims], near: Sequence[AreNear], is_first: bool) -> list[Surplus]:
    """The surest steps come first, and each is taken for all files before the next."""
    for claims in all_claims:
        place_in_order(claims)
    surplus = list(map(Surplus, all_claims))
    witnesses = [Witnesses(own, [s for s in surplus if s and s is not own]) for own in surplus]
    pairs = list(zip(all_claims, witnesses, strict=True))
    for (claims, others), are_near in zip(pairs, near, strict=True):
        if not is_first:
            place_repeats(claims, are_near)
        follow_ids(claims, [other.text for other in all_claims if other is not claims])
        if 2 * len(claims.unplaced()) < len(claims.start):
            place_nearby(claims)
        others.own.note(claims)
    for claims, others in pairs:
        _place_exactly(claims, others)
    if any(UNPLACED in claims.start for claims in all_claims):
        # Where one file breaks a sentence of the track, another's moved sentence may start.
        edges = {edge for claims in all_claims for edge in (*claims.start, *claims.stop)}
        track = all_claims[0].track.with_breaks(edges - {UNPLACED})
        for claims, others in pairs:
            claims.track = track
            _place_exactly(claims, others)
        recut(all_claims)
        for claims, others in pairs:
            _place_exactly(claims, others)
    unmatched = {
        claims: (bytes(claims.taken), frozenset(map(claims.text.__getitem__, left)))
        for claims in all_claims
        if (left := claims.unplaced())
    }
    for (claims, others), are_near in zip(pairs, near, strict=True):
        rest = [each for other, each in unmatched.items() if other is not claims]
        place_respelt(claims, replace(others, unmatched=rest), are_near, may_move=True)
        release_lone_matches(claims)
        take_in_punctuation(claims)
    gather_on_one_copy(all_claims)
    return surplus


def _place_exactly(claims: Claims, witnesses: Witnesses) -> None:
    if 0 in claims.taken and UNPLACED in claims.start:
        place_moved(claims, witnesses, short=False)
        place_nearby(claims)
        place_moved(claims, witnesses, short=True)


def _are_near(
    claims: Claims,
    gaps: Surplus | None,
    track_gaps: Surplus | None,
    fragment: int,
    place: int,
) -> bool:
    """On a later track, neighbours may be far apart in the text; the first track tells."""
    if gaps is None or track_gaps is None:
        return True
    own = gaps.gap(claims.fragments.origin[fragment])
    other = track_gaps.gap(claims.laid.origin[claims.laid.text.sentence_at(place)])
    return own[0] <= other[1] and other[0] <= own[1]


def _spans(fragments: Fragments, start: list[int], stop: list[int], shift: int) -> Ints:
    """(4, placed fragments) start and stop in the file, then on all the tracks end to end."""
    origin = np.array(fragments.origin, dtype=np.int64)
    spans = np.array([origin, origin + np.diff(fragments.text.edges), start, stop], dtype=np.int64)
    spans = spans[:, spans[2] != UNPLACED]
    spans[2:] += shift
    return spans


def _stretches(spans: Sequence[Ints], ranking: list[int]) -> Stretches:
    edges = np.unique(np.concatenate([[0], *(own[2:].ravel() for own in spans)]))
    bounds = np.full((2, len(spans), len(edges) - 1), UNPLACED, dtype=np.int32)
    for file, own in enumerate(spans):
        first, end = np.searchsorted(edges, own[2:])
        stretch = ranges(first, end - first)
        own_start, own_stop, start, stop = np.repeat(own, end - first, axis=1)
        # Within a respelt sentence, another file's break is placed in proportion.
        for side in 0, 1:
            into = edges[stretch + side] - start
            bounds[side, file, stretch] = own_start + into * (own_stop - own_start) // (
                stop - start
            )
    return Stretches(bounds[0], bounds[1], ranking)


def by_typicality(texts: Sequence[Track]) -> list[int]:
    """The files, first those with most pairs of neighbouring sentences that others have too."""
    # Only the equality of these hashes matters, so the hash seed does not.
    hashes = [np.fromiter(map(hash, text), np.int64, len(text)) for text in texts]
    pairs = [np.unique(combine(own[:-1], own[1:])) for own in hashes]
    all_pairs, holders = np.unique(np.concatenate(pairs), return_counts=True)

    excess = _excess_copies(hashes)

    def merit(file: int) -> tuple[object, ...]:
        text = texts[file]
        shared = int((holders[np.searchsorted(all_pairs, pairs[file])] - 1).sum())
        # A sentence that stands twice on the track can draw the other files apart.
        shared -= _COST_OF_A_DOUBLE * excess[file]
        return len(text) > 0, shared, ids_ascend(text), len(text), text.chars, text.edges, text.ids

    return sorted(range(len(texts)), key=merit, reverse=True)


def _excess_copies(hashes: Sequence[Ints]) -> list[int]:
    """For each file, how many of the sentences that it repeats no other file repeats."""
    repeated = [np.unique((own := np.sort(each))[1:][own[1:] == own[:-1]]) for each in hashes]
    sentences, n_files = np.unique(np.concatenate(repeated), return_counts=True)
    return [int(np.isin(own, sentences[n_files == 1]).sum()) for own in repeated]


def ids_ascend(text: Track) -> bool:
    """Whether nearly every ID comes after the one before it, as in a file that is not shuffled."""
    ids = text.ids[:_IDS_COMPARED]
    return 4 * sum((len(a), a) < (len(b), b) for a, b in pairwise(ids)) > 3 * (len(ids) - 1)
