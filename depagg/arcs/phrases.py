"""The phrases that the words of a tree head. `head` has each word's head, or ROOT."""

import numpy as np

from depagg.arrays import Ints
from depagg.conll.parse import ROOT

_DOUBLINGS = 3  # so a phrase's edge is followed down eight levels


def outer_dependents(head: Ints) -> tuple[Ints, Ints]:
    """Return each word's first dependent on the left and last on the right, or else the word."""
    first, last = np.arange(len(head)), np.arange(len(head))
    attached = np.flatnonzero(head != ROOT)
    np.minimum.at(first, head[attached], attached)
    np.maximum.at(last, head[attached], attached)
    return first, last


def phrase_edges(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """Return the first and last words of each word's phrase, from its outer dependents."""
    for _ in range(_DOUBLINGS):
        first, last = first[first], last[last]
    return first, last
