"""Print an experiment's tables, and write them as Markdown, CSV and LaTeX with plots."""

import csv
import math
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import rich.box
import rich.console
import rich.table

from depagg.report.parts import latex_table, latex_text, markdown_table

RESULTS = Path("results")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "osD^vP*X"


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error."""

    mean: float
    error: float

    @classmethod
    def of(cls, samples: Iterable[float]) -> "Estimate":
        values = [float(sample) for sample in samples]
        spread = statistics.stdev(values) if len(values) > 1 else 0.0
        return cls(statistics.fmean(values), spread / math.sqrt(len(values)))


Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class ResultTable:
    name: str  # of its files
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    decimals: int = 2

    def text(self, cell: Cell) -> str:
        if isinstance(cell, Estimate):
            return f"{self.text(cell.mean)} ± {self.text(cell.error)}"
        if isinstance(cell, float):
            return f"{cell:.{self.decimals}f}"
        return "" if cell is None else str(cell)

    def texts(self) -> list[list[str]]:
        return [[self.text(cell) for cell in row] for row in self.rows]

    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(not isinstance(row[at], str | None) for row in self.rows) for at in columns]


def publish(table: ResultTable, folder: Path = RESULTS) -> None:
    """Print the table, and write NAME.md, NAME.csv and NAME.tex."""
    _print(table)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{table.name}.md").write_text(_markdown(table), encoding="utf-8")
    (folder / f"{table.name}.tex").write_text(_latex(table), encoding="utf-8")
    with open(folder / f"{table.name}.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(_csv_rows(table))


def _print(table: ResultTable) -> None:
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False)
    for title, numeric in zip(table.header, table.numeric(), strict=True):
        shown.add_column(title, justify="right" if numeric else "left")
    for row in table.texts():
        shown.add_row(*row)
    # Wider than any table: a narrow terminal may wrap lines, but no figure is cut short.
    console = rich.console.Console(markup=False, emoji=False, highlight=False, width=400)
    console.print(table.title, style="bold")
    console.print(shown)
    console.print(*table.notes, "", sep="\n", soft_wrap=True)


def _markdown(table: ResultTable) -> str:
    body = markdown_table(table.header, table.texts(), table.numeric())
    return "\n\n".join([f"**{table.title}**", body, *table.notes]) + "\n"


def _latex(table: ResultTable) -> str:
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    lines = [r"% Needs \usepackage{booktabs}.", r"\begin{table*}", r"\centering\small"]
    lines.append(latex_table(table.header, table.texts(), table.numeric()))
    return "\n".join([*lines, rf"\caption{{{caption}}}", r"\end{table*}", ""])


def _csv_rows(table: ResultTable) -> list[list[str]]:
    """Standard errors get columns of their own, so that every figure is a number."""
    rows: list[list[str]] = [[] for _ in range(len(table.rows) + 1)]
    for title, *cells in zip(table.header, *table.rows, strict=True):
        columns = [[title, *(cell.mean if isinstance(cell, Estimate) else cell for cell in cells)]]
        if any(isinstance(cell, Estimate) for cell in cells):
            errors = [cell.error if isinstance(cell, Estimate) else None for cell in cells]
            columns.append([f"{title} (standard error)", *errors])
        for column in columns:
            for row, cell in zip(rows, column, strict=True):
                formula = isinstance(cell, str) and re.match(r"[=@]|[+-](?![\d.]+%?$)", cell)
                row.append(f"'{cell}" if formula else table.text(cell))
    return rows


# A series maps each x (a number, or the name of a group) to a value.
Series = Mapping[int, float | Estimate] | Mapping[str, float | Estimate]


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Numbers on x are joined by lines; names get points side by side."""

    title: str
    series: Mapping[str, Series]
    # Published figures, drawn hollow in the colour of the series that has the same name.
    reference: Mapping[str, Series] = field(default_factory=dict)


def plot(
    name: str,
    panels: Sequence[Panel],
    x_label: str,
    y_label: str,
    folder: Path = RESULTS,
    reference_label: str = "the paper's figures",
) -> None:
    """Write NAME.png, with the panels side by side on one scale and one legend."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator

    size = max(8, 5.5 * len(panels)), 5
    figure = Figure(figsize=size, layout="constrained")
    names = list(dict.fromkeys(key for each in panels for key in (*each.series, *each.reference)))
    styles = {
        key: {"color": colour, "marker": marker}
        for key, colour, marker in zip(names, cycle(_COLOURS), cycle(_MARKERS))
    }
    hollow = {"linestyle": "none", "markerfacecolor": "none", "markersize": 9}
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel in zip(grid, panels, strict=True):
        keys = dict.fromkeys(x for series in panel.series.values() for x in series)
        groups = [x for x in keys if isinstance(x, str)]
        solid = {"markersize": 6, "linestyle": "none"} if groups else {"markersize": 4}
        for drawn, look in ((panel.series, solid), (panel.reference, hollow)):
            for key, series in drawn.items():
                shift = 0.7 * ((names.index(key) + 0.5) / len(names) - 0.5)
                xs = [groups.index(x) + shift if isinstance(x, str) else x for x in series]
                points = [y if isinstance(y, Estimate) else Estimate(y, 0) for y in series.values()]
                errors = [y.error for y in points] if any(y.error for y in points) else None
                axes.errorbar(xs, [y.mean for y in points], errors, **styles[key], **look)
        if groups:
            axes.set_xticks(range(len(groups)), groups, rotation=25, ha="right")
            for at in range(1, len(groups), 2):
                axes.axvspan(at - 0.5, at + 0.5, color="#f2f2f2", zorder=0)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(title=panel.title, xlabel=x_label)
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].set_ylabel(y_label)
    handles = [Line2D([], [], label=key, **style) for key, style in styles.items()]
    if any(panel.reference for panel in panels):
        handles.append(Line2D([], [], color="grey", marker="o", label=reference_label, **hollow))
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=110)
