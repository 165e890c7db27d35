"""The properties of words and arcs, by name, as numbers that mean the same in every text.

A name is one in `_OF_WORDS` or `_OF_ARCS`, or one that `Spelling` knows. `tag+1` is the next
word's tag, `h.tag` the head's, `up.tag` that of the word's present head, and `tag@2` the one that
parser 2 gave. Saved models hold hashes of the names and values, so none is ever redefined.

ROOT is -1, so an array of N + 1 entries has the root's last, and `[:-1]` leaves the words'.
"""

import re
import zlib
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Bools, Hashes, Ints, combine, numbered, offsets
from depagg.conll.column import DEPREL, FEATS, FORM, LEMMA, UPOS, XPOS, Column
from depagg.conll.trees import ROOT, outer_dependents, phrase_edges

if TYPE_CHECKING:
    from depagg.learning.analysis import Analysis

Keys = NDArray[np.uint32]
Values = NDArray[Any]
HeadsAndRelations = tuple[Ints, Ints]

_NAME = re.compile(r"(?:(h|up)\.)?([a-z_]+\d?)([+-]\d)?(?:@(\d+))?")
_COLUMNS = {"lemma": LEMMA, "tag": UPOS, "xpos": XPOS, "feats": FEATS, "label": DEPREL}
# The bits of a form's shape.
_CAPITAL, _ALL_CAPITALS, _ALL_LETTERS, _FIRST_DIGIT, _NO_MARK = 1, 2, 4, 8, 16
# Dependents that tell what kind of phrase a word heads. A set of these *signs* is a bit for each.
_MARKERS = ("case", "mark", "cc")
_SIGNS = (*_MARKERS, "cop", "nsubj", "obj", "det", "aux")
_SIGN_BITS = {relation: 1 << at for at, relation in enumerate(_SIGNS)}
_REACH_BANDS = (1, 2, 3, 4, 6, 9, 16)  # where each band of lengths begins
_DEEPEST = 6  # how many further ancestors are searched for a cycle
_MOST_TAGS = 64  # any more are counted as one
_SPAN_DOUBLINGS = 5  # crossings are sought in runs of 1, 2, 4, 8 and 16 words


class Spelling:
    """Properties of the forms alone: `form`, `size`, `shape`, `prefix3`, `suffix2` and so on.

    All but the shape are of the form in lower case.
    """

    def __init__(self, forms: Column) -> None:
        self._forms, self._which = forms.distinct()
        self._lower = [form.lower() for form in self._forms]
        self._by_form: dict[str, Values] = {}

    def __getitem__(self, name: str) -> Values:
        """Return a property of each word."""
        return self._of_forms(name)[self._which]

    def numbered(self, name: str) -> Ints:
        """Return a property as small numbers from 1, with one more entry, 0, at index ROOT."""
        return np.append(numbered(self._of_forms(name))[1][self._which] + 1, 0)

    @property
    def is_alphabetic(self) -> Bools:
        """Mark the words that are neither punctuation nor numbers."""
        marked: Bools = self["shape"] & (_FIRST_DIGIT | _NO_MARK) == _NO_MARK
        return marked

    def _of_forms(self, name: str) -> Values:
        if name not in self._by_form:
            self._by_form[name] = self._computed(name)
        return self._by_form[name]

    def _computed(self, name: str) -> Values:
        if name == "form":
            return Column.of(self._lower).hashes
        if name == "size":
            return np.array([min(len(form), 9) for form in self._lower], dtype=np.int64)
        if name == "shape":
            return np.array([_shape(form) for form in self._forms], dtype=np.int64)
        if name.startswith("prefix"):
            return _hashed_prefixes(self._lower, int(name[-1]))
        if name.startswith("suffix"):
            return _hashed_prefixes([form[::-1] for form in self._lower], int(name[-1]))
        raise KeyError(name)


def _hashed_prefixes(strings: list[str], size: int) -> Hashes:
    """Return a hash of each string's first letters. Newlines fill up a shorter one."""
    letters = np.array(strings, dtype=f"U{size}").view(np.uint32).reshape(-1, size)
    letters[letters == 0] = ord("\n")
    return combine(*letters.T)


