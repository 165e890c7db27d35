"""Find the cheapest changes that leave no broken rule, for each sentence that has one.

The sentences are mended in step, because the rules check many revisions as quickly as one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from depagg.conll.column import FEATS, LEMMA
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.ud import labels as ud
from depagg.ud.remedies import (
    Adviser,
    Alternatives,
    GivenCells,
    Habits,
    NewArc,
    NewTag,
    Remedy,
    Revision,
    Unmended,
    typical_tag,
)
from depagg.ud.rules import (
    RELATION_CODE,
    TAG_CODE,
    TREE_RULES,
    CodedWords,
    Fault,
    Rule,
    find_faults,
)

_BEAM = 2  # revisions of a sentence that are carried on
_TRIED = 5  # remedies for each
_FAULT_COST = 2.0  # what a fault is expected to cost, in ranking revisions
_BEAM_COST = 4.0  # revisions further behind the best are dropped
_WAIVING_COST = 100.0
_LAST_RESORT_COST = 3.0
# Searching takes time in proportion to a sentence's changes times its words, up to this.
MAX_WORK = 30_000
# Rules that a vaguer relation on the fault's other word also mends.
_MENDED_BY_OTHER = (
    Rule.FUNCTION_WORD_DEPENDENT,
    Rule.SECOND_SUBJECT,
    Rule.SECOND_OBJECT,
    Rule.OBLIQUE_OF_NOMINAL,
    Rule.GOESWITH_TYPO,
)


def mend(
    table: Table, alternatives: Alternatives, given: GivenCells
) -> tuple[dict[int, NewArc], dict[int, NewTag]]:
    """Return, by word, the arcs and tags with which trees break no rule, but in what is `given`.

    What `goeswith` asks of lemmas and features is left to `tidy.with_goeswith_marks`.
    """
    coded = CodedWords.of(table)
    coded = replace(
        coded,
        has_lemma=coded.has_lemma & given.columns[LEMMA],
        has_features=coded.has_features & given.columns[FEATS],
        lacks_typo=coded.lacks_typo & given.columns[FEATS],
    )
    if not (faults := find_faults(coded)):
        return {}, {}
    original, bounds = Unmended(table, coded, given), table.sentences.tolist()
    starts: dict[int, Revision] = {}
    for fault in faults:
        sentence = int(coded.sentence[fault.word])
        if sentence not in starts:
            starts[sentence] = Revision(original, range(bounds[sentence], bounds[sentence + 1]))
        starts[sentence].faults.append(fault)

    adviser = Adviser(alternatives, Habits(coded, faults))
    searched = _searched(list(starts.values()), adviser)
    revisions = _without_needless_changes([_made_vague(revision) for revision in searched])
    arcs = {word: arc for revision in revisions for word, arc in revision.arcs.items()}
    tags = {word: tag for revision in revisions for word, tag in revision.tags.items()}
    return arcs, tags


def _check(revisions: Sequence[Revision]) -> None:
    """Fill in the faults of these revisions, but for those that are waived."""
    if not revisions:
        return
    original = revisions[0].original.coded
    firsts = np.array([revision.words.start for revision in revisions])
    words = original.take(original.sentence[firsts])
    shifts = (words.sentences[:-1] - firsts).tolist()
    for revision, shift in zip(revisions, shifts, strict=True):
        revision.faults = []
        for word, arc in revision.arcs.items():
            words.head[word + shift] = ROOT if arc.head == ROOT else arc.head + shift
            words.relation[word + shift] = RELATION_CODE[arc.relation]
            words.is_outer[word + shift] = arc.is_outer
        for word, tag in revision.tags.items():
            words.tag[word + shift] = TAG_CODE[tag.tag]
            words.external_tag[word + shift] = TAG_CODE[tag.external_tag]
    for word, rule, other in find_faults(words):
        revision, shift = revisions[words.sentence[word]], shifts[words.sentence[word]]
        if (word - shift, rule) not in revision.waived:
            revision.faults.append(Fault(word - shift, rule, other - shift))


def _searched(starts: Sequence[Revision], adviser: Adviser) -> list[Revision]:
    """Return each sentence's cheapest revision without a fault, or its start if none is found."""
    searches = [_BeamSearch(start) for start in starts]
    going = searches
    while going := [search for search in going if search.beam]:
        tried = [search.next_revisions(adviser) for search in going]
        _check([revision for revisions in tried for revision in revisions])
        for search, revisions in zip(going, tried, strict=True):
            search.keep_the_best(revisions)
    return [search.best or start for search, start in zip(searches, starts, strict=True)]


