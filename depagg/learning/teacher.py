"""Learn a learner's steps from annotated words, one after another, by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.arrays import Bools, Floats, Hashes, Ints, log_odds_of, offsets, on_grid, sums
from depagg.conll.column import DEPREL, FORM, UPOS
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import UNREACHABLE, Analysis, Lesson, Truth
from depagg.learning.calibration import UNCORRECTED, corrected, fit_correction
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
from depagg.learning.gate import FOR_CHANCES, N_FOLDS, Gate, earned_say
from depagg.learning.learner import Learner
from depagg.learning.likeness import compared_part, is_foreign, is_repeated_in, without_placeholders
from depagg.learning.parser import Parser
from depagg.learning.properties import HeadsAndRelations, Spelling, WordProperties
from depagg.learning.regression import Regression, Signal, fit_regression, fit_says
from depagg.learning.steps import (
    ArcStep,
    ColumnStep,
    Mixture,
    OpinionStep,
    ParseStep,
    after_steps,
    led_by,
)
from depagg.learning.tuning import PARSED_TASKS, ByOpinion, Pupil, Tuned
from depagg.learning.views import views_for
from depagg.limits import MAX_LEARNT_WORDS
from depagg.options import Progress
from depagg.ud.labels import base_relation

# Standard deviations of the Gaussian priors: on each task's weights, and on the says.
_SPREADS = {"tag": 1.2, "feats": 1.0, "lemma": 1.2, "head": 0.5, "relation": 0.7, "subtype": 1.0}
_SECOND_PASS = 0.5  # a factor on those
_TEMPERATURE_SPREAD, _VOTE_SPREAD, _SAY_SPREAD = 0.15, 0.4, 0.3
_OPINION_SAY, _REGRESSION_SAY = 0.5, 0.7  # the priors' means
_SECOND_PASS_WORDS = 500  # with fewer annotated arcs, there is no second pass
_MANY_WORDS = 15_000  # from here on, a feature must occur twice
_UNKNOWN_CLASS = -4.0  # a treebank's score for a label that it lacks
_WORDS_PER_COST = 4  # against the limit, so many words of a sentence cost as one annotated word
_SURENESS_BANDS = (0.5, 0.75, 0.9)
_FEW_WORDS = 10  # without gain, added to each band so that a thin one promises little


def learn_from_lessons(
    learner: Learner,
    lessons: Sequence[Lesson],
    sample: Analysis,
    pupil: Pupil | None,
    progress: Progress | None,
) -> Learner:
    """Return the learner with further steps, from annotated sentences of the merged text.

    `sample` is of the whole text, on whose other sentences the steps are tried. A parser that
    a treebank has taught goes on learning in place of the `pupil`.
    """
    if not lessons:
        return learner
    lesson = pooled(lessons)
    text = compared_part(sample, ~is_repeated_in(sample.table, lesson.analysis.table))
    learner = replace(learner, annotated_words=int(lesson.truth.has_any.sum()), expected_gain=0.0)
    analysis, truth = _without_foreign(without_placeholders(lesson), sample)
    if not truth.has_any.any():
        return learner
    labels = sorted({*learner.labels, *truth.values(DEPREL)})
    analysis = analysis.with_relations(map(base_relation, labels))
    text = text.with_relations(analysis.relations)

    teacher = Teacher(Lesson(analysis, truth), progress)
    teacher.analysis = after_steps(learner.before_decoding, teacher.analysis)
    teacher.text = after_steps(learner.before_decoding, text)
    teacher.teach(learner.parser or pupil)
    teacher.learn_column("tag")
    teacher.learn_column("feats")
    belief = teacher.learn_arcs()
    teacher.learn_column("lemma")
    held_out = teacher.analysis
    # Subtypes are chosen after decoding, so they are learnt on trees.
    decoded = held_out.with_tree(*truth.tree_over(held_out)).with_voted_labels()
    teacher.analysis = after_steps(learner.after_decoding, decoded)
    teacher.text = after_steps(learner.after_decoding, teacher.text.with_voted_labels())
    teacher.learn_column("subtype")
    return replace(
        learner,
        steps=[*learner.steps, *led_by(teacher.opinion, teacher.steps)],
        labels=labels,
        calibration=calibration_of(held_out, truth).tolist(),
        expected_gain=round(belief * _expected_gain(analysis, held_out, truth, sample), 2),
    )


def pooled(lessons: Sequence[Lesson]) -> Lesson:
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


def _without_foreign(lesson: Lesson, sample: Analysis) -> Lesson:
    """Return the lesson without its sentences in another language than the rest of the text."""
    words, truth = lesson.analysis.table, lesson.truth
    rest = sample.table.take(np.flatnonzero(~is_repeated_in(sample.table, words)))
    teaches = truth.has_any & ~is_foreign(words, truth.sentence, rest)
    return lesson.of_sentences(sums(words.word_sentence, teaches, words.n_sentences) > 0)


def calibration_of(held_out: Analysis, truth: Truth) -> Floats:
    """Return the shift and slope on the confidence's log-odds, as far as they have a say."""
    # Confidence is of head and relation together, so it needs both, or a head that must be wrong.
    is_judged = (truth.known[DEPREL] & (truth.head != NO_HEAD)) | (truth.head == UNREACHABLE)
    sureness, right = held_out.sureness[is_judged], truth.right_arcs(held_out)[is_judged]
    correction = fit_correction(sureness, right)
    calibrated = corrected(log_odds_of(sureness, 1e-4), correction)
    gains = (sureness - right) ** 2 - (calibrated - right) ** 2
    say = earned_say(gains, truth.sentence[is_judged])
    return on_grid(UNCORRECTED + say * (correction - UNCORRECTED))


