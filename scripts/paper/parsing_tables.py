"""Turn the runs of the parsing experiment into tables and plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from scripts.paper.languages import TREEBANKS
from scripts.paper.parsing_runs import (
    BEST,
    PAPER,
    TYPINGS,
    VOTE,
    LanguageRun,
    Protocol,
    Trial,
)
from scripts.reporting import Cell, Estimate, Panel, ResultTable, plot, publish

# Read off the paper's plot.
PAPER_SIZES = (3, 4, 5, 6, 7, 8, 10, 14, 18, 23)
PAPER_FIGURES = {
    name: dict(zip(PAPER_SIZES, figures, strict=True))
    for name, figures in {
        BEST: (80.34, 80.34, 80.56, 80.34, 80.77, 81.74, 81.74, 80.83, 81.74, 81.74),
        VOTE: (78.88, 80.57, 81.36, 81.52, 81.87, 82.12, 82.56, 82.77, 82.93, 83.09),
        PAPER: (79.91, 81.15, 81.80, 81.95, 82.21, 82.48, 82.90, 82.97, 83.17, 83.23),
    }.items()
}
SIGNIFICANT = 0.05

Runs = Mapping[str, LanguageRun]


@dataclass(frozen=True)
class Dataset:
    name: str  # starts its files' names
    title: str
    scorer: str
    draws: int  # by default
    paper_note: str  # how the paper's figures relate to these
    paper_legend: str


def publish_all(data: Dataset, protocol: Protocol, runs: Runs, out: Path) -> None:
    for table in (language_table, language_significance, size_table, size_significance):
        publish(table(data, protocol, runs), out)

    def gains(names: Sequence[str], baseline: str) -> list[Panel]:
        series = {
            name: {key: run.whole.las[name] - run.whole.las[baseline] for key, run in runs.items()}
            for name in names
        }
        return [Panel(f"{data.title}: all parsers", series)]

    # Each baseline is drawn too, which keeps zero on the axis.
    over_vote = gains([BEST, VOTE, PAPER, *protocol.own_methods], VOTE)
    over_untyped = gains([PAPER, *TYPINGS], PAPER)
    plot(f"{data.name}-by-language", over_vote, "", "LAS over the vote", out)
    plot(f"{data.name}-typings", over_untyped, "", "LAS over the paper's untyped model", out)
    means = {
        name: {size: _mean(_trials(runs, size), name) for size in protocol.sizes}
        for name in (BEST, VOTE, PAPER, *protocol.own_methods)
    }
    reference = {
        name: {size: las for size, las in figures.items() if size in protocol.sizes}
        for name, figures in PAPER_FIGURES.items()
    }
    panel = Panel(f"{data.title}: mean of {len(runs)} of the ten languages", means, reference)
    plot(f"{data.name}-by-k", [panel], "parsers (K)", "LAS", out, data.paper_legend)


def language_table(data: Dataset, protocol: Protocol, runs: Runs) -> ResultTable:
    names = [BEST, *protocol.merges]
    rows: list[list[Cell]] = [
        [language, run.panel, run.words, run.whole.parsers, *_figures([run.whole], names)]
        for language, run in runs.items()
    ]
    rows.append(["mean", None, None, None, *_figures([run.whole for run in runs.values()], names)])
    notes = [
        _method_note(protocol),
        f"The columns from {TYPINGS[0]} to {TYPINGS[-1]} are the paper's model with those --types.",
        *_missing_notes(runs),
        *(f"Left out of {run.panel}: {file}." for run in runs.values() for file in run.left_out),
    ]
    header = ["language", "panel", "words", "parsers", "candidates per word", *names]
    return ResultTable(
        f"{data.name}-by-language", f"{data.title}: all parsers", header, rows, notes
    )


def language_significance(data: Dataset, protocol: Protocol, runs: Runs) -> ResultTable:
    names = [name for name in protocol.merges if name != VOTE]
    rows: list[list[Cell]] = [
        [language, *(run.whole.p_values[name] for name in names)] for language, run in runs.items()
    ]
    note = (
        f"The paired test of `depagg eval` (seed {protocol.seed}), not corrected for the number of "
        "comparisons. A small p-value may be a loss as well as a gain."
    )
    name, title = f"{data.name}-by-language-significance", f"{data.title}: p against the vote"
    return ResultTable(name, title, ["language", *names], rows, [note], decimals=4)


def size_table(data: Dataset, protocol: Protocol, runs: Runs) -> ResultTable:
    names = [BEST, *protocol.merges_by_size]
    compared = [PAPER, *protocol.own_methods]
    rows: list[list[Cell]] = []
    for size in protocol.sizes:
        gains = [_gain(runs, size, name) for name in compared]
        rows.append([size, "here", *_figures(_trials(runs, size), names), *gains])
        if size in PAPER_SIZES:
            paper = {name: figures[size] for name, figures in PAPER_FIGURES.items()}
            gap = paper[PAPER] - paper[VOTE]
            rows.append(
                [size, "paper", None, *map(paper.get, names), gap, *[None] * len(compared[1:])]
            )
    sampling = (
        "Parsers are sorted by LAS and cut into K buckets, and one is drawn from each; a language "
        f"with fewer than K gives all it has. Draws for each language and K: {protocol.draws} "
        f"(seed {protocol.seed}). Figures are means over languages and draws, and ± is the "
        "standard error over languages."
    )
    notes = [_method_note(protocol), sampling, data.paper_note, *_missing_notes(runs)]
    header = [
        "K",
        "source",
        "candidates per word",
        *names,
        *(f"{name} − vote" for name in compared),
    ]
    return ResultTable(f"{data.name}-by-k", f"{data.title}: K parsers", header, rows, notes)


def size_significance(data: Dataset, protocol: Protocol, runs: Runs) -> ResultTable:
    names = [name for name in protocol.merges_by_size if name != VOTE]
    rows: list[list[Cell]] = []
    for size in protocol.sizes:
        trials = _trials(runs, size)
        counts = [count for name in names for count in _wins_and_losses(trials, name)]
        rows.append([size, len(trials), *counts])
    header = ["K", "panels", *(f"{name} {side}" for name in names for side in ("above", "below"))]
    note = f"How many of the drawn panels are above or below the vote at p < {SIGNIFICANT}."
    title = f"{data.title}: significant gaps to the vote"
    return ResultTable(f"{data.name}-by-k-significance", title, header, rows, [note])


def _trials(runs: Runs, size: int) -> list[Trial]:
    return [trial for run in runs.values() for trial in run.by_size[size]]


def _mean(trials: Sequence[Trial], name: str) -> float:
    return fmean(trial.las[name] for trial in trials)


def _figures(trials: Sequence[Trial], names: Sequence[str]) -> list[float]:
    return [fmean(trial.candidates for trial in trials), *(_mean(trials, name) for name in names)]


def _gain(runs: Runs, size: int, name: str) -> Estimate:
    """One sample a language, since draws from one language are not independent."""
    by_language = (run.by_size[size] for run in runs.values())
    return Estimate.of(_mean(trials, name) - _mean(trials, VOTE) for trials in by_language)


def _wins_and_losses(trials: Sequence[Trial], name: str) -> tuple[int, int]:
    clear = [trial for trial in trials if trial.p_values[name] < SIGNIFICANT]
    wins = sum(trial.las[name] > trial.las[VOTE] for trial in clear)
    return wins, len(clear) - wins


def _method_note(protocol: Protocol) -> str:
    trained = (
        "trained, the default, does too, with weights that never saw the language."
        if protocol.has_folds
        else "trained is left out: `make folds` makes the weights that a fair figure needs."
    )
    return (
        f"LAS by the {protocol.scorer} scorer. The best parser is picked with the gold. The vote "
        f"and the paper's model choose word by word; families builds trees. The method {trained}"
    )


def _missing_notes(runs: Runs) -> list[str]:
    missing = [language for language in TREEBANKS if language not in runs]
    return [f"Languages skipped: {', '.join(missing)}."] if missing else []
