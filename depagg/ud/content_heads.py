"""Make content words the heads that ClearNLP's prepositions and copulas are."""

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.ud import english
from depagg.ud.tree import NONE, Tree


def demote_prepositions_and_copulas(tree: Tree) -> None:
    # In "many of them left", an adjective stands for a noun.
    nominal = tree.tagged(english.NOMINAL) | (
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
    clausal = (tree.labelled("pcomp") & tree.tagged(english.VERBAL))[heir]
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
