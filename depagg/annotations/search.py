"""Find every place at which a text reads like an annotated sentence."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.text import Text
from depagg.annotations.slips import Conventions
from depagg.annotations.text import Multiword
from depagg.arrays import Hashes, combine

# How well a place suits the edge of a sentence.
_IN_TOKEN, _AT_TOKEN, _AT_BREAK = 0, 1, 3
WHOLE_SENTENCE = 2 * _AT_BREAK
# A shorter text is found inside many words, so it must begin or end where a token does.
_DISTINCTIVE_BYTES = 12
_PREFIX_SIZES = (1, 2, 4, 8, 16)
# "Yes" is part of any number of sentences. This many show that it is ambiguous.
_MAX_PARTIAL_PLACES = 1000


class Place(NamedTuple):
    """Characters `start:end` of the whole merged text, which runs on through all shards."""

    start: int
    end: int
    fit: int  # of both edges
    number: int = 0  # of the merged sentence that it starts in, from 1
    sent_id: str = ""


class BlockText(NamedTuple):
    text: Text
    sent_ids: Sequence[str]
    opens_shard: bool
    one_root: bool
    multiwords: Mapping[int, Multiword]  # by token
    conventions: Conventions


class Finder:
    """Finds many strings in a text in one pass, by hashes of their prefixes."""

    def __init__(self, sought: Iterable[str]) -> None:
        self._sought = set(sought)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for chars in self._sought:
            self._lengths[chars[: max(n for n in _PREFIX_SIZES if n <= len(chars))]].add(len(chars))
        self._prefixes = {}
        for size in _PREFIX_SIZES:
            joined = "".join(prefix for prefix in self._lengths if len(prefix) == size)
            self._prefixes[size] = dict(_window_hashes(joined))[size][::size]

    def occurrences(self, chars: str) -> Iterator[tuple[int, str]]:
        """Yield the start and the string of each occurrence; those of one string in order."""
        for size, hashes in _window_hashes(chars):
            for at in np.flatnonzero(np.isin(hashes, self._prefixes[size])).tolist():
                for length in self._lengths.get(chars[at : at + size], ()):
                    if at + length <= len(chars) and chars[at : at + length] in self._sought:
                        yield at, chars[at : at + length]

    def whole_sentences(self, text: Text) -> list[int]:
        """Return the numbers of the text's sentences that are sought strings."""
        spans = enumerate(pairwise(text.bounds[text.opens_sentence].tolist()))
        return [at for at, (start, end) in spans if text.chars[start:end] in self._sought]


class Search:
    """Collects the places of the sought strings in a text that comes block by block.

    The end of each block is kept, since a sentence may span two.
    """

    def __init__(self, sought: Iterable[str]) -> None:
        self.places: dict[str, list[Place]] = {chars: [] for chars in sought}
        self.size = 0  # of the text so far
        self._finder = Finder(self.places)
        self._longest = max(map(len, self.places), default=0)
        self._chars, self._edges = "", b""
        self._sentences: list[tuple[int, int, str]] = []  # start, number and ID
        self._n_sentences = 0

    def add(self, block: BlockText) -> None:
        kept = 0 if block.opens_shard else min(self._longest, len(self._chars))
        self._extend(block, kept)
        for at, chars in self._finder.occurrences(self._chars):
            if at + len(chars) > kept:
                self._note(self.size - len(self._chars), at, at + len(chars))

    def _extend(self, block: BlockText, kept: int) -> None:
        text, dropped = block.text, len(self._chars) - kept
        edges = np.full(len(text.chars) + 1, _IN_TOKEN, dtype=np.uint8)
        edges[text.bounds] = np.where(text.opens_sentence, _AT_BREAK, _AT_TOKEN)
        self._chars = self._chars[dropped:] + text.chars
        self._edges = self._edges[dropped : dropped + kept] + edges.tobytes()
        del self._sentences[: max(self._sentence_at(self.size - kept), 0)]
        starts = (self.size + text.bounds[text.opens_sentence][:-1]).tolist()
        numbers = range(self._n_sentences + 1, self._n_sentences + len(starts) + 1)
        self._sentences += zip(starts, numbers, block.sent_ids, strict=True)
        self._n_sentences += len(starts)
        self.size += len(text.chars)

    def _sentence_at(self, offset: int) -> int:
        return bisect_right(self._sentences, offset, key=lambda sentence: sentence[0]) - 1

    def _note(self, origin: int, start: int, end: int) -> None:
        edges, places = (self._edges[start], self._edges[end]), self.places[self._chars[start:end]]
        if max(edges) == _IN_TOKEN and len(self._chars[start:end].encode()) < _DISTINCTIVE_BYTES:
            return
        if _AT_BREAK in edges or len(places) < _MAX_PARTIAL_PLACES:
            _, number, sent_id = self._sentences[self._sentence_at(origin + start)]
            places.append(Place(origin + start, origin + end, sum(edges), number, sent_id))


def _window_hashes(chars: str) -> Iterator[tuple[int, Hashes]]:
    """Yield each size of prefix, with a hash of the characters from each position on."""
    hashes = np.frombuffer(chars.encode("utf-32-le"), "<u4").astype(np.uint64)
    for size in _PREFIX_SIZES:
        yield size, hashes
        hashes = combine(hashes[:-size], hashes[size:])
