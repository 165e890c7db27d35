"""Plan a corpus's blocks: which bytes of each file hold the same sentences.

The files are streamed side by side, and cut at sentence breaks that they share. Only if their
sentences turn out to be in different orders are they matched whole.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from depagg.align.arrangement import Arrangement, KeepRule, arrange
from depagg.align.passages import Layout
from depagg.align.sentences import Sentences
from depagg.arrays import Ints, offsets
from depagg.conll.read import Piece, read_piece
from depagg.conll.sources import ForwardReader, Source
from depagg.conll.stream import Stream, Window, too_far
from depagg.conll.table import Table
from depagg.corpus.cutting import Outline, OutOfStep, have_same_sentences, next_outlines
from depagg.corpus.mismatches import Mismatches, count_mismatches, refuse_other_text
from depagg.corpus.moves import MoveDetector
from depagg.errors import DepaggError
from depagg.limits import MAX_BLOCK_WORDS, MAX_REORDERED_WORDS

# Past this many blocks without a shared break, matching whole files takes less than reading on.
BLOCKS_OF_PATIENCE = 4
_FILES_AT_FULL_LENGTH = 9  # All files together hold at most this many times a block's words.
_ROWS_AT_ONCE = 30_000
_MOVED = "a file has sentences in another order than the rest, or twice, before this line"


class SentenceRun(NamedTuple):
    """Consecutive sentences of a file: their bounds in bytes, and in lines."""

    start: int
    stop: int
    first_line: int
    stop_line: int


class Plan(NamedTuple):
    """What to read for one block."""

    runs: list[Ints]  # for each file, (R, 4) the fields of its SentenceRuns, in the merged order
    is_last: list[bool]  # for each file: no later block has any of it
    words: int  # about
    layout: Layout | None = None


class Places(NamedTuple):
    """(S + 1,) where each of a file's sentences starts, and where the last one ends."""

    byte: Ints
    line: Ints
    word: Ints

    def runs(self, sentences: Ints) -> Ints:
        """Return (R, 4) the runs that these sentences make, in this order."""
        apart = -2  # next to no sentence, so that both ends of the list end a run
        first = sentences[np.diff(sentences, prepend=apart) != 1]
        stop = sentences[np.diff(sentences, append=apart) != 1] + 1
        return np.stack([self.byte[first], self.byte[stop], self.line[first], self.line[stop]], 1)


class Planner:
    """Cuts files into blocks of about `words` words. Up to half as many again stay one block."""

    def __init__(self, sources: Sequence[Source], rule: KeepRule, words: int) -> None:
        self._sources, self._rule = sources, rule
        self._most_in_one, self._words = words + words // 2, at_a_time(words, len(sources))
        self.mismatches = [Mismatches() for _ in sources]

    def streamed(self, cannot_reorder: bool) -> Iterator[tuple[Plan, list[Window]]]:
        """Yield each plan with the windows that hold its text. Sentences move only within one.

        Raises OutOfStep if that is not enough. If the caller `cannot_reorder` the files, it looks
        further for a shared break, and then raises an error for the user.
        """
        self.mismatches = [Mismatches() for _ in self._sources]
        streams = [source.stream() for source in self._sources]
        try:
            yield from self._streamed(streams, cannot_reorder)
        except OutOfStep as problem:
            if cannot_reorder:
                raise self._disorder_error(streams, str(problem)) from None
            raise

    def reordered(self) -> list[Plan]:
        """Plan the blocks of files that are out of step, by matching their whole texts."""
        if any(source.count_rows() > MAX_REORDERED_WORDS for source in self._sources):
            return [plan for plan, _ in self.streamed(cannot_reorder=True)]
        self.mismatches = [Mismatches() for _ in self._sources]
        places, texts = zip(*map(_read_whole, self._sources), strict=True)
        ended = [True] * len(texts)
        arrangement = arrange(texts, ended, self._rule)

        def read(file: int, sentence: int) -> Table:
            source = self._sources[file]
            [run] = map(SentenceRun._make, places[file].runs(np.array([sentence])).tolist())
            data = ForwardReader(source)(run.start, run.stop)
            return read_piece(Piece(source.file, source.dialect(), data, run.first_line))

        refuse_other_text(arrangement, self._rule, read)
        count_mismatches(self.mismatches, arrangement, [each.word for each in places], read)
        plans = list(_plans_of(arrangement, places, texts, ended, self._words))
        for plan in plans:
            if plan.words > MAX_BLOCK_WORDS + self._words:
                file = next(at for at, runs in enumerate(plan.runs) if len(runs))
                first_run = SentenceRun(*plan.runs[file][0])
                raise too_far(self._sources[file].file, int(first_run.first_line))
        return plans

    def _streamed(
        self, streams: Sequence[Stream], cannot_reorder: bool
    ) -> Iterator[tuple[Plan, list[Window]]]:
        is_short = all(stream.ends_within(self._most_in_one) for stream in streams)
        words = self._most_in_one if is_short else self._words
        reach = MAX_BLOCK_WORDS
        if not cannot_reorder:
            reach = min(BLOCKS_OF_PATIENCE * words, reach)
        moves = MoveDetector(self._rule.given, costly=cannot_reorder)
        is_first, is_last = True, False
        while not is_last:
            may_be_shuffled = is_first and not cannot_reorder
            outlines = next_outlines(streams, words, reach, may_be_shuffled)
            windows = [outline.window for outline in outlines]
            is_last = all(window.is_last for window in windows)
            for source, stream, window in zip(self._sources, streams, windows, strict=True):
                source.note(stream, window)
            plans, arrangement = plans_for(outlines, self._rule, words)
            if arrangement:
                read = partial(_sentence_in, windows)
                if is_first and is_last:
                    refuse_other_text(arrangement, self._rule, read)
                count_mismatches(self.mismatches, arrangement, [w.word for w in windows], read)
            if not is_short and _has_moved(moves, outlines, arrangement):
                raise OutOfStep(_MOVED)
            yield from ((plan, windows) for plan in plans)
            is_first = False

    def _disorder_error(self, streams: Sequence[Stream], cause: str) -> DepaggError:
        """Return the error for disorder in input that is too long, or a pipe."""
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


