"""How a file's sentences differ from the merged text's: left out, doubled, moved, or all other."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from depagg.align.arrangement import Arrangement, KeepRule
from depagg.align.sentences import DISTINCTIVE_CHARS, Sentences
from depagg.align.text import excerpt
from depagg.arrays import Hashes, Ints, lookup
from depagg.conll.table import Table
from depagg.errors import DepaggError, printable

_LONG_BYTES = 2 * DISTINCTIVE_CHARS
_MAX_KEYS = 1_000_000
# Where one file goes on alone, its text is bound to repeat a little of what came before.
_REPEATED_BY_CHANCE = 0.1

# Gives a table of one sentence, from the number of its file and its own.
ReadSentence = Callable[[int, int], Table]


@dataclass
class Mismatches:
    """Counts for one file's warnings. Each `first_` is a file and line, and the words there."""

    left_out: int = 0  # words, in whole sentences that the merged text does not have
    first_left_out: str = ""
    doubled: int = 0  # sentences
    first_doubled: str = ""
    moved: int = 0  # places where the file's order departs from the merged one
    # Only reordered files have text after its end, which is no sign that it was cut short.
    is_complete: bool = False


def count_mismatches(
    totals: Sequence[Mismatches],
    arrangement: Arrangement,
    bounds: Sequence[Ints],
    read: ReadSentence,
) -> None:
    """Add what an arrangement left out or moved. `bounds` are each file's sentences', in words."""

    def first_of(file: int, sentences: Ints) -> str:
        return ", ".join(_quoted(read(file, int(sentences[0])))) if len(sentences) else ""

    for file, (total, arranged) in enumerate(zip(totals, arrangement.files, strict=True)):
        total.left_out += int(np.diff(bounds[file])[arranged.left_out].sum())
        total.first_left_out = total.first_left_out or first_of(file, arranged.left_out)
        total.doubled += len(arranged.doubled)
        total.first_doubled = total.first_doubled or first_of(file, arranged.doubled)
        total.moved += arranged.n_moves
        if len(arranged.sentences):
            total.is_complete = arrangement.reaches_end(file)


def refuse_other_text(arrangement: Arrangement, rule: KeepRule, read: ReadSentence) -> None:
    """Raise an error if a file shares next to none of the whole text with the others."""
    if rule.keep_all or not (found := arrangement.other_text()):
        return
    file, sentence, other_file, other_sentence = found
    here, (there, other_words) = read(file, sentence), _quoted(read(other_file, other_sentence))
    hint = "Give parses of the same text, or leave this file out."
    raise DepaggError(
        f"this is another text: it reads {excerpt(here, 0)} "
        f"where {printable(there)} reads {other_words}",
        hint if rule.given else f"{hint} If the files are parts of one text, pass --keep-all.",
        here.name,
        here.line_of_token(0),
    )


def _quoted(sentence: Table) -> tuple[str, str]:
    """Return a sentence's `file:line` and its first words."""
    return f"{sentence.name}:{sentence.line_of_token(0)}", excerpt(sentence, 0)


class MoveDetector:
    """Tells, while the files stream past, that a sentence has moved from one block to another.

    A sentence is *extra* if at least half of the files lack it, or the `given` last file does.
    With `long_only`, the short sentences that any long text repeats are ignored.
    """

    def __init__(self, given: bool, long_only: bool) -> None:
        self._given, self._long_only = given, long_only
        # These two pair a sentence with a file: the one that has it as extra, or lacks it.
        self._extra, self._lacked = _History(), _History()
        # These hold just sentences: those that are not extra, and extra ones that were merged.
        self._common, self._kept_extra = _History(), _History()

    def in_shared_text(self, as_spelt: Sentences) -> bool:
        """Record a block that all files share. True if one of its sentences was extra earlier."""
        if self._given:
            return False
        common = _hashed(self._long_enough([sentence.encode("latin-1") for sentence in as_spelt]))
        self._common.add(common)
        return self._kept_extra.share_of(common) > 0

    def in_matched_text(
        self, as_spelt: Sequence[Sentences], normal: Sequence[Sentences], arrangement: Arrangement
    ) -> bool:
        """Record a block in which files differ. True if a sentence may be moved or doubled."""
        extra, lacked, common, kept_extra, alone = (set[bytes]() for _ in range(5))
        n_files = len(as_spelt)
        for file, arranged in enumerate(arrangement.files):
            lacks = ~arrangement.holders(file)  # (K, S) whether each file lacks each sentence
            is_extra = lacks[-1] if self._given else 2 * lacks.sum(axis=0) >= n_files
            spellings = [
                (written.encode("latin-1"), folded.encode())
                for written, folded in zip(as_spelt[file], normal[file], strict=True)
            ]
            for sentence in np.flatnonzero(is_extra).tolist():
                extra.update(self._keys_in_file(spellings[sentence], file))
            if not self._given or file == n_files - 1:
                for other, sentence in np.argwhere(lacks).tolist():
                    lacked.update(self._keys_in_file(spellings[sentence], other))
            if not self._given:
                for sentence in np.flatnonzero(~is_extra).tolist():
                    common.update(spellings[sentence])
                goes_on_alone = 2 * is_extra.sum() > len(is_extra)  # Most of its block is extra.
                kept = alone if goes_on_alone else kept_extra
                for sentence in arranged.sentences[is_extra[arranged.sentences]].tolist():
                    kept.update(spellings[sentence])
        wholes = (_hashed(self._long_enough(each)) for each in (common, kept_extra, alone))
        return self._compare(_hashed(extra), _hashed(lacked), *wholes)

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

    def _long_enough(self, sentences: Collection[bytes]) -> Collection[bytes]:
        return [x for x in sentences if len(x) >= _LONG_BYTES] if self._long_only else sentences

    def _keys_in_file(self, spellings: Sequence[bytes], file: int) -> list[bytes]:
        """Pair a file with a sentence, and with its ends, which match if it is cut elsewhere."""
        parts = list(self._long_enough(spellings))
        if not self._long_only:
            for text in spellings:
                parts += [text[:DISTINCTIVE_CHARS], text[-DISTINCTIVE_CHARS:]]
        return [b"%d %b" % (file, part) for part in parts]


def _hashed(keys: Collection[bytes]) -> Hashes:
    return np.frombuffer(b"".join(blake2b(key, digest_size=8).digest() for key in keys), "<u8")


class _History:
    """A set of hashes from earlier blocks. Past a limit it keeps only the lowest, as a sample."""

    def __init__(self) -> None:
        self._keys = np.zeros(0, dtype=np.uint64)  # sorted
        self._highest = np.uint64(np.iinfo(np.uint64).max)

    def add(self, keys: Hashes) -> None:
        new = np.unique(keys[keys <= self._highest])
        self._keys = np.insert(self._keys, np.searchsorted(self._keys, new), new)
        if len(self._keys) > _MAX_KEYS:
            self._highest >>= np.uint64(1)
            self._keys = self._keys[self._keys <= self._highest]

    def share_of(self, keys: Hashes) -> float:
        """Return the share of these keys that were added before."""
        keys = keys[keys <= self._highest]
        return float((lookup(self._keys, keys) >= 0).mean()) if len(keys) and len(self._keys) else 0
