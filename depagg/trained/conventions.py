"""What UD's relations ask of the tags of a word and its head, in any language."""

import numpy as np

from depagg.arrays import Bools
from depagg.trained.proposals import UD_RELATIONS, UD_TAGS

_NOMINAL = "NOUN PROPN PRON"
_WORD_TAGS = {
    "advmod": "ADV PART",
    "amod": "ADJ",
    "aux": "AUX",
    "case": "ADP PART",
    "cc": "CCONJ",
    "cop": "AUX",
    "det": "DET PRON",
    "mark": "SCONJ ADP PART",
    "nummod": "NUM",
    "punct": "PUNCT",
} | dict.fromkeys(("nsubj", "obj", "obl", "nmod"), _NOMINAL)
_HEAD_TAGS = dict.fromkeys(
    ("nsubj", "obj", "obl", "advcl", "xcomp", "ccomp", "aux", "mark"), "VERB ADJ"
)


def _unusual(usual_tags: dict[str, str]) -> Bools:
    """Mark each pair of a relation that is listed and a known tag that is not listed for it."""
    table = np.zeros((len(UD_RELATIONS), len(UD_TAGS)), dtype=bool)
    for relation, tags in usual_tags.items():
        table[UD_RELATIONS.index(relation)] = ~np.isin(UD_TAGS, ["", *tags.split()])
    return table


# By the numbers of a relation and a tag.
UNUSUAL_TAG, UNUSUAL_HEAD_TAG = _unusual(_WORD_TAGS), _unusual(_HEAD_TAGS)
# By the number of a relation: function words are leaves, and some arcs always run to the right.
IS_FUNCTION = np.isin(UD_RELATIONS, ["aux", "case", "cc", "cop", "det", "mark", "punct"])
IS_RIGHTWARD = np.isin(UD_RELATIONS, ["appos", "conj", "fixed", "flat", "goeswith"])
