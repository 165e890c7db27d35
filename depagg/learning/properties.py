"""Properties of words and arcs, as hashes that mean the same in every block and saved model.

A property is named as in `tag`, `tag+1` for the next word's, `h.tag` for the head's and `up.tag`
for that of the word's present head. Saved models name them, so none is ever redefined.
"""

import re
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arcs.phrases import outer_dependents, phrase_edges
from depagg.arrays import Bools, Ints, combine, numbered, offsets
from depagg.conll.parse import DEPREL, FEATS, FORM, LEMMA, ROOT, UPOS, XPOS
from depagg.conll.spans import Spans, padded
from depagg.learning.analysis import Analysis

Keys = NDArray[np.uint32]
Tree = tuple[Ints, Ints]  # each word's head and relation

_NAME = re.compile(r"(?:(h|up)\.)?([a-z_]+\d?)([+-]\d)?(?:@(\d+))?")
_COLUMNS = {"lemma": LEMMA, "tag": UPOS, "xpos": XPOS, "feats": FEATS, "label": DEPREL}
_MORPHOLOGY = {"case": "Case", "number": "Number", "gender": "Gender", "verbform": "VerbForm"}
# Dependents that tell what kind of phrase a word heads. The first three mark it.
_SIGNS = ("case", "mark", "cc", "cop", "nsubj", "obj", "det", "aux")
_REACH_BANDS = (1, 2, 3, 4, 6, 9, 16)
_DEEPEST, _TAG_SLOTS, _SPAN_DOUBLINGS = 6, 64, 5


class Spelling(dict[str, NDArray[Any]]):
    """Properties of the forms alone, by name. Every step of a learner shares them."""

    def __init__(self, forms: Spans) -> None:
        example, self.which = numbered(forms.hashes)
        text = forms[example].separated(b"\n").decode()
        self._letters = np.frombuffer(text.lower().encode("utf-32-le"), "<u4")
        self._end = np.flatnonzero(self._letters == ord("\n"))
        self._start = np.append(0, self._end + 1)[:-1]
        lower = padded(text.lower().encode())
        ends = np.flatnonzero(lower == ord("\n"))
        self["form"] = Spans(lower, np.append(0, ends + 1)[:-1], ends).hashes[self.which]
        self["size"] = np.minimum(self._end - self._start, 9)[self.which]
        self["shape"] = np.array(list(map(_shape, text.split("\n")[:-1])), np.int64)[self.which]
        self.is_alphabetic = self["shape"] & 24 == 16

    def __missing__(self, name: str) -> NDArray[Any]:
        """Return `prefix3`, `suffix2` and the like."""
        kind, places = name[:-1], range(int(name[-1]))
        letters = {
            "prefix": [np.minimum(self._start + at, self._end) for at in places],
            "suffix": [np.maximum(self._end - at - 1, self._start - 1) for at in places],
        }[kind]
        self[name] = combine(*(self._letters[at] for at in letters))[self.which]
        return self[name]


