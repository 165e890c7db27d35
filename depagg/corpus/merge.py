"""Run a merge: fit or take a model, find the corrections, and merge the files or the shards."""

import io
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from depagg.align.panel import Panel
from depagg.annotation.read import read_corrections, refuse_as_parsers
from depagg.conll.outputs import writing
from depagg.conll.sources import source_of
from depagg.conll.table import Table
from depagg.corpus.fitting import fit_inputs, merged_corpus, options_for_workers, with_other_work
from depagg.corpus.folders import merge_folders
from depagg.corpus.inputs import OpenInputs, counterparts, lacking_shards, unscored_shards
from depagg.corpus.job import Job
from depagg.corpus.locating import Found, ShardAnnotation, find_sentences
from depagg.corpus.records import BlockWords
from depagg.corpus.run import ShardInputs, merge_shard
from depagg.corpus.schemes import restore_schemes
from depagg.corpus.sink import Outputs
from depagg.corpus.tally import Tally
from depagg.corpus.warnings import merge_warnings
from depagg.corpus.workers import Workers, has_room_for_encoders
from depagg.evaluation.scores import GoldScores, gold_scores
from depagg.merging.model import Fitted
from depagg.merging.scored import Scored
from depagg.options import Options, Writable

# With an output, memory must stay flat, so each word gets a record only in a short text.
_RECORDED_BLOCKS = 4


class MergeRun(NamedTuple):
    model: Fitted
    order: list[int]  # the inputs, in the model's order
    files: list[str]  # the parsers', as the user typed them
    paths: tuple[str, ...]  # of all that was read
    uncorrected: Fitted | None  # with corrections: the model without them
    tally: Tally
    scores: GoldScores | None
    warnings: list[str]
    words: list[BlockWords]
    text: bytes | None  # if there was no output
    corrections: Sequence[Table]  # as they were read


class _Prepared(NamedTuple):
    """All that is settled before the first block is merged."""

    model: Fitted
    order: list[int]
    warnings: list[str]
    found: Found | None = None  # if there are corrections
    uncorrected: Fitted | None = None
    whole: Panel | Scored | None = None  # the only block, if the fit has read or scored it


def merge_inputs(
    opened: OpenInputs, options: Options, output: Writable | None, model: Fitted | None
) -> MergeRun:
    """Merge with this model, or with one that is fitted first. With no output, keep the text.

    If the inputs are folders of shards, `make_folders` must have been called.
    """
    # Faults in the options, the gold and the outputs are reported first, not after a long fit.
    opened.place_of(options.keep_columns, "--keep-columns")  # called only for its error
    gold = None if options.gold is None else source_of(options.gold, "gold", options.reading)
    gold_by_shard = counterparts(gold, opened.shards) if gold else [None] * len(opened.shards)
    if options.jobs is None and _encodes(options, model) and not has_room_for_encoders():
        options = replace(options, jobs=1)  # which still encodes on every core
    memory = io.BytesIO()
    with writing() as open_output:
        outputs = None  # Folders have outputs for each shard, which are opened later.
        if not opened.in_shards:
            main = open_output(memory if output is None else output)
            main.can_restart |= output is None  # Nobody else sees `memory`.
            side_files = options.rejected, options.confidence_table
            outputs = Outputs(main, *(None if x is None else open_output(x) for x in side_files))

        prepared = _prepare(opened, options, model)
        found = prepared.found
        corrections = found.corrections if found else [ShardAnnotation()] * len(opened.shards)
        # A last shard of other work has corrections too, but is not written.
        shards = list(map(ShardInputs, opened.shards, corrections, gold_by_shard))
        worker_options = options_for_workers(opened, options, prepared.order)
        job = Job(prepared.model, prepared.order, worker_options, prepared.uncorrected)
        if outputs is None:
            tally = merge_folders(job, shards, output, options, opened.paths)
            words: list[BlockWords] = []
        else:  # Plain files are a single shard.
            job = replace(job, recorded_blocks=math.inf if output is None else _RECORDED_BLOCKS)
            shard = shards[0]._replace(whole=prepared.whole)
            workers = Workers(options.jobs, options.scheduler)
            tally, words = merge_shard(job, shard, outputs, workers, options.progress)

    segmentation_file = opened.given.file if opened.given else None
    warnings = opened.warnings + prepared.warnings
    warnings += merge_warnings(tally, opened.files, segmentation_file)
    scores = None
    if gold:
        systems = [*job.scored_merges, *opened.files]
        systems += [job.model.builtin_name] if job.model.builtin else []
        scores = gold_scores(tally.scores, gold.file, systems, by=(), seed=0)
        warnings += [line for line in scores.warnings if line not in warnings]
        warnings += unscored_shards(gold, opened.shards)
    text = memory.getvalue() if output is None else None
    return MergeRun(
        job.model,
        prepared.order,
        opened.files,
        opened.paths,
        job.uncorrected,
        tally,
        scores,
        warnings,
        words,
        text,
        found.files if found else (),
    )


def _encodes(options: Options, model: Fitted | None) -> bool:
    if model is None:
        return options.builtin or options.encoder is not None
    return bool(model.builtin or (model.learner and model.learner.encoder))


def _prepare(opened: OpenInputs, options: Options, model: Fitted | None) -> _Prepared:
    if model is None or options.gold is not None or options.correction_files:
        opened.keep_for_rereading()
    refuse_as_parsers(opened.voters)
    opened.accept_words()
    if model is None:
        return _with_new_model(opened, options)
    return _with_saved_model(opened, options, model)


def _with_new_model(opened: OpenInputs, options: Options) -> _Prepared:
    fit = fit_inputs(opened, options, will_merge=True)
    whole = (fit.scored or fit.sample) if fit.is_whole else None
    if fit.found and options.correction_files:
        return _Prepared(fit.model, fit.order, fit.warnings, fit.found, fit.uncorrected, whole)
    return _Prepared(fit.model, fit.order, fit.warnings, whole=whole)


def _with_saved_model(opened: OpenInputs, options: Options, model: Fitted) -> _Prepared:
    """Match the inputs to the model's parsers. Corrections are held, but teach it nothing."""
    order = opened.order_in(model)
    warnings = restore_schemes(opened, model, order) + lacking_shards(opened.voters, opened.shards)
    if model.builtin:
        from depagg.corpus.builtin import prepare_for_model

        prepare_for_model(opened, options, model)
    if model.learner and model.learner.encoder:
        model.learner.encoder.announce(opened.count_words())
    if not options.correction_files:
        return _Prepared(model, order, warnings)
    corrections, remarks = read_corrections(
        options.correction_files, options.encoding, refuse_later=True
    )
    corpus = merged_corpus(opened, options, model, order, None)
    corpus, _ = with_other_work(opened, corpus, corrections, options.progress)
    found = find_sentences(corpus, corrections, None, options.progress)
    return _Prepared(model, order, warnings + remarks + found.warnings, found, model)
