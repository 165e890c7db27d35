"""Plan a corpus's blocks: which bytes of each file hold the same sentences.

The files are streamed side by side, and cut at sentence breaks that they share. Only if their
sentences turn out to be in different orders are they matched whole.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.arrangement import Arrangement, KeepRule, arrange, shared_breaks
from depagg.align.passages import Layout
from depagg.align.sentences import Sentences, differ_in_copies, sentence_ids
from depagg.align.text import literal_text
from depagg.arrays import Ints, offsets
from depagg.conll.read import Piece, read_piece
from depagg.conll.sources import Source, changed_while_read
from depagg.conll.stream import Stream, Window, too_far
from depagg.conll.table import Table
from depagg.corpus.mismatches import Mismatches, MoveDetector, count_mismatches, refuse_other_text
from depagg.errors import DepaggError
from depagg.limits import MAX_BLOCK_WORDS, MAX_REORDERED_WORDS

# Past this many blocks without a shared break, matching whole files takes less than reading on.
BLOCKS_OF_PATIENCE = 4
_FILES_AT_FULL_LENGTH = 9  # All files together hold at most this many times a block's words.
_FEW_MOVES = 10
_LONGEST_PERIOD = 9  # sentences
_ROWS_AT_ONCE = 30_000
_MOVED = "a file has sentences in another order than the rest, or twice, before this line"

# Gives a file's bytes between two places.
ReadRange = Callable[[int, int], bytes]


class OutOfStep(Exception):
    """The files cannot be cut into blocks as they stream past."""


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


@dataclass(frozen=True)
class Outline:
    """A window's sentences as text, which is all that cutting it needs."""

    window: Window
    longer: "Outline | None" = None  # of a window that starts with this one's sentences
    twin: "Outline | None" = None  # of another file's window with the same tokens and sentences

    @property
    def places(self) -> Places:
        return Places(self.window.byte, self.window.line, self.window.word)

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


# Finding a break that all files share.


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
    return cut if _have_same_sentences(parts) else None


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


def _have_same_sentences(outlines: Sequence[Outline]) -> bool:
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


# From matched sentences to plans.


def plans_for(
    outlines: Sequence[Outline], rule: KeepRule, words: int
) -> tuple[list[Plan], Arrangement | None]:
    """Plan the blocks of windows that end at a shared break. Also return how they were matched."""
    places, ended = [x.places for x in outlines], [x.window.is_last for x in outlines]
    unfinished = [each for each in outlines if len(each.window) or not each.window.is_last]
    n_needed = len(outlines) if rule.given else len(outlines) // 2 + 1
    if len(unfinished) >= n_needed and _have_same_sentences(unfinished):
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
    if _have_same_sentences(outlines):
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


class ForwardReader:
    """Reads ranges of a file that ascend, holding little more than the one asked for."""

    def __init__(self, source: Source) -> None:
        self._name, self._chunks = source.file, source.chunks()
        self._chunk, self._start = b"", 0

    def __call__(self, start: int, stop: int) -> bytes:
        parts = []
        while True:
            parts.append(memoryview(self._chunk)[max(start - self._start, 0) : stop - self._start])
            if stop <= self._start + len(self._chunk):
                return b"".join(parts)
            self._start += len(self._chunk)
            if not (chunk := next(self._chunks, b"")):
                raise changed_while_read(self._name)
            self._chunk = chunk

    def finish(self) -> None:
        """Read to the end, where the source checks that its length has not changed."""
        for _ in self._chunks:
            pass