class WordProperties:
    """Properties of each word of an analysis. Arrays have one more entry, at index ROOT."""

    def __init__(self, analysis: Analysis, spelling: Spelling, tree: Tree | None = None) -> None:
        """The *present* arcs, which give each word its context, are `tree` or the likeliest."""
        self.analysis, self.spelling = analysis, spelling
        head, self.relation = tree or (analysis.head, analysis.relation)
        self.word = np.arange(analysis.n_words)
        self.first = analysis.sentences[analysis.word_sentence]
        self.last = analysis.sentences[analysis.word_sentence + 1] - 1
        self.head = np.append(head, ROOT)
        self._values: dict[str, NDArray[Any]] = {}

    def values(self, name: str) -> NDArray[Any]:
        if name not in self._values:
            own = self._computed(name)
            self._values[name] = np.append(own, own.dtype.type(0))
        return self._values[name]

    def beside(self, step: int) -> Ints:
        """Return the word so many places on in each word's sentence, or ROOT."""
        other = self.word + step
        return np.append(np.where((self.first <= other) & (other <= self.last), other, ROOT), ROOT)

    def _computed(self, name: str) -> NDArray[Any]:
        analysis = self.analysis
        if name in _COLUMNS:
            return analysis.columns[_COLUMNS[name]].hashes
        if name in _MORPHOLOGY:
            bundles, which = self._bundles
            values = (f"|{x}".partition(f"|{_MORPHOLOGY[name]}=")[2].split("|")[0] for x in bundles)
            by_bundle = [zlib.crc32(value.encode()) for value in values]
            return np.array(by_bundle, dtype=np.int64)[which]
        if name in _OF_WORDS:
            return _OF_WORDS[name](self)
        return self.spelling[name]

    @cached_property
    def _bundles(self) -> tuple[list[str], Ints]:
        return self.analysis.columns[FEATS].distinct()

    @cached_property
    def relation_hashes(self) -> NDArray[np.uint64]:
        return _hashes([*self.analysis.relations, "_"])

    @cached_property
    def sign(self) -> Ints:
        """Each word's bit among its head's signs, or 0."""
        bits = [1 << _SIGNS.index(x) if x in _SIGNS else 0 for x in self.analysis.relations]
        return np.array([*bits, 0])[self.relation]

    @cached_property
    def twin_signs(self) -> tuple[Ints, Ints]:
        """The signs that each word's dependents give, and those that several of them give."""
        marked, size = np.flatnonzero(self.sign), len(self.head)
        pairs, counts = np.unique(
            self.head[marked] % size << 8 | self.sign[marked], False, False, True
        )
        once, twice = (np.bincount(pairs >> 8, (pairs & 255) * x, size) for x in (1, counts > 1))
        return once.astype(np.int64), twice.astype(np.int64)

    @cached_property
    def marker_word(self) -> Ints:
        """Each word's first preposition or conjunction, or ROOT."""
        markers = np.flatnonzero((self.sign & 7 > 0) & (self.head[:-1] != ROOT))[::-1]
        marker = np.full(len(self.head), ROOT)
        marker[self.head[markers]] = markers
        return marker

    @cached_property
    def outer_dependents(self) -> tuple[Ints, Ints]:
        return outer_dependents(self.head)

    @cached_property
    def phrase_edges(self) -> tuple[Ints, Ints]:
        return phrase_edges(*self.outer_dependents)

    @cached_property
    def reaches(self) -> tuple[Ints, Ints]:
        """(doublings, N + 1) how far left and right the arcs of 1, 2, 4... words go."""
        first, last = self.outer_dependents
        left, right = [np.minimum(first, self.head)], [np.maximum(last, self.head)]
        for size in 2 ** np.arange(_SPAN_DOUBLINGS - 1):
            left.append(np.minimum(left[-1], np.roll(left[-1], -size)))
            right.append(np.maximum(right[-1], np.roll(right[-1], -size)))
        return np.array(left), np.array(right)

    @cached_property
    def tag_counts(self) -> tuple[Ints, Ints]:
        """Each word's slot by its tag, and (slots, N + 2) how many earlier words are in each."""
        slot = np.minimum(numbered(self.values("tag"))[1], _TAG_SLOTS - 1)
        counts = np.zeros((slot.max() + 1, len(slot) + 1), dtype=np.int32)
        counts[slot, np.arange(len(slot)) + 1] = 1
        return slot, np.cumsum(counts, axis=1, out=counts)

    def place(self) -> Ints:
        """Return how near each word is to its sentence's start and end, up to two words."""
        return np.asarray(
            3 * (self.word - self.first).clip(0, 2) + (self.last - self.word).clip(0, 2)
        )

    def has_tag(self, *tags: str) -> Bools:
        return np.isin(self.values("tag"), _hashes(tags))


_OF_WORDS: dict[str, Callable[[WordProperties], NDArray[Any]]] = {
    "any": lambda words: 0 * words.word,
    "place": WordProperties.place,
    "rel": lambda words: words.relation_hashes[words.relation],
    "sure": lambda words: np.searchsorted([0.5, 0.85], words.analysis.sureness),
    "way": lambda words: np.sign(words.head[:-1] - words.word) * (words.head[:-1] != ROOT),
    "signs": lambda words: words.twin_signs[0][:-1],
    "marker": lambda words: words.values("form")[words.marker_word[:-1]],
    "opener": lambda words: words.values("form")[words.phrase_edges[0][:-1]],
    "before": lambda words: words.values("form")[words.beside(-1)[words.phrase_edges[0][:-1]]],
    "after": lambda words: words.values("form")[words.beside(1)[words.phrase_edges[1][:-1]]],
    "branches": lambda words: 2 * (words.outer_dependents[0][:-1] < words.word)
    + (words.outer_dependents[1][:-1] > words.word),
    "lemma_edit": lambda words: _lemma_edits(words.analysis),
}  # fmt: skip


