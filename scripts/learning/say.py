"""Train how much say a treebank gets: the shipped weights, and a set without each fold.

`make say PANELS=DIR EXTRAS=DIR`, after `make folds`. In most cases, part of a panel's gold plays
the treebank. Others have a real one, a tiny one, or one in another language.
"""

import io
import json
import pickle
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from depagg.annotation.read import read_treebank
from depagg.conll.column import DEPREL, FEATS, LEMMA, Column
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.corpus.blocks import read_panel
from depagg.corpus.fitting import fit_inputs
from depagg.corpus.inputs import OpenInputs
from depagg.learning import say
from depagg.learning.analysis import Analysis, Lesson
from depagg.learning.choices import COLUMN_OF, IMPOSSIBLE, relation_choices, right_options
from depagg.learning.encoder import Encoder
from depagg.learning.learner import Step
from depagg.learning.treebank import coverage, parser_steps
from depagg.merging.pipeline import score, segmented
from depagg.options import Options
from scripts.learning.texts import Text, extra_file, say_file
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS
from scripts.side_by_side import run_panels
from scripts.training import folds

NAMES = ("tag", "feats", "head", "relation", "head2", "relation2", "lemma", "subtype")
_TREEBANK_WORDS, _TINY_WORDS, _TEXT_WORDS, _LEAST_WORDS = 4000, 500, 3000, 2000
# Each step's examples depend on the weights of the steps before it, so a first round on every
# fifth case gives rough ones.
_STRIDES = 5, 1
_RIDGE = 0.015
_GRID = np.arange(say.LEAST, say.MOST + 0.1, 0.5)  # log-odds of the treebank's share of the say
_BLUR = 0.8  # of that grid, which makes a count of right words smooth
_LOSS = 2  # a loss counts this many times a gain
# With a few dozen panels, weights that are free to have the wrong sign sometimes do.
_SIGNS = {name: (0, None) for name in say.FEATURES if "treebank" in name or "coverage" in name}
_SIGNS |= {name: (None, 0) for name in say.FEATURES if "merge" in name}


class Case(NamedTuple):
    steps: Sequence[Step]
    text: Lesson
    coverage: float
    weight: float


class Example(NamedTuple):
    """One choice in one case."""

    features: np.ndarray
    gains: np.ndarray  # in percent of the words, at each share on the grid, over the least
    weight: float


def cases_of(
    name: str,
    panel: PanelFiles,
    root: Path,
    extras: Path | None,
    encoder: str | None,
    strangers: Mapping[str, Path],
) -> list[Case]:
    """Return a panel's cases. With `encoder`, poor panels and real treebanks get further ones."""
    text = Text.of(name, panel, root)
    if text.gold.n_words < _LEAST_WORDS:
        return []
    real = extra_file(extras, "treebanks", name)
    first_half = io.StringIO(text.opening(min(text.half, _TREEBANK_WORDS)))
    stranger = io.StringIO(Text("", strangers[name], ()).opening(3 * _TINY_WORDS))
    # Each treebank with its weight, and the text whose conventions it has.
    treebanks = [(first_half, 1.0, text), (io.StringIO(text.opening(_TINY_WORDS)), 0.4, text)]
    treebanks.append((stranger, 0.3, text))
    if real:
        later = extra_file(extras, "later", name) if name.endswith("en_ewt") else None
        treebanks.append((real, 2.0, replace(text, gold_file=later or text.gold_file)))
    lessons: dict[Path, list[Lesson]] = {}
    cases = []
    for file, weight, own in treebanks:
        if own.gold_file not in lessons:
            alone = _second_half(replace(own, systems=own.systems[-1:]))
            lessons[own.gold_file] = [_second_half(own), _without_morphology(alone)]
        treebank, _ = read_treebank([file], None)
        is_probed = encoder and (file is real or (file is first_half and (real or text.is_poor)))
        for probed in [None, Encoder.named(encoder)] if is_probed else [None]:
            cases += _cases(treebank, lessons[own.gold_file], weight, probed)
    return cases


