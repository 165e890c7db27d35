"""What a treebank's own grammar says of each of its arcs, by cross-validation."""

from collections.abc import Iterator

import numpy as np

from depagg.conll.parse import Parse
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.encoder import Encoder
from depagg.learning.teacher import crossed_arcs
from depagg.limits import MAX_LEARNT_WORDS
from depagg.options import Progress


def grammar_arcs(
    parse: Parse,
    other: Parse | None = None,
    encoder: Encoder | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Return a treebank's words with scored arcs, among which are its own.

    Each word's models learn from the rest of the treebank, and from any `other`. One of more than
    MAX_LEARNT_WORDS is judged in equal parts.
    """
    extra = [(Analysis.of_treebank(other), Annotation.of_treebank(other))] if other else []
    judged = []
    for part in _parts(Analysis.of_treebank(parse), Annotation.of_treebank(parse)):
        analyses, truths = zip(part, *extra, strict=True)
        analysis = Analysis.chain(analyses)
        analysis = encoder.encoded(analysis, progress) if encoder else analysis
        judged.append(crossed_arcs(analysis, Annotation.chain(truths), part[0].n_words, progress))
    return Analysis.chain(judged)


def _parts(analysis: Analysis, truth: Annotation) -> Iterator[tuple[Analysis, Annotation]]:
    n_parts = -(-analysis.n_words // MAX_LEARNT_WORDS)
    part = analysis.sentences[:-1] * n_parts // analysis.n_words
    for number in np.unique(part):
        kept = part == number
        yield analysis.of_sentences(kept), truth.of_words(kept[analysis.word_sentence])
