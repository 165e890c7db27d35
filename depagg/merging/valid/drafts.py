"""Versions of sentences, as rows of numbers that are cheap to copy, change and check."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints, offsets, owners, ranges
from depagg.conll.parse import ROOT
from depagg.ud.rules import Analysis, Faults, find_faults

# A word's cells. WORD is its number in the block, and STEP the way to its head, 0 for the root.
# ARC_COST is what its new arc cost. WAIVED has a bit for each rule that it is left to break.
WORD, STEP, RELATION_OF, TAG_OF, EXTERNAL_TAG, TRAITS, FIXED, ARC_COST, WAIVED = range(9)
# The bits of FIXED: what may not change, because a person gave it or it has changed once.
HEAD_FIXED, LABEL_FIXED, TAG_FIXED, FEATS_FIXED = 1, 2, 4, 8


class Moves(NamedTuple):
    """M changes, each to two rows of some drafts. Most change one, and have it twice."""

    at: Ints  # (M, 2)
    rows: Ints  # (M, 2, cells)
    cost: Ints  # (M,) the log-probability lost, in thousandths

    @classmethod
    def single(cls, at: Ints, rows: Ints, cost: Ints) -> "Moves":
        return cls(np.stack([at, at], axis=1), np.stack([rows, rows], axis=1), cost)

    @classmethod
    def chain(cls, *parts: "Moves") -> "Moves":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    def only(self, which: Ints | Bools) -> "Moves":
        return Moves(self.at[which], self.rows[which], self.cost[which])


@dataclass(frozen=True)
class Drafts:
    """D sentences, of which several may be versions of one."""

    rows: Ints  # (words, cells)
    bounds: Ints  # (D + 1,)

    @classmethod
    def of(cls, analysis: Analysis, fixed: Ints) -> "Drafts":
        word, zero = np.arange(len(fixed)), np.zeros_like(fixed)
        step = np.where(analysis.head == ROOT, 0, analysis.head - word)
        described = analysis.relation, analysis.tag, analysis.external_tag, analysis.traits
        rows = np.stack([word, step, *described, fixed, zero, zero], axis=1, dtype=np.int32)
        return cls(rows, analysis.sentences)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def size(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def draft(self) -> Ints:
        """The draft that each row is in."""
        return owners(self.bounds)

    @cached_property
    def head(self) -> Ints:
        step = self.rows[:, STEP]
        return np.where(step == 0, ROOT, np.arange(len(step)) + step)

    @cached_property
    def faults(self) -> Faults:
        """Those that are not waived."""
        described = np.ascontiguousarray(self.rows[:, RELATION_OF : TRAITS + 1].T)
        faults = find_faults(Analysis(self.bounds, self.head, *described))
        counted = self.rows[faults.word, WAIVED] >> faults.rule & 1 == 0
        return Faults(*(each[counted] for each in faults))

    @cached_property
    def n_faults(self) -> Ints:
        """(D,)"""
        return np.bincount(self.draft[self.faults.word], minlength=len(self))

    def rows_of(self, drafts: Ints) -> Ints:
        return ranges(self.bounds[drafts], self.size[drafts])

    def copies(self, drafts: Ints) -> "Drafts":
        return Drafts(self.rows.take(self.rows_of(drafts), axis=0), offsets(self.size[drafts]))

    def after(self, moves: Moves) -> "Drafts":
        """A new draft for each move."""
        parent = self.draft[moves.at[:, 0]]
        moved = self.copies(parent)
        moved.rows[moves.at + (moved.bounds[:-1] - self.bounds[parent])[:, None]] = moves.rows
        return moved

    def replaced(self, drafts: Ints, others: "Drafts") -> "Drafts":
        """These drafts, with `others` in the places of some."""
        rows = self.rows.copy()
        rows[self.rows_of(drafts)] = others.rows
        return Drafts(rows, self.bounds)
