"""Link one file's sentences to those of another text, the *pool*, wherever in it they are.

A *piece* is a sentence, or what is left of one when other parts of it have been linked. The surest
steps come first, and each works on the pieces that those before it have left.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, product
from operator import eq
from typing import NamedTuple

from depagg.align.sentences import DISTINCTIVE_CHARS, Census, Sentences, letters_of
from depagg.align.similarity import (
    GRAM,
    Span,
    have_same_numbers,
    is_abridged,
    likest,
    shared_cores,
    similarity_of,
)

# Unrelated sentences of one language have about 0.4 of their letters in common, in order.
_SIMILAR_IN_PLACE = 0.65
_SIMILAR_ELSEWHERE = 0.8
_NEIGHBOURS = 6  # pieces on each side that count as being in place
_MOST_RESPELT = 3  # sentences in a row
_LONELY_CHARS = 200
_LONG_RUN = 10  # sentences
# Lengths in characters, without spaces.
_END, _WORD, _SHORT_PHRASE, _PHRASE, _FEW_WORDS = 4, 6, 12, 16, 40
_FREE = re.compile(b"\0+")


class Link(NamedTuple):
    """The file's characters `start:stop` stand for the pool's. Neither span crosses a break."""

    start: int
    stop: int
    pool_start: int
    pool_stop: int


_START = Link(0, 0, 0, 0)


def link_sentences(
    text: Sentences, pool: Sentences, census: Census, doubtful: Sequence[Span] = ()
) -> tuple[list[Link], list[Span]]:
    """Return the links from a file to the pool, and the pieces without one, in the file's order.

    The pool's `doubtful` spans may be second copies, so the rest of it has the first choice.
    """
    linker = _Linker(text, pool, census)
    if doubtful:
        for span in doubtful:
            linker.pool.mark(*span, is_taken=True)
        linker.link_equal_text()
        for span in doubtful:
            linker.pool.mark(*span, is_taken=False)
    linker.link_equal_text()
    linker.link_overlaps()
    linker.link_similar_by_id()
    # The next steps start from the links, and would build on a chance one.
    linker.drop_coincidences()
    linker.link_neighbours()
    linker.widen_over_scraps()
    linker.link_same_text(shortest=1)
    linker.link_ends()
    linker.link_likest_if_shuffled()
    linker.drop_coincidences()
    return sorted(linker.links), linker.own.pieces()


def _is_beyond_chance(size: int, distance: int) -> bool:
    """Whether a text of `size` characters is too long to recur by chance within this distance."""
    return size >= 2 * DISTINCTIVE_CHARS or 32 * size >= distance


class _Unlinked:
    """A text, and which of its characters are still free to be linked."""

    def __init__(self, text: Sentences) -> None:
        self.text, self.chars = text, text.chars
        self._is_taken = bytearray(len(text.chars))
        self._pieces: list[Span] | None = None  # kept until the next mark

    def __getitem__(self, span: Span) -> str:
        return self.chars[span[0] : span[1]]

    def mark(self, start: int, stop: int, is_taken: bool) -> None:
        self._is_taken[start:stop] = (b"\1" if is_taken else b"\0") * (stop - start)
        self._pieces = None

    def is_free(self, start: int, stop: int) -> bool:
        return 0 <= start < stop <= len(self.chars) and self._is_taken.find(1, start, stop) < 0

    def piece_at(self, place: int) -> Span | None:
        """Return the piece that holds this character, if it is free."""
        is_taken, edges = self._is_taken, self.text.edges
        if not 0 <= place < len(is_taken) or is_taken[place]:
            return None
        after = bisect_right(edges, place)
        start, stop = edges[after - 1], edges[after]
        before, beyond = is_taken.rfind(1, start, place), is_taken.find(1, place, stop)
        return (start if before < 0 else before + 1), (stop if beyond < 0 else beyond)

    def pieces(self) -> list[Span]:
        """Return the pieces, in order."""
        if self._pieces is None:
            edges, self._pieces = self.text.edges, []
            for free in _FREE.finditer(self._is_taken):
                start, stop = free.span()
                breaks = edges[bisect_right(edges, start) : bisect_left(edges, stop)]
                self._pieces += pairwise([start, *breaks, stop])
        return self._pieces

    def beside(self, start: int, stop: int, forward: bool) -> Iterator[Span]:
        """Yield the pieces after a span, or else before it, nearest first and up to a link."""
        while piece := self.piece_at(stop if forward else start - 1):
            yield piece
            start, stop = piece

    def goes_on(self, start: int, stop: int) -> bool:
        """Whether a free word stands before or after a span, in the same sentence."""
        sentence_at = self.text.sentence_at
        low, high = start - _WORD, stop + _WORD
        if self.is_free(low, start) and sentence_at(low) == sentence_at(start):
            return True
        return self.is_free(stop, high) and sentence_at(high - 1) == sentence_at(stop - 1)

    def starts_by_text(self) -> dict[str, list[int]]:
        starts = defaultdict(list)
        for start, stop in self.pieces():
            starts[self.chars[start:stop]].append(start)
        return dict(starts)


class _Linker:
    """The links found so far, and a method for each step of `link_sentences`."""

    def __init__(self, text: Sentences, pool: Sentences, census: Census) -> None:
        self.own, self.pool, self._census = _Unlinked(text), _Unlinked(pool), census
        self.links: list[Link] = []

    def _mark(self, link: Link, is_taken: bool = True) -> None:
        self.own.mark(link.start, link.stop, is_taken)
        self.pool.mark(link.pool_start, link.pool_stop, is_taken)

    def _add(self, link: Link) -> Link:
        """Add a link and grow it both ways. Return the last link of the run."""
        self.links.append(link)
        self._mark(link)
        self.grow(link, forward=False)
        return self.grow(link, forward=True)

    def _texts(self, link: Link) -> tuple[str, str]:
        return self.own[link.start, link.stop], self.pool[link.pool_start, link.pool_stop]

    def _ids(self, link: Link) -> tuple[str, str]:
        return self.own.text.id_from(link.start), self.pool.text.id_from(link.pool_start)

    def _ids_differ(self, link: Link) -> bool:
        shorter, longer = sorted(self._ids(link), key=len)
        if not shorter or shorter == longer:
            return False
        # A file that splits the sentence `7` may call its first part `7-1`.
        return not longer.startswith(shorter) or longer[len(shorter)].isdigit()

    def _have_same_id(self, link: Link) -> bool:
        name, pool_name = self._ids(link)
        return bool(name) and name == pool_name

    def _similarity(self, link: Link) -> float:
        texts = self._texts(link)
        # Lines of a list differ in little but their numbers.
        is_another = not have_same_numbers(*texts) and not self._have_same_id(link)
        return 0.0 if is_another else similarity_of(*texts)

    def link_equal_text(self) -> None:
        """Link what reads the same in both texts, wherever it is beyond doubt."""
        for link in [_START, *(self.links[at] for at in self._beside_pieces())]:
            self.grow(link, forward=True)
            self.grow(link, forward=False)
        self.link_by_id()
        self.link_runs()
        self.link_same_text(shortest=DISTINCTIVE_CHARS)
        self.link_next_copies()

    def grow(self, link: Link, forward: bool) -> Link:
        """Link on from a link while the letters are the same, and return the furthest link.

        A sentence is split wherever the other text has a break. A few respelt sentences are
        taken along if equal text follows, so that the run does not stray to another copy.
        """
        unsure: list[Link] = []
        n_unsure, last = 0, link
        while pieces := self._next_pieces(unsure[-1] if unsure else last, forward):
            if step := self._equal_step(pieces, forward):
                unsure.append(step)
                n_unsure += step.stop - step.start
                # "I agree" also opens "I agree with you", so a run may not end in so little.
                if step == pieces or n_unsure >= DISTINCTIVE_CHARS:
                    for sure in unsure:
                        self._mark(sure)
                    self.links += unsure
                    unsure, n_unsure, last = [], 0, step
            elif len(unsure) < _MOST_RESPELT and self._is_respelt(pieces):
                unsure.append(pieces)
            else:
                break
        return last

    def _next_pieces(self, link: Link, forward: bool) -> Link | None:
        """Return the free text on one side of a link, up to the next break in each text."""
        start, stop, pool_start, pool_stop = link
        own = self.own.piece_at(stop if forward else start - 1)
        other = self.pool.piece_at(pool_stop if forward else pool_start - 1)
        if not (own and other):
            return None
        # The pieces may reach over the link itself, while that is unsure and not marked.
        if forward:
            return Link(stop, own[1], pool_stop, other[1])
        return Link(own[0], start, other[0], pool_start)

    def _equal_step(self, pieces: Link, forward: bool) -> Link | None:
        """Return the shorter of two pieces and as much of the longer, if those read the same."""
        start, stop, pool_start, pool_stop = pieces
        size = min(stop - start, pool_stop - pool_start)
        if not forward:
            start, pool_start = stop - size, pool_stop - size
        step = _same_size(start, pool_start, size)
        text, other_text = self._texts(step)
        return step if text == other_text and not self._is_another_copy(step, text) else None

    def _is_respelt(self, pieces: Link) -> bool:
        shorter, longer = sorted(self._texts(pieces), key=len)
        if longer.startswith(shorter) or longer.endswith(shorter):
            return False  # The rest may be a sentence of its own.
        if self._ids_differ(pieces) or self._census.are_distinct(shorter, longer, in_place=True):
            return False
        return self._similarity(pieces) >= _SIMILAR_ELSEWHERE

    def _is_another_copy(self, link: Link, text: str) -> bool:
        """Whether IDs tell equal texts apart. One that nothing repeats may just be renamed."""
        return text in self._census.repeated and self._ids_differ(link)

    def link_by_id(self) -> None:
        """Link the sentences that have the same ID, if one reads like the start of the other."""
        for own, other in self._same_ids():
            link = _same_size(own[0], other[0], min(own[1] - own[0], other[1] - other[0]))
            text, other_text = self._texts(link)
            if text == other_text:
                self._add(link)

    def _same_ids(self) -> Iterator[tuple[Span, Span]]:
        """Yield the pairs of pieces that start sentences with the same ID."""
        pool = self.pool.text
        for start, _ in self.own.pieces() if any(pool.ids) else ():
            # An earlier link may have grown over the piece.
            own, name = self.own.piece_at(start), self.own.text.id_from(start)
            is_unique = name in pool.by_id and name in self.own.text.by_id
            if own and is_unique and (other := self.pool.piece_at(pool.edges[pool.by_id[name]])):
                yield own, other

    def link_runs(self) -> None:
        """Link the runs of equal pieces that nothing repeats, the longest run first.

        A batch that is written twice, with other breaks, thus yields to the copy that is in place.
        """
        links = list(self._unique_equals(DISTINCTIVE_CHARS))
        n_with_shift = Counter(link.pool_start - link.start for link in links)
        for link in sorted(links, key=lambda link: -n_with_shift[link.pool_start - link.start]):
            if n_with_shift[link.pool_start - link.start] > 1:
                self._add_if_free(link)

    def link_same_text(self, shortest: int) -> None:
        """Link the equal pieces that nothing repeats, wherever they are."""
        for link in self._unique_equals(shortest):
            self._add_if_free(link)

    def _unique_equals(self, shortest: int) -> Iterator[Link]:
        own_starts, pool_starts = self.own.starts_by_text(), self.pool.starts_by_text()
        for text, starts in own_starts.items():
            others = pool_starts.get(text, [])
            is_unique = len(starts) == len(others) == 1 and text not in self._census.repeated
            is_telling = len(text) >= _WORD or self._census.is_sentence(text)
            if is_unique and is_telling and len(text) >= shortest:
                yield _same_size(starts[0], others[0], len(text))

    def link_ends(self) -> None:
        """Link each short sentence that starts or ends just one piece of the other text."""
        for start, other_start, size in self._at_ends(self.own, self.pool):
            self._add_if_free(_same_size(start, other_start, size))
        for start, other_start, size in self._at_ends(self.pool, self.own):
            self._add_if_free(_same_size(other_start, start, size))

    def _at_ends(self, side: _Unlinked, other: _Unlinked) -> Iterator[tuple[int, int, int]]:
        """Yield such a sentence's start in one side, its start in the other, and its size."""
        census, sought = self._census, {}
        for text, starts in side.starts_by_text().items():
            is_short = _WORD <= len(text) < DISTINCTIVE_CHARS
            if is_short and census.is_sentence(text) and text not in census.repeated:
                sought[text] = starts[0]
        found, sizes = defaultdict(list), sorted(set(map(len, sought)))
        for start, stop in other.pieces() if sought else ():
            for size in sizes[: bisect_left(sizes, stop - start)]:
                for at in start, stop - size:
                    text = other[at, at + size]
                    if text in sought and not census.are_distinct(text, other[start, stop]):
                        found[text].append(at)
        for text, places in found.items():
            if len(places) == 1:
                yield sought[text], places[0], len(text)

    def _add_if_free(self, link: Link) -> None:
        start, stop, pool_start, pool_stop = link
        is_free = self.own.is_free(start, stop) and self.pool.is_free(pool_start, pool_stop)
        if is_free and not self._ids_differ(link):
            self._add(link)

    def link_next_copies(self) -> None:
        """After each link, go on at the nearest equal pieces. This places repeated sentences."""
        pool_starts = self.pool.starts_by_text()
        for link in sorted([_START, *(self.links[at] for at in self._beside_pieces())]):
            while found := self._nearest_copy(link, pool_starts):
                link = self._add(found)

    def _nearest_copy(self, link: Link, pool_starts: dict[str, list[int]]) -> Link | None:
        """Return the equal pieces after a link that skip the least text, and no other link."""
        best, least = None, len(self.own.chars) + len(self.pool.chars)
        for start, stop in self.own.beside(link.start, link.stop, forward=True):
            if start - link.stop >= least:
                break
            starts = pool_starts.get(self.own[start, stop], [])
            if (at := bisect_left(starts, link.pool_stop)) == len(starts):
                continue
            copy = _same_size(start, starts[at], stop - start)
            skipped = start - link.stop + copy.pool_start - link.pool_stop
            if (
                skipped < least
                and _is_beyond_chance(stop - start, skipped)
                and self.pool.is_free(link.pool_stop, copy.pool_stop)
                and not self._ids_differ(copy)
            ):
                best, least = copy, skipped
                if self.own[start, stop] not in self._census.repeated:
                    break  # It is surer than a nearer copy.
        return best

    def link_overlaps(self) -> None:
        """Link the pieces that overlap or are much alike, wherever they are, the likest first."""
        own, pool = (
            [piece for piece in side.pieces() if side[piece] not in self._census.repeated]
            for side in (self.own, self.pool)
        )
        found = shared_cores(self.own.chars, own, self.pool.chars, pool) if own and pool else []
        cores = [Link(*core) for core in found]
        for core in sorted(cores, key=lambda core: -self._overlap(core)[0]):
            # Earlier links may have taken a part of the pieces.
            similarity, link = self._overlap(core)
            if similarity >= _SIMILAR_ELSEWHERE:
                self._add(link)

    def link_similar_by_id(self) -> None:
        """Link the sentences that have the same ID, if they are somewhat alike."""
        for own_piece, pool_piece in self._same_ids():
            if fit := self._best_fit(own_piece, pool_piece, are_adjacent=True):
                self._add(fit[1])

    def _overlap(self, core: Link) -> tuple[float, Link]:
        """Extend a core both ways until either piece ends. Return its similarity and that link."""
        own, other = self.own.piece_at(core.start), self.pool.piece_at(core.pool_start)
        if not (own and other) or own[1] < core.stop or other[1] < core.pool_stop:
            return 0.0, core
        head = min(core.start - own[0], core.pool_start - other[0])
        tail = min(own[1] - core.stop, other[1] - core.pool_stop)
        link = Link(
            core.start - head, core.stop + tail, core.pool_start - head, core.pool_stop + tail
        )
        if self._census.are_distinct(self.own[own], self.pool[other]) or self._ids_differ(link):
            return 0.0, link
        text, other_text = self._texts(link)
        shorter_piece = min(own[1] - own[0], other[1] - other[0])
        needed = _SHORT_PHRASE if text == other_text else max(_PHRASE, shorter_piece // 2)
        is_whole = max(own[1] - own[0], other[1] - other[0]) <= len(text) + _WORD
        if not is_whole and _is_lonely(self.own, *own) and _is_lonely(self.pool, *other):
            needed = max(needed, _FEW_WORDS)  # Any two long texts share some phrases.
        similarity = self._similarity(link) if len(text) >= needed else 0.0
        return similarity, self._to_matching_ends(link, own, other)

    def _to_matching_ends(self, link: Link, own: Span, other: Span) -> Link:
        """Extend each end of a link to that of its pieces, if they agree there and it does not.

        One of them has then lost or replaced something long in the middle.
        """
        start, stop, pool_start, pool_stop = link
        (text, other_text), whole, other_whole = self._texts(link), self.own[own], self.pool[other]
        if text[:_END] != other_text[:_END] and whole[:_END] == other_whole[:_END]:
            start, pool_start = own[0], other[0]
        if text[-_END:] != other_text[-_END:] and whole[-_END:] == other_whole[-_END:]:
            stop, pool_stop = own[1], other[1]
        return Link(start, stop, pool_start, pool_stop)

    def link_neighbours(self) -> None:
        """Link the pieces that lie beside the same link in both texts, and are somewhat alike."""
        waiting = sorted([_START, *(self.links[at] for at in self._beside_pieces())], reverse=True)
        while waiting:
            link, n_links = waiting.pop(), len(self.links)
            found = self._best_beside(link, forward=True) or self._best_beside(link, forward=False)
            if found:
                self._add(found)
                waiting += [link, *self.links[n_links:]]

    def _best_beside(self, link: Link, forward: bool) -> Link | None:
        """Return the best fit among the next few pieces of both texts, on one side of a link."""
        own = islice(self.own.beside(link.start, link.stop, forward), _NEIGHBOURS)
        pool = islice(self.pool.beside(link.pool_start, link.pool_stop, forward), _NEIGHBOURS)
        fits = []
        for (n_own, own_piece), (n_pool, pool_piece) in product(enumerate(own), enumerate(pool)):
            if fit := self._best_fit(own_piece, pool_piece, are_adjacent=n_own == n_pool == 0):
                similarity, found = fit
                # A short text fits more easily.
                fits.append((similarity - 1 / (found.stop - found.start), -n_own - n_pool, found))
        return max(fits)[-1] if fits else None

    def _best_fit(self, own: Span, other: Span, are_adjacent: bool) -> tuple[float, Link] | None:
        """Return the similarity and the link of two pieces that are in place, if they are alike.

        The shorter may stand for all of the longer, for its start or end, or for an equal part.
        """
        text, other_text = self.own[own], self.pool[other]
        whole, size = Link(*own, *other), min(len(text), len(other_text))
        if text == other_text:
            return None if self._is_another_copy(whole, text) else (1.0, whole)
        if self._census.are_distinct(text, other_text, in_place=are_adjacent):
            return None
        if size < _WORD and not are_adjacent:
            return None
        links = [
            whole,
            _same_size(own[0], other[0], size),
            _same_size(own[1] - size, other[1] - size, size),
        ]
        if size >= GRAM and (at := other_text.find(text)) >= 0:
            links.append(_same_size(own[0], other[0] + at, size))
        if size >= GRAM and (at := text.find(other_text)) >= 0:
            links.append(_same_size(own[0] + at, other[0], size))
        if size < _WORD:  # "Thx" is much like the start of "Then", so only equal parts count.
            links[1:] = [x for x in links[1:] if eq(*map(letters_of, self._texts(x)))]
        fits = [(self._similarity(link), link) for link in links]
        if is_abridged(text, other_text):
            fits.append((_SIMILAR_IN_PLACE, whole))
        similarity, link = max(fits, key=lambda fit: fit[0])
        needed = _SIMILAR_IN_PLACE if size >= _PHRASE or are_adjacent else 1.0
        if similarity < needed or self._ids_differ(link):
            return None
        if similarity < _SIMILAR_ELSEWHERE and self._census.have_distinct_ends(text, other_text):
            return None
        return similarity, self._to_matching_ends(link, own, other)

    def _is_shuffled(self) -> bool:
        n_steps_back = sum(b.pool_start < a.pool_start for a, b in pairwise(sorted(self.links)))
        return 4 * n_steps_back > len(self.links)

    def link_likest_if_shuffled(self) -> None:
        """Link each sentence that no other file has to the likest piece, if no place can tell."""
        if not self._is_shuffled():
            return
        own = [piece for piece in self.own.pieces() if self._census.n_files(self.own[piece]) == 1]
        pool_starts = self.pool.starts_by_text()
        for at, other_text in likest(
            [self.own[piece] for piece in own], list(pool_starts), _SIMILAR_ELSEWHERE
        ):
            if self._census.are_distinct(self.own[own[at]], other_text):
                continue
            for start in pool_starts[other_text]:
                link = Link(*own[at], start, start + len(other_text))
                if self._similarity(link):
                    self._add_if_free(link)

    def widen_over_scraps(self) -> None:
        """Give each link the few characters that are left beside it in its sentence.

        A word that one file lacks there is a matter for the vote on words, not a missing sentence.
        """
        for at in self._beside_pieces():
            link = self.links[at]
            text, other_text = self._texts(link)
            most = _WORD - 1 if text == other_text else _FEW_WORDS
            own = self._with_scraps(self.own, link.start, link.stop, most)
            other = self._with_scraps(self.pool, link.pool_start, link.pool_stop, most)
            if own + other != link:
                self.links[at] = Link(*own, *other)
                self._mark(self.links[at])

    def _beside_pieces(self) -> list[int]:
        """Return the numbers of the links that touch a piece in either text."""
        own, pool = ({*chain(*side.pieces())} for side in (self.own, self.pool))
        return [
            at
            for at, (start, stop, pool_start, pool_stop) in enumerate(self.links)
            if start in own or stop in own or pool_start in pool or pool_stop in pool
        ]

    def _with_scraps(self, side: _Unlinked, start: int, stop: int, most: int) -> Span:
        """Widen a span over up to `most` characters each way, unless some file has them apart."""

        def is_scrap(piece: Span) -> bool:
            is_inside = side.text.sentence_at(piece[0]) == side.text.sentence_at(start)
            if not is_inside or piece[1] - piece[0] > most:
                return False
            return not (letters_of(side[piece]) and self._census.is_sentence(side[piece]))

        before, after = side.piece_at(start - 1), side.piece_at(stop)
        return (
            before[0] if before and is_scrap(before) else start,
            after[1] if after and is_scrap(after) else stop,
        )

    def drop_coincidences(self) -> None:
        """Undo the short runs of links that have only unlinked text around them, in both texts.

        Two different parts of a text share a greeting or a disclaimer here and there. Two different
        sentences may have a similar phrase, so such a link is undone too, unless it is in place.
        """
        if not (self.own.pieces() or self.pool.pieces()):
            return
        runs = runs_of(sorted(self.links))
        # Two scattered samples of a text share nothing but lone sentences.
        are_scattered = all(len(run) < _LONG_RUN for run in runs)
        has_order, self.links = not self._is_shuffled(), []
        spans = [Link(x[0].start, x[-1].stop, x[0].pool_start, x[-1].pool_stop) for x in runs]
        befores = [0, *(span.pool_stop for span in spans)]
        afters = [*(span.pool_start for span in spans[1:]), len(self.pool.chars)]
        for run, span, before, after in zip(runs, spans, befores, afters, strict=False):
            text, other_text = self._texts(span)
            is_sure = are_scattered and text == other_text and len(text) >= DISTINCTIVE_CHARS
            is_sure = is_sure or len(run) >= _LONG_RUN or self._have_same_id(span)
            is_lonely = _is_lonely(self.own, span.start, span.stop)
            is_lonely = is_lonely and _is_lonely(self.pool, span.pool_start, span.pool_stop)
            distance = min(abs(span.pool_start - before), abs(after - span.pool_stop))
            if not is_sure and (is_lonely or (has_order and self._is_stray(span, distance))):
                self._mark(span, is_taken=False)
            else:
                self.links += run

    def _is_stray(self, link: Link, distance: int) -> bool:
        """Whether a link, so far out of place, joins mere parts of sentences that are unequal."""
        text, other_text = self._texts(link)
        if text == other_text or _is_beyond_chance(len(text), distance):
            return False
        return self.own.goes_on(*link[:2]) or self.pool.goes_on(*link[2:])


def _same_size(start: int, pool_start: int, size: int) -> Link:
    return Link(start, start + size, pool_start, pool_start + size)


def runs_of(links: Sequence[Link]) -> list[list[Link]]:
    """Group sorted links into runs that follow one another in both texts."""
    runs: list[list[Link]] = []
    for link in links:
        if runs and (runs[-1][-1].stop, runs[-1][-1].pool_stop) == (link.start, link.pool_start):
            runs[-1].append(link)
        else:
            runs.append([link])
    return runs


def _is_lonely(side: _Unlinked, start: int, stop: int) -> bool:
    return side.is_free(start - _LONELY_CHARS, start) and side.is_free(stop, stop + _LONELY_CHARS)
