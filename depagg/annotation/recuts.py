"""Compare a download with a person's sentences that have other tokens or breaks.

The page cannot change those, so a download's are no choice of anybody's. Only its answers count.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from depagg.annotation.clashes import Said, arc_said, tag_said
from depagg.annotation.extras import extras_of
from depagg.annotation.history import ARC, Cell, in_order
from depagg.annotation.versions import Version


class _Word(NamedTuple):
    """Where a word is in the text."""

    start: int  # of its token
    end: int
    n_words: int  # in that token
    within: int

    def overlaps(self, other: "_Word") -> bool:
        return self.start < other.end and other.start < self.end


def covers(edited: Sequence[Version], download: Version, answers: Mapping[Cell, object]) -> bool:
    """Whether the edited sentences have the text of all a download's answers, and its extras."""
    text = {x.start + at: char for x in edited for at, char in enumerate(x.sentence.chars)}
    chars, words = download.sentence.chars, _words_of(download)

    def extras(*versions: Version) -> set[tuple[str, str]]:
        return {(key.name, value) for x in versions for key, value in extras_of(x).items()}

    return (
        not download.may_be_repeat
        and all(text.get(at, char) == char for at, char in enumerate(chars, download.start))
        and all(words[at].start in text and words[at].end - 1 in text for at, _ in answers)
        and all(name == "FORM" for name, _ in extras(download) - extras(*edited))
    )


def disagreements(
    edited: Version, download: Version, answers: Mapping[Cell, object]
) -> Iterator[tuple[Said, Said]]:
    """Yield the download's answers that an edited sentence does not give, on the words of both."""
    old, new = _words_of(download), _words_of(edited)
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


def _words_of(version: Version) -> list[_Word]:
    words, start = list[_Word](), version.start
    for chars, n_words in version.sentence.shape:
        words += [_Word(start, start + len(chars), n_words, at) for at in range(n_words)]
        start += len(chars)
    return words
