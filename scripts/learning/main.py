"""Annotate the first words of each panel's text, and score its second half.

`make learning PANELS=DIR EXTRAS=DIR`, after `make folds`.
"""

import csv
import json
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import click

from scripts.learning.tables import TABLES, Row, Setting
from scripts.learning.texts import POOR, Text
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Panel, ResultTable, plot, publish
from scripts.side_by_side import run_panels
from scripts.training.folds import SEALED, language

_GROUPS = {
    "the six poor": lambda panel: panel.endswith(POOR),
    "sealed": lambda panel: language(panel) in SEALED,
    "not sealed": lambda panel: language(panel) not in SEALED,
    "all": lambda panel: True,
}
_LINES = {
    "depagg with --builtin": ("builtin-curve", "learner"),
    "depagg with --encoder": ("encoder-curve", "learner"),
    "depagg": ("curve", "learner"),
    "UDPipe 1": ("curve", "UDPipe"),
    "best parser": ("curve", "best parser"),
}


def measure(
    name: str,
    panel: PanelFiles,
    root: Path,
    setting: Setting,
    wanted: Mapping[str, Mapping[str, Path]],
) -> None:
    """Save a panel's rows. `wanted` has, for each panel, the file of each table that it lacks."""
    text_of = cache(partial(Text.of, name, panel, root))
    for table, path in wanted[name].items():
        text = text_of(TABLES[table].subset)
        rows = [{"panel": name, **row} for row in TABLES[table].rows(text, setting)]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(rows))


def summary(name: str, rows: Sequence[Row]) -> ResultTable:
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
    return ResultTable(f"learning-{name}", TABLES[name].rows.__doc__, header, lines, decimals=3)


def mean_curve(rows: Sequence[Row], key: str) -> dict[int, float]:
    """Return the mean of a column of the rows, by the number of words annotated."""
    halves = [int(row["annotated"]) for row in rows if row["words"] == "half"]
    by_size = defaultdict(list)
    for row in rows:
        size = sum(halves) // len(halves) if row["words"] == "half" else int(row["words"])
        by_size[size].append(float(row[key]))
        if key != "UDPipe":
            unlearnt = row.get("untuned", row["merge"])
            by_size[0].append(float(unlearnt if key == "learner" else row[key]))
    return {size: statistics.fmean(by_size[size]) for size in sorted(by_size)}


def draw(out: Path) -> None:
    """Plot the poor panels' mean LAS against the words annotated, from the tables in a folder."""
    series = {}
    for title, (table, key) in _LINES.items():
        if (path := out / f"learning-{table}-panels.csv").is_file():
            lines = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
            rows = [row for row in lines if row["panel"].endswith(POOR) and row[key]]
            series[title] = mean_curve(rows, key)
    if any(series.values()):
        title = "Languages that the parsers hardly know"
        plot("learning", [Panel(title, series)], "words annotated", "mean LAS on other words", out)


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option(
    "--extras", type=click.Path(exists=True, path_type=Path), help="With later/, treebanks/."
)
@click.option("--encoder", metavar="NAME", help="Also measure with this encoder.")
@click.option("--builtin", is_flag=True, help="Also measure with the built-in parser.")
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True, default=[*TABLES])
@click.option("--only", metavar="TEXT", multiple=True, help="In the panels' paths.")
@click.option("--udpipe", is_flag=True, help="Train UDPipe again, not reuse the manual's figures.")
@click.option("--resume", is_flag=True, help="Keep the rows that an earlier run finished.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels, tables, only, resume, jobs, out, **setting) -> None:
    found = {x.name: x for x in find_panels(panels) if any(text in x.name for text in only or [""])}
    if not found:
        raise click.ClickException("no panel found. Give PANELS=DIR.")
    parts = {
        (table, name): out / "learning-parts" / table / f"{name}.json"
        for table in tables
        for name in found
        if only or name.endswith(TABLES[table].panels)
    }
    wanted = defaultdict(dict)
    for (table, name), path in parts.items():
        if not resume:
            path.unlink(missing_ok=True)
        if not path.is_file():
            wanted[name][table] = path
    if wanted:
        work = partial(measure, root=panels, setting=Setting(**setting), wanted=wanted)
        run_panels(work, {name: found[name] for name in wanted}, jobs)
    for name in tables:
        paths = [path for (table, _), path in parts.items() if table == name]
        if rows := [row for path in paths for row in json.loads(path.read_text())]:
            cells = [list(row.values()) for row in rows]
            publish(
                ResultTable(f"learning-{name}-panels", name, list(rows[0]), cells, decimals=3), out
            )
            publish(summary(name, rows), out)
    draw(out)


if __name__ == "__main__":
    main()
