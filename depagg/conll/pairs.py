"""Read a two-column mapping, such as labels to types or parsers to weights.

People write one in a spreadsheet, a settings file, a script or by hand. Each line is first stripped
to its content. One separator then splits them all: the header's, or else that of most lines.
"""

import ast
import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from depagg.conll.inputs import name_of, read_text
from depagg.conll.sheets import unguarded
from depagg.errors import DepaggError, quote
from depagg.options import Readable

_Pair = tuple[str, str]

_FORMAT_HINT = "Write one pair on each line, with a tab, a comma, = or spaces between the two."

# In order of trust: a file split by semicolons may have commas in its numbers.
_MARKS = (";", "->", "=>", "→", "=", ",", "|", ": ")
_BLANKS = " "  # tabs or spaces, which editors mix

_HEADER_LINES = 5  # Titles may come before the header.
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
# Comments, code fences, Excel's `sep=`, a section of TOML, rules, and empty rows.
_NO_PAIR = re.compile(r"""\s*(#|//|```|sep=.$|\[[\w. -]+\]\s*$|[-\s,;|:="]*$)""")
_TRAILING_COMMENT = re.compile(r"""\s(#|//)(\s[^"']*)?$""")
_BULLET = re.compile(r"^\s*[-*] (?=\S+(:| ->| =>| →| =) )")
_TIGHT_COLON = re.compile(r"""(?<=['"]):(?=['"0-9])""")
_QUOTED = re.compile(r"'(.+)'|`(.+)`|[‘“„](.+)[’”“]")

# The start of a JSON object or a Python dict, perhaps after comments and `NAME =`.
_OBJECT_START = re.compile(r"(?:\s|(?:#|//|```).*\n)*(?:\w+ *= *)?(?=\{)")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"\s*(?P<colon>:)?')


def read_pairs(
    source: Readable, encoding: str | None = None, numbers: bool = False
) -> dict[str, str]:
    """Read lines of `key value` with an optional header and # comments, or a JSON object.

    If the values are `numbers`, they may come first, and remarks may follow them.
    """
    file = name_of(source)
    text = read_text(source, encoding).replace("\xa0", " ")
    if start := _OBJECT_START.match(text):
        body = text[start.end() :].rstrip().removesuffix("```")
        lines_above = "\n" * start[0].count("\n")  # so that errors name the right line
        found = _object_pairs(lines_above + body, file)
    else:
        found = _line_pairs(text, file, numbers)
    pairs: dict[str, str] = {}
    for line, (key, value) in found:
        if pairs.setdefault(key, value) != value:
            cause = f"{quote(key)} is given both {quote(pairs[key])} and {quote(value)}"
            raise DepaggError(cause, "Keep one of them.", file, line)
    if not pairs:
        raise DepaggError("this file holds no pairs", _FORMAT_HINT, file)
    return pairs


# A pair on each line.


class _PairHeader(NamedTuple):
    """A header's line number, and in which of its cells it names the keys and the values."""

    number: int
    separator: str
    key_at: int
    value_at: int
    n_titles: int


def _line_pairs(text: str, file: str, numbers: bool) -> Iterator[tuple[int, _Pair]]:
    numbered = enumerate(text.split("\n"), 1)
    lines = {number: _bare(line) for number, line in numbered if not _NO_PAIR.match(line)}
    if header := _find_header(lines):
        pairs = {
            number: _titled_pair(line, header, numbers)
            for number, line in lines.items()
            if number > header.number and line != lines[header.number]  # Joined files repeat it.
        }
    else:
        pairs = _pairs_without_header(lines, numbers)
    for number, pair in pairs.items():
        if pair is None:
            cause = f"expected a key and a value, but found {quote(lines[number].strip())}"
            raise DepaggError(cause, f"{_FORMAT_HINT} Use the same on every line.", file, number)
        yield number, pair


def _bare(line: str) -> str:
    """Strip a line's comment, its bullet, and the punctuation round an entry copied from code."""
    line = _BULLET.sub("", _TRAILING_COMMENT.sub("", line)).rstrip(" ").rstrip(",;")
    if line.lstrip().startswith(("('", '("')) and line.endswith(")"):
        line = line.lstrip()[1:-1]
    return _TIGHT_COLON.sub(": ", line)


def _cells(line: str, separator: str) -> list[str]:
    """Split a line into cells without their quotes. A line that cannot be split so has none."""
    if separator == _BLANKS and "\t" in line.strip():
        separator = "\t"
    elif separator == _BLANKS:
        line = line.strip()
    elif len(separator) > 1:  # The csv module splits at one character.
        line, separator = line.replace(separator, "\x1f"), "\x1f"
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
    if separator == _BLANKS or not filled:
        return [cells[at] for at in filled]
    return cells[filled[0] : filled[-1] + 1]


def _find_header(lines: dict[int, str]) -> _PairHeader | None:
    """Return the header, if one comes before the first pair."""
    for separator in (*_MARKS, _BLANKS):
        for number in list(lines)[:_HEADER_LINES]:
            cells = _cells(lines[number], separator)
            if columns := _titled_columns(cells):
                return _PairHeader(number, separator, *columns, n_titles=sum(map(bool, cells)))
            is_title = separator == _BLANKS and _lacks_the_usual_tab(number, lines)
            if len(_filled(cells, separator)) == 2 and not is_title:
                break  # This is a pair, so no header can follow.
    return None


def _lacks_the_usual_tab(number: int, lines: dict[int, str]) -> bool:
    """Whether a line has no tab though most have, so that its spaces are those of a title."""
    n_tabbed = sum("\t" in line.strip() for line in lines.values())
    return "\t" not in lines[number].strip() and 2 * n_tabbed > len(lines)


