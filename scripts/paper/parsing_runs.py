"""Run the paper's parsing experiment on one language."""

import io
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

import depagg
from scripts.panels import PanelFiles
from scripts.paper.languages import TREEBANKS
from scripts.training.folds import out_of_fold

BEST, VOTE, PAPER = "best parser", "vote", "paper's model"
FAMILIES, TRAINED = "families", "trained"
TYPINGS = ("root", "length", "root,length", "label", "upos", "auto")
_PAPER_MODEL = {"method": "exchangeable", "decode": "word"}
# The vote is first, since `evaluate` tests every system against the first.
MERGES: dict[str, dict[str, Any]] = {
    VOTE: {"method": "vote", "decode": "word"},
    PAPER: _PAPER_MODEL,
    **{typing: {**_PAPER_MODEL, "types": typing} for typing in TYPINGS},
    FAMILIES: {"method": FAMILIES},
    TRAINED: {"method": TRAINED},
}
FEWEST_PARSERS = 3


@dataclass(frozen=True)
class Protocol:
    scorer: str
    sizes: Sequence[int]  # the values of K
    draws: int  # for each language and K
    seed: int
    typings_by_size: bool
    skip_invalid: bool
    has_folds: bool  # without weights that are out of fold, `trained` is not run

    @property
    def merges(self) -> list[str]:
        return [name for name in MERGES if self.has_folds or name != TRAINED]

    @property
    def own_methods(self) -> list[str]:
        """Those that are not the paper's."""
        return [name for name in self.merges if name in (FAMILIES, TRAINED)]

    @property
    def merges_by_size(self) -> list[str]:
        return [name for name in self.merges if self.typings_by_size or name not in TYPINGS]


@dataclass(frozen=True)
class Trial:
    """One set of parsers, merged in several ways."""

    parsers: int
    las: dict[str, float]  # of the best parser and of each merge
    p_values: dict[str, float]  # of each merge's gap to the vote
    candidates: float  # per word


@dataclass(frozen=True)
class LanguageRun:
    panel: str
    words: int
    whole: Trial
    by_size: dict[int, list[Trial]]
    left_out: list[str]  # each file that could not be scored, and why


def bucket_sample(las: Mapping[Path, float], size: int, rng: np.random.Generator) -> list[Path]:
    """Sort by accuracy, cut into `size` buckets, and draw one parser from each."""
    ranked = sorted(las, key=lambda path: (-las[path], path))
    size = min(size, len(ranked))
    # Spread the larger buckets along the ranking; all at one end would bias the panel.
    edges = [round(at * len(ranked) / size) for at in range(size + 1)]
    # By name, or the order of the files would tell a merge which parser is best.
    return sorted(ranked[at] for at in rng.integers(edges[:-1], edges[1:]))


def run_language(language: str, panel: PanelFiles, protocol: Protocol) -> LanguageRun:
    # The fold follows the language, whatever the panel's folder is called.
    treebank = f"conll2018/{TREEBANKS[language][0]}"
    with out_of_fold(treebank) if protocol.has_folds else nullcontext():
        return _run_language(language, panel, protocol)


def _run_language(language: str, panel: PanelFiles, protocol: Protocol) -> LanguageRun:
    las, left_out, words = {}, [], 0
    for path in panel.systems:
        try:
            scores = _evaluate(panel, path, protocol)
        except depagg.DepaggError as error:
            reason = str(error).splitlines()[0].replace(f"{path.parent}/", "")
            left_out.append(f"{path.name} ({reason})")
        else:
            las[path], words = scores.systems[0].las, scores.gold_words
    if len(las) < FEWEST_PARSERS:
        problem = f"{panel.name} needs {FEWEST_PARSERS} parses that can be scored, not {len(las)}."
        raise click.ClickException("\n".join([problem, *left_out]))

    whole = _trial(panel, las, protocol.merges, protocol)
    trials = {tuple(sorted(las)): whole}  # a panel that is drawn twice is merged once
    by_size: dict[int, list[Trial]] = {}
    for size in protocol.sizes:
        # Seeded apart, so that a language's figures do not depend on what else is run.
        rng = np.random.default_rng([protocol.seed, size, *language.encode()])
        for _ in range(protocol.draws):
            drawn = tuple(bucket_sample(las, size, rng))
            if drawn not in trials:
                subset = {path: las[path] for path in drawn}
                trials[drawn] = _trial(panel, subset, protocol.merges_by_size, protocol)
            by_size.setdefault(size, []).append(trials[drawn])
    return LanguageRun(panel.name, words, whole, by_size, left_out)


def _evaluate(panel: PanelFiles, systems: Any, protocol: Protocol) -> depagg.Evaluation:
    return depagg.evaluate(
        panel.gold,
        systems,
        scorer=protocol.scorer,
        seed=protocol.seed,
        skip_invalid=protocol.skip_invalid,
    )


def _trial(
    panel: PanelFiles, las: Mapping[Path, float], names: Sequence[str], protocol: Protocol
) -> Trial:
    try:
        merged = [
            depagg.merge(list(las), skip_invalid=protocol.skip_invalid, **MERGES[name])
            for name in names
        ]
        # Text is scored several times as fast as a result's TokenLists.
        texts = [io.BytesIO(result.text.encode()) for result in merged]
        scores = dict(zip(names, _evaluate(panel, texts, protocol).systems, strict=True))
    except depagg.DepaggError as error:
        raise click.ClickException(f"{panel.name}: {error}") from error
    return Trial(
        len(las),
        {BEST: max(las.values())} | {name: score.las for name, score in scores.items()},
        {name: score.p_value for name, score in scores.items() if score.p_value is not None},
        merged[0].candidates_per_word,
    )
