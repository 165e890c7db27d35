"""Score systems or a merge against gold, and compare parsers, a block at a time."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import IO

import numpy as np

from depagg.align.words import align_words
from depagg.conll.read import Piece, read_piece
from depagg.conll.sources import (
    Source,
    read_tables,
    refuse_double_stdin,
    source_of,
    spool,
    temporary_file,
)
from depagg.conll.table import Table
from depagg.conll.write import sentence_texts
from depagg.corpus.blocks import Corpus, read_block, read_panel
from depagg.corpus.fitting import SampleFit
from depagg.corpus.inputs import (
    OpenInputs,
    counterparts,
    lacking_shards,
    shards_of,
    sources_of,
    unscored_shards,
)
from depagg.corpus.maps import with_maps_read
from depagg.corpus.mismatches import Mismatches
from depagg.corpus.planning import match_tables
from depagg.corpus.schemes import convert_to_ud
from depagg.corpus.warnings import RENAMES_NOTHING
from depagg.errors import DepaggError
from depagg.evaluation.agreement import AgreementCounts, AnnotatorAgreement
from depagg.evaluation.counts import Totals, count_block, count_mismatches
from depagg.evaluation.judge import REASONS, Judgement, Scoring
from depagg.evaluation.scores import GoldScores, gold_scores
from depagg.merging.pipeline import segmented
from depagg.options import Input, Inputs, Options, Progress, Reading
from depagg.report.gold import GoldArcs
from depagg.report.review import ReviewSentence
from depagg.ud.schemes import in_scheme

# Called for each block, with a judgement for each system.
_Observer = Callable[[Sequence[Judgement]], None]


def evaluate_inputs(gold: Input, systems: Input | Inputs, options: Options) -> GoldScores:
    """Score systems as the user gave them."""
    truth, sources = source_of(gold, "gold", options.reading), sources_of(systems, options.reading)
    if not sources:
        raise DepaggError("there is nothing to score", "Give at least one parse.")
    refuse_double_stdin([options.label_map, *(source.origin for source in (truth, *sources))])
    options = with_maps_read(options, sources)
    warnings = convert_to_ud(sources) if options.convert else []
    scores = _score_sources(truth, sources, options)
    is_renamed = any(REASONS["renamed"] in each.unofficial_because for each in scores.systems)
    if options.renames and not is_renamed:
        warnings.append(RENAMES_NOTHING)
    return replace(scores, warnings=(*warnings, *scores.warnings))


def score_systems(gold: Input, systems: Sequence[Source], options: Options) -> GoldScores:
    """Score files, or folders of shards, that are open already."""
    return _score_sources(source_of(gold, "gold", options.reading), systems, options)


def _score_sources(gold: Source, systems: Sequence[Source], options: Options) -> GoldScores:
    shards, totals = shards_of(systems, len(systems)), Totals()
    for shard, truth in zip(shards, counterparts(gold, shards), strict=True):
        totals.update(
            _count_files(truth, shard.corpus.sources, _scoring(options), options.progress)
        )
    files = [source.file for source in systems]
    scores = gold_scores(totals, gold.file, files, options.breakdowns, options.seed)
    gaps = lacking_shards(systems, shards) + unscored_shards(gold, shards)
    return replace(scores, warnings=(*gaps, *scores.warnings))


def _scoring(options: Options, n_merges: int = 0) -> Scoring:
    return Scoring(
        options.scorer, options.breakdowns, options.renames, options.confusions, n_merges
    )


def _count_files(
    gold: Source,
    systems: Sequence[Source],
    scoring: Scoring,
    progress: Progress | None,
    observe: _Observer | None = None,
) -> Totals:
    corpus, totals = Corpus([*systems, gold], given=True), Totals()
    with ExitStack() as cleanup:
        for source in corpus.sources:
            if source.path is None:  # It may have to be reordered. A named pipe stays streamed.
                source.keep_for_rereading(cleanup)
        for block in corpus:
            tables = read_block(block, len(systems))
            totals.update(_count_tables(tables, corpus.mismatches, scoring, observe))
            if progress:
                progress("scoring", block.number + 1, corpus.n_blocks)
    totals.update(_count_unscored(corpus.mismatches))
    return totals


def _count_tables(
    tables: Sequence[Table],
    mismatches: Sequence[Mismatches],
    scoring: Scoring,
    observe: _Observer | None,
) -> Totals:
    """Count what the systems get right in one block. The last table is the gold."""
    is_partial = [each.left_out > 0 for each in mismatches]
    totals, judgements = count_block(tables[-1], tables[:-1], scoring, is_partial)
    if observe:
        observe(judgements)
    return totals


def _count_unscored(mismatches: Sequence[Mismatches]) -> Totals:
    """Count each system's left-out, doubled and moved text. The last file is the gold."""
    totals = Totals()
    for system, each in enumerate(mismatches[:-1]):
        totals.update(count_mismatches(system, each.left_out, each.doubled, each.moved))
    return totals


