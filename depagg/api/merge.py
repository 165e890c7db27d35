"""Merge several parses of one text."""

import io
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from depagg.api.choices import FitChoices, check_count, check_needed
from depagg.api.evaluate import scoring_of
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.result import MergeResult
from depagg.api.summary import summarise
from depagg.corpus.sources import Input, Inputs, source_of
from depagg.errors import DepaggError
from depagg.io.inputs import Readable
from depagg.io.outputs import DESCRIPTOR, STDOUT, Writable, refuse_clashes, writing
from depagg.merging.block import Job
from depagg.merging.folders import make_folders, merge_folders
from depagg.merging.pipeline import MergeOptions
from depagg.merging.run import Gold, Targets, Workers, merge_corpus
from depagg.options import (
    DECODERS,
    MAX_REVIEWED_SENTENCES,
    OUTPUT_FORMATS,
    REVIEWED_SENTENCES,
    ROOTS,
    Progress,
    Reading,
    check_choice,
    check_range,
)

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
    check_choice("decoding", str(decode), DECODERS)
    check_choice("roots", str(roots), ROOTS)
    check_choice("output format", to, OUTPUT_FORMATS)
    check_range("--min-confidence", min_confidence, 0, 1)
    check_count("--review", review, 0, MAX_REVIEWED_SENTENCES)
    check_count("--jobs", jobs, 1, _MAX_JOBS)
    check_needed("--keep-arcs", keep_arcs or None, "--segmentation FILE", segmentation)
    check_needed("--rejected", rejected, "--min-confidence X", min_confidence)
    check_needed("--scorer", scorer, "--gold FILE", gold)
    reading = Reading(format, encoding, skip_invalid)
    choices = FitChoices(method, types, length_threshold, type_map, label_map, labelled, weights)
    if model is not None and any(choice is not None for choice in vars(choices).values()):
        hint = "Give --method, --labelled and the other fitting options to `depagg fit` instead."
        raise DepaggError("--model is already fitted", hint)
    opened = OpenInputs(inputs, segmentation, reading, [*choices.files, model, gold])
    refuse_clashes([output, rejected, confidence_table, html], opened.paths)
    held = io.BytesIO()
    targets = Targets(held if output is None else output, rejected, confidence_table)
    kept = opened.place_of(keep_columns)
    truth = None if gold is None else Gold(source_of(gold, "gold", reading), scoring_of(scorer, ()))
    reviewed = (0 if html is None else REVIEWED_SENTENCES) if review is None else review

    in_shards = opened.shards[0].name is not None
    if in_shards:
        make_folders(targets)

    with ExitStack() as cleanup, writing() as open_output:
        # Outputs open first, so that a wrong path does not wait for the fit.
        page = None if html is None else open_output(html)
        writers = None if in_shards else targets.opened(open_output)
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
        settings = MergeOptions(decode == "tree", roots, to, keep_arcs, kept)
        table = confidence_table is not None
        job = Job(fitted, order, settings, confidence, min_confidence, table, reviewed, bool(truth))
        workers = Workers(jobs, scheduler)
        warnings = opened.warnings(fit, choices)
        whole = fit.sample if fit and fit.is_whole else None
        del fit  # Its sample takes more memory than a block does.
        if writers:
            corpus = opened.shards[0].corpus
            tally = merge_corpus(job, corpus, writers, truth, workers, progress, whole)
        else:
            shards = opened.shards
            tally = merge_folders(job, shards, targets, truth, workers, opened.paths, progress)
        result = summarise(job, opened, tally, truth, warnings)
        if page:
            from depagg.report.html import render_page

            page.write(render_page(result.to_dict(), result.review).encode(errors="replace"))
    return replace(result, _merged=held.getvalue() if output is None else _file_at(output))


def _file_at(output: Writable) -> str | None:
    """The file that can be read back, if the output is one."""
    if not isinstance(output, str | os.PathLike) or output == STDOUT:
        return None
    path = os.path.abspath(output)
    return path if os.path.isfile(path) and not DESCRIPTOR.fullmatch(path) else None