def _titled_columns(cells: list[str]) -> tuple[int, int] | None:
    """Return the columns of keys and values, if these cells are a header."""
    titles = [cell.casefold() for cell in cells]
    if any(map(_NUMBER.fullmatch, titles)):
        return None
    keys = [at for at, title in enumerate(titles) if _KEY_TITLES.fullmatch(title)]
    values = [at for kind in _VALUE_TITLES for at, x in enumerate(titles) if kind.fullmatch(x)]
    for key, value in product(keys, values):
        if titles[key] != titles[value]:
            return key, value
    return None


def _titled_pair(line: str, header: _PairHeader, numbers: bool) -> _Pair | None:
    """A row's key and value, unless it lacks one or has a cell that may be a part of one."""
    _, separator, key_at, value_at, n_titles = header
    cells = _cells(line, separator)
    if n_titles == len(filled := _filled(cells, separator)) == 2:  # however the two are lined up
        return (filled[0], filled[1]) if key_at < value_at else (filled[1], filled[0])
    if len(cells) <= max(key_at, value_at) or not (cells[key_at] and cells[value_at]):
        return None
    if any(cells[max(key_at + 1, value_at + 1, n_titles) :]):  # beyond the titles
        # With commas between the cells, 84,2 is two of them, and so is Paris, TX.
        may_be_cut = _NUMBER.fullmatch(cells[value_at + 1] or "0") if numbers else n_titles == 2
        if may_be_cut:
            return None
    return cells[key_at], cells[value_at]


def _pairs_without_header(lines: dict[int, str], numbers: bool) -> dict[int, _Pair | None]:
    """Each line's pair, or None for a bad line. The separator is the one that most lines use."""
    if numbers and len(lines) > 1 and not re.search(r"\d", lines[min(lines)]):
        lines = dict(list(lines.items())[1:])  # without its title, or its header in other words
    own = {number: _own_separator(line, numbers) for number, line in lines.items()}
    uses = Counter(filter(None, own.values()))
    separator = max(uses, key=uses.__getitem__, default=_BLANKS)
    pairs = {number: _untitled_pair(line, separator, numbers) for number, line in lines.items()}
    if separator == _BLANKS:
        # Nearly any line splits at its spaces: one with another separator, and a title too.
        for number, pair in pairs.items():
            has_decimal_comma = pair and "," in pair[1] and _NUMBER.fullmatch(pair[1])
            if own[number] != _BLANKS and not has_decimal_comma:
                pairs[number] = None
        if lines and _lacks_the_usual_tab(min(lines), lines):
            pairs[min(lines)] = None
    return pairs


def _own_separator(line: str, numbers: bool) -> str | None:
    """The most trusted separator that splits a line into a pair, if possible with a number."""
    by_trust = (_BLANKS, *_MARKS) if "\t" in line.strip() else (*_MARKS, _BLANKS)
    splitting = []
    for separator in by_trust:
        if pair := _untitled_pair(line, separator, numbers):
            if not numbers or _NUMBER.fullmatch(pair[1]):
                return separator
            splitting.append(separator)
    return splitting[0] if splitting else None


def _untitled_pair(line: str, separator: str, numbers: bool) -> _Pair | None:
    """Two cells; or for `numbers`, a name and a number in either order, and perhaps remarks."""
    cells = _filled(_cells(line, separator), separator)
    if len(cells) < 2 or not cells[1]:
        return None
    first, second, *remarks = cells
    if not numbers:
        return None if remarks else (first, second)
    if _NUMBER.fullmatch(first) and not _NUMBER.fullmatch(second):
        first, second = second, first
    if remarks and (_NUMBER.fullmatch(remarks[0]) or not _NUMBER.fullmatch(second)):
        return None
    return first, second


# A JSON object, or a Python dict.


def _object_pairs(text: str, file: str) -> Iterator[tuple[int, _Pair]]:
    try:
        entries = _json_entries(text)
    except (ValueError, RecursionError) as error:
        if not (entries := _python_entries(text)):
            cause = f"this is not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
            hint = 'Write one object, such as {"key": "value"}.'
            raise DepaggError(cause, hint, file, getattr(error, "lineno", None)) from None
    for line, key, value in entries:
        if not isinstance(value, str) or not value.strip():
            cause = f"the value of {quote(key)} is not a name or a number"
            raise DepaggError(cause, "Give each key one value.", file, line)
        yield line, (key.strip(), value.strip())


def _json_entries(text: str) -> list[tuple[int, str, object]]:
    """Each entry's line, key and value. Numbers stay as they are written."""
    # As a list of pairs, or a repeated key would silently keep its last value.
    entries = json.loads(text, object_pairs_hook=list, parse_int=str, parse_float=str)
    key_lines = [
        number
        for number, line in enumerate(text.split("\n"), 1)
        for string in _JSON_STRING.finditer(line)
        if string["colon"]
    ]
    key_lines += [1] * len(entries)  # A colon may stand on a later line than its key.
    return [(line, key, value) for line, (key, value) in zip(key_lines, entries, strict=False)]


def _python_entries(text: str) -> list[tuple[int, str, object]]:
    """The entries of a dict copied from a script, with its single quotes and last comma."""
    try:
        written = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    if not isinstance(written, ast.Dict):
        return []
    entries: list[tuple[int, str, object]] = []
    for key, value in zip(written.keys, written.values, strict=True):
        if not isinstance(key, ast.Constant):
            return []
        constant = value.value if isinstance(value, ast.Constant) else None
        is_plain = type(constant) in (str, int, float)
        entries.append((key.lineno, str(key.value), str(constant) if is_plain else None))
    return entries
