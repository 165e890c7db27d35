"""Training cases: some of a panel's parsers, aligned as in a merge, beside the gold."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.arcs import Arcs
from depagg.merging.candidates import UD_TAGS, Candidates, WordFacts
from depagg.merging.networks import Weights
from depagg.merging.rating import RatedPanel, completed, rated_panel
from depagg.merging.trained import TrainedScorer
from depagg.merging.weighing import Told, by_training
from depagg.votes.counting import Votes
from scripts.training.optimiser import Examples

NO_MATCH = -9


@dataclass(frozen=True)
class Case:
    """What the merge's own code made of one block, and the gold on its words."""

    panel: str
    candidates: Candidates  # as the scorer got them
    rated: RatedPanel  # as the fit had it
    voters: Sequence[Table]  # without their words: they give the files' roles
    several_roots: np.ndarray  # (K,)
    token_weights: np.ndarray  # (K,)
    gold_head: np.ndarray  # (N,) on the merged words, or NO_MATCH
    gold_relation: np.ndarray
    # The gold's number of words, and the parsers' (K,) LAS F1 from 0 to 1. Not for excerpts.
    n_gold: int = 0
    las: np.ndarray | None = None
    disputes: Mapping[str, Examples] = field(default_factory=dict)  # by network

    def fresh_candidates(self) -> Candidates:
        """Return a copy, so that the case does not keep all that is derived from its arcs."""
        arcs = self.candidates.arcs
        wide = {name: getattr(arcs, name).astype(np.int64) for name in ("head", "relation")}
        arcs = replace(arcs, **wide)
        return self.candidates._replace(arcs=arcs, votes=arcs.votes)

    def compact(self) -> "Case":
        arcs = self.candidates.arcs
        arcs = replace(arcs, head=arcs.head.astype("i4"), relation=arcs.relation.astype("i2"))
        return replace(self, candidates=self.candidates._replace(arcs=arcs, votes=None))

    def scorer(self, votes: Votes, weights: Weights, certainty: float = 0) -> TrainedScorer:
        """Return what a fit gives. With some `certainty`, the true accuracies are partly known."""
        told = Told(lambda x: x + certainty * (self.accuracy - x), certainty)
        parsers = by_training(self.rated, votes, self.voters, told, weights)
        return TrainedScorer(parsers.families, parsers.trained)

    @cached_property
    def accuracy(self) -> np.ndarray:
        """(K,) the parsers' true accuracies, on the equal terms on which parsers are rated."""
        spared = self.fresh_candidates().sparing(self.rated.root_bound)
        trees = completed(spared, self.rated.features.agreement.copy_discount)
        right = (trees.head == self.gold_head) & (trees.relation == self.gold_relation)
        return (right.sum(axis=1) + 0.8) / ((trees.head != NO_HEAD).sum(axis=1) + 1)

    def right(self, arcs: Arcs) -> np.ndarray:
        """Mark the (C,) candidates that are right."""
        word = arcs.votes.item
        return (arcs.candidate_head == self.gold_head[word]) & (
            arcs.candidate_relation == self.gold_relation[word]
        )

    def excerpt(self, n_words: float, draw: random.Random) -> "Case":
        """Return about so many words, in whole sentences from a random place."""
        old, bounds = self.fresh_candidates(), self.candidates.arcs.sentences
        n_sentences = len(bounds) - 1
        size = max(1, min(n_sentences, int(n_sentences * n_words / bounds[-1])))
        bounds = bounds[(first := draw.randrange(n_sentences - size + 1)) : first + size + 1]
        low, kept = bounds[0], slice(bounds[0], bounds[-1])

        def heads(head: np.ndarray) -> np.ndarray:
            head = head[..., kept]
            return np.where(head < 0, head, np.where(head < low, NO_MATCH, head - low))

        words = WordFacts(*(np.append(values[kept], values[ROOT]) for values in old.words))
        arcs = replace(
            old.arcs,
            head=heads(old.arcs.head),
            relation=old.arcs.relation[:, kept].copy(),
            sentences=bounds - low,
        )
        marks = (each[:, kept].copy() for each in (old.has_word, old.exact, old.has_tag))
        excerpt = replace(
            self,
            candidates=Candidates(arcs, arcs.votes, words, *marks),
            gold_head=heads(self.gold_head),
            gold_relation=self.gold_relation[kept].copy(),
            las=None,
            disputes={},
        )
        return excerpt._rated_again(self.rated.is_ud) if arcs.votes.n_candidates else excerpt

    def without_ud(self, keeps_tags: bool) -> "Case":
        """Return the case as if its labels were those of an unknown scheme."""
        words = self.candidates.words
        if not keeps_tags:
            words = words._replace(ud_tag=words.ud_tag * (words.ud_tag == len(UD_TAGS) - 1))
        candidates = self.candidates._replace(words=words)
        case = replace(self, candidates=candidates, several_roots=0 * self.several_roots)
        return case._rated_again(is_ud=False)

    def _rated_again(self, is_ud: bool) -> "Case":
        strange = self.rated.has_strange_labels
        rated = rated_panel(self.fresh_candidates(), self.several_roots, is_ud, strange)
        return replace(self, rated=rated)
