"""Silver data: the accuracy of what each filter keeps, against the share of the words kept.

`make silver PANELS=DIR`.
"""

import statistics
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import click
import numpy as np

import depagg
from depagg.arrays import Floats, sums
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Cell, Panel, Table, plot, publish
from scripts.scoreboard.subsets import SPREAD5, Row, read_reference, subsets_of
from scripts.scoreboard.truth import marked, read_whole
from scripts.side_by_side import run_panels
from scripts.training.folds import out_of_fold

SHARES_KEPT = (10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
BY_WORD, BY_SENTENCE = "--min-word-confidence", "--min-confidence"
EXPECTED = "expected, by word"


def kept_mean(values: Floats, confidence: Floats) -> dict[int, float]:
    """The mean value on each share of the words, taking the surest first."""
    ranked = values[np.argsort(-confidence, kind="stable")]
    return {n: float(ranked[: max(len(ranked) * n // 100, 1)].mean()) for n in SHARES_KEPT}


def measure(
    name: str, panel: PanelFiles, reference: Mapping[tuple[str, str], Row], kind: str
) -> dict[str, dict[int, float]]:
    """Empty if the panel has no such subset."""
    gold = read_whole(panel.gold)
    parsers = {path: marked(gold, path).las(gold) for path in panel.systems}
    subsets = {each.kind: each.systems for each in subsets_of(name, parsers, reference, 0)}
    if kind not in subsets:
        return {}
    with out_of_fold(name):
        result = depagg.merge(subsets[kind], skip_invalid=True)
    merge = marked(gold, result.text)
    by_word = np.array([word["confidence"] for word in result.words])
    sentence, size = merge.parse.word_sentence, np.diff(merge.parse.sentences)
    by_sentence = (sums(sentence, by_word, len(size)) / size)[sentence]
    return {
        BY_WORD: kept_mean(100.0 * merge.right, by_word),
        EXPECTED: kept_mean(100 * by_word, by_word),
        BY_SENTENCE: kept_mean(100.0 * merge.right, by_sentence),
    }


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--only", metavar="TEXT", default="", help="Only panels with this in their path.")
@click.option("--subset", "kind", default=SPREAD5)
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, only: str, kind: str, jobs: int, out: Path) -> None:
    found = {panel.name: panel for panel in find_panels(panels) if only in panel.name}
    work = partial(measure, reference=read_reference(panels), kind=kind)
    if not (runs := list(filter(None, run_panels(work, found, jobs).values()))):
        raise click.ClickException("no panel has this subset. Give PANELS=DIR.")
    means = {
        column: {n: statistics.fmean(run[column][n] for run in runs) for n in SHARES_KEPT}
        for column in runs[0]
    }
    rows: list[list[Cell]] = [[n, *(each[n] for each in means.values())] for n in SHARES_KEPT]
    title = f"LAS of the kept words: {kind}, mean of {len(runs)} panels"
    publish(Table("silver", title, ["words kept %", *means], rows), out)
    curves = Panel(title, {column: means[column] for column in (BY_WORD, BY_SENTENCE)})
    plot("silver", [curves], "words kept, %", "LAS", out)


if __name__ == "__main__":
    main()
