"""Tell a sentence that a file has written twice from one that the text repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain, combinations, groupby, islice

import numpy as np

from depagg.align.sentences.exact import is_sure
from depagg.align.sentences.match import Stretches
from depagg.align.sentences.matching import UNPLACED
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS, Sentences, letters_of
from depagg.arrays import Bools

# So many repeated sentences in a row are a batch written again, not a turn of phrase.
_BATCH = 3
_MAX_COPIES_TRIED = 50
_IDS_COMPARED = 5
_MIN_PART_CHARS = 6
_MIN_MOVED_CHARS = 16
_FEW_LACKING = 4


def duplicates(
    texts: Sequence[Sentences], stretches: Stretches, given: bool
) -> tuple[Stretches, Bools]:
    """Return the stretches, corrected, and (K, M) those that a file has only by writing twice.

    If the last file is `given`, it alone says what the text repeats.
    """
    if given:
        is_rare = ~stretches.held[-1]
    else:
        groups = _partial_copies(texts, stretches)
        is_rare = _unconfirmed(texts, stretches, groups)
        stretches = _gathered(texts, stretches, groups, is_rare)
        n_holders = stretches.held.sum(axis=0)
        is_rare |= (n_holders == 1) | (2 * n_holders < len(texts))
    doubled = np.zeros_like(stretches.held)
    for file in np.flatnonzero((stretches.held & is_rare).any(axis=1)).tolist():
        finder = _File(texts, stretches, file)
        is_rare_at = is_rare[finder.order].tolist()
        for rare, places in groupby(range(len(is_rare_at)), is_rare_at.__getitem__):
            if rare:
                doubled[file, finder.order[list(finder.duplicates(list(places)))]] = True
    return stretches, doubled


def _gathered(
    texts: Sequence[Sentences], stretches: Stretches, groups: list[list[int]], unconfirmed: Bools
) -> Stretches:
    """Return the stretches with the votes on a moved sentence gathered on one of its two places.

    With the orders ABCD, ACDB and ABCDB, either the text repeats B and two files each lack a
    copy, or one file moved B and one wrote it twice. The second is likelier if B is long, and
    certain if both have one ID. The copy that is left over is then a duplicate.
    """
    held, start, stop = stretches.held, stretches.start.copy(), stretches.stop.copy()
    n_lacking = (~held & (held.sum(axis=0) > 1)).sum(axis=1)
    n_long_repeats = cache(partial(_n_long_repeats, texts))
    for copies in (group for group in groups if len(group) == 2):
        kept, other = sorted(copies, key=lambda at: (unconfirmed[at], -held[:, at].sum()))
        both, either = held[:, kept] & held[:, other], held[:, kept] | held[:, other]
        names, kept_names = (_shared_ids(texts, stretches, at) for at in (other, kept))
        if names - kept_names or not 0 < 2 * both.sum() < either.sum():
            continue
        size = (stop[both, kept] - start[both, kept]).min()
        distance = np.abs(start[both, kept] - start[both, other]).min()
        # Omissions explain the copies only in a text that has both omissions and repetitions.
        are_omissions = n_lacking[either & ~both].max() > _FEW_LACKING and n_long_repeats() > 0
        is_likelier = distance == size or (is_sure(size, distance) and not are_omissions)
        if names or unconfirmed[other] or (is_likelier and size >= _MIN_MOVED_CHARS):
            movers = held[:, other] & ~both
            for bounds in start, stop:
                bounds[movers, kept], bounds[movers, other] = bounds[movers, other], UNPLACED
    return Stretches(start, stop, stretches.ranking)


def _partial_copies(texts: Sequence[Sentences], stretches: Stretches) -> list[list[int]]:
    """Group the stretches that several files have, but not all: by letters, and if many by ID."""
    n_holders = stretches.held.sum(axis=0)
    by_text, groups = defaultdict(list), defaultdict(list)
    for stretch in np.flatnonzero((n_holders > 1) & (n_holders < len(texts))).tolist():
        text = _text_of(texts, stretches, stretch)
        by_text[letters_of(text) or text].append(stretch)
    for text, copies in by_text.items():
        for stretch in copies:
            names = _shared_ids(texts, stretches, stretch) if len(copies) > 2 else ()
            groups[text, frozenset(names)].append(stretch)
    return list(groups.values())


def _n_long_repeats(texts: Sequence[Sentences]) -> int:
    """Count the long sentences that most files have more than once."""
    n_files = Counter(
        sentence
        for text in texts
        for sentence, starts in text.starts.items()
        if len(starts) > 1 and len(sentence) >= DISTINCTIVE_CHARS
    )
    return sum(2 * n > len(texts) for n in n_files.values())


def _text_of(texts: Sequence[Sentences], stretches: Stretches, stretch: int) -> str:
    file = next(file for file in stretches.ranking if stretches.held[file, stretch])
    return texts[file].chars[stretches.start[file, stretch] : stretches.stop[file, stretch]]


def _ids_of(texts: Sequence[Sentences], stretches: Stretches, stretch: int) -> list[str]:
    """Return each file's ID for the sentence that starts with this stretch, or ""."""
    return list(map(Sentences.id_from, texts, stretches.start[:, stretch].tolist()))


