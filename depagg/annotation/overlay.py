"""Put annotated sentences into a block: their tokens and breaks, and the arcs on their words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, same_tokens
from depagg.annotation.answers import Annotation, Held
from depagg.annotation.search import searched_form, searched_text
from depagg.arrays import Bools, Hashes, Ints, combine, lookup, offsets, ranges
from depagg.conll.column import BLANK, DEPREL, FORM, Column
from depagg.conll.trees import NO_HEAD
from depagg.errors import DepaggError, quote


class OnVoted(NamedTuple):
    """What the annotation says of each of the N words that the merge itself cut.

    Further copies of a repeated sentence (`Annotation.is_echo`) are left out.
    """

    word: Ints  # the annotated word that it is, or -1
    head: Ints  # as a voted word; NO_HEAD if it is open or lost
    deprel: Column  # blank if it is open
    is_lost: Bools  # its head was checked, but the merge's tokens or breaks rule out the right arc


class Overlay:
    """A block's `voted` segmentation, and its `segmentation` with annotated sentences put in."""

    def __init__(self, panel: Panel, voted: Segmentation, annotation: Annotation) -> None:
        self.voted, self.annotation = voted, annotation
        splice = _Splice(panel, voted)
        self.chars = splice.text.chars  # of the block, in the searched spelling
        spans = _spans_in(self.chars, annotation)
        self.n_recut = 0  # sentences that the merge had with other tokens or breaks
        for sentence in _sentence_tokens(annotation, spans):
            self.n_recut += splice.put(sentence)
        self.segmentation, token_start = splice.result()
        first_token = np.searchsorted(token_start, [start for start, _ in spans])
        sizes = np.diff(annotation.table.sentences)
        # Each annotated word's number in `segmentation`.
        self.words = ranges(self.segmentation.tokens[first_token], sizes)
        # Each annotated sentence's number there.
        self.sentences: Ints = np.searchsorted(self.segmentation.sentence_tokens, first_token)

    def held(self) -> Held:
        """Return the checked heads and relations, on the words of `segmentation`."""
        table, n_words = self.annotation.table, self.segmentation.n_words
        head, deprel = np.full(n_words, NO_HEAD), Column.repeated(BLANK, n_words)
        head[self.words] = carried_heads(table.head, self.words)
        deprel[self.words] = table.columns[DEPREL]
        return Held(head, deprel)

    def on_voted(self) -> OnVoted:
        """Return the annotation as it bears on the words of `voted`."""
        voted, spliced, table = self.voted, self.segmentation, self.annotation.table
        annotated = np.full(spliced.n_words, -1)  # which annotated word each spliced one is
        is_original = ~self.annotation.is_echo[table.word_sentence]
        annotated[self.words[is_original]] = np.flatnonzero(is_original)
        same = same_words(voted, spliced)
        # A word that the person did not keep is judged by the token that it begins in.
        token = np.searchsorted(spliced.start, voted.start[voted.word_token], "right") - 1
        within = annotated[np.where(same >= 0, same, spliced.tokens[token])]
        word = np.where(same >= 0, within, -1)

        in_voted = same_words(spliced, voted)[self.words]
        # An index of -1 below reads the last word, and what it reads is always masked.
        head = np.where(word >= 0, carried_heads(table.head, in_voted)[word], NO_HEAD)
        dependents, sentence = np.flatnonzero(head >= 0), voted.word_sentence
        crosses_break = sentence[head[dependents]] != sentence[dependents]
        head[dependents[crosses_break]] = NO_HEAD
        is_lost = (within >= 0) & (table.head[within] != NO_HEAD) & (head == NO_HEAD)
        deprel = table.columns[DEPREL][word].replaced(word < 0, BLANK)
        return OnVoted(word, head, deprel, is_lost)


def same_words(own: Segmentation, other: Segmentation) -> Ints:
    """(N,) each word's number in another segmentation of its block, or -1."""
    keys = _word_keys(other)
    order = np.argsort(keys)
    found = lookup(keys[order], _word_keys(own))
    return np.where(found >= 0, order[found], -1)


