"""Read a two-column mapping, such as labels to types or files to weights."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator

from depagg.errors import DepaggError, quote
from depagg.io.inputs import Readable, name_of, read_text

# In order of trust: a file split by semicolons may have commas in its numbers.
_SEPARATORS = ("\t", ";", "->", "=>", "=", ",", "|", ": ", " ")
_KEY_TITLES = re.compile(
    r"(label|relation|rel|deprel|category|tag|from|key|old|source|original"
    r"|file|filename|path|parser|system|name|input|worker)s?([ _](label|name))?"
)
_VALUE_TITLES = re.compile(
    r"(type|kind|group|class|category|to|value|new|target|mapped|replacement"
    r"|weight|score|accuracy)s?([ _](label|name|to))?"
)
_TRAILING_COMMENT = re.compile(r"""\s+#(\s[^"']*)?$""")
_FORMAT_HINT = "Write one pair on each line, with a tab, a comma, = or spaces between the two."

Pair = tuple[str, str, int | None]


def read_pairs(source: Readable, encoding: str | None = None) -> dict[str, str]:
    """Read lines of `key value` with an optional header and # comments, or a JSON object."""
    name = name_of(source)
    text = read_text(source, encoding).replace("\xa0", " ")
    read = _json_pairs if text.lstrip().startswith("{") else _line_pairs
    pairs: dict[str, str] = {}
    for key, value, line in read(text, name):
        if pairs.setdefault(key, value) != value:
            cause = f"{quote(key)} is given both {quote(pairs[key])} and {quote(value)}"
            raise DepaggError(cause, "Keep one of them.", name, line)
    if not pairs:
        raise DepaggError("this file holds no pairs", _FORMAT_HINT, name)
    return pairs


def _json_pairs(text: str, name: str) -> Iterator[Pair]:
    try:
        # As a list of pairs, or a repeated key would silently keep its last value.
        entries = json.loads(text, object_pairs_hook=list, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        cause = f"this is not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
        hint = 'Write one object, such as {"key": "value"}.'
        raise DepaggError(cause, hint, name, getattr(error, "lineno", None)) from None
    searched = 0
    for key, value in entries:
        spelled = json.dumps(key, ensure_ascii=False)
        found = re.compile(re.escape(spelled) + r"\s*:").search(text, searched)
        searched = found.end() if found else searched
        line = text.count("\n", 0, searched) + 1 if found else None
        if not isinstance(value, str) or not value.strip():
            cause = f"the value of {quote(key)} is not a name or a number"
            raise DepaggError(cause, "Give each key one value.", name, line)
        yield key.strip(), value.strip(), line


def _line_pairs(text: str, name: str) -> Iterator[Pair]:
    lines = [
        (number, _TRAILING_COMMENT.sub("", line))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(' \t,;"') and not re.match(r"\s*#|```|sep=.$", line)
    ]
    # A header settles the separator and the order of the columns. Anything above it is a title.
    header = next((at for at, (_, line) in enumerate(lines[:5]) if _key_column(line) >= 0), None)
    if header is not None and _is_title(lines[:header], lines[header][1]):
        titles = lines[header][1]
        separator, key = _separator(titles), _key_column(titles)
        lines = [(number, line) for number, line in lines[header:] if line != titles]
    else:
        found = Counter(filter(None, (_separator(line) for _, line in lines)))
        separator, key = max(found, key=found.__getitem__, default=None), 0
    for number, line in lines:
        in_line = _separator(line)
        # Editors mix tabs and spaces. Any other change of separator is more likely a mistake.
        if {in_line, separator} == {"\t", " "} and number > lines[0][0]:
            cells = _cells(line, in_line or " ")
        else:
            cells = _cells(line, separator) if separator else []
        if separator == " " and cells and cells[0].endswith((",", ";")):
            cells = []
        if len(cells) != 2 or not all(cells):
            cause = f"expected a key and a value, but found {quote(line.strip())}"
            raise DepaggError(cause, _FORMAT_HINT + " Use the same on every line.", name, number)
        yield cells[key], cells[1 - key], number


def _key_column(line: str) -> int:
    """If the line looks like a header, the column that it gives to the keys; else -1."""
    if separator := _separator(line):
        cells = _cells(line.casefold(), separator)
        for key in (0, 1):
            titled = _KEY_TITLES.fullmatch(cells[key]) and _VALUE_TITLES.fullmatch(cells[1 - key])
            if titled and cells[0] != cells[1]:
                return key
    return -1


def _is_title(above: list[tuple[int, str]], header: str) -> bool:
    """Whether the lines above a header-like line are something other than pairs."""
    separator = _separator(header) or " "
    return all(len(_cells(line, separator)) != 2 for _, line in above)


def _separator(line: str) -> str | None:
    """The first separator that splits the line in two."""
    for separator in _SEPARATORS:
        cells = _cells(line, separator)
        if len(cells) == 2 and all(cells):
            return separator
    return None


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells, less the empty ones at its ends that spreadsheets add."""
    if separator == " ":
        line = line.replace("\t", " ")
    if len(separator) > 1:
        line, separator = line.replace(separator, "\t"), "\t"
    try:
        cells = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    filled = [at for at, cell in enumerate(cells) if cell.strip()]
    cells = cells[filled[0] : filled[-1] + 1] if filled else []
    if separator == "\t":
        cells = [cell for cell in cells if cell]  # several tabs, to line the columns up
    return [cell.strip() for cell in cells]
