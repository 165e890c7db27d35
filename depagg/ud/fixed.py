"""Give fixed expressions, such as "because of", the flat shape that they have in UD."""

from collections.abc import Sequence

import numpy as np

from depagg.arrays import Bools
from depagg.conll.parse import NO_HEAD
from depagg.ud import english
from depagg.ud.tree import Tree


def join_fixed_expressions(tree: Tree) -> None:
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
