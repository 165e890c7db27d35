"""The changes that may mend a broken rule, and what each costs.

A cost is the log-probability that a change loses. Words have their numbers in the whole table.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from depagg.arrays import Floats
from depagg.conll.column import BLANK
from depagg.conll.trees import ROOT
from depagg.ud import labels as ud
from depagg.ud.rules import (
    NO_EXTPOS,
    TAG_NAMES,
    UNKNOWN,
    Fault,
    Rule,
    dependent_fits,
    feature_facts,
    tag_fits,
)
from depagg.ud.tidy import with_feature

ARC = frozenset({"head", "relation"})
PARTS = ARC | {"tag", "features", "lemma"}  # of a word
# The parts whose change can mend each rule: of the word at fault, and of the fault's other word.
_HELPFUL_PARTS: dict[Rule, tuple[str, str]] = {
    Rule.ROOT_LABEL: ("relation", ""),
    Rule.UNKNOWN_RELATION: ("relation", ""),
    Rule.TAG_AND_RELATION: ("relation tag", ""),
    Rule.HEAD_FIRST: ("head relation", ""),
    Rule.FUNCTION_WORD_DEPENDENT: ("head relation", "relation"),
    Rule.SECOND_SUBJECT: ("head relation", "head relation"),
    Rule.SECOND_OBJECT: ("head relation", "head relation"),
    Rule.OBLIQUE_OF_NOMINAL: ("head relation", "relation tag"),
    Rule.FIXED_PROPER_NOUN: ("head relation", "tag"),
    Rule.GOESWITH_GAP: ("head relation", ""),
    Rule.GOESWITH_ANNOTATION: ("relation", ""),
    Rule.GOESWITH_TYPO: ("", "head relation"),
    Rule.CROSSING_PUNCTUATION: ("head relation", "head"),
}
# If no proposed arc is right, the chances that a word's head is the one it has, that word's head,
# or for punctuation the phrase on one side of it;
_SAME_HEAD, _GRANDPARENT, _PHRASE = 0.4, 0.2, 0.6
# and that its relation is the one it has, the one that its tag suggests, or `dep`.
_SAME_RELATION, _TYPICAL_RELATION, _VAGUE_RELATION = 0.5, 0.3, 0.01
_MAX_CLIMB = 12
# These restate an analysis in UD's terms, and so cost little.
_CONVENTION_COST, _TURNING_COST = 0.1, 2.5
_LEAST_COST = 0.01
# An arc in a fault is mostly right in its head or its relation, so changing both costs more.
_BOTH_COST = 1.0
_UNLIKELY_TAG = 0.001  # a factor on the chance of a tag such as X, or PUNCT for a word with letters
_LEAST_TAG_CHANCE = 0.01


class Tagging(NamedTuple):
    """A tag that a word may have, with the features that go with it."""

    tag: str
    feats: str
    chance: float


class Proposals(Protocol):
    """What else each of N words might be, and how likely that is."""

    own_arc: Floats  # (N,) the chance that a word's arc is right
    nobody: Floats  # (N,) the chance that none of its proposed arcs is
    trust_in_tags: float  # a factor on the odds of a word's tag, for what is known beyond the vote
    allows_outer: bool  # a subject may be given the subtype `outer`
    allows_extpos: bool
    opens_expression: set[int]  # the words that have a `fixed` dependent

    def arcs(self, word: int) -> list[tuple[int, str, float]]:
        """Return the head, the relation and the chance of each arc proposed for a word."""

    def taggings(self, word: int) -> list[Tagging]:
        """Return the tags and features proposed for a word, with chances that add up to one."""


class Word(NamedTuple):
    """What the mending knows of a word."""

    form: str
    head: int
    relation: str
    is_outer: bool  # a subject that does not count as a second one
    tag: str
    external_tag: str  # its ExtPos if it has one, else the tag
    feats: str
    has_lemma: bool
    free: frozenset[str]  # the PARTS that may still change
    arc_cost: float = 0.0  # of its new arc, if it has one

    def attached(self, head: int, relation: str, cost: float) -> "Word":
        """Return the word with a new arc, which is no longer free, so that a search ends."""
        is_outer = self.is_outer and relation == self.relation
        # This is called most often, and is several times as fast as `_replace`.
        kept = self.tag, self.external_tag, self.feats, self.has_lemma
        return Word(self.form, head, relation, is_outer, *kept, self.free - ARC, cost)

    def tagged(self, tag: str, feats: str = BLANK) -> "Word":
        """Return the word with a new tag and its features, if those are free. Neither is after."""
        feats = feats if "features" in self.free else self.feats
        extpos = feature_facts(feats).extpos
        external_tag = tag if extpos == NO_EXTPOS else TAG_NAMES[extpos]
        free = self.free - {"tag", "features"}
        return self._replace(tag=tag, external_tag=external_tag, feats=feats, free=free)


@dataclass
class Revision:
    """One sentence, with some words changed. The last two fields are filled in by a check."""

    original: Callable[[int], Word]  # each word as it was, by its number
    words: range
    changes: dict[int, Word] = field(default_factory=dict)
    cost: float = 0.0
    faults: list[Fault] = field(default_factory=list)  # those that may not stay
    is_valid: bool = False  # it has no others either

    def __getitem__(self, word: int) -> Word:
        return self.changes.get(word) or self.original(word)

    def changed(self, changes: dict[int, Word], cost: float = 0.0) -> "Revision":
        return Revision(self.original, self.words, self.changes | changes, self.cost + cost)

    def dependents(self, head: int, relation: str) -> list[int]:
        return [x for x in self.words if (self[x].head, self[x].relation) == (head, relation)]


def remedies(revision: Revision, fault: Fault, proposals: Proposals) -> Iterator[Revision]:
    """Yield the revisions that may mend a fault. Some will fail to, or break another rule."""
    word, rule, other = fault
    for changed, parts in zip((word, other), _HELPFUL_PARTS.get(rule, ("", "")), strict=True):
        helpful = revision[changed].free.intersection(parts.split())
        if helpful & ARC:
            yield from _other_arcs(revision, changed, helpful, proposals)
        if "tag" in helpful:
            yield from _other_tags(revision, changed, proposals)
    if rule == Rule.SECOND_SUBJECT and proposals.allows_outer:
        yield from _outer_subject(revision, other, word)
    elif rule == Rule.HEAD_FIRST:
        yield from _turned_round(revision, word)
    elif (marked := with_goeswith_marks(revision[word], rule)) != revision[word]:
        yield revision.changed({word: marked}, _CONVENTION_COST)


def with_goeswith_marks(word: Word, rule: Rule) -> Word:
    """Return a part of a word that was typed with a space as the rule asks, as far as it is free.

    The first part has Typo=Yes. The others are X, and have no lemma or features.
    """
    if rule == Rule.GOESWITH_TYPO and "features" in word.free:
        return word._replace(feats=with_feature(word.feats, "Typo", "Yes"))
    if rule == Rule.GOESWITH_ANNOTATION:
        word = word.tagged("X" if "tag" in word.free else word.tag)
        return word._replace(has_lemma=word.has_lemma and "lemma" not in word.free)
    return word


def _cost(old_chance: float, new_chance: float) -> float:
    return max(round(math.log(old_chance / new_chance), 3), _LEAST_COST)


def _other_arcs(
    revision: Revision, word: int, helpful: frozenset[str], proposals: Proposals
) -> Iterator[Revision]:
    """Give a word each arc that changes a `helpful` part of it, and only parts that are free."""
    old, nobody = revision[word], proposals.nobody.item(word)
    chances = {arc: nobody * chance for arc, chance in _plausible_arcs(revision, word).items()}
    for head, relation, chance in proposals.arcs(word):
        chances[head, relation] = max(chance, chances.get((head, relation), 0.0))
    for (head, relation), chance in sorted(chances.items()):
        changed = {"head"} if head != old.head else set()
        if relation != old.relation:
            changed.add("relation")
        if changed & helpful and changed <= old.free and _can_take(old, head, relation):
            cost = _cost(proposals.own_arc.item(word), chance) + _BOTH_COST * (changed == ARC)
            yield revision.changed({word: old.attached(head, relation, cost)}, cost)


def _can_take(word: Word, head: int, relation: str) -> bool:
    """Return whether an arc is well-formed, and makes the word neither a root nor `goeswith`.

    The sentence has its root, and only of `goeswith` words is it known that a space precedes them.
    """
    if relation == UNKNOWN or (relation == "goeswith" and word.relation != "goeswith"):
        return False
    return head == word.head == ROOT if relation == "root" else head != ROOT


def _plausible_arcs(revision: Revision, word: int) -> dict[tuple[int, str], float]:
    """Return the arcs that a word may have if no proposed one is right, with their chances."""
    own, arcs = revision[word], {}
    for head, head_chance in _plausible_heads(revision, word).items():
        governor = revision[head]
        relations = {
            "dep": _VAGUE_RELATION,
            ud.typical_relation(own.external_tag, governor.tag): _TYPICAL_RELATION,
            own.relation: _SAME_RELATION,
        }
        for relation, chance in relations.items():
            if dependent_fits(governor.relation, relation) and tag_fits(relation, own.external_tag):
                arcs[head, relation] = head_chance * chance
    return arcs


def _plausible_heads(revision: Revision, word: int) -> dict[int, float]:
    own, heads = revision[word], {}
    if own.head >= 0:
        heads[revision[own.head].head] = _GRANDPARENT
    if own.relation == "punct":
        for neighbour in word - 1, word + 1:
            if neighbour in revision.words:
                heads[_phrase(revision, word, neighbour)] = _PHRASE
    heads[own.head] = _SAME_HEAD
    return {head: chance for head, chance in heads.items() if head >= 0}


def _phrase(revision: Revision, mark: int, neighbour: int) -> int:
    """Return the highest word above a mark's neighbour that is reached on that side of the mark."""
    top = neighbour
    for _ in range(_MAX_CLIMB):
        head = revision[top].head
        if head < 0 or head == mark or (head < mark) != (neighbour < mark):
            break
        top = head
    return top


