"""Read a saved data frame as CoNLL-U: a header, and then a row for each word.

R's udpipe gives such a frame, which write.csv, write.table, readr and data.table each save in a
way of their own.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, islice

from depagg.conll.column import COLUMN_NAMES
from depagg.conll.llm import RULE
from depagg.conll.rows import SKIP_LINE_HINT
from depagg.errors import DepaggError, count

# A line break that is not counted, so that messages can give the frame's own line numbers.
# `read_piece` opens it. No input has this byte.
FOLD = b"\0"

# The names of each column, in lower case and without punctuation. An earlier name is preferred.
_NAMES = {
    "ID": "tokenid wordid id tid index",
    "FORM": "token form word text",
    "LEMMA": "lemma",
    "UPOS": "upos upostag cpostag pos postag",
    "XPOS": "xpos xpostag postag tag pos",
    "FEATS": "feats features morph",
    "HEAD": "headtokenid headid headindex tidsource head",
    "DEPREL": "deprel relation dependency dep label",
    "DEPS": "deps",
    "MISC": "misc",
    "document": "docid",
    "paragraph": "paragraphid",
    "sent_id": "sentenceid sentid sid",
    "text": "sentence sentencetext",
}
_NEEDED = ("ID", "FORM", "HEAD", "DEPREL")
# A header with so many known names is a table's even if it lacks a needed one: no CoNLL file's is.
_FEWEST_NAMES = len(COLUMN_NAMES)
_DELIMITERS = "\t,; "
_MISSING = frozenset({"NA", "NaN", "nan", "<NA>", "None"})  # as R and pandas write it
_MOST_TITLE_LINES = 20
_MOST_LINES_IN_ROW = 20  # A quoted cell may hold line breaks.
_LINES_AT_ONCE = 10_000

# write.table puts a backslash before a quote, but not before a backslash, so `csv` misreads it.
_QUOTED = re.compile(r'"[^"\\]*(?:(?:""|\\"|\\)[^"\\]*)*"')
_FIRST_NUMBER = re.compile(r"[0-9]{1,9}")
_STARTS_AS_ROW = re.compile(rb'[ "]*[0-9][-.0-9]*"?[\t,; ].*[0-9]')


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    width: int
    places: Mapping[str, int]  # by the keys of _NAMES, counted from the row's end
    has_bare_tabs: bool  # a tab ends a cell even after an open quote

    def split(self, line: str) -> list[str]:
        """Return a line's cells, still in their quotes."""
        return line.split("\t") if self.has_bare_tabs else _split(line, self.delimiter)


def frame_as_conllu(chunks: Iterator[bytes], name: str, skip_invalid: bool) -> Iterator[bytes]:
    """Yield a data frame's lines as CoNLL-U, one for one. Any other text passes unchanged."""
    opening = next(chunks, b"")
    chunks = chain([opening] if opening else [], chunks)
    if (header := _find_header(opening)) is None:
        yield from chunks
        return
    if lacking := [column.lower() for column in _NEEDED if column not in header.places]:
        cause = f"this table's header names no column `{lacking[0]}`"
        hint = "Rename or add it. A table needs the columns id, form, head and deprel."
        raise DepaggError(cause, hint, name, header.line)
    lines = (line for chunk in chunks for line in chunk.decode().split("\n")[:-1])
    converted = _conllu_lines(_rows(lines, header, name, skip_invalid), header)
    while batch := list(islice(converted, _LINES_AT_ONCE)):
        yield "".join(f"{line}\n" for line in batch).encode()


def _find_header(opening: bytes) -> _Header | None:
    """Return the header that only titles precede, unless it merely stands above a CoNLL file."""
    lines = opening.split(b"\n", _MOST_TITLE_LINES)[:-1]
    for number, line in enumerate(lines, 1):
        if _STARTS_AS_ROW.match(line) or b"global.columns" in line:
            break
        for delimiter in _DELIMITERS:
            if header := _header(line.decode(), number, delimiter):
                return None if _is_conll(header, opening) else header
    return None


