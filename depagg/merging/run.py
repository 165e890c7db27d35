"""Merge one corpus into its outputs, a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO

from depagg.align.panel import Panel
from depagg.corpus.blocks import Block, Corpus
from depagg.corpus.sources import Source
from depagg.corpus.spool import spool, temporary_file
from depagg.io.outputs import Output, Writable
from depagg.merging.block import Job, merge_block
from depagg.merging.sink import Sink, Writers
from depagg.merging.tally import Tally
from depagg.options import Progress, Reading
from depagg.parallel.workers import run_tasks, usable_cores
from depagg.scoring.corpus import Scoring, Totals, count_corpus

SCORED_MERGES = ("merge", "vote")
# With fewer blocks, starting workers costs more than they save.
_BLOCKS_WORTH_WORKERS = 4


@dataclass(frozen=True)
class Targets:
    output: Writable
    rejected: Writable | None = None
    table: Writable | None = None

    def opened(self, open_output: Callable[[Writable], Output]) -> Writers:
        sides = (None if t is None else open_output(t).write for t in (self.rejected, self.table))
        return Writers(open_output(self.output).write, *sides)


@dataclass(frozen=True)
class Workers:
    """`jobs` of None means the usable cores, if the input is large enough to gain."""

    jobs: int | None = 1
    scheduler: str | None = None


@dataclass(frozen=True)
class Gold:
    source: Source
    scoring: Scoring


def merge_corpus(
    job: Job,
    corpus: Corpus,
    writers: Writers,
    gold: Gold | None,
    workers: Workers,
    progress: Progress | None = None,
    whole: Panel | None = None,
) -> Tally:
    """`whole` is the corpus's only block, if that has been read already."""
    with ExitStack() as cleanup:
        sink = Sink(writers, job.writing.reviewed, cleanup)
        to_score = [temporary_file(cleanup) for _ in SCORED_MERGES if gold]
        blocks, jobs = _with_jobs(iter(corpus), workers.jobs)
        work = partial(merge_block, job, panel=None if workers.scheduler else whole)
        merged = run_tasks(work, blocks, jobs, workers.scheduler)
        for done, block in enumerate(cleanup.enter_context(closing(merged)), 1):
            sink.add(block)
            for file, text in zip(to_score, block.to_score, strict=True):
                spool(file, text)
            if progress:
                progress("merging", done, corpus.n_blocks)
        tally = sink.finish()
        if gold:
            tally.scores = _score(to_score, corpus, len(job.order), gold, progress)
        return tally


def _score(
    merges: Sequence[IO[bytes]],
    corpus: Corpus,
    n_voters: int,
    gold: Gold,
    progress: Progress | None,
) -> Totals:
    systems = []
    for file, name in zip(merges, SCORED_MERGES, strict=True):
        file.seek(0)
        systems.append(
            Source(file, name, name, Reading("conllu", None, gold.source.reading.skip_invalid))
        )
    systems += corpus.sources[:n_voters]
    return count_corpus(gold.source, systems, gold.scoring, progress)


def _with_jobs(blocks: Iterator[Block], jobs: int | None) -> tuple[Iterator[Block], int]:
    """The same blocks, and how many workers they are worth."""
    if jobs == 1:
        return blocks, 1
    needed = 2 if jobs else _BLOCKS_WORTH_WORKERS
    first = list(islice(blocks, needed))
    return chain(iter(first), blocks), (jobs or usable_cores()) if len(first) == needed else 1
