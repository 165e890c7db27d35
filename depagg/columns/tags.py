"""Vote on LEMMA, UPOS, XPOS and FEATS."""

from typing import NamedTuple, Protocol

import numpy as np

from depagg.aggregators.plurality import chosen, plurality
from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Hashes, Ints
from depagg.conll.parse import FEATS, LEMMA, UPOS, XPOS
from depagg.conll.spans import Spans, hash_of
from depagg.ud import labels as ud
from depagg.ud.roles import deferring, output_is_ud

VOTED_COLUMNS = (LEMMA, UPOS, XPOS, FEATS)
# CONJ is the first version's name for CCONJ.
_UD_TAGS = Spans.of(tag.encode() for tag in sorted(ud.TAGS - {"CONJ"})).hashes


class ColumnVote(NamedTuple):
    """One column of N merged words, after the weighted vote."""

    column: int
    values: Spans  # of the panel words
    same: Ints  # (K, N) each voter's panel word
    keys: Hashes  # (K, N) and its value
    voting: Bools  # (K, N)
    has_tag: Bools  # (K, N) the voter does not dispute the merged tag
    forms: Spans
    tag: Hashes
    winner: Hashes  # the winning value
    source: Ints  # a panel word with the winning value, or -1
    disputed: Ints  # the words that have several values


class ColumnJudge(Protocol):
    def sources(self, vote: ColumnVote, weights: Floats) -> Ints:
        """For each disputed word, a panel word with the value that it should have."""


def column_voters(panel: Panel, column: int) -> Bools:
    """(K,) the files that fill a column anywhere. For UPOS, those with UD's tags if any have."""
    voters = panel.parses[: panel.n_voters]
    fills = np.array([column in parse.facts.filled for parse in voters])
    if column == UPOS and any(parse.dialect.is_conllu for parse in panel.parses):
        universal: Bools = fills & [parse.dialect.ud_tags for parse in voters]
        return universal if universal.any() else fills
    return fills


def column_votes(alignment: Alignment, column: int) -> tuple[Spans, Hashes, Bools]:
    """A column of the panel, and (K, N) each voter's value of it and whether that counts."""
    panel = alignment.panel
    fills, same = column_voters(panel, column), alignment.same[: panel.n_voters]
    keys = np.zeros(same.shape, dtype=np.uint64)
    for file in np.flatnonzero(fills & (np.diff(panel.word_bounds)[: len(fills)] > 0)).tolist():
        hashes = panel.parses[file].columns[column].hashes
        hashes.take(same[file] - panel.word_bounds[file], out=keys[file], mode="clip")
    return panel.column(column), keys, (same >= 0) & fills[:, None]


def vote_columns(
    alignment: Alignment, weights: Floats, keep: int | None, judge: ColumnJudge | None = None
) -> dict[int, Spans]:
    """The merged columns. `weights` is (4, K); `keep` is a file to copy from where it can be."""
    merged: dict[int, Spans] = {}
    same, forms = alignment.same[: alignment.panel.n_voters], alignment.segmentation.forms
    tag, has_tag = np.zeros(0, dtype=np.uint64), np.zeros(0, dtype=bool)
    for column in UPOS, LEMMA, XPOS, FEATS:
        values, keys, voting = column_votes(alignment, column)
        if column == FEATS:
            voting &= has_tag
        weight = deferring(alignment.panel.parses, weights[VOTED_COLUMNS.index(column)])
        word, winner, disputed = _winners(alignment.same, keys, voting, weight)
        strange = np.zeros(0, dtype=np.int64)
        if column == UPOS and _has_ud_tags(alignment.panel):
            strange = np.flatnonzero(~np.isin(winner, _UD_TAGS) & (word >= 0))
            voting[:, strange] = _ud_votes(keys[:, strange], voting[:, strange])
            if len(strange):
                word, winner, disputed = _winners(alignment.same, keys, voting, weight)
        if column == UPOS:
            tag, has_tag = winner, (keys == winner) | (word < 0)
            has_tag[~column_voters(alignment.panel, UPOS)] = True
        if judge and len(disputed):
            vote = ColumnVote(
                column, values, same, keys, voting, has_tag, forms, tag, winner, word, disputed
            )
            word[disputed] = judge.sources(vote, weight)
        if alignment.panel.has_given:
            word = _or_else(word, alignment.same[-1])
        if keep is not None:
            word = _or_else(alignment.same[keep], word)
            strange = strange[alignment.same[keep, strange] < 0]
        merged[column] = values[word].only(word >= 0)
        if len(strange):
            merged[column] = merged[column].replaced(strange, _as_ud(merged[column][strange]))
    return merged


def _has_ud_tags(panel: Panel) -> bool:
    """Return whether the merge is CoNLL-U in UD's scheme, with some file that has UD's tags."""
    voters = panel.parses[: panel.n_voters]
    is_tagged = any(parse.dialect.ud_tags and UPOS in parse.facts.filled for parse in voters)
    is_conllu = any(parse.dialect.is_conllu for parse in panel.parses)
    return is_tagged and is_conllu and output_is_ud(voters, {})


def _ud_votes(keys: Hashes, voting: Bools) -> Bools:
    """(K, n) mark the votes for UD's tags; on a word that has none, all the votes."""
    has_cconj = (voting & (keys == hash_of(b"CCONJ"))).any(axis=0)
    known = voting & (np.isin(keys, _UD_TAGS) | ((keys == hash_of(b"CONJ")) & ~has_cconj))
    return np.where(known.any(axis=0), known, voting)


def _as_ud(tags: Spans) -> Spans:
    """Return the tags in capitals, with X for any that UD lacks. Blanks stay."""
    written, which = tags.distinct()
    known = (tag if tag in ud.TAGS or tag == "_" else "X" for tag in map(str.upper, written))
    return Spans.of(map(str.encode, known))[which]


def _winners(same: Ints, keys: Hashes, voting: Bools, weights: Floats) -> tuple[Ints, Hashes, Ints]:
    """(N,) a panel word with the winning value, or -1; that value; and the disputed words."""
    word = np.full(keys.shape[1], -1)
    key, disputed = np.zeros(len(word), dtype=np.uint64), np.zeros(len(word), dtype=bool)
    for file in np.flatnonzero(voting.any(axis=1)).tolist():
        is_first = voting[file] & (word < 0)
        np.copyto(word, same[file], where=is_first)
        np.copyto(key, keys[file], where=is_first)
        disputed |= voting[file] & (keys[file] != key)
    at = np.flatnonzero(disputed)
    voter = plurality(keys[:, at], voting[:, at], weights)
    word[at], key[at] = chosen(same[:, at], voter), keys[voter, at]
    return word, key, at


def _or_else(first: Ints, second: Ints) -> Ints:
    return np.where(first >= 0, first, second)
