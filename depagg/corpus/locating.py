"""Find annotated sentences in the blocks of a corpus, and rate the parsers on labelled ones."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import islice
from operator import add
from typing import NamedTuple

from depagg.align.panel import Panel
from depagg.annotation.answers import Annotation
from depagg.annotation.locate import (
    locate_corrections,
    locate_labelled,
    match_labelled,
    of_other_text,
)
from depagg.annotation.search import BlockStart, BlockText, search, sought_sentences
from depagg.annotation.slips import Conventions, name_lines
from depagg.conll.column import UPOS
from depagg.conll.table import Table
from depagg.corpus.blocks import Block, read_panel
from depagg.corpus.inputs import Shard
from depagg.corpus.workers import Workers
from depagg.merging.assemble import sent_ids
from depagg.merging.labelled import Observed, observe, unrated_segmentation
from depagg.merging.labels import Labels
from depagg.merging.model import Fitted
from depagg.merging.pipeline import segmented, wants_one_root
from depagg.options import Options, Progress


class MergedCorpus(NamedTuple):
    """A corpus, and all that decides how it is merged."""

    shards: Sequence[Shard]
    model: Fitted
    order: Sequence[int]  # the inputs, in the model's order
    options: Options
    workers: Workers
    whole: Panel | None = None  # its only block, if that has been read

    @property
    def whole_for_workers(self) -> Panel | None:
        """None on a cluster, where reading the block again is cheaper than sending it."""
        return None if self.workers.scheduler else self.whole


@dataclass(frozen=True)
class ShardAnnotation:
    """The annotation of a shard's blocks, which are counted from 0."""

    by_block: Mapping[int, Annotation] = field(default_factory=dict)
    # The blocks that are joined to the one before, because an annotated sentence spans the cut.
    continuing: frozenset[int] = frozenset()
    earlier_ids: frozenset[str] = frozenset()  # those of `sent_ids` that an earlier shard has too

    @cached_property
    def sent_ids(self) -> frozenset[str]:
        """The IDs that people have given to its sentences."""
        return frozenset(x for each in self.by_block.values() for x in each.own.sent_ids if x)

    @cached_property
    def columns(self) -> list[str]:
        """The extra columns that their files declare."""
        return list(dict.fromkeys(x for each in self.by_block.values() for x in each.own.columns))

    def with_blocks(self, blocks: Iterable[Block]) -> Iterator[tuple[Block, Annotation | None]]:
        """Yield the shard's blocks, joined where they must be, each with its annotation."""
        run: list[Block] = []
        for at, block in enumerate(blocks):
            run.append(block)
            if at + 1 not in self.continuing:
                first = at + 1 - len(run)
                yield reduce(Block.joined, run), self.by_block.get(first)
                run = []


def annotated_blocks(
    shards: Sequence[Shard], order: Sequence[int], annotations: Sequence[ShardAnnotation]
) -> Iterator[tuple[Block, Annotation]]:
    """Yield the blocks that have annotation, with their files in this order."""
    for shard, own in zip(shards, annotations, strict=True):
        blocks = own.with_blocks(shard.corpus)
        annotated = ((block.reordered(order), each) for block, each in blocks if each)
        yield from islice(annotated, len(own.by_block))  # Read no further than the last of them.


class Found(NamedTuple):
    """For each shard, where the sentences are."""

    corrections: list[ShardAnnotation]
    labelled: list[ShardAnnotation]
    n_checked: int  # the words that the corrections hold
    warnings: list[str]
    files: Sequence[Table]  # the corrections, as they were read


def find_sentences(
    corpus: MergedCorpus,
    corrections: Sequence[Table],
    labelled: Table | None,
    progress: Progress | None,
) -> Found:
    """Locate the corrected and the labelled sentences in the merged text.

    A correction that is not in it is an error; a labelled sentence is passed over.
    """
    tables = [*corrections, labelled] if labelled else corrections
    text = search(tables, partial(_merged_text, corpus, progress))
    corrected, warnings = locate_corrections(text.tables[: len(corrections)], text)
    if corrected:
        corrected, on_ids = _with_distinct_ids(corrected, text.blocks)
        warnings += on_ids
    sample = locate_labelled(sought_sentences(text.tables[-1]), text.places) if labelled else None
    n_checked = int(corrected.is_checked.sum()) if corrected else 0
    n_shards = len(corpus.shards)
    corrected_by_shard = _by_shard(corrected, text.blocks, n_shards)
    labelled_by_shard = _by_shard(sample, text.blocks, n_shards)
    return Found(corrected_by_shard, labelled_by_shard, n_checked, warnings, corrections)


def sentences_elsewhere(
    corpus: MergedCorpus, annotated: Sequence[Table], progress: Progress | None
) -> tuple[Table | None, list[str]]:
    """Return the annotated sentences that are of another text, or None, and warnings."""
    return of_other_text(search(annotated, partial(_merged_text, corpus, progress)))


