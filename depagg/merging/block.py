"""One block in, its text and its counts out. This is what a worker runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depagg.align.panel import Panel
from depagg.conll.write import Treebank, select, write
from depagg.corpus.blocks import Block, read_panel
from depagg.errors import DepaggError
from depagg.fitting.model import Fitted
from depagg.merging.assemble import (
    agree_on_second_arcs,
    assemble,
    has_second_arcs,
    sentence_confidence,
    with_confidence,
    with_second_arcs,
)
from depagg.merging.counting import tally_block
from depagg.merging.doubts import TableRows, least_certain, table_rows
from depagg.merging.pipeline import Merged, Settings, merge_panel
from depagg.merging.tally import Tally
from depagg.models.vote import Vote

SCORING_DECIMALS = 4


@dataclass(frozen=True)
class Job:
    """A model, and what to make with it. `order` lists the inputs in the model's order."""

    model: Fitted
    order: Sequence[int]
    settings: Settings
    confidence: bool = False
    min_confidence: float | None = None
    table: bool = False
    reviewed: int = 0
    scoring: bool = False


@dataclass(frozen=True)
class Sorted:
    """Text split by the confidence threshold."""

    kept: bytes
    rejected: bytes = b""


@dataclass(frozen=True)
class MergedBlock:
    text: Sorted
    # The same with DEPS or PHEAD kept, or None if this block's inputs do not agree on them.
    with_second_arcs: Sorted | None
    table: TableRows | None
    to_score: tuple[bytes, ...]  # the whole merge, and the plain vote
    tally: Tally


def merge_block(job: Job, block: Block, panel: Panel | None = None) -> MergedBlock:
    """`panel` is the block already read, if the fit has it."""
    block = block.reordered(job.order)
    panel = panel or read_panel(block, len(job.order), job.settings.skip_invalid)
    if job.confidence and not job.settings.writes_conllu(panel):
        hint = "Pass --confidence-table FILE instead, or add --to conllu."
        raise DepaggError("CoNLL-X has no column for --confidence", hint)
    merged = merge_panel(panel, job.model, job.settings)
    assembled = assemble(merged, job.model, job.settings, block.number, job.confidence)
    tally = tally_block(block, merged, assembled, job.order, job.min_confidence)
    if job.reviewed:
        tally.review = least_certain(merged, assembled, job.reviewed, job.order)
    treebank = with_confidence(assembled.treebank, merged) if job.confidence else assembled.treebank
    text = _sorted(treebank, merged, job.min_confidence)
    second = text if agree_on_second_arcs(merged, assembled.conllu) else None
    if has_second_arcs(panel):
        tally.counts["second_arcs",] = 1
        second = second and _sorted(
            with_second_arcs(treebank, panel.parses[0]), merged, job.min_confidence
        )
    table = table_rows(merged, assembled) if job.table else None
    return MergedBlock(text, second, table, _to_score(job, merged) if job.scoring else (), tally)


def scorable_text(merged: Merged, model: Fitted, settings: Settings) -> bytes:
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


def _sorted(treebank: Treebank, merged: Merged, threshold: float | None) -> Sorted:
    sentences = write(treebank)
    if threshold is None:
        return Sorted(select(sentences))
    kept = sentence_confidence(merged) >= threshold
    return Sorted(select(sentences, kept), select(sentences, ~kept))
