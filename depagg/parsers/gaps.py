"""Put back the words of a text that a parser left out. They get no arcs, so it abstains on them."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from depagg.align.unicode import unicode_words
from depagg.arrays import Bools, Ints, offsets, ranges
from depagg.conll.column import BLANK, DEPS, FORM, Column
from depagg.conll.table import Table
from depagg.parsers.texts import Piece
from depagg.parsers.words import unparsed, words_of

# Parsers cut text in many ways, so it is compared by *atoms*: runs of letters, or of one sign.
_ATOM = re.compile(r"[^\W_]+|(\S)\1*")
_SURE_MATCH = 8  # So many equal atoms in a row are no coincidence.


class _Gap(NamedTuple):
    """The text's characters `start:stop` are missing before the parser's character `at`."""

    at: int
    start: int
    stop: int


def with_missing_words(parse: Table, piece: Piece) -> Table:
    """Return a parse that has all of its text. What it lacked is cut by Unicode's rules."""
    forms = ["".join(form.split()) for form in parse.token_forms.strings()]
    if "".join(forms) == (text := "".join(piece.text.split())):
        return parse
    words = words_of(piece)
    plain = ["".join(form.split()) for form in words.columns[FORM].strings()]
    token_edges, word_edges = _edges(forms), _edges(plain)
    breaks, text_breaks = token_edges[parse.sentence_tokens], set(word_edges[words.sentences])

    missing, places, opens = [], list[float](range(parse.n_tokens)), [*parse.opens_sentence[:-1]]
    for gap in _gaps(_atoms(forms), _atoms(plain), set(breaks)):
        at, start, stop = _at_break(gap, text, breaks)
        token = int(np.searchsorted(token_edges, at))
        inner = slice(*np.searchsorted(word_edges, [start + 1, stop]))
        starts = [start, *word_edges[inner].tolist()]
        missing += [text[low:high] for low, high in pairwise([*starts, stop])]
        places += [token - 0.5] * len(starts)
        # A parser's own sentence is never cut, but it may begin with a missing word.
        opens += [parse.opens_sentence[token] and each in text_breaks for each in starts]
        if any(opens[-len(starts) :]) and token < parse.n_tokens:
            opens[token] = stop in text_breaks
    if not missing:
        return parse
    order = np.argsort(places, kind="stable")
    return _of_tokens(Table.chain([parse, unparsed([missing])]), order, np.array(opens)[order])


def _edges(strings: Sequence[str]) -> Ints:
    return offsets(np.array(list(map(len, strings))))


def _atoms(forms: Sequence[str]) -> list[str]:
    return [atom[0] for form in forms for x in unicode_words(form) for atom in _ATOM.finditer(x)]


def _gaps(own: list[str], text: list[str], breaks: set[int]) -> Iterator[_Gap]:
    """Yield the parts of the text that a parser's `own` atoms neither match nor respell."""
    own_edges, edges = _edges(own).tolist(), _edges(text).tolist()
    for first, last, low, high in _differences(own, text):
        given, wanted = own[first:last], text[low:high]
        if own_edges[first] in breaks and own_edges[last] not in breaks:  # They begin a sentence.
            size = _respelt_size(*([x[::-1] for x in each[::-1]] for each in (given, wanted)))
            gap = _Gap(own_edges[first], edges[low], edges[high] - size)
        else:
            gap = _Gap(own_edges[last], edges[low] + _respelt_size(given, wanted), edges[high])
        if gap.start < gap.stop:
            yield gap


def _differences(own: list[str], text: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield the bounds of the stretches that differ, in both lists, where the text has more.

    Levenshtein's alignment is quick, but scatters atoms over a gap. So difflib, which keeps them
    together, decides between the sure matches.
    """
    *blocks, end = Levenshtein.opcodes(own, text, score_hint=1).as_matching_blocks()
    first = low = 0
    for block in *(each for each in blocks if each.size >= _SURE_MATCH), end:
        given, wanted = own[first : block.a], text[low : block.b]
        if len("".join(given)) < len("".join(wanted)):
            for kind, a, b, c, d in SequenceMatcher(None, given, wanted, False).get_opcodes():
                if kind != "equal":
                    yield first + a, first + b, low + c, low + d
        first, low = block.a + block.size, block.b + block.size


def _respelt_size(given: Sequence[str], wanted: Sequence[str]) -> int:
    """Return how many of the first wanted characters the given atoms stand for."""
    if "".join(wanted).startswith(chars := "".join(given)):
        return len(chars)
    ends = list(accumulate(map(len, wanted[: len(given)]), initial=0))
    return next((end for end in ends if end >= len(chars)), ends[-1])


def _at_break(gap: _Gap, text: str, breaks: Ints) -> _Gap:
    """Move a gap to a sentence break if the text allows, as when both sentences begin alike."""
    at, start, stop = gap
    following = int(np.searchsorted(breaks, at))
    for shift in (breaks[max(following - 1, 0) : following + 1] - at).tolist()[::-1]:
        low, high = sorted((0, shift))
        if start + low >= 0 and text[start + low : start + high] == text[stop + low : stop + high]:
            return _Gap(at + shift, start + shift, stop + shift)
    return gap


def _of_tokens(table: Table, tokens: Ints, opens: Bools) -> Table:
    """Return these tokens, of which those that `opens` marks begin a sentence. DEPS are lost."""
    sizes = np.diff(table.tokens)[tokens]
    words, bounds = ranges(table.tokens[tokens], sizes), offsets(sizes)
    new_word = np.zeros(table.n_words, dtype=np.int64)
    new_word[words] = np.arange(len(words))
    head, sentences = table.head[words], np.append(bounds[:-1][opens], len(words))
    commented = new_word[table.sentences[table.comment_sentence]]
    columns = {at: column[words] for at, column in table.columns.items()}
    return Table(
        columns | {DEPS: Column.repeated(BLANK, len(words))},
        np.where(head >= 0, new_word[head.clip(0)], head),
        sentences,
        bounds,
        table.range_columns,
        table.comments,
        np.searchsorted(sentences, commented, "right") - 1,
        dialect=table.dialect,
    )
