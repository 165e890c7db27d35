"""The changes that may mend a broken rule, and what each costs.

A cost is the log-probability that a change loses. Words have their numbers in the whole table.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from depagg.arrays import Floats
from depagg.conll.trees import ROOT
from depagg.ud import labels as ud
from depagg.ud.rules import UNKNOWN, Fault, Rule, dependent_fits, tag_fits

ARC = frozenset({"head", "relation"})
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
    Rule.GOESWITH_ANNOTATION: ("relation tag", ""),
    Rule.GOESWITH_TYPO: ("", "head relation"),
    Rule.CROSSING_PUNCTUATION: ("head relation", "head"),
}
# If no proposed arc is right, the chances that a word's head is the one it has, that word's head,
# or for punctuation the phrase on one side of it;
_SAME_HEAD, _GRANDPARENT, _PHRASE = 0.4, 0.2, 0.3
# and that its relation is the one it has, the one that its tag suggests, or `dep`.
_SAME_RELATION, _TYPICAL_RELATION, _VAGUE_RELATION = 0.5, 0.3, 0.02
_MAX_CLIMB = 12
# These restate an analysis in UD's terms, and so cost little.
_CONVENTION_COST, _TURNING_COST = 0.1, 2.5
_LEAST_COST = 0.01
_UNLIKELY_TAG = 0.01  # a factor on the chance of X, and of PUNCT for a word with letters or digits
_LEAST_TAG_CHANCE = 0.01
# An arc stays unless moving it is e times likelier than changing a tag, or than moving fewer.
_MOVING_COST = 1.0


class Proposals(Protocol):
    """What else each of N words might be, and how likely that is."""

    own_arc: Floats  # (N,) the chance that a word's arc is right
    nobody: Floats  # (N,) the chance that none of its proposed arcs is

    def arcs(self, word: int) -> list[tuple[int, str, float]]:
        """Return the head, the relation and the chance of each arc proposed for a word."""

    def tags(self, word: int) -> dict[str, float]:
        """Return a word's proposed tags, each with its share of the vote."""


class Word(NamedTuple):
    """What the mending knows of a word."""

    form: str
    head: int
    relation: str
    is_outer: bool  # a subject that does not count as a second one
    tag: str
    external_tag: str  # written as ExtPos, if it is another
    free: frozenset[str]  # which of "head", "relation", "tag" and "features" may still change
    arc_cost: float = 0.0  # of its new arc, if it has one

    def attached(self, head: int, relation: str, cost: float) -> "Word":
        """Return the word with a new arc, which is no longer free, so that a search ends."""
        is_outer = self.is_outer and relation == self.relation
        return self._replace(
            head=head, relation=relation, is_outer=is_outer, free=self.free - ARC, arc_cost=cost
        )

    def tagged(self, tag: str, external_tag: str | None = None) -> "Word":
        """Return the word with a new tag. Its tag and features are then no longer free."""
        free = self.free - {"tag", "features"}
        return self._replace(tag=tag, external_tag=external_tag or tag, free=free)


@dataclass
class Revision:
    """One sentence, with some words changed. Its `faults` are filled in when it is checked."""

    original: Mapping[int, Word]
    changes: dict[int, Word] = field(default_factory=dict)
    cost: float = 0.0
    faults: list[Fault] = field(default_factory=list)

    def __getitem__(self, word: int) -> Word:
        return self.changes.get(word) or self.original[word]

    def changed(self, changes: dict[int, Word], cost: float = 0.0) -> "Revision":
        return Revision(self.original, self.changes | changes, self.cost + cost)

    def dependents(self, head: int, relation: str) -> list[int]:
        return [x for x in self.original if (self[x].head, self[x].relation) == (head, relation)]


def remedies(revision: Revision, fault: Fault, proposals: Proposals) -> Iterator[Revision]:
    """Yield the revisions that may mend a fault. Some will fail to, or break another rule."""
    word, rule, other = fault
    for changed, parts in zip((word, other), _HELPFUL_PARTS.get(rule, ("", "")), strict=True):
        helpful = revision[changed].free.intersection(parts.split())
        if helpful & ARC:
            yield from _other_arcs(revision, changed, helpful, proposals)
        if "tag" in helpful:
            yield from _other_tags(revision, changed, proposals)
    if rule == Rule.TAG_AND_RELATION:
        yield from _external_tag(revision, word)
    elif rule == Rule.SECOND_SUBJECT:
        yield from _outer_subject(revision, other, word)
    elif rule == Rule.HEAD_FIRST:
        yield from _turned_round(revision, word)


