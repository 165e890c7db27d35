"""Attach punctuation as Universal Dependencies does."""

import numpy as np

from depagg.arrays import Bools, Ints, occurrence
from depagg.conll.parse import ROOT
from depagg.ud.tree import NONE, Tree

_PAIRS = (("( -lrb-", ") -rrb-"), ("[", "]"), ("{", "}"), ("<", ">"), ("“ ``", "” ''"))
_MAX_CLIMB = 50


def attach_punctuation(tree: Tree) -> None:
    """Hang each punctuation mark from the phrase that it sets off.

    A pair hangs from what it encloses, and a mark at either end of the sentence from the root.
    Marks that have dependents stay.
    """
    is_mark = tree.labelled("punct") & (tree.head >= 0) & ~tree.has(tree.head >= 0)
    marks, words = np.flatnonzero(is_mark), np.append(np.flatnonzero(~is_mark)[:-2], NONE)
    place = np.searchsorted(words[:-1], marks)
    left, right = (
        np.where(tree.sentence[near] == tree.sentence[marks], near, NONE)
        for near in (words[place - 1], words[place])
    )
    start, end = np.full(len(marks), -1), np.full(len(marks), len(tree.word))
    ending, starting = _climb(tree, left, start, marks), _climb(tree, right, marks, end)
    # Of the arcs that pass over the mark, the shortest leads to the phrase that it sets off.
    over_from_left, over_from_right = (
        np.where(tree.head[top] >= 0, np.abs(tree.head[top] - top), end)
        for top in (ending, starting)
    )
    phrase = np.where((over_from_left < over_from_right) | (right == NONE), ending, starting)
    tree.head[marks[phrase != NONE]] = phrase[phrase != NONE]

    quote = tree.spelt('"') & is_mark
    closes = np.zeros_like(quote)
    closes[quote] = occurrence(tree.sentence[quote]) % 2 == 1
    _attach_pairs(tree, quote & ~closes, closes, words)
    for opening, closing in _PAIRS:
        _attach_pairs(tree, tree.spelt(opening) & is_mark, tree.spelt(closing) & is_mark, words)


def _attach_pairs(tree: Tree, opens: Bools, closes: Bools, words: Ints) -> None:
    marks = np.flatnonzero(opens | closes)
    first, second = marks[:-1], marks[1:]
    inside = words[np.searchsorted(words[:-1], first)]
    paired = opens[first] & closes[second] & (tree.sentence[first] == tree.sentence[second])
    paired &= (first < inside) & (inside < second)
    first, second = first[paired], second[paired]
    tree.head[first] = tree.head[second] = _climb(tree, inside[paired], first, second)


def _climb(tree: Tree, words: Ints, low: Ints, high: Ints) -> Ints:
    """Return each word's highest ancestor that is reached without leaving the open range."""
    top, going = words.copy(), np.arange(len(words))
    for _ in range(_MAX_CLIMB):
        head = tree.head[top[going]]
        within = (head > ROOT) & (low[going] < head) & (head < high[going])
        going = going[within]
        if not len(going):
            break
        top[going] = head[within]
    return top
