"""The steps of a learner. Each proposes new tags or arcs, of which its gate lets some through.

The names of the dataclasses' fields are part of saved models.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from depagg.arrays import Hashes, Ints, Singles, run_starts, sums
from depagg.conll.column import DEPREL, FORM, Column
from depagg.conll.trees import NO_HEAD
from depagg.learning.analysis import Analysis, ScoredArcs, Truth
from depagg.learning.choices import (
    COLUMN_OF,
    IMPOSSIBLE,
    Choices,
    column_choices,
    find_pairs,
    head_choices,
    relation_choices,
    right_options,
    with_options,
)
from depagg.learning.gate import OPEN, Gate, Results, Revision, is_believed
from depagg.learning.parser import Parser
from depagg.learning.probe import Probe
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.regression import Regression
from depagg.learning.tuning import ByOpinion
from depagg.options import Progress

# Less likely heads and arcs are dropped, unless a parser has them.
_LEAST_HEAD, _LEAST_ARC = 0.01, 0.004
_SETTLED = 0.9  # the chance above which the merge is sure of an arc
_FLOOR = 3e-4  # added to each chance that a source gives
# The merge gives no odds on a cell, so its value counts as this likely.
_PRESENT_CELL = 0.8


@dataclass(frozen=True)
class Mixture:
    """The say of the present odds, of each parser's vote and of each source, in one task.

    A *source* has `scores` for a grid of options, of which only differences within a group count.
    It is a regression or a parser's opinion. In older models it may be a probe, or a mixture.
    """

    prior: float
    votes: Sequence[float]
    sources: Sequence["Regression | ByOpinion | Probe | Mixture"]
    says: Sequence[float]

    def log_chances(self, choices: Choices) -> Singles:
        """(rows, classes) return each option's log-probability within its group."""
        total = np.float32(self.prior) * choices.prior
        for options, say in zip(choices.votes, self.votes, strict=False):
            total.ravel()[options] += say
        for source, say in zip(self.sources, self.says, strict=True):
            total += np.float32(say) * source.scores(choices)
        total[choices.prior <= IMPOSSIBLE] = 10 * IMPOSSIBLE  # far below the possible options
        return choices.log_softmax(total)

    def scores(self, choices: Choices) -> Singles:
        """Return its scores as a source of another mixture, in which they rule nothing out."""
        scores: Singles = np.log(np.exp(self.log_chances(choices)) + np.float32(_FLOOR))
        return scores

    def averaged(self) -> "Mixture":
        """Return it with the folds averaged, and without the sources that have no say."""
        kept = [at for at, say in enumerate(self.says) if say > 0]
        sources, says = [self.sources[at].averaged() for at in kept], [self.says[at] for at in kept]
        return replace(self, sources=sources, says=says)


