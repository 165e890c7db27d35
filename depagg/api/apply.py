"""Write checked arcs back into a treebank."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from depagg.api.corrections import read_all
from depagg.checking.changes import plan_changes, refuse_unless_made
from depagg.checking.verbatim import edited
from depagg.corpus.sources import (
    Input,
    Source,
    check_readable,
    listed_inputs,
    refuse_double_stdin,
    source_of,
)
from depagg.errors import DepaggError
from depagg.io.inputs import STDIN, Readable
from depagg.io.outputs import Writable, writing
from depagg.io.overwriting import refuse_overwriting
from depagg.options import Reading


@dataclass(frozen=True)
class ApplyResult:
    checked_words: int  # that the corrections have an answer for
    changed_words: int  # of those, the ones whose arc or tags were others
    changed_sentences: int
    stale_deps_lines: tuple[int, ...]  # the changed words of sentences that have DEPS
    warnings: tuple[str, ...]
    moved_words: int = 0  # changed too, because the page had to move them to keep a tree

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        lists = {"stale_deps_lines": list(self.stale_deps_lines), "warnings": list(self.warnings)}
        return asdict(self) | lists


def apply(
    treebank: Readable,
    corrections: Input | Sequence[Input],
    output: Writable,
    *,
    encoding: str | None = None,
) -> ApplyResult:
    """Copy a treebank with the checked arcs and the edited tags changed, and no other byte.

    Args:
        treebank: A path or an open file.
        corrections: CoNLL-U with some of its sentences, as the page of `check` saves it; `_`
            leaves a cell as it is. A lemma, tag or FEATS is written only if MISC marks it, as in
            `Edited=Lemma,Upos,Feats`. Of several files, or those of a folder, the later wins.
        output: A path or an open file.
        encoding: That of the files which are not Unicode.
    """
    reading, files = Reading(encoding=encoding), listed_inputs(corrections)
    check_readable(treebank, "the treebank", "its text in io.StringIO")
    if not files:
        raise DepaggError("there are no corrections to apply", "Give at least one file.")
    refuse_double_stdin([treebank, *files])
    refuse_overwriting([output], [treebank, *files])
    given = source_of(treebank, "treebank", reading)

    def source(data: bytes) -> Source:
        return Source(io.BytesIO(data), given.file, given.name, given.reading)

    with writing() as open_output:
        target = open_output(output)
        read, warnings = read_all(files, encoding)
        saved = _content(treebank, given.file)
        original = source(saved)
        changes = plan_changes(original, [each for sentences in read for each in sentences])
        result = edited(saved, original.dialect(), changes.edits)
        refuse_unless_made(changes, source(result), given.file)
        target.write(result)
    counts = changes.n_checked, len(changes.edits) - changes.n_moved, changes.n_sentences
    warnings += changes.warnings
    return ApplyResult(*counts, tuple(changes.stale_deps), tuple(warnings), changes.n_moved)


def _content(treebank: Readable, name: str) -> bytes:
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
