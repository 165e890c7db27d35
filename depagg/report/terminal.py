"""Tables and messages for a terminal, in which users' text stays text."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from depagg.errors import printable

# Wide enough that a pipe or a file gets each row on one line.
_UNWRAPPED_WIDTH = 10_000


def console(stderr: bool = False) -> Console:
    """Colours only on a terminal, and not under NO_COLOR. Markup and emoji codes are never read."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _UNWRAPPED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(out: Console, line: str, style: str = "") -> None:
    out.print(Text(printable(line), style), soft_wrap=True)


def show_table(
    out: Console,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    left: Sequence[int] = (0,),
) -> None:
    """Floats get two decimals and None a dash. The columns in `left` hold text."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, title in enumerate(header):
        if place in left:
            table.add_column(Text(printable(title)), overflow="fold")
        else:
            table.add_column(Text(printable(title)), justify="right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    out.print(table)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))
