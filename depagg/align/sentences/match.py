"""Align the files' sentences to one pivot file after another, and cut the text into stretches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from depagg.align.sentences.coincidences import gather_on_one_copy, release_lone_matches
from depagg.align.sentences.exact import (
    follow_ids,
    place_in_order,
    place_moved,
    place_nearby,
    place_repeats,
)
from depagg.align.sentences.fuzzy import absorb_punctuation, place_fuzzy
from depagg.align.sentences.matching import (
    UNPLACED,
    AreNear,
    Evidence,
    Fragments,
    Leftovers,
    Matching,
)
from depagg.align.sentences.sequence import Sentences
from depagg.align.sentences.split import split_unplaced
from depagg.arrays import Bools, Ints, combine, occurrence, ranges

_COST_OF_A_DOUBLE = 10
_IDS_COMPARED = 500


@dataclass(frozen=True)
class Stretches:
    """M spans of text, each of which a file has whole or not at all.

    Each character of each file is in exactly one, and none crosses a sentence boundary.
    """

    start: Ints  # (K, M) in the file's own text, or UNPLACED if it lacks the stretch
    stop: Ints
    ranking: list[int]  # the files, the most typical first

    @cached_property
    def held(self) -> Bools:
        """(K, M) whether each file has each stretch."""
        held: Bools = self.start != UNPLACED
        return held

    def in_file_order(self, file: int) -> Ints:
        """Return the stretches that a file has, in the order in which it has them."""
        held = np.flatnonzero(self.held[file])
        return held[np.lexsort((self.stop[file, held], self.start[file, held]))]


def match(texts: Sequence[Sentences], given: bool) -> Stretches:
    """Align the files, with each in turn as the pivot for what is still unmatched.

    If the last file is `given`, it is the only pivot: text that it lacks is not matched.
    """
    ranking = by_typicality(texts[:-1]) if given else by_typicality(texts)
    ranking = [len(texts) - 1, *ranking] if given else ranking
    left = {file: Fragments.of(texts[file]) for file in ranking}
    spans: list[list[Ints]] = [[] for _ in texts]
    gaps: dict[int, Leftovers] = {}
    trusting: set[int] = set()  # the files whose IDs are those of the first pivot
    shift = 0  # the characters of all earlier pivots
    for first in ranking:
        pivot = left.pop(first)
        edges = pivot.text.edges
        spans[first].append(_spans(pivot, edges[:-1], edges[1:], shift))
        files = [file for file in left if left[file].origin]
        if pivot.origin and files and not (given and shift):
            matchings = {f: Matching(left[f], pivot, {f, first} <= trusting) for f in files}
            near = [partial(_are_near, matchings[f], gaps.get(f), gaps.get(first)) for f in files]
            all_leftovers = _place(list(matchings.values()), near, is_first=not shift)
            if not shift:
                gaps = dict(zip(files, all_leftovers, strict=True))
                trusting = {file for file in files if matchings[file].trusts_ids}
            for file, matching in matchings.items():
                spans[file].append(_spans(matching.fragments, matching.start, matching.stop, shift))
                left[file] = matching.fragments.only(matching.unplaced()).rejoined(texts[file])
        shift += len(pivot.text.chars)
    return _stretches([np.hstack(placed) for placed in spans], ranking)


def match_in_order(text: Sentences, pivot: Sentences) -> Matching:
    """Align a text to a pivot without looking for moved sentences. Used to cut blocks."""
    matching = Matching(Fragments.of(text), Fragments.of(pivot))
    place_in_order(matching)
    evidence = Evidence(Leftovers(matching), [])
    place_nearby(matching)
    place_fuzzy(matching, evidence, lambda *_: True, may_move=False)
    release_lone_matches(matching)
    return matching


def _place(
    matchings: Sequence[Matching], near: Sequence[AreNear], is_first: bool
) -> list[Leftovers]:
    """Run steps 2 to 7 against one pivot. Return what each file had left after step 2.

    The surest steps come first, and each is taken for all files before the next.
    """
    for matching in matchings:
        place_in_order(matching)
    all_leftovers = list(map(Leftovers, matchings))
    evidence = [Evidence(a, [b for b in all_leftovers if b and b is not a]) for a in all_leftovers]
    pairs = list(zip(matchings, evidence, strict=True))
    for (matching, others), are_near in zip(pairs, near, strict=True):
        if not is_first:
            place_repeats(matching, are_near)
        follow_ids(matching, [other.text for other in matchings if other is not matching])
        if 2 * len(matching.unplaced()) < len(matching.start):
            place_nearby(matching)
        others.leftovers.note(matching)
    for matching, others in pairs:
        _place_exactly(matching, others)
    if any(UNPLACED in matching.start for matching in matchings):
        # Where one file breaks a sentence of the pivot, another's moved sentence may start.
        edges = {edge for matching in matchings for edge in (*matching.start, *matching.stop)}
        pivot = matchings[0].pivot.with_breaks(edges - {UNPLACED})
        for matching, others in pairs:
            matching.pivot = pivot
            _place_exactly(matching, others)
        split_unplaced(matchings)
        for matching, others in pairs:
            _place_exactly(matching, others)
    unmatched = {
        matching: (bytes(matching.covered), frozenset(map(matching.text.__getitem__, left)))
        for matching in matchings
        if (left := matching.unplaced())
    }
    for (matching, others), are_near in zip(pairs, near, strict=True):
        rest = [each for other, each in unmatched.items() if other is not matching]
        place_fuzzy(matching, replace(others, unmatched=rest), are_near, may_move=True)
        release_lone_matches(matching)
        absorb_punctuation(matching)
    gather_on_one_copy(matchings)
    return all_leftovers


def _place_exactly(matching: Matching, evidence: Evidence) -> None:
    """Place moved fragments whose text is in the pivot: the long ones, then the short."""
    if 0 in matching.covered and UNPLACED in matching.start:
        place_moved(matching, evidence, short=False)
        place_nearby(matching)
        place_moved(matching, evidence, short=True)


def _are_near(
    matching: Matching,
    gaps: Leftovers | None,
    pivot_gaps: Leftovers | None,
    fragment: int,
    place: int,
) -> bool:
    """Whether a fragment and a place in a later pivot lie in the same gap of the first pivot.

    A later pivot is made of leftovers, so its neighbouring sentences may be far apart in the text.
    """
    if gaps is None or pivot_gaps is None:
        return True
    gap, pivot = gaps.gap(matching.fragments.origin[fragment]), matching.pivot_fragments
    pivot_gap = pivot_gaps.gap(pivot.origin[pivot.text.sentence_at(place)])
    return gap[0] <= pivot_gap[1] and pivot_gap[0] <= gap[1]


def _spans(fragments: Fragments, start: list[int], stop: list[int], shift: int) -> Ints:
    """Return (4, placed fragments): start and stop in the file, then in the pivots end to end."""
    origin = np.array(fragments.origin, dtype=np.int64)
    spans = np.array([origin, origin + np.diff(fragments.text.edges), start, stop], dtype=np.int64)
    spans = spans[:, spans[2] != UNPLACED]
    spans[2:] += shift
    return spans


def _stretches(spans: Sequence[Ints], ranking: list[int]) -> Stretches:
    """Cut the pivots at every end of a fragment, and find each piece's bounds in each file."""
    edges = np.unique(np.concatenate([[0], *(placed[2:].ravel() for placed in spans)]))
    bounds = np.full((2, len(spans), len(edges) - 1), UNPLACED, dtype=np.int32)
    for file, placed in enumerate(spans):
        first, end = np.searchsorted(edges, placed[2:])
        stretch = ranges(first, end - first)
        file_start, file_stop, start, stop = np.repeat(placed, end - first, axis=1)
        # Within a respelt sentence, another file's break is placed in proportion.
        for side in 0, 1:
            into = edges[stretch + side] - start
            bounds[side, file, stretch] = file_start + into * (file_stop - file_start) // (
                stop - start
            )
    return Stretches(bounds[0], bounds[1], ranking)


