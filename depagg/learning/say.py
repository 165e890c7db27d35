"""How much say a treebank gets in a merge.

No parser has voted on a treebank's words, so there is nothing to cross-validate. The say comes
from how the treebank's parser and the merge compare on the text, by weights that
scripts/learning/say.py fits.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from depagg.arrays import Floats, log_odds_of, logistic, on_grid
from depagg.conll.parse import FORM
from depagg.learning.analysis import Analysis
from depagg.learning.choices import (
    COLUMN_OF,
    Choices,
    column_choices,
    head_choices,
    relation_choices,
)
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.steps import ArcStep, Mixture, Step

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

SayWeights = Mapping[str, Floats]  # for each choice, a weight for each feature
# Called with a choice's name, its options, the treebank's source for it and its features.
Observer = Callable[[str, Choices, Mixture, Floats], None]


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

    def mixed(choices: Choices, own: Mixture) -> Mixture:
        # A second pass only corrects the first, whose features therefore stand for both.
        name = choices.task + "2" * (choices.task in features)
        source = replace(own, prior=0.0)
        if choices.task not in features:
            features[choices.task] = _compared(choices, source, coverage)
        if observe:
            observe(name, choices, source, features[choices.task])
        log_odds = np.clip(weights[name] @ features[choices.task], LEAST, MOST)
        share = float(on_grid(logistic(log_odds)))
        # The two have read the same words. Says that sum to 1 count no evidence twice.
        return Mixture(1 - share, (), [source], [share])

    for step in steps:
        if step.task == "subtype":
            sample = sample.with_voted_labels()
        words = WordProperties(sample, spelling)
        if isinstance(step, ArcStep):
            heads = mixed(head_choices(words, step.head_tags, words.word), step.heads)
            labels = mixed(relation_choices(words, words.word, sample.head), step.relations)
            step = replace(step, heads=heads, relations=labels)
            after = step(words)
            changed = (after.head != sample.head) | (after.relation != sample.relation)
            weighed.append(step.sparing(sample, changed * 1.0, words.word >= 0))
            sample = after
        else:
            choices = column_choices(step.task, words, step.classes, words.word)
            weighed.append(replace(step, mixture=mixed(choices, step.mixture)))
            sample = weighed[-1](words)
    return weighed


def _compared(choices: Choices, source: Mixture, coverage: float) -> Floats:
    """Return the FEATURES: mostly how often the source and the merge differ, and how surely."""
    chance, prior = (
        np.exp(x).ravel() for x in (source.log_chances(choices), choices.log_softmax(choices.prior))
    )
    own, merged = choices.best(chance), choices.best(prior)
    sure = np.array([chance[own], prior[merged]], dtype=np.float64)[:, own != merged]
    sureness = (sure.sum(axis=1) + 1) / (sure.shape[1] + 2)
    if choices.task in COLUMN_OF:  # The merge gives no odds there, but may have no values.
        sure[1], sureness[1] = 0, _filled(choices.words.analysis, COLUMN_OF[choices.task])
    analysis, known = choices.words.analysis, float(log_odds_of(np.array(coverage), 0.03))
    counts = np.array([sure.shape[1], *np.sum(sure > _SURE, axis=1)])
    return np.array(
        [
            1,
            analysis.vectors is not None,
            min(known, 1),
            min(known + 1, 0),
            *np.log(100 * counts / max(analysis.n_words, 1) + 0.1),
            *sureness,
        ]
    )


def _filled(analysis: Analysis, column: int) -> float:
    """Return 0 for a column that is blank or copies the forms, up to 1 if a tenth of it is not."""
    cells = analysis.columns[column]
    is_own = ~cells.blank & (cells.hashes != analysis.columns[FORM].hashes)
    return min(10 * float(is_own.sum()) / max(len(is_own), 1), 1)
