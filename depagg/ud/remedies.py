"""The changes that may mend a broken rule, and what each costs.

A cost is the log-probability that a change loses. Words have their numbers in the whole table.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats
from depagg.conll.column import FEATS, FORM, UPOS
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.ud import labels as ud
from depagg.ud.rules import (
    RELATION_CODE,
    RELATION_NAMES,
    TAG_CODE,
    TAG_NAMES,
    UNKNOWN,
    CodedWords,
    Fault,
    Rule,
    dependent_fits,
    feature_facts,
    tag_fits,
)

# What can mend each rule: a change to the word at fault, and one to the fault's other word.
_CHANGES = {
    Rule.CYCLE: ({"head"}, {"head"}),
    Rule.SECOND_ROOT: ({"head"}, {"head"}),
    Rule.ROOT_LABEL: ({"head", "relation"}, set()),
    Rule.UNKNOWN_RELATION: ({"relation"}, set()),
    Rule.TAG_AND_RELATION: ({"relation", "any tag"}, set()),
    Rule.HEAD_FIRST: ({"head", "relation"}, set()),
    Rule.FUNCTION_WORD_DEPENDENT: ({"head", "relation"}, {"relation"}),
    Rule.SECOND_SUBJECT: ({"head", "relation"}, {"head", "relation"}),
    Rule.SECOND_OBJECT: ({"head", "relation"}, {"head", "relation"}),
    Rule.OBLIQUE_OF_NOMINAL: ({"head", "relation"}, {"relation", "proposed tag"}),
    Rule.FIXED_PROPER_NOUN: ({"head", "relation"}, {"proposed tag"}),
    Rule.GOESWITH_GAP: ({"head", "relation"}, set()),
    Rule.GOESWITH_ANNOTATION: ({"relation", "any tag"}, set()),
    Rule.GOESWITH_TYPO: (set(), {"head", "relation"}),
    Rule.CROSSING_PUNCTUATION: ({"head", "relation"}, {"head"}),
}
# If no proposed arc is right, the chances that a word's head is the one it has, that word's head,
# the word that it clashes with, or for punctuation the phrase before or after it.
_SAME_HEAD, _GRANDPARENT, _RIVAL, _NEARER_PHRASE, _FURTHER_PHRASE = 0.4, 0.2, 0.05, 0.4, 0.2
_NEW_RELATIONS = 2  # tried with each such head
_MAX_CLIMB = 12
# These restate an analysis in UD's terms, and so cost little.
_CONVENTION_COST, _TURNING_COST = 0.1, 2.5
_LEAST_COST = 0.01
# An arc stays unless moving it is e times likelier than changing a tag, or than moving fewer.
_MOVING_COST = 1.0


@dataclass(frozen=True)
class Alternatives:
    """What else each of N words might be, and how likely that is."""

    own_arc: Floats  # (N,) the chance that a word's arc is right
    nobody: Floats  # (N,) the chance that none of its proposed arcs is
    arcs: Callable[[int], list[tuple[int, str, float]]]  # those: head, relation and chance
    tags: Callable[[int], dict[str, float]]  # its proposed tags, with their shares of the vote


@dataclass(frozen=True)
class GivenCells:
    """The cells that a person has fixed, each marked among N words."""

    head: Bools
    label: Bools
    columns: Mapping[int, Bools]  # LEMMA to FEATS


class NewArc(NamedTuple):
    head: int
    relation: str
    is_outer: bool = False
    cost: float = 0.0


class NewTag(NamedTuple):
    tag: str
    external_tag: str  # written as ExtPos, if it is another


@dataclass
class Remedy:
    cost: float
    arcs: dict[int, NewArc] = field(default_factory=dict)  # by word
    tags: dict[int, NewTag] = field(default_factory=dict)


class Unmended:
    """A table's words as lists, which are quick to read one at a time."""

    def __init__(self, table: Table, coded: CodedWords, given: GivenCells) -> None:
        self.table, self.coded, self.given = table, coded, given
        self.head: list[int] = coded.head.tolist()
        self.relation: list[str] = [RELATION_NAMES[code] for code in coded.relation.tolist()]
        self.tag: list[str] = [TAG_NAMES[code] for code in coded.tag.tolist()]
        self.external_tag: list[str] = [TAG_NAMES[code] for code in coded.external_tag.tolist()]

    def can_be_retagged(self, word: int) -> bool:
        """Return whether neither the word's tag nor an ExtPos that overrides it was given."""
        if self.given.columns[UPOS][word]:
            return False
        if not self.given.columns[FEATS][word]:
            return True
        return feature_facts(self.table.columns[FEATS][word]).external_tag < 0