def _expected_gain(before: Analysis, held_out: Analysis, truth: Truth, text: Analysis) -> float:
    """Return the gain in LAS on the whole text, from that on each annotated word.

    People check doubtful words, which gain most. So each word of the text is expected to gain
    what the annotated words did of which the merge was about as sure.
    """
    gains = (truth.right_arcs(held_out).astype(float) - truth.right_arcs(before))[truth.has_arc]
    band = np.searchsorted(_SURENESS_BANDS, before.sureness[truth.has_arc])
    n_bands = len(_SURENESS_BANDS) + 1
    by_band = sums(band, gains, n_bands) / (np.bincount(band, minlength=n_bands) + _FEW_WORDS)
    gain = by_band[np.searchsorted(_SURENESS_BANDS, text.sureness)].mean()
    return 100 * max(float(gain), 0)


def folds_of(annotated: Bools, sentence: Hashes) -> Ints:
    """Return each word's fold, given the key of its sentence.

    Folds are runs of whole sentences, since new text is on other topics. A repeat goes with the
    first of its kind.
    """
    _, first_word, which = np.unique(sentence, return_index=True, return_inverse=True)
    n_before = offsets(annotated.view(np.int8))[first_word][which]
    middle = n_before + sums(which, annotated, len(first_word))[which] / 2
    return np.minimum(middle * N_FOLDS // max(annotated.sum(), 1), N_FOLDS - 1).astype(np.int64)


class Teacher:
    """Learns one step after another.

    `analysis` is what the steps so far make of each word without having seen it, so the next
    step meets the mistakes that it will meet on new text. `text` is what they make of other
    sentences of the merged text. Without it the words are a treebank's, on which no parser has
    voted: there is no merge to beat there, so its steps meet the gate later.
    """

    def __init__(self, lesson: Lesson, progress: Progress | None, fold: Ints | None = None) -> None:
        analysis, self.truth = lesson
        fold = folds_of(self.truth.has_any, self.truth.sentence) if fold is None else fold
        given = list(self.truth.relations[self.truth.known[DEPREL]].counts())
        # Even heads alone need some relation, for their arcs to have.
        analysis = analysis.with_relations(given or analysis.relations or ["dep"])
        self.analysis = replace(analysis, fold=fold)
        self.text: Analysis | None = None
        self.steps: list[ColumnStep | ParseStep] = []
        self.opinion: OpinionStep | None = None  # which must come before those steps
        self.spreads = _SPREADS
        self._progress, self._has_merge = progress, analysis.has_merge
        self._spelling = Spelling(analysis.columns[FORM])
        self._knows_other_labels = False

    def teach(self, pupil: Pupil | None) -> None:
        """Train a parser, whose opinion the steps then have as a source."""
        if pupil is None:
            return
        fold = self.analysis.fold
        assert fold is not None
        # Its say must not rest on words that it has seen, so those in no fold get one here.
        fold = np.where(fold < 0, folds_of(fold < 0, self.truth.sentence), fold)
        tuned = Tuned.on(Lesson(self.analysis, self.truth), fold, pupil, self._progress)
        self.analysis = replace(self.analysis, opinion=tuned.held_out)
        self.opinion = OpinionStep(tuned.parser)
        self.text = self.text and self.opinion.added_to(self.text, self._progress)
        self._knows_other_labels = isinstance(pupil, Parser)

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
        if self._has_merge and truth.right_cells(self.analysis, column).sum() == len(known):
            return
        if classes := classes_to_learn(task, self.analysis, truth):
            words, seeing = self.words(), "words votes" if self._has_merge else "words"
            mixture = self._mixture(column_choices(task, words, classes, known), seeing)
            self._add(ColumnStep(task, classes, mixture), words)

    def learn_lemmas_and_subtypes(self) -> None:
        """Learn the last steps of a parser that has no merge. Subtypes are learnt on true trees."""
        self.learn_column("lemma")
        decoded = self.analysis.with_tree(*self.truth.tree_over(self.analysis))
        self.analysis = decoded.with_column(DEPREL, self.truth.relations)
        self.learn_column("subtype")

    def learn_arcs(self) -> float:
        """Learn a step for the merge's arcs. Return how far the gate believes that it gains.

        That is judged on all its changes: those that the gate picks would always look good.
        """
        words, passes = self.words(), self.arc_pass("words tree votes")
        if not passes:
            return 0
        if self.truth.has_arc.sum() >= _SECOND_PASS_WORDS:
            self.analysis = passes[0](words)
            passes += self.arc_pass("tree")
            self.analysis = words.analysis
        step, sentence = ParseStep(passes), self.truth.sentence
        results = step.proposal(words).judged_by(self.truth)
        self._add(step.sparing_sure_words(results, sentence), words)
        return earned_say(results.gain, sentence[results.word])

    def arc_pass(self, seeing: str, tree: HeadsAndRelations | None = None) -> list[ArcStep]:
        """Return a pass with the views that `views_for` gives `seeing`, if any arc is annotated.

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
        if not (len(heads.word) or len(relations.word)):
            return []
        return [ArcStep(head_tags, self._mixture(heads, seeing), self._mixture(relations, seeing))]

    def _add(self, step: ColumnStep | ParseStep, words: WordProperties) -> None:
        """Keep a step with the gate that it earns, and apply it, unless that is shut."""
        held_out, step = step.proposal(words), step.averaged()
        if self.text is not None:
            results = held_out.judged_by(self.truth)
            # Where the merge is in much doubt of its arcs, there is little to break.
            doubt = float(on_grid(1 - self.text.sureness.mean())) if step.task == "arc" else 0
            gate = Gate.earned(results, self.truth.sentence, max(FOR_CHANCES, doubt))
            if gate.is_shut:
                return
            on_text = step.proposal(WordProperties(self.text, Spelling(self.text.columns[FORM])))
            step = replace(step, gate=gate.within(results, on_text.revision))
            self.text = on_text.through(step.gate)
        self.analysis = held_out.through(step.gate)
        self.steps.append(step)

    def _mixture(self, choices: Choices, seeing: str) -> Mixture:
        """Fit a regression for one task, and return it mixed with the merge and any opinion."""
        if self._progress:
            self._progress("learning", len(self.steps), None)
        right = right_options(choices, self.truth)
        if not right.any():
            return Mixture(1.0, (), (), ())  # the present odds, unchanged
        # A treebank's parser is a second opinion, so only its second pass sees any earlier odds.
        is_blind = not self._has_merge and "words" in seeing
        of_merge, of_sources = _signals_of_merge(choices), list[Signal]()
        if is_blind:
            of_merge = [Signal(np.zeros_like(choices.prior), 0.0, _TEMPERATURE_SPREAD)]
        sources: list[ByOpinion | Regression] = []
        if self.opinion and choices.task in PARSED_TASKS and "words" in seeing:
            sources.append(ByOpinion())
            # The two know much the same, so they share one say until the words show otherwise.
            say = 1.0 if is_blind else _OPINION_SAY
            of_merge[0] = of_merge[0]._replace(mean=1 - say, spread=_SAY_SPREAD)
            of_sources.append(Signal(sources[0].scores(choices), say, _SAY_SPREAD))
        regression = self._regression(choices, right, of_merge + of_sources, seeing)
        sources.append(regression)
        of_sources.append(Signal(regression.scores(choices), _REGRESSION_SAY, _SAY_SPREAD))

        says = on_grid(fit_says(choices, right, of_merge + of_sources))
        prior, *votes = says[: len(of_merge)].tolist()
        return Mixture(prior, votes, sources, says[len(of_merge) :].clip(0).tolist())

    def _regression(
        self, choices: Choices, right: Bools, signals: Sequence[Signal], seeing: str
    ) -> Regression:
        is_first_pass = "words" in seeing
        views = views_for(choices.task, seeing, len(self.analysis.voters))
        spread = self.spreads[choices.task] * (1 if is_first_pass else _SECOND_PASS)
        least = 2 if self.analysis.n_words >= _MANY_WORDS else 1
        regression = fit_regression(choices, right, signals, views, spread, least)
        if is_first_pass and not (self._has_merge or self._knows_other_labels):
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
