"""Whether annotation is like the text that it is to teach about, by the words that they share."""

import numpy as np

from depagg.arrays import Bools, Hashes, combine, sums
from depagg.conll.column import FORM
from depagg.conll.table import Table
from depagg.learning.analysis import Analysis
from depagg.learning.gate import sentence_keys
from depagg.learning.properties import Spelling

_COMPARED_WORDS, _LEAST_COMPARED = 8000, 300
# Of what one text's sentences share, two texts share more than this if they have one language,
# even across genres. Close relatives such as Spanish and Portuguese share less.
_ONE_LANGUAGE = 0.7
_LEAST_RECURRING = 0.15  # as in a few hundred words of any language
# A foreign sentence has under this part of the usual share of known words, and not by chance.
_FEW_KNOWN, _BY_CHANCE = 1 / 3, 1e-3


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
    marked: Bools = (has_few & (bdtr(n_known, n_words, usual) < _BY_CHANCE))[which]
    return marked
