"""Merge one block into its text and its counts. This is what a worker runs."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.text import excerpt
from depagg.annotation.answers import Annotation
from depagg.annotation.search import searched_form
from depagg.arrays import Bools, owners
from depagg.conll.column import BLANK, DEPREL, DEPS, FORM, MISC
from depagg.conll.extra import with_declaration
from depagg.conll.mentions import with_whole_mentions
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.conll.write import to_bytes
from depagg.corpus.blocks import Block, is_missing_shard, read_panel
from depagg.corpus.records import BlockWords, block_words
from depagg.corpus.tally import HISTOGRAM_BINS, SCORED_MERGES, FileTally, Tally
from depagg.errors import DepaggError, quote
from depagg.evaluation.counts import LEFT_OUT_BY
from depagg.learning.offsets import Offsets
from depagg.merging.assemble import (
    WORD_DECIMALS,
    add_confidence,
    appended,
    in_format,
    output_table,
    sentence_confidence,
    with_corrections,
)
from depagg.merging.carried import SecondArcs, extra_names, with_extra_columns, with_second_arcs
from depagg.merging.changes import Baselines
from depagg.merging.comments import dropped_comments
from depagg.merging.model import Fitted
from depagg.merging.pipeline import Merged, merge_panel
from depagg.merging.scored import Scored
from depagg.merging.teaching import merge_taught
from depagg.merging.valid import mended
from depagg.options import Options
from depagg.report.doubts import TableRows, table_rows
from depagg.report.fingerprint import Fingerprint
from depagg.report.questions import review_sentences, worth_reviewing
from depagg.report.review import Cutoffs
from depagg.votes.counting import Vote

_SCORING_DECIMALS = 4
# Enough to tell a parser's label scheme, while a file of junk labels cannot fill the memory.
_LABELS_COUNTED = 200


@dataclass(frozen=True)
class Job:
    """A model, and what to make with it."""

    model: Fitted
    order: Sequence[int]  # the inputs, in the model's order
    options: Options
    uncorrected: Fitted | None  # with corrections: the model without them, to count what changed
    recorded_blocks: float = 0  # how many of the first blocks give a record for each word

    @property
    def parsers(self) -> Sequence[int]:
        """`order`, if the inputs are parsers' and not just the words."""
        return self.order if self.model.has_parsers else ()

    @property
    def scored_merges(self) -> Sequence[str]:
        """What is scored before the parsers. Without them there is no vote."""
        return SCORED_MERGES if self.parsers else SCORED_MERGES[:1]


class BlockTask(NamedTuple):
    block: Block
    corrections: Annotation | None
    cutoffs: Cutoffs  # what its sentences must pass to be reviewed
    # What the corrections give anywhere in the block's file.
    own_ids: Collection[str]
    own_columns: Sequence[str]


class MergedBlock(NamedTuple):
    text: bytes
    second_arcs: SecondArcs  # The sink removes them again unless every sentence has them.
    is_kept: Bools  # (S,) the sentences that pass --min-confidence
    rows: TableRows | None  # of --confidence-table
    words: BlockWords | None
    to_score: list[Table]  # with gold: the whole merge, the plain vote, and any built-in parser
    tally: Tally


class _Kept(NamedTuple):
    sentences: Bools  # (S,)
    arcs: Bools  # (N,) sure enough to be written, in whichever file its sentence goes to
    words: Bools  # (N,) those with an arc in the output


