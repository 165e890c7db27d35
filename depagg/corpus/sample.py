"""A bounded, seeded sample from the whole of a corpus, to fit on."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.conll.dialects import TEN_COLUMNS
from depagg.conll.read import Piece
from depagg.conll.spans import PADDING
from depagg.corpus.blocks import Block, is_missing_shard, joined_layout, read_block
from depagg.corpus.planning import at_a_time
from depagg.corpus.plans import EXCERPT_WORDS
from depagg.corpus.plausible import refuse_if_no_parse

SAMPLE_ROWS = 40_000
SEED = 2010
_LEAST_SHARE = 4  # A parser keeps a quarter of the excerpts, if it has so many.


class _Excerpt(NamedTuple):
    priority: float
    block: Block
    words: int


def draw_sample(blocks: Iterable[Block], n_voters: int) -> Block:
    """Return a small corpus's one block, or the openings of randomly chosen blocks, joined."""
    draw = random.Random(SEED)
    kept: list[_Excerpt] = []
    words = at_a_time(SAMPLE_ROWS, n_voters)
    for block in blocks:
        for piece in block.pieces[:n_voters] if not kept else ():
            if piece.data:  # Refuse a wrong file now, not after the other shards.
                refuse_if_no_parse(piece.name, piece.dialect)
        kept.append(
            _Excerpt(draw.random() + _is_alone(block, n_voters), block, int(block.excerpts[-1, -1]))
        )
        if sum(min(each.words, EXCERPT_WORDS) for each in kept) > words + EXCERPT_WORDS:
            kept.remove(max(_dispensable(kept), key=lambda excerpt: excerpt.priority))
        if len(kept) > 1:
            # A parser that lacks most shards still gets enough words to be rated on.
            least = words // max(n_voters, _LEAST_SHARE)
            kept = [
                _shortened(each, max(words // len(kept), least // n))
                for each, n in zip(kept, _rarest_counts(kept), strict=True)
            ]
    # A shard that only one parser has says nothing of how it compares, and skews its rating.
    compared = [each.block for each in kept if not _is_alone(each.block, n_voters)]
    rated = set[int]().union(*(_voters_in(block, n_voters) for block in compared))
    kept = [
        each
        for each in kept
        if not (_is_alone(each.block, n_voters) and _voters_in(each.block, n_voters) <= rated)
    ]
    if len(kept) == 1:
        return kept[0].block
    excerpts = [each.block for each in kept]
    pieces = list(map(_joined, zip(*map(_tidied, excerpts), strict=True)))
    return Block(1, pieces, joined_layout(excerpts))


def _voters_in(block: Block, n_voters: int) -> set[int]:
    return {file for file, piece in enumerate(block.pieces[:n_voters]) if piece.data}


def _is_alone(block: Block, n_voters: int) -> bool:
    """Whether just one of several parsers has this block's shard."""
    return 1 == sum(not is_missing_shard(piece) for piece in block.pieces[:n_voters]) < n_voters


def _rarest_counts(kept: Sequence[_Excerpt]) -> list[int]:
    """Return, for each excerpt, how many excerpts have the rarest of its parsers."""
    has = np.array([[bool(piece.data) for piece in each.block.pieces] for each in kept])
    counts: list[int] = np.where(has, has.sum(axis=0), len(kept)).min(axis=1).tolist()
    return counts


def _dispensable(kept: Sequence[_Excerpt]) -> list[_Excerpt]:
    """Return the excerpts that can be dropped without leaving any parser short of its share."""
    counts = _rarest_counts(kept)
    least = min(max(len(kept) // _LEAST_SHARE, 1), max(counts) - 1)
    return [each for each, n in zip(kept, counts, strict=True) if n > least]


def _shortened(excerpt: _Excerpt, words: int) -> _Excerpt:
    """Return an excerpt cut at the shared break nearest to `words` words."""
    block = excerpt.block
    nearest = int(np.abs(block.excerpts[-1] - words).argmin())
    *sizes, words = block.excerpts[:, nearest].tolist()
    if words == excerpt.words:
        return excerpt
    pieces = [replace(p, data=p.data[:size]) for p, size in zip(block.pieces, sizes, strict=True)]
    shorter = replace(block, pieces=pieces, excerpts=block.excerpts[:, : nearest + 1])
    return _Excerpt(excerpt.priority, shorter, words)


def _tidied(block: Block) -> list[Piece]:
    """Return a block's pieces as plain ten-column text, so that they can be joined."""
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
