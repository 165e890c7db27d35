"""Teach a fitted model from corrections, labelled sentences and a treebank."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from depagg.annotation.answers import Annotation, is_checked
from depagg.conll.table import Table
from depagg.corpus.blocks import Block, read_panel
from depagg.corpus.fitting import SampleFit
from depagg.corpus.locating import MergedCorpus, ShardAnnotation, annotated_blocks, find_sentences
from depagg.errors import DepaggError
from depagg.learning.analysis import Lesson
from depagg.learning.encoder import Encoder
from depagg.learning.learner import Learner
from depagg.learning.teacher import learn_from_lessons
from depagg.learning.tokens import Tokenisation, learn_tokenisation
from depagg.learning.treebank import learn_from_treebank
from depagg.merging.model import Fitted
from depagg.merging.pipeline import score, segmented, writes_conllu
from depagg.merging.teaching import lesson_of, with_ratings
from depagg.options import Options, Progress


def teach(
    fit: SampleFit,
    corpus: MergedCorpus,
    corrections: Sequence[Table],
    treebank: Table | None,
    encoder: Encoder | None,
    progress: Progress | None,
) -> SampleFit:
    """Return the fit with a learner in its model, and with the places of the corrections.

    Tokens are learnt first, since all else is about words. Then the treebank teaches, and last the
    text's own annotation, which corrects what the treebank leaves wrong.
    """
    in_text = [*corrections, fit.labelled] if fit.labelled else corrections
    learner = Learner(tokenisation=_token_rules(fit, in_text, treebank), encoder=encoder)
    model, panel, options = replace(fit.model, learner=learner), fit.sample, corpus.options
    sample = fit.scored
    if sample is None or learner.tokenisation:  # New rules for tokens may change the words.
        sample = score(panel, segmented(panel, model), model, options)

    found, corrected, labelled, warnings = None, [], [], list(fit.warnings)
    if in_text:
        corpus = corpus._replace(model=model)
        found = find_sentences(corpus, corrections, fit.labelled, progress)
        corrected = _lessons(corpus, found.corrections)
        labelled = _lessons(corpus, found.labelled)
        warnings += found.warnings
    if encoder and not (treebank or corrected or labelled):
        hint = "Check some words first, or give --treebank."
        raise DepaggError("--encoder has nothing to learn from: no word is annotated", hint)

    text = sample.analysis(model)
    if treebank:
        learner, remarks = learn_from_treebank(learner, treebank, text, progress)
        warnings += remarks
    # The report tells what the corrections changed, against a model that has all but them.
    final = without = learn_from_lessons(learner, labelled, text, progress)
    if corrected:
        final = learn_from_lessons(learner, corrected + labelled, text, progress)
    model, uncorrected = replace(model, learner=final), replace(model, learner=without)
    if encoder:
        encoder.encoded(text, progress)  # into the cache, while there is a progress bar
    model = with_ratings(model, sample, writes_conllu(panel, options))
    whole = sample if fit.is_whole else None
    return replace(
        fit, model=model, warnings=warnings, found=found, uncorrected=uncorrected, scored=whole
    )


def _token_rules(fit: SampleFit, in_text: Sequence[Table], treebank: Table | None) -> Tokenisation:
    """Learn tokens and breaks from the text's own annotation and from a treebank."""
    annotated = [(table, is_checked(table)) for table in in_text]
    if treebank:
        annotated.append((treebank, np.ones(treebank.n_words, dtype=bool)))
    voted = fit.scored.alignment.segmentation if fit.scored else segmented(fit.sample, fit.model)
    return learn_tokenisation(annotated, fit.sample, voted)


def _lessons(corpus: MergedCorpus, annotations: Sequence[ShardAnnotation]) -> list[Lesson]:
    """Return a lesson for each block that has annotated words."""
    blocks = annotated_blocks(corpus.shards, corpus.order, annotations)
    lessons = corpus.workers.run(partial(_lesson_in_block, corpus.model, corpus.options), blocks)
    return [lesson for lesson in lessons if lesson.analysis.n_words]


def _lesson_in_block(model: Fitted, options: Options, task: tuple[Block, Annotation]) -> Lesson:
    block, annotation = task
    panel = read_panel(block, len(model.names))
    return lesson_of(score(panel, segmented(panel, model), model, options), annotation, model)
