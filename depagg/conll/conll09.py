"""CoNLL-2009 has a gold and a predicted column for each of LEMMA, POS, FEAT, HEAD and DEPREL."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from depagg.conll.dialects import BOM, Dialect
from depagg.conll.parse import HEAD
from depagg.errors import DepaggError

# The predicted column of each comes right after it.
_GOLD_PLACES = (2, 4, 6, 8, 10)
_HEAD_PLACE, _DEPREL_PLACE = _GOLD_PLACES[-2:]


def with_conll09_columns(dialect: Dialect, chunks: Iterable[bytes]) -> Dialect:
    """Return the dialect with one column chosen from each pair.

    A parser is read from the predicted column and gold from the other, unless that is all blank.
    """
    is_gold = dialect.is_gold
    unfilled = {place + (not is_gold) for place in _GOLD_PLACES}
    lines = (line for chunk in chunks for line in chunk.decode().split("\n"))
    for row in map(dialect.split, lines):
        if len(row) >= dialect.min_width and row[0].lstrip(BOM)[:1].isdecimal():
            unfilled = {place for place in unfilled if row[place] in ("_", "")}
            if not unfilled:
                break
    # A pair's places differ in their lowest bit.
    preferred = (place + (not is_gold) for place in _GOLD_PLACES)
    lemma, tag, *others = (place ^ (place in unfilled) for place in preferred)
    if is_gold and _HEAD_PLACE not in unfilled:
        others[-1] = _DEPREL_PLACE  # Predicted relations belong to the predicted heads.
    return replace(dialect, columns=(0, 1, lemma, tag, None, *others, None, None), ud_tags=True)


def unread_head_place(dialect: Dialect) -> int | None:
    """Return the preferred column of heads if it was passed over as blank, else None."""
    place = _HEAD_PLACE + (not dialect.is_gold)
    return place if dialect.format == "conll09" and dialect.columns[HEAD] != place else None


def refuse_late_head(dialect: Dialect, cells: Sequence[str], name: str, line: int) -> None:
    """Refuse a row that fills the column of heads which a pipe's opening left blank."""
    if (place := unread_head_place(dialect)) and cells[place].isdecimal():
        title = "HEAD" if dialect.is_gold else "PHEAD"
        cause = f"{title} is first filled here, and a pipe cannot be read again to use it"
        raise DepaggError(cause, "Save this input to a file, and give that.", name, line)