class _BeamSearch:
    """One sentence's search. Each round tries to mend the gravest fault of a few revisions."""

    def __init__(self, start: Revision) -> None:
        self._rounds_left = MAX_WORK // len(start.words)
        self.beam = [start] if len(start.faults) <= self._rounds_left else []
        self.best: Revision | None = None

    def next_revisions(self, adviser: Adviser) -> list[Revision]:
        """Return the revisions that this round tries, still to be checked."""
        tried = []
        for revision in self.beam:
            fault = _gravest_fault(revision)
            remedies = sorted(adviser.remedies(revision, fault), key=lambda remedy: remedy.cost)
            tried += [revision.after(remedy) for remedy in remedies[:_TRIED]]
            if not remedies and fault.rule not in TREE_RULES:
                # Leave it, so that the sentence's other faults are still mended.
                waived = revision.waived | {(fault.word, fault.rule)}
                tried.append(replace(revision, cost=revision.cost + _WAIVING_COST, waived=waived))
        return [revision for revision in tried if self._is_cheaper_than_best(revision)]

    def keep_the_best(self, checked: list[Revision]) -> None:
        """Note the cheapest revision without a fault, and go on with the most promising others."""

        def expected_cost(revision: Revision) -> float:
            return revision.cost + _FAULT_COST * len(revision.faults)

        for revision in checked:
            if not revision.faults and self._is_cheaper_than_best(revision):
                self.best = revision
        self._rounds_left -= 1
        leaders = sorted(checked, key=expected_cost)[:_BEAM] if self._rounds_left >= 0 else []
        self.beam = [
            revision
            for revision in leaders
            if self._is_cheaper_than_best(revision)
            and expected_cost(revision) <= expected_cost(leaders[0]) + _BEAM_COST
        ]

    def _is_cheaper_than_best(self, revision: Revision) -> bool:
        return self.best is None or revision.cost < self.best.cost


def _gravest_fault(revision: Revision) -> Fault:
    """Return the fault to mend next. In a cycle, that is on a word which can still move."""
    gravest = min(fault.rule for fault in revision.faults)
    faults = [fault for fault in revision.faults if fault.rule == gravest]
    return next((x for x in faults if "head" in revision.free_parts(x.word)), faults[0])


def _made_vague(revision: Revision) -> Revision:
    """Mend without searching, where the search found no way or the sentence is too long for it.

    In the end a word says less: `dep` fits any head and any tag but PUNCT, and takes any dependent.
    """

    def after(step: Callable[[Revision], Remedy], revision: Revision) -> Revision:
        if not revision.faults:
            return revision
        remedy = step(revision)
        if not (remedy.arcs or remedy.tags):
            return revision
        changed = revision.after(remedy)
        _check([changed])
        return changed

    if revision.waived:
        revision = replace(revision, waived=frozenset())
        _check([revision])
    revision = after(_attach_marks_beside, after(_give_typical_tags, revision))
    while True:
        lifted = after(_lift_off_function_words, revision)
        revision = after(_label_as_dep, lifted)
        if revision is lifted:
            return revision


def _faulty_words(revision: Revision, *rules: Rule) -> list[int]:
    return [fault.word for fault in revision.faults if fault.rule in rules]


def _give_typical_tags(revision: Revision) -> Remedy:
    """Give each word whose tag does not fit its relation the tag that the relation suggests."""
    remedy = Remedy(0.0)
    for word in _faulty_words(revision, Rule.TAG_AND_RELATION, Rule.GOESWITH_ANNOTATION):
        tag = typical_tag(revision.relation(word))
        is_new = tag != revision.tag(word) or tag != revision.external_tag(word)
        if is_new and revision.original.can_be_retagged(word):
            remedy.tags[word] = NewTag(tag, tag)
    return remedy


