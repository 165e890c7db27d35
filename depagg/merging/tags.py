"""Vote on LEMMA, UPOS, XPOS and FEATS."""

from typing import NamedTuple, Protocol

import numpy as np

from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints
from depagg.conll.column import BLANK, FEATS, FORM, LEMMA, TAG_COLUMNS, UPOS, XPOS, Column
from depagg.ud import labels as ud
from depagg.ud.schemes import deferring, output_is_ud
from depagg.votes.counting import chosen, plurality

NO_VALUE = -1


class ColumnVote(NamedTuple):
    """One column of N merged words, after the weighted vote. Values are codes of `written`."""

    column: int
    written: Column  # of the panel words
    same: Ints  # (K, N) each voter's panel word, or -1
    codes: Ints  # (K, N) and its value
    voting: Bools  # (K, N)
    winner: Ints  # (N,) or NO_VALUE
    disputed: Ints  # the words that have several values
    forms: Column  # the merged ones
    tags: Column
    has_tag: Bools  # (K, N) the voter does not dispute the merged tag

    def values(self, codes: Ints) -> Column:
        return _strings(self.written, codes)


class ColumnJudge(Protocol):
    def best_values(self, vote: ColumnVote, weights: Floats) -> Ints:
        """Return the code of the value that each disputed word should have."""


def column_voters(panel: Panel, column: int) -> Bools:
    """(K,) the files that fill a column anywhere. For UPOS, those with UD's tags if any have."""
    fills = np.array([column in parse.facts.filled for parse in panel.voters])
    if column == UPOS and any(parse.dialect.is_conllu for parse in panel.parses):
        universal: Bools = fills & [parse.dialect.ud_tags for parse in panel.voters]
        return universal if universal.any() else fills
    return fills


def column_votes(alignment: Alignment, column: int) -> tuple[Column, Ints, Bools]:
    """Return a column of the panel, and (K, N) each voter's code in it and whether that counts."""
    panel, same = alignment.panel, alignment.same[: alignment.panel.n_voters]
    written = panel.column(column)
    return written, written.codes[same], (same >= 0) & column_voters(panel, column)[:, None]


def vote_columns(
    alignment: Alignment, weights: Floats, keep: int | None, judge: ColumnJudge | None = None
) -> dict[int, Column]:
    """Return the merged FORM to FEATS.

    `weights` is (4, K), in the order of TAG_COLUMNS. `keep` is the file of --keep-columns, whose
    own values stand on the words that it has. A `judge` overrules the vote, except on UPOS.
    """
    panel, forms = alignment.panel, alignment.segmentation.forms
    weight = {
        x: deferring(panel.parses, each) for x, each in zip(TAG_COLUMNS, weights, strict=True)
    }
    tags, has_tag = _vote_tags(alignment, weight[UPOS])
    voted, same = {UPOS: tags}, alignment.same[: panel.n_voters]
    for column in LEMMA, XPOS, FEATS:
        written, codes, voting = column_votes(alignment, column)
        if column == FEATS:
            voting &= has_tag  # features only make sense with the tag that they came with
        winner, disputed = _winners(codes, voting, weight[column])
        if judge and len(disputed):
            vote = ColumnVote(
                column, written, same, codes, voting, winner, disputed, forms, tags, has_tag
            )
            winner[disputed] = judge.best_values(vote, weight[column])
        voted[column] = _strings(written, _or_given(alignment, written, winner))
    if keep is not None:
        has_word = alignment.same[keep] >= 0
        for column, values in voted.items():
            values[has_word] = panel.column(column)[alignment.same[keep, has_word]]
    return {FORM: forms} | voted


def _vote_tags(alignment: Alignment, weights: Floats) -> tuple[Column, Bools]:
    """Return the merged UPOS, and (K, N) the voters that do not dispute it.

    In a UD merge, a word whose winner is no UD tag is voted on again, among the tags that are.
    """
    written, codes, voting = column_votes(alignment, UPOS)
    winner, _ = _winners(codes, voting, weights)
    not_ud = np.zeros(0, dtype=np.int64)
    if _has_ud_tags(alignment.panel):
        not_ud = np.flatnonzero(
            ~_strings(written, winner).is_in(*ud.UNIVERSAL_TAGS) & (winner != NO_VALUE)
        )
        by_ud = _votes_for_ud_tags(written, codes[:, not_ud], voting[:, not_ud])
        winner[not_ud], _ = _winners(codes[:, not_ud], by_ud, weights)
    has_tag = (codes == winner) | (winner == NO_VALUE)
    has_tag[~column_voters(alignment.panel, UPOS)] = True
    tags = _strings(written, _or_given(alignment, written, winner))
    if len(not_ud):
        tags[not_ud] = tags[not_ud].map(_as_ud)
    return tags, has_tag


def _has_ud_tags(panel: Panel) -> bool:
    """Return whether the merge is CoNLL-U in UD's scheme, with some file that has UD's tags."""
    is_tagged = any(parse.dialect.ud_tags and UPOS in parse.facts.filled for parse in panel.voters)
    is_conllu = any(parse.dialect.is_conllu for parse in panel.parses)
    return is_tagged and is_conllu and output_is_ud(panel.voters, {})


def _votes_for_ud_tags(written: Column, codes: Ints, voting: Bools) -> Bools:
    """(K, n) mark the votes for UD's tags; on a word that has none, all the votes."""

    def votes_for(*tags: str) -> Bools:
        return voting & _strings(written, codes).is_in(*tags)

    known = votes_for(*ud.UNIVERSAL_TAGS) | (votes_for("CONJ") & ~votes_for("CCONJ").any(axis=0))
    return np.where(known.any(axis=0), known, voting)


def _as_ud(tag: str) -> str:
    return tag.upper() if tag.upper() in ud.TAGS or tag == BLANK else "X"


def _winners(codes: Ints, voting: Bools, weights: Floats) -> tuple[Ints, Ints]:
    """Return (N,) the heaviest code or NO_VALUE, and the words on which the voters differ."""
    winner = np.where(voting, codes, NO_VALUE).max(axis=0)  # right wherever all agree
    disputed = np.flatnonzero((voting & (codes != winner)).any(axis=0))
    codes = codes[:, disputed]
    winner[disputed] = chosen(
        codes, plurality(codes.astype(np.uint64), voting[:, disputed], weights)
    )
    return winner, disputed


def _or_given(alignment: Alignment, written: Column, winner: Ints) -> Ints:
    """Where no parser has a value, take that of the file that gives the segmentation."""
    if not alignment.panel.has_given:
        return winner
    given_word = alignment.same[-1]  # -1 where a person has cut the words otherwise
    return np.where((winner == NO_VALUE) & (given_word >= 0), written.codes[given_word], winner)


def _strings(written: Column, codes: Ints) -> Column:
    """Return the strings that have these codes in a column, and `_` for NO_VALUE."""
    strings, is_missing = Column(codes, written.vocabulary), codes < 0
    return strings.replaced(is_missing, BLANK) if is_missing.any() else strings
