"""Pair a system's words with the gold's, as the official UD scorer does."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depagg.align.diff import common_runs
from depagg.align.placement import Placement, place
from depagg.align.text import literal_text, normal_form, normal_text, official_text
from depagg.arrays import Bools, Ints, lookup
from depagg.conll.parse import FORM, Parse

# Far more than any real multiword token needs.
_MAX_TABLE_CELLS = 250_000


class Matching(NamedTuple):
    system_word: Ints  # for each gold word, or -1
    tokens: int  # how many tokens, and sentences, have the same characters in both
    sentences: int
    same_characters: bool
    same_words: bool
    gold_word: Ints  # for each system word, the gold's at that place in the text, or else before it
    covered: Bools  # for each system word: it is in a part of the text that the gold has
    lacking: int  # the gold's tokens whose characters the system does not have

    def within(self, marked: Bools) -> Bools:
        """The system's words that stand where the gold's words are marked."""
        inside: Bools = np.append(marked, False)[self.gold_word] & self.covered
        return inside


@dataclass(frozen=True)
class _Words:
    """Words with their tokens' characters, as lists for the word-by-word walk."""

    index: list[int]
    start: list[int]
    end: list[int]
    in_multiword: list[bool]
    form: list[str]

    def begins_after(self, word: int, limit: int) -> bool:
        if word >= len(self.index):
            return True
        return self.start[word] >= limit if self.in_multiword[word] else self.end[word] > limit


def match_words(gold: Parse, system: Parse, is_partial: bool = False) -> Matching:
    """Pair the words. Those that the gold lacks count as errors, unless the gold `is_partial`."""
    for spelling in literal_text, official_text, normal_text:
        gold_text, text = spelling(gold), spelling(system)
        if gold_text.chars == text.chars:
            break
    same_characters = spelling is not normal_text
    own, placement = place(gold_text, gold_text), place(gold_text, text)
    same_words = np.array_equal(gold.columns[FORM].hashes, system.columns[FORM].hashes)
    gold_token = lookup(own.start, placement.start)
    gold_token[~placement.exact | (np.append(own.end, -2)[gold_token] != placement.end)] = -1
    if same_words and not same_characters:
        system_word: Ints = np.arange(gold.n_words)
    else:
        system_word = _match(gold, own, system, placement, gold_token, same_characters)
    sentence = lookup(
        own.start[gold.sentence_tokens[:-1]], placement.start[system.sentence_tokens[:-1]]
    )
    gold_ends = np.append(own.end[gold.sentence_tokens[1:] - 1], -2)
    sentences = gold_ends[sentence] == placement.end[system.sentence_tokens[1:] - 1]
    tokens = int((gold_token >= 0).sum())
    nearest = np.searchsorted(own.start, np.maximum.accumulate(placement.start), "right") - 1
    return Matching(
        system_word,
        tokens,
        int(sentences.sum()),
        same_characters,
        same_words,
        gold_word=gold.tokens[np.maximum(nearest, 0)][system.word_token],
        covered=(same_words or not is_partial)
        | _covered_tokens(gold, system, placement)[system.word_token],
        lacking=sum(gap.stop - gap.first for gap in placement.gaps),
    )


def _covered_tokens(gold: Parse, system: Parse, placement: Placement) -> Bools:
    """Mark the system's tokens, except where its sentences reach beyond the gold's text."""
    covered = np.full(system.n_tokens, gold.n_tokens > 0)
    for first, stop, own_first, own_stop in placement.gaps:
        if gold.opens_sentence[first : stop + 1].any():
            # Where the gold has words too, as many of the system's stand for them.
            surplus = slice(own_first + stop - first, own_stop)
            covered[surplus] &= placement.start[surplus] >= 0
    return covered


