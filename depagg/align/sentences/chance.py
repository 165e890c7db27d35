"""Take back the matches that are likelier to be chance."""

from collections import Counter
from collections.abc import Iterator, Sequence

from depagg.align.sentences.claims import UNPLACED, Claims
from depagg.align.sentences.track import DISTINCTIVE_CHARS

_LONG_RUN = 10  # sentences
_LONELY_SENTENCES = 3
_LONELY_CHARS = 200


def release_lone_matches(claims: Claims) -> None:
    """Two different parts of a text share a greeting or a disclaimer here and there."""
    if UNPLACED not in claims.start or 0 not in claims.taken:
        return
    runs = list(_runs(claims))
    # Two scattered samples of a text share nothing but lone sentences.
    is_scattered = all(len(run) < _LONG_RUN for run in runs)
    for run in runs:
        start, stop = claims.start[run[0]], claims.stop[run[-1]]
        edges = claims.text.edges
        is_exact = (
            claims.track.chars[start:stop] == claims.text.chars[edges[run.start] : edges[run.stop]]
        )
        is_sure = (
            is_exact and stop - start >= DISTINCTIVE_CHARS and claims.fragments.is_whole[run[0]]
        )
        if len(run) >= _LONG_RUN or (is_scattered and is_sure):
            continue
        name = claims.text.ids[run[0]]
        if name and name == claims.track.id_at(start, claims.stop[run[0]]):
            continue
        before = claims.start[max(run.start - _LONELY_SENTENCES, 0) : run.start]
        surroundings = start - _LONELY_CHARS, stop + _LONELY_CHARS - 1
        after = claims.start[run.stop : run.stop + _LONELY_SENTENCES]
        if (
            before + after == [UNPLACED] * 2 * _LONELY_SENTENCES
            and claims.is_free(start - _LONELY_CHARS, start)
            and claims.is_free(stop, stop + _LONELY_CHARS)
            and claims.fragments.is_unbroken(run.start - len(before), run[-1] + len(after))
            and claims.laid.is_unbroken(*map(claims.laid.text.sentence_at, surroundings))
        ):
            for fragment in run:
                claims.release(fragment)


def _runs(claims: Claims) -> Iterator[range]:
    """Fragments that follow one another on the track too."""
    first = 0
    for fragment, (stop, start) in enumerate(
        zip(claims.stop, [*claims.start[1:], -2], strict=True)
    ):
        if stop == UNPLACED or stop != start:
            if stop != UNPLACED:
                yield range(first, fragment + 1)
            first = fragment + 1


def gather_on_one_copy(all_claims: Sequence[Claims]) -> None:
    """If the track has a sentence twice and no other file has, they should choose the same copy.

    A file's choice stands if the copies' IDs differ or, without IDs, if a neighbour speaks for it.
    """
    track = all_claims[0].track
    if not all(0 in claims.taken for claims in all_claims):
        return
    fragment_at = [{start: at for at, start in enumerate(c.start)} for c in all_claims]
    for text, starts in track.starts.items():
        if len(starts) < 2:
            continue
        chosen = [[start for start in starts if claims.taken[start]] for claims in all_claims]
        if any(len(own) > 1 for own in chosen):
            continue
        votes: Counter[int] = Counter()
        movable = []
        for claims, own, known in zip(all_claims, chosen, fragment_at, strict=True):
            for start in own:
                fragment, stop = known.get(start, UNPLACED), start + len(text)
                is_whole = fragment != UNPLACED and claims.stop[fragment] == stop
                is_sure = not is_whole or _has_neighbour(claims, fragment)
                votes[start] += len(all_claims) if is_sure else 1
                if is_whole:
                    movable.append((claims, fragment, is_sure, track.id_at(start, stop)))
        best = max(starts, key=votes.__getitem__)
        best_name = track.id_at(best, best + len(text))
        for claims, fragment, is_sure, name in movable:
            is_named = bool(name and best_name)
            may_move = name == best_name if is_named and claims.trusts_ids else not is_sure
            if may_move and claims.is_free(best, best + len(text)):
                claims.release(fragment)
                claims.place(fragment, best, best + len(text))


def _has_neighbour(claims: Claims, fragment: int) -> bool:
    """Whether the fragment before or after this one is close to it on the track too."""
    return any(
        claims.is_placed(first)
        and claims.is_placed(first + 1)
        and 0 <= claims.start[first + 1] - claims.stop[first] < _LONELY_CHARS
        for first in (fragment - 1, fragment)
    )
