"""Notice that a sentence which is out of place in one block belongs in another."""

from collections.abc import Sequence

import numpy as np

from depagg.align.sentences.match import Stretches
from depagg.align.sentences.track import DISTINCTIVE_CHARS
from depagg.arrays import Bools, Hashes, Ints, combine, lookup
from depagg.conll.spans import Spans
from depagg.corpus.outline import Portion

_LONG_BYTES = 2 * DISTINCTIVE_CHARS
_LONG = np.uint64(1)  # the bit of a key that marks the whole of a long sentence
_MAX_KEYS = 1_000_000
_NO_KEYS = np.zeros(0, dtype=np.uint64)


class _History:
    """Keys from earlier blocks. Past a limit it is a sample, which still shows a moved batch."""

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
        """How many of these keys have come before."""
        if not self._size or not len(keys := keys[keys <= self._highest]):
            return 0.0
        if len(self._parts) > 1:
            self._parts = [np.sort(np.concatenate(self._parts), kind="stable")]
        return float((lookup(self._parts[0], keys) >= 0).mean())


class Echoes:
    """With `long_only`, it passes over the short sentences that any long text repeats."""

    def __init__(self, given: bool, long_only: bool) -> None:
        self._given, self._long_only = given, long_only
        # These two pair a sentence with a file: the one that has it out of place, or lacks it.
        self._extra, self._lacked = _History(), _History()
        self._common, self._kept_extra = _History(), _History()

    def in_shared_text(self, portion: Portion) -> bool:
        """Take in sentences that all files have. True if one was extra in an earlier block."""
        if self._given:
            return False
        keys = self._keys(portion.outline.sentences)[0]
        self._common.add(keys)
        return self._kept_extra.share_of(keys[keys > 0]) > 0

    def in_matched_text(
        self, portions: Sequence[Portion], stretches: Stretches, kept: Sequence[Ints]
    ) -> bool:
        """True if a sentence here may be moved from an earlier block, to it, or doubled."""
        extra, lacked, common, kept_extra, solo = ([_NO_KEYS] for _ in range(5))
        for file, portion in enumerate(portions):
            is_extra, lacking = self._standing(portion, stretches, file)
            if self._given and not (is_extra.any() or lacking.any()):
                continue
            literal, normal = self._keys(portion.outline.sentences), self._keys(_normal(portion))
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
        found = [_real(each) for each in (extra, lacked, common, kept_extra, solo)]
        return self._compare(*found)

    def _compare(
        self, extra: Hashes, lacked: Hashes, common: Hashes, kept_extra: Hashes, solo: Hashes
    ) -> bool:
        is_echo = (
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
        return is_echo

    def _standing(self, portion: Portion, stretches: Stretches, file: int) -> tuple[Bools, Bools]:
        """(S,) the sentences with text that few files have, and (K, S) who lacks some of each."""
        own = stretches.in_file_order(file)
        sentence = np.searchsorted(portion.text.edges, stretches.start[file, own], "right") - 1
        lacks, n_files = ~stretches.held[:, own], len(stretches.held)
        is_rare = lacks[-1] if self._given else 2 * lacks.sum(axis=0) >= n_files
        is_extra = np.zeros(len(portion.text), dtype=bool)
        is_extra[sentence[is_rare]] = True
        lacking = np.zeros((n_files, len(is_extra)), dtype=bool)
        if not self._given or file == n_files - 1:
            others, places = np.nonzero(lacks)
            lacking[others, sentence[places]] = True
        return is_extra, lacking

    def _keys(self, sentences: Spans) -> Hashes:
        """(3, S) of each whole sentence, its opening and its closing; 0 for none."""
        size = np.minimum(sentences.length, DISTINCTIVE_CHARS)
        opening = Spans(sentences.buffer, sentences.start, sentences.start + size)
        closing = Spans(sentences.buffer, sentences.end - size, sentences.end)
        keys = combine(np.array([each.hashes for each in (sentences, opening, closing)])) & ~_LONG
        keys[0, sentences.length >= _LONG_BYTES] |= _LONG
        return keys * (keys & _LONG) if self._long_only else keys


def _normal(portion: Portion) -> Spans:
    return Spans.of(sentence.encode() for sentence in portion.text)


def _paired(keys: Hashes, file: Ints) -> Hashes:
    return combine(keys, np.broadcast_to(file, keys.shape))[keys > 0]


def _real(parts: Sequence[Hashes]) -> Hashes:
    keys = np.concatenate(parts)
    return keys[keys > 0]
