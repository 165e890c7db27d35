"""UD's universal rules: what an analysis must obey in every language.

`find_faults(CodedWords.of(table))` lists the words at fault, and says why. Each rule is a mask over
all the words, so checking a whole merge costs little.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints, occurrence, offsets, owners, ranges, run_starts
from depagg.conll.column import BLANK, DEPREL, FEATS, LEMMA, MISC, UPOS
from depagg.conll.spacing import has_entry, is_unspaced
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT, in_cycle, outer_dependents
from depagg.ud import labels as ud

UNKNOWN = "_"  # stands for any relation or tag that UD does not have
NO_EXTPOS = -1
RELATION_NAMES = (*sorted(ud.RELATIONS), UNKNOWN)
TAG_NAMES = (*sorted(ud.UNIVERSAL_TAGS), UNKNOWN)
RELATION_CODE = {name: code for code, name in enumerate(RELATION_NAMES)}
TAG_CODE = {name: code for code, name in enumerate(TAG_NAMES)}

# A word further down than this counts as outside a phrase, which bounds the time on a long chain.
_MAX_DEPTH = 500
_LABEL = re.compile(r"([a-z]+)(:[a-z]+)?")


class Rule(IntEnum):
    """The gravest come first."""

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

    @property
    def title(self) -> str:
        """The name that users see, such as `second-subject`."""
        return self.name.lower().replace("_", "-")

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]


_RULES = list(Rule)
# They name only UD's own tags and relations and words' IDs, never the user's text.
_DESCRIPTIONS = {
    Rule.MISSING_HEAD: "the word has no head",
    Rule.CYCLE: "the word is its own ancestor",
    Rule.SECOND_ROOT: "a sentence has one root, and word {other} is a root too",
    Rule.ROOT_LABEL: "the word with HEAD 0, and no other, has the relation root",
    Rule.UNKNOWN_RELATION: "DEPREL is not a UD relation, with at most one lower-case subtype",
    Rule.UNKNOWN_TAG: "UPOS is not one of UD's 17 tags",
    Rule.TAG_AND_RELATION: "a word attached as {relation} cannot be {tag}",
    Rule.HEAD_FIRST: "{relation} must have its head to the left",
    Rule.FUNCTION_WORD_DEPENDENT: "word {other} is {other_relation}, which takes no {relation}",
    Rule.SECOND_SUBJECT: "a predicate has one subject, and word {other} is its subject too",
    Rule.SECOND_OBJECT: "a predicate has one obj, and word {other} is its obj too",
    Rule.OBLIQUE_OF_NOMINAL: "word {other} is a nominal, which takes nmod rather than obl",
    Rule.FIXED_PROPER_NOUN: "word {other} is PROPN, and a name is not a fixed expression",
    Rule.GOESWITH_GAP: "a goeswith part comes right after the part before it, and after a space",
    Rule.GOESWITH_ANNOTATION: "a goeswith part is X, and has no lemma or features",
    Rule.GOESWITH_TYPO: "a word with a goeswith part has Typo=Yes",
    Rule.CROSSING_PUNCTUATION: "this punctuation's arc crosses that of word {other}",
}


class Fault(NamedTuple):
    word: int  # the one whose arc or tag is out of place
    rule: Rule
    other: int  # the second word that it takes to break the rule, or the word itself


class Faults(NamedTuple):
    """Many faults, with an array for each field of `Fault`."""

    word: Ints
    rule: Ints
    other: Ints

    def take(self, places: Ints | Bools) -> "Faults":
        return Faults(self.word[places], self.rule[places], self.other[places])

    def listed(self) -> list[Fault]:
        """Return them word by word, with a word's gravest first."""
        rows = sorted(zip(self.word.tolist(), self.rule.tolist(), self.other.tolist(), strict=True))
        return [Fault(word, _RULES[rule], other) for word, rule, other in rows]


class FeatureFacts(NamedTuple):
    """What the rules need to know of a FEATS cell."""

    extpos: int  # a place in TAG_NAMES, or NO_EXTPOS
    is_negative: bool
    is_possessive: bool
    is_typo: bool


