"""TRANSITION: replaced by corpus/teaching.py."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from depagg.annotations.overlay import Overlay
from depagg.arrays import offsets
from depagg.conll.column import FORM, Column
from depagg.corpus.blocks import read_panel
from depagg.errors import DepaggError
from depagg.fitting.examples import lesson_of
from depagg.fitting.locate import find_sentences
from depagg.learning.analysis import table_of
from depagg.learning.learner import Learner
from depagg.learning.teacher import learn_from_lessons
from depagg.learning.tokens import learn_tokenisation
from depagg.learning.treebank import learn_from_treebank
from depagg.merging.pipeline import score, segmented
from depagg.merging.teaching import with_ratings


class Teaching(NamedTuple):
    corrections: object
    treebank: object
    encoder: object


def _table(file):
    words, tokens = [w for s in file for w in s.words], [t for s in file for t in s.tokens]
    table = table_of(offsets(np.array([len(s.words) for s in file])), {FORM: Column.of(w.form for w in words)})
    ranges = {FORM: Column.of(t.form for t in tokens if t.size > 1)}
    table = replace(table, tokens=offsets(np.array([t.size for t in tokens])), range_columns=ranges)
    return table, np.array([w.is_checked for w in words])


def taught(fit, corpus, teaching, progress):
    model, (corrections, treebank, encoder) = fit.model, teaching
    annotated = [_table(file) for file in (*corrections, fit.labelled) if file]
    annotated += [(treebank, np.ones(treebank.n_words, bool))] if treebank else []
    rules = learn_tokenisation(annotated, fit.sample, segmented(fit.sample, model))
    learner = Learner(tokenisation=rules, encoder=encoder)
    model = replace(model, learner=learner)
    corpus, found, corrected, labelled = corpus._replace(model=model), None, [], []
    if corrections or fit.labelled:
        found = find_sentences(corpus, corrections, fit.labelled, progress)
        fit.warnings.extend(found.warnings)
        corrected, labelled = (_lessons(corpus, x) for x in (found.corrections, found.labelled))
    sample = score(fit.sample, segmented(fit.sample, model), model, corpus.settings)
    if encoder and not (treebank or corrected or labelled):
        hint = "Check some words first, or give --treebank."
        raise DepaggError("--encoder has nothing to learn from: no word is annotated", hint)
    text = sample.analysis(model)
    if treebank:
        learner, warnings = learn_from_treebank(learner, treebank, text, progress)
        fit.warnings.extend(warnings)
    model = uncorrected = replace(model, learner=learn_from_lessons(learner, labelled, text, progress))
    if corrected:
        model = replace(model, learner=learn_from_lessons(learner, corrected + labelled, text, progress))
    model = with_ratings(model, sample, corpus.settings.writes_conllu(fit.sample))
    return replace(fit, model=model, found=found, uncorrected=uncorrected)


def _lessons(corpus, checks):
    def tasks():
        for shard, own in zip(corpus.shards, checks, strict=True):
            holding = (each for each in own.with_blocks(shard.corpus) if each[1])
            for block, placed in islice(holding, len(own.by_block)):
                yield block.reordered(corpus.order), placed

    on_block = partial(_on_block, corpus.model, corpus.settings, corpus.at_hand)
    return [x for x in corpus.workers.run(on_block, tasks()) if x.analysis.n_words]


def _on_block(model, settings, whole, task):
    panel = whole or read_panel(task[0], len(model.names))
    voted = segmented(panel, model)
    return lesson_of(score(panel, voted, model, settings), Overlay(panel, voted, task[1]), model)