def _with_distinct_ids(
    annotation: Annotation, blocks: Sequence[BlockStart]
) -> tuple[Annotation, list[str]]:
    """Write `7.2` for the second sentence of a shard that people have called `7`, and warn."""
    starts, given = [block.start for block in blocks], set(annotation.own.sent_ids)
    uses = Counter[tuple[int, str]]()
    sent_ids, renamed = list(annotation.own.sent_ids), defaultdict(list)
    for at, sent_id in enumerate(sent_ids):
        if not sent_id or annotation.is_echo[at]:
            sent_ids[at] = None
            continue
        key = blocks[bisect_right(starts, annotation.start[at]) - 1].shard, sent_id
        uses[key] += 1
        if uses[key] > 1:
            while f"{sent_id}.{uses[key]}" in given:
                uses[key] += 1
            sent_ids[at] = f"{sent_id}.{uses[key]}"
            renamed[annotation.sentence_file[at]].append(int(annotation.table.line[at]))
    warnings = [
        f"{file}: an earlier sentence has the same sent_id, so a number is added to it "
        f"on {name_lines(lines)}"
        for file, lines in renamed.items()
    ]
    return replace(annotation, own=replace(annotation.own, sent_ids=sent_ids)), warnings


def _merged_text(corpus: MergedCorpus, progress: Progress | None) -> Iterator[BlockText]:
    work = partial(_merged_block_text, corpus.model, corpus.options, corpus.whole_for_workers)
    with closing(corpus.workers.run(work, _all_blocks(corpus.shards, corpus.order))) as texts:
        for done, text in enumerate(texts, 1):
            yield text
            if progress:
                progress("finding checked sentences", done, None)


def _all_blocks(shards: Sequence[Shard], order: Sequence[int]) -> Iterator[tuple[int, Block]]:
    """Yield each block, with its files in this order, after its shard's number."""
    for number, shard in enumerate(shards):
        for block in shard.corpus:
            yield number, block.reordered(order)


def _merged_block_text(
    model: Fitted, options: Options, whole: Panel | None, task: tuple[int, Block]
) -> BlockText:
    shard, block = task
    panel = whole or read_panel(block, len(model.names))
    segmentation, labels = segmented(panel, model), Labels(panel, model.label_map)
    ids = sent_ids(panel, segmentation, model, block.number)
    ud_tags = any(each.dialect.ud_tags and UPOS in each.facts.filled for each in panel.parses)
    conventions = Conventions(frozenset(labels.spellings()), labels.is_ud, ud_tags)
    text = BlockText.of(segmentation, ids, conventions if model.has_parsers else Conventions())
    return text._replace(one_root=wants_one_root(panel, model, options), shard=shard)


def _by_shard(
    annotation: Annotation | None, blocks: Sequence[BlockStart], n_shards: int
) -> list[ShardAnnotation]:
    """Share out the whole text's annotation among its blocks, joining any that a sentence spans."""
    if annotation is None:
        return [ShardAnnotation()] * n_shards
    starts = [block.start for block in blocks]
    continuing: list[set[int]] = [set() for _ in range(n_shards)]
    sentences: defaultdict[BlockStart, list[int]] = defaultdict(list)
    for sentence, (start, chars) in enumerate(zip(annotation.start, annotation.chars, strict=True)):
        first = bisect_right(starts, start) - 1
        last = bisect_right(starts, start + len(chars) - 1) - 1
        joined = continuing[blocks[first].shard]
        joined.update(block.number for block in blocks[first + 1 : last + 1])
        while blocks[first].number in joined:
            first -= 1
        sentences[blocks[first]].append(sentence)
    by_block: list[dict[int, Annotation]] = [{} for _ in range(n_shards)]
    for block, own in sentences.items():
        by_block[block.shard][block.number] = annotation.part(own[0], own[-1] + 1, block.start)
    shards, seen = [], set[str]()
    for shard in map(ShardAnnotation, by_block, map(frozenset, continuing)):
        shards.append(replace(shard, earlier_ids=shard.sent_ids & seen))
        seen |= shard.sent_ids
    return shards


class Rated(NamedTuple):
    """What labelled sentences show before any model is fitted."""

    observed: Observed | None  # None if they are all chance matches
    n_sentences: int  # that it rests on
    sentences: Table | None  # to learn from
    warnings: list[str]


def rate_on_labelled(
    shards: Sequence[Shard], order: Sequence[int], labelled: Table, label_map: Mapping[str, str]
) -> Rated:
    """Find labelled sentences in the parsers' text, and count each parser's right answers."""

    def unrated_text() -> Iterator[BlockText]:
        for shard, block in _all_blocks(shards, order):
            words = unrated_segmentation(read_panel(block, len(order)))
            yield BlockText.of(words, [""] * words.n_sentences, Conventions())._replace(shard=shard)

    text = search([labelled], unrated_text)
    sure, teaching, warnings = match_labelled(text)
    if sure is None:
        return Rated(None, 0, None, warnings)
    by_shard, observed = _by_shard(sure, text.blocks, len(shards)), []
    for block, annotation in annotated_blocks(shards, order, by_shard):
        panel = read_panel(block, len(order))
        observed.append(observe(panel, Labels(panel, label_map), annotation))
    return Rated(reduce(add, observed), sure.table.n_sentences, teaching, warnings)
