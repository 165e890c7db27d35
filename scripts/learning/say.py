"""Train how much say a treebank gets: the shipped weights, and a set without each fold.

`make say PANELS=DIR EXTRAS=DIR`, after `make folds`. In most cases, part of a panel's gold plays
the treebank. Others have a real one, a tiny one, or one in another language.
"""

import io
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.optimize import minimize

from depagg.annotations.treebanks import read_treebanks
from depagg.api.choices import FitChoices
from depagg.api.fitting import fit_inputs
from depagg.api.inputs import OpenInputs
from depagg.conll.parse import DEPREL, ROOT, Parse
from depagg.corpus.blocks import read_panel
from depagg.fitting.examples import Lesson
from depagg.fitting.treebank import coverage
from depagg.learning import say
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.choices import COLUMN_OF, IMPOSSIBLE, relation_choices, right_options
from depagg.learning.encoder import Encoder
from depagg.learning.steps import Step
from depagg.learning.teacher import steps_from_treebank
from depagg.limits import MAX_LEARNT_WORDS
from depagg.merging.pipeline import MergeOptions, score, segmented
from depagg.options import Reading
from scripts.learning.texts import Text, extra_file, say_file
from scripts.panels import PanelFiles, find_panels
from scripts.side_by_side import run_panels
from scripts.training import folds

NAMES = ("tag", "feats", "head", "relation", "head2", "relation2", "lemma", "subtype")
_TREEBANK_WORDS, _TINY_WORDS, _TEXT_WORDS, _LEAST_WORDS = 4000, 500, 3000, 2000
_GROUPS = 1200  # of each choice in a case
# Each step's examples depend on the weights of the steps before it, so a first round on every
# fifth case gives rough ones.
_STRIDES = 5, 1
_RIDGE = 1e-4
# Added to the truth's chance, so that hopeless words count for little beside those that can be won.
_MARGINS = defaultdict(lambda: 0.1, dict.fromkeys(("head", "relation", "head2", "relation2"), 0.02))


class Case(NamedTuple):
    steps: Sequence[Step]
    text: Lesson
    coverage: float
    weight: float


class Examples(NamedTuple):
    """The options that matter in some of a case's groups."""

    features: np.ndarray
    signals: np.ndarray  # (3, options) the merge's score, the treebank's, and that by its liking
    group: np.ndarray
    right: np.ndarray
    weight: float  # of each group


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
            subsets = own.systems, own.systems[-1:]
            lessons[own.gold_file] = [_second_half(replace(own, systems=x)) for x in subsets]
        (treebank,) = read_treebanks([file], None, MAX_LEARNT_WORDS)[0]
        is_probed = encoder and (file is real or (file is first_half and (real or text.is_poor)))
        for probed in [None, Encoder.named(encoder)] if is_probed else [None]:
            cases += _cases(treebank, lessons[own.gold_file], weight, probed)
    return cases


def _cases(
    treebank: Parse, texts: Sequence[Lesson], weight: float, encoder: Encoder | None
) -> list[Case]:
    encoded = encoder.encoded if encoder else lambda analysis: analysis
    words, truth = encoded(Analysis.of_treebank(treebank)), Annotation.of_treebank(treebank)
    steps, relations = steps_from_treebank(words, truth, None), truth.relations.distinct()[0]
    return [
        Case(
            steps,
            Lesson(encoded(text.with_relations(relations)), own),
            coverage(text, words),
            weight,
        )
        for text, own in texts
    ]


def _second_half(text: Text) -> Lesson:
    """Return the merge's analysis of some of the second half, on the gold's words."""
    opened = OpenInputs(text.systems, io.StringIO(text.bare_words), Reading(skip_invalid=True), [])
    with folds.out_of_fold(text.name), ExitStack() as cleanup:
        opened.keep_for_rereading(cleanup)
        fit = fit_inputs(opened, FitChoices(), None)
        blocks = (block.reordered(fit.order) for block in opened.shards[0].corpus)
        panels = (read_panel(block, len(fit.order)) for block in blocks)
        scored = (score(x, segmented(x, fit.model), fit.model, MergeOptions()) for x in panels)
        analysis = Analysis.chain([each.analysis(fit.model) for each in scored])
    starts = analysis.sentences[:-1]
    kept = (text.half <= starts) & (starts < text.half + _TEXT_WORDS)
    return Lesson(analysis, Annotation.of_treebank(text.gold)).of_sentences(kept)