@dataclass
class Revision:
    """One sentence, with some changes made. Its `faults` are filled in when it is checked."""

    original: Unmended
    words: range
    cost: float = 0.0
    arcs: dict[int, NewArc] = field(default_factory=dict)
    tags: dict[int, NewTag] = field(default_factory=dict)
    waived: frozenset[tuple[int, Rule]] = frozenset()  # faults that nothing can mend
    faults: list[Fault] = field(default_factory=list)

    def after(self, remedy: Remedy) -> "Revision":
        arcs, tags = self.arcs | remedy.arcs, self.tags | remedy.tags
        return Revision(self.original, self.words, self.cost + remedy.cost, arcs, tags, self.waived)

    def head(self, word: int) -> int:
        return self.arcs[word].head if word in self.arcs else self.original.head[word]

    def relation(self, word: int) -> str:
        return self.arcs[word].relation if word in self.arcs else self.original.relation[word]

    def tag(self, word: int) -> str:
        return self.tags[word].tag if word in self.tags else self.original.tag[word]

    def external_tag(self, word: int) -> str:
        if word in self.tags:
            return self.tags[word].external_tag
        return self.original.external_tag[word]

    def dependents(self, head: int, relation: str) -> list[int]:
        return [x for x in self.words if self.relation(x) == relation and self.head(x) == head]

    def free_parts(self, word: int) -> set[str]:
        """Return which of "head" and "relation" may change. An arc changes once at most."""
        given, free = self.original.given, set()
        if word not in self.arcs and not given.head[word]:
            free.add("head")
        if word not in self.arcs and not given.label[word]:
            free.add("relation")
        return free

    def new_arc(self, word: int, head: int, relation: str, cost: float) -> NewArc:
        """Return an arc for a word. An outer subject stays one while it keeps its relation."""
        old = self.arcs.get(word)
        is_outer = old.is_outer if old else bool(self.original.coded.is_outer[word])
        return NewArc(head, relation, is_outer and relation == self.relation(word), cost)


class Habits:
    """Which tags and relations go together among the words that break no rule."""

    def __init__(self, words: CodedWords, faults: list[Fault]) -> None:
        is_sound = words.is_attached.copy()
        is_sound[[fault.word for fault in faults]] = False
        sound = np.flatnonzero(is_sound)
        head = words.head[sound]
        # By a word's tag, its head's tag, whether the head follows, and the relation.
        shape = len(TAG_NAMES), len(TAG_NAMES), 2, len(RELATION_NAMES)
        cell = words.tag[sound], words.tag[head], head > sound, words.relation[sound]
        counts = np.bincount(np.ravel_multi_index(cell, shape), minlength=math.prod(shape))
        self._counts = counts.reshape(shape)
        self._by_tag = self._counts.sum(axis=(1, 2))
        self.relations, self.likeliest_tag = cache(self._relations), cache(self._likeliest_tag)

    def _relations(self, tag: str, head_tag: str, head_follows: bool) -> dict[str, float]:
        """Return each relation's share of the arcs like this one, the commonest first."""
        with_any_head = self._by_tag[TAG_CODE[tag]] + _prior_relations(tag)
        counts = self._counts[TAG_CODE[tag], TAG_CODE[head_tag], int(head_follows)]
        counts = counts + with_any_head / with_any_head.sum()
        # A short text may not show that a nominal is `nmod` of a nominal, and else `obl`.
        if tag in ud.NOMINAL_TAGS:
            counts[RELATION_CODE["nmod" if head_tag in ud.NOMINAL_TAGS else "obl"]] += 2
        shares = zip(RELATION_NAMES, (counts / counts.sum()).tolist(), strict=True)
        return dict(sorted(shares, key=lambda pair: -pair[1]))

    def _likeliest_tag(self, relation: str) -> tuple[str, float]:
        """Return the commonest tag that fits a relation, and its share of those that fit."""
        if relation == "goeswith":
            return "X", 1.0
        seen = self._by_tag[:, RELATION_CODE[relation]].tolist()
        counts = {
            tag: seen[code] + (1.01 if tag == typical_tag(relation) else 0.01)
            for code, tag in enumerate(TAG_NAMES)
            if tag != UNKNOWN and tag_fits(relation, tag)
        }
        tag = max(counts, key=counts.__getitem__)
        return tag, counts[tag] / sum(counts.values())


def typical_tag(relation: str) -> str:
    """Return the tag that a relation suggests, or X."""
    return ud.TYPICAL_TAG.get(relation, "X")


