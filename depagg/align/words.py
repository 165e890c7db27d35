"""Carry each file's words and arcs over to the merged words."""

import re
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.align.text import normal_form
from depagg.arrays import Bools, Floats, Hashes, Ints, combine, lookup, occurrence, offsets
from depagg.conll.parse import FORM, NO_HEAD, ROOT
from depagg.conll.spans import Spans

# Hebrew treebanks spell out words that a token only implies: `_של_`, and the article `ה_`.
_UNWRITTEN = re.compile(r"_[^\W\d_]+_|\u05d4_")


class Alignment(NamedTuple):
    """What each file says about each of the N merged words."""

    panel: Panel
    segmentation: Segmentation
    same: Ints  # (files, N) the panel word that is this word, or -1
    head: Ints  # (files, N) a merged word, ROOT or NO_HEAD
    arc: Ints  # (files, N) the panel word that the arc comes from
    unplaced: list[Ints]  # for each file, its words that no merged word stands for
    exact: Bools  # (files, N) the arc joins two words that the file itself has


def align_words(panel: Panel, segmentation: Segmentation) -> Alignment:
    """Map each file's words, and their heads, to the merged words."""
    shape = len(panel.parses), segmentation.n_words
    same, head, arc = np.full(shape, -1), np.full(shape, NO_HEAD), np.full(shape, -1)
    forms = segmentation.forms
    exact = np.zeros(shape, dtype=bool)
    unplaced: list[Ints] = []
    for file, parse in enumerate(panel.parses):
        shift = panel.word_bounds[file]
        if _has_merged_words(panel, file, segmentation):
            same[file] = arc[file] = np.arange(shift, shift + parse.n_words)
            head[file], exact[file] = parse.head, parse.head != NO_HEAD
            arc[file, ~exact[file]] = -1
            if not np.array_equal(parse.sentences, segmentation.sentences):
                _keep_within_sentences(head[file], segmentation)
            unplaced.append(np.zeros(0, dtype=np.int64))
            continue
        merged, is_same = _merged_words(panel, file, segmentation, forms)
        same[file, merged[is_same]] = is_same + shift
        # ROOT and NO_HEAD index from the end, and so stay themselves.
        target = np.append(np.where(merged < 0, NO_HEAD, merged), [NO_HEAD, ROOT])[parse.head]
        usable = (merged >= 0) & (target != merged) & (target != NO_HEAD)
        # A word's own arc is written last, over those of other pieces of it.
        for words in np.flatnonzero(usable), is_same[usable[is_same]]:
            head[file, merged[words]], arc[file, merged[words]] = target[words], words + shift
        is_kept = np.zeros(parse.n_words + 2, dtype=bool)
        is_kept[is_same] = is_kept[ROOT] = True
        exact[file, merged[is_same]] = usable[is_same] & is_kept[parse.head[is_same]]
        _keep_within_sentences(head[file], segmentation)
        unplaced.append(np.flatnonzero(merged < 0))
    return Alignment(panel, segmentation, same, head, arc, unplaced, exact)


def _has_merged_words(panel: Panel, file: int, segmentation: Segmentation) -> bool:
    """Whether a file's tokens are the merged ones, each one word, so that nothing needs mapping."""
    parse, same_token = panel.parses[file], segmentation.same_token[file]
    return parse.n_words == parse.n_tokens == len(same_token) == segmentation.n_words and bool(
        same_token.min(initial=0) >= 0
    )


def _keep_within_sentences(head: Ints, segmentation: Segmentation) -> None:
    """Set to NO_HEAD, in place, each head that lies in another merged sentence."""
    sentence = segmentation.word_sentence
    leaving = np.flatnonzero((head >= 0) & (sentence[np.maximum(head, 0)] != sentence))
    head[leaving] = NO_HEAD


