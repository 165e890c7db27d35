"""Put checked sentences into a block: their tokens and breaks, and the arcs on their words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, same_tokens
from depagg.annotations.place import Placed
from depagg.annotations.sentences import CheckedWord
from depagg.annotations.text import searched_form, searched_text
from depagg.arcs.held import Held
from depagg.arrays import Hashes, Ints, combine, lookup, offsets, ranges
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.conll.spans import Spans
from depagg.errors import DepaggError


class _NewToken(NamedTuple):
    first: int  # in the merged text
    stop: int
    form: str
    words: list[str]


class Overlay:
    """A block's voted segmentation with checked sentences in it, which are in order."""

    def __init__(self, panel: Panel, voted: Segmentation, placed: Sequence[Placed]) -> None:
        self._panel, self._voted, self._text = panel, voted, searched_text(voted)
        self.placed = [self._verified(each) for each in placed]
        self.n_recut = 0  # the sentences that the merge had with other tokens or breaks
        self.segmentation, token_start = self._spliced()
        starts = np.array([each.start for each in self.placed], dtype=np.int64)
        first_word = self.segmentation.tokens[np.searchsorted(token_start, starts)]
        sizes = np.array([len(each.sentence.words) for each in self.placed], dtype=np.int64)
        self.words = ranges(first_word, sizes)  # those of the checked sentences
        self._first_word = np.repeat(first_word, sizes)
        self.checked: list[CheckedWord] = [w for each in self.placed for w in each.sentence.words]

    def held(self) -> Held:
        written = np.array([-1 if w.head is None else w.head for w in self.checked], dtype=np.int64)
        head = np.full(self.segmentation.n_words, NO_HEAD)
        head[self.words] = np.select(
            [written > 0, written == 0], [self._first_word + written - 1, ROOT], NO_HEAD
        )
        pairs = zip(self.words.tolist(), self.checked, strict=True)
        return Held(head, {at: word.deprel for at, word in pairs if word.deprel})

    def _verified(self, placed: Placed) -> Placed:
        """Two blocks that were joined may have voted otherwise on the text before the sentence."""
        chars, sentence = self._text.chars, placed.sentence
        if chars.startswith(sentence.chars, placed.start):
            return placed
        near = chars.find(sentence.chars, placed.start), chars.rfind(sentence.chars, 0, placed.end)
        if max(near) < 0:
            cause = f"this sentence is not in the merged text: {sentence.excerpt}"
            hint = "Check that the inputs did not change during the merge."
            raise DepaggError(cause, hint, sentence.file, sentence.line)
        start = min((at for at in near if at >= 0), key=lambda at: abs(at - placed.start))
        return placed._replace(start=start)

    def _spliced(self) -> tuple[Segmentation, Ints]:
        """The new segmentation, and where its tokens start in the merged text."""
        voted, text = self._voted, self._text
        stays = np.ones(text.n_tokens, dtype=bool)
        opens = np.zeros(len(text.chars) + 1, dtype=bool)
        opens[text.bounds[text.opens_sentence]] = True
        new: list[_NewToken] = []
        for each in self.placed:
            opens[each.start : each.end] = False
            opens[[each.start, each.end]] = True
            first, stop = (
                bisect_right(text.edges, each.start) - 1,
                bisect_left(text.edges, each.end),
            )
            own = {_unspelt(token): token for token in map(self._voted_token, range(first, stop))}
            # An editor may have respelt a token that it did not cut, so the merge's form stays.
            tokens = [own.get(_unspelt(token), token) for token in _tokens_of(each)]
            if tokens != list(own.values()):
                stays[first:stop] = False
                new += tokens
            breaks = np.flatnonzero(text.opens_sentence[first : stop + 1]).tolist()
            self.n_recut += not stays[first] or breaks != [0, stop - first]
        if not new and np.array_equal(opens[text.bounds], text.opens_sentence):
            return voted, text.bounds[:-1]
        new += self._remnants(new)
        firsts = np.array([token.first for token in new], dtype=np.int64)
        order = np.argsort(starts := np.append(text.bounds[:-1][stays], firsts))
        spans = np.array([self._in_reference(token) for token in new], dtype=np.int64).reshape(
            -1, 2
        )
        start = np.append(voted.start[stays], spans[:, 0])[order]
        end = np.append(voted.end[stays], spans[:, 1])[order]
        sizes = np.array([*voted.token_size[stays], *(len(token.words) for token in new)])
        token_forms = [voted.token_forms[stays], Spans.of(token.form.encode() for token in new)]
        forms = [
            voted.forms[stays[voted.word_token]],
            Spans.of(word.encode() for token in new for word in token.words),
        ]
        return Segmentation(
            start,
            end,
            same_tokens(self._panel, start, end),
            Spans.chain(token_forms)[order],
            offsets(sizes[order]),
            Spans.chain(forms)[ranges(offsets(sizes)[order], sizes[order])],
            np.append(np.flatnonzero(opens[starts[order]]), len(order)),
        ), starts[order]

    def _voted_token(self, at: int) -> _NewToken:
        voted, edges = self._voted, self._text.edges
        words = [voted.forms.at(word).decode() for word in range(*voted.tokens[at : at + 2])]
        return _NewToken(edges[at], edges[at + 1], voted.token_forms.at(at).decode(), words)

    def _remnants(self, new: Sequence[_NewToken]) -> list[_NewToken]:
        """What is left of the voted tokens that a checked sentence begins or ends inside."""
        edges, remnants = self._text.edges, set()
        bounds = [0, *(edge for token in new for edge in (token.first, token.stop)), edges[-1]]
        for low, high in zip(bounds[::2], bounds[1::2], strict=True):
            after, before = edges[bisect_left(edges, low)], edges[bisect_right(edges, high) - 1]
            remnants |= {(low, min(after, high)), (max(before, low), high)}
        forms = {
            (low, high): self._form_before(high, True)[len(self._form_before(low, False)) :].strip()
            or self._text.chars[low:high]
            for low, high in sorted(remnants)
            if low < high
        }
        return [_NewToken(*span, form, [form]) for span, form in forms.items()]

    def _token_at(self, offset: int, is_end: bool) -> int:
        return bisect_right(self._text.edges, offset - is_end) - 1

    def _form_before(self, offset: int, is_end: bool) -> str:
        """The part of a voted token's form that comes before this place in the merged text."""
        token = self._token_at(offset, is_end)
        form, size = self._voted.token_forms.at(token).decode(), offset - self._text.edges[token]
        cuts = range(1, len(form))
        cut = bisect_right(cuts, size, key=lambda cut: len(searched_form(form[:cut])))
        return form if offset == self._text.edges[token + 1] else form[: cut if size else 0]

    def _in_reference(self, token: _NewToken) -> list[int]:
        """Its characters in the panel's reference, which may be bytes, or spelt otherwise."""
        span = []
        for offset, is_end in (token.first, False), (token.stop, True):
            at = self._token_at(offset, is_end)
            start, end = int(self._voted.start[at]), int(self._voted.end[at])
            inside = offset - self._text.edges[at]
            if self._panel.reference.chars[start:end] != self._text.between(at, at + 1):
                inside = len(self._form_before(offset, is_end).replace(" ", "").encode())
            at_end = offset == self._text.edges[at + 1]
            span.append(end if at_end else min(start + inside, end - 1))
        return span


