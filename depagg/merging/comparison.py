"""Compare the built-in parser's opinion with a merge's, in the features that the joining reads."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from depagg.arrays import Floats, Ints, log_odds_of, logistic, on_grid, sums
from depagg.conll.column import FEATS, FORM, UPOS, Column
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import Analysis, ScoredArcs
from depagg.learning.opinion import Opinion
from depagg.learning.properties import ArcProperties, Spelling, WordProperties
from depagg.learning.steps import NewArcs
from depagg.merging.candidates import ud_relations
from depagg.merging.conventions import CELL_VIEWS, RELATION_VIEWS
from depagg.merging.networks import Features
from depagg.merging.scorers import ONE_VOICE
from depagg.ud.labels import UNIVERSAL_TAGS

if TYPE_CHECKING:
    from depagg.merging.joining import Joining

_LEAST_ARC = 0.02  # of the built-in parser's, to be a candidate
_LEAST_CHANCE = 2e-3  # Smaller ones all look alike to the networks.
_SURE = 0.8
_LIKING_STEP = 0.02  # A parser that is liked this much less has 1/e of the weight.
_SURE_TAG = 0.95
_USUAL, _UNUSUAL = 0.5, 0.2  # chances that the merge has such an arc


def _own_arcs(merge: Analysis, opinion: Opinion) -> ScoredArcs:
    """Return the opinion's likely arcs, with their relations numbered as the merge's are."""
    arcs = opinion.arcs(_LEAST_ARC)
    number = np.array([merge.relations.index(name) for name in opinion.classes.relations])
    return arcs._replace(relation=number[arcs.relation])


def as_words(merge: Analysis, opinion: Opinion) -> WordProperties:
    """Return the properties of the merged words, as the built-in parser alone sees them."""
    cells = {UPOS: opinion.likeliest_tags, FEATS: opinion.likeliest_features}
    alone = replace(merge, table=merge.table.with_columns(cells), arcs=_own_arcs(merge, opinion))
    return WordProperties(alone, Spelling(merge.columns[FORM]))


class _Chances(NamedTuple):
    """What the built-in parser gives some arcs."""

    head: Floats
    relation: Floats  # given the head
    any_head: Floats  # the relation's, whatever the head

    @property
    def arc(self) -> Floats:
        return self.head * self.relation


def _chances(merge: Analysis, opinion: Opinion, word: Ints, head: Ints, relation: Ints) -> _Chances:
    own = np.arange(len(word)), relation
    relations = (opinion.chances("relation", merge.relations, word, x)[own] for x in (head, None))
    return _Chances(opinion.chance_of_head(word, head), *relations)


def liking_of(merge: Analysis, opinion: Opinion) -> Floats:
    """(K,) return the mean chance that the built-in parser gives each parser's arcs."""
    liking = []
    for voter in merge.voters:
        word = np.flatnonzero(voter.table.head != NO_HEAD)
        chances = _chances(merge, opinion, word, voter.table.head[word], voter.relation[word])
        liking.append(chances.arc.sum() / max(len(word), 1))
    return on_grid(np.array(liking))


