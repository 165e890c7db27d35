"""The scoreboard's tables and its plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from scripts.reporting import Cell, Panel, Table, plot, publish
from scripts.scoreboard.runs import DEFAULT, FEW, MANY, SHARES_KEPT, VOTE, Run
from scripts.scoreboard.subsets import ALL, RANDOM, SUBSETS

_GOOD_LAS = 80
_COLUMNS = {"upos": "UPOS", "ufeats": "UFeats", "lemmas": "Lemmas"}

Group = tuple[str, list[Run]]


def publish_all(runs: Sequence[Run], folder: Path) -> None:
    for table in (
        *(_by_panel(runs, kind) for kind in SUBSETS if kind != RANDOM),
        _summary(runs),
        _other_columns(runs),
        _labelled(runs),
        _confidence(runs),
        _silver(runs),
        _ranking(runs),
        _invariance(runs),
    ):
        if table.rows:
            publish(table, folder)
    _plot_silver(runs, folder)


def _groups(runs: Sequence[Run], by_source: bool = False) -> Iterator[Group]:
    """The runs of each subset; with `by_source`, those of the commonest folder apart too."""
    sources = [run.panel.partition("/")[0] for run in runs if "/" in run.panel]
    main = max(sorted(sources), key=sources.count, default="")
    for kind in SUBSETS:
        if own := [run for run in runs if run.subset.kind == kind]:
            yield kind, own
            inside = [run for run in own if run.panel.startswith(f"{main}/")]
            if by_source and kind == ALL and 0 < len(inside) < len(own):
                yield f"{kind}, {main}", inside


def _merges(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.merges))


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _ahead(gaps: Sequence[float]) -> str:
    return f"{sum(round(gap, 2) > 0 for gap in gaps)} of {len(gaps)}"


def _by_panel(runs: Sequence[Run], kind: str) -> Table:
    own = [run for run in runs if run.subset.kind == kind]
    names = _merges(own)
    header = ["panel", "parsers", "best parser", *names, "prototype", f"{DEFAULT} − best"]
    rows: list[list[Cell]] = [
        [
            *(run.panel, len(run.parsers), run.best()),
            *(run.merges[name].las for name in names),
            *(run.subset.reference.get("prototype"), run.gap()),
        ]
        for run in own
    ]
    return Table(f"scoreboard-{kind}", f"LAS by panel: {kind}", header, rows)


def _summary(runs: Sequence[Run]) -> Table:
    names = _merges(runs)
    rows: list[list[Cell]] = []
    for name, own in _groups(runs, by_source=True):
        means = [_mean([r.merges[m].las for r in own if m in r.merges]) for m in names]
        listed = [run for run in own if "prototype" in run.subset.reference]
        over_prototype = [r.merges[DEFAULT].las - r.subset.reference["prototype"] for r in listed]
        over_vote = [run.gap() - run.gap(VOTE) for run in own if VOTE in run.merges]
        gaps = [run.gap() for run in own]
        rows.append(
            [
                *(name, fmean(run.best() for run in own), *means),
                *(fmean(gaps), _ahead(gaps), _mean(over_prototype), min(over_vote, default=None)),
            ]
        )
    header = ["parsers", "best parser", *names, "− best", "ahead", "− prototype", "worst − vote"]
    note = f"The last four columns are about {DEFAULT}. The best parser is picked with the gold."
    return Table("scoreboard", "Mean LAS", header, rows, [note])


def _other_columns(runs: Sequence[Run]) -> Table:
    rows: list[list[Cell]] = []
    scored = [run for run in runs if run.best("upos") and VOTE in run.merges]
    for name, own in _groups(scored):
        for metric, title in _COLUMNS.items():
            merged = [fmean(getattr(r.merges[m], metric) for r in own) for m in (VOTE, DEFAULT)]
            gaps = [getattr(run.merges[DEFAULT], metric) - run.best(metric) for run in own]
            rows.append([name, title, fmean(r.best(metric) for r in own), *merged, _ahead(gaps)])
    header = ["parsers", "column", "best parser", VOTE, DEFAULT, "ahead"]
    note = "The best parser is picked for each column."
    return Table("scoreboard-columns", "Mean F1 of the other columns", header, rows, [note])


def _labelled(runs: Sequence[Run]) -> Table:
    rows: list[list[Cell]] = []
    for name, own in _groups([run for run in runs if run.labelled], by_source=True):
        outcomes = {"no labels": [run.merges[DEFAULT].las for run in own]}
        outcomes |= {f"{n} sentences": [r.labelled[n].whole.las for r in own] for n in (FEW, MANY)}
        outcomes["true LAS as --weights"] = [run.with_true_weights or 0.0 for run in own]
        others = {
            f"{n} sentences": fmean(
                r.labelled[n].others - r.labelled[n].best_on_others for r in own
            )
            for n in (FEW, MANY)
        }
        for given, las in outcomes.items():
            gaps = [score - run.best() for score, run in zip(las, own, strict=True)]
            worst = min(gap - run.gap() for gap, run in zip(gaps, own, strict=True))
            rows.append([name, given, fmean(gaps), _ahead(gaps), others.get(given), worst])
    header = ["parsers", "given", "− best", "ahead", "− best, other sentences", "worst − no labels"]
    return Table("scoreboard-labelled", "Mean LAS with some gold", header, rows)


def _confidence(runs: Sequence[Run]) -> Table:
    rows: list[list[Cell]] = []
    for name, own in _groups([run for run in runs if run.merges[DEFAULT].calibration]):
        stated = [run.merges[DEFAULT].calibration for run in own]
        good = [run.merges[DEFAULT].las > _GOOD_LAS for run in own]
        errors = [
            _mean([each.error for each, g in zip(stated, good, strict=True) if g == wanted])
            for wanted in (True, False)
        ]
        corrected = [run.labelled[MANY].whole.calibration.error for run in own if run.labelled]
        aucs = [(each.auc, run.agreement_auc) for each, run in zip(stated, own, strict=True)]
        aucs = [pair for pair in aucs if None not in pair]
        rows.append(
            [
                *(name, *errors, _mean(corrected)),
                *(_mean([ours for ours, _ in aucs]), _mean([theirs for _, theirs in aucs])),
                _ahead([100 * (ours - theirs) for ours, theirs in aucs]),
            ]
        )
    header = ["parsers", f"error, LAS > {_GOOD_LAS}", "error, the rest", f"error, {MANY} labelled"]
    header += ["AUC", "AUC of the share agreeing", "ahead"]
    note = "Error is the mean gap between confidence and accuracy in ten equal-count bins."
    return Table("scoreboard-confidence", "Confidence", header, rows, [note], decimals=3)


def _silver_groups(runs: Sequence[Run]) -> Iterator[Group]:
    for name, wanted in (f"LAS above {_GOOD_LAS}", True), ("the rest", False):
        own = [r for r in runs if r.silver and (r.merges[DEFAULT].las > _GOOD_LAS) == wanted]
        if own:
            yield name, own


def _silver(runs: Sequence[Run]) -> Table:
    rows: list[list[Cell]] = []
    for name, own in _silver_groups(runs):
        kept = [run.silver for run in own]
        agreed = [each for each in kept if each.unanimous_share]
        rows.append(
            [
                *(name, len(own), _mean([each.unanimous_share for each in kept])),
                _mean([each.unanimous for each in agreed]),
                _mean([each.at_unanimous_share for each in agreed]),
                *(fmean(each.by_confidence[share] for each in kept) for share in (20, 50, 100)),
            ]
        )
    header = ["panels", "number", "% of words where all agree", "LAS there", "as many, surest"]
    header += ["surest 20%", "surest 50%", "all"]
    return Table(
        "scoreboard-silver", "LAS of the sentences kept, five parsers", header, rows, [], 1
    )


def _plot_silver(runs: Sequence[Run], folder: Path) -> None:
    panels = []
    for name, own in _silver_groups(runs):
        kept = [run.silver for run in own]
        curve = {share: fmean(each.by_confidence[share] for each in kept) for share in SHARES_KEPT}
        series = {"the surest sentences": curve}
        if agreed := [each for each in kept if each.unanimous_share]:
            share = fmean(each.unanimous_share for each in kept)
            series["sentences on which all parsers agree"] = {
                share: fmean(each.unanimous for each in agreed)
            }
        panels.append(Panel(f"{name} ({len(own)} panels of five parsers)", series))
    if panels:
        plot("scoreboard-silver", panels, "% of the words kept", "LAS of the kept words", folder)


def _ranking(runs: Sequence[Run]) -> Table:
    rows: list[list[Cell]] = []
    for name, own in _groups(runs):
        losses = [run.best() - run.first_ranked for run in own]
        rows.append([name, median(losses), fmean(losses), max(losses)])
    title = "LAS lost by taking the parser ranked first"
    return Table("scoreboard-ranking", title, ["parsers", "median", "mean", "worst"], rows)


def _invariance(runs: Sequence[Run]) -> Table:
    rows: list[list[Cell]] = []
    for name, own in _groups([run for run in runs if run.moved_by_copies is not None]):
        worst = max(own, key=lambda run: run.moved_by_copies or 0.0)
        same = sum(bool(run.same_in_reverse) for run in own)
        rows.append([name, worst.moved_by_copies, worst.panel, f"{same} of {len(own)}"])
    header = ["parsers", "largest move in LAS", "on", "same bytes in reverse order"]
    title = "Ten copies added of the worst, the median or the best parser"
    return Table("scoreboard-invariance", title, header, rows)