def _shared_ids(texts: Sequence[Sentences], stretches: Stretches, stretch: int) -> set[str]:
    ids = _ids_of(texts, stretches, stretch)
    return {name for name in ids if name and ids.count(name) > 1}


def _unconfirmed(
    texts: Sequence[Sentences], stretches: Stretches, groups: list[list[int]]
) -> Bools:
    """Mark the second copies that several files have, but no two of them in the same place.

    Two files that each retried a sentence do not show that the text repeats it.
    """
    held, marked = stretches.held, np.zeros(stretches.held.shape[1], dtype=bool)

    @cache
    def are_together(a: int, b: int) -> Bools:
        """Mark the stretches with a common neighbour in two files; all, if one is shuffled."""
        shared, place = stretches.in_file_order(a), np.zeros(len(marked), dtype=np.int64)
        shared = shared[held[b, shared]]
        place[shared[np.argsort(stretches.start[b, shared])]] = np.arange(len(shared))
        follows = np.diff(place[shared]) == 1
        together = np.ones_like(marked)
        if 2 * np.count_nonzero(~follows) <= max(len(follows), 2 * _FEW_LACKING):
            together[shared] = np.append(follows, False) | np.append(False, follows)
        return together

    for stretch in chain.from_iterable(groups):
        text = _text_of(texts, stretches, stretch)
        holders = np.flatnonzero(held[:, stretch]).tolist()
        if any(len(texts[file].starts.get(text, ())) > 1 for file in holders):
            ids = _ids_of(texts, stretches, stretch)
            is_id_reused = all(ids[file] and ids[file] not in texts[file].by_id for file in holders)
            is_long = len(text) >= DISTINCTIVE_CHARS and not _shared_ids(texts, stretches, stretch)
            if is_id_reused or is_long:
                marked[stretch] = not any(
                    are_together(*pair)[stretch] for pair in combinations(holders, 2)
                )
    return marked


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
        for place in run if len(run) <= _BATCH else ():
            # The other files may lack the first copy too.
            if len(copies[place]) == 1 and copies[place][0] < place and self._is_long(place):
                shared[place] = copies[place]
        n_new = sum(not found for found in shared.values())
        following = range(run[-1] + 1, min(run[-1] + 1 + _IDS_COMPARED, len(self.order)))
        is_named = any(map(self._others_share_id, following)) if following else n_new > 0
        # Within a batch written again, the first copy may be one that only this file has.
        twins = copies if n_new * _BATCH < len(run) - _BATCH else shared
        for is_copy, places in groupby(run, lambda place: bool(twins[place])):
            streak = list(places)
            for place in streak:
                name = self._ids(place)[self._file]
                earlier = [copy for copy in copies[place] if copy < place]
                names = [self._ids(copy) for copy in (shared[place] + earlier if name else ())]
                if any(name in each for each in names):
                    yield place
                elif is_copy and not (name and is_named and all(map(any, names))):
                    is_odd = len(shared[place]) == 1 and n_new <= _BATCH
                    is_odd = is_odd and not self._may_be_omitted(place, shared[place][0])
                    if is_odd or (len(streak) >= _BATCH and n_new <= _BATCH * len(streak)):
                        yield place

    def _may_be_omitted(self, place: int, copy: int) -> bool:
        """Whether this is a short text, far from its copy, and the others omit such sentences."""
        return not self._is_long(place) and abs(place - copy) > 1 and self._has_rare_text

    def _is_long(self, place: int) -> bool:
        return len(self._cut[place]) >= DISTINCTIVE_CHARS

    @cached_property
    def _has_rare_text(self) -> bool:
        """Whether the file has several unrepeated stretches that no other file has."""
        lone = np.flatnonzero(self._n_holders == 1).tolist()
        return sum(len(self._cut.starts[self._cut[place]]) == 1 for place in lone) > 1

    @cached_property
    def _by_letters(self) -> dict[str, list[int]]:
        """Where the long stretches start, by their letters, which a retry may punctuate anew."""
        starts = defaultdict(list)
        for text, start in zip(self._cut, self._cut.edges, strict=False):
            if len(letters := letters_of(text)) >= DISTINCTIVE_CHARS:
                starts[letters].append(start)
        return starts

    def _copies(self, place: int) -> list[int]:
        """Return the other places at which the file has this one's text."""
        text, start = self._cut[place], self._cut.edges[place]
        is_whole = self._text.is_break(start) and self._text.is_break(start + len(text))
        if len(text) < (1 if is_whole else _MIN_PART_CHARS):
            return []
        found = chain(
            self._cut.starts[text],
            self._text.starts.get(text, ()),
            self._cut.find_at_breaks(text),
            self._by_letters.get(letters_of(text), ()),
        )
        starts = set(islice(found, _MAX_COPIES_TRIED)) - {start}
        return sorted(map(self._cut.sentence_at, starts))

    def _ids(self, place: int) -> list[str]:
        return _ids_of(self._texts, self._stretches, self.order[place])

    def _others_share_id(self, place: int) -> bool:
        """Whether another file gives this sentence the same ID.

        If so, the IDs belong to the text, and are no running count that a duplicate has shifted.
        """
        ids = self._ids(place)
        return bool(ids[self._file]) and ids.count(ids[self._file]) > 1
