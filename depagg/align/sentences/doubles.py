"""Tell a sentence that a file has written twice from one that the text repeats."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

import numpy as np

from depagg.align.sentences.match import Stretches
from depagg.align.sentences.track import DISTINCTIVE_CHARS, Track
from depagg.arrays import Bools

# So many repeated sentences in a row are a batch written again, not a turn of phrase.
_BATCH = 3
_MAX_COPIES_TRIED = 50


def second_copies(texts: Sequence[Track], stretches: Stretches, n_voters: int) -> Bools:
    """(K, M) the stretches that a file has again where the other files do not."""
    doubled = np.zeros_like(stretches.held)
    n_holders = stretches.held.sum(axis=0)
    is_rare = (n_holders == 1) | (2 * n_holders < len(texts))
    if n_voters < len(texts):
        is_rare = ~stretches.held[-1]
    for file in np.flatnonzero((stretches.held & is_rare).any(axis=1)).tolist():
        own = _File(texts, stretches, file)
        for rare, places in groupby(range(len(own.order)), is_rare[own.order].tolist().__getitem__):
            if rare:
                doubled[file, own.order[list(own.second_copies(list(places)))]] = True
    return doubled


class _File:
    """One file's stretches, by their places in it."""

    def __init__(self, texts: Sequence[Track], stretches: Stretches, file: int) -> None:
        self.order = stretches.in_file_order(file)
        self._texts, self._stretches, self._file = texts, stretches, file
        self._text, self._n_holders = texts[file], stretches.held[:, self.order].sum(axis=0)
        self._start, self._stop = (
            stretches.start[file, self.order],
            stretches.stop[file, self.order],
        )

    def second_copies(self, run: list[int]) -> Iterator[int]:
        """Of a run of stretches that few files have."""
        copies = {place: self._copies(place) for place in run}
        shared = {
            place: [copy for copy in own if self._n_holders[copy] > self._n_holders[place]]
            for place, own in copies.items()
        }
        n_new = sum(not own for own in shared.values())
        is_named = (
            self._others_share_id(run[-1] + 1) if run[-1] + 1 < len(self.order) else n_new > 0
        )
        for is_copy, places in groupby(run, lambda place: bool(shared[place])):
            streak = list(places)
            for place in streak:
                name = self._id(place)
                earlier = [copy for copy in copies[place] if copy < place and copy >= run[0]]
                if name and name in map(self._id, shared[place] + earlier):
                    yield place
                elif is_copy and not (name and is_named):
                    is_odd = len(shared[place]) == 1 and n_new <= _BATCH
                    if is_odd or (len(streak) >= _BATCH and n_new <= _BATCH * len(streak)):
                        yield place

    def _copies(self, place: int) -> list[int]:
        """The other stretches at which the file has this one's text."""
        start, stop = int(self._start[place]), int(self._stop[place])
        if stop - start < DISTINCTIVE_CHARS and not (
            self._text.is_break(start) and self._text.is_break(stop)
        ):
            return []
        text = self._text.chars[start:stop]
        found = chain(self._text.starts.get(text, ()), self._text.find_at_breaks(text))
        starts = sorted(set(islice(found, _MAX_COPIES_TRIED)) - {start})
        keys = np.array(starts, dtype=self._start.dtype)
        return (np.searchsorted(self._start, keys, "right") - 1).tolist() if starts else []

    def _id(self, place: int) -> str:
        return self._text.ids[self._text.sentence_at(int(self._start[place]))]

    def _others_share_id(self, place: int) -> bool:
        """If so, the IDs are the text's own, and no running count that a second copy shifted."""
        starts = self._stretches.start[:, self.order[place]].tolist()
        return any(
            file != self._file
            and start >= 0
            and text.ids[text.sentence_at(start)] == self._id(place)
            for file, (text, start) in enumerate(zip(self._texts, starts, strict=True))
        )
