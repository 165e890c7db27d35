"""Split a sentence that matches nowhere at the places where other files break it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

from depagg.align.sentences.matching import Matching
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS

_CONTEXT_CHARS = 16
_MAX_TRIED = 50
_MIN_SOUGHT_CHARS = 8
_MAX_MISSED = 10  # sentences in a row
_REACH = 1000


class _Breaks:
    """An index of known sentences, to find their boundaries inside a longer text."""

    def __init__(self, sentences: Iterable[str]) -> None:
        texts = set(sentences)
        self.short = {text for text in texts if 1 < len(text) < DISTINCTIVE_CHARS}
        self.by_opening: defaultdict[str, list[str]] = defaultdict(list)
        self.by_closing: defaultdict[str, list[str]] = defaultdict(list)
        for text in sorted(text for text in texts if len(text) >= DISTINCTIVE_CHARS):
            self.by_opening[text[:_CONTEXT_CHARS]].append(text)
            self.by_closing[text[-_CONTEXT_CHARS:]].append(text)

    def within(self, text: str) -> set[int]:
        """Return the offsets in `text` where a known sentence starts or ends.

        A short sentence is sought only at the ends of the text, or beside a long one.
        """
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


def split_unplaced(matchings: Sequence[Matching]) -> None:
    """Split unplaced fragments at other files' sentence boundaries, to place the parts apart.

    The pivot may have one part of such a fragment and lack the other, or have it elsewhere.
    """
    left = [{at: matching.text[at] for at in matching.unplaced()} for matching in matchings]
    if not any(left):
        return
    texts = [frozenset(unplaced.values()) for unplaced in left]
    for file, (matching, unplaced) in enumerate(zip(matchings, left, strict=True)):
        free = defaultdict(list)
        for start, text in matching.free_sentences().items() if unplaced else ():
            free[text].append(start)
        if not free:
            continue
        others = [other for other in range(len(left)) if other != file]
        breaks = _Breaks(set(free).union(*(texts[other] for other in others)))
        found = {at: breaks.within(text) for at, text in unplaced.items()}
        for place in _breaks_in_place(matching):
            if (at := matching.text.sentence_at(place)) in found:
                found[at].add(place - matching.text.edges[at])
        cuts = {}
        for at, text in unplaced.items():
            if places := _inner(text, found[at]):
                parts = (text[start:stop] for start, stop in pairwise([0, *places, len(text)]))
                starts = [start for part in parts for start in free.get(part, ())]
                # A file that has this sentence, and such a part besides, shows that they are two.
                sharers = [matchings[other].covered for other in others if text in texts[other]]
                if not (starts and any(all(covered[at] for at in starts) for covered in sharers)):
                    cuts[at] = places
        if cuts:
            matching.split(cuts)


def _breaks_in_place(matching: Matching) -> Iterator[int]:
    """Yield the offsets in unplaced text where the pivot's next free sentences start and end."""
    text, pivot, is_placed = matching.text, matching.pivot, matching.is_placed
    for first in (at for at in matching.unplaced() if at == 0 or is_placed(at - 1)):
        last = next(at for at in count(first) if is_placed(at + 1) or at + 1 == len(text))
        place, end = text.edges[first], text.edges[last + 1]
        start, n_missed = matching.stop[first - 1] if first else 0, 0
        while place < end and n_missed < _MAX_MISSED and matching.is_free(start, start + 1):
            stop = matching.free_until(start, pivot.edges[pivot.sentence_at(start) + 1])
            reach = _REACH if stop - start >= _MIN_SOUGHT_CHARS else 0
            found = text.chars.find(
                pivot.chars[start:stop], place, min(place + stop - start + reach, end)
            )
            if found >= 0:
                place = found + stop - start
                yield from (found, place)
            start, n_missed = stop, 0 if found >= 0 else n_missed + 1
        # The same backwards, for the one sentence before the next match.
        stop = matching.start[last + 1] if is_placed(last + 1) else len(pivot.chars)
        start = matching.free_since(stop, pivot.edges[pivot.sentence_at(stop - 1)])
        if start < stop and text.chars.endswith(pivot.chars[start:stop], place, end):
            yield end - (stop - start)


def _inner(text: str, cuts: set[int]) -> list[int]:
    """Return the cuts in order, except those that split off nothing or one punctuation mark."""
    first, last = 1 + (not text[0].isalnum()), len(text) - 1 - (not text[-1].isalnum())
    return sorted(at for at in cuts if first <= at <= last)
