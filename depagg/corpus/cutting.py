"""Take the next sentences from several streams, up to a sentence break that all of them share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations, pairwise

import numpy as np

from depagg.align.breaks import shared_breaks
from depagg.align.sentences import Sentences, differ_in_copies, sentence_ids
from depagg.align.text import literal_text
from depagg.arrays import Ints
from depagg.conll.stream import Stream, Window

_FEW_MOVES = 10
_LONGEST_PERIOD = 9  # sentences


class OutOfStep(Exception):
    """The files cannot be cut into blocks as they stream past."""


@dataclass(frozen=True)
class Outline:
    """A window's sentences as text, which is all that cutting it needs."""

    window: Window
    longer: "Outline | None" = None  # of a window that starts with this one's sentences
    twin: "Outline | None" = None  # of another file's window with the same tokens and sentences

    @cached_property
    def as_spelt(self) -> Sentences:
        """The sentences as they are spelt, without IDs. These are quick to find."""
        table = self.window.table
        if known := self.longer or self.twin:
            return known.as_spelt.opening(len(self.window))
        text = literal_text(table)
        edges = text.bounds[table.sentence_tokens].tolist()
        return Sentences(text.chars, edges, [""] * table.n_sentences).opening(len(self.window))

    @cached_property
    def normal(self) -> Sentences:
        """The sentences in normal form, with their IDs."""
        text = self.longer.normal if self.longer else Sentences.of_table(self.window.table)
        return text.opening(len(self.window))

    @cached_property
    def ids(self) -> list[str]:
        ids = self.longer.ids if self.longer else sentence_ids(self.window.table)
        return ids[: len(self.window)]

    def first_sentences(self, n_sentences: int) -> "Outline":
        return Outline(self.window.first_sentences(n_sentences), longer=self)


def next_outlines(
    streams: Sequence[Stream], words: int, reach: int, may_be_shuffled: bool = False
) -> list[Outline]:
    """Take from each stream its sentences up to a shared break, about `words` words ahead.

    The last may be half as long again. Raises OutOfStep if no break comes within `reach` words.
    """
    rows = words
    while True:
        if all(stream.ends_within(rows + rows // 2) for stream in streams):
            return _skip_past(streams, outlines_ahead(streams, rows + rows // 2))
        outlines = outlines_ahead(streams, rows)
        cut = _cut_in_same_text(outlines, words)
        if not cut and may_be_shuffled and _seem_shuffled(outlines):
            break
        if cut := cut or _cut_by_matching(outlines, words):
            return _skip_past(streams, list(map(Outline.first_sentences, outlines, cut)))
        if rows >= reach:
            break
        rows = min(3 * rows, reach)
    raise OutOfStep(f"the files share no sentence break in the {reach:,} words from here")


def outlines_ahead(streams: Sequence[Stream], rows: int) -> list[Outline]:
    """Outline each stream's next `rows` rows or so, without moving the stream on."""
    first, *others = (stream.window(rows) for stream in streams)
    outlines = [Outline(first)]
    for window in others:
        is_twin = (
            len(window) == len(first)
            and np.array_equal(window.table.sentence_tokens, first.table.sentence_tokens)
            and np.array_equal(window.table.token_forms.hashes, first.table.token_forms.hashes)
        )
        outlines.append(Outline(window, twin=outlines[0] if is_twin else None))
    return outlines


def _skip_past(streams: Sequence[Stream], outlines: list[Outline]) -> list[Outline]:
    for stream, outline in zip(streams, outlines, strict=True):
        stream.skip(outline.window)
    return outlines


def _cut_in_same_text(outlines: Sequence[Outline], words: int) -> list[int] | None:
    """Count each window's sentences before a shared break; None if their texts differ."""
    texts = [outline.as_spelt for outline in outlines if len(outline.window)]
    shortest = min((text.chars for text in texts), key=len)
    if not all(text.chars.startswith(shortest) for text in texts):
        return None
    breaks = reduce(np.intersect1d, (np.array(text.edges[1:]) for text in texts))
    cuts = np.array([np.searchsorted(each.as_spelt.edges[:-1], breaks) for each in outlines])
    if not (cut := _choose_cut(cuts, outlines, words)):
        return None
    parts = [outline.first_sentences(n) for outline, n in zip(outlines, cut, strict=True) if n]
    return cut if have_same_sentences(parts) else None


def _cut_by_matching(outlines: Sequence[Outline], words: int) -> list[int] | None:
    """Count each window's sentences before a shared break that matching finds; or None."""
    ended = [outline.window.is_last for outline in outlines]
    cuts = shared_breaks([outline.normal for outline in outlines], ended)
    is_past_start = cuts.any(axis=0)
    return _choose_cut(cuts[:, is_past_start], outlines, words)


def _choose_cut(cuts: Ints, outlines: Sequence[Outline], words: int) -> list[int] | None:
    """Return the first cut that has `words` words before it, or else the last.

    `cuts` is (K, C): for each file, how many of its sentences come before each cut.
    """
    if not cuts.size:
        return None
    sizes = np.max([each.window.word[own] for each, own in zip(outlines, cuts, strict=True)], 0)
    cut: list[int] = cuts[:, min(int(np.searchsorted(sizes, words)), len(sizes) - 1)].tolist()
    return cut


def have_same_sentences(outlines: Sequence[Outline]) -> bool:
    """Whether these have equal text, and no IDs say that they hold different copies of a part."""
    texts = [outline.as_spelt for outline in outlines]
    if any(text.chars != texts[0].chars for text in texts):
        return False
    # Files can lack different copies and still read the same only where the text is periodic.
    most_divided = max(texts, key=lambda text: (len(text), text.edges))
    if not _has_repeated_run(list(most_divided)):
        return True
    return not differ_in_copies([replace(each.as_spelt, ids=each.ids) for each in outlines])


def _has_repeated_run(sentences: list[str]) -> bool:
    """Whether a sentence, or a short run of them, comes again at once."""
    last_seen: dict[str, int] = {}
    for at, sentence in enumerate(sentences):
        period = at - last_seen.get(sentence, -_LONGEST_PERIOD - 1)
        if period <= _LONGEST_PERIOD and sentences[at - period : at] == sentences[at : at + period]:
            return True
        last_seen[sentence] = at
    return False


def _seem_shuffled(outlines: Sequence[Outline]) -> bool:
    """Whether any two windows have many shared, unrepeated sentences in different orders.

    If so, the slow search for a break that they share can be skipped.
    """
    places = []
    for text in (outline.as_spelt for outline in outlines):
        times = Counter(text)
        places.append({sentence: at for at, sentence in enumerate(text) if times[sentence] == 1})
    for one, other in combinations(places, 2):
        order = [other[sentence] for sentence in one if sentence in other]
        steps_back = sum(later < earlier for earlier, later in pairwise(order))
        if steps_back > max(len(order) // 4, _FEW_MOVES):
            return True
    return False
