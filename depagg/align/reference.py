"""The text that several files hold, by vote where they differ, and each file's place in it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depagg.aggregators.kinship import copy_discount
from depagg.align.placement import Gap, Placement, place
from depagg.align.text import Text, excerpt  # noqa: F401 TRANSITION: excerpt
from depagg.arrays import Bools, Floats, Hashes, on_grid
from depagg.conll.table import Table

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


def voted_text(texts: Sequence[Text], weights: Floats) -> tuple[Text, list[Placement], Bools]:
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
