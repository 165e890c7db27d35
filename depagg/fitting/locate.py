"""Find annotated sentences anywhere in the merged text of a corpus."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from depagg.align.panel import Panel
from depagg.annotations.place import Placed, place_file, refuse_missing, settle
from depagg.annotations.plan import ShardChecks, by_shard
from depagg.annotations.ranges import RangeSearch
from depagg.annotations.search import BlockText, Place, Search
from depagg.annotations.sentences import CheckedSentence
from depagg.annotations.slips import Conventions, mend_sentences
from depagg.annotations.text import multiwords_of, searched_text
from depagg.annotations.validate import refuse_wrong_roots
from depagg.annotations.versions import without_moved
from depagg.arcs.labels import Labels
from depagg.conll.parse import UPOS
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


class _Searched(NamedTuple):
    places: Mapping[str, list[Place]]
    block_starts: list[list[int]]  # for each shard, in the whole text
    one_root: bool
    conventions: Conventions


def find_sentences(
    corpus: MergedCorpus,
    corrections: Sequence[CheckedFile],
    labelled: CheckedFile,
    progress: Progress | None,
) -> Found:
    """Return the place of each corrected and each labelled sentence in the merged text.

    A correction that cannot be placed is an error; a labelled sentence is passed over.
    """
    files = [*corrections, labelled]
    ranges = RangeSearch(sentence for file in files for sentence in file)
    text = _search(corpus, files, ranges, progress)
    *corrections, labelled = files = [ranges.restored(file, text.places) for file in files]
    if any(sentence.chars not in text.places for file in files for sentence in file):
        text = _search(corpus, files, RangeSearch(()), progress)
    # Other schemes may give their roots several relations.
    root_is_labelled = text.conventions.ud_relations or (
        text.one_root and "root" in text.conventions.spelling
    )
    placed: list[Placed] = []
    warnings: list[str] = []
    for file in corrections:
        refuse_missing(file, text.places)
        mended, slips = mend_sentences(file, text.conventions)
        for sentence in mended:
            refuse_wrong_roots(sentence.words, text.one_root, root_is_labelled)
        own, remarks = place_file(mended, text.places, echoing=True)
        placed += own
        warnings += slips + remarks
    placed, overruled = settle(placed, text.one_root)
    sample = settle(place_file(labelled, text.places, echoing=False)[0], one_root=False)[0]
    held, rated = (by_shard(_answers(own), text.block_starts) for own in (placed, sample))
    return Found(held, rated, warnings + overruled)


def _answers(placed: Sequence[Placed]) -> list[Placed]:
    """Open the arcs that the page moved: a merge completes each tree by itself."""
    return [
        each._replace(
            sentence=replace(each.sentence, words=tuple(without_moved(each.sentence.words)))
        )
        for each in placed
    ]


def _search(
    corpus: MergedCorpus,
    files: Sequence[CheckedFile],
    ranges: RangeSearch,
    progress: Progress | None,
) -> _Searched:
    """Go through the merged text once, and show each block to `ranges` too."""
    search = Search(sentence.chars for file in files for sentence in file)
    block_starts: list[list[int]] = []
    one_root, conventions = True, Conventions()
    work = partial(_text_of, corpus.model, corpus.settings, corpus.at_hand)
    with closing(corpus.workers.run(work, _blocks(corpus))) as texts:
        for done, text in enumerate(texts, 1):
            if text.opens_shard:
                block_starts.append([])
            block_starts[-1].append(search.size)
            search.add(text)
            ranges.add(text)
            one_root &= text.one_root
            conventions |= text.conventions
            if progress:
                progress("finding checked sentences", done, None)
    return _Searched(search.places, block_starts, one_root, conventions)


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
    labels = Labels(panel, model.label_map)
    ud_tags = any(each.dialect.ud_tags and UPOS in each.facts.filled for each in panel.parses)
    return BlockText(
        searched_text(segmentation),
        ids,
        opens_shard,
        settings.wants_one_root(panel, model),
        multiwords_of(segmentation),
        Conventions(frozenset(labels.spellings()), labels.is_ud, ud_tags),
    )
