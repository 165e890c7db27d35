# TRANSITION: replaced by merging/teaching.py
"""Turn a block's annotated sentences into what a learner is taught from."""

from typing import NamedTuple

import numpy as np

from depagg.annotations.overlay import Overlay, carried_heads, same_words
from depagg.annotations.tags import given_tags
from depagg.arrays import Bools, Ints
from depagg.conll.parse import DEPREL, FEATS, LEMMA, NO_HEAD, UPOS
from depagg.conll.column import Column
from depagg.conll.spans import Spans
from depagg.fitted.model import Fitted
from depagg.learning.analysis import UNREACHABLE, Lesson, Truth, table_of
from depagg.merging.scored import Scored


def lesson_of(scored: Scored, overlay: Overlay, model: Fitted) -> Lesson:
    """Return the lesson on the merge's own words, since those are what a learner will meet."""
    voted, theirs, held = scored.alignment.segmentation, overlay.segmentation, overlay.held()
    sizes = [len(each.sentence.words) for each in overlay.placed]
    # For each of their words, its place among the annotated ones. The last stands for no word.
    place = np.full(theirs.n_words + 1, -1)
    is_new = ~np.repeat([each.is_echo for each in overlay.placed], sizes)
    place[overlay.words[is_new]] = np.flatnonzero(is_new)
    same, back = same_words(voted, theirs), same_words(theirs, voted)
    head = np.where(place[same] >= 0, carried_heads(held.head, back)[same], NO_HEAD)
    sentence = voted.word_sentence
    is_lost = (place[same] >= 0) & held.has_head[same] & (head == NO_HEAD)
    is_lost |= (head >= 0) & (sentence[np.maximum(head, 0)] != sentence)
    # A word that the person did not keep, in a place that they checked, is wrong too.
    token = np.searchsorted(theirs.start, voted.start[voted.word_token], "right") - 1
    is_lost |= (same < 0) & (held.has_head & (place[:-1] >= 0))[theirs.tokens[token]]
    head[is_lost] = UNREACHABLE

    def on_voted(values: Spans, known: Bools) -> tuple[Spans, Bools]:
        marked = np.append(known, False)[place[same]]
        return values[place[same]].only(marked), marked

    labels = Spans.of((word.deprel or "_").encode() for word in overlay.checked)
    columns = {DEPREL: on_voted(labels, ~labels.blank)}
    in_merge, own_sentence = back[overlay.words], np.repeat(np.arange(len(sizes)), sizes)
    for column in LEMMA, UPOS, FEATS:
        merged = scored.columns[column][in_merge]
        columns[column] = on_voted(*_taught_tags(overlay, column, merged, own_sentence))
    known = {column: marked for column, (_, marked) in columns.items()}
    truth = Truth(table_of(voted.sentences, {c: Column.chain([v]) for c, (v, _) in columns.items()}, head), known)
    has_any = np.bincount(sentence, truth.has_any, voted.n_sentences) > 0
    return Lesson(scored.analysis(model), truth).of_sentences(has_any)


def _taught_tags(
    overlay: Overlay, column: int, merged: Spans, sentence: Ints
) -> tuple[Spans, Bools]:
    """Return a column of the annotated words, and which of its cells teach.

    Where a person changed some cells of a sentence, the rest teach that the merge was right.
    Else every example would be a mistake.
    """
    given, counts = given_tags(overlay.checked, column, [merged])
    is_whole = np.array([word.is_checked and not word.edited for word in overlay.checked])
    was_read = np.isin(sentence, sentence[counts & ~is_whole])
    left = np.flatnonzero(was_read & ~counts)
    return given.replaced(left, merged[left]), counts | was_read
