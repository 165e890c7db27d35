"""Decide which sentences the merged text has and in what order, and sort each file to match."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from depagg.align.copies import settle_copies
from depagg.align.passages import LEFT_OUT, Layout
from depagg.align.sentences import Census, Sentences, ids_ascend
from depagg.align.stretches import (
    SHUFFLED_BELOW,
    Stretches,
    match,
    n_steps_back,
    order_agreement,
    places_in,
)
from depagg.arrays import Bools, Floats, Ints, offsets, ranges, run_starts

_FEW_MOVES = 10
# A file must share this much of its text, or of the others' if that is shorter.
_SAME_TEXT_SHARE = 0.1
_NUMBER = re.compile(r"([0-9]{1,18})")


class KeepRule(NamedTuple):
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
    order: Ints  # the kept ones of `stretches`
    passage: Ints  # of each of those
    stretches: Stretches  # all of them, kept or not, as they were matched
    rule: KeepRule

    @property
    def size(self) -> Ints:
        """The characters in each stretch of the merged text."""
        return self.stretches.size[self.order]

    def cuts(self) -> Ints:
        """Return the stretches before which no file is in mid-sentence, and the end."""
        inside = np.zeros(len(self.order) + 1, dtype=np.int64)
        for file in self.files:
            inside[file.first + 1] += 1
            inside[file.last + 1] -= 1
        return np.flatnonzero(np.cumsum(inside) == 0)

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

    def reaches_end(self, file: int) -> bool:
        """Whether other files go on after this one only because it or they are out of order."""
        end = self.files[file].last.max()
        later = [other for other in self.files if other.last.max(initial=0) > end]
        is_shuffled = self.files[file].n_moves > _FEW_MOVES
        return bool(later) and (is_shuffled or all(other.n_moves for other in later))

    def holders(self, file: int) -> Bools:
        """Return (K, S): whether each file has all of each of this file's sentences."""
        stretches = self.stretches
        own = stretches.in_file_order(file)
        holders = np.ones((len(self.files), len(stretches.texts[file])), dtype=bool)
        others, lacked = np.nonzero(~stretches.held[:, own])
        holders[others, stretches.sentence_of(file, own[lacked])] = False
        return holders

    def other_text(self) -> tuple[int, int, int, int] | None:
        """Find a file that shares too little of its text with the others.

        Return it and its first sentence that differs, then the same for the most typical file.
        """
        held, size = self.stretches.held, self.stretches.size
        files = [file for file in self.stretches.ranking if held[file].any()]
        for file in reversed(files[1:]):
            own = held[file]
            others = held[-1] if self.rule.given else held.sum(axis=0) > own
            shorter = min(size[own].sum(), size[others].sum())
            if size[own & others].sum() < _SAME_TEXT_SHARE * shorter:
                here, there = self._first_beyond(file, others), self._first_beyond(files[0], own)
                return file, here, files[0], there
        return None

    def _first_beyond(self, file: int, shared: Bools) -> int:
        """Return a file's first sentence that is not wholly among the `shared` stretches."""
        own = self.stretches.in_file_order(file)
        return int(self.stretches.sentence_of(file, own)[shared[own].argmin()])


def arrange(texts: Sequence[Sentences], ended: Sequence[bool], rule: KeepRule) -> Arrangement:
    """Match the files' sentences, vote on which are kept and in what order, and sort each file.

    A file that has `ended` abstains on all that follows its last sentence.
    """
    census = Census(texts)
    stretches, doubled = settle_copies(match(texts, census, rule.given), census, rule.given)
    held = stretches.held & ~doubled
    if rule.given:
        order = np.flatnonzero(held[-1])
    else:
        order = _majority_order(texts, stretches, held)
        # Shuffled files have no say on the order, so what only they have is not in it yet.
        unordered = np.setdiff1d(np.flatnonzero(held.any(axis=0)), order)
        if not rule.keep_all:
            order = order[_held_by_half(held[:, order], np.array(ended))]
            n_files = sum(len(text) > 0 or not end for text, end in zip(texts, ended, strict=True))
            unordered = unordered[2 * held[:, unordered].sum(axis=0) >= n_files]
        order = _with_unordered(order, unordered, stretches, held)
    rank = np.full(held.shape[1], LEFT_OUT)
    rank[order] = np.arange(len(order))
    files = [_arranged(stretches, file, rank, doubled[file]) for file in range(len(texts))]
    return Arrangement(files, order, _passages(files, len(order)), stretches, rule)


