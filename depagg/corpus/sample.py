"""A bounded, seeded sample from the whole of a corpus, to fit on."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from depagg.conll.read import Piece
from depagg.corpus.blocks import BLOCK_ROWS, Block, cut_blocks
from depagg.corpus.stream import Stream

SAMPLE_ROWS = 45_000
_MAX_EXCERPTS = 32
_SEED = 2010


@dataclass(frozen=True)
class _Excerpt:
    priority: float
    block: Block
    rows: int


def draw_sample(blocks: Iterable[Block], check: Callable[[Block], object]) -> Block:
    """The one block of a small corpus; else the openings of randomly chosen blocks, joined.

    Line numbers are lost in joining, so `check` first gets the chance to refuse each part.
    """
    draw = random.Random(_SEED)
    kept: list[_Excerpt] = []
    for block in blocks:
        if not kept and not block.is_last:
            check(block)
        kept.append(_Excerpt(draw.random(), block, BLOCK_ROWS))
        if len(kept) > _MAX_EXCERPTS:
            kept.remove(max(kept, key=lambda excerpt: excerpt.priority))
        # Shortening takes time, so it waits until an excerpt is far over its due.
        due = SAMPLE_ROWS // len(kept)
        kept = [_shortened(each, due) if each.rows > 3 * due else each for each in kept]
    if len(kept) == 1:
        return kept[0].block
    excerpts = [_shortened(each, SAMPLE_ROWS // len(kept)).block for each in kept]
    for excerpt in excerpts:
        check(excerpt)
    return Block(1, [_joined(own) for own in zip(*(each.pieces for each in excerpts), strict=True)])


def _shortened(excerpt: _Excerpt, rows: int) -> _Excerpt:
    pieces = excerpt.block.pieces
    streams = [Stream(p.name, p.dialect, iter([p.data]), p.first_line) for p in pieces]
    opening = next(cut_blocks(streams, rows, [len(piece.data) for piece in pieces]))
    return _Excerpt(excerpt.priority, replace(opening, number=1), rows)


def _joined(pieces: Sequence[Piece]) -> Piece:
    return replace(pieces[0], data=b"\n".join(piece.data for piece in pieces), is_last=False)
