"""Find what UD would refuse in a release, and name each fault by its line in a person's file."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from depagg.annotation.finished import Finished
from depagg.arrays import Ints
from depagg.conll.table import Table
from depagg.errors import first_few
from depagg.ud import validator
from depagg.ud.rules import CodedWords, find_faults


@dataclass(frozen=True)
class Fault:
    """A rule of UD that is broken, at a line of a person's own file."""

    file: str
    line: int
    rule: str
    message: str


class Verdict(NamedTuple):
    by_validator: bool
    faults: list[Fault]
    unregistered: dict[str, int]  # each list that the language lacks, and its uses
    warnings: list[str]


def by_validator(
    work: Finished, files: Mapping[str, bytes], members: Mapping[str, Ints], language: str
) -> Verdict:
    """Validate each set's text. `members` are the numbers of its sentences in the work."""
    incidents = validator.validate(files, language)
    places = {x: _own_lines(work, files[x], members[x]) for x in {each.file for each in incidents}}
    faults, unregistered, doubts = list[Fault](), Counter[str](), dict[str, list[Fault]]()
    for each in incidents:
        own = places[each.file]
        fault = Fault(*own[min(each.line, len(own)) - 1], each.rule, each.message)
        if each.missing_list:
            unregistered[each.missing_list] += 1
        else:
            (doubts.setdefault(each.rule, []) if each.is_warning else faults).append(fault)
    warnings = [
        f"{first.file}:{first.line}: UD's validator warns: {first.message}"
        + (f" (also at {first_few([f'{x.file}:{x.line}' for x in rest])})" if rest else "")
        for first, *rest in doubts.values()
    ]
    return Verdict(True, faults, dict(unregistered), warnings)


def _own_lines(work: Finished, text: bytes, sentences: Ints) -> list[tuple[str, int]]:
    """Return the file and line that each line of a set came from. A comment gets its sentence's."""
    places = []
    for at, lines in zip(sentences.tolist(), text.split(b"\n\n"), strict=False):
        opening, first = (work.file[at], int(work.table.line[at])), work.table.sentences[at]
        for line in [*lines.split(b"\n"), b""]:
            if row := re.match(rb"([1-9][0-9]*)(?:(-)|\.([0-9]+))?", line):
                word = first + int(row[1]) - 1
                below = -1 if row[2] else int(row[3] or 0)  # a range line, or an empty node
                places.append((work.word_file[word], int(work.word_line[word]) + below))
            else:
                places.append(opening)
    return places


def by_universal_rules(work: Finished, table: Table) -> Verdict:
    """Check the tags and arcs of `table`, which has the sentences as they are released."""
    words = CodedWords.of(table)
    faults = [
        Fault(work.word_file[x.word], int(work.word_line[x.word]), x.rule.title, words.describe(x))
        for x in find_faults(words)
        if work.is_whole[table.word_sentence[x.word]]
    ]
    return Verdict(False, faults, {}, [])
