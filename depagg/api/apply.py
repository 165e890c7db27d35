"""`apply`: write the answers from the page of `check` back into the treebank."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from depagg.annotation.apply import apply_corrections
from depagg.annotation.read import read_corrections
from depagg.api.base import Result, takes
from depagg.conll.checksums import Holds
from depagg.conll.inputs import STDIN
from depagg.conll.outputs import holding_back, with_copies, writing
from depagg.conll.overwriting import refuse_clashes
from depagg.conll.sources import check_readable, refuse_double_stdin, source_of
from depagg.corpus.inputs import listed_inputs
from depagg.errors import DepaggError
from depagg.options import ApplyKeywords, Input, Options, Readable, Writable


@dataclass(frozen=True)
class ApplyResult(Result):
    """What the corrections changed in a treebank."""

    checked_words: int  # that the corrections have an answer for
    changed_words: int  # of those, the ones whose arc or tags the answer changed
    changed_sentences: int
    stale_deps_lines: tuple[int, ...]  # the changed words of sentences that have DEPS
    warnings: tuple[str, ...]
    moved_words: int  # changed too, because the page had to move them to keep a tree

    def to_dict(self) -> dict[str, Any]:
        lists = {"stale_deps_lines": list(self.stale_deps_lines), "warnings": list(self.warnings)}
        return asdict(self) | lists

    def _summary(self, report: Mapping[str, Any]) -> Iterable[Any]:
        from depagg.report.summaries import apply_summary

        return apply_summary(report)


@dataclass(frozen=True)
class _ApplyCall(ApplyKeywords):
    treebank: Readable
    corrections: Input | Sequence[Input]
    output: Writable


@takes(_ApplyCall)
def apply(
    treebank: Readable, corrections: Input | Sequence[Input], output: Writable, options: Options
) -> ApplyResult:
    """Copy a treebank with the checked arcs and the edited tags changed, and no other byte.

    Args:
        treebank: A path or an open file.
        corrections: CoNLL-U with some of its sentences, as the page of `check` saves it; `_`
            leaves a cell as it is. A lemma, tag or FEATS is written only if MISC marks it, as in
            `Edited=Lemma,Upos,Feats`. Of several files the later wins. In a folder a download
            beats the answers that it replaces, and any other clash is refused.
        output: A path or an open file.
    """
    files = listed_inputs(corrections)
    check_readable(treebank, "the treebank", "its text in io.StringIO")
    if not files:
        raise DepaggError("there are no corrections to apply", "Give at least one file.")
    refuse_double_stdin([treebank, *files])
    refuse_clashes([output], [treebank, *files])
    source = source_of(treebank, "treebank", options.reading)
    with holding_back() as copies, writing() as open_output:
        target = open_output(output)
        target.holds = Holds.WORK
        answers, warnings = read_corrections(files, options.encoding)
        corrected, changes = apply_corrections(_saved_bytes(treebank, source.file), source, answers)
        target.write(corrected)
    return ApplyResult(
        checked_words=changes.n_checked,
        changed_words=len(changes.edits) - changes.n_moved,
        changed_sentences=changes.n_sentences,
        stale_deps_lines=tuple(changes.stale_deps),
        warnings=tuple(with_copies([*warnings, *changes.warnings], copies)),
        moved_words=changes.n_moved,
    )


def _saved_bytes(treebank: Readable, name: str) -> bytes:
    """The file as it is saved, not decompressed or decoded."""
    try:
        if treebank == STDIN:
            return sys.stdin.buffer.read()
        if isinstance(treebank, str | os.PathLike):
            return Path(treebank).read_bytes()
        content = treebank.read()
        return content.encode() if isinstance(content, str) else content
    except OSError as error:
        hint = "Name a file, and check its permissions."
        raise DepaggError(f"cannot read it: {error.strerror or error}", hint, name) from None
    except UnicodeError as error:
        cause = f"the open file cannot be decoded ({error})"
        raise DepaggError(cause, "Open it with its encoding, or pass its path.", name) from None
