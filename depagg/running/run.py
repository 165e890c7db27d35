"""Merge one corpus into its outputs, a block at a time."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple, TypeVar

from depagg.align.panel import Panel
from depagg.annotations.plan import ShardChecks
from depagg.corpus.blocks import Corpus
from depagg.corpus.sources import Source
from depagg.corpus.spool import spool, temporary_file
from depagg.evaluation.corpus import Observer, Scoring, Totals, count_corpus
from depagg.io.outputs import Output, Writable
from depagg.merging.scored import Scored
from depagg.merging.valid.ids import SentenceIds
from depagg.options import Progress, Reading
from depagg.parallel.workers import run_tasks, usable_cores
from depagg.review.gold import GoldArcs
from depagg.review.sentences import Cutoffs
from depagg.running.block import Job, merge_block
from depagg.running.counting import count_whole_sentences
from depagg.running.sink import Sink, Writers
from depagg.running.tally import Tally

SCORED_MERGES = ("merge", "vote")
# With fewer blocks, starting workers costs more than they save.
_BLOCKS_WORTH_WORKERS = 4

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Targets:
    output: Writable
    rejected: Writable | None = None
    table: Writable | None = None

    def opened(self, open_output: Callable[[Writable], Output]) -> Writers:
        sides = (None if t is None else open_output(t).write for t in (self.rejected, self.table))
        return Writers(open_output(self.output).write, *sides)


class Workers(NamedTuple):
    """`jobs` of None means the usable cores, if the input is large enough to gain."""

    jobs: int | None = 1
    scheduler: str | None = None

    def run(
        self, work: Callable[[Task], Result], blocks: Iterator[Task]
    ) -> Generator[Result, None, None]:
        """Each block's result, in order."""
        needed = 2 if self.jobs else _BLOCKS_WORTH_WORKERS
        first = [] if self.jobs == 1 else list(islice(blocks, needed))
        jobs = (self.jobs or usable_cores()) if len(first) == needed else 1
        return run_tasks(work, chain(iter(first), blocks), jobs, self.scheduler)


@dataclass(frozen=True)
class Gold:
    source: Source
    scoring: Scoring


def merge_corpus(
    job: Job,
    corpus: Corpus,
    checks: ShardChecks,
    writers: Writers,
    gold: Gold | None,
    workers: Workers,
    progress: Progress | None = None,
    whole: Panel | Scored | None = None,
    shard: str | None = None,
) -> Tally:
    """`whole` is the corpus's only block, if that has been read already."""
    with ExitStack() as cleanup:
        ids = SentenceIds(shard) if job.settings.valid else None
        sink = Sink(writers, job.writing.reviewed, cleanup, ids)
        to_score = [temporary_file(cleanup) for _ in SCORED_MERGES if gold]
        work = partial(merge_block, job, whole=None if workers.scheduler else whole)
        tasks = (
            (block, checked, Cutoffs.of(sink.tally.review, job.writing.reviewed))
            for block, checked in checks.with_blocks(corpus)
        )
        merged = workers.run(work, tasks)
        for done, block in enumerate(cleanup.enter_context(closing(merged)), 1):
            sink.add(block)
            for file, text in zip(to_score, block.to_score, strict=True):
                spool(file, text)
            if progress:
                progress("merging", done, corpus.n_blocks)
        tally = sink.finish()
        count_whole_sentences(tally, corpus.mismatches)
        if gold:
            to_score[0].seek(0)
            arcs = GoldArcs(tally.review, to_score[0], len(SCORED_MERGES))
            tally.scores = _score(to_score, corpus, job, gold, progress, arcs.add)
            tally.review = arcs.sentences
        return tally


def _score(
    merges: Sequence[IO[bytes]],
    corpus: Corpus,
    job: Job,
    gold: Gold,
    progress: Progress | None,
    observe: Observer,
) -> Totals:
    systems = []
    for file, name in zip(merges, SCORED_MERGES, strict=True):
        file.seek(0)
        systems.append(
            Source(file, name, name, Reading("conllu", None, gold.source.reading.skip_invalid))
        )
    systems += corpus.sources[: len(job.order)]
    scoring = replace(gold.scoring, label_map=job.model.label_map, n_merges=len(merges))
    return count_corpus(gold.source, systems, scoring, progress, observe)