@dataclass(frozen=True)
class CodedWords:
    """What the rules look at in N words. The heads need not form trees."""

    sentences: Ints  # (S + 1,) bounds in words
    head: Ints
    relation: Ints  # places in RELATION_NAMES
    tag: Ints  # places in TAG_NAMES
    external_tag: Ints  # ExtPos if there is one, else the tag
    is_outer: Bools  # an outer subject, by its subtype or its MISC
    is_negative: Bools
    is_possessive: Bools
    has_lemma: Bools
    has_features: Bools
    lacks_typo: Bools
    is_glued: Bools  # a `goeswith` part with no space before it

    @classmethod
    def of(cls, table: Table, has_any_features: bool = False) -> "CodedWords":
        """`has_any_features` says that the table is part of a file that has features."""
        deprel, feats, misc = (table.columns[column] for column in (DEPREL, FEATS, MISC))
        relation = deprel.array(lambda label: RELATION_CODE[relation_of(label)], np.int16)
        tag = table.columns[UPOS].array(lambda x: TAG_CODE.get(x, TAG_CODE[UNKNOWN]), np.int16)
        cells, which = feats.distinct()
        facts = np.array([feature_facts(cell) for cell in cells], np.int16)
        facts = facts.reshape(len(cells), len(FeatureFacts._fields))  # even if there are no cells
        extpos, is_negative, is_possessive, is_typo = facts.T.take(which, axis=1)
        has_features = ~feats.blank

        is_outer = deprel.is_in("nsubj:outer", "csubj:outer")
        subjects = np.flatnonzero(_among(RELATION_NAMES, ud.SUBJECTS)[relation])
        is_outer[subjects] |= has_entry(misc[subjects], "Subject=Outer")
        is_glued = np.zeros(table.n_words, dtype=bool)
        before_parts = np.flatnonzero(relation[1:] == RELATION_CODE["goeswith"])
        is_glued[before_parts + 1] = is_unspaced(misc[before_parts])
        return cls(
            table.sentences,
            table.head,
            relation,
            tag,
            external_tag=np.where(extpos == NO_EXTPOS, tag, extpos),
            is_outer=is_outer,
            is_negative=is_negative > 0,
            is_possessive=is_possessive > 0,
            has_lemma=~table.columns[LEMMA].blank,
            has_features=has_features,
            # A treebank may do without features altogether.
            lacks_typo=(is_typo == 0) & (has_any_features or has_features.any()),
            is_glued=is_glued,
        )

    def take(self, sentences: Ints) -> "CodedWords":
        """Return a copy of these sentences, in this order."""
        size = self.sentences[sentences + 1] - self.sentences[sentences]
        words = ranges(self.sentences[sentences], size)
        per_word = (field.name for field in fields(self) if field.name != "sentences")
        taken = {name: getattr(self, name)[words] for name in per_word}
        shift = np.arange(len(words)) - words
        taken["head"] = np.where(taken["head"] < 0, taken["head"], taken["head"] + shift)
        return CodedWords(offsets(size), **taken)

    @cached_property
    def sentence(self) -> Ints:
        return owners(self.sentences)

    @cached_property
    def is_attached(self) -> Bools:
        """Mark the words whose head is a word."""
        return self.head >= 0

    @cached_property
    def parent(self) -> Ints:
        """Each word's head if that is a word, and else the word itself."""
        return np.where(self.is_attached, self.head, np.arange(len(self.head)))

    def labelled(self, relations: str | frozenset[str]) -> Bools:
        """Mark the words that have this relation, or one of these."""
        if isinstance(relations, str):
            return np.equal(self.relation, RELATION_CODE[relations])
        return _among(RELATION_NAMES, relations).take(self.relation)

    def attached_as(self, relations: str | frozenset[str]) -> Bools:
        """As `labelled`, but only the words whose head is a word."""
        return self.labelled(relations) & self.is_attached

    def tagged(self, tags: frozenset[str]) -> Bools:
        return _among(TAG_NAMES, tags).take(self.tag)

    def has(self, dependents: Bools) -> Bools:
        """Mark the heads of the marked words."""
        heads = np.zeros(len(self.head), dtype=bool)
        heads[self.head[dependents & self.is_attached]] = True
        return heads

    def describe(self, fault: Fault) -> str:
        """Put a fault into words."""
        word, rule, other = fault
        return rule.description.format(
            relation=RELATION_NAMES[self.relation[word]],
            tag=TAG_NAMES[self.external_tag[word]],
            other=other - self.sentences[self.sentence[word]] + 1,
            other_relation=RELATION_NAMES[self.relation[other]],
        )


def relation_of(label: str) -> str:
    """Return a well-formed label's relation, or UNKNOWN."""
    parts = _LABEL.fullmatch(label)
    return parts[1] if parts and parts[1] in ud.RELATIONS else UNKNOWN


@lru_cache(maxsize=1 << 13)
def feature_facts(feats: str) -> FeatureFacts:
    features = dict(feature.partition("=")[::2] for feature in feats.split("|") if feats != BLANK)
    extpos = features.get("ExtPos")
    return FeatureFacts(
        extpos=TAG_CODE.get(extpos.partition(",")[0], TAG_CODE["X"]) if extpos else NO_EXTPOS,
        is_negative=features.get("Polarity") == "Neg",
        is_possessive=features.get("Poss") == "Yes",
        is_typo=features.get("Typo") == "Yes",
    )


