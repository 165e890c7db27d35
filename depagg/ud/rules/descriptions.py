"""Put broken rules into words."""

from typing import NamedTuple

import numpy as np

from depagg.ud.rules.analysis import RELATION_NAMES, TAG_NAMES, Analysis
from depagg.ud.rules.faults import Faults, Rule, find_faults

# They name only UD's own tags and relations and words' IDs, never the user's text.
DESCRIPTIONS = {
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


class BrokenRule(NamedTuple):
    word: int  # numbered from 0 across the sentences
    name: str  # such as `second-subject`
    description: str


def broken_rules(analysis: Analysis, faults: Faults | None = None) -> list[BrokenRule]:
    """Describe these faults, or all, word by word with a word's gravest first."""
    faults = find_faults(analysis) if faults is None else faults
    first_word = analysis.sentences[np.searchsorted(analysis.sentences, faults.word, "right") - 1]
    described = []
    for word, rule, other, first in sorted(np.stack([*faults, first_word], axis=1).tolist()):
        description = DESCRIPTIONS[rule].format(
            relation=RELATION_NAMES[analysis.relation[word]],
            tag=TAG_NAMES[analysis.external_tag[word]],
            other=other - first + 1,
            other_relation=RELATION_NAMES[analysis.relation[other]],
        )
        described.append(BrokenRule(word, Rule(rule).name.lower().replace("_", "-"), description))
    return described
