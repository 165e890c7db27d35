"""The spelling in which a checked sentence is looked for."""

import unicodedata
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from depagg.align.segmentation import Segmentation
from depagg.align.text import Text, normal_form
from depagg.arrays import Ints, ranges
from depagg.conll.parse import FORM, Parse
from depagg.conll.spans import Spans


class Multiword(NamedTuple):
    form: str  # as written
    words: tuple[str, ...]  # in the searched spelling


@lru_cache(maxsize=1 << 15)
def searched_form(form: str) -> str:
    """Return the normal form letter by letter, so that `&amp;` reads alike however it is cut."""
    chars = unicodedata.normalize("NFKD", form)
    letters = (normal_form(char) for char in chars if char == "_" or normal_form(char) != "_")
    return "".join(letters) or "_"


def searched_text(words: Parse | Segmentation) -> Text:
    """Return the tokens' characters, in the searched spelling."""
    return _text(words.token_forms, words.sentence_tokens)


def searched_words(parse: Parse) -> Text:
    """Return the same with each multiword token spelt as its words."""
    return _text(parse.columns[FORM], parse.sentences)


def multiwords_of(voted: Segmentation) -> dict[int, Multiword]:
    """Return the multiword tokens, by their numbers among the tokens."""
    chosen = np.flatnonzero(voted.token_size > 1)
    sizes = voted.token_size[chosen]
    words = map(searched_form, voted.forms[ranges(voted.tokens[chosen], sizes)].strings())
    tokens = zip(chosen.tolist(), voted.token_forms[chosen].strings(), sizes.tolist(), strict=True)
    return {at: Multiword(form, tuple(islice(words, size))) for at, form, size in tokens}


def _text(forms: Spans, sentences: Ints) -> Text:
    distinct, which = forms.distinct()
    spelling = [searched_form(form) for form in distinct]
    opens = np.zeros(len(which) + 1, dtype=bool)
    opens[sentences] = True
    return Text.of_tokens([spelling[form] for form in which.tolist()], opens)
