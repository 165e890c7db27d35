"""Find checked sentences anywhere in a corpus, and teach a model from them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.annotations.overlay import Overlay
from depagg.annotations.place import Placed, place_file, refuse_missing, settle
from depagg.annotations.plan import ShardChecks, by_shard
from depagg.annotations.search import BlockText, Search
from depagg.annotations.sentences import CheckedSentence, refuse_second_root
from depagg.annotations.text import searched_text
from depagg.arrays import Floats, on_grid
from depagg.corpus.blocks import Block, read_panel
from depagg.corpus.shards import Shard
from depagg.fitted.model import Fitted
from depagg.fitting.offsets import Examples, calibrated, examples_of, learn_offsets
from depagg.learning.offsets import Offsets
from depagg.merging.assemble import sent_ids
from depagg.merging.pipeline import MergeOptions, score, segmented
from depagg.options import Progress
from depagg.running.run import Workers

CheckedFile = Sequence[CheckedSentence]


class MergedCorpus(NamedTuple):
    """A corpus, and all that decides how it is merged."""

    shards: Sequence[Shard]
    model: Fitted
    order: Sequence[int]  # the inputs, in the model's order
    settings: MergeOptions
    workers: Workers
    whole: Panel | None = None  # its only block, if that has been read

    @property
    def at_hand(self) -> Panel | None:
        """A cluster's workers read the block again, which is cheaper than sending it."""
        return None if self.workers.scheduler else self.whole


class Found(NamedTuple):
    """For each shard, where the sentences are."""

    corrections: list[ShardChecks]
    labelled: list[ShardChecks]
    warnings: list[str]

    @property
    def n_checked(self) -> int:
        """How many words the corrections hold."""
        blocks = (placed for shard in self.corrections for placed in shard.by_block.values())
        return sum(
            w.is_checked for placed in blocks for each in placed for w in each.sentence.words
        )


def find_sentences(
    corpus: MergedCorpus,
    corrections: Sequence[CheckedFile],
    labelled: CheckedFile,
    progress: Progress | None,
) -> Found:
    """A correction that cannot be placed is an error; a labelled sentence is passed over."""
    search = Search(sentence.chars for file in (*corrections, labelled) for sentence in file)
    block_starts: list[list[int]] = []
    one_root = True
    work = partial(_text_of, corpus.model, corpus.settings, corpus.at_hand)
    with closing(corpus.workers.run(work, _blocks(corpus))) as texts:
        for done, text in enumerate(texts, 1):
            if text.opens_shard:
                block_starts.append([])
            block_starts[-1].append(search.size)
            search.add(text)
            one_root &= text.one_root
            if progress:
                progress("finding checked sentences", done, None)
    placed: list[Placed] = []
    warnings: list[str] = []
    for file in corrections:
        refuse_missing(file, search.places)
        for sentence in file if one_root else ():
            refuse_second_root(sentence.words)
        own, remarks = place_file(file, search.places, echoing=True)
        placed += own
        warnings += remarks
    placed, overruled = settle(placed, one_root)
    sample = settle(place_file(labelled, search.places, echoing=False)[0], one_root=False)[0]
    return Found(
        by_shard(placed, block_starts), by_shard(sample, block_starts), warnings + overruled
    )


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


def _blocks(corpus: MergedCorpus) -> Iterator[tuple[Block, bool]]:
    for shard in corpus.shards:
        for at, block in enumerate(shard.corpus):
            yield block.reordered(corpus.order), at == 0


def _text_of(
    model: Fitted, settings: MergeOptions, whole: Panel | None, task: tuple[Block, bool]
) -> BlockText:
    block, opens_shard = task
    panel = whole or read_panel(block, len(model.names))
    segmentation = segmented(panel, model)
    ids = sent_ids(panel, segmentation, model, block.number)
    return BlockText(
        searched_text(segmentation), ids, opens_shard, settings.wants_one_root(panel, model)
    )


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
