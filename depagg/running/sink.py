"""Write merged blocks, in order, to the output and its side files."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO

from depagg.columns.mentions import with_whole_mentions
from depagg.corpus.spool import spool, temporary_file
from depagg.merging.valid.ids import SentenceIds
from depagg.review.doubts import TABLE_HEADER
from depagg.running.block import FilteredText, MergedBlock
from depagg.running.filtering import Splitter, Write
from depagg.running.records import BlockWords
from depagg.running.tally import Tally


@dataclass(frozen=True)
class Writers:
    output: Write
    rejected: Write | None = None
    table: Write | None = None
    words: list[BlockWords] = field(default_factory=list, kw_only=True)  # is added to


class Sink:
    """Takes merged blocks in order, writes them, and adds up their counts.

    DEPS and PHEAD stay in the whole file or in none of it. So while all inputs have agreed on
    them, blocks wait in a temporary file, written both ways.
    """

    def __init__(
        self, writers: Writers, reviewed: int, cleanup: ExitStack, ids: SentenceIds | None = None
    ) -> None:
        self._ids = ids
        self.tally = Tally([])
        self._output, self._table = writers.output, writers.table
        self._words = writers.words
        self._splitter = Splitter(writers.output, writers.rejected)
        self._reviewed, self._cleanup = reviewed, cleanup
        self._agreed = True
        self._latest: MergedBlock | None = None
        self._spool: IO[bytes] | None = None
        self._spooled: list[list[int]] = []
        if self._table:
            self._table(TABLE_HEADER)

    def add(self, block: MergedBlock) -> None:
        if self._ids:
            block = _with_ids(block, self._ids)
        if self._table and block.table:
            self._table(block.table.numbered(self.tally.sentences + 1))
        if block.words:
            self._words.append(block.words)
        self.tally.add(block.tally, self._reviewed)
        self._agreed &= block.with_second_arcs is not None
        if self._agreed and self.tally.second_arcs:
            self._spool_latest()
            self._latest = block
        else:
            self._release()
            self._write(block.text)

    def finish(self) -> Tally:
        self._release()
        self._splitter.finish()
        self.tally.second_arcs_kept = self.tally.second_arcs and self._agreed
        self.tally.second_arcs_blanked = self.tally.second_arcs and not self._agreed
        return self.tally

    def _spool_latest(self) -> None:
        if self._latest and self._latest.with_second_arcs:
            self._spool = self._spool or temporary_file(self._cleanup)
            both = self._latest.text, self._latest.with_second_arcs
            parts = [part for text in both for part in (text.sentences, text.is_kept)]
            spool(self._spool, b"".join(parts))
            self._spooled.append([len(part) for part in parts])

    def _release(self) -> None:
        if self._spool:
            self._spool.seek(0)
            for sizes in self._spooled:
                parts = [self._spool.read(size) for size in sizes]
                self._write(FilteredText(*parts[2:]) if self._agreed else FilteredText(*parts[:2]))
        if self._latest:
            self._write((self._agreed and self._latest.with_second_arcs) or self._latest.text)
        self._spool = self._latest = None

    def _write(self, text: FilteredText) -> None:
        sentences = with_whole_mentions(text.sentences)
        if text.is_kept:
            self._splitter.add(sentences, text.is_kept)
        else:
            self._output(sentences)


def _with_ids(block: MergedBlock, ids: SentenceIds) -> MergedBlock:
    sentences, sent_ids = ids.filled(block.text.sentences)
    return block._replace(
        text=block.text._replace(sentences=sentences),
        table=block.table and block.table._replace(sent_ids=sent_ids),
        words=block.words and block.words._replace(sent_ids=sent_ids),
    )
