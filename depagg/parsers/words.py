"""Cut a text into words and sentences with no parser, by Unicode's rules (Annex 29)."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from depagg.align.unicode import sentence_starts, unicode_words
from depagg.conll.table import Table
from depagg.errors import DepaggError
from depagg.parsers.texts import Piece, Unit, table_of

# How the names of letters begin, in the scripts that put no spaces between words.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")
_BLANKS = "\t_" * 8


def words_of(piece: Piece) -> Table:
    """Return the words and sentences of a piece, with no other column."""
    sentences = []
    for text in piece.texts:
        starts = sentence_starts(text) if piece.unit is Unit.PARAGRAPH else []
        sentences += [unicode_words(text[a:b]) for a, b in pairwise([0, *starts, len(text)])]
    return unparsed(sentences)


def unparsed(sentences: Sequence[Sequence[str]]) -> Table:
    """Return a table that has only these forms."""
    rows = ("".join(f"{n}\t{form}{_BLANKS}\n" for n, form in enumerate(x, 1)) for x in sentences)
    return table_of("".join(f"{each}\n" for each in rows).encode(), "words")


def refuse_unspaced(piece: Piece, file: str) -> None:
    """Refuse a text if most of its letters are of a script that does not mark its words."""
    letters = {char: times for char, times in Counter(piece.text).items() if char.isalpha()}
    names = ((unicodedata.name(char, ""), times) for char, times in letters.items())
    if 2 * sum(times for name, times in names if name.startswith(_UNSPACED)) > sum(
        letters.values()
    ):
        cause = "this script puts no spaces between words, so they cannot be found without a parser"
        raise DepaggError(cause, "Add --parser, or give CoNLL-U that has the words.", file)
