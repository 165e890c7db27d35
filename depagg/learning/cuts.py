"""Learn where tokens and sentences end in plain text that no parser has cut.

Unicode's rules give the first odds of a cut at each place, and a logistic regression on the
characters or tokens round it corrects them. There is no merge to spoil, and so no gate to
pass. Saved models name the features, so none is redefined.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, groupby, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, same_tokens
from depagg.align.unicode import sentence_starts, unicode_words
from depagg.arrays import Bools, Ints, Singles, offsets
from depagg.conll.column import MISC, Column
from depagg.conll.spacing import is_unspaced
from depagg.learning.gate import N_FOLDS
from depagg.learning.regression import Prior, most_probable

_UNICODE_ODDS = 4.0  # in logs, that its rules are right
_SPREAD = 2.0  # of the Gaussian prior on each weight
_LEAST_WEIGHT = 0.03  # that is saved
_MOST_REPEATS = 4  # of one spelling, so that rare words have their say
_SURE_CUTS = 5  # added to those that are tested, so that a few do not set the threshold
_ROUGHLY = {"maxiter": 25, "maxcor": 5, "ftol": 1e-3}  # for L-BFGS
_MOST_TOKENS = 30_000  # that are learnt from


class Written(NamedTuple):
    """An annotated token as it stands in its text."""

    form: str
    spacing: str  # after it: nothing, a space, or a line break at the end of a paragraph
    ends_sentence: bool
    records_spacing: bool = True  # its file does; if not, every token seems to stand apart


class _Place(NamedTuple):
    """Where a cut may be."""

    by_unicode: bool
    features: list[str]

    @classmethod
    def of(cls, by_unicode: bool, *values: str) -> "_Place":
        # Making a cut and undoing one have weights of their own.
        return cls(by_unicode, [f"{by_unicode:d} {at} {x}" for at, x in enumerate(values)])

    @property
    def first_odds(self) -> float:
        return _UNICODE_ODDS if self.by_unicode else -_UNICODE_ODDS

    def is_cut(self, weights: Mapping[str, float]) -> bool:
        return self.first_odds + sum(weights.get(each, 0) for each in ("", *self.features)) > 0


@dataclass(frozen=True)
class Cuts:
    """The weights of the features, for the ends of tokens and of sentences. "" is at any place."""

    tokens: Mapping[str, float]
    breaks: Mapping[str, float]

    def applied(self, panel: Panel, voted: Segmentation) -> Segmentation:
        """Return Unicode's segmentation, cut anew. Paragraphs and given lines stay as they are."""
        forms, spacing = voted.token_forms.strings(), spacing_at(panel, voted.end)
        chars, bounds = "".join(forms), offsets(np.array(list(map(len, forms))))
        cuts = bounds
        if self.tokens:
            cuts_in = cache(self._cuts_in)
            runs = _runs(forms, spacing)
            cuts = np.array([0, *(at + x for at, *run in runs for x in cuts_in(*run))])
        # The panel counts characters in a normal form, so it may have no place inside a token.
        token = np.searchsorted(bounds, cuts[:-1], "right") - 1
        inside = cuts[:-1] - bounds[token]
        kept = (inside == 0) | (np.diff(bounds) == voted.end - voted.start)[token]
        start = (voted.start[token] + inside)[kept]
        end = np.append(start[1:], voted.end[-1])
        forms = [chars[low:high] for low, high in pairwise([*cuts[:-1][kept], len(chars)])]

        opens = np.isin(start, voted.start[voted.sentence_tokens[:-1]])
        if self.breaks and panel.voters[0].dialect.cut_from == "paragraph":
            for at, place in _between_tokens(forms, spacing_at(panel, end)):
                opens[at] = place.is_cut(self.breaks)
        column, same = Column.of(forms), same_tokens(panel, start, end)
        sentences = np.append(np.flatnonzero(opens), len(forms))
        return Segmentation(start, end, same, column, np.arange(len(forms) + 1), column, sentences)

    def _cuts_in(self, run: str, following: str) -> list[int]:
        return [*(at for at, x in _within_run(run, following) if x.is_cut(self.tokens)), len(run)]


