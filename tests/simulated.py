"""Parsers of known accuracy and kinship, made by damaging a parse."""

import random

from tests.support import GOLD, Row
from tests.treebanks import blocks_of

TRUTH = GOLD.read_text(encoding="utf-8")
_LABELS = ("nsubj", "obj", "obl", "nmod", "amod", "advmod", "conj", "det", "case")


def edited(text, change):
    """`change` gets each word's row and its sentence's number of words, and returns a row."""
    lines = []
    for block in blocks_of(text):
        rows = [line.split("\t") for line in block.split("\n")[:-1]]
        size = sum(row[0].isdecimal() for row in rows)
        rows = [change(Row(*row), size) if row[0].isdecimal() else row for row in rows]
        lines += ["\t".join(row) + "\n" for row in rows]
    return "".join(lines)


def noisy(text, seed, rate):
    """Give this share of the words a random head or label. Two copies share the text's errors."""
    draw = random.Random(seed)

    def damage(row, size):
        if row.head == "0" or draw.random() >= rate:
            return row
        if draw.random() < 0.5:
            return row._replace(deprel=draw.choice(_LABELS))
        return row._replace(
            head=str(draw.choice([n for n in range(1, size + 1) if n != int(row.id)]))
        )

    return edited(text, damage)
