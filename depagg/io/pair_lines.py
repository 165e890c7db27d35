"""Pairs written one to a line: in a spreadsheet, a table, a settings file or by hand."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from depagg.errors import DepaggError, quote
from depagg.io.tables import unguarded

# A key, its value and their line.
Pair = tuple[str, str, int]

FORMAT_HINT = "Write one pair on each line, with a tab, a comma, = or spaces between the two."

# In order of trust: a file split by semicolons may have commas in its numbers.
_SEPARATORS = ("\t", ";", "->", "=>", "→", "=", ",", "|", ": ", " ")
_KEY_TITLES = re.compile(
    r"(label|relation|rel|deprel|category|tag|from|key|old|source|original"
    r"|file|filename|path|parser|system|model|name|input|worker)s?([ _](label|name))?"
)
# The first of these that a header has gives the values.
_VALUE_TITLES = (
    re.compile(r"((dev|test)[ _])?las([ _](f1|score))?( ?\(?%\)?)?"),
    re.compile(
        r"(type|kind|group|class|category|to|value|new|target|mapped|replacement"
        r"|weight|score|accuracy|f1)s?([ _](label|name|to))?( ?\(?%\)?)?"
    ),
)
_NUMBER = re.compile(r"[0-9]*[.,]?[0-9]+ ?%?")
# Comments, code fences, Excel's `sep=`, rules, a section of TOML, and empty rows.
_NO_PAIR = re.compile(r"""\s*(#|//|```|sep=.$|\[[\w. -]+\]\s*$|[-\s,;|:="]*$)""")
_TRAILING_COMMENT = re.compile(r"""\s(#|//)(\s[^"']*)?$""")
_BULLET = re.compile(r"^\s*[-*] (?=\S+(:| ->| =>| →| =) )")
_QUOTED = re.compile(r"'(.+)'|`(.+)`|[‘“„](.+)[’”“]")
_HEADER_LINES = 5


class _Header(NamedTuple):
    separator: str
    key: int
    value: int
    width: int  # how many titles it has


def line_pairs(text: str, name: str, numbers: bool) -> Iterator[Pair]:
    numbered = enumerate(text.split("\n"), 1)
    lines = [(number, _bare(line)) for number, line in numbered if not _NO_PAIR.match(line)]
    header, lines = _below_header(lines)
    separator = header.separator if header else _commonest_separator(lines, numbers)
    for number, line in lines:
        # Editors mix tabs and spaces. Any other change of separator is more likely a mistake.
        is_mixed = separator in ("\t", " ") and (header or number > lines[0][0])
        used = _separator(line, numbers) if is_mixed else separator
        used = separator if is_mixed and used not in ("\t", " ") else used
        pair = _pair(line, used, header, numbers) if used else None
        if pair is None and numbers and number == lines[0][0] and not re.search(r"\d", line):
            continue  # a title, or a header in other words
        if pair is None or (separator == " " and pair[0].endswith((",", ";"))):
            cause = f"expected a key and a value, but found {quote(line.strip())}"
            raise DepaggError(cause, FORMAT_HINT + " Use the same on every line.", name, number)
        yield *pair, number


def _bare(line: str) -> str:
    """Strip a line's comment, its bullet, and the punctuation round an entry copied from code."""
    line = _BULLET.sub("", _TRAILING_COMMENT.sub("", line)).rstrip(" ").rstrip(",;")
    if line.lstrip().startswith(("('", '("')) and line.endswith(")"):
        line = line.lstrip()[1:-1]
    return re.sub(r"""(?<=['"]):(?=['"0-9])""", ": ", line)


def _pair(
    line: str, separator: str, header: _Header | None, numbers: bool
) -> tuple[str, str] | None:
    cells = _cells(line, separator)
    filled = _filled(cells, separator)
    if header and header.width == len(filled) == 2:
        first, second = filled
        return (first, second) if header.key < header.value else (second, first)
    if header and _is_under(header, cells, numbers):
        return cells[header.key], cells[header.value]
    if numbers and not header:
        return _numbered_pair(filled)
    return (filled[0], filled[1]) if len(filled) == 2 and not header else None


def _is_under(header: _Header, cells: list[str], numbers: bool) -> bool:
    """Whether a row has both cells, and what else it has cannot be a part of either."""
    last = max(header.key, header.value)
    if len(cells) <= last or not (cells[header.key] and cells[header.value]):
        return False
    untitled = list(filter(None, cells[max(last + 1, header.width) :]))
    if numbers:
        # With commas between the cells, 84,2 is two of them.
        return not (untitled and _NUMBER.fullmatch(cells[header.value + 1] or "0"))
    return header.width > 2 or not untitled


def _numbered_pair(cells: list[str]) -> tuple[str, str] | None:
    """A name and a number, in either order, and perhaps remarks."""
    if len(cells) < 2 or not all(cells[:2]):
        return None
    first, second, third = (bool(_NUMBER.fullmatch(cell)) for cell in [*cells, ""][:3])
    if third or (len(cells) > 2 and not (first or second)):
        return None
    return (cells[1], cells[0]) if first and not second else (cells[0], cells[1])


def _below_header(lines: list[tuple[int, str]]) -> tuple[_Header | None, list[tuple[int, str]]]:
    """Return the header, if there is one, and the lines below it. Those above it are a title."""
    for at, (_, titles) in enumerate(lines[:_HEADER_LINES]):
        if header := _header(titles):
            above = (_cells(line, header.separator) for _, line in lines[:at])
            if any(len(_filled(cells, header.separator)) == 2 for cells in above):
                break
            return header, [(number, line) for number, line in lines[at:] if line != titles]
    return None, lines


def _header(line: str) -> _Header | None:
    for separator in _SEPARATORS:
        titles = _cells(line.casefold(), separator)
        if any(map(_NUMBER.fullmatch, titles)):
            continue
        keys = [at for at, title in enumerate(titles) if _KEY_TITLES.fullmatch(title)]
        values = [at for kind in _VALUE_TITLES for at, x in enumerate(titles) if kind.fullmatch(x)]
        for key in keys:
            for value in values:
                if titles[key] != titles[value]:
                    return _Header(separator, key, value, len(list(filter(None, titles))))
    return None


def _commonest_separator(lines: list[tuple[int, str]], numbers: bool) -> str | None:
    found = Counter(filter(None, (_separator(line, numbers) for _, line in lines)))
    return max(found, key=found.__getitem__, default=None)


def _separator(line: str, numbers: bool) -> str | None:
    """The first separator that splits the line into a pair."""
    splitting = []
    for separator in _SEPARATORS:
        if pair := _pair(line, separator, None, numbers):
            if not numbers or _NUMBER.fullmatch(pair[1]):
                return separator
            splitting.append(separator)
    return next(iter(splitting), None)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if len(separator) > 1:
        line, separator = line.replace(separator, "\t"), "\t"
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [_unquoted(cell.strip()) for cell in cells]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[quoted.lastindex or 0] if quoted else unguarded(cell)


def _filled(cells: list[str], separator: str) -> list[str]:
    """Drop the empty cells that spreadsheets add at the ends, and that tabs leave to line up."""
    filled = [at for at, cell in enumerate(cells) if cell]
    if separator == "\t" or not filled:
        return [cells[at] for at in filled]
    return cells[filled[0] : filled[-1] + 1]
