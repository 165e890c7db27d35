"""Turn ClearNLP trees, which spaCy's English models give, into Universal Dependencies.

Each step edits all the sentences at once. The first steps move heads and still read ClearNLP's
labels; the labels that only need another name are changed last.
"""

from collections.abc import Sequence

import numpy as np

from depagg.arrays import Ints
from depagg.conll.parse import NO_HEAD, ROOT, Parse
from depagg.ud import english
from depagg.ud import labels as ud
from depagg.ud.content_heads import demote_prepositions_and_copulas
from depagg.ud.fixed import join_fixed_expressions
from depagg.ud.punctuation import attach_punctuation
from depagg.ud.tree import Tree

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


def clearnlp_to_ud(parse: Parse) -> tuple[Ints, Sequence[str], Ints]:
    """(N,) heads, the names of the labels, and (N,) which of them each word has."""
    tree = Tree(parse, english.TAG_OF)
    tree.rename(OLDER_NAMES)
    join_fixed_expressions(tree)
    _coordination(tree)
    _clauses(tree)
    _subjects_and_objects(tree)
    _noun_phrases(tree)
    _names(tree)
    demote_prepositions_and_copulas(tree)
    _modifiers(tree)
    attach_punctuation(tree)
    tree.rename(RENAMED)
    tree.rename({x: "dep" for x in tree.labels()[0] if _is_strange(x)})
    tree.relabel(tree.head == ROOT, "root")
    # Only a cycle in the input can leave a word as its own head.
    return np.where(tree.head == tree.word, NO_HEAD, tree.head)[:-2], *tree.labels()


def _is_strange(label: str) -> bool:
    return label not in ("", "_") and ud.base_relation(label) not in ud.RELATIONS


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
    small &= tree.has(to) | ~tree.tagged(english.VERBAL) | bare
    raised = tree.labelled("nsubj nsubjpass") & small[tree.head]
    tree.head[raised] = tree.head[tree.head[raised]]
    tree.relabel(raised, "dobj")
    tree.relabel(small, "xcomp")

    # In "what he said is true" and "pay for what you take", the pronoun heads a noun phrase.
    free = tree.labelled("csubj csubjpass pcomp") & tree.tagged(english.VERBAL) & ~tree.has(to)
    what = tree.spelt("what whatever whoever") & tree.labelled("dobj attr nsubj nsubjpass")
    what &= free[tree.head] & tree.precedes_head
    tree.promote(tree.first(what), "relcl", staying=~what)
    for clausal, nominal in ("csubj", "nsubj"), ("csubjpass", "nsubjpass"), ("pcomp", "pobj"):
        tree.relabel(what & tree.labelled(clausal), nominal)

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


def _modifiers(tree: Tree) -> None:
    phrase_head = tree.tagged(english.NOMINAL) & ~tree.has(tree.labelled("cop"))
    tree.relabel(tree.labelled("npadvmod") & phrase_head[tree.head], "nmod")
    tree.relabel(tree.labelled("appos") & tree.spelt(english.REFLEXIVES), "nmod")
    tree.relabel(
        tree.labelled("dep") & tree.tagged(english.VERBAL) & ~tree.precedes_head, "parataxis"
    )
    addressee = tree.labelled("npadvmod") & tree.tagged("PROPN") & ~tree.spelt(english.NAME_NOUNS)
    tree.relabel(addressee & tree.tagged("VERB INTJ")[tree.head], "vocative")
    tree.relabel(tree.labelled("neg") & tree.tagged("DET"), "det")
    tree.relabel(tree.labelled("cc") & tree.spelt("so then"), "advmod")
