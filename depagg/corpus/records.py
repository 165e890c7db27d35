"""A record for each merged word, held in columns until it is asked for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np

from depagg.arrays import Floats, Ints, take_or
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, LEMMA, TAG_COLUMNS, UPOS, XPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.assemble import sent_ids_of
from depagg.merging.labels import NO_LABEL
from depagg.merging.pipeline import Merged
from depagg.report.doubts import candidate_heads, relation_spellings, runners_up

_DECIMALS = 4

_Vote = tuple[int, str | None] | None


class WordRecord(TypedDict):
    """The columns of `--confidence-table`, then the word's tags and the parsers' votes.

    The runner-up's fields are None if there is no other arc, and a tag is None if it is blank.
    """

    sentence: int  # from 1
    sent_id: str | None
    id: int
    form: str
    head: int
    deprel: str
    confidence: float
    runner_up_head: int | None
    runner_up_deprel: str | None
    runner_up_probability: float | None
    lemma: str | None
    upos: str | None
    xpos: str | None
    feats: str | None
    # By each parser's name, its head and label as they were counted; None if it had no vote.
    votes: dict[str, _Vote]


class BlockWords(NamedTuple):
    """The records of N words in S sentences. Heads are as HEAD is written, or -1 for none."""

    sent_ids: Column  # (S,)
    sentences: Ints  # (S + 1,) bounds in words
    columns: dict[int, Column]  # FORM to FEATS, and DEPREL
    head: Ints
    confidence: Floats
    runner_up_head: Ints
    runner_up_deprel: Column
    runner_up_probability: Floats
    # (K, N) in the order of the inputs, and then any built-in parser's.
    voted_heads: Ints
    voted_labels: Ints  # places in `spellings`, or NO_LABEL
    spellings: list[str]


def block_words(merged: Merged, table: Table, order: Sequence[int]) -> BlockWords:
    """Return the records of a block and its output. `order` lists the inputs as the model does."""
    voters = np.argsort(order)
    voted, labels = merged.arcs.head[voters], merged.labels.label(merged.alignment.arc[voters])
    if merged.builtin_arcs:
        head, relation = merged.builtin_arcs
        voted = np.vstack([voted, head])
        labels = np.vstack([labels, merged.labels.bare_label[relation]])
    voted_heads = voted - table.sentences[table.word_sentence] + 1
    voted_heads[voted == ROOT] = 0
    voted_heads[voted == NO_HEAD] = -1
    runner_up, chance = runners_up(merged)
    rival_head = take_or(candidate_heads(merged), runner_up, -1)
    rival_relation = take_or(merged.arcs.candidate_relation, runner_up, 0)  # any, if there is none
    return BlockWords(
        sent_ids_of(table),
        table.sentences,
        {column: table.columns[column].compact() for column in (FORM, *TAG_COLUMNS, DEPREL)},
        table.head_id,
        merged.confidence.round(_DECIMALS),
        rival_head,
        Column.of(relation_spellings(merged))[rival_relation],
        chance.round(_DECIMALS),
        voted_heads.astype(np.int32),
        labels.astype(np.int32),
        merged.spellings,
    )


def word_records(blocks: Iterable[BlockWords], names: Sequence[str]) -> Iterator[WordRecord]:
    """Yield a record for each word. `names` are the parsers', in the order of the inputs."""
    number = 0
    for block in blocks:
        cells = {at: column.strings() for at, column in block.columns.items()}
        rival_deprels = block.runner_up_deprel.strings()
        bounds = pairwise(block.sentences.tolist())
        for sent_id, (first, stop) in zip(block.sent_ids.strings(), bounds, strict=True):
            number += 1
            for word in range(first, stop):
                has_rival = block.runner_up_head[word] >= 0
                rival_chance = float(block.runner_up_probability[word])
                yield WordRecord(
                    sentence=number,
                    sent_id=_unless_blank(sent_id),
                    id=word - first + 1,
                    form=cells[FORM][word],
                    head=int(block.head[word]),
                    deprel=cells[DEPREL][word],
                    confidence=float(block.confidence[word]),
                    runner_up_head=int(block.runner_up_head[word]) if has_rival else None,
                    runner_up_deprel=rival_deprels[word] if has_rival else None,
                    runner_up_probability=rival_chance if has_rival else None,
                    lemma=_unless_blank(cells[LEMMA][word]),
                    upos=_unless_blank(cells[UPOS][word]),
                    xpos=_unless_blank(cells[XPOS][word]),
                    feats=_unless_blank(cells[FEATS][word]),
                    votes=dict(zip(names, _votes_on(block, word), strict=True)),
                )


def _votes_on(block: BlockWords, word: int) -> Iterator[_Vote]:
    heads, labels = block.voted_heads[:, word].tolist(), block.voted_labels[:, word].tolist()
    for head, label in zip(heads, labels, strict=True):
        spelling = None if label == NO_LABEL else block.spellings[label]
        yield None if head < 0 else (head, spelling)


def _unless_blank(cell: str) -> str | None:
    return None if cell == BLANK else cell
