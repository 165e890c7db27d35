"""Inventories of Universal Dependencies."""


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
JUDGED_TAGS = 2000


def base_relation(label: str) -> str:
    """Return a label without its subtype, in lower case."""
    return (label.partition(":")[0] or label).lower()
