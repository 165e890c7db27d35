"""What `check` warns of: a treebank's repairs and gaps, and evidence that is too weak to trust."""

from collections import Counter

from depagg.annotation.slips import name_lines
from depagg.conll.read import repair_warnings
from depagg.conll.sources import Source
from depagg.errors import count
from depagg.ud.schemes import FOREIGN

_FEW_WORDS = 2000
_MOST_WORDS = 0.9  # A parser should have an arc for this share of the treebank.
# Parsers seldom pass 95 LAS on new text, and often do on what they were trained on.
_LEARNT_BY_HEART = 0.97
_WORDS_TO_TELL = 500


def treebank_warnings(source: Source, repairs: Counter[str], unannotated: list[int]) -> list[str]:
    """Warn of what the reader mended, and of the sentences on these lines, which have no arc."""
    warnings = repair_warnings([source.file], [repairs], gold=True)
    if unannotated:
        sentences = count(len(unannotated), "sentence")
        warnings.append(f"{source.file}: {sentences} without any arc, on {name_lines(unannotated)}")
    return warnings


def parser_warnings(parser: Source, n_arcs: int, n_shared: int, n_words: int) -> list[str]:
    """Warn of a parser that has few of the treebank's words, or nearly all of its arcs."""
    warnings = []
    if n_arcs < _MOST_WORDS * n_words and parser.reading.role != FOREIGN:
        share = n_arcs / n_words
        warnings.append(f"{parser.file}: has an arc for {share:.0%} of the treebank's words")
    if n_arcs >= _WORDS_TO_TELL and n_shared >= _LEARNT_BY_HEART * n_arcs:
        warnings.append(
            f"{parser.file}: has the treebank's arc for {n_shared / n_arcs:.1%} of the words; "
            "a parser that was trained on these sentences repeats their errors"
        )
    return warnings


def grammar_warnings(treebank: Source, n_words: int) -> list[str]:
    """Warn of a grammar that was learnt from too few words."""
    if n_words >= _FEW_WORDS:
        return []
    return [
        f"{treebank.file}: a grammar learnt from {count(n_words, 'word')} doubts many "
        "right arcs; add --treebank, or a parser's file"
    ]
