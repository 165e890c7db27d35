"""Measure the merges of one panel. The gold picks the subsets, and scores them."""

import io
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import depagg
from depagg.report.review import words_to_check
from scripts.panels import PanelFiles
from scripts.scoreboard.corrections import answers, merge_to_check
from scripts.scoreboard.subsets import WEAK, Row, Subset, subsets_of
from scripts.scoreboard.truth import marked, read_whole
from scripts.training.folds import out_of_fold

DEFAULT, FAMILIES = METHODS = "trained", "families"
CHECKED_WORDS = (100, 200, 500)


@dataclass(frozen=True)
class Plan:
    subsets: Sequence[str]
    checks_gambles: bool  # let the gold correct the merges that trail
    reference: Mapping[tuple[str, str], Row]
    seed: int
    unseen: bool  # training saw none of the panels, so the shipped weights will do


@dataclass
class Run:
    panel: str
    subset: Subset
    parsers: list[depagg.SystemScore]
    merges: dict[str, depagg.SystemScore] = field(default_factory=dict)
    first_ranked: dict[str, float] = field(default_factory=dict)  # its true LAS, by each merge
    expected_las: float = 0.0
    is_warned: bool = False  # that the merge is a gamble
    winner_las: float | None = None  # of the parser that is named best, if one is
    # For a merge that trails: its LAS after checking so many words, less the best parser's.
    gap_when_checked: dict[int, float] = field(default_factory=dict)

    def best(self, metric: str = "las") -> float:
        return max(getattr(parser, metric) or 0.0 for parser in self.parsers)

    def gap(self, merge: str = DEFAULT) -> float:
        return self.merges[merge].las - self.best()


class Bench:
    """One panel's gold, with the options that its files need."""

    def __init__(self, panel: PanelFiles) -> None:
        self.gold, self.skip_invalid = panel.gold, False
        try:
            scores = [self.score(path) for path in panel.systems]
        except depagg.DepaggError:
            self.skip_invalid = True
            scores = [self.score(path) for path in panel.systems]
        self.parsers = dict(zip(panel.systems, scores, strict=True))

    def merge(self, systems: Sequence[Any], **options: Any) -> depagg.MergeResult:
        return depagg.merge(systems, skip_invalid=self.skip_invalid, **options)

    def score(self, system: Path | str) -> depagg.SystemScore:
        """Score a file, or a string that is its content."""
        parse = io.StringIO(system) if isinstance(system, str) else system
        return depagg.evaluate(self.gold, [parse], skip_invalid=self.skip_invalid).systems[0]


def run_panel(name: str, panel: PanelFiles, plan: Plan) -> list[Run]:
    bench = Bench(panel)
    las = {path: score.las for path, score in bench.parsers.items()}

    def agreement() -> np.ndarray:
        return np.array(bench.merge(panel.systems, method=FAMILIES).agreement) / 100

    subsets = subsets_of(
        name, las, plan.reference, plan.seed, agreement if "kin3" in plan.subsets else None
    )
    with nullcontext() if plan.unseen else out_of_fold(name):
        return [_run(name, bench, each, plan) for each in subsets if each.kind in plan.subsets]


def _run(name: str, bench: Bench, subset: Subset, plan: Plan) -> Run:
    systems = subset.systems
    run = Run(name, subset, [bench.parsers[path] for path in systems])
    results = {x: bench.merge(systems, method=x, confidence=True, to="conllu") for x in METHODS}
    for column, result in results.items():
        run.merges[column] = bench.score(result.text)
        first = np.argmax([parser.accuracy for parser in result.parsers])
        run.first_ranked[column] = run.parsers[first].las
    default = results[DEFAULT]
    run.expected_las = 100 * default.confidence
    run.is_warned = any("gamble" in warning for warning in default.warnings)
    las = {x.name: score.las for x, score in zip(default.parsers, run.parsers, strict=True)}
    run.winner_las = las.get(default.to_dict()["verdict"]["winner"])
    if plan.checks_gambles and subset.kind != WEAK and run.gap() < -1:
        run.gap_when_checked = {n: las - run.best() for n, las in _checked(bench, systems).items()}
    return run


def _checked(bench: Bench, systems: Sequence[Path]) -> dict[int, float]:
    """Return the whole text's LAS after the gold has answered so many of the page's questions."""
    gold, las = read_whole(bench.gold), {}
    text, doubtful = merge_to_check(systems, max(CHECKED_WORDS))
    before = marked(gold, text)
    for size in CHECKED_WORDS:
        saved = answers(words_to_check(doubtful, size), before, gold)[0]
        las[size] = bench.score(bench.merge(systems, corrections=io.StringIO(saved)).text).las
    return las
