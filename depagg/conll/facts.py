"""What is true of a file as a whole, and so must not be asked of one block of it."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from depagg.arrays import Bools
from depagg.conll.column import BLANK, DEPREL, FEATS, MISC, TAG_COLUMNS, Column
from depagg.conll.comments import STANDARD_KEYS, comment_keys, comment_value
from depagg.conll.trees import NO_HEAD
from depagg.ud.labels import without_subtype

if TYPE_CHECKING:
    from depagg.conll.table import Table

LabelCounts = tuple[tuple[str, int], ...]
# The IDs with the lowest hashes, which are the same ones in any file that has them. Each item is
# an ID's hash and its sentence's first character, or "" if that is no letter or digit.
IdSample = tuple[tuple[int, str], ...]

# An opening this long shows a file's scheme and its habits of spelling.
COUNTED_LABELS = 20_000
KEPT_SENT_IDS = 200
# Past this, MISC holds free text rather than keys.
MAX_MISC_KEYS = 1000
_SAMPLED_IDS = 256


@dataclass(frozen=True)
class Facts:
    parsed: bool = False  # some word has a HEAD
    filled: frozenset[int] = frozenset()  # of LEMMA, UPOS, XPOS, FEATS and MISC
    misc_keys: frozenset[str] = frozenset()
    comment_keys: frozenset[str] = frozenset()  # of newdoc, newpar, sent_id and text
    # The opening's labels as written, with their counts. If only a later label has a subtype,
    # or in gold a capital, the first such label is here too.
    labels: LabelCounts = ()
    first_sent_ids: tuple[bytes, ...] = ()  # their comment lines
    sent_id_sample: IdSample = ()
    # Some HEAD is no mere stand-in, as 0 throughout is, or the word before with no DEPREL.
    has_trees: bool = False
    # In the opening: the words beyond one for each sentence, and those that head themselves.
    n_dependents: int = 0
    n_own_heads: int = 0
    has_extpos: bool = False  # some word of the opening has that feature
    is_surveyed: bool = False  # false for text that was made in memory, and is one piece

    @property
    def n_labels(self) -> int:
        return sum(times for _, times in self.labels)

    def with_opening(self, table: "Table") -> "Facts":
        """Count the labels, and keep the IDs, of as much of this table as is in the opening."""
        labelled = np.flatnonzero(~table.columns[DEPREL].blank)[: COUNTED_LABELS - self.n_labels]
        counts = Counter(table.columns[DEPREL][labelled].counts()) + Counter(dict(self.labels))
        is_full = self.n_labels + len(labelled) >= COUNTED_LABELS
        is_id = comment_keys(table.comments).is_in("sent_id")
        if is_full:  # The opening ends with the sentence of the last label that is counted.
            last = table.word_sentence[labelled].max(initial=-1)
            is_id = is_id & (table.comment_sentence <= last)
        ids = [line.encode() for line in table.comments[is_id][:KEPT_SENT_IDS].strings()]
        features = table.columns[FEATS][labelled].distinct()[0]
        return replace(
            self,
            has_extpos=self.has_extpos or any("ExtPos=" in cell for cell in features),
            labels=tuple(sorted(counts.items())),
            first_sent_ids=(*self.first_sent_ids, *ids)[:KEPT_SENT_IDS],
            n_dependents=self.n_dependents + table.n_words - table.n_sentences,
            n_own_heads=self.n_own_heads + table.repairs["own_head"],
        )

    def with_piece(self, table: "Table") -> "Facts":
        """Add any new columns, keys and kinds of label that this piece of the file shows."""
        unfilled = set(TAG_COLUMNS) - self.filled
        filled = {column for column in unfilled if not table.columns[column].blank.all()}
        misc_keys: set[str] = set()
        if len(self.misc_keys) < MAX_MISC_KEYS:
            misc_keys = _misc_keys(table.columns[MISC]) | _misc_keys(table.range_column(MISC))
        keys = comment_keys(table.comments)
        return replace(
            self,
            parsed=self.parsed or bool((table.head != NO_HEAD).any()),
            has_trees=self.has_trees or _has_trees(table),
            filled=self.filled | filled | ({MISC} if misc_keys else set()),
            misc_keys=self.misc_keys | misc_keys,
            comment_keys=self.comment_keys | STANDARD_KEYS.intersection(keys.distinct()[0]),
            labels=_with_first_of_each_kind(self.labels, table),
            sent_id_sample=_with_ids_of(self.sent_id_sample, table, keys.is_in("sent_id")),
        )


def _has_trees(table: "Table") -> bool:
    is_chained = (table.head == np.arange(table.n_words) - 1) & table.columns[DEPREL].blank
    return bool(((table.head >= 0) & ~is_chained).any())


def _with_first_of_each_kind(labels: LabelCounts, table: "Table") -> LabelCounts:
    """Add the first label with a subtype, and in gold with a capital, if none is known."""
    kinds = (has_subtype, has_capital) if table.dialect.is_gold else (has_subtype,)
    for is_of_kind in kinds:
        if not any(is_of_kind(label) for label, _ in labels):
            found = table.columns[DEPREL].array(is_of_kind)
            if found.any():
                labels = tuple(sorted([*labels, (table.columns[DEPREL][found.argmax()], 1)]))
    return labels


def has_subtype(label: str) -> bool:
    return without_subtype(label) != label


def has_capital(label: str) -> bool:
    """Whether a label has a capital before its subtype."""
    relation = without_subtype(label)
    return relation != relation.lower()


def _with_ids_of(known: IdSample, table: "Table", is_id: Bools) -> IdSample:
    """Extend a sample by the IDs of a table's sentences. `is_id` marks their comments."""
    if not is_id.any():
        return known
    lines, sentences = table.comments[is_id].strings(), table.comment_sentence[is_id].tolist()
    hashes = [zlib.crc32(comment_value(line).encode()) for line in lines]
    sentence_of = dict(zip(hashes[::-1], sentences[::-1], strict=True))  # the first with each ID
    keys = sorted(sentence_of)[:_SAMPLED_IDS]
    first_tokens = table.sentence_tokens[[sentence_of[key] for key in keys]]
    sample = dict(known)
    for key, form in zip(keys, table.token_forms[first_tokens].strings(), strict=True):
        letter = form[:1].casefold()
        sample.setdefault(key, letter if letter.isalnum() else "")
    return tuple(sorted(sample.items())[:_SAMPLED_IDS])


def ids_collide(one: IdSample, other: IdSample) -> bool:
    """Whether two files give the same ID to different sentences, as two counters soon do."""
    letters = dict(one)
    return any(letter and letters.get(key) not in (None, "", letter) for key, letter in other)


def _misc_keys(fields: Column) -> set[str]:
    """Return the keys in these MISC fields."""
    entries = "|".join(field for field in fields.distinct()[0] if field != BLANK).split("|")
    return {entry.partition("=")[0] or BLANK for entry in set(entries) if entry}
