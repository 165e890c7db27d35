"""Tell a sentence that a file has moved or written twice from one that the text repeats.

Links have paired the equal stretches that are in place. What is left are *copies*: stretches that
read the same. A copy is *real* if the text has it there. A file that has any other copy has either
moved a real one, if it lacks one, or else written the sentence twice.

A *lone* stretch is one that just one file has. An *echo* is a lone stretch that repeats other text
of that file, perhaps cut or spelt anew. Text that is no copy is *new*.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace

import numpy as np

from depagg.align.links import link_sentences, runs_of
from depagg.align.sentences import DISTINCTIVE_CHARS, Census, Sentences, letters_of
from depagg.align.stretches import LACKING, SHUFFLED_BELOW, Stretches, order_agreement
from depagg.arrays import Bools, Ints, run_starts

# So many repeated sentences in a row are a batch written again, not a turn of phrase.
_BATCH = 3
_SHORTEST_PART = 6  # characters
_GREETING_CHARS = 12
_FEW_OMISSIONS = 4
_NEAR, _WIDEST_GAP = 3, 20  # stretches


def settle_copies(stretches: Stretches, census: Census, given: bool) -> tuple[Stretches, Bools]:
    """Return the stretches with moved copies put back, and (K, M) those that a file has doubled.

    If the last file is `given`, it alone says what the text repeats.
    """
    if stretches.held.all():
        return stretches, ~stretches.held
    return _Copies(stretches, census, given).settled()


class _Copies:
    """The groups of copies, what speaks for and against each copy, and the verdicts so far."""

    def __init__(self, stretches: Stretches, census: Census, given: bool) -> None:
        held = stretches.held
        self._stretches, self._given, self._pool = stretches, given, stretches.pool
        self._start, self._stop = stretches.start.copy(), stretches.stop.copy()
        self._doubled = np.zeros_like(held)
        self._orders = [stretches.in_file_order(file) for file in range(len(held))]
        self._is_shuffled = order_agreement(self._orders, len(self._pool)) < SHUFFLED_BELOW
        self._n_holders = held.sum(axis=0)

        self._wordings = list(map(_wording, self._pool))
        self._echoes = {echo for order in self._orders for echo in self._echoes_in(order)}
        self._groups = self._grouped(census)
        self._n_copies = np.zeros(held.shape, dtype=np.int32)  # of each stretch's text, by file
        for group in self._groups:
            self._n_copies[:, group] = held[:, group].sum(axis=1, keepdims=True)
        self._is_copy: Bools = self._n_copies.sum(axis=0) > 0
        self._is_new = ~self._is_copy

        # Which files omit text, and which have text that all the others omit.
        usual_copies = np.sort(self._n_copies, axis=0)[len(held) // 2]
        is_omitted = ~held & (self._is_new | (self._n_copies < usual_copies))
        self._omits_many = (is_omitted & (self._n_holders > 1)).sum(axis=1) > _FEW_OMISSIONS
        self._omits = is_omitted.any(axis=1)
        self._has_own_text = (held & self._is_new & (self._n_holders == 1)).sum(axis=1) > 1

        self._in_batch, self._amid_new_text = self._lone_copies()
        self._rewritten = [self._rewritten_by(file) for file in range(len(held))]
        self._run_length, self._run_size = self._runs()
        self._in_repeated_passage = self._in_repeated_passages()
        # What comes after this stretch may be retries.
        self._last_shared = np.flatnonzero(self._is_new & (self._n_holders > 1)).max(initial=-1)

    def _grouped(self, census: Census) -> list[list[int]]:
        """Return the groups of stretches that read the same. An echo may be a group by itself."""
        groups = defaultdict(list)
        for stretch, text in enumerate(self._pool):
            if len(text) >= _SHORTEST_PART or census.is_sentence(text):
                groups[self._wordings[stretch]].append(stretch)
        return [group for group in groups.values() if len(group) > 1 or group[0] in self._echoes]

    def _echoes_in(self, order: Ints) -> list[int]:
        """Find a file's echoes, by linking its lone stretches to its others."""
        is_lone = self._n_holders[order] == 1
        lone, rest = order[is_lone].tolist(), order[~is_lone].tolist()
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

    def _lone_copies(self) -> tuple[set[int], set[int]]:
        """Return the lone copies that come in a batch, and those that stand amid lone new text."""
        in_batch, amid_new_text = set(), set()
        for order in self._orders:
            for run in _runs_where(self._n_holders == 1, order):
                n_new = np.count_nonzero(self._is_new[run])
                for copies in _runs_where(self._is_copy, run):
                    n_different = len({self._wordings[copy] for copy in copies})
                    if n_different >= _BATCH and n_new <= _BATCH * len(copies):
                        in_batch.update(copies.tolist())
                    elif n_new > _BATCH:
                        amid_new_text.update(copies.tolist())
        return in_batch, amid_new_text

    def _rewritten_by(self, file: int) -> set[int]:
        """Find the copies that a file has evidently written again, whoever else has them there.

        Another file has the text less often, and this one either gives it the same ID again, or
        *restarts* just before it, as with overlapping batches. A chorus looks like a restart too,
        so restarts count only in a file that has some which no other file shares.
        """
        n_copies, text = self._n_copies, self._stretches.texts[file]
        is_surplus = ((n_copies > 0) & (n_copies < n_copies[file])).any(axis=0)
        names, restarts = {}, set()
        for run in _runs_where(is_surplus, self._orders[file]):
            restarts |= self._less_held(run.tolist(), self._wordings.__getitem__)
            for copy in run.tolist():
                if name := text.id_from(int(self._start[file, copy])):
                    names[copy] = name, self._wordings[copy]
        same_ids = self._less_held(names, names.__getitem__)
        has_habit = sum(self._n_holders[copy] == 1 for copy in restarts) > 1
        return same_ids | restarts if has_habit else same_ids

    def _less_held(self, copies: Collection[int], key: Callable[[int], Hashable]) -> set[int]:
        """Return the copies that fewer files have than some other copy with the same key."""
        most: Counter[Hashable] = Counter()
        for copy in copies:
            most[key(copy)] = max(most[key(copy)], self._n_holders[copy])
        return {copy for copy in copies if self._n_holders[copy] < most[key(copy)]}

    def _runs(self) -> tuple[Ints, Ints]:
        """Count the stretches and characters in each copy's run, which the same files have."""
        opens = run_starts(self._is_copy)
        opens[1:] |= np.diff(self._stretches.held).any(axis=0)
        run = np.cumsum(opens)
        return np.bincount(run)[run], np.bincount(run, self._stretches.size).astype(np.int64)[run]

    def _in_repeated_passages(self) -> set[int]:
        """Find the copies that stand in a passage which the text repeats, such as a quoted letter.

        Two such copies have the same other sentence close by, and several files have it twice.
        """
        wordings, is_repeated = self._wordings, (self._n_copies > 1).sum(axis=0) > 1
        copies, neighbours = defaultdict(set), defaultdict(set)
        for order in self._orders:
            for at in np.flatnonzero(is_repeated[order]).tolist():
                neighbour = int(order[at])
                if self._n_witnesses(neighbour) < 2:
                    continue
                for near in range(max(at - _NEAR, 0), min(at + _NEAR + 1, len(order))):
                    copy = int(order[near])
                    if self._is_copy[copy] and wordings[copy] != wordings[neighbour]:
                        pair = wordings[copy], wordings[neighbour], near < at
                        copies[pair].add(copy)
                        neighbours[pair].add(neighbour)
        repeated = (own for pair, own in copies.items() if min(len(own), len(neighbours[pair])) > 1)
        return set[int]().union(*repeated)

    def settled(self) -> tuple[Stretches, Bools]:
        """Return the corrected stretches, and (K, M) those that a file has doubled."""
        is_in_all = self._n_holders == len(self._orders)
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
        """Count the files that have a copy, and whose word on where it stands is good."""
        return sum(
            not self._is_shuffled[file] and stretch not in self._rewritten[file]
            for file in self._holders(stretch)
        )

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
        lacks_confirmed = (self._start[:, confirmed] == LACKING).any(axis=1)
        real = dict.fromkeys(confirmed)
        names = {self._pool.ids[copy] for copy in confirmed}
        for copy in copies:
            name = self._pool.ids[copy]
            if name and name not in names and copy not in self._echoes:
                real[copy] = None
                names.add(name)
            elif not name and self._may_be_omitted(
                copy, len(confirmed), n_repeaters, lacks_confirmed
            ):
                real[copy] = None

        n_real = self._fewest_real(copies, n_copies)
        for copy in copies:
            if len(real) < n_real and (not real or not self._pool.ids[copy]):
                real[copy] = None
        return list(real)

    def _fewest_real(self, copies: list[int], n_copies: Counter[int]) -> int:
        """Return how many copies the text must have, from how many each file has."""
        fewest = 0 if self._echoes.issuperset(copies) else 1
        if self._given:
            return fewest
        counts = sorted(n_copies[file] for file in range(len(self._orders)))
        # A shuffled file cannot say where the copies stand, but it can say how many there are.
        if any(self._is_shuffled[file] for file in n_copies):
            return max(fewest, counts[-2])
        return max(fewest, counts[0])

    def _may_be_omitted(
        self, copy: int, n_confirmed: int, n_repeaters: int, lacks_confirmed: Bools
    ) -> bool:
        """Whether the other files more likely lack this copy than one file has added it.

        Several files agree on `n_confirmed` other copies, and `n_repeaters` have more than one.
        """
        if copy in self._amid_new_text:
            return True
        if copy in self._in_batch or not self._n_witnesses(copy):
            return False
        if copy in self._in_repeated_passage:
            return True
        # One move or double is likelier than omissions in several files that omit nothing else.
        must_omit = (self._start[:, copy] == LACKING) | lacks_confirmed
        if must_omit.sum() > 1 and not self._omits[must_omit].all():
            return False
        has_own_text = any(self._has_own_text[file] for file in self._holders(copy))
        may_recur = n_repeaters > 1 or self._stretches.size[copy] < _GREETING_CHARS
        return n_confirmed > 1 or (may_recur and has_own_text)

    def _is_moved_and_doubled(self, first: int, second: int) -> bool:
        """Whether two copies that several files have are one sentence after all.

        With the orders ABCD, ACDB and ABCDB, either the text repeats B and two files each lack a
        copy, or one file moved B and one wrote it twice. The latter needs a reason why both put it
        in the same place: that is close by, or the end, or they worked in the same batches.
        """
        first_files, second_files = set(self._holders(first)), set(self._holders(second))
        both, either = first_files & second_files, first_files | second_files
        if 2 * len(both) >= len(either):
            return False
        if self._pool.ids[first] and self._pool.ids[second]:
            return self._pool.ids[first] == self._pool.ids[second]
        copies = [first, second]
        if not both or self._in_repeated_passage.issuperset(copies):
            return False
        if self._run_size[copies].min() < _GREETING_CHARS:
            return False
        is_retry = max(copies) > self._last_shared or self._run_length[copies].min() >= _BATCH
        omit_others = self._omits_many[list(either - both)].any()
        return abs(first - second) <= _NEAR or bool(is_retry and not omit_others)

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


def _wording(text: str) -> str:
    """Return what makes two copies the same. A retry may punctuate a long sentence anew."""
    letters = letters_of(text)
    return letters if len(letters) >= _GREETING_CHARS else text


def _runs_where(is_wanted: Bools, order: Ints) -> list[Ints]:
    """Return the unbroken runs of wanted stretches in a file's order."""
    edges = np.flatnonzero(np.diff(is_wanted[order], prepend=False, append=False))
    return [order[start:stop] for start, stop in edges.reshape(-1, 2).tolist()]
