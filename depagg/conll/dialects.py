"""Recognise how a file lays out its rows, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from depagg.conll import llm
from depagg.conll.column import COLUMN_NAMES, DEPREL, DEPS, FEATS, HEAD, ID, MISC, UPOS, XPOS
from depagg.conll.facts import Facts
from depagg.conll.llm import SHORT_WIDTHS, TABLE_ROW, Places, is_short_row
from depagg.errors import DepaggError, quote
from depagg.ud import labels as ud

TEN_COLUMNS: Places = tuple(range(10))
BOM = "\ufeff"
GLOBAL_COLUMNS = re.compile(r'^"?#\s*global\.columns\s*=([^"\n]*)', re.MULTILINE)

# Where a row has the columns from ID to DEPREL, and its least and greatest width.
_FIXED_LAYOUTS: dict[str, tuple[Places, int, int | None]] = {
    "malt-tab": ((None, 0, None, 1, None, None, 2, 3), 4, 4),
    "corenlp": ((0, 1, 2, 3, None, None, 5, 6), 7, 7),
    "conll09": ((0, 1, 2, 4, None, 6, 8, 10), 12, None),
}
_ROWS_EXAMINED = 2000
_ROW_START = re.compile(r' *"?\d+(?:[-–.]\d+)?"?([\t ,;])')
_LISTED_ID = re.compile(r"[0-9]+[.)]")  # as in a numbered list
_WIDE_GAP = re.compile(r" {2,}")
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
_QUOTED_ID = re.compile(r'"[0-9]+"\t')
_POINT_ZERO = re.compile(r"(?<=[0-9])\.0+\b")
_UD_COMMENT = re.compile(r'^"?#\s*(?:sent_id|text|newdoc|newpar)\b', re.MULTILINE)
_FORMAT_HINT = "Give a parser's output in one of the formats that --format lists"
_GOLD_FORMAT_HINT = "Give CoNLL-U, or another CoNLL dialect"  # --format is for parsers' files
_OR_A_TABLE = ", or a table with a header that names its columns: id, form, head, deprel and so on."


class NotConll(DepaggError):
    """The file has no rows of any known format, as plain text has none."""


@dataclass(frozen=True)
class Dialect:
    """Where each of the ten CoNLL-U columns is in a file's rows, and how cells are separated."""

    format: str = "conllu"
    columns: Places = TEN_COLUMNS
    extra: tuple[tuple[str, int], ...] = ()  # the name and place of each further declared column
    min_width: int = 10
    max_width: int | None = 10
    separator: str = "\t"
    quoted: bool = False
    is_markdown: bool = False  # it has tables, fences or headings, as a language model's answer
    ud_tags: bool = True
    skip_invalid: bool = False  # the parser abstains where its file is malformed
    role: str = "native"  # what the merge does about the file's scheme; see `depagg.ud`
    cut_from: str | None = None  # as in `Reading`
    is_gold: bool = False
    running_ids: bool = False  # IDs count through a document, not through each sentence
    may_be_conllu: bool = False  # taken for CoNLL-X only for lack of any sign of CoNLL-U
    facts: Facts = field(default_factory=Facts)

    @property
    def is_conllu(self) -> bool:
        return self.format in ("conllu", "conllu-plus")

    @property
    def is_plain(self) -> bool:
        """Whether tidy rows of this dialect are ten columns as they stand."""
        return self.has_bare_tabs and self.columns == TEN_COLUMNS and self.format != "conllu-plus"

    @property
    def has_bare_tabs(self) -> bool:
        """Whether cells stand between tabs, with no quotes or Markdown round them."""
        return self.separator == "\t" and not self.quoted and not self.is_markdown

    def split(self, line: str) -> list[str]:
        """Return a line's cells, without the padding, quotes or Markdown round them."""
        if self.is_markdown and TABLE_ROW.match(line) and "\t" not in line:
            return llm.table_cells(line)
        if self.separator == "|" and "\t" not in line:
            return llm.table_cells(line) if line.count("|") >= 3 else [line.strip()]
        if self.separator == " " and "\t" not in line:
            return split_on_spaces(line, self.min_width)
        if self.separator in ",;":
            try:
                cells = next(csv.reader([line.replace("\t", " ")], delimiter=self.separator))
            except csv.Error:
                cells = [line]
        else:
            cells = line.split("\t")
            may_be_listed = len(cells) in SHORT_WIDTHS and self.columns[ID] == 0
            if may_be_listed and _LISTED_ID.fullmatch(cells[0]):
                cells[0] = cells[0][:-1]
            if self.quoted and '"' in line:
                cells = [_unquoted(cell.strip(" ")) for cell in cells]
        return [cell.strip(" ") for cell in cells] if " " in line else cells


