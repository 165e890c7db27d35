"""Rewrite any dialect as tidy ten-column text, line by line, or say exactly what is wrong."""

import re
from collections import Counter
from collections.abc import Sequence

from depagg.conll.column import COLUMN_NAMES, DEPREL, FORM, HEAD, ID
from depagg.conll.comments import STANDARD_KEYS, comment_key
from depagg.conll.conll09 import refuse_late_head, shifted_lines
from depagg.conll.dialects import BOM, GLOBAL_COLUMNS, TEN_COLUMNS, Dialect, split_on_spaces
from depagg.conll.llm import RULE, is_header, is_heading, is_relation, loose_word
from depagg.conll.rows import NO_HEAD_CELLS, SKIP_HINT, SKIP_LINE_HINT, RangeRow, SentenceRows
from depagg.errors import DepaggError, count, quote
from depagg.limits import MAX_LINE_BYTES, MAX_SENTENCE_WORDS
from depagg.ud.labels import base_relation

# Spreadsheets write whole numbers as 3.0, and editors turn a hyphen into a dash.
_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0+)?")
_RANGE = re.compile(r"([0-9]{1,9}) ?[-‐‑–—] ?([0-9]{1,9})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(
    "([0-9]{{1,2}})-({0})|({0})-([0-9]{{1,2}})".format("|".join(_MONTHS)), re.I | re.A
)
_EMPTY_NODE = re.compile(r"([0-9]{1,9})\.[0-9]{1,9}")
_WORD_START = re.compile(r" *([0-9]{1,9})[\t ]+([^\t ]+)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(doc|par)\b")

# Stands for a line that was joined to the one above, so that later lines keep their numbers.
_JOINED = "\0"
_DOS_END_OF_FILE = "\x1a"

# A row whose form, and perhaps lemma, is whitespace with tabs or line breaks in it.
_WHITESPACE_ROW = re.compile(r"^([0-9]{1,9})\t((?=\s)\s{0,2000})\t([^\s].*)", re.MULTILINE)
_TEXT_COMMENT = re.compile(r"#\s*((?:text|translit)\w*)\s*=")
_ROW_LIKE = re.compile(r"\s*[0-9][-.0-9]*\s.*(\t.*\t|\s_(\s|$))")
_TEXT_MATCH_PERCENT = 80
_COMPARED_CHARS = 60
_MAX_RANGE_WORDS = 99


def _undated(cell: str) -> str:
    """Return the range 2-3 for a spreadsheet's 3-Feb, 02-Mar or Feb-03; other cells as they are."""
    if cell.isdecimal() or not (date := _DATE.fullmatch(cell)):
        return cell
    month, day = _MONTHS.index((date[2] or date[3]).lower()) + 1, int(date[1] or date[4])
    return f"{min(month, day)}-{max(month, day)}"


def _is_whole_tree(arcs: Sequence[Sequence[str]]) -> bool:
    """Whether words, given as ID, HEAD and DEPREL, have a root and no head outside themselves."""
    known = {id for id, _, _ in arcs} | {"0", *NO_HEAD_CELLS}
    has_root = any(head == "0" or (head, base_relation(x)) == (id, "root") for id, head, x in arcs)
    return has_root and all(head in known for _, head, _ in arcs)


