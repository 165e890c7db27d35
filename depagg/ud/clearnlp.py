"""Convert ClearNLP trees, which spaCy's English models give, to Universal Dependencies.

Each step edits all the sentences at once. The first steps move heads and still read ClearNLP's
labels; the labels that only need another name are changed last.
"""

from collections.abc import Sequence

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.ud import labels as ud
from depagg.ud.tree import NONE, Tree, attach_punctuation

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
LABELS = frozenset({*RENAMED, *OLDER_NAMES})

SUBJECTS = "nsubj nsubjpass csubj csubjpass expl"
_PENN_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "DET": "DT PDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "TO POS",
    "PRON": "PRP PRP$ WP WP$ WDT EX",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' -LRB- -RRB- HYPH NFP",
    "SYM": "$ SYM",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "ADD FW GW LS XX",
}
TAG_OF = {tag: tag for tag in ud.TAGS} | {
    penn: tag for tag, tags in _PENN_TAGS.items() for penn in tags.split()
}

NOMINAL = "NOUN PROPN PRON NUM SYM DET X"
VERBAL = "VERB AUX"

BE = "be am is are was were been being 'm 's 're m s re r ai"
CURRENCIES = "$ £ € ¥ us$ #"
REFLEXIVES = "myself yourself himself herself itself ourselves yourselves themselves"
SEEMING = "seem seems seemed appear appears appeared turn turns turned happens happened"
PLACES = """
    here there where how back home away out up down in off on over around abroad ahead behind
    outside inside upstairs downstairs everywhere nowhere somewhere anywhere together so
"""
# Verbs whose complement may come before them, as reported speech does.
REPORTING = """
    say says said saying tell tells told ask asks asked add adds added write writes wrote reply
    replies replied answer answers answered explain explains explained note notes noted report
    reports reported claim claims claimed argue argues argued state states stated think thinks
    thought believe believes guess suppose admit admits admitted recall recalls recalled warn warns
    warned declare declares declared insist insists insisted continued concluded cried shouted
    whispered muttered exclaimed remarked observed announced suggested wondered
"""
TELLING = """
    tell tells told telling ask asks asked asking inform informs informed remind reminds reminded
    assure assures assured advise advises advised convince convinced persuade persuaded teach taught
    warn warns warned urge urges urged allow allows allowed allowing permit permits permitted
"""

# Expressions whose later words are `fixed`, with the ClearNLP label of the whole, if it has one.
FIXED = {
    "as well as": "cc",
    "as opposed to": "prep",
    "as well": "advmod",
    "rather than": "cc",
    "of course": "advmod",
    "according to": "prep",
    "because of": "prep",
    "due to": "prep",
    "instead of": "prep",
    "prior to": "prep",
    "such as": "prep",
    "as for": "prep",
    "as of": "prep",
    "so that": "mark",
    "as if": "mark",
    "as though": "mark",
}
# These are `fixed` only before a number.
FIXED_BEFORE_NUMBERS = ("more than", "less than", "fewer than", "up to")

# Common words in the names of places, bodies and things, which have a head as other phrases do.
NAME_NOUNS = """
    academy act administration agency air airlines airport area army assembly association authority
    avenue award awards bank bar bay beach board book bridge building bureau cafe canal capital
    castle cathedral center centre channel church city club co co. coast college commission
    committee company conference congress convention corp corp. corporation council county court
    creek cup day department district division east empire energy festival force forest foundation
    fund gallery games garden gardens gas government group gulf hall hill hills hospital hotel house
    inc inc. institute international island islands journal kingdom lake league library ltd ltd.
    management market ministry mountain mountains museum national navy network new news north
    northern ocean office organization palace park parliament party police post power press prize
    program project province region republic research restaurant river road room school sea
    security service services shop show society south southern square st st. stadium state states
    station store street studio studios system systems team temple theater theatre times tower town
    treaty union united university valley village war week west western world
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""


def to_ud(parse: Table) -> Tree:
    """Return the trees of a ClearNLP parse with UD's heads and labels."""
    tree = Tree(parse, TAG_OF)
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
    return tree