@lru_cache(maxsize=1 << 16)
def _shape(form: str) -> int:
    return (
        _CAPITAL * form[0].isupper()
        + _ALL_CAPITALS * form.isupper()
        + _ALL_LETTERS * form.isalpha()
        + _FIRST_DIGIT * form[0].isdigit()
        + _NO_MARK * (form[0].isalnum() or form[-1].isalnum())
    )


def feature_values(feats: Column, feature: str) -> Ints:
    """Return a number for each word's value of a feature such as Case, or 0 if it has none."""

    def number(bundle: str) -> int:
        value = f"|{bundle}".partition(f"|{feature}=")[2].partition("|")[0]
        return zlib.crc32(value.encode())  # 0 for the empty string

    return feats.array(number, np.int64)


class WordProperties:
    """The properties of each word of an analysis.

    The *present* arcs, which give each word its context, are `tree` or else the likeliest.
    """

    def __init__(
        self, analysis: "Analysis", spelling: Spelling, tree: HeadsAndRelations | None = None
    ) -> None:
        self.analysis, self.spelling = analysis, spelling
        head, relation = tree or (analysis.head, analysis.relation)
        self.head = np.append(head, ROOT)  # (N + 1,) so the root's head is the root
        self.relation = analysis.named(relation)
        self.word = np.arange(analysis.n_words)
        bounds, sentence = analysis.table.sentences, analysis.table.word_sentence
        self.first, self.last = bounds[sentence], bounds[sentence + 1] - 1  # of its sentence
        self._values: dict[str, Values] = {}

    def __getitem__(self, name: str) -> Values:
        """Return a property of each word, with one more entry, 0, at index ROOT."""
        if name not in self._values:
            if name in _COLUMNS:
                values: Values = self.analysis.columns[_COLUMNS[name]].hashes
            else:
                values = _OF_WORDS[name](self) if name in _OF_WORDS else self.spelling[name]
            self._values[name] = np.append(values, values.dtype.type(0))
        return self._values[name]

    def beside(self, step: int) -> Ints:
        """(N + 1,) return the word so many places on in each word's sentence, or ROOT."""
        other = self.word + step
        is_inside = (self.first <= other) & (other <= self.last)
        return np.append(np.where(is_inside, other, ROOT), ROOT)

    def has_tag(self, *tags: str) -> Bools:
        return self.analysis.columns[UPOS].is_in(*tags)

    @cached_property
    def sign(self) -> Ints:
        """(N,) the sign that each word gives its head, or 0."""
        return self.relation.array(lambda name: _SIGN_BITS.get(name, 0), np.int64)

    @cached_property
    def signs(self) -> tuple[Ints, Ints]:
        """(N + 1,) the signs that some dependent gives each word, and those that several give."""
        some, several = np.zeros((2, len(self.head)), dtype=np.int64)
        for bit in _SIGN_BITS.values():
            heads = self.head[:-1][self.sign == bit]
            counts = np.bincount(heads[heads != ROOT], minlength=len(self.head))
            some[counts > 0] += bit
            several[counts > 1] += bit
        return some, several

    @cached_property
    def marker(self) -> Ints:
        """(N + 1,) each word's first preposition or conjunction, or ROOT."""
        markers = np.flatnonzero(self.relation.is_in(*_MARKERS) & (self.head[:-1] != ROOT))
        marker = np.full(len(self.head), ROOT)
        marker[self.head[markers[::-1]]] = markers[::-1]  # backwards, so that the first stays
        return marker

    @cached_property
    def outer_dependents(self) -> tuple[Ints, Ints]:
        return outer_dependents(self.head)

    @cached_property
    def phrase_edges(self) -> tuple[Ints, Ints]:
        """(N,) the first and the last word of each word's phrase."""
        first, last = phrase_edges(*self.outer_dependents)
        return first[:-1], last[:-1]

    @cached_property
    def extents(self) -> tuple[Ints, Ints]:
        """(doublings, N + 1) how far left and right the arcs of the next 1, 2, 4... words go."""
        first, last = self.outer_dependents
        left, right = [np.minimum(first, self.head)], [np.maximum(last, self.head)]
        for size in 2 ** np.arange(_SPAN_DOUBLINGS - 1):
            left.append(np.minimum(left[-1], np.roll(left[-1], -size)))
            right.append(np.maximum(right[-1], np.roll(right[-1], -size)))
        return np.array(left), np.array(right)

    @cached_property
    def tag_counts(self) -> tuple[Ints, Ints]:
        """A number for each word's tag, and (tags, N + 2) how many earlier words have each."""
        tag = np.minimum(numbered(self["tag"])[1], _MOST_TAGS - 1)
        counts = np.zeros((tag.max() + 1, len(tag) + 1), dtype=np.int32)
        counts[tag, np.arange(len(tag)) + 1] = 1
        return tag, np.cumsum(counts, axis=1, out=counts)

    def place(self) -> Values:
        """Return one code for each word's distances, up to 2, from its sentence's start and end."""
        from_start, from_end = self.word - self.first, self.last - self.word
        return np.asarray(3 * from_start.clip(0, 2) + from_end.clip(0, 2))

    def way(self) -> Values:
        """Return -1 if the present head is on the left, 1 if on the right, and 0 for a root."""
        head = self.head[:-1]
        return np.where(head == ROOT, 0, np.sign(head - self.word))

    def branches(self) -> Values:
        """Return 2 for a word with dependents on its left, plus 1 if it has some on its right."""
        first, last = self.outer_dependents
        return np.asarray(2 * (first[:-1] < self.word) + (last[:-1] > self.word))

    def lemma_edit(self) -> Values:
        """Return twice the bytes that each lemma adds to its form, plus 1 if it is the form."""
        forms, lemmas = self.analysis.columns[FORM], self.analysis.columns[LEMMA]
        growth = lemmas.array(_n_bytes, np.int64) - forms.array(_n_bytes, np.int64)
        return np.asarray(2 * growth + (lemmas.hashes == forms.hashes))


