"""Settle disputes over tokens, sentence breaks, lemmas and FEATS with the trained networks.

An *option* is one possible answer in a dispute, such as a token or a lemma; there are D.
"""

from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.arrays import (
    Bools,
    Floats,
    Ints,
    Singles,
    first_maximum,
    logistic,
    lookup,
    offsets,
    sums,
)
from depagg.conll.column import FEATS, FORM, LEMMA, Column
from depagg.conll.table import Table
from depagg.merging.candidates import Utf8
from depagg.merging.networks import Features, Weights
from depagg.merging.recurrence import Recurrence, View, view_features, wins
from depagg.merging.tags import ColumnVote
from depagg.merging.trained import weightings
from depagg.votes.counting import Votes
from depagg.votes.families import Families

COLUMN_NETWORKS = {LEMMA: "lemmas", FEATS: "feats"}
_FEW_VOTES = 20  # a habit that is seen in fewer is mostly discounted
_NO_WORD = -3  # as a head, equal to no word's: not even ROOT or NO_HEAD


class Voters(NamedTuple):
    """The files' weights, and the features of options that follow from those alone."""

    weight: Floats  # (K,) at the task in hand
    families: Families  # as parsers

    def features(self, backs: Bools | Floats, votes: Bools | Floats) -> Features:
        """Return the weighted support of D options, given (K, D) who backs each and who votes."""
        named = {"weighted": self.weight} | weightings(self.families)
        weights = np.array(list(named.values()))
        features: Features = {"voices": np.log(np.clip(self.families.share @ votes, 0.5, 8))}
        for name, support in zip(named, weights @ backs / (weights @ votes), strict=True):
            features[name] = 4 * support
            features[f"odds_{name}"] = np.log((support + 0.03) / (1.03 - support))
        return features

    def habit(self, values: Floats, backs: Bools | Floats, votes: Bools | Floats) -> Floats:
        """Return (D,) the mean of (K,) `values` over an option's backers, less that over voters."""
        share = self.families.share
        weighted = share * values
        lead: Floats = weighted @ backs / (share @ backs) - weighted @ votes / (share @ votes)
        return lead


class TrainedJudge(NamedTuple):
    weights: Weights
    families: Families

    def token_chances(
        self, panel: Panel, votes: Votes, token: Ints, rows: Ints, weights: Floats
    ) -> Floats:
        """Return the chance that each disputed token is right."""
        features = token_features(panel, votes, token, rows, Voters(weights, self.families))
        return logistic(self.weights.networks["tokens"](features))

    def are_breaks(
        self, panel: Panel, start: Ints, token: Ints, breaks: Bools, rows: Ints, weights: Floats
    ) -> Bools:
        """Decide which of the disputed places begin a sentence."""
        features = break_features(panel, start, token, breaks, rows, Voters(weights, self.families))
        return self.weights.networks["breaks"](features) > 0

    def best_values(self, vote: ColumnVote, weights: Floats) -> Ints:
        """Return the code of the value that each disputed word should have."""
        if vote.column not in COLUMN_NETWORKS:
            return vote.winner[vote.disputed]
        word, code, features = value_features(vote, Voters(weights, self.families))
        scores = self.weights.networks[COLUMN_NETWORKS[vote.column]](features)
        return code[first_maximum(word, scores, len(vote.winner))[vote.disputed]]


def token_features(panel: Panel, votes: Votes, token: Ints, rows: Ints, voters: Voters) -> Features:
    """Return features of the `rows` of C proposed tokens. `token` (C,) has a panel token for each.

    In `votes`, a token's item is where it starts in the text, and its category is its length.
    """
    start, end = votes.item[rows], (votes.item + votes.category)[rows]
    # (K, D) a file has this token; has its text; cuts it up; has it inside a longer one.
    backs, present, splits, joins, linked = np.zeros((5, panel.n_voters, len(rows)), dtype=bool)
    for file, (parse, at) in enumerate(zip(panel.parses, panel.reference.placements, strict=True)):
        placed = np.flatnonzero(at.exact)
        if not len(placed):
            continue
        # The file's own tokens in which each proposed one begins and ends.
        first = placed[np.maximum(np.searchsorted(at.start[placed], start, "right") - 1, 0)]
        last = placed[np.minimum(np.searchsorted(at.end[placed], end), len(placed) - 1)]
        present[file] = (at.start[first] <= start) & (start < at.end[first])
        has_edges = (at.start[first] == start) & (at.end[last] == end)
        backs[file], splits[file] = has_edges & (first == last), has_edges & (first < last)
        joins[file] = present[file] & (first == last) & ~has_edges
        # Pieces that are one phrase to the parser that cut them may well be one word.
        links = offsets(_neighbours_are_linked(parse).view(np.int8))
        linked[file] = splits[file] & (links[last] - links[first] == last - first)

    forms, share = panel.token_column(FORM)[token], voters.families.share
    utf8, size = Utf8.of(forms), np.minimum(votes.category, 8)
    n_tokens = np.diff(panel.token_bounds)
    features = voters.features(backs, present) | {
        "length": np.log(votes.category[rows]),
        "is_symbol": utf8.is_symbol[rows],
        "is_multiword": panel.token_size[token[rows]] > 1,
        "count_habit": 10 * voters.habit(_log_counts(panel, n_tokens), backs, present),
    }
    for name, marked in ("split", splits), ("joined", joins), ("linked", linked):
        features[name] = 4 * (share @ marked) / (share @ present)
    views: dict[str, View] = {
        "form": [forms.hashes],
        "opening": [utf8.first_byte, size],
        "closing": [utf8.last_bytes(1), size],
        "size": [size],
    }
    recurrence = Recurrence(np.minimum(votes.support(voters.weight) / voters.weight.sum(), 1))
    for name, view in views.items():
        features |= view_features(name, recurrence.elsewhere(view)[rows], 0.5)
    return features


