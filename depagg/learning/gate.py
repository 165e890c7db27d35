"""The one test that all that is learnt must pass. Its evidence is whole sentences.

A *gain* is how much better something does on one word that it has not seen: 1 if it mends the
word, and -1 if it breaks it. Its *say*, from 0 to 1, is how far it may then move the merge.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.annotation.overlay import Overlay
from depagg.arrays import (
    Bools,
    Floats,
    Hashes,
    Ints,
    combine,
    first_maximum,
    on_grid,
    run_starts,
    sums,
)
from depagg.conll.column import FORM, Column
from depagg.conll.table import Table

N_FOLDS = 4
# In standard errors. No two sentences can pass the first; five that agree reach the last.
_NO_SAY, _FULL_SAY = math.sqrt(2), 2.0
# Of the say, what better chances earn without better choices. It is enough to settle close calls.
FOR_CHANCES = 0.25
_UNSURPRISED = 0.02  # added to a chance before its log is taken, so that no one word rules
# A kind of change is not the one that was tested if the text gets it so many times as often.
_FAR_MORE_OFTEN, _BY_CHANCE = 5, 2
_NEARLY_ALL = 0.98  # of the tested words
_RUN_ON_WORDS = 40  # Parsers whose sentences are longer on average do not find the text's breaks.
UNCHANGED = 0  # the kind of a choice that stays as it was


def sentence_keys(table: Table) -> Hashes:
    """(S,) return a key for each sentence, which its repeats share.

    Repeats have the same letters, whatever their case, digits, punctuation and tokens.
    """
    forms, which = table.columns[FORM].distinct()
    letters = ["".join(filter(str.isalpha, form.lower())) for form in forms]
    words = [letters[form] for form in which.tolist()]
    spans = pairwise(table.sentences.tolist())
    return Column.of("".join(words[first:stop]) for first, stop in spans).hashes


def evidence_keys(overlay: Overlay) -> Hashes:
    """(S,) return the keys of a block's annotated sentences.

    Those that a person cut from one merged sentence, such as the items of a list, share a key.
    """
    table, voted, spliced = overlay.annotation.table, overlay.voted, overlay.segmentation
    keys = sentence_keys(table)
    if voted.n_words > _RUN_ON_WORDS * voted.n_sentences:
        return keys
    start = spliced.start[spliced.word_token[overlay.words]]  # of each annotated word
    merged = np.searchsorted(voted.start[voted.sentence_tokens[:-1]], start, "right")
    keys = keys.copy()
    for at, first in enumerate(table.sentences[1:-1].tolist(), 1):
        if merged[first] == merged[first - 1]:
            keys[at] = keys[at - 1]
    return keys


def earned_say(gains: Floats, groups: Hashes) -> float:
    """Return the say that some gains earn, given each one's group: as a rule, its sentence.

    Each group is one piece of evidence. The say grows with the sum of those pieces, measured
    against what the sum would be by chance, so it takes three sentences to earn any.
    """
    # Large totals are damped, so that an odd sentence neither carries the others nor drowns them.
    totals = np.arcsinh(np.bincount(np.unique(groups, return_inverse=True)[1], gains))
    by_chance = math.sqrt(np.sum(totals**2) + math.asinh(1) ** 2)  # as if with one sentence more
    say = np.interp(totals.sum() / by_chance, [_NO_SAY, _FULL_SAY], [0, 1])
    return float(on_grid(np.asarray(say)))


def is_believed(gains: Floats, sentences: Hashes) -> bool:
    """Return whether some gains earn any say. This decides what can only be taken or left."""
    return earned_say(gains, sentences) > 0


class Results(NamedTuple):
    """What something that was learnt does on words that it has not seen."""

    word: Ints
    kind: Hashes  # of change
    gain: Floats
    chance_gain: Floats  # how much likelier it makes the right answer, even if that is not chosen
    sureness: Floats  # the chance that the merge gave its own answer


@dataclass(frozen=True)
class Revision:
    """The chances that C options have before and after a step. Each *choice* takes one of its own.

    A choice is a word's arc, its tag, or one of its features. Its *kind* of change is the pair of
    the names of its best options, such as NOUN and VERB.
    """

    word: Ints  # for each choice
    choice: Ints  # (C,) sorted
    name: Hashes  # (C,)
    before: Floats  # (C,) all 0 in a choice that had no answer
    after: Floats

    def best(self, chances: Floats) -> Ints:
        """Return each choice's likeliest option."""
        return first_maximum(self.choice, chances, len(self.word))

    @cached_property
    def sureness(self) -> Floats:
        """The chance of each choice's best option before the step."""
        return self.before[self.best(self.before)]

    @cached_property
    def kind(self) -> Hashes:
        old, new = self.best(self.before), self.best(self.after)
        is_answered = self.sureness > 0
        kind = combine(self.name[old] * is_answered, self.name[new])
        return np.where(is_answered & (old == new), UNCHANGED, kind)

    def results(self, right: Bools, is_judged: Bools) -> Results:
        """Return the results on the choices that a person has judged, given the right options."""
        scores = []
        for chances in self.before, self.after:
            is_right = (right & (chances > 0))[self.best(chances)]
            chance = sums(self.choice, chances * right, len(self.word))
            scores.append(np.array([is_right, np.log(chance + _UNSURPRISED)]))
        gain, chance_gain = (scores[1] - scores[0])[:, is_judged]
        word, kind, sureness = self.word[is_judged], self.kind[is_judged], self.sureness[is_judged]
        return Results(word, kind, gain, chance_gain, sureness)


