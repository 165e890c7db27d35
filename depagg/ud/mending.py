"""Find the likeliest analysis that breaks no rule, for each sentence that breaks one.

A search changes words' arcs, tags and features, the cheapest changes first. The sentences are
mended in step, because the rules check many revisions as quickly as one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.column import BLANK, FEATS, FORM, LEMMA, UPOS
from depagg.conll.table import Table
from depagg.ud import labels as ud
from depagg.ud.remedies import ARC, PARTS, Proposals, Revision, Word, remedies, with_goeswith_marks
from depagg.ud.rules import (
    NO_EXTPOS,
    RELATION_CODE,
    RELATION_NAMES,
    TAG_CODE,
    TAG_NAMES,
    CodedWords,
    Fault,
    Faults,
    Rule,
    faults_of,
    feature_facts,
)
from depagg.ud.tidy import GivenCells

_BEAM = 2  # revisions of a sentence that are carried on
_TRIED = 4  # remedies for each
_FAULT_COST = 2.0  # what a fault is expected to cost, in ranking revisions
_LAST_RESORT_COST = 3.0
# Searching takes time in proportion to a sentence's changes times its words, up to this.
MAX_WORK = 30_000

_TREE_RULES = (Rule.MISSING_HEAD, Rule.CYCLE, Rule.SECOND_ROOT)
# Rules that a vaguer relation on the fault's other word also mends.
_MENDED_BY_OTHER = (
    Rule.FUNCTION_WORD_DEPENDENT,
    Rule.SECOND_SUBJECT,
    Rule.SECOND_OBJECT,
    Rule.OBLIQUE_OF_NOMINAL,
    Rule.GOESWITH_TYPO,
)


# Marks the faults that may stay, given their words and those words' numbers in the whole table.
MayStay = Callable[[Faults, CodedWords, Ints], Bools]


class Mended(NamedTuple):
    changes: dict[int, tuple[Word, Word]]  # each changed word, as it was and as it will be
    invalid_sentences: int  # that still have a fault


def mend(text: "Text", faults: Faults, proposals: Proposals) -> Mended:
    """Mend those of a text's faults that may not stay. What is given stays, with its faults."""
    coded, original = text.coded, cache(text.word)
    to_mend = text.to_mend(faults, coded, np.arange(len(coded.head)))
    starts = [
        Revision(original, range(*coded.sentences[sentence : sentence + 2]), faults=list(own))
        for sentence, own in groupby(to_mend, lambda fault: coded.sentence.item(fault.word))
    ]
    revisions = [_by_force(revision, text) for revision in _searched(starts, proposals, text)]
    revisions = _without_needless_changes(revisions, text)
    changes = {
        word: (original(word), new) for each in revisions for word, new in each.changes.items()
    }
    n_faulty = len(np.unique(coded.sentence[faults.word]))
    return Mended(changes, n_faulty - sum(revision.is_valid for revision in revisions))


