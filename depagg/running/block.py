"""One block in, its text and its counts out. This is what a worker runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from depagg.aggregators.vote import Vote
from depagg.align.panel import Panel
from depagg.annotations.place import Placed
from depagg.arrays import Bools
from depagg.columns.misc import with_entry
from depagg.conll.spans import Spans
from depagg.conll.write import select, write
from depagg.corpus.blocks import Block, read_panel
from depagg.errors import DepaggError
from depagg.evaluation.parts import LEFT_OUT_BY
from depagg.fitted.model import Fitted
from depagg.learning.offsets import Offsets
from depagg.merging.assemble import (
    agree_on_second_arcs,
    assemble,
    with_confidence,
    with_second_arcs,
)
from depagg.merging.pipeline import Merged, MergeOptions, choose, merge_panel, score, segmented
from depagg.merging.scored import Scored
from depagg.merging.valid.block import count_invalid, made_valid
from depagg.review.asking import Asking
from depagg.review.describe import block_shortlist, review_sentences
from depagg.review.doubts import TableRows, table_rows
from depagg.review.sentences import Cutoffs
from depagg.running.correcting import merge_taught
from depagg.running.counting import tally_block
from depagg.running.filtering import Kept, kept_by, without_doubtful_arcs
from depagg.running.records import BlockWords, block_words
from depagg.running.tally import CheckTally, Tally

SCORING_DECIMALS = 4


@dataclass(frozen=True)
class Writing:
    """What is made of the merged arcs."""

    confidence: bool = False
    min_confidence: float | None = None
    table: bool = False
    reviewed: int = 0  # sentences
    scoring: bool = False
    min_word_confidence: float | None = None
    recorded_blocks: float = 0  # how many of the first blocks give a record for each word
    asking: Asking = field(default_factory=Asking)

    @property
    def filters(self) -> bool:
        return self.min_confidence is not None or self.min_word_confidence is not None


@dataclass(frozen=True)
class Job:
    """A model, and what to make with it. `order` lists the inputs in the model's order."""

    model: Fitted
    order: Sequence[int]
    settings: MergeOptions
    writing: Writing
    # With corrections: the model without them, to count what they changed.
    uncorrected: Fitted | None = None


class FilteredText(NamedTuple):
    sentences: bytes
    is_kept: bytes = b""  # a byte for each sentence, if there is a threshold on sentences


class MergedBlock(NamedTuple):
    text: FilteredText
    # The same with DEPS or PHEAD kept, or None if this block's inputs do not agree on them.
    with_second_arcs: FilteredText | None
    table: TableRows | None
    to_score: tuple[bytes, ...]  # the whole merge, and the plain vote
    tally: Tally
    words: BlockWords | None


def merge_block(
    job: Job, task: tuple[Block, Sequence[Placed], Cutoffs], whole: Panel | Scored | None = None
) -> MergedBlock:
    """`task` is a block, its checked sentences, and what its sentences must pass to be reviewed.

    `whole` is that block, if already read or scored.
    """
    block, writing = task[0].reordered(job.order), job.writing
    whole = whole or read_panel(block, len(job.order))
    panel = whole.alignment.panel if isinstance(whole, Scored) else whole
    if writing.confidence and not job.settings.writes_conllu(panel):
        hint = "Pass --confidence-table FILE instead, or add --to conllu."
        raise DepaggError("CoNLL-X has no column for --confidence", hint)
    if job.uncorrected is None and job.model.learner is None:
        if not isinstance(whole, Scored):
            whole = score(panel, segmented(panel, job.model), job.model, job.settings)
        merged, checked = choose(whole, job.model, job.settings), CheckTally()
    else:
        merged, checked = merge_taught(panel, job.model, job.settings, task[1], job.uncorrected)
    assembled = assemble(merged, job.model, job.settings, block.number, writing.confidence)
    if job.settings.valid:
        merged, assembled, rules = made_valid(merged, assembled, job.model, job.settings)
    else:
        rules = count_invalid(merged, assembled)
    kept = kept_by(merged, writing.min_confidence, writing.min_word_confidence)
    tally = tally_block(block, merged, assembled, job.order, kept)
    tally.checked, tally.rules = checked, rules
    if writing.reviewed and (
        doubtful := block_shortlist(merged, writing.reviewed, task[2], writing.asking)
    ):
        as_conllu = replace(job.settings, to="conllu")
        shown = assemble(merged, job.model, as_conllu, block.number, rescored=True)
        tally.review = review_sentences(merged, shown, doubtful, job.order, writing.asking)
    treebank = assembled.treebank
    treebank = with_confidence(treebank, merged) if writing.confidence else treebank
    if not kept.arcs.all():
        treebank = without_doubtful_arcs(treebank, merged, kept)
    is_kept = b"" if writing.min_confidence is None else kept.sentences.tobytes()
    text = FilteredText(select(write(treebank)), is_kept)
    may_keep = kept.arcs.all() and not job.settings.valid
    second = text if may_keep and agree_on_second_arcs(merged, assembled.conllu) else None
    if second and tally.second_arcs:
        second = FilteredText(select(write(with_second_arcs(treebank, panel.parses[0]))), is_kept)
    table = table_rows(merged, assembled) if writing.table else None
    to_score = _to_score(job, merged, kept) if writing.scoring else ()
    is_recorded = block.number < writing.recorded_blocks
    words = block_words(merged, assembled, job.order) if is_recorded else None
    return MergedBlock(text, second, table, to_score, tally, words)


def scorable_text(
    merged: Merged, model: Fitted, settings: MergeOptions, dropped: Bools | None = None
) -> bytes:
    """Every sentence as CoNLL-U, with confidences to more places than users get."""
    treebank = assemble(merged, model, replace(settings, to="conllu"), 0, True).treebank
    if dropped is not None:
        misc, words = treebank.columns[-1], np.flatnonzero(dropped)
        marked = with_entry(misc[words], Spans.repeated(LEFT_OUT_BY["kept"] + b"=Yes", len(words)))
        treebank = replace(treebank, columns=[*treebank.columns[:-1], misc.replaced(words, marked)])
    return select(write(with_confidence(treebank, merged, SCORING_DECIMALS)))


def _to_score(job: Job, merged: Merged, kept: Kept) -> tuple[bytes, bytes]:
    equal = np.ones(len(job.order))
    vote = replace(
        job.model,
        paper_model=Vote(equal),
        offsets=Offsets(),
        learner=None,
        token_weights=equal,
        break_weights=equal,
        column_weights=np.ones_like(job.model.column_weights),
    )
    voted = merge_panel(merged.alignment.panel, vote, job.settings)
    own = scorable_text(merged, job.model, job.settings, ~kept.words)
    return own, scorable_text(voted, vote, job.settings)
