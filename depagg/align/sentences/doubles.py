"""Tell a sentence that a file has written twice from one that the text repeats."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

import numpy as np

from depagg.align.sentences.match import Stretches
from depagg.align.sentences.track import Track
from depagg.arrays import Bools

# So many repeated sentences in a row are a batch written again, not a turn of phrase.
_BATCH = 3
_MAX_COPIES_TRIED = 50
_IDS_COMPARED = 5
_MIN_PART_CHARS = 6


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
        edges = [*stretches.start[file, self.order].tolist(), len(self._text.chars)]
        self._cut = Track(self._text.chars, edges, [""] * len(self.order))

    def second_copies(self, run: list[int]) -> Iterator[int]:
        """Of a run of stretches that few files have."""
        copies = {place: self._copies(place) for place in run}
        shared = {
            place: [copy for copy in own if self._n_holders[copy] > self._n_holders[place]]
            for place, own in copies.items()
        }
        n_new = sum(not own for own in shared.values())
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
        """The other stretches at which the file has this one's text."""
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
        """What each file calls the sentence that it starts with this stretch, if it does."""
        starts = self._stretches.start[:, self.order[place]].tolist()
        return [
            text.ids[text.sentence_at(start)] if start >= 0 and text.is_break(start) else ""
            for text, start in zip(self._texts, starts, strict=True)
        ]

    def _others_share_id(self, place: int) -> bool:
        """If so, the IDs are the text's own, and no running count that a second copy shifted."""
        ids = self._ids(place)
        return bool(ids[self._file]) and ids.count(ids[self._file]) > 1
