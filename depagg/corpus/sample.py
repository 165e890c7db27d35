"""A bounded, seeded sample from the whole of a corpus, to fit on."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from depagg.align.sentences.arrange import Rule, arrange
from depagg.conll.dialects import TEN_COLUMNS
from depagg.conll.read import Piece
from depagg.conll.spans import PADDING
from depagg.corpus.blocks import Block, joined_layout, read_block
from depagg.corpus.cuts import NoCut, cut_streams
from depagg.corpus.planning import reader_of
from depagg.corpus.plans import plans_of
from depagg.corpus.stream import Stream

SAMPLE_ROWS = 40_000
SEED = 2010
_EXCERPT_ROWS = 1250
_FEW_VOTERS = 8
_USUAL_ROW_BYTES = 70
_MIN_CHUNK_BYTES = 20_000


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
            read_block(block, n_voters)  # Refuse a wrong file now, not at the end.
        rule = Rule(given=n_voters < len(block.pieces), keep_all=True)
        kept.append(_Excerpt(draw.random(), block, max(p.n_lines for p in block.pieces)))
        if sum(min(each.rows, _EXCERPT_ROWS) for each in kept) > SAMPLE_ROWS + _EXCERPT_ROWS:
            kept.remove(max(_dispensable(kept) or kept, key=lambda excerpt: excerpt.priority))
        if len(kept) > 1:
            # Shortening takes time, so it waits for as long as memory allows.
            due, slack = _due(kept), 4 if n_voters <= _FEW_VOTERS else 2
            kept = [
                _shortened(each, due, rule) if each.rows > slack * due else each for each in kept
            ]
    if len(kept) == 1:
        return kept[0].block
    due = _due(kept)
    excerpts = [_shortened(each, due, rule).block for each in kept]
    pieces = list(map(_joined, zip(*map(_tidied, excerpts), strict=True)))
    return Block(1, pieces, joined_layout(excerpts))


def _dispensable(kept: Sequence[_Excerpt]) -> list[_Excerpt]:
    """Those without which every parser is still in the sample."""
    has = np.array([[bool(piece.data) for piece in each.block.pieces] for each in kept])
    needed = (has & (has.sum(axis=0) == 1)).any(axis=1)
    return [each for each, is_needed in zip(kept, needed, strict=True) if not is_needed]


def _due(kept: Sequence[_Excerpt]) -> int:
    return max(SAMPLE_ROWS // len(kept), _EXCERPT_ROWS)


def _shortened(excerpt: _Excerpt, rows: int, rule: Rule) -> _Excerpt:
    pieces = excerpt.block.pieces
    streams = [Stream(p.name, p.dialect, _in_chunks(p.data, rows)) for p in pieces]
    rows = min(rows, excerpt.rows)
    try:
        portions = next(cut_streams(streams, rows, excerpt.rows))
    except NoCut:
        return replace(excerpt, rows=rows)
    if len({portion.outline.chars for portion in portions} - {""}) <= 1:
        return _Excerpt(excerpt.priority, Block(1, [portion.piece for portion in portions]), rows)
    ended, outlines = [False] * len(pieces), [portion.outline for portion in portions]
    arrangement = arrange([portion.text for portion in portions], ended, rule)
    plan = next(plans_of(arrangement, outlines, ended, excerpt.rows), None)
    if plan is None:
        return replace(excerpt, rows=rows)
    shorter = [
        replace(portion.piece, data=selection.read(reader_of(portion))[0])
        for portion, selection in zip(portions, plan.selections, strict=True)
    ]
    return _Excerpt(excerpt.priority, Block(1, shorter, plan.layout), rows)


def _in_chunks(data: bytes, rows: int) -> Iterator[bytes]:
    """So that little more than the opening is read."""
    start, size = 0, _USUAL_ROW_BYTES * (rows + rows // 2)
    while start < len(data):
        stop = data.find(b"\n", start + size) + 1 or len(data)
        yield data[start:stop]
        start, size = stop, max(size // 2, _MIN_CHUNK_BYTES)


def _tidied(block: Block) -> list[Piece]:
    """As plain ten columns."""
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
