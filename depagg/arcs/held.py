"""Heads and relations that a person has fixed, and how they bear on the candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.decode import in_cycle
from depagg.arrays import Bools, Ints
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.ud.labels import base_relation

UNPROPOSED = -1


@dataclass(frozen=True)
class Held:
    head: Ints  # (N,) NO_HEAD where it is free
    deprel: Mapping[int, str]  # by word, as written

    @cached_property
    def has_head(self) -> Bools:
        marked: Bools = self.head != NO_HEAD
        return marked

    @cached_property
    def has_deprel(self) -> Bools:
        marked = np.zeros(len(self.head), dtype=bool)
        marked[list(self.deprel)] = True
        return marked

    @property
    def has_either(self) -> Bools:
        return self.has_head | self.has_deprel

    def relation(self, arcs: Arcs) -> Ints:
        """(N,) a place in `arcs.relations`; UNPROPOSED for any other, and for a free word."""
        number = {name: at for at, name in enumerate(arcs.relations)}
        relation = np.full(len(self.head), UNPROPOSED)
        relation[list(self.deprel)] = [
            number.get(base_relation(label), UNPROPOSED) for label in self.deprel.values()
        ]
        return relation

    def allows(self, arcs: Arcs) -> Bools:
        """(C,) the candidates that agree with all that is held of their word."""
        word = arcs.votes.item
        same_head = arcs.candidate_head == self.head[word]
        same_relation = arcs.candidate_relation == self.relation(arcs)[word]
        allowed: Bools = (same_head | ~self.has_head[word]) & (
            same_relation | ~self.has_deprel[word]
        )
        return allowed

    def over(self, weaker: "Held", sentence: Ints) -> "Held":
        """These arcs, and those of `weaker` that leave room for them."""
        free = ~self.has_either
        has_root = np.isin(sentence, sentence[self.head == ROOT])
        free &= ~(has_root & (weaker.head == ROOT))
        free &= ~in_cycle(np.where(free, weaker.head, self.head))
        deprel = {word: label for word, label in weaker.deprel.items() if free[word]}
        return Held(np.where(free, weaker.head, self.head), deprel | dict(self.deprel))