def _unspelt(token: _NewToken) -> tuple[object, ...]:
    """The words of a multiword token are annotation, and so count letter for letter."""
    return token.first, token.stop, *(token.words if token.words[1:] else ())


def _tokens_of(placed: Placed) -> list[_NewToken]:
    tokens, words = placed.sentence.tokens, [word.form for word in placed.sentence.words]
    spans = pairwise(accumulate((len(searched_form(t.form)) for t in tokens), initial=placed.start))
    bounds = pairwise(accumulate((token.size for token in tokens), initial=0))
    return [
        _NewToken(*span, token.form, words[low:high])
        for token, span, (low, high) in zip(tokens, spans, bounds, strict=True)
    ]


def same_words(own: Segmentation, other: Segmentation) -> Ints:
    """(N,) each word's number in another segmentation of its block, or -1."""
    keys = _word_keys(other)
    order = np.argsort(keys)
    return np.append(order, -1)[lookup(keys[order], _word_keys(own))]


def carried_heads(head: Ints, same: Ints) -> Ints:
    """Heads as words of the other segmentation: NO_HEAD where it lacks them."""
    # ROOT and NO_HEAD index from the end, and so stay themselves.
    return np.append(np.where(same < 0, NO_HEAD, same), [NO_HEAD, ROOT])[head]


def _word_keys(segmentation: Segmentation) -> Hashes:
    token = segmentation.word_token
    within = np.arange(len(token)) - segmentation.tokens[token]
    span = segmentation.start[token], segmentation.end[token]
    return combine(*span, segmentation.token_size[token], within)
