"""Measure the merges of one panel. Gold picks subsets and scores; only `labelled` shows it."""

import io
import random
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import depagg
from depagg.review.sentences import words_to_check
from scripts.panels import PanelFiles
from scripts.scoreboard.corrections import answers
from scripts.scoreboard.subsets import ALL, SPREAD5, WEAK, Row, Subset, subsets_of
from scripts.scoreboard.truth import marked, read_whole
from scripts.training.folds import out_of_fold

DEFAULT, FAMILIES, VOTE = "trained", "families", "vote"
FEW, MANY = 5, 50  # labelled sentences
CHECKED_WORDS = (100, 200, 500)
_COPIES = 10
_HEAD = 6


@dataclass(frozen=True)
class Plan:
    merges: Mapping[str, Mapping[str, Any]]  # a column's name, and the arguments of its merge
    subsets: Sequence[str]
    parts: Sequence[str]
    reference: Mapping[tuple[str, str], Row]
    seed: int
    unseen: bool  # training saw none of the panels, so the shipped weights will do


@dataclass(frozen=True)
class Labelled:
    whole: depagg.SystemScore
    # LAS on the sentences that were not labelled, of this merge and of the best parser there.
    others: float
    best_on_others: float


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
    labelled: dict[int, Labelled] = field(default_factory=dict)
    with_true_weights: float | None = None
    same_with_copies: bool | None = None
    same_in_reverse: bool | None = None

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

    def score(self, system: Path | str, gold: str | None = None, **options: Any) -> Any:
        """Strings are file contents."""
        truth, parse = (
            io.BytesIO(each.encode()) if isinstance(each, str) else each
            for each in (gold or self.gold, system)
        )
        return depagg.evaluate(truth, [parse], skip_invalid=self.skip_invalid, **options).systems[0]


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
    systems, stated = subset.systems, {"confidence": True, "to": "conllu"}
    run = Run(name, subset, [bench.parsers[path] for path in systems])
    results = {x: bench.merge(systems, **stated, **options) for x, options in plan.merges.items()}
    for column, result in results.items():
        run.merges[column] = bench.score(result.text)
        first = np.argmax([parser.accuracy for parser in result.parsers])
        run.first_ranked[column] = run.parsers[first].las
    default = results[DEFAULT]
    run.expected_las = 100 * default.confidence
    run.is_warned = any("gamble" in warning for warning in default.warnings)
    las = {x.name: score.las for x, score in zip(default.parsers, run.parsers, strict=True)}
    run.winner_las = las.get(default.to_dict()["verdict"]["winner"])
    if "gambles" in plan.parts and subset.kind != WEAK and run.gap() < -1:
        run.gap_when_checked = {n: las - run.best() for n, las in _checked(bench, systems).items()}
    if "labelled" in plan.parts and subset.kind == SPREAD5:
        draw = random.Random(f"{plan.seed} {name}")
        run.labelled = {size: _labelled(bench, systems, size, draw) for size in (FEW, MANY)}
        weights = {str(path): bench.parsers[path].las / 100 for path in systems}
        run.with_true_weights = bench.score(bench.merge(systems, weights=weights).text).las
    if "invariance" in plan.parts and subset.kind in (ALL, SPREAD5):
        worst = min(systems, key=lambda path: bench.parsers[path].las)
        copies = [io.BytesIO(worst.read_bytes()) for _ in range(_COPIES)]
        run.same_with_copies = bench.merge([*systems, *copies], **stated).text == default.text
        run.same_in_reverse = bench.merge(systems[::-1], **stated).text == default.text
    return run


def _checked(bench: Bench, systems: Sequence[Path]) -> dict[int, float]:
    """Return the whole text's LAS after the gold has answered so many of the page's questions."""
    gold, result, las = read_whole(bench.gold), bench.merge(systems, review=max(CHECKED_WORDS)), {}
    before = marked(gold, result.text)
    for size in CHECKED_WORDS:
        saved = answers(words_to_check(result._doubtful, size), before, gold)[0]
        las[size] = bench.score(bench.merge(systems, corrections=io.StringIO(saved)).text).las
    return las


def _labelled(bench: Bench, systems: Sequence[Path], size: int, draw: random.Random) -> Labelled:
    sentences = _sentences(bench.gold.read_text(encoding="utf-8-sig"))
    drawn = draw.sample(range(len(sentences)), min(size, len(sentences) // 2))
    shown = io.BytesIO("".join(sentences[at] for at in drawn).encode())
    text = bench.merge(systems, labelled=shown, confidence=True, to="conllu").text
    others = _without_arcs(sentences, set(drawn))
    leaders = sorted(systems, key=lambda path: -bench.parsers[path].las)[:3]
    best = max(bench.score(path, others).las for path in leaders)
    return Labelled(bench.score(text), bench.score(text, others).las, best)


def _sentences(text: str) -> list[str]:
    return [block.strip("\n") + "\n\n" for block in text.split("\n\n") if block.strip()]


def _without_arcs(sentences: Sequence[str], dropped: set[int]) -> str:
    """In gold these sentences are then not scored."""

    def blanked(line: str) -> str:
        row = line.split("\t")
        return "\t".join([*row[:_HEAD], "_", *row[_HEAD + 1 :]]) if row[0].isdecimal() else line

    return "".join(
        "\n".join(map(blanked, sentence.split("\n"))) if at in dropped else sentence
        for at, sentence in enumerate(sentences)
    )
