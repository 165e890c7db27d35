"""The text that several files hold, by vote where they differ, and each file's place in it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depagg.align.missing import with_missing_sentences
from depagg.align.placement import Gap, Placement, place
from depagg.align.text import Text, comparable_texts
from depagg.arrays import Bools, Floats, Hashes, on_grid
from depagg.conll.parse import Parse
from depagg.errors import DepaggError, printable, quote

# A file must share this much of its text, or of the reference if that is shorter.
_SAME_TEXT_SHARE = 0.5
_SAME_TEXT_SHARE_SKIPPING = 0.1
# This little text is too little to tell, at the ragged end of a later block.
_MIN_TOKENS_TO_JUDGE = 200
_AMENDING_ROUNDS = 3


@dataclass(frozen=True)
class Reference:
    chars: str
    placements: list[Placement]
    kept: Bools  # (size,) false for characters that most files leave out

    @property
    def size(self) -> int:
        return len(self.chars)


def common_text(
    parses: Sequence[Parse],
    texts: Sequence[Text],
    ended: Sequence[bool],
    is_first: bool,
) -> Reference:
    """Vote on the text. A file that has `ended` abstains past its end."""
    longest = max(texts, key=lambda text: len(text.chars))
    if all(text.chars == longest.chars for text in texts):
        return _whole(longest, [place(longest, text) for text in texts])
    weights = copy_discounts(parses)
    pivot = _most_typical(texts, weights)
    reference = texts[pivot]
    placements = [place(reference, text) for text in texts]
    for parse, placement in zip(parses, placements, strict=True):
        refuse_other_text(parses[pivot], parse, placement, is_first)
    for _ in range(_AMENDING_ROUNDS):
        amended = _amended(reference, texts, placements, ended, weights)
        if amended is None:
            break
        reference = amended
        placements = [place(reference, text) for text in texts]
    if completed := with_missing_sentences(reference, texts, placements, weights):
        reference = completed
        placements = [place(reference, text) for text in texts]
    kept = _kept_tokens(reference, placements, ended, weights)
    return Reference(reference.chars, placements, np.repeat(kept, np.diff(reference.bounds)))


def given_text(given: Parse, parses: Sequence[Parse], is_first: bool) -> Reference:
    """Place files in the text of `given`, whose own placement comes last."""
    texts = comparable_texts([*parses, given])
    placements = [place(texts[-1], text) for text in texts]
    for parse, placement in zip(parses, placements, strict=False):
        refuse_other_text(given, parse, placement, is_first)
    return _whole(texts[-1], placements)


def _whole(text: Text, placements: list[Placement]) -> Reference:
    return Reference(text.chars, placements, np.ones(len(text.chars), dtype=bool))


def refuse_other_text(reference: Parse, parse: Parse, placement: Placement, is_first: bool) -> None:
    shorter = min(reference.n_tokens, parse.n_tokens)
    if not placement.gaps or shorter < (1 if is_first else _MIN_TOKENS_TO_JUDGE):
        return
    differing = sum(gap.own_stop - gap.own_first for gap in placement.gaps)
    lacking = sum(gap.stop - gap.first for gap in placement.gaps)
    shared = max(1 - differing / parse.n_tokens, 1 - lacking / reference.n_tokens)
    if shared < (_SAME_TEXT_SHARE_SKIPPING if parse.dialect.skip_invalid else _SAME_TEXT_SHARE):
        gap = next((gap for gap in placement.gaps if gap.stop - gap.first > 2), placement.gaps[0])
        raise other_text_error(reference, parse, gap)


def other_text_error(reference: Parse, parse: Parse, gap: Gap) -> DepaggError:
    there = f"{printable(reference.name)}:{reference.line_of_token(gap.first)}"
    return DepaggError(
        f"this is another text: it reads {excerpt(parse, gap.own_first)} "
        f"where {there} reads {excerpt(reference, gap.first)}",
        "Give parses of the same text, or leave this file out.",
        parse.name,
        parse.line_of_token(gap.own_first),
    )


def excerpt(parse: Parse, token: int) -> str:
    return quote(" ".join(parse.token_forms[token : token + 8].strings()))


def copy_discounts(parses: Sequence[Parse]) -> Floats:
    """Copies share one vote, with just enough extra to break a tie."""
    contents = [(parse.head.tobytes(), parse.token_forms.hashes.tobytes()) for parse in parses]
    copies = Counter(contents)
    return on_grid(np.array([1 / copies[content] for content in contents]) + 1e-3)


def _most_typical(texts: Sequence[Text], weights: Floats) -> int:
    """The file with most of what most files have, and least of what they lack."""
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
    codes = np.frombuffer(chars.encode("utf-32-le"), "<u4").astype(np.uint64)
    hashes = np.zeros(max(len(codes) - size + 1, 0), dtype=np.uint64)
    for at in range(size):
        hashes = hashes * np.uint64(1_000_003) + codes[at : at + len(hashes)]
    sampled: Hashes = np.unique(hashes[hashes % np.uint64(4) == 0])
    return sampled


def _stops_at(reference: Text, placement: Placement, ended: bool) -> int:
    """The reference token at which a file has ended; past the end if none."""
    last = placement.gaps[-1] if placement.gaps else None
    if not ended:
        return reference.n_tokens + 1
    if last and last.stop == reference.n_tokens:
        return min(last.first + last.own_stop - last.own_first, last.stop)
    return reference.n_tokens


def _amended(
    reference: Text,
    texts: Sequence[Text],
    placements: Sequence[Placement],
    ended: Sequence[bool],
    weights: Floats,
) -> Text | None:
    """The reference with the additions and rewordings that most files have, if there are any."""
    proposals: defaultdict[tuple[int, int], list[tuple[int, Gap]]] = defaultdict(list)
    for file, placement in enumerate(placements):
        for gap in placement.gaps:
            if gap.own_stop > gap.own_first:
                proposals[gap.first, gap.stop].append((file, gap))
    stops = np.array([_stops_at(reference, *each) for each in zip(placements, ended, strict=True)])
    tokens: list[str] = []
    opens: list[bool] = []
    done = 0
    for (first, stop), proposers in sorted(proposals.items()):
        voters = stops > first
        voters[[file for file, _ in proposers]] = True
        wording = [texts[file].between(gap.own_first, gap.own_stop) for file, gap in proposers]
        support: defaultdict[str, float] = defaultdict(float)
        for chars, (file, _) in zip(wording, proposers, strict=True):
            support[chars] += weights[file]
        half = weights[voters].sum() / 2
        # An addition needs half of the files in any wording; a change needs most in one wording.
        wins = sum(support.values()) >= half if first == stop else max(support.values()) > half
        if not wins or first < done:
            continue
        *_, new_tokens, new_opens = max(
            (
                support[chars],
                len(chars),
                texts[file].tokens(gap.own_first, gap.own_stop),
                texts[file].opens_sentence[gap.own_first : gap.own_stop].tolist(),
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


def _kept_tokens(
    reference: Text, placements: Sequence[Placement], ended: Sequence[bool], weights: Floats
) -> Bools:
    margin = np.zeros(reference.n_tokens)
    for placement, has_ended, weight in zip(placements, ended, weights, strict=True):
        stop = _stops_at(reference, placement, has_ended)
        margin[:stop] += weight
        for gap in placement.gaps:
            if gap.own_first == gap.own_stop:
                margin[gap.first : min(gap.stop, stop)] -= 2 * weight
    return margin >= 0
