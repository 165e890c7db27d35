"""Tell a sentence that a file has written twice from one that the text repeats."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

import numpy as np

from depagg.align.sentences.match import Stretches
from depagg.align.sentences.sequence import Sentences
from depagg.arrays import Bools

# So many repeated sentences in a row are a batch written again, not a turn of phrase.
_BATCH = 3
_MAX_COPIES_TRIED = 50
_IDS_COMPARED = 5
_MIN_PART_CHARS = 6


def duplicates(texts: Sequence[Sentences], stretches: Stretches, n_voters: int) -> Bools:
    """Return (K, M): the stretches that a file has again where most other files do not."""
    doubled = np.zeros_like(stretches.held)
    n_holders = stretches.held.sum(axis=0)
    is_rare = (n_holders == 1) | (2 * n_holders < len(texts))
    if n_voters < len(texts):
        is_rare = ~stretches.held[-1]
    for file in np.flatnonzero((stretches.held & is_rare).any(axis=1)).tolist():
        finder = _File(texts, stretches, file)
        for rare, places in groupby(
            range(len(finder.order)), is_rare[finder.order].tolist().__getitem__
        ):
            if rare:
                doubled[file, finder.order[list(finder.duplicates(list(places)))]] = True
    return doubled


class _File:
    """One file's stretches. A `place` is an index into them, in the file's order."""

    def __init__(self, texts: Sequence[Sentences], stretches: Stretches, file: int) -> None:
        self.order = stretches.in_file_order(file)
        self._texts, self._stretches, self._file = texts, stretches, file
        self._text, self._n_holders = texts[file], stretches.held[:, self.order].sum(axis=0)
        edges = [*stretches.start[file, self.order].tolist(), len(self._text.chars)]
        self._cut = Sentences(self._text.chars, edges, [""] * len(self.order))

    def duplicates(self, run: list[int]) -> Iterator[int]:
        """Yield the duplicates among a run of places whose stretches few files have."""
        copies = {place: self._copies(place) for place in run}
        shared = {
            place: [copy for copy in found if self._n_holders[copy] > self._n_holders[place]]
            for place, found in copies.items()
        }
        n_new = sum(not found for found in shared.values())
        following = range(run[-1] + 1, min(run[-1] + 1 + _IDS_COMPARED, len(self.order)))
        is_named = any(map(self._others_share_id, following)) if following else n_new > 0
        # Within a batch written again, the first copy may be one that only this file has.
        twins = copies if n_new * _BATCH < len(run) - _BATCH else shared
        for is_copy, places in groupby(run, lambda place: bool(twins[place])):
            streak = list(places)
            for place in streak:
                name = self._ids(place)[self._file]
                earlier = [copy for copy in copies[place] if run[0] <= copy < place]
                names = [self._ids(copy) for copy in (shared[place] + earlier if name else ())]
                if any(name in each for each in names):
                    yield place
                elif is_copy and not (name and is_named and all(map(any, names))):
                    is_odd = len(shared[place]) == 1 and n_new <= _BATCH
                    if is_odd or (len(streak) >= _BATCH and n_new <= _BATCH * len(streak)):
                        yield place

    def _copies(self, place: int) -> list[int]:
        """Return the other places at which the file has this one's text."""
        text, start = self._cut[place], self._cut.edges[place]
        is_whole = self._text.is_break(start) and self._text.is_break(start + len(text))
        if len(text) < (1 if is_whole else _MIN_PART_CHARS):
            return []
        found = chain(
            self._cut.starts[text], self._text.starts.get(text, ()), self._cut.find_at_breaks(text)
        )
        starts = set(islice(found, _MAX_COPIES_TRIED)) - {start}
        return sorted(map(self._cut.sentence_at, starts))

    def _ids(self, place: int) -> list[str]:
        """Return each file's ID for the sentence that starts with this stretch, or ""."""
        starts = self._stretches.start[:, self.order[place]].tolist()
        return [
            text.ids[text.sentence_at(start)] if start >= 0 and text.is_break(start) else ""
            for text, start in zip(self._texts, starts, strict=True)
        ]

    def _others_share_id(self, place: int) -> bool:
        """Whether another file gives this sentence the same ID.

        If so, the IDs belong to the text, and are no running count that a duplicate has shifted.
        """
        ids = self._ids(place)
        return bool(ids[self._file]) and ids.count(ids[self._file]) > 1
