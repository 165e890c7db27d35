"""The tokens and sentence breaks that an annotation has consistently, and a merge does not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, same_tokens
from depagg.arrays import Bools, offsets, ranges
from depagg.conll.column import FORM, MISC, Column
from depagg.conll.table import Table

# A rule must hold in this share of the annotated cases, and have so many examples.
_CONSISTENT = 0.9
_LEAST_SPLITS, _LEAST_HOSTS, _LEAST_JOINS, _LEAST_BREAKS = 2, 3, 3, 5
_MISSED_MARGIN = 5  # so that a few chance cases do not show that the parsers miss a break
_WHOLE = ()  # the words of a token that is not split

# For each token, how often it is split into which words.
Versions = Mapping[str, Counter[tuple[str, ...]]]


class _Recut(NamedTuple):
    """What the rules make of one voted token, or of two."""

    tokens: Sequence[str]
    words: Sequence[str]


@dataclass(frozen=True)
class Tokenisation:
    """Rules on forms in lower case."""

    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)  # multiword tokens
    clitics: Sequence[str] = ()  # words that make a multiword token with any word before them
    endings: Sequence[str] = ()  # of those, the ones that are split off any token that has them
    joins: Sequence[Sequence[str]] = ()  # pairs of tokens that are one word
    finals: Sequence[str] = ()  # tokens that end a sentence

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def applied(
        self, panel: Panel, voted: Segmentation
    ) -> tuple[Segmentation, Counter[tuple[str, str]]]:
        """Return a segmentation that follows the rules, and counts of the changed tokens.

        One that the user gave is left as it is.
        """
        if not self or panel.has_given or not voted.n_words:
            return voted, Counter()
        forms, recuts = voted.token_forms.strings(), dict[int, _Recut]()
        is_split = voted.token_forms.array(self._words_of) & (voted.token_size == 1)
        for at in np.flatnonzero(is_split).tolist():
            recuts[at] = _Recut([forms[at]], self._words_of(forms[at]))
        taken, joins = set(recuts), set(map(tuple, self.joins))
        for at in np.flatnonzero(_is_glued(panel, voted)).tolist():
            words = self._words_of_pair(forms[at], forms[at + 1], joins)
            if words and taken.isdisjoint((at, at + 1)):
                recuts[at] = _Recut(forms[at : at + 2], words)
                taken.update((at, at + 1))
        changes = Counter((" ".join(x.tokens), " + ".join(x.words)) for x in recuts.values())
        return _recut(panel, voted, dict(sorted(recuts.items())), self.finals), changes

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
        return _WHOLE

    def _words_of_pair(self, left: str, right: str, joins: set[tuple[str, ...]]) -> Sequence[str]:
        """Return the words of two glued tokens if the rules make them one token, or none."""
        lower = left.lower(), right.lower()
        if tuple(self.splits.get("".join(lower), _WHOLE)) == lower:
            return left, right
        if lower[1] in self.clitics and left[-1].isalnum():
            return left, right
        return [left + right] if lower in joins else []


def _recut(
    panel: Panel, voted: Segmentation, recuts: Mapping[int, _Recut], finals: Sequence[str]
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
    opens[1:] |= forms[:-1].array(lambda form: form.lower() in finals)
    return Segmentation(
        start,
        end,
        same_tokens(panel, start, end),
        forms,
        offsets(size[kept]),
        words[ranges(first_word[kept], size[kept])],
        np.append(np.flatnonzero(opens), len(kept)),
    )


def _is_glued(panel: Panel, voted: Segmentation) -> Bools:
    """Mark the tokens that some file writes with no space before the next in their sentence.

    Neither of the two may be a multiword token.
    """
    is_unspaced = panel.token_column(MISC).array(lambda misc: "SpaceAfter=No" in misc)
    glued = np.isin(voted.end, panel.end[is_unspaced & panel.exact])
    glued[voted.sentence_tokens[1:] - 1] = False
    is_plain = voted.token_size == 1
    return np.asarray(glued & is_plain & np.append(is_plain[1:], False))


class _AnnotatedToken(NamedTuple):
    """A token of the annotation, with all its strings in lower case."""

    form: str
    words: tuple[str, ...]  # or _WHOLE
    following: str | None  # the next token, or None at the end of a sentence


def _annotated_tokens(table: Table, is_checked: Bools) -> Iterator[_AnnotatedToken]:
    """Yield the tokens that a person has split or has looked at."""
    tokens = [form.lower() for form in table.token_forms.strings()]
    words = [form.lower() for form in table.columns[FORM].strings()]
    for at, (first, stop) in enumerate(pairwise(table.tokens.tolist())):
        split = tuple(words[first:stop]) if stop - first > 1 else _WHOLE
        if split or is_checked[first]:
            following = None if table.opens_sentence[at + 1] else tokens[at + 1]
            yield _AnnotatedToken(tokens[at], split, following)


def learn_tokenisation(
    annotated: Iterable[tuple[Table, Bools]], sample: Panel, voted: Segmentation
) -> Tokenisation:
    """Return rules that split tokens, join them and end sentences as the annotated tables do.

    Each table comes with its checked words. `voted` is the merged segmentation of `sample`, which
    may be other text. It shows which joins and breaks the parsers miss.
    """
    tokens = [token for each in annotated for token in _annotated_tokens(*each)]
    versions: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token in tokens:
        versions[token.form][token.words] += 1
    clitics, endings = _clitics(versions)
    joins = _joins(tokens, versions, sample, voted)
    finals = _finals(tokens, Tokenisation(joins=joins).applied(sample, voted)[0])
    return Tokenisation(_splits(versions), clitics, endings, joins, finals)


def _times_whole(versions: Versions, form: str) -> int:
    return versions[form][_WHOLE] if form in versions else 0


def _splits(versions: Versions) -> dict[str, tuple[str, ...]]:
    """Return the tokens that are nearly always split in one way, with their words."""
    splits = {}
    for form, counts in sorted(versions.items()):
        ((words, times),) = counts.most_common(1)
        if words and times >= max(_LEAST_SPLITS, _CONSISTENT * counts.total()):
            splits[form] = words
    return splits


def _clitics(versions: Versions) -> tuple[list[str], list[str]]:
    """Return the `clitics` and the `endings` of a Tokenisation, the shortest first.

    A clitic ends several different multiword tokens, and is seldom a token of its own. It is an
    ending too if hardly any unsplit token ends in its letters.
    """
    hosts, uses = Counter[str](), Counter[str]()
    for form, counts in versions.items():
        for words, times in counts.items():
            if len(words) == 2 and "".join(words) == form:
                hosts[words[1]] += 1
                uses[words[1]] += times
    clitics, endings = [], []
    for word in sorted(hosts, key=lambda word: (len(word), word)):
        as_token = _times_whole(versions, word)
        if hosts[word] >= _LEAST_HOSTS and uses[word] >= _CONSISTENT * (uses[word] + as_token):
            clitics.append(word)
            # By types, since it is the tokens that were not seen that this rule is for.
            whole = sum(_WHOLE in own for form, own in versions.items() if form.endswith(word))
            if hosts[word] >= _CONSISTENT * (hosts[word] + whole + 1):
                endings.append(word)
    return clitics, endings


def _joins(
    tokens: Sequence[_AnnotatedToken], versions: Versions, sample: Panel, voted: Segmentation
) -> list[tuple[str, str]]:
    """Return the merge's pairs of glued tokens that the annotation has only as one word."""
    forms = [form.lower() for form in voted.token_forms.strings()]
    glued = {(forms[at], forms[at + 1]) for at in np.flatnonzero(_is_glued(sample, voted)).tolist()}
    kept_apart = {(token.form, token.following) for token in tokens}
    return [
        pair
        for pair in sorted(glued)
        if pair not in kept_apart and _times_whole(versions, "".join(pair)) >= _LEAST_JOINS
    ]


def _finals(tokens: Sequence[_AnnotatedToken], voted: Segmentation) -> list[str]:
    """Return the tokens that nearly always end an annotated sentence, but mostly not a merged one.

    Parsers know more than these rules of the tokens at which they already break.
    """
    uses = Counter(token.form for token in tokens)
    ends = Counter(token.form for token in tokens if token.following is None)
    merged = voted.token_forms.map(str.lower)
    merged_uses, merged_ends = merged.counts(), merged[voted.sentence_tokens[1:] - 1].counts()
    finals = []
    for form, times in sorted(ends.items()):
        is_final = times >= max(_LEAST_BREAKS, _CONSISTENT * uses[form])
        breaks_made = merged_ends.get(form, 0)
        breaks_missed = merged_uses.get(form, 0) - breaks_made
        if is_final and breaks_missed > breaks_made + _MISSED_MARGIN:
            finals.append(form)
    return finals
