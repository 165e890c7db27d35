"""Rules that split tokens, join them and end sentences, where the merge does not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, same_tokens
from depagg.arrays import Bools, offsets, ranges
from depagg.conll.column import MISC, Column
from depagg.conll.spacing import is_unspaced
from depagg.learning.cuts import Cuts, kind_of_start

WHOLE = ()  # the words of a token that is not split

TokenChanges = dict[int, tuple[str, str]]  # the old and the new, by their place in the text


class _Recut(NamedTuple):
    """What the rules make of one voted token, or of two."""

    tokens: Sequence[str]
    words: Sequence[str]


@dataclass(frozen=True)
class Tokenisation:
    """Rules on forms in lower case."""

    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)  # multiword tokens
    clitics: Sequence[str] = ()  # words that make a multiword token with any word before them
    endings: Sequence[str] = ()  # words that are split off any token, the shortest first
    joins: Sequence[Sequence[str]] = ()  # pairs of tokens that are one word
    finals: Sequence[str] = ()  # tokens that end a sentence
    starts: Sequence[str] | None = None  # if given, only before a token of such a `kind_of_start`
    cuts: Cuts | None = None  # where there is no parser; they come before the rules

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def applied(self, panel: Panel, voted: Segmentation) -> tuple[Segmentation, TokenChanges]:
        """Return a segmentation that follows the rules, and the tokens that they changed.

        One that the user gave is left as it is.
        """
        if not self or panel.has_given or not voted.n_words:
            return voted, {}
        if self.cuts and panel.voters[0].dialect.cut_from:
            voted = self.cuts.applied(panel, voted)
        forms, recuts = voted.token_forms.strings(), dict[int, _Recut]()
        is_split = voted.token_forms.array(self._words_of) & (voted.token_size == 1)
        for at in np.flatnonzero(is_split).tolist():
            recuts[at] = _Recut([forms[at]], self._words_of(forms[at]))
        taken, joins = set(recuts), set(map(tuple, self.joins))
        for at in np.flatnonzero(is_glued(panel, voted)).tolist():
            words = self._words_of_pair(forms[at], forms[at + 1], joins)
            if words and taken.isdisjoint((at, at + 1)):
                recuts[at] = _Recut(forms[at : at + 2], words)
                taken.update((at, at + 1))
        changes = {
            int(voted.start[at]): (" ".join(x.tokens), " + ".join(x.words))
            for at, x in recuts.items()
        }
        return _recut(panel, voted, dict(sorted(recuts.items())), self), changes

    def _words_of(self, form: str) -> Sequence[str]:
        """Return the words that the rules split a token into, in its case, or none."""
        lower = form.lower()
        words = self.splits.get(lower) or self._host_and_ending(lower)
        if not words or form == lower:
            return words
        if "".join(words) == lower and len(lower) == len(form):
            return [form[low:high] for low, high in pairwise([0, *accumulate(map(len, words))])]
        if form.isupper():
            return [word.upper() for word in words]
        return [words[0].capitalize(), *words[1:]]

    def _host_and_ending(self, form: str) -> Sequence[str]:
        """Split one of the `endings` off a token. The *host* is the word before it."""
        for ending in reversed(self.endings):  # the longest first
            host = form.removesuffix(ending)
            if host != form and host[-1:].isalpha():
                return host, ending
        return WHOLE

    def _words_of_pair(self, left: str, right: str, joins: set[tuple[str, ...]]) -> Sequence[str]:
        """Return the words of two glued tokens if the rules make them one token, or none."""
        lower = left.lower(), right.lower()
        if tuple(self.splits.get("".join(lower), WHOLE)) == lower:
            return left, right
        if lower[1] in self.clitics and left[-1].isalnum():
            return left, right
        return [left + right] if lower in joins else []


def _recut(
    panel: Panel, voted: Segmentation, recuts: Mapping[int, _Recut], rules: Tokenisation
) -> Segmentation:
    """Return the segmentation with these changes, by token, and a break after each final token."""
    changed = np.array(list(recuts), dtype=np.int64)
    # The new words are put after the voted ones, and each token finds its own among them.
    words = Column.chain(
        [voted.forms, Column.of(x for each in recuts.values() for x in each.words)]
    )
    first_word, size = voted.tokens[:-1].copy(), voted.token_size.copy()
    size[changed] = [len(each.words) for each in recuts.values()]
    first_word[changed] = voted.n_words + offsets(size[changed])[:-1]
    forms = voted.token_forms.replaced(
        changed, Column.of("".join(x.tokens) for x in recuts.values())
    )

    joined = np.array([at for at, each in recuts.items() if len(each.tokens) > 1], dtype=np.int64)
    end = voted.end.copy()
    end[joined] = voted.end[joined + 1]
    kept = np.delete(np.arange(len(end)), joined + 1)
    start, end, forms = voted.start[kept], end[kept], forms[kept]
    opens = np.isin(kept, voted.sentence_tokens)
    is_final = forms[:-1].array(lambda form: form.lower() in rules.finals)
    if (starts := rules.starts) is not None:
        is_final &= forms[1:].array(lambda form: kind_of_start(form) in starts)
    if panel.voters[0].dialect.cut_from != "line":
        opens[1:] |= is_final
    return Segmentation(
        start,
        end,
        same_tokens(panel, start, end),
        forms,
        offsets(size[kept]),
        words[ranges(first_word[kept], size[kept])],
        np.append(np.flatnonzero(opens), len(kept)),
    )


def is_glued(panel: Panel, voted: Segmentation) -> Bools:
    """Mark the tokens that some file writes with no space before the next in their sentence.

    Neither of the two may be a multiword token.
    """
    glued = np.isin(voted.end, panel.end[is_unspaced(panel.token_column(MISC)) & panel.exact])
    glued[voted.sentence_tokens[1:] - 1] = False
    is_plain = voted.token_size == 1
    return np.asarray(glued & is_plain & np.append(is_plain[1:], False))