class Repairer:
    """Gives tidy text, the line of each sentence and word, and a count of the repairs."""

    def __init__(self, name: str, dialect: Dialect, skip_invalid: bool) -> None:
        self.name, self.dialect, self.skip_invalid = name, dialect, skip_invalid
        self.sentence_lines: list[int] = []
        self.word_lines: list[int] = []
        self.repairs: Counter[str] = Counter()
        self._tidy: list[str] = []
        self._sentence = SentenceRows()
        # Comments wait here until the next row shows which sentence they belong to.
        self._comments: list[tuple[int, str]] = []
        self._after_gap = False  # a blank line, or the like, has come since the last row
        self._running_ids = dialect.running_ids
        # The lines that were joined to the sentence's `# text`, and why each is not a row.
        self._continuations: list[tuple[int, str, str]] = []
        self._marks: dict[str, str] = {}  # newdoc and newpar, from sentences of whitespace alone
        self._lines: list[str] = []
        self._first_line = 1
        self._shifted: set[int] = set()  # places in `_lines`

    def repair(self, data: bytes, first_line: int) -> bytes:
        text = data.decode()
        if self.dialect.columns[:2] == (ID, FORM) and self.dialect.separator == "\t":
            text = _with_whitespace_rows_joined(text, self.dialect.max_width or 0)
        self._lines, self._first_line = text.split("\n"), first_line
        if self.dialect.format == "conll09":
            self._shifted = shifted_lines(self._lines, self.dialect)
        for number, line in enumerate(self._lines, first_line):
            if line != _JOINED:
                self._take_line(line.lstrip(BOM), number)
        self._take_gap()
        self._finish_sentence()
        return "".join(self._tidy).encode()

    def _take_line(self, line: str, number: int) -> None:
        """Take a line as a gap, header, comment or row. Here and below, `number` is the line's."""
        cells = self.dialect.split(line) if line.strip() else []
        is_markdown = self.dialect.is_markdown
        is_blank = not any(cells) or line.strip() == _DOS_END_OF_FILE
        if is_blank or (is_markdown and RULE.fullmatch(line)):
            self._take_gap()
        elif is_header(cells) and not line.startswith("# "):
            self.repairs["header"] += not is_markdown
        elif cells[0].startswith("#") and not self._is_row_without_id(cells):
            if is_markdown and is_heading(line.strip()):
                self._after_gap |= self.dialect.columns[ID] is None
            else:
                self._take_comment(line, cells, number)
        else:
            if self.skip_invalid and len(cells) == 1:
                cells = split_on_spaces(line, self.dialect.min_width) or cells
            problem = self._take_row(cells, number)
            if problem and self.dialect.skip_invalid and self._take_other_layout(cells, number):
                return
            if problem and not self._take_continuation(line, number, problem):
                self._refuse_extra_columns(cells, problem, number)
                self._refuse(problem, number, SKIP_LINE_HINT)
                self._skip_line(line, number)

    def _take_gap(self) -> None:
        """Note a blank line. A remark between it and a sentence's last row is that sentence's."""
        if self._sentence.words and not self._after_gap and not self._comments_open_sentence():
            self._take_comments()
        self._after_gap = True

    def _comments_open_sentence(self) -> bool:
        return any(comment_key(line) in STANDARD_KEYS for _, line in self._comments)

    def _take_comments(self) -> None:
        self._sentence.comments += [comment for _, comment in self._comments]
        self._comments.clear()

    def _refuse_extra_columns(self, cells: list[str], problem: str, number: int) -> None:
        """Refuse a row that is too long, as the next is: no slip, but the layout of the file."""
        width, most = len(cells), self.dialect.max_width
        if self.skip_invalid or not most or not len(TEN_COLUMNS) <= most < width:
            return
        following = self._lines[number - self._first_line + 1 :][:1]
        if [len(self.dialect.split(line)) for line in following] == [width]:
            names = [*COLUMN_NAMES, *(f"MY:COLUMN{at + 1}" for at in range(10, width))]
            hint = (
                "Remove the extra columns, or name all the columns in the file's first line, "
                f"as in `# global.columns = {' '.join(names)}`."
            )
            raise DepaggError(problem, hint, self.name, number)

    def _take_other_layout(self, cells: list[str], number: int) -> bool:
        """Add a row with other columns than the file's, if its arc is plain to see."""
        if self.dialect.format not in ("conllu", "conllx"):
            return False
        fills_ten = len(cells) == 10 and cells[ID].isdecimal() and cells[HEAD].isdecimal()
        word = cells if fills_ten and is_relation(cells[DEPREL]) else loose_word(cells)
        if not word or not _NUMBER.fullmatch(word[ID]):
            return False
        is_taken = not self._take_word(int(word[ID]), word, number)
        self.repairs["other_layout"] += is_taken
        return is_taken

    def _take_continuation(self, line: str, number: int, problem: str) -> bool:
        """Join a line to the `# text` above it, if it may be the rest of that."""
        start, comment = self._comments[-1] if self._comments else (0, "")
        if not (key := _continued_key(comment, line)) or len(comment) > MAX_LINE_BYTES:
            return False
        self._comments[-1] = start, " ".join([comment.rstrip(), *line.split()])
        self.repairs["broken_comment"] += 1
        if key == "text":
            self._continuations.append((number, line, problem))
        return True

    def _is_row_without_id(self, cells: list[str]) -> bool:
        """Whether a line that starts with `#` is a word's row, where IDs do not come first."""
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
        least, most = dialect.min_width, dialect.max_width or len(cells)
        if len(cells) > most and not any(cells[most:]):
            cells = cells[:most]
        width = len(cells)
        may_be_short_range = 2 <= width < least and dialect.columns[ID] == 0
        if not (least <= width <= most or (may_be_short_range and _RANGE.fullmatch(cells[0]))):
            return self._width_problem(width)
        if number - self._first_line in self._shifted:
            return "this line has a column too many, as when a cell holds a tab"
        if dialect.format == "conll09" and width >= least:
            refuse_late_head(dialect, cells, self.name, number)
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
            late = first == self._sentence.last_id and not self._after_gap
            opens = (first == 1 and not late) or self._runs_on(first, number)
            self._continue_or_open(opens, number)
            self._sentence.ranges.append(RangeRow(first, last, cells, number))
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
        """Add the word with this ID to its sentence, or say what is wrong with it."""
        if cells[HEAD] not in NO_HEAD_CELLS:
            head = _NUMBER.fullmatch(cells[HEAD])
            if not head:
                return f"HEAD is {quote(cells[HEAD])}, not a number"
            cells[HEAD] = str(int(head[1]))
        cells[ID] = str(word)
        restarts = self._after_gap and word <= self._sentence.last_id
        self._continue_or_open(word == 1 or self._runs_on(word, number) or restarts, number)
        self._sentence.words.append(cells)
        self._sentence.word_lines.append(number)
        if len(self._sentence.words) > MAX_SENTENCE_WORDS:
            cause = f"this sentence is longer than the limit of {MAX_SENTENCE_WORDS:,} words"
            hint = "Have the parser split the text into sentences."
            raise DepaggError(cause, hint, self.name, self._sentence.line)
        return None

    def _runs_on(self, id: int, number: int) -> bool:
        """Whether a row starts a sentence although its ID is not 1. Once one does, IDs run on."""
        words = self._sentence.words
        if not self._after_gap or not words:
            return False
        follows = id == self._sentence.last_id + 1
        # One sentence that starts past 1 may have lost its first rows; two in a row have not.
        both_start_late = min(id, int(words[0][ID])) > 2
        if not self._running_ids and (follows or both_start_late) and not self._sentence.has_gap:
            so_far = [(word[ID], word[HEAD], word[DEPREL]) for word in words]
            following = self._arcs_from(number)
            are_trees = _is_whole_tree(following) and _is_whole_tree(so_far)
            are_apart = are_trees or self._comments_open_sentence()
            self._running_ids = are_apart and len(words) + len(following) > 2
        return self._running_ids

    def _arcs_from(self, number: int) -> list[list[str]]:
        """The ID, HEAD and DEPREL of the rows from this line to the next blank one."""
        arcs, places = [], [self.dialect.columns[column] for column in (ID, HEAD, DEPREL)]
        for at in range(number - self._first_line, len(self._lines)):
            if not any(cells := self.dialect.split(self._lines[at])):
                break
            if len(cells) >= self.dialect.min_width:
                arcs.append(["_" if place is None else cells[place] for place in places])
        return arcs

    def _continue_or_open(self, opens: bool, number: int) -> None:
        """Before a row is added: finish the sentence if the row `opens` one, and take comments."""
        if self._sentence.words and opens:
            self.repairs["missing_blank"] += not self._after_gap
            self._finish_sentence()
        elif self._sentence.words and self._after_gap:
            self.repairs["inner_blank"] += 1
            self._sentence.has_gap = True
        self._after_gap = False
        if not self._sentence.line:
            self._sentence.line = self._comments[0][0] if self._comments else number
        if self._comments:
            self._take_comments()

    def _skip_line(self, line: str, number: int) -> None:
        """Keep the word of a damaged row without its arc; any other line separates sentences."""
        self.repairs["invalid_line"] += 1
        row = _WORD_START.match(line) if self.dialect.columns[:2] == (ID, FORM) else None
        expected = row and int(row[1]) in (1, self._sentence.last_id + 1)
        if row and ("\t" in line or (expected and "_" in line)):
            cells = line.split("\t")
            form = cells[FORM].strip(" ") if cells[ID].strip(" ") == row[1] and cells[1:] else ""
            self._take_word(int(row[1]), [row[1], form or row[2], *["_"] * 8], number)
            self.repairs["no_head"] -= 1  # `scan` will count it, and it is reported already.
        elif self.dialect.columns[ID] is None and "\t" in line:
            self._take_row(["_"] * self.dialect.min_width, number)
        else:
            self._after_gap = True

    def _refuse(self, cause: str, number: int, hint: str = SKIP_HINT) -> None:
        if not self.skip_invalid:
            hint = "Fix the line." if self.dialect.is_gold else hint
            raise DepaggError(cause, hint, self.name, number)

    def _finish_sentence(self) -> None:
        sentence, self._sentence = self._sentence, SentenceRows()
        if not sentence.words:
            if sentence.ranges:
                self._refuse("this range has no words after it", sentence.ranges[0].line)
            return
        while self._continuations and self._continuations[0][0] < sentence.word_lines[-1]:
            number, line, problem = self._continuations.pop(0)
            if not _is_in_sentence(line, sentence):
                self._refuse(problem, number, SKIP_LINE_HINT)
        rows = sentence.tidy_rows(self._running_ids, self.repairs, self._refuse)
        comments = sentence.comments
        if self._marks or not rows:
            own = {mark[1]: line for line in comments if (mark := _NEW_PARAGRAPH.match(line))}
            carried = {key: line for key, line in self._marks.items() if key not in own}
            comments = [*carried.values(), *comments]
            self._marks = {} if rows else carried | own
        if not rows:
            return
        self.sentence_lines.append(sentence.line)
        self.word_lines += sentence.word_lines
        self._tidy.append("\n".join([*comments, *map("\t".join, rows)]) + "\n\n")


