"""Pair what a file still has left with what it still lacks of the pivot, wherever the two are.

Otherwise a sentence that is both moved and spelt differently would count as two.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from depagg.align.sentences.fuzzy import have_same_numbers, likely_starts
from depagg.align.sentences.matching import Evidence, Matching
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS, NOT_LETTERS, letters_of

_MAX_JOINED = 6  # sentences of the pivot in one gap
_MAX_CHARS = 3000
_MAX_PAIRS = 200_000  # Past this, a fragment is compared only with the gaps near its n-grams.
_SIMILAR, _SIMILAR_IF_SHORT, _SIMILAR_IF_NAMED = 0.85, 0.9, 0.6
_MIN_CHARS = 16
_MIN_LETTERS = 6

Span = tuple[int, int]


def place_in_gaps(matching: Matching, evidence: Evidence, inexact: list[int]) -> None:
    """Place unplaced fragments on free sentences with about the same letters, best first.

    `inexact` lists the fragments that had no exact match.
    """
    for find in _similar_gaps, _enclosing_gaps:
        for fragment in filter(matching.is_placed, inexact if matching.unplaced() else ()):
            _trim(matching, fragment)
        if not (left := matching.unplaced()) or not (free := matching.free_sentences()):
            return
        for _, fragment, start, stop in sorted(find(matching, left, free)):
            if (
                not matching.is_placed(fragment)
                and matching.is_free(start, stop)
                and not matching.ids_differ(fragment, start, stop)
                and not evidence.tell_apart(matching, fragment, start, stop)
            ):
                matching.place(fragment, start, stop)
    if matching.is_shuffled:
        _swap_scraps(matching)


def _similar_gaps(
    matching: Matching, left: list[int], free: dict[int, str]
) -> Iterator[tuple[float, int, int, int]]:
    """Yield the edit distance, fragment, start and stop of each pair that is similar enough."""
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import extract

    gaps, pivot = list(_runs(free)), matching.pivot_fragments.text
    letters = [letters_of(pivot.chars[start:stop]) for start, stop in gaps]
    likely = likely_starts(matching) if len(left) * len(gaps) > _MAX_PAIRS else None
    for fragment in left:
        text = matching.text[fragment]
        query, low, high = letters_of(text), 0, len(gaps)
        least = _SIMILAR if len(text) >= DISTINCTIVE_CHARS else _SIMILAR_IF_SHORT
        named = pivot.by_id.get(matching.text.ids[fragment]) if matching.trusts_ids else None
        if named is not None and pivot.edges[named] in free:
            low, high = (bisect_left(gaps, (pivot.edges[named] + at,)) for at in (0, 1))
            least = _SIMILAR_IF_NAMED
        elif len(text) < _MIN_CHARS and not matching.is_shuffled:
            continue
        elif likely is not None:
            place = likely.get(fragment, -1)
            low, high = (bisect_left(gaps, (at,)) for at in (place - len(text), place + 1))
        if not query or len(text) > _MAX_CHARS:
            continue
        for other, similarity, at in extract(
            query, letters[low:high], scorer=Indel.normalized_similarity, score_cutoff=least
        ):
            if least == _SIMILAR_IF_NAMED or have_same_numbers(query, other):
                yield 1 - similarity, fragment, *gaps[low + at]


def _enclosing_gaps(
    matching: Matching, left: list[int], free: dict[int, str]
) -> Iterator[tuple[float, int, int, int]]:
    """Yield where each fragment's letters are part of a free sentence's, the longest first.

    A long fragment of a shuffled file is sought anywhere. Others must be in the rest of a partly
    covered sentence, which in an ordered file is the one that the fragment before is in.
    """
    if len(left) * len(free) > _MAX_PAIRS:
        return
    letters = {start: letters_of(text) for start, text in free.items()}
    rests = [start for start in free if not matching.pivot_fragments.text.is_break(start)]
    for fragment in left:
        query, starts = letters_of(matching.text[fragment]), rests
        if not matching.is_shuffled:
            starts = [start for start in rests if fragment and start == matching.stop[fragment - 1]]
        elif len(query) >= DISTINCTIVE_CHARS:
            starts = list(free)
        for start in starts if len(query) >= _MIN_LETTERS else ():
            if query in letters[start]:
                yield -len(query), fragment, *_span_of_letters(query, free[start], start)


def _trim(matching: Matching, fragment: int) -> None:
    """Shrink a fuzzy match that reaches well past the fragment's own letters."""
    start, stop = matching.start[fragment], matching.stop[fragment]
    text = matching.pivot.chars[start:stop]
    query, letters = (letters_of(each) for each in (matching.text[fragment], text))
    ending = query[-_MIN_CHARS:]
    if len(ending) == _MIN_CHARS and len(letters.rpartition(ending)[2]) in range(
        _MIN_LETTERS, len(letters)
    ):
        matching.release(fragment)
        matching.place(fragment, start, _span_of_letters(ending, text, start)[1])


def _span_of_letters(query: str, text: str, start: int) -> Span:
    """Return where these letters are in a text that has them, and that begins at `start`."""
    spaced = NOT_LETTERS.sub(lambda found: " " * len(found[0]), text)
    places = [at for at, char in enumerate(spaced, start) if char != " "]
    first = spaced.replace(" ", "").rindex(query)
    return places[first], places[first + len(query) - 1] + 1


def _runs(free: dict[int, str]) -> Iterator[Span]:
    """Yield, in order, the span of each free sentence alone and with the next few free ones."""
    for start in free:
        stop = start
        for _ in range(_MAX_JOINED):
            if stop in free and stop + len(free[stop]) - start <= _MAX_CHARS:
                yield start, (stop := stop + len(free[stop]))


def _swap_scraps(matching: Matching) -> None:
    """Place what is left, however short, on a free span with exactly its text.

    In a shuffled file a one-word sentence can take the place of another sentence's first word.
    """
    starts = defaultdict(list)
    for start, text in matching.free_sentences().items():
        starts[text].append(start)
    for fragment in matching.unplaced():
        text = matching.text[fragment]
        if starts[text] and not matching.fragments.is_whole[fragment]:
            matching.place(fragment, start := starts[text].pop(), start + len(text))
