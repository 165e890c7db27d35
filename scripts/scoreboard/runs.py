"""Measure the merges of one panel. Gold picks subsets and scores; only `labelled` shows it."""

import io
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import depagg
from scripts.panels import PanelFiles
from scripts.scoreboard.subsets import ALL, RANDOM, SPREAD5, Row, Subset, subsets_of

DEFAULT, VOTE = "families", "vote"
FEW, MANY = 5, 50  # labelled sentences
SHARES_KEPT = (5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
_COPIES = 10
_EVERY_SENTENCE = 10_000
_HEAD, _MISC = 6, 9


@dataclass(frozen=True)
class Plan:
    merges: Mapping[str, Mapping[str, Any]]  # a column's name, and the arguments of its merge
    subsets: Sequence[str]
    parts: Sequence[str]
    reference: Mapping[tuple[str, str], Row]
    seed: int


@dataclass(frozen=True)
class Labelled:
    whole: depagg.SystemScore
    # LAS on the sentences that were not labelled, of this merge and of the best parser there.
    others: float
    best_on_others: float


@dataclass(frozen=True)
class Silver:
    """LAS on the words that are kept, in percent."""

    by_confidence: dict[int, float]  # for each share of the words
    unanimous: float  # on the sentences where all parsers agree
    unanimous_share: float
    at_unanimous_share: float  # keeping as many words by confidence


@dataclass
class Run:
    panel: str
    subset: Subset
    parsers: list[depagg.SystemScore]
    merges: dict[str, depagg.SystemScore] = field(default_factory=dict)
    first_ranked: float = 0.0  # its true LAS
    agreement_auc: float | None = None
    labelled: dict[int, Labelled] = field(default_factory=dict)
    with_true_weights: float | None = None
    silver: Silver | None = None
    moved_by_copies: float | None = None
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
    subsets = subsets_of(name, las, plan.reference, plan.seed)
    return [_run(name, bench, subset, plan) for subset in subsets if subset.kind in plan.subsets]


def _run(name: str, bench: Bench, subset: Subset, plan: Plan) -> Run:
    systems, named = subset.systems, subset.kind != RANDOM
    run = Run(name, subset, [bench.parsers[path] for path in systems])
    reviewed = _EVERY_SENTENCE if "confidence" in plan.parts and named else 0
    default = bench.merge(systems, review=reviewed, to="conllu")
    sentences = sorted(default.review, key=lambda sentence: sentence.number)
    words = [word for sentence in sentences for word in sentence.words]
    whole = len(sentences) == default.n_sentences
    stated = _with_confidence(default.text, (word.confidence for word in words)) if whole else None
    run.merges[DEFAULT] = bench.score(stated or default.text)
    run.first_ranked = run.parsers[max(range(len(systems)), key=_accuracy(default))].las
    for column, options in plan.merges.items():
        if named or column == VOTE or "method" not in options:
            run.merges[column] = bench.score(bench.merge(systems, **options).text)
    if whole:
        shares = [_supporters(word) / len(systems) for word in words]
        run.agreement_auc = bench.score(_with_confidence(default.text, shares)).calibration.auc
        if subset.kind == SPREAD5:
            run.silver = _silver(bench, default.text, sentences, len(systems))
    if "labelled" in plan.parts and subset.kind in (ALL, SPREAD5):
        draw = random.Random(f"{plan.seed} {name}")
        run.labelled = {size: _labelled(bench, systems, size, draw) for size in (FEW, MANY)}
        weights = {str(path): bench.parsers[path].las / 100 for path in systems}
        run.with_true_weights = bench.score(bench.merge(systems, weights=weights).text).las
    if "invariance" in plan.parts and subset.kind in (ALL, SPREAD5):
        ranked = sorted(systems, key=lambda path: bench.parsers[path].las)
        run.moved_by_copies = max(
            abs(_las_with_copies(bench, systems, path) - run.merges[DEFAULT].las)
            for path in (ranked[0], ranked[len(ranked) // 2], ranked[-1])
        )
        run.same_in_reverse = bench.merge(systems[::-1], to="conllu").text == default.text
    return run


def _accuracy(result: depagg.MergeResult) -> Callable[[int], float]:
    return lambda parser: result.parsers[parser].accuracy


def _supporters(word: Any) -> int:
    arc = word.head, word.deprel
    return sum(len(c.supporters) for c in word.candidates if (c.head, c.deprel) == arc)


def _las_with_copies(bench: Bench, systems: Sequence[Path], copied: Path) -> float:
    copies = [io.BytesIO(copied.read_bytes()) for _ in range(_COPIES)]
    return bench.score(bench.merge([*systems, *copies]).text).las


def _labelled(bench: Bench, systems: Sequence[Path], size: int, draw: random.Random) -> Labelled:
    sentences = _sentences(bench.gold.read_text(encoding="utf-8-sig"))
    drawn = draw.sample(range(len(sentences)), min(size, len(sentences) // 2))
    shown = io.BytesIO("".join(sentences[at] for at in drawn).encode())
    text = bench.merge(systems, labelled=shown, confidence=True, to="conllu").text
    others = _without_arcs(sentences, set(drawn))
    leaders = sorted(systems, key=lambda path: -bench.parsers[path].las)[:3]
    best = max(bench.score(path, others).las for path in leaders)
    return Labelled(bench.score(text), bench.score(text, others).las, best)


def _silver(bench: Bench, text: str, review: Sequence[Any], n_parsers: int) -> Silver:
    sentences, sizes = _sentences(text), [len(sentence.words) for sentence in review]
    surest = sorted(range(len(review)), key=lambda at: -review[at].confidence)

    def las_of(kept: Iterable[int]) -> float:
        dropped = set(range(len(review))).difference(kept)
        classes = bench.score(_without_arcs(sentences, dropped), by="root").by["root"].values()
        return sum(c.precision * c.system for c in classes) / sum(c.system for c in classes)

    def las_at(share: float) -> float:
        kept, room = [], share * sum(sizes) / 100
        for at in surest:
            if room > 0 or not kept:
                kept.append(at)
                room -= sizes[at]
        return las_of(kept)

    agreed = [
        at
        for at, sentence in enumerate(review)
        if all(_supporters(word) == n_parsers for word in sentence.words)
    ]
    share = 100 * sum(sizes[at] for at in agreed) / sum(sizes)
    curve = {each: las_at(each) for each in SHARES_KEPT}
    return Silver(curve, las_of(agreed or surest[:1]), share, las_at(share))


def _sentences(text: str) -> list[str]:
    return [block.strip("\n") + "\n\n" for block in text.split("\n\n") if block.strip()]


def _without_arcs(sentences: Sequence[str], dropped: set[int]) -> str:
    """In gold these sentences are then not scored, and in a parse they make no claim."""
    return "".join(
        _with_column(sentence, _HEAD, lambda: "_") if at in dropped else sentence
        for at, sentence in enumerate(sentences)
    )


def _with_confidence(text: str, values: Iterable[float]) -> str:
    return _with_column(text, _MISC, (f"Confidence={value:.4f}" for value in values).__next__)


def _with_column(text: str, column: int, value: Callable[[], str]) -> str:
    rows = [line.split("\t") for line in text.split("\n")]
    for row in rows:
        if row[0].isdecimal():
            row[column] = value()
    return "\n".join(map("\t".join, rows))
