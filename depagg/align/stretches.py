"""Match all the files' sentences, and cut the text into stretches.

The files are added one at a time, the most typical first. Each is linked to the *pool*, which has
all the text seen so far, and what has no link is put into the pool beside its neighbour.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depagg.align.links import Link, link_sentences
from depagg.align.sentences import Census, Sentences, by_typicality, with_shared_ids
from depagg.align.similarity import Span
from depagg.arrays import Bools, Floats, Ints

LACKING = -1
# Of a shuffled file's neighbouring sentences, another file has half in the same order.
SHUFFLED_BELOW = 0.75
_MIN_PAIRS_TO_JUDGE = 12


@dataclass(frozen=True)
class Stretches:
    """M spans of text, each of which a file has whole or not at all.

    Each character of each file is in exactly one, and none crosses a sentence break.
    """

    texts: Sequence[Sentences]  # with only the IDs that the files share
    ranking: list[int]  # the files, the most typical first
    start: Ints  # (K, M) in the file's own text, or LACKING
    stop: Ints

    @cached_property
    def held(self) -> Bools:
        """(K, M) whether each file has each stretch."""
        held: Bools = self.start != LACKING
        return held

    @cached_property
    def size(self) -> Ints:
        """(M,) the length of each stretch's longest wording."""
        size: Ints = (self.stop - self.start).max(axis=0)
        return size

    def in_file_order(self, file: int) -> Ints:
        """Return the stretches that a file has, in the order in which it has them."""
        held = np.flatnonzero(self.held[file])
        return held[np.lexsort((self.stop[file, held], self.start[file, held]))]

    def sentence_of(self, file: int, stretches: Ints) -> Ints:
        """Return the file's sentence that each of these stretches is in."""
        after: Ints = np.searchsorted(self.texts[file].edges, self.start[file, stretches], "right")
        return after - 1

    def as_sentences(self, stretch: int) -> Iterator[tuple[int, int]]:
        """Yield each file in which a stretch is a whole sentence, and that sentence."""
        for file in np.flatnonzero(self.held[:, stretch]).tolist():
            text, start = self.texts[file], int(self.start[file, stretch])
            sentence = text.sentence_at(start)
            if text.edges[sentence : sentence + 2] == [start, self.stop[file, stretch]]:
                yield file, sentence

    @cached_property
    def pool(self) -> Sentences:
        """The stretches as one text, each in the words of the most typical file that has it."""
        wordings = np.full(self.held.shape[1], "", dtype=object)
        ids = wordings.copy()
        for file in self.ranking:
            text = self.texts[file]
            new = np.flatnonzero(self.held[file] & (wordings == ""))
            spans = zip(self.start[file, new].tolist(), self.stop[file, new].tolist(), strict=True)
            wordings[new] = [text.chars[start:stop] for start, stop in spans]
            if any(text.ids):
                new = np.flatnonzero(self.held[file] & (ids == ""))
                ids[new] = [text.id_from(start) for start in self.start[file, new].tolist()]
        return Sentences.of(wordings.tolist(), ids.tolist())


def match(texts: Sequence[Sentences], census: Census, given: bool) -> Stretches:
    """Return the files' stretches. If the last is `given`, the others are matched with it alone."""
    ranking = [len(texts) - 1, *by_typicality(texts[:-1])] if given else by_typicality(texts)
    texts = with_shared_ids(texts, ranking)
    nothing = np.zeros((len(texts), 0), dtype=np.int64)
    stretches = Stretches(texts, ranking, nothing, nothing)
    added: list[int] = []
    for file in ranking:
        twins = [other for other in added if texts[other] == texts[file]]
        if twins and not given:
            start, stop = stretches.start.copy(), stretches.stop.copy()
            start[file], stop[file] = start[twins[0]], stop[twins[0]]
            stretches = replace(stretches, start=start, stop=stop)
        else:
            pool, lone = stretches.pool, []
            if given and added:
                pool = pool.opening(int(stretches.held[-1].sum()))
            elif len(added) > 1:
                # What just one file has so far may be a batch that it has written twice.
                lone = np.flatnonzero(stretches.held.sum(axis=0) == 1).tolist()
            doubtful = [(pool.edges[at], pool.edges[at + 1]) for at in lone]
            links, unlinked = link_sentences(texts[file], pool, census, doubtful)
            stretches = _with_file(stretches, file, links, unlinked, at_the_end=given)
        added.append(file)
    return stretches


