"""Show a report on a terminal, with each table fitted to its width."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from depagg.errors import printable
from depagg.report.parts import Grid, Note, Part, Rows, marked_up

# Wide enough that a pipe or a file gets each row on one line.
_UNWRAPPED_WIDTH = 10_000
_READABLE_WIDTH = 100  # the eye loses its place in longer lines
_WRAPPED_WIDTH = 14  # a column of text gets so narrow before its table is split
_OF_FILES = ("file", "parser", "first", "second")  # the titles of columns of paths
_NAME_SHARE = 3  # a long name is shortened to a third of the line
_COLUMN_GAP = 2


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit by itself, with the status of an error


def console(stderr: bool = False) -> Console:
    """Return a console that styles only on a terminal, and never reads markup or emoji codes."""
    on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return _Console(
        stderr=stderr,
        markup=False,
        emoji=False,
        highlight=False,
        width=None if on_terminal else _UNWRAPPED_WIDTH,
        color_system="auto" if on_terminal and not os.environ.get("NO_COLOR") else None,
    )


def show(out: Console, parts: Iterable[Part], markup: str | None = None) -> None:
    """Print a report.

    With `markup`, the tables alone go to `out`, a blank line apart, and the notes to stderr.
    """
    notes = console(stderr=True) if markup else out
    gap = ""
    for part in _without_spare_gaps(parts):
        if isinstance(part, Note):
            if part.text or not markup:
                notes.print(Text(printable(part.text), part.style), width=_line_width(notes))
        elif markup:
            print(gap + marked_up(part, markup), file=out.file, flush=True)
            gap = "\n"
        else:
            _show_grid(out, part)


def _without_spare_gaps(parts: Iterable[Part]) -> Iterator[Part]:
    """Leave one gap where there are several, and none at the end."""
    is_gap_due = False
    for part in parts:
        if part != Note():
            yield from (Note(), part) if is_gap_due else (part,)
        is_gap_due = part == Note()


def _line_width(out: Console) -> int:
    return out.width if out.width == _UNWRAPPED_WIDTH else min(out.width, _READABLE_WIDTH)


def _show_grid(out: Console, grid: Grid) -> None:
    room = out.width if grid.is_wide else _line_width(out)
    header, *rows = grid.cells()
    # The first columns of text name a row, so a table that is split has them in each part.
    names = list(takewhile(grid.left.__contains__, range(len(header)))) or [0]
    if sum(_widths([header, *rows])) + _COLUMN_GAP * (len(header) - 1) > room:
        for column in (at for at in names if header[at] in _OF_FILES):
            shortened = _shortened([row[column] for row in rows], room // _NAME_SHARE)
            for row, name in zip(rows, shortened, strict=True):
                row[column] = name
    widths = _widths([header, *rows])
    for column in grid.left:
        most = room // _NAME_SHARE if column in names else _WRAPPED_WIDTH
        widths[column] = min(widths[column], most)
    for number, columns in enumerate(_columns_that_fit(widths, room, names, grid.cuts)):
        # The box puts one more space between two columns.
        table = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
        )
        for column in columns:
            if column in grid.left:
                table.add_column(Text(header[column]), overflow="fold")
            else:
                table.add_column(Text(header[column]), justify="right", no_wrap=True)
        for row in rows:
            table.add_row(*(Text(row[column]) for column in columns))
        if number:
            out.print()
        out.print(table, width=room)


def _widths(rows: Rows) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def _shortened(paths: Sequence[str], width: int) -> Sequence[str]:
    """Leave out the folders of long paths, and then their middles, while they stay distinct."""
    if all(len(path) <= width for path in paths):
        return paths
    for n_parts in count(1):
        ends = ["/".join(path.split("/")[-n_parts:]) for path in paths]
        if len(set(ends)) == len(set(paths)):
            break
    half = (width - 1) // 2
    cut = [f"{end[:half]}…{end[-half:]}" if len(end) > width else end for end in ends]
    return cut if len(set(cut)) == len(set(paths)) else ends


def _columns_that_fit(
    widths: Sequence[int], room: int, names: list[int], cuts: Sequence[int]
) -> Iterator[list[int]]:
    """Split a wide table into several, each with the columns of `names`, so no number folds."""

    def fit(columns: Sequence[int]) -> bool:
        return sum(widths[column] + _COLUMN_GAP for column in columns) - _COLUMN_GAP <= room

    columns, is_too_wide = names, not fit(range(len(widths)))
    for column in range(len(names), len(widths)):
        if columns != names and (not fit([*columns, column]) or (is_too_wide and column in cuts)):
            yield columns
            columns = names
        columns = [*columns, column]
    yield columns
