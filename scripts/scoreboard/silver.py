"""Silver data: the accuracy of what each filter keeps, against the share of the words kept.

`make silver PANELS=DIR`. With `--udpipe N`, what UDPipe 1 learns from each kind of silver data.
"""

import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np

import depagg
from depagg.arrays import Bools, Floats, sums
from depagg.conll.table import Table
from scripts import udpipe
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Cell, Panel, ResultTable, plot, publish
from scripts.scoreboard.subsets import SPREAD5, Row, read_reference, subsets_of
from scripts.scoreboard.truth import Marked, marked, read_whole
from scripts.side_by_side import run_panels
from scripts.training.folds import out_of_fold

SHARES_KEPT = (10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
BY_WORD, BY_SENTENCE = "--min-word-confidence", "--min-confidence"
EXPECTED = "expected, by word"
SOURCES = "best parser", "whole merge", "its surer half", "every other sentence"
BEST, WHOLE, SURER, ANY_HALF = SOURCES

Reference = Mapping[tuple[str, str], Row]


def kept_mean(values: Floats, confidence: Floats) -> dict[int, float]:
    """Return the mean value on each share of the words, taking the surest first."""
    ranked = values[np.argsort(-confidence, kind="stable")]
    return {n: float(ranked[: max(len(ranked) * n // 100, 1)].mean()) for n in SHARES_KEPT}


@dataclass(frozen=True)
class Silver:
    """A merge of some of a panel's parsers, marked against the gold."""

    gold: Table
    best_parser: Path
    text: str
    merge: Marked
    by_word: Floats  # (N,) confidences
    by_sentence: Floats  # (N,) that of each word's sentence


def silver_of(name: str, panel: PanelFiles, reference: Reference, kind: str) -> Silver | None:
    """Merge a subset of the parsers, out of fold. Return None if the panel has no such subset."""
    gold = read_whole(panel.gold)
    parsers = {path: marked(gold, path).las(gold) for path in panel.systems}
    subsets = {each.kind: each.systems for each in subsets_of(name, parsers, reference, 0)}
    if kind not in subsets:
        return None
    with out_of_fold(name):
        result = depagg.merge(subsets[kind], skip_invalid=True)
    merge = marked(gold, result.text)
    by_word = np.array([word["confidence"] for word in result.words])
    sentence, size = merge.parse.word_sentence, np.diff(merge.parse.sentences)
    by_sentence = (sums(sentence, by_word, len(size)) / size)[sentence]
    best = max(subsets[kind], key=parsers.__getitem__)
    return Silver(gold, best, result.text, merge, by_word, by_sentence)


def measure(
    name: str, panel: PanelFiles, reference: Reference, kind: str
) -> dict[str, dict[int, float]]:
    """Return each filter's LAS at each share of words kept; nothing if there is no such subset."""
    if not (silver := silver_of(name, panel, reference, kind)):
        return {}
    right = 100.0 * silver.merge.right
    return {
        BY_WORD: kept_mean(right, silver.by_word),
        EXPECTED: kept_mean(100 * silver.by_word, silver.by_word),
        BY_SENTENCE: kept_mean(right, silver.by_sentence),
    }


def halves(silver: Silver, gold_text: str) -> tuple[dict[str, str], str]:
    """Return each training text, all from the text's first half, and the gold of the second."""
    gold, merge = silver.gold, silver.merge
    n_first = int(gold.word_sentence[gold.n_words // 2])

    def in_first_half(parse: Marked) -> Bools:
        last_word = np.maximum.reduceat(parse.gold_word, parse.parse.sentences[:-1])
        return np.maximum.accumulate(last_word) < gold.sentences[n_first]

    first = in_first_half(merge)
    threshold = np.median(silver.by_sentence[first[merge.parse.word_sentence]])
    is_sure = silver.by_sentence[merge.parse.sentences[:-1]] >= threshold
    best_text = _as_udpipe_demands(silver.best_parser.read_text(encoding="utf-8"))
    training = {
        BEST: _sentences(best_text, in_first_half(marked(gold, best_text))),
        WHOLE: _sentences(silver.text, first),
        SURER: _sentences(silver.text, first & is_sure),
        # As much text as the filter keeps, to tell the loss of text from the choice of it.
        ANY_HALF: _sentences(silver.text, first & (np.arange(len(first)) % 2 == 0)),
    }
    return training, _sentences(gold_text, np.arange(len(gold.sentences) - 1) >= n_first)


def _as_udpipe_demands(text: str) -> str:
    """Fill a parser's empty cells, and give `root` to the roots and to no other word."""
    text = re.sub(r"\t(?=\t|$)", "\t_", text, flags=re.MULTILINE)
    cells = r"^(\d+\t(?:[^\t]*\t){5})"
    text = re.sub(cells + r"([1-9]\d*)\troot\b", r"\1\2\tdep", text, flags=re.MULTILINE)
    return re.sub(cells + r"0\t[^\t]*", r"\g<1>0\troot", text, flags=re.MULTILINE)


def _sentences(text: str, kept: Bools) -> str:
    blocks = text.strip().split("\n\n")
    return "".join(f"{block}\n\n" for block, keep in zip(blocks, kept, strict=True) if keep)


def downstream(
    name: str, panel: PanelFiles, reference: Reference, kind: str, iterations: int
) -> dict[str, float]:
    """Return the LAS of UDPipe after each training text, on the gold's words of the other half."""
    if not (silver := silver_of(name, panel, reference, kind)):
        return {}
    training, test = halves(silver, panel.gold.read_text(encoding="utf-8"))
    gold, scores = read_whole(test), {}
    for source, text in training.items():
        model = udpipe.train(text, iterations, iterations)
        scores[source] = marked(gold, udpipe.parse_words(model, test)).las(gold)
    return scores


def publish_curves(runs: Sequence[dict[str, dict[int, float]]], kind: str, out: Path) -> None:
    means = {
        column: {n: statistics.fmean(run[column][n] for run in runs) for n in SHARES_KEPT}
        for column in runs[0]
    }
    rows: list[list[Cell]] = [[n, *(each[n] for each in means.values())] for n in SHARES_KEPT]
    title = f"LAS of the kept words: {kind}, mean of {len(runs)} panels"
    publish(ResultTable("silver", title, ["words kept %", *means], rows), out)
    curves = Panel(title, {column: means[column] for column in (BY_WORD, BY_SENTENCE)})
    plot("silver", [curves], "words kept, %", "LAS", out)


def publish_downstream(
    runs: Mapping[str, dict[str, float]], kind: str, iterations: int, out: Path
) -> None:
    rows: list[list[Cell]] = [[name, *(run[x] for x in SOURCES)] for name, run in runs.items()]
    rows.append(["mean", *(statistics.fmean(run[x] for run in runs.values()) for x in SOURCES)])
    title = f"LAS of UDPipe 1 after training on silver data: {kind}"
    note = f"One run of {iterations} iterations on half of each text, scored on the other half."
    publish(ResultTable("silver-downstream", title, ["panel", *SOURCES], rows, [note]), out)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--only", metavar="REGEX", default="", help="Only panels with this in their path.")
@click.option("--subset", "kind", default=SPREAD5)
@click.option("--udpipe", "iterations", type=click.IntRange(1), help="Train for N iterations.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, only: str, kind: str, iterations: int | None, jobs: int, out: Path) -> None:
    found = {panel.name: panel for panel in find_panels(panels) if re.search(only, panel.name)}
    task = partial(downstream, iterations=iterations) if iterations else measure
    work = partial(task, reference=read_reference(panels), kind=kind)
    if not (runs := {name: run for name, run in run_panels(work, found, jobs).items() if run}):
        raise click.ClickException("no panel has this subset. Give PANELS=DIR.")
    if iterations:
        publish_downstream(runs, kind, iterations, out)
    else:
        publish_curves(list(runs.values()), kind, out)


if __name__ == "__main__":
    main()
