"""All that a scorer may know of a block's candidate arcs."""

from dataclasses import dataclass

from depagg.aggregators.votes import Votes
from depagg.align.words import Alignment
from depagg.arcs.arcs import Arcs
from depagg.arcs.shapes import WordShapes
from depagg.arcs.types import ArcTypes
from depagg.arrays import Bools
from depagg.conll.spans import Spans


@dataclass(frozen=True)
class Candidates:
    arcs: Arcs
    votes: Votes  # those of `arcs`, with types
    shapes: WordShapes
    has_word: Bools  # (K, N) the parser has this very word
    exact: Bools  # (K, N) and its head too


def describe(alignment: Alignment, arcs: Arcs, tags: Spans, types: ArcTypes) -> Candidates:
    voters = slice(alignment.panel.n_voters)
    shapes = WordShapes.of(alignment.segmentation.forms, tags)
    has_word = alignment.same[voters] >= 0
    return Candidates(arcs, types.typed(arcs, tags), shapes, has_word, alignment.exact[voters])
