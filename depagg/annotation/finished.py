"""Join people's files into their finished sentences, without any parse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.arrangement import natural_key
from depagg.annotation.combine import Joint, settle
from depagg.annotation.history import comments_of, is_download
from depagg.annotation.layering import with_own_lines
from depagg.annotation.locate import annotation_of
from depagg.annotation.marks import is_comment_mark, without_marks
from depagg.annotation.matching import placed
from depagg.annotation.read import read_corrections
from depagg.annotation.search import sought_sentences
from depagg.annotation.slips import Conventions, mended, refuse_all, slip_warnings, wrong_roots
from depagg.annotation.versions import Version, in_turns
from depagg.arrays import Bools, Ints
from depagg.conll.column import DEPREL, MISC, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.errors import DepaggError
from depagg.options import Input
from depagg.ud.tidy import composed


class Finished(NamedTuple):
    """S sentences of N words. Those that only a download or a review file has come last."""

    table: Table  # `line` is each sentence's in its `file`
    is_whole: Bools  # (S,) every arc is checked
    file: Column  # (S,)
    first_file: list[str]  # (S,) the one whose order the sentence follows
    indexes: list[dict[str, int]]  # (S,) its place in each file that has it
    runs_on: list[bool]  # (S,) that first file is running text, and no download or review file
    word_file: Column  # (N,) where each word's answer is
    word_line: Ints  # (N,)
    warnings: list[str]

    def places(self, sentences: Bools) -> list[str]:
        """Return the file and line of these sentences."""
        return [f"{self.file[at]}:{self.table.line[at]}" for at in np.flatnonzero(sentences)]


def read_finished(given: Sequence[Input], encoding: str | None = None) -> Finished:
    """Combine files as --corrections does, with only what they hold. One sentence must be whole."""
    tables, warnings = read_corrections(given, encoding)
    # Editors differ in how they save accents. A download must stay as it is, for its checksums.
    tables = [x if is_download(x, 0) else composed(x) for x in tables]
    versions = []
    for file, turn in sorted(
        in_turns(tables), key=lambda x: (x[1], natural_key(x[0].written.name))
    ):
        conventions = Conventions.of_file(file.written)
        table, slips = mended(file.written, conventions)
        refuse_all(wrong_roots(table, conventions, one_root=conventions.ud_relations))
        warnings += slip_warnings(slips)
        versions += [Version(0, sentence, file, turn) for sentence in sought_sentences(table)]
    groups, on_repeats = placed(versions)
    first = {version: group[0].sentence for group in groups for version in group}
    try:
        joints, on_clashes = settle(first.keys(), one_root=True)
    except DepaggError as clash:
        hint = "If two are different sentences, give each a `# sent_id` that names its document."
        raise DepaggError(clash.cause, f"{clash.hint}\n  {hint}", clash.file, clash.line) from None
    if not (annotation := annotation_of(joints, merged_ids={})):
        raise _nothing_finished(warnings)

    table = annotation.table.without_comments(annotation.table.comments.array(is_comment_mark))
    table = table.with_columns({MISC: table.columns[MISC].map(without_marks)})
    table = _with_saved_paragraphs(table, joints)
    numbers, text = np.arange(table.n_sentences), "".join(annotation.chars)
    table = with_own_lines(table, numbers, annotation, text, misc_is_voted=False)
    is_checked = (table.head != NO_HEAD) & ~table.columns[DEPREL].blank
    is_whole = np.logical_and.reduceat(is_checked, table.sentences[:-1])
    if not is_whole.any():
        raise _nothing_finished(warnings)
    return Finished(
        table,
        is_whole,
        file=annotation.sentence_file,
        first_file=[first[joint.main].file for joint in joints],
        indexes=[{x.sentence.file: x.sentence.index for x in own.versions} for own in joints],
        runs_on=[first[joint.main].number is None for joint in joints],
        word_file=annotation.file,
        word_line=annotation.line,
        warnings=warnings + on_repeats + on_clashes,
    )


def _with_saved_paragraphs(table: Table, joints: Sequence[Joint]) -> Table:
    """Add the `# newpar` of any download to the sentences that no running text has."""
    lines = {}
    for at, (joint, own) in enumerate(zip(joints, table.comment_values("newpar"), strict=True)):
        if own is None and joint.main.sentence.number is not None:
            for saved in (x.sentence for x in joint.versions if x.is_download):
                if (name := comments_of(saved.table, saved.index).get("newpar")) is not None:
                    lines[at] = f"# newpar id = {name}" if name else "# newpar"
    sentences = np.append(np.array(list(lines), dtype=np.int64), table.comment_sentence)
    return table.with_comments(Column.chain([Column.of(lines.values()), table.comments]), sentences)


def _nothing_finished(warnings: Sequence[str]) -> DepaggError:
    hint = "Give CoNLL-U in which every word of some sentence has a checked HEAD and DEPREL."
    return DepaggError("no sentence is finished", "\n  ".join([*warnings, hint]))