class Comparison:
    """A block as the merge and the built-in parser see it, and the features of their choices."""

    def __init__(self, joining: "Joining", merge: Analysis, opinion: Opinion) -> None:
        self.joining, self.merge, self.opinion = joining, merge, opinion
        self.builtin = as_words(merge, opinion)
        # The C candidates of both sides, with the merge's chances.
        both = NewArcs.of(merge, self.builtin.analysis)
        self.arcs = both.analysis.arcs._replace(chance=both.revision.before)
        word, head, relation, _ = self.arcs
        self.own = _chances(merge, opinion, word, head, relation)
        self.has_merges_head = (head == merge.head[word]) & (merge.sureness[word] > 0)
        self.has_merges_relation = relation == merge.relation[word]
        self.is_merges = self.has_merges_head & self.has_merges_relation
        self.voices = np.array([voter.voice for voter in merge.voters])
        alone = self.builtin.analysis
        self.agrees = (merge.head == alone.head) & (merge.relation == alone.relation)

    @property
    def arc_network(self) -> str:
        if not self.merge.voters:
            return "alone"
        return "one" if self.voices.sum() < ONE_VOICE else "several"

    def overall(self) -> dict[str, float]:
        """Return the features of the whole text, which this block stands for."""
        sureness, merge = self.builtin.analysis.sureness, self.merge
        expected = self._merge_is_usual
        is_sure, tag_sureness = sureness > _SURE, self.opinion.tags.max(axis=1).astype(float)
        own = self.builtin.analysis.columns
        has_tag, has_feats = (merge.columns[at].hashes == own[at].hashes for at in (UPOS, FEATS))

        def rate(values: Any, counted: Any = True) -> float:
            counted = np.broadcast_to(counted, len(values))
            return float(log_odds_of((np.sum(values * counted) + 0.5) / (counted.sum() + 1), 0.01))

        features = {
            "text_own": rate(sureness),
            "text_own_tags": rate(tag_sureness),
            "text_merge": rate(merge.sureness),
            "text_agreement": rate(self.agrees),
            "text_agreement_if_sure": rate(self.agrees, is_sure),
            "text_agreement_if_merge_sure": rate(self.agrees, merge.sureness > _SURE),
            # How well the rest of the text foretells the merge's arc.
            "text_usual": rate(expected),
            "text_usual_if_apart": rate(expected, ~self.agrees),
            "text_usual_if_overruling": rate(expected, ~self.agrees & is_sure),
            "text_convention": rate(~self.agrees & (expected > _USUAL)),
            "text_convention_if_overruling": rate(expected > _USUAL, ~self.agrees & is_sure),
            "text_unexplained": rate(~self.agrees & (expected < _UNUSUAL), is_sure),
            "text_head_agreement": rate(merge.head == self.builtin.analysis.head, is_sure),
            "text_sure_tags_agreement": rate(has_tag, tag_sureness > _SURE_TAG),
            "text_tags_agreement": rate(has_tag),
            "text_feats_agreement": rate(has_feats),
            "text_has_feats": float(np.mean(~merge.columns[FEATS].blank)),
            "text_shortness": float(np.log1p(1000 / merge.n_words)),
        }
        return {name: round(value, 4) for name, value in features.items()}

    @cached_property
    def _usual(self) -> tuple[list[Floats], list[Floats]]:
        """(C,) by each view, the log-odds that the merge has such a head, and such a relation."""
        word, head, relation, _ = self.arcs
        arcs, conventions = ArcProperties(self.builtin, word, head), self.joining.conventions
        labels = self.merge.named(relation)
        return (
            conventions.of_heads(arcs, self.has_merges_head, self.own.head),
            conventions.of_values(arcs, RELATION_VIEWS, labels, self.is_merges, self.own.relation),
        )

    @cached_property
    def _usual_arc(self) -> Floats:
        """(C,) the chance that the merge has such an arc, by the views that explain it best."""
        heads, relations = (logistic(np.max(rates, axis=0)) for rates in self._usual)
        return heads * relations

    @cached_property
    def _merge_is_usual(self) -> Floats:
        """(N,) that chance for the merge's own arc."""
        return sums(self.arcs.word, self._usual_arc * self.is_merges, self.merge.n_words)

    def of_arcs(self) -> Features:
        """Return the features of the C candidates."""
        merge, own, (word, head, relation, chance) = self.merge, self.own, self.arcs
        by_head = _sums_by(chance, word, head - ROOT)
        nobody = np.maximum(1 - sums(word, chance, merge.n_words), _LEAST_CHANCE)
        product = (chance + _LEAST_ARC) * (own.arc + _LEAST_ARC)
        features = {
            "merge": _log(chance) - np.log(nobody)[word],
            "merge_chance": chance,
            "merge_head": _log_odds(by_head),
            "merge_relation": _log_odds(_sums_by(chance, word, relation)),
            "is_proposed": chance > 0,
            "has_proposed_head": by_head > 0,
            "has_merges_head": self.has_merges_head,
            "has_merges_relation": self.has_merges_relation,
            "own": _log_odds(own.arc),
            "own_chance": own.arc,
            "own_head": _log_odds(own.head),
            "own_relation": _log_odds(own.relation),
            "own_any_head": _log_odds(own.any_head),
            "both": _log_odds(product / sums(word, product, merge.n_words)[word]),
            "usual": _log_odds(self._usual_arc),
            "usual_chance": self._usual_arc,
            "usual_of_merge": (self._merge_is_usual * ~self.agrees)[word],
            "is_root": head == ROOT,
            "length": np.log(np.where(head == ROOT, 1, np.abs(head - word))),
            "head_tag_liked": np.append(self._tag_liked, 0)[head],
            "relation": ud_relations(merge.relations, is_ud=True)[relation],
        }
        for task, rates in zip(("head", "relation"), self._usual, strict=True):
            features |= {f"usual_{task}_{view}": rate for view, rate in enumerate(rates)}
            features[f"usual_{task}"] = np.mean(rates, axis=0)
            features[f"usual_{task}_most"] = np.max(rates, axis=0)
        has_head = np.array([voter.table.head[word] == head for voter in merge.voters], dtype=bool)
        has_relation = np.array([voter.relation[word] == relation for voter in merge.voters], bool)
        features |= self._support("arc", (has_head & has_relation).reshape(-1, len(word)))
        features |= self._support("head", has_head.reshape(-1, len(word)))
        return features | self._of_words(word)

    def disputed(self, column: int) -> Ints:
        """Return the words that have one of UD's tags, and another value than the built-in's."""
        values, tags = self.merge.columns[column], self.merge.columns[UPOS]
        differs = values.hashes != self.builtin.analysis.columns[column].hashes
        is_filled = column == UPOS or self.joining.overall["text_has_feats"] > 0
        return np.flatnonzero(differs & tags.is_in(*UNIVERSAL_TAGS) & is_filled)

    def of_cells(self, column: int, word: Ints) -> Features:
        """Return the features of taking the built-in parser's value for these words."""
        arcs = ArcProperties(self.builtin, word, self.merge.head[word])
        features: Features = {}
        for side, analysis in ("merge", self.merge), ("own", self.builtin.analysis):
            values = analysis.columns[column][word]
            chance = self._chance_of(column, word, values)
            is_merges = np.full(len(word), side == "merge")
            rates = self.joining.conventions.of_values(
                arcs, CELL_VIEWS[column], values, is_merges, chance
            )
            given = [voter.table.columns[column][word].hashes for voter in self.merge.voters]
            features |= {side: _log_odds(chance), f"{side}_is_blank": values.blank}
            features |= {f"{side}_usual_{view}": rate for view, rate in enumerate(rates)}
            features |= self._support(side, np.reshape(given, (-1, len(word))) == values.hashes)
        return features | self._of_words(word)

    def _chance_of(self, column: int, word: Ints, values: Column) -> Floats:
        """Return the chance that the built-in parser gives each word's value in a column."""
        if column == FEATS:
            return np.exp(self.opinion.log_chance_of_features(word, values))
        tags, which = values.distinct()
        return self.opinion.chances("tag", tags, word)[np.arange(len(word)), which]

    @cached_property
    def _tag_liked(self) -> Floats:
        """(N,) the log of the chance that the built-in parser gives the merge's tag, if any."""
        tags = self.merge.columns[UPOS]
        chance = self._chance_of(UPOS, self.builtin.word, tags)
        return _log(np.where(tags.is_in(*UNIVERSAL_TAGS), chance, 1))

    def _support(self, name: str, votes: Any) -> Features:
        """Return the share of (K, rows) votes: as they are, and by how each parser is liked."""
        behind = (self.joining.liking - self.joining.liking.max(initial=0)) / _LIKING_STEP
        liked = on_grid(self.voices * np.exp(behind))
        return {
            f"{name}_share": self.voices @ votes / max(self.voices.sum(), 1e-9),
            f"{name}_liked_share": liked @ votes / max(liked.sum(), 1e-9),
            f"{name}_best_liked": (np.exp(behind)[:, None] * votes).max(axis=0, initial=0),
        }

    def _of_words(self, word: Ints) -> Features:
        """Return the features of these words, of their sentences and of the whole text."""
        sentence, sureness = self.merge.table.word_sentence, self.builtin.analysis.sureness

        def in_sentence(values: Any) -> Floats:
            means = (np.bincount(sentence, values) + 0.5) / (np.bincount(sentence) + 1)
            return _log_odds(means)[sentence]

        features = {
            "word_merge": _log_odds(self.merge.sureness),
            "word_own": _log_odds(sureness),
            "word_agrees": self.agrees,
            "tag_liked": self._tag_liked,
            "sentence_merge": in_sentence(self.merge.sureness),
            "sentence_own": in_sentence(sureness),
            "sentence_agreement": in_sentence(self.agrees),
        }
        overall = {**self.joining.overall, "voices": np.log1p(self.voices.sum())}
        return {name: values[word] for name, values in features.items()} | {
            name: np.full(len(word), value) for name, value in overall.items()
        }


def _sums_by(chance: Floats, word: Ints, key: Ints) -> Floats:
    """(C,) return the total chance of those of each candidate's word that have its key."""
    which = np.unique(word * (key.max() + 1) + key, return_inverse=True)[1]
    return sums(which, chance, 0)[which]


def _log(chance: Floats) -> Floats:
    return np.log(chance + _LEAST_CHANCE)


def _log_odds(chance: Floats) -> Floats:
    return log_odds_of(chance, _LEAST_CHANCE)
