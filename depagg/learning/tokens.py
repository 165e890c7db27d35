"""The tokens and sentence breaks that an annotation has consistently, and a merge does not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, same_tokens
from depagg.arrays import Bools, Ints, lookup, offsets, ranges
from depagg.conll.parse import MISC
from depagg.conll.spans import Spans

_CONSISTENT = 0.9
_LEAST_SPLITS, _LEAST_HOSTS, _LEAST_JOINS, _LEAST_BREAKS = 2, 3, 3, 5


class AnnotatedToken(NamedTuple):
    form: str
    words: tuple[str, ...]
    is_checked: bool  # a person has looked at it, so that it counts even if it is not split


@dataclass(frozen=True)
class Tokenisation:
    """Rules on forms in lower case."""

    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)  # multiword tokens
    clitics: Sequence[str] = ()  # words that make a multiword token with any word before them
    endings: Sequence[str] = ()  # of those, the ones that are split off any token that has them
    joins: Sequence[Sequence[str]] = ()  # pairs of tokens that are one word
    finals: Sequence[str] = ()  # tokens that end a sentence

    def applied(
        self, panel: Panel, voted: Segmentation
    ) -> tuple[Segmentation, Counter[tuple[str, str]]]:
        """Return a segmentation that follows the rules, and counts of the changes."""
        if not any(vars(self).values()) or panel.has_given or not voted.n_words:
            return voted, Counter()
        forms, which = voted.token_forms.distinct()
        words = dict(self._split(forms, which, voted))
        absorbed = np.zeros(len(which), dtype=bool)
        changes = Counter((forms[which[at]], " + ".join(own)) for at, own in words.items())
        surfaces: dict[int, str] = {}
        for at, own in self._joined(forms, which, _glued_pairs(panel, voted)):
            if not absorbed[at] and at not in words and at + 1 not in words:
                pair = forms[which[at]], forms[which[at + 1]]
                words[at], surfaces[at], absorbed[at + 1] = own, "".join(pair), True
                changes[" ".join(pair), " + ".join(own)] += 1
        opens = np.zeros(len(which), dtype=bool)
        opens[voted.sentence_tokens[:-1]] = True
        kept = np.flatnonzero(~absorbed)
        token_forms = _with_strings(voted.token_forms, surfaces)[kept]
        opens = opens[kept]
        opens[1:] |= _among(token_forms, self.finals)[:-1]
        changed = np.array(sorted(words), dtype=np.int64)
        new = Spans.of(word.encode() for at in changed.tolist() for word in words[at])
        size, first = voted.token_size.copy(), voted.tokens[:-1].copy()
        size[changed] = [len(words[at]) for at in changed.tolist()]
        first[changed] = voted.n_words + offsets(size[changed])[:-1]
        start, end = voted.start[kept], voted.end[np.append(kept[1:], len(which)) - 1]
        return Segmentation(
            start,
            end,
            same_tokens(panel, start, end),
            token_forms,
            offsets(size[kept]),
            Spans.chain([voted.forms, new])[ranges(first[kept], size[kept])],
            np.append(np.flatnonzero(opens), len(kept)),
        ), changes

    def _split(
        self, forms: Sequence[str], which: Ints, voted: Segmentation
    ) -> Iterator[tuple[int, Sequence[str]]]:
        """Yield the tokens of one word that the rules split, with their words."""
        endings = tuple(self.endings)
        words = [
            self._words_of(form) if lower in self.splits or lower.endswith(endings) else ()
            for form, lower in zip(forms, map(str.lower, forms), strict=True)
        ]
        is_split = np.array([bool(own) for own in words])[which] & (voted.token_size == 1)
        return ((at, words[which[at]]) for at in np.flatnonzero(is_split).tolist())

    def _words_of(self, form: str) -> Sequence[str]:
        lower = form.lower()
        words = self.splits.get(lower, ())
        for ending in () if words else self.endings:
            if lower.endswith(ending) and lower[: -len(ending)][-1:].isalpha():
                words = lower[: -len(ending)], ending
        if "".join(words) == lower and len(lower) == len(form):
            return [form[low:high] for low, high in pairwise(offsets(np.array([*map(len, words)])))]
        if words and form != lower:
            return (
                [x.upper() for x in words]
                if form.isupper()
                else [words[0].capitalize(), *words[1:]]
            )
        return words

    def _joined(
        self, forms: Sequence[str], which: Ints, glued: Bools
    ) -> Iterator[tuple[int, Sequence[str]]]:
        """Yield the first of each two tokens that the rules make one, with its words."""
        joins = set(map(tuple, self.joins))
        for at in np.flatnonzero(glued).tolist():
            pair = forms[which[at]], forms[which[at + 1]]
            left, right = lower = pair[0].lower(), pair[1].lower()
            is_known = tuple(self.splits.get(left + right, ())) == lower
            if is_known or (right in self.clitics and left[-1].isalnum()):
                yield at, pair
            elif lower in joins:
                yield at, ["".join(pair)]


def learn_tokenisation(
    sentences: Iterable[Sequence[AnnotatedToken]], sample: Panel, voted: Segmentation
) -> Tokenisation:
    """Return rules that split tokens, join them and end sentences as the annotated ones do.

    `voted` is the merged segmentation of `sample`, which may be other text. It shows which joins
    and breaks the parsers miss.
    """
    versions: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    adjacent: set[tuple[str, ...]] = set()
    final, inner = Counter[str](), Counter[str]()
    for sentence in sentences:
        lower = [token.form.lower() for token in sentence]
        for at, (form, token) in enumerate(zip(lower, sentence, strict=True), 1):
            if token.is_checked or token.words[1:]:
                versions[form][tuple(map(str.lower, token.words)) if token.words[1:] else ()] += 1
                (final if at == len(lower) else inner)[form] += 1
                adjacent.add(tuple(lower[at - 1 : at + 1]))
    splits = {}
    for form, counts in sorted(versions.items()):
        words, times = min(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        if words and times >= max(_LEAST_SPLITS, _CONSISTENT * counts.total()):
            splits[form] = words
    clitics, endings = _clitics(versions)
    forms = [form.lower() for form in voted.token_forms.strings()]
    pairs = {
        tuple(forms[at : at + 2]) for at in np.flatnonzero(_glued_pairs(sample, voted)).tolist()
    }
    joins = [
        pair
        for pair in sorted(pairs - adjacent)
        if versions.get("".join(pair), Counter())[()] >= _LEAST_JOINS
    ]
    # Parsers know more than these rules of the tokens at which they already break.
    voted = Tokenisation(joins=joins).applied(sample, voted)[0]
    seen, ending = (
        Counter(form.lower() for form in voted.token_forms[tokens].strings())
        for tokens in (slice(None), voted.sentence_tokens[1:] - 1)
    )
    finals = [
        form
        for form, times in sorted(final.items())
        if times >= max(_LEAST_BREAKS, _CONSISTENT * (times + inner[form]))
        and 2 * ending[form] < seen[form] - _LEAST_BREAKS
    ]
    return Tokenisation(splits, clitics, endings, joins, finals)


def _clitics(versions: Mapping[str, Counter[tuple[str, ...]]]) -> tuple[list[str], list[str]]:
    """Return the words that end many different multiword tokens, and those that only end such."""
    hosts, uses = Counter[str](), Counter[str]()
    for form, counts in versions.items():
        for words, times in counts.items():
            if len(words) == 2 and "".join(words) == form:
                hosts[words[1]] += 1
                uses[words[1]] += times
    clitics, endings = [], []
    for word in sorted((x for x in hosts if hosts[x] >= _LEAST_HOSTS), key=lambda x: (len(x), x)):
        if uses[word] >= _CONSISTENT * (uses[word] + versions.get(word, Counter())[()]):
            clitics.append(word)
            whole = sum(counts[()] > 0 for form, counts in versions.items() if form.endswith(word))
            # By types, since it is the tokens that were not seen that this rule is for.
            if hosts[word] >= _CONSISTENT * (hosts[word] + whole + 1):
                endings.append(word)
    return clitics, endings


def _glued_pairs(panel: Panel, voted: Segmentation) -> Bools:
    """Mark the tokens of one word that some file puts right before another in their sentence."""
    misc, which = panel.token_column(MISC).distinct()
    unspaced = np.array(["SpaceAfter=No" in each for each in misc], dtype=bool)[which]
    after = lookup(voted.end, panel.end[unspaced & panel.exact])
    glued = np.zeros(len(voted.end) + 1, dtype=bool)
    glued[after] = True
    glued[voted.sentence_tokens[1:] - 1] = False
    is_plain = np.append(voted.token_size == 1, False)
    return np.asarray(glued[:-1] & is_plain[:-1] & is_plain[1:])


def _among(forms: Spans, lower: Sequence[str]) -> Bools:
    distinct, which = forms.distinct()
    return np.array([form.lower() in lower for form in distinct], dtype=bool)[which]


def _with_strings(strings: Spans, new: Mapping[int, str]) -> Spans:
    places = np.array(list(new), dtype=np.int64)
    return strings.replaced(places, Spans.of(each.encode() for each in new.values()))
