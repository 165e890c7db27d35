"""Put other arcs in a parse, as if its file had them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from depagg.arrays import Ints
from depagg.conll.column import DEPREL, DEPS, Column
from depagg.conll.table import Table


def as_written(parse: Table) -> Table:
    return parse.as_written


def rewritten(parse: Table, **changes: Any) -> Table:
    """Return a copy with these fields changed, from which `as_written` gives the original."""
    return replace(parse, **changes, unconverted=parse.as_written)


def with_arcs(parse: Table, head: Ints, names: Sequence[str], label: Ints) -> Table:
    """Return the parse with `head[i]` and `names[label[i]]` on word i, and DEPS blanked."""
    columns = {DEPREL: Column.of(names)[label], DEPS: Column.repeated("", parse.n_words)}
    return rewritten(parse, head=head).with_columns(columns)
