"""Find the cheapest changes that leave no broken rule, for each sentence that has one.

The sentences are mended in step, because the rules check many revisions as quickly as one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np

from depagg.arrays import Bools
from depagg.conll.column import FEATS, FORM, LEMMA, UPOS
from depagg.conll.table import Table
from depagg.ud import labels as ud
from depagg.ud.remedies import Proposals, Revision, Word, remedies
from depagg.ud.rules import (
    NO_EXTPOS,
    RELATION_CODE,
    RELATION_NAMES,
    TAG_CODE,
    TAG_NAMES,
    CodedWords,
    Fault,
    Rule,
    feature_facts,
    find_faults,
)

_BEAM = 2  # revisions of a sentence that are carried on
_TRIED = 5  # remedies for each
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


@dataclass(frozen=True)
class GivenCells:
    """The cells that a person has fixed, each marked among N words."""

    head: Bools
    label: Bools
    columns: Mapping[int, Bools]  # LEMMA to FEATS


def mend(
    table: Table, proposals: Proposals, given: GivenCells
) -> tuple[dict[int, Word], dict[int, Word]]:
    """Return the words that need new arcs, and those that need new tags, to break no rule.

    What is `given` stays, and so may some of its faults. What `goeswith` asks of lemmas and
    features is left to `tidy.with_goeswith_marks`.
    """
    coded = CodedWords.of(table)
    coded = replace(
        coded,
        has_lemma=coded.has_lemma & given.columns[LEMMA],
        has_features=coded.has_features & given.columns[FEATS],
        lacks_typo=coded.lacks_typo & given.columns[FEATS],
    )
    starts = [
        Revision(_words_of(sentence, table, coded, given), faults=list(faults))
        for sentence, faults in groupby(find_faults(coded), lambda x: coded.sentence.item(x.word))
    ]
    revisions = [_by_force(revision, coded) for revision in _searched(starts, proposals, coded)]
    arcs, tags = {}, {}
    for revision in _without_needless_changes(revisions, coded):
        for word, new in revision.changes.items():
            old = revision.original[word]
            if (new.head, new.relation, new.is_outer) != (old.head, old.relation, old.is_outer):
                arcs[word] = new
            if (new.tag, new.external_tag) != (old.tag, old.external_tag):
                tags[word] = new
    return arcs, tags


def _words_of(sentence: int, table: Table, coded: CodedWords, given: GivenCells) -> dict[int, Word]:
    """Return a sentence's words by their numbers, each free to change in what is not `given`."""
    words, feats = {}, table.columns[FEATS]
    for word in range(*table.sentences[sentence : sentence + 2]):
        keeps_features = given.columns[FEATS][word]
        keeps_extpos = keeps_features and feature_facts(feats[word]).extpos != NO_EXTPOS
        is_given = {
            "head": given.head[word],
            "relation": given.label[word],
            "tag": given.columns[UPOS][word] or keeps_extpos,  # which would override a new tag
            "features": keeps_features,
        }
        words[word] = Word(
            form=table.columns[FORM][word],
            head=coded.head.item(word),
            relation=RELATION_NAMES[coded.relation[word]],
            is_outer=coded.is_outer.item(word),
            tag=TAG_NAMES[coded.tag[word]],
            external_tag=TAG_NAMES[coded.external_tag[word]],
            free=frozenset(part for part in is_given if not is_given[part]),
        )
    return words


def _fill_in_faults(revisions: Sequence[Revision], coded: CodedWords) -> None:
    """Check new revisions of the `coded` sentences, laid end to end as one text."""
    first_words = np.array([next(iter(revision.original)) for revision in revisions], np.int64)
    words = coded.take(coded.sentence[first_words])
    # What turns a word's number in `coded` into its number in `words`, for each revision.
    shifts = (words.sentences[:-1] - first_words).tolist()
    for revision, shift in zip(revisions, shifts, strict=True):
        for word, new in revision.changes.items():
            words.head[word + shift] = new.head if new.head < 0 else new.head + shift
            words.relation[word + shift] = RELATION_CODE[new.relation]
            words.is_outer[word + shift] = new.is_outer
            words.tag[word + shift] = TAG_CODE[new.tag]
            words.external_tag[word + shift] = TAG_CODE[new.external_tag]
    for word, rule, other in find_faults(words):
        revision, shift = revisions[words.sentence[word]], shifts[words.sentence[word]]
        revision.faults.append(Fault(word - shift, rule, other - shift))


def _is_tree(revision: Revision) -> bool:
    return not any(fault.rule in _TREE_RULES for fault in revision.faults)


def _searched(starts: list[Revision], proposals: Proposals, coded: CodedWords) -> list[Revision]:
    """Return each sentence's cheapest revision with the fewest faults, by a beam search."""
    best = dict(enumerate(starts))
    beams = {at: [start] for at, start in best.items()}
    while beams:
        tried = {
            at: [new for revision in beam for new in _next_revisions(revision, proposals)]
            for at, beam in beams.items()
        }
        _fill_in_faults(list(chain(*tried.values())), coded)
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
    if (len(revision.changes) + len(revision.faults)) * len(revision.original) <= MAX_WORK:
        for fault in sorted(revision.faults, key=lambda fault: fault.rule):
            if found := sorted(remedies(revision, fault, proposals), key=lambda new: new.cost):
                return found[:_TRIED]
    return []


def _without_needless_changes(revisions: list[Revision], coded: CodedWords) -> list[Revision]:
    """Take back, one at a time, each change that later ones made needless."""
    finished = []
    while revisions:
        tried = [_with_a_change_undone(revision) for revision in revisions]
        _fill_in_faults(list(chain(*tried)), coded)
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
    """Return a revision without each change in turn; none past MAX_WORK."""
    changes = revision.changes
    if len(changes) * len(revision.original) > MAX_WORK:
        return []
    return [
        Revision(revision.original, {word: changes[word] for word in changes if word != undone})
        for undone in changes
    ]


def _by_force(revision: Revision, coded: CodedWords) -> Revision:
    """Mend many faults at once, where the search found no way or the sentence is too long for it.

    This may change a word again, so it asks what was free in the original.
    """

    def after(changes: dict[int, Word]) -> Revision:
        if not changes:
            return revision
        changed = revision.changed(changes)
        _fill_in_faults([changed], coded)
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
    return [word for word in faulty if "head" in revision.original[word].free]


def _marks_attached_beside(revision: Revision) -> dict[int, Word]:
    """Attach each misplaced leaf of punctuation to the word before it, or else the first word."""
    words = {word: revision[word] for word in revision.original}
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
        own, free = revision[word], revision.original[word].free
        can_fit = own.external_tag != "PUNCT" or "tag" in free
        return can_fit and "relation" in free and own.head >= 0 and own.relation != "dep"

    def as_dep(own: Word) -> Word:
        own = own.attached(own.head, "dep", _LAST_RESORT_COST)
        return own.tagged("SYM") if own.external_tag == "PUNCT" else own

    changes = {}
    for word, rule, other in revision.faults:
        own = revision[word]
        if rule in _TREE_RULES or rule == Rule.UNKNOWN_TAG:
            continue
        if rule in (Rule.TAG_AND_RELATION, Rule.GOESWITH_ANNOTATION) and "tag" in own.free:
            changes[word] = own.tagged(ud.typical_tag(own.relation))
        elif rule != Rule.GOESWITH_TYPO and can_be_dep(word):
            changes[word] = as_dep(own)
        elif rule in _MENDED_BY_OTHER and can_be_dep(other):
            changes[other] = as_dep(revision[other])
    return changes
