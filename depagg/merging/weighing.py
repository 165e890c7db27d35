"""Weigh the files as tokenisers, sentence splitters, parsers and taggers.

A good parser may be a poor tagger, and files that share a tokeniser count once as such.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, sentence_break_votes, token_votes
from depagg.align.text import normal_form
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, on_grid, positive_on_grid, sums
from depagg.conll.column import FORM, LEMMA
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.merging.candidates import Candidates
from depagg.merging.networks import Weights
from depagg.merging.rating import RatedPanel, as_if_unrelated
from depagg.merging.recurrence import text_merit
from depagg.merging.tags import column_votes
from depagg.merging.trained import TrainedFit
from depagg.ud.schemes import FOREIGN, deferring, having_role
from depagg.votes.counting import ABSTAIN, Votes, copy_discount
from depagg.votes.families import (
    HEDGE,
    Agreement,
    Families,
    best_weights,
    hedged_weights,
    rate,
    sample_trust,
    weigh,
    with_types,
)

_BREVITY_SLOPE = 3.0  # points of wrong words, for each 1% of description length
_POPULARITY_SLOPE = 0.005  # being used by many parsers speaks for a tokeniser, just
# If files' letters per character of text differ by more than this, some have stripped their marks.
_STRIPPED_MARKS = 0.1
_PARSER_IN_COLUMNS = 0.2  # how far being a good parser speaks for one's other columns
_JOINING_SLOPE = 0.3  # merit, for each nat by which lemmas are less varied than forms
_POPULARITY_SHARE = 0.1  # of a column's weight, which goes by a tagger's users


class Told(NamedTuple):
    """What the user has said of some accuracies, with --weights or --labelled."""

    revise: Callable[[Floats], Floats]  # (K,) estimates, in the light of that
    certainty: float  # 0 if nothing was said, and 1 if the accuracies were given


class Tokenisers(NamedTuple):
    """The files as tokenisers: how far they agree on tokens and words, and their brevity."""

    agreement: Agreement
    brevity: Floats  # (K,) as merit

    @classmethod
    def of(cls, panel: Panel) -> "Tokenisers":
        agreement = Agreement.of(token_votes(panel, with_words=True))
        distinct, tokeniser, _ = agreement.distinct
        brevity = np.zeros(len(distinct))
        if len(distinct) > 1:
            trust = sample_trust(agreement.n_votes.max() / 5)
            brevity -= _BREVITY_SLOPE * trust * _excess_length(panel, distinct)
        return cls(agreement, brevity[tokeniser])

    def weights(self, voice: Floats, told: Told) -> Floats:
        """Return (K,) weights. Each file vouches for its tokeniser with its `voice`."""
        _, tokeniser, _ = self.agreement.distinct
        users = np.maximum(np.round(np.bincount(tokeniser, voice)), 1)[tokeniser]
        merit = self.brevity + _POPULARITY_SLOPE * np.log(users)
        return best_weights(self.agreement, told.revise(rate(self.agreement, merit)))


def _excess_length(panel: Panel, files: Ints) -> Floats:
    """Return from 0 to 1 how much longer than the shortest each file's description of the text is.

    Right words recur, so the best tokeniser gives the shortest.
    """
    covered = np.array([panel.reference.placements[file].covered for file in files])
    has_text = covered > 0
    if not has_text.any():
        return np.ones(len(files))
    forms = [panel.parses[file].columns[FORM].counts() for file in files[has_text]]
    # Accents tell words apart, but a file that strips them must not win by that.
    words = _normalised(forms, keeps_marks=True)
    letters = [sum(len(word) * times for word, times in uses.items()) for uses in words]
    if np.ptp(letters / covered[has_text]) > _STRIPPED_MARKS:
        words = _normalised(forms, keeps_marks=False)
    cost = np.full(len(files), np.inf)
    cost[has_text] = list(map(_description_length, words)) / covered[has_text]
    excess: Floats = np.minimum(cost / max(cost.min(), 1e-9), 2) - 1
    return excess


def _normalised(files: list[dict[str, int]], keeps_marks: bool) -> list[Counter[str]]:
    """Return each file's counts of forms as counts of normal forms."""
    normal = {form: normal_form(form, keeps_marks) for form in set().union(*files)}
    normalised = [Counter[str]() for _ in files]
    for forms, words in zip(files, normalised, strict=True):
        for form, times in forms.items():
            words[normal[form]] = words.get(normal[form], 0) + times
    return normalised


def _description_length(uses: Counter[str]) -> float:
    """Nats to spell each different word once, and draw all from a Chinese restaurant process."""
    letters = np.array(sorted(Counter(" ".join(uses) + " ").values()))
    spelling = -letters @ np.log(letters / letters.sum())
    novelty = len(uses) / 2  # the process's concentration
    choosing = math.lgamma(novelty + uses.total()) - math.lgamma(novelty)
    choosing -= len(uses) * math.log(novelty) + math.fsum(map(math.lgamma, uses.values()))
    return float(spelling + choosing)


def weigh_splitters(panel: Panel, segmentation: Segmentation, parser_weights: Floats) -> Floats:
    """(K,) parsers with the same sentence breaks split the weight of the heaviest among them."""
    breaks = sentence_break_votes(panel, segmentation.start)[0]
    splitters = [row.tobytes() for row in breaks[: panel.n_voters]]
    shared = []
    for splitter in splitters:
        users = [other == splitter for other in splitters]
        shared.append(parser_weights[users].max() / sum(users))
    trust = sample_trust(segmentation.n_words)  # A short text gets nearly even weights.
    even = copy_discount(splitters, trust)
    return positive_on_grid(trust * np.array(shared) + (1 - trust) * even / even.sum())


