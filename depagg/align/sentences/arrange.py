"""Decide which sentences the merged text has and in what order, and sort each file to match."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.passages import LEFT_OUT, Layout
from depagg.align.sentences.duplicates import duplicates
from depagg.align.sentences.match import Stretches, match
from depagg.align.sentences.order import majority_order
from depagg.align.sentences.sequence import Sentences
from depagg.arrays import Bools, Ints, first_maximum, offsets, run_starts, sums

_FEW_MOVES = 10


class Rule(NamedTuple):
    """Which text is kept. By default, what at least half of the files have."""

    given: bool = False  # just the last file's, in its order
    keep_all: bool = False


class ArrangedFile(NamedTuple):
    """One file's sentences that have any kept text, in the merged order, cut into parts."""

    sentences: Ints
    first: Ints  # for each of those, its first and last stretch of the merged text
    last: Ints
    part_bounds: Ints  # for each of those, its bounds in parts
    part_size: Ints  # in characters
    part_stretch: Ints  # or LEFT_OUT
    doubled: Ints  # the sentences that are left out as second copies
    left_out: Ints  # and the others that are

    @property
    def n_moves(self) -> int:
        """The number of places at which the file's order departs from the merged one."""
        return int(np.count_nonzero(np.diff(self.sentences) < 0))


class Arrangement(NamedTuple):
    """The merged text as a row of stretches, and each file's sentences sorted to match.

    A *passage* is a run of stretches that the same files have.
    """

    files: list[ArrangedFile]
    size: Ints  # each stretch's characters
    passage: Ints
    texts: Sequence[Sentences]
    stretches: Stretches  # all of them, kept or not, as they were matched
    given: bool

    def cuts(self) -> Ints:
        """Return the stretches before which no file is in mid-sentence, and the end."""
        inside = np.zeros(len(self.size) + 1, dtype=np.int64)
        for file in self.files:
            inside[file.first + 1] += 1
            inside[file.last + 1] -= 1
        return np.flatnonzero(np.cumsum(inside) == 0)

    def holders(self, file: int) -> Bools:
        """(K, S) whether each file has all of each of this file's sentences."""
        held, text = self.stretches.in_file_order(file), self.texts[file]
        sentence = np.searchsorted(text.edges, self.stretches.start[file, held], "right") - 1
        holders = np.ones((len(self.texts), len(text) + 1), dtype=bool)
        others, places = np.nonzero(~self.stretches.held[:, held])
        holders[others, sentence[places]] = False
        return holders[:, :-1]

    def other_text(self) -> tuple[int, int, int, int] | None:
        """A file that shares under a tenth of its text, its sentence, another file, its sentence."""
        stretches = self.stretches
        size, n_holders = (stretches.stop - stretches.start).max(axis=0), stretches.held.sum(axis=0)
        files = [file for file in stretches.ranking if stretches.held[file].any()]
        for file in reversed(files[1:]):
            held = stretches.held[file]
            others = stretches.held[-1] if self.given else n_holders > held
            if size[held & others].sum() < 0.1 * min(size[held].sum(), size[others].sum()):
                there = self._first_without(files[0], held)
                return file, self._first_without(file, others), files[0], there
        return None

    def _first_without(self, file: int, shared: Bools) -> int:
        held = self.stretches.in_file_order(file)
        return self.texts[file].sentence_at(
            int(self.stretches.start[file, held[shared[held].argmin()]])
        )

    def reaches_end(self, file: int) -> bool:
        """Whether other files go on after this one only because it or they are out of order."""
        end = self.files[file].last.max()
        later = [other for other in self.files if other.last.max(initial=0) > end]
        return bool(later) and (
            self.files[file].n_moves > _FEW_MOVES or all(o.n_moves for o in later)
        )

    def between(self, start: int, stop: int) -> tuple[list[Ints], Layout | None]:
        """Return each file's sentences between two cuts, and their layout unless it is trivial."""
        sentences, sizes, passages = [], [], []
        for file in self.files:
            low, high = np.searchsorted(file.first, [start, stop])
            parts = slice(file.part_bounds[low], file.part_bounds[high])
            stretch = file.part_stretch[parts]
            passage = np.where(stretch < 0, LEFT_OUT, self.passage[stretch] - self.passage[start])
            opens = np.flatnonzero(run_starts(passage))
            sentences.append(file.sentences[low:high])
            sizes.append(np.diff(offsets(file.part_size[parts])[np.append(opens, len(passage))]))
            passages.append(passage[opens])
        is_plain = not any(numbers.any() for numbers in passages)
        return sentences, None if is_plain else Layout.of(sizes, passages)