def _match(
    gold: Parse, own: Placement, system: Parse, placement: Placement, gold_token: Ints, exact: bool
) -> Ints:
    gold_multiword = np.diff(gold.tokens) > 1
    multiword = (np.diff(system.tokens) > 1) | ~placement.exact
    plain = np.flatnonzero((gold_token >= 0) & ~multiword)
    plain = plain[~gold_multiword[gold_token[plain]]]
    system_word = np.full(gold.n_words, -1)
    system_word[gold.tokens[gold_token[plain]]] = system.tokens[plain]
    if not (gold_multiword.any() or multiword.any()):
        return system_word
    # The walk skips plain pairs, but for those that end an irregular stretch and so reset it.
    inner = plain[1:][(np.diff(plain) == 1) & (np.diff(gold_token[plain]) == 1)]
    gold_walked, walked = np.ones(gold.n_tokens, dtype=bool), placement.start >= 0
    gold_walked[gold_token[inner]] = walked[inner] = False
    golds = _words(gold, own, gold_multiword, gold_walked, exact)
    systems = _words(system, placement, multiword, walked, exact)
    for g, s in _walk(golds, systems):
        system_word[golds.index[g]] = systems.index[s]
    return system_word


def _words(parse: Parse, at: Placement, multiword: Bools, walked: Bools, exact: bool) -> _Words:
    words = np.flatnonzero(walked[parse.word_token])
    token = parse.word_token[words]
    forms = [
        normal_form(form) if not exact else (form if inner else "".join(form.split())).lower()
        for form, inner in zip(parse.columns[FORM][words].strings(), multiword[token], strict=True)
    ]
    spans = at.start[token].tolist(), at.end[token].tolist()
    return _Words(words.tolist(), *spans, multiword[token].tolist(), forms)


def _walk(gold: _Words, system: _Words) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    g = s = 0
    while g < len(gold.index) and s < len(system.index):
        if gold.in_multiword[g] or system.in_multiword[s]:
            gold_words, system_words = _multiword_stretch(gold, g, system, s)
            pairs += _common_forms(gold.form, gold_words, system.form, system_words)
            g, s = gold_words.stop, system_words.stop
        elif (gold.start[g], gold.end[g]) == (system.start[s], system.end[s]):
            pairs.append((g, s))
            g, s = g + 1, s + 1
        elif gold.start[g] <= system.start[s]:
            g += 1
        else:
            s += 1
    return pairs


def _multiword_stretch(gold: _Words, g: int, system: _Words, s: int) -> tuple[range, range]:
    """The words of both sides under a multiword token and all those that overlap it."""
    sides, at = (gold, system), [g, s]
    opener = 0 if gold.in_multiword[g] else 1
    other = 1 - opener
    limit = sides[opener].end[at[opener]]
    if not sides[other].in_multiword[at[other]]:
        at[other] += sides[other].start[at[other]] < sides[opener].start[at[opener]]
    g, s = at
    while not (gold.begins_after(at[0], limit) and system.begins_after(at[1], limit)):
        gold_next = at[0] < len(gold.index) and (
            at[1] >= len(system.index) or gold.start[at[0]] <= system.start[at[1]]
        )
        side = 0 if gold_next else 1
        if sides[side].in_multiword[at[side]]:
            limit = max(limit, sides[side].end[at[side]])
        at[side] += 1
    return range(g, at[0]), range(s, at[1])


def _common_forms(a: list[str], rows: range, b: list[str], columns: range) -> list[tuple[int, int]]:
    """A longest common subsequence, with ties broken the official way: drop a gold word first."""
    a, b = a[rows.start : rows.stop], b[columns.start : columns.stop]
    if a == b:
        return list(zip(rows, columns, strict=True))
    if len(a) * len(b) > _MAX_TABLE_CELLS:
        return [(rows[i], columns[j]) for i, j in _any_common_forms(a, b)]
    longest = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in reversed(range(len(a))):
        row, below = longest[i], longest[i + 1]
        for j in reversed(range(len(b))):
            row[j] = below[j + 1] + 1 if a[i] == b[j] else max(below[j], row[j + 1])
    pairs, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            pairs.append((rows[i], columns[j]))
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs


def _any_common_forms(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """A long common subsequence, in linear time."""
    letter = {form: chr(at % 0x110000) for at, form in enumerate(dict.fromkeys(a + b))}
    runs = common_runs(*("".join(letter[form] for form in forms) for forms in (a, b)))
    return [(run.a_start + at, run.b_start + at) for run in runs for at in range(run.size)]
