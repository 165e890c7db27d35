"""Plan a corpus's blocks: as the files stream past if they are in order, else from all of them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from depagg.align.sentences.arrange import Arrangement, Rule, arrange
from depagg.align.sentences.sequence import Sentences
from depagg.conll.read import Piece
from depagg.conll.spans import Spans
from depagg.corpus.cuts import NoCut, cut_streams
from depagg.corpus.mismatches import Mismatches, ReadSentence, refuse_other_text
from depagg.corpus.moves import MoveDetector
from depagg.corpus.outline import Outline, Window, have_same_sentences
from depagg.corpus.plans import ForwardReader, Plan, ReadRange, plans_of
from depagg.corpus.sources import Source
from depagg.corpus.stream import Stream, too_far
from depagg.errors import DepaggError
from depagg.limits import MAX_BLOCK_WORDS, MAX_REORDERED_WORDS
from depagg.options import Progress
from depagg.parallel.threads import Map

# Past this many blocks without a shared break, matching whole files takes less than reading on.
_BLOCKS_OF_PATIENCE = 4
_FILES_AT_FULL_LENGTH = 9
_FEW_MOVES = 10
_WORDS_AT_ONCE = 30_000


class _OutOfOrder(Exception):
    """A sentence seems to belong in another block."""


class Planner:
    """Cuts files into blocks of about `words` words. Up to half as many again stay one block.

    `each` maps a function over the files, perhaps in threads.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        rule: Rule,
        words: int,
        each: Map = map,
        progress: Progress | None = None,
    ) -> None:
        self._each, self._progress = each, progress
        self._sources, self._rule, self._whole = sources, rule, words + words // 2
        self._words = at_a_time(words, len(sources))
        self.mismatches = [Mismatches() for _ in sources]

    def plans(self) -> list[Plan]:
        """Plan all blocks, for sources that can be read again.

        It streams the files. If their sentences turn out to be in different orders, it starts again
        and matches them whole.
        """
        reach = min(_BLOCKS_OF_PATIENCE * self._words, MAX_BLOCK_WORDS)
        try:
            return [plan for plan, _ in self._streamed(self._streams(), reach, long_only=False)]
        except (NoCut, _OutOfOrder):
            pass
        if not any(map(_is_too_long_to_reorder, self._sources)):
            return self._reordered()
        return [plan for plan, _ in self.plans_in_one_pass()]

    def plans_in_one_pass(self) -> Iterator[tuple[Plan, list[ReadRange]]]:
        """Yield each plan with readers of its text. Sentences may move only within a block."""
        streams = self._streams()
        try:
            yield from self._streamed(streams, MAX_BLOCK_WORDS, long_only=True)
        except (NoCut, _OutOfOrder) as problem:
            raise self._cannot_reorder(streams, problem) from None

    def _streams(self) -> list[Stream]:
        self.mismatches = [Mismatches() for _ in self._sources]
        return [Stream(s.file, s.dialect(), s.chunks(), survey=s.survey()) for s in self._sources]

    def _streamed(
        self, streams: Sequence[Stream], reach: int, long_only: bool
    ) -> Iterator[tuple[Plan, list[ReadRange]]]:
        """Cut the streams at shared breaks, and plan each part. Raises NoCut or _OutOfOrder."""
        moves = MoveDetector(self._rule.given, long_only)
        opening = list(self._each(partial(Stream.window, words=self._whole), streams))
        is_all = all(window.is_last for window in opening)
        if not (is_all or long_only) and _seem_shuffled(opening):
            raise _OutOfOrder
        cut = [opening] if is_all else cut_streams(streams, self._words, reach, self._each)
        del opening
        for number, windows in enumerate(cut):
            outlines, ended = [p.outline for p in windows], [p.is_last for p in windows]
            if are_alike(windows, self._rule):
                plans = [Plan.of_all(outlines, ended)]
                fullest = max(windows, key=lambda window: len(window.outline))
                is_moved = not is_all and moves.in_shared_text(fullest)
            else:
                arrangement = arrange([window.text for window in windows], ended, self._rule)
                is_whole = number == 0 and all(ended)
                self._check(arrangement, outlines, partial(_sentence_in, windows), is_whole)
                words = self._whole if is_all else self._words
                plans = list(plans_of(arrangement, outlines, ended, words))
                kept = [file.sentences for file in arrangement.files]
                is_moved = not is_all and moves.in_matched_text(
                    windows, arrangement.stretches, kept
                )
            if is_moved:
                raise _OutOfOrder
            if self._progress and not is_all:
                self._progress("reading", number + 1, None)
            readers: list[ReadRange] = [window.read for window in windows]
            yield from ((plan, readers) for plan in plans)

    def _reordered(self) -> list[Plan]:
        """Plan the blocks by matching the files' whole texts in memory."""
        outlines, texts = zip(*self._each(_read_whole, self._streams()), strict=True)
        ended = [True] * len(texts)
        arrangement = arrange(texts, ended, self._rule)

        def read(file: int, sentence: int) -> Piece:
            source = self._sources[file]
            (start, stop), (line, _) = outlines[file].starts[:2, sentence : sentence + 2].tolist()
            return Piece(source.file, source.dialect(), ForwardReader(source)(start, stop), line)

        self._check(arrangement, outlines, read, is_all=True)
        plans = list(plans_of(arrangement, outlines, ended, self._words))
        for plan in plans:
            if plan.excerpt_words[-1] > MAX_BLOCK_WORDS + self._words:
                file = next(
                    at for at, selection in enumerate(plan.selections) if selection.runs.size
                )
                raise too_far(self._sources[file].file, int(plan.selections[file].runs[2, 0]))
        return plans

    def _check(
        self,
        arrangement: Arrangement,
        outlines: Sequence[Outline],
        read: ReadSentence,
        is_all: bool,
    ) -> None:
        """Count each file's mismatches and, if this `is_all` of the text, refuse another text."""
        if is_all and not self._rule.keep_all:
            refuse_other_text(arrangement, self._rule.given, read)
        for file, (arranged, outline) in enumerate(zip(arrangement.files, outlines, strict=True)):
            self.mismatches[file].add(arranged, outline, partial(read, file))
            if len(arranged.sentences):
                self.mismatches[file].is_complete = arrangement.reaches_end(file)

    def _cannot_reorder(self, streams: Sequence[Stream], problem: Exception) -> DepaggError:
        """Return the error for disorder in input that is too long, or a pipe."""
        cause = (
            f"the files share no sentence break in the {MAX_BLOCK_WORDS:,} words from here"
            if isinstance(problem, NoCut)
            else "a file has sentences in another order than the rest, or twice, before this line"
        )
        pipes = [at for at, source in enumerate(self._sources) if not source.can_reread]
        if pipes:
            cause += ", and a pipe cannot be read again to reorder them"
            hint = "Save this input to a file, and give that."
        else:
            cause += f", and files are reordered only up to {MAX_REORDERED_WORDS:,} words"
            hint = "Give the same text in the same order, or split it into folders of shards."
        stream = streams[pipes[0]] if pipes else max(streams, key=lambda each: each.line)
        return DepaggError(cause, hint, stream.name, stream.line)


