"""Rows of plain values as CSV, TSV or JSON Lines, safe to open in a spreadsheet."""

import csv
import io
import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from depagg.conll.outputs import split_compression
from depagg.errors import DepaggError, printable, quote
from depagg.options import Writable

_FORMATS = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".parquet", ".json")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def format_of(target: Writable | None, chosen: str | None = None) -> str:
    """The format that was chosen, else the one that the file's name implies, else CSV."""
    if chosen is not None:
        if chosen not in _FORMATS.values():
            raise DepaggError(f"unknown format {quote(chosen)}", "Choose csv, tsv or jsonl.")
        return chosen
    name = os.fspath(target) if isinstance(target, str | os.PathLike) else ""
    suffix = os.path.splitext(split_compression(name.lower())[0])[1]
    if suffix in _NOT_WRITTEN:
        hint = "End the name in .csv, .tsv or .jsonl, or pass --format."
        raise DepaggError(f"labels are not written as {suffix}", hint, name)
    return _FORMATS.get(suffix, "csv")


def json_value(value: Any) -> Any:
    """The value itself if JSON can hold it, else its text."""
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, str | int | None) else text_of(value)


def encode_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], format: str, terminal: bool = False
) -> bytes:
    """The table in UTF-8. For a `terminal`, control characters are spelled out."""
    text = io.StringIO()
    if format == "jsonl":
        for row in rows:
            record = dict(zip(header, map(json_value, row), strict=True))
            text.write(json.dumps(record, ensure_ascii=terminal) + "\n")
    else:
        writer = csv.writer(text, delimiter="\t" if format == "tsv" else ",", lineterminator="\n")
        quoting_writer = csv.writer(text, writer.dialect, quoting=csv.QUOTE_ALL)
        writer.writerow(header)
        for row in rows:
            cells = [_guarded(text_of(cell), terminal) for cell in row]
            # Some spreadsheets split at these too, and what follows could be a formula.
            is_risky = any(";" in cell or "\t" in cell or "\r" in cell for cell in cells)
            (quoting_writer if is_risky else writer).writerow(cells)
    return text.getvalue().encode(errors="backslashreplace")


def _guarded(cell: str, terminal: bool) -> str:
    """Escape a cell, with a leading apostrophe if a spreadsheet would run it as a formula."""
    cell = printable(cell) if terminal else cell.replace("\0", "\\x00")
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """Return a cell without the apostrophe that `encode_table` puts before a formula's sign."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def text_of(value: Any) -> str:
    """The text by which values are compared: 1, 1.0 and " 1" are one name. Empty for no value."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # None, pandas's NA (which cannot be compared), NaN and NaT.
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    return str(value)