def _header(line: str, number: int, delimiter: str) -> _Header | None:
    """Return what a line says of the columns, if it names those of a parse."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in _split(line, delimiter)]
    places = _places(names)
    is_prose = delimiter == " " and (not all(names[1:]) or re.search(r"[,;:|\t]", line))
    is_other_conll = "phead" in names  # CoNLL-X and CoNLL-2009 have their own rules.
    is_header = places.keys() >= set(_NEEDED) or len(places) >= _FEWEST_NAMES
    if not is_header or line.startswith("#") or is_prose or is_other_conll:
        return None
    return _Header(number, delimiter, len(names), places, delimiter == "\t" and '"' not in line)


def _is_conll(header: _Header, opening: bytes) -> bool:
    """Whether the columns are CoNLL-U's, in their order, with `_` for a missing value."""
    standard = {column: at - header.width for at, column in enumerate(COLUMN_NAMES[: header.width])}
    blanks, missing = (opening.count(f"{header.delimiter}{x}".encode()) for x in ("_", "NA"))
    return header.places == standard and blanks > missing


def _places(names: Sequence[str]) -> dict[str, int]:
    """Find the columns by their names. From the row's end, a row's name makes no difference."""
    free = {name: at - len(names) for at, name in reversed(list(enumerate(names)))}
    places = {}
    for column, known in _NAMES.items():
        if name := next((each for each in known.split() if each in free), None):
            places[column] = free.pop(name)
    return places


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    return _cell_pattern(delimiter).findall(line + delimiter)


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    padding = "" if delimiter == " " else " *"
    return re.compile(f"{padding}({_QUOTED.pattern}|[^{delimiter}]*){padding}{delimiter}")


def _rows(
    lines: Iterator[str], header: _Header, name: str, skip_invalid: bool
) -> Iterator[list[str] | str]:
    """Yield the cells of each word's row, and for any other line what is to stand in its place."""
    *titles, header_line = islice(lines, header.line)
    yield from (title if title.startswith("#") else "" for title in [*titles, ""])
    number, width, ahead = header.line, None, deque[str]()
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        number += 1
        cells = header.split(line)
        # write.table begins each row with a name, for which the header has no cell.
        widths = [width] if width else [header.width, header.width + 1]
        is_blank = not line.strip(f'{header.delimiter} \t"') or RULE.fullmatch(line)
        if is_blank or line.lstrip("\ufeff") == header_line:
            yield ""
            continue
        if line.startswith(("# ", '"# ')) or (line.startswith("#") and len(cells) not in widths):
            comment = line.rstrip(header.delimiter)
            yield _unquoted(comment, has_bare_tabs=False) if comment[0] == '"' else comment
            continue
        if (fault := _fault(cells, header, widths)) and not header.has_bare_tabs:
            ahead.extend(islice(lines, _MOST_LINES_IN_ROW - len(ahead)))
            if longer := _row_over_lines(line, ahead, header, widths):
                cells, fault = longer, None
                number += "".join(cells).count("\n")
        if not fault:
            width = len(cells)
            yield cells
        elif skip_invalid:
            yield line
        else:
            raise DepaggError(fault, SKIP_LINE_HINT, name, number)


def _fault(cells: Sequence[str], header: _Header, widths: Sequence[int]) -> str | None:
    """Say why these cells are no row of the table, if they are not."""
    if not header.has_bare_tabs and any(map(_is_left_open, cells)):
        return "this row has a quote that is never closed"
    if len(cells) not in widths:
        return f"this row has {count(len(cells), 'column')}, but the table has {widths[0]}"
    return None


@lru_cache(maxsize=1 << 14)
def _is_left_open(cell: str) -> bool:
    return cell.startswith('"') and not cell[1:].endswith('"')


def _row_over_lines(
    line: str, ahead: deque[str], header: _Header, widths: Sequence[int]
) -> list[str] | None:
    """Return the cells of a row that has line breaks in quotes, and take its lines from `ahead`."""
    for n_more, following in enumerate(ahead, 1):
        line += f"\n{following}"
        cells = header.split(line)
        are_quoted = all(_QUOTED.fullmatch(cell) for cell in cells if "\n" in cell)
        if are_quoted and not _fault(cells, header, widths):
            for _ in range(n_more):
                ahead.popleft()
            return cells
    return None


