"""The labels of Universal Dependencies, and which go together. Relations are without subtypes."""

from collections import Counter


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


RELATIONS = _set("""
    acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum root vocative xcomp
""")
VERSION_1_RELATIONS = _set("""
    auxpass csubjpass dobj foreign mwe name neg nsubjpass remnant
""")
# Up to this share, the relations of UD's first version are slips, and not the file's scheme.
_STRAY_SHARE = 0.02
FUNCTION_RELATIONS = frozenset(["aux", "case", "cc", "clf", "cop", "det", "mark"])
CONTENT_RELATIONS = RELATIONS - FUNCTION_RELATIONS - {"punct"}
TAGS = _set("""
    ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X
""")
# The features that the official scorer compares.
FEATURES = _set("""
    Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType Person
    Polarity Polite Poss PronType Reflex Tense VerbForm Voice
""")
# A stray label or tag is a parser's slip; more than this share is another scheme.
FOREIGN_SHARE = 0.1
JUDGED_TAGS = 2000  # how many of a file's first tags tell whether they are UD's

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

# The tag that a relation suggests, for a word that has none to fit it.
_TYPICAL_TAG = {
    "advmod": "ADV",
    "aux": "AUX",
    "case": "ADP",
    "cc": "CCONJ",
    "cop": "AUX",
    "det": "DET",
    "expl": "PRON",
    "mark": "SCONJ",
    "nummod": "NUM",
    "punct": "PUNCT",
}
# The relation that a tag suggests, under a nominal and under any other word.
_TYPICAL_RELATIONS = {
    "ADJ": ("amod", "xcomp"),
    "ADP": ("case", "mark"),
    "ADV": ("advmod", "advmod"),
    "AUX": ("cop", "aux"),
    "CCONJ": ("cc", "cc"),
    "DET": ("det", "obl"),
    "INTJ": ("discourse", "discourse"),
    "NUM": ("nummod", "obl"),
    "PART": ("advmod", "advmod"),
    "PUNCT": ("punct", "punct"),
    "SCONJ": ("mark", "mark"),
    "VERB": ("acl", "advcl"),
}

# What is usual in any language, though no rule. The shipped networks were trained on these lists.
USUAL_TAGS = {
    "advmod": _set("ADV PART"),
    "amod": _set("ADJ"),
    "aux": _set("AUX"),
    "case": _set("ADP PART"),
    "cc": _set("CCONJ"),
    "cop": _set("AUX"),
    "det": _set("DET PRON"),
    "mark": _set("ADP PART SCONJ"),
    "nummod": _set("NUM"),
    "punct": _set("PUNCT"),
} | dict.fromkeys(("nmod", "nsubj", "obj", "obl"), NOMINAL_TAGS)
USUAL_HEAD_TAGS = dict.fromkeys(
    ("advcl", "aux", "ccomp", "mark", "nsubj", "obj", "obl", "xcomp"), _set("ADJ VERB")
)
USUAL_LEAVES = _set("aux case cc cop det mark punct")


def without_subtype(label: str) -> str:
    """Return a label's relation, as it is spelt. SUD's `root@scrap` is a kind of root."""
    relation = label.partition(":")[0] or label
    before_feature = relation.partition("@")[0]
    return before_feature if before_feature.lower() == "root" else relation


def base_relation(label: str) -> str:
    """Return a label without its subtype, in lower case."""
    return without_subtype(label).lower()


def is_version_1(relations: Counter[str]) -> bool:
    """Whether a UD file with these counts of relations follows UD's first version."""
    of_version_1 = sum(relations[name] for name in VERSION_1_RELATIONS)
    return of_version_1 > max(_STRAY_SHARE * relations.total(), relations["obj"] + relations["obl"])


def typical_tag(relation: str) -> str:
    """Return the tag that a relation suggests, or X."""
    return _TYPICAL_TAG.get(relation, "X")


def typical_relation(tag: str, head_tag: str) -> str:
    """Return the relation that a word's tag and its head's suggest."""
    of_nominal, of_other = _TYPICAL_RELATIONS.get(tag, ("nmod", "obl"))
    return of_nominal if head_tag in NOMINAL_TAGS else of_other