def _cases(
    treebank: Table, texts: Sequence[Lesson], weight: float, encoder: Encoder | None
) -> list[Case]:
    """Return a case for each text, with the steps that one treebank teaches."""
    encoded = encoder.encoded if encoder else lambda analysis: analysis
    words, truth = Lesson.of_treebank(treebank)
    steps, cases = parser_steps(Lesson(encoded(words), truth), None), []
    for text, right in texts:
        text = encoded(text.with_relations(truth.relations.counts()))
        cases.append(Case(steps, Lesson(text, right), coverage(text.table, treebank), weight))
    return cases


def _second_half(text: Text) -> Lesson:
    """Return the merge's analysis of some of the second half, on the gold's words."""
    options = Options(segmentation=io.StringIO(text.bare_words), skip_invalid=True)
    with folds.out_of_fold(text.name), OpenInputs(text.systems, options) as opened:
        fit, parts = fit_inputs(opened, options), []
        for block in opened.shards[0].corpus:
            panel = read_panel(block.reordered(fit.order), len(fit.order))
            scored = score(panel, segmented(panel, fit.model), fit.model, options)
            parts.append(scored.analysis(fit.model))
    analysis = Analysis.chain(parts)
    starts = analysis.table.sentences[:-1]
    kept = (text.half <= starts) & (starts < text.half + _TEXT_WORDS)
    return Lesson(analysis, Lesson.of_treebank(text.gold).truth).of_sentences(kept)


def _without_morphology(text: Lesson) -> Lesson:
    """Return the text as a parser gives it that has no lemmas or features."""
    blank = Column.repeated("_", text.analysis.n_words)
    return text._replace(analysis=text.analysis.with_column(LEMMA, blank).with_column(FEATS, blank))


def examples_of(case: Case, weights: say.SayWeights) -> dict[str, Example]:
    """Return a case's example for each choice."""
    truth, found = case.text.truth, {}

    def observe(name, choices, source, features):
        if choices.task == "relation":
            word = np.flatnonzero(truth.known[DEPREL] & (truth.head >= ROOT))
            choices = relation_choices(choices.words, word, truth.head[word])
        right = right_options(choices, truth)
        if choices.task in COLUMN_OF:
            right &= truth.known[COLUMN_OF[choices.task]][choices.word, None]
        # Some golds lack layered features, such as Number[psor], that their treebanks have.
        right &= ["[" not in each or choices.task != "feats" for each in choices.classes]
        own = source.scores(choices) + 10 * IMPOSSIBLE * (choices.prior <= IMPOSSIBLE)
        best = (choices.best(choices.prior + odds * own) for odds in np.exp(_GRID).tolist())
        n_right = np.array([right.ravel()[each].sum() for each in best])
        gains = 100 * (n_right - n_right[0]) / case.text.analysis.n_words
        found[name] = Example(features, gains, case.weight)

    say.with_says(case.steps, case.text.analysis, case.coverage, weights, observe)
    return found


def fitted(examples: Sequence[Example]) -> np.ndarray:
    """Return the weights that gain most. Gains count by their logs, so poor panels do not rule."""
    start = -np.eye(len(say.FEATURES))[0]
    if not examples:
        return start
    features, gains, weight = map(np.array, zip(*examples, strict=True))
    worth = np.where(gains < 0, -_LOSS, 1) * np.log1p(np.abs(gains))
    is_scaled, weight = start == 0, weight / weight.sum()
    mean, scale = is_scaled * features.mean(axis=0), np.where(is_scaled, features.std(axis=0), 1)
    scale = np.maximum(scale, 0.05)
    features = (features - mean) / scale

    def loss(own: np.ndarray) -> tuple[float, np.ndarray]:
        distance = (_GRID - (features @ own)[:, None]) / _BLUR
        share = softmax(-(distance**2), axis=1)
        expected = np.sum(share * worth, axis=1)
        slope = np.sum(share * (worth - expected[:, None]) * distance, axis=1) * 2 / _BLUR
        pull = _RIDGE * own * is_scaled
        return pull @ own - weight @ expected, 2 * pull - (weight * slope) @ features

    bounds = [_SIGNS.get(name, (None, None)) for name in say.FEATURES]
    # A small share changes no word, so the loss is flat there. One start is on each side of that.
    fits = (minimize(loss, x, jac=True, method="L-BFGS-B", bounds=bounds) for x in (start, -start))
    best = min(fits, key=lambda fit: fit.fun).x / scale
    return best + start * (best @ mean)


