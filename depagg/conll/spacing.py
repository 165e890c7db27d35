"""The spaces between tokens: as MISC records them, and as a sentence's text shows them."""

from collections.abc import Sequence

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.column import MISC, Column
from depagg.conll.table import Table

NO_SPACE = "SpaceAfter=No"


def has_entry(misc: Column, entry: str) -> Bools:
    """Mark the MISC cells that have this entry."""
    return misc.array(lambda cell: entry in cell and entry in cell.split("|"))


def is_unspaced(misc: Column) -> Bools:
    """Mark the MISC cells that have SpaceAfter=No."""
    return has_entry(misc, NO_SPACE)


def texts_of(table: Table) -> list[str]:
    """Return each sentence as its tokens and their `SpaceAfter` spell it."""
    unspaced = is_unspaced(table.token_column(MISC))
    return spelt_texts(table.token_forms, unspaced, table.sentence_tokens)


def spelt_texts(forms: Column, no_space_after: Bools, sentence_tokens: Ints) -> list[str]:
    """Return each sentence as its tokens spell it."""
    nothing = 0xFF  # a byte that UTF-8 never has
    following = np.where(no_space_after, nothing, ord(" ")).astype(np.uint8)
    following[sentence_tokens[1:] - 1] = ord("\n")
    text = forms.spans().separated(following).replace(bytes([nothing]), b"")
    return text.decode().split("\n")[:-1]


def no_space_in(text: str, forms: Sequence[str]) -> list[bool] | None:
    """Return whether each form has no space after it; None if the text does not start with them."""
    no_space, at = [], 0
    for form in forms:
        if not text.startswith(form, at):
            return None
        at = end = at + len(form)
        while text[at : at + 1].isspace():
            at += 1
        no_space.append(at == end)
    return no_space
