"""Which of the lemmas, tags and features in an annotated sentence count as a person's."""

from collections.abc import Sequence

import numpy as np

from depagg.annotations.sentences import CheckedWord
from depagg.arrays import Bools
from depagg.conll.parse import FEATS, TAG_COLUMNS, UPOS
from depagg.conll.spans import Spans


def given_tags(
    words: Sequence[CheckedWord], column: int, merges: Sequence[Spans]
) -> tuple[Spans, Bools]:
    """Return a column of these words, and which of its cells count.

    A cell counts if it is marked as edited, or its word's arc is checked. Any other may be left
    over from a merge, and counts only if it differs from that column in one of the `merges`.
    `_` is no answer, except as the FEATS of a checked, tagged word in a file that gives FEATS.
    """
    given = Spans.of(word.tags[TAG_COLUMNS.index(column)].encode() for word in words)
    counts = np.array([word.is_checked for word in words], dtype=bool)
    for merged in merges:
        counts |= given.hashes != merged.hashes
    counts &= ~given.blank
    if column == FEATS:
        files = {words[at].file for at in np.flatnonzero(counts).tolist()}
        counts |= np.array([_is_whole(word) and word.file in files for word in words], bool)
    return given, counts | np.array([column in w.edited for w in words], bool)


def _is_whole(word: CheckedWord) -> bool:
    """Whether a word is checked and tagged, and not just some of its cells are marked as edited."""
    return word.is_checked and not word.edited and word.tags[TAG_COLUMNS.index(UPOS)] != "_"
