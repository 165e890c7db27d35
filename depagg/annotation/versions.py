"""The rule for clashes, by which the last word wins.

Each corrections file or folder has its *turn*, in the order given. An answer is dropped if a
download replaces it, unless it has a later turn than that download. Of the others, the later turn
wins a clash, and a clash within one turn is refused. A download's tokens and breaks are no
answers, and give way to a person's (`recuts.py`).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from depagg.annotation.answers import Answer, answers_in
from depagg.annotation.history import ARC, Cell, History, history_of, is_download
from depagg.annotation.own import Say, cleaned, say_of
from depagg.annotation.search import Sought, searched_form, sought_sentences
from depagg.conll.column import BLANK, TAG_COLUMNS
from depagg.conll.table import Table
from depagg.conll.write import sentence_texts


@dataclass(frozen=True, eq=False)
class File:
    """A corrections file as it was written, with no slip mended."""

    written: Table

    @cached_property
    def own_texts(self) -> list[str]:
        """Each sentence, with only what a person can have written."""
        return sentence_texts(self._cleaned)

    @cached_property
    def say(self) -> Say:
        return say_of(self.written, self._cleaned)

    @cached_property
    def documents(self) -> set[str]:
        """The names of those that it opens."""
        return set(filter(None, self.written.comment_values("newdoc")))

    @cached_property
    def _cleaned(self) -> Table:
        saved = [is_download(self.written, at) for at in range(self.written.n_sentences)]
        return cleaned(self.written, np.array(saved))


def in_turns(tables: Sequence[Table]) -> list[tuple[File, int]]:
    """Give each corrections file its turn. The files of a folder share one."""
    runs = groupby(tables, key=lambda table: table.folder or table)
    return [(File(table), turn) for turn, (_, run) in enumerate(runs) for table in run]


@dataclass(frozen=True, eq=False)
class Version:
    """One file's copy of a sentence."""

    start: int  # in the text; any number will do that is the same for the same sentence
    sentence: Sought  # with its slips mended
    file: File
    turn: int
    is_echo: bool = False  # see `Annotation.is_echo`
    may_be_repeat: bool = False  # of a few words of the sentence that it is placed in

    @property
    def end(self) -> int:
        return self.start + len(self.sentence.chars)

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def place(self) -> str:
        return f"{self.sentence.file}:{self.sentence.line}"

    @property
    def rank(self) -> tuple[int, int]:
        """The higher wins. In a file that is given by itself, so does the later of two copies."""
        return self.turn, 0 if self.file.written.folder else self.sentence.index

    @cached_property
    def history(self) -> History:
        return history_of(self.file.written, self.sentence.index)

    @cached_property
    def words(self) -> list[Answer]:
        return answers_in(self.sentence.table, self.sentence.index)

    @cached_property
    def is_download(self) -> bool:
        return is_download(self.file.written, self.sentence.index)

    @property
    def own_text(self) -> str:
        return self.file.own_texts[self.sentence.index]

    def cells(self, column: int) -> list[str]:
        return self.sentence.table.columns[column][self.sentence.words].strings()

    def tag(self, word: int, column: int) -> str:
        return self.words[word].tags[TAG_COLUMNS.index(column)]

    def is_placeholder(self, cell: Cell) -> bool:
        """Whether an answer was only a stand-in such as `null`, which has been mended to `_`."""
        word, column = cell
        if column == ARC:
            return self.words[word].arc == (None, None)
        if self.tag(word, column) != BLANK:
            return False
        return self.file.written.columns[column][self.sentence.words][word] != BLANK

    def line_of(self, word: int | None) -> int:
        return self.sentence.line if word is None else self.words[word].line


Standing = dict[Version, dict[Cell, list[str]]]


def standing(versions: Sequence[Version]) -> Standing:
    """Return the names of each version's answers, less those that are replaced."""
    left, replaced = {}, frozenset[str]()
    latest_first = sorted(versions, key=lambda version: -version.turn)
    for _, run in groupby(latest_first, key=lambda version: version.turn):
        own = list(run)
        replaced = replaced.union(*(version.history.replaces for version in own))
        for version in own:
            names = version.history.without(replaced)
            left[version] = {x: names[x] for x in names if not version.is_placeholder(x)}
    return left


def names_by_sentence(
    tables: Sequence[Table], wanted: Iterable[Sequence[str]]
) -> list[tuple[list[str], list[str]]]:
    """For each sentence that is wanted, by its forms, return the names that stand and that do not.

    A page lists these as replaced when it is given another answer for their cell.
    """
    spellings = ["".join(map(searched_form, forms)) for forms in wanted]
    versions: dict[str, list[Version]] = {chars: [] for chars in spellings}
    for file, turn in in_turns(tables):
        for sentence in sought_sentences(file.written):
            if sentence.word_chars in versions:
                versions[sentence.word_chars].append(Version(0, sentence, file, turn))
    names = {}
    for chars, own in versions.items():
        held = {name for left in standing(own).values() for each in left.values() for name in each}
        replaced = {name for version in own for name in version.history.replaces}
        names[chars] = sorted(held), sorted(replaced - held)
    return [names[chars] for chars in spellings]
