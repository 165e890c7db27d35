"""Write merged blocks, in order, to the output and its side files."""

import re
from collections.abc import Collection
from contextlib import ExitStack
from typing import IO, NamedTuple

from depagg.arrays import Bools
from depagg.conll.column import BLANK, ID, MISC
from depagg.conll.mentions import with_whole_mentions
from depagg.conll.outputs import Output
from depagg.conll.sources import spool, temporary_file
from depagg.corpus.job import MergedBlock
from depagg.corpus.records import BlockWords
from depagg.corpus.tally import Tally
from depagg.merging.carried import SecondArcs
from depagg.merging.comments import ParallelIds
from depagg.options import Options
from depagg.report.doubts import TABLE_HEADER
from depagg.ud.tidy import SentenceIds

_NEW_DOCUMENT = re.compile(r"^#+\s*newdoc\b.*\n", re.M)
_NEW_PARAGRAPH = re.compile(r"^#+\s*newpar\b.*\n", re.M)
_GLOBAL = re.compile(r"^#\s*(global\.\w+).*\n", re.M)
_PARALLEL_ID = re.compile(r"^#\s*parallel_id\s*=.*", re.M)
_EMPTY_NODE = re.compile(rb"^[0-9]+\.[0-9]+\t.*\n", re.M)
_DEPS = re.compile(rb"^([0-9]+(?:\t[^\t\n]*){7}\t)[^\t\n]*", re.M)
_PHEAD_AND_PDEPREL = re.compile(rb"^([0-9]+(?:\t[^\t\n]*){7}\t).*", re.M)


class Outputs(NamedTuple):
    merge: Output
    rejected: Output | None = None
    confidence_table: Output | None = None


class Sink:
    """Takes merged blocks in order, writes them, and adds up their counts."""

    def __init__(
        self,
        outputs: Outputs,
        options: Options,
        shard: str | None,
        own_ids: Collection[str],
        cleanup: ExitStack,
    ) -> None:
        self.tally = Tally([])
        self.words: list[BlockWords] = []
        self._outputs, self._reviewed = outputs, options.reviewed
        self._ids = SentenceIds(shard, own_ids) if options.valid else None
        self._kept = _File(outputs.merge, cleanup)
        self._rejected = _File(outputs.rejected, cleanup) if outputs.rejected else None
        is_split = options.min_confidence is not None
        self._splitter = _Splitter(self._kept, self._rejected) if is_split else None
        if outputs.confidence_table:
            outputs.confidence_table.write(TABLE_HEADER)

    def add(self, block: MergedBlock) -> None:
        if self._ids:
            block = _with_ids(block, self._ids)
        if self._outputs.confidence_table and block.rows:
            self._outputs.confidence_table.write(block.rows.numbered(self.tally.sentences + 1))
        if block.words:
            self.words.append(block.words)
        self.tally.add(block.tally, self._reviewed)
        self._kept.expect(block.second_arcs, block.is_kept, block.tally.conllu)
        if self._rejected:
            self._rejected.expect(block.second_arcs, ~block.is_kept, block.tally.conllu)
        if self._splitter:
            self._splitter.add(block.text, block.is_kept)
        else:
            self._kept.write(block.text)

    def finish(self) -> None:
        if self._splitter:
            self._splitter.finish()
        for file in filter(None, [self._kept, self._rejected]):
            file.release()
            self.tally.without_second_arcs += file.n_lacking if file.is_offered else 0


class _File:
    """An output that has second arcs (DEPS or PHEAD) in every sentence or in none, as UD requires.

    So while all its sentences have had them, they wait in a temporary file.
    """

    def __init__(self, output: Output, cleanup: ExitStack) -> None:
        self.n_lacking = 0  # sentences
        self.is_offered = False  # some input had second arcs for one of its sentences
        self._output, self._cleanup = output, cleanup
        self._has_any, self._conllu = False, True
        # The last text that waits is kept in memory, so that a short one needs no file.
        self._waiting = b""
        self._spool: IO[bytes] | None = None
        self._spooled: list[int] = []  # each text's size there

    def expect(self, second_arcs: SecondArcs, is_coming: Bools, conllu: bool) -> None:
        """Take note of a block's sentences, before those that are coming here are written."""
        self.n_lacking += int((is_coming & ~second_arcs.written).sum())
        self.is_offered |= bool((is_coming & second_arcs.offered).any())
        self._has_any |= bool((is_coming & second_arcs.written).any())
        self._conllu = conllu

    def write(self, text: bytes) -> None:
        if self._waiting:
            self._spool = self._spool or temporary_file(self._cleanup)
            spool(self._spool, self._waiting)
            self._spooled.append(len(self._waiting))
        self._waiting = text
        if self.n_lacking:
            self.release()

    def release(self) -> None:
        """Write all that waits."""
        if self._spool:
            self._spool.seek(0)
            for size in self._spooled:
                self._put(self._spool.read(size))
        self._put(self._waiting)
        self._spool, self._waiting = None, b""

    def _put(self, text: bytes) -> None:
        if self.n_lacking and self._has_any and self._conllu:
            text = b"\n\n".join(map(without_deps, text.split(b"\n\n")))
        elif self.n_lacking and self._has_any:
            text = _PHEAD_AND_PDEPREL.sub(rb"\1_\t_", text)
        self._output.write(text)


