"""Mend without searching, where the search found no way or a sentence is too long for it.

Each step makes a word say less: `dep` fits any head and any tag but PUNCT, and takes any dependent.
"""

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.merging.valid.chances import TYPICAL_TAG
from depagg.merging.valid.drafts import (
    ARC_COST,
    EXTERNAL_TAG,
    FIXED,
    HEAD_FIXED,
    LABEL_FIXED,
    RELATION_OF,
    STEP,
    Drafts,
)
from depagg.merging.valid.moves import can_be_retagged, with_arc, with_tag
from depagg.ud.rules import Rule
from depagg.ud.rules.analysis import RELATION, TAG, relations_in
from depagg.ud.rules.tables import ALLOWED_CHILDREN

_COST = 3000
_IS_RESTRICTED = relations_in(frozenset(ALLOWED_CHILDREN))
# Rules that a vaguer relation on the fault's other word also mends.
_MENDED_BY_OTHER = [
    Rule.FUNCTION_WORD_DEPENDENT,
    Rule.SECOND_SUBJECT,
    Rule.SECOND_OBJECT,
    Rule.OBLIQUE_OF_NOMINAL,
    Rule.GOESWITH_TYPO,
]


def made_vague(drafts: Drafts) -> Drafts:
    """The drafts without any fault that a vaguer analysis can mend."""
    for step in _with_typical_tags, _with_punctuation_beside:
        drafts = step(drafts) if len(drafts.faults.word) else drafts
    while len(at := _culprits(drafts := _lifted(drafts))):
        rows = drafts.rows.copy()
        marks = at[rows[at, EXTERNAL_TAG] == TAG["PUNCT"]]
        rows[marks] = with_tag(rows[marks], TAG["SYM"])
        rows[at] = with_arc(rows[at], rows[at, STEP], RELATION["dep"], _COST)
        drafts = Drafts(rows, drafts.bounds)
    return drafts


def _with_typical_tags(drafts: Drafts) -> Drafts:
    (word, rule, _), rows = drafts.faults, drafts.rows.copy()
    at = word[(rule == Rule.TAG_AND_RELATION) | (rule == Rule.GOESWITH_ANNOTATION)]
    at = at[can_be_retagged(rows[at])]
    rows[at] = with_tag(rows[at], TYPICAL_TAG[rows[at, RELATION_OF]])
    rows[at, FIXED] = drafts.rows[at, FIXED]
    return Drafts(rows, drafts.bounds)


def _with_punctuation_beside(drafts: Drafts) -> Drafts:
    """Attach each mark that is out of place to the word before it, or else the one after."""
    (word, rule, _), rows = drafts.faults, drafts.rows.copy()
    at = word[(rule == Rule.CROSSING_PUNCTUATION) | (rule == Rule.FUNCTION_WORD_DEPENDENT)]
    is_mark = rows[:, RELATION_OF] == RELATION["punct"]
    at = at[is_mark[at] & (rows[at, FIXED] & HEAD_FIXED == 0) & ~np.isin(at, drafts.head)]
    words = np.flatnonzero(~is_mark | (drafts.head < 0))
    place = np.searchsorted(words, at)
    before, after = words[np.maximum(place - 1, 0)], words[np.minimum(place, len(words) - 1)]
    head = np.where(drafts.draft[before] == drafts.draft[at], before, after)
    rows[at] = with_arc(rows[at], head - at, RELATION["punct"], _COST)
    rows[at, FIXED] = drafts.rows[at, FIXED]
    return Drafts(rows, drafts.bounds)


def _lifted(drafts: Drafts) -> Drafts:
    """Move what a function word may not have to the nearest content word above it."""
    (word, rule, _), head = drafts.faults, drafts.head
    at = word[rule == Rule.FUNCTION_WORD_DEPENDENT]
    if not len(at := at[drafts.rows[at, FIXED] & HEAD_FIXED == 0]):
        return drafts
    is_content = ~_IS_RESTRICTED[drafts.rows[:, RELATION_OF]] | (head < 0)
    above = np.where(is_content, np.arange(len(head)), head)
    for _ in range(int(drafts.size.max()).bit_length()):
        above = above[above]
    rows = drafts.rows.copy()
    rows[at, STEP], rows[at, ARC_COST] = above[head[at]] - at, _COST
    return Drafts(rows, drafts.bounds)


def _culprits(drafts: Drafts) -> Ints:
    """For each fault, a word whose relation can be made `dep` to mend it."""
    word, rule, other = drafts.faults
    by_word = _can_be_vague(drafts.rows[word]) & (rule > Rule.SECOND_ROOT)
    by_word &= (rule != Rule.UNKNOWN_TAG) & (rule != Rule.GOESWITH_TYPO)
    by_other = ~by_word & _can_be_vague(drafts.rows[other]) & np.isin(rule, _MENDED_BY_OTHER)
    return np.append(word[by_word], other[by_other])


def _can_be_vague(rows: Ints) -> Bools:
    free = (rows[:, FIXED] & LABEL_FIXED == 0) & (rows[:, STEP] != 0)
    free &= (rows[:, EXTERNAL_TAG] != TAG["PUNCT"]) | can_be_retagged(rows)
    can: Bools = free & (rows[:, RELATION_OF] != RELATION["dep"])
    return can
