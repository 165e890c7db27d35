"""`release`: finished work as a UD treebank, split and validated."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from depagg.api.base import Result, takes
from depagg.conll.column import DEPREL, LEMMA, UPOS, Column
from depagg.corpus.inputs import listed_inputs
from depagg.errors import count
from depagg.options import Input, Options, ReleaseKeywords
from depagg.releasing.faults import Fault
from depagg.releasing.treebank import release_treebank, set_path


@dataclass(frozen=True)
class ReleasedSet:
    """The train, dev or test file of a release."""

    file: str
    sentences: int
    words: int
    without_lemma: int  # of those words
    tags: dict[str, int]  # the commonest first
    relations: dict[str, int]


@dataclass(frozen=True)
class ReleaseResult(Result):
    """What was released, what was left out, and what UD would refuse."""

    sets: dict[str, ReleasedSet]  # by `train`, `dev` and `test`; an empty one is left out
    unfinished: tuple[str, ...]  # the file and line of each sentence that has an unchecked arc
    faults: tuple[Fault, ...]
    unregistered: dict[str, int]  # each list that UD lacks for the language, and its uses
    validated: bool  # by UD's validator; otherwise only the universal rules were checked
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        words = count(sum(each.words for each in self.sets.values()), "word")
        return f"<ReleaseResult: {words}, {count(len(self.faults), 'fault')}>"

    def to_dict(self) -> dict[str, Any]:
        return {key: list(x) if isinstance(x, tuple) else x for key, x in asdict(self).items()}

    def _summary(self, report: Mapping[str, Any]) -> Iterable[Any]:
        from depagg.report.summaries import release_summary

        return release_summary(report)


@dataclass(frozen=True)
class _ReleaseCall(ReleaseKeywords):
    finished: Input | Sequence[Input]
    output: str | os.PathLike[str]
    name: str


@takes(_ReleaseCall)
def release(
    finished: Input | Sequence[Input], output: str | os.PathLike[str], name: str, options: Options
) -> ReleaseResult:
    """Write the sentences whose every arc is checked as UD's train, dev and test files.

    The files are written even if they break a rule of UD, so look at the result's `faults`.

    Args:
        finished: Files or folders, which are combined as `corrections` are in a merge.
        output: A folder. A sentence that was released there before stays in its set.
        name: The language's code and the treebank's name, such as `bxr_mine`.
    """
    folder = os.fspath(output)
    done = release_treebank(listed_inputs(finished), folder, name, options.encoding)
    sets = {
        part: ReleasedSet(
            file=set_path(folder, name, part),
            sentences=table.n_sentences,
            words=table.n_words,
            without_lemma=int(table.columns[LEMMA].blank.sum()),
            tags=_commonest_first(table.columns[UPOS]),
            relations=_commonest_first(table.columns[DEPREL]),
        )
        for part, table in done.sets.items()
    }
    return ReleaseResult(
        sets=sets,
        unfinished=tuple(done.unfinished),
        faults=tuple(sorted(done.verdict.faults, key=lambda fault: (fault.file, fault.line))),
        unregistered=done.verdict.unregistered,
        validated=done.verdict.by_validator,
        warnings=tuple(done.warnings),
    )


def _commonest_first(column: Column) -> dict[str, int]:
    return dict(Counter(column.counts()).most_common())
