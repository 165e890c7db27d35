"""Write merged blocks, in order, to the output and its side files."""

import re
from collections.abc import Collection
from contextlib import ExitStack
from typing import IO, NamedTuple

from depagg.arrays import Bools
from depagg.conll.mentions import with_whole_mentions
from depagg.conll.outputs import Output
from depagg.conll.sources import spool, temporary_file
from depagg.corpus.job import MergedBlock
from depagg.corpus.records import BlockWords
from depagg.corpus.tally import Tally
from depagg.merging.carried import SecondArcs
from depagg.merging.selection import Selection
from depagg.options import Options
from depagg.report.doubts import TABLE_HEADER
from depagg.ud.tidy import SentenceIds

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
        self._kept = Selection(kept.write)
        self._rejected = Selection(rejected.write if rejected else None)

    def add(self, text: bytes, is_kept: Bools) -> None:
        for sentence, kept in zip(text.decode().split("\n\n"), is_kept.tolist(), strict=False):
            self._kept.add(sentence, kept)
            self._rejected.add(sentence, not kept)
        self._kept.flush(holding=1)
        self._rejected.flush(holding=1)

    def finish(self) -> None:
        self._kept.flush(holding=0)
        self._rejected.flush(holding=0)
