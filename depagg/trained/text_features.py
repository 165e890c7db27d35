"""What the text and the draft tree say of candidate arcs, whoever proposed them.

Right arcs recur and wrong ones scatter. A *view* is a few properties of an arc, such as both tags
with the relation. It gives two features: how often arcs that look the same won on the other words
of the block, and how often they won when they were proposed.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arcs.evidence import reach_class
from depagg.arrays import Bools, Ints, offsets, ranges, sums
from depagg.conll.parse import ROOT
from depagg.trained.conventions import IS_FUNCTION, IS_RIGHTWARD, UNUSUAL_HEAD_TAG, UNUSUAL_TAG
from depagg.trained.draft import Draft
from depagg.trained.network import Singles, Table
from depagg.trained.proposals import UD_RELATIONS, WordFacts, numbers_in
from depagg.trained.recurrence import Recurrence, hashed, view_features

VIEWS = {
    "form": "form relation",
    "stem": "stem head_tag relation",
    "pair": "stem head_stem",
    "pair_relation": "stem head_stem relation",
    "head": "head_stem relation side",
    "tags": "tag head_tag relation side",
    "reach": "tag head_tag relation reach",
    "chain": "relation head_relation head_tag",
    "marker": "marker head_stem",
    "marker_relation": "marker head_tag relation side",
    "twins": "relation twins",
    "dependents": "dependents tag relation",
    "head_dependents": "head_dependents head_tag relation",
    "endings": "ending head_ending relation",
    "ending": "ending head_tag relation",
    "feats": "feats tag relation",
    "head_feats": "head_feats case marker relation",
    "concord": "concord tag head_tag relation",
    "around": "form before after relation side",
    "skipped": "head_tag relation side skipped commas",
    "form_reach": "form reach relation",
    "form_chain": "form head_relation side gap",
    "head_marker": "marker head_marker relation",
    "before_phrase": "before_phrase tag relation side",
}
# Where the parsers agree there is only a confidence to give, for which a few views will do.
AGREED_VIEWS = ("form", "pair", "reach", "marker_relation", "chain")
# Dependents that tell what kind of phrase a word heads.
_TELLING = ("case", "mark", "cc", "cop", "nsubj", "obj", "det", "aux", "punct")
_FURTHEST_CROSSING, _LONGEST_CYCLE = 12, 4


class TextFeatures:
    """Arrays over candidates here hold the contested ones first, and then the agreed ones."""

    def __init__(self, draft: Draft, words: WordFacts, is_ud: bool, many_roots: bool) -> None:
        self.draft, self.words, arcs = draft, words, draft.arcs
        self.many_roots = many_roots
        order = np.concatenate([draft.contested, draft.agreed])
        self.word, self.head = arcs.votes.item[order], arcs.candidate_head[order]
        self.relation = arcs.candidate_relation[order] + 1
        self.ud_relation = is_ud * numbers_in(UD_RELATIONS, ["", *arcs.relations])
        self.to_root = self.head == ROOT
        # For measuring spans, an arc to the root ends where it starts.
        self.end = np.where(self.to_root, self.word, self.head)
        self.low, self.high = np.minimum(self.word, self.end), np.maximum(self.word, self.end)
        self.in_draft = order == draft.best[self.word]
        self._recurrence = Recurrence(draft.support[order])
        self._tallies: dict[str, Ints] = {}

    def of_contested(self, views: Iterable[str] = VIEWS) -> Table:
        """Return the features of the candidates that have rivals."""
        rows, rival, draft = slice(len(self.draft.contested)), self.draft.rival, self.draft
        head, relation = self.head[rows], self.relation[rows]
        length, rival_head = self.high[rows] - self.low[rows], head[rival]
        against_rival = {
            "rival_has_head": rival_head == head,
            "rival_has_relation": relation[rival] == relation,
            "longer_than_rival": np.sign(length - length[rival]),
            "above_rival": draft.head[rival_head] == head,
            "below_rival": draft.head[head] == rival_head,
            "rival_relation": self.ud_relation[relation[rival]],
        }
        return self._common(rows, views) | self._in_tree(rows) | against_rival

    def of_agreed(self, views: Iterable[str] = AGREED_VIEWS) -> Table:
        """Return a few features of the candidates that are their word's only one."""
        return self._common(slice(len(self.draft.contested), None), views)

    def of_alone(self, views: Iterable[str] = VIEWS) -> Table:
        """Return all the features of those candidates, for when there is only one parser."""
        return self.of_agreed(views) | self._in_tree(slice(len(self.draft.contested), None))

    def _in_tree(self, rows: slice) -> Table:
        """Return the features that tell how each arc fits into the draft."""
        word, head, relation = self.word[rows], self.head[rows], self.relation[rows]
        draft, words = self.draft, self.words
        part = {name: values[rows] for name, values in self._properties.items()}
        is_dependent = (draft.head[word] == head) & (head != ROOT)
        relation, head_relation = self.ud_relation[relation], self.ud_relation[draft.relation[head]]
        features = {
            "rightward": head > word,
            "adjacent": self.high[rows] - self.low[rows] == 1,
            "skipped": _log1p(self._skipped[rows]),
            "commas": _log1p(self._commas[rows]),
            "gap": _log1p(self._gap[rows]),
            "has_twin": part["twins"] > 0,
            "crossings": _log1p(self._crossings(rows)),
            "cycle": self._cycle(rows),
            "n_dependents": _log1p(draft.n_dependents[word]),
            "head_n_dependents": _log1p(draft.n_dependents[head] - is_dependent),
            "same_ending": part["ending"] == part["head_ending"],
            "same_feats": part["feats"] == part["head_feats"],
            "same_tag": part["tag"] == part["head_tag"],
            "same_marker": (part["marker"] == part["head_marker"]) & (part["marker"] > 0),
            "is_punctuation": words.is_punctuation[word],
            "head_is_punctuation": words.is_punctuation[head],
            "head_relation": head_relation,
            "unusual_tag": UNUSUAL_TAG[relation, words.ud_tag[word]],
            "unusual_head_tag": UNUSUAL_HEAD_TAG[relation, words.ud_tag[head]],
            "under_function_word": IS_FUNCTION[head_relation] & ~IS_RIGHTWARD[relation],
            "function_word_heads": IS_FUNCTION[relation] & (draft.n_dependents[word] > 0),
            "runs_backwards": IS_RIGHTWARD[relation] & (head > word),
        }
        for name, concord in zip(("case", "number", "gender"), self._concord, strict=True):
            features[f"{name}_concord"] = concord[rows]
        for bit, name in enumerate(_TELLING):
            features[f"has_{name}"] = part["dependents"] >> bit & 1
            features[f"head_has_{name}"] = part["head_dependents"] >> bit & 1
        return features

    def _common(self, rows: slice, views: Iterable[str]) -> Table:
        word, head, arcs = self.word[rows], self.head[rows], self.draft.arcs
        features: Table = {
            "length": _log1p(self.high[rows] - self.low[rows]),
            "to_root": self.to_root[rows],
            "head_sureness": self.draft.sureness[head],
            "sentence_length": _log1p(np.diff(arcs.sentences))[arcs.word_sentence[word]],
            "form_count": self._form_count[word],
            "head_count": self._form_count[head],
            "text_length": np.full(len(word), np.log(min(arcs.n_words + 1, 20_000)) - 8),
            "relation": self.ud_relation[self.relation[rows]],
            "tag": self.words.ud_tag[word],
            "head_tag": self.words.ud_tag[head],
        }
        for view in views:
            if view not in self._tallies:
                parts = [self._properties[name] for name in VIEWS[view].split()]
                self._tallies[view] = self._recurrence.elsewhere(parts, self.draft.rival)
            features |= view_features(view, self._tallies[view][rows], 0.4)
        return features

    @cached_property
    def _form(self) -> NDArray[np.uint32]:
        """A hash of each form in lower case."""
        shapes = self.words.shapes
        return hashed([shapes.stem, shapes.ending, self.words.length]).astype(np.uint32)

    @cached_property
    def _form_count(self) -> Singles:
        return 0.5 * _log1p(np.bincount(self._form)[self._form])

    @cached_property
    def _properties(self) -> dict[str, NDArray[np.uint32]]:
        """The properties that views are made of."""
        draft, words, word, head = self.draft, self.words, self.word, self.head
        shapes, opener = words.shapes, draft.outer_dependents[0]
        bit = np.array([1 << _TELLING.index(x) if x in _TELLING else 0 for x in UD_RELATIONS])
        dependents = np.zeros(len(draft.head), dtype=np.int64)
        np.bitwise_or.at(dependents, draft.head, bit[self.ud_relation][draft.relation])
        dependents[ROOT] = 0
        of_both = {
            "stem": shapes.stem,
            "ending": shapes.ending,
            "tag": shapes.tag,
            "feats": words.feats,
            # A word's first dependent on the left is often its preposition or its conjunction.
            "marker": self._form[opener] * (opener != np.arange(len(opener))),
            "dependents": dependents,
        }
        of_word = {
            "form": self._form,
            "case": words.morphology[0] + 64 * words.morphology[3],
            "before": np.roll(shapes.tag, 1),
            "after": np.roll(shapes.tag, -1),
            "before_phrase": self._form[draft.phrase_edges[0] - 1],
        }
        case, number, gender = self._concord
        of_arc = {
            "relation": self.relation,
            "head_relation": draft.relation[head],
            "side": (head > word) + 2 * self.to_root,
            "reach": reach_class(self.end - word),
            "twins": np.minimum(self._twins, 2),
            "skipped": np.minimum(self._skipped, 3),
            "commas": np.minimum(self._commas, 2),
            "gap": self._gap > 0,
            "concord": 9 * case + 3 * number + gender + 13,
        }
        small = {name: each.astype(np.uint32) for name, each in (of_both | of_word).items()}
        return (
            {name: each.astype(np.uint32) for name, each in of_arc.items()}
            | {name: each.take(word) for name, each in small.items()}
            | {f"head_{name}": small[name].take(head) for name in of_both}
        )

    @cached_property
    def _concord(self) -> NDArray[np.int8]:
        """(3, C) in case, number and gender: 1 if word and head agree, -1 if they clash."""
        values = self.words.morphology[:3].astype(np.uint8)
        ours, heads = values.take(self.word, axis=1), values.take(self.head, axis=1)
        concord: NDArray[np.int8] = (2 * (ours == heads).view(np.int8) - 1) * (
            (ours > 0) & (heads > 0)
        )
        return concord

    @cached_property
    def _twins(self) -> Ints:
        """How many other words have this head and relation in the draft."""
        arcs = self.draft.arcs
        rivalry = self.word if self.many_roots else arcs.word_sentence[self.word]
        governor = np.where(self.to_root, arcs.n_words + rivalry, self.head)
        key = hashed([governor, self.relation])
        in_draft = np.bincount(key[self.in_draft], minlength=key.max(initial=0) + 1)
        twins: Ints = in_draft[key] - self.in_draft
        return twins

    @cached_property
    def _commas(self) -> Ints:
        before = offsets(self.words.is_punctuation.view(np.int8))
        between: Ints = np.maximum(before[self.high] - before[self.low + 1], 0)
        return between

    @cached_property
    def _skipped(self) -> Ints:
        """How many words with the head's tag lie between the word and the head."""
        tag = self.words.shapes.tag
        place = np.sort(tag * len(tag) + np.arange(len(tag)))
        rank = np.empty(len(tag), dtype=np.int64)
        rank[place % len(tag)] = np.arange(len(tag))
        far = np.flatnonzero(self.high - self.low > 1)
        word, head = self.word[far], self.head[far]
        beside = np.searchsorted(place, tag[head] * len(tag) + word + (head > word))
        skipped = np.zeros(len(self.word), dtype=np.int64)
        skipped[far] = np.abs(rank[head] - beside + (head < word))
        return skipped

    @cached_property
    def _gap(self) -> Ints:
        """How many words part the word's phrase from the head's."""
        first, last = self.draft.phrase_edges
        gap: Ints = np.maximum(first[self.high] - last[self.low] - 1, 0)
        return gap

    def _crossings(self, rows: slice) -> NDArray[Any]:
        """Count the words under each arc that have a draft arc which leaves it."""
        low, high, (first, last) = self.low[rows], self.high[rows], self.draft.outer_dependents
        leftmost, rightmost = np.minimum(first, self.draft.head), np.maximum(last, self.draft.head)
        n_under = np.clip(high - low - 1, 0, _FURTHEST_CROSSING)
        under = ranges(np.where(self.word[rows] == low, low + 1, high - n_under), n_under)
        arc = np.repeat(np.arange(len(low)), n_under)
        return sums(arc, (leftmost[under] < low[arc]) | (rightmost[under] > high[arc]), len(low))

    def _cycle(self, rows: slice) -> Bools:
        """Mark the arcs that would close a short cycle in the draft."""
        ancestor, closed = self.head[rows], np.zeros(len(self.word[rows]), dtype=bool)
        for _ in range(_LONGEST_CYCLE):
            ancestor = self.draft.head[ancestor]
            closed |= ancestor == self.word[rows]
        return closed


def _log1p(counts: NDArray[Any]) -> Singles:
    logarithm: Singles = np.log(counts.astype(np.float32) + 1)
    return logarithm
