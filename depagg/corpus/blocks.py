"""Several files as a series of blocks, each holding the same sentences of every file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from depagg.align.panel import Panel
from depagg.align.passages import Layout
from depagg.align.sentences.arrange import Rule
from depagg.align.text import normal_text
from depagg.arrays import Ints
from depagg.conll.parse import Parse
from depagg.conll.read import Piece, read_piece
from depagg.corpus.mismatches import Mismatches
from depagg.corpus.planning import Planner
from depagg.corpus.plans import ForwardReader, Plan, ReadRange, range_reader
from depagg.corpus.plausible import refuse_if_no_parse, without_skipped_sentences
from depagg.corpus.sources import Source
from depagg.options import Progress
from depagg.parallel.threads import threaded_map
from depagg.ud.roles import as_voter, in_scheme

BLOCK_ROWS = 30_000

Item = TypeVar("Item")


@dataclass(frozen=True)
class Block:
    """One piece of each file, all covering the same part of the text.

    Without a layout, the pieces that are not empty all have the same sentences.
    """

    number: int
    pieces: Sequence[Piece]
    layout: Layout | None = None
    # For a piece put together from R places: (2, R) each one's first line in it, and in the file.
    lines: dict[int, Ints] = field(default_factory=dict)
    # (files + 1, cuts) where the block can be cut short: each piece's bytes, then about its words.
    excerpts: Ints = field(default_factory=lambda: np.zeros((0, 0), dtype=np.int64))

    @property
    def is_last(self) -> bool:
        return all(piece.is_last for piece in self.pieces)

    def reordered(self, order: Sequence[int]) -> "Block":
        """Return the block with its first pieces in this order, and any others after them."""
        files = [*order, *range(len(order), len(self.pieces))]
        return Block(
            self.number,
            [self.pieces[file] for file in files],
            self.layout and self.layout.of_files(files),
            {files.index(file): lines for file, lines in self.lines.items()},
        )

    def before(self, later: "Block") -> "Block":
        """Return the block with each piece marked if its file's `later` piece opens a paragraph.

        The last token before a paragraph may not have SpaceAfter=No.
        """
        marks = [piece.opens_paragraph for piece in later.pieces]
        pieces = [replace(p, precedes_paragraph=x) for p, x in zip(self.pieces, marks, strict=True)]
        return replace(self, pieces=pieces)

    def joined(self, later: "Block") -> "Block":
        """Return this block and the next as one, with the files' own line numbers."""
        pieces, lines = [], {}
        for file, (first, second) in enumerate(zip(self.pieces, later.pieces, strict=True)):
            data = first.data + b"\n" * (not first.data.endswith(b"\n\n") and bool(first.data))
            shift = (
                first.first_line + first.n_lines + len(data) - len(first.data) - second.first_line
            )
            lines[file] = np.hstack(
                [self._lines(file), later._lines(file) + np.array([[shift], [0]])]
            )
            pieces.append(replace(second, data=data + second.data, first_line=first.first_line))
        return Block(self.number, pieces, joined_layout([self, later]), lines)

    def _lines(self, file: int) -> Ints:
        return self.lines.get(file, np.full((2, 1), self.pieces[file].first_line))


def is_missing_shard(piece: Piece) -> bool:
    """Whether a piece stands for a shard that its parser lacks. No other is empty at line 1."""
    return piece.first_line == 1 and not piece.data


def joined_layout(blocks: Sequence[Block]) -> Layout | None:
    """Return the layout of these blocks end to end, or None if they form one passage.

    A block's layout is trimmed to its pieces, which may have been cut short.
    """
    holders = {tuple(bool(piece.data) for piece in block.pieces) for block in blocks}
    if len(holders) == 1 and not any(block.layout for block in blocks):
        return None
    layouts = []
    for block in blocks:
        sizes = [len(normal_text(read_piece(piece)).chars) for piece in block.pieces]
        layouts.append(block.layout.cut_to(sizes) if block.layout else Layout.plain(sizes))
    return Layout.joined(layouts)


