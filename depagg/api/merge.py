"""Merge several parses of one text."""

import io
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from depagg.api.choices import FitChoices
from depagg.api.evaluate import scoring_of
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.parsers import panel_warnings, rate_parsers
from depagg.api.result import MergeResult
from depagg.corpus.sources import Input, Inputs, source_of
from depagg.errors import DepaggError
from depagg.fitting.fit import Fit
from depagg.io.inputs import Readable
from depagg.io.outputs import Writable, refuse_clashes, writing
from depagg.merging.block import HISTOGRAM_BINS, Job
from depagg.merging.folders import check_folders, merge_folders
from depagg.merging.pipeline import Settings
from depagg.merging.run import SCORED_MERGES, Gold, Targets, Workers, merge_corpus
from depagg.merging.tally import Tally
from depagg.merging.warnings import by_file, merge_warnings
from depagg.options import (
    DECODERS,
    MAX_REVIEWED_SENTENCES,
    OUTPUT_FORMATS,
    REVIEWED_SENTENCES,
    ROOTS,
    Progress,
    check_choice,
    check_range,
)
from depagg.scoring.scores import evaluation

_MAX_JOBS = 1024


def merge(
    inputs: Inputs,
    output: Writable | None = None,
    *,
    method: str | None = None,
    types: str | None = None,
    length_threshold: int | None = None,
    type_map: Readable | Mapping[str, str] | None = None,
    label_map: Readable | Mapping[str, str] | None = None,
    labelled: Input | None = None,
    weights: Readable | Mapping[str, float] | None = None,
    model: Model | Readable | None = None,
    segmentation: Input | None = None,
    keep_arcs: bool = False,
    keep_columns: Input | None = None,
    decode: str = "tree",
    roots: str = "auto",
    to: str | None = None,
    confidence: bool = False,
    confidence_table: Writable | None = None,
    min_confidence: float | None = None,
    rejected: Writable | None = None,
    html: Writable | None = None,
    review: int | None = None,
    gold: Input | None = None,
    scorer: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> MergeResult:
    """Merge parses given as paths, folders, open files or lists of `conllu.TokenList`.

    With an `output`, sentences are written as they are made and memory stays flat; without one,
    the result holds them. Each keyword is the command's option of that name: see docs/api.md.
    """
    check_choice("decoding", decode, DECODERS)
    check_choice("roots", roots, ROOTS)
    check_choice("output format", to, OUTPUT_FORMATS)
    check_range("--min-confidence", min_confidence, 0, 1)
    check_range("--review", review, 0, MAX_REVIEWED_SENTENCES)
    check_range("--jobs", jobs, 1, _MAX_JOBS)
    _needs("--keep-arcs", keep_arcs or None, "--segmentation FILE", segmentation)
    _needs("--rejected", rejected, "--min-confidence X", min_confidence)
    _needs("--scorer", scorer, "--gold FILE", gold)
    choices = FitChoices(method, types, length_threshold, type_map, label_map, labelled, weights)
    if model is not None and any(choice is not None for choice in vars(choices).values()):
        hint = "Give --method, --labelled and the other fitting options to `depagg fit` instead."
        raise DepaggError("--model is already fitted", hint)
    opened = OpenInputs(
        inputs, segmentation, format, encoding, skip_invalid, [*choices.files, model, gold]
    )
    refuse_clashes([output, rejected, confidence_table, html], opened.paths)
    held = io.BytesIO()
    targets = Targets(held if output is None else output, rejected, confidence_table)
    in_shards = opened.shards[0].name is not None
    if in_shards:
        check_folders(targets, opened.paths)
    kept = opened.place_of(keep_columns)
    truth = (
        None
        if gold is None
        else Gold(source_of(gold, "gold", encoding), scoring_of(scorer, (), skip_invalid))
    )
    reviewed = (0 if html is None else REVIEWED_SENTENCES) if review is None else review

    with ExitStack() as cleanup, writing() as open_output:
        page = None if html is None else open_output(html)
        if model is None or truth:
            opened.keep_for_rereading(cleanup)
        fit = None
        if model is None:
            fit = opened.fit(choices, progress)
            fitted, order = fit.model, fit.order
        else:
            fitted = (model if isinstance(model, Model) else Model.load(model))._fitted
            order = opened.order_in(fitted)
        kept = order.index(kept) if kept in order else kept
        settings = Settings(decode == "tree", roots, to, keep_arcs, kept, skip_invalid)
        table = confidence_table is not None
        job = Job(fitted, order, settings, confidence, min_confidence, table, reviewed, bool(truth))
        workers = Workers(jobs, scheduler)
        if in_shards:
            tally = merge_folders(job, opened.shards, targets, truth, workers, progress)
        else:
            whole = fit.sample if fit and fit.is_whole else None
            corpus = opened.shards[0].corpus
            tally = merge_corpus(job, corpus, targets, open_output, truth, workers, progress, whole)
        result = _result(job, opened, fit, tally, truth)
        if page:
            from depagg.report.html import render_page

            page.write(render_page(result.to_dict(), result.review).encode(errors="replace"))
    on_disk = isinstance(output, str | os.PathLike) and os.path.isfile(output) and output != "-"
    return replace(
        result,
        _merged=held.getvalue()
        if output is None
        else os.path.abspath(str(output))
        if on_disk
        else None,
    )


def _needs(option: str, value: object, other: str, other_value: object) -> None:
    if value is not None and other_value is None:
        raise DepaggError(f"{option} needs {other}", f"Add it, or leave out {option}.")


def _result(
    job: Job, opened: OpenInputs, fit: Fit | None, tally: Tally, gold: Gold | None
) -> MergeResult:
    counts, files = tally.counts, [source.file for source in opened.voters]
    words = max(counts["words",], 1)
    warnings = [*(fit.warnings if fit else ()), *opened.lacking_shards()]
    warnings += merge_warnings(tally, files, opened.given.file if opened.given else None)
    warnings += panel_warnings(job.model, files, by_file(tally, "label", len(files)))
    scores = None
    if gold:
        totals = Counter({key[1:]: value for key, value in counts.items() if key[0] == "score"})
        scores = evaluation(totals, gold.source.file, [*SCORED_MERGES, *files], (), 0)
        warnings += [line for line in scores.warnings if line not in warnings]
    rated = rate_parsers(job.model, job.order, files)
    parsers = tuple(
        replace(
            parser,
            voted=100 * counts["voted", at] / words,
            las=scores.systems[len(SCORED_MERGES) + at].las if scores else None,
        )
        for at, parser in enumerate(rated)
    )
    own = np.argsort(job.order)
    return MergeResult(
        model=Model(job.model, rated, (), opened.paths),
        parsers=parsers,
        agreement=tuple(map(tuple, (100 * job.model.agreement[np.ix_(own, own)]).tolist())),
        format="conllu" if counts["conllu",] else "conllx",
        n_words=counts["words",],
        n_sentences=counts["sentences",],
        candidates_per_word=counts["candidates",] / words,
        confidence=counts["confidence_millionths",] / 1e6 / words,
        confidence_histogram=tuple(counts["histogram", step] for step in range(HISTOGRAM_BINS)),
        non_trees=counts["not_trees",],
        rejected_sentences=counts["rejected_sentences",],
        rejected_words=counts["rejected_words",],
        shards=counts["shards",],
        skipped_shards=counts["skipped_shards",],
        scores=scores,
        review=tuple(tally.review),
        warnings=tuple(warnings),
        _merged=None,
        _inputs=opened.paths,
    )
