"""Cut a text into words and sentences with no parser, by Unicode's rules (Annex 29)."""

import unicodedata
from collections import Counter
from itertools import pairwise

from depagg.align.unicode import sentence_starts, unicode_words
from depagg.errors import DepaggError
from depagg.parsers.texts import Piece, Unit

# How the names of letters begin, in the scripts that put no spaces between words.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")


def words_of(piece: Piece, unit: Unit) -> bytes:
    """Return a piece as CoNLL-U that has only words."""
    lines = []
    for text in piece.texts:
        starts = sentence_starts(text) if unit is Unit.PARAGRAPH else []
        for start, stop in pairwise([0, *starts, len(text)]):
            words = enumerate(unicode_words(text[start:stop]), 1)
            lines += [f"{number}\t{word}" + "\t_" * 8 for number, word in words]
            lines.append("")
    return "".join(f"{line}\n" for line in lines).encode()


def refuse_unspaced(piece: Piece, file: str) -> None:
    """Refuse a text if most of its letters are of a script that does not mark its words."""
    letters = {char: times for char, times in Counter(piece.text).items() if char.isalpha()}
    names = ((unicodedata.name(char, ""), times) for char, times in letters.items())
    if 2 * sum(times for name, times in names if name.startswith(_UNSPACED)) > sum(
        letters.values()
    ):
        cause = "this script puts no spaces between words, so they cannot be found without a parser"
        raise DepaggError(cause, "Add --parser, or give CoNLL-U that has the words.", file)
