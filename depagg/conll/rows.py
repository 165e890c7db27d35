"""One sentence's rows as they were found: check their numbers, and drop tokens of whitespace.

spaCy and GiNZA make such tokens of line breaks and extra spaces.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from depagg.conll.column import DEPREL, DEPS, FORM, HEAD, ID, LEMMA, MISC, UPOS, XPOS
from depagg.conll.spacing import NO_SPACE
from depagg.errors import count
from depagg.ud.labels import base_relation

NO_HEAD_CELLS = ("_", "", "-1")
SKIP_HINT = "Fix the line, or pass --skip-invalid to let this parser abstain on the sentence."
SKIP_LINE_HINT = "Fix the line, or pass --skip-invalid to let this parser abstain there."

# Takes a cause, a line and a hint. It returns if faults are to be skipped.
Refuse = Callable[[str, int, str], None]

Row = list[str]

WHITESPACE_TAGS = ("SPACE", "_SP")
# What writers put in place of whitespace, which a row cannot hold.
_STAND_IN = re.compile(r"(_|\\[nrts]|\s)*")
_DEPS_HEAD = re.compile(r"(?<![^|])[0-9]+")


class RangeRow(NamedTuple):
    first: int
    last: int
    cells: Row
    line: int


@dataclass
class SentenceRows:
    line: int = 0
    comments: list[str] = field(default_factory=list)
    words: list[Row] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)
    ranges: list[RangeRow] = field(default_factory=list)
    empty_nodes: dict[int, list[Row]] = field(default_factory=dict)  # by the word they follow
    has_gap: bool = False  # a blank line inside it

    @property
    def last_id(self) -> int:
        return int(self.words[-1][ID]) if self.words else 0

    def tidy_rows(self, running_ids: bool, repairs: Counter[str], refuse: Refuse) -> list[Row]:
        """Return the rows numbered from 1, and drop whitespace from them and from `word_lines`."""
        offset = max(int(self.words[0][ID]) - 1, 0) if running_ids else 0
        self._check_numbers(offset, repairs, refuse)
        range_at = self._checked_ranges(offset, repairs, refuse)
        rows, spaces, covered = self._empty_nodes_after(0, offset), set(), 0
        for word, cells in enumerate(self.words, 1):
            if word in range_at:
                covered, token = range_at[word]
                rows.append(token)
            if word > covered and is_whitespace(cells):
                spaces.add(cells[ID])
            cells[FORM] = cells[FORM] or "_"
            rows.append(cells)
            if self.empty_nodes:
                rows += self._empty_nodes_after(word, offset)
        if not spaces:
            return rows
        repairs["whitespace_token"] += len(spaces)
        self.word_lines = [n for at, n in enumerate(self.word_lines, 1) if str(at) not in spaces]
        self.comments = [
            " ".join(line.split()) if line.startswith("# text") else line for line in self.comments
        ]
        return without_words(rows, spaces)

    def _empty_nodes_after(self, word: int, offset: int) -> list[Row]:
        nodes = list(self.empty_nodes.get(word + offset, []))
        for node in nodes if offset else ():
            node[ID] = f"{word}.{node[ID].partition('.')[2]}"
        return nodes

    def _check_numbers(self, offset: int, repairs: Counter[str], refuse: Refuse) -> None:
        """Refuse bad IDs and heads, then renumber from 1. An unsound sentence loses its arcs."""
        words = self.words
        new_id = {"0": "0"} | {cells[ID]: str(word) for word, cells in enumerate(words, 1)}
        sound = len(new_id) == len(words) + 1  # No ID is repeated.
        skips = False
        for word, (cells, line) in enumerate(zip(words, self.word_lines, strict=True), offset + 1):
            if cells[ID] != str(word):
                refuse(f"ID is {cells[ID]}, but {word} should come next", line, SKIP_HINT)
                skips = True
        highest = max(int(cells[ID]) for cells in words)
        for cells, line in zip(words, self.word_lines, strict=True):
            head = 0 if cells[HEAD] in NO_HEAD_CELLS else int(cells[HEAD])
            if head > highest or 0 < head <= offset:
                size = f"IDs {offset + 1} to {highest}" if offset else count(len(words), "word")
                refuse(f"HEAD is {head}, but this sentence has {size}", line, SKIP_HINT)
                sound = False
        if sound and not skips and not offset:
            return
        repairs["invalid_sentence" if not sound else "renumbered" if skips else "running_ids"] += 1
        for word, cells in enumerate(words, 1):
            had_head = cells[HEAD] not in NO_HEAD_CELLS
            cells[ID], cells[HEAD] = str(word), new_id.get(cells[HEAD], "_") if sound else "_"
            if cells[HEAD] == "_" and (had_head or not sound):
                cells[DEPREL] = "_"
                repairs["no_head"] -= had_head  # `scan` will count it, and it is reported already.
        if skips:
            self.ranges.clear()
            self.empty_nodes.clear()
        else:
            new_id[str(offset)] = "0"  # for an empty node before the first word
            for row in *words, *(node for nodes in self.empty_nodes.values() for node in nodes):
                renumber_deps(row, new_id)

    def _checked_ranges(
        self, offset: int, repairs: Counter[str], refuse: Refuse
    ) -> dict[int, tuple[int, Row]]:
        """Each range's last word and its row, by its first word."""
        range_at: dict[int, tuple[int, Row]] = {}
        covered = 0
        for low, high, cells, line in sorted(self.ranges, key=lambda x: (x.first, x.last)):
            first, last = low - offset, high - offset
            if first == last and 1 <= first <= len(self.words):
                repairs["one_word_range"] += 1
                self.words[first - 1][FORM] = cells[FORM]
            elif covered < first < last <= len(self.words):
                cells[ID] = f"{first}-{last}"
                range_at[first], covered = (last, cells), last
            else:
                fault = "overlaps another" if 0 < first <= covered else "does not fit the sentence"
                refuse(f"the range {low}-{high} {fault}", line, SKIP_LINE_HINT)
                repairs["invalid_line"] += 1
        return range_at