def _with_unordered(order: Ints, unordered: Ints, stretches: Stretches, held: Bools) -> Ints:
    """Add stretches to an order: each beside another part of its sentence, or else at the end."""
    if not len(unordered):
        return order
    place = {stretch: at for at, stretch in enumerate(order.tolist())}
    beside: dict[int, tuple[int, int]] = {}  # the place of the other part, and how far from it
    for file in stretches.ranking:
        own = stretches.in_file_order(file)
        own = own[held[file, own]]
        breaks = np.flatnonzero(np.diff(stretches.sentence_of(file, own))) + 1
        for sentence in np.split(own, breaks):
            parts = sentence.tolist()
            placed = [at for at, part in enumerate(parts) if part in place]
            for at, part in enumerate(parts):
                if placed and part not in place:
                    anchor = placed[max(bisect_left(placed, at) - 1, 0)]
                    beside.setdefault(part, (place[parts[anchor]], at - anchor))
    rank = {stretch: (at, 0) for stretch, at in place.items()}
    rank |= {stretch: beside.get(stretch, (len(order), 0)) for stretch in unordered.tolist()}
    return np.array(sorted(rank, key=rank.__getitem__))


def _held_by_half(held: Bools, ended: Bools) -> Bools:
    """Mark the stretches that at least half of the files have, of those that have not ended."""
    has_more = np.logical_or.accumulate(held[:, ::-1], axis=1)[:, ::-1]
    kept: Bools = 2 * held.sum(axis=0) >= (has_more | ~ended[:, None]).sum(axis=0)
    return kept


def _arranged(stretches: Stretches, file: int, rank: Ints, doubled: Bools) -> ArrangedFile:
    """Sort one file's sentences by `rank`, which is each stretch's merged place or LEFT_OUT."""
    own, n_sentences = stretches.in_file_order(file), len(stretches.texts[file])
    sentence = stretches.sentence_of(file, own)
    size = stretches.stop[file, own] - stretches.start[file, own]
    stretch = _in_one_place(sentence, np.where(doubled[own], LEFT_OUT, rank[own]), size)

    kept = stretch != LEFT_OUT
    first, last = np.full(n_sentences, len(rank)), np.full(n_sentences, LEFT_OUT)
    np.minimum.at(first, sentence[kept], stretch[kept])
    np.maximum.at(last, sentence[kept], stretch[kept])
    is_out = last == LEFT_OUT
    is_doubled = np.isin(np.arange(n_sentences), sentence[doubled[own]])
    sentences = np.flatnonzero(~is_out)
    sentences = sentences[np.argsort(first[sentences])]
    n_parts = np.bincount(sentence, minlength=n_sentences)
    parts = ranges(offsets(n_parts)[sentences], n_parts[sentences])
    return ArrangedFile(
        sentences=sentences,
        first=first[sentences],
        last=last[sentences],
        part_bounds=offsets(n_parts[sentences]),
        part_size=size[parts],
        part_stretch=stretch[parts],
        doubled=np.flatnonzero(is_out & is_doubled),
        left_out=np.flatnonzero(is_out & ~is_doubled),
    )


def _in_one_place(sentence: Ints, stretch: Ints, size: Ints) -> Ints:
    """Return `stretch` with only the largest run of each sentence's parts kept.

    A sentence cannot be in two places, so its other parts become LEFT_OUT.
    """
    parts = np.flatnonzero(stretch != LEFT_OUT)
    parts = parts[np.argsort(stretch[parts])]
    opens_run = run_starts(sentence[parts])
    opens_run[1:] |= np.diff(parts) < 0
    bounds = np.append(np.flatnonzero(opens_run), len(parts))
    run_sentence = sentence[parts[opens_run]]
    scattered = defaultdict(list)
    for run in np.flatnonzero(np.bincount(run_sentence)[run_sentence] > 1).tolist():
        scattered[run_sentence[run]].append(parts[bounds[run] : bounds[run + 1]])
    stretch = stretch.copy()
    for runs in scattered.values():
        for smaller in sorted(runs, key=lambda run: -size[run].sum())[1:]:
            stretch[smaller] = LEFT_OUT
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


