"""Give each checked sentence its place in the merged text, and settle those that share one."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from depagg.annotations.search import WHOLE_SENTENCE, Place
from depagg.annotations.sentences import CheckedSentence, CheckedWord
from depagg.annotations.versions import combined
from depagg.errors import DepaggError, count

_MANY_WORDS = 6
_OTHER_CHARACTERS = (
    "Tokens and breaks may change, but not the characters. Restore them, or remove it."
)
_OTHER_TEXT = (
    "To learn from work on another text, give each parser a folder that holds its files for the "
    "old batches and the new, or pass the finished text as --treebank."
)


class Placed(NamedTuple):
    start: int  # in the merged text's characters
    sentence: CheckedSentence
    is_echo: bool = False  # a further copy of a repeated sentence, which teaches nothing new

    @property
    def end(self) -> int:
        return self.start + len(self.sentence.chars)


def refuse_missing(sentences: Sequence[CheckedSentence], places: Mapping[str, list[Place]]) -> None:
    """Raise an error if one of a file's sentences is nowhere in the text."""
    if missing := [sentence for sentence in sentences if not places[sentence.chars]]:
        cause = f"this sentence is not in the merged text: {missing[0].excerpt}"
        if missing[1:]:
            cause += f", nor are {len(missing) - 1:,} more of the {len(sentences):,} here"
        ways_out = [_OTHER_CHARACTERS, _OTHER_TEXT]
        if 2 * len(missing) > len(sentences):
            ways_out.reverse()
        raise DepaggError(cause, "\n  ".join(ways_out), missing[0].file, missing[0].line)


def place_file(
    sentences: Sequence[CheckedSentence], places: Mapping[str, list[Place]], echoing: bool
) -> tuple[list[Placed], list[str]]:
    """Place one file's sentences; return them in its order, with warnings.

    If `echoing`, a sentence that nothing ties to one of the text's repeats goes to them all.
    """
    options = {chars: _Options(places[chars]) for chars in {each.chars for each in sentences}}
    chosen = {at: p for at, s in enumerate(sentences) if (p := options[s.chars].by_hints(s))}
    _by_neighbours(sentences, places, chosen)
    taken = sorted(chosen.values())
    placed = {at: [Placed(place.start, sentences[at])] for at, place in chosen.items()}
    repeats = defaultdict(list)
    for at, sentence in enumerate(sentences):
        if at not in chosen and places[sentence.chars]:
            repeats[sentence.chars].append(at)
    warnings = []
    # The longest go first, and so take their places from the shorter ones inside them.
    for chars, copies in sorted(repeats.items(), key=lambda item: -len(item[0])):
        free = [p for p in places[chars] if not _overlaps(taken, p)] or places[chars]
        best_fit, first = max(place.fit for place in free), sentences[copies[0]]
        n_best = sum(place.fit == best_fit for place in free)
        is_ambiguous = n_best > len(copies)
        everywhere = echoing and is_ambiguous and _is_one_answer(sentences, copies, best_fit)
        own = take_best(free, n_best if everywhere else len(copies), taken)
        own = own or [max(free, key=lambda place: place.fit)]
        for n, at in enumerate(copies):
            placed[at] = [Placed(own[min(n, len(own) - 1)].start, sentences[at])]
        placed[copies[0]] += [Placed(place.start, first, True) for place in own[len(copies) :]]
        if is_ambiguous:
            fate = "each is" if everywhere else f"that in sentence {own[0].number} is"
            warnings.append(
                f"{first.file}:{first.line}: the text has this sentence {n_best:,} times, and "
                f"{fate} corrected; the merged file's `# sent_id` would pick one"
            )
    return [each for at in sorted(placed) for each in placed[at]], warnings


