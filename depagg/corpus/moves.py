"""Notice, with bounded memory, that a file has a sentence in another block than the rest do."""

from collections.abc import Collection, Sequence
from hashlib import blake2b
from itertools import takewhile

import numpy as np

from depagg.align.arrangement import Arrangement
from depagg.align.sentences import DISTINCTIVE_CHARS, Sentences
from depagg.arrays import Hashes, lookup

_LONG_BYTES = 2 * DISTINCTIVE_CHARS
_MAX_KEYS = 1_000_000
# Where one file goes on alone, its text is bound to repeat a little of what came before.
_REPEATED_BY_CHANCE = 0.1

_Spellings = Sequence[bytes]  # of one sentence: as it is written, and in normal form


class MoveDetector:
    """Tells, while the files stream past, that a sentence has moved from one block to another.

    A sentence is *extra* if at least half of the files lack it, or the `given` last file does.
    Any long text repeats short sentences. So if a false alarm is `costly`, a short one counts only
    where it would be lost or written twice.
    """

    def __init__(self, given: bool, costly: bool) -> None:
        self._given, self._costly = given, costly
        # These pair some text with a file: the one that has it as extra, or lacks it.
        self._extra, self._lacked, self._scattered = _History(), _History(), _History()
        # These hold just sentences: those that are not extra, and extra ones that were merged.
        self._common, self._kept_extra = _History(), _History()

    def in_shared_text(self, as_spelt: Sentences) -> bool:
        """Record a block that all files share. True if one of its sentences was extra earlier."""
        if self._given:
            return False
        common = _hashed([sentence.encode("latin-1") for sentence in as_spelt])
        self._common.add(common)
        return self._kept_extra.share_of(common) > 0

    def in_matched_text(
        self, as_spelt: Sequence[Sentences], arrangement: Arrangement, is_last: bool
    ) -> bool:
        """Record a block in which files differ. True if a sentence may be moved or doubled."""
        extra, lacked, common, kept_extra, alone = (set[bytes]() for _ in range(5))
        n_files, ends_in_retries = len(as_spelt), False
        spellings = list(map(_spellings, as_spelt, arrangement.stretches.texts))
        for file, (own, arranged) in enumerate(zip(spellings, arrangement.files, strict=True)):
            lacks = ~arrangement.holders(file)  # (K, S) whether each file lacks each sentence
            is_extra = lacks[-1] if self._given else 2 * lacks.sum(axis=0) >= n_files
            for sentence in np.flatnonzero(is_extra).tolist():
                extra.update(self._keys_in_file(self._telling(own[sentence]), file))
            if not self._given or file == n_files - 1:
                for other, sentence in np.argwhere(lacks).tolist():
                    lacked.update(self._keys_in_file(own[sentence], other))
            if not self._given:
                for sentence in np.flatnonzero(~is_extra).tolist():
                    common.update(own[sentence])
                goes_on_alone = 2 * is_extra.sum() > len(is_extra)  # Most of its block is extra.
                kept = alone if goes_on_alone else kept_extra
                for sentence in arranged.sentences[is_extra[arranged.sentences]].tolist():
                    kept.update(self._telling(own[sentence]))
                if is_last:
                    ending = takewhile(is_extra.__getitem__, arranged.sentences[::-1])
                    ends_in_retries |= self._are_retries([own[at] for at in ending], file)
        is_moved = self._compare(*map(_hashed, (extra, lacked, common, kept_extra, alone)))
        return is_moved or ends_in_retries or self._is_scattered(arrangement, spellings)

    def _compare(
        self, extra: Hashes, lacked: Hashes, common: Hashes, kept_extra: Hashes, alone: Hashes
    ) -> bool:
        """Return whether any of a block's keys pairs with an earlier block's, and record them."""
        is_moved = (
            self._lacked.share_of(extra) > 0
            or self._extra.share_of(lacked) > 0
            or self._common.share_of(kept_extra) > 0
            or self._kept_extra.share_of(common) > 0
            or self._common.share_of(alone) > _REPEATED_BY_CHANCE
        )
        self._extra.add(extra)
        self._lacked.add(lacked)
        self._common.add(common)
        self._kept_extra.add(np.concatenate([kept_extra, alone]) if len(common) else kept_extra)
        return is_moved

    def _are_retries(self, ending: Sequence[_Spellings], file: int) -> bool:
        """Whether earlier blocks had most of the extra sentences with which a file ends."""
        n_seen = sum(
            self._common.has_any(each) or self._lacked.has_any(self._keys_in_file(each, file))
            for each in ending
        )
        return 2 * n_seen > len(ending)

    def _is_scattered(self, arrangement: Arrangement, spellings: list[list[_Spellings]]) -> bool:
        """Whether a sentence that most files never have in one place is extra for the second time.

        If it is left out both times it is lost, and if it is kept both times it is doubled. In one
        of the two places, it may be a part of a longer sentence.
        """
        if self._given:
            return False
        stretches = arrangement.stretches
        is_kept = np.zeros(len(stretches.pool), dtype=bool)
        is_kept[arrangement.order] = True
        found, lacked = [], []
        for at in np.flatnonzero(2 * stretches.held.sum(axis=0) <= len(spellings)).tolist():
            whole = [spellings[file][sentence] for file, sentence in stretches.as_sentences(at)]
            if any(map(self._common.has_any, whole)):
                continue
            for file, has_it in enumerate(stretches.held[:, at].tolist()):
                key = f"{file} {is_kept[at]} {stretches.pool[at]}".encode()
                as_whole, as_part = b"whole " + key, b"part " + key
                if has_it:
                    found += [as_whole, as_part] if whole else [as_whole]
                else:
                    lacked.append(as_whole if whole else as_part)
        is_scattered = self._scattered.has_any(found)
        self._scattered.add(_hashed(lacked))
        return is_scattered

    def _telling(self, spellings: _Spellings) -> _Spellings:
        """Return the spellings that are too long to recur by chance, or all if that may pass."""
        return [x for x in spellings if len(x) >= _LONG_BYTES] if self._costly else spellings

    def _keys_in_file(self, spellings: _Spellings, file: int) -> list[bytes]:
        """Pair a file with a sentence, and with its ends, which match if it is cut elsewhere."""
        parts = list(spellings)
        if not self._costly:
            for text in spellings:
                parts += [text[:DISTINCTIVE_CHARS], text[-DISTINCTIVE_CHARS:]]
        return [b"%d %b" % (file, part) for part in parts]