class Corpus:
    """Iterate for the blocks, which are the same each time.

    If the last source is `given`, they hold its sentences in its order. Otherwise they hold, in
    the majority's order, those that half of the files have, or with `keep_all` any file.
    """

    def __init__(self, sources: Sequence[Source], given: bool = False, keep_all: bool = False):
        self.sources, self.rule = sources, Rule(given, keep_all)
        self.mismatches = [Mismatches() for _ in sources]  # complete after one pass
        self._plans: list[Plan] | None = None

    @property
    def n_blocks(self) -> int | None:
        return len(self._plans) if self._plans else None

    def __iter__(self) -> Iterator[Block]:
        for block, following in _with_next(self._blocks()):
            yield block.before(following) if following else block

    def plan(self, n_threads: int = 1, progress: Progress | None = None) -> list[Plan] | None:
        """Return the blocks' plans, from a first pass over the files; None if one is a pipe."""
        if self._plans is None and all(source.can_reread for source in self._present):
            with threaded_map(min(n_threads, len(self._present))) as each:
                planner = Planner(self._present, self.rule, BLOCK_ROWS, each, progress)
                plans = planner.plans()
            self._plans = [*plans[:-1], *(plan.as_last() for plan in plans[-1:])]
            self._take_mismatches(planner)
        return self._plans

    def _blocks(self) -> Iterator[Block]:
        if (plans := self.plan()) is None:
            planner = Planner(self._present, self.rule, BLOCK_ROWS)
            planned = _with_next(planner.plans_in_one_pass())
            for number, ((plan, readers), following) in enumerate(planned):
                # What follows the last block in a file may all be left out.
                yield self._block(number, plan if following else plan.as_last(), readers)
            self._take_mismatches(planner)
            return
        with ExitStack() as cleanup:
            readers = [
                range_reader(source, [plan.selections[at] for plan in plans], cleanup)
                for at, source in enumerate(self._present)
            ]
            for number, plan in enumerate(plans):
                block = self._block(number, plan, readers)
                for reader in readers if plan is plans[-1] else ():
                    if isinstance(reader, ForwardReader):
                        reader.finish()
                yield block

    @property
    def _present(self) -> list[Source]:
        return [source for source in self.sources if source.origin is not None]

    @property
    def _places(self) -> list[int | None]:
        """Each source's place among those that are not missing shards."""
        counter = iter(range(len(self.sources)))
        return [None if source.origin is None else next(counter) for source in self.sources]

    def _take_mismatches(self, planner: Planner) -> None:
        found = planner.mismatches
        self.mismatches = [Mismatches() if at is None else found[at] for at in self._places]

    def _block(self, number: int, plan: Plan, readers: Sequence[ReadRange]) -> Block:
        """Read the bytes that a plan selects from each file."""
        pieces, lines = [], {}
        excerpts = np.zeros((len(self.sources) + 1, len(plan.excerpt_words)), dtype=np.int64)
        excerpts[-1] = plan.excerpt_words
        for file, (source, at) in enumerate(zip(self.sources, self._places, strict=True)):
            if at is None:
                pieces.append(Piece(source.file, source.dialect(), b""))
                continue
            selection = plan.selections[at]
            data, starts, excerpts[file] = selection.read(readers[at])
            line = int(starts[0, 0]) if data else 0  # See `is_missing_shard`.
            pieces.append(Piece(source.file, source.dialect(), data, line, selection.is_last))
            if starts.shape[1] > 1:
                lines[file] = starts
        layout = plan.layout and plan.layout.of_files(self._places)
        return Block(number, pieces, layout, lines, excerpts)


def _with_next(items: Iterator[Item]) -> Iterator[tuple[Item, Item | None]]:
    """Yield each item with the one after it, or with None if it is the last."""
    item = next(items, None)
    while item is not None:
        following = next(items, None)
        yield item, following
        item = following


def read_block(block: Block, parsed: int) -> list[Parse]:
    """Parse each piece, converted to its scheme. The first `parsed` files must have arcs."""
    parses = [read_piece(piece) for piece in block.pieces]
    for file, (in_piece, in_file) in block.lines.items():
        line = parses[file].line
        shift = (in_file - in_piece)[np.searchsorted(in_piece, line, "right") - 1]
        parses[file] = replace(parses[file], line=line + shift)
    for parse in parses[:parsed]:
        if parse.n_words:
            refuse_if_no_parse(parse.name, parse.dialect)
    return [in_scheme(without_skipped_sentences(parse)) for parse in parses]


def read_panel(block: Block, n_voters: int) -> Panel:
    """Parse a block and align its files to their voted text."""
    return Panel.of(list(map(as_voter, read_block(block, n_voters))), n_voters, block.layout)
