"""A bounded, seeded sample from the whole of a corpus, to fit on."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from depagg.conll.dialects import TEN_COLUMNS
from depagg.conll.read import Piece
from depagg.conll.spans import PADDING
from depagg.corpus.blocks import Block, cut_blocks, read_block, read_panel
from depagg.corpus.cuts import find_cut
from depagg.corpus.stream import Stream

SAMPLE_ROWS = 40_000
SEED = 2010
_EXCERPT_ROWS = 1250
_FEW_VOTERS = 8


@dataclass(frozen=True)
class _Excerpt:
    priority: float
    block: Block
    rows: int


def draw_sample(blocks: Iterable[Block], n_voters: int) -> Block:
    """The one block of a small corpus; else the openings of randomly chosen blocks, joined."""
    draw = random.Random(SEED)
    kept: list[_Excerpt] = []
    for block in blocks:
        if not kept and not block.is_last:
            read_panel(block, n_voters)  # Refuse a wrong file now, not at the end.
        kept.append(_Excerpt(draw.random(), block, max(p.n_lines for p in block.pieces)))
        if sum(min(each.rows, _EXCERPT_ROWS) for each in kept) > SAMPLE_ROWS + _EXCERPT_ROWS:
            kept.remove(max(_dispensable(kept) or kept, key=lambda excerpt: excerpt.priority))
        if len(kept) > 1:
            # Shortening takes time, so it waits for as long as memory allows.
            due, slack = _due(kept), 4 if n_voters <= _FEW_VOTERS else 2
            kept = [_shortened(each, due) if each.rows > slack * due else each for each in kept]
    if len(kept) == 1:
        return kept[0].block
    due = _due(kept)
    excerpts = [_tidied(_shortened(each, due).block) for each in kept]
    return Block(1, [_joined(pieces) for pieces in zip(*excerpts, strict=True)])


def _dispensable(kept: Sequence[_Excerpt]) -> list[_Excerpt]:
    """Those without which every parser is still in the sample."""
    has = np.array([[bool(piece.data) for piece in each.block.pieces] for each in kept])
    needed = (has & (has.sum(axis=0) == 1)).any(axis=1)
    return [each for each, is_needed in zip(kept, needed, strict=True) if not is_needed]


def _due(kept: Sequence[_Excerpt]) -> int:
    return max(SAMPLE_ROWS // len(kept), _EXCERPT_ROWS)


def _shortened(excerpt: _Excerpt, rows: int) -> _Excerpt:
    pieces = excerpt.block.pieces
    streams = [Stream(p.name, p.dialect, iter([p.data]), p.first_line) for p in pieces]
    sizes, lead = [len(piece.data) for piece in pieces], excerpt.block.lead
    if lead is None:
        opening = next(cut_blocks(streams, rows, sizes))
    elif streams[lead].end_of_rows(rows + rows // 2) and (
        cut := find_cut(streams, lead, rows, sizes)
    ):
        opening = Block(1, list(map(Stream.take, streams, cut)), lead)
    else:
        opening = excerpt.block
    return _Excerpt(excerpt.priority, replace(opening, number=1), min(rows, excerpt.rows))


def _tidied(block: Block) -> list[Piece]:
    """As plain ten columns. Faults are refused here, while their line numbers are still right."""
    pieces = []
    for parse in read_block(block, 0):
        format = "conllu" if parse.dialect.is_conllu else "conllx"
        dialect = replace(
            parse.dialect, format=format, columns=TEN_COLUMNS, separator="\t", quoted=False
        )
        pieces.append(Piece(parse.name, dialect, parse.buffer[: -len(PADDING)].tobytes()))
    return pieces


def _joined(pieces: Sequence[Piece]) -> Piece:
    fullest = max(pieces, key=lambda piece: len(piece.data))
    return replace(fullest, data=b"".join(piece.data for piece in pieces), is_last=False)