def without_deps(sentence: bytes) -> bytes:
    """Blank DEPS, and remove the empty nodes with any mention that starts or ends on one."""
    sentence, n_nodes = _EMPTY_NODE.subn(b"", sentence + b"\n")
    sentence = _DEPS.sub(rb"\1_", sentence[:-1])
    return with_whole_mentions(sentence) if n_nodes else sentence


def _with_ids(block: MergedBlock, ids: SentenceIds) -> MergedBlock:
    text, sent_ids = ids.filled(block.text)
    return block._replace(
        text=text,
        rows=block.rows and block.rows._replace(sent_ids=sent_ids),
        words=block.words and block.words._replace(sent_ids=sent_ids),
    )


class _Splitter:
    """Sends each sentence to the output or to the rejected ones, and keeps both files valid."""

    def __init__(self, kept: _File, rejected: _File | None) -> None:
        self._kept, self._rejected = Selection(kept), Selection(rejected)

    def add(self, text: bytes, is_kept: Bools) -> None:
        for sentence, kept in zip(text.decode().split("\n\n"), is_kept.tolist(), strict=False):
            self._kept.add(sentence, kept)
            self._rejected.add(sentence, not kept)
        self._kept.flush(holding=1)
        self._rejected.flush(holding=1)

    def finish(self) -> None:
        self._kept.flush(holding=0)
        self._rejected.flush(holding=0)


class Selection:
    """Some of the sentences, each still in its document and paragraph, and under any `global.*`."""

    def __init__(self, output: _File | IO[bytes] | None) -> None:
        self._output = output
        self._sentences: list[str] = []
        self._parallel_ids = ParallelIds()
        # The lines that the next sentence is owed, from those that were passed over.
        self._document = self._paragraph = ""
        self._declarations: dict[str, str] = {}

    def add(self, sentence: str, is_selected: bool) -> None:
        """Take the merge's next sentence, or pass over it."""
        if self._output is None:
            return
        document, paragraph = _newdoc_and_newpar(sentence)
        if document or paragraph:
            self._document, self._paragraph = document or self._document, paragraph
        if "parallel_id" in sentence:
            for line in _PARALLEL_ID.findall(sentence):
                self._parallel_ids.note(line)
            if is_selected:
                sentence = _PARALLEL_ID.sub(lambda x: self._parallel_ids.renumbered(x[0]), sentence)
        declared = _declarations_of(sentence)
        if not is_selected:
            self._declarations |= declared
            return
        owed = {key: line for key, line in self._declarations.items() if key not in declared}
        lines = [
            owed.pop("global.columns", ""),  # It must be a file's first line.
            "" if document else self._document,
            "" if document or paragraph else self._paragraph,
            *owed.values(),
        ]
        if self._sentences and (self._document or self._paragraph):
            self._sentences[-1] = _spaced_at_end(self._sentences[-1])
        self._sentences.append("".join(lines) + sentence)
        self._document, self._paragraph, self._declarations = "", "", {}

    def flush(self, holding: int) -> None:
        """Write all but the last `holding` sentences, whose ending may depend on the next."""
        ready = max(len(self._sentences) - holding, 0)
        if self._output:
            self._output.write("\n\n".join([*self._sentences[:ready], ""]).encode())
        del self._sentences[:ready]


def _newdoc_and_newpar(sentence: str) -> tuple[str, str]:
    """Return a sentence's newdoc and newpar lines, each empty if it has none."""
    if "newdoc" not in sentence and "newpar" not in sentence:
        return "", ""
    document, paragraph = _NEW_DOCUMENT.search(sentence), _NEW_PARAGRAPH.search(sentence)
    return document[0] if document else "", paragraph[0] if paragraph else ""


def _declarations_of(sentence: str) -> dict[str, str]:
    """Return a sentence's `global.*` lines, by their keys."""
    if "global." not in sentence:
        return {}
    return {line[1]: line[0] for line in _GLOBAL.finditer(sentence)}


def _spaced_at_end(sentence: str) -> str:
    """Remove SpaceAfter=No from the last token, as UD asks before a new paragraph."""
    rows = [line.split("\t") for line in sentence.split("\n")]
    last = [row[ID] for row in rows if row[ID].isdecimal()][-1]
    for row in rows:  # The last word's line matches, and so does a range line that ends with it.
        is_last_token = row[ID].rpartition("-")[2] == last and not row[ID].startswith("#")
        if is_last_token:
            entries = [entry for entry in row[MISC].split("|") if entry != "SpaceAfter=No"]
            row[MISC] = "|".join(entries) or BLANK
    return "\n".join(map("\t".join, rows))