def examples_of(case: Case, weights: say.SayWeights) -> dict[str, Examples]:
    """Return a case's examples for each choice."""
    truth, found = case.text.truth, {}

    def observe(name, choices, source, comparison):
        if choices.task == "relation":
            word = np.flatnonzero(truth.known[DEPREL] & (truth.head >= ROOT))
            choices = relation_choices(choices.words, word, truth.head[word])
        right = right_options(choices, truth)
        if choices.task in COLUMN_OF:
            right &= truth.known[COLUMN_OF[choices.task]][choices.word, None]
        liked = np.zeros(right.size)
        for options, liking in zip(choices.votes, comparison.liking, strict=True):
            liked[options] += liking
        prior, own = choices.log_softmax(choices.prior).ravel(), source.scores(choices).ravel()
        group, right = np.repeat(np.arange(len(choices.starts)), choices.sizes), right.ravel()
        is_best = np.isin(np.arange(len(right)), choices.best(choices.prior))
        matters = (right | is_best | (np.maximum(prior - 1, own) > -5.5)) & (
            choices.prior.ravel() > IMPOSSIBLE
        )
        usable = (np.bincount(group, right & matters) == 1) & (np.bincount(group, matters) > 1)
        if usable.any():
            stride = usable.sum() // _GROUPS + 1
            rows = matters & (usable & (np.cumsum(usable) % stride == 0))[group]
            signals = np.array([prior, own, liked], dtype=np.float32)[:, rows]
            weight = case.weight * stride / choices.words.analysis.n_words
            numbers = np.unique(group[rows], return_inverse=True)[1]
            found[name] = Examples(comparison.features, signals, numbers, right[rows], weight)

    say.with_says(case.steps, case.text.analysis, case.coverage, weights, observe)
    return found


def fitted(examples: Sequence[Examples], margin: float) -> np.ndarray:
    """Return the (3, features) weights under which the right options are likeliest."""
    start = np.zeros((3, len(say.FEATURES)))
    start[1, 0] = -1
    if not examples:
        return start
    features, sizes = np.array([x.features for x in examples]), [x.group[-1] + 1 for x in examples]
    case = np.repeat(np.arange(len(examples)), [len(x.group) for x in examples])
    group = np.concatenate([x.group for x in examples]) + (np.cumsum(sizes) - sizes)[case]
    signals, right = (
        np.hstack([x.signals for x in examples]),
        np.hstack([x.right for x in examples]),
    )
    weight = np.repeat([x.weight for x in examples], sizes) / len(examples)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        linear = flat.reshape(start.shape) @ features.T
        says = np.vstack([np.exp(np.minimum(linear[:2], 1.5)), linear[2]])
        odds = np.exp((says[:, case] * signals).sum(axis=0).clip(-60, 60))
        chance = odds / np.bincount(group, odds)[group]
        truth = chance[right]
        error = (weight * truth / (truth + margin))[group] * (chance - right)
        by_case = np.array([np.bincount(case, error * signal) for signal in signals])
        by_case[:2] *= says[:2] * (linear[:2] < 1.5)
        distance = flat - start.ravel()
        value = -weight @ np.log(truth + margin) + _RIDGE * distance @ distance
        return value, (by_case @ features).ravel() + 2 * _RIDGE * distance

    best = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    return best.reshape(start.shape)


def train(cases: Mapping[str, Sequence[Case]]) -> dict[int | None, say.SayWeights]:
    """Return weights without each fold's panels, and under None those from all."""
    weights = {name: fitted([], 0) for name in NAMES}
    listed = [(panel, case) for panel, own in cases.items() for case in own]
    for stride in _STRIDES:
        examples = [(panel, examples_of(case, weights)) for panel, case in listed[::stride]]

        def without(fold: int | None, examples=examples) -> say.SayWeights:
            kept = [own for panel, own in examples if folds.fold_of(panel) != fold]
            return {x: fitted([own[x] for own in kept if x in own], _MARGINS[x]) for x in NAMES}

        weights = without(None)
    return {None: weights} | {fold: without(fold) for fold in range(folds.N_FOLDS)}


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
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
def main(panels: Path, extras: Path | None, encoder: str | None, jobs: int) -> None:
    found = {panel.name: panel for panel in find_panels(panels)}
    work = partial(
        cases_of, root=panels, extras=extras, encoder=encoder, strangers=strangers_of(found)
    )
    save(train(run_panels(work, found, jobs)))


if __name__ == "__main__":
    main()
