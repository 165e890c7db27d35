"""How far to trust what was learnt: whether a step is kept, and how much say it gets.

A step from the text's own annotation is judged by cross-validation against the merge. No parser
has voted on a treebank's words, so its say comes from how it and the merge compare on the text,
by weights that scripts/learning/say.py fits.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from depagg.arrays import Bools, Floats, Singles, log_odds_of, logistic, on_grid
from depagg.conll.column import FORM, Column
from depagg.learning.analysis import Analysis, Truth
from depagg.learning.choices import (
    COLUMN_OF,
    IMPOSSIBLE,
    Choices,
    column_choices,
    head_choices,
    relation_choices,
    with_best_cells,
)
from depagg.learning.learner import ArcStep, ColumnStep, Mixture, Step, floored
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.regression import Signal, fit_says

_FEW_WORDS = 100  # on this many, the votes get half of their fitted says
# The sources get half their say when they explain the held-out words better by this many nats,
# and only a part of that unless they choose better by some standard errors.
_HALF_TRUST, _UNCLEAR_TRUST, _CLEAR_GAIN = 12.0, 0.3, 2.5
# A step may pass over the words that are this sure, if so many of them show so small an effect.
_SETTLED, _LEAST_SPARED, _NO_EFFECT = (0.9, 0.95, 0.98), 200, 0.001

SHIPPED = Path(__file__).with_name("say.json")
FEATURES = (
    "bias",
    "encoder",
    "coverage",
    "low_coverage",
    # The rest are of the disputes: the choices in which the two differ.
    "disputes",
    "disputes_that_the_treebank_is_sure_of",
    "disputes_that_the_merge_is_sure_of",
    "treebank_sureness",
    "merge_sureness",
)
# The log-odds of the treebank's share of the say stay within those that training tries.
LEAST, MOST = -4.0, 3.0
_SURE = 0.9

SayWeights = Mapping[str, Floats]  # for each choice, a weight for each of FEATURES
# Called with a choice's name, its options, the treebank's source for it and its features.
Observer = Callable[[str, Choices, Mixture, Floats], None]


def earned_says(
    choices: Choices, right: Bools, of_merge: Sequence[Signal], of_sources: Sequence[Signal]
) -> Floats:
    """Return the say of each signal: the likeliest, shrunk as far as the evidence is weak.

    `of_merge` are the present odds and then the parsers' votes. `of_sources` are the scores of
    what was learnt, on words that it has not seen.
    """
    signals = [*of_merge, *of_sources]
    full, full_loss = fit_says(choices, right, signals)
    plain, plain_loss = fit_says(choices, right, of_merge)
    plain = np.pad(plain, (0, len(of_sources)))  # the sources have no say
    # The few says of the votes need less proof than the sources' many weights.
    unchanged = np.array([1.0] + [0.0] * (len(signals) - 1))  # only the present odds count
    plain = unchanged + (plain - unchanged) * right.sum() / (right.sum() + _FEW_WORDS)

    # A gain in likelihood may come from the odds among options that never win, so the sources
    # must choose better too.
    before, after = (_chooses_right(choices, right, signals, says) for says in (plain, full))
    standard_errors = (after.sum() - before.sum()) / np.sqrt(np.sum(before != after) + 1)
    clarity = np.interp(standard_errors, [0, _CLEAR_GAIN], [_UNCLEAR_TRUST, 1])
    gain = max(plain_loss - full_loss, 0)
    says: Floats = plain + clarity * gain / (gain + _HALF_TRUST) * (full - plain)
    return says


def _chooses_right(
    choices: Choices, right: Bools, signals: Sequence[Signal], says: Floats
) -> Bools:
    """Mark the groups whose best option under these says is right."""
    scores = np.zeros(right.size, dtype=np.float32)
    for signal, say in zip(signals, says.tolist(), strict=True):
        scores += say * signal.values.ravel()
    scores[choices.prior.ravel() <= IMPOSSIBLE] = -np.inf
    return right.ravel()[choices.best(scores)]


def admitted(step: Step, words: WordProperties, truth: Truth) -> tuple[Step | None, Analysis]:
    """Return a new step if it is worth keeping, or None, and the analysis that then follows.

    A step must get more of the held-out words right. Only the first pass over the arcs need not,
    since its says are already shrunk and it also mends the confidences.
    """
    before, after = words.analysis, step(words)
    if isinstance(step, ColumnStep):
        column = COLUMN_OF[step.task]
        gain = truth.right_cells(after, column).sum() - truth.right_cells(before, column).sum()
        return (step, after) if gain > 0 else (None, before)
    was_right = truth.right_arcs(before)
    gains = truth.right_arcs(after).astype(float) - was_right
    step = _sparing_sure_words(step, before, gains, truth.has_arc)
    if step.settled < 1:  # it now passes over some words
        after = step(words)
    is_first_pass = step.head_tags is not None
    is_better = truth.right_arcs(after).sum() > was_right.sum()
    return (step, after) if is_first_pass or is_better else (None, before)


def _sparing_sure_words(step: ArcStep, before: Analysis, effect: Floats, judged: Bools) -> ArcStep:
    """Return a step without its work on the sure words, if that has almost no `effect` (N,)."""
    for settled in _SETTLED:
        spared = judged & (before.sureness > settled)
        if spared.sum() >= _LEAST_SPARED and effect[spared].sum() <= _NO_EFFECT * judged.sum():
            return replace(step, settled=settled)
    return step


def shipped_say() -> SayWeights:
    return {name: np.array(rows) for name, rows in json.loads(SHIPPED.read_bytes()).items()}


def with_says(
    steps: Sequence[Step],
    sample: Analysis,
    coverage: float,
    weights: SayWeights,
    observe: Observer | None = None,
) -> list[Step]:
    """Return a treebank's steps as steps that follow the merge of which `sample` is a part.

    `coverage` is the share of the sample's words that the treebank has.
    """
    spelling, weighed = Spelling(sample.columns[FORM]), list[Step]()
    features: dict[str, Floats] = {}

    def mixture_for(choices: Choices, own: Mixture) -> tuple[Mixture, Singles]:
        """Return the treebank's own mixture mixed with the merge, and the log-chances it gives."""
        source, task = replace(own, prior=0.0), choices.task  # blind to the merge's odds
        log_chances = source.log_chances(choices)
        if task in features:  # A second pass only corrects the first, whose features stand.
            name = f"{task}2"
        else:
            name, features[task] = task, _comparison_features(choices, log_chances, coverage)
        if observe:
            observe(name, choices, source, features[task])
        share = float(on_grid(logistic(np.clip(weights[name] @ features[task], LEAST, MOST))))
        # The two have read the same words. Says that sum to 1 count no evidence twice.
        mixture = Mixture(1 - share, (), [source], [share])
        return mixture, mixture.mixed(choices, [floored(log_chances)])

    for step in steps:
        if step.task == "subtype":
            sample = sample.with_voted_labels()
        words = WordProperties(sample, spelling)
        if isinstance(step, ColumnStep):
            choices = column_choices(step.task, words, step.classes, words.word)
            mixture, log_chances = mixture_for(choices, step.mixture)
            weighed.append(replace(step, mixture=mixture))
            sample = with_best_cells(choices, log_chances)
            continue
        choices = head_choices(words, step.head_tags, words.word)
        heads, log_chances = mixture_for(choices, step.heads)
        relations, _ = mixture_for(relation_choices(words, words.word, sample.head), step.relations)
        step = replace(step, heads=heads, relations=relations)
        after = replace(sample, arcs=step.labelled(choices, log_chances))
        changed = (after.head != sample.head) | (after.relation != sample.relation)
        all_words = np.ones(sample.n_words, dtype=bool)
        weighed.append(_sparing_sure_words(step, sample, changed.astype(float), all_words))
        sample = after
    return weighed


