"""Place the sentences that read the same on the track, in order or moved."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from depagg.align.diff import common_prefix
from depagg.align.sentences.claims import UNPLACED, AreNear, Claims, Witnesses
from depagg.align.sentences.track import DISTINCTIVE_CHARS, Track

# A match is believed after skipping this many times its length, and a long one after any skip.
_SKIP_PER_CHAR = 32
_SURE_CHARS = 2 * DISTINCTIVE_CHARS
_TRUSTED_ID_SHARE = 0.9
_NEARBY_CHARS = 2000
_MAX_COPIES = 200
_SOME_SENTENCES, _SOME_CHARS = 8, 500
_MIN_MOVED_PART_CHARS = 6


def place_in_order(claims: Claims) -> None:
    """After each mismatch, reading resumes at the nearest believable match."""
    resume: tuple[int, int] | None = 0, 0
    while resume:
        first, start = resume
        stop = _end_of_run(claims, first, start)
        claims.place_run(first, stop, start)
        if stop > first:
            _extend(claims, first, -1)
        resume = _next_match(claims, stop, claims.stop[stop - 1] if stop > first else start)


def _end_of_run(claims: Claims, first: int, start: int) -> int:
    """The first fragment that does not follow on, if fragment `first` is at `start`."""
    edges = claims.text.edges
    size = common_prefix(claims.track.chars, start, claims.text.chars, edges[first])
    stop = bisect_right(edges, edges[first] + size) - 1
    # "I agree" also opens "I agree with you", so a run may not end in so little of a sentence.
    for end in range(stop, first - 1, -1):
        if edges[stop] - edges[end] >= DISTINCTIVE_CHARS:
            break
        if claims.track.is_break(start + edges[end] - edges[first]):
            return end
    return stop


def _next_match(claims: Claims, first: int, after: int) -> tuple[int, int] | None:
    text, track = claims.text, claims.track
    best, least = None, len(text.chars) + len(track.chars)
    for fragment in range(first, len(text) if after < len(track.chars) else 0):
        skipped = text.edges[fragment] - text.edges[first]
        if skipped >= least:
            break
        starts = track.starts.get(sentence := text[fragment], [])
        at = bisect_left(starts, after)
        start = starts[at] if at < len(starts) else next(track.find_at_breaks(sentence, after), -1)
        if start >= 0 and (cost := skipped + start - after) < least:
            stop = _end_of_run(claims, fragment, start)
            if stop == fragment + 1 and claims.is_repeated(fragment):
                continue  # Its neighbours will show which copy it is.
            size = text.edges[stop] - text.edges[fragment]
            if size >= _SURE_CHARS or (size and size * _SKIP_PER_CHAR >= cost):
                best, least = (fragment, start), cost
    return best


def _extend(claims: Claims, placed: int, step: int) -> None:
    """Place the fragments after (`step` 1) or before (-1) a placed one, while they follow on."""
    unsure: list[int] = []
    fragment = placed + step
    while 0 <= fragment < len(claims.text) and not claims.is_placed(fragment):
        text = claims.text[fragment]
        start = claims.stop[fragment - 1] if step > 0 else claims.start[fragment + 1] - len(text)
        stop = start + len(text)
        if not (claims.is_free(start, stop) and claims.track.chars.startswith(text, start)):
            break
        if claims.ids_differ(fragment, start, stop):
            break
        is_sure = len(text) >= DISTINCTIVE_CHARS or claims.is_edge(stop if step > 0 else start)
        claims.place(fragment, start, stop)
        unsure = [] if is_sure else [*unsure, fragment]
        fragment += step
    if unsure and sum(len(claims.text[each]) for each in unsure) < DISTINCTIVE_CHARS:
        for each in unsure:
            claims.release(each)


def follow_ids(claims: Claims, others: Sequence[Track]) -> None:
    """Where two files name their sentences alike, an ID tells which of several copies is meant."""
    track, text = claims.track, claims.text
    if not (any(text.ids) and any(track.ids)) or (0 not in claims.taken and not claims.unplaced()):
        return
    id_at = dict(zip(track.edges, track.ids, strict=False))
    pairs = [(own, id_at.get(start)) for own, start in zip(text.ids, claims.start, strict=True)]
    agree = [own == other for own, other in pairs if own and other]
    claims.trusts_ids |= sum(agree) >= _TRUSTED_ID_SHARE * len(agree) > 0
    if not claims.trusts_ids:
        return
    targets = {
        fragment: track.edges[named]
        for fragment, (own, other) in enumerate(pairs)
        if own != other
        and (other or not claims.is_placed(fragment))
        and (named := track.by_id.get(own)) is not None
        and track[named] == text[fragment]
    }
    for fragment, (own, other) in enumerate(pairs):
        if own != other and claims.is_placed(fragment):
            is_misnamed = claims.ids_differ(fragment, claims.start[fragment], claims.stop[fragment])
            # Else a sentence that reads the same in the same place has merely been renamed.
            is_another = is_misnamed and (
                claims.is_repeated(fragment) or any(own in other.by_id for other in others)
            )
            if fragment in targets or is_another:
                claims.release(fragment)
    for fragment, start in targets.items():
        if claims.is_free(start, stop := start + len(text[fragment])):
            claims.place(fragment, start, stop)
            claims.n_moved += 1
    agreeing = (at for at, (own, other) in enumerate(pairs) if own == other or at in targets)
    claims.ids_agree_until = claims.fragments.origin[max(agreeing, default=0)]


def place_repeats(claims: Claims, are_near: AreNear) -> None:
    """Among leftovers, pair the copies of a repeated text that stood in the same place."""
    repeated = list(filter(claims.is_repeated, range(len(claims.text))))
    for fragment in filter(claims.is_placed, repeated):
        if not are_near(fragment, claims.start[fragment]):
            claims.release(fragment)
    for fragment in repeated:
        text = claims.text[fragment]
        for start in (
            () if claims.is_placed(fragment) else claims.track.starts.get(text, ())[:_MAX_COPIES]
        ):
            if claims.is_free(start, start + len(text)) and are_near(fragment, start):
                claims.place(fragment, start, start + len(text))
                break


def place_nearby(claims: Claims) -> None:
    """Place fragments that stand between the same neighbours in both texts."""
    after = 0
    for fragment in claims.unplaced():
        if claims.is_placed(fragment - 1):
            after = claims.stop[fragment - 1]
            _extend(claims, fragment - 1, 1)
        if claims.is_placed(fragment):
            continue
        text = claims.text[fragment]
        limit = claims.free_until(after, after + len(text) + _NEARBY_CHARS)
        start = after - 1
        while (start := claims.track.chars.find(text, start + 1, limit)) >= 0:
            stop = start + len(text)
            fits = len(text) >= _SURE_CHARS or (claims.is_edge(start) and claims.is_edge(stop))
            if fits and not claims.ids_differ(fragment, start, stop):
                claims.place(fragment, start, stop)
                break
    for fragment in reversed(claims.unplaced()):
        if claims.is_placed(fragment + 1):
            _extend(claims, fragment + 1, -1)


def place_moved(claims: Claims, witnesses: Witnesses, short: bool) -> None:
    """Place the distinctive fragments, or the `short` ones, wherever their text is free."""
    n_tried: Counter[str] = Counter()
    remnants = _remnants(claims) if short and claims.n_moved else {}
    were_placed = [start != UNPLACED for start in claims.start] if short else []
    left = claims.unplaced()
    # The longer of two short texts is the less likely to fit by chance.
    for fragment in sorted(left, key=lambda at: -len(claims.text[at])) if short else left:
        text = claims.text[fragment]
        if claims.is_placed(fragment) or (len(text) < DISTINCTIVE_CHARS) != short:
            continue
        if len(text) < _MIN_MOVED_PART_CHARS and not claims.fragments.is_whole[fragment]:
            continue
        for start in _free_places(claims, text, n_tried, remnants.get(text, ())):
            stop = start + len(text)
            may_be_retry = claims.fragments.origin[fragment] > claims.ids_agree_until
            if claims.ids_differ(fragment, start, stop) and not may_be_retry:
                continue
            if short and _is_amid_unmatched_text(claims, were_placed, fragment, start):
                continue
            if not witnesses.tell_apart(claims, fragment, start, stop):
                claims.place(fragment, start, stop)
                claims.n_moved += 1
                _extend(claims, fragment, 1)
                _extend(claims, fragment, -1)
                break


def _is_amid_unmatched_text(
    claims: Claims, were_placed: Sequence[bool], fragment: int, start: int
) -> bool:
    """Whether in both files all is unmatched for some way to one side."""
    own = [
        first >= 0
        and first + _SOME_SENTENCES < len(were_placed)
        and not any(were_placed[first : first + _SOME_SENTENCES + 1])
        and claims.fragments.is_unbroken(first, first + _SOME_SENTENCES)
        for first in (fragment - _SOME_SENTENCES, fragment)
    ]
    return any(own) and any(
        claims.is_free(low, low + _SOME_CHARS) for low in (start - _SOME_CHARS, start)
    )


def _free_places(
    claims: Claims, text: str, n_tried: Counter[str], remnants: Sequence[int]
) -> Iterator[int]:
    starts, first = claims.track.starts.get(text, []), n_tried[text]
    while first < len(starts) and not claims.is_free(starts[first], starts[first] + len(text)):
        first = n_tried[text] = first + 1
    for places in starts[first : first + 8], claims.track.find_at_breaks(text), remnants:
        yield from (start for start in places if claims.is_free(start, start + len(text)))


def _remnants(claims: Claims) -> dict[str, list[int]]:
    """Where each short text that is left is, opens or closes what is free of a sentence."""
    texts = {text for at in claims.unplaced() if len(text := claims.text[at]) < DISTINCTIVE_CHARS}
    shortest = 2 if claims.is_shuffled else DISTINCTIVE_CHARS // 2
    sizes = sorted({len(text) for text in texts if len(text) >= shortest})
    found = []
    for start, free in claims.free_sentences().items() if texts else ():
        found += [(0, free, start)] * (free in texts)
        for size in (size for size in sizes if size < len(free)):
            ends = (free[:size], start), (free[-size:], start + len(free) - size)
            found += [(1, *end) for end in ends if end[0] in texts]
    remnants = defaultdict(list)
    for _, text, start in sorted(found):
        remnants[text].append(start)
    return remnants
