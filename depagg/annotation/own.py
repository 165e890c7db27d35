"""What people's files hold besides arcs and tags: spelling, comments, MISC, DEPS, extra columns.

`annotation.layering` lays it over the merge's sentences.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.annotation.marks import is_comment_mark, without_marks
from depagg.arrays import Bools, Ints, offsets
from depagg.conll.column import BLANK, DEPS, MISC, Column
from depagg.conll.comments import (
    DOCUMENT_SENT_ID,
    STANDARD_KEYS,
    comment_key,
    comment_keys,
    comment_value,
    values_by_sentence,
)
from depagg.conll.dialects import Dialect
from depagg.conll.spacing import NO_SPACE
from depagg.conll.table import Table

OPENING_KEYS = frozenset({"newdoc", "newpar"})  # A document's first sentence has both.


class Say(NamedTuple):
    """What a version of a sentence decides: each key and column that its file uses anywhere."""

    comment_keys: tuple[str, ...] = ()
    misc_keys: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # the extra ones
    spelling: bool = False


class FileSentence(NamedTuple):
    table: Table
    number: int  # in that table, from 0
    is_download: bool  # a page saved it
    is_mended: bool  # its characters are not the text's


@dataclass(frozen=True, eq=False)
class OwnLines:
    """V versions of S annotated sentences, without depagg's marks or a page's copies."""

    table: Table  # each sentence's versions in turn, the weakest first
    bounds: Ints  # (S + 1,) in versions
    says: Sequence[Say]  # (V,)
    sent_ids: Sequence[str | None]  # (S,) those that people chose, as they are to be written
    copied_ids: Sequence[str | None]  # (S,) those that they left as the merge had them

    @classmethod
    def of(
        cls, sentences: Sequence[Sequence[FileSentence]], merged_ids: Sequence[str]
    ) -> "OwnLines":
        """Gather each sentence's versions, which are given with the weakest first.

        `merged_ids` are those of the merge's sentences that they start in.
        """
        versions = [version for own in sentences for version in own]
        is_download = {x.table: np.zeros(x.table.n_sentences, dtype=bool) for x in versions}
        for version in versions:
            is_download[version.table][version.number] = version.is_download
        files = {table: cleaned(table, saved) for table, saved in is_download.items()}
        sizes = np.array([table.n_sentences for table in files])
        first = dict(zip(files, offsets(sizes).tolist(), strict=False))
        numbers = np.array([first[version.table] + version.number for version in versions])
        table = Table.chain(list(files.values())).take(numbers)

        of_file = {file: say_of(file, own) for file, own in files.items()}
        says = [Say(spelling=x.is_mended) if x.is_download else of_file[x.table] for x in versions]
        bounds = offsets(np.array([len(own) for own in sentences]))
        # Two sentences that were joined may have kept both IDs. The first counts.
        lines, line_sentence = table.comments[::-1], table.comment_sentence[::-1]
        ids = values_by_sentence("sent_id", lines, line_sentence, table.n_sentences)
        written = {file: file.comment_values("sent_id") for file in files}
        saved = [written[x.table][x.number] if x.is_download else None for x in versions]
        sent_ids, copied_ids = [], []
        for (low, high), merged_id in zip(pairwise(bounds), merged_ids, strict=True):
            if not any(ids[low:high]):  # A sentence keeps a download's ID when its text grows.
                ids[low:high] = [
                    x if _of_one_document(x, merged_id) else None for x in saved[low:high]
                ]
            chosen = [each for each in ids[low:high] if each and each != merged_id]
            chosen = [each for each in chosen if not is_copied_id(each, merged_id)] or chosen
            sent_ids.append(chosen[-1] if chosen else None)
            copied_ids.append(merged_id if not chosen and merged_id in ids[low:high] else None)
        return cls(table, bounds, says, sent_ids, copied_ids)

    @property
    def columns(self) -> list[str]:
        """The extra columns that the files of these versions declare."""
        return list(dict.fromkeys(name for say in self.says for name in say.columns))

    def part(self, first: int, stop: int) -> "OwnLines":
        """Return the versions of the sentences `first:stop`."""
        low, high = self.bounds[[first, stop]].tolist()
        table, bounds = self.table.take(np.arange(low, high)), self.bounds[first : stop + 1] - low
        ids = self.sent_ids[first:stop], self.copied_ids[first:stop]
        return OwnLines(table, bounds, self.says[low:high], *ids)

    def keeping_ids(self, merged_ids: Sequence[str], taken: Collection[str]) -> "OwnLines":
        """Count a copied ID as chosen where the merge would now write another, in `merged_ids`.

        That happens when the second half of a split sentence keeps the ID of the whole.
        """
        in_place = {x for x, y in zip(self.copied_ids, merged_ids, strict=True) if x == y}
        sent_ids = list(self.sent_ids)
        for at, copied in enumerate(self.copied_ids):
            if copied and copied not in in_place and copied not in taken:
                sent_ids[at] = copied
                in_place.add(copied)
        return replace(self, sent_ids=sent_ids)


def _of_one_document(sent_id: str | None, other: str) -> bool:
    first, second = (DOCUMENT_SENT_ID.fullmatch(each or "") for each in (sent_id, other))
    return bool(first and second and first[1] == second[1])


def is_copied_id(sent_id: str, merged_id: str) -> bool:
    """Whether an ID is the merge's, before which --valid may have put a shard's name."""
    return sent_id == merged_id or sent_id.endswith(f":{merged_id}")


def cleaned(table: Table, is_download: Bools) -> Table:
    """Return a file's table with only what a person can have written in it."""
    numbers = table.comment_values("sentence_number")

    def is_own(line: str, sentence: int) -> bool:
        key, number = comment_key(line), numbers[sentence]
        if is_download[sentence] and key in ("newpar", "sent_id", "text"):  # copied from the merge
            return False
        # A review file makes up an ID from the sentence's number where it needs one.
        is_made_up = key == "sent_id" and comment_value(line).rpartition("@")[2] == number
        return not (is_made_up or is_comment_mark(line))

    comments = zip(table.comments.strings(), table.comment_sentence.tolist(), strict=True)
    kept = np.array([is_own(*comment) for comment in comments], dtype=bool)
    # A page copies the merge's SpaceAfter=No. Those of release 0.3.0 copied all of MISC.
    answers, pages = table.comment_values("depagg_answers"), table.comment_values("depagg_page")
    has_no_misc = np.array([bool(x and not page) for x, page in zip(answers, pages, strict=True)])
    has_no_misc |= not table.dialect.is_conllu  # CoNLL-X has PHEAD and PDEPREL in its last columns.

    def own_misc(of_ranges: bool) -> Column:
        fields = table.range_column(MISC) if of_ranges else table.columns[MISC]
        sentence = table.word_sentence[table.tokens[table.multiword] if of_ranges else slice(None)]
        fields = fields.map(without_marks)
        saved = is_download[sentence]
        fields[saved] = fields[saved].map(_without_spacing)
        return fields.replaced(has_no_misc[sentence], BLANK)

    deps = table.columns[DEPS] if table.dialect.is_conllu else table.columns[DEPS].map(lambda _: "")
    return replace(
        table.with_columns({DEPS: deps, MISC: own_misc(of_ranges=False)}),
        range_columns={**table.range_columns, MISC: own_misc(of_ranges=True)},
        comments=table.comments[kept].map(_trimmed),
        comment_sentence=table.comment_sentence[kept],
        dialect=Dialect(),
    )


def _trimmed(comment: str) -> str:
    """Remove the blanks that an editor left after one of UD's own comments, which may have none."""
    return comment.rstrip(" ") if comment_key(comment) in STANDARD_KEYS else comment


def _without_spacing(misc: str) -> str:
    return "|".join(entry for entry in misc.split("|") if entry != NO_SPACE)


def misc_key(entry: str) -> str:
    return entry.partition("=")[0]


def say_of(written: Table, file: Table) -> Say:
    """Return what a file decides, given as it was `written` and as `cleaned` leaves it."""
    fields = [*file.columns[MISC].distinct()[0], *file.range_column(MISC).distinct()[0]]
    misc_keys = {misc_key(entry) for field in fields for entry in field.split("|")} - {BLANK}
    # Every sentence needs these two, so one that lacks them has left them open.
    keys = set(comment_keys(file.comments).distinct()[0]) - {"sent_id", "text"}
    if comment_keys(written.comments).is_in("depagg_review").any():
        keys = set()  # A review file shows no comments, so to lack one is not to remove it.
    return Say(tuple(sorted(keys)), tuple(sorted(misc_keys)), tuple(file.extra), spelling=True)