@dataclass(frozen=True)
class Text:
    """The words to be mended, and the check of their revisions."""

    table: Table
    coded: CodedWords
    given: GivenCells
    may_stay: MayStay | None  # None if no fault may

    def word(self, word: int) -> Word:
        """Return a word, which is free to change in what is not given."""
        coded, feats = self.coded, self.table.columns[FEATS][word]
        return Word(
            form=self.table.columns[FORM][word],
            head=coded.head.item(word),
            relation=RELATION_NAMES[coded.relation.item(word)],
            is_outer=coded.is_outer.item(word),
            tag=TAG_NAMES[coded.tag.item(word)],
            external_tag=TAG_NAMES[coded.external_tag.item(word)],
            feats=feats,
            has_lemma=coded.has_lemma.item(word),
            free=self._free_parts(word, feats) if self._has_given.item(word) else PARTS,
        )

    @cached_property
    def _has_given(self) -> Bools:
        parts = self.given.head, self.given.label, *self.given.columns.values()
        has_any: Bools = np.logical_or.reduce(parts)
        return has_any

    def _free_parts(self, word: int, feats: str) -> frozenset[str]:
        given, keeps_features = self.given, self.given.columns[FEATS][word]
        keeps_extpos = keeps_features and feature_facts(feats).extpos != NO_EXTPOS
        is_given = {
            "head": given.head[word],
            "relation": given.label[word],
            "tag": given.columns[UPOS][word] or keeps_extpos,  # which would override a new tag
            "features": keeps_features,
            "lemma": given.columns[LEMMA][word],
        }
        return frozenset(part for part in PARTS if not is_given[part])

    def to_mend(self, faults: Faults, words: CodedWords, numbers: Ints) -> list[Fault]:
        """Return the faults that may not stay."""
        if self.may_stay:
            faults = faults.take(~self.may_stay(faults, words, numbers))
        return faults.listed()

    def check(self, revisions: Sequence[Revision]) -> None:
        """Fill in the faults of new revisions, by laying them end to end as one text."""
        if not revisions:
            return
        first_words = np.array([revision.words.start for revision in revisions])
        words = self.coded.take(self.coded.sentence[first_words])
        # What turns a word's number in the table into its number in `words`, for each revision.
        shifts = words.sentences[:-1] - first_words
        for revision, shift in zip(revisions, shifts.tolist(), strict=True):
            for word, new in revision.changes.items():
                _put(words, word + shift, new, revision.original(word), shift)
        numbers = np.arange(len(words.head)) - shifts[words.sentence]
        faults = faults_of(words)
        n_faults = np.bincount(words.sentence[faults.word], minlength=len(revisions))
        for revision, is_valid in zip(revisions, (n_faults == 0).tolist(), strict=True):
            revision.is_valid = is_valid
        for word, rule, other in self.to_mend(faults, words, numbers):
            fault = Fault(numbers.item(word), rule, numbers.item(other))
            revisions[words.sentence.item(word)].faults.append(fault)


def _put(words: CodedWords, at: int, new: Word, old: Word, shift: int) -> None:
    """Write a changed word into `words`, where its sentence lies `shift` words further on."""
    words.head[at] = new.head if new.head < 0 else new.head + shift
    words.relation[at] = RELATION_CODE[new.relation]
    words.is_outer[at] = new.is_outer
    words.tag[at] = TAG_CODE[new.tag]
    words.external_tag[at] = TAG_CODE[new.external_tag]
    words.has_lemma[at] = new.has_lemma
    if new.feats != old.feats:
        facts = feature_facts(new.feats)
        words.is_negative[at], words.is_possessive[at] = facts.is_negative, facts.is_possessive
        words.has_features[at], words.lacks_typo[at] = new.feats != BLANK, not facts.is_typo


def _is_tree(revision: Revision) -> bool:
    return not any(fault.rule in _TREE_RULES for fault in revision.faults)


def _searched(starts: list[Revision], proposals: Proposals, text: Text) -> list[Revision]:
    """Return each sentence's cheapest revision with the fewest faults, by a beam search."""
    best = dict(enumerate(starts))
    beams = {at: [start] for at, start in best.items()}
    while beams:
        tried = {
            at: [new for revision in beam for new in _next_revisions(revision, proposals)]
            for at, beam in beams.items()
        }
        text.check(list(chain(*tried.values())))
        beams = {}
        for at, revisions in tried.items():
            trees = list(filter(_is_tree, revisions))
            best[at] = min([best[at], *trees], key=lambda tree: (len(tree.faults), tree.cost))
            if hopeful := [tree for tree in trees if best[at].faults or tree.cost < best[at].cost]:
                hopeful.sort(key=lambda tree: tree.cost + _FAULT_COST * len(tree.faults))
                beams[at] = hopeful[:_BEAM]
    return list(best.values())


def _next_revisions(revision: Revision, proposals: Proposals) -> list[Revision]:
    """Return the cheapest few remedies for the gravest fault that has any; none past MAX_WORK."""
    if (len(revision.changes) + len(revision.faults)) * len(revision.words) <= MAX_WORK:
        for fault in sorted(revision.faults, key=lambda fault: fault.rule):
            if found := sorted(remedies(revision, fault, proposals), key=lambda new: new.cost):
                return found[:_TRIED]
    return []


def _without_needless_changes(revisions: list[Revision], text: Text) -> list[Revision]:
    """Take back, one at a time, each change that later ones made needless."""
    finished = []
    while revisions:
        tried = [_with_a_change_undone(revision) for revision in revisions]
        text.check(list(chain(*tried)))
        improved = []
        for revision, undone in zip(revisions, tried, strict=True):
            as_good = [x for x in undone if _is_tree(x) and len(x.faults) <= len(revision.faults)]
            if as_good:
                improved.append(as_good[0])
            else:
                finished.append(revision)
        revisions = improved
    return finished


