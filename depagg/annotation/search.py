"""Find every place at which a text reads like an annotated sentence.

The text is the merge's. It comes block by block, and is compared by its characters alone, so tokens
and sentence breaks may differ.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.segmentation import Segmentation
from depagg.align.text import Text, normal_form
from depagg.annotation.slips import Conventions
from depagg.arrays import Hashes, Ints, combine
from depagg.conll.column import FORM, MISC, Column
from depagg.conll.spacing import NO_SPACE
from depagg.conll.table import TEXT_COLUMNS, Table
from depagg.errors import quote

# How well a place suits the edge of a sentence.
_IN_TOKEN, _AT_TOKEN, _AT_BREAK = 0, 1, 3
WHOLE_SENTENCE = 2 * _AT_BREAK
# A shorter text is found inside many words, so it must begin or end where a token does.
_DISTINCTIVE_BYTES = 12
# "Yes" is part of any number of sentences. This many show that it is ambiguous.
_MAX_PARTIAL_PLACES = 1000
_PREFIX_SIZES = (1, 2, 4, 8, 16)  # Each doubles the last, as `_window_hashes` needs.
_MAX_NUMBER_DIGITS = 18


@lru_cache(maxsize=1 << 15)
def searched_form(form: str) -> str:
    """Return a form's *searched spelling*: normal letter by letter, so that no cut changes it."""
    chars = unicodedata.normalize("NFKD", form)
    letters = (normal_form(char) for char in chars if char == "_" or normal_form(char) != "_")
    return "".join(letters) or "_"


def searched_text(forms: Column, sentences: Ints) -> Text:
    """Return forms in the searched spelling. `sentences` are bounds among them."""
    distinct, which = forms.distinct()
    spelling = [searched_form(form) for form in distinct]
    opens = np.zeros(len(which) + 1, dtype=bool)
    opens[sentences] = True
    return Text.of_tokens([spelling[form] for form in which.tolist()], opens)


@dataclass(frozen=True, eq=False)
class Sought:
    """One sentence of an annotated table, with what it is found by."""

    table: Table
    index: int
    chars: str  # of its tokens, in the searched spelling
    word_chars: str  # of its words, which needs no range lines
    # These tell the repeats of one text apart.
    sent_id: str | None
    number: int | None  # from `# sentence_number`: its place in the merged text
    # If a person mended its spelling: the text's characters for each token, which `chars` joins.
    unmended: tuple[str, ...] | None = None

    @property
    def file(self) -> str:
        return self.table.name

    @property
    def line(self) -> int:
        return int(self.table.line[self.index])

    @property
    def words(self) -> slice:
        return slice(*self.table.sentences[self.index : self.index + 2].tolist())

    @property
    def tokens(self) -> slice:
        return slice(*self.table.sentence_tokens[self.index : self.index + 2].tolist())

    @property
    def excerpt(self) -> str:
        return quote(" ".join(self.token_forms[:12]))

    @cached_property
    def token_forms(self) -> list[str]:
        return self.table.token_forms[self.tokens].strings()

    @property
    def spelling(self) -> tuple[str, ...]:
        """The part of `chars` that each token stands for."""
        return self.unmended or tuple(map(searched_form, self.token_forms))

    @property
    def shape(self) -> list[tuple[str, int]]:
        """Equal for two sentences that cut one text into the same tokens and words."""
        sizes = np.diff(self.table.tokens[self.tokens.start : self.tokens.stop + 1])
        return list(zip(self.spelling, sizes.tolist(), strict=True))


def sought_sentences(table: Table) -> list[Sought]:
    """Return each sentence of an annotated table, with the text and IDs by which it is found."""

    def spelt(forms: Column, sentences: Ints) -> list[str]:
        text = searched_text(forms, sentences)
        return [text.between(first, stop) for first, stop in pairwise(sentences.tolist())]

    chars = spelt(table.token_forms, table.sentence_tokens)
    word_chars = spelt(table.columns[FORM], table.sentences) if len(table.multiword) else chars
    ids = table.comment_values("sent_id")
    numbers = [
        int(value) if value and value.isdecimal() and len(value) <= _MAX_NUMBER_DIGITS else None
        for value in table.comment_values("sentence_number")
    ]
    rows = zip(chars, word_chars, ids, numbers, strict=True)
    return [Sought(table, index, *row) for index, row in enumerate(rows)]


