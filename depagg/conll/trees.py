"""Trees as arrays. `head` has each word's head: another word's number, ROOT or NO_HEAD."""

import numpy as np

from depagg.arrays import Bools, Ints

ROOT = -1
NO_HEAD = -2
_DOUBLINGS = 3  # so a phrase's edge is followed down eight levels


def in_cycle(head: Ints) -> Bools:
    """Mark the words that never reach a root or a word without a head."""
    # Each step doubles the distance. -1 stands for the top, and indexes the added entry, itself.
    ancestor = np.append(np.maximum(head, -1), -1)
    for _ in range(len(head).bit_length()):
        further = ancestor[ancestor]
        if np.count_nonzero(further >= 0) == np.count_nonzero(ancestor >= 0):
            break
        ancestor = further
    return ancestor[:-1] >= 0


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
