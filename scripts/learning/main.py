"""Annotate the first words of each panel's text, and score its second half.

`make learning PANELS=DIR EXTRAS=DIR`, after `make folds` and `make say`.
"""

import csv
import statistics
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from scripts.learning.tables import TABLES, Row, Setting
from scripts.learning.texts import POOR, Text
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Panel, Table, plot, publish
from scripts.side_by_side import run_panels
from scripts.training.folds import SEALED, language

_GROUPS = {
    "the six poor": lambda panel: panel.endswith(POOR),
    "sealed": lambda panel: language(panel) in SEALED,
    "not sealed": lambda panel: language(panel) not in SEALED,
    "all": lambda panel: True,
}
_LINES = {
    "depagg with --encoder": ("encoder-curve", "learner"),
    "depagg": ("curve", "learner"),
    "UDPipe 1": ("curve", "UDPipe"),
    "best parser": ("curve", "best parser"),
}


def measure(
    name: str, panel: PanelFiles, root: Path, setting: Setting, tables: Sequence[str]
) -> dict[str, list[Row]]:
    text = Text.of(name, panel, root)
    rows = {table: list(TABLES[table](text, setting)) for table in tables}
    return {table: [{"panel": name, **row} for row in own] for table, own in rows.items()}


def summary(name: str, rows: Sequence[Row]) -> Table:
    """Return the mean of each figure for each group of panels and size, and the least gain."""
    figures = [key for key in rows[0] if key not in ("panel", "words")]
    gain = next(key for key in figures if key.startswith(("gain", "fewer")))
    lines = []
    for group, holds in _GROUPS.items():
        for size in dict.fromkeys(row["words"] for row in rows):
            if own := [row for row in rows if row["words"] == size and holds(row["panel"])]:
                values = ([row[key] for row in own] for key in figures)
                means = [None if None in each else statistics.fmean(each) for each in values]
                lines.append([group, size, len(own), *means, min(row[gain] for row in own)])
    header = ["panels", "words", "number", *figures, f"least {gain}"]
    return Table(f"learning-{name}", TABLES[name].__doc__, header, lines, decimals=3)


def draw(out: Path) -> None:
    """Plot the poor panels' mean LAS against the words annotated, from the tables in a folder."""
    series = {}
    for title, (table, key) in _LINES.items():
        if (path := out / f"learning-{table}-panels.csv").is_file():
            lines = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
            rows = [row for row in lines if row["panel"].endswith(POOR) and row[key]]
            points = [
                (0, row["merge" if key == "learner" else key]) for row in rows if key != "UDPipe"
            ]
            halves = [int(row["annotated"]) for row in rows if row["words"] == "half"]
            points += [
                (
                    sum(halves) // len(halves) if row["words"] == "half" else int(row["words"]),
                    row[key],
                )
                for row in rows
            ]
            sizes = sorted({x for x, _ in points})
            series[title] = {
                n: statistics.fmean(float(y) for x, y in points if x == n) for n in sizes
            }
    if any(series.values()):
        title = "Languages that the parsers hardly know"
        plot("learning", [Panel(title, series)], "words annotated", "mean LAS on other words", out)


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option(
    "--extras", type=click.Path(exists=True, path_type=Path), help="With later/, treebanks/."
)
@click.option(
    "--release", type=click.Path(exists=True, path_type=Path), help="A checkout of 0.2.0."
)
@click.option("--encoder", metavar="NAME", help="Also measure with this encoder.")
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True, default=[*TABLES])
@click.option("--only", metavar="TEXT", multiple=True, default=[""], help="In the panels' paths.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, tables: Sequence[str], only: Sequence[str], jobs: int, **setting) -> None:
    found = {each.name: each for each in find_panels(panels) if any(x in each.name for x in only)}
    if not found:
        raise click.ClickException("no panel found. Give PANELS=DIR.")
    work = partial(measure, root=panels, setting=Setting(**setting), tables=tables)
    by_panel, out = run_panels(work, found, jobs).values(), setting["out"]
    for name in tables:
        if rows := [row for own in by_panel for row in own[name]]:
            cells = [list(row.values()) for row in rows]
            publish(Table(f"learning-{name}-panels", name, list(rows[0]), cells, decimals=3), out)
            publish(summary(name, rows), out)
    draw(out)


if __name__ == "__main__":
    main()
