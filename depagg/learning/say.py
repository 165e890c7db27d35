"""How much say a treebank gets in a merge.

No parser has voted on a treebank's words, so there is nothing to cross-validate. The say comes
from how the treebank's parser and the merge compare on the text, by weights that
scripts/learning/say.py fits.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depagg.arrays import Floats, log_odds_of, on_grid
from depagg.conll.parse import FORM
from depagg.learning.analysis import Analysis
from depagg.learning.choices import Choices, column_choices, head_choices, relation_choices
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.steps import ArcStep, Mixture, Step

SHIPPED = Path(__file__).with_name("say.json")
FEATURES = ("bias", "agreement", "treebank_sureness", "merge_sureness", "coverage", "encoder")
_LARGEST_SAY = 3.0
_FEW_WORDS = 30

# For each choice, (3, features): for the logs of the merge's say and of the treebank's, and for
# the say of a parser that the treebank likes.
SayWeights = Mapping[str, Floats]


class Comparison(NamedTuple):
    """How a treebank's parser and a merge compare in one choice."""

    features: Floats
    liking: Floats  # (K,) how much likelier than the others' it finds each parser's answers


# Called with a choice's name, its options, the treebank's source for it and the comparison.
Observer = Callable[[str, Choices, Mixture, Comparison], None]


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
    comparisons: dict[str, Comparison] = {}

    def mixed(choices: Choices, own: Mixture) -> Mixture:
        # A second pass only corrects the first, whose comparison therefore stands for both.
        name = choices.task + "2" * (choices.task in comparisons)
        source = replace(own, prior=0.0)
        if choices.task not in comparisons:
            comparisons[choices.task] = _compared(choices, source, coverage)
        features, liking = comparisons[choices.task]
        if observe:
            observe(name, choices, source, comparisons[choices.task])
        *logs, liked = weights[name] @ features
        prior, say = on_grid(np.minimum(np.exp(logs), _LARGEST_SAY)).tolist()
        return Mixture(prior, on_grid(max(liked, 0) * liking).tolist(), [source], [say])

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


def _compared(choices: Choices, source: Mixture, coverage: float) -> Comparison:
    """Compare the two. A merge that is right agrees with the source as often as that is sure."""
    chance, prior = (
        np.exp(x).ravel() for x in (source.log_chances(choices), choices.log_softmax(choices.prior))
    )
    own, merged = choices.best(chance), choices.best(prior)
    # Most words have no choice of subtype, and lack most features.
    is_open = (chance[own] < 0.999) | (own != merged)
    sure, agreed, merge_sure = (
        (np.sum(each[is_open], dtype=np.float64) + 0.7 * _FEW_WORDS) / (is_open.sum() + _FEW_WORDS)
        for each in (chance[own], own == merged, prior[merged])
    )
    shares = np.array([0.9 * agreed / sure, sure, merge_sure, coverage])
    has_encoder = choices.words.analysis.vectors is not None
    features = np.array([1, *(log_odds_of(shares, 0.03) - [1, 1, 1, 0]), has_encoder])
    voice = choices.words.analysis.ballots.voice[: len(choices.votes)]
    liking = np.array([chance[x].sum(dtype=np.float64) / max(len(x), 1) for x in choices.votes])
    if len(liking):
        liking = voice * np.clip(20 * (liking - liking @ voice / voice.sum()), -1, 1)
    return Comparison(features, liking)
