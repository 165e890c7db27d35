"""Learn a learner's steps from annotated words, one after another, by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.arrays import Bools, Floats, Ints, offsets, on_grid, sums
from depagg.conll.column import DEPREL, FORM, UPOS
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import UNREACHABLE, Analysis, Lesson
from depagg.learning.calibration import fit_correction
from depagg.learning.choices import (
    COLUMN_OF,
    N_HEAD_TAGS,
    Choices,
    classes_to_learn,
    column_choices,
    head_choices,
    relation_choices,
    right_options,
)
from depagg.learning.learner import ArcStep, ColumnStep, Learner, Mixture, Step, after_steps
from depagg.learning.probe import PROBED_TASKS, Probe, fit_probe
from depagg.learning.properties import HeadsAndRelations, Spelling, WordProperties
from depagg.learning.regression import N_FOLDS, Regression, Signal, fit_regression, fit_says
from depagg.learning.say import admitted, earned_says
from depagg.learning.views import views_for
from depagg.limits import MAX_LEARNT_WORDS
from depagg.options import Progress

# Standard deviations of the Gaussian priors: on each task's weights, and on the says.
_SPREADS = {"tag": 1.2, "feats": 1.0, "lemma": 1.2, "head": 0.5, "relation": 0.7, "subtype": 1.0}
_SECOND_PASS = 0.5  # a factor on those
_TEMPERATURE_SPREAD, _VOTE_SPREAD, _SAY_SPREAD = 0.15, 0.4, 0.3
_PROBE_SAY, _REGRESSION_SAY = 0.3, 0.7  # the priors' means
_SECOND_PASS_WORDS = 500  # with fewer annotated arcs, there is no second pass
_MANY_WORDS = 15_000  # from here on, a feature must occur twice
_UNKNOWN_CLASS = -4.0  # a treebank's score for a label that it lacks
_WORDS_PER_COST = 4  # against the limit, so many words of a sentence cost as one annotated word
_SURENESS_BANDS = (0.5, 0.75, 0.9)
_FEW_WORDS = 10  # without gain, added to each band so that a thin one promises little


def learn_from_lessons(
    learner: Learner, lessons: Sequence[Lesson], sample: Analysis, progress: Progress | None
) -> Learner:
    """Return the learner with further steps, from annotated sentences of the merged text.

    `sample` is of the whole text, and tells how much the steps may gain there.
    """
    if not lessons:
        return learner
    analysis, truth = _pooled(lessons)
    learner = replace(learner, labels=sorted({*learner.labels, *truth.values(DEPREL)}))
    analysis = analysis.with_relations(learner.relations)
    if learner.encoder:
        analysis = learner.encoder.encoded(analysis, progress)

    teacher = Teacher(Lesson(analysis, truth), folds_of(truth.has_any), progress)
    teacher.analysis = after_steps(learner.before_decoding, teacher.analysis)
    teacher.learn_column("tag")
    teacher.learn_column("feats")
    teacher.learn_arcs("words tree votes")
    if truth.has_arc.sum() >= _SECOND_PASS_WORDS:
        teacher.learn_arcs("tree")
    teacher.learn_column("lemma")
    held_out = teacher.analysis
    # Subtypes are chosen after decoding, so they are learnt on trees.
    decoded = held_out.with_tree(*truth.tree_over(held_out)).with_voted_labels()
    teacher.analysis = after_steps(learner.after_decoding, decoded)
    teacher.learn_column("subtype")

    right = truth.right_arcs(held_out)
    # Confidence is of head and relation together, so it needs both, or a head that must be wrong.
    is_judged = (truth.known[DEPREL] & (truth.head != NO_HEAD)) | (truth.head == UNREACHABLE)
    correction = fit_correction(held_out.sureness[is_judged], right[is_judged])
    gains = right.astype(float) - truth.right_arcs(analysis)
    return replace(
        learner,
        steps=[*learner.steps, *(step.averaged() for step in teacher.steps)],
        calibration=on_grid(correction).tolist(),
        annotated_words=int(truth.has_any.sum()),
        expected_gain=_expected_gain(
            gains[truth.has_arc], analysis.sureness[truth.has_arc], sample.sureness
        ),
    )


def _pooled(lessons: Sequence[Lesson]) -> Lesson:
    """Return the lessons as one, with each sentence once, and past the limit a seeded sample."""
    whole = Lesson.chain(lessons)
    table = whole.analysis.table
    hashes = table.hash_of_words(table.sentences[:-1], table.sentences[1:]).tolist()
    n_annotated = sums(table.word_sentence, whole.truth.has_any, table.n_sentences).tolist()
    sizes = np.diff(table.sentences).tolist()
    kept, seen, cost = np.zeros(table.n_sentences, dtype=bool), set[int](), 0.0
    # The hashes shuffle the sentences. Of repeats, the one with most annotation comes first.
    for at in sorted(range(table.n_sentences), key=lambda at: (hashes[at], -n_annotated[at])):
        if hashes[at] not in seen and cost < MAX_LEARNT_WORDS:
            kept[at] = True
            seen.add(hashes[at])
            cost += max(n_annotated[at], sizes[at] / _WORDS_PER_COST)
    return whole.of_sentences(kept)


def _expected_gain(gains: Floats, sureness: Floats, text_sureness: Floats) -> float:
    """Return the gain in LAS on the whole text, from that on each annotated word.

    People check doubtful words, which gain most. So each word of the text is expected to gain
    what the annotated words did of which the merge was about as sure.
    """
    band, n_bands = np.searchsorted(_SURENESS_BANDS, sureness), len(_SURENESS_BANDS) + 1
    by_band = sums(band, gains, n_bands) / (np.bincount(band, minlength=n_bands) + _FEW_WORDS)
    return round(100 * float(by_band[np.searchsorted(_SURENESS_BANDS, text_sureness)].mean()), 2)


def folds_of(annotated: Bools) -> Ints:
    """Return each word's fold. Folds are runs of the text, since new text is on other topics."""
    n_before = offsets(annotated.view(np.int8))[:-1]
    fold: Ints = np.minimum(n_before * N_FOLDS // max(annotated.sum(), 1), N_FOLDS - 1)
    return fold


class Teacher:
    """Learns one step after another.

    `analysis` is what the steps so far make of each word without having seen it, so the next
    step meets the mistakes that it will meet on new text. If no parser has voted on the words,
    they are a treebank's: there is no merge to beat, and every step is kept.
    """

    def __init__(self, lesson: Lesson, fold: Ints, progress: Progress | None) -> None:
        analysis, self.truth = lesson
        given = list(self.truth.relations[self.truth.known[DEPREL]].counts())
        # Even heads alone need some relation, for their arcs to have.
        analysis = analysis.with_relations(given or analysis.relations or ["dep"])
        self.analysis = replace(analysis, fold=fold)
        self.steps: list[Step] = []
        self._progress, self._has_votes = progress, bool(analysis.voters)
        self._spelling = Spelling(analysis.columns[FORM])
        self._probe = fit_probe(self.analysis, self.truth, progress) if analysis.vectors else None

    def words(self, tree: HeadsAndRelations | None = None) -> WordProperties:
        return WordProperties(self.analysis, self._spelling, tree)

    def take_column(self, column: int) -> None:
        """Put the annotation's values in the analysis."""
        known = self.truth.known[column]
        self.analysis = self.analysis.with_cells(column, known, self.truth.columns[column][known])

    def learn_column(self, task: str) -> None:
        """Learn a step for a column, unless the merge has all of it right."""
        column, truth = COLUMN_OF[task], self.truth
        known = np.flatnonzero(truth.known[column])
        if self._has_votes and truth.right_cells(self.analysis, column).sum() == len(known):
            return
        if classes := classes_to_learn(task, self.analysis, truth):
            words, seeing = self.words(), "words votes" if self._has_votes else "words"
            mixture = self._mixture(column_choices(task, words, classes, known), seeing)
            self._add(ColumnStep(task, classes, mixture), words)

    def learn_arcs(self, seeing: str, tree: HeadsAndRelations | None = None) -> None:
        """Learn a step for heads and relations, with the views that `views_for` gives `seeing`.

        One that sees "words" is a first pass, and may choose new heads. `tree` is the arcs that
        give each word its context, if not the likeliest.
        """
        words, truth, head_tags = self.words(tree), self.truth, None
        if "words" in seeing:
            counts = self.analysis.columns[UPOS][truth.head[truth.head >= 0]].counts()
            head_tags = sorted(counts, key=lambda tag: (-counts[tag], tag))[:N_HEAD_TAGS]
        heads = head_choices(words, head_tags, np.flatnonzero(truth.head >= ROOT))
        labelled = np.flatnonzero(truth.known[DEPREL] & (truth.head != UNREACHABLE))
        relations = relation_choices(words, labelled, truth.tree_over(self.analysis)[0][labelled])
        if len(heads.word) or len(relations.word):
            mixtures = self._mixture(heads, seeing), self._mixture(relations, seeing)
            self._add(ArcStep(head_tags, *mixtures), words)

    def _add(self, step: Step, words: WordProperties) -> None:
        """Keep a step and apply it to the analysis, unless it fails to beat the merge."""
        if self._has_votes:
            kept, self.analysis = admitted(step, words, self.truth)
        else:
            kept, self.analysis = step, step(words)
        if kept:
            self.steps.append(kept)

    def _mixture(self, choices: Choices, seeing: str) -> Mixture:
        """Fit a regression for one task, and return it mixed with the merge and any probe."""
        if self._progress:
            self._progress("learning", len(self.steps), None)
        right = right_options(choices, self.truth)
        if not right.any():
            return Mixture(1.0, (), (), ())  # the present odds, unchanged
        of_merge, of_sources = _signals_of_merge(choices), list[Signal]()
        sources: list[Probe | Regression] = []
        if self._probe and choices.task in PROBED_TASKS and "words" in seeing:
            sources.append(self._probe)
            of_sources.append(Signal(self._probe.scores(choices), _PROBE_SAY, _SAY_SPREAD))
        regression = self._regression(choices, right, of_merge + of_sources, seeing)
        sources.append(regression)
        of_sources.append(Signal(regression.scores(choices), _REGRESSION_SAY, _SAY_SPREAD))

        if self._has_votes:
            says = on_grid(earned_says(choices, right, of_merge, of_sources))
        else:
            says = on_grid(fit_says(choices, right, of_merge + of_sources)[0])
        prior, *votes = says[: len(of_merge)].tolist()
        return Mixture(prior, votes, sources, says[len(of_merge) :].clip(0).tolist())

    def _regression(
        self, choices: Choices, right: Bools, signals: Sequence[Signal], seeing: str
    ) -> Regression:
        is_first_pass = "words" in seeing
        views = views_for(choices.task, seeing, len(self.analysis.voters))
        spread = _SPREADS[choices.task] * (1 if is_first_pass else _SECOND_PASS)
        least = 2 if self.analysis.n_words >= _MANY_WORDS else 1
        regression = fit_regression(choices, right, signals, views, spread, least)
        if is_first_pass and not self._has_votes:
            return replace(regression, unknown=_UNKNOWN_CLASS)
        return regression


def _signals_of_merge(choices: Choices) -> list[Signal]:
    """Return the present odds, and then each parser's votes."""
    signals = [Signal(choices.prior, 1.0, _TEMPERATURE_SPREAD)]
    for options, voter in zip(choices.votes, choices.words.analysis.voters, strict=False):
        is_voted = np.zeros(choices.prior.size, dtype=np.float32)
        is_voted[options] = 1
        signals.append(Signal(is_voted, 0.0, _VOTE_SPREAD * voter.voice**0.5))
    return signals
