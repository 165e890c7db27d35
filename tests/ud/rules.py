"""The rules that a text breaks, for tests that compare them with another's verdict."""

from depagg.conll.dialects import Dialect
from depagg.conll.read import Piece, read_piece
from depagg.ud.rules import CodedWords, find_faults


def broken_in(text):
    """The text's table, and each fault's word, rule and description."""
    table = read_piece(Piece("text", Dialect(), text.encode()))
    words = CodedWords.of(table)
    return table, [(x.word, x.rule.title, words.describe(x)) for x in find_faults(words)]
