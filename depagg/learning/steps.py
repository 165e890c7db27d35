"""Apply what was learnt, one step after another: tags, then arcs, then the other columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from depagg.arrays import Bools, Floats, Ints, lookup
from depagg.conll.parse import NO_HEAD
from depagg.learning.analysis import Analysis, ScoredArcs
from depagg.learning.choices import (
    IMPOSSIBLE,
    Choices,
    column_choices,
    head_choices,
    relation_choices,
    with_column,
)
from depagg.learning.properties import WordProperties
from depagg.trained.network import Singles

# Less likely heads and arcs are dropped, unless a parser has them.
_LEAST_HEAD, _LEAST_ARC = 0.01, 0.004
_FLOOR = 3e-4
_SETTLED, _LEAST_SPARED, _NO_EFFECT = (0.9, 0.95, 0.98), 200, 0.001


class Source(Protocol):
    """Anything that has an opinion of every option: a regression, or an encoder's probe."""

    def scores(self, choices: Choices) -> Singles:
        """Return a score for each option. Only differences within a group count."""

    def averaged(self) -> "Source":
        """Return what is kept of it once the folds are no longer needed."""


@dataclass(frozen=True)
class Mixture:
    """The say of the present odds, of each parser's vote and of each source, in one choice."""

    prior: float
    votes: Sequence[float]
    sources: Sequence[Source]
    says: Sequence[float]

    def log_chances(self, choices: Choices) -> Singles:
        """Return each option's log-probability."""
        scores = np.float32(self.prior) * choices.prior
        for options, say in zip(choices.votes, self.votes, strict=False):
            scores.ravel()[options] += say
        for source, say in zip(self.sources, self.says, strict=True):
            scores += np.float32(say) * source.scores(choices)
        scores[choices.prior <= IMPOSSIBLE] = 10 * IMPOSSIBLE
        return choices.log_softmax(scores)

    def scores(self, choices: Choices) -> Singles:
        """Return the log-probabilities with a floor, so that as a source it rules nothing out."""
        floored: Singles = np.log(np.exp(self.log_chances(choices)) + np.float32(_FLOOR))
        return floored

    def averaged(self) -> "Mixture":
        """Return it with the folds averaged, and without the sources that have no say."""
        kept = [at for at, say in enumerate(self.says) if say > 0]
        sources, says = [self.sources[at].averaged() for at in kept], [self.says[at] for at in kept]
        return replace(self, sources=sources, says=says)


@dataclass(frozen=True)
class ColumnStep:
    """Choose each word's UPOS, FEATS, lemma or subtype anew."""

    task: str
    classes: Sequence[str]
    mixture: Mixture

    def __call__(self, words: WordProperties) -> Analysis:
        choices = column_choices(self.task, words, self.classes, words.word)
        return with_column(choices, self.mixture.log_chances(choices))

    def averaged(self) -> "ColumnStep":
        return replace(self, mixture=self.mixture.averaged())


@dataclass(frozen=True)
class ArcStep:
    """Score each word's arcs anew, as P(head) × P(relation | head)."""

    head_tags: Sequence[str] | None  # as for `head_choices`
    heads: Mixture
    relations: Mixture
    settled: float = 1.0  # a word whose arc is surer than this is left as it is
    task = "arc"

    def __call__(self, words: WordProperties) -> Analysis:
        analysis, size = words.analysis, len(words.head)
        is_settled = analysis.sureness > self.settled
        if is_settled.all():
            return analysis
        heads = head_choices(words, self.head_tags, np.flatnonzero(~is_settled))
        ballots = analysis.ballots
        by_head = self.heads.log_chances(heads)[:, 0]
        is_likely = by_head > np.log(_LEAST_HEAD)
        is_likely[np.concatenate([heads.best(by_head), *heads.votes])] = True
        word, head = heads.word[is_likely], heads.head[is_likely]
        relations = relation_choices(words, word, head)
        by_relation = self.relations.log_chances(relations)
        chance = np.exp(by_head[is_likely, None] + by_relation)
        kept = chance > _LEAST_ARC
        kept[np.arange(len(kept)), by_relation.argmax(axis=1)] = True
        for own, relation in zip(ballots.head, ballots.relation, strict=True):
            row: Ints = lookup(word * size + head, words.word * size + own)
            row[own == NO_HEAD] = -1
            kept[row[row >= 0], relation[row >= 0]] = True
        row, relation = np.nonzero(kept)
        arcs = ScoredArcs(word[row], head[row], relation, chance[kept].astype(np.float64))
        return analysis.with_arcs(arcs, is_settled)

    def sparing(self, before: Analysis, effect: Floats, judged: Bools) -> "ArcStep":
        """Return this step without its work on the sure words, if that has almost no `effect`."""
        for settled in _SETTLED:
            spared = judged & (before.sureness > settled)
            if spared.sum() >= _LEAST_SPARED and effect[spared].sum() <= _NO_EFFECT * judged.sum():
                return replace(self, settled=settled)
        return self

    def averaged(self) -> "ArcStep":
        return replace(self, heads=self.heads.averaged(), relations=self.relations.averaged())


Step = ColumnStep | ArcStep
