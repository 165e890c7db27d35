"""`merge`, and its result."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from depagg.api.base import Result, takes
from depagg.api.evaluate import Evaluation
from depagg.api.fit import LearningReport, Model, learning_report
from depagg.api.ratings import BuiltinRating, ParserRating, rate_builtin, rate_parsers, verdict_of
from depagg.conll.checksums import Holds
from depagg.conll.inputs import read_chunks
from depagg.conll.outputs import DESCRIPTOR, STDOUT, holding_back, with_copies, write_whole, writing
from depagg.conll.overwriting import refuse_answers, refuse_clashes
from depagg.corpus.folders import make_folders
from depagg.corpus.inputs import OpenInputs
from depagg.corpus.merge import MergeRun, merge_inputs
from depagg.corpus.records import BlockWords, WordRecord, word_records
from depagg.corpus.run import holds_of
from depagg.corpus.tally import HISTOGRAM_BINS, SCORED_MERGES
from depagg.errors import DepaggError, count
from depagg.evaluation.scores import kept_las, unchecked_las
from depagg.merging.model import Fitted
from depagg.options import Inputs, MergeKeywords, Options, Writable
from depagg.report.command import NextStep, merge_again
from depagg.report.review import ReviewSentence, doubtful_sentences, review_file
from depagg.report.summaries import merge_summary
from depagg.ud.schemes import convertible_scheme

if TYPE_CHECKING:
    from conllu import TokenList


@dataclass(frozen=True)
class _MergeCall(MergeKeywords):
    inputs: Inputs
    output: Writable | None = None


@takes(_MergeCall)
def merge(inputs: Inputs, output: Writable | None, options: Options) -> MergeResult:
    """Merge several parses of one text into one better parse.

    Each keyword is the command's option of that name. One that names a parse takes any kind of
    input, and one that names a file of two columns takes a dict too.

    Args:
        inputs: Paths, folders, open files, lists of `conllu.TokenList`, or spaCy or Stanza
            documents. A dict gives the parsers names.
        output: A path or an open file, written as the merge goes, so that memory stays flat; a
            folder if the inputs are folders. Without one, the result holds the sentences.
    """
    with OpenInputs(inputs, options) as opened:
        prepare_outputs(output, options, opened.paths, opened.in_shards)
        next_step = merge_again(inputs, output, options)
        return merge_opened(opened, output, options, fitted_model(options), next_step)


def prepare_outputs(
    output: Writable | None, options: Options, inputs: Sequence[str], in_shards: bool
) -> None:
    """Refuse outputs that would harm an input or a person's work, and make any folders."""
    outputs = [output, options.rejected, options.confidence_table, options.html]
    outputs.append(options.review_file)
    refuse_clashes(outputs, inputs)
    for path in filter(None, map(_file_at, outputs)):
        refuse_answers(path)
    if in_shards:
        make_folders(output, options, inputs)


def merge_opened(
    opened: OpenInputs,
    output: Writable | None,
    options: Options,
    model: Fitted | None,
    next_step: NextStep,
) -> MergeResult:
    """Merge, and write every output. `next_step` is the command that a page shows."""
    with holding_back() as copies, writing() as open_output:
        # These open first, so that a wrong path does not wait for the merge.
        page = None if options.html is None else open_output(options.html)
        review = None if options.review_file is None else open_output(options.review_file)
        run = merge_inputs(opened, options, output, model)
        result = _result(run, options)
        doubtful = doubtful_sentences(run.tally.review, options.reviewed)
        if page:
            page.write(_page(run, result, doubtful, next_step, options))
        if review:
            review.write(review_file(doubtful))
    merged = run.text if output is None else _file_at(output)
    return replace(result, warnings=tuple(with_copies(result.warnings, copies)), _merged=merged)


def fitted_model(options: Options) -> Fitted | None:
    if options.model is None:
        return None
    model = options.model if isinstance(options.model, Model) else Model.load(options.model)
    return model._fitted


def _page(
    run: MergeRun,
    result: MergeResult,
    doubtful: list[ReviewSentence],
    next_step: NextStep,
    options: Options,
) -> bytes:
    from depagg.report.html import render_page  # A merge without a page starts sooner.

    texts = run.tally.shard_texts or [run.tally.text]
    page = render_page(result.to_dict(), doubtful, next_step, options, texts, run.corrections)
    return page.encode(errors="replace")


def _file_at(output: Writable | None) -> str | None:
    """The file that can be read back, if the output is one."""
    if not isinstance(output, str | os.PathLike) or output == STDOUT:
        return None
    path = os.path.abspath(output)
    return path if os.path.isfile(path) and not DESCRIPTOR.fullmatch(path) else None


