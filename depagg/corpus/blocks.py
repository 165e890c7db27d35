"""Several files as a series of blocks, each holding the same sentences of every file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, combinations
from typing import Any, TypeVar

import numpy as np

from depagg.align.arrangement import KeepRule
from depagg.align.panel import Panel
from depagg.align.passages import Layout
from depagg.align.text import normal_text
from depagg.arrays import Ints
from depagg.conll.dialects import Dialect
from depagg.conll.facts import ids_collide
from depagg.conll.read import Piece, read_piece
from depagg.conll.sources import ForwardReader, Source, spool, temporary_file
from depagg.conll.stream import Window, without_stand_in_heads
from depagg.conll.table import Table
from depagg.corpus.cutting import OutOfStep
from depagg.corpus.mismatches import Mismatches
from depagg.corpus.planning import Plan, Planner, SentenceRun, at_a_time
from depagg.errors import DepaggError
from depagg.options import Progress
from depagg.ud.schemes import ONLY_WORDS, as_voter, in_scheme

BLOCK_ROWS = 30_000

Thing = TypeVar("Thing")
# Gives a file's bytes between two places.
ReadRange = Callable[[int, int], bytes]

# With heads counted from 0, each word that depends on the next one heads itself.
_MAX_OWN_HEADS = 0.1
_MAX_OWN_HEADS_IF_SKIPPING = 0.25
_MIN_OWN_HEADS = 4
_TOO_MANY_FOR_CHANCE = 10  # With so many dependents, a real parse shows a tree.


@dataclass(frozen=True)
class Block:
    """One piece of each file, all covering the same part of the text.

    Without a layout, the pieces that are not empty all have the same sentences.
    """

    number: int
    pieces: Sequence[Piece]
    layout: Layout | None = None
    # By file, for a piece made of R runs: (2, R) each one's first line in it, and in the file.
    lines: dict[int, Ints] = field(default_factory=dict)
    # By file, the pieces that cutting has parsed already.
    tables: dict[int, Table] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tables": {}}  # A worker parses a piece sooner than it unpickles one.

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
            {files.index(file): table for file, table in self.tables.items()},
        )

    def joined(self, later: "Block") -> "Block":
        """Return this block and the next as one, with the files' own line numbers."""
        pieces, lines = [], {}
        for file, (first, second) in enumerate(zip(self.pieces, later.pieces, strict=True)):
            data = _with_blank_line(first.data)
            shift = first.first_line + data.count(b"\n") - second.first_line
            in_piece, in_file = later._run_lines(file)
            lines[file] = np.hstack([self._run_lines(file), np.stack([in_piece + shift, in_file])])
            pieces.append(replace(second, data=data + second.data, first_line=first.first_line))
        parts = [(block, read_block(block, n_voters=0)) for block in (self, later)]
        return Block(self.number, pieces, joined_layout(parts), lines)

    def _run_lines(self, file: int) -> Ints:
        return self.lines.get(file, np.full((2, 1), self.pieces[file].first_line))


class BeginAgain(Exception):
    """The blocks given so far are void, since the files were not what their openings showed."""


