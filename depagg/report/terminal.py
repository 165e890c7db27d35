"""Tables and messages for a terminal, in which users' text stays text."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from depagg.errors import printable

# Wide enough that a pipe or a file gets each row on one line.
_UNWRAPPED_WIDTH = 10_000
_COLUMN_GAP = 3


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit by itself, with the status of an error


def console(stderr: bool = False) -> Console:
    """Styles only on a terminal, and not under NO_COLOR. Markup and emoji codes are never read."""
    on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return _Console(
        stderr=stderr,
        markup=False,
        emoji=False,
        highlight=False,
        width=None if on_terminal else _UNWRAPPED_WIDTH,
        color_system="auto" if on_terminal and not os.environ.get("NO_COLOR") else None,
    )


def show_line(out: Console, line: str, style: str = "") -> None:
    out.print(Text(printable(line), style), soft_wrap=True)


def show_table(
    out: Console,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    left: Sequence[int] = (0,),
) -> None:
    """Floats get two decimals and None a dash. The columns in `left` hold text."""
    titles, cells = list(map(printable, header)), [list(map(_cell, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(titles, *cells, strict=True)]
    for number, places in enumerate(_fitting_columns(widths, out.width)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place in places:
            if place in left:
                table.add_column(Text(titles[place]), overflow="fold")
            else:
                table.add_column(Text(titles[place]), justify="right", no_wrap=True)
        for row in cells:
            table.add_row(*(Text(row[place]) for place in places))
        if number:
            out.print()
        out.print(table)


def _fitting_columns(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """A table that is too wide comes in parts, each with the first column, so no number folds."""
    first = min(widths[0], room // 2)
    places, used = [0], first
    for place, width in enumerate(widths[1:], 1):
        if places[1:] and used + _COLUMN_GAP + width > room:
            yield places
            places, used = [0], first
        places.append(place)
        used += _COLUMN_GAP + width
    yield places


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))