def _with_whitespace_rows_joined(text: str, width: int) -> str:
    """Put each whitespace token's row on one line, with a no-break space for its form."""

    def on_one_line(row: re.Match[str]) -> str:
        id, space, rest = row.groups()
        missing = width - 2 - len(rest.rstrip("\t").split("\t"))
        # `missing` is 1 if the lemma is whitespace too, and so a part of `space`.
        if missing not in (0, 1) or ("\n" not in space and space.count("\t") <= missing):
            return row[0]
        cells = [id, "\xa0", *"_" * missing, rest]
        return "\t".join(cells) + f"\n{_JOINED}" * space.count("\n")

    return _WHITESPACE_ROW.sub(on_one_line, text)


def _continued_key(comment: str, line: str) -> str | None:
    """The key of a comment such as `# text`, if a line that is no row may be the rest of it."""
    found = _TEXT_COMMENT.match(comment)
    is_apart = _ROW_LIKE.match(line) or line.startswith("```")
    return found[1] if found and not is_apart else None


def _is_in_sentence(line: str, sentence: SentenceRows) -> bool:
    """Return whether the sentence's tokens spell out a line that was joined to its `# text`."""
    from rapidfuzz.fuzz import partial_ratio

    tokens = [(first, cells[FORM]) for first, _, cells, _ in sentence.ranges]
    spans = (range(first, last + 1)[:_MAX_RANGE_WORDS] for first, last, *_ in sentence.ranges)
    inside = {id for span in spans for id in span}
    tokens += [(int(w[ID]), w[FORM]) for w in sentence.words if int(w[ID]) not in inside]
    text = "".join("".join(form for _, form in sorted(tokens)).split()).casefold()
    opening = "".join(line.split()).casefold()[:_COMPARED_CHARS]
    return partial_ratio(opening, text) >= _TEXT_MATCH_PERCENT
