"""Several files as a series of blocks, each holding the same sentences of every file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from depagg.align.panel import Panel
from depagg.align.text import normal_text
from depagg.conll.parse import Parse
from depagg.conll.read import Piece, read_piece
from depagg.corpus.cuts import find_cut
from depagg.corpus.sources import Source
from depagg.corpus.stream import Stream
from depagg.errors import DepaggError
from depagg.schemes.roles import as_voter, in_scheme

BLOCK_ROWS = 30_000
_KEY_ROWS = 100


@dataclass(frozen=True)
class Block:
    number: int
    pieces: Sequence[Piece]
    lead: int | None = None  # the file whose rows measured the block

    @property
    def is_last(self) -> bool:
        return all(piece.is_last for piece in self.pieces)

    def reordered(self, order: Sequence[int]) -> "Block":
        """With the first pieces in this order; any further ones stay behind them."""
        return Block(self.number, [*(self.pieces[at] for at in order), *self.pieces[len(order) :]])


class Corpus:
    """Iterate for the blocks. A second pass reuses the cuts of the first."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._sizes: list[list[int]] | None = None

    @property
    def n_blocks(self) -> int | None:
        return len(self._sizes) if self._sizes else None

    def __iter__(self) -> Iterator[Block]:
        if self._sizes is None:
            streams = list(map(_open, self.sources))
            sizes = []
            for block in cut_blocks(streams, BLOCK_ROWS):
                sizes.append([len(piece.data) for piece in block.pieces])
                yield block
            self._sizes = sizes
            return
        streams = list(map(_open, self.sources))
        for number, cut in enumerate(self._sizes, 1):
            block = Block(number - 1, list(map(Stream.take, streams, cut)))
            for piece, size in zip(block.pieces, cut, strict=True):
                if len(piece.data) != size or (number == len(self._sizes) and not piece.is_last):
                    hint = "Wait until the parser has finished writing it."
                    raise DepaggError("the file changed while it was read", hint, piece.name)
            yield block


def cut_blocks(
    streams: Sequence[Stream], rows: int, sizes: Sequence[int] | None = None
) -> Iterator[Block]:
    """Blocks of about `rows` rows; the last takes up to half as many again."""
    keys = None
    number = 0
    while True:
        if keys is None and any(stream.end_of_rows(rows + rows // 2) for stream in streams):
            keys = [_opening_words(stream) for stream in streams]
        lead = _lead(streams, keys, rows) if keys else None
        sizes = None if lead is None else find_cut(streams, lead, rows, sizes)
        if sizes is None:
            yield Block(number, [stream.take(None) for stream in streams])
            return
        yield Block(number, list(map(Stream.take, streams, sizes)), lead)
        number += 1


def read_block(block: Block, parsed: int) -> list[Parse]:
    """Read each piece. The first `parsed` files must have arcs."""
    parses = [read_piece(piece) for piece in block.pieces]
    for file, (piece, parse) in enumerate(zip(block.pieces, parses, strict=True)):
        if block.number or not piece.data:
            continue
        if not parse.n_words:
            hint = "Check that the parser finished, or name its format with --format."
            raise DepaggError("no line of this file is a word", hint, parse.name)
        if file < parsed and not parse.facts.parsed:
            hint = "Run a parser on it first; to take only its words, pass it as --segmentation."
            raise DepaggError("this file is not parsed: no word has a HEAD", hint, parse.name)
    return list(map(in_scheme, parses))


def read_panel(block: Block, n_voters: int) -> Panel:
    parses = list(map(as_voter, read_block(block, n_voters)))
    ended = [piece.is_last for piece in block.pieces]
    return Panel.of(parses, ended, n_voters, is_first=block.number == 0)


def _open(source: Source) -> Stream:
    dialect = source.dialect()
    return Stream(source.file, dialect, iter(()) if source.origin is None else source.chunks())


def _opening_words(stream: Stream) -> tuple[str, bytes]:
    parse = read_piece(stream.window(0, stream.end_of_rows(_KEY_ROWS))[1], peeking=True)
    return normal_text(parse).chars, parse.head.tobytes()


def _lead(streams: Sequence[Stream], keys: Sequence[tuple[str, bytes]], rows: int) -> int | None:
    """The file whose rows measure the block: chosen by content, among those that go on."""
    for key in sorted(set(keys)):
        tied = [file for file, own in enumerate(keys) if own == key]
        going = [file for file in tied if streams[file].end_of_rows(rows + rows // 2)]
        if len(going) > 1:
            return min(
                going, key=lambda f: streams[f].window(0, streams[f].end_of_rows(rows))[1].data
            )
        if going:
            return going[0]
    return None
