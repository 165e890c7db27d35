"""Choose the merged tokens, their words and the sentence breaks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from depagg.align.panel import Panel
from depagg.arrays import Bools, Floats, Hashes, Ints, lookup, offsets, on_grid, owners, ranges
from depagg.conll.column import FORM, Column
from depagg.conll.trees import NO_HEAD
from depagg.ud.schemes import deferring
from depagg.votes.counting import Votes, chosen, plurality

# A token raises F1 if its chance of being right is above half of that F1.
_WRONG_TOKEN_COST = 0.4375


@dataclass(frozen=True)
class Segmentation:
    """T merged tokens, holding N words, in S sentences."""

    start: Ints  # (T,) in the reference's characters
    end: Ints
    same_token: Ints  # (files, T) each file's panel token with the same characters, or -1
    token_forms: Column  # (T,)
    tokens: Ints  # (T + 1,) bounds in words
    forms: Column  # (N,)
    sentence_tokens: Ints  # (S + 1,) bounds in tokens

    @property
    def n_words(self) -> int:
        return len(self.forms)

    @property
    def n_sentences(self) -> int:
        return len(self.sentence_tokens) - 1

    @cached_property
    def sentences(self) -> Ints:
        """(S + 1,) bounds in words."""
        return self.tokens[self.sentence_tokens]

    @cached_property
    def word_sentence(self) -> Ints:
        return owners(self.sentences)

    @cached_property
    def word_token(self) -> Ints:
        return owners(self.tokens)

    @cached_property
    def token_size(self) -> Ints:
        return np.diff(self.tokens)


class SegmentJudge(Protocol):
    """Settles disputes in place of the weighted vote. `token` has a panel token for each one."""

    def token_chances(
        self, panel: Panel, votes: Votes, token: Ints, rows: Ints, weights: Floats
    ) -> Floats:
        """Return the probability that each of these rows of the proposed tokens is right."""

    def are_breaks(
        self, panel: Panel, start: Ints, token: Ints, breaks: Bools, rows: Ints, weights: Floats
    ) -> Bools:
        """Whether these rows of the merged tokens begin sentences. `breaks` is (K, T)."""


def segment(
    panel: Panel, token_weights: Floats, break_weights: Floats, judge: SegmentJudge | None = None
) -> Segmentation:
    """Return the given segmentation if the panel has one; else choose tokens, words and breaks."""
    token_weights = deferring(panel.parses, token_weights)
    break_weights = deferring(panel.parses, break_weights)
    if panel.has_given:
        word_source: Ints = np.arange(*panel.token_bounds[-2:])
        start, end = panel.start[word_source], panel.end[word_source]
        same_token, spelt_as = same_tokens(panel, start, end), word_source
        sentence_tokens = panel.parses[-1].sentence_tokens
    else:
        start, end = _choose_tokens(panel, token_weights, judge)
        same_token = same_tokens(panel, start, end)
        spelt_as = _choose_spelling(panel, same_token, token_weights)
        word_source = _choose_words(panel, start, end, same_token, spelt_as, token_weights)
        sentence_tokens = _choose_breaks(panel, start, spelt_as, break_weights, judge)
    size = panel.token_size[word_source]
    forms = panel.forms[ranges(panel.token_words[word_source], size)]
    token_forms = panel.token_column(FORM)[np.where(size > 1, spelt_as, word_source)]
    return Segmentation(start, end, same_token, token_forms, offsets(size), forms, sentence_tokens)


def token_votes(panel: Panel, with_words: bool = False) -> Votes:
    """Return the votes on tokens: an item is a character, a vote the length of a token there.

    `with_words` also tells tokens apart by their number of words.
    """
    usable = np.flatnonzero(panel.exact & (panel.token_file < panel.n_voters))
    usable = usable[panel.reference.kept[panel.start[usable]]]
    if panel.voters[0].dialect.cut_from:
        usable = _without_stand_ins(panel, usable)
    start, length = panel.start[usable], panel.end[usable] - panel.start[usable]
    if with_words:
        length = 4 * length + np.minimum(panel.token_size[usable], 3)
    file = panel.token_file[usable]
    return Votes.from_triples(start, file, length, panel.reference.size, panel.n_voters)


def _without_stand_ins(panel: Panel, tokens: Ints) -> Ints:
    """Drop the tokens that `parse` put back in a file, where some parser has its own."""
    head = np.concatenate([parse.head for parse in panel.parses])
    is_own = head[panel.token_words[tokens]] != NO_HEAD
    start, end = panel.start[tokens], panel.end[tokens]
    is_parsed = np.zeros(panel.reference.size, dtype=bool)
    is_parsed[ranges(start[is_own], (end - start)[is_own])] = True
    voting: Ints = tokens[is_own | ~(is_parsed[start] & is_parsed[end - 1])]
    return voting


def _choose_tokens(panel: Panel, weights: Floats, judge: SegmentJudge | None) -> tuple[Ints, Ints]:
    """Return the starts and ends of the proposed tokens that cover the text with most support."""
    first, *others = panel.reference.placements
    if not any(placement.gaps for placement in (first, *others)) and all(
        np.array_equal(first.end, other.end) for other in others
    ):
        return first.start, first.end
    votes, size = token_votes(panel), panel.reference.size
    start, end, support = votes.item, votes.item + votes.category, votes.support(weights)
    if judge:
        return _judged_tokens(panel, votes, weights, judge)
    # No two majorities overlap, so only what lies between them needs a search.
    taken = support > weights.sum() / 2
    next_start = np.append(start[taken], size)[np.searchsorted(end[taken], start, "right")]
    disputed = np.flatnonzero(end <= next_start)
    # Covering a character counts for more than any support does.
    gain = votes.category[disputed] * (support[disputed] + 1024 * weights.sum())
    taken[disputed[_best_disjoint(start[disputed], end[disputed], gain)]] = True
    return start[taken], end[taken]


def _judged_tokens(
    panel: Panel, votes: Votes, weights: Floats, judge: SegmentJudge
) -> tuple[Ints, Ints]:
    """Like `_choose_tokens`, but the judge's probabilities decide among overlapping tokens."""
    start, end = votes.item, votes.item + votes.category
    taken = np.append(0, np.maximum.accumulate(end)[:-1]) <= start
    taken[:-1] &= end[:-1] <= start[1:]
    if len(disputed := np.flatnonzero(~taken)):
        token = np.empty(len(start), dtype=np.int64)
        stride, usable = panel.reference.size + 1, np.flatnonzero(panel.exact)
        proposal = lookup(start * stride + end, panel.start[usable] * stride + panel.end[usable])
        token[proposal[proposal >= 0]] = usable[proposal >= 0]
        chance = on_grid(judge.token_chances(panel, votes, token, disputed, weights))
        gain = chance - _WRONG_TOKEN_COST + 1024 * votes.category[disputed]
        taken[disputed[_best_disjoint(start[disputed], end[disputed], gain)]] = True
    return start[taken], end[taken]