def _word_keys(segmentation: Segmentation) -> Hashes:
    token = segmentation.word_token
    within = np.arange(len(token)) - segmentation.tokens[token]
    span = segmentation.start[token], segmentation.end[token]
    return combine(*span, segmentation.token_size[token], within)


def carried_heads(head: Ints, same: Ints) -> Ints:
    """Return heads in another numbering, `same`; NO_HEAD for those that are -1 there."""
    carried, has_head = head.copy(), head >= 0
    there = same[head[has_head]]
    carried[has_head] = np.where(there >= 0, there, NO_HEAD)
    return carried


def _spans_in(chars: str, annotation: Annotation) -> list[tuple[int, int]]:
    """Return where each sentence starts and ends in a block's characters.

    That may be a little off its `start`: two blocks that were joined may have voted otherwise on
    the text before it.
    """
    spans = []
    for sentence, own in enumerate(annotation.chars):
        start, size = int(annotation.start[sentence]), len(own)
        if not chars.startswith(own, start):
            near = chars.find(own, start), chars.rfind(own, 0, start + size)
            if max(near) < 0:
                cause = f"this sentence is not in the merged text: {quote(own)}"
                hint = "Check that the inputs did not change during the merge."
                line = int(annotation.table.line[sentence])
                raise DepaggError(cause, hint, annotation.sentence_file[sentence], line)
            _, start = min((abs(at - start), at) for at in near if at >= 0)
        spans.append((start, start + size))
    return spans


class _Token(NamedTuple):
    start: int  # in the block's searched text
    end: int
    form: str
    words: list[str]

    @property
    def cut(self) -> tuple[object, ...]:
        """All but its spelling. The words of a multiword token are annotation, and so count."""
        return self.start, self.end, *(self.words if len(self.words) > 1 else ())


def _sentence_tokens(
    annotation: Annotation, spans: Sequence[tuple[int, int]]
) -> list[list[_Token]]:
    """Return the tokens of each annotated sentence."""
    table = annotation.table
    forms, words = table.token_forms.strings(), table.columns[FORM].strings()
    bounds, spelling, sentences = table.tokens.tolist(), annotation.spelling.strings(), []
    for (start, _), (first, stop) in zip(spans, pairwise(table.sentence_tokens), strict=True):
        tokens = []
        for at in range(first, stop):
            end = start + len(spelling[at])
            tokens.append(_Token(start, end, forms[at], words[bounds[at] : bounds[at + 1]]))
            start = end
        sentences.append(tokens)
    return sentences