def _fixed_expressions(tree: Tree) -> None:
    """Give fixed expressions, such as "because of", the flat shape that they have in UD."""
    for expression, label in FIXED.items():
        _fix(tree, expression.split(), label)
    purpose = tree.spelt("order") & tree.after(tree.spelt("in") & tree.labelled("prep"))
    tree.relabel(tree.labelled("acl") & purpose[tree.head], "pcomp")
    _fix(tree, ["in", "order"], "prep", tree.spelt("to for that"))
    number = tree.tagged("NUM SYM") & tree.has(tree.labelled("quantmod"))
    for expression in FIXED_BEFORE_NUMBERS:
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
    is_fixed = tree.labelled("fixed")
    opens_fixed, is_conjunct = tree.has(is_fixed), tree.labelled("conj")
    for first in np.flatnonzero(found).tolist():
        words = range(first, first + len(forms))
        heads_outside = set(tree.head[words].tolist()).difference(words)
        is_whole = len(heads_outside) == 1 and NO_HEAD not in heads_outside
        if is_whole and not (opens_fixed[first] or is_fixed[words].any()):
            tree.head[words], tree.head[first] = first, heads_outside.pop()
            tree.label[words[1:]] = tree.code("fixed")
            if not is_conjunct[first]:
                tree.label[first] = tree.code(label)
    stray = tree.labelled("fixed")[tree.head]
    tree.head[stray] = tree.head[tree.head[stray]]


def _coordination(tree: Tree) -> None:
    """Hang all conjuncts from the first, and each conjunction from the conjunct after it."""
    is_conjunct = tree.labelled("conj") & ~tree.precedes_head & (tree.head >= 0)
    is_joiner = tree.labelled("cc") & ~tree.precedes_head
    next_conjunct: dict[int, int] = {}  # of each head, as the words are read backwards
    for word in np.flatnonzero(is_conjunct | is_joiner)[::-1].tolist():
        head = tree.head.item(word)
        if is_conjunct[word]:
            next_conjunct[head] = word
        elif head in next_conjunct:
            tree.head[word] = next_conjunct[head]
    tree.flatten(is_conjunct)
    tree.flatten(tree.labelled("appos"))


def _clauses(tree: Tree) -> None:
    """Rebuild infinitives, small clauses, free relatives and clauses that stand side by side."""
    to = tree.labelled("aux") & tree.spelt("to na ta")
    tree.relabel(to, "mark")

    # In "made it work" and "want her to go", ClearNLP has a clause with a subject.
    marked = tree.has(tree.labelled("mark") & ~to)
    causes = tree.spelt("let lets letting make makes made making help helps helped helping")
    bare = ~tree.has(tree.labelled("aux auxpass")) & causes[tree.head]
    small = tree.labelled("ccomp") & ~tree.precedes_head & ~marked & tree.tagged("VERB")[tree.head]
    small &= tree.has(to) | ~tree.tagged(VERBAL) | bare
    raised = tree.labelled("nsubj nsubjpass") & small[tree.head]
    tree.head[raised] = tree.head[tree.head[raised]]
    tree.relabel(raised, "dobj")
    tree.relabel(small, "xcomp")

    # In "what he said is true" and "pay for what you take", the pronoun heads a noun phrase.
    free = tree.labelled("csubj csubjpass pcomp") & tree.tagged(VERBAL) & ~tree.has(to)
    what = tree.spelt("what whatever whoever") & tree.labelled("dobj attr nsubj nsubjpass")
    what &= free[tree.head] & tree.precedes_head
    tree.promote(tree.first(what), "relcl", staying=~what)
    for clausal, nominal in ("csubj", "nsubj"), ("csubjpass", "nsubjpass"), ("pcomp", "pobj"):
        tree.relabel(what & tree.labelled(clausal), nominal)

    # Of clauses side by side, ClearNLP makes the last the head, and UD the first.
    loose = tree.labelled("ccomp") & tree.precedes_head
    loose &= (
        ~tree.spelt(REPORTING)[tree.head] | tree.has(~loose & tree.labelled("ccomp"))[tree.head]
    )
    heir = tree.first(loose)
    tree.relabel(loose, "parataxis")
    tree.promote(heir, "parataxis", staying=~loose & (tree.word > heir[tree.head]))


def _subjects_and_objects(tree: Tree) -> None:
    """Relabel inverted subjects, expletives, and the objects of verbs of telling."""
    be, follows = tree.spelt(BE), ~tree.precedes_head
    # "There is a list", and "Here is a list".
    fronted = tree.labelled("advmod prep acomp") & tree.before(be) & be[tree.head] & ~follows
    fronted &= ~tree.has(tree.labelled(SUBJECTS))[tree.head]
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
    seeming = tree.spelt(SEEMING) & tree.has(tree.labelled("ccomp") & follows)
    tree.relabel(tree.labelled("nsubj") & tree.spelt("it") & seeming[tree.head], "expl")

    # "Too big to fit" and "big enough to see": the adjective does not select the clause.
    graded = tree.tagged("ADJ ADV") & tree.has(tree.spelt("too enough"))
    tree.relabel(tree.labelled("xcomp") & graded[tree.head], "advcl")

    # "Tell her that it works": the clause is what is told.
    telling = tree.spelt(TELLING) & tree.has(tree.labelled("ccomp xcomp") & follows)
    tree.relabel(tree.labelled("dobj") & telling[tree.head], "dative")