def _comparison_features(choices: Choices, log_chances: Singles, coverage: float) -> Floats:
    """Return the FEATURES: mostly how often the treebank and the merge differ, and how surely."""
    analysis = choices.words.analysis
    by_treebank = np.exp(log_chances).ravel()
    by_merge = np.exp(choices.log_softmax(choices.prior)).ravel()
    treebanks_best, merges_best = choices.best(by_treebank), choices.best(by_merge)
    is_disputed = treebanks_best != merges_best
    treebank, merge = by_treebank[treebanks_best[is_disputed]], by_merge[merges_best[is_disputed]]
    known = float(log_odds_of(np.array(coverage), 0.03))

    def log_percent(disputes: Bools) -> float:
        return float(np.log(100 * disputes.sum() / max(analysis.n_words, 1) + 0.1))

    def smoothed_mean(chances: Singles) -> float:
        return float(chances.sum(dtype=np.float64) + 1) / (len(chances) + 2)

    features = {
        "bias": 1.0,
        "encoder": float(analysis.vectors is not None),
        "coverage": min(known, 1),
        "low_coverage": min(known + 1, 0),
        "disputes": log_percent(is_disputed),
        "disputes_that_the_treebank_is_sure_of": log_percent(treebank > _SURE),
        "disputes_that_the_merge_is_sure_of": log_percent(merge > _SURE),
        "treebank_sureness": smoothed_mean(treebank),
        "merge_sureness": smoothed_mean(merge),
    }
    if choices.task in COLUMN_OF:
        # The merge has no real odds there. It is sure of no dispute, and as sure as it is filled.
        cells = analysis.columns[COLUMN_OF[choices.task]]
        features["disputes_that_the_merge_is_sure_of"] = log_percent(np.zeros(0, dtype=bool))
        features["merge_sureness"] = _fullness(cells, analysis.columns[FORM])
    return np.array([features[name] for name in FEATURES])


def _fullness(cells: Column, forms: Column) -> float:
    """Return 0 for a column that is blank or copies the forms, up to 1 if a tenth of it is not."""
    is_own = ~cells.blank & (cells.hashes != forms.hashes)
    return min(10 * float(is_own.sum()) / max(len(is_own), 1), 1)
