"""A report's notes and tables, and their text as Markdown, LaTeX, CSV or a notebook's HTML.

In each of these, users' text stays text. `depagg --help` loads this, so it imports nothing slow.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from depagg.errors import printable


@dataclass(frozen=True)
class Note:
    """A line of a report. An empty one is a gap."""

    text: str = ""
    style: str = ""


@dataclass(frozen=True)
class Grid:
    """A table of a report. Floats are shown with two decimals."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Sequence[int] = (0,)  # the columns that hold text, and are aligned left
    cuts: Sequence[int] = ()  # the columns that begin a new table, if one would be too wide
    is_wide: bool = False  # it may fill a terminal of any width

    def cells(self, missing: str = "-") -> list[list[str]]:
        """Return the header and the rows as text, with `missing` for None."""

        def text(cell: object) -> str:
            if cell is None:
                return missing
            return f"{cell:.2f}" if isinstance(cell, float) else printable(str(cell))

        return [[text(cell) for cell in row] for row in (self.header, *self.rows)]


Report = Mapping[str, Any]  # what `--json` writes
Part = Note | Grid
Rows = Sequence[Sequence[str]]

# An underscore between two letters or digits is no emphasis.
_MARKDOWN = re.compile(r"[\\|<*`\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")
# tabulate leaves these. At the start of a row, [ and * would belong to the \\ before it.
_LATEX = str.maketrans(
    {char: f"{{{char}}}" for char in "[]*"}
    | {"|": "$|$", "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "α": r"$\alpha$"}
)
# Notebooks read the text between dollar signs as mathematics, but not inside these classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def marked_up(grid: Grid, markup: str) -> str:
    header, *rows = grid.cells(missing="")
    if markup == "csv":
        from depagg.conll.sheets import encode_table

        return encode_table(header, rows, "csv").decode().removesuffix("\n")
    numeric = [column not in grid.left for column in range(len(header))]
    return (latex_table if markup == "latex" else markdown_table)(header, rows, numeric)


def markdown_table(header: Sequence[str], rows: Rows, numeric: Sequence[bool]) -> str:
    header, *rows = ([_MARKDOWN.sub(r"\\\g<0>", cell) for cell in row] for row in (header, *rows))
    return _laid_out(header, rows, numeric, "pipe")


def latex_table(header: Sequence[str], rows: Rows, numeric: Sequence[bool]) -> str:
    """Return a `tabular`, for the package booktabs."""
    return _laid_out(header, rows, numeric, "latex_booktabs").translate(_LATEX)


def latex_text(text: str) -> str:
    """Return text escaped as a cell of `latex_table` is."""
    _begin, _top_rule, row, *_ = latex_table([], [[text]], [False]).split("\n")
    return row.removesuffix(r"\\").strip()


def _laid_out(header: Sequence[str], rows: Rows, numeric: Sequence[bool], style: str) -> str:
    from tabulate import tabulate  # late: most runs write no markup

    sides = ["right" if is_numeric else "left" for is_numeric in numeric]
    return tabulate(rows, header, style, disable_numparse=True, colalign=sides if rows else None)


def as_html(parts: Iterable[Part], warnings: Iterable[str]) -> str:
    """Return a report as a notebook shows it."""
    lines = [f'<div class="{_NO_MATH}">']
    for part in (*parts, *(Note(f"Warning: {warning}") for warning in warnings)):
        if isinstance(part, Grid):
            lines.append(_html_table(part))
        elif part.text:
            lines.append(f"<p>{escape(printable(part.text))}</p>")
    return "\n".join([*lines, "</div>"])


def _html_table(grid: Grid) -> str:
    def html_row(tag: str, row: Sequence[str]) -> str:
        cells = ""
        for column, text in enumerate(row):
            side = "left" if column in grid.left else "right"
            cells += f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>'
        return f"<tr>{cells}</tr>"

    header, *rows = grid.cells()
    body = "".join(html_row("td", row) for row in rows)
    return f"<table><thead>{html_row('th', header)}</thead><tbody>{body}</tbody></table>"
