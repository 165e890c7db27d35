"""Put sound rows of another layout into ten columns. Far quicker than `repair`."""

from operator import itemgetter

from depagg.conll.conll09 import unread_head_place
from depagg.conll.dialects import Dialect
from depagg.conll.parse import ID
from depagg.conll.scan import Untidy

_BLANKS = [b"_"] * 3


def in_ten_columns(data: bytes, dialect: Dialect) -> bytes:
    """Return the text in ten columns, line for line. Raises `Untidy` at anything else odd."""
    if not dialect.has_bare_tabs or dialect.columns[ID] != 0:
        raise Untidy
    pick = itemgetter(*(-1 if place is None else place for place in dialect.columns))
    least, most, unread = dialect.min_width, dialect.max_width, unread_head_place(dialect)
    lines, width = data.split(b"\n"), 0
    for at, line in enumerate(lines):
        if line[:1].isdigit():
            cells = line.split(b"\t")
            if len(cells) < least or (most and any(cells[most:])):
                raise Untidy
            if not most and (cells[10].isdigit() or (len(cells) != width and cells[ID] != b"1")):
                raise Untidy  # A row of CoNLL-2009 may be shifted.
            width = len(cells)
            if unread and cells[unread].strip().isdigit():
                raise Untidy
            lines[at] = b"\t".join(pick(cells + _BLANKS))
        elif dialect.format == "conllu-plus" and line.startswith(b"# global.columns ="):
            lines[at] = b""
        elif line[:1] == b"#" and b"global.columns" not in line:
            lines[at] = line.rstrip(b"\t")
        elif line.strip(b"\t"):
            raise Untidy
        else:
            lines[at] = b""
    return b"\n".join(lines)