@dataclass(frozen=True)
class CorrectionReport:
    """What the corrections changed, against the same merge without them."""

    sentences: int
    recut_sentences: int  # those that changed the merge's tokens or breaks
    checked_words: int  # with a HEAD, a DEPREL or both
    wrong_words: int  # of those, the ones that the merge had wrong
    other_words_changed: int
    # With gold, in percent, on the words that were not checked.
    unchecked_las: float | None
    unchecked_parser_las: tuple[float | None, ...]  # in the order of the inputs


@dataclass(frozen=True, eq=False)
class MergeResult(Result):
    """The merged sentences and the report on them. Iterating gives `conllu.TokenList`s."""

    model: Model
    parsers: tuple[ParserRating, ...]  # in the order of the inputs
    builtin: BuiltinRating | None
    agreement: tuple[tuple[float, ...], ...]  # in percent, in that order
    format: str  # "conllu" or "conllx"
    convertible_scheme: str | None  # the output's scheme, if `scheme="ud"` would convert it
    n_words: int  # the rejected ones too
    n_sentences: int
    candidates_per_word: float
    unchecked_words: int  # those whose head or relation is the merge's
    confidence: float  # their expected LAS, from 0 to 1; 1 if there are none
    confidence_histogram: tuple[int, ...]  # words in 20 equal bins
    non_trees: int  # sentences; only word-by-word decoding leaves any
    invalid_sentences: int | None  # those that break a universal rule; None if not UD
    mended_arcs: int  # by `valid`
    mended_tags: int
    rejected_sentences: int
    rejected_words: int
    blanked_words: int  # in the kept sentences, written without their arcs
    kept_confidence: float | None  # the expected LAS of the kept unchecked words, from 0 to 1
    kept_las: float | None  # with gold and a filter: the percentage of them that is right
    shards: int  # 0 unless the inputs are folders
    skipped_shards: int
    corrections: CorrectionReport | None
    learnt: LearningReport | None  # with annotation
    scores: Evaluation | None  # of the merge, the vote, each parser, then any built-in one
    review: tuple[ReviewSentence, ...]  # the least certain first
    warnings: tuple[str, ...]
    _words: tuple[BlockWords, ...]
    _holds: Holds
    _merged: bytes | str | None = None  # the text itself, or the file that it went to

    @property
    def kept_words(self) -> int:
        """How many words the output has with their arcs."""
        return self.n_words - self.rejected_words - self.blanked_words

    @property
    def _is_draft(self) -> bool:
        """Whether it holds unchecked arcs in memory, where no checksum shows them to be so."""
        return self._holds is Holds.DRAFT and isinstance(self._merged, bytes)

    def as_bytes(self) -> bytes:
        """The merged file's content, in UTF-8."""
        if self._merged is None:
            hint = "Read them from there, or call merge() without `output`."
            raise DepaggError("the merged sentences went to a stream or a folder", hint)
        if isinstance(self._merged, bytes):
            return self._merged
        return b"".join(read_chunks(self._merged))

    @property
    def text(self) -> str:
        """The merged file's content."""
        return self.as_bytes().decode()

    @property
    def sentences(self) -> list[TokenList]:
        from depagg.conll.objects import token_lists

        return token_lists(self.text)

    def __iter__(self) -> Iterator[TokenList]:
        return iter(self.sentences)

    @cached_property
    def words(self) -> list[WordRecord]:
        """A dict for each word, as `pandas.DataFrame` takes them. Filters leave none out."""
        if sum(len(block.head) for block in self._words) < self.n_words:
            cause = "the words of shards, or of a long text, are not kept in memory"
            hint = "Call merge() without `output`, or read its `confidence_table`."
            raise DepaggError(cause, hint)
        names = [parser.name for parser in (*self.parsers, self.builtin) if parser]
        return list(word_records(self._words, names))

    def write(self, target: Writable) -> None:
        """Write the merged sentences, compressed if the name ends in .gz, .bz2, .xz or .zst."""
        refuse_clashes([target], self.model._inputs)
        write_whole(target, self.as_bytes(), self._holds)

    def __repr__(self) -> str:
        sizes = f"{count(self.n_words, 'word')} in {count(self.n_sentences, 'sentence')}"
        parsers = count(len(self.parsers), "parser")
        return f"<MergeResult: {sizes} from {parsers}, expected LAS {100 * self.confidence:.1f}>"

    def to_dict(self) -> dict[str, Any]:
        scores = self.scores.to_dict() if self.scores else None
        return self.model.to_dict() | {
            "format": self.format,
            "convertible_scheme": self.convertible_scheme,
            "words": self.n_words,
            "sentences": self.n_sentences,
            "candidates_per_word": self.candidates_per_word,
            "unchecked_words": self.unchecked_words,
            "confidence": self.confidence,
            "confidence_histogram": list(self.confidence_histogram),
            "non_trees": self.non_trees,
            "invalid_sentences": self.invalid_sentences,
            "mended_arcs": self.mended_arcs,
            "mended_tags": self.mended_tags,
            "kept_sentences": self.n_sentences - self.rejected_sentences,
            "kept_words": self.kept_words,
            "kept_share": self.kept_words / max(self.n_words, 1),
            "kept_confidence": self.kept_confidence,
            "kept_las": self.kept_las,
            "blanked_words": self.blanked_words,
            "rejected_sentences": self.rejected_sentences,
            "rejected_words": self.rejected_words,
            "corrections": asdict(self.corrections) if self.corrections else None,
            "learnt": self.learnt.to_dict() if self.learnt else None,
            "shards": self.shards,
            "skipped_shards": self.skipped_shards,
            "parsers": [parser.to_dict() for parser in self.parsers],
            "builtin": self.builtin.to_dict() if self.builtin else None,
            "verdict": asdict(verdict_of(self.model._fitted, self.parsers)),
            "agreement": [list(row) for row in self.agreement],
            "scores": scores,
            "calibration": scores["systems"][0]["calibration"] if scores else None,
            "warnings": list(self.warnings),
        }

    _summary = staticmethod(merge_summary)


