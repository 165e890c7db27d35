"""Remember the lemma of each annotated form, for texts in which no parser gives lemmas.

The learnt edits cover regular words. An irregular one, such as `è` for `essere`, must be listed.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from depagg.conll.column import FORM, LEMMA, UPOS, Column
from depagg.conll.table import Table
from depagg.learning.analysis import Analysis, Lesson
from depagg.learning.likeness import without_placeholders


def lexicon_of(annotated: Table) -> dict[str, str]:
    """Return each form's commonest lemma, and that of a form with a tag where it differs."""
    words, truth = without_placeholders(Lesson.of_treebank(annotated))
    known = truth.known[LEMMA] & ~truth.columns[LEMMA].blank
    forms = words.columns[FORM][known].map(str.lower).strings()
    tags, lemmas = (truth.columns[column][known].strings() for column in (UPOS, LEMMA))
    by_form = _commonest(Counter(zip(forms, lemmas, strict=True)))
    by_tag = _commonest(Counter(zip(map(_key, forms, tags), lemmas, strict=True)))
    return by_form | {key: x for key, x in by_tag.items() if x != by_form[key.partition("\t")[0]]}


def with_listed_lemmas(analysis: Analysis, lexicon: Mapping[str, str]) -> Analysis:
    """Return the analysis with the lexicon's lemma for each word that it lists."""
    forms, tags = analysis.columns[FORM].map(str.lower).strings(), analysis.columns[UPOS].strings()
    lemmas = [lexicon.get(_key(*x)) or lexicon.get(x[0]) for x in zip(forms, tags, strict=True)]
    is_listed = np.array([lemma is not None for lemma in lemmas], dtype=bool)
    return analysis.with_cells(LEMMA, is_listed, Column.of(filter(None, lemmas)))


def _key(form: str, tag: str) -> str:
    return f"{form}\t{tag}"


def _commonest(pairs: Counter[tuple[str, str]]) -> dict[str, str]:
    """Return each key's commonest value. Sorting puts that last, and breaks ties by spelling."""
    return dict(sorted(pairs, key=lambda pair: (pairs[pair], pair)))
