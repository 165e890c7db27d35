"""Merge one corpus into its outputs, a block at a time."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from depagg.align.panel import Panel
from depagg.conll.checksums import Holds
from depagg.conll.sources import Source
from depagg.corpus.blocks import BeginAgain
from depagg.corpus.inputs import Shard
from depagg.corpus.job import BlockTask, Job, merge_block
from depagg.corpus.locating import ShardAnnotation
from depagg.corpus.records import BlockWords
from depagg.corpus.scoring import MergeScorer
from depagg.corpus.sink import Outputs, Sink
from depagg.corpus.tally import Tally
from depagg.corpus.workers import Workers
from depagg.merging.scored import Scored
from depagg.options import Progress
from depagg.report.review import Cutoffs


class ShardInputs(NamedTuple):
    """All that is read to merge one shard, or a corpus that has none."""

    shard: Shard
    corrections: ShardAnnotation
    gold: Source | None
    whole: Panel | Scored | None = None  # its only block, if the fit has read or scored that


def merge_shard(
    job: Job, inputs: ShardInputs, outputs: Outputs, workers: Workers, progress: Progress | None
) -> tuple[Tally, list[BlockWords]]:
    """Write a shard's merge. Return its counts, and the records of its first words.

    If the outputs can be begun again, the files are merged as they are first read.
    """
    corpus, opened = inputs.shard.corpus, [output for output in outputs if output]
    # A block may be refused as unparsed, or as CoNLL-X, when only a later one shows otherwise.
    may_be_refused = not corpus.shows_trees or (job.options.confidence and not corpus.shows_conllu)
    if may_be_refused or not all(output.can_restart for output in opened):
        corpus.settle(progress)
    try:
        return _write(job, inputs, outputs, workers, progress)
    except BeginAgain:
        for output in opened:
            output.restart()
    return _write(job, inputs, outputs, workers, progress)


def holds_of(tally: Tally) -> Holds:
    """Return whether the output of a merge with these counts is a draft, or all a person's work."""
    return Holds.DRAFT if tally.unchecked_kept else Holds.WORK


def _write(
    job: Job, inputs: ShardInputs, outputs: Outputs, workers: Workers, progress: Progress | None
) -> tuple[Tally, list[BlockWords]]:
    corpus, own = inputs.shard.corpus, inputs.corrections
    with ExitStack() as cleanup:
        sink = Sink(
            outputs, job.options, inputs.shard.name, own.sent_ids - own.earlier_ids, cleanup
        )
        scorer, reviewed = MergeScorer(job.scored_merges, cleanup), job.options.reviewed
        tasks = (
            BlockTask(
                block,
                corrections,
                Cutoffs.of(sink.tally.review, reviewed),
                own.sent_ids,
                own.columns,
            )
            for block, corrections in own.with_blocks(corpus.in_one_pass())
        )
        if job.model.builtin and not workers.scheduler and corpus.can_reread and corpus.is_short:
            # Its one block is merged in this process, and encoding that is the whole wait.
            job = replace(job, options=replace(job.options, progress=progress))
        # A cluster's workers read the block again, which is cheaper than sending it.
        work = partial(merge_block, job, whole=None if workers.scheduler else inputs.whole)
        with closing(workers.run(work, tasks)) as merged:
            for done, block in enumerate(merged, 1):
                sink.add(block)
                scorer.add(block.to_score)
                if progress:
                    total = corpus.expected_blocks
                    progress("merging", done, max(total, done) if total else None)
        sink.finish()
        tally = sink.tally
        outputs.merge.holds = holds_of(tally)
        if outputs.rejected:
            outputs.rejected.holds = Holds.DRAFT
        tally.add_mismatches(corpus.mismatches)
        if inputs.gold:
            voters = corpus.sources[: len(job.parsers)]
            options = replace(job.options, renames=job.model.label_map, progress=progress)
            tally.scores, tally.review = scorer.score(inputs.gold, voters, tally.review, options)
    return tally, sink.words