class _Options:
    """The places of one text, indexed, since it may be repeated thousands of times."""

    def __init__(self, places: list[Place]) -> None:
        self._places = places
        self._by_id: defaultdict[str | None, list[Place]] = defaultdict(list)
        self._by_number: defaultdict[int, list[Place]] = defaultdict(list)
        for place in places:
            self._by_id[place.sent_id].append(place)
            self._by_number[place.number].append(place)

    def by_hints(self, sentence: CheckedSentence) -> Place | None:
        """Return the sentence's only place, or the one that its ID or number picks."""
        places, named = self._places, self._by_id.get(sentence.sent_id, [])
        if len(places) == 1:
            return places[0]
        best_fit = max((place.fit for place in named), default=0)
        if is_named := 2 * best_fit > WHOLE_SENTENCE:
            places = [place for place in named if place.fit == best_fit]
            if len(places) == 1:
                return places[0]
        if (number := sentence.number) is None or not places:
            return None
        places = places if is_named else self._by_number.get(number, places)
        # Earlier corrections may have moved breaks, and with them the numbers.
        return min(places, key=lambda p: (p.number != number, -p.fit, abs(p.number - number)))


def _by_neighbours(
    sentences: Sequence[CheckedSentence],
    places: Mapping[str, list[Place]],
    chosen: dict[int, Place],
) -> None:
    """Add to `chosen` each sentence that adjoins a placed one both in its file and in the text."""
    for step in 1, -1:
        for at in range(len(sentences))[::step]:
            if at not in chosen and (neighbour := chosen.get(at - step)):
                options, size = places[sentences[at].chars], len(sentences[at].chars)
                start = neighbour.end if step == 1 else neighbour.start - size
                found = bisect_left(options, start, key=lambda place: place.start)
                if found < len(options) and options[found].start == start:
                    chosen[at] = options[found]


def _overlaps(taken: Sequence[Place], place: Place) -> bool:
    before = bisect_left(taken, place.end, key=lambda each: each.start)
    return before > 0 and taken[before - 1].end > place.start


def take_best(places: Sequence[Place], wanted: int, taken: list[Place]) -> list[Place]:
    """Add the `wanted` best places that overlap no other to `taken`, and return them in order."""
    own: list[Place] = []
    for place in sorted(places, key=lambda place: -place.fit):
        if len(own) < wanted and not _overlaps(taken, place):
            own.append(place)
            insort(taken, place)
    return sorted(own)


def _is_one_answer(sentences: Sequence[CheckedSentence], copies: Sequence[int], fit: int) -> bool:
    """Whether the copies agree, and the text repeats the sentence, not just a few of its words."""
    alike = [sentences[at] for at in copies]
    versions = {(s.tokens, tuple(word.arc for word in s.words)) for s in alike}
    return len(versions) == 1 and (fit == WHOLE_SENTENCE or len(alike[0].words) >= _MANY_WORDS)


def settle(placed: Iterable[Placed], one_root: bool) -> tuple[list[Placed], list[str]]:
    """Sort sentences by place, the later one winning where two overlap; also return warnings."""
    settled: list[Placed] = []
    overruled: defaultdict[tuple[str, str, bool], list[CheckedWord]] = defaultdict(list)
    warnings = []
    for later in placed:
        low = bisect_right(settled, later.start, key=lambda each: each.end)
        high = bisect_left(settled, later.end, key=lambda each: each.start)
        for earlier in settled[low:high]:
            old, new = earlier.sentence, later.sentence
            if earlier.start == later.start and old.shape == new.shape:
                both, lost = combined(old, new, one_root)
                later = Placed(later.start, both, earlier.is_echo and later.is_echo)
                for word, winner, by_later in lost:
                    overruled[word.file, winner, by_later].append(word)
            else:
                warnings.append(
                    f"{old.file}:{old.line}: this sentence gives way to {new.file}:{new.line}, "
                    "which comes later and has other tokens or breaks"
                )
        settled[low:high] = [later]
    return settled, warnings + [
        f"{file}:{words[0].line}: {count(len(words), 'checked word')} overruled by "
        f"{'later corrections' if by_later else 'edited tags'} in {winner}"
        + (", this one first" if words[1:] else "")
        + "; files count in the order given, and in a folder by name" * by_later
        for (file, winner, by_later), words in overruled.items()
    ]
