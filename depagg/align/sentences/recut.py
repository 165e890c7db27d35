"""Cut a sentence that matches nowhere at the places where other files break it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from depagg.align.sentences.claims import Claims
from depagg.align.sentences.track import DISTINCTIVE_CHARS

_CONTEXT_CHARS = 16


class _Breaks:
    """How some sentences open and close. A short one is known only as a whole."""

    def __init__(self, sentences: Iterable[str]) -> None:
        texts = set(sentences)
        self.short = {text for text in texts if 1 < len(text) < DISTINCTIVE_CHARS}
        self.openings = {text[:_CONTEXT_CHARS] for text in texts - self.short}
        self.closings = {text[-_CONTEXT_CHARS:] for text in texts - self.short}

    def within(self, text: str) -> set[int]:
        cuts = {0, len(text)}
        for at in range(len(text) - _CONTEXT_CHARS + 1):
            if (context := text[at : at + _CONTEXT_CHARS]) in self.openings:
                cuts.add(at)
            if context in self.closings:
                cuts.add(at + _CONTEXT_CHARS)
        for start, stop in pairwise(sorted(cuts)):
            sizes = range(min(stop - start, DISTINCTIVE_CHARS) - 1, 1, -1)
            cuts.add(start + next((n for n in sizes if text[start : start + n] in self.short), 0))
            cuts.add(stop - next((n for n in sizes if text[stop - n : stop] in self.short), 0))
        return cuts


def recut(all_claims: Sequence[Claims]) -> None:
    """One part of such a sentence may be on the track, while the track lacks the other."""
    left = [{at: claims.text[at] for at in claims.unplaced()} for claims in all_claims]
    for claims, own in zip(all_claims, left, strict=True):
        if not own or 0 not in claims.taken:
            continue
        others = (text for other in left if other is not own for text in other.values())
        breaks = _Breaks([*others, *claims.free_sentences().values()])
        cuts = {at: _inner(text, breaks.within(text)) for at, text in own.items()}
        if any(cuts.values()):
            claims.split({at: places for at, places in cuts.items() if places})


def _inner(text: str, cuts: set[int]) -> list[int]:
    """A mark that one file has more of, at either end, is left to the vote on words."""
    first, last = 1 + (not text[0].isalnum()), len(text) - 1 - (not text[-1].isalnum())
    return sorted(at for at in cuts if first <= at <= last)
