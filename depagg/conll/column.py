"""A column of strings, as integer codes into a vocabulary."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from depagg.arrays import Bools, Hashes, Ints, numbered, offsets
from depagg.conll.spans import Spans

# The columns of CoNLL-U.
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
TAG_COLUMNS = (LEMMA, UPOS, XPOS, FEATS)
COLUMN_NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
BLANK = "_"

Strings = NDArray[np.object_]
Places = Ints | Bools | slice


class Vocabulary:
    """Different strings, sorted by hash, so that the order of two depends on them alone.

    They are held as bytes, since most are only compared and written, and never decoded.
    """

    def __init__(self, spans: Spans, hashes: Hashes) -> None:
        self.spans = spans
        self.hashes = hashes

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def strings(self) -> Strings:
        return np.array(self.spans.strings(), dtype=object)


class Column:
    """N strings: string i is `vocabulary.strings[codes[i]]`, and equal strings have equal codes.

    The vocabulary may have strings that no code uses. No string is empty or has a newline: an
    empty one is stored as `_`.
    """

    def __init__(self, codes: Ints, vocabulary: Vocabulary) -> None:
        self.codes = codes
        self.vocabulary = vocabulary

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Column":
        return cls.of_spans(Spans.of([string or BLANK for string in strings]))

    @classmethod
    def of_spans(cls, spans: Spans) -> "Column":
        hashes = spans.hashes()
        example, codes = numbered(hashes)
        different = spans[example]
        if not different.length.all():  # `of` puts `_` for the empty string.
            return cls.of(different.strings())[codes]
        return cls(codes, Vocabulary(different.compact(), hashes[example]))

    @classmethod
    def repeated(cls, string: str, times: int) -> "Column":
        return cls(np.zeros(times, np.int64), _vocabulary_of(string))

    @classmethod
    def chain(cls, parts: Sequence["Column"]) -> "Column":
        """Return the parts one after another, in one vocabulary."""
        vocabularies = [part.vocabulary for part in parts]
        hashes = np.concatenate([each.hashes for each in vocabularies])
        example, new_code = numbered(hashes)
        starts = offsets(np.array([len(each) for each in vocabularies]))
        codes = [new_code[start:][x.codes] for start, x in zip(starts[:-1], parts, strict=True)]
        spans = Spans.chain([each.spans for each in vocabularies])[example]
        return cls(np.concatenate(codes), Vocabulary(spans, hashes[example]))

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, index: Places) -> "Column": ...
    def __getitem__(self, index: int | np.integer[Any] | Places) -> "str | Column":
        """Return one string, or a column of several."""
        if isinstance(index, int | np.integer):
            return str(self.vocabulary.strings[self.codes[index]])
        return Column(self.codes[index], self.vocabulary)

    def __setitem__(self, index: int | Places, values: "str | Column") -> None:
        """Change cells in place. Columns that were taken from this one keep their strings."""
        given = Column.repeated(values, 1) if isinstance(values, str) else values
        both = Column.chain([self, given])
        codes, new = both.codes[: len(self)], both.codes[len(self) :]
        codes[index] = new[0] if isinstance(values, str) else new
        self.codes, self.vocabulary = codes, both.vocabulary

    def replaced(self, index: int | Places, values: "str | Column") -> "Column":
        """Return a copy with these cells changed."""
        changed = self[:]
        changed[index] = values
        return changed

    def strings(self) -> list[str]:
        if len(self) < len(self.vocabulary):
            return self.spans().strings()
        strings: list[str] = self.vocabulary.strings[self.codes].tolist()
        return strings

    def spans(self) -> Spans:
        """Return the strings as UTF-8."""
        return self.vocabulary.spans[self.codes]

    @property
    def hashes(self) -> Hashes:
        """A 64-bit stand-in for each string, the same in every column, run and saved model."""
        return self.vocabulary.hashes[self.codes]

    @property
    def blank(self) -> Bools:
        return self.is_in(BLANK)

    def is_in(self, *strings: str) -> Bools:
        """Mark the cells that are one of these strings."""
        wanted = np.zeros(len(self.vocabulary), dtype=bool)
        for string in strings:
            wanted |= self.vocabulary.hashes == hash_of(string)
        return wanted[self.codes]

    def through_equals(self) -> "Column":
        """Return each cell up to and with its first `=`, or all of it if it has none."""
        spans = self.vocabulary.spans
        signs = np.append(np.flatnonzero(spans.buffer == ord("=")), len(spans.buffer))
        end = np.minimum(signs[np.searchsorted(signs, spans.start)] + 1, spans.end)
        return Column.of_spans(Spans(spans.buffer, spans.start, end))[self.codes]

    def compact(self) -> "Column":
        """Return the same strings, with no unused one in the vocabulary."""
        is_used = np.zeros(len(self.vocabulary), dtype=bool)
        is_used[self.codes] = True
        if is_used.all():
            return self[:]
        used, new_code = np.flatnonzero(is_used), np.empty(len(is_used), dtype=np.int64)
        new_code[used] = np.arange(len(used))
        vocabulary = Vocabulary(self.vocabulary.spans[used].compact(), self.vocabulary.hashes[used])
        return Column(new_code[self.codes], vocabulary)

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the different strings, and which of them each cell is."""
        compact = self.compact()
        return compact.vocabulary.strings.tolist(), compact.codes

    def counts(self) -> dict[str, int]:
        """Return how often each string occurs."""
        strings, which = self.distinct()
        return dict(zip(strings, np.bincount(which).tolist(), strict=True))

    def map(self, function: Callable[[str], str]) -> "Column":
        """Return `function` of each cell. It is called once for each different string."""
        strings, which = self.distinct()
        return Column.of(map(function, strings))[which]

    def array(self, function: Callable[[str], object], dtype: DTypeLike = bool) -> NDArray[Any]:
        """Like `map`, for a function that gives a truth value or a number."""
        strings, which = self.distinct()
        return np.fromiter(map(function, strings), dtype, len(strings))[which]


def hash_of(string: str) -> np.uint64:
    """Return the hash that this string has in any column."""
    return np.uint64(_vocabulary_of(string).hashes[0])


@lru_cache(maxsize=1024)
def _vocabulary_of(string: str) -> Vocabulary:
    return Column.of([string]).vocabulary


def numerals(numbers: Ints) -> Column:
    """Return small numbers spelt out, with `_` for a negative one."""
    table = _numeral_table(int(numbers.max(initial=0)).bit_length())
    return table[np.maximum(numbers, -1)]  # The table's last entry is `_`.


@cache
def _numeral_table(bits: int) -> Column:
    return Column.of([*map(str, range(1 << bits)), BLANK])
