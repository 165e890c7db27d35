"""The Markdown round a language model's answer: tables, code fences and headings."""

import re

from depagg.conll.entries import STANDARD_KEY

TABLE_ROW = re.compile(r" *(?:\||[*`]*[0-9][-–.0-9]*[*`]* *\|)(?:[^|\t]*\|){2}")
# A code fence, or the dashes below a table's header.
RULE = re.compile(r" *(?:(?:```|~~~)[\w-]*|[|: ]*-{2,}[-: ]*\|[-|: ]*) *")

_HEADING = re.compile(r"#{2,6} ")
_METADATA = re.compile(r"# ?[\w.:-]+( id)? *=")
_SPACED_BAR = re.compile(r"(?<=\s)\||(?<!\\)\|(?=\s)")
_BAR = re.compile(r"(?<!\\)\|")
_FEATURE = re.compile(r"[A-Z][\w\[\]]*=\S+")
_EMPHASIS = re.compile(r"(\*\*|`)([^*`]+)\1")
_ESCAPE = re.compile(r"\\([|_*`#$])")


def shows_markdown(lines: list[str], skip_invalid: bool) -> bool:
    """Return whether a file's first lines are Markdown.

    Headings alone show it only under `skip_invalid` or before a blank line, since CoNLL-U may
    have comments that start with `##`.
    """
    for line, following in zip(lines, [*lines[1:], "#"], strict=True):
        if line[:1].isdecimal():
            continue
        is_heading = _HEADING.match(line) and not STANDARD_KEY.match(line.partition("=")[0])
        if RULE.fullmatch(line) or (is_heading and (skip_invalid or not following.strip())):
            return True
    return False


def is_heading(comment: str) -> bool:
    """Return whether a line of Markdown that starts with `#` is anything but CoNLL-U's metadata."""
    return not (_METADATA.match(comment) or STANDARD_KEY.fullmatch(comment))


def table_cells(line: str) -> list[str]:
    """Return the cells of a table's row, without emphasis or escapes. FEATS may keep its bars."""
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells: list[str] = []
    for cell in (_SPACED_BAR if " | " in inner else _BAR).split(inner):
        if cells and _FEATURE.fullmatch(cells[-1]) and _FEATURE.fullmatch(cell):
            cells[-1] += f"|{cell}"
        else:
            cells.append(cell)
    return [_plain(cell.strip()) for cell in cells]


def _plain(cell: str) -> str:
    emphasised = _EMPHASIS.fullmatch(cell)
    return _ESCAPE.sub(r"\1", emphasised[2] if emphasised else cell)
