"""Rewrite any dialect as tidy ten-column text, line by line, or say exactly what is wrong."""

import re
from collections import Counter
from dataclasses import dataclass, field

from depagg.conll.dialects import BOM, GLOBAL_COLUMNS, TEN_COLUMNS, Dialect, split_on_spaces
from depagg.conll.parse import DEPREL, FORM, HEAD, ID
from depagg.errors import DepaggError, count, quote
from depagg.limits import MAX_SENTENCE_WORDS

# Spreadsheets write whole numbers as 3.0, and editors turn a hyphen into a dash.
_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0+)?")
_RANGE = re.compile(r"([0-9]{1,9}) ?[-‐‑–—] ?([0-9]{1,9})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(
    "([0-9]{{1,2}})-({0})|({0})-([0-9]{{1,2}})".format("|".join(_MONTHS)), re.I | re.A
)
_EMPTY_NODE = re.compile(r"([0-9]{1,9})\.[0-9]{1,9}")
_WORD_START = re.compile(r" *([0-9]{1,9})[\t ]+([^\t ]+)")
_NO_HEAD = ("_", "", "-1")
_SKIP_HINT = "Fix the line, or pass --skip-invalid to let this parser abstain on the sentence."
_SKIP_LINE_HINT = "Fix the line, or pass --skip-invalid to let this parser abstain there."


def _undated(cell: str) -> str:
    """A spreadsheet takes the range 2-3 for a date, and writes 3-Feb, 02-Mar or Feb-03."""
    if cell.isdecimal() or not (date := _DATE.fullmatch(cell)):
        return cell
    month, day = _MONTHS.index((date[2] or date[3]).lower()) + 1, int(date[1] or date[4])
    return f"{min(month, day)}-{max(month, day)}"


@dataclass
class _Sentence:
    line: int = 0
    comments: list[str] = field(default_factory=list)
    words: list[list[str]] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)
    ranges: list[tuple[int, int, list[str], int]] = field(default_factory=list)
    empty_nodes: dict[int, list[list[str]]] = field(default_factory=dict)


