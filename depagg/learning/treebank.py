"""Learn from a treebank: annotated text that no parser was run on."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from depagg.annotation.search import searched_form
from depagg.arrays import Bools, combine
from depagg.conll.column import DEPREL, FEATS, FORM, UPOS
from depagg.conll.table import Table
from depagg.learning.analysis import Analysis, Lesson, Voter
from depagg.learning.encoder import Encoder
from depagg.learning.learner import Learner, Step
from depagg.learning.properties import Spelling
from depagg.learning.say import shipped_say, with_says
from depagg.learning.teacher import Teacher, folds_of
from depagg.limits import MAX_LEARNT_WORDS
from depagg.options import Progress

_MUCH_OF_THE_TEXT, _FEW_OF_THE_WORDS = 0.1, 0.05  # shares that earn a warning
_COMPARED_WORDS, _LEAST_COMPARED = 8000, 300
_DISTINCTIVE_WORDS = 4  # a shorter sentence may be in two texts by chance
_ERRING_CONTEXT = 4  # one in so many of a treebank's words gives its context as parsed


def learn_from_treebank(
    learner: Learner, treebank: Table, sample: Analysis, progress: Progress | None
) -> tuple[Learner, list[str]]:
    """Return the learner with a treebank's steps, and warnings. `sample` is of the merged text."""
    words, truth = Lesson.of_treebank(treebank)
    learner = replace(learner, labels=truth.values(DEPREL), treebank_words=treebank.n_words)
    is_seen = _in_treebank(sample.table, treebank)
    warnings = []
    if (share := is_seen[sample.table.word_sentence].mean()) > _MUCH_OF_THE_TEXT:
        warnings.append(
            f"{share:.0%} of the text is in the treebank; its trees are not copied, but scores "
            "there will be too high. Give annotation of this text as --corrections"
        )
    sample = _compared_part(sample, ~is_seen).with_relations(learner.relations)
    if (known := coverage(sample.table, treebank)) < _FEW_OF_THE_WORDS:
        warnings.append(
            f"the treebank has only {known:.0%} of the text's words; is it in another language?"
        )
    if learner.encoder:
        words = learner.encoder.encoded(words, progress)
        sample = learner.encoder.encoded(sample, progress)
    steps = parser_steps(Lesson(words, truth), progress)
    return replace(learner, steps=with_says(steps, sample, known, shipped_say())), warnings


def parser_steps(treebank: Lesson, progress: Progress | None) -> list[Step]:
    """Return the steps of a parser that needs only the forms, and no votes."""
    truth = treebank.truth
    teacher = Teacher(treebank, folds_of(truth.has_any), progress)
    teacher.learn_column("tag")
    teacher.take_column(UPOS)
    teacher.learn_column("feats")
    teacher.take_column(FEATS)
    teacher.learn_arcs("words")
    _learn_second_pass(teacher)
    teacher.learn_column("lemma")
    decoded = teacher.analysis.with_tree(*truth.tree_over(teacher.analysis))
    teacher.analysis = decoded.with_column(DEPREL, truth.relations)
    teacher.learn_column("subtype")
    return [step.averaged() for step in teacher.steps]


def _learn_second_pass(teacher: Teacher) -> None:
    """Learn a step that sees the other words' arcs, some of which are wrong as a merge's are."""
    parsed = teacher.analysis
    head, relation = teacher.truth.tree_over(parsed)
    as_parsed = combine(np.arange(parsed.n_words)) % _ERRING_CONTEXT == 0  # at random, by a hash
    tree = np.where(as_parsed, parsed.head, head), np.where(as_parsed, parsed.relation, relation)
    teacher.learn_arcs("tree", tree)


def coverage(text: Table, treebank: Table) -> float:
    """Return the share of a text's words that a treebank has, punctuation and numbers aside."""
    own, known = Spelling(text.columns[FORM]), Spelling(treebank.columns[FORM])
    is_known = np.isin(own["form"], known["form"])[own.is_alphabetic]
    return float((is_known.sum() + 0.5) / (len(is_known) + 1))  # smoothed, for a text of none


def _in_treebank(text: Table, treebank: Table) -> Bools:
    """Mark the text's longer sentences that the treebank has, however it cuts their words."""

    def sentences(table: Table) -> list[str]:
        forms = [searched_form(form) for form in table.columns[FORM].strings()]
        return ["".join(forms[low:high]) for low, high in pairwise(table.sentences.tolist())]

    known = set(sentences(treebank))
    is_seen = np.array([each in known for each in sentences(text)], dtype=bool)
    return np.asarray(is_seen & (np.diff(text.sentences) >= _DISTINCTIVE_WORDS))


def _compared_part(sample: Analysis, usable: Bools) -> Analysis:
    """Return the sentences on which a treebank is compared with the merge.

    They are spread evenly over the `usable` ones, or over all if those are too few.
    """
    sizes = np.diff(sample.table.sentences)
    if sizes[usable].sum() < _LEAST_COMPARED:
        usable = np.ones(len(sizes), dtype=bool)
    stride = max(sizes[usable].sum() / _COMPARED_WORDS, 1)
    is_on_stride = (np.cumsum(usable) - 1) % stride < 1  # one in every 2.5 usable ones, say
    return sample.of_sentences(usable & is_on_stride)


def grammar_arcs(
    treebank: Table,
    other: Table | None = None,
    encoder: Encoder | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Return a treebank's words with the arcs that its own grammar expects, and its own arcs.

    Each word is scored by models that have not seen it, given its tags and the other arcs. They
    learn from the rest of the treebank, and from any `other`. One of more than MAX_LEARNT_WORDS
    is judged in equal parts.
    """
    whole = Lesson.of_treebank(treebank)
    extra = [Lesson.of_treebank(other)] if other else []
    n_parts = math.ceil(treebank.n_words / MAX_LEARNT_WORDS)
    part_of = treebank.sentences[:-1] * n_parts // treebank.n_words
    judged = []
    for number in np.unique(part_of):
        part = whole.of_sentences(part_of == number)
        words, truth = Lesson.chain([part, *extra])
        words = encoder.encoded(words, progress) if encoder else words
        judged.append(_cross_validated(Lesson(words, truth), part.analysis.n_words, progress))
    return Analysis.chain(judged)


def _cross_validated(lesson: Lesson, n_judged: int, progress: Progress | None) -> Analysis:
    """Return a lesson's first `n_judged` words, each scored by models that have not seen it."""
    is_judged = np.arange(lesson.analysis.n_words) < n_judged
    fold = np.where(is_judged, folds_of(is_judged), -1)  # every model learns from words in no fold
    teacher = Teacher(lesson, fold, progress)
    teacher.take_column(UPOS)
    teacher.take_column(FEATS)
    teacher.learn_arcs("words")
    parsed = teacher.analysis
    _learn_second_pass(teacher)
    if teacher.steps:
        # Run the second pass again, with the treebank's own arcs as each word's context.
        head, relation = lesson.truth.tree_over(parsed)
        # As a voter without a say, the treebank keeps its own arcs among the scored ones.
        voter = Voter(replace(parsed.table, head=head), relation, 0.0)
        teacher.analysis = replace(parsed, voters=[voter])
        parsed = replace(parsed, arcs=teacher.steps[-1](teacher.words((head, relation))).arcs)
    return parsed.of_sentences(parsed.table.sentences[:-1] < n_judged)