def by_typicality(texts: Sequence[Sentences]) -> list[int]:
    """Rank the files, first those whose pairs of neighbouring sentences most others share."""
    # Only the equality of these hashes matters, so the hash seed does not.
    hashes = [np.fromiter(map(hash, text), np.int64, len(text)) for text in texts]
    pairs = [np.unique(combine(each[:-1], each[1:])) for each in hashes]
    all_pairs, holders = np.unique(np.concatenate(pairs), return_counts=True)

    excess = _excess_copies(hashes)

    def merit(file: int) -> tuple[object, ...]:
        text = texts[file]
        shared = int((holders[np.searchsorted(all_pairs, pairs[file])] - 1).sum())
        # A sentence that stands twice in the pivot can draw the other files apart.
        shared -= _COST_OF_A_DOUBLE * excess[file]
        return len(text) > 0, shared, ids_ascend(text), len(text), text.chars, text.edges, text.ids

    return sorted(range(len(texts)), key=merit, reverse=True)


def _excess_copies(hashes: Sequence[Ints]) -> list[int]:
    """Count, for each file, the sentences that it repeats and no other file does."""
    repeated = [np.unique(each[occurrence(each) > 0]) for each in hashes]
    sentences, n_files = np.unique(np.concatenate(repeated), return_counts=True)
    return [int(np.isin(hashed, sentences[n_files == 1]).sum()) for hashed in repeated]


def ids_ascend(text: Sentences) -> bool:
    """Whether nearly every ID comes after the one before it, as in a file that is not shuffled."""
    ids = text.ids[:_IDS_COMPARED]
    return 4 * sum((len(a), a) < (len(b), b) for a, b in pairwise(ids)) > 3 * (len(ids) - 1)
