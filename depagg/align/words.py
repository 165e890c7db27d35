"""Carry each file's words and arcs over to the merged words."""

import re
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.align.text import normal_form
from depagg.arrays import Bools, Floats, Hashes, Ints, combine, lookup, occurrence, offsets, take_or
from depagg.conll.column import FORM, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT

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


class _FileAlignment(NamedTuple):
    """One file's row of an `Alignment`, with the file's own numbers for its words."""

    same: Ints
    head: Ints
    arc: Ints
    exact: Bools
    unplaced: Ints


def align_words(panel: Panel, segmentation: Segmentation) -> Alignment:
    """Map each file's words, and their heads, to the merged words."""
    shape = len(panel.parses), segmentation.n_words
    same, head, arc = (np.empty(shape, dtype=np.int64) for _ in range(3))
    exact = np.empty(shape, dtype=bool)
    unplaced = []
    for file, parse in enumerate(panel.parses):
        is_alike = _has_merged_words(panel, file, segmentation)
        row = _unchanged(parse) if is_alike else _mapped(panel, file, segmentation)
        same[file] = np.where(row.same < 0, -1, row.same + panel.word_bounds[file])
        arc[file] = np.where(row.arc < 0, -1, row.arc + panel.word_bounds[file])
        head[file], exact[file] = row.head, row.exact
        if not (is_alike and np.array_equal(parse.sentences, segmentation.sentences)):
            _keep_within_sentences(head[file], segmentation)
        unplaced.append(row.unplaced)
    return Alignment(panel, segmentation, same, head, arc, unplaced, exact)


def _has_merged_words(panel: Panel, file: int, segmentation: Segmentation) -> bool:
    """Whether a file's tokens are the merged ones, each one word, so that nothing needs mapping."""
    parse, same_token = panel.parses[file], segmentation.same_token[file]
    has_as_many = parse.n_words == parse.n_tokens == len(same_token) == segmentation.n_words
    return has_as_many and bool((same_token >= 0).all())


def _unchanged(parse: Table) -> _FileAlignment:
    words, has_arc = np.arange(parse.n_words), parse.head != NO_HEAD
    return _FileAlignment(words, parse.head, np.where(has_arc, words, -1), has_arc, words[:0])


def _mapped(panel: Panel, file: int, segmentation: Segmentation) -> _FileAlignment:
    """Carry over the arcs of a file whose words differ from the merged ones."""
    own_head, n_words = panel.parses[file].head, segmentation.n_words
    merged, is_same = _merged_words(panel, file, segmentation)
    has_word_as_head = own_head >= 0
    new_head = own_head.copy()
    new_head[has_word_as_head] = np.where(merged < 0, NO_HEAD, merged)[own_head[has_word_as_head]]
    is_head_same = own_head == ROOT
    is_head_same[has_word_as_head] = is_same[own_head[has_word_as_head]]
    # An arc between two pieces of one merged word says nothing.
    is_usable = (merged >= 0) & (new_head != merged) & (new_head != NO_HEAD)

    same, head, arc = np.full(n_words, -1), np.full(n_words, NO_HEAD), np.full(n_words, -1)
    exact = np.zeros(n_words, dtype=bool)
    same[merged[is_same]] = np.flatnonzero(is_same)
    # A word's own arc is written last, over those of other pieces of it.
    for words in np.flatnonzero(is_usable & ~is_same), np.flatnonzero(is_usable & is_same):
        head[merged[words]], arc[merged[words]] = new_head[words], words
    exact[merged[is_usable & is_same & is_head_same]] = True
    return _FileAlignment(same, head, arc, exact, np.flatnonzero(merged < 0))


def _keep_within_sentences(head: Ints, segmentation: Segmentation) -> None:
    """Set to NO_HEAD, in place, each head that lies in another merged sentence."""
    sentence = segmentation.word_sentence
    head[(head >= 0) & (sentence[np.maximum(head, 0)] != sentence)] = NO_HEAD


def _merged_words(panel: Panel, file: int, segmentation: Segmentation) -> tuple[Ints, Bools]:
    """Return the merged word that each of a file's words falls in, or -1, and whether it is that.

    Words of identical one-word tokens pair at once. The rest (`left` in the file, `free` in the
    merge) pair by form within overlapping tokens, then in order, and last by position.
    """
    parse, placement = panel.parses[file], panel.reference.placements[file]
    same_token = segmentation.same_token[file]
    plain = np.flatnonzero((same_token >= 0) & (segmentation.token_size == 1))
    plain = plain[panel.token_size[same_token[plain]] == 1]
    own_words = panel.token_words[same_token[plain]] - panel.word_bounds[file]
    merged = np.full(parse.n_words, -1)
    merged[own_words] = segmentation.tokens[plain]
    is_free = np.ones(segmentation.n_words, dtype=bool)
    is_free[segmentation.tokens[plain]] = False
    left = np.flatnonzero((merged < 0) & (placement.start >= 0)[parse.word_token])
    free = np.flatnonzero(is_free)
    if not len(left) or not len(free):
        return merged, merged >= 0

    left_token, free_token = parse.word_token[left], segmentation.word_token[free]
    left_span = placement.start[left_token], placement.end[left_token]
    free_span = segmentation.start[free_token], segmentation.end[free_token]
    left_region, free_region = _regions(left_span, free_span)
    left_forms, free_forms = parse.columns[FORM][left].compact(), segmentation.forms[free].compact()
    match = _pair_within_regions(left_region, free_region, Column.chain([left_forms, free_forms]))
    merged[left[match >= 0]] = free[match[match >= 0]]
    is_same = merged >= 0

    # What remains is cut differently: each such word goes to the merged word at its middle.
    left_end = _ends_within_tokens(left_span, left_forms)
    left_start = np.maximum(np.append(0, left_end[:-1]), left_span[0])
    free_end = _ends_within_tokens(free_span, free_forms)
    nearest = np.minimum(np.searchsorted(free_end, (left_start + left_end) / 2), len(free) - 1)
    inside = (match < 0) & (free_region[nearest] == left_region)
    merged[left[inside]] = free[nearest[inside]]
    return merged, is_same


def _pair_within_regions(left_region: Ints, free_region: Ints, forms: Column) -> Ints:
    """Return the free word that each left word is, or -1. `forms` has the left, then the free."""
    keys = combine(np.append(left_region, free_region), forms.map(normal_form).codes)
    match = _pair_equal(keys[: len(left_region)], keys[len(left_region) :])
    is_written = ~forms.array(lambda form: bool(_UNWRITTEN.fullmatch(form)))
    if not is_written.all():
        _pair_leftovers(match, left_region, free_region, is_written)
    _pair_leftovers(match, left_region, free_region, np.ones_like(is_written))
    return match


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
    return take_or(order, lookup(free[order], left), -1)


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


def _ends_within_tokens(span: tuple[Ints, Ints], forms: Column) -> Floats:
    """Return where each word ends, if a token's words share its span by their forms' lengths."""
    start, end = span
    first = np.flatnonzero(np.append(True, start[1:] != start[:-1]))
    count = np.diff(first, append=len(start))
    reach = offsets(forms.array(lambda form: len(form.encode()), np.int64))
    before, total = np.repeat(reach[first], count), np.repeat(reach[first + count], count)
    ends: Floats = start + (end - start) * (reach[1:] - before) / (total - before)
    return ends