@dataclass(frozen=True)
class Gate:
    """The say of a step: in each kind of change that has its own, and in all else."""

    by_kind: Mapping[int, float]
    general: float
    # People check doubtful words, and gains on those say little of surer ones.
    surest_tested: float = 1.0
    on_surer: float = 0.0  # in place of the general say just past that, from where it fades

    @classmethod
    def earned(cls, results: Results, sentence: Hashes, for_chances: float = FOR_CHANCES) -> "Gate":
        """Return the gate that some results earn. `sentence` is the key of each word's.

        Better chances earn the part `for_chances` of a full say, and better choices the rest.
        """
        sentence, kinds, gains = sentence[results.word], results.kind, results.gain
        least = for_chances * earned_say(results.chance_gain, sentence)
        # One or two conventions do not speak for other changes, so many kinds must gain too.
        general = min(earned_say(gains, sentence), earned_say(gains, kinds))
        by_kind, order = {}, np.argsort(kinds, kind="stable")
        for own in np.split(order, np.flatnonzero(run_starts(kinds[order])))[1:]:
            if (kind := int(kinds[own[0]])) == UNCHANGED:
                continue
            if is_believed(-gains[own], sentence[own]) and results.chance_gain[own].sum() < 0:
                by_kind[kind] = 0.0
            elif (say := earned_say(gains[own], sentence[own])) > 0 and say >= general:
                by_kind[kind] = float(np.interp(say, [0, 1], [max(least, FOR_CHANCES), 1]))
        surest = float(np.quantile(results.sureness, _NEARLY_ALL)) if len(gains) else 0
        return cls(by_kind, float(np.interp(general, [0, 1], [least, 1])), surest, least)

    @property
    def is_shut(self) -> bool:
        return not (self.general or any(self.by_kind.values()))

    def at_most(self, most: float) -> "Gate":
        by_kind = {kind: min(say, most) for kind, say in self.by_kind.items()}
        return Gate(by_kind, min(self.general, most), self.surest_tested, min(self.on_surer, most))

    def within(self, tested: Results, on_text: Revision) -> "Gate":
        """Return it shut to the changes that the text gets far more often than the tested words."""
        seen, by_kind = Counter(tested.kind.tolist()), dict(self.by_kind)
        scale = _FAR_MORE_OFTEN * len(np.unique(on_text.word)) / len(np.unique(tested.word))
        for kind, times in Counter(on_text.kind.tolist()).items():
            if kind != UNCHANGED and times > scale * (seen[kind] + 1) + _BY_CHANCE:
                by_kind[kind] = 0.0
        return replace(self, by_kind=by_kind)

    def chances(self, revision: Revision) -> Floats:
        """(C,) return the old chances, moved toward the new as far as the step has a say."""
        kinds, which = np.unique(revision.kind, return_inverse=True)
        own = np.array([self.by_kind.get(kind, np.nan) for kind in kinds.tolist()])[which]
        fading = self.on_surer * self.surest_tested / np.maximum(revision.sureness, 1e-9)
        general = np.where(revision.sureness > self.surest_tested, fading, self.general)
        say = np.where(np.isnan(own), general, own)[revision.choice]
        chances: Floats = (1 - say) * revision.before + say * revision.after
        return chances


OPEN = Gate({}, 1.0)