def _noun_phrases(tree: Tree) -> None:
    """Make a currency sign head its amount, and label a noun's modifiers by their tags."""
    currency = tree.spelt(CURRENCIES) & tree.labelled("nmod quantmod") & tree.precedes_head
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
    """Make flat each run of proper nouns with no common word: most often a person's name."""
    proper = tree.tagged("PROPN")
    part = proper & tree.labelled("compound") & proper[tree.head] & tree.precedes_head
    run = np.cumsum(~tree.after(part))
    headed = tree.spelt(NAME_NOUNS) | tree.has(tree.labelled("det"))
    headed |= part & (run[tree.head] != run)
    part &= np.bincount(run, headed)[run] == 0
    tree.flatten(part)
    tree.relabel(part, "flat")
    tree.promote(tree.first(part), "flat")


def _prepositions_and_copulas(tree: Tree) -> None:
    """Hang each preposition from its object, and each copula from its predicate."""
    # In "many of them left", an adjective stands for a noun.
    nominal = tree.tagged(NOMINAL) | (
        tree.tagged("ADJ") & tree.labelled("nsubj nsubjpass dobj pobj")
    )
    bare = tree.labelled("prep") & ~tree.has(tree.head >= 0) & tree.precedes_head
    tree.relabel(bare & nominal[tree.head], "case")
    # "out of it", "from behind it": the second preposition is the object of the first.
    outer = tree.labelled("prep") & ~tree.has(tree.labelled("pobj pcomp"))
    inner = tree.labelled("prep") & tree.after(outer) & (tree.head == tree.word - 1)
    tree.relabel(inner, "pobj")
    # "from May to June": two phrases, side by side.
    second = tree.labelled("prep") & (tree.labelled("prep") & ~outer & (tree.head >= 0))[tree.head]
    tree.head[second] = tree.head[tree.head[second]]
    adjective = tree.labelled("amod") & tree.labelled("prep")[tree.head] & ~tree.precedes_head
    heir = _first_of(tree, tree.labelled("pobj"), tree.labelled("pcomp"), adjective)
    clausal = (tree.labelled("pcomp") & tree.tagged(VERBAL))[heir]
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
    tree.promote(tree.first(tree.labelled("attr") & tree.spelt(BE)[tree.head]), "cop")


def _predicates(tree: Tree, phrase: Bools) -> Ints:
    """Return, for each copula, the dependent that it links to the subject."""
    copula = tree.spelt(BE) & ~tree.has(tree.labelled("expl") & tree.spelt("there"))
    of_copula, follows = copula[tree.head], ~tree.precedes_head
    nominal = of_copula & tree.labelled("attr acomp dobj oprd")
    place = of_copula & tree.labelled("advmod") & tree.spelt(PLACES)
    return _first_of(
        tree,
        nominal & follows,
        nominal,
        (place | (of_copula & phrase)) & follows,
        place,
        of_copula & phrase & tree.before(copula),
    )


def _first_of(tree: Tree, *kinds: Bools) -> Ints:
    """Return each word's first dependent of the first kind that it has."""
    found = tree.first(kinds[0])
    for kind in kinds[1:]:
        found = np.where(found == NONE, tree.first(kind), found)
    return found


def _modifiers(tree: Tree) -> None:
    """Relabel the modifiers whose UD relation depends on their tag or their head's."""
    phrase_head = tree.tagged(NOMINAL) & ~tree.has(tree.labelled("cop"))
    tree.relabel(tree.labelled("npadvmod") & phrase_head[tree.head], "nmod")
    tree.relabel(tree.labelled("appos") & tree.spelt(REFLEXIVES), "nmod")
    tree.relabel(tree.labelled("dep") & tree.tagged(VERBAL) & ~tree.precedes_head, "parataxis")
    addressee = tree.labelled("npadvmod") & tree.tagged("PROPN") & ~tree.spelt(NAME_NOUNS)
    tree.relabel(addressee & tree.tagged("VERB INTJ")[tree.head], "vocative")
    tree.relabel(tree.labelled("neg") & tree.tagged("DET"), "det")
    tree.relabel(tree.labelled("cc") & tree.spelt("so then"), "advmod")
