"""Vote on LEMMA, UPOS, XPOS and FEATS."""

from itertools import pairwise

import numpy as np

from depagg.aggregators.plurality import chosen, plurality
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Hashes, Ints
from depagg.conll.parse import FEATS, LEMMA, UPOS, XPOS
from depagg.conll.spans import Spans
from depagg.schemes.roles import deferring

VOTED_COLUMNS = (LEMMA, UPOS, XPOS, FEATS)


def column_votes(alignment: Alignment, column: int) -> tuple[Spans, Hashes, Bools]:
    """A column of the panel, and (K, N) each voter's value of it and whether that counts."""
    panel = alignment.panel
    values = panel.column(column)
    by_file = (values[low:high] for low, high in pairwise(panel.word_bounds[: panel.n_voters + 1]))
    fills = np.array([each.length.max(initial=0) > 1 or not each.blank.all() for each in by_file])
    if column == UPOS:
        universal = fills & [parse.dialect.ud_tags for parse in panel.parses[: panel.n_voters]]
        if any(parse.dialect.is_conllu for parse in panel.parses) and universal.any():
            fills = universal
    same = alignment.same[: panel.n_voters]
    keys = values.hashes[same] if fills.any() else np.zeros(same.shape, dtype=np.uint64)
    return values, keys, (same >= 0) & fills[:, None]


def vote_columns(alignment: Alignment, weights: Floats, keep: int | None) -> dict[int, Spans]:
    """The merged columns. `weights` is (4, K); `keep` is a file to copy from where it can be."""
    merged: dict[int, Spans] = {}
    has_winning_tag = np.zeros(0, dtype=bool)
    for column, weight in zip(VOTED_COLUMNS, weights, strict=True):
        values, keys, voting = column_votes(alignment, column)
        if column == FEATS:
            voting &= has_winning_tag
        voter = plurality(keys, voting, deferring(alignment.panel.parses, weight))
        if column == UPOS:
            winner = keys[voter, np.arange(len(voter))]
            has_winning_tag = (keys == winner) | ~voting.any(axis=1, keepdims=True) | (voter < 0)
        word = chosen(alignment.same, voter)
        if alignment.panel.has_given:
            word = _or_else(word, alignment.same[-1])
        if keep is not None:
            word = _or_else(alignment.same[keep], word)
        merged[column] = values[word].only(word >= 0)
    return merged


def _or_else(first: Ints, second: Ints) -> Ints:
    return np.where(first >= 0, first, second)
