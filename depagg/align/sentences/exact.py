"""Place the fragments whose text occurs letter for letter in the pivot, in order or moved."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from depagg.align.placement import common_prefix
from depagg.align.sentences.ids import TRUSTED_ID_SHARE
from depagg.align.sentences.matching import UNPLACED, AreNear, Evidence, Matching
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS

# A match is believed after skipping this many times its length, and a long one after any skip.
_SKIP_PER_CHAR = 32
_SURE_CHARS = 2 * DISTINCTIVE_CHARS

_NEARBY_CHARS = 2000
_MAX_COPIES = 200
_SOME_SENTENCES, _SOME_CHARS = 8, 500
_MIN_MOVED_PART_CHARS = 6


def place_in_order(matching: Matching) -> None:
    """Place the runs of fragments that match the pivot in order, greedily from the start.

    After a mismatch, it resumes at the nearest match that is too long to be chance.
    """
    resume: tuple[int, int] | None = 0, 0
    while resume:
        first, start = resume
        stop = _end_of_run(matching, first, start)
        matching.place_run(first, stop, start)
        if stop > first:
            _extend(matching, first, -1)
        resume = _next_match(matching, stop, matching.stop[stop - 1] if stop > first else start)


def is_sure(size: int, skipped: int) -> bool:
    """Whether a match of `size` characters, after skipping so many, is too long to be chance."""
    return size >= _SURE_CHARS or size * _SKIP_PER_CHAR >= skipped


def _end_of_run(matching: Matching, first: int, start: int) -> int:
    """Return the end of the run of fragments from `first` that match the pivot from `start`."""
    edges = matching.text.edges
    size = common_prefix(matching.pivot.chars, start, matching.text.chars, edges[first])
    stop = bisect_right(edges, edges[first] + size) - 1
    # "I agree" also opens "I agree with you", so a run may not end in so little of a sentence.
    for end in range(stop, first - 1, -1):
        if edges[stop] - edges[end] >= DISTINCTIVE_CHARS:
            break
        if matching.pivot.is_break(start + edges[end] - edges[first]):
            return end
    return stop


def _next_match(matching: Matching, first: int, after: int) -> tuple[int, int] | None:
    """Return the nearest match from fragment `first` and offset `after` on, as such a pair.

    The more text a match skips, the longer it must be. None if there is none.
    """
    text, pivot = matching.text, matching.pivot
    best, least = None, len(text.chars) + len(pivot.chars)
    for fragment in range(first, len(text) if after < len(pivot.chars) else 0):
        skipped = text.edges[fragment] - text.edges[first]
        if skipped >= least:
            break
        starts = pivot.starts.get(sentence := text[fragment], [])
        at = bisect_left(starts, after)
        start = starts[at] if at < len(starts) else next(pivot.find_at_breaks(sentence, after), -1)
        if start >= 0 and (cost := skipped + start - after) < least:
            stop = _end_of_run(matching, fragment, start)
            if stop == fragment + 1 and matching.is_repeated(fragment):
                continue  # Its neighbours will show which copy it is.
            size = text.edges[stop] - text.edges[fragment]
            if size and is_sure(size, cost):
                best, least = (fragment, start), cost
    return best


def _extend(matching: Matching, placed: int, step: int) -> None:
    """Place the fragments after (`step` 1) or before (-1) a placed one, while they match."""
    unsure: list[int] = []
    fragment = placed + step
    while 0 <= fragment < len(matching.text) and not matching.is_placed(fragment):
        text = matching.text[fragment]
        start = (
            matching.stop[fragment - 1] if step > 0 else matching.start[fragment + 1] - len(text)
        )
        stop = start + len(text)
        if not (matching.is_free(start, stop) and matching.pivot.chars.startswith(text, start)):
            break
        if matching.ids_differ(fragment, start, stop):
            break
        is_clear = len(text) >= DISTINCTIVE_CHARS or matching.is_edge(stop if step > 0 else start)
        matching.place(fragment, start, stop)
        unsure = [] if is_clear else [*unsure, fragment]
        fragment += step
    if unsure and sum(len(matching.text[each]) for each in unsure) < DISTINCTIVE_CHARS:
        for each in unsure:
            matching.release(each)


def follow_ids(matching: Matching) -> None:
    """If the file has the pivot's IDs, undo the matches that they contradict, and place by them."""
    pivot, text = matching.pivot, matching.text
    id_at = dict(zip(pivot.edges, pivot.ids, strict=False))
    pairs = list(zip(text.ids, map(id_at.get, matching.start), strict=True))
    agree = [name == found for name, found in pairs if name and found]
    is_complete = 0 not in matching.covered and UNPLACED not in matching.start
    matching.trusts_ids |= sum(agree) >= TRUSTED_ID_SHARE * len(agree) > 0 and not is_complete
    if not matching.trusts_ids:
        return
    targets = {}
    for fragment, (name, found) in enumerate(pairs):
        if name == found or not name:
            continue
        sentence, named = text[fragment], pivot.by_id.get(name)
        is_placed, start = matching.is_placed(fragment), matching.start[fragment]
        if named is not None and (found or not is_placed or matching.shares_ids):
            is_same = pivot[named] == sentence
            if is_same or (
                matching.shares_ids and pivot.chars.startswith(sentence, pivot.edges[named])
            ):
                targets[fragment] = pivot.edges[named]
        # A sentence that reads the same in the same place may merely have been renamed.
        is_another = (
            found
            and matching.ids_differ(fragment, start, start + len(sentence))
            and matching.ids.are_distinct(name, found, sentence)
        )
        if is_placed and (fragment in targets or is_another):
            matching.release(fragment)
    for fragment, start in targets.items():
        if matching.is_free(start, stop := start + len(text[fragment])):
            matching.place(fragment, start, stop)
            is_unique = text[fragment] not in matching.ids.repeated
            matching.n_moved += is_unique
            matching.n_unique_moved += is_unique
    agreeing = (at for at, (name, found) in enumerate(pairs) if name == found or at in targets)
    matching.ids_agree_until = matching.fragments.origin[max(agreeing, default=0)]