def break_features(
    panel: Panel, start: Ints, token: Ints, breaks: Bools, rows: Ints, voters: Voters
) -> Features:
    """Return features of breaks before the `rows` of T tokens. `breaks` (K, T) are the votes.

    `start` (T,) is each token's place in the text, and `token` (T,) its number in the panel.
    """
    backs, share = breaks[:, rows], voters.families.share
    everyone, doubters = np.ones_like(backs), share @ ~backs
    support = voters.weight @ breaks / voters.weight.sum()
    forms = panel.token_column(FORM)[token]
    utf8, form = Utf8.of(forms), forms.hashes
    is_symbol = utf8.is_symbol
    # One arc across the place may only join two sentences; more show that it is inside one.
    crossing = np.array([_arcs_across(panel, file, start[rows]) for file in range(len(share))])
    likely_breaks = np.concatenate([[0], np.flatnonzero(support > 0.5), [len(start)]])
    tokens_before = rows - likely_breaks[np.searchsorted(likely_breaks, rows) - 1]
    tokens_after = likely_breaks[np.searchsorted(likely_breaks, rows, "right")] - rows
    n_breaks = breaks.sum(axis=1)
    after_symbol = (breaks[:, 1:] & is_symbol[:-1]).sum(axis=1) / np.maximum(n_breaks, 1)
    features = voters.features(backs, everyone) | {
        "one_arc_across": 4 * (share @ (~backs & (crossing <= 1))) / doubters,
        "arcs_across": share @ (~backs * np.log1p(crossing)) / doubters,
        "after_symbol": is_symbol[rows - 1],
        "before_symbol": is_symbol[rows],
        "words_before": np.log(tokens_before * len(likely_breaks) / len(start)),
        "words_after": np.log(tokens_after * len(likely_breaks) / len(start)),
        "few_before": tokens_before < 3,
        "few_after": tokens_after < 3,
        "count_habit": 4 * voters.habit(_log_counts(panel, n_breaks), backs, everyone),
        "symbol_habit": 10 * voters.habit(after_symbol, backs, everyone),
    }
    previous = np.roll(form, 1)
    views: dict[str, View] = {
        "previous": [previous],
        "next": [form],
        "opening": [utf8.first_byte, np.roll(is_symbol, 1)],
        "both": [previous, utf8.first_byte],
        "two_before": [np.roll(form, 2), previous],
    }
    recurrence = Recurrence(support)
    for name, view in views.items():
        features |= view_features(name, recurrence.elsewhere(view)[rows], 0.3)
    return features


def _log_counts(panel: Panel, counts: Ints) -> Floats:
    """Return the logarithm of (K,) counts per character of the text that each file has."""
    covered = np.array([at.covered for at in panel.reference.placements])
    density: Floats = np.log((counts + 1) / (covered + 1))
    return density


def _neighbours_are_linked(parse: Table) -> Bools:
    """For each token, whether its last word and the next are head and dependent, or siblings."""
    word, head = parse.tokens[1:] - 1, np.append(parse.head, _NO_WORD)
    linked: Bools = (
        (head[word] == word + 1) | (head[word + 1] == word) | (head[word] == head[word + 1])
    )
    return linked


