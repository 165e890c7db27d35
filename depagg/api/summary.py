"""From a merge's tally to the result that users get."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.api.corrections import CorrectionReport
from depagg.api.inputs import OpenInputs
from depagg.api.learnt import LearningReport
from depagg.api.model import Model
from depagg.api.parsers import rate_parsers, scheme_warnings
from depagg.api.result import MergeResult
from depagg.corpus.shards import unscored_shards
from depagg.errors import count
from depagg.evaluation.parts import kept_las, unchecked_las
from depagg.evaluation.scores import evaluation
from depagg.review.sentences import doubtful_sentences
from depagg.running.block import Job
from depagg.running.counting import HISTOGRAM_BINS
from depagg.running.run import SCORED_MERGES, Gold
from depagg.running.tally import Tally
from depagg.running.warnings import merge_warnings


def summarise(
    job: Job, opened: OpenInputs, tally: Tally, gold: Gold | None, earlier_warnings: Sequence[str]
) -> MergeResult:
    """The result, still without the merged text."""
    files, words = [source.file for source in opened.voters], max(tally.words, 1)
    warnings = list(earlier_warnings)
    warnings += merge_warnings(tally, files, opened.given.file if opened.given else None)
    warnings += scheme_warnings(files, [own.labels for own in tally.files[: len(files)]])
    warnings += tally.rules.warnings()
    if stale := tally.stale_shards:
        warnings.append(
            f"the output still holds {count(len(stale), 'shard')} of an earlier run that the "
            f"inputs lack, such as {stale[0]}"
        )
    if edited := tally.edited_shards:
        warnings.append(
            f"{count(len(edited), 'edited output')} merged anew; the edits are "
            f"kept, as in {edited[0]}. To use them, move them to a folder for --corrections"
        )
    scores = None
    if gold:
        scores = evaluation(tally.scores, gold.source.file, [*SCORED_MERGES, *files], (), 0)
        warnings += [line for line in scores.warnings if line not in warnings]
        warnings += unscored_shards(gold.source, opened.shards)
    learnt_from = 0 if job.model is job.uncorrected else tally.checked.words
    rated = rate_parsers(job.model, job.order, files)
    parsers = tuple(
        replace(
            parser,
            voted=100 * tally.files[at].voted / words,
            las=scores.systems[len(SCORED_MERGES) + at].las if scores else None,
        )
        for at, parser in enumerate(rated)
    )
    own, kept = np.argsort(job.order), tally.words - tally.rejected_words - tally.blanked_words
    return MergeResult(
        model=Model(job.model, rated, (), opened.paths, learnt_from),
        parsers=parsers,
        agreement=tuple(map(tuple, (100 * job.model.agreement[np.ix_(own, own)]).tolist())),
        format="conllu" if tally.conllu else "conllx",
        n_words=tally.words,
        n_sentences=tally.sentences,
        candidates_per_word=tally.candidates / words,
        confidence=tally.confidence_millionths / 1e6 / words,
        confidence_histogram=tuple(tally.histogram[step] for step in range(HISTOGRAM_BINS)),
        non_trees=tally.not_trees,
        rejected_sentences=tally.rejected_sentences,
        rejected_words=tally.rejected_words,
        shards=tally.shards,
        skipped_shards=tally.skipped_shards,
        scores=scores,
        review=tuple(tally.review[: job.writing.reviewed]),
        warnings=tuple(warnings),
        _doubtful=tuple(doubtful_sentences(tally.review, job.writing.reviewed)),
        _merged=None,
        _inputs=opened.paths,
        corrections=None if job.uncorrected is None else _corrections(tally, len(files)),
        invalid_sentences=tally.rules.invalid_sentences if tally.rules.is_ud else None,
        mended_arcs=tally.rules.moved_arcs,
        mended_tags=tally.rules.changed_tags,
        learnt=LearningReport.of(job.model.learner, tally.checked.learnt),
        blanked_words=tally.blanked_words,
        kept_confidence=tally.kept_confidence_millionths / 1e6 / kept if kept else None,
        kept_las=kept_las(tally.scores) if job.writing.filters else None,
    )


def _corrections(tally: Tally, n_parsers: int) -> CorrectionReport:
    counts, parsers = tally.checked, range(n_parsers if tally.scores else 0)
    return CorrectionReport(
        counts.sentences,
        counts.recut,
        counts.words,
        counts.wrong,
        counts.others_changed,
        unchecked_las(tally.scores, 0),
        tuple(unchecked_las(tally.scores, len(SCORED_MERGES) + at) for at in parsers),
    )
