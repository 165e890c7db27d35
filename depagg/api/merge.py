"""Merge several parses of one text."""

import io
import math
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from depagg.api.choices import FitChoices, check_count, check_needed
from depagg.api.corrections import Corrections, listed
from depagg.api.evaluate import scoring_of
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.plan import Plan, plan_merge
from depagg.api.result import MergeResult
from depagg.api.summary import summarise
from depagg.corpus.sources import Input, Inputs, source_of
from depagg.io.inputs import Readable
from depagg.io.outputs import Writable, writing
from depagg.io.overwriting import refuse_overwriting, sealed_review
from depagg.io.paths import DESCRIPTOR, STDOUT
from depagg.merging.pipeline import MergeOptions
from depagg.merging.valid.block import valid_options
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
from depagg.report.command import NextStep, merge_again
from depagg.review.asking import Asking
from depagg.running.block import Job, Writing
from depagg.running.folders import make_folders, merge_folders
from depagg.running.run import Gold, Targets, Workers, merge_corpus
from depagg.running.sink import Writers
from depagg.running.tally import Tally

_MAX_JOBS = 1024
# With an output, memory must stay flat, so `result.words` is kept for a short text only.
_RECORDED_BLOCKS = 4


def merge(
    inputs: Inputs,
    output: Writable | None = None,
    *,
    method: str | None = None,
    types: str | None = None,
    length_threshold: int | None = None,
    type_map: Readable | Mapping[str, str] | None = None,
    label_map: Readable | Mapping[str, str] | None = None,
    scheme: Input | None = None,
    labelled: Input | None = None,
    corrections: Corrections | None = None,
    treebank: Corrections | None = None,
    encoder: "str | os.PathLike[str] | None" = None,
    weights: Readable | Mapping[str, float] | None = None,
    model: Model | Readable | None = None,
    segmentation: Input | None = None,
    keep_all: bool = False,
    keep_arcs: bool = False,
    keep_columns: Input | None = None,
    decode: str = "tree",
    roots: str = "auto",
    to: str | None = None,
    valid: bool = False,
    confidence: bool = False,
    confidence_table: Writable | None = None,
    min_confidence: float | None = None,
    min_word_confidence: float | None = None,
    rejected: Writable | None = None,
    html: Writable | None = None,
    review_file: Writable | None = None,
    review: int | None = None,
    review_by: str | None = None,
    part: str | None = None,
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

    Each keyword is the command's option of that name.

    Args:
        inputs: One or more parses of one text. A mapping gives the parsers names.
        output: A path or an open file, written as the merge goes, so that memory stays flat; a
            folder if the inputs are folders. Without one, the result holds the sentences.
        method: The model that chooses the arcs.
        types: Rate the parsers apart on each type of arc, such as "root" or "label".
        length_threshold: The longest arc that is short, for types by length.
        type_map: Each relation's type, as a dict or a file of two columns.
        label_map: Labels to rename before anything else, likewise.
        scheme: The input whose annotation scheme is written, or "ud". By default UD's, if any
            input has it. spaCy's English trees are converted to UD; other schemes get no vote.
        labelled: Gold trees for a few random sentences, to learn from. They are not copied.
        corrections: One CoNLL-U input or a list of them, in which a person has checked some words.
            Their arcs are held, and the merge learns from them. The later input wins.
        treebank: One CoNLL-U input or a list of them, with other text in the wanted conventions.
            The merge learns from it; no parser need have been run on it.
        encoder: A Hugging Face model's name, or its folder, to learn from the annotation with.
        weights: Each parser's known accuracy, as a dict or a file of two columns.
        model: A result of `fit`, or its file, in place of the fitting keywords above.
            Corrections are then held, and nothing is learnt from them.
        segmentation: Take the words and sentences from this file.
        keep_all: Keep every sentence that any input has, not just those that half of them have.
        keep_arcs: Hold the arcs that `segmentation` has.
        keep_columns: The input whose LEMMA, UPOS, XPOS and FEATS are copied, not voted on.
        decode: "tree" for the best tree, or "word" for each word's best arc.
        roots: "one" or "many" in a sentence; "auto" goes by the inputs.
        to: "conllu" or "conllx". By default CoNLL-U, if any input is.
        valid: Write the likeliest analysis that breaks none of UD's universal rules.
        confidence: Write each word's and each sentence's confidence into the output.
        confidence_table: Where to write the confidences and the runners-up as TSV.
        min_confidence: Keep only the sentences at or above this, from 0 to 1.
        min_word_confidence: Write `_` for the HEAD and DEPREL of the words below this.
        rejected: Where to write the sentences below `min_confidence`.
        html: Where to write the page for checking doubtful words.
        review_file: Where to write the doubtful sentences as CoNLL-U, to edit into corrections.
        review: How many words the page asks about, and the most sentences that `review_file`
            and `result.review` hold.
        review_by: "word", or "sentence" to ask for `review` whole sentences.
        part: One annotator's share of the sentences to review, such as "2/3".
        gold: Score the merge, the vote and each parser against this. It never affects the merge.
        scorer: "ud", "conll07" or "conll06". By default it follows the gold's format.
        format: The inputs' dialect, if the guess from their content is wrong.
        encoding: That of the files which are not Unicode.
        skip_invalid: Let a parser abstain on its malformed lines and sentences.
        jobs: Worker processes. None takes all cores, if the input is large enough to gain.
        scheduler: The address of a Dask cluster to run on.
        progress: Called with a stage's name, the steps done, and their total if it is known.
    """
    keywords = dict(locals())  # for the page to show how to merge again
    check_choice("decoding", str(decode), DECODERS)
    check_choice("roots", str(roots), ROOTS)
    check_choice("output format", to, OUTPUT_FORMATS)
    check_range("--min-confidence", min_confidence, 0, 1)
    check_range("--min-word-confidence", min_word_confidence, 0, 1)
    check_count("--review", review, 0, MAX_REVIEWED_SENTENCES)
    check_count("--jobs", jobs, 1, _MAX_JOBS)
    check_needed("--keep-arcs", keep_arcs or None, "--segmentation FILE", segmentation)
    check_needed("--rejected", rejected, "--min-confidence X", min_confidence)
    check_needed("--scorer", scorer, "--gold FILE", gold)
    reading = Reading(format, encoding, skip_invalid)
    choices = FitChoices(
        method,
        types,
        length_threshold,
        type_map,
        label_map,
        labelled,
        weights,
        scheme,
        corrections=listed(corrections),
        treebanks=listed(treebank),
        encoder=encoder,
    )
    choices.refuse_beside(model)
    opened = OpenInputs(inputs, segmentation, reading, [*choices.files, model, gold], keep_all)
    refuse_overwriting([output, rejected, confidence_table, html], opened.paths, review_file)
    held = io.BytesIO()
    targets = Targets(held if output is None else output, rejected, confidence_table)
    kept = opened.place_of(keep_columns, "--keep-columns")
    settings = MergeOptions(decode == "tree", roots, to, keep_arcs, kept)
    settings = valid_options(settings, min_word_confidence) if valid else settings
    truth = None if gold is None else Gold(source_of(gold, "gold", reading), scoring_of(scorer, ()))
    is_reviewed = html is not None or review_file is not None
    made = Writing(
        confidence=confidence,
        min_confidence=min_confidence,
        min_word_confidence=min_word_confidence,
        table=confidence_table is not None,
        reviewed=REVIEWED_SENTENCES * is_reviewed if review is None else review,
        scoring=bool(truth),
        recorded_blocks=math.inf if output is None else 0 if opened.in_shards else _RECORDED_BLOCKS,
        asking=Asking.of(review_by, part),
    )
    workers = Workers(jobs, scheduler)
    if opened.in_shards:
        make_folders(targets)

    with ExitStack() as cleanup, writing() as open_output:
        # Outputs open first, so that a wrong path does not wait for the fit.
        page, doubts = (None if each is None else open_output(each) for each in (html, review_file))
        sinks = targets if opened.in_shards else targets.opened(open_output)
        if model is None or truth or choices.rereads:
            opened.keep_for_rereading(cleanup)
        plan = plan_merge(opened, choices, model, settings, workers, progress)
        job = Job(plan.model, plan.order, settings.reordered(plan.order), made, plan.uncorrected)
        tally = _run(job, plan, opened, sinks, truth, workers, progress)
        result = summarise(job, opened, tally, truth, plan.warnings)
        if page:
            page.write(_page(result, merge_again(inputs, keywords), made))
        if doubts:
            doubts.write(sealed_review(_doubtful_conllu(result), review_file))
    words = sinks.words if isinstance(sinks, Writers) else []
    merged = held.getvalue() if output is None else _file_at(output)
    return replace(result, _merged=merged, _words=tuple(words))


def _page(result: MergeResult, again: NextStep, made: Writing) -> bytes:
    from depagg.report.html import render_page

    page = render_page(result.to_dict(), result._doubtful, again, made.reviewed, made.asking)
    return page.encode(errors="replace")


def _doubtful_conllu(result: MergeResult) -> bytes:
    from depagg.report.review_file import review_file

    return review_file(result._doubtful)


def _run(
    job: Job,
    plan: Plan,
    opened: OpenInputs,
    sinks: Targets | Writers,
    gold: Gold | None,
    workers: Workers,
    progress: Progress | None,
) -> Tally:
    if isinstance(sinks, Targets):
        return merge_folders(
            job, opened.shards, plan.checks, sinks, gold, workers, opened.paths, progress
        )
    return merge_corpus(
        job, opened.shards[0].corpus, plan.checks[0], sinks, gold, workers, progress, plan.whole
    )


def _file_at(output: Writable) -> str | None:
    """The file that can be read back, if the output is one."""
    if not isinstance(output, str | os.PathLike) or output == STDOUT:
        return None
    path = os.path.abspath(output)
    return path if os.path.isfile(path) and not DESCRIPTOR.fullmatch(path) else None
