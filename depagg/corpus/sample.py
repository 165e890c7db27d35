"""A bounded sample from the whole of a corpus, to fit on."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, islice
from typing import NamedTuple

from depagg.align.panel import Panel
from depagg.align.sentences import Sentences
from depagg.conll.stream import Stream, count_rows, with_facts_of
from depagg.conll.table import Table
from depagg.corpus.blocks import (
    Block,
    Corpus,
    joined_layout,
    planned_block,
    read_block,
    refuse_if_no_parse,
    with_tables,
)
from depagg.corpus.cutting import OutOfStep, next_outlines, outlines_ahead
from depagg.corpus.planning import at_a_time, plans_for
from depagg.errors import DepaggError
from depagg.limits import MAX_BLOCK_WORDS
from depagg.options import Progress
from depagg.ud.schemes import as_voter

SAMPLE_ROWS = 40_000
SEED = 2010
_EXCERPT_WORDS = 1250
# Of a corpus in shards, this many are sampled from, or more if they are too short.
_SAMPLED_SHARDS = 32
_LEAST_SHARE = 4  # A parser should be in one in this many of the sampled shards and excerpts.
_SEARCHED_ROWS = (250, 2000, 16_000)  # how far to look, in turn, for a place that all files share
_SURE_BYTES = 32  # This much equal text shows that it is the same place.


class Sample(NamedTuple):
    panel: Panel
    checksums: list[int]  # of each file's part of it
    is_whole: bool  # it is the one block of a corpus that has no shards


def draw_sample(corpora: Sequence[Corpus], n_voters: int, progress: Progress | None) -> Sample:
    """Return a short corpus's one block, or else excerpts from all over it, joined."""
    words = at_a_time(SAMPLE_ROWS, n_voters)
    excerpts = _by_jumping(corpora[0], words, progress) if len(corpora) == 1 else None
    excerpts = excerpts or _from_blocks(corpora, n_voters, words, progress)
    parts = [(block, read_block(block, n_voters)) for block in excerpts]
    tables = [_chained(own) for own in zip(*(tables for _, tables in parts), strict=True)]
    layout = joined_layout(parts) if len(parts) > 1 else excerpts[0].layout
    by_file = zip(*(block.pieces for block in excerpts), strict=True)
    return Sample(
        Panel.of(list(map(as_voter, tables)), n_voters, layout),
        [zlib.crc32(b"".join(piece.data for piece in pieces)) for pieces in by_file],
        len(corpora) == 1 and corpora[0].n_blocks == 1,
    )


def _chained(tables: Sequence[Table]) -> Table:
    """Join a parser's excerpts, under the dialect of the longest and with the facts of all."""
    if len(tables) == 1:
        return tables[0]
    longest = max(tables, key=lambda table: table.n_words)
    table = replace(Table.chain(tables), name=longest.name, dialect=longest.dialect)
    return replace(table, dialect=with_facts_of(longest.dialect, table.as_written))


# A long corpus whose files keep in step is sampled without parsing the rest.


