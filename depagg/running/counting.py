"""Count what happened in one merged block, for the summary and the warnings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from depagg.align.reference import excerpt
from depagg.conll.parse import NO_HEAD
from depagg.corpus.blocks import Block, is_missing_shard
from depagg.corpus.mismatches import Mismatches
from depagg.merging.assemble import Assembled, has_second_arcs
from depagg.merging.pipeline import Merged
from depagg.running.filtering import Kept
from depagg.running.tally import FileTally, Tally

HISTOGRAM_BINS = 20
# Enough to tell a parser's label scheme, while a file of junk labels cannot fill the memory.
_LABELS_COUNTED = 200


def tally_block(
    block: Block,
    merged: Merged,
    assembled: Assembled,
    order: Sequence[int],
    kept: Kept,
) -> Tally:
    """Return one merged block's counts. `order` lists the inputs in the model's order."""
    arcs, parses = merged.arcs, merged.alignment.panel.parses
    voted = arcs.head != NO_HEAD
    histogram = np.histogram(merged.confidence, HISTOGRAM_BINS, (0, 1))[0].tolist()
    rejected = ~kept.sentences
    files = [FileTally(repairs=parse.repairs) for parse in parses]
    for file, counts in enumerate(files[: len(order)]):
        counts.voted = int(voted[file].sum())
        counts.labels.update(dict(merged.labels.counts[file].most_common(_LABELS_COUNTED)))
        _count_mismatches(counts, block, merged, file)
    return Tally(
        files=[*(files[file] for file in np.argsort(order)), *files[len(order) :]],
        words=arcs.n_words,
        sentences=len(rejected),
        candidates=arcs.votes.n_candidates,
        unvoted=int(
            np.sum(~voted.any(axis=0) & (merged.confidence < 1) & (merged.decoded.candidate < 0))
        ),
        not_trees=merged.decoded.not_trees,
        dropped_comments=assembled.comments.dropped,
        confidence_millionths=round(merged.confidence.sum() * 1e6),
        histogram=Counter(dict(enumerate(histogram))),
        rejected_sentences=int(rejected.sum()),
        rejected_words=int(np.diff(arcs.sentences)[rejected].sum()),
        blanked_words=int(np.sum(kept.sentences[arcs.word_sentence] & ~kept.arcs)),
        kept_confidence_millionths=round(merged.confidence[kept.words].sum() * 1e6),
        conllu=assembled.conllu,
        second_arcs=has_second_arcs(merged.alignment.panel),
    )


def count_whole_sentences(tally: Tally, mismatches: Sequence[Mismatches]) -> None:
    """Add to the tally the sentences that matching left out or reordered."""
    for file, found in zip(tally.files, mismatches, strict=True):
        file.unplaced += found.left_out
        file.first_unplaced = found.first_left_out or file.first_unplaced
        file.doubled, file.first_doubled = found.doubled, found.first_doubled
        file.moved = found.moved
        file.stops_at = "" if found.is_complete else file.stops_at


def _count_mismatches(tally: FileTally, block: Block, merged: Merged, file: int) -> None:
    """Count the words that a parser has beyond the merged text, and those that it lacks."""
    alignment, piece = merged.alignment, block.pieces[file]
    parse = alignment.panel.parses[file]
    if is_missing_shard(piece):
        return  # A missing shard has a warning of its own.
    if (unplaced := alignment.unplaced[file]).size:
        token = int(parse.word_token[unplaced[0]])
        tally.unplaced = len(unplaced)
        tally.first_unplaced = f"{parse.name}:{parse.line_of_token(token)}, {excerpt(parse, token)}"
    gaps = alignment.panel.reference.placements[file].gaps
    tally.lacking = sum(gap.stop - gap.first for gap in gaps if gap.file_first == gap.file_stop)
    if piece.is_last and parse.n_words:
        cut_short = gaps and gaps[-1].file_stop == parse.n_tokens and alignment.same[file][-1] < 0
        if cut_short or not block.is_last:
            tally.stops_at = f"{parse.name}:{parse.line_of_token(parse.n_tokens)}"