def _best_disjoint(start: Ints, end: Ints, gain: Floats) -> Ints:
    """Return the disjoint intervals with the highest total gain: weighted interval scheduling."""
    order = np.lexsort((start, end))
    before = np.searchsorted(end[order], start[order], "right").tolist()
    best = [0.0]
    for earlier, value in zip(before, gain[order].tolist(), strict=True):
        best.append(max(best[-1], best[earlier] + value))
    picked, at = [], len(before)
    while at:
        if best[at] > best[at - 1]:
            picked.append(at - 1)
            at = before[at - 1]
        else:
            at -= 1
    best_ones: Ints = order[picked]
    return best_ones


def same_tokens(panel: Panel, start: Ints, end: Ints) -> Ints:
    """Return (files, T): each file's panel token on exactly each of these spans, or -1."""
    starting_at = np.full(panel.reference.size + 1, -1, dtype=np.int32)
    starting_at[start] = np.arange(len(start))
    merged = starting_at[panel.start]
    same = np.flatnonzero(panel.exact & (np.append(end, -2)[merged] == panel.end))
    same_token = np.full((len(panel.parses), len(start)), -1)
    same_token[panel.token_file[same], merged[same]] = same
    return same_token


def _choose_spelling(panel: Panel, same_token: Ints, weights: Floats) -> Ints:
    """Return, for each merged token, a panel token that has its best supported spelling."""
    if panel.is_verbatim:
        any_token: Ints = same_token.max(axis=0)
        return any_token
    forms = panel.token_column(FORM)
    # The highest key wins a tie, so the shorter form does: é before e + ´, and ( before -LRB-.
    n_bytes = forms.array(lambda form: len(form.encode()), np.int64)
    keys = forms.codes - n_bytes * len(forms.vocabulary)
    keys = (keys - keys.min(initial=0)).astype(np.uint64)
    return chosen(same_token, plurality(keys[same_token], same_token >= 0, weights))


