"""Vote on the files' text, a *passage* at a time: a run of sentences that the same files have."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from depagg.align.placement import NOWHERE, Gap, Placement, place
from depagg.align.text import Text
from depagg.arrays import Bools, Floats, Hashes, Ints, offsets, on_grid
from depagg.conll.table import Table
from depagg.votes.counting import copy_discount

LEFT_OUT = -1
_AMENDING_ROUNDS = 3


@dataclass(frozen=True)
class Reference:
    """The voted text of a block, and where each file's tokens lie in it."""

    chars: str
    placements: list[Placement]
    kept: Bools  # (size,) false for characters that most files leave out

    @property
    def size(self) -> int:
        return len(self.chars)


class Layout(NamedTuple):
    """Each file's normal text as a series of runs: the length of each, and its passage."""

    sizes: list[Ints]
    passages: list[Ints]  # ascending, but for LEFT_OUT

    @classmethod
    def of(cls, sizes: Sequence[Ints], passages: Sequence[Ints]) -> "Layout":
        return cls(*([runs.astype(np.int32) for runs in each] for each in (sizes, passages)))

    @classmethod
    def plain(cls, sizes: Sequence[int]) -> "Layout":
        """Return the layout of a single passage, in files with so many characters."""
        return cls.of([np.array([size]) for size in sizes], [np.zeros(1, int)] * len(sizes))

    @classmethod
    def joined(cls, parts: Sequence["Layout"]) -> "Layout":
        """Concatenate layouts, renumbering their passages."""
        shifts = offsets(np.array([part.n_passages for part in parts]))
        shifted = [
            [np.where(runs == LEFT_OUT, runs, runs + shift) for runs in part.passages]
            for part, shift in zip(parts, shifts, strict=False)
        ]
        sizes = zip(*(part.sizes for part in parts), strict=True)
        passages = zip(*shifted, strict=True)
        return cls.of(list(map(np.concatenate, sizes)), list(map(np.concatenate, passages)))

    @property
    def n_passages(self) -> int:
        return max(int(runs.max(initial=0)) for runs in self.passages) + 1

    def of_files(self, files: Sequence[int | None]) -> "Layout":
        """Return the layout of these files, in this order. None stands for one with no text."""
        empty = np.zeros(0, dtype=np.int32)
        sizes, passages = (
            [empty if file is None else each[file] for file in files]
            for each in (self.sizes, self.passages)
        )
        return Layout(sizes, passages)


def common_text(
    texts: Sequence[Text], layout: Layout | None, parses: Sequence[Table], is_given: bool
) -> Reference:
    """Vote on the text of each passage, and place every file's tokens in the result.

    If the last file `is_given`, its text is taken instead. Without a layout, the files that have
    any text form one passage.
    """
    layout = layout or Layout.plain([len(text.chars) for text in texts])
    tokens = [_tokens_by_passage(text, layout, file) for file, text in enumerate(texts)]
    builders = [_PlacementBuilder(text) for text in texts]
    chars, dropped = [], []
    size = n_tokens = 0
    weights = cache(partial(copy_discounts, parses))
    for passage in range(layout.n_passages):
        spans = {file: each[passage] for file, each in enumerate(tokens) if passage in each}
        if not spans or (is_given and len(texts) - 1 not in spans):
            continue
        wordings = {texts[file].between(*span) for file, span in spans.items()}
        if len(wordings) == 1:
            wording, n_new = wordings.pop(), max(stop - first for first, stop in spans.values())
            for file, span in spans.items():
                builders[file].add_unchanged(*span, size, n_tokens, n_new)
        else:
            parts = [texts[file].part(*span) for file, span in spans.items()]
            text, placements, kept = _agreed(parts, None if is_given else weights()[[*spans]])
            for (file, (first, _)), placement in zip(spans.items(), placements, strict=True):
                builders[file].add(first, placement, size, n_tokens, text.n_tokens)
            wording, n_new = text.chars, text.n_tokens
            dropped.append(size + np.flatnonzero(~kept))
        chars.append(wording)
        size, n_tokens = size + len(wording), n_tokens + n_new
    is_kept = np.ones(size, dtype=bool)
    for places in dropped:
        is_kept[places] = False
    return Reference("".join(chars), [each.finish(n_tokens) for each in builders], is_kept)


