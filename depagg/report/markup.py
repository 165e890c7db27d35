"""Tables of text as Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Sequence

from tabulate import tabulate

Rows = Sequence[Sequence[str]]

# An underscore between two letters or digits is no emphasis.
_MARKDOWN = re.compile(r"[\\|<*`\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")
# tabulate leaves these. At the start of a row, [ and * would belong to the \\ before it.
_LATEX = str.maketrans(
    {char: f"{{{char}}}" for char in "[]*"}
    | {"|": "$|$", "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "α": r"$\alpha$"}
)


def markdown_table(header: Sequence[str], rows: Rows, numeric: Sequence[bool]) -> str:
    header, *rows = ([_MARKDOWN.sub(r"\\\g<0>", cell) for cell in row] for row in (header, *rows))
    return _laid_out(header, rows, numeric, "pipe")


def latex_table(header: Sequence[str], rows: Rows, numeric: Sequence[bool]) -> str:
    """A `tabular`, for the package booktabs."""
    return _laid_out(header, rows, numeric, "latex_booktabs").translate(_LATEX)


def latex_text(text: str) -> str:
    return latex_table([], [[text]], [False]).split("\n")[2].removesuffix(r"\\").strip()


def _laid_out(header: Sequence[str], rows: Rows, numeric: Sequence[bool], style: str) -> str:
    sides = ["right" if is_numeric else "left" for is_numeric in numeric]
    return tabulate(rows, header, style, disable_numparse=True, colalign=sides if rows else None)
