"""Cut a sentence that matches nowhere at the places where other files break it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

from depagg.align.sentences.claims import Claims
from depagg.align.sentences.track import DISTINCTIVE_CHARS

_CONTEXT_CHARS = 16
_MAX_TRIED = 50
_MIN_SOUGHT_CHARS = 8
_MAX_MISSED = 10  # sentences in a row
_REACH = 1000


class _Breaks:
    """Known sentences. A short one is sought only at the ends of a text, or beside a long one."""

    def __init__(self, sentences: Iterable[str]) -> None:
        texts = set(sentences)
        self.short = {text for text in texts if 1 < len(text) < DISTINCTIVE_CHARS}
        self.by_opening: defaultdict[str, list[str]] = defaultdict(list)
        self.by_closing: defaultdict[str, list[str]] = defaultdict(list)
        for text in sorted(text for text in texts if len(text) >= DISTINCTIVE_CHARS):
            self.by_opening[text[:_CONTEXT_CHARS]].append(text)
            self.by_closing[text[-_CONTEXT_CHARS:]].append(text)

    def within(self, text: str) -> set[int]:
        """Where a known sentence starts or ends that agrees with the text as far as both go."""
        cuts = {0, len(text)}
        for at in range(len(text) - _CONTEXT_CHARS + 1):
            stop = at + _CONTEXT_CHARS
            if (context := text[at:stop]) in self.by_opening:
                for known in self.by_opening[context][:_MAX_TRIED]:
                    if known.startswith(text[at : at + len(known)]):
                        cuts.add(at)
            if context in self.by_closing:
                for known in self.by_closing[context][:_MAX_TRIED]:
                    if known.endswith(text[max(stop - len(known), 0) : stop]):
                        cuts.add(stop)
        for start, stop in pairwise(sorted(cuts)):
            sizes = range(min(stop - start, DISTINCTIVE_CHARS) - 1, 1, -1)
            cuts.add(start + next((n for n in sizes if text[start : start + n] in self.short), 0))
            cuts.add(stop - next((n for n in sizes if text[stop - n : stop] in self.short), 0))
        return cuts


def recut(all_claims: Sequence[Claims]) -> None:
    """One part of such a sentence may be on the track, while the track lacks the other."""
    left = [{at: claims.text[at] for at in claims.unplaced()} for claims in all_claims]
    if not any(left):
        return
    texts = [frozenset(own.values()) for own in left]
    for file, (claims, own) in enumerate(zip(all_claims, left, strict=True)):
        free = defaultdict(list)
        for start, text in claims.free_sentences().items() if own else ():
            free[text].append(start)
        if not free:
            continue
        others = [other for other in range(len(left)) if other != file]
        breaks = _Breaks(set(free).union(*(texts[other] for other in others)))
        found = {at: breaks.within(text) for at, text in own.items()}
        for place in _breaks_in_place(claims):
            if (at := claims.text.sentence_at(place)) in found:
                found[at].add(place - claims.text.edges[at])
        cuts = {}
        for at, text in own.items():
            if places := _inner(text, found[at]):
                parts = (text[start:stop] for start, stop in pairwise([0, *places, len(text)]))
                starts = [start for part in parts for start in free.get(part, ())]
                # A file that has this sentence, and such a part besides, shows that they are two.
                sharers = [all_claims[other].taken for other in others if text in texts[other]]
                if not (starts and any(all(taken[at] for at in starts) for taken in sharers)):
                    cuts[at] = places
        if cuts:
            claims.split(cuts)


def _breaks_in_place(claims: Claims) -> Iterator[int]:
    """Where unplaced text starts or stops reading as the track's next sentences, however short."""
    own, track, is_placed = claims.text, claims.track, claims.is_placed
    for first in (at for at in claims.unplaced() if at == 0 or is_placed(at - 1)):
        last = next(at for at in count(first) if is_placed(at + 1) or at + 1 == len(own))
        place, end = own.edges[first], own.edges[last + 1]
        start, n_missed = claims.stop[first - 1] if first else 0, 0
        while place < end and n_missed < _MAX_MISSED and claims.is_free(start, start + 1):
            stop = claims.free_until(start, track.edges[track.sentence_at(start) + 1])
            reach = _REACH if stop - start >= _MIN_SOUGHT_CHARS else 0
            found = own.chars.find(
                track.chars[start:stop], place, min(place + stop - start + reach, end)
            )
            if found >= 0:
                place = found + stop - start
                yield from (found, place)
            start, n_missed = stop, 0 if found >= 0 else n_missed + 1


def _inner(text: str, cuts: set[int]) -> list[int]:
    """A mark that one file has more of, at either end, is left to the vote on words."""
    first, last = 1 + (not text[0].isalnum()), len(text) - 1 - (not text[-1].isalnum())
    return sorted(at for at in cuts if first <= at <= last)