def arrange(texts: Sequence[Sentences], ended: Sequence[bool], rule: Rule) -> Arrangement:
    """Match the files' sentences, vote on which are kept and in what order, and sort each file.

    A file that has `ended` abstains on all that follows its last sentence.
    """
    stretches, doubled = duplicates(texts, match(texts, rule.given), rule.given)
    held = stretches.held & ~doubled
    if rule.given:
        order = np.flatnonzero(held[-1])
    else:
        order, unordered = majority_order(texts, stretches, held)
        if not rule.keep_all:
            order = order[_kept(held[:, order], np.array(ended))]
            n_files = sum(len(text) > 0 or not end for text, end in zip(texts, ended, strict=True))
            unordered = unordered[2 * held[:, unordered].sum(axis=0) >= n_files]
        order = np.concatenate([order, unordered])
    place = np.full(held.shape[1], LEFT_OUT)
    place[order] = np.arange(len(order))
    files = [
        _arranged(text, stretches, file, place, doubled[file]) for file, text in enumerate(texts)
    ]
    size = (stretches.stop - stretches.start)[:, order].max(axis=0).astype(np.int64)
    return Arrangement(files, size, _passages(files, len(order)), texts, stretches, rule.given)


def _kept(held: Bools, ended: Bools) -> Bools:
    """Mark the stretches that at least half of the files have, of those that have not ended."""
    goes_on = np.logical_or.accumulate(held[:, ::-1], axis=1)[:, ::-1] | ~ended[:, None]
    kept: Bools = 2 * held.sum(axis=0) >= goes_on.sum(axis=0)
    return kept


def _arranged(
    text: Sentences, stretches: Stretches, file: int, place: Ints, doubled: Bools
) -> ArrangedFile:
    """Sort one file's sentences by `place`, which gives each stretch's rank or LEFT_OUT."""
    held = stretches.in_file_order(file)
    start = stretches.start[file, held].astype(np.int64)
    size = stretches.stop[file, held] - start
    sentence = np.searchsorted(text.edges, start, "right") - 1
    stretch = _largest_parts(sentence, np.where(doubled[held], LEFT_OUT, place[held]), size)
    kept = np.flatnonzero(stretch != LEFT_OUT)
    opens = run_starts(sentence[kept])
    firsts, lasts = kept[opens], kept[np.roll(opens, -1)]
    by_place = np.argsort(stretch[firsts])
    firsts, lasts = firsts[by_place], lasts[by_place]
    rank = np.full(len(text), -1)
    rank[sentence[firsts]] = np.arange(len(firsts))
    parts = np.flatnonzero(rank[sentence] >= 0)
    parts = parts[np.argsort(rank[sentence[parts]], kind="stable")]
    is_doubled = np.zeros(len(text), dtype=bool)
    is_doubled[sentence[doubled[held]]] = True
    return ArrangedFile(
        sentences=sentence[firsts],
        first=stretch[firsts],
        last=stretch[lasts],
        part_bounds=np.searchsorted(rank[sentence[parts]], np.arange(len(firsts) + 1)),
        part_size=size[parts],
        part_stretch=stretch[parts],
        doubled=np.flatnonzero((rank < 0) & is_doubled),
        left_out=np.flatnonzero((rank < 0) & ~is_doubled),
    )


def _largest_parts(sentence: Ints, stretch: Ints, size: Ints) -> Ints:
    """Return `stretch` with only the largest contiguous group of each sentence's parts kept.

    A sentence cannot be in two places, so its other parts become LEFT_OUT.
    """
    parts = np.flatnonzero(stretch != LEFT_OUT)
    parts = parts[np.argsort(stretch[parts])]
    opens = run_starts(sentence[parts])
    opens[1:] |= np.diff(parts) < 0
    group, group_sentence = np.cumsum(opens) - 1, sentence[parts[opens]]
    by_sentence = np.argsort(group_sentence, kind="stable")
    group_size = sums(group, size[parts], len(group_sentence))[by_sentence]
    largest = first_maximum(group_sentence[by_sentence], group_size, sentence.max(initial=0) + 1)
    stretch = stretch.copy()
    stretch[parts[~np.isin(group, by_sentence[largest[largest >= 0]])]] = LEFT_OUT
    return stretch


def _passages(files: Sequence[ArrangedFile], n_stretches: int) -> Ints:
    """Return the number of each kept stretch's passage."""
    opens = np.zeros(n_stretches, dtype=bool)
    for file in files:
        has = np.zeros(n_stretches, dtype=bool)
        has[file.part_stretch[file.part_stretch != LEFT_OUT]] = True
        opens |= run_starts(has)
        # Within a passage each file's text is unbroken.
        resumed = file.part_stretch[1:][file.part_stretch[:-1] == LEFT_OUT]
        opens[resumed[resumed != LEFT_OUT]] = True
    passage: Ints = np.cumsum(opens) - 1
    return passage
