"""Count what happened in one merged block, for the summary and the warnings."""

from collections.abc import Sequence

import numpy as np

from depagg.align.reference import excerpt
from depagg.conll.parse import NO_HEAD
from depagg.corpus.blocks import Block
from depagg.merging.assemble import Assembled, sentence_confidence
from depagg.merging.pipeline import Merged
from depagg.merging.tally import Tally

HISTOGRAM_BINS = 20
# Enough to tell a parser's label scheme, while a file of junk labels cannot fill the memory.
_LABELS_COUNTED = 200


def tally_block(
    block: Block,
    merged: Merged,
    assembled: Assembled,
    order: Sequence[int],
    min_confidence: float | None,
) -> Tally:
    """Files are counted by their place among the inputs, which `order` gives."""
    arcs, tally = merged.arcs, Tally()
    counts, voted = tally.counts, arcs.head != NO_HEAD
    counts["words",], counts["sentences",] = arcs.n_words, len(arcs.sentences) - 1
    counts["candidates",] = arcs.votes.n_candidates
    counts["unvoted",] = int(np.sum(~voted.any(axis=0) & (merged.confidence < 1)))
    counts["not_trees",] = merged.decoded.not_trees
    counts["dropped_comments",] = assembled.comments.dropped
    counts["conllu",] = int(assembled.conllu)
    counts["confidence_millionths",] = round(merged.confidence.sum() * 1e6)
    histogram = np.histogram(merged.confidence, HISTOGRAM_BINS, (0, 1))[0].tolist()
    counts.update({("histogram", step): words for step, words in enumerate(histogram)})
    if min_confidence is not None:
        rejected = sentence_confidence(merged) < min_confidence
        counts["rejected_sentences",] = int(rejected.sum())
        counts["rejected_words",] = int(np.diff(arcs.sentences)[rejected].sum())
    for file, parse in enumerate(merged.alignment.panel.parses):
        place = order[file] if file < len(order) else file
        counts.update({("repair", place, kind): n for kind, n in parse.repairs.items()})
    for file, place in enumerate(order):
        counts["voted", place] = int(voted[file].sum())
        labels = merged.labels.counts[file].most_common(_LABELS_COUNTED)
        counts.update({("label", place, label): n for label, n in labels})
        _count_mismatches(tally, block, merged, file, place)
    return tally


def _count_mismatches(tally: Tally, block: Block, merged: Merged, file: int, place: int) -> None:
    """Where a parser's text is not the merged text."""
    alignment, piece = merged.alignment, block.pieces[file]
    parse = alignment.panel.parses[file]
    if piece.is_last and piece.first_line == 1 and not piece.data:
        return  # A missing shard has a warning of its own.
    if (unplaced := alignment.unplaced[file]).size:
        token = int(parse.word_token[unplaced[0]])
        tally.counts["unplaced", place] = len(unplaced)
        tally.examples["unplaced", place] = (
            f"{parse.name}:{parse.line_of_token(token)}, {excerpt(parse, token)}"
        )
    gaps = alignment.panel.reference.placements[file].gaps
    tally.counts["lacking", place] = sum(
        gap.stop - gap.first for gap in gaps if gap.own_first == gap.own_stop
    )
    if piece.is_last and parse.n_words:
        cut_short = gaps and gaps[-1].own_stop == parse.n_tokens and alignment.same[file][-1] < 0
        if cut_short or not block.is_last:
            tally.examples["stops", place] = f"{parse.name}:{parse.line_of_token(parse.n_tokens)}"