def _case_file(out: Path, name: str) -> Path:
    return out / "say-cases" / f"{name}.pickle"


def _save_cases(name: str, panel: PanelFiles, out: Path, **arguments) -> None:
    """Put a panel's cases on disk, where each round of training reads them."""
    cases, path = cases_of(name, panel, **arguments), _case_file(out, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".part").write_bytes(pickle.dumps(cases))
    path.with_suffix(".part").replace(path)


def _examples(name: str, _, out: Path, weights: say.SayWeights, stride: int) -> list[dict]:
    """Return the examples of one in so many of a panel's saved cases."""
    cases = pickle.loads(_case_file(out, name).read_bytes())
    first = zlib.crc32(name.encode()) % stride
    return [examples_of(case, weights) for case in cases[first::stride]]


def _fitted_without(examples: Mapping[str, Sequence[dict]], fold: int | None) -> say.SayWeights:
    kept = [x for name, own in examples.items() if folds.fold_of(name) != fold for x in own]
    return {choice: fitted([each[choice] for each in kept if choice in each]) for choice in NAMES}


def train(panels: Mapping[str, PanelFiles], out: Path, jobs: int) -> dict:
    """Return weights without each fold's panels, and under None those from all."""
    weights = _fitted_without({}, None)
    for stride in _STRIDES:
        work = partial(_examples, out=out, weights=weights, stride=stride)
        examples = run_panels(work, panels, jobs)
        weights = _fitted_without(examples, None)
    return {fold: _fitted_without(examples, fold) for fold in (None, *range(folds.N_FOLDS))}


def save(trained: Mapping[int | None, say.SayWeights]) -> None:
    for fold, weights in trained.items():
        lines = (
            f'"{name}": {json.dumps(rows.round(3).tolist())}' for name, rows in weights.items()
        )
        (say.SHIPPED if fold is None else say_file(fold)).write_text(
            "{\n" + ",\n".join(lines) + "\n}\n"
        )


def strangers_of(panels: Mapping[str, PanelFiles]) -> dict[str, Path]:
    """Return for each panel the gold of the next one in its fold that has another language."""
    names = list(panels)
    strangers = {}
    for at, name in enumerate(names):
        others = [x for x in names[at:] + names[:at] if folds.language(x) != folds.language(name)]
        others.sort(key=lambda other: folds.fold_of(other) != folds.fold_of(name))
        strangers[name] = panels[others[0]].gold
    return strangers


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--extras", type=click.Path(exists=True, path_type=Path), help="With treebanks/.")
@click.option("--encoder", metavar="NAME", help="Add cases with this encoder.")
@click.option("--resume", is_flag=True, help="Keep the cases that an earlier run finished.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels, resume, jobs, out, **arguments) -> None:
    found = {panel.name: panel for panel in find_panels(panels)}
    if len({folds.language(name) for name in found}) < 2:
        raise click.ClickException("this needs panels in two languages. Give PANELS=DIR.")
    if not resume:
        for name in found:
            _case_file(out, name).unlink(missing_ok=True)
    if wanted := {x: panel for x, panel in found.items() if not _case_file(out, x).is_file()}:
        work = partial(
            _save_cases, out=out, root=panels, strangers=strangers_of(found), **arguments
        )
        run_panels(work, wanted, jobs)
    save(train(found, out, jobs))


if __name__ == "__main__":
    main()
