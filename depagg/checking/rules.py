"""The rules that a treebank's words break, as far as its scheme is bound by them."""

import numpy as np

from depagg.arrays import Bools, Floats, Ints
from depagg.conll.parse import NO_HEAD, UPOS, Parse
from depagg.review.suspects import Breach
from depagg.ud.identify import relation_counts
from depagg.ud.labels import VERSION_1_RELATIONS
from depagg.ud.roles import output_is_ud
from depagg.ud.rules import Analysis, Faults, Rule, analysis_of_parse, broken_rules, find_faults
from depagg.ud.rules.analysis import HAS_EXTPOS, RELATION

_OF_ANY_TREE = {Rule.MISSING_HEAD, Rule.CYCLE}
_OF_ANY_UD = _OF_ANY_TREE | {Rule.SECOND_ROOT, Rule.ROOT_LABEL}
_GRAVE = _OF_ANY_UD | {Rule.UNKNOWN_RELATION}
_NEEDING_UD_TAGS = {Rule.UNKNOWN_TAG, Rule.GOESWITH_ANNOTATION}
# Either of two such words may be the wrong one.
_OF_PAIRS = [Rule.SECOND_ROOT, Rule.SECOND_SUBJECT, Rule.SECOND_OBJECT]
_STRAY_SHARE = 0.02


def breaches(treebank: Parse, margin: Floats) -> dict[int, Breach]:
    """Return the gravest rule that each word breaks. `margin` says how suspect each word is.

    Sentences that nobody has annotated yet break none.
    """
    analysis = analysis_of_parse(treebank)
    word, rule, other = find_faults(analysis)
    swaps = np.isin(rule, _OF_PAIRS) & (margin[other] > margin[word])
    word, other = np.where(swaps, other, word), np.where(swaps, word, other)
    kept = np.isin(rule, list(_binding_rules(treebank)))
    kept &= ~unannotated(treebank)[treebank.word_sentence[word]]
    kept &= ~_only_lacks_annotation(treebank, analysis, word, rule)
    grave = set(word[kept & np.isin(rule, list(_GRAVE))].tolist())
    described = broken_rules(analysis, Faults(word[kept], rule[kept], other[kept]))
    return {x.word: Breach(x.name, x.description, x.word in grave) for x in reversed(described)}


def unannotated(treebank: Parse) -> Bools:
    """(S,) mark the sentences in which no word has a head."""
    marked: Bools = np.logical_and.reduceat(treebank.head == NO_HEAD, treebank.sentences[:-1])
    return marked


def _only_lacks_annotation(treebank: Parse, analysis: Analysis, word: Ints, rule: Ints) -> Bools:
    """Mark the faults of words with no UPOS yet, and of fixed expressions with no ExtPos yet."""
    is_fixed = np.isin(word, analysis.head[analysis.relation == RELATION["fixed"]])
    is_fixed &= analysis.traits[word] & HAS_EXTPOS == 0
    is_untagged = treebank.columns[UPOS].blank[word]
    marked: Bools = (rule == Rule.TAG_AND_RELATION) & is_fixed
    marked |= (rule == Rule.UNKNOWN_TAG) & is_untagged
    return marked


def _binding_rules(treebank: Parse) -> set[Rule]:
    if not output_is_ud([treebank], {}):
        return _OF_ANY_TREE
    relations = relation_counts(dict(treebank.facts.labels))
    of_version_1 = sum(relations[name] for name in VERSION_1_RELATIONS)
    if of_version_1 > max(_STRAY_SHARE * relations.total(), relations["obj"] + relations["obl"]):
        return _OF_ANY_UD
    has_ud_tags = treebank.dialect.ud_tags and UPOS in treebank.facts.filled
    return set(Rule) if has_ud_tags else set(Rule) - _NEEDING_UD_TAGS
