"""Find annotated sentences anywhere in the merged text of a corpus."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from depagg.align.panel import Panel
from depagg.annotations.place import Placed, place_file, refuse_missing, settle
from depagg.annotations.plan import ShardChecks, by_shard
from depagg.annotations.search import BlockText, Search
from depagg.annotations.sentences import CheckedSentence
from depagg.annotations.text import searched_text
from depagg.annotations.validate import refuse_second_root
from depagg.corpus.blocks import Block, read_panel
from depagg.corpus.shards import Shard
from depagg.fitted.model import Fitted
from depagg.merging.assemble import sent_ids
from depagg.merging.pipeline import MergeOptions, segmented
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
    """Return the place of each corrected and each labelled sentence in the merged text.

    A correction that cannot be placed is an error; a labelled sentence is passed over.
    """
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