class Repairer:
    """Takes lines, and gives `text`, each sentence's first line and a count of the repairs."""

    def __init__(self, name: str, dialect: Dialect, skip_invalid: bool) -> None:
        self.name, self.dialect, self.skip_invalid = name, dialect, skip_invalid
        self.sentence_lines: list[int] = []
        self.repairs: Counter[str] = Counter()
        self._tidy: list[str] = []
        self._sentence = _Sentence()
        # Comments wait here until the next row shows which sentence they belong to.
        self._comments: list[tuple[int, str]] = []
        self._after_gap = False

    def repair(self, data: bytes, first_line: int) -> bytes:
        for number, line in enumerate(data.decode().split("\n"), first_line):
            self._take_line(line.lstrip(BOM), number)
        self._finish_sentence()
        return "".join(self._tidy).encode()

    def _take_line(self, line: str, number: int) -> None:
        cells = self.dialect.split(line) if line.strip() else []
        if not any(cells) or line.strip() == "\x1a":
            self._after_gap = True
        elif cells[0].startswith("#") and not self._is_row_without_id(cells):
            self._take_comment(line, cells, number)
        elif cells[0].lower() == "id" and cells[1:2] in (["FORM"], ["form"], ["Form"]):
            self.repairs["header"] += 1
        else:
            if self.skip_invalid and len(cells) == 1:
                cells = split_on_spaces(line, self.dialect.min_width) or cells
            problem = self._take_row(cells, number)
            if problem:
                self._refuse(problem, number, _SKIP_LINE_HINT)
                self._skip_line(line, number)

    def _is_row_without_id(self, cells: list[str]) -> bool:
        id_place, head_place = self.dialect.columns[ID], self.dialect.columns[HEAD]
        if id_place == 0 or head_place is None or len(cells) < self.dialect.min_width:
            return False
        return cells[head_place].isdecimal() or cells[head_place] in ("_", "-1")

    def _take_comment(self, line: str, cells: list[str], number: int) -> None:
        separator = self.dialect.separator
        if line.lstrip(" ").startswith('"'):
            line = separator.join(cells).rstrip(separator)
        elif separator in ",;":
            line = line.rstrip(separator)
        if not (self.dialect.format == "conllu-plus" and GLOBAL_COLUMNS.match(line)):
            self._comments.append((number, line.lstrip(" \t").rstrip("\t")))

    def _take_row(self, cells: list[str], number: int) -> str | None:
        """Add a row to its sentence, or say what is wrong with it."""
        dialect = self.dialect
        width = len(cells)
        if width > (dialect.max_width or width) and not any(cells[dialect.max_width :]):
            cells, width = cells[: dialect.max_width], dialect.max_width or width
        short_range = width >= 2 and dialect.columns[ID] == 0 and width < dialect.min_width
        if not dialect.min_width <= width <= (dialect.max_width or width) and not (
            short_range and _RANGE.fullmatch(cells[0])
        ):
            return self._width_problem(width)
        if width != 10 or dialect.columns != TEN_COLUMNS:
            cells = ["_" if at is None or at >= width else cells[at] for at in dialect.columns]
        if dialect.columns[ID] is None:
            cells[ID] = "1" if self._after_gap else str(len(self._sentence.words) + 1)
        cells[ID] = _undated(cells[ID])
        if whole := _NUMBER.fullmatch(cells[ID]):
            return self._take_word(int(whole[1]), cells, number)
        if span := _RANGE.fullmatch(cells[ID]):
            first, last = int(span[1]), int(span[2])
            # A range line sometimes comes just after its first word instead of before it.
            late = first == len(self._sentence.words) and not self._after_gap
            self._continue_or_open(first == 1 and not late, number)
            self._sentence.ranges.append((first, last, cells, number))
        elif node := _EMPTY_NODE.fullmatch(cells[ID]):
            self._continue_or_open(int(node[1]) == 0, number)
            self._sentence.empty_nodes.setdefault(int(node[1]), []).append(cells)
        else:
            return f"ID is {quote(cells[ID])}, not a number, a range or an empty node"
        return None

    def _width_problem(self, width: int) -> str:
        expected = self.dialect.max_width or f"at least {self.dialect.min_width}"
        if self.dialect.separator == " ":
            return (
                f"spaces cut this line into {count(width, 'column')}, not {expected}; "
                "rows without tabs are ambiguous if a cell is empty or holds a space"
            )
        between = "tabs" if self.dialect.separator == "\t" else quote(self.dialect.separator)
        return f"this line has {count(width, 'column')}, not {expected}, separated by {between}"

    def _take_word(self, word: int, cells: list[str], number: int) -> str | None:
        if cells[HEAD] not in _NO_HEAD:
            head = _NUMBER.fullmatch(cells[HEAD])
            if not head:
                return f"HEAD is {quote(cells[HEAD])}, not a number"
            cells[HEAD] = str(int(head[1]))
        cells[ID] = str(word)
        words = self._sentence.words
        restarts = self._after_gap and bool(words) and word <= int(words[-1][ID])
        self._continue_or_open(word == 1 or restarts, number)
        self._sentence.words.append(cells)
        self._sentence.word_lines.append(number)
        if len(self._sentence.words) > MAX_SENTENCE_WORDS:
            cause = f"this sentence is longer than the limit of {MAX_SENTENCE_WORDS:,} words"
            hint = "Have the parser split the text into sentences."
            raise DepaggError(cause, hint, self.name, self._sentence.line)
        return None

    def _continue_or_open(self, opens: bool, number: int) -> None:
        if self._sentence.words and opens:
            self.repairs["missing_blank"] += not self._after_gap
            self._finish_sentence()
        elif self._sentence.words and self._after_gap:
            self.repairs["inner_blank"] += 1
        self._after_gap = False
        if not self._sentence.line:
            self._sentence.line = self._comments[0][0] if self._comments else number
        if self._comments:
            self._sentence.comments += [comment for _, comment in self._comments]
            self._comments.clear()

    def _skip_line(self, line: str, number: int) -> None:
        """Keep the word of a damaged row without its arc; any other line separates sentences."""
        self.repairs["invalid_line"] += 1
        row = _WORD_START.match(line) if self.dialect.columns[:2] == (ID, FORM) else None
        expected = row and int(row[1]) in (1, len(self._sentence.words) + 1)
        if row and ("\t" in line or (expected and "_" in line)):
            cells = line.split("\t")
            form = cells[FORM].strip(" ") if cells[ID].strip(" ") == row[1] and cells[1:] else ""
            self._take_word(int(row[1]), [row[1], form or row[2], *["_"] * 8], number)
            self.repairs["no_head"] -= 1
        elif self.dialect.columns[ID] is None and "\t" in line:
            self._take_row(["_"] * self.dialect.min_width, number)
        else:
            self._after_gap = True

    def _refuse(self, cause: str, number: int, hint: str = _SKIP_HINT) -> None:
        if not self.skip_invalid:
            raise DepaggError(cause, hint, self.name, number)

    def _finish_sentence(self) -> None:
        sentence, self._sentence = self._sentence, _Sentence()
        if not sentence.words:
            if sentence.ranges:
                self._refuse("this range has no words after it", sentence.ranges[0][3])
            return
        self._check_numbers(sentence)
        before = self._checked_ranges(sentence)
        rows = list(sentence.empty_nodes.get(0, []))
        for word, cells in enumerate(sentence.words, 1):
            if word in before:
                rows.append(before[word])
            rows.append(cells)
            rows += sentence.empty_nodes.get(word, [])
        self.sentence_lines.append(sentence.line)
        self._tidy.append("\n".join([*sentence.comments, *map("\t".join, rows)]) + "\n\n")

    def _check_numbers(self, sentence: _Sentence) -> None:
        words = sentence.words
        place = {"0": "0"} | {cells[ID]: str(word) for word, cells in enumerate(words, 1)}
        sound = len(place) == len(words) + 1
        renumber = False
        for word, (cells, number) in enumerate(zip(words, sentence.word_lines, strict=True), 1):
            if cells[ID] != str(word):
                self._refuse(f"ID is {cells[ID]}, but {word} should come next", number)
                renumber = True
        highest = max(int(cells[ID]) for cells in words)
        for cells, number in zip(words, sentence.word_lines, strict=True):
            if cells[HEAD] not in _NO_HEAD and int(cells[HEAD]) > highest:
                size = count(len(words), "word")
                self._refuse(f"HEAD is {cells[HEAD]}, but this sentence has {size}", number)
                sound = False
        if sound and not renumber:
            return
        self.repairs["renumbered" if sound else "invalid_sentence"] += 1
        for word, cells in enumerate(words, 1):
            had_head = cells[HEAD] not in _NO_HEAD
            cells[ID], cells[HEAD] = str(word), place.get(cells[HEAD], "_") if sound else "_"
            if cells[HEAD] == "_":
                cells[DEPREL] = "_"
                self.repairs["no_head"] -= had_head
        if renumber:
            sentence.ranges.clear()
            sentence.empty_nodes.clear()

    def _checked_ranges(self, sentence: _Sentence) -> dict[int, list[str]]:
        before: dict[int, list[str]] = {}
        covered = 0
        for first, last, cells, number in sorted(sentence.ranges, key=lambda span: span[:2]):
            if first == last and 1 <= first <= len(sentence.words):
                self.repairs["one_word_range"] += 1
                sentence.words[first - 1][FORM] = cells[FORM]
            elif covered < first < last <= len(sentence.words):
                cells[ID] = f"{first}-{last}"
                before[first], covered = cells, last
            else:
                fault = "overlaps another" if 0 < first <= covered else "does not fit the sentence"
                self._refuse(f"the range {first}-{last} {fault}", number, _SKIP_LINE_HINT)
                self.repairs["invalid_line"] += 1
        return before
