"""What the text's own evidence knows of a word: how it begins, how it ends, and its tag."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Hashes, Ints, combine, numbered
from depagg.conll.spans import Spans

_STEM_LETTERS = 4
_ENDING_LETTERS = 2


@dataclass(frozen=True)
class WordShapes:
    """Each array has one more entry than there are words: index ROOT finds the root's."""

    stem: Ints
    ending: Ints
    tag: Ints

    @classmethod
    def of(cls, forms: Spans, tags: Spans) -> "WordShapes":
        example, which = numbered(forms.hashes)
        lower = (forms[example].separated(b"\n").decode().lower()).encode("utf-32-le")
        letters = np.frombuffer(lower, "<u4").astype(np.uint64)
        end = np.flatnonzero(letters == ord("\n"))
        start = np.append(0, end + 1)[:-1]
        stem = combine(*(letters[np.minimum(start + at, end)] for at in range(_STEM_LETTERS)))
        ending = combine(
            *(letters[np.maximum(end - at - 1, start - 1)] for at in range(_ENDING_LETTERS))
        )
        return cls(
            _from_one(stem, which), _from_one(ending, which), _from_one(tags.hashes, slice(None))
        )


def _from_one(keys: Hashes, which: Ints | slice) -> Ints:
    return np.append(numbered(keys)[1][which] + 1, 0)
