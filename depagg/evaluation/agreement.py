"""How far annotators agree: pair by pair, and all together beyond chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from depagg.align.words import Alignment
from depagg.arrays import Bools, Hashes, Ints, combine
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.evaluation.judge import Scoring, counted_words, scored_labels

# Added to the distance to a head that is not in the common sentence, to set it apart.
_ELSEWHERE = 1 << 32


@dataclass(frozen=True)
class PairAgreement:
    """In percent of the words that both annotate, or None if there are none."""

    first: str
    second: str
    words: int
    uas: float | None
    las: float | None
    label_accuracy: float | None


@dataclass(frozen=True)
class AnnotatorAgreement:
    pairs: tuple[PairAgreement, ...]
    # Krippendorff's, nominal: a word's value is its relation and the signed distance to its head.
    alpha: float | None
    words: int  # that at least two annotate


class AgreementCounts:
    """Add each block's alignment, and then take the `result`."""

    def __init__(self, n_files: int, scoring: Scoring) -> None:
        self._scoring = scoring
        self._pairs = list(combinations(range(n_files), 2))
        self._counts = np.zeros((len(self._pairs), 4), dtype=np.int64)  # words, UAS, LAS, label
        self._words = 0
        self._values: Counter[int] = Counter()  # uses of each hash of distance and label
        self._disagreements: Counter[int] = Counter()  # of pairs, by how many annotate the word

    def add(self, alignment: Alignment) -> None:
        """Count one block's words: for each pair of files, and for alpha."""
        parses = alignment.panel.voters
        scorer = max(map(self._scoring.scorer_for, parses))  # "ud", if any is CoNLL-U
        columns = [self._arcs(alignment, file, scorer) for file in range(len(parses))]
        present, distance, label = map(np.stack, zip(*columns, strict=True))  # (files, N)
        annotators = present.sum(axis=0)
        differing = np.zeros(len(annotators), dtype=np.int64)  # pairs of files, on each word
        for row, (a, b) in zip(self._counts, self._pairs, strict=True):
            both = present[a] & present[b]
            same_head, same_label = (both & (x[a] == x[b]) for x in (distance, label))
            same_arc = same_head & same_label
            row += [np.count_nonzero(x) for x in (both, same_head, same_arc, same_label)]
            differing += both & ~same_arc
        for size in np.unique(annotators[annotators > 1]).tolist():
            self._disagreements[size] += int(differing[annotators == size].sum())
        values = combine(distance, label)[present & (annotators > 1)]
        different, uses = np.unique(values, return_counts=True)
        self._values.update(dict(zip(different.tolist(), uses.tolist(), strict=True)))
        self._words += int(np.sum(annotators > 1))

    def _arcs(self, alignment: Alignment, file: int, scorer: str) -> tuple[Bools, Ints, Hashes]:
        """(N,) whether a file annotates each common word, the distance to its head, its label."""
        parse, same = alignment.panel.parses[file], alignment.same[file]
        present = np.zeros(len(same), dtype=bool)
        distance, label = np.zeros(len(same), np.int64), np.zeros(len(same), np.uint64)
        word = np.flatnonzero(same >= 0)
        own = same[word] - alignment.panel.word_bounds[file]  # the same words in the file
        present[word] = ((parse.head != NO_HEAD) & counted_words(parse, scorer))[own]
        head = alignment.head[file, word]
        step = np.where(head == NO_HEAD, _ELSEWHERE + parse.head[own] - own, head - word)
        distance[word] = np.where(parse.head[own] == ROOT, 0, step)
        labels = scored_labels(parse, scorer, self._scoring.label_map)
        label[word] = (labels.map(str.lower) if scorer == "ud" else labels).hashes[own]
        return present, distance, label

    def result(self, files: Sequence[str], order: Sequence[int]) -> AnnotatorAgreement:
        """Return the agreement. `order` gives the place in `files` of each aligned file."""
        pairs = {}
        for (a, b), (words, *same) in zip(self._pairs, self._counts.tolist(), strict=True):
            first, second = sorted((order[a], order[b]))
            shares = (100 * n / words if words else None for n in same)
            pairs[first, second] = PairAgreement(files[first], files[second], words, *shares)
        n = self._values.total()
        observed = sum(2 * d / (size - 1) for size, d in sorted(self._disagreements.items()))
        by_chance = n * n - sum(uses * uses for uses in self._values.values())
        alpha = 1 - (n - 1) * observed / by_chance if by_chance else None
        return AnnotatorAgreement(tuple(pairs[key] for key in sorted(pairs)), alpha, self._words)
