"""Undo or correct the matches that are probably coincidences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from depagg.align.sentences.matching import UNPLACED, Matching
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS

_LONG_RUN = 10  # sentences
_LONELY_SENTENCES = 3
_LONELY_CHARS = 200


def release_lone_matches(matching: Matching) -> None:
    """Unplace the short runs of matches that have only unmatched text around them.

    Two different parts of a text share a greeting or a disclaimer here and there.
    """
    if UNPLACED not in matching.start or 0 not in matching.covered:
        return
    runs, edges = list(_runs(matching)), matching.text.edges
    fragments, pivot = matching.fragments, matching.pivot_fragments
    # Two scattered samples of a text share nothing but lone sentences.
    is_scattered = all(len(run) < _LONG_RUN for run in runs)
    for run in runs:
        start, stop = matching.start[run[0]], matching.stop[run[-1]]
        text = matching.text.chars[edges[run.start] : edges[run.stop]]
        is_exact = matching.pivot.chars[start:stop] == text
        is_sure = is_exact and len(text) >= DISTINCTIVE_CHARS and fragments.is_whole[run[0]]
        if len(run) >= _LONG_RUN or (is_scattered and is_sure):
            continue
        name = matching.text.ids[run[0]]
        if name and name == matching.pivot.id_at(start, matching.stop[run[0]]):
            continue
        before = matching.start[max(run.start - _LONELY_SENTENCES, 0) : run.start]
        surroundings = start - _LONELY_CHARS, stop + _LONELY_CHARS - 1
        after = matching.start[run.stop : run.stop + _LONELY_SENTENCES]
        if (
            before + after == [UNPLACED] * 2 * _LONELY_SENTENCES
            and matching.is_free(start - _LONELY_CHARS, start)
            and matching.is_free(stop, stop + _LONELY_CHARS)
            and fragments.is_unbroken(run.start - len(before), run[-1] + len(after))
            and pivot.is_unbroken(*map(pivot.text.sentence_at, surroundings))
        ):
            for fragment in run:
                matching.release(fragment)


def _runs(matching: Matching) -> Iterator[range]:
    """Yield the runs of placed fragments that are adjacent in the pivot too."""
    first = 0
    for fragment, (stop, start) in enumerate(zip_longest(matching.stop, matching.start[1:])):
        if stop == UNPLACED or stop != start:
            if stop != UNPLACED:
                yield range(first, fragment + 1)
            first = fragment + 1


def gather_on_one_copy(matchings: Sequence[Matching]) -> None:
    """Where the pivot repeats a sentence and no other file does, move them all to one copy.

    A file's choice stands if the copies' IDs differ or, without IDs, if a neighbour supports it.
    """
    pivot = matchings[0].pivot
    if not all(0 in matching.covered for matching in matchings):
        return
    fragment_at = [{start: at for at, start in enumerate(c.start)} for c in matchings]
    for text, starts in pivot.starts.items():
        if len(starts) < 2:
            continue
        chosen = [[start for start in starts if matching.covered[start]] for matching in matchings]
        if any(len(copies) > 1 for copies in chosen):
            continue
        votes: Counter[int] = Counter()
        movable = []
        for matching, copies, known in zip(matchings, chosen, fragment_at, strict=True):
            for start in copies:
                fragment, stop = known.get(start, UNPLACED), start + len(text)
                is_whole = fragment != UNPLACED and matching.stop[fragment] == stop
                is_sure = not is_whole or _has_neighbour(matching, fragment)
                votes[start] += len(matchings) if is_sure else 1
                if is_whole:
                    movable.append((matching, fragment, is_sure, pivot.id_at(start, stop)))
        best = max(starts, key=votes.__getitem__)
        best_name = pivot.id_at(best, best + len(text))
        for matching, fragment, is_sure, name in movable:
            is_named = bool(name and best_name)
            may_move = name == best_name if is_named and matching.trusts_ids else not is_sure
            if may_move and matching.is_free(best, best + len(text)):
                matching.release(fragment)
                matching.place(fragment, best, best + len(text))


def _has_neighbour(matching: Matching, fragment: int) -> bool:
    """Whether the fragment before or after this one is close to it in the pivot too."""
    return any(
        matching.is_placed(first)
        and matching.is_placed(first + 1)
        and 0 <= matching.start[first + 1] - matching.stop[first] < _LONELY_CHARS
        for first in (fragment - 1, fragment)
    )