class MergeScorer:
    """Scores a merge, the plain vote and the parsers, once the last block has been merged.

    The gold has no say in where blocks end, and may have its sentences in any order. So the tables
    of a merge in several blocks wait in temporary files, to be cut anew together with the gold.
    """

    def __init__(self, names: Sequence[str], cleanup: ExitStack) -> None:
        self._names, self._cleanup = names, cleanup
        self._latest: Sequence[Table] = ()
        self._files: list[IO[bytes]] = []
        self._sentence_lines = [1]  # where each sentence starts in the merge's file

    def add(self, tables: Sequence[Table]) -> None:
        """Take the next block: a table for each of the names, then any built-in parser's."""
        self._write_latest()
        self._latest = tables

    def score(
        self,
        gold: Source,
        parsers: Sequence[Source],
        review: Sequence[ReviewSentence],
        options: Options,
    ) -> tuple[Totals, list[ReviewSentence]]:
        """Return the counts, and the reviewed sentences with the gold's arcs."""
        n_merges, names = len(self._names), (*self._names, "builtin")  # which is scored last
        scoring = _scoring(options, n_merges)
        gold.keep_for_rereading(self._cleanup)
        if not self._files and Corpus([*parsers, gold]).is_short:  # All fits in memory.
            tables = list(map(_numbered, self._latest, names))
            arcs = GoldArcs(review, tables[0].line.tolist(), n_merges)
            tables[n_merges:n_merges] = map(_whole_table, parsers)
            tables, mismatches = match_tables([*tables, _whole_table(gold)])
            totals = _count_tables(tables, mismatches, scoring, arcs.add)
            totals.update(_count_unscored(mismatches))
            return totals, arcs.sentences
        self._write_latest()
        sources = []
        for file, name in zip(self._files, names, strict=False):
            file.seek(0)
            sources.append(Source(file, name, name, Reading("conllu")))
        sources[n_merges:n_merges] = parsers
        arcs = GoldArcs(review, self._sentence_lines, n_merges)
        totals = _count_files(gold, sources, scoring, options.progress, arcs.add)
        return totals, arcs.sentences

    def _write_latest(self) -> None:
        for at, table in enumerate(self._latest):
            if at == len(self._files):
                self._files.append(temporary_file(self._cleanup))
            texts = sentence_texts(table)
            spool(self._files[at], "".join(texts).encode())
            if at == 0:  # the merge itself
                for text in texts:
                    self._sentence_lines.append(self._sentence_lines[-1] + text.count("\n"))
        self._latest = ()


def _numbered(table: Table, name: str) -> Table:
    """Return a table that was never a file, with each sentence's number in place of its line."""
    lines_above = np.zeros(table.n_words, dtype=np.int64)
    return replace(table, name=name, line=np.arange(table.n_sentences) + 1, lines_above=lines_above)


def _whole_table(source: Source) -> Table:
    """Return the sentences of a file that is short enough to be one block, or a missing shard."""
    if source.origin is None:
        return read_piece(Piece(source.file, source.dialect(), b""))
    table = Table.chain(list(read_tables(source)))
    return in_scheme(replace(table, dialect=source.dialect()))


def agreement_of(opened: OpenInputs, fit: SampleFit, options: Options) -> AnnotatorAgreement:
    """Compare each pair of parsers on the whole text, where their ratings need only a sample."""
    scoring = _scoring(replace(options, renames=fit.model.label_map))
    counts, given = AgreementCounts(len(fit.order), scoring), opened.given is not None
    # A sentence that only two of many annotators have still shows how those two agree.
    corpora = (Corpus(shard.corpus.sources, given, keep_all=not given) for shard in opened.shards)
    for done, block in enumerate(chain.from_iterable(corpora), 1):
        panel = read_panel(block.reordered(fit.order), len(fit.order))
        counts.add(align_words(panel, segmented(panel, fit.model)))
        if options.progress:
            options.progress("comparing", done, None)
    return counts.result(opened.files, fit.order)
