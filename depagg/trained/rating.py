"""Rate parsers without gold, from their agreement and from how regular their own trees are.

A parser is judged only by the arcs that it made for the merged words, so its rating does not hang
on whose tokens won.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from depagg.aggregators.families import rate, sample_trust
from depagg.aggregators.kinship import Agreement
from depagg.arcs.arcs import Arcs
from depagg.arcs.evidence import VotedTree, mean_lift, text_merit
from depagg.arcs.settings import PARSING
from depagg.arrays import Floats, Ints, any_in_runs, log_odds_of, logistic, on_grid, sums
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.trained.conventions import UNUSUAL_HEAD_TAG, UNUSUAL_TAG
from depagg.trained.proposals import UD_RELATIONS, Proposals, WordFacts, numbers_in
from depagg.trained.relatives import voices
from depagg.trained.weights import Weights

# A relation is taken to allow one dependent for each head if fewer than this share have a twin.
_RARELY_TWINNED = 0.08
_CONCORDANT = ("amod", "appos", "conj", "det", "flat")
_FEW_ARCS = 20
# These tell of a panel's level. Measured on the merged tags, they do not tell its parsers apart.
_AGAINST_UD = ("odd_tag", "odd_head_tag")
_GOOD_LAG = 0.05  # a parser this far behind counts 1/e as much toward the panel's level
_MOST_SHIFT = 2.5  # of the level, in log-odds


@dataclass(frozen=True)
class RaterFeatures:
    """The features by which K parsers are rated."""

    agreement: Agreement
    guess: Floats  # (K,) accuracies by the rule of `families`
    values: dict[str, Floats]  # (K,) for each feature
    overall: dict[str, float] = field(default_factory=dict)  # of the panel as a whole

    @property
    def level_rater(self) -> str:
        """The name of the regression that gives this panel's level."""
        return "level" if np.count_nonzero(self.agreement.n_votes[self._distinct]) > 1 else "alone"

    @property
    def _distinct(self) -> Ints:
        return self.agreement.distinct[0]

    def level(self, weights: Weights) -> float:
        """Return the LAS to expect of the best parser: the guess, corrected by a regression.

        Agreement alone cannot tell good parsers from poor ones that err alike.
        """
        overall = {name: np.array(value) for name, value in self.overall.items()}
        shift = weights.adjustment(self.level_rater, overall).clip(-_MOST_SHIFT, _MOST_SHIFT)
        trust = sample_trust(self.agreement.n_votes.max() / 2)
        return float(on_grid(logistic(overall["guess"] + trust * shift)))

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


def rater_features(proposals: Proposals, is_ud: bool) -> RaterFeatures:
    """Compute the features by which parsers are rated, from their agreement and their trees."""
    arcs, words = proposals.arcs, proposals.words
    exact = replace(arcs, head=np.where(proposals.exact, arcs.head, NO_HEAD))
    agreement = Agreement.of(exact.votes if exact.votes.n_candidates else arcs.votes)
    distinct, which, _ = agreement.distinct
    trees = completed(proposals, agreement.copy_discount)
    merit = text_merit(trees, words.shapes, agreement.copy_discount, PARSING)
    voice = voices(agreement)

    ud_relation = is_ud * numbers_in(UD_RELATIONS, arcs.relations)
    regularity = [_regularity(trees, k, words, ud_relation) for k in distinct]
    values = {name: np.array([each[name] for each in regularity])[which] for name in regularity[0]}
    values["twins"] = _twin_rates(trees, distinct, sums(which, voice, 0))[which]
    # In a poor panel the one that is far from the rest may be the good one. Its relations then
    # follow the words more closely than theirs do.
    guess = rate(agreement, merit, excused=values["stem"] > np.median(values["stem"][distinct]))
    values |= {"guess": guess, "merit": merit * guess.max(), "agreement": rate(agreement)}
    overall = _overall(proposals, values, voice, is_ud)
    values = {name: each for name, each in values.items() if name not in _AGAINST_UD}
    return RaterFeatures(agreement, guess, values, overall)


def _overall(
    proposals: Proposals, values: dict[str, Floats], voice: Floats, is_ud: bool
) -> dict[str, float]:
    """Return the features of the panel's level: mostly means over its better parsers."""
    guess, bounds = values["guess"], proposals.arcs.sentences
    weight = voice * np.exp((guess - guess.max()) / _GOOD_LAG)
    mean = {name: weight @ each / weight.sum() for name, each in values.items()}
    n_words = any_in_runs(proposals.has_word, bounds) @ np.diff(bounds)
    n_cut_otherwise = n_words - proposals.has_word.sum(axis=1)
    is_tagged = is_ud and proposals.words.ud_tag[:-1].any()
    return {
        "constant": 1.0,
        "guess": float(log_odds_of(guess.max(), 0.03)),
        "few_voices": 1 / voice.sum(),
        "cut_otherwise": np.log(0.01 + weight @ n_cut_otherwise / max(weight @ n_words, 1e-9)),
        **{name: mean[name] for name in ("stem", "ending", "marker", "chain")},
        # Zero for a usual share of such arcs, and where it cannot be known.
        **{x: is_tagged * np.log(0.3 + mean[x] / 0.06) for x in _AGAINST_UD},
    }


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


def _regularity(arcs: Arcs, parser: int, words: WordFacts, ud_relation: Ints) -> dict[str, float]:
    """Return how well one parser's relations predict the words, and how often they are amiss."""
    heads, relations = arcs.head[parser], arcs.relation[parser]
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
    faults = {
        "case_clash": concordant & (case != head_case),
        "odd_tag": UNUSUAL_TAG[ud_relation[relation], words.ud_tag[word]],
        "odd_head_tag": UNUSUAL_HEAD_TAG[ud_relation[relation], words.ud_tag[head]],
    }
    return (
        {name: mean_lift(*view) for name, view in views.items()}
        | {name: float(marked.sum()) / (len(word) + _FEW_ARCS) for name, marked in faults.items()}
        | {"entropy": -float(uses @ np.log(uses))}
    )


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
