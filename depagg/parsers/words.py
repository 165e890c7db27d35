"""Cut a text into words and sentences with no parser, by Unicode's rules (Annex 29)."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from unicode_segmentation_rs import split_word_bounds

from depagg.errors import DepaggError
from depagg.parsers.texts import Piece, Unit, sentence_starts

# How the names of letters begin, in the scripts that put no spaces between words.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")
_INNER_HYPHEN = re.compile(r"[-‐‑](?=[^\W_])")
_REPEATED = frozenset(".!?-*=/")


def words_of(piece: Piece, unit: Unit) -> bytes:
    """Return a piece as CoNLL-U that has only words."""
    lines = []
    for text in piece.texts:
        starts = sentence_starts(text) if unit is Unit.PARAGRAPH else []
        for start, stop in pairwise([0, *starts, len(text)]):
            words = enumerate(_words(text[start:stop]), 1)
            lines += [f"{number}\t{word}" + "\t_" * 8 for number, word in words]
            lines.append("")
    return "".join(f"{line}\n" for line in lines).encode()


def _words(sentence: str) -> list[str]:
    """Return Unicode's words, but keep `...` and `well-known` whole, as most treebanks do."""
    parts, start, after_hyphen = [""], 0, False
    for part in split_word_bounds(sentence):
        is_hyphen = parts[-1][:1].isalnum() and bool(_INNER_HYPHEN.match(sentence, start))
        if is_hyphen or after_hyphen or (part in _REPEATED and parts[-1].startswith(part)):
            parts[-1] += part
        else:
            parts.append(part)
        start, after_hyphen = start + len(part), is_hyphen
    return list(filter(None, map(str.strip, parts)))


def refuse_unspaced(piece: Piece, file: str) -> None:
    """Refuse a text if most of its letters are of a script that does not mark its words."""
    letters = {char: times for char, times in Counter(piece.text).items() if char.isalpha()}
    names = ((unicodedata.name(char, ""), times) for char, times in letters.items())
    if 2 * sum(times for name, times in names if name.startswith(_UNSPACED)) > sum(
        letters.values()
    ):
        cause = "this script puts no spaces between words, so they cannot be found without a parser"
        raise DepaggError(cause, "Add --parser, or give CoNLL-U that has the words.", file)
