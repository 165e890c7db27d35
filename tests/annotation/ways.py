"""Give the same corrections to `merge` and to `apply`, which must follow one rule."""

import io
from functools import cache

import pytest

import depagg
from tests.parses import merged, opened
from tests.support import row


def by_merge(text, *files):
    result = merged(text, text, corrections=list(map(opened, files)))
    return result.text, [line for line in result.warnings if line.startswith("corrections")]


@cache
def _model_of(*parses):
    return merged(*parses).model


def held(*parses, **options):
    """Merge with a saved model, which holds corrections and spends no time on learning them."""
    return merged(*parses, model=_model_of(*parses), method=None, **options)


def by_apply(text, *files):
    output = io.BytesIO()
    result = depagg.apply(opened(text), list(map(opened, files)), output)
    return output.getvalue().decode(), list(result.warnings)


both_ways = pytest.mark.parametrize("way", [by_merge, by_apply])

WORDS = [
    {"form": "I", "lemma": "I", "upos": "PRON", "head": 2, "deprel": "nsubj"},
    {"form": "saw", "lemma": "see", "upos": "VERB", "head": 0, "deprel": "root"},
    {
        "form": "men",
        "lemma": "man",
        "upos": "NOUN",
        "feats": "Number=Plur",
        "head": 2,
        "deprel": "obj",
    },
    {"form": "with", "lemma": "with", "upos": "ADP", "head": 5, "deprel": "case"},
    {
        "form": "hats",
        "lemma": "hat",
        "upos": "NOUN",
        "feats": "Number=Plur",
        "head": 2,
        "deprel": "obl:with",
    },
]


def parsed(**changes):
    """The sentence, with other cells for the words that are named."""
    rows = (row(at, **word | changes.get(word["form"], {})) for at, word in enumerate(WORDS, 1))
    return "".join(rows) + "\n"


def answered(**cells):
    """The sentence with nothing but these cells."""
    rows = (row(at, w["form"], **cells.get(w["form"], {})) for at, w in enumerate(WORDS, 1))
    return "".join(rows) + "\n"


def rows(text):
    return [line for line in text.split("\n") if line[:1].isdigit()]


def read_in_small_pieces(monkeypatch):
    monkeypatch.setattr("depagg.conll.sources._ROWS_AT_ONCE", 100)
