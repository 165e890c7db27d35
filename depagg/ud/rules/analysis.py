"""Sentences as the few small numbers that the rules look at."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.entries import NO_SPACE
from depagg.conll.parse import DEPREL, FEATS, LEMMA, MISC, UPOS, Parse
from depagg.conll.spans import Spans
from depagg.ud.labels import RELATIONS
from depagg.ud.rules.tables import SUBJECTS, UNIVERSAL_TAGS

# The last of each stands for whatever UD does not have.
RELATION_NAMES = (*sorted(RELATIONS), "_")
TAG_NAMES = (*sorted(UNIVERSAL_TAGS), "_")
RELATION = {name: at for at, name in enumerate(RELATION_NAMES)}
TAG = {name: at for at, name in enumerate(TAG_NAMES)}

# The bits of `Analysis.traits`.
NEGATIVE, POSSESSIVE, HAS_EXTPOS, HAS_FEATS, LACKS_TYPO, HAS_LEMMA, GLUED, OUTER = (
    1 << bit for bit in range(8)
)
FROM_FEATS = NEGATIVE | POSSESSIVE | HAS_EXTPOS | HAS_FEATS | LACKS_TYPO

_LABEL = re.compile(r"([a-z]+)(?::([a-z]+))?")


@dataclass(frozen=True)
class Analysis:
    """N words in S sentences."""

    sentences: Ints  # (S + 1,) bounds in words
    head: Ints  # a word, ROOT or NO_HEAD
    relation: Ints  # places in RELATION_NAMES
    tag: Ints  # places in TAG_NAMES
    external_tag: Ints  # ExtPos if there is one, else the tag
    traits: Ints


def relations_in(names: frozenset[str]) -> Bools:
    """Mark these among RELATION_NAMES."""
    return np.array([name in names for name in RELATION_NAMES])


def tags_in(names: frozenset[str]) -> Bools:
    """Mark these among TAG_NAMES."""
    return np.array([name in names for name in TAG_NAMES])


IS_SUBJECT = relations_in(SUBJECTS)


def analysis_of_parse(parse: Parse) -> Analysis:
    """The analysis that a file has."""
    labels, label = parse.columns[DEPREL].distinct()
    return analysis_of(parse.sentences, parse.head, labels, label, parse.columns)


def analysis_of(
    sentences: Ints, head: Ints, labels: Sequence[str], label: Ints, columns: Mapping[int, Spans]
) -> Analysis:
    """Encode columns. `label` has places in `labels`; `columns` has LEMMA, UPOS, FEATS and MISC."""
    relation, traits = (each.take(label) for each in encoded(labels, encode_label))
    tag = encode_tags(columns[UPOS])
    external_tag, of_feats = encode_feats(columns[FEATS], tag)
    traits |= of_feats
    if not (of_feats & HAS_FEATS).any():
        traits &= ~LACKS_TYPO  # a treebank may do without features altogether
    traits |= ~columns[LEMMA].blank * np.int16(HAS_LEMMA)
    parts = np.flatnonzero(relation[1:] == RELATION["goeswith"])
    traits[1 + having(columns[MISC], parts, NO_SPACE)] |= GLUED
    subjects = np.flatnonzero(IS_SUBJECT.take(relation))
    traits[having(columns[MISC], subjects, b"Subject=Outer")] |= OUTER
    return Analysis(sentences, head, relation, tag, external_tag, traits)


def encode_tags(tags: Spans) -> Ints:
    names, which = tags.distinct()
    return np.array([TAG.get(name, TAG["_"]) for name in names], dtype=np.int16).take(which)


def encode_feats(feats: Spans, tag: Ints) -> tuple[Ints, Ints]:
    """The external tags and the traits of words with these features and tags."""
    fields, which = feats.distinct()
    extpos, traits = (each.take(which) for each in encoded(fields, _encode_features))
    return np.where(traits & HAS_EXTPOS, extpos, tag), traits


def encoded(strings: Sequence[str], encode: Callable[[str], tuple[int, int]]) -> Ints:
    """(2, strings) the code and the traits of each."""
    return np.array([encode(string) for string in strings], dtype=np.int16).reshape(-1, 2).T


def encode_label(label: str) -> tuple[int, int]:
    """A label's relation and traits."""
    if not (parts := _LABEL.fullmatch(label)):
        return RELATION["_"], 0
    return RELATION.get(parts[1], RELATION["_"]), OUTER * (parts[2] == "outer")


@lru_cache(maxsize=1 << 13)
def _encode_features(field: str) -> tuple[int, int]:
    features = dict(feature.partition("=")[::2] for feature in field.split("|"))
    traits = (
        NEGATIVE * (features.get("Polarity") == "Neg")
        | POSSESSIVE * (features.get("Poss") == "Yes")
        | HAS_EXTPOS * bool(features.get("ExtPos"))
        | HAS_FEATS * (field != "_")
        | LACKS_TYPO * (features.get("Typo") != "Yes")
    )
    return TAG.get(features.get("ExtPos", "").partition(",")[0], TAG["X"]), traits


def having(misc: Spans, words: Ints, entry: bytes) -> Ints:
    """Those of the words whose MISC has this entry."""
    words = words[misc.end[words] - misc.start[words] >= len(entry)]
    has = misc[words].equal(entry)
    if entry in (others := misc[words[~has]]).joined():
        has[~has] = [entry in field.split(b"|") for field in others.tolist()]
    return words[has]
