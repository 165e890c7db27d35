"""The scoreboard's tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, pstdev

from scripts.reporting import Cell, ResultTable, publish
from scripts.scoreboard.runs import CHECKED_WORDS, DEFAULT, FAMILIES, Run
from scripts.scoreboard.subsets import ONE, SUBSETS, TOP3, WEAK
from scripts.training.folds import SEALED, language

_GOOD_LAS = 80
_COLUMNS = {
    "words": "Words",
    "sentences": "Sentences",
    "upos": "UPOS",
    "ufeats": "UFeats",
    "lemmas": "Lemmas",
}
_BOTH = (FAMILIES, DEFAULT)


def publish_all(runs: Sequence[Run], folder: Path) -> None:
    alone = [run for run in runs if run.subset.kind == ONE]
    runs = [run for run in runs if run.subset.kind != ONE]
    sealed = [run for run in runs if language(run.panel) in SEALED]
    for table in (
        _by_panel(runs),
        _summary(runs, "scoreboard", "LAS"),
        _summary(sealed, "scoreboard-sealed", "LAS on the languages that guided no choice"),
        _other_columns(runs),
        _confidence(runs, alone),
        _verdicts(runs),
        _gambles(runs),
        _ranking(runs),
        _weak_parser(runs),
    ):
        if table.rows:
            publish(table, folder)


def _groups(runs: Sequence[Run]) -> Iterator[tuple[str, list[Run]]]:
    for kind in SUBSETS:
        if kind != WEAK and (own := [run for run in runs if run.subset.kind == kind]):
            yield kind, own


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def _ahead(gaps: Sequence[float]) -> str:
    return f"{sum(round(gap, 2) > 0 for gap in gaps)} of {len(gaps)}"


def _by_panel(runs: Sequence[Run]) -> ResultTable:
    names = list(runs[0].merges) if runs else []
    rows: list[list[Cell]] = [
        [run.subset.kind, run.panel, len(run.parsers), run.best()]
        + [run.merges[name].las for name in names]
        for run in sorted(runs, key=lambda run: SUBSETS.index(run.subset.kind))
    ]
    header = ["subset", "panel", "parsers", "best parser", *names]
    return ResultTable("scoreboard-panels", "LAS by panel", header, rows)


def _summary(runs: Sequence[Run], name: str, title: str) -> ResultTable:
    rows: list[list[Cell]] = []
    for kind, own in _groups(runs):
        gaps = [run.gap() for run in own]
        gains = [run.gap() - run.gap(FAMILIES) for run in own]
        best = fmean(run.best() for run in own)
        spread = pstdev(gaps), _ahead(gaps), min(gaps), max(gaps)
        rows.append([kind, best, fmean(gaps), *spread, fmean(gains), min(gains)])
    header = ["subset", "best parser", "− best", "SD", "ahead", "worst", "most"]
    header += [f"− {FAMILIES}", "worst"]
    note = f"The differences are those of {DEFAULT}. The best parser is picked with the gold."
    return ResultTable(name, title, header, rows, [note])


def _other_columns(runs: Sequence[Run]) -> ResultTable:
    rows: list[list[Cell]] = []
    for kind, own in _groups(runs):
        for metric, title in _COLUMNS.items():
            if scored := [run for run in own if run.best(metric)]:
                gaps = [
                    fmean(getattr(run.merges[x], metric) - run.best(metric) for run in scored)
                    for x in _BOTH
                ]
                rows.append([kind, title, fmean(run.best(metric) for run in scored), *gaps])
    header = ["subset", "column", "best parser", *(f"{x} − best" for x in _BOTH)]
    note = "The best parser is picked for each column."
    return ResultTable("scoreboard-columns", "Mean F1 of the other columns", header, rows, [note])


def _verdicts(runs: Sequence[Run]) -> ResultTable:
    rows: list[list[Cell]] = []
    for name, chosen in ("all", runs), ("sealed", [x for x in runs if language(x.panel) in SEALED]):
        merges = [run for run in chosen if run.subset.kind != WEAK]
        counts = (
            [run.is_warned for run in merges if run.gap() < -1],
            [run.is_warned for run in merges if run.gap() > 0],
            [run.winner_las is not None for run in merges],
            [x.winner_las >= x.best() - 0.5 for x in merges if x.winner_las is not None],
        )
        rows += [[name, *map(_ahead, counts)]] if merges else []
    header = ["panels", "trailing, and warned", "ahead, and warned", "named a winner", "rightly"]
    note = "Trailing is by over a point. A winner is right if it is within 0.5 of the best."
    return ResultTable("scoreboard-verdicts", "Warnings and winners", header, rows, [note])


def _gambles(runs: Sequence[Run]) -> ResultTable:
    rows: list[list[Cell]] = [
        [run.subset.kind, run.panel, run.gap(), *run.gap_when_checked.values()]
        for run in runs
        if run.gap_when_checked
    ]
    header = ["subset", "panel", "− best", *(f"after {size} words" for size in CHECKED_WORDS)]
    note = "The gold answers what the page asks. The checked words are scored too."
    return ResultTable(
        "scoreboard-gambles", "Merges that trail by over a point", header, rows, [note]
    )


def _confidence(runs: Sequence[Run], alone: Sequence[Run]) -> ResultTable:
    rows: list[list[Cell]] = []
    groups = {x: [run.merges[x] for run in runs if run.subset.kind != WEAK] for x in _BOTH}
    groups[f"{DEFAULT}, one parser"] = [run.merges[DEFAULT] for run in alone]
    for name, scores in groups.items():
        errors = [
            _mean(each.calibration.error for each in scores if (each.las > _GOOD_LAS) == wanted)
            for wanted in (True, False)
        ]
        aucs = [each.calibration.auc for each in scores if each.calibration.auc is not None]
        rows.append([name, *errors, _mean(aucs)])
    header = ["method", f"error, LAS > {_GOOD_LAS}", "error, the rest", "AUC"]
    note = "Error is the mean gap between confidence and accuracy in ten equal-count bins."
    return ResultTable("scoreboard-confidence", "Confidence", header, rows, [note], decimals=3)


def _ranking(runs: Sequence[Run]) -> ResultTable:
    rows: list[list[Cell]] = [
        [kind, *(fmean(run.best() - run.first_ranked[x] for run in own) for x in _BOTH)]
        for kind, own in _groups(runs)
    ]
    title = "Mean LAS lost by taking the parser ranked first"
    return ResultTable("scoreboard-ranking", title, ["subset", *_BOTH], rows)


def _weak_parser(runs: Sequence[Run]) -> ResultTable:
    good = {run.panel: run for run in runs if run.subset.kind == TOP3 and run.best() > _GOOD_LAS}
    pairs = [(good[r.panel], r) for r in runs if r.subset.kind == WEAK and r.panel in good]
    figures = {
        "LAS lost": [old.gap() - new.gap() for old, new in pairs],
        "move of the expected LAS": [
            abs(old.expected_las - new.expected_las) for old, new in pairs
        ],
    }
    rows: list[list[Cell]] = [[x, fmean(each), max(each)] for x, each in figures.items() if each]
    title = f"The second worst parser added to the best three, on {len(pairs)} good panels"
    return ResultTable("scoreboard-weak", title, ["", "mean", "most"], rows)
