"""Learn to parse bare words, where there is no merge to revise and so no gate to pass."""

from collections.abc import Sequence
from dataclasses import replace

from depagg.conll.column import DEPREL
from depagg.conll.table import Table
from depagg.learning.analysis import Lesson
from depagg.learning.learner import Learner
from depagg.learning.likeness import without_placeholders
from depagg.learning.steps import ArcStep, ParseStep, led_by
from depagg.learning.teacher import Teacher, calibration_of, pooled
from depagg.options import Progress

# With no parser to lean on, the weights are held less tightly.
_SPREADS = {"head": 0.8, "relation": 1.1}


def learn_parser(
    learner: Learner, own: Sequence[Table], treebank: Table | None, progress: Progress | None
) -> Learner:
    """Return the learner with a whole parser, from the text's own annotation and a treebank.

    A treebank's steps expect a merge's tags and arcs. These meet only their own, so each learns
    from what the earlier ones make of words that they have not seen.
    """
    lessons = [pooled(list(map(Lesson.of_treebank, own)))] if own else []
    learner = replace(
        learner,
        annotated_words=sum(int(lesson.truth.has_any.sum()) for lesson in lessons),
        treebank_words=treebank.n_words if treebank else 0,
    )
    lessons += [Lesson.of_treebank(treebank)] if treebank else []
    teacher = Teacher(without_placeholders(Lesson.chain(lessons)), progress)
    teacher.spreads = teacher.spreads | _SPREADS
    teacher.teach(learner.encoder)
    teacher.learn_column("tag")
    teacher.learn_column("feats")
    passes: list[ArcStep] = []
    for seeing in "words", "words tree", "words tree":
        for each in teacher.arc_pass(seeing):
            teacher.analysis = each(teacher.words())
            passes.append(each)
    teacher.steps.append(ParseStep(passes).averaged())
    calibration = calibration_of(teacher.analysis, teacher.truth).tolist()
    teacher.learn_lemmas_and_subtypes()
    return replace(
        learner,
        steps=led_by(teacher.opinion, teacher.steps),
        labels=teacher.truth.values(DEPREL),
        calibration=calibration,
    )
