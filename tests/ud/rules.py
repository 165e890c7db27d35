"""The rules that a text breaks, for tests that compare them with another's verdict."""

import io
from functools import cache

from udtools.validator import Validator

from depagg.conll.dialects import Dialect
from depagg.conll.read import Piece, read_piece
from depagg.ud.rules import CodedWords, find_faults


def broken_in(text):
    """The text's table, and each fault's word, rule and description."""
    table = read_piece(Piece("text", Dialect(), text.encode()))
    words = CodedWords.of(table)
    return table, [(x.word, x.rule.title, words.describe(x)) for x in find_faults(words)]


@cache
def _validator():
    """It is slow to set up, so one serves every test."""
    report = io.StringIO()
    validator = Validator(lang="en", level=3, output=report)
    validator.incfg["max_err"] = 0
    return validator, report


def official_report(text):
    """What `udvalidate --lang en --level 3` prints."""
    validator, report = _validator()
    start = report.tell()
    validator.validate_end(validator.validate_file_handle(io.StringIO(text)))
    return report.getvalue()[start:]
