"""Teach a model from a treebank: annotated text that no parser was run on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from depagg.align.panel import Panel
from depagg.annotations.sentences import CheckedSentence
from depagg.annotations.text import searched_form
from depagg.arrays import Bools
from depagg.conll.parse import DEPREL, FORM, Parse
from depagg.fitted.model import Fitted
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.learner import Learner
from depagg.learning.properties import Spelling
from depagg.learning.say import shipped_say, with_says
from depagg.learning.teacher import steps_from_treebank
from depagg.learning.tokens import AnnotatedToken, learn_tokenisation
from depagg.merging.pipeline import segmented
from depagg.options import Progress

_MUCH_OF_THE_TEXT, _FEW_OF_THE_WORDS = 0.1, 0.05
_COMPARED_WORDS, _LEAST_COMPARED = 8000, 300
_DISTINCTIVE_WORDS = 4


def with_tokenisation(
    model: Fitted, sample: Panel, treebank: Parse | None, annotated: Iterable[CheckedSentence]
) -> Fitted:
    """Return the model with the rules for tokens that the annotation follows."""
    sentences = [*map(_checked_tokens, annotated), *(_tokens_of(treebank) if treebank else ())]
    rules = learn_tokenisation(sentences, sample, segmented(sample, model))
    return replace(model, learner=replace(model.learner or Learner(), tokenisation=rules))


def with_treebank(
    model: Fitted, treebank: Parse, sample: Analysis, progress: Progress | None
) -> tuple[Fitted, list[str]]:
    """Return the model with a treebank's steps in its learner, and warnings."""
    words, truth = Analysis.of_treebank(treebank), Annotation.of_treebank(treebank)
    labels = sorted(truth.columns[DEPREL][truth.known[DEPREL]].distinct()[0])
    learner = replace(model.learner or Learner(), labels=labels, treebank_words=words.n_words)
    is_seen, warnings = _in_treebank(sample, words), []
    if (share := is_seen[sample.word_sentence].mean()) > _MUCH_OF_THE_TEXT:
        warnings.append(
            f"{share:.0%} of the text is in the treebank; its trees are not copied, but scores "
            "there will be too high. Give annotation of this text as --corrections"
        )
    sample = compared_part(sample, ~is_seen).with_relations(learner.relations)
    if (known := coverage(sample, words)) < _FEW_OF_THE_WORDS:
        warnings.append(
            f"the treebank has only {known:.0%} of the text's words; is it in another language?"
        )
    if learner.encoder:
        words, sample = (learner.encoder.encoded(each, progress) for each in (words, sample))
    steps = with_says(steps_from_treebank(words, truth, progress), sample, known, shipped_say())
    return replace(model, learner=replace(learner, steps=steps)), warnings


def compared_part(sample: Analysis, usable: Bools) -> Analysis:
    """Return the sentences on which a treebank is compared with the merge: evenly spread ones."""
    sizes = np.diff(sample.sentences)
    if sizes[usable].sum() < _LEAST_COMPARED:
        usable = np.ones(len(sizes), dtype=bool)
    stride = max(sizes[usable].sum() / _COMPARED_WORDS, 1)
    return sample.of_sentences(usable & ((np.cumsum(usable) - 1) % stride < 1))


def coverage(text: Analysis, treebank: Analysis) -> float:
    """Return the share of a text's words that a treebank has, punctuation and numbers aside."""
    own, known = (Spelling(each.columns[FORM]) for each in (text, treebank))
    is_known = np.isin(own["form"], known["form"])[own.is_alphabetic]
    return float((is_known.sum() + 0.5) / (len(is_known) + 1))


def _in_treebank(text: Analysis, treebank: Analysis) -> Bools:
    """Mark the text's sentences that the treebank has, however it cuts them."""

    def sentences(analysis: Analysis) -> list[str]:
        forms = list(map(searched_form, analysis.columns[FORM].strings()))
        return ["".join(forms[low:high]) for low, high in pairwise(analysis.sentences.tolist())]

    known = set(sentences(treebank))
    is_seen = np.array([each in known for each in sentences(text)], dtype=bool)
    return np.asarray(is_seen & (np.diff(text.sentences) >= _DISTINCTIVE_WORDS))


def _checked_tokens(sentence: CheckedSentence) -> list[AnnotatedToken]:
    words, tokens = iter(sentence.words), []
    for token in sentence.tokens:
        own = list(islice(words, token.size))
        tokens.append(AnnotatedToken(token.form, tuple(x.form for x in own), own[0].is_checked))
    return tokens


def _tokens_of(treebank: Parse) -> Iterator[Sequence[AnnotatedToken]]:
    forms, bounds = treebank.columns[FORM].strings(), pairwise(treebank.tokens.tolist())
    tokens = [
        AnnotatedToken(form, tuple(forms[low:high]), True)
        for form, (low, high) in zip(treebank.token_forms.strings(), bounds, strict=True)
    ]
    return (tokens[low:high] for low, high in pairwise(treebank.sentence_tokens.tolist()))
