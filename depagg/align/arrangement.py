"""Decide which sentences the merged text has and in what order, and sort each file to match."""

from collections.abc import Sequence

import numpy as np

from depagg.align.sentences import Sentences
from depagg.align.sentences.arrange import ArrangedFile as ArrangedFile
from depagg.align.sentences.arrange import Arrangement as Arrangement
from depagg.align.sentences.arrange import Rule as Rule
from depagg.align.sentences.arrange import arrange as arrange
from depagg.align.sentences.match import by_typicality, match_in_order
from depagg.arrays import Ints


def shared_breaks(texts: Sequence[Sentences], ended: Sequence[bool]) -> Ints:
    """Return (K, C): each file's sentences before each break at which all can be cut."""
    going = [text for text, end in zip(texts, ended, strict=True) if not end] or texts
    lead = going[by_typicality(going)[0]]
    cuts = np.array([_cuts(lead, text, end) for text, end in zip(texts, ended, strict=True)])[:, 1:]
    return cuts[:, (cuts >= 0).all(axis=0)]


def _cuts(lead: Sentences, text: Sentences, has_ended: bool) -> Ints:  # TRANSITION
    if not len(text):
        return np.zeros(len(lead), dtype=np.int64)
    matching, breaks = match_in_order(text, lead), np.array(lead.edges[:-1])
    start, stop = np.array(matching.start), np.array(matching.stop)
    placed = np.flatnonzero(start >= 0)
    n_before = np.searchsorted(np.maximum.accumulate(start[placed]), breaks)
    previous, following = np.append(-1, placed)[n_before], np.append(placed, len(start))[n_before]
    is_clear = np.append(0, np.maximum.accumulate(stop[placed]))[n_before] <= breaks
    goes_on = (following == previous + 1) & (following < len(start))
    unmatched = len(text.chars) - np.array(text.edges)[previous + 1]
    is_over = (following == len(start)) & (unmatched < 1000) & (has_ended and len(placed) > 0)
    return np.where(is_clear & (goes_on | is_over), following, -1)
