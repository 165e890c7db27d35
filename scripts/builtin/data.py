"""Treebanks as lessons for the built-in parser, with their vectors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.conll.column import FORM, Column
from depagg.conll.table import Table
from depagg.learning.analysis import Lesson, Vectors
from depagg.learning.encoder import Encoder
from depagg.learning.hub import RECOMMENDED
from depagg.learning.opinion import Classes
from depagg.learning.training import classes_in
from depagg.ud.labels import RELATIONS, UNIVERSAL_TAGS
from scripts.builtin.respelling import respelt

ENCODER = Encoder(RECOMMENDED, "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
_RUN_WORDS = 2000
_RESPELT = slice(1, None, 5)  # which of a treebank's runs are taught a second time, misspelt
_LEAST_TREEBANKS = 2  # that have a feature; tuning can add the others


def first_words(table: Table, n_words: float) -> Table:
    """Return the sentences that begin within so many words."""
    return table.take(np.flatnonzero(table.sentences[:-1] < n_words))


def runs_of(table: Table) -> list[Table]:
    """Cut a table into runs of whole sentences, of just over _RUN_WORDS each."""
    runs, first = [], 0
    while first < table.n_sentences:
        stop = np.searchsorted(table.sentences[:-1], table.sentences[first] + _RUN_WORDS)
        runs.append(table.take(np.arange(first, stop)))
        first = stop
    return runs


def with_respelt(runs: Sequence[Table]) -> Table:
    """Return a treebank's runs, and then misspelt copies of some."""
    copies = []
    for run in runs[_RESPELT]:
        sentences = np.split(np.array(run.columns[FORM].strings(), object), run.sentences[1:-1])
        forms = Column.of(form for sentence in respelt(sentences) for form in sentence)
        copies.append(run.with_columns({FORM: forms}))
    return Table.chain([*runs, *copies])


def encoded(treebank: Table) -> Lesson:
    analysis, truth = Lesson.of_treebank(treebank)
    return Lesson(ENCODER.encoded(analysis), truth)


def pooled(lessons: Sequence[Lesson]) -> Lesson:
    """Return encoded lessons as one."""
    analysis, truth = Lesson.chain(lessons)
    vectors = np.concatenate([lesson.analysis.vectors.values for lesson in lessons])
    return Lesson(replace(analysis, vectors=Vectors(vectors)), truth)


def shared_classes(lessons: Sequence[Lesson]) -> Classes:
    """Return UD's tags and relations, and the features that several treebanks have."""
    uses = Counter(feature for lesson in lessons for feature in classes_in(lesson.truth).features)
    features = [feature for feature, n in uses.items() if n >= _LEAST_TREEBANKS]
    return Classes(sorted(UNIVERSAL_TAGS), sorted(RELATIONS), sorted(features))
