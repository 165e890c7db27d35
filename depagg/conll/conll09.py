"""CoNLL-2009 has a gold and a predicted column for each of LEMMA, POS, FEAT, HEAD and DEPREL."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from depagg.conll.column import HEAD
from depagg.conll.dialects import BOM, Dialect
from depagg.errors import DepaggError

# The predicted column of each comes right after it.
_GOLD_PLACES = (2, 4, 6, 8, 10)
_HEAD_PLACE, DEPREL_PLACE = _GOLD_PLACES[-2:]
_FILLPRED_PLACE = 12

_NumberedRow = tuple[int, list[str]]


def with_conll09_columns(dialect: Dialect, chunks: Iterable[bytes]) -> Dialect:
    """Return the dialect with one column chosen from each pair.

    A parser is read from the predicted column and gold from the other, unless that is all blank.
    """
    preferred = [place if dialect.is_gold else place + 1 for place in _GOLD_PLACES]
    unfilled = set(preferred)
    lines = (line for chunk in chunks for line in chunk.decode().split("\n"))
    for sentence in _sentences(lines, dialect):
        shifted = _shifted(sentence)
        rows = [row for at, row in sentence if at not in shifted]
        unfilled = {place for place in unfilled if all(row[place] in ("_", "") for row in rows)}
        if not unfilled:
            break
    to_other = 1 if dialect.is_gold else -1
    lemma, tag, feats, head, deprel = (at + to_other if at in unfilled else at for at in preferred)
    if head == _HEAD_PLACE and dialect.is_gold:
        deprel = DEPREL_PLACE  # Predicted relations belong to the predicted heads.
    columns = (0, 1, lemma, tag, None, feats, head, deprel, None, None)
    return replace(dialect, columns=columns, ud_tags=True)


def shifted_lines(lines: Iterable[str], dialect: Dialect) -> set[int]:
    """Return the places of the lines whose cells an extra tab has pushed to the right."""
    return {at for sentence in _sentences(lines, dialect) for at in _shifted(sentence)}


def _sentences(lines: Iterable[str], dialect: Dialect) -> Iterator[list[_NumberedRow]]:
    sentence: list[_NumberedRow] = []
    for at, row in enumerate(map(dialect.split, lines)):
        id = row[0].lstrip(BOM) if len(row) >= dialect.min_width else ""
        if sentence and (id == "1" or not any(row)):
            yield sentence
            sentence = []
        if id[:1].isdecimal():
            sentence.append((at, row))
    if sentence:
        yield sentence


def _shifted(sentence: Sequence[_NumberedRow]) -> set[int]:
    """Find the rows with a number for a relation, or longer than the rest and filled otherwise.

    The width alone is no sign: it differs between sentences, and some writers trim their rows.
    """
    shifted = {at for at, row in sentence if row[DEPREL_PLACE].isdecimal()}
    width = {at: len(row) - row.count("") for at, row in sentence}
    n_rows = Counter(width.values())
    if len(n_rows) > 1:
        usual = max(sorted(n_rows), key=n_rows.__getitem__)
        known = {_pattern(row) for at, row in sentence if width[at] == usual}
        shifted |= {at for at, row in sentence if width[at] > usual and _pattern(row) not in known}
    return shifted


def _pattern(row: Sequence[str]) -> str:
    """Return `9`, `_` or `a` for each cell from HEAD to FILLPRED: a number, blank or Y, a word."""
    cells = [*row, ""][_HEAD_PLACE : _FILLPRED_PLACE + 1]
    return "".join("9" if x.isdecimal() else "_" if x in ("_", "", "Y") else "a" for x in cells)


def unread_head_place(dialect: Dialect) -> int | None:
    """Return the preferred column of heads if it was passed over as blank, else None."""
    place = _HEAD_PLACE if dialect.is_gold else _HEAD_PLACE + 1
    return place if dialect.format == "conll09" and dialect.columns[HEAD] != place else None


def refuse_late_head(dialect: Dialect, cells: Sequence[str], name: str, line: int) -> None:
    """Refuse a row that fills the column of heads which a pipe's opening left blank."""
    if (place := unread_head_place(dialect)) and cells[place].isdecimal():
        title = "HEAD" if dialect.is_gold else "PHEAD"
        cause = f"{title} is first filled here, and a pipe cannot be read again to use it"
        raise DepaggError(cause, "Save this input to a file, and give that.", name, line)