def _conllu_lines(rows: Iterable[list[str] | str], header: _Header) -> Iterator[str]:
    """Yield a line for each row. A sentence's first has a blank line and comments folded in."""
    above: Mapping[str, str] = {}
    owed_lines = 0  # for the rows that had several
    for row in rows:
        if isinstance(row, str):
            yield row
            continue
        word = _word(row, header)
        for column in "ID", "HEAD", "paragraph":
            if not (number := word.get(column, "_")).isdecimal():
                word[column] = _plain_number(number)
        line = "\t".join([word.get(column, "_") for column in COLUMN_NAMES])
        if _opens_sentence(word, above):
            yield from [""] * owed_lines
            line, owed_lines = FOLD.decode().join(["", *_comments(word, above), line]), 0
        yield line
        owed_lines += "".join(row).count("\n")
        above = word


def _plain_number(cell: str) -> str:
    """Read `3.0` and `3,0` as pandas saves 3, `3.` from a list, and Stanza's range `(3, 4)`."""
    if ends := re.fullmatch(r"[(\[](\d+), (\d+)[)\]]", cell):
        return "-".join(ends.groups())
    return re.sub(r"[.,]0?$", "", cell)


def _word(cells: Sequence[str], header: _Header) -> dict[str, str]:
    """Return a row's values by the keys of _NAMES, without those that are missing."""
    row = {column: cells[place].strip(" ") for column, place in header.places.items()}
    word: dict[str, str] = {}
    for column, cell in row.items():
        value = _unquoted(cell, header.has_bare_tabs) if '"' in cell else cell
        is_missing = not value or (value in _MISSING and not _is_meant(value, column, row, word))
        if column == "FORM" or not is_missing:
            word[column] = value
    return word


def _is_meant(value: str, column: str, row: Mapping[str, str], word: Mapping[str, str]) -> bool:
    """Whether a value such as NA is a real lemma or tag. `word` has those of earlier columns."""
    if column not in ("LEMMA", "XPOS"):
        return False
    # Parsers leave DEPS blank, so it shows how this file writes a missing value.
    if row.get("DEPS") in {"", "_", *_MISSING} - {row[column]}:
        return True
    is_tagged = row.get("UPOS", "") not in ("", *_MISSING)
    return column == "LEMMA" and is_tagged and word["FORM"].upper() == value.upper()


@lru_cache(maxsize=1 << 14)
def _unquoted(cell: str, has_bare_tabs: bool) -> str:
    """Return the text of a cell that has a quote in it, on one line."""
    inner = cell[1:-1]
    if not _QUOTED.fullmatch(cell) or (has_bare_tabs and '""' not in inner and "," not in inner):
        # readr's write_tsv doubles quotes, but puts none round the cell.
        return cell if '"' in cell.replace('""', "") else cell.replace('""', '"')
    escape = '""' if '"' in inner.replace('\\"', "") else '\\"'
    return inner.replace(escape, '"').replace("\n", " ").replace("\t", " ")


def _opens_sentence(word: Mapping[str, str], above: Mapping[str, str]) -> bool:
    if not above or _place_in_text(word) != _place_in_text(above):
        return True
    if not word["ID"].startswith(("0", "1")):
        return False
    number, number_above = (_FIRST_NUMBER.match(each["ID"]) for each in (word, above))
    if not (number and number_above and int(number[0]) <= 1):
        return False
    return int(number[0]) < int(number_above[0]) or above["ID"] == "1"


def _place_in_text(word: Mapping[str, str]) -> tuple[str | None, ...]:
    return word.get("document"), word.get("paragraph"), word.get("sent_id") or word.get("text")


def _comments(word: Mapping[str, str], above: Mapping[str, str]) -> Iterator[str]:
    """Yield the comments of the sentence that a word opens."""
    opens_document = word.get("document") != above.get("document")
    if opens_document and "document" in word:
        yield f"# newdoc id = {word['document']}"
    # udpipe counts paragraphs from 1, and gives 0 where none was marked.
    paragraph = word["paragraph"]
    if paragraph not in ("0", "_") and (opens_document or paragraph != above.get("paragraph")):
        yield "# newpar"
    if "sent_id" in word:
        yield f"# sent_id = {word['sent_id']}"
    if word.get("text", "").startswith(word["FORM"] or " "):  # It may be a number instead.
        yield f"# text = {word['text']}"