@cache
def _among(names: tuple[str, ...], wanted: frozenset[str]) -> Bools:
    return np.array([name in wanted for name in names])


def tag_fits(relation: str, tag: str) -> bool:
    """Return whether a word with this relation may have this tag. UNKNOWN has a rule of its own."""
    return tag == UNKNOWN or tag in ud.ALLOWED_TAGS.get(relation, ud.UNIVERSAL_TAGS)


def dependent_fits(head_relation: str, relation: str) -> bool:
    """Return whether a word with the first relation may have a dependent with the second."""
    return relation == UNKNOWN or relation in ud.ALLOWED_CHILDREN.get(head_relation, ud.RELATIONS)


_TAG_FITS = np.array([[tag_fits(row, tag) for tag in TAG_NAMES] for row in RELATION_NAMES])
_DEPENDENT_FITS = np.array(
    [[dependent_fits(row, relation) for relation in RELATION_NAMES] for row in RELATION_NAMES]
)


def _look_up(table: Bools, rows: Ints, columns: Ints) -> Bools:
    """Return `table[rows, columns]`, several times faster."""
    found: Bools = table.take(rows * table.shape[1] + columns)
    return found


# A rule, the words that break it, and the other word of each such fault.
_Broken = tuple[Rule, Ints, Ints]


def faults_of(words: CodedWords) -> Faults:
    rules, faulty, others = zip(*_broken_rules(words), strict=True)
    rule = np.repeat(rules, [len(each) for each in faulty])
    return Faults(np.concatenate(faulty), rule, np.concatenate(others))


def find_faults(words: CodedWords) -> list[Fault]:
    """Return every fault, word by word, with a word's gravest first."""
    return faults_of(words).listed()


def _broken_rules(words: CodedWords) -> Iterator[_Broken]:
    is_rootless = in_cycle(words.head)
    yield from _of_trees(words, is_rootless)
    yield from _of_tags(words)
    yield from _of_dependents(words)
    yield from _of_goeswith(words)
    yield _of_punctuation(words, is_rootless)


def _without_other(rule: Rule, is_faulty: Bools) -> _Broken:
    faulty = np.flatnonzero(is_faulty)
    return rule, faulty, faulty


def _with_head(rule: Rule, is_faulty: Bools, words: CodedWords) -> _Broken:
    faulty = np.flatnonzero(is_faulty)
    return rule, faulty, words.head[faulty]


def _one_to_a_group(rule: Rule, is_member: Bools, group: Ints) -> _Broken:
    """Fault each member after the first of its group, with the one before it."""
    members = np.flatnonzero(is_member)
    members = members[np.argsort(group[members], kind="stable")]
    later = np.flatnonzero(~run_starts(group[members]))
    return rule, members[later], members[later - 1]


def _of_trees(words: CodedWords, is_rootless: Bools) -> Iterator[_Broken]:
    has_head, is_root = words.head != NO_HEAD, words.head == ROOT
    yield _without_other(Rule.MISSING_HEAD, ~has_head)
    yield _with_head(Rule.CYCLE, _on_cycles(words, is_rootless), words)
    yield _one_to_a_group(Rule.SECOND_ROOT, is_root, words.sentence)
    yield _without_other(Rule.ROOT_LABEL, has_head & (is_root != words.labelled("root")))
    yield _without_other(Rule.UNKNOWN_RELATION, words.attached_as(UNKNOWN))


def _on_cycles(words: CodedWords, is_rootless: Bools) -> Bools:
    """Mark the words that are their own ancestors, and not those that merely hang from one."""
    on_cycle = np.zeros_like(is_rootless)
    if is_rootless.any():
        # Each step doubles the climb, until it is longer than any way into a cycle.
        ancestor = words.parent
        for _ in range(len(ancestor).bit_length()):
            ancestor = ancestor[ancestor]
        on_cycle[ancestor[is_rootless]] = True
    return on_cycle


def _of_tags(words: CodedWords) -> Iterator[_Broken]:
    yield _without_other(Rule.UNKNOWN_TAG, words.tag == TAG_CODE[UNKNOWN])

    # The first part of an adverb typed with a space may look like any word.
    split_adverb = words.labelled("advmod") & words.has(words.labelled("goeswith"))
    split_adverb &= words.external_tag != TAG_CODE["PUNCT"]
    fits = _look_up(_TAG_FITS, words.relation, words.external_tag)
    yield _without_other(Rule.TAG_AND_RELATION, ~fits & ~split_adverb)

    of_name = words.external_tag[words.parent] == TAG_CODE["PROPN"]
    yield _with_head(Rule.FIXED_PROPER_NOUN, words.attached_as("fixed") & of_name, words)


