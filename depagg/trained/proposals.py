"""What the trained scorer reads of a block: the parsers' arcs, and a few facts about each word."""

import string
from dataclasses import dataclass, replace

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.candidates import Candidates
from depagg.arcs.shapes import WordShapes
from depagg.arrays import Bools, Ints, any_in_runs
from depagg.conll.parse import FEATS, ROOT, UPOS
from depagg.conll.spans import Spans
from depagg.ud import labels as ud
from depagg.ud.roles import CONVERTED, having_role

# Weights are stored in these orders. 0 is for anything else, and the last tag for the root.
UD_RELATIONS = ("", *sorted(ud.RELATIONS))
UD_TAGS = ("", *sorted(ud.TAGS), "(root)")
_MORPHOLOGY = ("Case", "Number", "Gender", "VerbForm")
_IS_PUNCTUATION = np.isin(np.arange(256), list(string.punctuation.encode()))


@dataclass(frozen=True)
class WordFacts:
    """Arrays are as in `WordShapes`. Only the UD tags' numbers mean the same in every text."""

    shapes: WordShapes
    length: Ints  # of the form
    is_punctuation: Bools
    ud_tag: Ints
    feats: Ints
    morphology: Ints  # (4, N + 1) case, number, gender and verb form; 0 for none

    @classmethod
    def of(cls, shapes: WordShapes, forms: Spans, tags: Spans, feats: Spans) -> "WordFacts":
        names, which = tags.distinct()
        ud_tag = np.append(numbers_in(UD_TAGS, names)[which], len(UD_TAGS) - 1)
        is_punctuation = np.append(is_symbol(forms), False) | (ud_tag == UD_TAGS.index("PUNCT"))
        bundles, bundle = feats.distinct()
        bundle = np.append(bundle, len(bundles))
        values = np.array([_values_of(name, [*bundles, ""]) for name in _MORPHOLOGY])
        length = np.append(forms.length, 0)
        return cls(shapes, length, is_punctuation, ud_tag, bundle, values.take(bundle, axis=1))


@dataclass(frozen=True)
class Proposals:
    arcs: Arcs
    words: WordFacts
    has_word: Bools  # (K, N) the parser has this very word
    exact: Bools  # (K, N) and its head too
    has_tag: Bools  # (K, N) and does not dispute its merged tag
    is_converted: Bools | None = None  # (K,) from another scheme; None if no file is
    barred: Bools | None = None  # (K, N) see `sparing`

    @classmethod
    def of(cls, candidates: Candidates) -> "Proposals":
        alignment, tags = candidates.alignment, candidates.columns[UPOS]
        forms, feats = alignment.segmentation.forms, candidates.columns[FEATS]
        tagged = alignment.panel.column(UPOS)
        word = alignment.same[: alignment.panel.n_voters]
        has_tag = candidates.has_word & ((tagged.hashes[word] == tags.hashes) | tagged.blank[word])
        words = WordFacts.of(candidates.shapes, forms, tags, feats)
        converted = having_role(alignment.panel.parses[: len(word)], CONVERTED)
        marks = candidates.has_word, candidates.exact, has_tag
        return cls(candidates.arcs, words, *marks, converted if converted.any() else None)

    def sparing(self, root_bound: Bools) -> "Proposals":
        """Return the proposals with those votes `barred`, and inexact, that had no free choice.

        They are the votes of `root_bound` (K,) parsers on the further roots that most others give.
        """
        if not root_bound.any():
            return self
        is_root = self.arcs.head == ROOT
        is_seen = is_root[~root_bound].sum(axis=0) > np.sum(~root_bound) / 2
        has_one = any_in_runs(is_root & is_seen, self.arcs.sentences)[:, self.arcs.word_sentence]
        barred = root_bound[:, None] & has_one & is_seen & ~is_root
        return replace(self, exact=self.exact & ~barred, barred=barred)


def is_symbol(forms: Spans) -> Bools:
    """Mark the short forms that begin with ASCII punctuation."""
    symbol: Bools = _IS_PUNCTUATION[forms.buffer[forms.start]] & (forms.length <= 3)
    return symbol


def numbers_in(known: tuple[str, ...], names: list[str]) -> Ints:
    """Return each name's place among the `known`, or 0."""
    return np.array([known.index(name) if name in known else 0 for name in names], dtype=np.int64)


def _values_of(feature: str, bundles: list[str]) -> list[int]:
    """Number the values that the FEATS bundles have for one feature; 0 is for none."""
    number, key = {"": 0}, f"{feature}="
    values = (bundle.partition(key)[2].partition("|")[0] for bundle in bundles)
    return [number.setdefault(value, len(number)) for value in values]
