"""Learn from corrections, labelled sentences and treebanks, once the parsers are rated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from depagg.annotations.sentences import CheckedSentence
from depagg.conll.parse import Parse
from depagg.errors import DepaggError
from depagg.fitted.model import Fitted
from depagg.fitting.fit import SampleFit
from depagg.fitting.locate import MergedCorpus, find_sentences
from depagg.fitting.teaching import lessons_in, with_lessons, with_offsets, with_ratings
from depagg.fitting.treebank import with_tokenisation, with_treebank
from depagg.learning.encoder import Encoder
from depagg.learning.learner import Learner
from depagg.merging.pipeline import score, segmented
from depagg.options import Progress


class Teaching(NamedTuple):
    """What there is to learn from, beside the labelled sentences that a fit has read."""

    corrections: Sequence[Sequence[CheckedSentence]]
    treebank: Parse | None
    encoder: Encoder | None


def taught(
    fit: SampleFit, corpus: MergedCorpus, teaching: Teaching, progress: Progress | None
) -> SampleFit:
    """Return the fit with all that it learns, and with the places of the corrections."""
    model, (corrections, treebank, encoder) = fit.model, teaching
    if model.trained:
        annotated = [sentence for file in (*corrections, fit.labelled) for sentence in file]
        model = replace(model, learner=Learner(encoder=encoder))
        model = with_tokenisation(model, fit.sample, treebank, annotated)
    corpus, found, lessons = corpus._replace(model=model), None, []
    if corrections or fit.labelled:
        found = find_sentences(corpus, corrections, fit.labelled, progress)
        fit.warnings.extend(found.warnings)
    sample = score(fit.sample, segmented(fit.sample, model), model, corpus.settings)
    if found and model.trained:
        lessons = [lessons_in(corpus, checks) for checks in (found.corrections, found.labelled)]
    if encoder and not (treebank or any(lessons)):
        hint = "Check some words first, or give --treebank."
        raise DepaggError("--encoder has nothing to learn from: no word is annotated", hint)
    if treebank:
        model, warnings = with_treebank(model, treebank, sample.analysis(model), progress)
        fit.warnings.extend(warnings)
    uncorrected: Fitted = model
    if found and not model.trained:
        model = with_offsets(corpus, found.corrections)
    elif lessons:
        corrected, labelled = lessons
        uncorrected = with_lessons(model, labelled, sample, progress)
        both = [*corrected, *labelled]
        model = with_lessons(model, both, sample, progress) if corrected else uncorrected
    if encoder:
        encoder.encoded(sample.analysis(model), progress)  # Here it has a progress bar.
    model = with_ratings(model, sample, corpus.settings.writes_conllu(fit.sample))
    return replace(fit, model=model, found=found, uncorrected=uncorrected)
