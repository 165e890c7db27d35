"""A record for each merged word, held in columns until it is asked for."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypedDict

import numpy as np

from depagg.arrays import Floats, Ints
from depagg.conll.parse import FORM, HEAD
from depagg.conll.spans import Spans
from depagg.merging.assemble import Assembled
from depagg.merging.pipeline import Merged
from depagg.review.doubts import candidate_heads, relation_spellings, runners_up

_DECIMALS = 4


class WordRecord(TypedDict):
    """The columns of `--confidence-table`. The last three are None if there is no other arc."""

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


class BlockWords(NamedTuple):
    sent_ids: Spans  # (S,)
    sentences: Ints  # (S + 1,) bounds in words
    forms: Spans
    labels: list[str]
    heads: Ints  # (2, N) the merged arc's, and the runner-up's or -1
    label: Ints  # (2, N)
    chance: Floats  # (2, N)


def block_words(merged: Merged, assembled: Assembled) -> BlockWords:
    columns, (runner_up, chance) = assembled.treebank.columns, runners_up(merged)
    relation = np.append(merged.arcs.candidate_relation, 0)[runner_up]
    heads = columns[HEAD - 1].leading_number()[0], np.append(candidate_heads(merged), -1)[runner_up]
    return BlockWords(
        assembled.comments.sent_id.compact(),
        merged.arcs.sentences,
        columns[FORM - 1].compact(),
        merged.spellings + relation_spellings(merged),
        np.array(heads, dtype=np.int32),
        np.array([merged.label, len(merged.spellings) + relation], dtype=np.int32),
        np.array([merged.confidence, chance]),
    )


def word_records(blocks: Iterable[BlockWords]) -> Iterator[WordRecord]:
    number = 0
    for block in blocks:
        arcs = (
            each.T.tolist() for each in (block.heads, block.label, block.chance.round(_DECIMALS))
        )
        words = zip(block.forms.strings(), *arcs, strict=True)
        for sent_id, size in zip(block.sent_ids.strings(), np.diff(block.sentences), strict=True):
            number += 1
            for word_id, (form, head, label, chance) in zip(
                range(1, size + 1), words, strict=False
            ):
                has_rival = head[1] >= 0
                yield WordRecord(
                    sentence=number,
                    sent_id=sent_id or None,
                    id=word_id,
                    form=form or "_",
                    head=head[0],
                    deprel=block.labels[label[0]],
                    confidence=chance[0],
                    runner_up_head=head[1] if has_rival else None,
                    runner_up_deprel=block.labels[label[1]] if has_rival else None,
                    runner_up_probability=chance[1] if has_rival else None,
                )
