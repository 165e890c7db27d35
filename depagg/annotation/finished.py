"""Join people's files into their finished sentences, without any parse."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.annotation.combine import settle
from depagg.annotation.layering import with_own_lines
from depagg.annotation.locate import annotation_of
from depagg.annotation.marks import is_comment_mark, without_marks
from depagg.annotation.read import read_corrections
from depagg.annotation.search import sought_sentences
from depagg.annotation.slips import Conventions, mended, refuse_all, slip_warnings, wrong_roots
from depagg.annotation.versions import Version, in_turns
from depagg.conll.column import DEPREL, MISC, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.options import Input


class Finished(NamedTuple):
    table: Table  # the sentences whose every arc is checked; `line` is each one's in its file
    files: Column  # (S,)
    unfinished: list[str]  # the file and line of each other sentence
    warnings: list[str]


def read_finished(given: Sequence[Input], encoding: str | None = None) -> Finished | None:
    """Combine files as --corrections does, with only what they hold; None if there are none.

    With no text to place them in, versions are told by having the same characters and `sent_id`.
    """
    tables, warnings = read_corrections(given, encoding)
    starts: dict[tuple[str, str | None, int], int] = {}
    versions, size = [], 0
    for file, turn in in_turns(tables):
        conventions = Conventions.of_file(file.written)
        table, slips = mended(file.written, conventions)
        refuse_all(wrong_roots(table, conventions, one_root=True))
        warnings += slip_warnings(slips)
        uses = Counter[tuple[str, str | None]]()  # A file's own repeats are different sentences.
        for sentence in sought_sentences(table):
            name = sentence.chars, sentence.sent_id
            uses[name] += 1
            start = starts.setdefault((*name, uses[name]), size)
            size = max(size, start + len(sentence.chars))
            versions.append(Version(start, sentence, file, turn))
    joints, on_clashes = settle(versions, one_root=True)
    if not (annotation := annotation_of(joints, merged_ids={})):
        return None

    table, files = annotation.table, annotation.sentence_file
    kept = ~table.comments.array(is_comment_mark)
    table = table.with_columns({MISC: table.columns[MISC].map(without_marks)})
    table = replace(
        table, comments=table.comments[kept], comment_sentence=table.comment_sentence[kept]
    )
    numbers, text = np.arange(table.n_sentences), "".join(annotation.chars)
    table = with_own_lines(table, numbers, annotation, text, misc_is_voted=False)
    is_checked = (table.head != NO_HEAD) & ~table.columns[DEPREL].blank
    is_whole = np.logical_and.reduceat(is_checked, table.sentences[:-1])
    unfinished = [f"{files[at]}:{table.line[at]}" for at in numbers[~is_whole]]
    return Finished(
        table.take(numbers[is_whole]), files[is_whole], unfinished, warnings + on_clashes
    )