def _majority_order(texts: Sequence[Sentences], stretches: Stretches, held: Bools) -> Ints:
    """Return the `held` stretches of the files that are not shuffled, in the majority's order."""
    files = [file for file in stretches.ranking if held[file].any()]
    if not files:
        return np.zeros(0, dtype=np.int64)
    orders = [stretches.in_file_order(file) for file in files]
    orders = [order[held[file, order]] for file, order in zip(files, orders, strict=True)]
    agreement = order_agreement(orders, held.shape[1])
    voters = np.flatnonzero(agreement >= SHUFFLED_BELOW).tolist()
    if not voters:
        voters = [max(range(len(files)), key=lambda at: ids_ascend(texts[files[at]]))]
    orders = [orders[at] for at in voters]
    # A tie goes to the file with fewer sentences out of place, and then to the more typical.
    weights = 1 - n_steps_back(orders, held.shape[1]) / 1e9 - np.arange(len(voters)) / 1e13

    def tie_break(stretch: int) -> tuple[Any, ...]:
        names, wordings = [], []
        for file in np.flatnonzero(held[:, stretch]).tolist():
            sentence = texts[file].sentence_at(int(stretches.start[file, stretch]))
            names.append(natural_key(texts[file].ids[sentence]))
            wordings.append(texts[file][sentence])
        return max(names), len(names), min(wordings)

    merged = merged_orders(orders, held.shape[1], weights, tie_break)
    return _with_lone_in_place(merged, orders, held.shape[1])


def natural_key(name: str) -> list[Any]:
    """Return a sort key by which `s9` comes before `s10`."""
    return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]


def merged_orders(
    orders: Sequence[Ints], size: int, weights: Floats, tie_break: Callable[[int], Any]
) -> Ints:
    """Merge the files' orders of stretches into one, by topological sort.

    At each step the candidates are the files' next stretches. One that no file puts later wins, by
    `tie_break` if there are several. Where the files conflict, a vote with `weights` decides.
    """
    places = places_in(orders, size)
    # Stretches that follow one another in every file that has either are taken as one chain.
    follows = np.where(places[:, :-1] < 0, places[:, 1:] < 0, np.diff(places) == 1).all(axis=0)
    firsts = np.flatnonzero(np.append(True, ~follows))
    places, chain_from = places[:, firsts], np.full(size, -1)
    chain_from[firsts] = np.arange(len(firsts))
    stacks = [[at for at in chain_from[order[::-1]].tolist() if at >= 0] for order in orders]
    n_holders = (places >= 0).sum(axis=0).tolist()
    done: dict[int, None] = {}
    while stacks:
        tops = [stack[-1] for stack in stacks]
        candidates = list(dict.fromkeys(tops))
        ready = [chain for chain in candidates if tops.count(chain) == n_holders[chain]]
        if len(ready) > 1:
            ready.sort(key=lambda chain: tie_break(int(firsts[chain])))
        done[ready[0] if ready else candidates[_minimax(places[:, candidates], weights)]] = None
        for stack in stacks:
            while stack and stack[-1] in done:
                stack.pop()
        stacks = [stack for stack in stacks if stack]
    chains = list(done)
    return ranges(firsts[chains], np.diff(firsts, append=size)[chains])


def _with_lone_in_place(merged: Ints, orders: Sequence[Ints], size: int) -> Ints:
    """Put each stretch that one file alone has back between its neighbours in that file.

    In the topological sort it has waited for any sentence that the file has too early.
    """
    is_lone = np.bincount(np.concatenate(orders), minlength=size) == 1
    rank = np.zeros(size)
    rank[merged] = np.arange(len(merged))
    for order in orders:
        lone, shared = np.flatnonzero(is_lone[order]), np.flatnonzero(~is_lone[order])
        neighbours = np.concatenate([[-1], rank[order[shared]], [len(merged)]])
        gap = np.searchsorted(shared, lone)
        before, after = neighbours[gap], neighbours[gap + 1]
        # Past the last shared stretch, it would be kept as text on which the others have stopped.
        beside = np.where(before < neighbours[:-1].max(), before + 0.5, after - 0.5)
        is_late = rank[order[lone]] > after
        rank[order[lone[is_late]]] = beside[is_late]
    return merged[np.argsort(rank[merged], kind="stable")]


def _minimax(places: Ints, weights: Floats) -> int:
    """Return the minimax winner: the column whose worst pairwise defeat on order is smallest."""
    a, b = places[:, :, None], places[:, None, :]
    is_later = np.sign(a - b) * ((a >= 0) & (b >= 0))
    defeats = (weights[:, None, None] * is_later).sum(axis=0)
    return int(defeats.max(axis=1).argmin())