class RatedParsers(NamedTuple):
    families: Families
    unlabelled: Floats  # (K,) the ratings before anything was told
    as_splitters: Floats  # (K,) weights
    trained: TrainedFit | None = None


def by_families(
    candidates: Candidates,
    agreement: Agreement,
    has_strange_labels: Bools,
    voters: Sequence[Table],
    told: Told,
) -> RatedParsers:
    """Rate and weigh the parsers by agreement, and by how much their arcs tell of the words."""
    merit = text_merit(candidates.arcs, candidates.words, agreement.copy_discount)
    # Finer labels tell more about the words without being any more right.
    merit[has_strange_labels] = merit.min()
    unlabelled = _foreign_last(rate(as_if_unrelated(agreement, merit), merit), voters)
    families = with_types(weigh(agreement, told.revise(unlabelled)), agreement, candidates.votes)
    if not told.certainty:
        families = _without_foreign(families, voters)
    return RatedParsers(families, unlabelled, _as_splitters(agreement, unlabelled, told))


def by_training(
    rated: RatedPanel, votes: Votes, voters: Sequence[Table], told: Told, weights: Weights
) -> RatedParsers:
    """Rate and weigh the parsers by the trained rater. Of `voters`, only the roles are read."""
    features, strange = rated.features, rated.has_strange_labels
    agreement, unlabelled = features.agreement, features.rating(weights)
    if strange.any() and not strange.all():  # Such files rank no higher than any other.
        unlabelled[strange] = np.minimum(unlabelled[strange], unlabelled[~strange].min())
    unlabelled = _foreign_last(unlabelled, voters)
    rating, voice = told.revise(unlabelled), features.voice

    # As `families` weighs them, but with the hedge spread evenly over voices, not over files.
    even, hedge = voice / voice.sum(), HEDGE / max(voice.sum(), 1)
    weight = positive_on_grid((1 - hedge) * best_weights(agreement, rating) + hedge * even)
    families = Families(rating, weight[:, None], voice, agreement.original.astype(np.float64))
    families = with_types(families, agreement, votes)
    # The draft goes halfway to one voice for each family, so a wrong rating cannot confirm itself.
    drafting = positive_on_grid((hedged_weights(agreement, told.revise(features.guess)) + even) / 2)
    if not told.certainty:
        families = replace(_without_foreign(families, voters), share=deferring(voters, voice))
        drafting = deferring(voters, drafting)

    # The ratings give only differences, so shift them until the best is at the panel's level.
    at_level = np.maximum(unlabelled - unlabelled.max() + features.level(weights), 0.01)
    level = float(told.revise(at_level).max())
    trained = TrainedFit(
        weights, drafting, told.certainty, rated.is_ud, rated.many_roots, rated.root_bound, level
    )
    return RatedParsers(families, unlabelled, _as_splitters(agreement, unlabelled, told), trained)


def _as_splitters(agreement: Agreement, unlabelled: Floats, told: Told) -> Floats:
    """(K,) weights on sentence breaks. Accuracies that were given count, but labelled words do not.

    Those are scored within the gold's sentences, so they say nothing of splitting.
    """
    return hedged_weights(agreement, told.revise(unlabelled) if told.certainty == 1 else unlabelled)


def _foreign_last(accuracy: Floats, voters: Sequence[Table]) -> Floats:
    """(K,) rate a file in a foreign scheme at nothing, since it has no arcs to be rated by."""
    return np.where(having_role(voters, FOREIGN), 0.01, accuracy)


def _without_foreign(families: Families, voters: Sequence[Table]) -> Families:
    """Give the weights of files in a foreign scheme to the others."""
    if not having_role(voters, FOREIGN).any():
        return families
    weight = np.stack([deferring(voters, column) for column in families.weight.T], axis=1)
    return replace(families, weight=positive_on_grid(weight / weight.sum(axis=0)))


def usable_share(candidates: Candidates) -> Floats:
    """(K,) in the sentences that a parser has, the share of words with an arc of its own."""
    usable = candidates.exact & (candidates.arcs.head != NO_HEAD)
    present = candidates.arcs.throughout_sentences(candidates.has_word)
    share: Floats = usable.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    return share


def weigh_taggers(
    alignment: Alignment, column: int, accuracy: Floats, discount: Floats, told: Told
) -> Floats:
    """(K,) the weights on one column, given the files' accuracies as parsers.

    `discount` (K,) is 1/n for each of n copies of one parse.
    """
    _, codes, voting = column_votes(alignment, column)
    agreement = Agreement.of(Votes.from_table(np.where(voting, codes, ABSTAIN).T))
    distinct, tagger, _ = agreement.distinct
    as_parsers = sums(tagger, discount * accuracy, 0) / sums(tagger, discount, 0)
    merit = _PARSER_IN_COLUMNS * as_parsers[tagger]
    if column == LEMMA and voting.any():
        # A lemmatiser joins forms; a tool without one copies them. Joining more than is usual
        # earns nothing, since a single lemma for all would join most.
        forms = alignment.segmentation.forms.codes
        joining = [
            _entropy(forms[has_lemma]) - _entropy(lemmas[has_lemma])
            for lemmas, has_lemma in zip(codes, voting, strict=True)
        ]
        usual = np.median([joining[file] for file in distinct if voting[file].any()])
        merit += _JOINING_SLOPE * np.minimum(joining, usual)
    weights = best_weights(agreement, told.revise(rate(agreement, merit)))
    # Parsers that adopt one tagger's output vouch for it, so a share goes by numbers.
    by_numbers = discount / discount.sum()
    return on_grid((1 - _POPULARITY_SHARE) * weights + _POPULARITY_SHARE * by_numbers)


def _entropy(codes: Ints) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / max(len(codes), 1)
    return float(-shares @ np.log(shares))
