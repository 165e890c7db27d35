"""Find a sentence break that all files share, a block's length ahead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from depagg.align.placement import place
from depagg.align.reference import other_text_error
from depagg.align.text import Text, literal_text, normal_text
from depagg.arrays import Ints, lookup
from depagg.conll.parse import Parse
from depagg.conll.read import Piece, read_piece
from depagg.corpus.stream import Stream
from depagg.limits import MAX_BLOCK_LINES

# A probe looks this share of a block to each side of where it expects the break.
_PROBES = ((0.01, literal_text), (0.1, normal_text))
_MIN_PROBE_BYTES = 8000
_CONTEXT = 32
# A file that ends in this few unmatched tokens has ended; more may match text further on.
_RAGGED_END_TOKENS = 200


@dataclass(frozen=True)
class _Window:
    piece: Piece
    parse: Parse
    offset: Ints  # (S + 1,) where each sentence starts in the stream, then where the last ends


def find_cut(
    streams: Sequence[Stream], lead: int, rows: int, sizes: Sequence[int] | None
) -> list[int] | None:
    """How many bytes of each stream come before the cut; None if the rest is one block.

    The cut is the first shared break after `rows` rows of the `lead` stream. The `sizes` of an
    earlier block say roughly where to look, which spares reading the block itself.
    """
    target = streams[lead].end_of_rows(rows) or 0
    if sizes and sizes[lead]:
        expected = [size * target // sizes[lead] for size in sizes]
        for reach, spelling in _PROBES:
            if cut := _probe(streams, lead, expected, reach, spelling):
                return cut
    reach_rows = rows + rows // 4
    while True:
        windows = [_read(stream, 0, stream.end_of_rows(reach_rows)) for stream in streams]
        if cut := _align(windows, lead, target):
            return cut
        if all(window.piece.is_last for window in windows):
            return None
        if reach_rows >= MAX_BLOCK_LINES:
            _refuse_unmatched(windows, lead)
            raise streams[lead].too_far()
        reach_rows = min(3 * reach_rows, MAX_BLOCK_LINES)


def _read(stream: Stream, start: int, stop: int | None) -> _Window:
    start, piece = stream.window(start, stop)
    parse = read_piece(piece, peeking=True)
    line_starts = np.append(0, np.flatnonzero(np.frombuffer(piece.data, np.uint8) == 10) + 1)
    offset = np.append(line_starts[parse.line - piece.first_line], len(piece.data))
    return _Window(piece, parse, start + offset)


def _probe(
    streams: Sequence[Stream],
    lead: int,
    expected: Sequence[int],
    reach: float,
    spelling: Callable[[Parse], Text],
) -> list[int] | None:
    """Look for the text round a break, which must occur just once near where it is expected."""
    windows, texts = {}, {}
    for file, (stream, middle) in enumerate(zip(streams, expected, strict=True)):
        if stream.has_more_than(0):
            margin = max(int(reach * middle), _MIN_PROBE_BYTES)
            windows[file] = _read(stream, middle - margin, middle + margin)
            texts[file] = spelling(windows[file].parse)
    breaks = {file: texts[file].bounds[w.parse.sentence_tokens] for file, w in windows.items()}
    after_target = windows[lead].offset >= expected[lead]
    for at in breaks[lead][after_target].tolist():
        context = texts[lead].chars[max(at - _CONTEXT, 0) : at + _CONTEXT]
        if len(context) < 2 * _CONTEXT:
            continue
        cut = [0] * len(streams)
        for file, text in texts.items():
            found = text.chars.find(context)
            if found >= 0 and text.chars.find(context, found + 1) >= 0:
                return None
            sentence = int(lookup(breaks[file], np.array(found + _CONTEXT)))
            if found < 0 or sentence < 0:
                break
            cut[file] = int(windows[file].offset[sentence])
        else:
            return cut
    return None


def _texts(windows: Sequence[_Window]) -> list[Text]:
    texts = [literal_text(window.parse) for window in windows]
    longest = max((text.chars for text in texts), key=len)
    if all(longest.startswith(text.chars) for text in texts):
        return texts
    return [normal_text(window.parse) for window in windows]


def _align(windows: Sequence[_Window], lead: int, target: int) -> list[int] | None:
    """Align everything since the last cut: slower than a probe, but sure in repetitive text."""
    texts = _texts(windows)
    breaks = windows[lead].parse.sentence_tokens[:-1]
    offsets = np.array(
        [_offsets(texts[lead], breaks, *each) for each in zip(texts, windows, strict=True)]
    )
    shared = np.flatnonzero((offsets >= 0).all(axis=0) & (breaks > 0))
    if not len(shared):
        return None
    first_after = int(np.searchsorted(offsets[lead, shared], target))
    cut: list[int] = offsets[:, shared[min(first_after, len(shared) - 1)]].tolist()
    return cut


def _offsets(lead: Text, breaks: Ints, text: Text, window: _Window) -> Ints:
    """Where a file can be cut for each of the lead's breaks, given as tokens; -1 if nowhere."""
    # Different last tokens keep the place where a window ends from being read as a dropped passage.
    lead, text = _ending_in(lead, "\n"), _ending_in(text, "\t")
    placement = place(lead, text)
    openings = window.parse.sentence_tokens[:-1]
    placed = np.flatnonzero(placement.exact[openings])
    found = lookup(placement.start[openings[placed]], lead.bounds[breaks])
    offset = np.append(window.offset[placed], -1)[found]
    for gap in placement.gaps:
        lacking = (gap.first <= breaks) & (breaks < gap.stop)
        if gap.own_stop == text.n_tokens:
            ended = window.piece.is_last and gap.own_stop - gap.own_first < _RAGGED_END_TOKENS
            offset[lacking] = window.offset[-1] if ended else -1
        elif gap.own_first == gap.own_stop and text.opens_sentence[gap.own_first]:
            offset[lacking] = window.offset[np.searchsorted(openings, gap.own_first)]
    return offset


def _ending_in(text: Text, mark: str) -> Text:
    bounds = np.append(text.bounds, len(text.chars) + 1)
    return Text(text.chars + mark, bounds, np.append(text.opens_sentence, True))


def _refuse_unmatched(windows: Sequence[_Window], lead: int) -> None:
    texts = _texts(windows)
    for text, window in zip(texts, windows, strict=True):
        gaps = place(texts[lead], text).gaps
        if gaps and min(gaps[-1].stop, gaps[-1].own_stop) > 2 * max(
            gaps[-1].first, gaps[-1].own_first
        ):
            raise other_text_error(windows[lead].parse, window.parse, gaps[-1])
