"""Keep UD's rule that a word typed with a space in it is annotated on its first part alone.

Tags and relations are voted apart, so the merge could break that rule where no parser does.
"""

import numpy as np

from depagg.align.words import Alignment
from depagg.arrays import Bools, Ints
from depagg.columns.tags import column_voters
from depagg.conll.parse import FEATS, LEMMA, UPOS
from depagg.conll.spans import Spans, hash_of

_LATER_PART = {LEMMA: b"_", UPOS: b"X", FEATS: b"_"}
_TYPO = b"Typo=Yes"


def with_goeswith_tags(
    columns: dict[int, Spans], alignment: Alignment, parts: Ints, heads: Ints, proposing: Bools
) -> dict[int, Spans]:
    """Return the columns with `goeswith` words tagged X and blanked, where their proposers did so.

    `parts` are the merged `goeswith` words, and `proposing` (K, parts) their supporters.
    """
    panel = alignment.panel
    same = alignment.same[: panel.n_voters, parts]
    proposing = proposing & (same >= 0) & column_voters(panel, UPOS)[:, None]
    by_the_rule = proposing.any(axis=0)
    for column, value in _LATER_PART.items():
        written = panel.column(column)[same.ravel()].hashes.reshape(same.shape)
        by_the_rule &= (~proposing | (written == hash_of(value))).all(axis=0)
    parts, heads = parts[by_the_rule], heads[by_the_rule]
    columns = columns | {
        column: columns[column].replaced(parts, Spans.repeated(value, len(parts)))
        for column, value in _LATER_PART.items()
    }
    first_parts = np.setdiff1d(heads[heads >= 0], parts)
    return columns | {FEATS: _with_typos(columns[FEATS], alignment, first_parts)}


def _with_typos(feats: Spans, alignment: Alignment, words: Ints) -> Spans:
    """Return FEATS with Typo=Yes added on those of `words` to which any parser gave it."""
    written, marked = alignment.panel.column(FEATS), []
    for word, field in zip(words.tolist(), feats[words].tolist(), strict=True):
        same = alignment.same[:, word]
        if _TYPO not in field and _TYPO in written[same[same >= 0]].joined():
            features = {*field.split(b"|"), _TYPO} - {b"_", b""}
            field = b"|".join(sorted(features, key=bytes.lower))
        marked.append(field)
    return feats.replaced(words, Spans.of(marked))