class Multiword(NamedTuple):
    form: str  # as written
    words: tuple[str, ...]  # in the searched spelling


class BlockText(NamedTuple):
    """A block of the text that is searched."""

    text: Text
    multiwords: Mapping[int, Multiword]  # by token
    sent_ids: Sequence[str]
    conventions: Conventions
    one_root: bool = True
    shard: int = 0  # no sentence runs on from one shard into the next

    @classmethod
    def of(
        cls, block: Segmentation, sent_ids: Sequence[str], conventions: Conventions
    ) -> "BlockText":
        word_forms, token_forms = block.forms.strings(), block.token_forms.strings()
        multiwords, bounds = {}, block.tokens
        for token in np.flatnonzero(np.diff(bounds) > 1).tolist():
            words = map(searched_form, word_forms[bounds[token] : bounds[token + 1]])
            multiwords[token] = Multiword(token_forms[token], tuple(words))
        text = searched_text(block.token_forms, block.sentence_tokens)
        return cls(text, multiwords, sent_ids, conventions)


class Place(NamedTuple):
    """Characters `start:end` of the whole text, which runs on through all blocks and shards."""

    start: int
    end: int
    fit: int  # how well its two edges suit a sentence, summed: at most WHOLE_SENTENCE
    number: int  # of the text's sentence that it starts in, from 1
    sent_id: str

    @property
    def cuts_a_token(self) -> bool:
        return self.fit in (2 * _IN_TOKEN, _IN_TOKEN + _AT_TOKEN, _IN_TOKEN + _AT_BREAK)


class BlockStart(NamedTuple):
    start: int  # in the whole text
    shard: int
    number: int  # in its shard, from 0


class Searched(NamedTuple):
    """What a search found, and what it saw of the text on the way."""

    tables: list[Table]  # those that were sought, with any range lines that they had lost
    places: Mapping[str, list[Place]]  # in order, by a sentence's `chars`
    blocks: list[BlockStart]
    conventions: Conventions
    one_root: bool
    read: Callable[[], Iterable[BlockText]]  # the text, once more


def search(tables: Sequence[Table], read_text: Callable[[], Iterable[BlockText]]) -> Searched:
    """Return the places of these tables' sentences in a text.

    The text is read once, or twice if a sentence is spelt otherwise with its range lines back.
    """
    files = [sought_sentences(table) for table in tables]
    sought = [sentence for file in files for sentence in file]
    by_tokens, by_words = _TokenSearch(s.chars for s in sought), _WordSearch(sought)
    blocks, conventions, one_root = [], Conventions(), True
    n_blocks = Counter[int]()  # by shard
    for block in read_text():
        blocks.append(BlockStart(by_tokens.size, block.shard, n_blocks[block.shard]))
        n_blocks[block.shard] += 1
        by_tokens.add(block)
        by_words.add(block)
        conventions |= block.conventions
        one_root &= block.one_root
    places = by_tokens.places
    restored = [by_words.with_lost_ranges(file, places) for file in files]
    changed = [new for new, old in zip(restored, tables, strict=True) if new is not old]
    if respelt := {s.chars for table in changed for s in sought_sentences(table)} - places.keys():
        again = _TokenSearch(respelt)
        for block in read_text():
            again.add(block)
        places |= again.places
    return Searched(restored, places, blocks, conventions, one_root, read_text)