def _spellings(as_spelt: Sentences, normal: Sentences) -> list[_Spellings]:
    both = zip(as_spelt, normal, strict=True)
    return [(written.encode("latin-1"), folded.encode()) for written, folded in both]


def _hashed(keys: Collection[bytes]) -> Hashes:
    return np.frombuffer(b"".join(blake2b(key, digest_size=8).digest() for key in keys), "<u8")


class _History:
    """A set of hashes from earlier blocks. Past a limit it keeps only the lowest, as a sample."""

    def __init__(self) -> None:
        self._keys = np.zeros(0, dtype=np.uint64)  # sorted
        self._highest = np.uint64(np.iinfo(np.uint64).max)

    def add(self, keys: Hashes) -> None:
        new = np.unique(keys[keys <= self._highest])
        new = new[lookup(self._keys, new) < 0]
        self._keys = np.insert(self._keys, np.searchsorted(self._keys, new), new)
        if len(self._keys) > _MAX_KEYS:
            self._highest >>= np.uint64(1)
            self._keys = self._keys[self._keys <= self._highest]

    def has_any(self, keys: Collection[bytes]) -> bool:
        return self.share_of(_hashed(keys)) > 0

    def share_of(self, keys: Hashes) -> float:
        """Return the share of these keys that were added before."""
        keys = keys[keys <= self._highest]
        return float((lookup(self._keys, keys) >= 0).mean()) if len(keys) else 0