def _by_jumping(corpus: Corpus, words: int, progress: Progress | None) -> list[Block] | None:
    """Return evenly spaced excerpts; None if the corpus is short, or a file falls out of step.

    The sources note no facts here, so that a merge starts as it would from a saved model.
    """
    if corpus.present != corpus.sources or not (corpus.can_reread and corpus.shows_trees):
        return None
    if corpus.is_short or min(source.count_rows() for source in corpus.sources) <= SAMPLE_ROWS:
        return None
    streams = [source.stream() for source in corpus.sources]
    n_excerpts = max(words // _EXCERPT_WORDS, 1)
    size, excerpts = words // n_excerpts, list[Block]()
    try:
        for remaining in range(n_excerpts, 0, -1):
            if excerpts:
                for source, stream in zip(corpus.sources, streams, strict=True):
                    unsampled = source.count_rows() - stream.row - remaining * size
                    stream.jump(unsampled // (remaining + 1))
                _bring_into_step(streams)
            excerpt = _next_excerpt(streams, corpus, size, reach=4 * size)
            if not _is_mostly_shared(excerpt):
                return None
            excerpts.append(excerpt)
            if progress:
                progress("sampling", len(excerpts), n_excerpts)
    except (OutOfStep, DepaggError):  # A pass from the start reports the first fault, if any.
        return None
    return excerpts


def _bring_into_step(streams: Sequence[Stream]) -> None:
    """Move each stream on to the nearest sentence that starts alike in all, or raise OutOfStep."""
    for rows in _SEARCHED_ROWS:
        outlines = outlines_ahead(streams, rows)
        by_file = [_sentences_by_start(outline.as_spelt) for outline in outlines]
        if shared_starts := set.intersection(*map(set, by_file)):
            # The nearest is the one that skips the fewest sentences, over all the files.
            _, nearest = min((sum(own[start] for own in by_file), start) for start in shared_starts)
            for stream, outline, sentence_with in zip(streams, outlines, by_file, strict=True):
                stream.skip(outline.window.first_sentences(sentence_with[nearest]))
            return
    raise OutOfStep


def _sentences_by_start(text: Sentences) -> dict[str, int]:
    """Map the _SURE_BYTES of text from each sentence's start to its number, if they are unique."""
    starts = [text.chars[edge : edge + _SURE_BYTES] for edge in text.edges[:-1]]
    times = Counter(starts)
    return {x: at for at, x in enumerate(starts) if times[x] == 1 and len(x) == _SURE_BYTES}


def _is_mostly_shared(block: Block) -> bool:
    """Whether every file has over half as many rows in the block as the longest."""
    sizes = [count_rows(piece.data) for piece in block.pieces]
    return 2 * min(sizes) > max(sizes)


def _next_excerpt(streams: Sequence[Stream], corpus: Corpus, words: int, reach: int) -> Block:
    """Cut a block of about `words` words off the front of the streams, or raise OutOfStep."""
    outlines = next_outlines(streams, words, reach)
    plans, _ = plans_for(outlines, corpus.rule, words)
    if not plans:
        raise OutOfStep
    windows = [outline.window for outline in outlines]
    files = [(stream.name, stream.dialect) for stream in streams]
    block = planned_block(0, plans[0], [each.read for each in windows], files, range(len(files)))
    return with_tables(block, windows)


# Any other corpus is planned first, and sampled from its blocks.


class _PlannedBlock(NamedTuple):
    shard: int
    block: int
    words: int
    voters: frozenset[int]  # those that have any of its text
    has_lone_parser: bool  # just one of several parsers has its shard


def _from_blocks(
    corpora: Sequence[Corpus], n_voters: int, words: int, progress: Progress | None
) -> list[Block]:
    """Return the only block, or the first words of randomly chosen ones."""
    if len(corpora) == 1 and (only := corpora[0].settle(progress)):
        return [only]
    chosen = _chosen(list(_planned_blocks(corpora, n_voters, progress)), words)
    uses = Counter(voter for each in chosen for voter in each.voters)
    excerpts = []
    for shard, own in groupby(sorted(chosen), lambda each: each.shard):
        wanted = {each.block: each for each in own}
        for block in islice(corpora[shard], max(wanted) + 1):
            if each := wanted.get(block.number):
                # A parser that lacks most shards still gets enough words to be rated on.
                rarest = min((uses[voter] for voter in each.voters), default=len(chosen))
                words_per_parser = words // max(n_voters, _LEAST_SHARE)
                size = max(words // len(chosen), words_per_parser // rarest)
                is_long = len(chosen) > 1 and each.words > size + size // 2
                excerpts.append(_first_words(block, corpora[shard], size) if is_long else block)
    return excerpts


def _planned_blocks(
    corpora: Sequence[Corpus], n_voters: int, progress: Progress | None
) -> Iterator[_PlannedBlock]:
    """Plan some shards at random, and yield their blocks."""
    words, seen = 0, Counter[int]()
    for visited, shard in enumerate(random.Random(SEED).sample(range(len(corpora)), len(corpora))):
        corpus = corpora[shard]
        present = [at for at, source in enumerate(corpus.sources) if source.origin is not None]
        has_rare_parser = min(seen[at] for at in present) < _SAMPLED_SHARDS // _LEAST_SHARE
        if visited >= _SAMPLED_SHARDS and words >= SAMPLE_ROWS and not has_rare_parser:
            continue
        seen.update(present)
        corpus.settle()
        voters = [at for at in present if at < n_voters]
        for source in (corpus.sources[at] for at in voters):
            refuse_if_no_parse(source.file, source.dialect())  # before the other shards are read
        for number, plan in enumerate(corpus.plans or ()):
            holders = frozenset(
                at for at, runs in zip(voters, plan.runs, strict=False) if len(runs)
            )
            has_lone_parser = len(voters) == 1 and n_voters > 1
            yield _PlannedBlock(shard, number, plan.words, holders, has_lone_parser)
            words += plan.words
        if progress:
            progress("sampling", visited + 1, None)


def _chosen(candidates: list[_PlannedBlock], words: int) -> list[_PlannedBlock]:
    """Choose blocks at random until their excerpts fill the sample, then more for rare parsers."""
    random.Random(SEED).shuffle(candidates)
    # A shard that only one parser has says nothing of how it compares, and skews its rating.
    compared = {voter for each in candidates if not each.has_lone_parser for voter in each.voters}
    candidates = [x for x in candidates if not (x.has_lone_parser and x.voters <= compared)]
    sizes = accumulate((min(each.words, _EXCERPT_WORDS) for each in candidates), initial=0)
    n_first = sum(size < words for size in sizes)
    chosen, least = candidates[:n_first], max(n_first // _LEAST_SHARE, 1)
    uses = Counter(voter for each in chosen for voter in each.voters)
    for each in candidates[n_first:]:
        if any(uses[voter] < least for voter in each.voters):
            chosen.append(each)
            uses.update(each.voters)
    return chosen


def _first_words(block: Block, corpus: Corpus, words: int) -> Block:
    """Return about `words` words from a block's start, or all of it if they cannot be cut off."""
    streams = [Stream(x.name, x.dialect, iter([x.data]), x.first_line) for x in block.pieces]
    try:
        return _next_excerpt(streams, corpus, words, MAX_BLOCK_WORDS)
    except OutOfStep:
        return block