class _Finder:
    """Finds many strings in a text in one pass, by hashes of their prefixes."""

    def __init__(self, sought: Iterable[str]) -> None:
        self._sought = set(sought)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # by prefix
        for chars in self._sought:
            size = max(size for size in _PREFIX_SIZES if size <= len(chars))
            self._lengths[chars[:size]].add(len(chars))
        self._prefix_hashes = {}
        for size in _PREFIX_SIZES:
            joined = "".join(prefix for prefix in self._lengths if len(prefix) == size)
            from_each_position = dict(_window_hashes(joined))[size]
            self._prefix_hashes[size] = from_each_position[::size]

    def occurrences(self, chars: str) -> Iterator[tuple[int, str]]:
        """Yield the start and the string of each occurrence; those of one string in order."""
        for size, hashes in _window_hashes(chars):
            for at in np.flatnonzero(np.isin(hashes, self._prefix_hashes[size])).tolist():
                for length in self._lengths.get(chars[at : at + size], ()):
                    if at + length <= len(chars) and chars[at : at + length] in self._sought:
                        yield at, chars[at : at + length]


def _window_hashes(chars: str) -> Iterator[tuple[int, Hashes]]:
    """Yield each size of prefix, with a hash of so many characters from each position on."""
    hashes = np.frombuffer(chars.encode("utf-32-le"), "<u4").astype(np.uint64)
    for size in _PREFIX_SIZES:
        yield size, hashes
        hashes = combine(hashes[:-size], hashes[size:])


class _TokenSearch:
    """Collects the places of strings in the text's tokens.

    Its window on the text is the last block with the end of what came before, since a sentence
    may span the cut.
    """

    def __init__(self, sought: Iterable[str]) -> None:
        self.places: dict[str, list[Place]] = {chars: [] for chars in sought}
        self.size = 0  # of the text so far
        self._n_sentences = self._shard = 0
        self._finder = _Finder(self.places)
        self._longest = max(map(len, self.places), default=0)
        self._window = ""
        self._fits = b""  # before each character of the window, and at its end
        self._sentences: list[tuple[int, int, str]] = []  # in the window: start, number and ID

    def add(self, block: BlockText) -> None:
        kept = min(self._longest, len(self._window)) if block.shard == self._shard else 0
        self._shard = block.shard
        self._move_window(block, kept)
        for at, chars in self._finder.occurrences(self._window):
            if at + len(chars) > kept:  # Any other was found in the window before.
                self._note(at, chars)

    def _move_window(self, block: BlockText, kept: int) -> None:
        """Keep the window's last `kept` characters, and add a block."""
        text, dropped = block.text, len(self._window) - kept
        fits = np.full(len(text.chars) + 1, _IN_TOKEN, dtype=np.uint8)
        fits[text.bounds] = np.where(text.opens_sentence, _AT_BREAK, _AT_TOKEN)
        self._window = self._window[dropped:] + text.chars
        self._fits = self._fits[dropped : dropped + kept] + fits.tobytes()
        del self._sentences[: max(self._sentence_at(self.size - kept), 0)]
        starts = text.bounds[text.opens_sentence][:-1].tolist()
        for start, sent_id in zip(starts, block.sent_ids, strict=True):
            self._n_sentences += 1
            self._sentences.append((self.size + start, self._n_sentences, sent_id))
        self.size += len(text.chars)

    def _sentence_at(self, offset: int) -> int:
        return bisect_right(self._sentences, offset, key=lambda sentence: sentence[0]) - 1

    def _note(self, at: int, chars: str) -> None:
        """Add an occurrence in the window to `places`, if it could be meant."""
        fits, places = (self._fits[at], self._fits[at + len(chars)]), self.places[chars]
        if max(fits) == _IN_TOKEN and len(chars.encode()) < _DISTINCTIVE_BYTES:
            return
        if _AT_BREAK in fits or len(places) < _MAX_PARTIAL_PLACES:
            start = self.size - len(self._window) + at
            _, number, sent_id = self._sentences[self._sentence_at(start)]
            places.append(Place(start, start + len(chars), sum(fits), number, sent_id))