def _cost(old_chance: float, new_chance: float) -> float:
    return max(round(math.log(old_chance / new_chance), 3), _LEAST_COST)


def _other_arcs(
    revision: Revision, word: int, helpful: frozenset[str], proposals: Proposals
) -> Iterator[Revision]:
    """Give a word each arc that changes a `helpful` part of it, and only parts that are free."""
    old, nobody = revision[word], proposals.nobody[word]
    chances = {arc: nobody * chance for arc, chance in _plausible_arcs(revision, word).items()}
    for head, relation, chance in proposals.arcs(word):
        chances[head, relation] = max(chance, chances.get((head, relation), 0.0))
    for (head, relation), chance in sorted(chances.items()):
        changed = {"head"} if head != old.head else set()
        if relation != old.relation:
            changed.add("relation")
        is_well_formed = relation != UNKNOWN and (head == ROOT) == (relation == "root")
        if is_well_formed and changed & helpful and changed <= old.free:
            cost = _cost(proposals.own_arc[word], chance)
            yield revision.changed({word: old.attached(head, relation, cost)}, cost + _MOVING_COST)


def _plausible_arcs(revision: Revision, word: int) -> dict[tuple[int, str], float]:
    """Return the arcs that a word may have if no proposed one is right, with their chances."""
    own, arcs = revision[word], {}
    for head, head_chance in _plausible_heads(revision, word).items():
        relations = {
            "dep": _VAGUE_RELATION,
            ud.typical_relation(own.external_tag, revision[head].tag): _TYPICAL_RELATION,
            own.relation: _SAME_RELATION,
        }
        for relation, chance in relations.items():
            fits_head = dependent_fits(revision[head].relation, relation)
            if fits_head and tag_fits(relation, own.external_tag):
                arcs[head, relation] = head_chance * chance
    return arcs


def _plausible_heads(revision: Revision, word: int) -> dict[int, float]:
    own, heads = revision[word], {}
    if own.head >= 0:
        heads[revision[own.head].head] = _GRANDPARENT
    if own.relation == "punct":
        for neighbour in revision.original.keys() & {word - 1, word + 1}:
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
    """Give a word each proposed tag that fits its relation, and the tag that this suggests."""
    old, votes = revision[word], proposals.tags(word)
    if old.relation == "goeswith":
        yield revision.changed({word: old.tagged("X")}, _CONVENTION_COST)
        return
    chances = dict(votes)
    if not tag_fits(old.relation, old.external_tag):
        tag = ud.typical_tag(old.relation)
        is_unlikely = tag == "X" or (tag == "PUNCT" and any(map(str.isalnum, old.form)))
        # All the parsers miss a word's tag about as readily as its arc.
        missed = proposals.nobody[word] * (_UNLIKELY_TAG if is_unlikely else 1)
        chances[tag] = votes.get(tag, 0.0) + missed
    # A tag that nobody proposed was learnt, and beat them all.
    old_chance = max(votes.get(old.tag) or max(votes.values(), default=0.0), _LEAST_TAG_CHANCE)
    for tag, chance in sorted(chances.items()):
        if (tag, tag) != (old.tag, old.external_tag) and tag_fits(old.relation, tag):
            yield revision.changed({word: old.tagged(tag)}, _cost(old_chance, chance))


def _external_tag(revision: Revision, word: int) -> Iterator[Revision]:
    """Let a fixed expression act as another part of speech than its first word, by ExtPos."""
    old = revision[word]
    tag = ud.typical_tag(old.relation)
    if "features" in old.free and tag not in ("X", "PUNCT") and revision.dependents(word, "fixed"):
        yield revision.changed({word: old.tagged(old.tag, tag)}, _CONVENTION_COST)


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
    if ARC.issubset(lower.free & upper.free):
        raised = lower.attached(upper.head, upper.relation, _TURNING_COST / 2)
        lowered = upper.attached(word, lower.relation, _TURNING_COST / 2)
        yield revision.changed({word: raised, lower.head: lowered}, _TURNING_COST + _MOVING_COST)
