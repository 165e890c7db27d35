"""Rate parsers without gold, from their agreement and from how regular their own trees are.

A parser is judged only by the arcs that it made for the merged words, so its rating does not hang
on whose tokens won.
"""

from dataclasses import dataclass, replace

import numpy as np

from depagg.aggregators.families import rate, sample_trust
from depagg.aggregators.kinship import Agreement
from depagg.arcs.arcs import Arcs
from depagg.arcs.evidence import VotedTree, mean_lift, text_merit
from depagg.arcs.settings import PARSING
from depagg.arrays import Floats, Ints, any_in_runs, on_grid
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.trained.proposals import Proposals, WordFacts
from depagg.trained.relatives import voices
from depagg.trained.weights import Weights

# A relation is taken to allow one dependent for each head if fewer than this share have a twin.
_RARELY_TWINNED = 0.08
_CONCORDANT = ("amod", "appos", "conj", "det", "flat")
_FEW_ARCS = 20


@dataclass(frozen=True)
class Signs:
    """The features by which K parsers are rated."""

    agreement: Agreement
    guess: Floats  # (K,) accuracies by the rule of `families`
    values: dict[str, Floats]  # (K,) for each feature

    def rating(self, weights: Weights, rater: str) -> Floats:
        """Return (K,) estimated accuracies: the guess, corrected by a regression on the features.

        Only their differences mean anything.
        """
        _, which, copies = self.agreement.distinct
        moved = sample_trust(self.agreement.n_votes.max() / 2) * weights.adjustment(
            rater, self.values
        )
        estimate = (np.bincount(which, self.guess + moved) / copies)[which]
        estimate[self.agreement.n_votes == 0] = -1
        # Two parsers' accuracies cannot differ by more than their votes do.
        room = 1 - self.agreement.rate[estimate.argmax()]
        gap = np.minimum(estimate.max() - estimate, np.where(estimate == -1, 1, room))
        return on_grid(np.maximum(self.guess.max() - gap[self.agreement.original], 0.01))


def arc_signs(proposals: Proposals) -> Signs:
    """Compute the features by which parsers are rated, from their agreement and their trees."""
    arcs, words = proposals.arcs, proposals.words
    exact = replace(arcs, head=np.where(proposals.exact, arcs.head, NO_HEAD))
    agreement = Agreement.of(exact.votes if exact.votes.n_candidates else arcs.votes)
    distinct, which, _ = agreement.distinct
    trees = completed(proposals, agreement.copy_discount)
    merit = text_merit(trees, words.shapes, agreement.copy_discount, PARSING)
    guess = rate(agreement, merit)

    regularity = [_regularity(trees.head[k], trees.relation[k], arcs, words) for k in distinct]
    values = {name: np.array([each[name] for each in regularity])[which] for name in regularity[0]}
    values["twins"] = _twin_rates(trees, distinct, voices(agreement.among(distinct)))[which]
    values |= {"guess": guess, "merit": merit * guess.max(), "agreement": rate(agreement)}
    return Signs(agreement, guess, values)


def completed(proposals: Proposals, weights: Floats) -> Arcs:
    """Return the parsers' arcs, with the vote's arc wherever a parser has other words.

    All parsers can then be compared on the same words.
    """
    arcs = proposals.arcs
    if proposals.exact.all():
        return arcs
    voted = VotedTree.of(arcs, arcs.votes.support(weights))
    present = any_in_runs(proposals.has_word & (arcs.head != NO_HEAD), arcs.sentences)
    borrowed = present[:, arcs.word_sentence] & ~proposals.exact
    return replace(
        arcs,
        head=np.where(borrowed, voted.head, arcs.head),
        relation=np.where(borrowed, voted.relation, arcs.relation),
    )


def _regularity(heads: Ints, relations: Ints, arcs: Arcs, words: WordFacts) -> dict[str, float]:
    """Return how well one parser's relations predict the words, and how often its cases clash."""
    shapes, word = words.shapes, np.flatnonzero(heads != NO_HEAD)
    head, relation = heads[word], relations[word]
    head_relation = np.append(relations + 1, 0)[head]
    marker, before = np.zeros(len(heads), dtype=np.int64), word[head > word][::-1]
    marker[heads[before]] = shapes.stem[before]
    views = {
        "stem": (shapes.stem[word], relation),
        "ending": (shapes.ending[word], relation),
        "head_stem": (shapes.stem[head], relation),
        "marker": (marker[word], relation),
        "chain": (relation, head_relation),
        "stem_chain": (shapes.stem[word], head_relation),
    }
    case, head_case = words.morphology[0][word], words.morphology[0][head]
    concordant = np.isin(arcs.relations, _CONCORDANT)[relation] & (case > 0) & (head_case > 0)
    uses = (np.bincount(relation) + 0.01) / (len(word) + 1)
    return {name: mean_lift(*view) for name, view in views.items()} | {
        "case_clash": float(np.sum(concordant & (case != head_case))) / (len(word) + _FEW_ARCS),
        "entropy": -float(uses @ np.log(uses)),
    }


def _twin_rates(arcs: Arcs, parsers: Ints, voice: Floats) -> Floats:
    """Return how often each of these parsers gives a head two subjects, two objects or the like."""
    n_relations = len(arcs.relations)
    twinned, used = np.zeros((2, len(parsers), n_relations))
    for row, parser in enumerate(parsers):
        attached = arcs.head[parser] > ROOT
        relation = arcs.relation[parser, attached]
        slot = np.sort(arcs.head[parser, attached] * n_relations + relation)
        twinned[row] = 2 * np.bincount(
            slot[1:][slot[1:] == slot[:-1]] % n_relations, None, n_relations
        )
        used[row] = np.bincount(relation, None, n_relations)
    is_single = voice @ twinned < _RARELY_TWINNED * (voice @ used)
    rates: Floats = twinned[:, is_single].sum(axis=1) / (used.sum(axis=1) + _FEW_ARCS)
    return rates