class _WordSearch:
    """Looks for sentences by their words, to give them back range lines that an editor dropped."""

    def __init__(self, sentences: Iterable[Sought]) -> None:
        self._finder = _Finder(sentence.word_chars for sentence in sentences)
        # The text's multiword tokens: by `word_chars`, then by the ID of the text's sentence, and
        # then by where each starts in those characters.
        self._found: defaultdict[str, dict[str | None, dict[int, Multiword]]] = defaultdict(dict)

    def add(self, block: BlockText) -> None:
        if not block.multiwords:
            return
        tokens = block.text.tokens(0, block.text.n_tokens)
        for at, multiword in block.multiwords.items():
            tokens[at] = "".join(multiword.words)
        text = Text.of_tokens(tokens, block.text.opens_sentence)
        edges, sentence = text.edges, text.opens_sentence.cumsum() - 1
        for start, chars in self._finder.occurrences(text.chars):
            first, stop = bisect_left(edges, start), bisect_left(edges, start + len(chars))
            if (edges[first], edges[stop]) != (start, start + len(chars)):
                continue
            inside = (at for at in range(first, stop) if at in block.multiwords)
            if multiwords := {edges[at] - start: block.multiwords[at] for at in inside}:
                self._found[chars].setdefault(block.sent_ids[sentence[first]], multiwords)

    def with_lost_ranges(self, file: Sequence[Sought], places: Mapping[str, list[Place]]) -> Table:
        """Return a file's table with the ranges that it seems to have lost."""
        lost: dict[int, Multiword] = {}
        for sentence in file:
            lost |= self._lost_ranges(sentence, places[sentence.chars])
        return _with_ranges(file[0].table, lost) if lost else file[0].table

    def _lost_ranges(self, sentence: Sought, places: Sequence[Place]) -> dict[int, Multiword]:
        """Return the text's multiword tokens that a sentence should have, by their first words."""
        if not (found := self._found.get(sentence.word_chars)):
            return {}
        multiwords = found.get(sentence.sent_id) or next(iter(found.values()))
        lost = _unjoined(sentence, multiwords, keep_glued=bool(places))
        if not places:  # Without the ranges, the sentence is not in the text.
            return lost
        if all(searched_form(each.form) == "".join(each.words) for each in lost.values()):
            # `did` and `n't` are found either way, and may have been parted on purpose.
            return {} if len(sentence.table.multiword) else lost
        # The text has both the contraction and its words apart, so the ID decides.
        is_named_apart = any(place.sent_id == sentence.sent_id for place in places)
        return lost if sentence.sent_id in found and not is_named_apart else {}


def _unjoined(
    sentence: Sought, multiwords: Mapping[int, Multiword], keep_glued: bool
) -> dict[int, Multiword]:
    """Return those of `multiwords` whose words are plain tokens here, by their first words.

    With `keep_glued`, SpaceAfter=No between the words shows that they are meant as several tokens.
    """
    table, words = sentence.table, sentence.words
    forms = [searched_form(form) for form in table.columns[FORM][words].strings()]
    is_glued = [NO_SPACE in misc for misc in table.columns[MISC][words].strings()]
    token = table.word_token[words]
    is_plain = (table.tokens[token + 1] - table.tokens[token] == 1).tolist()
    unjoined, start = {}, 0
    for at, form in enumerate(forms):
        if multiword := multiwords.get(start):
            run = slice(at, at + len(multiword.words))
            is_meant = keep_glued and any(is_glued[run][:-1])
            if tuple(forms[run]) == multiword.words and all(is_plain[run]) and not is_meant:
                unjoined[words.start + at] = multiword
        start += len(form)
    return unjoined


def _with_ranges(table: Table, new: Mapping[int, Multiword]) -> Table:
    """Return a table with further multiword tokens, given by their first words."""
    inner = [first + at for first, each in new.items() for at in range(1, len(each.words))]
    order = np.argsort([*table.tokens[table.multiword], *new])
    added = dict.fromkeys(TEXT_COLUMNS, Column.repeated("", len(new)))
    added[FORM] = Column.of(each.form for each in new.values())
    ranges = {at: Column.chain([table.range_column(at), added[at]])[order] for at in TEXT_COLUMNS}
    return replace(table, tokens=np.setdiff1d(table.tokens, inner), range_columns=ranges)
