"""The universal rules that are lists of tags and relations. Relations are without subtypes."""

from depagg.ud.labels import RELATIONS, TAGS


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


UNIVERSAL_TAGS = TAGS - {"CONJ"}  # version 2 calls it CCONJ
_WORD_TAGS = UNIVERSAL_TAGS - {"PUNCT"}

# The tags that a word with each relation may have. ExtPos in FEATS stands in for the tag.
ALLOWED_TAGS = dict.fromkeys(sorted(RELATIONS), _WORD_TAGS) | {
    "advmod": _set("ADJ ADV CCONJ DET PART SYM"),
    "aux": _set("AUX"),
    "case": _WORD_TAGS - _set("ADJ AUX DET NUM PRON PROPN"),
    "cc": _set("ADP ADV CCONJ PART SCONJ SYM X"),
    "cop": _set("AUX DET PRON SYM"),
    "det": _set("DET PRON"),
    "expl": _set("DET PART PRON"),
    "fixed": _WORD_TAGS - _set("PROPN"),
    "mark": _WORD_TAGS - _set("ADJ AUX DET INTJ NOUN NUM PRON PROPN"),
    "nummod": _set("NOUN NUM SYM"),
    "punct": _set("PUNCT"),
    "root": UNIVERSAL_TAGS,
}

# Any word can be mistyped, repaired, coordinated or set off by punctuation.
_OF_ANY_WORD = _set("conj goeswith punct reparandum")
_OF_AUXILIARY = _OF_ANY_WORD | _set("cc fixed")
_OF_MARKER = _OF_AUXILIARY | _set("advmod obl")

# The dependents that a word with each relation may have. Other relations allow all.
ALLOWED_CHILDREN = {
    "aux": _OF_AUXILIARY,
    "case": _OF_MARKER,
    "cc": _OF_ANY_WORD | _set("fixed"),
    "clf": _OF_MARKER,
    "cop": _OF_AUXILIARY,
    "det": _OF_MARKER | _set("case clf compound det discourse flat parataxis"),
    "fixed": _OF_ANY_WORD,
    "goeswith": _set(""),
    "mark": _OF_MARKER,
    "punct": _set("punct"),
}
# A determiner with Poss=Yes stands for a nominal, and takes its modifiers too.
CHILDREN_OF_POSSESSIVE = _set("acl appos nmod")
# An `advmod` with one of these tags and Polarity=Neg may depend on anything but punctuation.
NEGATION_TAGS = _set("ADV PART")

HEAD_FIRST = _set("appos conj fixed flat goeswith")
SUBJECTS = _set("csubj nsubj")  # one to a predicate, besides those with the subtype `outer`

# A word with such a tag and relation is a nominal, and takes `nmod` rather than `obl`...
NOMINAL_TAGS = _set("NOUN PRON PROPN")
NOMINAL_RELATIONS = _set("dislocated expl iobj nmod nsubj obj obl vocative")
# ...unless a dependent shows that it is a predicate.
CHILDREN_OF_PREDICATE = SUBJECTS | _set("cop")
