"""Read and declare the extra columns of CoNLL-U Plus."""

from dataclasses import replace

import numpy as np

from depagg.conll.column import BLANK, COLUMN_NAMES, ID, Column
from depagg.conll.comments import comment_keys
from depagg.conll.table import Extra, Table


def extra_columns(table: Table, data: bytes, first_line: int) -> dict[str, Extra]:
    """Return the extra columns of a table, from the text that it was read from."""
    dialect = table.dialect
    rows = [dialect.split(line) for line in data.decode().split("\n")]
    words = [rows[line - first_line] for line in table.word_line.tolist()]

    def rows_with(sign: str, n_rows: int) -> list[list[str]]:
        """Return the rows with this sign in their ID; blank ones if a repair has dropped some."""
        place = dialect.columns[ID] or 0
        ids = ["".join(row[place : place + 1]) for row in rows]
        found = [row for row, id in zip(rows, ids, strict=True) if id[:1].isdigit() and sign in id]
        return found if len(found) == n_rows else [[]] * n_rows

    kinds = words, rows_with("-", len(table.multiword)), rows_with(".", len(table.empty_nodes))
    return {
        name: Extra(*(Column.of(x[at] if at < len(x) else BLANK for x in own) for own in kinds))
        for name, at in dialect.extra
    }


def with_declaration(table: Table, opens_file: bool) -> Table:
    """Return the table with `# global.columns` on a file's first line alone, if it needs one."""
    is_declaration = comment_keys(table.comments).is_in("global.columns")
    comments, sentence = table.comments[~is_declaration], table.comment_sentence[~is_declaration]
    if opens_file and (table.extra or 0 in table.comment_sentence[is_declaration]):
        line = Column.of([f"# global.columns = {' '.join([*COLUMN_NAMES, *table.extra])}"])
        comments, sentence = Column.chain([line, comments]), np.append(0, sentence)
    return replace(table, comments=comments, comment_sentence=sentence)
