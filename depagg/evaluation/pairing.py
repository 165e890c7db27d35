"""Pair a system's words with the gold's, as the official UD scorer does."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depagg.align.placement import Placement, common_runs, place
from depagg.align.text import Text, literal_text, normal_form, normal_text, official_text
from depagg.arrays import Bools, Ints, lookup
from depagg.conll.column import FORM
from depagg.conll.table import Table

# Far more than any real multiword token needs.
_MAX_TABLE_CELLS = 250_000


class WordPairing(NamedTuple):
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
        # The appended entry serves a gold without words.
        inside: Bools = np.append(marked, False)[self.gold_word] & self.covered
        return inside


@dataclass(frozen=True)
class _WalkedWords:
    """Words with their tokens' characters, as lists for the word-by-word walk."""

    index: list[int]
    start: list[int]
    end: list[int]
    in_multiword: list[bool]
    form: list[str]

    def is_beyond(self, word: int, limit: int) -> bool:
        """Whether a word lies past a stretch of multiword tokens that ends at `limit`."""
        if word >= len(self.index):
            return True
        return self.start[word] >= limit if self.in_multiword[word] else self.end[word] > limit


def pair_words(gold: Table, system: Table, is_partial: bool = False) -> WordPairing:
    """Pair the words. Those that the gold lacks count as errors, unless the gold `is_partial`."""
    gold_text, text, same_characters = _comparable(gold, system)
    gold_spans, placement = place(gold_text, gold_text), place(gold_text, text)
    same_words = np.array_equal(gold.columns[FORM].hashes, system.columns[FORM].hashes)
    gold_token = _same_spans((gold_spans.start, gold_spans.end), (placement.start, placement.end))
    gold_token[~placement.exact] = -1
    gold_sentence = _same_spans(
        _sentence_spans(gold, gold_spans), _sentence_spans(system, placement)
    )
    if same_words and not same_characters:  # only multiword tokens are spelt otherwise
        system_word: Ints = np.arange(gold.n_words)
    else:
        system_word = _pair(gold, gold_spans, system, placement, gold_token, same_characters)
    covered = np.ones(system.n_words, dtype=bool)
    if is_partial and not same_words:
        covered = _covered_tokens(gold, system, placement)[system.word_token]
    start = np.maximum.accumulate(placement.start)  # an unplaced token takes the last one's
    gold_token_before = np.searchsorted(gold_spans.start, start, "right") - 1
    return WordPairing(
        system_word=system_word,
        tokens=int((gold_token >= 0).sum()),
        sentences=int((gold_sentence >= 0).sum()),
        same_characters=same_characters,
        same_words=same_words,
        gold_word=gold.tokens[np.maximum(gold_token_before, 0)][system.word_token],
        covered=covered,
        lacking=sum(gap.stop - gap.first for gap in placement.gaps),
    )


def _comparable(gold: Table, system: Table) -> tuple[Text, Text, bool]:
    """Return both texts, and whether the official scorer takes them for the same."""
    for spelling in literal_text, official_text:
        gold_text, text = spelling(gold), spelling(system)
        if gold_text.chars == text.chars:
            return gold_text, text, True
    return normal_text(gold), normal_text(system), False


def _sentence_spans(parse: Table, placement: Placement) -> tuple[Ints, Ints]:
    bounds = parse.sentence_tokens
    return placement.start[bounds[:-1]], placement.end[bounds[1:] - 1]


def _same_spans(gold: tuple[Ints, Ints], system: tuple[Ints, Ints]) -> Ints:
    """Return the gold's span with the same start and end as each of the system's, or -1."""
    (gold_start, gold_end), (start, end) = gold, system
    same = lookup(gold_start, start)
    found = np.flatnonzero(same >= 0)
    same[found[gold_end[same[found]] != end[found]]] = -1
    return same


def _covered_tokens(gold: Table, system: Table, placement: Placement) -> Bools:
    """Mark the system's tokens, except where its sentences reach beyond the gold's text."""
    covered = np.full(system.n_tokens, gold.n_tokens > 0)
    for first, stop, own_first, own_stop in placement.gaps:
        if gold.opens_sentence[first : stop + 1].any():
            # Where the gold has words too, as many of the system's stand for them.
            surplus = slice(own_first + stop - first, own_stop)
            covered[surplus] &= placement.start[surplus] >= 0
    return covered


def _pair(
    gold: Table,
    gold_spans: Placement,
    system: Table,
    placement: Placement,
    gold_token: Ints,
    same_characters: bool,
) -> Ints:
    """Return each gold word's system word, or -1. `gold_token` is each system token's, or -1.

    Plain tokens with the same span are paired at once. Only the stretches around multiword and
    respelt tokens are walked word by word.
    """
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
    golds = _walked_words(gold, gold_spans, gold_multiword, gold_walked, same_characters)
    systems = _walked_words(system, placement, multiword, walked, same_characters)
    for g, s in _walk(golds, systems):
        system_word[golds.index[g]] = systems.index[s]
    return system_word


def _walked_words(
    parse: Table, placement: Placement, multiword: Bools, walked: Bools, same_characters: bool
) -> _WalkedWords:
    """Return the words of the `walked` tokens, with their forms as they are compared."""
    words = np.flatnonzero(walked[parse.word_token])
    token = parse.word_token[words]
    forms = parse.columns[FORM][words].strings()
    if same_characters:  # The official scorer drops spaces from tokens, but not from their parts.
        forms = [
            (form if is_part else "".join(form.split())).lower()
            for form, is_part in zip(forms, multiword[token], strict=True)
        ]
    else:
        forms = [normal_form(form) for form in forms]
    spans = placement.start[token].tolist(), placement.end[token].tolist()
    return _WalkedWords(words.tolist(), *spans, multiword[token].tolist(), forms)


def _walk(gold: _WalkedWords, system: _WalkedWords) -> list[tuple[int, int]]:
    """Pair words by their spans, and within multiword tokens by their forms."""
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


def _multiword_stretch(
    gold: _WalkedWords, g: int, system: _WalkedWords, s: int
) -> tuple[range, range]:
    """The words of both sides under a multiword token and all those that overlap it."""
    if gold.in_multiword[g]:
        limit = gold.end[g]
        if not system.in_multiword[s] and system.start[s] < gold.start[g]:
            s += 1
    else:
        limit = system.end[s]
        if gold.start[g] < system.start[s]:
            g += 1
    first_g, first_s = g, s
    while not (gold.is_beyond(g, limit) and system.is_beyond(s, limit)):
        if g < len(gold.index) and (s >= len(system.index) or gold.start[g] <= system.start[s]):
            if gold.in_multiword[g]:
                limit = max(limit, gold.end[g])
            g += 1
        else:
            if system.in_multiword[s]:
                limit = max(limit, system.end[s])
            s += 1
    return range(first_g, g), range(first_s, s)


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
    # Each form becomes one of Unicode's 0x110000 characters, so that a diff of strings serves.
    letter = {form: chr(at % 0x110000) for at, form in enumerate(dict.fromkeys(a + b))}
    runs = common_runs(*("".join(letter[form] for form in forms) for forms in (a, b)))
    return [(run.a_start + at, run.b_start + at) for run in runs for at in range(run.size)]