class _Splice:
    """A voted segmentation, into which sentences are put from left to right."""

    def __init__(self, panel: Panel, voted: Segmentation) -> None:
        self._panel, self._voted = panel, voted
        self._forms, self._words = voted.token_forms.strings(), voted.forms.strings()
        self.text = text = searched_text(voted.token_forms, voted.sentence_tokens)
        self._stays = np.ones(text.n_tokens, dtype=bool)  # for each voted token
        self._new: list[_Token] = []
        self._is_break = np.zeros(len(text.chars) + 1, dtype=bool)  # before each character
        self._is_break[text.bounds[text.opens_sentence]] = True

    def put(self, sentence: list[_Token]) -> bool:
        """Put a sentence in, and return whether the vote had other tokens or breaks there."""
        start, end = sentence[0].start, sentence[-1].end
        self._is_break[start:end] = False
        self._is_break[[start, end]] = True
        first, stop = self._token_at(start), self._token_at(end - 1) + 1
        voted = {token.cut: token for token in map(self._voted_token, range(first, stop))}
        # A token that is only respelt keeps its votes. `layering` writes the person's form.
        tokens = [voted.get(token.cut, token) for token in sentence]
        if tokens != list(voted.values()):
            self._stays[first:stop] = False
            self._new += tokens
            return True
        breaks = np.flatnonzero(self.text.opens_sentence[first : stop + 1]).tolist()
        return breaks != [0, stop - first]

    def result(self) -> tuple[Segmentation, Ints]:
        """Return the new segmentation, and where its tokens start in the searched text."""
        voted, text, stays = self._voted, self.text, self._stays
        if not self._new and np.array_equal(self._is_break[text.bounds], text.opens_sentence):
            return voted, text.bounds[:-1]
        new = self._new + self._remnants()
        starts = np.array([*text.bounds[:-1][stays], *(token.start for token in new)])
        order = np.argsort(starts)

        def in_order(of_voted: Ints, of_new: list[int]) -> Ints:
            return np.append(of_voted[stays], np.array(of_new, dtype=np.int64))[order]

        start = in_order(voted.start, [self._in_reference(x.start, is_end=False) for x in new])
        end = in_order(voted.end, [self._in_reference(x.end, is_end=True) for x in new])
        sizes = np.array([*voted.token_size[stays], *(len(token.words) for token in new)])
        token_forms = [voted.token_forms[stays], Column.of(token.form for token in new)]
        new_words = Column.of(word for token in new for word in token.words)
        forms = Column.chain([voted.forms[stays[voted.word_token]], new_words])
        segmentation = Segmentation(
            start=start,
            end=end,
            same_token=same_tokens(self._panel, start, end),
            token_forms=Column.chain(token_forms)[order],
            tokens=offsets(sizes[order]),
            forms=forms[ranges(offsets(sizes)[order], sizes[order])],
            sentence_tokens=np.append(np.flatnonzero(self._is_break[starts[order]]), len(order)),
        )
        return segmentation, starts[order]

    def _token_at(self, character: int) -> int:
        """Return the voted token that holds a character of the searched text."""
        return bisect_right(self.text.edges, character) - 1

    def _voted_token(self, at: int) -> _Token:
        edges, bounds = self.text.edges, self._voted.tokens
        words = self._words[bounds[at] : bounds[at + 1]]
        return _Token(edges[at], edges[at + 1], self._forms[at], words)

    def _remnants(self) -> list[_Token]:
        """Return what is left of the voted tokens that a sentence begins or ends inside."""
        edges, spans = self.text.edges, set()
        # A remnant lies at either end of a gap between new tokens, up to the nearest voted edge.
        gap_starts = [0, *(token.end for token in self._new)]
        gap_ends = [*(token.start for token in self._new), edges[-1]]
        for start, end in zip(gap_starts, gap_ends, strict=True):
            first_edge, last_edge = edges[bisect_left(edges, start)], edges[self._token_at(end)]
            spans |= {(start, min(first_edge, end)), (max(last_edge, start), end)}
        remnants = []
        for start, end in sorted(spans):
            if start < end:
                token = self._token_at(start)
                form = self._forms[token][self._cut_at(token, start) : self._cut_at(token, end)]
                form = form.strip() or self.text.chars[start:end]
                remnants.append(_Token(start, end, form, [form]))
        return remnants

    def _cut_at(self, token: int, offset: int) -> int:
        """Return how much of a voted token's form comes before an offset in the searched text."""
        form, (start, end) = self._forms[token], self.text.edges[token : token + 2]
        if offset in (start, end):
            return 0 if offset == start else len(form)
        cuts = range(1, len(form))
        return bisect_right(cuts, offset - start, key=lambda cut: len(searched_form(form[:cut])))

    def _in_reference(self, offset: int, is_end: bool) -> int:
        """Return a new token's start or end in the panel's reference.

        That counts bytes, or the characters of another spelling than the searched one.
        """
        token = self._token_at(offset - 1 if is_end else offset)
        start, end = int(self._voted.start[token]), int(self._voted.end[token])
        if offset == self.text.edges[token + 1]:
            return end
        if self._panel.reference.chars[start:end] == self.text.between(token, token + 1):
            return start + offset - self.text.edges[token]
        before = self._forms[token][: self._cut_at(token, offset)]
        return min(start + len(before.replace(" ", "").encode()), end - 1)