def _agreed(parts: Sequence[Text], weights: Floats | None) -> tuple[Text, list[Placement], Bools]:
    """Return what `_voted_text` does or, without weights, the same for the last part's text."""
    if weights is not None:
        return _voted_text(parts, weights)
    given = parts[-1]
    return given, [place(given, part) for part in parts], np.ones(len(given.chars), dtype=bool)


def _tokens_by_passage(text: Text, layout: Layout, file: int) -> dict[int, tuple[int, int]]:
    """Map each passage to the file's range of tokens in it. A token goes where its middle is."""
    doubled_middles = text.bounds[:-1] + text.bounds[1:]
    edges = np.searchsorted(doubled_middles, 2 * offsets(layout.sizes[file])).tolist()
    runs = zip(layout.passages[file].tolist(), edges, edges[1:], strict=False)
    return {passage: (first, stop) for passage, first, stop in runs if first < stop}


class _PlacementBuilder:
    """Builds one file's `Placement`, passage by passage."""

    def __init__(self, text: Text) -> None:
        self._bounds = text.bounds
        self._start, self._end = np.full((2, text.n_tokens), NOWHERE)
        self._exact = np.zeros(text.n_tokens, dtype=bool)
        self._gaps: list[Gap] = []
        self._reached = self._file_reached = 0

    def add_unchanged(self, first: int, stop: int, char: int, token: int, n_tokens: int) -> None:
        """Place the tokens `first:stop` letter for letter on the passage at `char` and `token`."""
        bounds = self._bounds[first : stop + 1] + (char - self._bounds[first])
        self._start[first:stop], self._end[first:stop] = bounds[:-1], bounds[1:]
        self._exact[first:stop] = True
        self._skip_to(token, first)
        self._reached, self._file_reached = token + n_tokens, stop

    def add(self, first: int, placement: Placement, char: int, token: int, n_tokens: int) -> None:
        """Add a placement within the passage at `char` and `token`, of the tokens from `first`."""
        tokens = slice(first, first + len(placement.start))
        shift = np.where(placement.start == NOWHERE, 0, char)
        self._start[tokens], self._end[tokens] = placement.start + shift, placement.end + shift
        self._exact[tokens] = placement.exact
        self._skip_to(token, first)
        self._gaps += [
            Gap(token + gap.first, token + gap.stop, first + gap.file_first, first + gap.file_stop)
            for gap in placement.gaps
        ]
        self._reached, self._file_reached = token + n_tokens, tokens.stop

    def finish(self, n_tokens: int) -> Placement:
        self._skip_to(n_tokens, len(self._exact))
        return Placement(self._start, self._end, self._exact, tuple(self._gaps))

    def _skip_to(self, token: int, file_token: int) -> None:
        """Record as gaps the tokens skipped on either side since the last passage."""
        if file_token > self._file_reached:
            self._gaps.append(Gap(self._reached, self._reached, self._file_reached, file_token))
        if token > self._reached:
            self._gaps.append(Gap(self._reached, token, file_token, file_token))


def _voted_text(texts: Sequence[Text], weights: Floats) -> tuple[Text, list[Placement], Bools]:
    """Vote on a passage. Return its text, each file's placement, and the characters to keep."""
    reference = texts[_most_typical(texts, weights)]
    placements = [place(reference, text) for text in texts]
    for _ in range(_AMENDING_ROUNDS):
        amended = _amended(reference, texts, placements, weights)
        if amended is None:
            break
        reference = amended
        placements = [place(reference, text) for text in texts]
    kept = _kept_tokens(reference, placements, weights)
    return reference, placements, np.repeat(kept, np.diff(reference.bounds))


def copy_discounts(parses: Sequence[Table]) -> Floats:
    """Copies share one vote, with just enough extra to break a tie."""
    contents = [(parse.head.tobytes(), parse.token_forms.hashes.tobytes()) for parse in parses]
    return on_grid(copy_discount(contents) + 1e-3)


