"""Find the sentences whose spelling a person has mended, which an exact search misses.

Such a sentence is looked for only where its ID, its number or its neighbours put it.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

from depagg.annotation.search import WHOLE_SENTENCE, BlockText, Place, Searched, Sought
from depagg.errors import first_few, quote

# Of its characters. Unrelated sentences differ in about 80%.
MOST_CHANGED = 0.3
# Against a place where the text has the sentence letter for letter, only a slip of the pen counts.
_SLIP = 2
# To begin or end inside a sentence costs more than a slip, and less than dropping a whole word.
_SPLIT_COST = 3
_REACH = 40  # in characters: how far an edge may be from where it is expected


class PlacedFile(NamedTuple):
    """A file's sentences, and the places of those that have one so far."""

    sentences: list[Sought]
    chosen: dict[int, Place]


class _Match(NamedTuple):
    cost: int
    place: Place
    tokens: tuple[str, ...]  # the text's


@dataclass(eq=False)
class _Search:
    """The search for one sentence: where to look, and what was found."""

    file: PlacedFile
    at: int
    starts: list[int]  # where its neighbours put it
    names: Collection[str | int | None]  # IDs and numbers of sentences of the text
    has_exact_place: bool
    matches: list[_Match] = field(default_factory=list)

    @property
    def sentence(self) -> Sought:
        return self.file.sentences[self.at]


def place_mended(files: Sequence[PlacedFile], text: Searched) -> list[str]:
    """Place each mended sentence in its file, spelt as the text is; return a warning for each."""
    searches = [search for file in files for search in _searches(file, text)]
    _look_in_text([each for each in searches if each.starts or any(each.names)], files, text)
    # A page shows a sentence as it was mended, so its download may have no other hint.
    by_chars = {each.sentence.chars: each.matches for each in searches if each.matches}
    warnings = []
    for search in searches:
        sentence, (sentences, chosen) = search.sentence, search.file
        matches = search.matches
        if not matches and not search.has_exact_place:
            matches = by_chars.get(sentence.chars, [])
        if match := _best_free(matches, search):
            chosen[search.at] = match.place
            if (chars := "".join(match.tokens)) != sentence.chars:
                spelling, changes = _lined_up(sentence, match.tokens)
                sentences[search.at] = replace(sentence, chars=chars, unmended=spelling)
                warnings.append(
                    f"{sentence.file}:{sentence.line}: this sentence differs from the inputs' "
                    f"text, and stands as given: {first_few(changes)}"
                )
    return warnings


def _searches(file: PlacedFile, text: Searched) -> Iterator[_Search]:
    """Yield a search for each sentence that has no place, or one that may be a coincidence.

    "Thnaks." may be mended into a sentence that the text has elsewhere, and "TThe end." into one
    that begins inside a word.
    """
    sentences, chosen = file
    named = [sentences[at].sent_id == x.sent_id for at, x in chosen.items() if x.sent_id]
    has_ids_of_text = 2 * sum(named) > len(named)
    from_left, from_right = _starts_by_neighbours(file)
    for at, sentence in enumerate(sentences):
        place, has_exact_place = chosen.get(at), bool(text.places[sentence.chars])
        starts = [start for start in (from_left[at], from_right[at]) if start is not None]
        # Under --valid, a shard's name stands before the ID.
        ids = [sentence.sent_id, sentence.sent_id.rpartition(":")[2]] if sentence.sent_id else []
        if not has_exact_place or (place and place.cuts_a_token):
            yield _Search(file, at, starts, {*ids, sentence.number}, has_exact_place)
        elif not (place and _is_confirmed(place, sentence, starts)):
            fills_gap = len(starts) == 2 and abs(starts[0] - starts[1]) <= _SLIP
            names = {sentence.sent_id} if has_ids_of_text else set()
            yield _Search(file, at, starts if fills_gap else [], names, has_exact_place)


def _is_confirmed(place: Place, sentence: Sought, starts: Sequence[int]) -> bool:
    is_named = place.sent_id == sentence.sent_id or place.number == sentence.number
    return is_named or place.start in starts


def _starts_by_neighbours(file: PlacedFile) -> tuple[list[int | None], list[int | None]]:
    """Return where each sentence starts if the file runs on from the placed one before it, and
    where if it runs on to the placed one after it."""
    sentences, chosen = file
    from_left: list[int | None] = [None] * len(sentences)
    from_right = from_left.copy()
    for at in range(1, len(sentences)):
        if at - 1 in chosen:
            from_left[at] = chosen[at - 1].end
        elif (start := from_left[at - 1]) is not None:
            from_left[at] = start + len(sentences[at - 1].chars)
    for at in reversed(range(len(sentences) - 1)):
        end = chosen[at + 1].start if at + 1 in chosen else from_right[at + 1]
        from_right[at] = None if end is None else end - len(sentences[at].chars)
    return from_left, from_right