class Corpus:
    """Iterate for the blocks, which are the same each time.

    If the last source is `given`, they hold its sentences in its order. Otherwise they hold, in
    the majority's order, those that half of the files have, or with `keep_all` any file.
    """

    def __init__(self, sources: Sequence[Source], given: bool = False, keep_all: bool = False):
        self.sources, self.rule = sources, KeepRule(given, keep_all)
        self.plans: list[Plan] | None = None  # known after one pass
        self.mismatches = [Mismatches() for _ in sources]  # likewise

    @property
    def n_blocks(self) -> int | None:
        return len(self.plans) if self.plans else None

    @property
    def expected_blocks(self) -> int | None:
        """About how many blocks there are, if the files have been planned or their rows counted."""
        rows = max(source.n_rows or 0 for source in self.present)
        words = at_a_time(BLOCK_ROWS, len(self.present))
        return self.n_blocks or (max(round(rows / words), 1) if rows else None)

    @property
    def present(self) -> list[Source]:
        """The sources, less those that stand for a shard that a parser lacks."""
        return [source for source in self.sources if source.origin is not None]

    @property
    def can_reread(self) -> bool:
        return all(source.can_reread for source in self.present)

    @property
    def is_short(self) -> bool:
        """Whether files that can be read again are short enough to be one block."""
        return all(source.count_rows() <= BLOCK_ROWS + BLOCK_ROWS // 2 for source in self.present)

    @property
    def shows_trees(self) -> bool:
        """Whether every parser's file is known to be parsed, as its opening nearly always shows."""
        voters = self.present[:-1] if self.rule.given else self.present
        return all(x.reading.role == ONLY_WORDS or x.dialect().facts.has_trees for x in voters)

    @property
    def shows_conllu(self) -> bool:
        return any(source.dialect().is_conllu for source in self.present)

    def __iter__(self) -> Iterator[Block]:
        if only := self.settle():
            yield only
        else:
            yield from self.in_one_pass()

    def settle(self, progress: Progress | None = None) -> Block | None:
        """Go through the files for their plans and facts, if they can be read again.

        If that gives just one block, it is returned, since it is parsed already.
        """
        block = None
        if self.plans is None and self.can_reread:
            with suppress(BeginAgain):
                for block in self.in_one_pass():
                    if progress and not block.is_last:
                        progress("reading", block.number + 1, None)
                return block if self.n_blocks == 1 else None
        return None

    def in_one_pass(self) -> Iterator[Block]:
        """Yield the blocks with no first pass, trusting the files to go on as they begin.

        If they do not, it raises BeginAgain, by which time the corpus is settled. A pipe cannot be
        read again, so its blocks have the facts of as much as has been read.
        """
        blocks = self._streamed() if self.plans is None else self._planned(self.plans)
        block = next(blocks, None)
        while block:
            following = next(blocks, None)
            yield _followed_by(block, following)
            block = following

    def _streamed(self) -> Iterator[Block]:
        """Cut blocks as the files are read. If they prove void, plan all and raise BeginAgain."""
        planner, is_pipe = Planner(self.present, self.rule, BLOCK_ROWS), not self.can_reread
        plans: list[Plan] = []
        assumed, is_as_assumed = None, True
        try:
            for plan, windows in planner.streamed(cannot_reorder=is_pipe):
                assumed = assumed or self._facts()
                is_as_assumed = is_as_assumed and (is_pipe or self._facts() == assumed)
                if is_as_assumed:
                    block = self._block(len(plans), plan, [window.read for window in windows])
                    yield with_tables(block, self._by_source(windows))
                plans.append(plan)
        except OutOfStep:
            plans, is_as_assumed = planner.reordered(), False
        self.mismatches = [each or Mismatches() for each in self._by_source(planner.mismatches)]
        if not is_pipe:
            self.plans = plans
            if not is_as_assumed or (plans and self._facts() != assumed):
                raise BeginAgain

    def _facts(self) -> tuple[list[Dialect], list[bool]]:
        """Return all that is known so far of whole files, and that a block's merge depends on."""
        dialects = [source.dialect() for source in self.present]
        samples = [dialect.facts.sent_id_sample for dialect in dialects]
        clashes = [ids_collide(one, other) for one, other in combinations(samples, 2)]
        return [replace(x, facts=replace(x.facts, sent_id_sample=())) for x in dialects], clashes

    def _planned(self, plans: Sequence[Plan]) -> Iterator[Block]:
        with ExitStack() as cleanup:
            readers = [
                _range_reader(source, (plan.runs[at] for plan in plans), cleanup)
                for at, source in enumerate(self.present)
            ]
            for number, plan in enumerate(plans):
                yield self._block(number, plan, readers)
            for reader in readers:
                if isinstance(reader, ForwardReader):
                    reader.finish()

    def _block(self, number: int, plan: Plan, readers: Sequence[ReadRange]) -> Block:
        files = [(source.file, source.dialect()) for source in self.sources]
        places = self._by_source(range(len(readers)))
        return planned_block(number, plan, readers, files, places)

    def _by_source(self, things: Iterable[Thing]) -> list[Thing | None]:
        """Spread what the `present` sources have over all of them."""
        remaining = iter(things)
        return [None if source.origin is None else next(remaining) for source in self.sources]


def planned_block(
    number: int,
    plan: Plan,
    readers: Sequence[ReadRange],
    files: Sequence[tuple[str, Dialect]],
    places: Sequence[int | None],
) -> Block:
    """Read a plan's bytes. `places` has each file's place in the plan, or None if it has none."""
    pieces, lines = [], {}
    for file, ((name, dialect), at) in enumerate(zip(files, places, strict=True)):
        if at is None:
            pieces.append(Piece(name, dialect, b""))
            continue
        runs = list(map(SentenceRun._make, plan.runs[at].tolist()))
        parts = [readers[at](run.start, run.stop) for run in runs]
        first_line = runs[0].first_line if runs else 0  # See `is_missing_shard`.
        if len(runs) > 1:
            parts[:-1] = map(_with_blank_line, parts[:-1])
            in_piece = accumulate((part.count(b"\n") for part in parts[:-1]), initial=first_line)
            lines[file] = np.array([list(in_piece), [run.first_line for run in runs]])
        pieces.append(Piece(name, dialect, b"".join(parts), first_line, plan.is_last[at]))
    return Block(number, pieces, plan.layout and plan.layout.of_files(places), lines)


def with_tables(block: Block, windows: Sequence[Window | None]) -> Block:
    """Return the block with the tables of those pieces that are just what their windows hold."""
    tables = {}
    for file, (piece, window) in enumerate(zip(block.pieces, windows, strict=True)):
        if window and file not in block.lines and (table := window.table_of(piece)):
            tables[file] = table
    return replace(block, tables=tables)


def _followed_by(block: Block, following: Block | None) -> Block:
    """Mark the pieces that come before a paragraph, or as last if no block follows.

    The last token before a paragraph may not have SpaceAfter=No.
    """
    if following is None:  # A file may go on, with text that is all left out.
        return replace(block, pieces=[replace(piece, is_last=True) for piece in block.pieces])
    pieces = [
        replace(piece, precedes_paragraph=later.opens_paragraph)
        for piece, later in zip(block.pieces, following.pieces, strict=True)
    ]
    return replace(block, pieces=pieces)


def _with_blank_line(sentences: bytes) -> bytes:
    """Add the blank line that a file's last sentence may lack."""
    return sentences + b"\n" if sentences and not sentences.endswith(b"\n\n") else sentences


def _range_reader(source: Source, runs: Iterable[Ints], cleanup: ExitStack) -> ReadRange:
    """Return a function that reads these runs of a source.

    If they do not ascend, the source is first copied, uncompressed, to a temporary file.
    """
    starts = [start for each in runs for start in each[:, 0].tolist()]
    if (np.diff(starts) > 0).all():
        return ForwardReader(source)
    copy = temporary_file(cleanup)
    for chunk in source.chunks():
        spool(copy, chunk)

    def read_range(start: int, stop: int) -> bytes:
        copy.seek(start)
        return copy.read(stop - start)

    return read_range


def is_missing_shard(piece: Piece) -> bool:
    """Whether a piece stands for a shard that its parser lacks. No other is empty at line 1."""
    return piece.first_line == 1 and not piece.data


def joined_layout(parts: Sequence[tuple[Block, Sequence[Table]]]) -> Layout | None:
    """Return the layout of these parsed blocks end to end, or None if they form one passage."""
    holders = {tuple(table.n_words > 0 for table in tables) for _, tables in parts}
    if len(holders) == 1 and not any(block.layout for block, _ in parts):
        return None
    return Layout.joined(
        [
            block.layout or Layout.plain([len(normal_text(table).chars) for table in tables])
            for block, tables in parts
        ]
    )


def read_panel(block: Block, n_voters: int) -> Panel:
    """Parse a block and align its files to their voted text."""
    return Panel.of(list(map(as_voter, read_block(block, n_voters))), n_voters, block.layout)


def read_block(block: Block, n_voters: int) -> list[Table]:
    """Parse each piece, converted to its scheme. The first `n_voters` files must have arcs."""
    tables = []
    for file, piece in enumerate(block.pieces):
        if table := block.tables.get(file):
            table = replace(table, precedes_paragraph=piece.precedes_paragraph)
        else:
            table = read_piece(piece)
        if file in block.lines:
            table = _with_lines_of_file(table, *block.lines[file])
        if file < n_voters and table.n_words:
            refuse_if_no_parse(table.name, table.dialect)
        tables.append(in_scheme(without_stand_in_heads(table)))
    return tables


def _with_lines_of_file(table: Table, in_piece: Ints, in_file: Ints) -> Table:
    """Give the sentences their file's line numbers, from the lines at which each run starts."""
    run = np.searchsorted(in_piece, table.line, "right") - 1  # of each sentence
    return replace(table, line=table.line + (in_file - in_piece)[run])


def refuse_if_no_parse(name: str, dialect: Dialect) -> None:
    """Raise an error if a file has no trees, or heads that are off by one."""
    facts = dialect.facts
    limit = _MAX_OWN_HEADS_IF_SKIPPING if dialect.skip_invalid else _MAX_OWN_HEADS
    own_heads = facts.n_own_heads
    if own_heads >= max(limit * facts.n_dependents, _MIN_OWN_HEADS):
        raise DepaggError(
            f"{own_heads:,} of its first words have their own ID as HEAD, "
            "so the heads seem to be off by one",
            "If IDs count from 1 and heads from 0, add 1 to every HEAD but the roots'.",
            name,
        )
    if is_unparsed(dialect) and dialect.role != ONLY_WORDS:
        cause = "every HEAD is 0, or just the word before" if facts.parsed else "no word has a HEAD"
        hint = "Give it to `depagg parse`; to take only its words, pass it as --segmentation."
        raise DepaggError(f"this file is not parsed: {cause}", hint, name)


def is_unparsed(dialect: Dialect) -> bool:
    facts = dialect.facts
    return not facts.parsed or (not facts.has_trees and facts.n_dependents >= _TOO_MANY_FOR_CHANCE)
