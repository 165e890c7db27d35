"""Whether annotation can speak for a text: it has the text's language, and is a real analysis."""

from dataclasses import replace

import numpy as np

from depagg.arrays import Bools, Floats, Hashes, Ints, combine, sums
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, LEMMA, UPOS
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.learning.analysis import Analysis, Lesson
from depagg.learning.gate import sentence_keys
from depagg.learning.properties import Spelling

_COMPARED_WORDS, _LEAST_COMPARED = 8000, 300
# Texts in one language have this `likeness`, even across genres. Spanish and Portuguese have 0.6.
_ONE_LANGUAGE = 0.7
_LEAST_RECURRING = 0.15  # as in a few hundred words of any language
# A foreign sentence has under this part of the usual share of known words, and not by chance.
_FEW_KNOWN, _UNLIKELY = 1 / 3, 1e-3
# A placeholder is one value for this share of so many words or more, and well past the merge's.
_NEARLY_ALL, _LEAST_WORDS, _PAST_THE_MERGE = 0.75, 4, 0.25


def is_repeated_in(text: Table, annotated: Table) -> Bools:
    """(S,) mark the text's sentences that are among some annotated ones."""
    return np.isin(sentence_keys(text), sentence_keys(annotated))


def compared_part(sample: Analysis, usable: Bools) -> Analysis:
    """Return the sentences of the text on which what is learnt is tried.

    They are spread evenly over the `usable` ones, or over all if those are too few.
    """
    sizes = np.diff(sample.table.sentences)
    if sizes[usable].sum() < _LEAST_COMPARED:
        usable = np.ones(len(sizes), dtype=bool)
    stride = max(sizes[usable].sum() / _COMPARED_WORDS, 1)
    is_on_stride = (np.cumsum(usable) - 1) % stride < 1  # one in every 2.5 usable ones, say
    return sample.of_sentences(usable & is_on_stride)


def _words(table: Table) -> tuple[Hashes, Bools]:
    """Return the forms in lower case, and which are neither punctuation nor numbers."""
    spelling = Spelling(table.columns[FORM])
    return spelling["form"], spelling.is_alphabetic


def coverage(text: Table, other: Table) -> float:
    """Return the share of a text's words that another has, as words or as tokens."""
    forms, counted = _words(text)
    known = np.concatenate([_words(other)[0], Spelling(other.token_forms)["form"]])
    return float(np.isin(forms[counted], known).sum() / max(counted.sum(), 1))


def _recurring(text: Table) -> float:
    """Return the share of a text's words that another of its sentences has."""
    forms, counted = _words(text)
    sentence = sentence_keys(text)[text.word_sentence]
    once_a_sentence = np.unique(combine(forms, sentence), return_index=True)[1]
    distinct, n_sentences = np.unique(forms[once_a_sentence], return_counts=True)
    return float(np.isin(forms[counted], distinct[n_sentences > 1]).sum() / max(counted.sum(), 1))


def likeness(text: Table, known: Table) -> float:
    """Return how well one table knows a text's words, from 0 up to 1 for as well as its own."""
    return min(coverage(text, known) / max(_recurring(known), _LEAST_RECURRING), 1)


def has_one_language(one: Table, other: Table) -> bool:
    return max(likeness(one, other), likeness(other, one)) >= _ONE_LANGUAGE


def is_foreign(annotated: Table, sentence: Hashes, text: Table) -> Bools:
    """(N,) mark the words of the sentences that have far too few of the text's words."""
    from scipy.special import bdtr

    forms, counted = _words(annotated)
    keys, which = np.unique(sentence, return_inverse=True)
    n_words = np.bincount(which[counted], minlength=len(keys))
    n_known = sums(which, counted & np.isin(forms, _words(text)[0]), len(keys))
    usual = _recurring(text)
    has_few = n_known < _FEW_KNOWN * usual * n_words
    marked: Bools = (has_few & (bdtr(n_known, n_words, usual) < _UNLIKELY))[which]
    return marked