@cache
def _prior_relations(tag: str) -> Floats:
    """Return made-up counts of a tag's relations, for a text that is too short to show them."""
    counts = np.full(len(RELATION_NAMES), 0.01)
    counts[RELATION_CODE["dep"]] += 0.1
    for relation, typical in (*ud.TYPICAL_TAG.items(), ("amod", "ADJ")):
        counts[RELATION_CODE[relation]] += typical == tag
    return counts


@cache
def _fitting_relations(tag: str, head_relation: str, head_follows: bool) -> frozenset[str]:
    """Return the relations that a word with this tag may be given, under such a head."""
    return frozenset(
        relation
        for relation in ud.RELATIONS - {"root", "goeswith"}
        if tag_fits(relation, tag)
        and dependent_fits(head_relation, relation)
        and not (head_follows and relation in ud.HEAD_FIRST)
    )


def _cost(old_chance: float, new_chance: float) -> float:
    return max(round(math.log(old_chance / new_chance), 3), _LEAST_COST)


class Adviser:
    """Finds remedies among the proposed arcs and tags, and among those that are usual."""

    def __init__(self, alternatives: Alternatives, habits: Habits) -> None:
        self._own_arc: list[float] = alternatives.own_arc.tolist()
        self._nobody: list[float] = alternatives.nobody.tolist()
        self._arcs, self._tags = cache(alternatives.arcs), cache(alternatives.tags)
        self._habits = habits

    def remedies(self, revision: Revision, fault: Fault) -> Iterator[Remedy]:
        """Yield the changes that may mend a fault. Some will fail to, or break another rule."""
        word, rule, other = fault
        to_word, to_other = _CHANGES.get(rule, (set(), set()))
        for changed, rival, changes in (word, other, to_word), (other, word, to_other):
            yield from self._other_arcs(revision, changed, rival, changes)
            if "any tag" in changes or "proposed tag" in changes:
                yield from self._other_tags(revision, changed, "any tag" in changes)
        if rule == Rule.TAG_AND_RELATION:
            yield from _external_tag(revision, word)
        elif rule == Rule.SECOND_SUBJECT:
            yield from _outer_subject(revision, other, word)
        elif rule == Rule.HEAD_FIRST:
            yield from _turned_round(revision, word)

    def _other_arcs(
        self, revision: Revision, word: int, rival: int, changes: set[str]
    ) -> Iterator[Remedy]:
        """Yield the arcs that make one of these `changes` to a word, and none that is barred."""
        free = revision.free_parts(word)
        if not changes & free:
            return
        chances: dict[tuple[int, str], float] = {}
        for head, relation, chance in self._arcs(word) + self._unproposed(revision, word, rival):
            chances[head, relation] = max(chance, chances.get((head, relation), 0.0))
        old_head, old_relation = revision.head(word), revision.relation(word)
        for (head, relation), chance in sorted(chances.items()):
            made = {"head"} if head != old_head else set()
            if relation != old_relation:
                made.add("relation")
            is_well_formed = relation != UNKNOWN and (head == ROOT) == (relation == "root")
            if is_well_formed and made & changes and made <= free:
                cost = _cost(self._own_arc[word], chance)
                arc = revision.new_arc(word, head, relation, cost)
                yield Remedy(cost + _MOVING_COST, {word: arc})

    def _unproposed(
        self, revision: Revision, word: int, rival: int
    ) -> list[tuple[int, str, float]]:
        """Return a few plausible heads for a word, each with the likeliest relations that fit."""
        tag, own = revision.external_tag(word), revision.relation(word)
        called, keeps_relation = self._called(word, own), revision.original.given.label[word]
        arcs = []
        for head, head_chance in _plausible_heads(revision, word, rival):
            fitting = _fitting_relations(tag, revision.relation(head), head > word)
            if keeps_relation:
                fitting &= {own}
            if head == revision.head(word):
                fitting -= {own}
            usual = self._habits.relations(tag, revision.tag(head), head > word)
            commonest = islice((x for x in usual if x in fitting), _NEW_RELATIONS)
            top_share = next(iter(usual.values()))
            # Half goes by the other words' arcs, and half by what this word was called.
            chances = {
                x: (usual[x] + called.get(x, 0.0) * math.sqrt(usual[x] / top_share)) / 2
                for x in (*commonest, *called)
                if x in fitting
            }
            for relation in sorted(chances, key=chances.__getitem__, reverse=True)[:_NEW_RELATIONS]:
                arcs.append((head, relation, self._nobody[word] * head_chance * chances[relation]))
        return arcs

    def _called(self, word: int, own: str) -> dict[str, float]:
        """Return each relation's share of a word's proposed arcs, whatever their heads."""
        called = defaultdict(float, {own: 0.1})
        for _, relation, chance in self._arcs(word):
            called[relation] += chance
        if "obl" in called:
            called["nmod"] += called["obl"]  # its name under a nominal
        total = sum(called.values())
        return {relation: chance / total for relation, chance in called.items()}

    def _other_tags(self, revision: Revision, word: int, any_tag: bool) -> Iterator[Remedy]:
        """Yield the proposed tags that fit, and with `any_tag` the relation's usual one too."""
        if word in revision.tags or not revision.original.can_be_retagged(word):
            return
        relation, votes = revision.relation(word), self._tags(word)
        chances = dict(votes)
        if any_tag:
            tag, share = self._habits.likeliest_tag(relation)
            form = revision.original.table.columns[FORM][word]
            if relation == "punct" and any(map(str.isalnum, form)):
                share *= 0.01
            # All the parsers miss a word's tag about as readily as its arc.
            chances[tag] = chances.get(tag, 0.0) + self._nobody[word] * share
        # A tag that nobody proposed was learnt, and beat them all.
        old_chance = max(votes.get(revision.tag(word)) or max(votes.values(), default=0.0), 0.01)
        for tag, chance in sorted(chances.items()):
            is_new = tag != revision.tag(word) or tag != revision.external_tag(word)
            if is_new and tag_fits(relation, tag):
                is_convention = relation == "goeswith" and tag == "X"
                cost = _CONVENTION_COST if is_convention else _cost(old_chance, chance)
                yield Remedy(cost, tags={word: NewTag(tag, tag)})


