"""Cut a sentence that matches nowhere at the places where other files break it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from depagg.align.sentences.claims import Claims

_CONTEXT_CHARS = 12
# Less than this at a sentence's end is its punctuation.
_MIN_PART_CHARS = 4


class _Breaks:
    """How some sentences open and close."""

    def __init__(self, sentences: Iterable[str]) -> None:
        texts = set(sentences)
        self.openings = {text[:_CONTEXT_CHARS] for text in texts}
        self.closings = {text[-_CONTEXT_CHARS:] for text in texts}


def recut(all_claims: Sequence[Claims]) -> None:
    """One part of such a sentence may be on the track, while the track lacks the other."""
    left = [{at: claims.text[at] for at in claims.unplaced()} for claims in all_claims]
    if not any(left):
        return
    known = _Breaks(text for own in left for text in own.values())
    for claims, own in zip(all_claims, left, strict=True):
        if not own or 0 not in claims.taken:
            continue
        free = _Breaks(_free_sentences(claims))
        openings, closings = known.openings | free.openings, known.closings | free.closings
        cuts = {at: found for at, text in own.items() if (found := _cuts(text, openings, closings))}
        if cuts:
            claims.split(cuts)


def _free_sentences(claims: Claims) -> Iterable[str]:
    for start, stop in claims.holes():
        edges = sorted({start, *claims.track.breaks_within(start, stop), stop})
        yield from (claims.track.chars[low:high] for low, high in pairwise(edges))


def _cuts(text: str, openings: set[str], closings: set[str]) -> list[int]:
    # Near the ends the context is shorter, and matches only a short sentence as a whole.
    return [
        at
        for at in range(_MIN_PART_CHARS, len(text) - _MIN_PART_CHARS + 1)
        if text[at : at + _CONTEXT_CHARS] in openings
        or text[at - _CONTEXT_CHARS if at > _CONTEXT_CHARS else 0 : at] in closings
    ]