def _of_dependents(words: CodedWords) -> Iterator[_Broken]:
    parent = words.parent
    precedes_head = np.arange(len(parent)) < parent
    yield _with_head(Rule.HEAD_FIRST, words.labelled(ud.HEAD_FIRST) & precedes_head, words)

    negation = words.labelled("advmod") & words.is_negative & words.tagged(ud.NEGATION_TAGS)
    possessive = words.labelled("det") & words.is_possessive
    fits = _look_up(_DEPENDENT_FITS, words.relation[parent], words.relation)
    fits |= negation & ~words.labelled("punct")[parent]
    fits |= words.labelled(ud.CHILDREN_OF_POSSESSIVE) & possessive[parent]
    yield _with_head(Rule.FUNCTION_WORD_DEPENDENT, words.is_attached & ~fits, words)

    subject = words.attached_as(ud.SUBJECTS) & ~words.is_outer
    yield _one_to_a_group(Rule.SECOND_SUBJECT, subject, words.head)
    yield _one_to_a_group(Rule.SECOND_OBJECT, words.attached_as("obj"), words.head)

    nominal = words.tagged(ud.NOMINAL_TAGS) & words.labelled(ud.NOMINAL_RELATIONS)
    nominal &= ~words.has(words.labelled(ud.CHILDREN_OF_PREDICATE))
    yield _with_head(Rule.OBLIQUE_OF_NOMINAL, words.attached_as("obl") & nominal[parent], words)


def _of_goeswith(words: CodedWords) -> Iterator[_Broken]:
    parts = np.flatnonzero(words.attached_as("goeswith"))
    if not len(parts):
        return
    first_part = words.head[parts]
    earlier_parts = occurrence(first_part)
    apart = (parts != first_part + 1 + earlier_parts) | words.is_glued[parts]
    yield Rule.GOESWITH_GAP, parts[apart], first_part[apart]
    annotated = ((words.tag != TAG_CODE["X"]) | words.has_lemma | words.has_features)[parts]
    yield Rule.GOESWITH_ANNOTATION, parts[annotated], first_part[annotated]
    unmarked = words.lacks_typo[first_part] & (earlier_parts == 0)
    yield Rule.GOESWITH_TYPO, first_part[unmarked], parts[unmarked]


def _of_punctuation(words: CodedWords, is_rootless: Bools) -> _Broken:
    """Find the marks whose arcs cross another, each with the word whose arc it crosses.

    The words between a mark and its head must be below that head, and have no arc past the mark.
    """
    head = words.head
    marks = np.flatnonzero(words.attached_as("punct") & ~is_rootless)
    marks = marks[np.abs(head[marks] - marks) > 1]
    starts, stops = np.minimum(marks, head[marks]) + 1, np.maximum(marks, head[marks])
    # The far ends of each word's arcs. That of a root lies before every word.
    first_dependent, last_dependent = outer_dependents(np.maximum(head, ROOT))
    leftmost, rightmost = np.minimum(first_dependent, head), np.maximum(last_dependent, head)
    # Most marks pass over words whose arcs all stay under the mark's, and need no closer look.
    bounds = np.column_stack([starts, stops]).ravel()  # [::2] drops the gaps between the spans.
    is_suspect = np.minimum.reduceat(leftmost, bounds)[::2] < starts - 1
    is_suspect |= np.maximum.reduceat(rightmost, bounds)[::2] > stops

    def crossed_by(mark: int, start: int, stop: int) -> int | None:
        """Return a word whose arc crosses the mark's, which passes over the words `start:stop`."""
        if mark < start:
            word = start + int(leftmost[start:stop].argmin())
            far_end, passes_mark = leftmost[word], leftmost[word] < mark
        else:
            word = start + int(rightmost[start:stop].argmax())
            far_end, passes_mark = rightmost[word], rightmost[word] > mark
        if passes_mark:  # An arc is known by its dependent, which may be either end.
            return word if head[word] == far_end else int(far_end)
        # An arc may leave past the mark's head, if it comes back to that head.
        heads = head[start:stop]
        strays = map(int, start + np.flatnonzero((heads < start - 1) | (heads > stop)))
        return next((word for word in strays if not _is_below(word, head[mark], head)), None)

    faulty, others = [], []
    for mark, start, stop in np.column_stack([marks, starts, stops])[is_suspect].tolist():
        if (other := crossed_by(mark, start, stop)) is not None:
            faulty.append(mark)
            others.append(other)
    return Rule.CROSSING_PUNCTUATION, np.array(faulty, np.int64), np.array(others, np.int64)


def _is_below(word: int, ancestor: int, head: Ints) -> bool:
    for _ in range(_MAX_DEPTH):
        word = head.item(word)
        if word < 0 or word == ancestor:
            return word >= 0
    return False
