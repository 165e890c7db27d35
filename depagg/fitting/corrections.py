"""Teach a model from checked sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from depagg.align.panel import Panel
from depagg.annotations.overlay import Overlay
from depagg.annotations.place import Placed
from depagg.annotations.plan import ShardChecks
from depagg.arrays import Floats, on_grid
from depagg.corpus.blocks import Block, read_panel
from depagg.fitted.model import Fitted
from depagg.fitting.locate import Found, MergedCorpus
from depagg.fitting.offsets import Examples, calibrated, examples_of, learn_offsets
from depagg.learning.offsets import Offsets
from depagg.merging.pipeline import MergeOptions, score, segmented


def taught(corpus: MergedCorpus, found: Found, sample: Panel) -> tuple[Fitted, Offsets]:
    """The model with offsets from all the sentences, and the offsets from the labelled alone."""
    model = corpus.model
    voice = on_grid(np.sqrt(model.families.share / model.families.share.sum()))
    labelled = _examples(corpus, found.labelled, voice, is_sample=True)
    corrected = _examples(corpus, found.corrections, voice, is_sample=False)
    uncorrected = calibrated(learn_offsets(labelled, voice), labelled)
    offsets = uncorrected
    if corrected:
        offsets = calibrated(learn_offsets(labelled + corrected, voice), labelled)
    accuracy = model.accuracy + _gain_in_accuracy(corpus, sample, offsets)
    return replace(model, offsets=offsets, accuracy=np.clip(accuracy, 0, 1)), uncorrected


def _examples(
    corpus: MergedCorpus, checks: Sequence[ShardChecks], voice: Floats, is_sample: bool
) -> list[Examples]:
    def tasks() -> Iterator[tuple[Block, Sequence[Placed]]]:
        for shard, own in zip(corpus.shards, checks, strict=True):
            holding = (each for each in own.with_blocks(shard.corpus) if each[1])
            for block, placed in islice(holding, len(own.by_block)):
                yield block.reordered(corpus.order), placed

    work = partial(_examples_in, corpus.model, corpus.settings, corpus.at_hand, voice, is_sample)
    return list(corpus.workers.run(work, tasks()))


def _examples_in(
    model: Fitted,
    settings: MergeOptions,
    whole: Panel | None,
    voice: Floats,
    is_sample: bool,
    task: tuple[Block, Sequence[Placed]],
) -> Examples:
    panel = whole or read_panel(task[0], len(model.names))
    voted = segmented(panel, model)
    scored = score(panel, voted, model, settings)
    return examples_of(scored, Overlay(panel, voted, task[1]), voice, is_sample)


def _gain_in_accuracy(corpus: MergedCorpus, sample: Panel, offsets: Offsets) -> Floats:
    """(K,) how far the offsets move each parser's expected accuracy on the sample."""
    scored = score(sample, segmented(sample, corpus.model), corpus.model, corpus.settings)
    votes = scored.arcs.votes
    gain = scored.with_offsets(offsets).chances(votes) - scored.scores.chances(votes)
    return on_grid(votes.per_expert(gain) / np.maximum(votes.per_expert(np.ones(len(gain))), 1))
