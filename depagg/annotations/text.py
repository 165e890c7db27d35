"""The spelling in which a checked sentence is looked for."""

import unicodedata
from functools import lru_cache

import numpy as np

from depagg.align.segmentation import Segmentation
from depagg.align.text import Text, normal_form
from depagg.conll.parse import Parse


@lru_cache(maxsize=1 << 15)
def searched_form(form: str) -> str:
    """Normal forms, but letter by letter, so that `&amp;` reads the same however it is cut."""
    chars = unicodedata.normalize("NFKD", form)
    letters = (normal_form(char) for char in chars if char == "_" or normal_form(char) != "_")
    return "".join(letters) or "_"


def searched_text(words: Parse | Segmentation) -> Text:
    forms, which = words.token_forms.distinct()
    spelling = [searched_form(form) for form in forms]
    opens = np.zeros(len(which) + 1, dtype=bool)
    opens[words.sentence_tokens] = True
    return Text.of_tokens([spelling[form] for form in which.tolist()], opens)