def _most_typical(texts: Sequence[Text], weights: Floats) -> int:
    """Return the file whose text has the majority or, failing that, the best supported n-grams."""
    support: defaultdict[str, float] = defaultdict(float)
    for text, weight in zip(texts, weights, strict=True):
        support[text.chars] += weight
    half = weights.sum() / 2
    score = dict(support)
    if max(support.values()) <= half:
        grams = {chars: _gram_hashes(chars) for chars in sorted(support)}
        _, which = np.unique(np.concatenate(list(grams.values())), return_inverse=True)
        sizes = [len(hashes) for hashes in grams.values()]
        held = np.bincount(which, np.repeat([support[chars] for chars in grams], sizes))
        margins = np.split(held[which] - half, np.cumsum(sizes)[:-1])
        score = {chars: margin.sum() for chars, margin in zip(grams, margins, strict=True)}

    def merit(file: int) -> tuple[object, ...]:
        text = texts[file]
        size = len(text.chars)
        layout = text.bounds.tobytes(), text.opens_sentence.tobytes()
        return size > 0, score[text.chars], size, text.chars, layout

    return max(range(len(texts)), key=merit)


def _gram_hashes(chars: str, size: int = 12) -> Hashes:
    """Return the distinct hashes of a quarter of the character n-grams, sampled by hash."""
    codes = np.frombuffer(chars.encode("utf-32-le"), "<u4").astype(np.uint64)
    hashes = np.zeros(max(len(codes) - size + 1, 0), dtype=np.uint64)
    for at in range(size):
        hashes = hashes * np.uint64(1_000_003) + codes[at : at + len(hashes)]
    sampled: Hashes = np.unique(hashes[hashes % np.uint64(4) == 0])
    return sampled


def _amended(
    reference: Text,
    texts: Sequence[Text],
    placements: Sequence[Placement],
    weights: Floats,
) -> Text | None:
    """Return the reference with the majority's additions and rewordings, or None if it has none."""
    proposals: defaultdict[tuple[int, int], list[tuple[int, Gap]]] = defaultdict(list)
    for file, placement in enumerate(placements):
        for gap in placement.gaps:
            if gap.file_stop > gap.file_first:
                proposals[gap.first, gap.stop].append((file, gap))
    tokens: list[str] = []
    opens: list[bool] = []
    done = 0
    for (first, stop), proposers in sorted(proposals.items()):
        wording = [texts[file].between(gap.file_first, gap.file_stop) for file, gap in proposers]
        support: defaultdict[str, float] = defaultdict(float)
        for chars, (file, _) in zip(wording, proposers, strict=True):
            support[chars] += weights[file]
        half = weights.sum() / 2
        # An addition needs half of the files in any wording; a change needs most in one wording.
        wins = sum(support.values()) >= half if first == stop else max(support.values()) > half
        if not wins or first < done:
            continue
        *_, new_tokens, new_opens = max(
            (
                support[chars],
                len(chars),
                texts[file].tokens(gap.file_first, gap.file_stop),
                texts[file].opens_sentence[gap.file_first : gap.file_stop].tolist(),
            )
            for chars, (file, gap) in zip(wording, proposers, strict=True)
        )
        tokens += reference.tokens(done, first) + new_tokens
        opens += reference.opens_sentence[done:first].tolist() + new_opens
        done = stop
    if not tokens:
        return None
    tokens += reference.tokens(done, reference.n_tokens)
    return Text.of_tokens(tokens, np.array(opens + reference.opens_sentence[done:].tolist()))


def _kept_tokens(reference: Text, placements: Sequence[Placement], weights: Floats) -> Bools:
    """Mark the reference's tokens that at least half of the weight has."""
    margin = np.full(reference.n_tokens, weights.sum())
    for placement, weight in zip(placements, weights, strict=True):
        for gap in placement.gaps:
            if gap.file_first == gap.file_stop:
                margin[gap.first : gap.stop] -= 2 * weight
    return margin >= 0
