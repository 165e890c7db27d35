"""What the text's own evidence knows of a word: how it begins and how it ends."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Ints
from depagg.conll.spans import Spans

_STEM_LETTERS = 4
_ENDING_LETTERS = 2


@dataclass(frozen=True)
class WordShapes:
    """Each array has one more entry than there are words: index ROOT finds the root's."""

    stem: Ints
    ending: Ints

    @classmethod
    def of(cls, forms: Spans) -> "WordShapes":
        distinct, which = forms.distinct()
        lower = [form.lower() for form in distinct]
        stem = _numbered([form[:_STEM_LETTERS] for form in lower])
        ending = _numbered([form[-_ENDING_LETTERS:] for form in lower])
        return cls(np.append(stem[which], 0), np.append(ending[which], 0))


def _numbered(strings: list[str]) -> Ints:
    number: dict[str, int] = {}
    return np.array([number.setdefault(string, len(number) + 1) for string in strings], np.int64)
