"""What a parser on an encoder believes of each word: its heads, relations, tag and features."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from depagg.arrays import Floats, Halves, Ints, combine, numbered, sums
from depagg.conll.column import BLANK, Column
from depagg.conll.trees import ROOT
from depagg.learning.analysis import ScoredArcs, places_in

N_HEADS, N_RELATIONS = 6, 4  # that are kept: of a word, and for each of those heads
_LEAST_FEATURE = 1e-3  # the chance of any value of a feature, or of its absence


class Classes(NamedTuple):
    """What a parser can say. Relations are without subtypes, and a feature is like `Case=Nom`."""

    tags: Sequence[str]
    relations: Sequence[str]
    features: Sequence[str]

    def joined(self, other: "Classes") -> "Classes":
        """Return these classes in their places, and after them any others."""
        pairs = zip(self, other, strict=True)
        return Classes(*([*own, *sorted({*more} - {*own})] for own, more in pairs))

    def values_by_feature(self) -> dict[str, list[int]]:
        """Return the places of each feature's values, of which a word has one at most."""
        by_name = defaultdict(list)
        for at, feature in enumerate(self.features):
            by_name[feature.partition("=")[0]].append(at)
        return dict(by_name)


@dataclass(frozen=True, eq=False)
class Opinion:
    """A parser's probabilities for N words. Each has its H likeliest heads, with R relations."""

    classes: Classes
    head: Ints  # (N, H) a word or ROOT. A short sentence repeats one, without any chance.
    head_chance: Floats  # (N, H) that the tree has this arc
    relation: Ints  # (N, H, R)
    relation_chance: Floats  # (N, H, R) given the head
    tags: Halves  # (N, tags)
    features: Halves  # (N, features) what a feature's values leave over is its absence

    @classmethod
    def of_rows(cls, classes: Classes, rows: Halves) -> "Opinion":
        """Unpack the rows that the network gives and the cache keeps: these fields, side by side.

        There, a head is given as its distance from the word, and the root as 0.
        """
        sizes = [N_HEADS] * 2 + [N_HEADS * N_RELATIONS] * 2 + [len(classes.tags)]
        step, head_chance, relation, chance, tags, features = np.hsplit(rows, np.cumsum(sizes))
        head = np.where(step == 0, ROOT, np.arange(len(rows))[:, None] + step.astype(np.int64))
        shape = len(rows), N_HEADS, N_RELATIONS
        relations = relation.astype(np.int64).reshape(shape), chance.astype(float).reshape(shape)
        return cls(classes, head, head_chance.astype(float), *relations, tags, features)

    @cached_property
    def _arc_chance(self) -> Floats:
        return self.head_chance[:, :, None] * self.relation_chance

    def arcs(self, least: float) -> ScoredArcs:
        """Return each word's likeliest arc, and any other that has more than the `least` chance."""
        word, head, relation = np.nonzero(
            (self._arc_chance > least) | (self._arc_chance == self.best.chance[:, None, None])
        )
        at = word, head, relation
        return ScoredArcs(word, self.head[word, head], self.relation[at], self._arc_chance[at])

    @cached_property
    def best(self) -> ScoredArcs:
        """Each word's likeliest arc. These may form cycles."""
        word = np.arange(len(self.head))
        head = self._arc_chance[:, :, 0].argmax(axis=1)  # The likeliest relation comes first.
        at = word, head, 0
        return ScoredArcs(word, self.head[word, head], self.relation[at], self._arc_chance[at])

    def chance_of_head(self, word: Ints, head: Ints) -> Floats:
        """Return the chance that each word has this head, which is 0 for an unlikely one."""
        chance: Floats = (self.head_chance[word] * (self.head[word] == head[:, None])).sum(axis=1)
        return chance

    def chance_of_arc(self, word: Ints, head: Ints, relation: Column) -> Floats:
        """Return the chance that each word has this head, and the relation of this name."""
        own = places_in(self.classes.relations, relation)
        is_own = (self.head[word] == head[:, None])[:, :, None]
        is_own = is_own & (self.relation[word] == own[:, None, None])
        chance: Floats = (self._arc_chance[word] * is_own).sum(axis=(1, 2))
        return chance

    def chances(
        self, task: str, names: Sequence[str], word: Ints, head: Ints | None = None
    ) -> Floats:
        """(words, names) return the chances of some names; 0 for one that the parser lacks.

        The task is "tag", "feats" or "relation". `Case=` names the absence of a feature. A relation
        is to the word's `head`, or without that to any head.
        """
        if task == "tag":
            known, chances = self.classes.tags, self.tags[word].astype(float)
        elif task == "relation":
            known = self.classes.relations
            chances = (
                self.by_relation[word] if head is None else self.chances_of_relations(word, head)
            )
        else:
            known, chances = self.classes.features, self.features[word].astype(float)
        chances = np.pad(chances, ((0, 0), (0, 1))).take(places_in(known, names), axis=1)
        for at, name in enumerate(names):
            if task == "feats" and name.endswith("="):
                chances[:, at] = np.maximum(self._absence(name.removesuffix("="), word), 0)
        return chances

    def chances_of_relations(self, word: Ints, head: Ints) -> Floats:
        """(rows, relations) return their chances given each head; for an unlikely one, any head."""
        is_own = self.head[word] == head[:, None]
        own = is_own.argmax(axis=1)
        size = len(self.classes.relations)
        # They are added up, since the last of the R may be repeats without a chance.
        cell = np.arange(len(word))[:, None] * size + self.relation[word, own]
        chances = sums(cell.ravel(), self.relation_chance[word, own].ravel(), len(word) * size)
        chances = chances.reshape(len(word), size)
        return np.where(is_own.any(axis=1)[:, None], chances, self.by_relation[word])

    @cached_property
    def by_relation(self) -> Floats:
        """(N, relations) the chance of each, whatever the head."""
        n_words, size = len(self.head), len(self.classes.relations)
        cell = np.arange(n_words)[:, None, None] * size + self.relation
        chances = np.bincount(cell.ravel(), self._arc_chance.ravel(), n_words * size)
        return chances.reshape(n_words, size).astype(float)

    @cached_property
    def likeliest_tags(self) -> Column:
        tag: Ints = self.tags.argmax(axis=1)
        return Column.of(self.classes.tags)[tag]

    def _absence(self, feature: str, word: Ints) -> Floats:
        """Return the chance that some words have no value of a feature, such as Case."""
        values = self.classes.values_by_feature().get(feature, [])
        absence: Floats = 1 - self.features[word[:, None], values].sum(axis=1, dtype=float)
        return absence

    @cached_property
    def likeliest_features(self) -> Column:
        """Each word's FEATS, with the likeliest value of each feature."""
        has, word = np.zeros(self.features.shape, dtype=bool), np.arange(len(self.features))
        for feature, values in self.classes.values_by_feature().items():
            chances = self.features[:, values].astype(np.float32)
            is_present = chances.max(axis=1) > self._absence(feature, word)
            has[word, np.take(values, chances.argmax(axis=1))] = is_present
        first, which = numbered(combine(np.zeros(len(has)), *np.packbits(has, axis=1).T))
        names = np.array(self.classes.features, dtype=object)
        cells = ["|".join(sorted(names[row], key=str.lower)) or BLANK for row in has[first]]
        return Column.of(cells)[which]

    def log_chance_of_features(self, word: Ints, cells: Column) -> Floats:
        """Return the log-probability that each word has this FEATS, in the features it knows."""
        distinct, which = cells.distinct()
        number = {feature: at for at, feature in enumerate(self.classes.features)}
        given = [{number.get(feature, -1) for feature in cell.split("|")} for cell in distinct]
        total = np.zeros(len(word))
        for name, values in self.classes.values_by_feature().items():
            value = np.array([min(own.intersection(values), default=-1) for own in given])[which]
            chance = np.where(value < 0, self._absence(name, word), self.features[word, value])
            total += np.log(np.maximum(chance, _LEAST_FEATURE))
        return total
