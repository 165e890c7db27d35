"""A file's sentences joined into one string, with indexes to look a sentence up."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from depagg.align.text import normal_text
from depagg.conll.table import Table

_SENT_ID = re.compile(r"#+\s*sent_id[\s=:]+(.*\S)")
# Text shorter than this, such as "Thank you.", turns up in many places by chance.
DISTINCTIVE_CHARS = 24
# Sentences cut from one template all open alike, and trying each of them would take too long.
_MAX_TRIED = 400
# Tokenisers cut escapes such as `&#39;` apart, which hides them from `normal_form`.
NOT_LETTERS = re.compile(r"&#?\w{1,6};|[\W_]")


def sentence_ids(table: Table) -> list[str]:
    ids = [""] * table.n_sentences
    for at, line in zip(table.comment_sentence.tolist(), table.comments.strings(), strict=True):
        if found := _SENT_ID.match(line):
            ids[at] = found[1]
    return ids


def letters_of(text: str) -> str:
    """Return a text's letters and digits, without those of escapes."""
    return NOT_LETTERS.sub("", text)


@dataclass(frozen=True)
class Sentences:
    """S sentences, or parts of sentences, in normal form and joined into one string."""

    chars: str
    edges: list[int]  # (S + 1,)
    ids: list[str]  # (S,) each one's sent_id, or ""

    @classmethod
    def of(cls, sentences: Sequence[str], ids: Sequence[str]) -> "Sentences":
        return cls("".join(sentences), list(accumulate(map(len, sentences), initial=0)), list(ids))

    @classmethod
    def of_table(cls, table: Table) -> "Sentences":
        text, ids = normal_text(table), sentence_ids(table)
        return cls(text.chars, text.bounds[table.sentence_tokens].tolist(), ids)

    @classmethod
    def joined(cls, parts: Sequence["Sentences"]) -> "Sentences":
        edges = [0]
        for part in parts:
            shift = edges[-1]
            edges += [shift + edge for edge in part.edges[1:]]
        ids = [each for part in parts for each in part.ids]
        return cls("".join(part.chars for part in parts), edges, ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return (self.chars[start:stop] for start, stop in pairwise(self.edges))

    def __getitem__(self, sentence: int) -> str:
        return self.chars[self.edges[sentence] : self.edges[sentence + 1]]

    def opening(self, n_sentences: int) -> "Sentences":
        """Return the first `n_sentences` sentences."""
        edges = self.edges[: n_sentences + 1]
        return Sentences(self.chars[: edges[-1]], edges, self.ids[:n_sentences])

    def with_breaks(self, places: Iterable[int]) -> "Sentences":
        """Return the same text, also split at `places`. The parts of a sentence have no ID."""
        edges = sorted({*self.edges, *places})
        if len(edges) == len(self.edges):
            return self
        ids = dict(zip(pairwise(self.edges), self.ids, strict=True))
        return Sentences(self.chars, edges, [ids.get(span, "") for span in pairwise(edges)])

    def sentence_at(self, place: int) -> int:
        """Return the index of the sentence that holds the character at `place`."""
        return bisect_right(self.edges, place) - 1

    def is_break(self, place: int) -> bool:
        return self.edges[self.sentence_at(place)] == place

    def breaks_within(self, start: int, stop: int) -> list[int]:
        """Return the sentence boundaries from `start` to `stop`, both included."""
        return self.edges[bisect_left(self.edges, start) : bisect_right(self.edges, stop)]

    def id_at(self, start: int, stop: int) -> str:
        """Return the ID of the sentence that spans exactly `start:stop`, or "" if none does."""
        sentence = self.sentence_at(start)
        return self.ids[sentence] if self.edges[sentence : sentence + 2] == [start, stop] else ""

    def id_from(self, start: int) -> str:
        """Return the ID of the sentence that starts at `start`, or "" if none does."""
        sentence = self.sentence_at(start)
        return self.ids[sentence] if 0 <= sentence < len(self) and self.is_break(start) else ""

    @cached_property
    def starts(self) -> dict[str, list[int]]:
        """Map each distinct sentence to the offsets at which its copies start."""
        starts = defaultdict(list)
        for sentence, start in zip(self, self.edges, strict=False):
            starts[sentence].append(start)
        return dict(starts)

    @cached_property
    def by_id(self) -> dict[str, int]:
        """Map each ID that is used only once to its sentence's index."""
        uses = Counter(self.ids)
        return {name: at for at, name in enumerate(self.ids) if name and uses[name] == 1}

    def find_at_breaks(self, text: str, after: int = 0) -> Iterator[int]:
        """Yield the offsets, from `after` on, where `text` starts or ends at a sentence boundary.

        A text shorter than DISTINCTIVE_CHARS is never found.
        """
        if len(text) < DISTINCTIVE_CHARS:
            return
        openings, closings = self._break_contexts
        for places, shift in (
            (openings.get(text[:DISTINCTIVE_CHARS], ()), 0),
            (closings.get(text[-DISTINCTIVE_CHARS:], ()), len(text)),
        ):
            first = bisect_left(places, after + shift)
            for place in places[first : first + _MAX_TRIED]:
                if self.chars.startswith(text, place - shift):
                    yield place - shift

    @cached_property
    def _break_contexts(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """Index the boundaries by the characters that follow them, and by those before them."""
        openings, closings = defaultdict(list), defaultdict(list)
        for edge in self.edges:
            openings[self.chars[edge : edge + DISTINCTIVE_CHARS]].append(edge)
            closings[self.chars[max(edge - DISTINCTIVE_CHARS, 0) : edge]].append(edge)
        return openings, closings
