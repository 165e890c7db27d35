"""Match all the files' sentences, and tell a sentence written twice from one that the text repeats.

The files are added one at a time, the most typical first. Each is linked to the *pool*, which has
all the text seen so far, and what has no link is put into the pool beside its neighbour.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from depagg.align.links import Link, is_beyond_chance, link_sentences, runs_of
from depagg.align.sentences import (
    DISTINCTIVE_CHARS,
    Census,
    Sentences,
    by_typicality,
    letters_of,
    with_shared_ids,
)
from depagg.align.similarity import Span
from depagg.arrays import Bools, Floats, Ints

LACKING = -1
# Of a shuffled file's neighbouring sentences, another file has half in the same order.
SHUFFLED_BELOW = 0.75
_MIN_PAIRS_TO_JUDGE = 12
# So many repeated sentences in a row are a batch written again, not a turn of phrase.
_BATCH = 3
_SHORTEST_PART = 6  # characters
_GREETING_CHARS = 12
_FEW_LACKING = 4
_WIDEST_GAP = 20  # stretches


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


def match(texts: Sequence[Sentences], given: bool) -> tuple[Stretches, Bools]:
    """Return the files' stretches, and (K, M) those that a file has only by writing them twice.

    If the last file is `given`, the others are matched with it alone.
    """
    ranking = [len(texts) - 1, *by_typicality(texts[:-1])] if given else by_typicality(texts)
    texts, census = with_shared_ids(texts, ranking), Census(texts)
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
            pool = stretches.pool
            if given and added:
                pool = pool.opening(int(stretches.held[-1].sum()))
            links, unlinked = link_sentences(texts[file], pool, census)
            stretches = _with_file(stretches, file, links, unlinked, at_the_end=given)
        added.append(file)
    if stretches.held.all():
        return stretches, ~stretches.held
    return _Copies(stretches, census, given).settled()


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
        others = np.delete(places, file, axis=0)[:, sequence]
        has_both = (others[:, :-1] >= 0) & (others[:, 1:] >= 0)
        n_pairs = has_both.sum(axis=1)
        n_agreeing = (has_both & (np.diff(others) > 0)).sum(axis=1)
        if (judges := n_pairs >= _MIN_PAIRS_TO_JUDGE).any():
            agreement[file] = (n_agreeing[judges] / n_pairs[judges]).max()
    return agreement


class _Copies:
    """Settles the stretches that read the same. Links have only paired those that are in place.

    A copy is *real* if the text has it there. A file that has any other copy has either moved a
    real one, if it lacks one, or else written the sentence twice. A *lone* stretch is one that
    just one file has, and an *echo* is a lone stretch that repeats other text of that file.
    """

    def __init__(self, stretches: Stretches, census: Census, given: bool) -> None:
        self._stretches, self._given, self._pool = stretches, given, stretches.pool
        self._start, self._stop = stretches.start.copy(), stretches.stop.copy()
        self._doubled = np.zeros_like(stretches.held)
        self._orders = [stretches.in_file_order(file) for file in range(len(stretches.texts))]
        self._is_shuffled = order_agreement(self._orders, len(self._pool)) < SHUFFLED_BELOW

        self._letters = [letters_of(text) or text for text in self._pool]
        self._is_lone = stretches.held.sum(axis=0) == 1
        self._echoes = {echo for order in self._orders for echo in self._echoes_in(order)}
        groups = defaultdict(list)
        for stretch, text in enumerate(self._pool):
            if len(text) >= _SHORTEST_PART or census.is_sentence(text):
                groups[self._letters[stretch]].append(stretch)
        self._groups = [
            group for group in groups.values() if len(group) > 1 or group[0] in self._echoes
        ]
        self._copies = {stretch for group in self._groups for stretch in group}
        self._in_batch: set[int] = set()
        self._amid_new_text: set[int] = set()
        self._has_own_text = [self._survey_lone_text(order) for order in self._orders]

    def _echoes_in(self, order: Ints) -> list[int]:
        """Find a file's lone stretches that repeat its other text, even if cut or spelt anew."""
        lone, rest = order[self._is_lone[order]].tolist(), order[~self._is_lone[order]].tolist()
        if not (lone and rest):
            return []
        text, other = (
            Sentences.of([self._pool[at] for at in part], [self._pool.ids[at] for at in part])
            for part in (lone, rest)
        )
        n_echoed: Counter[int] = Counter()
        for run in runs_of(link_sentences(text, other, Census([]))[0]):
            # Sentences cut from one template are all similar, so much of a run must be equal.
            n_equal = sum(
                stop - start
                for start, stop, other_start, other_stop in run
                if text.chars[start:stop] == other.chars[other_start:other_stop]
            )
            is_sure = n_equal >= max(DISTINCTIVE_CHARS, (run[-1].stop - run[0].start) // 3)
            for link in run:
                name, other_name = text.id_from(link.start), other.id_from(link.pool_start)
                is_echo = (name == other_name) if name and other_name else is_sure
                if is_echo:
                    n_echoed[text.sentence_at(link.start)] += link.stop - link.start
        return [lone[at] for at, size in n_echoed.items() if size == len(text[at])]

    def _survey_lone_text(self, order: Ints) -> bool:
        """Note what surrounds the copies that just one file has. True if it also has new text."""
        is_copy, is_lone = self._copies.__contains__, self._is_lone.tolist()
        n_new_in_file = 0
        for lone, members in groupby(order.tolist(), is_lone.__getitem__):
            if not lone:
                continue
            run = list(members)
            n_new = len(run) - sum(map(is_copy, run))
            n_new_in_file += n_new
            for copies, same in groupby(run, is_copy):
                streak = list(same) if copies else []
                n_different = len({self._letters[stretch] for stretch in streak})
                if n_different >= _BATCH and n_new <= _BATCH * len(streak):
                    self._in_batch.update(streak)
                elif n_new > _BATCH:
                    self._amid_new_text.update(streak)
        return n_new_in_file > 1

    def settled(self) -> tuple[Stretches, Bools]:
        """Return the corrected stretches, and (K, M) those that a file has doubled."""
        is_in_all = self._stretches.held.sum(axis=0) == len(self._orders)
        for group in self._groups:
            if not is_in_all[group].all():
                copies = group if self._given else self._joined_within_gaps(group)
                copies = sorted(copies, key=self._doubt)
                self._move_or_drop(copies, self._real(copies))
        is_left = (self._start != LACKING).any(axis=0)
        start, stop = self._start[:, is_left], self._stop[:, is_left]
        return replace(self._stretches, start=start, stop=stop), self._doubled[:, is_left]

    def _holders(self, stretch: int) -> list[int]:
        return [file for file, at in enumerate(self._start[:, stretch].tolist()) if at != LACKING]

    def _n_witnesses(self, stretch: int) -> int:
        """Count the files that say where a copy stands: those that have it and are in order."""
        return sum(not self._is_shuffled[file] for file in self._holders(stretch))

    def _doubt(self, stretch: int) -> tuple[int, int, bool]:
        """A sort key that puts first the copy that is likeliest to be real."""
        return -self._n_witnesses(stretch), -len(self._holders(stretch)), stretch in self._in_batch

    def _move(self, file: int, source: int, target: int) -> None:
        for edge in self._start, self._stop:
            edge[file, target], edge[file, source] = edge[file, source], LACKING

    def _joined_within_gaps(self, group: list[int]) -> list[int]:
        """Make one of two copies if no text that the files of both have stands between them."""
        ids, joined = self._pool.ids, group[:1]
        for stretch in group[1:]:
            previous = joined[-1]
            have_two_ids = len({ids[previous], ids[stretch]} - {""}) == 2
            if stretch - previous <= _WIDEST_GAP and not have_two_ids:
                held = self._start[:, previous : stretch + 1] != LACKING
                with_previous, with_this = (held[held[:, end]].any(axis=0) for end in (0, -1))
                if not (with_previous & with_this).any():
                    for file in self._holders(stretch):
                        self._move(file, stretch, previous)
                    continue
            joined.append(stretch)
        return joined

    def _real(self, copies: list[int]) -> list[int]:
        """Return the real ones among the copies of a text, which are sorted by doubt."""
        if self._given:
            confirmed = [copy for copy in copies if self._start[-1, copy] != LACKING]
        else:
            confirmed = [copy for copy in copies if self._n_witnesses(copy) > 1]
            if len(confirmed) == 2 and self._is_moved_and_doubled(*confirmed):
                confirmed = confirmed[:1]
        # Of the rest, the first with each ID is real, and any that the others may have omitted.
        n_copies = Counter(file for copy in copies for file in self._holders(copy))
        n_repeaters = sum(n > 1 for n in n_copies.values())
        real = dict.fromkeys(confirmed)
        names = {self._pool.ids[copy] for copy in confirmed}
        for copy in copies:
            name = self._pool.ids[copy]
            if name and name not in names and copy not in self._echoes:
                real[copy] = None
                names.add(name)
            elif not name and self._may_be_omitted(copy, len(confirmed), n_repeaters):
                real[copy] = None

        # A shuffled file cannot say where the copies stand, but it can say how many there are.
        n_real = 0 if self._echoes.issuperset(copies) else 1
        if not self._given and any(self._is_shuffled[file] for file in n_copies):
            second_most = sorted([0, *n_copies.values()])[-2]
            n_real = max(n_real, second_most)
        for copy in copies:
            if len(real) < n_real and (not real or not self._pool.ids[copy]):
                real[copy] = None
        return list(real)

    def _may_be_omitted(self, copy: int, n_confirmed: int, n_repeaters: int) -> bool:
        """Whether the other files more likely lack this copy than one file has added it."""
        if copy in self._amid_new_text:
            return True
        if copy in self._in_batch or not self._n_witnesses(copy):
            return False
        may_recur = n_repeaters > 1 or self._stretches.size[copy] < _GREETING_CHARS
        others_omit = any(self._has_own_text[file] for file in self._holders(copy))
        return n_confirmed > 1 or (may_recur and others_omit)

    def _is_moved_and_doubled(self, first: int, second: int) -> bool:
        """Whether two copies that several files have are one sentence after all.

        With the orders ABCD, ACDB and ABCDB, either the text repeats B and two files each lack a
        copy, or one file moved B and one wrote it twice.
        """
        first_files, second_files = set(self._holders(first)), set(self._holders(second))
        both, either = first_files & second_files, first_files | second_files
        if 2 * len(both) >= len(either):
            return False
        if self._pool.ids[first] and self._pool.ids[second]:
            return self._pool.ids[first] == self._pool.ids[second]
        if not both:
            return False
        size = int(self._stretches.size[first])
        distance = abs(self._pool.edges[first] - self._pool.edges[second])
        omit_others = self._n_lacking[list(either - both)].max() > _FEW_LACKING
        return size >= _GREETING_CHARS and (
            abs(first - second) <= _BATCH or (is_beyond_chance(size, distance) and not omit_others)
        )

    @cached_property
    def _n_lacking(self) -> Ints:
        """(K,) how many stretches each file lacks that several others have."""
        held = self._stretches.held
        n_lacking: Ints = (~held & (held.sum(axis=0) > 1)).sum(axis=1)
        return n_lacking

    def _move_or_drop(self, copies: list[int], real: list[int]) -> None:
        """Move each file's other copies to the real ones that it lacks. The rest are doubled."""
        ids, is_real = self._pool.ids, set(real)
        # The given text is owed a vote, even from a copy that stands elsewhere.
        targets = [c for c in real if self._start[-1, c] != LACKING] if self._given else real
        sources = sorted(set(copies) - set(targets))
        if len(targets) == 1:
            sources.sort(key=lambda copy: abs(copy - targets[0]))
        for file in range(len(self._start)):
            vacant = defaultdict(list)
            for copy in reversed(targets):
                if self._start[file, copy] == LACKING:
                    vacant[ids[copy]].append(copy)
            has_real = (self._start[file, real] != LACKING).any()
            for copy in sources:
                if self._start[file, copy] == LACKING:
                    continue
                names = [ids[copy], ""] if ids[copy] else vacant.keys()
                name = next(filter(vacant.get, names), None)
                if name is not None:
                    self._move(file, copy, vacant[name].pop())
                    has_real = True
                elif copy not in is_real and (has_real or copy in self._echoes):
                    self._doubled[file, copy] = True
