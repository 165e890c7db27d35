"""Learn from a treebank: annotated text that no parser was run on.

Its grammar revises a merge (`learn_from_treebank`), or judges its own arcs (`grammar_arcs`).
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from depagg.arrays import combine, on_grid, sums
from depagg.conll.column import DEPREL, FEATS, FORM, UPOS
from depagg.conll.table import Table
from depagg.learning.analysis import Analysis, Lesson, Truth, Voter
from depagg.learning.gate import UNCHANGED, Gate, Results, Revision, sentence_keys
from depagg.learning.learner import Learner
from depagg.learning.likeness import compared_part, is_repeated_in, likeness, without_placeholders
from depagg.learning.opinion import Opinion
from depagg.learning.parser import Parser
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.steps import ArcStep, ColumnStep, ParseStep, led_by
from depagg.learning.teacher import Teacher, folds_of
from depagg.learning.tuning import Pupil
from depagg.limits import MAX_LEARNT_WORDS
from depagg.options import Progress

_MUCH_OF_THE_TEXT = 0.1  # the share that earns a warning
_DISTINCTIVE_WORDS = 4  # a shorter sentence may be in two texts by chance
_ERRING_CONTEXT = 4  # one in so many of a treebank's words gives its context as parsed
# On another text, a treebank's parser errs at least this much more often than it expects to.
_ON_OTHER_TEXT = 1.35
_MOST_SAY = 0.6  # Nothing annotated can judge between the two, so the merge keeps a large part.
_FEW_WORDS = 300  # a treebank of this size gets half as much for its better chances
_LEAST_EXAMPLES = 10  # of a kind of change, in as many words of the text as the treebank has
_OF_ANY_LANGUAGE = ("tag", "arc")  # the steps that can carry over to another one
_IN_UD = 0.99  # of a treebank's words, those whose relation the built-in parser must know
_UNTUNED_SAY, _FLOOR = 1 / 3, 1e-4  # in a geometric mean of chances; what is added to each


def learn_from_treebank(
    learner: Learner,
    treebank: Table,
    sample: Analysis,
    pupil: Pupil | None,
    progress: Progress | None,
    has_language: bool,
    overrules: bool,
) -> tuple[Learner, list[str]]:
    """Return the learner with a treebank's steps, and warnings. `sample` is of the merged text.

    `has_language` says that it is in the text's. One that `overrules` the parsers, since the user
    asked for its scheme, need not pass the gate.
    """
    lesson = Lesson.of_treebank(treebank, sample.columns[FEATS])
    teacher = Teacher(without_placeholders(lesson, sample.table), progress)
    learner = replace(learner, labels=teacher.truth.values(DEPREL), treebank_words=treebank.n_words)
    is_seen = is_repeated_in(sample.table, treebank)
    is_seen &= np.diff(sample.table.sentences) >= _DISTINCTIVE_WORDS
    warnings = []
    if (share := is_seen[sample.table.word_sentence].mean()) > _MUCH_OF_THE_TEXT:
        warnings.append(
            f"{share:.0%} of the text is in the treebank; its trees are not copied, but scores "
            "there will be too high. Give annotation of this text as --corrections"
        )
    text = compared_part(sample, ~is_seen).with_relations(learner.relations)
    teacher.teach(pupil)
    steps = _parser_steps(teacher)
    if not has_language:
        steps = [step for step in steps if step.task in _OF_ANY_LANGUAGE]
    if not overrules:
        text = teacher.opinion.added_to(text, progress) if teacher.opinion else text
        steps = _gated(steps, text, treebank)
    return replace(learner, steps=led_by(teacher.opinion, steps)), warnings


def _parser_steps(teacher: Teacher) -> list[ColumnStep | ParseStep]:
    """Return the steps of a parser that needs only the forms, and is blind to a merge's odds."""
    teacher.learn_column("tag")
    teacher.take_column(UPOS)
    teacher.learn_column("feats")
    teacher.take_column(FEATS)
    if passes := _arc_passes(teacher):
        teacher.steps.append(ParseStep(passes).averaged())
    teacher.learn_lemmas_and_subtypes()
    return teacher.steps


def _arc_passes(teacher: Teacher) -> list[ArcStep]:
    """Learn two passes over the arcs, and leave the teacher with the outcome of the first.

    The second sees the other words' arcs, some of which are wrong as a merge's are.
    """
    if not (first := teacher.arc_pass("words")):
        return []
    parsed = teacher.analysis = first[0](teacher.words())
    head, relation = teacher.truth.tree_over(parsed)
    as_parsed = combine(np.arange(parsed.n_words)) % _ERRING_CONTEXT == 0  # at random, by a hash
    tree = np.where(as_parsed, parsed.head, head), np.where(as_parsed, parsed.relation, relation)
    return first + teacher.arc_pass("tree", tree)


