"""Merge one corpus into its outputs, a block at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from depagg.align.panel import Panel
from depagg.corpus.blocks import Block, Corpus
from depagg.corpus.sources import Source, spool, temporary_file
from depagg.corpus.workers import run_tasks, usable_cores
from depagg.io.outputs import Output, Writable
from depagg.merging.block import Job, merge_block
from depagg.merging.sink import Sink
from depagg.merging.tally import Tally
from depagg.options import Progress
from depagg.scoring.corpus import Scoring, count_corpus

SCORED_MERGES = ("merge", "vote")
# With fewer blocks, starting workers costs more than they save.
_BLOCKS_WORTH_WORKERS = 4


@dataclass(frozen=True)
class Targets:
    output: Writable
    rejected: Writable | None = None
    table: Writable | None = None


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
    targets: Targets,
    open_output: Callable[[Writable], Output],
    gold: Gold | None,
    workers: Workers,
    progress: Progress | None = None,
    whole: Panel | None = None,
) -> Tally:
    """`whole` is the corpus's only block, if that has been read already."""
    rejected, table = (
        None if t is None else open_output(t).write for t in (targets.rejected, targets.table)
    )
    with ExitStack() as cleanup:
        sink = Sink(open_output(targets.output).write, rejected, table, job.reviewed, cleanup)
        to_score = [temporary_file(cleanup) for _ in SCORED_MERGES if gold]
        blocks, jobs = _with_jobs(iter(corpus), workers.jobs)
        scheduler = None if whole else workers.scheduler
        merged = run_tasks(partial(merge_block, job, panel=whole), blocks, jobs, scheduler)
        for done, block in enumerate(cleanup.enter_context(closing(merged)), 1):
            sink.add(block)
            for file, text in zip(to_score, block.to_score, strict=True):
                spool(file, text)
            if progress:
                progress("merging", done, corpus.n_blocks)
        tally = sink.finish()
        if gold:
            for file in to_score:
                file.seek(0)
            merges = [
                Source(file, name, name, None)
                for file, name in zip(to_score, SCORED_MERGES, strict=True)
            ]
            voters = slice(len(job.order))
            systems, formats = [*merges, *corpus.sources[voters]], ["conllu"] * len(merges)
            totals = count_corpus(
                gold.source, systems, [*formats, *corpus.formats[voters]], gold.scoring, progress
            )
            tally.counts.update({("score", *key): value for key, value in totals.items()})
        return tally


def _with_jobs(blocks: Iterator[Block], jobs: int | None) -> tuple[Iterator[Block], int]:
    if jobs == 1:
        return blocks, 1
    first = list(islice(blocks, 2 if jobs else _BLOCKS_WORTH_WORKERS))
    worthwhile = not first[-1].is_last
    return chain(iter(first), blocks), (jobs or usable_cores()) if worthwhile or (
        jobs and first[1:]
    ) else 1