def _has_moved(
    moves: MoveDetector, outlines: Sequence[Outline], arrangement: Arrangement | None
) -> bool:
    as_spelt = [outline.as_spelt for outline in outlines]
    if arrangement is None:
        return moves.in_shared_text(max(as_spelt, key=len))
    return moves.in_matched_text(as_spelt, arrangement, all(x.window.is_last for x in outlines))


def _sentence_in(windows: Sequence[Window], file: int, sentence: int) -> Table:
    return windows[file].table.take(np.array([sentence]))


def _read_whole(source: Source) -> tuple[Places, Sentences]:
    """Return the places and the normal text of all of a file's sentences."""
    stream, texts = source.stream(), []
    byte, line, size = [], [], []
    while True:
        window = stream.window(_ROWS_AT_ONCE)
        source.note(stream, window)
        stream.skip(window)
        texts.append(Outline(window).normal)
        byte.append(window.byte[:-1])
        line.append(window.line[:-1])
        size.append(np.diff(window.word))
        if window.is_last:
            break
    places = Places(
        np.concatenate([*byte, window.byte[-1:]]),
        np.concatenate([*line, window.line[-1:]]),
        offsets(np.concatenate(size)),
    )
    return places, Sentences.joined(texts)


def plans_for(
    outlines: Sequence[Outline], rule: KeepRule, words: int
) -> tuple[list[Plan], Arrangement | None]:
    """Plan the blocks of windows that end at a shared break. Also return how they were matched."""
    windows = [outline.window for outline in outlines]
    places, ended = [Places(x.byte, x.line, x.word) for x in windows], [x.is_last for x in windows]
    unfinished = [each for each in outlines if len(each.window) or not each.window.is_last]
    n_needed = len(outlines) if rule.given else len(outlines) // 2 + 1
    if len(unfinished) >= n_needed and have_same_sentences(unfinished):
        runs = [each.runs(np.arange(len(each.line) - 1)) for each in places]
        return [Plan(runs, ended, max(int(each.word[-1]) for each in places))], None
    texts = [outline.normal for outline in outlines]
    arrangement = arrange(texts, ended, rule)
    return list(_plans_of(arrangement, places, texts, ended, words)), arrangement


def match_tables(tables: Sequence[Table]) -> tuple[list[Table], list[Mismatches]]:
    """Cut down and sort whole tables, as one block, to the sentences of the last."""
    rule, mismatches = KeepRule(given=True), [Mismatches() for _ in tables]
    # There is no text to cut, so the sentences' numbers stand in for their bytes and lines.
    numbers = [np.arange(table.n_sentences + 1) for table in tables]
    windows = [Window(x, b"", own, own, True) for x, own in zip(tables, numbers, strict=True)]
    outlines = list(map(Outline, windows))
    if have_same_sentences(outlines):
        return list(tables), mismatches
    arrangement = arrange([each.normal for each in outlines], [True] * len(tables), rule)
    read = partial(_sentence_in, windows)
    refuse_other_text(arrangement, rule, read)
    count_mismatches(mismatches, arrangement, [table.sentences for table in tables], read)
    files = zip(tables, arrangement.files, strict=True)
    return [table.take(file.sentences) for table, file in files], mismatches


def _plans_of(
    arrangement: Arrangement,
    places: Sequence[Places],
    texts: Sequence[Sentences],
    ended: Sequence[bool],
    words: int,
) -> Iterator[Plan]:
    """Cut an arrangement into blocks of about `words` words; the last may be half as long again."""
    n_words, n_chars = sum(x.word[-1] for x in places), sum(len(text.chars) for text in texts)
    cuts = arrangement.cuts()
    words_per_char = n_words / max(n_chars, 1)
    words_before = offsets(arrangement.size)[cuts] * words_per_char
    start, last = 0, len(cuts) - 1
    while start < last:
        stop = max(int(np.searchsorted(words_before, words_before[start] + words)), start + 1)
        if stop > last or words_before[last] - words_before[stop] < words / 2:
            stop = last
        sentences, layout = arrangement.between(cuts[start], cuts[stop])
        is_last = [  # The file has ended, and its last sentence, if any, starts before this cut.
            has_ended and not (file.first[-1:] >= cuts[stop]).any()
            for file, has_ended in zip(arrangement.files, ended, strict=True)
        ]
        runs = list(map(Places.runs, places, sentences))
        yield Plan(runs, is_last, int(words_before[stop] - words_before[start]), layout)
        start = stop
