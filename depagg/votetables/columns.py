"""Find the task, worker and label among a table's column names."""

from collections.abc import Sequence
from typing import Any

from depagg.errors import DepaggError, quote
from depagg.votetables.ballots import Columns

_LISTED = 12


def fold(name: Any) -> str:
    """Column names match whatever their case and the spaces around them."""
    return " ".join(str(name).split()).casefold()


def find_columns(
    names: Sequence[Any], columns: Columns, file: str | None, line: int | None = None
) -> list[int]:
    """The places of the three columns among `names`."""
    places = []
    for role, wanted in zip(Columns._fields, columns, strict=True):
        found = [at for at, name in enumerate(names) if name == wanted]
        found = found or [at for at, name in enumerate(names) if fold(name) == fold(wanted)]
        if not found:
            listed = ", ".join(quote(str(name), 30) for name in names[:_LISTED]) or "none"
            more = ", …" if len(names) > _LISTED else ""
            cause = f"there is no column {quote(str(wanted))}; the columns are {listed}{more}"
            option = f"--{role}-column" if file else f"{role}_column="
            hint = f"Name the {role}s' column with {option}, or add a header: task,worker,label."
            raise DepaggError(cause, hint, file, line)
        if len(found) > 1:
            cause = f"{len(found)} columns are named {quote(str(wanted))}"
            raise DepaggError(cause, "Rename or remove all but one.", file, line)
        places.append(found[0])
    if len(set(places)) < len(places):
        raise DepaggError("one column is named for two purposes", "Name three different columns.")
    return places