def _look_in_text(searches: Sequence[_Search], files: Sequence[PlacedFile], text: Searched) -> None:
    """Read the text once more, and add to each search what is like its sentence."""
    if not searches:
        return
    by_name, by_block = defaultdict(list), defaultdict(list)
    origins = [block.start for block in text.blocks]
    for search in searches:
        for name in filter(None, search.names):
            by_name[name].append(search)
        for start in search.starts:
            middle = start + len(search.sentence.chars) // 2
            by_block[bisect_right(origins, middle) - 1].append((search, start))
    places = [place for file in files for place in file.chosen.values()]
    own_starts, own_ends = {x.end for x in places}, {x.start for x in places}
    n_sentences = 0
    for number, block in enumerate(text.read()):
        stretch = _Stretch(block, origins[number], n_sentences, own_starts, own_ends)
        expected = by_block[number]
        for sent_id, (start, end) in zip(block.sent_ids, pairwise(stretch.breaks), strict=True):
            n_sentences += 1
            for search in by_name.get(sent_id, []) + by_name.get(n_sentences, []):
                # It may be either half of that sentence.
                expected += [(search, start), (search, end - len(search.sentence.chars))]
        for search, start in expected:
            if match := stretch.best_match(search, start):
                search.matches.append(match)


class _Stretch:
    """A block of the text, with all offsets counted through the whole text.

    A sentence may start at a break or where a placed one ends, and end likewise. Any other edge
    of a token means that the person also split a sentence.
    """

    def __init__(
        self, block: BlockText, origin: int, n_before: int, starts: set[int], ends: set[int]
    ) -> None:
        self._block, self._origin, self._n_before = block, origin, n_before
        self._edges = (block.text.bounds + origin).tolist()
        self.breaks: list[int] = (block.text.bounds[block.text.opens_sentence] + origin).tolist()
        self._starts, self._ends = starts.union(self.breaks), ends.union(self.breaks)

    def best_match(self, search: _Search, expected: int) -> _Match | None:
        """Return the piece of text that starts near `expected` and is most like the sentence."""
        from rapidfuzz.distance import OSA  # It counts two swapped letters as one change.

        chars = search.sentence.chars
        most = _SLIP if search.has_exact_place else max(round(MOST_CHANGED * len(chars)), 1)
        found = []
        for start in self._edges_near(expected, most, self._starts):
            for end in self._edges_near(start + len(chars), most, self._ends):
                n_splits = (start not in self._starts) + (end not in self._ends)
                if n_splits < 2 and end - start >= len(search.sentence.token_forms):
                    changes = OSA.distance(chars, self._between(start, end), score_cutoff=most)
                    cost = changes + _SPLIT_COST * n_splits
                    if (cost if search.has_exact_place else changes) <= most:
                        found.append((cost, abs(start - expected), start, end))
        if not found:
            return None
        cost, _, start, end = min(found)
        sentence = bisect_right(self.breaks, start) - 1
        number, sent_id = self._n_before + sentence + 1, self._block.sent_ids[sentence]
        inner = self._edges[bisect_right(self._edges, start) : bisect_left(self._edges, end)]
        tokens = tuple(self._between(*span) for span in pairwise([start, *inner, end]))
        return _Match(cost, Place(start, end, WHOLE_SENTENCE, number, sent_id), tokens)

    def _edges_near(self, offset: int, reach: int, others: set[int]) -> list[int]:
        """Return the tokens' edges, and any `others`, that are within reach of an offset."""
        reach = min(reach, _REACH)
        low, high = max(offset - reach, self._origin), min(offset + reach, self._edges[-1])
        edges = self._edges[bisect_left(self._edges, low) : bisect_right(self._edges, high)]
        return sorted(others.intersection(range(low, high + 1)).union(edges))

    def _between(self, start: int, end: int) -> str:
        return self._block.text.chars[start - self._origin : end - self._origin]


def _best_free(matches: Sequence[_Match], search: _Search) -> _Match | None:
    """Return the closest match that no other sentence of the file has taken.

    Of equally close ones, it is the one that most hints led to.
    """
    taken = search.file.chosen
    for match in sorted(matches, key=lambda x: (x.cost, -matches.count(x), x.place)):
        start, end = match.place[:2]
        if not any(x.start < end and start < x.end for at, x in taken.items() if at != search.at):
            return match
    return None


def _lined_up(sentence: Sought, in_text: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """Share out the text's characters among a sentence's tokens. Also describe the changes."""
    own, forms, chars = sentence.spelling, sentence.token_forms, "".join(in_text)
    edges = [0, *accumulate(map(len, in_text))]
    ends: list[int] = []
    changes = []
    for kind, first, stop, low, high in SequenceMatcher(None, own, in_text, False).get_opcodes():
        if stop - first == high - low:
            ends += edges[low + 1 : high + 1]
        else:
            lengths = list(accumulate(map(len, own[first:stop])))
            ends += [edges[low] + (edges[high] - edges[low]) * n // lengths[-1] for n in lengths]
        if "".join(own[first:stop]) != "".join(in_text[low:high]):
            new, old = quote(" ".join(forms[first:stop])), quote(" ".join(in_text[low:high]))
            wording = {"insert": f"{old} removed", "delete": f"{new} added"}
            changes.append(wording.get(kind, f"{new} for {old}"))
    # Every token needs a character of its own, so one that was added borrows its neighbour's.
    cuts = [0]
    for n_later, end in zip(reversed(range(1, len(own))), ends, strict=False):
        cuts.append(min(max(end, cuts[-1] + 1), len(chars) - n_later))
    return tuple(chars[start:end] for start, end in pairwise([*cuts, len(chars)])), changes
