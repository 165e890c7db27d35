"""Merge MISC key by key, and tell which tokens have no space after them."""

from dataclasses import dataclass

import numpy as np

from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, lookup, offsets, owners, run_starts
from depagg.columns.entries import keys_used, vote_entries
from depagg.conll.entries import Entries, key_spans, split_entries
from depagg.conll.parse import MISC
from depagg.conll.spans import Spans, hash_of

_NO_SPACE = b"SpaceAfter=No"


@dataclass(frozen=True)
class Misc:
    tokens: Spans  # (T,) for range lines
    words: Spans  # (N,)
    no_space_after: Bools  # (T,) no space follows the token


@dataclass(frozen=True)
class _Items:
    """The entries of many MISC fields."""

    entries: Entries
    field: Ints
    keys: list[str]

    @property
    def no_space(self) -> Bools:
        marked: Bools = self.entries.text.hashes == hash_of(_NO_SPACE)
        return marked


def merge_misc(alignment: Alignment, weights: Floats, without: frozenset[str]) -> Misc:
    """Each key is voted on by the files that use it. Keys in `without` are left out."""
    panel, segmentation = alignment.panel, alignment.segmentation
    voting = np.array([parse.dialect.is_conllu for parse in panel.parses])
    fields = panel.token_column(MISC)
    if panel.has_given:
        weights = np.append(weights, 1.0)
        # A given file's own spacing is the one that fits its `# text`.
        voting[-1] &= panel.files_with(~fields.blank, panel.token_bounds)[-1]
        voting[:-1] &= ~voting[-1]
    items = _items(fields, panel.token_file, voting)
    spaced = _ends_paragraph(alignment, items)
    tokens, no_space_after = _vote(
        items, len(fields), segmentation.same_token, weights, without, spaced
    )
    inferred = np.flatnonzero(_unspaced_by_others(alignment, items, weights) & ~spaced)
    if len(inferred):
        no_space_after[inferred] = True
        added = with_entry(tokens[inferred], Spans.repeated(_NO_SPACE, len(inferred)))
        tokens = tokens.replaced(inferred, added)

    words = tokens[segmentation.word_token]
    inner = np.flatnonzero((segmentation.token_size > 1)[segmentation.word_token])
    if len(inner):
        fields, file = panel.column(MISC), owners(panel.word_bounds)
        items = _items(fields, file, voting)
        same, spaced = alignment.same[:, inner], np.ones(len(inner), bool)
        voted, _ = _vote(items, len(fields), same, weights, without, spaced)
        words = words.replaced(inner, voted)
    return Misc(tokens, words, no_space_after)


def with_entry(fields: Spans, entry: Spans) -> Spans:
    """Add one entry to the end of each field."""
    bars = Spans.repeated(b"|", len(fields)).only(~fields.blank)
    parts = Spans.zip([fields.only(~fields.blank), bars, entry])
    return parts.grouped(3 * np.arange(len(fields) + 1))


def _items(fields: Spans, file: Ints, voting: Bools) -> _Items:
    text, field = split_entries(fields.only(voting[file]))
    keys, key = key_spans(text).distinct()
    index = np.arange(len(field))
    position = index - np.maximum.accumulate(np.where(run_starts(field), index, 0))
    return _Items(Entries(text, key, file[field], position), field, keys)


def _vote(
    items: _Items,
    n_fields: int,
    same_token: Ints,
    weights: Floats,
    without: frozenset[str],
    spaced: Bools,
) -> tuple[Spans, Bools]:
    """The merged fields, and which say SpaceAfter=No. Those marked `spaced` may not."""
    entries, n_merged = items.entries, same_token.shape[1]
    merged = np.full(n_fields + 1, -1)
    merged[same_token] = np.arange(n_merged)
    wanted = np.array([key not in without for key in items.keys], dtype=bool)
    group = np.where(wanted[entries.key], merged[items.field], -1)
    group[items.no_space & spaced[group]] = -1
    used = keys_used(entries, len(same_token), len(items.keys))
    won, _ = vote_entries(entries, group, same_token >= 0, used, weights)
    text, group = entries.text[won], group[won]
    no_space_after = np.zeros(n_merged, dtype=bool)
    no_space_after[group[text.hashes == hash_of(_NO_SPACE)]] = True
    bars = Spans.repeated(b"|", len(won)).only(~run_starts(group))
    bounds = offsets(np.bincount(group, minlength=n_merged))
    return Spans.zip([bars, text]).grouped(2 * bounds), no_space_after


def _ends_paragraph(alignment: Alignment, items: _Items) -> Bools:
    """Mark the tokens that some file follows with a space and a new paragraph or document.

    SpaceAfter=No is invalid there.
    """
    panel, segmentation = alignment.panel, alignment.segmentation
    ends = np.zeros(len(segmentation.end), dtype=bool)
    if not panel.has_given:
        marks = np.flatnonzero(panel.comments.with_key("newdoc", "newpar"))
        after = lookup(segmentation.start, panel.comments.start[marks])
        token, file = after[after > 0] - 1, panel.comments.entries.file[marks[after > 0]]
        unspaced = np.isin(segmentation.same_token[file, token], items.field[items.no_space])
        ends[token[~unspaced]] = True
    return ends


def _unspaced_by_others(alignment: Alignment, items: _Items, weights: Floats) -> Bools:
    """Where no file that writes SpaceAfter has the token, infer it from those files' tokens."""
    panel, segmentation = alignment.panel, alignment.segmentation
    token_unspaced = np.zeros(panel.token_bounds[-1], dtype=bool)
    token_unspaced[items.field[items.no_space]] = True
    knows = panel.files_with(token_unspaced, panel.token_bounds)
    unknown = np.flatnonzero(~(segmentation.same_token[knows] >= 0).any(axis=0))
    margin = np.zeros(len(segmentation.end))
    for file in np.flatnonzero(knows).tolist():
        votes = _votes_on_spacing(panel, file, token_unspaced, segmentation.end[unknown])
        margin[unknown] += weights[file] * votes
    return margin > 0


def _votes_on_spacing(panel: Panel, file: int, token_unspaced: Bools, end: Ints) -> Ints:
    """1 where a file has no space at these places, -1 where it has one, 0 where it is silent."""
    tokens = np.arange(*panel.token_bounds[file : file + 2])
    tokens = tokens[panel.exact[tokens]]
    if not len(tokens):
        return np.zeros_like(end)
    token = tokens[np.minimum(np.searchsorted(panel.end[tokens], end), len(tokens) - 1)]
    covers = (panel.start[token] < end) & (end <= panel.end[token])
    return np.where(covers, np.where((end < panel.end[token]) | token_unspaced[token], 1, -1), 0)