def place_repeats(matching: Matching, are_near: AreNear) -> None:
    """Pair each repeated text with the copy in a later pivot that lies in the same gap."""
    repeated = list(filter(matching.is_repeated, range(len(matching.text))))
    for fragment in filter(matching.is_placed, repeated):
        if not are_near(fragment, matching.start[fragment]):
            matching.release(fragment)
    for fragment in repeated:
        text = matching.text[fragment]
        for start in (
            ()
            if matching.is_placed(fragment)
            else matching.pivot.starts.get(text, ())[:_MAX_COPIES]
        ):
            if matching.is_free(start, start + len(text)) and are_near(fragment, start):
                matching.place(fragment, start, start + len(text))
                break


def place_nearby(matching: Matching) -> None:
    """Place the fragments that occur in the pivot just after or before a placed neighbour."""
    after = 0
    for fragment in matching.unplaced():
        if matching.is_placed(fragment - 1):
            after = matching.stop[fragment - 1]
            _extend(matching, fragment - 1, 1)
        if matching.is_placed(fragment):
            continue
        text = matching.text[fragment]
        limit = matching.free_until(after, after + len(text) + _NEARBY_CHARS)
        start = after - 1
        while (start := matching.pivot.chars.find(text, start + 1, limit)) >= 0:
            stop = start + len(text)
            fits = len(text) >= _SURE_CHARS or (matching.is_edge(start) and matching.is_edge(stop))
            if fits and not matching.ids_differ(fragment, start, stop):
                matching.place(fragment, start, stop)
                break
    for fragment in reversed(matching.unplaced()):
        if matching.is_placed(fragment + 1):
            _extend(matching, fragment + 1, -1)


def place_at_ends(matching: Matching, evidence: Evidence) -> None:
    """Place fragments that start or end a free sentence of the pivot between their neighbours.

    The pivot has joined two sentences there, and the file lacks one of them.
    """
    after, chars = 0, matching.pivot.chars
    for fragment in matching.unplaced():
        if matching.is_placed(fragment - 1):
            after = matching.stop[fragment - 1]
        text, gaps = matching.text[fragment], []
        if fragment == 0 or matching.is_placed(fragment - 1):
            gaps.append((after, matching.free_until(after, after + _SOME_CHARS)))
        if matching.is_placed(fragment + 1) or fragment + 1 == len(matching.start):
            before = (
                matching.start[fragment + 1] if matching.is_placed(fragment + 1) else len(chars)
            )
            gaps.append((matching.free_since(before, before - _SOME_CHARS), before))
        for start, stop in (
            span
            for low, high in gaps
            for edge in sorted({low, *matching.pivot.breaks_within(low, high), high})
            for span in ((edge, edge + len(text)), (edge - len(text), edge))
            if low <= span[0] and span[1] <= high and chars.startswith(text, span[0])
        ):
            is_another = matching.ids_differ(fragment, start, stop)
            if not is_another and not evidence.tell_apart(matching, fragment, start, stop):
                matching.place(fragment, start, stop)
                break


