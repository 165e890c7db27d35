"""Fit on a corpus of any size: sample it, estimate, and learn from labelled sentences."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from depagg.align.panel import Panel
from depagg.align.text import normal_form
from depagg.annotations.folders import files_of
from depagg.annotations.read import checked_sentences
from depagg.annotations.sentences import CheckedSentence
from depagg.annotations.treebanks import mended_blocks
from depagg.arcs.confidence import fit_correction
from depagg.arcs.labels import Labels
from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, Parse
from depagg.conll.read import Piece, read_piece
from depagg.corpus.blocks import Block, read_block, read_panel
from depagg.corpus.sample import SAMPLE_ROWS, SEED, draw_sample
from depagg.corpus.shards import Shard
from depagg.corpus.sources import Source
from depagg.errors import DepaggError, count
from depagg.fitted.model import Fitted
from depagg.fitting.estimate import estimate
from depagg.fitting.labelled import (
    GoldSentence,
    Observed,
    gold_sentences,
    judge_confidence,
    locate,
    observe,
    without_chance_matches,
)
from depagg.fitting.locate import Found
from depagg.fitting.recipe import Recipe
from depagg.merging.pipeline import MergeOptions, merge_panel
from depagg.merging.scored import Scored
from depagg.options import Progress
from depagg.parallel.heap import release_freed_memory
from depagg.running.block import scorable_text

# Of a corpus in shards, this many are sampled from, or more if they are too short.
_SAMPLED_SHARDS = 32
_OTHER_TEXT = "Label a few sentences of the text that is merged, or give other text as --treebank."


@dataclass(frozen=True)
class SampleFit:
    model: Fitted
    order: list[int]  # the inputs, in the model's order
    sample: Panel  # in that order
    is_whole: bool  # the sample is the corpus's one block
    warnings: list[str]
    labelled: Sequence[CheckedSentence] = ()  # those that are yet to be learnt from
    found: Found | None = None  # where they and the corrections are
    uncorrected: Fitted | None = None  # the model without corrections
    scored: Scored | None = None  # the corpus's one block, before anything is learnt


def fit_corpus(
    shards: Sequence[Shard],
    names: Sequence[str],
    recipe: Recipe,
    labelled: Source | None,
    progress: Progress | None,
) -> SampleFit:
    sample = draw_sample([shard.corpus for shard in shards], len(names), progress)
    release_freed_memory()
    panel = sample.panel
    # Sums of floats depend on their order, so that order must come from the content.
    keys = [
        (p.head.tobytes(), piece)
        for p, piece in zip(panel.parses, sample.checksums, strict=True)
    ]
    order = sorted(range(len(names)), key=lambda file: (keys[file], names[file]))
    panel, names = panel.reordered(order), [names[file] for file in order]
    is_whole = sample.is_whole
    if labelled is None:
        model, scored = estimate(panel, names, recipe, None)
        return SampleFit(model, order, panel, is_whole, [], scored=scored if is_whole else None)

    gold, warnings = _read_labelled(labelled)
    sought = gold_sentences(gold)
    observed, found = _observe(shards, order, sought, recipe)
    matched = [sentence for own in found.values() for sentence in own]
    if not matched:
        cause = "none of these sentences is in the inputs' text"
        raise DepaggError(
            cause if sought else "no word here has a HEAD", _OTHER_TEXT, labelled.file
        )
    used = without_chance_matches(matched, sought)
    if lost := len(sought) - len(matched):
        remark = (
            f"{count(lost, 'labelled sentence')} of {len(sought):,} not found in the inputs' text"
        )
        if by_chance := len(matched) - len(used):
            remark += f", and {by_chance:,} more left out as chance matches"
        if 2 * len(used) < len(sought):
            remark += "; to learn from annotation of another text, give it as --treebank"
        warnings.append(f"{labelled.file}: {remark}")
    if not used:
        return SampleFit(estimate(panel, names, recipe, None)[0], order, panel, is_whole, warnings)
    if len(used) < len(matched):
        observed, found = _observe(shards, order, used, recipe)
    if all(parse.columns[DEPREL].blank.all() for parse in gold):
        warnings.append(f"{labelled.file}: no word has a DEPREL, so only the heads are used")
    model = replace(estimate(panel, names, recipe, observed)[0], labelled_sentences=len(used))
    if recipe.method == "families":
        return SampleFit(_calibrated(model, shards, order, found), order, panel, is_whole, warnings)
    # A trained scorer's confidence follows what it learns, and needs no correction of its own.
    sentences = sorted((s for parse in gold for s in checked_sentences(parse)), key=_by_content)
    if 2 * len(used) < len(sought):
        # A later, looser search would find the short ones of the rest inside other sentences.
        texts = {sentence.chars for sentence in used}
        sentences = [
            s for s in sentences if "".join(normal_form(t.form) for t in s.tokens) in texts
        ]
    return SampleFit(model, order, panel, is_whole, warnings, sentences)


def _read_labelled(labelled: Source) -> tuple[list[Parse], list[str]]:
    """Return the blocks of a labelled file, or of a folder's files, and warnings."""
    sources, warnings = files_of(labelled)
    blocks = (mended_blocks(source, warnings, strict=False) for source in sources)
    return list(chain.from_iterable(blocks)), warnings


def _by_content(sentence: CheckedSentence) -> tuple[str, str]:
    return sentence.chars, str([word.arc for word in sentence.words])


def _blocks(shards: Sequence[Shard], order: Sequence[int]) -> Iterator[Block]:
    return (block.reordered(order) for shard in shards for block in shard.corpus)


def _observe(
    shards: Sequence[Shard],
    order: Sequence[int],
    sought: Sequence[GoldSentence],
    recipe: Recipe,
) -> tuple[Observed | None, dict[int, list[GoldSentence]]]:
    """Return how the parsers do on the sentences, and which sentences each block holds."""
    observed, found = None, {}
    for number, block in enumerate(_blocks(shards, order) if sought else ()):
        if located := locate(read_block(block, len(order))[: len(order)], sought, block.layout):
            alignment, found[number] = located
            seen = observe(alignment, Labels(alignment.panel, recipe.label_map))
            observed = observed + seen if observed else seen
            here = set(found[number])
            if not (sought := [sentence for sentence in sought if sentence not in here]):
                break
    return observed, found


def _calibrated(
    model: Fitted,
    shards: Sequence[Shard],
    order: Sequence[int],
    found: dict[int, list[GoldSentence]],
) -> Fitted:
    """Merge the blocks that hold labelled sentences, and correct the confidence by the outcome."""
    judged = []
    for number, block in zip(range(max(found) + 1), _blocks(shards, order), strict=False):
        if number in found:
            merged = merge_panel(read_panel(block, len(order)), model, MergeOptions())
            parse = read_piece(
                Piece("merge", Dialect(), scorable_text(merged, model, MergeOptions()))
            )
            if located := locate([parse], found[number]):
                judged.append(
                    judge_confidence(located[0], Labels(located[0].panel, model.label_map))
                )
    if not judged:
        return model
    return replace(
        model, correction=fit_correction(*map(np.concatenate, zip(*judged, strict=True)))
    )
