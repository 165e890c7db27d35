"""Merge MISC key by key, and tell which tokens have no space after them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, offsets, owners, run_starts
from depagg.columns.entries import keys_used, vote_entries
from depagg.columns.spacing import (
    ends_paragraph,
    inferred_spacing,
    spacing_in_given_text,
    voted_spacing,
)
from depagg.conll.entries import NO_SPACE, Entries, key_spans, split_entries
from depagg.conll.parse import MISC
from depagg.conll.spans import Spans, hash_of


class Misc(NamedTuple):
    tokens: Spans  # (T,) for range lines
    words: Spans  # (N,)
    no_space_after: Bools  # (T,) no space follows the token


class _Items(NamedTuple):
    """The entries of many MISC fields."""

    entries: Entries
    field: Ints
    keys: list[str]

    @property
    def no_space(self) -> Bools:
        marked: Bools = self.entries.text.hashes == hash_of(NO_SPACE)
        return marked


def merge_misc(alignment: Alignment, weights: Floats, without: frozenset[str]) -> Misc:
    """Return the merged MISC. Each key not in `without` is voted on by the files that use it."""
    panel, segmentation = alignment.panel, alignment.segmentation
    voting = np.array([parse.dialect.is_conllu for parse in panel.parses])
    if panel.has_given:
        weights = np.append(weights, 1.0)
        voting[-1] &= MISC in panel.parses[-1].facts.filled
        voting[:-1] &= ~voting[-1]
    known = [
        parse.facts.misc_keys if votes else frozenset()
        for parse, votes in zip(panel.parses, voting, strict=True)
    ]
    fields = panel.token_column(MISC)
    fields, same_token = fields.only(voting[panel.token_file]), segmentation.same_token
    # Most tokens have nothing in any file but perhaps SpaceAfter=No, and need no vote by key.
    unspaced = fields.equal(NO_SPACE)
    has_more = np.append(~(unspaced | fields.blank), False)
    by_key = np.flatnonzero(has_more[same_token].any(axis=0))
    has_more[same_token[:, by_key]] = True
    items = _items(fields.only(has_more[:-1]), panel.token_file)
    unspaced[items.field[items.no_space]] = True
    writes_spacing = np.array(["SpaceAfter" in keys for keys in known])
    # 1 where a token must say SpaceAfter=No, -1 where it must not, 0 where the vote decides.
    verdict = inferred_spacing(alignment, unspaced, writes_spacing, weights)
    if panel.has_given and not writes_spacing[-1]:
        in_text = spacing_in_given_text(alignment)
        verdict = np.where(in_text != 0, in_text, verdict)
    verdict[ends_paragraph(alignment, unspaced)] = -1
    no_space_after = voted_spacing(same_token, unspaced, writes_spacing, weights) & (verdict >= 0)
    tokens = Spans.repeated(NO_SPACE, len(verdict)).only(no_space_after)
    if len(by_key):
        same, spaced = same_token[:, by_key], verdict[by_key] < 0
        voted, marked = _vote(items, len(fields), same, known, weights, without, spaced)
        tokens, no_space_after[by_key] = tokens.replaced(by_key, voted), marked
    inferred = np.flatnonzero((verdict > 0) & ~no_space_after)
    if len(inferred):
        no_space_after[inferred] = True
        added = with_entry(tokens[inferred], Spans.repeated(NO_SPACE, len(inferred)))
        tokens = tokens.replaced(inferred, added)

    words = tokens[segmentation.word_token]
    inner = np.flatnonzero((segmentation.token_size > 1)[segmentation.word_token])
    if len(inner):
        fields, file = panel.column(MISC), owners(panel.word_bounds)
        items = _items(fields.only(voting[file]), file)
        same, spaced = alignment.same[:, inner], np.ones(len(inner), bool)
        voted, _ = _vote(items, len(fields), same, known, weights, without, spaced)
        words = words.replaced(inner, voted)
    return Misc(tokens, words, no_space_after)


def with_entry(fields: Spans, entry: Spans) -> Spans:
    """Add one entry to the end of each field."""
    bars = Spans.repeated(b"|", len(fields)).only(~fields.blank)
    parts = Spans.zip([fields.only(~fields.blank), bars, entry])
    return parts.grouped(3 * np.arange(len(fields) + 1))


def _items(fields: Spans, file: Ints) -> _Items:
    text, field = split_entries(fields)
    keys, key = key_spans(text).distinct()
    index = np.arange(len(field))
    position = index - np.maximum.accumulate(np.where(run_starts(field), index, 0))
    return _Items(Entries(text, key, file[field], position), field, keys)


def _vote(
    items: _Items,
    n_fields: int,
    same_token: Ints,
    known: Sequence[frozenset[str]],
    weights: Floats,
    without: frozenset[str],
    spaced: Bools,
) -> tuple[Spans, Bools]:
    """The merged fields, and which have SpaceAfter=No. Those marked `spaced` may not."""
    entries, n_merged = items.entries, same_token.shape[1]
    merged = np.full(n_fields + 1, -1)
    merged[same_token] = np.arange(n_merged)
    wanted = np.array([key not in without for key in items.keys], dtype=bool)
    group = np.where(wanted[entries.key], merged[items.field], -1)
    group[items.no_space & spaced[group]] = -1
    used = keys_used(entries, items.keys, known)
    won, _ = vote_entries(entries, group, same_token >= 0, used, weights)
    text, group = entries.text[won], group[won]
    no_space_after = np.zeros(n_merged, dtype=bool)
    no_space_after[group[text.hashes == hash_of(NO_SPACE)]] = True
    bars = Spans.repeated(b"|", len(won)).only(~run_starts(group))
    bounds = offsets(np.bincount(group, minlength=n_merged))
    return Spans.zip([bars, text]).grouped(2 * bounds), no_space_after