def place_moved(matching: Matching, evidence: Evidence, short: bool) -> None:
    """Place the long fragments, or the `short` ones, wherever their text is free in the pivot."""
    n_tried: Counter[str] = Counter()
    remnants = _remnants(matching) if short and matching.n_moved else {}
    were_placed = [start != UNPLACED for start in matching.start] if short else []
    left, ids = matching.unplaced(), matching.ids
    if short:  # The longer of two short texts is the less likely to fit by chance.
        left.sort(key=lambda at: -len(matching.text[at]))
    else:  # Unique sentences show whether the file moves any, before the repeated are judged.
        left.sort(key=lambda at: matching.text[at] in ids.repeated)
    for fragment in left:
        text = matching.text[fragment]
        if matching.is_placed(fragment) or (len(text) < DISTINCTIVE_CHARS) != short:
            continue
        if len(text) < _MIN_MOVED_PART_CHARS and not matching.fragments.is_whole[fragment]:
            continue
        for start in _free_places(matching, text, n_tried, remnants.get(text, ())):
            stop = start + len(text)
            may_be_retry = matching.fragments.origin[fragment] > matching.ids_agree_until and not (
                matching.shares_ids
                and (text in ids.repeated or ids.is_known(matching.text.ids[fragment]))
            )
            if matching.ids_differ(fragment, start, stop) and not may_be_retry:
                continue
            if short and _is_amid_unmatched_text(matching, were_placed, fragment, start):
                continue
            if not evidence.tell_apart(matching, fragment, start, stop):
                matching.place(fragment, start, stop)
                matching.n_moved += 1
                matching.n_unique_moved += text not in ids.repeated
                _extend(matching, fragment, 1)
                _extend(matching, fragment, -1)
                break


def _is_amid_unmatched_text(
    matching: Matching, were_placed: Sequence[bool], fragment: int, start: int
) -> bool:
    """Whether a long unmatched run lies beside both the fragment and the pivot's `start`."""
    sides = [
        first >= 0
        and first + _SOME_SENTENCES < len(were_placed)
        and not any(were_placed[first : first + _SOME_SENTENCES + 1])
        and matching.fragments.is_unbroken(first, first + _SOME_SENTENCES)
        for first in (fragment - _SOME_SENTENCES, fragment)
    ]
    return any(sides) and any(
        matching.is_free(low, low + _SOME_CHARS) for low in (start - _SOME_CHARS, start)
    )


def _free_places(
    matching: Matching, text: str, n_tried: Counter[str], remnants: Sequence[int]
) -> Iterator[int]:
    """Yield free offsets of `text` in the pivot: as a sentence, at a boundary, or in `remnants`.

    `n_tried` counts the copies of each text that are known to be covered, and is updated.
    """
    starts, first = matching.pivot.starts.get(text, []), n_tried[text]
    while first < len(starts) and not matching.is_free(starts[first], starts[first] + len(text)):
        first = n_tried[text] = first + 1
    for places in starts[first : first + 8], matching.pivot.find_at_breaks(text), remnants:
        yield from (start for start in places if matching.is_free(start, start + len(text)))


def _remnants(matching: Matching) -> dict[str, list[int]]:
    """Map each short unplaced text to where it equals, starts or ends a free part of a sentence."""
    texts = {
        text for at in matching.unplaced() if len(text := matching.text[at]) < DISTINCTIVE_CHARS
    }
    shortest = 2 if matching.is_shuffled else DISTINCTIVE_CHARS // 2
    sizes = sorted({len(text) for text in texts if len(text) >= shortest})
    found = []
    for start, free in matching.free_sentences().items() if texts else ():
        found += [(0, free, start)] * (free in texts)
        for size in (size for size in sizes if size < len(free)):
            ends = (free[:size], start), (free[-size:], start + len(free) - size)
            found += [(1, *end) for end in ends if end[0] in texts]
    remnants = defaultdict(list)
    for _, text, start in sorted(found):
        remnants[text].append(start)
    return remnants
