"""One block in, its text and its counts out. This is what a worker runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depagg.aggregators.vote import Vote
from depagg.align.panel import Panel
from depagg.conll.write import Treebank, select, write
from depagg.corpus.blocks import Block, read_panel
from depagg.errors import DepaggError
from depagg.fitted.model import Fitted
from depagg.merging.assemble import (
    agree_on_second_arcs,
    assemble,
    sentence_confidence,
    with_confidence,
    with_second_arcs,
)
from depagg.merging.counting import tally_block
from depagg.merging.doubts import TableRows, table_rows
from depagg.merging.pipeline import Merged, MergeOptions, merge_panel
from depagg.merging.review_sentences import block_shortlist
from depagg.merging.tally import Tally

SCORING_DECIMALS = 4


@dataclass(frozen=True)
class Writing:
    """What is made of the merged arcs."""

    confidence: bool = False
    min_confidence: float | None = None
    table: bool = False
    reviewed: int = 0  # sentences
    scoring: bool = False


@dataclass(frozen=True)
class Job:
    """A model, and what to make with it. `order` lists the inputs in the model's order."""

    model: Fitted
    order: Sequence[int]
    settings: MergeOptions
    writing: Writing


@dataclass(frozen=True)
class FilteredText:
    """Text split by the confidence threshold."""

    kept: bytes
    rejected: bytes = b""


@dataclass(frozen=True)
class MergedBlock:
    text: FilteredText
    # The same with DEPS or PHEAD kept, or None if this block's inputs do not agree on them.
    with_second_arcs: FilteredText | None
    table: TableRows | None
    to_score: tuple[bytes, ...]  # the whole merge, and the plain vote
    tally: Tally


def merge_block(job: Job, block: Block, panel: Panel | None = None) -> MergedBlock:
    """`panel` is the block already read, if the fit has it."""
    block, writing = block.reordered(job.order), job.writing
    panel = panel or read_panel(block, len(job.order))
    if writing.confidence and not job.settings.writes_conllu(panel):
        hint = "Pass --confidence-table FILE instead, or add --to conllu."
        raise DepaggError("CoNLL-X has no column for --confidence", hint)
    merged = merge_panel(panel, job.model, job.settings)
    assembled = assemble(merged, job.model, job.settings, block.number, writing.confidence)
    tally = tally_block(block, merged, assembled, job.order, writing.min_confidence)
    if writing.reviewed:
        as_conllu = replace(job.settings, to="conllu")
        shown = assemble(merged, job.model, as_conllu, block.number, rescored=True)
        tally.review = block_shortlist(merged, shown, writing.reviewed, job.order)
    treebank = assembled.treebank
    treebank = with_confidence(treebank, merged) if writing.confidence else treebank
    text = _filtered(treebank, merged, writing.min_confidence)
    second = text if agree_on_second_arcs(merged, assembled.conllu) else None
    if tally.second_arcs:
        second = second and _filtered(
            with_second_arcs(treebank, panel.parses[0]), merged, writing.min_confidence
        )
    table = table_rows(merged, assembled) if writing.table else None
    to_score = _to_score(job, merged) if writing.scoring else ()
    return MergedBlock(text, second, table, to_score, tally)


def scorable_text(merged: Merged, model: Fitted, settings: MergeOptions) -> bytes:
    """Every sentence as CoNLL-U, with confidences to more places than users get."""
    treebank = assemble(merged, model, replace(settings, to="conllu"), 0, True).treebank
    return select(write(with_confidence(treebank, merged, SCORING_DECIMALS)))


def _to_score(job: Job, merged: Merged) -> tuple[bytes, bytes]:
    equal = np.ones(len(job.order))
    vote = replace(
        job.model,
        paper_model=Vote(equal),
        token_weights=equal,
        break_weights=equal,
        column_weights=np.ones_like(job.model.column_weights),
    )
    voted = merge_panel(merged.alignment.panel, vote, job.settings)
    return scorable_text(merged, job.model, job.settings), scorable_text(voted, vote, job.settings)


def _filtered(treebank: Treebank, merged: Merged, threshold: float | None) -> FilteredText:
    sentences = write(treebank)
    if threshold is None:
        return FilteredText(select(sentences))
    kept = sentence_confidence(merged) >= threshold
    return FilteredText(select(sentences, kept), select(sentences, ~kept))
