"""Read a two-column mapping, such as labels to types or files to weights."""

import ast
import json
import re
from collections.abc import Iterator

from depagg.errors import DepaggError, quote
from depagg.io.inputs import Readable, name_of, read_text
from depagg.io.pair_lines import FORMAT_HINT, Pair, line_pairs

# The start of a JSON object or a Python dict, perhaps after comments and `NAME =`.
_OBJECT_START = re.compile(r"(?:\s|(?:#|//|```).*\n)*(?:\w+ *= *)?(?=\{)")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"\s*(:)?')


def read_pairs(
    source: Readable, encoding: str | None = None, numbers: bool = False
) -> dict[str, str]:
    """Read lines of `key value` with an optional header and # comments, or a JSON object.

    If the values are `numbers`, they may come first, and remarks may follow them.
    """
    name = name_of(source)
    text = read_text(source, encoding).replace("\xa0", " ")
    if start := _OBJECT_START.match(text):
        body = text[start.end() :].rstrip().removesuffix("```")
        found = _object_pairs("\n" * start[0].count("\n") + body, name)
    else:
        found = line_pairs(text, name, numbers)
    pairs: dict[str, str] = {}
    for key, value, line in found:
        if pairs.setdefault(key, value) != value:
            cause = f"{quote(key)} is given both {quote(pairs[key])} and {quote(value)}"
            raise DepaggError(cause, "Keep one of them.", name, line)
    if not pairs:
        raise DepaggError("this file holds no pairs", FORMAT_HINT, name)
    return pairs


def _object_pairs(text: str, name: str) -> Iterator[Pair]:
    try:
        entries = _json_entries(text)
    except (ValueError, RecursionError) as error:
        if not (entries := _python_entries(text)):
            cause = f"this is not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
            hint = 'Write one object, such as {"key": "value"}.'
            raise DepaggError(cause, hint, name, getattr(error, "lineno", None)) from None
    for key, value, line in entries:
        if not isinstance(value, str) or not value.strip():
            cause = f"the value of {quote(key)} is not a name or a number"
            raise DepaggError(cause, "Give each key one value.", name, line)
        yield key.strip(), value.strip(), line


def _json_entries(text: str) -> list[tuple[str, object, int]]:
    # As a list of pairs, or a repeated key would silently keep its last value.
    entries = json.loads(text, object_pairs_hook=list, parse_int=str, parse_float=str)
    lines, line, counted = [], 1, 0
    for string in _JSON_STRING.finditer(text):
        if string[1]:
            line, counted = line + text.count("\n", counted, string.start()), string.start()
            lines.append(line)
    return [(key, value, line) for (key, value), line in zip(entries, lines, strict=False)]


def _python_entries(text: str) -> list[tuple[str, object, int]]:
    """A dict copied from a script, with its single quotes and last comma; else nothing."""
    try:
        written = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    if not isinstance(written, ast.Dict):
        return []
    entries: list[tuple[str, object, int]] = []
    for key, value in zip(written.keys, written.values, strict=True):
        if not isinstance(key, ast.Constant):
            return []
        literal = value.value if isinstance(value, ast.Constant) else None
        is_plain = type(literal) in (str, int, float)
        entries.append((str(key.value), str(literal) if is_plain else None, key.lineno))
    return entries
