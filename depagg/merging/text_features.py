"""What the text and a draft tree say of candidate arcs, whoever proposed them.

Each view of an arc, such as both tags with the relation, gives two features: how often arcs that
look the same won on the other words of the block, and how often they won when they were proposed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import (
    Bools,
    Floats,
    Ints,
    Singles,
    first_maximum,
    offsets,
    ranges,
    sums,
    take_or,
)
from depagg.conll.trees import ROOT, outer_dependents, phrase_edges
from depagg.merging.arcs import Arcs, VotedTree
from depagg.merging.candidates import (
    UD_RELATIONS,
    UNUSUAL_HEAD_TAG,
    UNUSUAL_TAG,
    Candidates,
    WordFacts,
    ud_relations,
)
from depagg.merging.networks import Features
from depagg.merging.recurrence import Recurrence, hashed, reach_class, view_features
from depagg.merging.scorers import vote_trust
from depagg.ud.labels import HEAD_FIRST, USUAL_LEAVES

# Each view's properties, which `TextFeatures._properties` defines.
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
# By a relation's place in UD_RELATIONS.
_TELLING_BIT = np.array([1 << _TELLING.index(x) if x in _TELLING else 0 for x in UD_RELATIONS])
_IS_FUNCTION = np.array([relation in USUAL_LEAVES for relation in UD_RELATIONS])
_IS_HEAD_FIRST = np.array([relation in HEAD_FIRST for relation in UD_RELATIONS])


@dataclass(frozen=True)
class Draft:
    """The tree of a weighted vote, in which each candidate is seen.

    `head`, `relation` and the properties over words are (N + 1,): the last entry, which index
    ROOT reaches, is the root's. A word with no arc has the root as its head, and relation 0.
    """

    arcs: Arcs
    trust: Floats  # (V,) of each vote
    support: Floats  # (C,) the share of the word's weight
    best: Ints  # (N,) the candidate with most, or -1
    head: Ints
    relation: Ints  # from 1

    @classmethod
    def of(cls, candidates: Candidates, weights: Floats) -> "Draft":
        """Take each word's best supported arc, under the parsers' (K,) `weights`."""
        arcs, votes, trust = candidates.arcs, candidates.votes, vote_trust(candidates)
        backing = sums(votes.candidate, weights[votes.expert] * trust, votes.n_candidates)
        support = votes.shares(backing)
        voted = VotedTree.of(arcs, support)
        has_arc = voted.candidate >= 0
        head = np.append(np.where(has_arc, voted.head, ROOT), ROOT)
        relation = np.append(np.where(has_arc, voted.relation + 1, 0), 0)
        return cls(arcs, trust, support, voted.candidate, head, relation)

    @cached_property
    def contested(self) -> Ints:
        """The candidates that have rivals."""
        word = self.arcs.votes.item
        return np.flatnonzero(np.bincount(word, minlength=1)[word] > 1)

    @cached_property
    def agreed(self) -> Ints:
        """The candidates that are their word's only one."""
        word = self.arcs.votes.item
        return np.flatnonzero(np.bincount(word, minlength=1)[word] == 1)

    @cached_property
    def rival(self) -> Ints:
        """For each contested candidate, the place among them of its word's best other one."""
        word, support = self.arcs.votes.item[self.contested], self.support[self.contested]
        first = first_maximum(word, support, self.arcs.n_words)[word]
        leads = first == np.arange(len(word))
        # Supports are at most 1, so taking 1 from the leader's puts it last.
        second = first_maximum(word, support - leads, self.arcs.n_words)[word]
        return np.where(leads, second, first)

    @cached_property
    def sureness(self) -> Floats:
        """The support of each word's draft arc: 0 if it has none, and 1 for the root."""
        return np.append(take_or(self.support, self.best, 0), 1)

    @cached_property
    def n_dependents(self) -> Ints:
        """How many dependents each word has. The root's are not counted."""
        return np.bincount(self.head[self.head != ROOT], minlength=len(self.head))

    @cached_property
    def outer_dependents(self) -> tuple[Ints, Ints]:
        return outer_dependents(self.head)

    @cached_property
    def phrase_edges(self) -> tuple[Ints, Ints]:
        return phrase_edges(*self.outer_dependents)