def _with_file(
    stretches: Stretches, file: int, links: list[Link], unlinked: list[Span], at_the_end: bool
) -> Stretches:
    """Cut the stretches where the file's links end, and add one for each piece without a link."""
    own_start, own_stop, pool_start, pool_stop = np.array(links, dtype=np.int64).reshape(-1, 4).T
    edges = np.unique(np.concatenate([stretches.pool.edges, pool_start, pool_stop]))
    start, stop = _cut(stretches, edges)
    linked = np.searchsorted(edges, pool_start)
    start[file, linked], stop[file, linked] = own_start, own_stop

    new = np.full((2, len(start), len(unlinked)), LACKING)
    new[:, file] = np.array(unlinked, dtype=np.int64).reshape(-1, 2).T
    where = np.full(len(unlinked), start.shape[1])
    if links and not at_the_end:
        previous = np.searchsorted(own_start, new[0, file]) - 1
        where = np.where(previous < 0, linked[0], linked[previous] + 1)
    start, stop = np.insert(start, where, new[0], axis=1), np.insert(stop, where, new[1], axis=1)
    return replace(stretches, start=start, stop=stop)


def _cut(stretches: Stretches, edges: Ints) -> tuple[Ints, Ints]:
    """Return where the stretches start and stop in each file, once the pool is cut at `edges`."""
    old_edges = np.array(stretches.pool.edges)
    old = np.searchsorted(old_edges, edges[:-1], "right") - 1
    start, size = stretches.start[:, old], (stretches.stop - stretches.start)[:, old]

    def in_files(places: Ints) -> Ints:
        """Within a respelt sentence, a cut is placed in proportion."""
        moved: Ints = start + (places - old_edges[old]) * size // np.diff(old_edges)[old]
        return moved

    return in_files(edges[:-1]), in_files(edges[1:])


def places_in(sequences: Sequence[Ints], size: int) -> Ints:
    """Return (sequences, size): the index of each stretch in each sequence, or -1."""
    places = np.full((len(sequences), size), -1, dtype=np.int32)
    for row, sequence in zip(places, sequences, strict=True):
        row[sequence] = np.arange(len(sequence))
    return places


def order_agreement(sequences: Sequence[Ints], size: int) -> Floats:
    """Return the share of each file's neighbours that its closest file has in the same order."""
    places, agreement = places_in(sequences, size), np.ones(len(sequences))
    for file, sequence in enumerate(sequences):
        has_both, agrees = _views_of_neighbours(places, file, sequence)
        n_pairs, n_agreeing = has_both.sum(axis=1), agrees.sum(axis=1)
        if (judges := n_pairs >= _MIN_PAIRS_TO_JUDGE).any():
            agreement[file] = (n_agreeing[judges] / n_pairs[judges]).max()
    return agreement


def n_steps_back(sequences: Sequence[Ints], size: int) -> Ints:
    """Count each file's neighbours that all the others which have both have the other way round."""
    places, n_steps = places_in(sequences, size), []
    for file, sequence in enumerate(sequences):
        has_both, agrees = _views_of_neighbours(places, file, sequence)
        n_steps.append(np.count_nonzero(has_both.any(axis=0) & ~agrees.any(axis=0)))
    return np.array(n_steps)


def _views_of_neighbours(places: Ints, file: int, sequence: Ints) -> tuple[Bools, Bools]:
    """Return whether each other file has each pair of a file's neighbours, and in that order."""
    others = np.delete(places, file, axis=0)[:, sequence]
    has_both = (others[:, :-1] >= 0) & (others[:, 1:] >= 0)
    return has_both, has_both & (np.diff(others) > 0)
