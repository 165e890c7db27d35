"""Trees that rules edit in bulk: a rule is a mask over all the words of a parse."""

from collections.abc import Mapping, Sequence

import numpy as np

from depagg.arrays import Bools, Ints, occurrence
from depagg.conll.column import DEPREL, FORM, UPOS, XPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.ud.labels import RELATIONS, base_relation

NONE = -1  # no word
_N_DUMMIES = 2  # see `Tree`
# The spellings of each opening mark, and of its closing one.
_PAIRS = (("( -lrb-", ") -rrb-"), ("[", "]"), ("{", "}"), ("<", ">"), ("“ ``", "” ''"))
_MAX_CLIMB = 50


class Tree:
    """The N words of a parse, and two dummies that have no label, tag or form.

    Those two are what the indices ROOT, NO_HEAD and NONE reach, so `mask[tree.head]` is always
    safe, and false for a word without a head. Several labels, tags or forms are given in one
    string, between spaces. `tag_of` turns a word's UPOS, or else XPOS, into a universal tag.
    """

    def __init__(self, parse: Table, tag_of: Mapping[str, str]) -> None:
        self.word = np.arange(parse.n_words + _N_DUMMIES)
        self.head: Ints = np.append(parse.head, [NO_HEAD, NO_HEAD])
        self.sentence: Ints = np.append(parse.word_sentence, [NONE, NONE])
        self._labels = [""]
        self.label = _padded(parse.columns[DEPREL].array(lambda x: self.code(x.lower()), int))
        self._tags = ["", *sorted(set(tag_of.values()))]
        coarse, fine = (
            parse.columns[column].array(lambda tag: self._tags.index(tag_of.get(tag, "")), int)
            for column in (UPOS, XPOS)
        )
        self._tag = _padded(np.where(coarse > 0, coarse, fine))
        forms, which = parse.columns[FORM].distinct()
        self._form_codes = {form: code for code, form in enumerate(forms, 1)}
        self._form = _padded(which + 1)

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
        wanted = np.zeros(len(self._form_codes) + 1, dtype=bool)
        for form in {*forms.split(), *forms.replace("'", "’").split()}:
            for spelling in form, form.capitalize(), form.upper():
                if spelling in self._form_codes:
                    wanted[self._form_codes[spelling]] = True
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
        heads[-_N_DUMMIES:] = False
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
        self.label[-_N_DUMMIES:] = 0

    def rename(self, names: Mapping[str, str]) -> None:
        self.label = np.array([self.code(names.get(x, x)) for x in list(self._labels)])[self.label]

    def promote(self, heir: Ints, label: str, staying: Bools | None = None) -> Bools:
        """Swap each word with its dependent `heir[word]`, if it has one, and mark those words.

        The heir takes the word's arc, and its dependents except those `staying`. The word then
        hangs from the heir, with `label`.
        """
        heir = np.where(chain_ends(heir) == NONE, NONE, heir)  # Words in a cycle stay.
        demoted: Bools = heir != NONE
        if not demoted.any():
            return demoted
        last = chain_ends(heir)  # An heir may have an heir, and the last one takes all.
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

    def ud_arcs(self) -> tuple[Ints, Column]:
        """Return the N heads and labels.

        In the tree too, roots are labelled `root`, and any label that UD lacks becomes `dep`.
        """
        strange = {x for x in self._labels if base_relation(x) not in RELATIONS} - {"", "_"}
        self.rename(dict.fromkeys(strange, "dep"))
        self.relabel(self.head == ROOT, "root")
        # Only a cycle in the input can leave a word as its own head.
        head = np.where(self.head == self.word, NO_HEAD, self.head)
        return head[:-_N_DUMMIES], Column.of(self._labels)[self.label[:-_N_DUMMIES]]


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
    """Add the dummies, whose code 0 stands for no label, tag or form."""
    return np.append(codes, [0, 0])


def _among(names: Sequence[str], wanted: Sequence[str]) -> Bools:
    return np.array([name in wanted for name in names])


def attach_punctuation(tree: Tree) -> None:
    """Hang each punctuation mark from the phrase that it sets off.

    A pair hangs from what it encloses, and a mark at either end of the sentence from the root.
    Marks that have dependents stay.
    """
    is_mark = tree.labelled("punct") & (tree.head >= 0) & ~tree.has(tree.head >= 0)
    marks = np.flatnonzero(is_mark)
    # The other words. A mark that has none before or after it reaches the final NONE.
    words = np.append(np.flatnonzero(~is_mark)[:-_N_DUMMIES], NONE)
    place = np.searchsorted(words[:-1], marks)
    left, right = (
        np.where(tree.sentence[near] == tree.sentence[marks], near, NONE)
        for near in (words[place - 1], words[place])
    )
    start, end = np.full(len(marks), -1), np.full(len(marks), len(tree.word))
    # The tops of the phrases that end just before each mark, and that start just after it.
    ending, starting = _climb(tree, left, start, marks), _climb(tree, right, marks, end)
    # Of the arcs that pass over the mark, the shortest leads to the phrase that it sets off.
    over_from_left, over_from_right = (
        np.where(tree.head[top] >= 0, np.abs(tree.head[top] - top), end)
        for top in (ending, starting)
    )
    phrase = np.where((over_from_left < over_from_right) | (right == NONE), ending, starting)
    tree.head[marks[phrase != NONE]] = phrase[phrase != NONE]

    # A straight quote closes if it is the second, fourth... of its sentence.
    quote = tree.spelt('"') & is_mark
    closes = np.zeros_like(quote)
    closes[quote] = occurrence(tree.sentence[quote]) % 2 == 1
    _attach_pairs(tree, quote & ~closes, closes, words)
    for opening, closing in _PAIRS:
        _attach_pairs(tree, tree.spelt(opening) & is_mark, tree.spelt(closing) & is_mark, words)


def _attach_pairs(tree: Tree, opens: Bools, closes: Bools, words: Ints) -> None:
    """Hang each pair of marks from the top of the phrase between them.

    `words` lists the words that are not marks, and then NONE.
    """
    marks = np.flatnonzero(opens | closes)
    first, second = marks[:-1], marks[1:]
    inside = words[np.searchsorted(words[:-1], first)]
    paired = opens[first] & closes[second] & (tree.sentence[first] == tree.sentence[second])
    paired &= (first < inside) & (inside < second)
    first, second = first[paired], second[paired]
    tree.head[first] = tree.head[second] = _climb(tree, inside[paired], first, second)


def _climb(tree: Tree, words: Ints, low: Ints, high: Ints) -> Ints:
    """Return each word's highest ancestor that is reached strictly between `low` and `high`."""
    top, going = words.copy(), np.arange(len(words))
    for _ in range(_MAX_CLIMB):
        head = tree.head[top[going]]
        within = (head > ROOT) & (low[going] < head) & (head < high[going])
        going = going[within]
        if not len(going):
            break
        top[going] = head[within]
    return top