def _arcs_across(panel: Panel, file: int, places: Ints) -> Ints:
    """Count one file's arcs that span each of these places in the text."""
    parse, at = panel.parses[file], panel.reference.placements[file]
    word = np.flatnonzero(parse.head >= 0)
    low, high = np.minimum(word, parse.head[word]), np.maximum(word, parse.head[word])
    # An arc spans the gaps before the words from low + 1 to high.
    opened = np.bincount(low + 1, minlength=parse.n_words + 1)
    closed = np.bincount(high + 1, minlength=parse.n_words + 1)
    token = np.searchsorted(np.maximum.accumulate(at.start), places)
    across: Ints = np.cumsum(opened - closed)[parse.tokens[token]]
    return across


def value_features(vote: ColumnVote, voters: Voters) -> tuple[Ints, Ints, Features]:
    """List the options: the different values that the parsers give each disputed word.

    Returns their words, in order, their values' codes, and their features.
    """
    codes, voting = vote.codes[:, vote.disputed], vote.voting[:, vote.disputed]
    # An option stands for the first parser that has its value.
    is_first = voting.copy()
    for file in range(len(codes) - 1):
        is_first[file + 1 :] &= ~(voting[file] & (codes[file + 1 :] == codes[file]))
    dispute, proposer = np.nonzero(is_first.T)
    word, code = vote.disputed[dispute], codes[proposer, dispute]
    # As floats, or each of the many products below would convert them again.
    present = voting.take(dispute, axis=1).astype(float)
    backs = present * (codes.take(dispute, axis=1) == code)

    support = voters.weight @ backs / (voters.weight @ present)
    n_options, has_tag = np.bincount(dispute), vote.has_tag.take(word, axis=1)
    features = voters.features(backs, present) | {
        "n_rivals": np.log(n_options[dispute]),
        "has_tag": 4 * (voters.weight @ (backs * has_tag)) / (voters.weight @ backs),
    }
    by_text = _by_text(vote, word, code, support)
    n_judged = voting @ n_options + _FEW_VOTES  # (K,) the options in each parser's disputes
    for name, values in (by_text | {"support": 4 * support}).items():
        # A parser whose values usually look better than their rivals is likelier to be right.
        lead = values - (sums(dispute, values, 0) / n_options)[dispute]
        features[f"habit_{name}"] = 8 * voters.habit(backs @ lead / n_judged, backs, present)
    return word, code, features | by_text


def _by_text(vote: ColumnVote, word: Ints, code: Ints, support: Floats) -> Features:
    """Return features of options from how their values recur, also on undisputed words."""
    is_settled = vote.winner >= 0
    is_settled[vote.disputed] = False
    settled = np.flatnonzero(is_settled)
    # From here on, arrays hold the options and then the settled words, which have full support.
    options = slice(len(word))
    word, values = np.append(word, settled), vote.values(np.append(code, vote.winner[settled]))
    recurrence = Recurrence(np.append(support, np.ones(len(settled))))

    def count(*view: np.ndarray) -> Singles:
        return wins(recurrence.elsewhere(view)[options])

    forms = vote.forms[word]
    form, value, tag = forms.hashes, values.hashes, vote.tags.hashes[word]
    of_form, of_value = Utf8.of(forms), Utf8.of(values)
    with_form = count(form, value)
    counts = {"with_form": with_form, "with_other_forms": np.maximum(count(value) - with_form, 0)}
    features: Features = {"is_blank": values[options].blank}
    if vote.column == LEMMA:
        growth = np.clip(of_value.size - of_form.size, -12, 12)
        is_copy = (value == form)[options]
        with_edit = count(of_form.ending, of_value.last_bytes(2), growth, tag)
        counts |= {
            "as_form": _times_in(vote.forms, values[options]) - is_copy,
            "edit": np.maximum(with_edit - with_form, 0),
            "ending": count(of_value.ending, tag),
        }
        features |= {
            "is_copy": is_copy,
            "growth": growth[options] / 4,
            "same_opening": (of_value.first_byte == of_form.first_byte)[options],
        }
    else:  # FEATS. The last entry of `voted` is the neighbour of both the first word and the last.
        voted = np.append(vote.values(vote.winner).hashes, np.uint64(0))
        counts |= {
            "ending": np.maximum(count(of_form.ending, tag, value) - with_form, 0),
            "after": count(voted[word - 1], value),
            "before": count(voted[word + 1], value),
        }
        features["length"] = np.log1p(of_value.size[options])
    return features | {name: 0.5 * np.log(each + 0.2) for name, each in counts.items()}


def _times_in(column: Column, strings: Column) -> Ints:
    """Return how often a column has each of these strings."""
    code = lookup(column.vocabulary.hashes, strings.vocabulary.hashes)
    uses = np.bincount(column.codes, minlength=len(column.vocabulary) + 1)  # a last 0, for code -1
    return uses[code][strings.codes]
