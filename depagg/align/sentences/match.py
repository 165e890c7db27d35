"""Align the files' sentences to one pivot file after another, and cut the text into stretches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from depagg.align.sentences.coincidences import gather_on_one_copy, release_lone_matches
from depagg.align.sentences.exact import (
    follow_ids,
    place_at_ends,
    place_in_order,
    place_moved,
    place_nearby,
    place_repeats,
)
from depagg.align.sentences.fuzzy import absorb_punctuation, complete_ends, place_fuzzy
from depagg.align.sentences.gaps import place_in_gaps
from depagg.align.sentences.ids import SharedIds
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
_EXACT_ROUNDS = 6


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
    ids = SharedIds(texts, ranking)
    # Only a pivot with IDs can say which copy of a sentence the other files mean.
    are_first = set(ids.files if ids.files and ids.repeated and not given else ())
    left = {file: Fragments.of(texts[file]) for file in ranking}
    spans: list[list[Ints]] = [[] for _ in texts]
    earlier: dict[int, tuple[Matching, Leftovers]] = {}  # how each file fared with the first pivot
    shift = 0  # the characters of all earlier pivots
    for first in sorted(ranking, key=lambda file: file not in are_first):
        pivot = left.pop(first)
        edges = pivot.text.edges
        spans[first].append(_spans(pivot, edges[:-1], edges[1:], shift))
        files = [file for file in left if left[file].origin]
        if pivot.origin and files and not (given and shift):
            matchings = [Matching(left[file], pivot, ids) for file in files]
            near: list[AreNear | None] = []
            for file, matching in zip(files, matchings, strict=True):
                matching.shares_ids = matching.trusts_ids = {file, first} <= {*ids.files}
                near.append(_resume(matching, *earlier[file], *earlier[first]) if shift else None)
            all_leftovers = _place(matchings, near)
            for file, matching, leftovers in zip(files, matchings, all_leftovers, strict=True):
                earlier.setdefault(file, (matching, leftovers))
                spans[file].append(_spans(matching.fragments, matching.start, matching.stop, shift))
                left[file] = matching.fragments.only(matching.unplaced()).rejoined(texts[file])
        shift += len(pivot.text.chars)
    return _stretches([np.hstack(placed) for placed in spans], ranking)


def match_in_order(text: Sentences, pivot: Sentences) -> Matching:
    """Align a text to a pivot without looking for moved sentences. Used to cut blocks."""
    ids = SharedIds([text, pivot], [0, 1])
    matching = Matching(Fragments.of(text), Fragments.of(pivot), ids)
    place_in_order(matching)
    evidence = Evidence(Leftovers(matching), [])
    if ids.files:
        matching.shares_ids = matching.trusts_ids = True
        follow_ids(matching)
    place_nearby(matching)
    inexact = matching.unplaced()
    place_fuzzy(matching, evidence, may_move=False)
    complete_ends(matching, evidence, inexact)
    release_lone_matches(matching)
    return matching


def _place(matchings: Sequence[Matching], near: Sequence[AreNear | None]) -> list[Leftovers]:
    """Run steps 2 to 7 against one pivot. Return what each file had left after step 2.

    The surest steps come first, and each is taken for all files before the next.
    """
    for matching in matchings:
        place_in_order(matching)
    all_leftovers = list(map(Leftovers, matchings))
    pairs = [
        (
            matching,
            Evidence(leftovers, [b for b in all_leftovers if b and b is not leftovers], are_near),
        )
        for matching, leftovers, are_near in zip(matchings, all_leftovers, near, strict=True)
    ]
    for matching, others in pairs:
        if others.are_near:
            place_repeats(matching, others.are_near)
        follow_ids(matching)
        if 2 * len(matching.unplaced()) < len(matching.start):
            place_nearby(matching)
        others.leftovers.note(matching)
    _place_exactly(pairs)
    split_unplaced(matchings)
    _place_exactly(pairs)
    unmatched = {
        matching: (bytes(matching.covered), frozenset(map(matching.text.__getitem__, left)))
        for matching in matchings
        if (left := matching.unplaced())
    }
    for matching, others in pairs:
        rest = [each for other, each in unmatched.items() if other is not matching]
        others = replace(others, unmatched=rest)
        place_at_ends(matching, others)
        inexact = matching.unplaced()
        place_fuzzy(matching, others, may_move=True)
        place_in_gaps(matching, others, inexact)
        complete_ends(matching, others, inexact)
        release_lone_matches(matching)
        absorb_punctuation(matching)
    gather_on_one_copy(matchings)
    return all_leftovers


def _place_exactly(pairs: Sequence[tuple[Matching, Evidence]]) -> None:
    """Place moved fragments whose text is in the pivot: the long ones, then the short.

    Where a placed fragment ends, another may start, so each round adds those breaks to the pivot.
    """
    for _ in range(_EXACT_ROUNDS):
        unfinished = [(m, e) for m, e in pairs if 0 in m.covered and UNPLACED in m.start]
        if not unfinished:
            return
        for matching, evidence in unfinished:
            place_moved(matching, evidence, short=False)
            place_nearby(matching)
            place_moved(matching, evidence, short=True)
        edges = {edge for matching, _ in pairs for edge in (*matching.start, *matching.stop)}
        pivot = pairs[0][0].pivot.with_breaks(edges - {UNPLACED})
        if pivot is pairs[0][0].pivot:
            return
        for matching, _ in pairs:
            matching.pivot = pivot


def _resume(
    matching: Matching,
    before: Matching,
    leftovers: Leftovers,
    pivot_before: Matching,
    pivot_leftovers: Leftovers,
) -> AreNear:
    """Carry over to a later pivot what the first showed of the two files.

    Returns a test of whether a fragment and a place lie in the same gap of the first pivot. A later
    pivot is made of leftovers, so its neighbouring sentences may be far apart in the text.
    """
    matching.trusts_ids |= before.trusts_ids and pivot_before.trusts_ids
    matching.may_move_copies = any(
        m.is_shuffled or m.may_move_copies for m in (before, pivot_before)
    )
    pivot = matching.pivot_fragments

    def are_near(fragment: int, place: int) -> bool:
        gap = leftovers.gap(matching.fragments.origin[fragment])
        pivot_gap = pivot_leftovers.gap(pivot.origin[pivot.text.sentence_at(place)])
        return gap[0] <= pivot_gap[1] and pivot_gap[0] <= gap[1]

    return are_near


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
