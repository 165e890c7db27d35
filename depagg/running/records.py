"""A record for each merged word, held in columns until it is asked for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypedDict

import numpy as np

from depagg.arcs.labels import NO_LABEL
from depagg.arrays import Floats, Ints
from depagg.conll.parse import FORM, HEAD, NO_HEAD, ROOT, TAG_COLUMNS
from depagg.conll.spans import Spans
from depagg.merging.assemble import Assembled
from depagg.merging.pipeline import Merged
from depagg.review.doubts import candidate_heads, relation_spellings, runners_up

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
    sent_ids: Spans  # (S,)
    sentences: Ints  # (S + 1,) bounds in words
    forms: Spans
    labels: list[str]
    heads: Ints  # (2, N) the merged arc's, and the runner-up's or -1
    label: Ints  # (2, N)
    chance: Floats  # (2, N)
    tags: list[Spans]  # LEMMA to FEATS
    voted_heads: Ints  # (K, N) in the order of the inputs; -1 for no vote
    voted_labels: Ints  # (K, N) or NO_LABEL


def block_words(merged: Merged, assembled: Assembled, order: Sequence[int]) -> BlockWords:
    """Return what the records need of a block. `order` lists the inputs in the model's order."""
    arcs, voters = merged.arcs, np.argsort(order)
    voted = arcs.head[voters]
    number = np.where(voted == ROOT, 0, voted - arcs.sentences[arcs.word_sentence] + 1)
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
        [columns[column - 1].compact() for column in TAG_COLUMNS],
        np.where(voted == NO_HEAD, -1, number).astype(np.int32),
        merged.labels.label(merged.alignment.arc[voters]).astype(np.int32),
    )


def word_records(blocks: Iterable[BlockWords], names: Sequence[str]) -> Iterator[WordRecord]:
    """Yield a record for each word. `names` are the parsers', in the order of the inputs."""
    number = 0
    for block in blocks:
        arcs = (
            each.T.tolist() for each in (block.heads, block.label, block.chance.round(_DECIMALS))
        )
        cells = ([None if x in ("", "_") else x for x in each.strings()] for each in block.tags)
        words = zip(block.forms.strings(), *arcs, _votes(block, names), *cells, strict=True)
        for sent_id, size in zip(block.sent_ids.strings(), np.diff(block.sentences), strict=True):
            number += 1
            for word_id, word in enumerate(islice(words, size), 1):
                form, head, label, chance, votes, lemma, upos, xpos, feats = word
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
                    lemma=lemma,
                    upos=upos,
                    xpos=xpos,
                    feats=feats,
                    votes=votes,
                )


def _votes(block: BlockWords, names: Sequence[str]) -> Iterator[dict[str, _Vote]]:
    for heads, labels in zip(
        block.voted_heads.T.tolist(), block.voted_labels.T.tolist(), strict=True
    ):
        yield {
            name: None if head < 0 else (head, None if label == NO_LABEL else block.labels[label])
            for name, head, label in zip(names, heads, labels, strict=True)
        }
