"""Remove the tokens that spaCy and GiNZA make of line breaks and extra spaces."""

import re
from collections.abc import Collection, Mapping, Sequence

from depagg.conll.parse import DEPREL, DEPS, FORM, HEAD, ID, LEMMA, MISC, UPOS, XPOS, Parse

Row = list[str]

_TAGS = ("SPACE", "_SP")
# What writers put in place of whitespace, which a row cannot hold.
_STAND_IN = re.compile(r"(_|\\[nrts]|\s)*")
_DEPS_HEAD = re.compile(r"(?<![^|])[0-9]+")


def is_whitespace(word: Row) -> bool:
    if (word[UPOS] in _TAGS or word[XPOS] in _TAGS) and _STAND_IN.fullmatch(word[FORM]):
        return True
    # Reading a row strips the spaces round a cell. Some writers leave every `_` cell empty.
    return word[FORM].isspace() or (not word[FORM] and all(word[LEMMA + 1 :]))


def may_hold_whitespace(table: Parse) -> bool:
    """Return False if no form can be whitespace: a quick test, which nearly all text passes."""
    if any(map(str.isspace, table.columns[FORM].vocabulary)):
        return True
    return any(table.columns[column].is_in(*_TAGS).any() for column in (UPOS, XPOS))


def without_words(rows: Sequence[Row], dropped: Collection[str]) -> list[Row]:
    """A sentence's rows, less the words with these IDs. Their dependents move up the tree."""
    words = {row[ID]: row for row in rows if row[ID].isdecimal()}
    kept = [word for word in words.values() if word[ID] not in dropped]
    heads = {id: _head_of(word) for id, word in words.items()}
    orphans = []
    for word in kept:
        if heads[word[ID]] in dropped:
            word[HEAD] = _kept_ancestor(word[ID], heads, dropped)
            orphans += [word] * (word[HEAD] == "0")
    if orphans:
        root = min(orphans, key=lambda word: word[DEPREL].lower() == "punct")
        for word in orphans:
            word[HEAD] = root[ID]
        labels = (words[id][DEPREL] for id in words if id in dropped and heads[id] == "0")
        root[HEAD], root[DEPREL] = "0", next(labels)

    numbers, number, token, inside = {}, 0, None, 0
    for row in rows:
        if "-" in row[ID]:
            token, inside = row, int(row[ID].partition("-")[2])
        elif row[ID] in words:
            if row[ID] not in dropped:
                number += 1
                token = token if int(row[ID]) <= inside else row
            elif token:
                entries = [each for each in token[MISC].split("|") if each != "SpaceAfter=No"]
                token[MISC] = "|".join(entries) or "_"
            numbers[row[ID]] = str(number)
    rows = [row for row in rows if row[ID] not in dropped]
    for row in rows:
        if any(head in dropped for head in _DEPS_HEAD.findall(row[DEPS])):
            row[DEPS] = "_" if row[HEAD] == "_" else f"{row[HEAD]}:{row[DEPREL]}"
        row[ID] = re.sub(r"(?<![.0-9])[0-9]+", lambda id: numbers.get(id[0], id[0]), row[ID])
        row[HEAD] = numbers.get(row[HEAD], row[HEAD])
        renumber_deps(row, numbers)
    return rows if kept else []


def renumber_deps(row: Row, numbers: Mapping[str, str]) -> None:
    if row[DEPS] != "_":
        row[DEPS] = _DEPS_HEAD.sub(lambda head: numbers.get(head[0], head[0]), row[DEPS])


def _head_of(word: Row) -> str:
    if word[HEAD] != word[ID]:
        return word[HEAD]
    return "0" if word[DEPREL].lower() == "root" else "_"


def _kept_ancestor(id: str, heads: dict[str, str], dropped: Collection[str]) -> str:
    path, head = {}, heads[id]
    while head in dropped and head not in path:
        path[head], head = True, heads[head]
    head = "_" if head in path else head
    heads.update(dict.fromkeys(path, head) if head != "0" else {})
    return head
