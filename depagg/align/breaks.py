"""Find the sentence breaks at which several files can all be cut, though their texts differ."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from depagg.align.links import link_sentences
from depagg.align.sentences import Census, Sentences, by_typicality, with_shared_ids
from depagg.arrays import Ints

# A file that ends in this few unmatched characters has ended; more may match text further on.
_RAGGED_END_CHARS = 1000
_NO_CUT = -1


def shared_breaks(texts: Sequence[Sentences], ended: Sequence[bool]) -> Ints:
    """Return (K, C): each file's number of sentences before each break that all can be cut at.

    The texts are the files' next sentences. The breaks are those of the most typical that goes on.
    """
    ranking = by_typicality(texts)
    texts, census = with_shared_ids(texts, ranking), Census(texts)
    lead = texts[min(ranking, key=lambda file: (not len(texts[file]), ended[file]))]
    cuts = np.array(
        [_cuts_at_breaks(lead, text, end, census) for text, end in zip(texts, ended, strict=True)]
    )
    shared: Ints = cuts[:, (cuts != _NO_CUT).all(axis=0)]
    return shared


def _cuts_at_breaks(lead: Sentences, text: Sentences, has_ended: bool, census: Census) -> Ints:
    """Count a text's sentences before each of `lead`'s inner breaks; _NO_CUT if it is unclear."""
    breaks = lead.edges[1:-1]
    if not len(text):
        return np.zeros(len(breaks), dtype=np.int64)
    if text == lead:
        return np.arange(1, len(lead))
    spans: dict[int, tuple[int, int]] = {}  # where each sentence that has a link lies in `lead`
    for link in link_sentences(text, lead, census)[0]:
        sentence = text.sentence_at(link.start)
        start, stop = spans.get(sentence, link[2:])
        spans[sentence] = min(start, link.pool_start), max(stop, link.pool_stop)
    linked = list(spans)
    in_order = [linked[at] for at in _longest_ascent([start for start, _ in spans.values()])]

    cuts = np.full(len(breaks), _NO_CUT)
    reached = 0
    for previous, following in pairwise([-1, *in_order]):
        start, stop = spans[following]
        # A sentence without a link between the two could belong on either side.
        if following == previous + 1:
            cuts[bisect_left(breaks, reached) : bisect_left(breaks, start + 1)] = following
        reached = max(reached, stop)
    if (
        has_ended
        and in_order
        and len(text.chars) - text.edges[in_order[-1] + 1] < _RAGGED_END_CHARS
    ):
        cuts[bisect_left(breaks, reached) :] = len(text)
    return cuts


def _longest_ascent(values: Sequence[int]) -> list[int]:
    """Return the indexes of a longest increasing subsequence."""
    ends: list[int] = []  # for each length, where the subsequence with the lowest end ends
    before = []
    for at, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [at]
    ascent = ends[-1:]
    while ascent and before[ascent[-1]] >= 0:
        ascent.append(before[ascent[-1]])
    return ascent[::-1]
