"""Merge a block with corrections, and count what they changed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.annotations.overlay import Overlay, carried_heads, same_words
from depagg.annotations.place import Placed
from depagg.arrays import Bools
from depagg.columns.tags import VOTED_COLUMNS
from depagg.conll.parse import UPOS
from depagg.conll.spans import Spans
from depagg.fitted.model import Fitted
from depagg.learning.offsets import Offsets
from depagg.merging.pipeline import Merged, MergeOptions, choose, score, segmented
from depagg.running.tally import CheckTally


def merge_corrected(
    panel: Panel,
    model: Fitted,
    settings: MergeOptions,
    placed: Sequence[Placed],
    uncorrected: Offsets,
) -> tuple[Merged, CheckTally]:
    """`uncorrected` are the offsets that the model would have without the corrections."""
    voted = segmented(panel, model)
    scored = score(panel, voted, model, settings)
    before = choose(scored, replace(model, offsets=uncorrected), settings)
    if not placed:
        merged = before if model.offsets == uncorrected else choose(scored, model, settings)
        return merged, CheckTally(others_changed=int(_changed(before, merged).sum()))
    overlay = Overlay(panel, voted, placed)
    if overlay.segmentation is not voted:
        scored = score(panel, overlay.segmentation, model, settings)
    held = overlay.held()
    merged = choose(scored, model, settings, held)
    changed, wrong = (
        _changed(before, merged),
        _changed(before, merged, held.has_head, held.has_deprel),
    )
    counts = CheckTally(
        sentences=len(placed),
        recut=overlay.n_recut,
        words=int(held.has_either.sum()),
        wrong=int((wrong & held.has_either).sum()),
        others_changed=int((changed & ~held.has_either).sum()),
    )
    annotated = dict(zip(overlay.words.tolist(), overlay.checked, strict=True))
    columns = _with_given_tags(merged, before, overlay)
    return replace(merged, columns=columns, annotated=annotated), counts


def _changed(
    before: Merged, after: Merged, by_head: Bools | bool = True, by_label: Bools | bool = True
) -> Bools:
    """(N,) the words that are new, or have another head or label."""
    same = same_words(after.alignment.segmentation, before.alignment.segmentation)
    other_head = carried_heads(after.decoded.head, same) != before.decoded.head[same]
    old, new = (np.array(each.spellings)[each.label] for each in (before, after))
    changed: Bools = (same < 0) | (other_head & by_head) | ((new != old[same]) & by_label)
    return changed


def _upos_of_new_words(merged: Merged, before: Merged) -> Spans:
    """A word that no parser has takes the tag of the word that it began in."""
    new, old = merged.alignment.segmentation, before.alignment.segmentation
    words = np.flatnonzero((merged.alignment.same < 0).all(axis=0))
    token = np.searchsorted(old.start, new.start[new.word_token[words]], "right") - 1
    return merged.columns[UPOS].replaced(words, before.columns[UPOS][old.tokens[token]])


def _with_given_tags(merged: Merged, before: Merged, overlay: Overlay) -> dict[int, Spans]:
    """A person's lemmas and tags stand on the checked words, and on those that no parser has."""
    unvoted = (merged.alignment.same[:, overlay.words] < 0).all(axis=0)
    wanted = unvoted | np.array([word.is_checked for word in overlay.checked])
    columns = merged.columns | {UPOS: _upos_of_new_words(merged, before)}
    for at, column in enumerate(VOTED_COLUMNS):
        given = Spans.of(word.tags[at].encode() for word in overlay.checked)
        taken = wanted & ~given.blank
        columns[column] = columns[column].replaced(overlay.words[taken], given[taken])
    return columns
