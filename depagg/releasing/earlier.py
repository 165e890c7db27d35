"""Find an earlier release's sentences in the finished work, so that they keep set and ID."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from depagg.annotation.search import Sought, sought_sentences
from depagg.annotation.typos import MOST_CHANGED
from depagg.arrays import Ints
from depagg.conll.sources import read_tables, source_of
from depagg.conll.write import sentence_texts
from depagg.errors import count, first_few
from depagg.options import Reading
from depagg.releasing.splitting import FREE, SETS
from depagg.ud.tidy import COUNTED_ID

_DISTINCTIVE_CHARS = 12


class Earlier:
    """What the files that are in the output folder say of today's sentences."""

    def __init__(self, paths: Sequence[str], sentences: Sequence[Sought]) -> None:
        """`paths` are those of the three sets, and then of what was withdrawn from each."""
        released, texts = [], []
        for path in filter(os.path.isfile, paths):
            source = source_of(path, path, Reading())
            for table in read_tables(source) if source.count_rows() else ():
                released += sought_sentences(table)
                texts += sentence_texts(table)
        self._paths, self._n_leaving = paths, Counter[int]()
        self._unchanged: dict[int, int] = {}  # the sets of those that still have their words
        self.sets: Ints = np.full(len(sentences), FREE)
        self.ids: list[str | None] = [None] * len(sentences)
        withdrawn: list[list[str]] = [[] for _ in SETS]
        for old, text, own in zip(released, texts, _successors(released, sentences), strict=True):
            had_left, old_set = divmod(paths.index(old.file), len(SETS))
            if not own:
                withdrawn[old_set].append(text)
                self._n_leaving[old_set] += not had_left
                continue
            self.sets[own] = np.maximum(self.sets[own], old_set)
            self.ids[own[0]] = self.ids[own[0]] or old.sent_id
            if sentences[own[0]].chars == old.chars:
                self._unchanged[own[0]] = old_set
        self.withdrawn = ["".join(own).encode() for own in withdrawn]

    def warnings(self, sets: Ints, places: Sequence[str]) -> list[str]:
        """Name the sentences that leave their set, given each one's new set and its place."""
        warnings = [
            f"{self._paths[at]}: had {count(n, 'sentence')} that the finished work lacks, now "
            f"kept in {self._paths[len(SETS) + at]}"
            for at, n in (+self._n_leaving).items()
        ]
        if moved := [places[at] for at, old in self._unchanged.items() if sets[at] != old]:
            warnings.append(
                f"moved {count(len(moved), 'released sentence')} to dev or test, which has the "
                f"same words: {first_few(moved)}"
            )
        return warnings


def _successors(released: Sequence[Sought], sentences: Sequence[Sought]) -> list[list[int]]:
    """Return what has become of each released sentence: itself, a correction, its parts or none."""
    found: list[list[int]] = [[] for _ in released]
    new = dict(enumerate(sentence.chars for sentence in sentences))
    for with_id in True, False:
        unclaimed = defaultdict[tuple[str, str | None], list[int]](list)
        for at in reversed(new):
            unclaimed[new[at], sentences[at].sent_id if with_id else None].append(at)
        for old, own in zip(released, found, strict=True):
            if not own and (same := unclaimed[old.chars, old.sent_id if with_id else None]):
                own.append(same.pop())
                del new[own[0]]
    by_id = {sentences[at].sent_id: at for at in new}
    for old, own in zip(released, found, strict=True):
        if not own:
            own += _corrections_of(old, new, by_id.get(old.sent_id or ""))
    return found


def _corrections_of(released: Sought, new: dict[int, str], namesake: int | None) -> list[int]:
    """Return the new sentences that are this one respelt, or cut elsewhere."""
    old = released.chars

    def overlaps(at: int) -> bool:
        return at in new and fuzz.partial_ratio(old, new[at]) >= 100 * (1 - MOST_CHANGED)

    is_counted = COUNTED_ID.fullmatch((released.sent_id or "").encode())  # and so may have shifted
    found = [namesake] if namesake is not None and (overlaps(namesake) or not is_counted) else []
    best = process.extractOne(old, new, scorer=OSA.normalized_distance, score_cutoff=MOST_CHANGED)
    found += [best[2]] if best else []
    for at, text in new.items():
        if (text in old or old in text) and min(len(text), len(old)) >= _DISTINCTIVE_CHARS:
            found.append(at)
    found += [at + step for at in found for step in (-1, 1) if overlaps(at + step)]
    return list(dict.fromkeys(found))
