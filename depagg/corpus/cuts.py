"""Find a sentence break that all files share, a block's length ahead."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from depagg.align.sentences.match import by_typicality, match_in_order
from depagg.align.sentences.matching import UNPLACED
from depagg.align.sentences.sequence import Sentences
from depagg.arrays import Ints, offsets
from depagg.corpus.outline import CHAR, WORD, Window, have_same_sentences, shared_breaks
from depagg.corpus.stream import Stream
from depagg.parallel.threads import Map

_NO_CUT = -1
# A file that ends in this few unmatched words has ended; more may match text further on.
_RAGGED_END_WORDS = 200


class NoCut(Exception):
    """The files share no sentence break within reach."""


def cut_streams(
    streams: Sequence[Stream], words: int, reach: int, each: Map
) -> Iterator[list[Window]]:
    """Yield a window of each file, all ending at a shared break after about `words` words.

    The last may be half as long again. Raises NoCut if no break comes within `reach` words.
    """
    while True:
        windows = _next_windows(streams, words, reach, each)
        for stream, window in zip(streams, windows, strict=True):
            stream.skip(window)
        yield windows
        if all(window.is_last for window in windows):
            return


def _next_windows(streams: Sequence[Stream], words: int, reach: int, each: Map) -> list[Window]:
    ahead = words + words // 2
    while True:
        windows = list(each(partial(Stream.window, words=ahead), streams))
        if all(window.is_last for window in windows):
            return windows
        cut = _cut_in_same_text(windows, words) or _cut_by_matching(streams, windows, words)
        if cut:
            return list(map(Window.opening, windows, cut))
        if ahead >= reach:
            raise NoCut
        ahead = min(3 * ahead, reach)


def _cut_in_same_text(windows: Sequence[Window], words: int) -> list[int] | None:
    """Return each window's sentences before a shared break, or None if their texts differ."""
    going = [window.outline for window in windows if len(window.outline)]
    shared = shared_breaks(going)
    due = min(_chars_in(outline.sizes(CHAR), outline.sizes(WORD), words) for outline in going)
    if not len(later := shared[shared >= due]):
        return None
    cut = [int(np.searchsorted(w.outline.sizes(CHAR)[:-1], later[0])) for w in windows]
    parts = [window.outline.part(0, n) for window, n in zip(windows, cut, strict=True) if n]
    return cut if have_same_sentences(parts) else None


def _chars_in(chars: Ints, words: Ints, n_words: int) -> int:
    """Return the length in characters of the fewest sentences that reach `n_words`."""
    return int(chars[min(int(np.searchsorted(words, n_words)), len(chars) - 1)])


def _cut_by_matching(
    streams: Sequence[Stream], windows: Sequence[Window], words: int
) -> list[int] | None:
    """Return each window's sentences before a shared break, found by matching; or None.

    The break is the first after `words` words, among those of the most typical unfinished file.
    """
    going = [window for window in windows if not window.is_last]
    lead = going[by_typicality([window.text for window in going])[0]]
    cuts = np.array(
        [
            _cuts_at_breaks(lead.text, window, stream.is_at_start)
            for stream, window in zip(streams, windows, strict=True)
        ]
    )
    possible = np.flatnonzero((cuts != _NO_CUT).all(axis=0))
    if not len(possible := possible[possible > 0]):
        return None
    sizes = [
        window.outline.sizes(WORD)[counts] for window, counts in zip(windows, cuts, strict=True)
    ]
    first_after = int(np.searchsorted(np.max(sizes, axis=0)[possible], words))
    cut: list[int] = cuts[:, possible[min(first_after, len(possible) - 1)]].tolist()
    return cut


def _cuts_at_breaks(lead: Sentences, window: Window, is_at_start: bool) -> Ints:
    """For the start of each of `lead`'s sentences, count the window's sentences before it.

    The count is _NO_CUT where the window has no certain break there.
    """
    if not len(window.outline):
        return np.zeros(len(lead), dtype=np.int64)
    matching, breaks = match_in_order(window.text, lead), np.array(lead.edges[:-1])
    start, stop = np.array(matching.start), np.array(matching.stop)
    placed = np.flatnonzero(start != UNPLACED)
    n_before = np.searchsorted(np.maximum.accumulate(start[placed]), breaks)
    previous, following = np.append(-1, placed)[n_before], np.append(placed, len(start))[n_before]
    is_clear = np.append(0, np.maximum.accumulate(stop[placed]))[n_before] <= breaks
    # An unmatched sentence between the two could belong on either side.
    goes_on = (following == previous + 1) & (following < len(start))
    unmatched = offsets(np.diff(window.outline.sizes(WORD))[::-1])[len(start) - 1 - previous]
    has_ended = (following == len(start)) & (unmatched < _RAGGED_END_WORDS)
    has_ended &= window.is_last and (len(placed) > 0 or not is_at_start)
    return np.where(is_clear & (goes_on | has_ended), following, _NO_CUT)