def _attach_marks_beside(revision: Revision) -> Remedy:
    """Attach each mark that is out of place to the word before it, or else to the first word."""
    stray = set(_faulty_words(revision, Rule.CROSSING_PUNCTUATION, Rule.FUNCTION_WORD_DEPENDENT))
    stray -= {revision.head(word) for word in revision.words}

    def is_mark(word: int) -> bool:
        return revision.relation(word) == "punct" and revision.head(word) >= 0

    remedy = Remedy(0.0)
    last_word = next((word for word in revision.words if not is_mark(word)), ROOT)
    for word in revision.words:
        if not is_mark(word):
            last_word = word
        elif word in stray and not revision.original.given.head[word]:
            remedy.arcs[word] = NewArc(last_word, "punct", cost=_LAST_RESORT_COST)
    return remedy


def _lift_off_function_words(revision: Revision) -> Remedy:
    """Move what a function word may not have to the nearest content word above it."""
    remedy = Remedy(0.0)
    content_word: dict[int, int] = {}  # above each function word that a climb has passed
    for word in _faulty_words(revision, Rule.FUNCTION_WORD_DEPENDENT):
        if revision.original.given.head[word]:
            continue
        top, passed = revision.head(word), []
        while revision.relation(top) in ud.ALLOWED_CHILDREN and revision.head(top) >= 0:
            passed.append(top)
            top = content_word.get(top, revision.head(top))
        content_word |= dict.fromkeys(passed, top)
        if passed:
            relation = revision.relation(word)
            remedy.arcs[word] = revision.new_arc(word, top, relation, _LAST_RESORT_COST)
    return remedy


def _label_as_dep(revision: Revision) -> Remedy:
    """Give `dep` to a word of each fault that this can mend."""

    def can_be_dep(word: int) -> bool:
        if revision.original.given.label[word] or revision.head(word) < 0:
            return False
        is_mark = revision.external_tag(word) == "PUNCT"
        is_stuck = is_mark and not revision.original.can_be_retagged(word)
        return revision.relation(word) != "dep" and not is_stuck

    remedy = Remedy(0.0)
    for word, rule, other in revision.faults:
        if rule in TREE_RULES or rule == Rule.UNKNOWN_TAG:
            continue
        if rule != Rule.GOESWITH_TYPO and can_be_dep(word):
            vague = word
        elif rule in _MENDED_BY_OTHER and can_be_dep(other):
            vague = other
        else:
            continue
        remedy.arcs[vague] = NewArc(revision.head(vague), "dep", cost=_LAST_RESORT_COST)
        if revision.external_tag(vague) == "PUNCT":
            remedy.tags[vague] = NewTag("SYM", "SYM")
    return remedy


def _without_needless_changes(revisions: Sequence[Revision]) -> list[Revision]:
    """Take back each change that later ones made needless, or that mended nothing."""
    finished = []
    while revisions:
        tried = [list(_with_a_change_undone(revision)) for revision in revisions]
        _check([undone for each in tried for undone in each])
        improved = []
        for revision, undone in zip(revisions, tried, strict=True):
            if as_good := [each for each in undone if _is_as_good(each, revision)]:
                improved.append(min(as_good, key=lambda each: each.cost))
            else:
                finished.append(revision)
        revisions = improved
    return finished


def _with_a_change_undone(revision: Revision) -> Iterator[Revision]:
    """Yield the revision without each of its changes that may be needless."""
    n_changes = len(revision.arcs) + len(revision.tags)
    is_lone_cure = n_changes == 1 and not revision.faults
    if is_lone_cure or n_changes * len(revision.words) > MAX_WORK:
        return
    original, words, cost = revision.original, revision.words, revision.cost
    for word, arc in revision.arcs.items():
        arcs = {other: new for other, new in revision.arcs.items() if other != word}
        yield Revision(original, words, cost - arc.cost, arcs, revision.tags)
    for word in revision.tags:
        tags = {other: new for other, new in revision.tags.items() if other != word}
        yield Revision(original, words, cost, revision.arcs, tags)


def _is_as_good(undone: Revision, revision: Revision) -> bool:
    is_tree = not any(fault.rule in TREE_RULES for fault in undone.faults)
    return is_tree and len(undone.faults) <= len(revision.faults)
