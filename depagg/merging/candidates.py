"""All that a scorer may know of a block: the parsers' arcs, and a few facts about each word."""

import string
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.words import Alignment
from depagg.arrays import Bools, Ints
from depagg.conll.column import FEATS, UPOS, Column
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.properties import Spelling, feature_values
from depagg.merging.arcs import Arcs, ArcTypes
from depagg.ud import labels as ud
from depagg.votes.counting import Votes

# Weights are stored in these orders. 0 is for anything else, and the last tag for the root.
UD_RELATIONS = ("", *sorted(ud.RELATIONS))
UD_TAGS = ("", *sorted(ud.TAGS), "(root)")
_IS_PUNCTUATION = np.isin(np.arange(256), list(string.punctuation.encode()))


def _number_in(known: Sequence[str], name: str) -> int:
    """Return a name's place among the `known`, or 0."""
    return known.index(name) if name in known else 0


def ud_relations(relations: Sequence[str], is_ud: bool) -> Ints:
    """Return the relations' places in UD_RELATIONS. In another scheme they are all 0."""
    return np.array([_number_in(UD_RELATIONS, relation) if is_ud else 0 for relation in relations])


def _unusual(usual_tags: Mapping[str, frozenset[str]]) -> Bools:
    """(UD_RELATIONS, UD_TAGS) true if the relation has usual tags, and a known tag is not one."""
    table = np.zeros((len(UD_RELATIONS), len(UD_TAGS)), dtype=bool)
    for relation, tags in usual_tags.items():
        table[UD_RELATIONS.index(relation)] = [tag not in {"", *tags} for tag in UD_TAGS]
    return table


UNUSUAL_TAG, UNUSUAL_HEAD_TAG = _unusual(ud.USUAL_TAGS), _unusual(ud.USUAL_HEAD_TAGS)


class Utf8(NamedTuple):
    """The size and the outer bytes of each string of a column, in UTF-8."""

    size: Ints
    first_byte: Ints
    ending: Ints  # the last three bytes, the very last highest; a short string repeats its first

    @classmethod
    def of(cls, column: Column) -> "Utf8":
        spans, which = column.vocabulary.spans, column.codes
        data, start, end = spans.buffer, spans.start, spans.end
        ending = np.zeros(len(spans), dtype=np.int64)
        for back in 1, 2, 3:
            ending = ending << 8 | data[np.maximum(end - back, start)]
        return cls((end - start)[which], data[start].astype(np.int64)[which], ending[which])

    def last_bytes(self, count: int) -> Ints:
        """Return the last one, two or three bytes of each string, as one number."""
        return self.ending >> 8 * (3 - count)

    @property
    def is_symbol(self) -> Bools:
        """Mark the short strings that begin with ASCII punctuation."""
        symbol: Bools = _IS_PUNCTUATION[self.first_byte] & (self.size <= 3)
        return symbol


class WordFacts(NamedTuple):
    """Properties of N words, as small numbers. Each array has one more entry, at index ROOT.

    Only the numbers in `ud_tag` mean the same in every text.
    """

    stem: Ints  # the first four letters, in lower case
    ending: Ints  # the last two
    size: Ints  # in bytes
    is_punctuation: Bools
    tag: Ints
    ud_tag: Ints
    feats: Ints
    # Values in FEATS, or 0.
    case: Ints
    number: Ints
    gender: Ints
    verb_form: Ints

    @classmethod
    def of(cls, forms: Column, tags: Column, feats: Column) -> "WordFacts":
        spelling, utf8, feats = Spelling(forms), Utf8.of(forms), feats.compact()
        ud_tag = tags.array(lambda tag: _number_in(UD_TAGS, tag), np.int64)
        return cls(
            stem=spelling.numbered("prefix4"),
            ending=spelling.numbered("suffix2"),
            size=np.append(utf8.size, 0),
            is_punctuation=np.append(utf8.is_symbol | tags.is_in("PUNCT"), False),
            tag=np.append(tags.compact().codes + 1, 0),
            ud_tag=np.append(ud_tag, UD_TAGS.index("(root)")),
            feats=np.append(feats.codes, len(feats.vocabulary)),
            case=_numbered_values(feats, "Case"),
            number=_numbered_values(feats, "Number"),
            gender=_numbered_values(feats, "Gender"),
            verb_form=_numbered_values(feats, "VerbForm"),
        )


def _numbered_values(feats: Column, feature: str) -> Ints:
    """Number the values that one feature has. 0 is for none, and for the root."""
    bundles = Column(np.arange(len(feats.vocabulary)), feats.vocabulary)
    hashes, number = feature_values(bundles, feature).tolist(), {0: 0}
    of_bundles = np.array([number.setdefault(x, len(number)) for x in hashes], dtype=np.int64)
    return np.append(of_bundles[feats.codes], 0)


class Candidates(NamedTuple):
    """A block's candidate arcs, with what is known of the words and of who proposed each."""

    arcs: Arcs
    votes: Votes  # those of `arcs`, with types
    words: WordFacts
    has_word: Bools  # (K, N) the parser has this very word
    exact: Bools  # (K, N) and its head too
    has_tag: Bools  # (K, N) it has the word, and does not dispute the merged tag
    barred: Bools | None = None  # (K, N) see `sparing`

    @classmethod
    def of(
        cls, alignment: Alignment, arcs: Arcs, columns: Mapping[int, Column], types: ArcTypes
    ) -> "Candidates":
        """`columns` has the merged UPOS and FEATS."""
        panel, tags = alignment.panel, columns[UPOS]
        own_word, own_tags = alignment.same[: panel.n_voters], panel.column(UPOS)
        has_word = own_word >= 0
        accepts_tag = (own_tags.hashes[own_word] == tags.hashes) | own_tags.blank[own_word]
        return cls(
            arcs,
            types.typed(arcs, tags),
            WordFacts.of(alignment.segmentation.forms, tags, columns[FEATS]),
            has_word,
            exact=alignment.exact[: panel.n_voters],
            has_tag=has_word & accepts_tag,
        )

    @property
    def has_sentence(self) -> Bools:
        """(K, N) the parser has an arc for some word of this word's sentence."""
        return self.arcs.throughout_sentences(self.has_word & (self.arcs.head != NO_HEAD))

    def sparing(self, root_bound: Bools) -> "Candidates":
        """Return the candidates with the votes that had no free choice marked `barred` and inexact.

        A `root_bound` (K,) parser gives a sentence only one root. Where most others give several
        and it has chosen one of them, it had to attach the rest somewhere.
        """
        if not root_bound.any():
            return self
        is_root = self.arcs.head == ROOT
        is_usual_root = is_root[~root_bound].sum(axis=0) > np.sum(~root_bound) / 2
        has_used_its_root = self.arcs.throughout_sentences(is_root & is_usual_root)
        barred = root_bound[:, None] & has_used_its_root & is_usual_root & ~is_root
        return self._replace(exact=self.exact & ~barred, barred=barred)
