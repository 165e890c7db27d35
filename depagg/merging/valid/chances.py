"""How likely a word's other arcs and tags are, whether or not any parser proposed them."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from depagg.arrays import Floats, Ints, offsets, ranges
from depagg.columns.tags import column_voters
from depagg.conll.parse import ROOT, UPOS
from depagg.conll.spans import Spans
from depagg.merging.pipeline import Merged
from depagg.merging.valid.spelling import modern_label, modern_tag
from depagg.ud.rules import Analysis
from depagg.ud.rules.analysis import (
    RELATION,
    RELATION_NAMES,
    TAG,
    TAG_NAMES,
    encode_label,
    tags_in,
)
from depagg.ud.rules.faults import TAG_FITS
from depagg.ud.rules.tables import NOMINAL_TAGS

_N_RELATIONS, _N_TAGS = len(RELATION_NAMES), len(TAG_NAMES)
_TYPICAL = {
    "advmod": "ADV",
    "aux": "AUX",
    "case": "ADP",
    "cc": "CCONJ",
    "cop": "AUX",
    "det": "DET",
    "expl": "PRON",
    "mark": "SCONJ",
    "nummod": "NUM",
    "punct": "PUNCT",
}
# The tag that each relation suggests; X for those that suggest none.
TYPICAL_TAG = np.array([TAG[_TYPICAL.get(name, "X")] for name in RELATION_NAMES])
_LEAST_CHANCE = 0.02


class Proposed(NamedTuple):
    """The scored arcs of some words."""

    asked: Ints  # a place among the words that were asked for
    step: Ints
    relation: Ints
    chance: Floats


class Chances:
    """Those of one block. What nobody proposed is judged by the rest of the merged block."""

    def __init__(
        self, merged: Merged, analysis: Analysis, faulty: Ints, tag_weights: Floats
    ) -> None:
        """The arcs of the `faulty` words teach nothing."""
        self._merged, self._analysis, self._faulty = merged, analysis, faulty
        self._tag_weights = tag_weights * column_voters(merged.alignment.panel, UPOS)
        arcs = merged.arcs
        self._bounds = offsets(np.bincount(arcs.votes.item, minlength=arcs.n_words))
        self.relation_codes = np.array([encode_label(modern_label(x))[0] for x in arcs.relations])
        self.kept = np.maximum(merged.confidence, _LEAST_CHANCE)
        share = np.append(merged.probability, 0.0)[merged.decoded.candidate]
        any_right = np.where(share > 0, self.kept / np.maximum(share, 1e-9), merged.any_right)
        # (N,) the chance that none of a word's candidates is right.
        self.nobody = np.clip(1 - any_right, _LEAST_CHANCE, 1 - _LEAST_CHANCE)

    def proposed(self, words: Ints) -> Proposed:
        arcs, size = self._merged.arcs, self._bounds[words + 1] - self._bounds[words]
        candidate, asked = ranges(self._bounds[words], size), np.repeat(np.arange(len(words)), size)
        word, head = words[asked], arcs.candidate_head[candidate]
        # A scorer may give an outvoted arc no chance, but it is likelier than an unproposed one.
        chance = self._merged.probability[candidate] * (1 - self.nobody[word])
        chance = np.maximum(chance, 0.1 * self.nobody[word])
        relation = self.relation_codes[arcs.candidate_relation[candidate]]
        return Proposed(asked, np.where(head == ROOT, 0, head - word), relation, chance)

    def of_relations(self, tag: Ints, head_tag: Ints, step: Ints) -> Floats:
        """(n, relations) the share of each among the block's arcs like these."""
        shares: Floats = self._relation_shares[tag, head_tag, (step > 0).astype(np.int64)]
        return shares

    def voted_tags(self, words: Ints) -> Ints:
        """(K, n) each parser's tag for these words; the unknown tag if it has none."""
        alignment = self._merged.alignment
        same = alignment.same[: alignment.panel.n_voters, words]
        written = self._panel_tags[same.ravel()].strings()
        tags = np.array(list(map(_tag_code, written)), dtype=np.int64).reshape(same.shape)
        return np.where((same >= 0) & (self._tag_weights > 0)[:, None], tags, TAG["_"])

    def tag_votes(self, words: Ints) -> Floats:
        """(n, tags) each tag's share of the vote."""
        votes = np.zeros((len(words), _N_TAGS))
        for tags, weight in zip(self.voted_tags(words), self._tag_weights, strict=True):
            votes[np.arange(len(words)), tags] += weight
        votes[:, TAG["_"]] = 0
        shares: Floats = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)
        return shares

    def of_unvoted_tags(self, words: Ints, relation: Ints) -> Floats:
        """(n, tags) the chance that a word with this relation has a tag which no parser gave it."""
        # All the parsers miss a word's tag about as readily as its arc.
        chances: Floats = self.nobody[words, None] * self._tag_shares[relation]
        return chances

    @cached_property
    def _panel_tags(self) -> Spans:
        return self._merged.alignment.panel.column(UPOS)

    @cached_property
    def _counts(self) -> Floats:
        """(tags, the head's tags, 2, relations); the 2 is for a head to the left or right."""
        analysis, shape = self._analysis, (_N_TAGS, _N_TAGS, 2, _N_RELATIONS)
        counted = analysis.head >= 0
        counted[self._faulty] = False
        words = np.flatnonzero(counted)
        head = analysis.head[words]
        cell = analysis.tag[words], analysis.tag[head], head > words, analysis.relation[words]
        counts = np.bincount(np.ravel_multi_index(cell, shape), minlength=np.prod(shape))
        return counts.reshape(shape).astype(np.float64)

    @cached_property
    def _relation_shares(self) -> Floats:
        by_tag = self._counts.sum(axis=(1, 2)) + 0.01
        by_tag[:, RELATION["dep"]] += 0.1
        by_tag[TYPICAL_TAG, np.arange(_N_RELATIONS)] += TAG["X"] != TYPICAL_TAG
        by_tag[TAG["ADJ"], RELATION["amod"]] += 1
        # A short text may not show that a nominal is `nmod` of a nominal, and else `obl`.
        usual, nominal = np.zeros_like(self._counts), tags_in(NOMINAL_TAGS)
        usual[np.outer(nominal, nominal), :, RELATION["nmod"]] = 2
        usual[np.outer(nominal, ~nominal), :, RELATION["obl"]] = 2
        return _shares(self._counts + usual + _shares(by_tag)[:, None, None])

    @cached_property
    def _tag_shares(self) -> Floats:
        counts = self._counts.sum(axis=(1, 2)).T + 0.01
        counts[np.arange(_N_RELATIONS), TYPICAL_TAG] += 1
        counts[RELATION["goeswith"]] = np.arange(_N_TAGS) == TAG["X"]
        counts[:, TAG["_"]] = 0
        return _shares(counts * TAG_FITS)


@lru_cache(maxsize=256)
def _tag_code(written: str) -> int:
    return TAG.get(modern_tag(written), TAG["_"])


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares
