"""Learn from a merge's own trees where it follows another convention than the built-in parser.

A parser that errs departs from the built-in parser in many ways. One with another convention
departs from it in the same way wherever the context is the same. So this counts what the merge
does in each context, and a context is described by the built-in parser's tags and tree.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from depagg.arrays import Bools, Floats, Hashes, Ints, combine, log_odds_of, lookup, ranges, take_or
from depagg.conll.column import FEATS, UPOS, Column, hash_of
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import Analysis
from depagg.learning.properties import ArcProperties, WordProperties

# Properties as `learning/properties.py` names them. A task's first view is the most general.
HEAD_VIEWS = (
    "edit side rel",
    "edit side rel h.rel",
    "edit reach rel",
    "edit side rel up.rel h.tag",
    "edit side rel signs h.signs",
    "edit side form",
    "edit side rel suffix2",
    "edit side rel h.form",
    "reach tag h.tag skipped",
)
RELATION_VIEWS = (
    "edit rel",
    "edit rel up.rel",
    "edit side rel tag h.tag",
    "edit rel form",
    "edit rel suffix2",
    "edit rel h.form",
    "edit rel marker h.tag",
)
CELL_VIEWS = {
    UPOS: ("tag", "tag rel", "tag form", "tag suffix2"),
    FEATS: ("tag feats", "feats form", "feats suffix2"),
}
_FURTHEST = 12  # of the heads that are counted as passed over, in words
_PRIOR_WORDS = 2.0  # as if so many had followed the more general rate
_LEAST_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Conventions:
    """How often a sample of the merge had each context, and each outcome in it."""

    keys: Hashes  # sorted
    counts: Ints

    @classmethod
    def of(cls, merge: Analysis, builtin: WordProperties) -> "Conventions":
        word = np.flatnonzero(merge.sureness > 0)
        pairs = _possible_heads(builtin, word, merge.head[word])
        is_taken = merge.head[pairs.word] == pairs.head
        keys = _contexts(pairs, HEAD_VIEWS)
        keys += [combine(context[is_taken], is_taken[is_taken]) for context in keys]
        taken = ArcProperties(builtin, word, merge.head[word])
        outcomes = [(RELATION_VIEWS, merge.named(merge.relation))]
        for views, outcome in outcomes + [(CELL_VIEWS[x], merge.columns[x]) for x in CELL_VIEWS]:
            for context in _contexts(taken, views):
                keys += [context, combine(context, outcome[word].hashes)]
        found, counts = np.unique(np.concatenate(keys), return_counts=True)
        # A word never vouches for itself, so what occurs once says nothing.
        return cls(found[counts > 1], counts[counts > 1])

    def of_heads(self, arcs: ArcProperties, is_merges: Bools, prior: Floats) -> list[Floats]:
        """Return, for each view, the log-odds that the merge takes a head such as each of these."""
        return self._log_odds(
            _contexts(arcs, HEAD_VIEWS), np.ones_like(is_merges), is_merges, prior
        )

    def of_values(
        self,
        arcs: ArcProperties,
        views: Sequence[str],
        values: Column,
        is_merges: Bools,
        prior: Floats,
    ) -> list[Floats]:
        """Return, for each view, the log-odds that the merge gives such arcs these values."""
        return self._log_odds(_contexts(arcs, views), values.hashes, is_merges, prior)

    def _log_odds(
        self, contexts: Iterable[Hashes], outcome: Hashes | Bools, is_merges: Bools, prior: Floats
    ) -> list[Floats]:
        """Return smoothed rates, less each word's own part, as it may have been in the sample."""
        rates: list[Floats] = []
        for context in contexts:
            n_same = np.maximum(self._count(combine(context, outcome)) - is_merges, 0)
            n_others = np.maximum(self._count(context) - 1, n_same)
            general = rates[0] if rates else prior
            rates.append((n_same + _PRIOR_WORDS * general) / (n_others + _PRIOR_WORDS))
        return [log_odds_of(rate, _LEAST_RATE) for rate in rates]

    def _count(self, keys: Hashes) -> Ints:
        return take_or(self.counts, lookup(self.keys, keys), 0)


def _contexts(arcs: ArcProperties, views: Sequence[str]) -> list[Hashes]:
    return [combine(*(arcs[name] for name in view.split())) + hash_of(view) for view in views]


def _possible_heads(words: WordProperties, word: Ints, taken: Ints) -> ArcProperties:
    """Pair words with those near them, and with the root and the heads that either side gives."""
    first = np.maximum(words.first[word], word - _FURTHEST)
    size = np.minimum(words.last[word], word + _FURTHEST) - first + 1
    own = words.head[word]
    further = [np.full(len(word), ROOT), taken, own, words.head[own]]
    dependent = np.concatenate([np.repeat(word, size), *[word] * len(further)])
    head = np.concatenate([ranges(first, size), *further])
    # Each pair becomes one number, so that its repeats can be dropped.
    stride = len(words.head) - NO_HEAD
    dependent, head = np.divmod(np.unique(dependent * stride + head - ROOT), stride)
    is_other = dependent != head + ROOT
    return ArcProperties(words, dependent[is_other], head[is_other] + ROOT)
