"""The schemes that can be converted to UD. A new one is a file like `clearnlp` and a line here."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from depagg.conll.parse import Parse
from depagg.ud import clearnlp
from depagg.ud.labels import base_relation
from depagg.ud.tree import Tree


class Converter(NamedTuple):
    """A scheme, the parser and language that it is known from, and its conversion."""

    name: str
    parser: str
    language: str
    labels: frozenset[str]  # those that UD lacks, in lower case; a file is recognised by them
    to_ud: Callable[[Parse], Tree]


CONVERTERS = [
    Converter("ClearNLP", "spaCy", "English", clearnlp.LABELS, clearnlp.to_ud),
]


def converter_for(labels: Mapping[str, int]) -> Converter:
    """Return the converter that knows most of these uses of labels; the first on a tie."""

    def known(converter: Converter) -> int:
        return sum(n for label, n in labels.items() if base_relation(label) in converter.labels)

    return max(CONVERTERS, key=known)
