"""Count what corrections and learning changed in a block, for the summary."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from depagg.annotation.overlay import carried_heads, same_words
from depagg.arrays import Bools, Ints
from depagg.conll.column import BLANK, FEATS, LEMMA, TAG_COLUMNS, UPOS
from depagg.merging.pipeline import Merged

_CHANGES_COUNTED = 500  # kinds, for each block

Change = tuple[str, str, str]  # a column, and its old and new values


@dataclass
class CheckTally:
    """What corrections and learning changed."""

    sentences: int = 0  # that are annotated
    recut: int = 0  # of those, the ones whose tokens or breaks were not the merge's
    words: int = 0  # with a checked head or relation
    wrong: int = 0  # of those, in the merge without corrections
    others_changed: int = 0  # unchecked words whose arcs the corrections changed
    learnt: Counter[Change] = field(default_factory=Counter)  # on the words that are not checked
    learnt_words: int = 0  # that have any such change


@dataclass(frozen=True)
class Baselines:
    """A block as it would have been written without annotation, and without the corrections."""

    untaught: Merged | None = None
    token_changes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by learnt rules
    uncorrected: Merged | None = None

    def changes(self, written: Merged) -> CheckTally:
        """Count how the block, after mending, differs from these."""
        tally = _corrected_changes(self.uncorrected, written) if self.uncorrected else CheckTally()
        if self.untaught:
            counts = _learnt_changes(self.untaught, written, self.token_changes)
            tally.learnt, tally.learnt_words = counts
        return tally


def _corrected_changes(before: Merged, after: Merged) -> CheckTally:
    """Count what corrections changed in a block, which may have none of its own."""
    same = same_words(after.alignment.segmentation, before.alignment.segmentation)
    new_head, new_label = _changed(before, after, same)
    is_changed, overlay, held = new_head | new_label, after.overlay, after.corrected
    if not (overlay and held):
        return CheckTally(others_changed=int(is_changed.sum()))
    return CheckTally(
        sentences=overlay.annotation.table.n_sentences,
        recut=overlay.n_recut,
        words=int(held.has_either.sum()),
        wrong=int(np.sum((new_head & held.has_head) | (new_label & held.has_deprel))),
        others_changed=int(np.sum(is_changed & ~held.has_either)),
    )


def _changed(before: Merged, after: Merged, same: Ints) -> tuple[Bools, Bools]:
    """Mark the words that have another head, and those with another label.

    `same` is each word's number before, or -1 for a new word, which counts as having both.
    """
    new_head = carried_heads(after.decoded.head, same) != before.decoded.head[same]
    new_label = after.deprels.hashes != before.deprels.hashes[same]
    return new_head | (same < 0), new_label | (same < 0)


def _learnt_changes(
    before: Merged, after: Merged, token_changes: Counter[tuple[str, str]]
) -> tuple[Counter[Change], int]:
    """Count the commonest changes to unchecked words and to tokens, and the words with any.

    A new head counts once, with its old and new labels.
    """
    same = same_words(after.alignment.segmentation, before.alignment.segmentation)
    # A word that is cut anew is among the `token_changes`, and is no new head of its dependents.
    counted = (same >= 0) & ~after.checked_head & ~after.checked_label
    if overlay := after.overlay:
        for column in TAG_COLUMNS:
            voted = after.voted_columns[column][overlay.words]
            counted[overlay.words[overlay.annotation.given_tags(column, [voted])]] = False
    new_head, new_label = _changed(before, after, same)
    new_head &= (after.decoded.head < 0) | (same[after.decoded.head] >= 0)
    compared = {
        "HEAD": (before.deprels, after.deprels, new_head),
        "DEPREL": (before.deprels, after.deprels, new_label & ~new_head),
    }
    for name, column in ("UPOS", UPOS), ("FEATS", FEATS), ("LEMMA", LEMMA):
        old, new = before.columns[column], after.columns[column]
        compared[name] = old, new, old.hashes[same] != new.hashes

    changes = Counter({("FORM", *change): times for change, times in token_changes.items()})
    is_changed = np.zeros_like(counted)
    for name, (old, new, differs) in compared.items():
        words = np.flatnonzero(counted & differs)
        is_changed[words] = True
        for was, now in zip(old[same[words]].strings(), new[words].strings(), strict=True):
            if name == "FEATS":
                changes[name, _features_beyond(was, now), _features_beyond(now, was)] += 1
            else:
                changes[name, was, now] += 1
    commonest = Counter(dict(changes.most_common(_CHANGES_COUNTED)))
    return commonest, int(is_changed.sum()) + token_changes.total()


def _features_beyond(feats: str, other: str) -> str:
    return "|".join(each for each in feats.split("|") if each not in other.split("|")) or BLANK
