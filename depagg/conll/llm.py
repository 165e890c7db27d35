"""What language models write in place of CoNLL-U: Markdown, and rows of four to six columns."""

import re
from collections.abc import Callable, Sequence

from depagg.conll.column import DEPREL, FORM, HEAD, LEMMA
from depagg.conll.comments import STANDARD_KEYS, comment_key, comment_value
from depagg.ud import labels as ud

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

Places = tuple[int | None, ...]  # where in a row each column of CoNLL-U is, if anywhere

SHORT_WIDTHS = range(4, 7)
_HEAD_TITLE = re.compile(r"(head|governor|parent)([ _-]?(id|index))?", re.IGNORECASE)
_FINE_TAG = re.compile(r"[A-Z][A-Z$-]*|\W+")


def shows_markdown(lines: list[str], skip_invalid: bool) -> bool:
    """Return whether a file's first lines are Markdown.

    Headings alone show it only under `skip_invalid` or before a blank line, since CoNLL-U may
    have comments that start with `##`.
    """
    for line, following in zip(lines, [*lines[1:], "#"], strict=True):
        if line[:1].isdecimal():
            continue
        is_heading = _HEADING.match(line) and comment_key(line) not in STANDARD_KEYS
        if RULE.fullmatch(line) or (is_heading and (skip_invalid or not following.strip())):
            return True
    return False


def is_heading(comment: str) -> bool:
    """Return whether a line of Markdown that starts with `#` is anything but CoNLL-U's metadata."""
    is_bare_mark = comment_key(comment) in STANDARD_KEYS and not comment_value(comment)
    return not (_METADATA.match(comment) or is_bare_mark)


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


def is_header(cells: Sequence[str]) -> bool:
    """Return whether a row names the columns, as `ID FORM …` or `# Word POS Head Relation` do."""
    if cells[0].isdecimal():
        return False
    if cells[0].lower() == "id" and cells[1:2] in (["FORM"], ["form"], ["Form"]):
        return True
    is_titled = len(cells) >= 4 and any(map(_HEAD_TITLE.fullmatch, cells[2:]))
    return is_titled and not any(cell[:1].isdecimal() or cell == "_" for cell in cells)


def is_short_row(cells: Sequence[str]) -> bool:
    """Return whether a row has a short width, an ID, and a HEAD with a label beside it."""
    if len(cells) not in SHORT_WIDTHS or not cells[0].isdecimal():
        return False
    return any(
        head.isdecimal() and (is_relation(before) or after[:1].isalpha())
        for before, head, after in zip(cells[1:], cells[2:], [*cells[3:], ""], strict=False)
    )


def is_relation(cell: str) -> bool:
    relation = ud.base_relation(cell)
    return relation in ud.RELATIONS or relation in ud.VERSION_1_RELATIONS


def short_columns(rows: Sequence[Sequence[str]]) -> Places:
    """Return where each CoNLL-U column is in these rows of one width, going by what they hold."""
    free = list(range(len(rows[0]) - 1, FORM, -1))  # from the last back; ID and FORM come first

    def take(fits: Callable[[Sequence[str], int], object], least: float = 0.5) -> int | None:
        """Take the free column that fits most rows, the last on a tie, if over `least` do."""
        share = {at: sum(bool(fits(row, at)) for row in rows) / len(rows) for at in free}
        if not share or share[best := max(free, key=share.__getitem__)] <= least:
            return None
        free.remove(best)
        return best

    head = take(lambda row, at: row[at].isdecimal(), 0)
    upos = take(lambda row, at: row[at] in ud.TAGS) if len(free) > 1 else None
    lemma = take(_is_lemma) if len(free) > 1 else None
    deprel = take(lambda row, at: is_relation(row[at]), 1 / 3)
    deprel = deprel or take(lambda _, at: at - 1 == head) or take(lambda _, at: at + 1 == head)
    feats = take(lambda row, at: "=" in row[at] and at < (head or 0), 0.1)
    xpos = take(lambda row, at: _FINE_TAG.fullmatch(row[at]))
    return 0, 1, lemma, upos or xpos, xpos if upos else None, feats, head, deprel, None, None


def loose_word(cells: Sequence[str]) -> list[str] | None:
    """Return the ten cells of a row with miscounted blanks or mixed separators, or None.

    Without its blanks it must be a short row, with one of UD's relations beside its HEAD.
    """
    if cells[0].isdecimal():
        id_and_form, rest = cells[:2], cells[2:]
    else:
        id_and_form, rest = cells[0].split(maxsplit=1), cells[1:]
    row = [*id_and_form, *(cell for cell in " ".join(rest).split() if cell != "_")]
    if len(id_and_form) != 2 or not is_short_row(row):
        return None
    columns = short_columns([row])
    head, deprel = columns[HEAD], columns[DEPREL]
    if not (head and deprel and abs(head - deprel) == 1 and is_relation(row[deprel])):
        return None
    return ["_" if at is None else row[at] for at in columns]


def _is_lemma(row: Sequence[str], at: int) -> bool:
    return at == LEMMA and row[at][:2].lower() == row[FORM][:2].lower()
