"""A report as tables and notes, shown on a terminal or written as Markdown, LaTeX or CSV."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console

from depagg.errors import printable
from depagg.report.terminal import console, show_line, show_table


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Sequence[int] = (0,)  # the columns that hold text


@dataclass(frozen=True)
class Note:
    text: str
    style: str = ""


Part = Table | Note


def show_parts(out: Console, parts: Iterable[Part], markup: str | None = None) -> None:
    """With `markup`, the tables alone go to `out`, a blank line apart, and the notes to stderr."""
    notes = console(stderr=True) if markup else out
    gap = ""
    for part in parts:
        if isinstance(part, Note):
            if part.text or not markup:
                show_line(notes, part.text, part.style)
        elif markup:
            print(gap + _marked_up(part, markup), file=out.file, flush=True)
            gap = "\n"
        else:
            show_table(out, part.header, part.rows, part.left)


def _marked_up(table: Table, markup: str) -> str:
    from depagg.io.tables import encode_table
    from depagg.report.markup import latex_table, markdown_table

    header, *rows = (list(map(_text, row)) for row in (table.header, *table.rows))
    if markup == "csv":
        return encode_table(header, rows, "csv").decode().removesuffix("\n")
    numeric = [place not in table.left for place in range(len(header))]
    return (latex_table if markup == "latex" else markdown_table)(header, rows, numeric)


def _text(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.2f}" if isinstance(cell, float) else printable(str(cell))
