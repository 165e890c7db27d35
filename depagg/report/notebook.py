"""A result in a notebook: what the command would show on a terminal, as HTML."""

from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from rich.console import Console
from rich.table import Table

from depagg.errors import printable
from depagg.report.checking import show_suspects
from depagg.report.ranking import show_ranking
from depagg.report.summary import show_fit, show_merge
from depagg.report.tables import Report, show_scores
from depagg.report.workers import show_workers

_SHOWN_BY: dict[str, Callable[[Console, Report], None]] = {
    "aggregate": show_workers,
    "check": show_suspects,
    "eval": show_scores,
    "fit": show_fit,
    "merge": show_merge,
    "rank": show_ranking,
}
_UNWRAPPED_WIDTH = 100_000
# Notebooks read the text between dollar signs as mathematics, but not inside these classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


class _HtmlConsole(Console):
    def __init__(self) -> None:
        super().__init__(width=_UNWRAPPED_WIDTH)
        self.html: list[str] = []

    def print(self, *objects: Any, **_: Any) -> None:
        for each in objects:
            if isinstance(each, Table):
                self.html.append(_table(each))
            elif str(each):
                self.html.append(f"<p>{escape(str(each))}</p>")


def as_html(command: str, report: Report) -> str:
    out = _HtmlConsole()
    _SHOWN_BY[command](out, report)
    out.print(*(f"Warning: {printable(warning)}" for warning in report["warnings"]))
    return "\n".join([f'<div class="{_NO_MATH}">', *out.html, "</div>"])


def _table(table: Table) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        written = (
            f'<{tag} style="text-align: {column.justify}">{escape(str(cell))}</{tag}>'
            for column, cell in zip(table.columns, cells, strict=True)
        )
        return f"<tr>{''.join(written)}</tr>"

    header = row("th", (column.header for column in table.columns))
    body = (row("td", cells) for cells in zip(*(c.cells for c in table.columns), strict=True))
    return f"<table><thead>{header}</thead><tbody>{''.join(body)}</tbody></table>"