def _other_tags(revision: Revision, word: int, proposals: Proposals) -> Iterator[Revision]:
    """Give a word each proposed tag that fits its relation, and the tag that this suggests.

    A tag comes with its own features, and one that nobody proposed with none.
    """
    old, taggings = revision[word], proposals.taggings(word)
    # Annotation may have chosen a tag that few proposed, and then that is the likeliest.
    old_chance = max((each.chance for each in taggings), default=_LEAST_TAG_CHANCE)
    old_chance *= proposals.trust_in_tags
    if not tag_fits(old.relation, old.external_tag):
        suggested = _suggested_tagging(word, old, proposals, old_chance)
        if suggested.tag == old.tag or all(each.tag != suggested.tag for each in taggings):
            taggings = [*taggings, suggested]
    for tag, feats, chance in taggings:
        new = old.tagged(tag, feats)
        is_other = (new.tag, new.external_tag) != (old.tag, old.external_tag)
        if is_other and tag_fits(old.relation, new.external_tag):
            yield revision.changed({word: new}, _cost(old_chance, chance))


def _suggested_tagging(word: int, old: Word, proposals: Proposals, old_chance: float) -> Tagging:
    """Return the tag that a word's relation suggests.

    A fixed expression acts as another part of speech than its first word, which keeps its own tag.
    """
    tag, opens_expression = ud.typical_tag(old.relation), word in proposals.opens_expression
    if opens_expression and proposals.allows_extpos and tag not in ("X", "PUNCT"):
        return Tagging(old.tag, with_feature(old.feats, "ExtPos", tag), old_chance)
    is_no_mark = tag == "PUNCT" and any(map(str.isalnum, old.form))
    # All the parsers miss a word's tag about as readily as its arc.
    chance = proposals.nobody.item(word)
    if tag == "X" or is_no_mark or opens_expression:
        chance *= _UNLIKELY_TAG
    return Tagging(tag, BLANK, chance)


def _outer_subject(revision: Revision, first: int, second: int) -> Iterator[Revision]:
    """Make the subject beyond the copula the outer one, as in "the problem is that he left"."""
    predicate = revision[second].head
    copulas = revision.dependents(predicate, "cop")
    if not copulas or not first < copulas[-1] < second or first < predicate < second:
        return
    outer = first if second < predicate else second
    if "relation" in (old := revision[outer]).free:
        new = old._replace(is_outer=True, free=old.free - ARC)
        yield revision.changed({outer: new}, _CONVENTION_COST)


def _turned_round(revision: Revision, word: int) -> Iterator[Revision]:
    """Let a first conjunct, or the first word of a name, change places with its head."""
    lower = revision[word]
    upper = revision[lower.head]
    if ARC.issubset(lower.free & upper.free) and upper.relation != UNKNOWN:
        raised = lower.attached(upper.head, upper.relation, _TURNING_COST / 2)
        lowered = upper.attached(word, lower.relation, _TURNING_COST / 2)
        yield revision.changed({word: raised, lower.head: lowered}, _TURNING_COST)
