"""Rate parsers without gold, from their agreement and from how regular their own trees are.

A parser is judged only by the arcs that it made for the merged words, so its rating does not hang
on whose tokens won.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats, Ints, any_in_runs, log_odds_of, logistic, on_grid, sums
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.arcs import Arcs, VotedTree
from depagg.merging.candidates import (
    UNUSUAL_HEAD_TAG,
    UNUSUAL_TAG,
    Candidates,
    WordFacts,
    ud_relations,
)
from depagg.merging.networks import Weights
from depagg.merging.recurrence import lifts_of, markers, text_merit
from depagg.votes.families import Agreement, kinship, rate, sample_trust, shares

# A parser allows several roots if it gives them to this share of its sentences. Above the second
# share they are the scheme's habit, and not words that it failed to attach.
_ALLOWS_ROOTS, _HABIT_OF_ROOTS = 0.1, 0.5
_LEADER_LAG = 0.03  # a parser this near to the best has a say on whether there may be several
# Unrelated parsers differ on at least this share of the words, unless the whole panel agrees
# more; and on at least this part of what each usually differs by.
_LEAST_DISAGREEMENT, _LEAST_PART = 0.1, 0.7
_USUAL_PART = 0.85  # the part that the nearest two of three unrelated parsers commonly differ by
_FAR_BEHIND = 0.2  # in merit: such a parser is far from any other, related or not
_FEW_PARSERS = 6  # among more, taking kinship out of the agreement makes the ratings no better
# A relation is taken to allow one dependent for each head if fewer than this share have a second.
_RARELY_TWINNED = 0.08
_CONCORDANT = ("amod", "appos", "conj", "det", "flat")  # their words share their head's case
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
    voice: Floats  # (K,) see `voices`
    overall: dict[str, float] = field(default_factory=dict)  # of the panel as a whole

    @property
    def is_alone(self) -> bool:
        """Whether only one parser has arcs, apart from its copies."""
        return int(np.count_nonzero(self.agreement.n_votes[self.agreement.distinct[0]])) < 2

    @property
    def trust(self) -> float:
        """From 0 to 1, how far the sample is long enough for these features to tell."""
        return sample_trust(self.agreement.n_votes.max() / 2)

    def level(self, weights: Weights) -> float:
        """Return the LAS to expect of the best parser: the guess, corrected by a regression.

        Agreement alone cannot tell good parsers from poor ones that err alike.
        """
        overall = {name: np.array(value) for name, value in self.overall.items()}
        shift = weights.adjustment("alone" if self.is_alone else "level", overall)
        log_odds = overall["guess"] + self.trust * shift.clip(-_MOST_SHIFT, _MOST_SHIFT)
        return float(on_grid(logistic(log_odds)))

    def rating(self, weights: Weights) -> Floats:
        """Return (K,) estimated accuracies: the guess, corrected by a regression on the features.

        Only their differences mean anything.
        """
        _, which, copies = self.agreement.distinct
        estimate = self.guess + self.trust * weights.adjustment("arcs", self.values)
        estimate = (np.bincount(which, estimate) / copies)[which]  # copies get their mean
        is_silent = self.agreement.n_votes == 0
        estimate[is_silent] = -1  # below any other
        # Two parsers' accuracies cannot differ by more than their votes do.
        room = np.where(is_silent, 1, 1 - self.agreement.rate[estimate.argmax()])
        gap = np.minimum(estimate.max() - estimate, room)
        return on_grid(np.maximum(self.guess.max() - gap[self.agreement.original], 0.01))


class RatedPanel(NamedTuple):
    features: RaterFeatures
    is_ud: bool
    many_roots: bool
    root_bound: Bools  # (K,) the parser never gives the further roots that the scheme has
    has_strange_labels: Bools  # (K,)


def rated_panel(
    candidates: Candidates, several_roots: Floats, is_ud: bool, has_strange_labels: Bools
) -> RatedPanel:
    """Compute the rater's features, and settle whether sentences may have several roots.

    `several_roots` (K,) is the share of each parser's sentences that have more than one.
    """
    features = _rater_features(candidates, is_ud)
    is_leader = features.guess >= features.guess.max() - _LEADER_LAG
    among_leaders = 0 if is_ud else several_roots[is_leader].max()  # UD allows only one root
    root_bound = (several_roots < _ALLOWS_ROOTS) & (among_leaders > _HABIT_OF_ROOTS)
    if root_bound.any():
        features = _rater_features(candidates.sparing(root_bound), is_ud)
    many_roots = bool(among_leaders > _ALLOWS_ROOTS)
    return RatedPanel(features, is_ud, many_roots, root_bound, has_strange_labels)


def voices(agreement: Agreement, merit: Floats) -> Floats:
    """(K,) 1 for a parser with no relatives, and 1/n for one of n twins.

    No two parsers are good enough to agree on nearly every word, so those that do are related.
    Among three, skill could explain any agreement, and `kinship` finds none. But two that are much
    nearer to each other than to the third prove to share most of their mistakes.
    """
    distinct, which, copies = agreement.distinct
    among = agreement.among(distinct)
    kin, apart = kinship(among), 1 - among.rate
    if len(distinct) > 2:
        least_apart = np.minimum(_LEAST_PART * _usual_distance(among), _LEAST_DISAGREEMENT)
        kin = np.maximum(kin, 1 - apart / least_apart)
        if len(distinct) == 3:
            nearness = 1 - (apart / (_USUAL_PART * _among_equals(among, merit[distinct]))) ** 2
            kin = np.maximum(kin, sample_trust(among.n_votes.max()) * nearness)
    return on_grid((shares(kin) / copies)[which])


def as_if_unrelated(agreement: Agreement, merit: Floats) -> Agreement:
    """Return a few parsers' agreement without the part that they owe to kinship.

    Twins would otherwise vouch for each other, and outrank a better parser.
    """
    distinct, which, _ = agreement.distinct
    if not 3 <= len(distinct) <= _FEW_PARSERS:
        return agreement
    among = agreement.among(distinct)
    if len(distinct) == 3:  # too few for `kinship`
        by_skill = 1 - _LEAST_PART * _among_equals(among, merit[distinct])
    else:
        # Relatives agree outright on a share `kin` of the words, and by skill on the rest.
        kin = kinship(among)
        by_skill = np.maximum(among.rate - kin, 0) / np.maximum(1 - kin, 1e-6)
    np.fill_diagonal(by_skill, 1)
    most = by_skill[np.ix_(which, which)] * agreement.both
    return Agreement(np.minimum(agreement.same, most), agreement.both)


def _among_equals(agreement: Agreement, merit: Floats) -> Floats:
    """(3, 3) the usual distances, less what the odd one out owes to being worse by its merit."""
    odd_one = agreement.rate.sum(axis=1).argmin()
    unexplained = 1 - (merit.max() - merit[odd_one]) / _FAR_BEHIND
    distance: Floats = _usual_distance(agreement) * max(unexplained, 1e-6)
    return distance


def _usual_distance(agreement: Agreement) -> Floats:
    """(K, K) for each pair, the lesser of its parsers' median disagreements with the others."""
    # Column 0 is each one's distance to itself.
    usual = np.sort(1 - agreement.rate, axis=1)[:, len(agreement.same) // 2 + 1]
    distance: Floats = np.maximum(np.minimum.outer(usual, usual), 1e-6)
    return distance


def _rater_features(candidates: Candidates, is_ud: bool) -> RaterFeatures:
    arcs, words = candidates.arcs, candidates.words
    exact_votes = replace(arcs, head=np.where(candidates.exact, arcs.head, NO_HEAD)).votes
    agreement = Agreement.of(exact_votes if exact_votes.n_candidates else arcs.votes)
    distinct, which, _ = agreement.distinct
    trees = completed(candidates, agreement.copy_discount)
    merit = text_merit(trees, words, agreement.copy_discount)
    voice = voices(agreement, merit)

    regularity = [_regularity(trees, parser, words, is_ud) for parser in distinct]
    values = {name: np.array([each[name] for each in regularity])[which] for name in regularity[0]}
    values["twins"] = _twin_rates(trees, distinct, sums(which, voice, 0))[which]
    # In a poor panel the one that is far from the rest may be the good one. Its relations then
    # follow the words more closely than theirs do.
    excused = values["stem"] > np.median(values["stem"][distinct])
    guess = rate(as_if_unrelated(agreement, merit), merit, excused)
    values |= {"guess": guess, "merit": merit * guess.max(), "agreement": rate(agreement)}
    overall = _overall(candidates, values, voice, is_ud)
    values = {name: each for name, each in values.items() if name not in _AGAINST_UD}
    return RaterFeatures(agreement, guess, values, voice, overall)


def _overall(
    candidates: Candidates, values: dict[str, Floats], voice: Floats, is_ud: bool
) -> dict[str, float]:
    """Return the features of the panel's level: mostly means over its better parsers."""
    guess, bounds = values["guess"], candidates.arcs.sentences
    weight = voice * np.exp((guess - guess.max()) / _GOOD_LAG)
    mean = {name: weight @ each / weight.sum() for name, each in values.items()}
    n_words = any_in_runs(candidates.has_word, bounds) @ np.diff(bounds)
    n_cut_otherwise = n_words - candidates.has_word.sum(axis=1)
    is_tagged = is_ud and candidates.words.ud_tag[:ROOT].any()
    return {
        "constant": 1.0,
        "guess": float(log_odds_of(guess.max(), 0.03)),
        "few_voices": 1 / voice.sum(),
        "cut_otherwise": np.log(0.01 + weight @ n_cut_otherwise / max(weight @ n_words, 1e-9)),
        **{name: mean[name] for name in ("stem", "ending", "marker", "chain")},
        # Zero for a usual share of such arcs, and where it cannot be known.
        **{x: is_tagged * np.log(0.3 + mean[x] / 0.06) for x in _AGAINST_UD},
    }


def completed(candidates: Candidates, weights: Floats) -> Arcs:
    """Return the parsers' arcs, with the vote's arc wherever a parser has other words.

    All parsers can then be compared on the same words.
    """
    arcs = candidates.arcs
    if candidates.exact.all():
        return arcs
    voted = VotedTree.of(arcs, arcs.votes.support(weights))
    borrowed = candidates.has_sentence & ~candidates.exact
    return replace(
        arcs,
        head=np.where(borrowed, voted.head, arcs.head),
        relation=np.where(borrowed, voted.relation, arcs.relation),
    )


def _regularity(arcs: Arcs, parser: int, words: WordFacts, is_ud: bool) -> dict[str, float]:
    """Return how well one parser's relations predict the words, and how often they are amiss."""
    heads, relations = arcs.head[parser], arcs.relation[parser]
    word = np.flatnonzero(heads != NO_HEAD)
    head, relation = heads[word], relations[word]
    head_relation = np.append(relations + 1, 0)[head]  # 0 for the ROOT
    views = {
        "stem": (words.stem[word], relation),
        "ending": (words.ending[word], relation),
        "head_stem": (words.stem[head], relation),
        "marker": (markers(word, head, words)[word], relation),
        "chain": (relation, head_relation),
        "stem_chain": (words.stem[word], head_relation),
    }
    case, head_case = words.case[word], words.case[head]
    must_agree = np.isin(arcs.relations, _CONCORDANT)[relation] & (case > 0) & (head_case > 0)
    ud_relation = ud_relations(arcs.relations, is_ud)[relation]
    faults = {
        "case_clash": must_agree & (case != head_case),
        "odd_tag": UNUSUAL_TAG[ud_relation, words.ud_tag[word]],
        "odd_head_tag": UNUSUAL_HEAD_TAG[ud_relation, words.ud_tag[head]],
    }
    lifts = {name: float(lifts_of(*view).sum()) / max(len(word), 1) for name, view in views.items()}
    rates = {name: float(marked.sum()) / (len(word) + _FEW_ARCS) for name, marked in faults.items()}
    uses = (np.bincount(relation) + 0.01) / (len(word) + 1)
    return lifts | rates | {"entropy": -float(uses @ np.log(uses))}


def _twin_rates(arcs: Arcs, parsers: Ints, voice: Floats) -> Floats:
    """Return how often each of these parsers gives a head two subjects, two objects or the like."""
    n_relations = len(arcs.relations)
    twinned, used = np.zeros((2, len(parsers), n_relations))
    for row, parser in enumerate(parsers):
        attached = arcs.head[parser] > ROOT
        relation = arcs.relation[parser, attached]
        head_and_relation = np.sort(arcs.head[parser, attached] * n_relations + relation)
        repeated = head_and_relation[1:][np.diff(head_and_relation) == 0]
        twinned[row] = 2 * np.bincount(repeated % n_relations, minlength=n_relations)
        used[row] = np.bincount(relation, minlength=n_relations)
    allows_one = voice @ twinned < _RARELY_TWINNED * (voice @ used)
    rates: Floats = twinned[:, allows_one].sum(axis=1) / (used.sum(axis=1) + _FEW_ARCS)
    return rates
