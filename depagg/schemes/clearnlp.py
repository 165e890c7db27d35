"""Turn ClearNLP trees, which spaCy's English models give, into Universal Dependencies.

Each step edits all the sentences at once. The first steps move heads and still read ClearNLP's
labels; the labels that only need another name are changed last.
"""

from collections.abc import Sequence

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll import ud
from depagg.conll.parse import NO_HEAD, ROOT, Parse
from depagg.schemes import english
from depagg.schemes.punctuation import attach_punctuation
from depagg.schemes.tree import NONE, Tree

RENAMED = {
    "acomp": "xcomp",
    "agent": "obl:agent",
    "attr": "xcomp",
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dative": "iobj",
    "dobj": "obj",
    "intj": "discourse",
    "meta": "dep",
    "neg": "advmod",
    "npadvmod": "obl",
    "nsubjpass": "nsubj:pass",
    "oprd": "xcomp",
    "pcomp": "advcl",
    "pobj": "obl",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prep": "obl",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}
# The names that spaCy's older models and Stanford's basic dependencies have for the same arcs.
OLDER_NAMES = {
    "complm": "mark",
    "hmod": "compound",
    "hyph": "punct",
    "infmod": "acl",
    "nn": "compound",
    "npmod": "npadvmod",
    "num": "nummod",
    "number": "compound",
    "partmod": "acl",
    "possessive": "case",
    "rcmod": "relcl",
    "tmod": "npadvmod",
}
_SUBJECTS = "nsubj nsubjpass csubj csubjpass expl"
_NOMINAL = "NOUN PROPN PRON NUM SYM DET X"
_VERBAL = "VERB AUX"


def clearnlp_to_ud(parse: Parse) -> tuple[Ints, Sequence[str], Ints]:
    """(N,) heads, the names of the labels, and (N,) which of them each word has."""
    tree = Tree(parse, english.TAG_OF)
    tree.rename(OLDER_NAMES)
    _fixed_expressions(tree)
    _coordination(tree)
    _clauses(tree)
    _subjects_and_objects(tree)
    _noun_phrases(tree)
    _names(tree)
    _prepositions_and_copulas(tree)
    _modifiers(tree)
    attach_punctuation(tree)
    tree.rename(RENAMED)
    tree.rename({x: "dep" for x in tree.labels()[0] if _is_strange(x)})
    tree.relabel(tree.head == ROOT, "root")
    # Only a cycle in the input can leave a word as its own head.
    return np.where(tree.head == tree.word, NO_HEAD, tree.head)[:-2], *tree.labels()


def _is_strange(label: str) -> bool:
    return label not in ("", "_") and ud.base_relation(label) not in ud.RELATIONS


def _fixed_expressions(tree: Tree) -> None:
    for expression, label in english.FIXED.items():
        _fix(tree, expression.split(), label)
    purpose = tree.spelt("order") & tree.after(tree.spelt("in") & tree.labelled("prep"))
    tree.relabel(tree.labelled("acl") & purpose[tree.head], "pcomp")
    _fix(tree, ["in", "order"], "prep", tree.spelt("to for that"))
    number = tree.tagged("NUM SYM") & tree.has(tree.labelled("quantmod"))
    for expression in english.FIXED_BEFORE_NUMBERS:
        _fix(tree, expression.split(), "quantmod", number)


def _fix(tree: Tree, forms: Sequence[str], label: str, followed_by: Bools | None = None) -> None:
    """Hang the expression's words from its first, where they form one phrase or are sisters."""
    found = tree.spelt(forms[-1])
    if followed_by is not None:
        found &= tree.before(followed_by)
    for form in reversed(forms[:-1]):
        found = tree.spelt(form) & tree.before(found)
    if not found.any():
        return
    first = np.flatnonzero(found)
    words = first + np.arange(len(forms))[:, None]
    heads = tree.head[words]
    outside = (heads < first) | (heads > words[-1])
    head = np.where(outside, heads, NO_HEAD).max(axis=0)
    whole = (~outside | (heads == head)).all(axis=0) & (head != NO_HEAD)
    whole &= ~tree.labelled("fixed")[words].any(axis=0) & ~tree.has(tree.labelled("fixed"))[first]
    first, later, head = first[whole], words[1:, whole], head[whole]
    tree.head[first] = head
    tree.relabel(first[~tree.labelled("conj")[first]], label)
    tree.head[later] = first
    tree.relabel(later.ravel(), "fixed")
    stray = tree.labelled("fixed")[tree.head]
    tree.head[stray] = tree.head[tree.head[stray]]


def _coordination(tree: Tree) -> None:
    """ClearNLP chains conjuncts, and hangs a conjunction from the conjunct before it."""
    is_conjunct = tree.labelled("conj") & ~tree.precedes_head & (tree.head >= 0)
    size = len(tree.word)
    conjuncts = np.sort(tree.head[is_conjunct] * size + tree.word[is_conjunct])
    joiners = np.flatnonzero(tree.labelled("cc") & ~tree.precedes_head & (tree.head >= 0))
    place = np.searchsorted(conjuncts, tree.head[joiners] * size + joiners)
    head, following = np.divmod(np.append(conjuncts, -size)[place], size)
    joins = head == tree.head[joiners]
    tree.head[joiners[joins]] = following[joins]
    tree.flatten(is_conjunct)
    tree.flatten(tree.labelled("appos"))


def _clauses(tree: Tree) -> None:
    to = tree.labelled("aux") & tree.spelt("to na ta")
    tree.relabel(to, "mark")

    # In "made it work" and "want her to go", ClearNLP has a clause with a subject.
    marked = tree.has(tree.labelled("mark") & ~to)
    causes = tree.spelt("let lets letting make makes made making help helps helped helping")
    bare = ~tree.has(tree.labelled("aux auxpass")) & causes[tree.head]
    small = tree.labelled("ccomp") & ~tree.precedes_head & ~marked & tree.tagged("VERB")[tree.head]
    small &= tree.has(to) | ~tree.tagged(_VERBAL) | bare
    raised = tree.labelled("nsubj nsubjpass") & small[tree.head]
    tree.head[raised] = tree.head[tree.head[raised]]
    tree.relabel(raised, "dobj")
    tree.relabel(small, "xcomp")

    # Of clauses side by side, ClearNLP makes the last the head, and UD the first.
    loose = tree.labelled("ccomp") & tree.precedes_head
    loose &= (
        ~tree.spelt(english.REPORTING)[tree.head]
        | tree.has(~loose & tree.labelled("ccomp"))[tree.head]
    )
    heir = tree.first(loose)
    tree.relabel(loose, "parataxis")
    tree.promote(heir, "parataxis", staying=~loose & (tree.word > heir[tree.head]))


def _subjects_and_objects(tree: Tree) -> None:
    be, follows = tree.spelt(english.BE), ~tree.precedes_head
    # "There is a list", and "Here is a list".
    fronted = tree.labelled("advmod prep acomp") & tree.before(be) & be[tree.head] & ~follows
    fronted &= ~tree.has(tree.labelled(_SUBJECTS))[tree.head]
    inverted = tree.has(tree.labelled("expl") | fronted)
    tree.relabel(tree.labelled("attr") & inverted[tree.head] & follows, "nsubj")

    # "It is hard to say".
    it = (
        tree.labelled("nsubj")
        & tree.spelt("it")
        & (be & tree.has(tree.labelled("acomp")))[tree.head]
    )
    clause = tree.labelled("xcomp ccomp") & follows & tree.has(it)[tree.head]
    tree.relabel(clause, "csubj")
    tree.relabel(it & tree.has(clause)[tree.head], "expl")

    # "It seems that it works".
    seeming = tree.spelt(english.SEEMING) & tree.has(tree.labelled("ccomp") & follows)
    tree.relabel(tree.labelled("nsubj") & tree.spelt("it") & seeming[tree.head], "expl")

    # "Too big to fit" and "big enough to see": the adjective does not select the clause.
    graded = tree.tagged("ADJ ADV") & tree.has(tree.spelt("too enough"))
    tree.relabel(tree.labelled("xcomp") & graded[tree.head], "advcl")

    # "Tell her that it works": the clause is what is told.
    telling = tree.spelt(english.TELLING) & tree.has(tree.labelled("ccomp xcomp") & follows)
    tree.relabel(tree.labelled("dobj") & telling[tree.head], "dative")


def _noun_phrases(tree: Tree) -> None:
    currency = tree.spelt(english.CURRENCIES) & tree.labelled("nmod quantmod") & tree.precedes_head
    amount = tree.labelled("compound quantmod") & ~currency
    tree.promote(tree.first(currency & tree.tagged("NUM")[tree.head]), "nummod", staying=amount)
    premodifier = tree.labelled("nmod") & tree.precedes_head
    tree.relabel(premodifier, "compound")
    tree.relabel(tree.labelled("compound") & tree.tagged("ADJ"), "amod")
    tree.relabel(premodifier & tree.tagged("VERB"), "amod")
    tree.relabel(tree.labelled("amod") & tree.tagged("NOUN PROPN"), "compound")
    tree.relabel(premodifier & tree.tagged("NUM"), "nummod")
    tree.relabel(tree.labelled("quantmod") & tree.tagged("NUM"), "compound")


def _names(tree: Tree) -> None:
    """A run of proper nouns with no common word in it is most often a person's name, and flat."""
    proper = tree.tagged("PROPN")
    part = proper & tree.labelled("compound") & proper[tree.head] & tree.precedes_head
    run = np.cumsum(~tree.after(part))
    headed = tree.spelt(english.NAME_NOUNS) | tree.has(tree.labelled("det"))
    headed |= part & (run[tree.head] != run)
    part &= np.bincount(run, headed)[run] == 0
    tree.flatten(part)
    tree.relabel(part, "flat")
    tree.promote(tree.first(part), "flat")


def _prepositions_and_copulas(tree: Tree) -> None:
    """ClearNLP makes these the heads of their phrases; UD makes them depend on the content word."""
    nominal = tree.tagged(_NOMINAL)
    bare = tree.labelled("prep") & ~tree.has(tree.head >= 0) & tree.precedes_head
    tree.relabel(bare & nominal[tree.head], "case")
    # "out of it", "from behind it": the second preposition is the object of the first.
    outer = tree.labelled("prep") & ~tree.has(tree.labelled("pobj pcomp"))
    inner = tree.labelled("prep") & tree.after(outer) & (tree.head == tree.word - 1)
    tree.relabel(inner, "pobj")
    heir = _first_of(tree, tree.labelled("pobj"), tree.labelled("pcomp"))
    clausal = (tree.labelled("pcomp") & tree.tagged(_VERBAL))[heir]
    phrase = tree.labelled("prep") | (tree.labelled("dative") & (heir != NONE))
    predicate = _predicates(tree, phrase)
    tree.relabel(phrase, "obl")
    tree.relabel(phrase & nominal[tree.head], "nmod")
    tree.relabel(phrase & clausal, "advcl")
    tree.relabel(phrase & clausal & nominal[tree.head], "acl")

    staying = tree.labelled("fixed")
    is_predicate = np.zeros_like(nominal)
    is_predicate[predicate[predicate != NONE]] = True
    tree.relabel(is_predicate, "attr")
    tree.relabel(tree.promote(heir, "case", staying) & clausal, "mark")
    tree.promote(tree.first(tree.labelled("attr") & tree.spelt(english.BE)[tree.head]), "cop")


def _predicates(tree: Tree, phrase: Bools) -> Ints:
    """For each copula, the dependent that it links to the subject."""
    copula = tree.spelt(english.BE) & ~tree.has(tree.labelled("expl") & tree.spelt("there"))
    of_copula, follows = copula[tree.head], ~tree.precedes_head
    nominal = of_copula & tree.labelled("attr acomp dobj oprd")
    place = of_copula & tree.labelled("advmod") & tree.spelt(english.PLACES)
    return _first_of(
        tree,
        nominal & follows,
        nominal,
        (place | (of_copula & phrase)) & follows,
        place,
        of_copula & phrase & tree.before(copula),
    )


def _first_of(tree: Tree, *kinds: Bools) -> Ints:
    """Each word's first dependent of the first kind that it has."""
    found = tree.first(kinds[0])
    for kind in kinds[1:]:
        found = np.where(found == NONE, tree.first(kind), found)
    return found


def _modifiers(tree: Tree) -> None:
    phrase_head = tree.tagged(_NOMINAL) & ~tree.has(tree.labelled("cop"))
    tree.relabel(tree.labelled("npadvmod") & phrase_head[tree.head], "nmod")
    tree.relabel(tree.labelled("dep") & tree.tagged(_VERBAL) & ~tree.precedes_head, "parataxis")
    addressee = tree.labelled("npadvmod") & tree.tagged("PROPN") & ~tree.spelt(english.NAME_NOUNS)
    tree.relabel(addressee & tree.tagged("VERB INTJ")[tree.head], "vocative")
    tree.relabel(tree.labelled("neg") & tree.tagged("DET"), "det")
    tree.relabel(tree.labelled("cc") & tree.spelt("so then"), "advmod")
