"""All that a scorer may know of a block's candidate arcs."""

from collections.abc import Mapping
from typing import NamedTuple

from depagg.aggregators.votes import Votes
from depagg.align.words import Alignment
from depagg.arcs.arcs import Arcs
from depagg.arcs.shapes import WordShapes
from depagg.arcs.types import ArcTypes
from depagg.arrays import Bools
from depagg.conll.parse import UPOS
from depagg.conll.spans import Spans


class Candidates(NamedTuple):
    alignment: Alignment
    arcs: Arcs
    votes: Votes  # those of `arcs`, with types
    columns: Mapping[int, Spans]  # the merged UPOS and FEATS at least
    shapes: WordShapes
    has_word: Bools  # (K, N) the parser has this very word
    exact: Bools  # (K, N) and its head too


def describe(
    alignment: Alignment, arcs: Arcs, columns: Mapping[int, Spans], types: ArcTypes
) -> Candidates:
    voters, tags = slice(alignment.panel.n_voters), columns[UPOS]
    shapes = WordShapes.of(alignment.segmentation.forms, tags)
    has_word, exact = alignment.same[voters] >= 0, alignment.exact[voters]
    return Candidates(alignment, arcs, types.typed(arcs, tags), columns, shapes, has_word, exact)