def _n_bytes(string: str) -> int:
    return len(string.encode())


_OF_WORDS: dict[str, Callable[[WordProperties], Values]] = {
    "any": lambda words: np.zeros_like(words.word),
    "place": WordProperties.place,
    "case": lambda words: feature_values(words.analysis.columns[FEATS], "Case"),
    "number": lambda words: feature_values(words.analysis.columns[FEATS], "Number"),
    "gender": lambda words: feature_values(words.analysis.columns[FEATS], "Gender"),
    "verbform": lambda words: feature_values(words.analysis.columns[FEATS], "VerbForm"),
    "lemma_edit": WordProperties.lemma_edit,
    # Of the present arcs.
    "rel": lambda words: words.relation.hashes,
    "sure": lambda words: np.searchsorted([0.5, 0.85], words.analysis.sureness),
    "way": WordProperties.way,
    "branches": WordProperties.branches,
    "signs": lambda words: words.signs[0][:-1],
    "marker": lambda words: words["form"][words.marker[:-1]],
    # The form that opens the word's phrase, and those before and after the phrase.
    "opener": lambda words: words["form"][words.phrase_edges[0]],
    "before": lambda words: words["form"][words.beside(-1)[words.phrase_edges[0]]],
    "after": lambda words: words["form"][words.beside(1)[words.phrase_edges[1]]],
}