def is_whitespace(word: Row) -> bool:
    is_tagged_so = word[UPOS] in WHITESPACE_TAGS or word[XPOS] in WHITESPACE_TAGS
    if is_tagged_so and _STAND_IN.fullmatch(word[FORM]):
        return True
    # Reading a row strips the spaces round a cell. Some writers leave every `_` cell empty.
    return word[FORM].isspace() or (not word[FORM] and all(word[LEMMA + 1 :]))


def without_words(rows: Sequence[Row], dropped: Collection[str]) -> list[Row]:
    """A sentence's rows, less the words with these IDs. Their dependents move up the tree."""
    words = {row[ID]: row for row in rows if row[ID].isdecimal()}
    if all(id in dropped for id in words):
        return []
    _reattach(words, dropped)
    numbers, number, token, range_end = {}, 0, None, 0
    for row in rows:
        if "-" in row[ID]:
            token, range_end = row, int(row[ID].partition("-")[2])
        elif row[ID] in words:
            if row[ID] not in dropped:
                number += 1
                token = token if int(row[ID]) <= range_end else row
            elif token:  # The dropped word was a space after this token.
                entries = [each for each in token[MISC].split("|") if each != NO_SPACE]
                token[MISC] = "|".join(entries) or "_"
            numbers[row[ID]] = str(number)
    rows = [row for row in rows if row[ID] not in dropped]
    for row in rows:
        if any(head in dropped for head in _DEPS_HEAD.findall(row[DEPS])):
            row[DEPS] = "_" if row[HEAD] == "_" else f"{row[HEAD]}:{row[DEPREL]}"
        row[ID] = re.sub(r"(?<![.0-9])[0-9]+", lambda id: numbers.get(id[0], id[0]), row[ID])
        row[HEAD] = numbers.get(row[HEAD], row[HEAD])
        renumber_deps(row, numbers)
    return rows


def _reattach(words: Mapping[str, Row], dropped: Collection[str]) -> None:
    """Give the dropped words' dependents other heads. One of them takes a dropped root's place."""
    heads = {id: _head_of(word) for id, word in words.items()}
    orphans = []
    for id, word in words.items():
        if id not in dropped and heads[id] in dropped:
            word[HEAD] = _kept_ancestor(id, heads, dropped)
            if word[HEAD] == "0":
                orphans.append(word)
    if orphans:
        root = min(orphans, key=lambda word: word[DEPREL].lower() == "punct")
        for word in orphans:
            word[HEAD] = root[ID]
        labels = (words[id][DEPREL] for id in words if id in dropped and heads[id] == "0")
        root[HEAD], root[DEPREL] = "0", next(labels)


def renumber_deps(row: Row, numbers: Mapping[str, str]) -> None:
    if row[DEPS] != "_":
        row[DEPS] = _DEPS_HEAD.sub(lambda head: numbers.get(head[0], head[0]), row[DEPS])


def _head_of(word: Row) -> str:
    if word[HEAD] != word[ID]:
        return word[HEAD]
    return "0" if base_relation(word[DEPREL]) == "root" else "_"


def _kept_ancestor(id: str, heads: dict[str, str], dropped: Collection[str]) -> str:
    """Return the nearest ancestor that stays: an ID, "0", or "_" past a cycle or a lost head."""
    passed, head = set(), heads[id]
    while head in dropped and head not in passed:
        passed.add(head)
        head = heads[head]
    head = "_" if head in passed else head
    if head != "0":  # Shorten later walks, but let a dropped root stay the only one with HEAD 0.
        heads.update(dict.fromkeys(passed, head))
    return head