def kind_of_start(form: str) -> str:
    """Return Unicode's category of a form's first character, such as Lu for a capital."""
    return unicodedata.category(form[0])


def spacing_at(panel: Panel, ends: Ints) -> list[str]:
    """Return what follows these places in a panel of one file, as in `Written`."""
    unspaced = is_unspaced(panel.token_column(MISC))
    spacing = np.where(np.isin(ends, panel.end[~unspaced]), " ", "")
    paragraphs = panel.comments.start[panel.comments.with_key("newdoc", "newpar")]
    spacing[np.isin(ends, paragraphs)] = "\n"
    return list(spacing.tolist())


def _runs(forms: Sequence[str], spacing: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each run of glued tokens: where it starts, its text, and how the next one starts."""
    start, run = 0, ""
    for form, space, following in zip_longest(forms, spacing, forms[1:], fillvalue=""):
        run += form
        if space or not following:
            yield start, run, kind_of_start(following) if following and space == " " else ""
            start, run = start + len(run), ""


def _shape(text: str) -> str:
    """Return `Aa.` for `Prof.`, and `0-0` for `1914-18`."""
    kinds = (
        "A" if x.isupper() else "a" if x.isalpha() else "0" if x.isdigit() else x for x in text
    )
    return "".join(kind for kind, _ in groupby(kinds))


def _within_run(run: str, following: str) -> Iterator[tuple[int, _Place]]:
    """Yield the places in a run where a token may start."""
    bounds = [0, *accumulate(map(len, unicode_words(run)))]
    for low, high in pairwise(bounds):
        for at in range(max(low, 1), high):
            if at > low and not (_stands_alone(run[at - 1]) and _stands_alone(run[at])):
                continue
            # Each side reaches to the next of Unicode's cuts, or over a few characters.
            before, after = run[max(at - 12, 0) : at], run[at : min(high, at + 12)]
            word = unicode_words(before)[-1:] if at == low else [before[low - at :]]
            left, right = "".join(word).lower(), after.lower().replace("’", "'")
            shapes, size = (_shape("".join(word))[-2:], _shape(after)[:2]), min(len(left), 5)
            pair, then = shapes[0][-1:] + shapes[1][0], _shape(run[high : high + 1]) or following
            yield (
                at,
                _Place.of(
                    at == low,
                    pair,
                    pair.strip("Aa0"),  # Both sides of a mark are mostly cut alike.
                    " ".join(shapes),
                    f"{left} {right}",
                    f"{left} {shapes[1]}",
                    f"{pair} {right}",
                    f"{left[-1:]} {right}",
                    f"{left[-2:]} {right}",
                    f"{left[-2:]} {pair}",
                    f"{shapes} {size}",
                    f"{pair} {then}",
                    f"{shapes} {size} {then}",
                ),
            )


def _stands_alone(char: str) -> bool:
    """Whether a character is no accent, joiner, space or part of an emoji."""
    return unicodedata.category(char)[0] in "LNP" or char.isascii()


def _between_tokens(forms: Sequence[str], spacing: Sequence[str]) -> Iterator[tuple[int, _Place]]:
    """Yield the tokens at which a sentence may start within a paragraph."""
    texts = [form + space for form, space in zip(forms, spacing, strict=True)]
    by_unicode, starts = set(sentence_starts("".join(texts))), accumulate(map(len, texts))
    lower = [*(form.lower() for form in forms), "", ""]
    shape = [*(_shape(form)[-3:] for form in forms), "", ""]
    kind = [*map(kind_of_start, forms), ""]
    for at, start in zip(range(1, len(forms)), starts, strict=False):
        if (space := spacing[at - 1]) != "\n":
            yield (
                at,
                _Place.of(
                    start in by_unicode,
                    space,
                    lower[at - 1],
                    lower[at],
                    forms[at],
                    lower[at - 2],
                    lower[at + 1],
                    lower[at - 1][-2:],
                    f"{lower[at - 1]}{space}{kind[at]}",
                    f"{shape[at - 1]}{space}{kind[at]}",
                    f"{shape[at - 1]}{space}{lower[at]}",
                    f"{shape[at - 1]}{space}{kind[at]} {kind[at + 1]}",
                    f"{lower[at - 2]} {lower[at - 1]}",
                    f"{lower[at]} {lower[at + 1]}",
                    f"{shape[at - 2]} {min(len(lower[at - 2]), 4)} {shape[at - 1]}",
                ),
            )


def learn_cuts(written: Sequence[Written]) -> Cuts | None:
    """Return the weights, if Unicode's rules miss anything. Sentences are read end to end."""
    written = written[:_MOST_TOKENS]
    in_runs = _cut_or_not([token for token in written if token.records_spacing])
    between = _between_tokens([x.form for x in written], [x.spacing for x in written])
    breaks = [(place, written[at - 1].ends_sentence) for at, place in between]
    weights = _weights(in_runs), _weights(breaks)
    return Cuts(*weights) if any(weights) else None


def _cut_or_not(written: Sequence[Written]) -> list[tuple[_Place, bool]]:
    """Return the places within runs of glued tokens, each with whether a token starts there."""
    forms = [token.form for token in written]
    bounds = set(accumulate(map(len, forms)))
    cases, seen = [], Counter[tuple[str, str]]()
    for start, run, following in _runs(forms, [token.spacing for token in written]):
        seen[run, following] += 1
        if seen[run, following] <= _MOST_REPEATS:
            cases += [(x, start + at in bounds) for at, x in _within_run(run, following)]
    return cases


def _weights(cases: Sequence[tuple[_Place, bool]]) -> dict[str, float]:
    """Fit a regression to places, each with whether the annotation cuts there."""
    from scipy.sparse import csr_array
    from scipy.special import expit, logit

    if all(place.by_unicode == is_cut for place, is_cut in cases):
        return {}
    places, truths = zip(*cases, strict=True)
    truth, first_odds = np.array(truths), np.array([place.first_odds for place in places])
    numbers = dict[str, int]()
    features = [numbers.setdefault(x, len(numbers)) for each in places for x in each.features]
    bounds = np.arange(len(places) + 1) * len(places[0].features)
    matrix = csr_array((np.ones(len(features)), features, bounds))
    guess = expit(first_odds) * expit(-first_odds)
    prior = Prior(np.zeros(len(numbers)), np.full(len(numbers), _SPREAD), matrix.T @ guess)

    def loss(weights: Singles, counted: Bools) -> tuple[float, Singles]:
        odds = first_odds + matrix @ weights
        value = np.sum(np.logaddexp(0, odds) - odds * truth, where=counted)
        return float(value), (matrix.T @ ((expit(odds) - truth) * counted)).astype(np.float32)

    fold, held_out = np.arange(len(truth)) * N_FOLDS // len(truth), first_odds.copy()
    for each in range(N_FOLDS):
        weights = most_probable(partial(loss, counted=fold != each), prior, _ROUGHLY)
        held_out[fold == each] += (matrix @ weights)[fold == each]
    # A cut raises F1 if its chance is above half of the best F1.
    hits = np.cumsum(truth[np.argsort(-held_out, kind="stable")])
    least = np.max((hits + _SURE_CUTS) / (np.arange(1, len(hits) + 1) + hits[-1] + 2 * _SURE_CUTS))
    weights = most_probable(partial(loss, counted=fold >= 0), prior, _ROUGHLY)
    named = zip(["", *numbers], [-float(logit(least)), *weights.tolist()], strict=True)
    return {name: round(weight, 2) for name, weight in named if abs(weight) >= _LEAST_WEIGHT}
