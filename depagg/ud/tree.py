"""Trees that rules edit in bulk: a rule is a mask over all the words of a parse."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from depagg.arrays import Bools, Hashes, Ints, lookup, numbered
from depagg.conll.parse import DEPREL, FORM, NO_HEAD, ROOT, UPOS, XPOS, Parse
from depagg.conll.spans import Spans
from depagg.ud.labels import RELATIONS, base_relation

NONE = -1


class Tree:
    """The N words of a parse, and two more that have no label, tag or form.

    Those two are what the indices ROOT, NO_HEAD and NONE reach, so `mask[tree.head]` is always
    safe, and false for a word without a head. Names are given in one string, between spaces.
    """

    def __init__(self, parse: Parse, tag_of: Mapping[str, str]) -> None:
        self.word = np.arange(parse.n_words + 2)
        self.head: Ints = np.append(parse.head, [NO_HEAD, NO_HEAD])
        self.sentence: Ints = np.append(parse.word_sentence, [NONE, NONE])
        written, which = parse.columns[DEPREL].distinct()
        self._labels = list(dict.fromkeys(["", *(label.lower() for label in written)]))
        self.label = _padded(np.array([self.code(x.lower()) for x in written], dtype=int)[which])
        self._tags = ["", *sorted(set(tag_of.values()))]
        coarse, fine = (self._read_tags(parse.columns[at], tag_of) for at in (UPOS, XPOS))
        self._tag = _padded(np.where(coarse > 0, coarse, fine))
        hashes = parse.columns[FORM].hashes
        example, which = numbered(hashes)
        self._forms, self._form = hashes[example], _padded(which + 1)

    def _read_tags(self, column: Spans, tag_of: Mapping[str, str]) -> Ints:
        written, which = column.distinct()
        return np.array([self._tags.index(tag_of.get(x, "")) for x in written], dtype=int)[which]

    def code(self, label: str) -> int:
        """Return a label's number, giving it one if it is new."""
        if label not in self._labels:
            self._labels.append(label)
        return self._labels.index(label)

    def labelled(self, labels: str) -> Bools:
        """Mark the words that have one of these labels."""
        return _among(self._labels, labels.split()).take(self.label)

    def tagged(self, tags: str) -> Bools:
        """Mark the words that have one of these universal tags."""
        return _among(self._tags, tags.split()).take(self._tag)

    def spelt(self, forms: str) -> Bools:
        """Mark these forms, whether in lower case, in capitals or capitalised."""
        wanted = np.zeros(len(self._forms) + 1, dtype=bool)
        wanted[lookup(self._forms, _hashes_of(forms)) + 1] = True
        wanted[0] = False
        return wanted.take(self._form)

    @property
    def precedes_head(self) -> Bools:
        return self.word < self.head

    def before(self, marked: Bools) -> Bools:
        """Mark the words that come just before a marked word of their sentence."""
        return np.append(marked[1:] & (self.sentence[1:] == self.sentence[:-1]), False)

    def after(self, marked: Bools) -> Bools:
        """Mark the words that come just after a marked word of their sentence."""
        return np.append(False, marked[:-1] & (self.sentence[1:] == self.sentence[:-1]))

    def has(self, dependents: Bools) -> Bools:
        """Mark the heads of the marked words."""
        heads = np.zeros(len(self.word), dtype=bool)
        heads[self.head[dependents]] = True
        heads[-2:] = False
        return heads

    def first(self, dependents: Bools) -> Ints:
        """Return each word's first marked dependent, or NONE."""
        words = np.flatnonzero(dependents & (self.head >= 0))
        heads, place = np.unique(self.head[words], return_index=True)
        first = np.full(len(self.word), NONE)
        first[heads] = words[place]
        return first

    def relabel(self, words: Bools | Ints, label: str) -> None:
        self.label[words] = self.code(label)
        self.label[-2:] = 0

    def rename(self, names: Mapping[str, str]) -> None:
        self.label = np.array([self.code(names.get(x, x)) for x in list(self._labels)])[self.label]

    def promote(self, heir: Ints, label: str, staying: Bools | None = None) -> Bools:
        """Swap each word with its dependent `heir[word]`, if it has one, and mark those words.

        The heir takes the word's arc, and its dependents except those `staying`. The word then
        hangs from the heir, with `label`.
        """
        heir = np.where(chain_ends(heir) == NONE, NONE, heir)
        demoted: Bools = heir != NONE
        if not demoted.any():
            return demoted
        last = chain_ends(heir)
        is_heir = np.zeros_like(demoted)
        is_heir[heir[demoted]] = True
        moves = demoted[self.head] if staying is None else demoted[self.head] & ~staying
        self.head[moves] = last[self.head[moves]]
        top = np.flatnonzero(demoted & ~is_heir)
        self.head[last[top]], self.label[last[top]] = self.head[top], self.label[top]
        self.head[demoted] = last[demoted]
        self.relabel(demoted, label)
        return demoted

    def flatten(self, chained: Bools) -> None:
        """Hang each run of marked words, one under the other, from the head of its top word."""
        top = chain_ends(np.where(chained & (self.head >= 0), self.head, NONE))
        moves = chained & (self.head >= 0) & (top != NONE)
        self.head[moves] = top[moves]

    def ud_arcs(self) -> tuple[Ints, Sequence[str], Ints]:
        """Return the N heads, the labels' names, and which name each word has.

        Roots are labelled `root`, and any label that UD lacks becomes `dep`.
        """
        strange = {x for x in self._labels if base_relation(x) not in RELATIONS} - {"", "_"}
        self.rename(dict.fromkeys(strange, "dep"))
        self.relabel(self.head == ROOT, "root")
        # Only a cycle in the input can leave a word as its own head.
        head = np.where(self.head == self.word, NO_HEAD, self.head)
        return head[:-2], self._labels, self.label[:-2]


def chain_ends(step: Ints) -> Ints:
    """Return the last word reached by following `step` from each word; NONE in a cycle."""
    end = np.where(step == NONE, np.arange(len(step)), step)
    going = np.flatnonzero(step[end] != NONE)
    for _ in range(len(step).bit_length()):
        if not len(going):
            break
        end[going] = end[end[going]]
        going = going[step[end[going]] != NONE]
    end[going] = NONE
    return end


def _padded(codes: Ints) -> Ints:
    return np.append(codes, [0, 0])


def _among(names: Sequence[str], wanted: Sequence[str]) -> Bools:
    return np.array([name in wanted for name in names])


@cache
def _hashes_of(forms: str) -> Hashes:
    plain = {*forms.split(), *forms.replace("'", "’").split()}
    spellings = {spelt for form in plain for spelt in (form, form.capitalize(), form.upper())}
    return Spans.of(form.encode() for form in sorted(spellings)).hashes