class TextFeatures:
    """The features of a draft's candidates. Arrays hold the contested first, then the agreed."""

    def __init__(self, draft: Draft, words: WordFacts, is_ud: bool, many_roots: bool) -> None:
        self.draft, self.words, self.many_roots = draft, words, many_roots
        arcs, order = draft.arcs, np.concatenate([draft.contested, draft.agreed])
        self.word, self.head = arcs.votes.item[order], arcs.candidate_head[order]
        self.relation = arcs.candidate_relation[order] + 1  # from 1, as in the draft
        self.ud_relation = ud_relations(["", *arcs.relations], is_ud)  # for each such number
        self.to_root = self.head == ROOT
        # For measuring spans, an arc to the root ends where it starts.
        self.end = np.where(self.to_root, self.word, self.head)
        self.low, self.high = np.minimum(self.word, self.end), np.maximum(self.word, self.end)
        self.in_draft = order == draft.best[self.word]
        self._recurrence = Recurrence(draft.support[order])
        self._tallies: dict[str, Ints] = {}

    def of_contested(self, views: Iterable[str] = VIEWS) -> Features:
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

    def of_agreed(self, views: Iterable[str] = AGREED_VIEWS) -> Features:
        """Return a few features of the candidates that are their word's only one."""
        return self._common(slice(len(self.draft.contested), None), views)

    def of_alone(self, views: Iterable[str] = VIEWS) -> Features:
        """Return more features of the agreed candidates, for a panel that has only one voice."""
        return self.of_agreed(views) | self._in_tree(slice(len(self.draft.contested), None))

    def _in_tree(self, rows: slice) -> Features:
        """Return the features that tell how each arc fits into the draft."""
        word, head, draft, words = self.word[rows], self.head[rows], self.draft, self.words
        own = {name: values[rows] for name, values in self._properties.items()}
        is_dependent = (draft.head[word] == head) & (head != ROOT)
        relation = self.ud_relation[self.relation[rows]]
        head_relation = self.ud_relation[draft.relation[head]]
        features = {
            "rightward": head > word,
            "adjacent": self.high[rows] - self.low[rows] == 1,
            "skipped": _log1p(self._skipped[rows]),
            "commas": _log1p(self._commas[rows]),
            "gap": _log1p(self._gap[rows]),
            "has_twin": own["twins"] > 0,
            "crossings": _log1p(self._crossings(rows)),
            "cycle": self._cycle(rows),
            "n_dependents": _log1p(draft.n_dependents[word]),
            "head_n_dependents": _log1p(draft.n_dependents[head] - is_dependent),
            "same_ending": own["ending"] == own["head_ending"],
            "same_feats": own["feats"] == own["head_feats"],
            "same_tag": own["tag"] == own["head_tag"],
            "same_marker": (own["marker"] == own["head_marker"]) & (own["marker"] > 0),
            "is_punctuation": words.is_punctuation[word],
            "head_is_punctuation": words.is_punctuation[head],
            "head_relation": head_relation,
            "unusual_tag": UNUSUAL_TAG[relation, words.ud_tag[word]],
            "unusual_head_tag": UNUSUAL_HEAD_TAG[relation, words.ud_tag[head]],
            "under_function_word": _IS_FUNCTION[head_relation] & ~_IS_HEAD_FIRST[relation],
            "function_word_heads": _IS_FUNCTION[relation] & (draft.n_dependents[word] > 0),
            "runs_backwards": _IS_HEAD_FIRST[relation] & (head > word),
        }
        for name, concord in self._concord.items():
            features[f"{name}_concord"] = concord[rows]
        for bit, name in enumerate(_TELLING):
            features[f"has_{name}"] = own["dependents"] >> bit & 1
            features[f"head_has_{name}"] = own["head_dependents"] >> bit & 1
        return features

    def _common(self, rows: slice, views: Iterable[str]) -> Features:
        """Return the features that every network reads, and two for each of the views."""
        word, head, arcs = self.word[rows], self.head[rows], self.draft.arcs
        features: Features = {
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
        """A hash that stands for each form in lower case."""
        return hashed([self.words.stem, self.words.ending, self.words.size]).astype(np.uint32)

    @cached_property
    def _form_count(self) -> Singles:
        return 0.5 * _log1p(np.bincount(self._form)[self._form])

    @cached_property
    def _properties(self) -> dict[str, NDArray[np.uint32]]:
        """The properties of each candidate that views are made of."""
        draft, words, word, head = self.draft, self.words, self.word, self.head
        dependents = np.zeros(len(draft.head), dtype=np.int64)  # a bit for each _TELLING relation
        bit = _TELLING_BIT[self.ud_relation][draft.relation]
        np.bitwise_or.at(dependents, draft.head[bit > 0], bit[bit > 0])
        dependents[ROOT] = 0
        opener, _ = draft.outer_dependents
        has_opener = opener != np.arange(len(opener))
        of_word_and_head = {
            "stem": words.stem,
            "ending": words.ending,
            "tag": words.tag,
            "feats": words.feats,
            # A word's first dependent on the left is often its preposition or its conjunction.
            "marker": self._form[opener] * has_opener,
            "dependents": dependents,
        }
        of_word = {
            "form": self._form,
            "case": words.case + 64 * words.verb_form,  # both in one number
            "before": np.roll(words.tag, 1),
            "after": np.roll(words.tag, -1),
            "before_phrase": self._form[draft.phrase_edges[0] - 1],
        }
        case, number, gender = self._concord.values()
        of_arc = {
            "relation": self.relation,
            "head_relation": draft.relation[head],
            "side": (head > word) + 2 * self.to_root,
            "reach": reach_class(self.end - word),
            "twins": np.minimum(self._twins, 2),
            "skipped": np.minimum(self._skipped, 3),
            "commas": np.minimum(self._commas, 2),
            "gap": self._gap > 0,
            "concord": 9 * (case + 1) + 3 * (number + 1) + gender + 1,  # three digits in base 3
        }
        properties = {name: values.astype(np.uint32) for name, values in of_arc.items()}
        for name, values in (of_word_and_head | of_word).items():
            narrow = values.astype(np.uint32)
            properties[name] = narrow.take(word)
            if name in of_word_and_head:
                properties[f"head_{name}"] = narrow.take(head)
        return properties

    @cached_property
    def _concord(self) -> dict[str, NDArray[np.int8]]:
        """In case, number and gender: 1 if word and head agree, -1 if they clash, else 0."""
        concord = {}
        for name in "case", "number", "gender":
            values = getattr(self.words, name).astype(np.uint8)
            own, heads = values.take(self.word), values.take(self.head)
            both_have_it = (own > 0) & (heads > 0)
            concord[name] = (2 * (own == heads).astype(np.int8) - 1) * both_have_it
        return concord

    @cached_property
    def _twins(self) -> Ints:
        """How many other words have this head and relation in the draft."""
        arcs = self.draft.arcs
        # Roots are numbered after the words: one a sentence, or one a word if there may be many.
        root = self.word if self.many_roots else arcs.word_sentence[self.word]
        governor = np.where(self.to_root, arcs.n_words + root, self.head)
        key = hashed([governor, self.relation])
        in_draft = np.bincount(key[self.in_draft], minlength=key.max(initial=0) + 1)
        twins: Ints = in_draft[key] - self.in_draft
        return twins

    @cached_property
    def _commas(self) -> Ints:
        """How many punctuation marks lie between the word and the head."""
        before = offsets(self.words.is_punctuation.view(np.int8))
        between: Ints = np.maximum(before[self.high] - before[self.low + 1], 0)
        return between

    @cached_property
    def _skipped(self) -> Ints:
        """How many words with the head's tag lie between the word and the head."""
        tag, size = self.words.tag, len(self.words.tag)
        # With the words sorted by tag and then by place, those in between are one run.
        keys = np.sort(tag * size + np.arange(size))
        rank = np.empty(size, dtype=np.int64)
        rank[keys % size] = np.arange(size)
        far = np.flatnonzero(self.high - self.low > 1)
        word, head = self.word[far], self.head[far]
        beside_word = np.searchsorted(keys, tag[head] * size + word + (head > word))
        skipped = np.zeros(len(self.word), dtype=np.int64)
        skipped[far] = np.where(head > word, rank[head] - beside_word, beside_word - rank[head] - 1)
        return skipped

    @cached_property
    def _gap(self) -> Ints:
        """How many words part the word's phrase from the head's."""
        first, last = self.draft.phrase_edges
        gap: Ints = np.maximum(first[self.high] - last[self.low] - 1, 0)
        return gap

    def _crossings(self, rows: slice) -> Floats:
        """Count the words under each arc, and near its word, that have a draft arc leaving it."""
        low, high = self.low[rows], self.high[rows]
        first, last = self.draft.outer_dependents
        leftmost, rightmost = np.minimum(first, self.draft.head), np.maximum(last, self.draft.head)
        n_under = np.clip(high - low - 1, 0, _FURTHEST_CROSSING)
        first_under = np.where(self.word[rows] == low, low + 1, high - n_under)
        under = ranges(first_under, n_under)
        arc = np.repeat(np.arange(len(low)), n_under)
        leaves = (leftmost[under] < low[arc]) | (rightmost[under] > high[arc])
        return sums(arc, leaves, len(low))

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