def _choose_words(
    panel: Panel, start: Ints, end: Ints, same_token: Ints, spelt_as: Ints, weights: Floats
) -> Ints:
    """Return, for each merged token, the panel token whose split into words it gets."""
    if not panel.has_multiword_tokens:
        return spelt_as
    is_multiword = (same_token >= 0) & (panel.token_size[same_token] > 1)
    disputed = np.flatnonzero(is_multiword.any(axis=0))
    same_token, is_multiword = same_token[:, disputed], is_multiword[:, disputed]
    size, key = _words_within(panel, start[disputed], end[disputed])
    offered = np.zeros_like(is_multiword)
    for file in range(len(weights)):
        offered |= (key == key[file]) & is_multiword[file]
    winner = key[plurality(key, offered & (size > 1), weights), np.arange(len(disputed))]
    split = chosen(same_token, (is_multiword & (key == winner)).argmax(axis=0))
    whole = chosen(same_token, plurality(key, size == 1, weights))
    word_source = spelt_as.copy()
    word_source[disputed] = np.where(weights @ (size > 1) >= weights @ (size == 1), split, whole)
    return word_source


def _words_within(panel: Panel, start: Ints, end: Ints) -> tuple[Ints, Hashes]:
    """Return (files, spans): the number of words on exactly each span, and a hash of them."""
    size = np.zeros((len(panel.parses), len(start)), dtype=np.int64)
    key = np.zeros(size.shape, dtype=np.uint64)
    for file, (parse, at) in enumerate(zip(panel.parses, panel.reference.placements, strict=True)):
        exact = np.flatnonzero(at.exact)
        first, last = lookup(at.start[exact], start), lookup(at.end[exact], end)
        found = np.flatnonzero((first >= 0) & (last >= 0))
        low, high = parse.tokens[exact[first[found]]], parse.tokens[exact[last[found]] + 1]
        size[file, found], key[file, found] = high - low, parse.hash_of_words(low, high)
    return size, key


def sentence_break_votes(panel: Panel, start: Ints) -> tuple[Bools, Bools]:
    """Return (K, T): whether each file starts a sentence at each token, and whether it votes."""
    breaks = np.zeros((len(panel.parses), len(start)), dtype=bool)
    voting = np.ones_like(breaks)
    for file, (parse, at) in enumerate(zip(panel.parses, panel.reference.placements, strict=True)):
        openings = lookup(start, at.start[parse.sentence_tokens[:-1]])
        breaks[file, openings[openings >= 0]] = True
        if at.gaps:
            placed = np.flatnonzero(at.start >= 0)
            inside = np.searchsorted(at.start[placed], start, "right") - 1
            voting[file] = start < np.append(at.end[placed], -1)[inside]
            # A sentence that ends where a gap begins says that the gap begins a sentence.
            closings = lookup(start, at.end[parse.sentence_tokens[1:] - 1])
            closings = closings[closings >= 0]
            breaks[file, closings] = voting[file, closings] = True
    return breaks, voting


def _choose_breaks(
    panel: Panel, start: Ints, token: Ints, weights: Floats, judge: SegmentJudge | None
) -> Ints:
    """Return the sentences' bounds in merged tokens. A new document always starts a sentence."""
    breaks, voting = sentence_break_votes(panel, start)
    proposed = np.flatnonzero(breaks.any(axis=0))
    wins = 2 * (weights @ breaks[:, proposed]) >= weights @ voting[:, proposed]
    is_disputed = (
        voting[:, proposed].all(axis=0) & ~breaks[:, proposed].all(axis=0) & (proposed > 0)
    )
    if judge and is_disputed.any():
        rows = proposed[is_disputed]
        wins[is_disputed] = judge.are_breaks(panel, start, token, breaks, rows, weights)
    documents = lookup(start, _document_starts(panel))
    bounds: Ints = np.unique(
        np.concatenate([[0, len(start)], proposed[wins], documents[documents >= 0]])
    )
    return bounds


def _document_starts(panel: Panel) -> Ints:
    """Return the offsets at which at least half of the files that use `newdoc` have one."""
    n_users = sum("newdoc" in parse.facts.comment_keys for parse in panel.parses)
    if not n_users:
        return np.zeros(0, dtype=np.int64)
    marks = panel.comments.with_key("newdoc")
    places, votes = np.unique(panel.comments.start[marks], return_counts=True)
    return places[2 * votes >= n_users]
