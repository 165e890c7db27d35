"""Find the words that break a universal rule."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints, occurrence, run_starts
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.ud.labels import RELATIONS
from depagg.ud.rules import tables
from depagg.ud.rules.analysis import (
    GLUED,
    HAS_FEATS,
    HAS_LEMMA,
    IS_SUBJECT,
    LACKS_TYPO,
    NEGATIVE,
    OUTER,
    POSSESSIVE,
    RELATION,
    RELATION_NAMES,
    TAG,
    Analysis,
    relations_in,
    tags_in,
)
from depagg.ud.rules.ancestry import Ancestry, crossing_punctuation


class Rule(IntEnum):
    """A fault is on the word whose arc or tag is out of place; the gravest come first."""

    MISSING_HEAD = 0
    CYCLE = 1
    SECOND_ROOT = 2
    ROOT_LABEL = 3
    UNKNOWN_RELATION = 4
    UNKNOWN_TAG = 5
    TAG_AND_RELATION = 6
    HEAD_FIRST = 7
    FUNCTION_WORD_DEPENDENT = 8
    SECOND_SUBJECT = 9
    SECOND_OBJECT = 10
    OBLIQUE_OF_NOMINAL = 11
    FIXED_PROPER_NOUN = 12
    GOESWITH_GAP = 13
    GOESWITH_ANNOTATION = 14
    GOESWITH_TYPO = 15
    CROSSING_PUNCTUATION = 16


class Faults(NamedTuple):
    """Broken rules, in the order of `Rule`."""

    word: Ints
    rule: Ints
    other: Ints  # the second word that it takes to break the rule, or the word itself


# (relations, tags) and (the head's relations, relations). What is unknown has a rule of its own.
TAG_FITS = np.array(
    [tags_in(tables.ALLOWED_TAGS.get(r, tables.UNIVERSAL_TAGS) | {"_"}) for r in RELATION_NAMES]
)
CHILD_FITS = np.array(
    [relations_in(tables.ALLOWED_CHILDREN.get(r, RELATIONS) | {"_"}) for r in RELATION_NAMES]
)
IS_HEAD_FIRST = relations_in(tables.HEAD_FIRST)
_OF_POSSESSIVE = relations_in(tables.CHILDREN_OF_POSSESSIVE)
_OF_PREDICATE = relations_in(tables.CHILDREN_OF_PREDICATE)
_NOMINAL_RELATION = relations_in(tables.NOMINAL_RELATIONS)
_NOMINAL_TAG = tags_in(tables.NOMINAL_TAGS)
_NEGATION_TAG = tags_in(tables.NEGATION_TAGS)

_Found = Iterator[tuple[Rule, Ints, Ints]]


def find_faults(analysis: Analysis) -> Faults:
    """Every broken rule. The heads need not form trees."""
    ancestry = Ancestry(analysis.head)
    marks = _attached(analysis, "punct")
    crossing = crossing_punctuation(analysis.head, marks[~ancestry.rootless[marks]], ancestry)
    found = [
        *_of_trees(analysis, ancestry),
        *_of_tags(analysis),
        *_of_dependents(analysis),
        *_of_goeswith(analysis),
        (Rule.CROSSING_PUNCTUATION, *crossing),
    ]
    rules, words, others = zip(*sorted(found, key=lambda each: each[0]), strict=True)
    rule = np.repeat(rules, [len(each) for each in words])
    return Faults(np.concatenate(words), rule, np.concatenate(others))


def _alone(rule: Rule, marked: Bools) -> tuple[Rule, Ints, Ints]:
    words = np.flatnonzero(marked)
    return rule, words, words


def _attached(analysis: Analysis, relation: str) -> Ints:
    """The words that have this relation, and a word for their head."""
    words = np.flatnonzero(analysis.relation == RELATION[relation])
    return words[analysis.head[words] >= 0]


def _repeated(rule: Rule, words: Ints, group: Ints) -> tuple[Rule, Ints, Ints]:
    """Each word after the first of its group, with the one before it."""
    order = np.argsort(group, kind="stable")
    later = np.flatnonzero(~run_starts(group[order]))
    return rule, words[order[later]], words[order[later - 1]]


def _of_trees(analysis: Analysis, ancestry: Ancestry) -> _Found:
    head, relation = analysis.head, analysis.relation
    has_head, is_root = head != NO_HEAD, head == ROOT
    yield _alone(Rule.MISSING_HEAD, ~has_head)
    cycle = ancestry.in_cycles()
    yield Rule.CYCLE, cycle, head[cycle]
    roots = np.flatnonzero(is_root)
    yield _repeated(Rule.SECOND_ROOT, roots, np.searchsorted(analysis.sentences, roots, "right"))
    yield _alone(Rule.ROOT_LABEL, has_head & (is_root != (relation == RELATION["root"])))
    yield _alone(Rule.UNKNOWN_RELATION, (head >= 0) & (relation == RELATION["_"]))


def _of_tags(analysis: Analysis) -> _Found:
    head, relation, tag = analysis.head, analysis.relation, analysis.external_tag
    yield _alone(Rule.UNKNOWN_TAG, analysis.tag == TAG["_"])
    clashes = ~TAG_FITS.take(relation * TAG_FITS.shape[1] + tag)
    # The first part of an adverb typed with a space may look like any word.
    split = head[_attached(analysis, "goeswith")]
    clashes[split[(relation[split] == RELATION["advmod"]) & (tag[split] != TAG["PUNCT"])]] = False
    yield _alone(Rule.TAG_AND_RELATION, clashes)
    fixed = _attached(analysis, "fixed")
    fixed = fixed[tag[head[fixed]] == TAG["PROPN"]]
    yield Rule.FIXED_PROPER_NOUN, fixed, head[fixed]


def _of_dependents(analysis: Analysis) -> _Found:
    head, relation, tag, traits = analysis.head, analysis.relation, analysis.tag, analysis.traits
    words = np.flatnonzero(IS_HEAD_FIRST.take(relation))
    words = words[head[words] > words]
    yield Rule.HEAD_FIRST, words, head[words]

    above = relation.take(head, mode="clip")
    words = np.flatnonzero(~CHILD_FITS.take(above * CHILD_FITS.shape[1] + relation) & (head >= 0))
    negates = (relation[words] == RELATION["advmod"]) & (traits[words] & NEGATIVE > 0)
    negates &= _NEGATION_TAG[tag[words]] & (above[words] != RELATION["punct"])
    of_possessive = (above[words] == RELATION["det"]) & (traits[head[words]] & POSSESSIVE > 0)
    words = words[~negates & ~(of_possessive & _OF_POSSESSIVE[relation[words]])]
    yield Rule.FUNCTION_WORD_DEPENDENT, words, head[words]

    predicating = np.flatnonzero(_OF_PREDICATE.take(relation) & (head >= 0))
    words = predicating[IS_SUBJECT[relation[predicating]] & (traits[predicating] & OUTER == 0)]
    yield _repeated(Rule.SECOND_SUBJECT, words, head[words])
    words = _attached(analysis, "obj")
    yield _repeated(Rule.SECOND_OBJECT, words, head[words])

    is_predicate = np.zeros(len(head), dtype=bool)
    is_predicate[head[predicating]] = True
    words = _attached(analysis, "obl")
    is_nominal = _NOMINAL_TAG[tag[head[words]]] & _NOMINAL_RELATION[above[words]]
    words = words[is_nominal & ~is_predicate[head[words]]]
    yield Rule.OBLIQUE_OF_NOMINAL, words, head[words]


def _of_goeswith(analysis: Analysis) -> _Found:
    parts, traits = _attached(analysis, "goeswith"), analysis.traits
    if not len(parts):
        return
    first = analysis.head[parts]
    apart = (parts != first + 1 + occurrence(first)) | (traits[parts] & GLUED > 0)
    annotated = (analysis.tag[parts] != TAG["X"]) | (traits[parts] & (HAS_LEMMA | HAS_FEATS) > 0)
    for rule, broken in (Rule.GOESWITH_GAP, apart), (Rule.GOESWITH_ANNOTATION, annotated):
        yield rule, parts[broken], first[broken]
    unmarked = (traits[first] & LACKS_TYPO > 0) & (occurrence(first) == 0)
    yield Rule.GOESWITH_TYPO, first[unmarked], parts[unmarked]