def _with_a_change_undone(revision: Revision) -> list[Revision]:
    """Return a revision without each of several changes in turn; none past MAX_WORK."""
    changes = revision.changes
    if len(changes) < 2 or len(changes) * len(revision.words) > MAX_WORK:
        return []
    return [
        Revision(
            revision.original,
            revision.words,
            {word: changes[word] for word in changes if word != undone},
        )
        for undone in changes
    ]


def _by_force(revision: Revision, text: Text) -> Revision:
    """Mend many faults at once, where the search found no way or the sentence is too long for it.

    This may change a word again, so it asks what was free in the original.
    """

    def after(changes: dict[int, Word]) -> Revision:
        if not changes:
            return revision
        changed = revision.changed(changes)
        text.check([changed])
        return changed

    if revision.faults:
        revision = after(_marks_attached_beside(revision))
    while revision.faults:
        revision = after(_lifted_off_function_words(revision))
        if not (vague := _made_vague(revision)):
            break
        revision = after(vague)
    return revision


def _movable_words(revision: Revision, *rules: Rule) -> list[int]:
    """Return the words that break one of these rules, and whose heads were not given."""
    faulty = (fault.word for fault in revision.faults if fault.rule in rules)
    return [word for word in faulty if "head" in revision.original(word).free]


def _marks_attached_beside(revision: Revision) -> dict[int, Word]:
    """Attach each misplaced leaf of punctuation to the word before it, or else the first word."""
    words = {word: revision[word] for word in revision.words}
    marks = {word for word, own in words.items() if own.relation == "punct" and own.head >= 0}
    stray = set(_movable_words(revision, Rule.CROSSING_PUNCTUATION, Rule.FUNCTION_WORD_DEPENDENT))
    stray -= {own.head for own in words.values()}
    changes, last_word = {}, min(words.keys() - marks)
    for word, own in words.items():
        if word not in marks:
            last_word = word
        elif word in stray:
            changes[word] = own.attached(last_word, "punct", _LAST_RESORT_COST)
    return changes


def _lifted_off_function_words(revision: Revision) -> dict[int, Word]:
    """Move what a function word may not have to the nearest content word above it."""
    changes = {}
    content_word: dict[int, int] = {}  # above each function word that a climb has passed
    for word in _movable_words(revision, Rule.FUNCTION_WORD_DEPENDENT):
        own = revision[word]
        top, passed = own.head, []
        while revision[top].relation in ud.ALLOWED_CHILDREN and revision[top].head >= 0:
            passed.append(top)
            top = content_word.get(top, revision[top].head)
        content_word |= dict.fromkeys(passed, top)
        if passed:
            changes[word] = own.attached(top, own.relation, _LAST_RESORT_COST)
    return changes


def _made_vague(revision: Revision) -> dict[int, Word]:
    """Change a word of each fault: to the tag that its relation suggests, or else to `dep`.

    `dep` fits any tag but PUNCT, and takes any dependent.
    """

    def can_be_dep(word: int) -> bool:
        own, free = revision[word], revision.original(word).free
        can_fit = own.external_tag != "PUNCT" or "tag" in free
        return can_fit and "relation" in free and own.head >= 0 and own.relation != "dep"

    def as_dep(word: int) -> Word:
        own = revision[word].attached(revision[word].head, "dep", _LAST_RESORT_COST)
        if own.external_tag != "PUNCT":
            return own
        return own._replace(free=revision.original(word).free - ARC).tagged("SYM")

    changes = {}
    for word, rule, other in revision.faults:
        own = revision[word]
        if rule in _TREE_RULES or rule == Rule.UNKNOWN_TAG:
            continue
        if (marked := with_goeswith_marks(own, rule)) != own:
            changes[word] = marked
        elif rule == Rule.TAG_AND_RELATION and "tag" in own.free:
            changes[word] = own.tagged(ud.typical_tag(own.relation))
        elif rule != Rule.GOESWITH_TYPO and can_be_dep(word):
            changes[word] = as_dep(word)
        elif rule in _MENDED_BY_OTHER and can_be_dep(other):
            changes[other] = as_dep(other)
    return changes
