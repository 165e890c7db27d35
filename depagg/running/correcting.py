"""Merge a block with corrections or a learner, and count what they changed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.annotations.overlay import Overlay, carried_heads, same_words
from depagg.annotations.place import Placed
from depagg.annotations.tags import given_tags
from depagg.arrays import Bools, combine, numbered
from depagg.conll.parse import FEATS, LEMMA, TAG_COLUMNS, UPOS
from depagg.conll.spans import Spans
from depagg.fitted.model import Fitted
from depagg.merging.pipeline import Merged, MergeOptions, choose, retokenised, score
from depagg.running.tally import Change, CheckTally

_CHANGES_COUNTED = 100  # kinds, for each column of a block


def merge_taught(
    panel: Panel,
    model: Fitted,
    settings: MergeOptions,
    placed: Sequence[Placed],
    uncorrected: Fitted | None,
) -> tuple[Merged, CheckTally]:
    """Return a block's merge and its counts. `uncorrected` is the model without corrections."""
    voted, splits = retokenised(panel, model)
    scored = shown = score(panel, voted, model, settings)
    overlay = Overlay(panel, voted, placed) if placed else None
    if overlay and overlay.segmentation is not voted:
        scored = score(panel, overlay.segmentation, model, settings)
    held = overlay.held() if overlay else None
    merged = choose(scored, model, settings, held)
    counts, checked = CheckTally(), merged.checked_head | merged.checked_label
    unlearnt = None
    if model.learner:
        unlearnt = choose(shown, replace(model, learner=None), settings)
        counts.learnt = Counter(
            {("FORM", *pair): n for pair, n in splits.most_common(_CHANGES_COUNTED)}
        )
        counts.learnt += _learnt_changes(unlearnt, merged, ~checked)
    if uncorrected is None or (uncorrected is model and not overlay):
        return merged, counts
    is_taught = uncorrected.learner and uncorrected.learner.steps
    before = unlearnt if unlearnt and not is_taught else choose(shown, uncorrected, settings)
    if not (overlay and held):
        return merged, replace(counts, others_changed=int(_changed(before, merged).sum()))
    wrong = _changed(before, merged, held.has_head, held.has_deprel)
    counts = replace(
        counts,
        sentences=len(placed),
        recut=overlay.n_recut,
        words=int(held.has_either.sum()),
        wrong=int((wrong & held.has_either).sum()),
        others_changed=int((_changed(before, merged) & ~held.has_either).sum()),
    )
    annotated = dict(zip(overlay.words.tolist(), overlay.checked, strict=True))
    columns = _with_given_tags(merged, before, scored.columns, overlay)
    return replace(merged, columns=columns, annotated=annotated), counts


def _changed(
    before: Merged, after: Merged, by_head: Bools | bool = True, by_label: Bools | bool = True
) -> Bools:
    """Mark the words that are new, or have another head or label."""
    same = same_words(after.alignment.segmentation, before.alignment.segmentation)
    other_head = carried_heads(after.decoded.head, same) != before.decoded.head[same]
    other_label = after.deprels.hashes != before.deprels.hashes[same]
    changed: Bools = (same < 0) | (other_head & by_head) | (other_label & by_label)
    return changed


def _learnt_changes(before: Merged, after: Merged, counted: Bools) -> Counter[Change]:
    """Count the commonest changes to these words. A new head counts with its two relations."""
    same = same_words(after.alignment.segmentation, before.alignment.segmentation)
    counted, moved = counted & (same >= 0), _changed(before, after, by_label=False)
    columns = {"HEAD": (before.deprels, after.deprels), "DEPREL": (before.deprels, after.deprels)}
    for name, at in ("UPOS", UPOS), ("FEATS", FEATS), ("LEMMA", LEMMA):
        columns[name] = before.columns[at], after.columns[at]
    changes = Counter[Change]()
    for name, (old, new) in columns.items():
        differs = moved if name == "HEAD" else old.hashes[same] != new.hashes
        words = np.flatnonzero(counted & differs & ~(moved & (name == "DEPREL")))
        example, which = numbered(combine(old.hashes[same[words]], new.hashes[words]))
        own = Counter[Change]()
        cells = old[same[words[example]]].strings(), new[words[example]].strings()
        for was, now, times in zip(*cells, np.bincount(which).tolist(), strict=True):
            pair = (_without(was, now), _without(now, was)) if name == "FEATS" else (was, now)
            own[name, pair[0] or "_", pair[1] or "_"] += times
        changes.update(dict(own.most_common(_CHANGES_COUNTED)))
    return changes


def _without(feats: str, other: str) -> str:
    return "|".join(each for each in feats.split("|") if each not in other.split("|"))


def _with_given_tags(
    merged: Merged, before: Merged, voted: dict[int, Spans], overlay: Overlay
) -> dict[int, Spans]:
    """Return the columns with a person's lemmas and tags. `voted` are those before learning."""
    new, old = merged.alignment.segmentation, before.alignment.segmentation
    # A word that no parser has, and nobody tagged, takes the tag of the word that it began in.
    words = np.flatnonzero((merged.alignment.same < 0).all(axis=0) & merged.columns[UPOS].blank)
    token = np.searchsorted(old.start, new.start[new.word_token[words]], "right") - 1
    columns = dict(merged.columns)
    columns[UPOS] = columns[UPOS].replaced(words, before.columns[UPOS][old.tokens[token]])
    shown = same_words(new, old)[overlay.words]
    for column in TAG_COLUMNS:
        merges = voted[column][overlay.words], before.columns[column][shown]
        given, counts = given_tags(overlay.checked, column, merges)
        columns[column] = columns[column].replaced(overlay.words[counts], given[counts])
    return columns