def _plausible_heads(revision: Revision, word: int, rival: int) -> list[tuple[int, float]]:
    """Return the heads that a word may have if no proposed arc is right, with their chances."""
    head = revision.head(word)
    grandparent = revision.head(head) if head >= 0 else ROOT
    heads = [(head, _SAME_HEAD), (grandparent, _GRANDPARENT), (rival, _RIVAL)]
    if revision.relation(word) == "punct":
        phrases = [_phrase(revision, word, x) for x in (word - 1, word + 1) if x in revision.words]
        # Of the arcs that pass over a mark, the shortest leads to the phrase that it sets off.
        length = {
            top: abs(revision.head(top) - top) if revision.head(top) >= 0 else math.inf
            for top in phrases
        }
        for top in phrases:
            is_nearer = length[top] == min(length.values())
            heads.append((top, _NEARER_PHRASE if is_nearer else _FURTHER_PHRASE))
    return [(head, chance) for head, chance in heads if head >= 0 and head != word]


def _phrase(revision: Revision, mark: int, neighbour: int) -> int:
    """Return the highest word above a mark's neighbour that is reached on that side of the mark."""
    top = neighbour
    for _ in range(_MAX_CLIMB):
        head = revision.head(top)
        if head < 0 or head == mark or (head < mark) != (neighbour < mark):
            break
        top = head
    return top


def _external_tag(revision: Revision, word: int) -> Iterator[Remedy]:
    """Let a fixed expression act as another part of speech than its first word, by ExtPos."""
    tag = typical_tag(revision.relation(word))
    is_free = word not in revision.tags and not revision.original.given.columns[FEATS][word]
    if is_free and tag not in ("X", "PUNCT") and revision.dependents(word, "fixed"):
        yield Remedy(_CONVENTION_COST, tags={word: NewTag(revision.tag(word), tag)})


def _outer_subject(revision: Revision, first: int, second: int) -> Iterator[Remedy]:
    """Make the subject beyond the copula the outer one, as in "the problem is that he left"."""
    predicate = revision.head(second)
    copulas = revision.dependents(predicate, "cop")
    if not copulas or not first < copulas[-1] < second or first < predicate < second:
        return
    outer = first if second < predicate else second
    if "relation" in revision.free_parts(outer):
        arc = NewArc(predicate, revision.relation(outer), is_outer=True)
        yield Remedy(_CONVENTION_COST, {outer: arc})


def _turned_round(revision: Revision, word: int) -> Iterator[Remedy]:
    """Let a first conjunct, or the first word of a name, change places with its head."""
    head = revision.head(word)
    if revision.free_parts(word) == revision.free_parts(head) == {"head", "relation"}:
        cost = _TURNING_COST / 2
        raised = revision.new_arc(word, revision.head(head), revision.relation(head), cost)
        lowered = revision.new_arc(head, word, revision.relation(word), cost)
        yield Remedy(_TURNING_COST + _MOVING_COST, {word: raised, head: lowered})