class ArcProperties:
    """The properties of some pairs of word and head, as keys that may be summed into one hash."""

    def __init__(self, words: WordProperties, word: Ints, head: Ints) -> None:
        self.words, self.word, self.head = words, word, head
        # For measuring spans, an arc to the root starts before the sentence's first word.
        self.end = np.where(head == ROOT, words.first[word] - 1, head)
        self.low, self.high = np.minimum(word, self.end), np.maximum(word, self.end)
        self.side: Ints = np.where(head == ROOT, 0, np.sign(head - word))
        self._keys: dict[str, Keys] = {}

    def __getitem__(self, name: str) -> Keys:
        if name not in self._keys:
            self._keys[name] = self._computed(name)
        return self._keys[name]

    def _computed(self, name: str) -> Keys:
        """Return a property's key for each pair. The module's docstring explains the names."""
        if name in _OF_ARCS:
            return _keys(_OF_ARCS[name](self), name)
        if not (parts := _NAME.fullmatch(name)):
            raise KeyError(name)
        whose, base, step, parser = parts.groups()
        if parser:
            return _keys(self._by_parser(base, int(parser)), name)
        keys = _keys(self.words[base], name)
        if step:
            keys = keys[self.words.beside(int(step))]
        if whose == "up":
            keys = keys[self.words.head]
        return keys.take(self.head if whose == "h" else self.word)

    def _by_parser(self, name: str, parser: int) -> Values:
        """Return whether a parser `has` the head, or the relation or cell that it gave the word."""
        analysis = self.words.analysis
        voter = analysis.voters[parser]
        if name == "has":
            return np.asarray(voter.table.head[self.word] == self.head)
        if name == "rel":
            return analysis.named(voter.relation[self.word]).hashes
        return voter.table.columns[_COLUMNS[name]][self.word].hashes

    def reach(self) -> Values:
        """Return the band of each arc's length, negative if the head is on the left."""
        return np.asarray(self.side * np.searchsorted(_REACH_BANDS, self.high - self.low, "right"))

    def between(self, marked: Bools) -> Values:
        """Return how many marked words each arc passes over, up to 2."""
        before = offsets(marked.view(np.int8))
        return np.asarray(np.minimum(before[self.high] - before[self.low + 1], 2))

    def links(self) -> Values:
        """Return one code for how many conjunctions and adpositions each arc passes over."""
        conjunctions = self.between(self.words.has_tag("CCONJ", "SCONJ"))
        return np.asarray(3 * conjunctions + self.between(self.words.has_tag("ADP")))

    def alike_between(self, word: Ints) -> Values:
        """Return how many words with this one's tag each arc passes over, up to 2."""
        tag, before = self.words.tag_counts
        row = tag[word]
        return np.asarray(np.minimum(before[row, self.high] - before[row, self.low + 1], 2))

    def concord(self) -> Values:
        """Return a digit each for case, number and gender: 0 if unmarked, 1 clash, 2 agreement."""
        concord = np.zeros(len(self.word), dtype=np.int64)
        for name in "case", "number", "gender":
            own, heads = self.words[name][self.word], self.words[name][self.head]
            concord = 3 * concord + ((own > 0) & (heads > 0)) * (1 + (own == heads))
        return concord

    def rhyme(self) -> Values:
        """Mark the words that end as their heads do."""
        endings = self.words["suffix2"]
        return np.asarray(endings[self.word] == endings[self.head])

    def gap(self) -> Values:
        """Return how far the head is from the word's phrase, up to 4."""
        first, last = (edge[self.word] for edge in self.words.phrase_edges)
        return np.where(self.side > 0, self.end - last, first - self.end).clip(0, 4)

    def edit(self) -> Values:
        """Return how the head is related to the word in the present tree, or 0 if not closely."""
        above = self.words.head
        parent, heads_parent = above[self.word], above[self.head]
        kinds = {
            1: self.head == parent,
            2: self.head == above[parent],  # its grandparent
            3: heads_parent == self.word,  # its child
            4: heads_parent == parent,  # its sibling
            5: heads_parent == above[parent],  # its parent's sibling
        }
        return np.select(list(kinds.values()), list(kinds), 0)

    def cycle(self) -> Values:
        """Return 1 if the head is the word's present dependent, 2 if further below, else 0."""
        ancestor = self.words.head[self.head]
        cycle: Ints = (ancestor == self.word).astype(np.int64)
        for _ in range(_DEEPEST):
            ancestor = self.words.head[ancestor]
            cycle[(ancestor == self.word) & (cycle == 0)] = 2
        return cycle

    def crossing(self) -> Values:
        """Return 2 if present arcs leave the arc's span on the left, plus 1 if on the right."""
        n_inside = np.where(self.head == ROOT, 0, self.high - self.low - 1)
        # Two runs of 2 ** doublings words, one from each end, cover the words inside.
        doublings = np.log2(np.maximum(n_inside, 1)).astype(np.int64).clip(0, _SPAN_DOUBLINGS - 1)
        first_run = doublings, self.low + 1
        last_run = doublings, self.high - 2**doublings
        left, right = self.words.extents
        leaves_left = np.minimum(left[first_run], left[last_run]) < self.low
        leaves_right = np.maximum(right[first_run], right[last_run]) > self.high
        return np.where(n_inside > 0, 2 * leaves_left + leaves_right, 0)

    @cached_property
    def sibling(self) -> Ints:
        """The head's present dependent that is nearest to the word on the way to it, or ROOT.

        For an arc to the root, it is another root of the sentence.
        """
        words, size = self.words, len(self.words.head)
        own_root = size + words.analysis.table.word_sentence  # a head for each sentence's roots
        present_head = np.where(words.head[:-1] == ROOT, own_root, words.head[:-1])
        head = np.where(self.head == ROOT, own_root[self.word], self.head)
        # An arc is the number head * size + word, so that sorting puts siblings side by side.
        # The two that are added have no real head, and give every arc a neighbour on each side.
        present = np.concatenate([[-1], np.sort(present_head * size + words.word), [2 * size**2]])
        arc = head * size + self.word
        earlier = present[np.searchsorted(present, arc, "left") - 1]
        later = present[np.searchsorted(present, arc, "right")]
        before = np.where(earlier // size == head, earlier % size, ROOT)
        after = np.where(later // size == head, later % size, ROOT)
        nearest = np.where(self.side > 0, after, before)
        nearest[(nearest < self.low) | (nearest > self.high)] = ROOT
        return np.where(self.head == ROOT, np.maximum(before, after), nearest)

    def other_signs(self) -> Values:
        """Return the head's signs, without any that only this word gives."""
        some, several = (signs[self.head] for signs in self.words.signs)
        own = self.words.sign[self.word] * (self.words.head[self.word] == self.head)
        return np.asarray((some & ~own) | several)

    def other_marker(self) -> Values:
        """Return the form that marks the head, unless this word is it."""
        marker = self.words.marker[self.head]
        return self.words["form"][np.where(marker == self.word, ROOT, marker)]


_OF_ARCS: dict[str, Callable[[ArcProperties], Values]] = {
    "side": lambda arcs: arcs.side,
    "reach": ArcProperties.reach,
    "concord": ArcProperties.concord,
    "rhyme": ArcProperties.rhyme,
    # Of the words in between.
    "commas": lambda arcs: arcs.between(arcs.words.spelling["shape"] & _NO_MARK == 0),
    "verbs": lambda arcs: arcs.between(arcs.words.has_tag("VERB")),
    "nouns": lambda arcs: arcs.between(arcs.words.has_tag("NOUN", "PROPN", "PRON")),
    "links": ArcProperties.links,
    "skipped": lambda arcs: arcs.alike_between(arcs.head),
    "peers": lambda arcs: arcs.alike_between(arcs.word),
    # Of the present arcs.
    "gap": ArcProperties.gap,
    "edit": ArcProperties.edit,
    "cycle": ArcProperties.cycle,
    "crossing": ArcProperties.crossing,
    "sibling_tag": lambda arcs: arcs.words["tag"][arcs.sibling],
    "sibling_rel": lambda arcs: arcs.words["rel"][arcs.sibling],
    "h.signs": ArcProperties.other_signs,
    "h.marker": ArcProperties.other_marker,
}


def _keys(values: Values, name: str) -> Keys:
    """Return an evenly spread key for each value of the property with this name."""
    is_wide = values.dtype == np.uint64  # hashes, which are first cut to 32 bits
    keys = (combine(values) >> np.uint64(32) if is_wide else values).astype(np.uint32)
    keys += np.uint32(zlib.crc32(name.encode()))
    for multiplier in 0x9E3779B1, 0x85EBCA6B:  # large odd numbers, which mix the bits
        keys *= np.uint32(multiplier)
        keys ^= keys >> np.uint32(15)
    return keys