def _gated(
    steps: list[ColumnStep | ParseStep], text: Analysis, treebank: Table
) -> list[ColumnStep | ParseStep]:
    """Return those of a treebank's steps that earn a say on the text, each with its gate.

    The less the parsers know of the text, the more a treebank may help, unless it is small.
    """
    alike, size = likeness(text.table, treebank), treebank.n_words / (treebank.n_words + _FEW_WORDS)
    for_chances = float(on_grid(alike * size * (1 - text.sureness.mean())))
    least_changes = _LEAST_EXAMPLES * text.n_words / treebank.n_words
    spelling, kept = Spelling(text.columns[FORM]), []
    sentence = sentence_keys(text.table)[text.table.word_sentence]
    for step in steps:
        if step.task == "subtype":
            text = text.with_voted_labels()
        proposal = step.proposal(WordProperties(text, spelling))
        results = _expected_results(proposal.revision, alike)
        gate = Gate.earned(results, sentence, for_chances)
        times = Counter(proposal.revision.kind.tolist())
        # A treebank can only speak against what it has had the chance to show.
        shown = {x: say for x, say in gate.by_kind.items() if times[x] >= least_changes or not say}
        step = replace(step, gate=replace(gate, by_kind=shown).at_most(_MOST_SAY))
        if isinstance(step, ParseStep):
            step = step.sparing_sure_words(results, sentence)
        if not step.gate.is_shut:
            kept.append(step)
            text = proposal.through(step.gate)
    return kept


def _expected_results(revision: Revision, alike: float) -> Results:
    """Return what a treebank's parser is expected to gain on words that nobody has annotated.

    Its chances were tested on the treebank's own sentences, so they tell how often it errs, and
    how. If the merge were always right, the two would differ just that often. So a difference
    gains as far as the parser is likelier right than wrong, and each expected error takes a gain
    back and breaks a word too.
    """
    choice, best = revision.choice, revision.best(revision.after)
    sureness, differs = revision.after[best], revision.kind != UNCHANGED
    is_answered = revision.sureness > 0  # Else there is nothing to break.
    gains = np.where(is_answered, 2 * alike * sureness - 1, alike)[differs]

    # A choice's chance of error is shared among its other options, as far as those are listed.
    rival = np.flatnonzero(np.arange(len(choice)) != best[choice])
    own, chance = choice[rival], revision.after[rival]
    share = chance / np.maximum(sums(own, chance, len(best)), 1e-9)[own]
    errors = (is_answered * (1 - sureness))[own] * share * max(_ON_OTHER_TEXT, 1 / (alike + 1e-9))
    error_kinds = combine(revision.name[rival], revision.name[best[own]])
    return Results(
        word=np.concatenate([revision.word[differs], revision.word[own]]),
        kind=np.concatenate([revision.kind[differs], error_kinds]),
        gain=np.concatenate([gains, -2 * errors]),
        chance_gain=np.concatenate([np.ones(len(gains)), -errors]),
        sureness=np.concatenate([revision.sureness[differs], revision.sureness[own]]),
    )


def grammar_arcs(
    treebank: Table,
    other: Table | None = None,
    pupil: Pupil | None = None,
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
        lesson = Lesson.chain([part, *extra])
        judged.append(_cross_validated(lesson, part.analysis.n_words, pupil, progress))
    return Analysis.chain(judged)


def _cross_validated(
    lesson: Lesson, n_judged: int, pupil: Pupil | None, progress: Progress | None
) -> Analysis:
    """Return a lesson's first `n_judged` words, each scored by models that have not seen it."""
    is_judged = np.arange(lesson.analysis.n_words) < n_judged
    # Every model learns from the words that are in no fold.
    fold = np.where(is_judged, folds_of(is_judged, lesson.truth.sentence), -1)
    teacher = Teacher(lesson, progress, fold)
    teacher.teach(pupil)
    teacher.take_column(UPOS)
    teacher.take_column(FEATS)
    passes = _arc_passes(teacher)
    parsed = teacher.analysis
    if passes:
        # Run the second pass again, with the treebank's own arcs as each word's context.
        head, relation = lesson.truth.tree_over(parsed)
        # As a voter without a say, the treebank keeps its own arcs among the scored ones.
        voter = Voter(replace(parsed.table, head=head), relation, 0.0)
        teacher.analysis = replace(parsed, voters=[voter])
        parsed = replace(parsed, arcs=passes[-1](teacher.words((head, relation))).arcs)
        if isinstance(pupil, Parser):
            parsed = _doubted_by(pupil.opinion(parsed.table, progress), parsed, lesson.truth)
    return parsed.of_sentences(parsed.table.sentences[:-1] < n_judged)


def _doubted_by(untuned: Opinion, parsed: Analysis, truth: Truth) -> Analysis:
    """Return it with more chance for the arcs that other UD treebanks prefer to this one's.

    What is learnt from a treebank shares its habitual errors. But the treebank may have
    conventions of its own, so agreeing with the others excuses no arc.
    """
    if truth.relations.is_in(*untuned.classes.relations).mean() < _IN_UD:
        return parsed
    word, head, relation, chance = parsed.arcs
    of_own = untuned.chance_of_arc(word, truth.head[word], truth.relations[word])
    elsewhere = np.maximum(untuned.chance_of_arc(word, head, parsed.named(relation)), of_own)
    mean = (chance + _FLOOR) ** (1 - _UNTUNED_SAY) * (elsewhere + _FLOOR) ** _UNTUNED_SAY
    chance = mean / sums(word, mean, parsed.n_words)[word]
    return replace(parsed, arcs=parsed.arcs._replace(chance=chance))