def _merged_words(
    panel: Panel, file: int, segmentation: Segmentation, forms: Spans
) -> tuple[Ints, Ints]:
    """Return the merged word that each of a file's words falls in, and the words that equal theirs.

    Words of identical one-word tokens pair at once. The rest (`left` in the file, `free` in the
    merge) pair by form within overlapping tokens, then in order, and last by position.
    """
    parse, placement = panel.parses[file], panel.reference.placements[file]
    merged = np.full(parse.n_words, -1)
    same_token = segmentation.same_token[file]
    size = segmentation.token_size
    plain = np.flatnonzero((same_token >= 0) & (size == 1) & (panel.token_size[same_token] == 1))
    merged[panel.token_words[same_token[plain]] - panel.word_bounds[file]] = segmentation.tokens[
        plain
    ]
    left = np.flatnonzero((merged < 0) & (placement.start >= 0)[parse.word_token])
    is_free = np.ones(segmentation.n_words, dtype=bool)
    is_free[segmentation.tokens[plain]] = False
    free = np.flatnonzero(is_free)
    if not len(left) or not len(free):
        return merged, np.flatnonzero(merged >= 0)

    left_token, free_token = parse.word_token[left], segmentation.word_token[free]
    left_span = placement.start[left_token], placement.end[left_token]
    free_span = segmentation.start[free_token], segmentation.end[free_token]
    left_region, free_region = _regions(left_span, free_span)
    left_forms, free_forms = parse.columns[FORM][left], forms[free]
    spellings, which = Spans.chain([left_forms, free_forms]).distinct()
    form = Spans.of(normal_form(spelling).encode() for spelling in spellings).hashes[which]
    match = _pair_equal(
        combine(left_region, form[: len(left)]), combine(free_region, form[len(left) :])
    )
    is_written = np.array([not _UNWRITTEN.fullmatch(spelling) for spelling in spellings])[which]
    if not is_written.all():
        _pair_leftovers(match, left_region, free_region, is_written)
    _pair_leftovers(match, left_region, free_region, np.ones_like(is_written))
    merged[left[match >= 0]] = free[match[match >= 0]]
    is_same = np.flatnonzero(merged >= 0)

    # What remains is cut differently: each such word goes to the merged word at its middle.
    left_end = _ends_within_tokens(left_span, left_forms)
    free_end = _ends_within_tokens(free_span, free_forms)
    middle = (left_end + np.maximum(np.append(0, left_end[:-1]), left_span[0])) / 2
    nearest = np.minimum(np.searchsorted(free_end, middle), len(free) - 1)
    inside = (match < 0) & (free_region[nearest] == left_region)
    merged[left[inside]] = free[nearest[inside]]
    return merged, is_same


def _regions(left: tuple[Ints, Ints], free: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """Number the groups of overlapping spans. Return each span's group, for both lists."""
    start, end = np.concatenate([left[0], free[0]]), np.concatenate([left[1], free[1]])
    order = np.argsort(start, kind="stable")
    reached = np.append(-1, np.maximum.accumulate(end[order])[:-1])
    region = np.empty(len(start), dtype=np.int64)
    region[order] = np.cumsum(start[order] >= reached)
    return region[: len(left[0])], region[len(left[0]) :]


def _pair_equal(left: Hashes, free: Hashes) -> Ints:
    """Return each key's match in `free`, or -1. Equal keys pair in order."""
    left, free = combine(left, occurrence(left)), combine(free, occurrence(free))
    order = np.argsort(free)
    return np.append(order, -1)[lookup(free[order], left)]


def _pair_leftovers(match: Ints, left_region: Ints, free_region: Ints, counted: Bools) -> None:
    """Add to `match` the unpaired words, in order, of regions with as many on each side.

    Only the `counted` words take part. The mask covers the file's words, then the merged ones.
    """
    left = np.flatnonzero((match < 0) & counted[: len(match)])
    free = np.setdiff1d(np.flatnonzero(counted[len(match) :]), match)
    n_regions = max(left_region[-1], free_region[-1]) + 1
    left_count = np.bincount(left_region[left], minlength=n_regions)
    even = left_count == np.bincount(free_region[free], minlength=n_regions)
    match[left[even[left_region[left]]]] = free[even[free_region[free]]]


def _ends_within_tokens(span: tuple[Ints, Ints], forms: Spans) -> Floats:
    """Return where each word ends, if a token's words share its span by their forms' lengths."""
    start, end = span
    first = np.flatnonzero(np.append(True, start[1:] != start[:-1]))
    count = np.diff(first, append=len(start))
    reach = offsets(np.maximum(forms.length, 1))
    before, total = np.repeat(reach[first], count), np.repeat(reach[first + count], count)
    ends: Floats = start + (end - start) * (reach[1:] - before) / (total - before)
    return ends
