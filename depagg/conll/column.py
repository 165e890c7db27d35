"""A column of strings, as integer codes into a vocabulary."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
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


class Column:
    """N strings: string i is `vocabulary[codes[i]]`.

    The vocabulary has each string once, so equal codes mean equal strings. It is sorted by hash,
    which makes the order of two codes depend on their strings alone. It may have strings that no
    code uses. No string is empty or has a newline: an empty one is stored as `_`.
    """

    def __init__(self, codes: Ints, vocabulary: Strings, vocabulary_hashes: Hashes) -> None:
        self.codes = codes
        self.vocabulary = vocabulary
        self.vocabulary_hashes = vocabulary_hashes

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Column":
        return cls.of_spans(Spans.of_lines(list(strings)))

    @classmethod
    def of_spans(cls, spans: Spans) -> "Column":
        hashes = spans.hashes
        example, codes = numbered(hashes)
        vocabulary = np.array(spans[example].strings(), dtype=object)
        vocabulary[spans.length[example] == 0] = BLANK
        return cls(codes, vocabulary, hashes[example])

    @classmethod
    def repeated(cls, string: str, times: int) -> "Column":
        vocabulary = np.array([string or BLANK], dtype=object)
        return cls(np.zeros(times, np.int64), vocabulary, np.array([hash_of(string)]))

    @classmethod
    def chain(cls, parts: Sequence["Column"]) -> "Column":
        """Return the parts one after another, in one vocabulary."""
        parts = [cls.of_spans(x) if isinstance(x, Spans) else x for x in parts]  # TRANSITION
        hashes = np.concatenate([part.vocabulary_hashes for part in parts])
        example, new_code = numbered(hashes)
        starts = offsets(np.array([len(part.vocabulary) for part in parts]))
        codes = [new_code[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
        vocabulary = np.concatenate([part.vocabulary for part in parts])[example]
        return cls(np.concatenate(codes), vocabulary, hashes[example])

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, index: Places) -> "Column": ...
    def __getitem__(self, index: int | np.integer[Any] | Places) -> "str | Column":
        """Return one string, or a column of several."""
        if isinstance(index, int | np.integer):
            return str(self.vocabulary[self.codes[index]])
        return Column(self.codes[index], self.vocabulary, self.vocabulary_hashes)

    def __setitem__(self, index: int | Places, values: "str | Column") -> None:
        """Change cells in place. Columns that were taken from this one keep their strings."""
        is_one = isinstance(values, str)
        both = Column.chain(
            [self, Column.repeated(values, 1) if isinstance(values, str) else values]
        )
        codes, new = both.codes[: len(self)], both.codes[len(self) :]
        codes[index] = new[0] if is_one else new
        self.codes, self.vocabulary = codes, both.vocabulary
        self.vocabulary_hashes = both.vocabulary_hashes
        self.__dict__.pop("_spans", None)  # TRANSITION

    def replaced(self, index: int | Places, values: "str | Column") -> "Column":
        """Return a copy with these cells changed."""
        if isinstance(values, Spans):  # TRANSITION
            return self.spans().replaced(index, values)
        changed = self[:]
        changed[index] = values
        return changed

    def strings(self) -> list[str]:
        strings: list[str] = self.vocabulary[self.codes].tolist()
        return strings

    @property
    def hashes(self) -> Hashes:
        """A 64-bit stand-in for each string, the same in every column, run and saved model."""
        return self.vocabulary_hashes[self.codes]

    @property
    def blank(self) -> Bools:
        return self.is_in(BLANK)

    def is_in(self, *strings: str) -> Bools:
        """Mark the cells that are one of these strings."""
        wanted = np.zeros(len(self.vocabulary), dtype=bool)
        for string in strings:
            wanted |= self.vocabulary_hashes == hash_of(string)
        return wanted[self.codes]

    def compact(self) -> "Column":
        """Return the same strings, with no unused one in the vocabulary."""
        is_used = np.zeros(len(self.vocabulary), dtype=bool)
        is_used[self.codes] = True
        if is_used.all():
            return self[:]
        used, new_code = np.flatnonzero(is_used), np.empty(len(is_used), dtype=np.int64)
        new_code[used] = np.arange(len(used))
        return Column(new_code[self.codes], self.vocabulary[used], self.vocabulary_hashes[used])

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the different strings, and which of them each cell is."""
        compact = self.compact()
        return compact.vocabulary.tolist(), compact.codes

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

    def spans(self) -> Spans:
        """Return the strings as UTF-8, for writing."""
        strings, which = self.distinct()
        return Spans.of_lines(strings)[which]

    def __getattr__(self, name: str) -> Any:  # TRANSITION: what only Spans has
        if name.startswith("_") or name in ("codes", "vocabulary", "vocabulary_hashes"):
            raise AttributeError(name)
        if "_spans" not in self.__dict__:
            self._spans = self.spans()
        return getattr(self._spans, name)


@cache
def hash_of(string: str) -> np.uint64:
    """Return the hash that this string has in any column."""
    return np.uint64(Spans.of_lines([string]).hashes[0])


def numerals(numbers: Ints) -> Column:
    """Return small numbers spelt out, with `_` for a negative one."""
    table = _numeral_table(int(numbers.max(initial=0)).bit_length())
    return table[np.maximum(numbers, -1)]


@cache
def _numeral_table(bits: int) -> Column:
    return Column.of([*map(str, range(1 << bits)), BLANK])
