"""Learn steps from annotated words, and settle by cross-validation how far to trust each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.arrays import Bools, Floats, Ints, combine, offsets, on_grid
from depagg.conll.parse import DEPREL, FEATS, FORM, NO_HEAD, ROOT, UPOS
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.choices import (
    COLUMN_OF,
    IMPOSSIBLE,
    Choices,
    classes_to_learn,
    column_choices,
    head_choices,
    relation_choices,
    right_options,
)
from depagg.learning.probe import PROBED_TASKS, fit_probe
from depagg.learning.properties import Spelling, Tree, WordProperties
from depagg.learning.regression import N_FOLDS, Signal, fit_regression, fit_say
from depagg.learning.steps import ArcStep, ColumnStep, Mixture, Source, Step
from depagg.learning.views import VIEWS, views_in
from depagg.options import Progress

# Standard deviations of the Gaussian priors: on each task's weights, and on the says.
SPREADS = {"tag": 1.2, "feats": 1.0, "lemma": 1.2, "head": 0.5, "relation": 0.7, "subtype": 1.0}
_SECOND_PASS, _TEMPERATURE_SPREAD, _VOTE_SPREAD, _SAY_SPREAD = 0.5, 0.15, 0.4, 0.3
_PROBE_SAY, _REGRESSION_SAY = 0.3, 0.7  # the priors' means
_FEW_WORDS = 60
# The sources get half their say when they explain the held-out words better by this many nats,
# and only a part of that unless they choose better by some standard errors.
_HALF_TRUST, _UNCLEAR_TRUST, _CLEAR_GAIN = 12.0, 0.3, 2.5
_SECOND_PASS_WORDS = 500
_MANY_WORDS = 15_000  # from here on, a feature must occur twice
_UNKNOWN_CLASS = -4.0  # a treebank's score for a label that it lacks
_HEAD_TAGS = 4
_ERRING_CONTEXT = 4  # one in so many of a treebank's words gives its context as parsed


def steps_from_annotation(
    analysis: Analysis, truth: Annotation, earlier: Sequence[Step], progress: Progress | None
) -> tuple[list[Step], Analysis]:
    """Return the steps that improve on the `earlier` ones, and their cross-validated arcs.

    The parsers' votes are features, so `analysis` must be of the merge's own words.
    """
    teacher = Teacher(analysis, truth, progress, _folds_of(truth.has_any))
    teacher.apply([step for step in earlier if step.task != "subtype"])
    teacher.learn_column("tag", "words votes")
    teacher.learn_column("feats", "words votes")
    teacher.learn_arcs("words tree votes")
    if truth.has_arc.sum() >= _SECOND_PASS_WORDS:
        before = teacher.analysis
        teacher.learn_arcs("tree")
        if truth.right_arcs(teacher.analysis).sum() <= truth.right_arcs(before).sum():
            teacher.analysis, teacher.steps = before, teacher.steps[:-1]
    teacher.learn_column("lemma", "words votes")
    crossed = teacher.analysis
    teacher.analysis = crossed.with_tree(*truth.over(crossed)).with_voted_labels()
    teacher.apply([step for step in earlier if step.task == "subtype"])
    teacher.learn_column("subtype", "words votes")
    return [step.averaged() for step in teacher.steps], crossed


def steps_from_treebank(
    analysis: Analysis, truth: Annotation, progress: Progress | None
) -> list[Step]:
    """Return the steps of a parser that needs no votes. `analysis` has only the forms."""
    teacher = Teacher(analysis, truth, progress, _folds_of(truth.has_any))
    for task in "tag", "feats":
        teacher.learn_column(task, "words")
        teacher.take_column(COLUMN_OF[task])
    teacher.learn_grammar()
    teacher.learn_column("lemma", "words")
    tree = truth.over(teacher.analysis)
    teacher.analysis = teacher.analysis.with_tree(*tree).with_column(
        DEPREL, np.arange(analysis.n_words), truth.relations
    )
    teacher.learn_column("subtype", "words")
    return [step.averaged() for step in teacher.steps]


def crossed_arcs(
    analysis: Analysis, truth: Annotation, n_judged: int, progress: Progress | None
) -> Analysis:
    """Return a treebank's first words with the arcs that the rest of its own grammar expects.

    Each word is scored by models that have not seen it, given its tags and the other arcs.
    """
    is_judged = np.arange(analysis.n_words) < n_judged
    teacher = Teacher(analysis, truth, progress, np.where(is_judged, _folds_of(is_judged), -1))
    for column in UPOS, FEATS:
        teacher.take_column(column)
    teacher.learn_grammar(is_checking=True)
    return teacher.analysis.of_sentences(analysis.sentences[:-1] < n_judged)


def _folds_of(annotated: Bools) -> Ints:
    """Return each word's fold. Folds are runs of the text, since new text is on other topics."""
    before = offsets(annotated.view(np.int8))[:-1]
    fold: Ints = np.minimum(before * N_FOLDS // max(annotated.sum(), 1), N_FOLDS - 1)
    return fold


class Teacher:
    """Learns one step after another.

    `analysis` is what the steps so far make of each word without having seen it, so the next
    step meets the mistakes that it will meet on new text.
    """

    def __init__(
        self, analysis: Analysis, truth: Annotation, progress: Progress | None, fold: Ints
    ) -> None:
        given = truth.relations[truth.known[DEPREL]].distinct()[0]
        # Even heads alone need some relation, for their arcs to have.
        given = given or list(analysis.relations) or ["dep"]
        self.analysis = replace(analysis.with_relations(given), fold=fold)
        self.steps: list[Step] = []
        self._truth, self._progress = truth, progress
        self._spelling = Spelling(analysis.columns[FORM])
        self._has_votes = bool(len(analysis.ballots.voice))
        self._probe = fit_probe(self.analysis, truth, progress) if analysis.vectors else None

    def apply(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self.analysis = step(self._words())

    def take_column(self, column: int) -> None:
        """Put the annotation's values in the analysis."""
        known = np.flatnonzero(self._truth.known[column])
        self.analysis = self.analysis.with_column(column, known, self._truth.columns[column][known])

    def learn_column(self, task: str, parts: str) -> None:
        """Add a step for a column, if it gets more of the held-out words right."""
        words, column, truth = self._words(), COLUMN_OF[task], self._truth
        known, given = np.flatnonzero(truth.known[column]), truth.columns[column].hashes
        n_right = np.sum((self.analysis.columns[column].hashes == given)[known])
        if n_right == len(known) and self._has_votes:
            return
        if classes := classes_to_learn(task, self.analysis, truth):
            choices = column_choices(task, words, classes, known)
            step = ColumnStep(task, classes, self._mixture(choices, parts))
            changed = step(words)
            is_better = np.sum((changed.columns[column].hashes == given)[known]) > n_right
            if is_better or not self._has_votes:
                self.analysis, self.steps = changed, [*self.steps, step]

    def learn_arcs(self, parts: str, tree: Tree | None = None) -> None:
        """Add a step for heads and relations. One that sees the words may choose new heads."""
        words, truth, head_tags = self._words(tree), self._truth, None
        if "words" in parts:
            counts = Counter(self.analysis.columns[UPOS][truth.head[truth.head >= 0]].strings())
            head_tags = sorted(counts, key=lambda tag: (-counts[tag], tag))[:_HEAD_TAGS]
        heads = head_choices(words, head_tags, np.flatnonzero(truth.head >= ROOT))
        labelled = np.flatnonzero(truth.known[DEPREL] & (truth.head >= NO_HEAD))
        relations = relation_choices(words, labelled, truth.over(self.analysis)[0][labelled])
        if len(heads.word) or len(relations.word):
            step = ArcStep(head_tags, self._mixture(heads, parts), self._mixture(relations, parts))
            before, self.analysis = self.analysis, step(words)
            if self._has_votes:
                gain = truth.right_arcs(self.analysis) * 1.0 - truth.right_arcs(before)
                step = step.sparing(before, gain, truth.has_arc)
                self.analysis = step(words) if step.settled < 1 else self.analysis
            self.steps.append(step)

    def learn_grammar(self, is_checking: bool = False) -> None:
        """Add a step that sees only the words, and one that sees the other words' arcs too."""
        self.learn_arcs("words")
        parsed, annotated = self.analysis, self._truth.over(self.analysis)
        # A merge's trees have mistakes, so the context must have some too.
        errs = combine(np.arange(parsed.n_words)) % _ERRING_CONTEXT == 0
        head, relation = np.where(errs, (parsed.head, parsed.relation), annotated)
        self.learn_arcs("tree", (head, relation))
        if is_checking and self.steps:
            # As a voter without a say, the treebank keeps its own arcs among the scored ones.
            ballots = parsed.ballots._replace(head=annotated[0][None], relation=annotated[1][None])
            self.analysis = replace(parsed, ballots=ballots)
            self.analysis = self.steps[-1](self._words(annotated))

    def _words(self, tree: Tree | None = None) -> WordProperties:
        return WordProperties(self.analysis, self._spelling, tree)

    def _mixture(self, choices: Choices, parts: str) -> Mixture:
        """Return a regression on these parts of the task's views, with everything's say."""
        right, voice = right_options(choices, self._truth), self.analysis.ballots.voice
        if self._progress:
            self._progress("learning", len(self.steps), None)
        if not right.any():
            return Mixture(1.0, (), (), ())
        signals = [Signal(choices.prior, 1.0, _TEMPERATURE_SPREAD)]
        for options, share in zip(choices.votes, voice, strict=False):
            marked = np.zeros(right.size, dtype=np.float32)
            marked[options] = 1
            signals.append(Signal(marked, 0.0, _VOTE_SPREAD * share**0.5))
        n_fixed, sources = len(signals), list[Source]()
        if self._probe and choices.task in PROBED_TASKS and "words" in parts:
            sources.append(self._probe)
            signals.append(Signal(self._probe.scores(choices), _PROBE_SAY, _SAY_SPREAD))
        fields = (getattr(VIEWS[choices.task], part) for part in parts.split())
        views = [view for field in fields for view in views_in(field, len(voice))]
        spread = SPREADS[choices.task] * (1 if "words" in parts else _SECOND_PASS)
        least = 1 + (self.analysis.n_words >= _MANY_WORDS)
        regression = fit_regression(choices, right, signals, views, spread, least)
        if not self._has_votes and "words" in parts:
            regression = replace(regression, unknown=_UNKNOWN_CLASS)
        sources.append(regression)
        signals.append(Signal(regression.scores(choices), _REGRESSION_SAY, _SAY_SPREAD))

        say, loss = fit_say(choices, right, signals)
        if self._has_votes:
            # The few says of the votes need less proof than the sources' many weights.
            plain, plain_loss = fit_say(choices, right, signals[:n_fixed])
            unmoved, share = np.eye(len(say))[0], right.sum() / (right.sum() + _FEW_WORDS)
            plain = unmoved + share * (np.pad(plain, (0, len(sources))) - unmoved)
            trust = _trust(choices, right, signals, plain, say, plain_loss - loss)
            say = plain + trust * (say - plain)
        prior, *says = on_grid(say).tolist()
        return Mixture(
            prior, says[: n_fixed - 1], sources, [max(x, 0.0) for x in says[n_fixed - 1 :]]
        )


def _trust(
    choices: Choices, right: Bools, signals: Sequence[Signal], old: Floats, new: Floats, gain: float
) -> float:
    """Return how far to go from the old says to the new, from 0 to 1.

    The new must explain the held-out words better, by `gain` nats, and choose better on them too.
    A gain alone may come from the odds among options that never win.
    """
    values = np.array([signal.values.ravel() for signal in signals])
    values[0, values[0] <= IMPOSSIBLE] *= 10
    before, after = (right.ravel()[choices.best(np.einsum("s,so", x, values))] for x in (old, new))
    standard_errors = (after.sum() - before.sum()) / np.sqrt(np.sum(before != after) + 1)
    clarity = np.interp(standard_errors, [0, _CLEAR_GAIN], [_UNCLEAR_TRUST, 1])
    return float(clarity * max(gain, 0) / (max(gain, 0) + _HALF_TRUST))