def split_on_spaces(line: str, width: int) -> list[str]:
    """Cut at wide gaps if that gives the columns, as it keeps `12 000` whole; else at all."""
    cells = _WIDE_GAP.split(line.strip(" "))
    return cells if len(cells) == width else [cell for cell in line.split(" ") if cell]


def recognise(
    start: bytes,
    name: str,
    format: str | None = None,
    is_gold: bool = False,
    skip_invalid: bool = False,
) -> Dialect:
    """Tell the dialect from the start of a file. A given `format` overrides the guess."""
    text = start.decode().replace("\n" + BOM, "\n")
    lines = [line for line in text.split("\n") if line.strip()]
    if not lines:
        hint = "Check that it was saved." if is_gold else "Check that the parser finished."
        raise DepaggError("the file is empty", hint, name)
    separator = _separator(lines)
    is_markdown = separator == "|" or llm.shows_markdown(text.split("\n")[:-1], skip_invalid)
    dialect = Dialect(
        separator=separator, is_markdown=is_markdown, is_gold=is_gold, skip_invalid=skip_invalid
    )
    if dialect.separator == "\t" and '"' in text:
        dialect = replace(dialect, quoted=_shows_quoting(lines))
    rows = [
        dialect.split(_POINT_ZERO.sub("", line) if ".0" in line else line)
        for line in lines[:_ROWS_EXAMINED]
    ]
    comments = "\n".join(line for line in lines if line.startswith(("#", '"#')))
    declared = GLOBAL_COLUMNS.search(comments)
    is_standard = declared and _declared_names(declared) == list(COLUMN_NAMES)
    if is_standard and format in (None, "conllu-plus"):
        # Plain CoNLL-U, in which the declaration is a comment like any other.
        format = "conllu"
    if format == "conllu-plus" or (declared and format is None):
        dialect = _declared_layout(dialect, declared, name)
    else:
        layout = format or _guess_layout(rows)
        if layout is None:
            hint = (_GOLD_FORMAT_HINT if is_gold else _FORMAT_HINT) + _OR_A_TABLE
            if all(line.startswith("#") for line in lines):
                raise DepaggError("the file has comments but no words", hint, name)
            first = next(line for line in lines if not line.startswith("#"))
            cause = f"this is not a CoNLL file: {quote(first)} is not a row of a known format"
            hint += "" if is_gold else " For plain text, use `depagg parse`."
            raise NotConll(cause, hint, name, text.split("\n").index(first) + 1)
        dialect = _with_layout(dialect, layout, rows)
    rows = [row for row in rows if len(row) >= dialect.min_width and _has_head(row, dialect)]
    return _with_scheme(dialect, rows, bool(_UD_COMMENT.search(comments)), format)


def _separator(lines: Sequence[str]) -> str:
    """Return the separator that most lines show; a tab if none does."""
    votes: Counter[str] = Counter()
    for line in lines[:_ROWS_EXAMINED]:
        if line.strip("\t").count("\t") >= 3:
            votes["\t"] += 1
        elif TABLE_ROW.match(line) and line.count("|") >= 3:
            votes["|"] += 1
        elif (row := _ROW_START.match(line)) and (
            line.count(row[1]) >= 6 or is_short_row(line.replace('"', "").strip().split(row[1]))
        ):
            votes[row[1]] += 1
        elif len(cells := line.split()) == 4 and cells[2].isdecimal():  # Malt-TAB
            votes[" "] += 1
    return max("\t ,;|", key=votes.__getitem__)