def _result(run: MergeRun, options: Options) -> MergeResult:
    """The report on a merge, still without the merged text."""
    tally = run.tally
    words = max(tally.words, 1)  # to divide by
    unchecked, kept = tally.unchecked_words, tally.unchecked_kept
    ratings = rate_parsers(run.model, run.order, run.files)
    labels = [counts.labels for counts in tally.files[: len(run.files)]]
    # A saved model learns nothing from corrections.
    learnt_from = 0 if options.model is not None else tally.checked.words
    return MergeResult(
        model=Model(run.model, ratings, _inputs=run.paths, checked_words=learnt_from),
        parsers=_with_outcomes(ratings, run),
        builtin=rate_builtin(run.model, run.scores.systems[-1].las if run.scores else None),
        agreement=_agreement(run),
        format="conllu" if tally.conllu else "conllx",
        convertible_scheme=None if options.scheme else convertible_scheme(labels),
        n_words=tally.words,
        n_sentences=tally.sentences,
        candidates_per_word=tally.candidates / words,
        unchecked_words=unchecked,
        confidence=tally.confidence_millionths / 1e6 / unchecked if unchecked else 1.0,
        confidence_histogram=tuple(tally.histogram[step] for step in range(HISTOGRAM_BINS)),
        non_trees=tally.not_trees,
        invalid_sentences=tally.rules.invalid_sentences if tally.rules.is_ud else None,
        mended_arcs=tally.rules.moved_arcs,
        mended_tags=tally.rules.changed_tags,
        rejected_sentences=tally.rejected_sentences,
        rejected_words=tally.rejected_words,
        blanked_words=tally.blanked_words,
        kept_confidence=tally.kept_confidence_millionths / 1e6 / kept if kept else None,
        kept_las=kept_las(tally.scores) if options.filters else None,
        shards=tally.shards,
        skipped_shards=tally.skipped_shards,
        corrections=None if run.uncorrected is None else _correction_report(run),
        learnt=learning_report(run.model, tally.checked),
        scores=Evaluation.of(run.scores) if run.scores else None,
        review=tuple(tally.review[: options.reviewed]),
        warnings=tuple(run.warnings),
        _words=tuple(run.words),
        _holds=holds_of(tally),
    )


def _with_outcomes(ratings: Iterable[ParserRating], run: MergeRun) -> tuple[ParserRating, ...]:
    """The ratings, with the share of the words that each parser voted on, and its true LAS."""
    return tuple(
        replace(
            rating,
            voted=100 * run.tally.files[place].voted / max(run.tally.words, 1),
            las=run.scores.systems[len(SCORED_MERGES) + place].las if run.scores else None,
        )
        for place, rating in enumerate(ratings)
    )


def _agreement(run: MergeRun) -> tuple[tuple[float, ...], ...]:
    """Each pair's agreement in percent, in the order of the inputs."""
    in_model = [run.order.index(place) for place in range(len(run.files))]
    return tuple(tuple((100 * run.model.agreement[row, in_model]).tolist()) for row in in_model)


def _correction_report(run: MergeRun) -> CorrectionReport:
    checked, totals = run.tally.checked, run.tally.scores
    parsers = range(len(SCORED_MERGES), len(SCORED_MERGES) + len(run.files)) if run.scores else ()
    return CorrectionReport(
        sentences=checked.sentences,
        recut_sentences=checked.recut,
        checked_words=checked.words,
        wrong_words=checked.wrong,
        other_words_changed=checked.others_changed,
        unchecked_las=unchecked_las(totals, SCORED_MERGES.index("merge")),
        unchecked_parser_las=tuple(unchecked_las(totals, system) for system in parsers),
    )
