"""Training cases: some of a panel's parsers, aligned as in a merge, beside the gold."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.shapes import WordShapes
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.trained.audit import RatedPanel, rated_panel
from depagg.trained.proposals import UD_TAGS, Proposals, WordFacts
from depagg.trained.rating import completed
from scripts.training.optimiser import Examples

NO_MATCH = -9


@dataclass(frozen=True)
class Case:
    panel: str
    proposals: Proposals
    gold_head: np.ndarray  # (N,) on the merged words, or NO_MATCH
    gold_relation: np.ndarray
    several_roots: np.ndarray  # (K,)
    is_ud: bool
    disputes: Mapping[str, Examples] = field(default_factory=dict)  # by network

    @cached_property
    def rated(self) -> RatedPanel:
        return rated_panel(self.proposals, self.several_roots, self.is_ud)

    @property
    def spared(self) -> Proposals:
        return self.proposals.sparing(self.rated.root_bound)

    @cached_property
    def accuracy(self) -> np.ndarray:
        """(K,) the true one, on the equal terms on which parsers are rated."""
        trees = completed(self.spared, np.ones(len(self.several_roots)))
        right = (trees.head == self.gold_head) & (trees.relation == self.gold_relation)
        return (right.sum(axis=1) + 0.8) / ((trees.head != NO_HEAD).sum(axis=1) + 1)

    def right(self, arcs: Arcs) -> np.ndarray:
        """(C,) which candidates are."""
        word = arcs.votes.item
        return (arcs.candidate_head == self.gold_head[word]) & (
            arcs.candidate_relation == self.gold_relation[word]
        )

    def excerpt(self, n_words: float, draw: random.Random) -> "Case":
        """Whole sentences from a random place."""
        old, bounds = self.proposals, self.proposals.arcs.sentences
        n_sentences = len(bounds) - 1
        size = max(1, min(n_sentences, int(n_sentences * n_words / bounds[-1])))
        bounds = bounds[(first := draw.randrange(n_sentences - size + 1)) : first + size + 1]
        low, kept = bounds[0], slice(bounds[0], bounds[-1])

        def heads(head: np.ndarray) -> np.ndarray:
            head = head[..., kept]
            return np.where(head < 0, head, np.where(head < low, NO_MATCH, head - low))

        def facts(values: np.ndarray) -> np.ndarray:
            return np.concatenate([values[..., kept], values[..., ROOT:]], axis=-1)

        shapes, *others = vars(old.words).values()
        words = WordFacts(WordShapes(*map(facts, vars(shapes).values())), *map(facts, others))
        arcs = replace(
            old.arcs,
            head=heads(old.arcs.head),
            relation=old.arcs.relation[:, kept].copy(),
            sentences=bounds - low,
        )
        marks = (each[:, kept].copy() for each in (old.has_word, old.exact, old.has_tag))
        return replace(
            self,
            proposals=Proposals(arcs, words, *marks),
            disputes={},
            gold_head=heads(self.gold_head),
            gold_relation=self.gold_relation[kept],
        )

    def without_ud(self, keeps_tags: bool) -> "Case":
        """As if its labels were those of an unknown scheme."""
        words = self.proposals.words
        if not keeps_tags:
            words = replace(words, ud_tag=words.ud_tag * (words.ud_tag == len(UD_TAGS) - 1))
        proposals = replace(self.proposals, words=words)
        return replace(self, proposals=proposals, is_ud=False, several_roots=0 * self.several_roots)