def without_placeholders(lesson: Lesson, text: Table | None = None) -> Lesson:
    """Return a lesson without the columns that a sentence fills with one value throughout.

    A run of X, `dep` or `flat`, or a chain of heads, says that the sentence was not analysed.
    Nor are lemmas taught if they only copy the forms. `text` is the merge, where the lesson is
    about other words.
    """
    analysis, truth = lesson
    sentence = np.unique(truth.sentence, return_inverse=True)[1]
    is_long = np.bincount(sentence)[sentence] >= _LEAST_WORDS

    def is_placeholder(
        given: Hashes | Ints, has: Bools, merged: Hashes | Ints, merge_has: Bools
    ) -> Bools:
        share = _commonest_share(given, has, sentence)
        is_past = share - _commonest_share(merged, merge_has, sentence) >= _PAST_THE_MERGE
        marked: Bools = is_long & is_past & (share >= _NEARLY_ALL)
        return marked

    known = dict(truth.known)
    merged = {**analysis.columns, DEPREL: analysis.named(analysis.relation)}
    for column in UPOS, FEATS, DEPREL:
        given, own = truth.columns[column], merged[column]
        is_odd = is_placeholder(given.hashes, ~given.blank, own.hashes, ~own.blank)
        known[column] = known[column] & ~is_odd
        if column == UPOS:  # Words that got no real tags got no real lemmas or features.
            known[LEMMA], known[FEATS] = known[LEMMA] & ~is_odd, known[FEATS] & ~is_odd
    lemmas = truth.columns[LEMMA].replaced(~known[LEMMA], BLANK)
    if _copies_forms(analysis.table.with_columns({LEMMA: lemmas}), text or analysis.table):
        known[LEMMA] = np.zeros_like(known[LEMMA])
    head = truth.head.copy()
    # Without a merge, a chain cannot be told from a head-final sentence.
    if analysis.has_merge:
        for origin in 0, np.arange(len(head)):  # one head for all, or each at the same distance
            heads = truth.head - origin, truth.head >= 0, analysis.head - origin, analysis.head >= 0
            head[is_placeholder(*heads)] = NO_HEAD
    table = truth.table.with_columns(
        {DEPREL: truth.columns[DEPREL].replaced(~known[DEPREL], BLANK)}
    )
    return Lesson(analysis, replace(truth, table=replace(table, head=head), known=known))


def _copies_forms(annotated: Table, merged: Table) -> bool:
    """Whether the lemmas are the forms: all of them, or in far more sentences than the merge's."""
    lemmas, sentence = annotated.columns[LEMMA], annotated.word_sentence
    has_lemma = ~lemmas.blank
    if (lemmas.hashes == annotated.columns[FORM].hashes)[has_lemma].all():
        return True
    # A few lemmas of a sentence may well be their forms.
    is_filled = np.bincount(sentence, has_lemma) >= _NEARLY_ALL * np.bincount(sentence)
    share = (_is_unlemmatised(annotated) & is_filled[sentence])[has_lemma].mean()
    return bool(share - _is_unlemmatised(merged).mean() >= _PAST_THE_MERGE)


def _is_unlemmatised(table: Table) -> Bools:
    """(N,) mark the words of the sentences in which no lemma differs from its form, but in case."""
    forms, lemmas = (table.columns[column].map(str.lower) for column in (FORM, LEMMA))
    differs = (lemmas.hashes != forms.hashes) & ~lemmas.blank
    marked: Bools = np.bincount(table.word_sentence, differs)[table.word_sentence] == 0
    return marked


def _commonest_share(values: Hashes | Ints, counted: Bools, sentence: Ints) -> Floats:
    """(N,) return the share of each word's sentence that has its commonest counted value."""
    _, first, times = np.unique(
        combine(sentence, values)[counted], return_index=True, return_counts=True
    )
    sizes = np.bincount(sentence)
    most = np.zeros(len(sizes))
    np.maximum.at(most, sentence[counted][first], times)
    shares: Floats = (most / sizes)[sentence]
    return shares