def merge_block(job: Job, task: BlockTask, whole: Panel | Scored | None = None) -> MergedBlock:
    """Merge a block. `whole` is that block, if the fit has read or scored it already."""
    model, options, block = job.model, job.options, task.block.reordered(job.order)
    parses = whole or read_panel(block, len(job.order))
    if model.learner or job.uncorrected:
        merged, baselines = merge_taught(parses, model, options, task.corrections, job.uncorrected)
    else:
        merged, baselines = merge_panel(parses, model, options), Baselines()
    if options.confidence and not merged.conllu:
        hint = "Pass --confidence-table FILE instead, or add --to conllu."
        raise DepaggError("CoNLL-X has no column for --confidence", hint)
    as_parsed = output_table(merged, model, block.number, options.confidence)
    table = with_corrections(as_parsed, merged, task.own_ids)
    respelt = _respelt_words(as_parsed, table, merged)
    merged, table, rules = mended(merged, table, model, options)

    kept = _kept_by_confidence(merged, options)
    tally = _tally(block, merged, job.order, kept)
    tally.checked, tally.rules = baselines.changes(merged), rules
    if options.reviewed:
        unmended = merged.overlay.voted if merged.overlay else merged.alignment.segmentation
        tally.text = Fingerprint.of(unmended.token_forms)
    tally.respelt, tally.first_respelt = len(respelt), next(iter(respelt), "")
    tally.own_columns_lost = not (merged.conllu or options.to) and _has_own_columns(merged)
    if options.reviewed and (wanted := worth_reviewing(merged, options, task.cutoffs)):
        shown = output_table(merged, model, block.number, rescored=True)
        shown = with_corrections(shown, merged, task.own_ids)
        tally.review = review_sentences(merged, shown, job.parsers, options, wanted)
    written, second_arcs = _as_written(merged, table, kept, task, options)
    tally.is_too_wide = options.valid and bool(written.extra)
    is_recorded = block.number < job.recorded_blocks
    return MergedBlock(
        with_whole_mentions(to_bytes(written), spared=_with_own_mentions(merged)),
        second_arcs,
        kept.sentences,
        None if options.confidence_table is None else table_rows(merged, table),
        block_words(merged, table, job.parsers) if is_recorded else None,
        [] if options.gold is None else _to_score(job, merged, kept),
        tally,
    )


def _kept_by_confidence(merged: Merged, options: Options) -> _Kept:
    """Mark the sentences and arcs that pass the thresholds, by their confidences as written."""
    sentences = sentence_confidence(merged) >= (options.min_confidence or 0)
    arcs = np.round(merged.confidence, WORD_DECIMALS) >= (options.min_word_confidence or 0)
    return _Kept(sentences, arcs, arcs & sentences[merged.arcs.word_sentence])


def _as_written(
    merged: Merged, table: Table, kept: _Kept, task: BlockTask, options: Options
) -> tuple[Table, SecondArcs]:
    """Add the confidences, blank the doubtful arcs, and carry over what the merge cannot choose."""
    if options.confidence:
        table = add_confidence(table, merged, WORD_DECIMALS)
    if not kept.arcs.all():
        table = _without_doubtful_arcs(table, merged, kept)
    table = in_format(table, merged.conllu, keeps_comments=options.to != "conllx")
    if merged.conllu and options.to is None:
        pieces, n_voters = task.block.pieces, merged.alignment.panel.n_voters
        parsers = [piece.dialect for piece in pieces[:n_voters] if not is_missing_shard(piece)]
        given = [piece.dialect for piece in pieces[n_voters:]]
        # UD's validator takes no extra column, so under --valid only a person's are worth that.
        names = extra_names([] if options.valid else parsers, given)
        table = with_extra_columns(table, merged, list(dict.fromkeys([*names, *task.own_columns])))
    if table.extra or merged.overlay:
        table = with_declaration(table, opens_file=task.block.number == 0)
    # A parser's DEPS may break UD's rules for them, which --valid does not mend.
    return with_second_arcs(table, merged, of_parsers=not options.valid)


def _respelt_words(before: Table, after: Table, merged: Merged) -> list[str]:
    """Describe the words that a person respelt without changing their letters."""
    if not (overlay := merged.overlay):
        return []
    old, new = before.columns[FORM][overlay.words], after.columns[FORM][overlay.words]
    return [
        f"{overlay.annotation.place(word)}: {quote(new[word])} for {quote(old[word])}"
        for word in np.flatnonzero(old.hashes != new.hashes).tolist()
        if searched_form(old[word]) == searched_form(new[word])
    ]


def _with_own_mentions(merged: Merged) -> set[int]:
    """Return the sentences whose `Entity` values are a person's, and so were not voted."""
    if not (overlay := merged.overlay):
        return set()
    own = overlay.annotation.own
    has_them = ["Entity" in say.misc_keys for say in own.says]
    return set(overlay.sentences[owners(own.bounds)[has_them]].tolist())


def _has_own_columns(merged: Merged) -> bool:
    """Whether the block's corrections have any MISC, DEPS or extra column."""
    if not merged.overlay:
        return False
    own = merged.overlay.annotation.own
    return bool(own.columns) or not all(own.table.columns[at].blank.all() for at in (MISC, DEPS))


def _without_doubtful_arcs(table: Table, merged: Merged, kept: _Kept) -> Table:
    """Blank the HEAD and DEPREL of doubtful words, except for whichever a person checked."""
    head = np.where(kept.arcs | merged.checked_head, table.head, NO_HEAD)
    deprel = table.columns[DEPREL].replaced(~(kept.arcs | merged.checked_label), BLANK)
    return replace(table.with_columns({DEPREL: deprel}), head=head)


