"""Silver data: leave out doubtful words' arcs, or split the sentences into kept and rejected."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools
from depagg.columns.sentence_ids import ParallelIds
from depagg.conll.parse import DEPREL, HEAD
from depagg.conll.write import Treebank
from depagg.merging.assemble import WORD_DECIMALS, sentence_confidence
from depagg.merging.pipeline import Merged

Write = Callable[[bytes], object]

_NEW_DOCUMENT, _NEW_PARAGRAPH = (
    re.compile(rb"^#+\s*%b\b.*\n" % mark, re.M) for mark in (b"newdoc", b"newpar")
)
_GLOBAL = re.compile(rb"^#\s*(global\.\w+).*\n", re.M)
_PARALLEL_ID = re.compile(rb"^#\s*parallel_id\s*=.*", re.M)
_NO_SPACE = re.compile(rb"(?<=\t)SpaceAfter=No$|(?<=\t)SpaceAfter=No\||\|SpaceAfter=No")


class Kept(NamedTuple):
    sentences: Bools  # (S,)
    arcs: Bools  # (N,) sure enough to be written, in whichever file its sentence goes to
    words: Bools  # (N,) those with an arc in the output


def kept_by(merged: Merged, min_sentence: float | None, min_word: float | None) -> Kept:
    """Mark the sentences and arcs that pass the thresholds, by their confidences as written."""
    sentences = sentence_confidence(merged) >= (min_sentence or 0)
    arcs = np.round(merged.confidence, WORD_DECIMALS) >= (min_word or 0)
    return Kept(sentences, arcs, arcs & sentences[merged.arcs.word_sentence])


def without_doubtful_arcs(treebank: Treebank, merged: Merged, kept: Kept) -> Treebank:
    """Blank the HEAD and DEPREL of doubtful words, except for a half that a person checked."""
    columns = list(treebank.columns)
    columns[HEAD - 1] = columns[HEAD - 1].only(kept.arcs | merged.checked_head)
    columns[DEPREL - 1] = columns[DEPREL - 1].only(kept.arcs | merged.checked_label)
    return replace(treebank, columns=columns)


class Splitter:
    """Sends each sentence to one of two files, and keeps both valid.

    A sentence stays in its document and paragraph, and under the `global.*` declarations.
    """

    def __init__(self, kept: Write, rejected: Write | None) -> None:
        self._files = _File(rejected), _File(kept)

    def add(self, text: bytes, is_kept: bytes) -> None:
        for rows, kept in zip(text.split(b"\n\n"), is_kept, strict=False):
            marks = _marks_of(rows)
            for file in self._files if any(marks) else ():
                file.note(*marks)
            if b"global." in rows:
                self._files[not kept].owe({line[1]: line[0] for line in _GLOBAL.finditer(rows)})
            for line in _PARALLEL_ID.findall(rows) if b"parallel_id" in rows else ():
                for file in self._files:
                    file.parallel_ids.note(line)
            self._files[kept].add(rows, marks)
        for file in self._files:
            file.flush(holding=1)

    def finish(self) -> None:
        for file in self._files:
            file.flush(holding=0)


class _File:
    def __init__(self, write: Write | None) -> None:
        self._write = write
        self._sentences: list[bytes] = []
        self.parallel_ids = ParallelIds()
        # The marks and declarations since this file's last sentence.
        self._document = self._paragraph = b""
        self._declarations: dict[bytes, bytes] = {}

    def owe(self, declarations: dict[bytes, bytes]) -> None:
        self._declarations |= declarations

    def note(self, document: bytes, paragraph: bytes) -> None:
        self._document, self._paragraph = document or self._document, paragraph

    def add(self, rows: bytes, own: tuple[bytes, bytes]) -> None:
        if b"parallel_id" in rows:
            rows = _PARALLEL_ID.sub(lambda line: self.parallel_ids.renumbered(line[0]), rows)
        columns = b""
        if self._declarations:
            own_keys = _GLOBAL.findall(rows)
            lines = {key: x for key, x in self._declarations.items() if key not in own_keys}
            columns = lines.pop(b"global.columns", b"")  # It must be a file's first line.
            rows, self._declarations = b"".join([*lines.values(), rows]), {}
        if self._document or self._paragraph:
            owed = (b"" if own[0] else self._document) + (b"" if any(own) else self._paragraph)
            rows, self._document, self._paragraph = owed + rows, b"", b""
            self._sentences[-1:] = map(_spaced_at_end, self._sentences[-1:])
        self._sentences.append(columns + rows)

    def flush(self, holding: int) -> None:
        """Write all but the last `holding` sentences, whose ending may depend on the next."""
        ready = max(len(self._sentences) - holding, 0)
        if self._write:
            self._write(b"\n\n".join([*self._sentences[:ready], b""]))
        del self._sentences[:ready]


def _marks_of(rows: bytes) -> tuple[bytes, bytes]:
    if b"newdoc" not in rows and b"newpar" not in rows:
        return b"", b""
    document, paragraph = _NEW_DOCUMENT.search(rows), _NEW_PARAGRAPH.search(rows)
    return document[0] if document else b"", paragraph[0] if paragraph else b""


def _spaced_at_end(rows: bytes) -> bytes:
    """Remove SpaceAfter=No from the last token, as UD asks before a new paragraph."""
    lines = rows.split(b"\n")
    last = [line for line in lines if line.partition(b"\t")[0].isdigit()][-1].partition(b"\t")[0]
    for at, line in enumerate(lines):
        if line.partition(b"\t")[0].rpartition(b"-")[2] == last and not line.startswith(b"#"):
            line = _NO_SPACE.sub(b"", line)
            lines[at] = line + b"_" if line.endswith(b"\t") else line
    return b"\n".join(lines)