def _unquoted(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _shows_quoting(lines: Sequence[str]) -> bool:
    """Whether every quote in the rows is CSV's, and some are where only CSV would put them."""
    n_quoted_ids = sum(bool(_QUOTED_ID.match(line)) for line in lines if line[0] == '"')
    if 2 * n_quoted_ids > len(lines):
        return True
    shown = commas_quoted = commas_bare = False
    for line in lines:
        if line.startswith("#") or ('"' not in line and "," not in line):
            continue
        for place, cell in enumerate(line.split("\t")):
            if quoted := _QUOTED_CELL.fullmatch(cell.strip(" ")):
                shown |= place == 0 and (quoted[1].isdecimal() or quoted[1].startswith("#"))
                shown |= '""' in quoted[1]
                commas_quoted |= "," in quoted[1]
            elif '"' in cell:
                return False
            else:
                commas_bare |= "," in cell
    return shown or (commas_quoted and not commas_bare)


def _is_head(cell: str) -> bool:
    return cell.isdecimal() or cell in ("_", "", "-1")


def _has_head(row: Sequence[str], dialect: Dialect) -> bool:
    place = dialect.columns[HEAD]
    return place is not None and _is_head(row[place]) and not row[0].startswith("# ")


def _filled_width(row: Sequence[str]) -> int:
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def _guess_layout(rows: Sequence[Sequence[str]]) -> str | None:
    """Return the format that most rows show, or "short" for a language model's few columns."""
    votes = Counter(filter(None, map(_layout_of_row, rows, [[""], *rows])))
    return max(sorted(votes), key=votes.__getitem__, default=None)


def _layout_of_row(row: Sequence[str], above: Sequence[str]) -> str | None:
    """Tell a layout by the row's width, and by a number where that layout has its HEAD."""
    width, numbered = _filled_width(row), row[0].isdecimal()
    # In Malt-TAB the first cell is the form, which may be a number but does not count up.
    is_counted = numbered and (width > 4 or row[0] == "1" or _follows(row[0], above[0]))
    if is_counted and is_short_row(row[:width]):
        return "short"
    if width == 4 and _is_head(row[2]) and row[2] not in ("_", ""):
        return "malt-tab"
    if not numbered:
        return None
    if width >= 11 and (row[HEAD].isdecimal() or row[UPOS] in ud.TAGS):
        return "conllu"  # with extra columns; CoNLL-2009 has features and a lemma there
    if width >= 11 and all(map(_is_head, heads := row[8:10])):  # CoNLL-2009's HEAD and PHEAD
        return "conll09" if width >= 12 or any(map(str.isdecimal, heads)) else "conllu"
    if width == 7 and (row[5].isdecimal() or row[5:] == ["_", "_"]):
        return "corenlp"
    if len(row) > DEPREL:
        return "conllu"
    return "conllx" if len(row) == 6 else None


def _follows(id: str, previous: str) -> bool:
    return len(id) < 10 and previous == str(int(id) - 1)


def _with_layout(dialect: Dialect, layout: str, rows: Sequence[Sequence[str]]) -> Dialect:
    """Return the dialect with a layout's columns and widths; the rows settle those that vary."""
    if layout in _FIXED_LAYOUTS:
        return _laid_out(dialect, layout, *_FIXED_LAYOUTS[layout])
    numbered = [row for row in rows if row[0].isdecimal()]
    trimmed = (row[: _filled_width(row)] for row in numbered)
    short_rows = [row for row in trimmed if is_short_row(row)]
    if layout == "short" or 2 * len(short_rows) > len(numbered):
        [(width, _)] = Counter(map(len, short_rows)).most_common(1)
        columns = llm.short_columns([row for row in short_rows if len(row) == width])
        return _laid_out(dialect, "conllu" if layout == "short" else layout, columns, width, width)
    widths = Counter(min(len(row), 10) for row in numbered)
    if widths[6] > len(numbered) / 2:
        # CoNLL-X as it is given to a parser.
        return _laid_out(dialect, layout, TEN_COLUMNS[:HEAD], 6, 6)
    if widths[8] > max(widths[9], widths[10]) and dialect.separator == " ":
        return _laid_out(dialect, layout, TEN_COLUMNS[:DEPS], 8, 8)
    # Short rows are a layout where they are common, and damage where they are rare.
    short = widths[8] + widths[9] > len(numbered) / 3
    return _laid_out(dialect, layout, TEN_COLUMNS, 8 if short else 10, 10)


def with_tag_set(dialect: Dialect, tags: Sequence[str]) -> Dialect:
    """Note whether the file's first tags are UD's."""
    ud_tags, columns = _mostly(tags, ud.TAGS), dialect.columns
    if dialect.format in _FIXED_LAYOUTS:
        # These have one tag. Unless it is UD's, it is both UPOS and XPOS, as in CoNLL-X.
        columns = (*columns[:XPOS], None if ud_tags else columns[UPOS], *columns[FEATS:])
    return replace(dialect, ud_tags=ud_tags, columns=columns)


def _mostly(cells: Sequence[str], known: frozenset[str]) -> bool:
    return sum(cell not in known for cell in cells) <= ud.FOREIGN_SHARE * len(cells)


def _laid_out(
    dialect: Dialect, format: str, columns: Places, least: int, most: int | None
) -> Dialect:
    columns += (None,) * (10 - len(columns))
    return replace(dialect, format=format, columns=columns, min_width=least, max_width=most)


def _declared_names(declared: re.Match[str]) -> list[str]:
    return declared[1].rstrip(",; \t").upper().split()


def _declared_layout(dialect: Dialect, declared: re.Match[str] | None, name: str) -> Dialect:
    names = _declared_names(declared) if declared else []
    if "FORM" not in names:
        hint = "Start the file with a line like `# global.columns = ID FORM HEAD DEPREL`."
        raise DepaggError("no `# global.columns` line names a FORM column", hint, name, 1)
    columns = tuple(names.index(column) if column in names else None for column in COLUMN_NAMES)
    extra = tuple((name, at) for at, name in enumerate(names) if name not in COLUMN_NAMES)
    return _laid_out(replace(dialect, extra=extra), "conllu-plus", columns, len(names), len(names))


def _with_scheme(
    dialect: Dialect, rows: Sequence[Sequence[str]], ud_comments: bool, format: str | None
) -> Dialect:
    """Note whether the tags are UD's, and tell CoNLL-X from CoNLL-U unless `format` is given."""

    def filled(column: int) -> list[str]:
        place = dialect.columns[column]
        cells = [row[place] for row in rows if place is not None and place < len(row)]
        return [cell for cell in cells if cell not in ("_", "")]

    dialect = with_tag_set(dialect, filled(UPOS))
    if dialect.format != "conllu" or format is not None:
        return dialect
    relation = {label: ud.base_relation(label) for label in set(filled(DEPREL))}
    labels = [relation[label] for label in filled(DEPREL)]
    ud_content = dialect.ud_tags and _mostly(labels, ud.RELATIONS | ud.VERSION_1_RELATIONS)
    if rows and all(len(row) in (7, 8) for row in rows):  # too few columns for CoNLL-U
        ud_content = False
    has_ranges = any("-" in cell for cell in filled(ID))
    has_misc = any("=" in cell for cell in filled(MISC))
    numeric_phead = any(cell.isdecimal() for cell in filled(DEPS))  # CoNLL-X has PHEAD there.
    conllu = not numeric_phead and (ud_content or ud_comments or has_ranges or has_misc)
    return dialect if conllu else replace(dialect, format="conllx", may_be_conllu=not numeric_phead)