class NewCells(NamedTuple):
    """What a step would make of a column, before the gate."""

    choices: Choices
    options: Ints  # (C,) those with any chance, in the flattened grid
    revision: Revision

    @classmethod
    def of(cls, choices: Choices, log_chances: Singles) -> "NewCells":
        before, after = _PRESENT_CELL * (choices.prior.ravel() > 0), np.exp(log_chances.ravel())
        is_kept = (before > 0) | (after > _LEAST_ARC)
        is_kept[choices.best(log_chances)] = True
        options, n_classes = np.flatnonzero(is_kept), len(choices.classes)
        revision = Revision(
            word=choices.word[choices.starts // n_classes],
            choice=np.searchsorted(choices.starts, options, "right") - 1,
            name=Column.of(choices.classes).hashes[options % n_classes],
            before=before[options].astype(np.float64),
            after=after[options].astype(np.float64),
        )
        return cls(choices, options, revision)

    def judged_by(self, truth: Truth) -> Results:
        right = right_options(self.choices, truth).ravel()[self.options]
        is_known = truth.known[COLUMN_OF[self.choices.task]]
        return self.revision.results(right, is_known[self.revision.word])

    def through(self, gate: Gate) -> Analysis:
        chances = gate.chances(self.revision)
        best = self.revision.best(chances)
        return with_options(self.choices, self.options[best[chances[best] > 0]])


class NewArcs(NamedTuple):
    """What a step would make of the arcs, before the gate."""

    analysis: Analysis  # with the C arcs that it had or would get
    revision: Revision

    @classmethod
    def of(cls, before: Analysis, after: Analysis) -> "NewArcs":
        both = ScoredArcs.chain([before.arcs, after.arcs])
        order = np.lexsort((both.relation, both.head, both.word))
        both, is_old = both.take(order), order < len(before.arcs.word)
        is_first = run_starts(both.word) | run_starts(both.head) | run_starts(both.relation)
        arcs, which = both.take(is_first), np.cumsum(is_first) - 1
        word, choice = np.unique(arcs.word, return_inverse=True)
        old, new = (sums(which, both.chance * own, len(choice)) for own in (is_old, ~is_old))
        revision = Revision(word, choice, before.named(arcs.relation).hashes, old, new)
        return cls(replace(before, arcs=arcs), revision)

    def judged_by(self, truth: Truth) -> Results:
        word, head, _, _ = self.analysis.arcs
        has_head = (truth.head[word] == head) | (truth.head[word] == NO_HEAD)
        has_relation = truth.relations.hashes[word] == self.revision.name
        right = has_head & (has_relation | ~truth.known[DEPREL][word])
        return self.revision.results(right, truth.has_arc[self.revision.word])

    def through(self, gate: Gate) -> Analysis:
        arcs = self.analysis.arcs._replace(chance=gate.chances(self.revision))
        return replace(self.analysis, arcs=arcs.take(arcs.chance > 0))


@dataclass(frozen=True)
class ColumnStep:
    """Choose each word's UPOS, FEATS, lemma or subtype anew."""

    task: str
    classes: Sequence[str]
    mixture: Mixture
    gate: Gate = OPEN

    def __call__(self, words: WordProperties) -> Analysis:
        return self.proposal(words).through(self.gate)

    def proposal(self, words: WordProperties) -> NewCells:
        choices = column_choices(self.task, words, self.classes, words.word)
        return NewCells.of(choices, self.mixture.log_chances(choices))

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
        is_settled = words.analysis.sureness > self.settled
        if is_settled.all():
            return words.analysis
        heads = head_choices(words, self.head_tags, np.flatnonzero(~is_settled))
        arcs = self.labelled(heads, self.heads.log_chances(heads))
        return words.analysis.with_arcs(arcs, is_settled)

    def labelled(self, heads: Choices, log_chances: Singles) -> ScoredArcs:
        """Return the likely arcs to these scored heads, each word's best, and every parser's."""
        words, by_head = heads.words, log_chances[:, 0]  # heads have one class
        is_likely = by_head > np.log(_LEAST_HEAD)
        is_likely[np.concatenate([heads.best(by_head), *heads.votes])] = True
        word, head = heads.word[is_likely], heads.head[is_likely]
        by_relation = self.relations.log_chances(relation_choices(words, word, head))
        chance = np.exp(by_head[is_likely, None] + by_relation)
        kept = chance > _LEAST_ARC
        kept[np.arange(len(kept)), by_relation.argmax(axis=1)] = True
        for voter in words.analysis.voters:
            row = find_pairs((word, head), (words.word, voter.table.head), len(words.word))
            kept[row[row >= 0], voter.relation[row >= 0]] = True
        row, relation = np.nonzero(kept)
        return ScoredArcs(word[row], head[row], relation, chance[kept].astype(np.float64))

    def averaged(self) -> "ArcStep":
        return replace(self, heads=self.heads.averaged(), relations=self.relations.averaged())


@dataclass(frozen=True)
class ParseStep:
    """Pass over the arcs once or twice, and take of the outcome what the gate lets through."""

    passes: Sequence[ArcStep]
    gate: Gate = OPEN
    task = "arc"

    def __call__(self, words: WordProperties) -> Analysis:
        return self.proposal(words).through(self.gate)

    def proposal(self, words: WordProperties) -> NewArcs:
        after = words.analysis
        for each in self.passes:
            after = each(WordProperties(after, words.spelling))
        return NewArcs.of(words.analysis, after)

    def sparing_sure_words(self, results: Results, sentence: Hashes) -> "ParseStep":
        """Return it without its work on the words that are sure, unless it gains on those."""
        on_sure = results.sureness > _SETTLED
        if is_believed(results.gain[on_sure], sentence[results.word[on_sure]]):
            return self
        return replace(self, passes=[replace(each, settled=_SETTLED) for each in self.passes])

    def averaged(self) -> "ParseStep":
        return replace(self, passes=[each.averaged() for each in self.passes])


@dataclass(frozen=True)
class OpinionStep:
    """Get the opinion of a parser that the annotation has taught, for the steps that follow."""

    parser: Parser
    task = "opinion"

    def __call__(self, words: WordProperties) -> Analysis:
        return self.added_to(words.analysis)

    def added_to(self, analysis: Analysis, progress: Progress | None = None) -> Analysis:
        return replace(analysis, opinion=self.parser.opinion(analysis.table, progress))


Step = ColumnStep | ParseStep | ArcStep | OpinionStep


def led_by(opinion: OpinionStep | None, steps: Sequence[Step]) -> list[Step]:
    """Return some steps, after the opinion if any of them needs that."""
    is_needed = any(step.task in ("tag", "feats", "arc") for step in steps)
    return [opinion, *steps] if opinion and is_needed else list(steps)


def after_steps(steps: Sequence[Step], analysis: Analysis) -> Analysis:
    """Return an analysis as each step in turn revises it."""
    if steps:
        spelling = Spelling(analysis.columns[FORM])
        for step in steps:
            analysis = step(WordProperties(analysis, spelling))
    return analysis
