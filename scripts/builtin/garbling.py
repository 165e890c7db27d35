"""Garble a text, so that the built-in parser is as lost in it as in a language unlike its own."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.conll.column import FORM, Column
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.learning.encoder import forms_of
from depagg.learning.opinion import Opinion
from depagg.learning.parser import Parser


class Garbling(NamedTuple):
    reach: float  # how far words move, as in verse; the parser then errs without knowing it
    changes_letters: bool

    @classmethod
    def drawn(cls, draw: random.Random) -> "Garbling":
        return cls(0, True) if draw.random() < 1 / 4 else cls(draw.uniform(2, 6), False)

    def opinion_of(self, parser: Parser, words: Table) -> Opinion:
        """Parse the garbled text, and return the opinion for the words in their own order."""
        order: list[int] = []
        for forms in forms_of(words):
            draw = random.Random(" ".join(forms))  # so that the cache serves every case
            places = range(len(order), len(order) + len(forms))
            order += sorted(places, key=lambda at: at + draw.uniform(0, self.reach))
        forms: Column = words.columns[FORM][np.array(order)]
        forms = forms.map(_in_cipher) if self.changes_letters else forms
        opinion, place = parser.opinion(words.with_columns({FORM: forms})), np.argsort(order)
        by_word = {x: values[place] for x, values in vars(opinion).items() if x != "classes"}
        return replace(opinion, **by_word | {"head": np.append(order, ROOT)[by_word["head"]]})


def _in_cipher(form: str) -> str:
    """Swap each letter for its neighbour in Unicode, if that is a letter too."""
    swapped = (chr(ord(letter) ^ 1) for letter in form)
    return "".join(
        y if x.isalpha() and y.isalpha() else x for x, y in zip(form, swapped, strict=True)
    )
