"""Read a stretch of a file into a `Table`: bring its rows into ten tidy columns, then scan them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from depagg.conll.column import ID
from depagg.conll.conll09 import DEPREL_PLACE, unread_head_place
from depagg.conll.dialects import Dialect
from depagg.conll.extra import extra_columns
from depagg.conll.frames import FOLD
from depagg.conll.repair import Repairer
from depagg.conll.scan import Untidy, scan
from depagg.conll.table import Table
from depagg.errors import DepaggError, count

REPAIRS = {
    "invalid_line": "skipped {} that could not be read",
    "invalid_sentence": "abstains on {} with a HEAD out of range or a repeated ID",
    "renumbered": "renumbered {} whose IDs skip",
    "no_head": "abstains on {} without a HEAD",
    "own_head": "abstains on {} with its own ID as HEAD",
    "own_head_root": "read {} labelled root, with its own ID as HEAD, as the root",
    "missing_blank": "found {} not set off by a blank line",
    "inner_blank": "ignored {} left blank inside a sentence",
    "one_word_range": "read {} of one word as a plain word",
    "header": "skipped {} of column names",
    "other_layout": "read {} with other columns than the rest",
    "whitespace_token": "left out {} of whitespace",
    "running_ids": "renumbered {} whose IDs run on from the one before",
    "broken_comment": "joined {} to the comment above",
}
_COUNTED = {  # what each kind of repair counts, if not words
    "line": ("invalid_line", "inner_blank", "header", "broken_comment", "other_layout"),
    "sentence": ("invalid_sentence", "renumbered", "missing_blank", "running_ids"),
    "token": ("whitespace_token",),
    "range": ("one_word_range",),
}
_OPENING_MARK = re.compile(rb'(?:[\s"]*#.*\n)*?[\s"]*#+ *new(?:doc|par)\b')

_BLANKS = [b"_"] * 3  # added to a row: two for a trimmed DEPS and MISC, and one for index -1


@dataclass(frozen=True)
class Piece:
    """Whole sentences of one file, as UTF-8 lines."""

    name: str
    dialect: Dialect
    data: bytes
    first_line: int = 1
    is_last: bool = True
    precedes_paragraph: bool = False  # the file's next piece opens a paragraph or a document

    @property
    def opens_paragraph(self) -> bool:
        return _OPENING_MARK.match(self.data.replace(FOLD, b"\n")) is not None


def read_piece(piece: Piece, peeking: bool = False) -> Table:
    """Read a piece into a `Table`. `peeking` passes over faults, which a later reading reports."""
    if FOLD in piece.data:
        return _read_folded(piece, peeking)
    table = _read(piece, peeking or piece.dialect.skip_invalid)
    if piece.dialect.extra:
        table = replace(table, extra=extra_columns(table, piece.data, piece.first_line))
    last_line = piece.data[piece.data.rfind(b"\n", 0, -1) + 1 :]
    if not piece.is_last and last_line[:1].isdigit() and b"\t" in last_line:
        table.repairs["missing_blank"] += 1  # The next piece's first sentence follows at once.
    return replace(table, precedes_paragraph=True) if piece.precedes_paragraph else table


def _read_folded(piece: Piece, peeking: bool) -> Table:
    """Read a piece of a data frame, and give each word and each fault the line of its row."""
    sizes = [line.count(FOLD) + 1 for line in piece.data.split(b"\n")]
    file_line = np.repeat(piece.first_line + np.arange(len(sizes)), sizes)
    unfolded = replace(piece, data=piece.data.replace(FOLD, b"\n"), first_line=0, is_last=True)
    try:
        table = read_piece(unfolded, peeking)
    except DepaggError as error:
        line = None if error.line is None else int(file_line[error.line])
        raise DepaggError(error.cause, error.hint, error.file, line) from None
    lines = file_line[table.line]
    above = file_line[table.word_line] - lines[table.word_sentence]
    return replace(table, line=lines, lines_above=above)


def _read(piece: Piece, skip_invalid: bool) -> Table:
    """Read by the quickest way that works: as it stands, rearranged, or line by line."""
    table = None
    with suppress(Untidy):
        if piece.dialect.is_plain:
            table = scan(piece.data, piece.name, piece.dialect, piece.first_line)
    with suppress(Untidy):
        if table is None:
            data = _in_ten_columns(piece.data, piece.dialect)
            table = scan(data, piece.name, piece.dialect, piece.first_line)
    # A blank line inside a sentence may be the end of one, if IDs run on.
    if table and not table.repairs["inner_blank"]:
        return table
    return _repaired(piece, skip_invalid)


def _repaired(piece: Piece, skip_invalid: bool) -> Table:
    repairer = Repairer(piece.name, piece.dialect, skip_invalid)
    tidy = repairer.repair(piece.data, piece.first_line)
    table = scan(tidy, piece.name, piece.dialect, is_repaired=True)
    repairer.repairs.update(table.repairs)
    lines = np.array(repairer.sentence_lines, dtype=np.int64)
    above = np.array(repairer.word_lines, dtype=np.int64) - lines[table.word_sentence]
    return replace(table, line=lines, lines_above=above, repairs=+repairer.repairs)


def repair_warnings(
    files: Sequence[str], repairs: Sequence[Counter[str]], gold: bool = False
) -> list[str]:
    """One warning for each file that was mended. In `gold`, a word without an arc is not scored."""
    described = [(file, _described(made)) for file, made in zip(files, repairs, strict=True)]
    wording = "has no arc for" if gold else "abstains on"
    return [f"{file}: {text.replace('abstains on', wording)}" for file, text in described if text]


def _described(repairs: Counter[str]) -> str:
    nouns = {kind: noun for noun, kinds in _COUNTED.items() for kind in kinds}
    phrases = [
        phrase.format(count(repairs[kind], nouns.get(kind, "word")))
        for kind, phrase in REPAIRS.items()
        if repairs[kind] > 0
    ]
    return "; ".join(phrases)


def _in_ten_columns(data: bytes, dialect: Dialect) -> bytes:
    """Return the text in ten columns, line for line. Raises `Untidy` at anything else odd."""
    if not dialect.has_bare_tabs or dialect.columns[ID] != 0:
        raise Untidy
    pick = itemgetter(*(-1 if place is None else place for place in dialect.columns))
    least, most, unread_head = dialect.min_width, dialect.max_width, unread_head_place(dialect)
    lines, width_above = data.split(b"\n"), 0
    for at, line in enumerate(lines):
        if line[:1].isdigit():
            cells = line.split(b"\t")
            if len(cells) < least or (most and any(cells[most:])):
                raise Untidy
            if not most:  # CoNLL-2009, whose rows an extra tab may have shifted
                changes_width = len(cells) != width_above and cells[ID] != b"1"
                if changes_width or cells[DEPREL_PLACE].isdigit():
                    raise Untidy
                width_above = len(cells)
            if unread_head and cells[unread_head].strip().isdigit():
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
