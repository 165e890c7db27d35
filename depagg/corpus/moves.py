"""Detect, while streaming, that a sentence has moved from one block to another."""

from collections.abc import Sequence

import numpy as np

from depagg.align.sentences.match import Stretches
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS
from depagg.arrays import Bools, Hashes, Ints, combine, lookup
from depagg.conll.spans import Spans
from depagg.corpus.outline import Window

_LONG_BYTES = 2 * DISTINCTIVE_CHARS
_LONG = np.uint64(1)  # the bit of a key that marks the whole of a long sentence
_MAX_KEYS = 1_000_000
_NO_KEYS = np.zeros(0, dtype=np.uint64)


class _History:
    """A set of hashes from earlier blocks. Past a limit it keeps a sample of them."""

    def __init__(self) -> None:
        self._parts: list[Hashes] = []
        self._size, self._highest = 0, np.uint64(np.iinfo(np.uint64).max)

    def add(self, keys: Hashes) -> None:
        self._parts.append(np.unique(keys[keys <= self._highest]))
        self._size += len(self._parts[-1])
        if self._size > _MAX_KEYS:
            self._highest >>= np.uint64(1)
            self._parts = [np.concatenate([part[part <= self._highest] for part in self._parts])]
            self._size = len(self._parts[0])

    def share_of(self, keys: Hashes) -> float:
        """Return the share of these keys that were added before."""
        if not self._size or not len(keys := keys[keys <= self._highest]):
            return 0.0
        if len(self._parts) > 1:
            self._parts = [np.sort(np.concatenate(self._parts), kind="stable")]
        return float((lookup(self._parts[0], keys) >= 0).mean())


class MoveDetector:
    """Compares each block's extra and missing sentences with those of earlier blocks, by hash.

    With `long_only`, it ignores the short sentences that any long text repeats.
    """

    def __init__(self, given: bool, long_only: bool) -> None:
        self._given, self._long_only = given, long_only
        # These two pair a sentence with a file: the one that has it out of place, or lacks it.
        self._extra, self._lacked = _History(), _History()
        self._common, self._kept_extra = _History(), _History()

    def in_shared_text(self, window: Window) -> bool:
        """Record a block that all files share. True if one of its sentences was extra earlier."""
        if self._given:
            return False
        keys = self._keys(window.outline.sentences)[0]
        self._common.add(keys)
        return self._kept_extra.share_of(keys[keys > 0]) > 0

    def in_matched_text(
        self, windows: Sequence[Window], stretches: Stretches, kept: Sequence[Ints]
    ) -> bool:
        """Record a block in which files differ. True if a sentence may be moved or duplicated."""
        extra, lacked, common, kept_extra, solo = ([_NO_KEYS] for _ in range(5))
        for file, window in enumerate(windows):
            is_extra, lacking = self._extra_and_lacking(window, stretches, file)
            if self._given and not (is_extra.any() or lacking.any()):
                continue
            literal, normal = self._keys(window.outline.sentences), self._keys(_normal(window))
            keys, wholes = np.vstack([literal, normal]), np.vstack([literal[0], normal[0]])
            extra.append(_paired(keys[:, is_extra], np.array(file)))
            others, sentences = np.nonzero(lacking)
            lacked.append(_paired(keys[:, sentences], others))
            if not self._given:
                common.append(wholes[:, ~is_extra].ravel())
                # Where one file goes on alone, its text is bound to repeat something.
                (solo if 2 * is_extra.sum() > len(is_extra) else kept_extra).append(
                    wholes[:, kept[file][is_extra[kept[file]]]].ravel()
                )
        found = [_nonzero(each) for each in (extra, lacked, common, kept_extra, solo)]
        return self._compare(*found)

    def _compare(
        self, extra: Hashes, lacked: Hashes, common: Hashes, kept_extra: Hashes, solo: Hashes
    ) -> bool:
        """Return whether any of a block's keys pairs with an earlier block's, and record them."""
        is_moved = (
            self._lacked.share_of(extra) > 0
            or self._extra.share_of(lacked) > 0
            or self._common.share_of(kept_extra) > 0
            or self._kept_extra.share_of(common) > 0
            or self._common.share_of(solo) > 0.1
        )
        self._extra.add(extra)
        self._lacked.add(lacked)
        self._common.add(common)
        self._kept_extra.add(np.concatenate([kept_extra, solo]) if len(common) else kept_extra)
        return is_moved

    def _extra_and_lacking(
        self, window: Window, stretches: Stretches, file: int
    ) -> tuple[Bools, Bools]:
        """Mark (S,) a file's sentences that few files have, and (K, S) who lacks part of each."""
        held = stretches.in_file_order(file)
        sentence = np.searchsorted(window.text.edges, stretches.start[file, held], "right") - 1
        lacks, n_files = ~stretches.held[:, held], len(stretches.held)
        is_rare = lacks[-1] if self._given else 2 * lacks.sum(axis=0) >= n_files
        is_extra = np.zeros(len(window.text), dtype=bool)
        is_extra[sentence[is_rare]] = True
        lacking = np.zeros((n_files, len(is_extra)), dtype=bool)
        if not self._given or file == n_files - 1:
            others, places = np.nonzero(lacks)
            lacking[others, sentence[places]] = True
        return is_extra, lacking

    def _keys(self, sentences: Spans) -> Hashes:
        """Return (3, S) hashes of each whole sentence, its start and its end; 0 for none."""
        opening = sentences.prefixes(DISTINCTIVE_CHARS)
        closing = Spans(sentences.buffer, sentences.end - opening.length, sentences.end)
        keys = combine(np.array([each.hashes for each in (sentences, opening, closing)])) & ~_LONG
        keys[0, sentences.length >= _LONG_BYTES] |= _LONG
        return keys * (keys & _LONG) if self._long_only else keys


def _normal(window: Window) -> Spans:
    return Spans.of(sentence.encode() for sentence in window.text)


def _paired(keys: Hashes, file: Ints) -> Hashes:
    """Hash each key that is not 0 together with its file's number."""
    return combine(keys, np.broadcast_to(file, keys.shape))[keys > 0]


def _nonzero(parts: Sequence[Hashes]) -> Hashes:
    """Concatenate keys, without those that are 0."""
    keys = np.concatenate(parts)
    return keys[keys > 0]