class ArcProperties(dict[str, Keys]):
    """Properties of some pairs of word and head, by name. A sum of several is a hash of them."""

    def __init__(self, words: WordProperties, word: Ints, head: Ints) -> None:
        self.words, self.word, self.head = words, word, head
        # For measuring spans, an arc to the root starts before the sentence's first word.
        self.end = np.where(head == ROOT, words.first[word] - 1, head)
        self.low, self.high = np.minimum(word, self.end), np.maximum(word, self.end)

    def __missing__(self, name: str) -> Keys:
        parts = _NAME.fullmatch(name)
        if not parts:
            raise KeyError(name)
        whose, base, step, parser = parts.groups()
        salt = zlib.crc32(name.encode())
        if parser:
            keys = _keys(self._by_parser(base, int(parser)), salt)
        elif name in _OF_ARCS:
            keys = _keys(_OF_ARCS[name](self), salt)
        else:
            keys = _keys(self.words.values(base), salt)
            if step:
                keys = keys[self.words.beside(int(step))]
            if whose == "up":
                keys = keys[self.words.head]
            keys = keys.take(self.head if whose == "h" else self.word)
        self[name] = keys
        return keys

    def _by_parser(self, name: str, parser: int) -> NDArray[Any]:
        """Return whether a parser has the head, or the relation or column that it gave the word."""
        ballots = self.words.analysis.ballots
        if name == "has":
            return np.asarray(ballots.head[parser, self.word] == self.head)
        if name == "rel":
            return np.asarray(self.words.relation_hashes[ballots.relation[parser, self.word]])
        return ballots.columns[_COLUMNS[name]][parser].hashes[self.word]

    @cached_property
    def side(self) -> Ints:
        return np.where(self.head == ROOT, 0, np.sign(self.head - self.word))

    def reach(self) -> Ints:
        bands = np.searchsorted(_REACH_BANDS, np.arange(_REACH_BANDS[-1] + 1), "right")
        return np.asarray(self.side * bands.take(self.high - self.low, mode="clip"))

    def between(self, marked: Bools) -> Ints:
        """Return how many marked words each arc passes over, up to 2."""
        before = offsets(marked.view(np.int8))
        return np.asarray(np.minimum(before[self.high] - before[self.low + 1], 2))

    def alike_between(self, word: Ints) -> Ints:
        """Return how many words with this one's tag each arc passes over, up to 2."""
        slot, counts = self.words.tag_counts
        row = slot[word] * counts.shape[1]
        return np.asarray(
            np.minimum(counts.take(row + self.high) - counts.take(row + self.low + 1), 2)
        )

    def concord(self) -> Ints:
        """Return whether word and head agree, clash or are silent in case, number and gender."""
        concord = np.zeros(len(self.word), dtype=np.int64)
        for name in "case", "number", "gender":
            own, heads = (self.words.values(name).take(at) for at in (self.word, self.head))
            concord = 3 * concord + ((own > 0) & (heads > 0)) * (1 + (own == heads))
        return concord

    def rhyme(self) -> Bools:
        """Mark the words that end as their heads do."""
        endings = self.words.values("suffix2")
        return np.asarray(endings[self.word] == endings[self.head])

    def gap(self) -> Ints:
        """Return how many words part the word's phrase from the head, up to 3."""
        first, last = (edge[self.word] for edge in self.words.phrase_edges)
        return np.where(self.side > 0, self.end - last, first - self.end).clip(0, 4)

    def edit(self) -> Ints:
        """Return how the head is related to the word's present one, such as being its head."""
        above, present = self.words.head, self.words.head[self.word]
        heads_head = above[self.head]
        kinds = [
            self.head == present,
            self.head == above[present],
            heads_head == self.word,
            heads_head == present,
            heads_head == above[present],
        ]
        return np.select(kinds, np.arange(1, len(kinds) + 1).tolist(), 0)

    def cycle(self) -> Ints:
        """Return 1 if the head is now the word's dependent, 2 if it is further below, else 0."""
        ancestor = self.words.head[self.head]
        cycle: Ints = (ancestor == self.word).astype(np.int64)
        for _ in range(_DEEPEST):
            ancestor = self.words.head[ancestor]
            cycle[(ancestor == self.word) & (cycle == 0)] = 2
        return cycle

    def crossing(self) -> Ints:
        """Return whether present arcs leave the arc's span on the left, the right or both."""
        inside = np.where(self.head == ROOT, 0, self.high - self.low - 1)
        doubling = np.minimum(np.frexp(np.maximum(inside, 1))[1] - 1, _SPAN_DOUBLINGS - 1)
        left, right = self.words.reaches
        ends = self.low + 1, self.high - (1 << doubling)
        first, last = (doubling * left.shape[1] + end for end in ends)
        leftward = np.minimum(left.take(first), left.take(last)) < self.low
        rightward = np.maximum(right.take(first), right.take(last)) > self.high
        crossing: Ints = (2 * leftward + rightward) * (inside > 0)
        return crossing

    @cached_property
    def sibling(self) -> Ints:
        """The head's present dependent that is nearest to the word on the way to it, or ROOT.

        For an arc to the root, it is another root of the sentence.
        """
        words, size = self.words, len(self.words.head)
        sentence = words.analysis.word_sentence
        governor = np.where(words.head[:-1] == ROOT, size + sentence, words.head[:-1])
        known = np.concatenate([[-1], np.sort(governor * size + words.word), [-1]])
        own = np.where(self.head == ROOT, size + sentence[self.word], self.head)
        place = np.searchsorted(known[1:-1], own * size + self.word)
        is_there = known[place + 1] == own * size + self.word
        before, after = (
            np.where(key // size == own, key % size, ROOT)
            for key in (known[place], known[place + 1 + is_there])
        )
        other = np.where(self.side > 0, after, before)
        other[(other < self.low) | (other > self.high)] = ROOT
        return np.where(self.head == ROOT, np.maximum(before, after), other)

    def other_signs(self) -> Ints:
        """Return the head's signs, without any that only this word gives."""
        once, twice = (signs[self.head] for signs in self.words.twin_signs)
        own = self.words.sign[self.word] * (self.words.head[self.word] == self.head)
        return np.where(self.head == ROOT, 0, once & ~own | twice)

    def other_marker(self) -> NDArray[Any]:
        """Return the form that marks the head, unless this word is it."""
        marker = self.words.marker_word[self.head]
        return self.words.values("form")[np.where(marker == self.word, ROOT, marker)]


_OF_ARCS: dict[str, Callable[[ArcProperties], NDArray[Any]]] = {
    "side": lambda arcs: arcs.side,
    "reach": ArcProperties.reach,
    "commas": lambda arcs: arcs.between(arcs.words.values("shape")[:-1] & 16 == 0),
    "verbs": lambda arcs: arcs.between(arcs.words.has_tag("VERB")),
    "nouns": lambda arcs: arcs.between(arcs.words.has_tag("NOUN", "PROPN", "PRON")),
    "links": lambda arcs: 3 * arcs.between(arcs.words.has_tag("CCONJ", "SCONJ"))
    + arcs.between(arcs.words.has_tag("ADP")),
    "skipped": lambda arcs: arcs.alike_between(arcs.head),
    "peers": lambda arcs: arcs.alike_between(arcs.word),
    "concord": ArcProperties.concord,
    "rhyme": ArcProperties.rhyme,
    "gap": ArcProperties.gap,
    "edit": ArcProperties.edit,
    "cycle": ArcProperties.cycle,
    "crossing": ArcProperties.crossing,
    "sibling_tag": lambda arcs: arcs.words.values("tag")[arcs.sibling],
    "sibling_rel": lambda arcs: arcs.words.values("rel")[arcs.sibling],
    "h.signs": ArcProperties.other_signs,
    "h.marker": ArcProperties.other_marker,
}  # fmt: skip


@lru_cache(maxsize=1 << 16)
def _shape(form: str) -> int:
    """Return bits for: a capital, all capitals, all letters, a first digit, no punctuation mark."""
    first, last = form[:1], form[-1:]
    bits = first.isupper(), form.isupper(), form.isalpha(), first.isdigit()
    return sum(bit << at for at, bit in enumerate([*bits, first.isalnum() or last.isalnum()]))


def _hashes(strings: Iterable[str]) -> NDArray[np.uint64]:
    return Spans.of(string.encode() for string in strings).hashes


def _keys(values: NDArray[Any], salt: int) -> Keys:
    """Return an evenly spread key for each value, different for each salt."""
    wide = values.dtype == np.uint64
    keys = (combine(values) >> np.uint64(32) if wide else values).astype(np.uint32)
    keys += np.uint32(salt)
    for multiplier in 0x9E3779B1, 0x85EBCA6B:
        keys *= np.uint32(multiplier)
        keys ^= keys >> np.uint32(15)
    return keys


def _lemma_edits(analysis: Analysis) -> NDArray[Any]:
    """Return how many bytes longer than its form each lemma is, and whether it is the form."""
    forms, lemmas = analysis.columns[FORM], analysis.columns[LEMMA]
    edits: Ints = 2 * (lemmas.length - forms.length) + (lemmas.hashes == forms.hashes)
    return edits
