"""Compare a download with a person's sentences that have other tokens or breaks.

The page cannot change those, so a download's are no choice of anybody's. Only its answers count.
"""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from heapq import nsmallest
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import OSA

from depagg.annotation.clashes import Said, arc_said, tag_said
from depagg.annotation.extras import extras_of
from depagg.annotation.history import ARC, Cell, in_order
from depagg.annotation.versions import Version

_NEAREST_TOKENS = 5  # Typos may have moved either end of a download to one of so many.


class _Word(NamedTuple):
    """Where a word is in the text."""

    start: int  # of its token
    end: int
    n_words: int  # in that token
    within: int

    def overlaps(self, other: "_Word") -> bool:
        return self.start < other.end and other.start < self.end


_NOWHERE = _Word(-1, -1, 0, 0)


def covers(edited: Sequence[Version], download: Version, answers: Mapping[Cell, object]) -> bool:
    """Whether the edited sentences have the text of all a download's answers, and its extras."""
    text, words = _text_of(edited), _words_among(edited, download)

    def extras(*versions: Version) -> set[tuple[str, str]]:
        return {(key.name, value) for x in versions for key, value in extras_of(x).items()}

    return (
        not download.may_be_repeat
        and all(words[at].start in text and words[at].end - 1 in text for at, _ in answers)
        and all(name == "FORM" for name, _ in extras(download) - extras(*edited))
    )


def disagreements(
    edited: Sequence[Version], download: Version, answers: Mapping[Cell, object]
) -> Iterator[tuple[Said, Said]]:
    """Yield the download's answers that edited sentences do not give, on the words of both."""
    old = _words_among(edited, download)
    for version in edited:
        yield from _disagreements(version, download, old, answers)


def _disagreements(
    edited: Version, download: Version, old: Sequence[_Word], answers: Mapping[Cell, object]
) -> Iterator[tuple[Said, Said]]:
    new = _words_of(edited)
    places = {word: at for at, word in enumerate(new)}

    def has_arc(at: int, there: int) -> bool:
        answer, own = download.words[at], edited.words[there]
        head = old[answer.head - 1] if answer.head else None
        own_head = new[own.head - 1] if own.head else None
        if head and not any(map(head.overlaps, new)):
            return True  # A new break has cut the arc.
        if answer.head == 0 and own_head and not any(map(own_head.overlaps, old)):
            return True  # The root has a head in what was joined to its sentence.
        if head and own_head:
            has_head = head == own_head or (head not in places and head.overlaps(own_head))
        else:
            has_head = answer.head in (None, 0) and answer.head in (None, own.head)
        return has_head and answer.deprel in (None, own.deprel)

    for at, column in answers:
        if (there := places.get(old[at])) is None:
            continue
        if column == ARC:
            if not has_arc(at, there):
                yield arc_said(download, at), arc_said(edited, there)
        elif in_order(download.tag(at, column)) != in_order(edited.tag(there, column)):
            yield tag_said(download, at, column), tag_said(edited, there, column)


def _text_of(edited: Sequence[Version]) -> dict[int, str]:
    return {x.start + at: char for x in edited for at, char in enumerate(x.sentence.chars)}


def _words_among(edited: Sequence[Version], download: Version) -> list[_Word]:
    """Return where a download's words are in the edited sentences, which may have mended typos."""
    text, words, own = _text_of(edited), _words_of(download), download.sentence.spelling
    if all(text.get(at, x) == x for at, x in enumerate(download.sentence.chars, download.start)):
        return words
    tokens, spelling = _stretch_like(edited, download)
    old, moved = [word for word in words if not word.within], {}
    for _, first, stop, low, high in SequenceMatcher(None, own, spelling, False).get_opcodes():
        n_lost = len("".join(own[first:stop])) - len("".join(spelling[low:high]))
        if stop - first == high - low:
            for word, there in zip(old[first:stop], tokens[low:high], strict=True):
                moved[word.start] = there._replace(n_words=word.n_words)
        elif (first > 0 and stop < len(own)) or (low < high and n_lost <= 1):
            # These were recut or removed. At either end, more than a letter may be text left out.
            around = tokens[low:high] or tokens[low - 1 : low + 1]
            span = _Word(around[0].start, around[-1].end, 0, 0)
            moved |= {word.start: span for word in old[first:stop]}
    return [moved.get(word.start, _NOWHERE)._replace(within=word.within) for word in words]


def _stretch_like(edited: Sequence[Version], download: Version) -> tuple[list[_Word], list[str]]:
    """Return the places and the spelling of the edited tokens that read most like a download."""
    tokens = [word for x in edited for word in _words_of(x) if not word.within]
    spelling = [token for x in edited for token in x.sentence.spelling]
    every = range(len(tokens))
    firsts = nsmallest(_NEAREST_TOKENS, every, key=lambda x: abs(tokens[x].start - download.start))
    lasts = nsmallest(_NEAREST_TOKENS, every, key=lambda x: abs(tokens[x].end - download.end))
    stretches = (slice(first, last + 1) for first, last in product(firsts, lasts))
    best = min(stretches, key=lambda x: OSA.distance(download.sentence.chars, "".join(spelling[x])))
    return tokens[best], spelling[best]


def _words_of(version: Version) -> list[_Word]:
    words, start = list[_Word](), version.start
    for chars, n_words in version.sentence.shape:
        words += [_Word(start, start + len(chars), n_words, at) for at in range(n_words)]
        start += len(chars)
    return words