def _to_score(job: Job, merged: Merged, kept: _Kept) -> list[Table]:
    """Return the merge, with the words that a filter drops marked, the plain vote and builtin."""

    def scorable(merged: Merged, model: Fitted) -> Table:
        table = output_table(merged, model, 0, rescored=True)
        return add_confidence(table, merged, _SCORING_DECIMALS)

    table, dropped = scorable(merged, job.model), ~kept.words
    misc = table.columns[MISC]
    marked = misc.replaced(dropped, appended(misc[dropped], f"{LEFT_OUT_BY['kept']}=Yes"))
    tables = [table.with_columns({MISC: marked})]
    if job.parsers:
        equal = np.ones(len(job.order))
        vote = replace(
            job.model,
            paper_model=Vote(equal),
            offsets=Offsets(),
            learner=None,
            builtin=None,
            token_weights=equal,
            break_weights=equal,
            column_weights=np.ones_like(job.model.column_weights),
        )
        voted = merge_panel(merged.alignment.panel, vote, job.options)
        tables.append(scorable(voted, vote))
    if job.model.builtin:
        alone = merged.by_builtin_alone() if merged.opinion else merged  # which has no words
        tables.append(output_table(alone, job.model, 0, rescored=True))
    return tables


def _tally(block: Block, merged: Merged, order: Sequence[int], kept: _Kept) -> Tally:
    """Count what happened in a block, for the summary and the warnings."""
    arcs, panel = merged.arcs, merged.alignment.panel
    in_input_order = np.argsort(order).tolist()
    voters = [_voter_tally(block, merged, file) for file in in_input_order]
    given = [FileTally(repairs=parse.repairs) for parse in panel.parses[len(order) :]]
    has_no_vote = (arcs.head == NO_HEAD).all(axis=0)
    nobody_proposed = merged.decoded.candidate < 0
    is_guessed = has_no_vote & nobody_proposed & (merged.confidence < 1)
    histogram = np.histogram(merged.confidence, HISTOGRAM_BINS, (0, 1))[0].tolist()
    is_unchecked = ~(merged.checked_head & merged.checked_label)
    is_rejected = ~kept.sentences[arcs.word_sentence]
    return Tally(
        files=voters + given,
        words=arcs.n_words,
        sentences=len(kept.sentences),
        candidates=arcs.votes.n_candidates,
        unvoted=int(is_guessed.sum()),
        not_trees=merged.decoded.not_trees,
        dropped_comments=dropped_comments(merged.alignment),
        unchecked_words=int(is_unchecked.sum()),
        unchecked_kept=int(np.sum(is_unchecked & kept.words)),
        confidence_millionths=round(merged.confidence[is_unchecked].sum() * 1e6),
        histogram=Counter(dict(enumerate(histogram))),
        rejected_sentences=int(np.sum(~kept.sentences)),
        rejected_words=int(is_rejected.sum()),
        blanked_words=int(np.sum(~is_rejected & ~kept.arcs)),
        kept_confidence_millionths=round(merged.confidence[is_unchecked & kept.words].sum() * 1e6),
        conllu=merged.conllu,
    )


def _voter_tally(block: Block, merged: Merged, file: int) -> FileTally:
    """Count a parser's votes, the words that it has beyond the merged text, and those it lacks."""
    alignment, piece = merged.alignment, block.pieces[file]
    parse = alignment.panel.parses[file]
    tally = FileTally(
        voted=int(np.sum(merged.arcs.head[file] != NO_HEAD)),
        repairs=parse.repairs,
        labels=Counter(dict(merged.labels.counts[file].most_common(_LABELS_COUNTED))),
    )
    if is_missing_shard(piece):
        return tally  # That has a warning of its own.
    if (unplaced := alignment.unplaced[file]).size:
        token = int(parse.word_token[unplaced[0]])
        tally.unplaced = len(unplaced)
        tally.first_unplaced = f"{parse.name}:{parse.line_of_token(token)}, {excerpt(parse, token)}"
    gaps = alignment.panel.reference.placements[file].gaps
    tally.lacking = sum(gap.stop - gap.first for gap in gaps if gap.file_first == gap.file_stop)
    if piece.is_last and parse.n_words:
        ends_in_gap = gaps and gaps[-1].file_stop == parse.n_tokens
        cut_short = ends_in_gap and alignment.same[file][-1] < 0  # It lacks the last merged word.
        if cut_short or not block.is_last:
            tally.stops_at = f"{parse.name}:{parse.line_of_token(parse.n_tokens)}"
    return tally
