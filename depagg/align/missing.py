"""Find whole sentences that most files have and a reference text lacks.

A vote gap by gap misses some: a file that lacks the next sentence seems to reword that one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.placement import Placement
from depagg.align.text import Text
from depagg.arrays import Floats, offsets


class _Stray(NamedTuple):
    """A file's unmatched sentence, which belongs between two places in the reference."""

    earliest: int
    rank: int  # among the file's unmatched sentences there
    tokens: list[str]
    latest: int
    weight: float
    file: int


def with_missing_sentences(
    reference: Text, texts: Sequence[Text], placements: Sequence[Placement], weights: Floats
) -> Text | None:
    """The reference with those sentences put in, if there are any."""
    alike: defaultdict[str, list[_Stray]] = defaultdict(list)
    for file, (text, placement) in enumerate(zip(texts, placements, strict=True)):
        for stray in _strays(reference, text, placement, file, float(weights[file])):
            alike["".join(stray.tokens)].append(stray)
    half = float(weights.sum()) / 2
    additions = sorted(each for strays in alike.values() for each in _majorities(strays, half))
    if not additions:
        return None
    tokens: list[str] = []
    opens: list[bool] = []
    done = 0
    for stray in additions:
        tokens += reference.tokens(done, stray.earliest) + stray.tokens
        opens += reference.opens_sentence[done : stray.earliest].tolist()
        opens += [at == 0 for at in range(len(stray.tokens))]
        done = stray.earliest
    tokens += reference.tokens(done, reference.n_tokens)
    return Text.of_tokens(tokens, np.array(opens + reference.opens_sentence[done:].tolist()))


def _strays(
    reference: Text, text: Text, placement: Placement, file: int, weight: float
) -> Iterator[_Stray]:
    matched = np.diff(text.bounds)
    for gap in placement.gaps:
        matched[gap.own_first : gap.own_stop] = 0
    breaks = np.flatnonzero(text.opens_sentence)
    is_stray = 2 * np.diff(offsets(matched)[breaks]) < np.diff(text.bounds[breaks])
    anchors = np.flatnonzero((matched > 0) & np.repeat(~is_stray, np.diff(breaks)))
    # A stray's neighbour may have matched its full stop with another's, so go by its middle.
    sentence = np.searchsorted(breaks, anchors, "right") - 1
    anchored, first, size = np.unique(sentence, return_index=True, return_counts=True)
    known_breaks = np.flatnonzero(reference.opens_sentence)
    middle = placement.start[anchors[first + size // 2]]
    known = np.searchsorted(reference.bounds[known_breaks], middle, "right")
    earliest = np.append(0, known_breaks[known]).tolist()
    latest = np.append(known_breaks[known - 1], reference.n_tokens).tolist()
    strays = np.flatnonzero(is_stray)
    after = np.searchsorted(anchored, strays)
    ranks = strays - np.append(-1, anchored)[after]
    for own, at, rank in zip(strays.tolist(), after.tolist(), ranks.tolist(), strict=True):
        tokens = text.tokens(breaks[own], breaks[own + 1])
        yield _Stray(earliest[at], rank, tokens, latest[at], weight, file)


def _majorities(strays: list[_Stray], half: float) -> Iterator[_Stray]:
    """One copy of a sentence for each place at which most files could have it."""
    open_: dict[int, _Stray] = {}
    for stray in sorted(strays):
        open_ = {file: each for file, each in open_.items() if each.latest >= stray.earliest}
        open_[stray.file] = stray
        if sum(each.weight for each in open_.values()) > half:
            yield stray
            open_ = {}
