"""Teach a model from annotated sentences of its text: by a learner, or else by offsets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from depagg.align.panel import Panel
from depagg.annotations.overlay import Overlay
from depagg.annotations.place import Placed
from depagg.annotations.plan import ShardChecks
from depagg.arcs.confidence import fit_correction
from depagg.arrays import Bools, Floats, combine, on_grid, sums
from depagg.conll.parse import DEPREL, FORM, NO_HEAD
from depagg.corpus.blocks import Block, read_panel
from depagg.fitted.model import Fitted
from depagg.fitting.examples import Lesson, lesson_of
from depagg.fitting.locate import MergedCorpus
from depagg.fitting.offsets import examples_of, learn_offsets
from depagg.learning.analysis import UNREACHABLE, Analysis, Annotation
from depagg.learning.learner import Learner
from depagg.learning.teacher import steps_from_annotation
from depagg.limits import MAX_LEARNT_WORDS
from depagg.merging.pipeline import MergeOptions, score, segmented
from depagg.merging.scored import Scored
from depagg.options import Progress

_CONTEXT = 4  # words of their sentences, for each annotated word that may be learnt from
_SURENESS_BANDS = (0.5, 0.75, 0.9)
_FEW_WORDS = 10

Result = TypeVar("Result")


def with_offsets(corpus: MergedCorpus, checks: Sequence[ShardChecks]) -> Fitted:
    """Return the model with offsets learnt from the checked words."""
    model = corpus.model
    voice = on_grid(np.sqrt(model.families.share / model.families.share.sum()))
    examples = _on_blocks(corpus, checks, partial(examples_of, voice=voice))
    return replace(model, offsets=learn_offsets(examples, voice))


def lessons_in(corpus: MergedCorpus, checks: Sequence[ShardChecks]) -> list[Lesson]:
    """Return a lesson for each block that has annotated words."""
    lessons = _on_blocks(corpus, checks, partial(lesson_of, model=corpus.model))
    return [lesson for lesson in lessons if lesson.analysis.n_words]


def with_lessons(
    model: Fitted, lessons: Sequence[Lesson], sample: Scored, progress: Progress | None
) -> Fitted:
    """Return the model with further steps in its learner. `sample` is of the whole text."""
    if not lessons:
        return model
    learner = model.learner or Learner()
    analysis, truth = _pooled(lessons)
    given = sorted({*learner.labels, *truth.columns[DEPREL][truth.known[DEPREL]].distinct()[0]})
    learner = replace(learner, labels=given)
    analysis = analysis.with_relations(learner.relations)
    if learner.encoder:
        analysis = learner.encoder.encoded(analysis, progress)
    steps, crossed = steps_from_annotation(analysis, truth, learner.steps, progress)
    is_whole = (truth.known[DEPREL] & (truth.head != NO_HEAD)) | (truth.head == UNREACHABLE)
    right = truth.right_arcs(crossed)
    gains = right * 1.0 - truth.right_arcs(analysis)
    calibration = fit_correction(crossed.sureness[is_whole], right[is_whole])
    learner = replace(
        learner,
        steps=[*learner.steps, *steps],
        calibration=on_grid(calibration).tolist(),
        annotated_words=int(truth.has_any.sum()),
        expected_gain=_expected_gain(gains, truth.has_arc, analysis, sample.analysis(model)),
    )
    return replace(model, learner=learner)


def with_ratings(model: Fitted, sample: Scored, conllu: bool) -> Fitted:
    """Return the model with each parser's expected accuracy moved by what was learnt."""
    adapted = sample.with_learner(model, conllu, keeps_columns=True)
    before, after = (
        votes.per_expert(scores.chances(votes))
        / np.maximum(votes.per_expert(np.ones(votes.n_candidates)), 1)
        for votes, scores in (
            (sample.arcs.votes, sample.scores),
            (adapted.arcs.votes, adapted.with_offsets(model.offsets)),
        )
    )
    gain = on_grid(after - before)
    outlook = model.outlook and model.outlook.moved(gain)
    return replace(model, accuracy=np.clip(model.accuracy + gain, 0, 1), outlook=outlook)


def _pooled(lessons: Sequence[Lesson]) -> Lesson:
    """Return the lessons as one, with each sentence once, and past the limit a seeded sample."""
    analyses, truths = zip(*lessons, strict=True)
    analysis, truth = Analysis.chain(analyses), Annotation.chain(truths)
    starts, sentence = analysis.sentences[:-1], analysis.word_sentence
    place = np.arange(analysis.n_words) - starts[sentence]
    keys = np.add.reduceat(combine(analysis.columns[FORM].hashes, place), starts)
    annotated = sums(sentence, truth.has_any, len(starts))
    order = np.lexsort((-annotated, keys))
    order = order[np.append(True, np.diff(keys[order]) > 0)]
    cost = np.maximum(annotated, np.diff(analysis.sentences) / _CONTEXT)[order]
    kept = np.zeros(len(starts), dtype=bool)
    kept[order[np.cumsum(cost) - cost < MAX_LEARNT_WORDS]] = True
    return Lesson(analysis, truth).of_sentences(kept)


def _expected_gain(gains: Floats, counted: Bools, annotated: Analysis, text: Analysis) -> float:
    """Return the gain in LAS on the whole text, from that on each annotated word.

    People check doubtful words, which gain most. So words are weighed by the merge's confidence.
    """
    own, whole = (np.searchsorted(_SURENESS_BANDS, each.sureness) for each in (annotated, text))
    n_bands = len(_SURENESS_BANDS) + 1
    gained, tried = (sums(own[counted], each[counted], n_bands) for each in (gains, counted))
    return round(100 * float(np.mean((gained / (tried + _FEW_WORDS))[whole])), 2)


def _on_blocks(
    corpus: MergedCorpus,
    checks: Sequence[ShardChecks],
    work: Callable[[Scored, Overlay], Result],
) -> list[Result]:
    """Return the result of `work` on each block that has annotated sentences."""

    def tasks() -> Iterator[tuple[Block, Sequence[Placed]]]:
        for shard, own in zip(corpus.shards, checks, strict=True):
            holding = (each for each in own.with_blocks(shard.corpus) if each[1])
            for block, placed in islice(holding, len(own.by_block)):
                yield block.reordered(corpus.order), placed

    on_block = partial(_on_block, corpus.model, corpus.settings, corpus.at_hand, work)
    return list(corpus.workers.run(on_block, tasks()))


def _on_block(
    model: Fitted,
    settings: MergeOptions,
    whole: Panel | None,
    work: Callable[[Scored, Overlay], Result],
    task: tuple[Block, Sequence[Placed]],
) -> Result:
    panel = whole or read_panel(task[0], len(model.names))
    voted = segmented(panel, model)
    return work(score(panel, voted, model, settings), Overlay(panel, voted, task[1]))