def at_a_time(words: int, n_files: int) -> int:
    """Return the words to hold at once of a long corpus: fewer than `words`, to bound memory."""
    return min(2 * words // 3, words * _FILES_AT_FULL_LENGTH // n_files)


def are_alike(windows: Sequence[Window], rule: Rule) -> bool:
    """Whether most files have the very same characters here, and the rest have ended."""
    going = [p.outline for p in windows if len(p.outline) or not p.is_last]
    are_enough = len(going) == len(windows) if rule.given else 2 * len(going) > len(windows)
    return are_enough and have_same_sentences(going)


def _seem_shuffled(windows: Sequence[Window]) -> bool:
    """Whether any two windows have many shared, unrepeated sentences in different orders.

    If so, the search for a common sentence break to cut them at can be skipped.
    """
    places = []
    for window in windows:
        _, first, times = np.unique(
            hashes := window.outline.sentences.hashes, return_index=True, return_counts=True
        )
        places.append((hashes[first[times == 1]], first[times == 1]))
    for (hashes, place), (other_hashes, other) in combinations(places, 2):
        _, at, other_at = np.intersect1d(hashes, other_hashes, True, True)
        steps = np.diff(other[other_at[np.argsort(place[at])]])
        if np.count_nonzero(steps < 0) > max(len(steps) // 4, _FEW_MOVES):
            return True
    return False


def _sentence_in(windows: Sequence[Window], file: int, sentence: int) -> Piece:
    return windows[file].piece(sentence, sentence + 1)


def _read_whole(stream: Stream) -> tuple[Outline, Sentences]:
    """Read a stream to its end. Return its sentences' positions and normal text."""
    starts, texts = [], []
    while True:
        window = stream.window(_WORDS_AT_ONCE)
        stream.skip(window)
        starts.append(window.outline.starts[:, : None if window.is_last else -1])
        texts.append(window.text)
        if window.is_last:
            return Outline(np.hstack(starts), "", Spans.of([])), Sentences.joined(texts)


def _is_too_long_to_reorder(source: Source) -> bool:
    """Whether a file has more than MAX_REORDERED_WORDS rows."""
    n_rows = 0
    for chunk in source.chunks():
        text = np.frombuffer(chunk, np.uint8)
        first = text[1:][text[:-1] == ord("\n")]
        n_rows += int(np.count_nonzero((first != ord("\n")) & (first != ord("#"))))
        if n_rows > MAX_REORDERED_WORDS:
            return True
    return False
