"""Put stretches in the order that most files have them in."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from depagg.align.sentences.match import Stretches, ids_ascend
from depagg.align.sentences.sequence import Sentences
from depagg.arrays import Bools, Floats, Ints, ranges

# Of a shuffled file's neighbouring sentences, another file has half in the same order.
_SHUFFLED_BELOW = 0.75
_MIN_PAIRS_TO_JUDGE = 12
_NUMBER = re.compile(r"([0-9]{1,18})")


def majority_order(
    texts: Sequence[Sentences], stretches: Stretches, held: Bools
) -> tuple[Ints, Ints]:
    """Return the `held` stretches in the majority's order, and apart those without an order.

    Shuffled files have no say, so a stretch that only they have has no place.
    """
    files = [file for file in stretches.ranking if held[file].any()]
    sequences = [(ordered := stretches.in_file_order(file))[held[file, ordered]] for file in files]
    if not files or (len(sequences[0]) == held.any(axis=0).sum() and all(map(_ascends, sequences))):
        return np.flatnonzero(held.any(axis=0)), np.zeros(0, dtype=np.int64)
    agreement = _order_agreement(sequences, _places(sequences, held.shape[1]))
    ordering = np.flatnonzero(agreement >= _SHUFFLED_BELOW).tolist()
    if not ordering:
        ordering = [max(range(len(files)), key=lambda at: ids_ascend(texts[files[at]]))]
    # A tie goes to the file with fewer sentences out of place, and then to the more typical.
    weights = 1 + agreement[ordering] / 1e3 - np.arange(len(ordering)) / 1e12

    def tie_break(stretch: int) -> tuple[Any, ...]:
        holders = np.flatnonzero(held[:, stretch]).tolist()
        places = [(texts[file], int(stretches.start[file, stretch])) for file in holders]
        name = max(_natural(text.ids[text.sentence_at(at)]) for text, at in places)
        return name, len(holders), min(text[text.sentence_at(at)] for text, at in places)

    order = _merged([sequences[at] for at in ordering], held.shape[1], weights, tie_break)
    order = _beside_neighbours(order, [sequences[at] for at in ordering], held.shape[1])
    return order, np.setdiff1d(np.flatnonzero(held.any(axis=0)), order)


def _ascends(sequence: Ints) -> bool:
    return bool((np.diff(sequence) > 0).all())


def _natural(name: str) -> list[Any]:
    """Return a sort key by which `s9` comes before `s10`."""
    return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]


def _places(sequences: Sequence[Ints], size: int) -> Ints:
    """Return (files, size): the index of each item in each sequence, or -1."""
    places = np.full((len(sequences), size), -1, dtype=np.int32)
    for row, sequence in zip(places, sequences, strict=True):
        row[sequence] = np.arange(len(sequence))
    return places


def _order_agreement(sequences: Sequence[Ints], places: Ints) -> Floats:
    """Return each file's share of neighbouring pairs that its closest file has in that order."""
    agreement = np.ones(len(sequences))
    for file, sequence in enumerate(sequences):
        others = np.delete(places, file, axis=0)[:, sequence]
        both = (others[:, :-1] >= 0) & (others[:, 1:] >= 0)
        n_pairs, agreeing = both.sum(axis=1), (both & (np.diff(others) > 0)).sum(axis=1)
        if (judging := n_pairs >= _MIN_PAIRS_TO_JUDGE).any():
            agreement[file] = (agreeing[judging] / n_pairs[judging]).max()
    return agreement


def _merged(
    sequences: Sequence[Ints], size: int, weights: Floats, tie_break: Callable[[int], Any]
) -> Ints:
    """Merge the files' sequences of stretches into one, by topological sort.

    At each step the candidates are the files' next stretches. One that no file puts later wins, by
    `tie_break` if there are several. Where the files conflict, a vote with `weights` decides.
    """
    places = _places(sequences, size)
    # Stretches that follow one another in every file that has either are taken as one chain.
    follows = np.where(places[:, :-1] < 0, places[:, 1:] < 0, np.diff(places) == 1).all(axis=0)
    firsts = np.flatnonzero(np.append(True, ~follows))
    places, chain = places[:, firsts], np.full(size, -1)
    chain[firsts] = np.arange(len(firsts))
    queues = [[c for c in chain[sequence[::-1]].tolist() if c >= 0] for sequence in sequences]
    n_holders, order, done = (places >= 0).sum(axis=0).tolist(), [], set()
    while queues:
        heads = [queue[-1] for queue in queues]
        different = list(dict.fromkeys(heads))
        free = [head for head in different if heads.count(head) == n_holders[head]]
        if len(free) > 1:
            free.sort(key=lambda head: tie_break(int(firsts[head])))
        best = free[0] if free else different[_minimax(places[:, different], weights)]
        order.append(best)
        done.add(best)
        for queue in queues:
            while queue and queue[-1] in done:
                queue.pop()
        queues = [queue for queue in queues if queue]
    return ranges(firsts[order], np.diff(firsts, append=size)[order])


def _beside_neighbours(order: Ints, sequences: Sequence[Ints], size: int) -> Ints:
    """Return `order` with each stray stretch moved to just after its predecessor in a file.

    A stretch is stray if under three files have it, and it lies between its neighbours in none.
    """
    place = np.zeros(size)
    place[order] = np.arange(len(order))
    is_settled = np.bincount(np.concatenate(sequences), minlength=size) >= min(3, len(sequences))
    fits, proposed = is_settled.copy(), place.copy()
    for sequence in reversed(sequences):
        ranks, settled = place[sequence], np.flatnonzero(is_settled[sequence])
        gap = np.searchsorted(settled, np.arange(len(ranks)))
        before, after = (
            np.append(-1, ranks[settled])[gap],
            np.append(ranks[settled], len(order))[gap],
        )
        is_between = is_settled[sequence] | ((before < ranks) & (ranks < after))
        fits[sequence[is_between]] = True
        latest = np.maximum.accumulate(np.where(is_between, np.arange(len(ranks)), -1))
        astray = np.flatnonzero(~is_between & (before < after) & (latest >= 0))
        proposed[sequence[astray]] = ranks[latest[astray]] + 0.5
    return order[np.argsort(np.where(fits, place, proposed)[order], kind="stable")]


def _minimax(places: Ints, weights: Floats) -> int:
    """Return the minimax winner: the column whose worst pairwise defeat on order is smallest."""
    a, b = places[:, :, None], places[:, None, :]
    later = np.sign(a - b) * ((a >= 0) & (b >= 0))
    return int((weights[:, None, None] * later).sum(axis=0).max(axis=1).argmin())
