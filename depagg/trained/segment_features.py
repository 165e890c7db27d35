"""Features of the tokens and sentence breaks that parsers dispute."""

from typing import Any

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.align.panel import Panel
from depagg.arrays import Bools, Floats, Ints, offsets, sums
from depagg.conll.parse import FORM, Parse
from depagg.trained.disputes import Voters
from depagg.trained.network import Table
from depagg.trained.proposals import is_symbol
from depagg.trained.recurrence import Recurrence, view_features


def token_features(panel: Panel, votes: Votes, token: Ints, rows: Ints, voters: Voters) -> Table:
    """Return features of the `rows` of C proposed tokens. `token` has a panel token for each."""
    start, end = votes.item[rows], (votes.item + votes.category)[rows]
    shape = panel.n_voters, len(rows)
    backs, present, splits, joins, linked = np.zeros((5, *shape), dtype=bool)
    for file, (parse, at) in enumerate(zip(panel.parses, panel.reference.placements, strict=True)):
        placed = np.flatnonzero(at.exact)
        if not len(placed):
            continue
        first = placed[np.maximum(np.searchsorted(at.start[placed], start, "right") - 1, 0)]
        last = placed[np.minimum(np.searchsorted(at.end[placed], end), len(placed) - 1)]
        present[file] = (at.start[first] <= start) & (start < at.end[first])
        has_edges = (at.start[first] == start) & (at.end[last] == end)
        backs[file], splits[file] = has_edges & (first == last), has_edges & (first < last)
        joins[file] = present[file] & (first == last) & ~has_edges
        # Pieces that are one phrase to the parser that cut them may well be one word.
        links = offsets(_neighbours_are_linked(parse).view(np.int8))
        linked[file] = splits[file] & (links[last] - links[first] == last - first)

    forms, share = panel.token_column(FORM), voters.families.share
    support = np.minimum(votes.support(voters.weight) / voters.weight.sum(), 1)
    first_byte, last_byte = forms.buffer[forms.start[token]], forms.buffer[forms.end[token] - 1]
    size = np.minimum(votes.category, 8)
    views = {
        "form": [forms.hashes[token]],
        "opening": [first_byte, size],
        "closing": [last_byte, size],
        "size": [size],
    }
    features = voters.features(backs, present) | {
        "length": np.log(votes.category[rows]),
        "is_symbol": is_symbol(forms[token[rows]]),
        "is_multiword": panel.token_size[token[rows]] > 1,
        "count_habit": 10
        * voters.habit(_log_counts(panel, np.diff(panel.token_bounds)), backs, present),
    }
    for name, marked in ("split", splits), ("joined", joins), ("linked", linked):
        features[name] = 4 * (share @ marked) / (share @ present)
    recurrence = Recurrence(support)
    for name, parts in views.items():
        features |= view_features(name, recurrence.elsewhere(parts)[rows], 0.5)
    return features


def break_features(
    panel: Panel, start: Ints, token: Ints, breaks: Bools, rows: Ints, voters: Voters
) -> Table:
    """Return features of breaks before the `rows` of T tokens. `breaks` (K, T) are the votes."""
    backs, share = breaks[:, rows], voters.families.share
    everyone, forms = np.ones_like(backs), panel.token_column(FORM)[token]
    support = voters.weight @ breaks / voters.weight.sum()
    # One arc across the place may only join two sentences; more show that it is inside one.
    crossing = np.array([_arcs_across(panel, file, start[rows]) for file in range(len(share))])
    doubters = share @ ~backs
    symbol, opening = is_symbol(forms), forms.buffer[forms.start]
    likely = np.concatenate([[0], np.flatnonzero(support > 0.5), [len(start)]])
    before = rows - likely[np.searchsorted(likely, rows) - 1]
    after = likely[np.searchsorted(likely, rows, "right")] - rows
    n_breaks = breaks.sum(axis=1)
    after_symbol = (breaks[:, 1:] & symbol[:-1]).sum(axis=1) / np.maximum(n_breaks, 1)
    features = voters.features(backs, everyone) | {
        "one_arc_across": 4 * (share @ (~backs & (crossing <= 1))) / doubters,
        "arcs_across": share @ (~backs * np.log1p(crossing)) / doubters,
        "after_symbol": symbol[rows - 1],
        "before_symbol": symbol[rows],
        "words_before": np.log(before * len(likely) / len(start)),
        "words_after": np.log(after * len(likely) / len(start)),
        "few_before": before < 3,
        "few_after": after < 3,
        "count_habit": 4 * voters.habit(_log_counts(panel, n_breaks), backs, everyone),
        "symbol_habit": 10 * voters.habit(after_symbol, backs, everyone),
    }
    previous = np.roll(forms.hashes, 1)
    views: dict[str, list[Any]] = {
        "previous": [previous],
        "next": [forms.hashes],
        "opening": [opening, np.roll(symbol, 1)],
        "both": [previous, opening],
        "two_before": [np.roll(forms.hashes, 2), previous],
    }
    recurrence = Recurrence(support)
    for name, parts in views.items():
        features |= view_features(name, recurrence.elsewhere(parts)[rows], 0.3)
    return features


def _log_counts(panel: Panel, counts: Ints) -> Floats:
    """Return the logarithm of (K,) counts per character of the text that each file has."""
    covered = np.array([at.covered for at in panel.reference.placements])
    density: Floats = np.log((counts + 1) / (covered + 1))
    return density


def _neighbours_are_linked(parse: Parse) -> Bools:
    """For each token, whether its last word and the next are head and dependent, or siblings."""
    word, head = parse.tokens[1:] - 1, np.append(parse.head, -3)
    linked: Bools = (
        (head[word] == word + 1) | (head[word + 1] == word) | (head[word] == head[word + 1])
    )
    return linked


def _arcs_across(panel: Panel, file: int, places: Ints) -> Floats:
    """Count one file's arcs that span each of these places in the text."""
    parse, at = panel.parses[file], panel.reference.placements[file]
    word = np.flatnonzero(parse.head >= 0)
    low, high = np.minimum(word, parse.head[word]), np.maximum(word, parse.head[word])
    size, ones = parse.n_words + 1, np.ones(len(word))
    before_word = np.cumsum(sums(low + 1, ones, size) - sums(high + 1, ones, size))
    token = np.searchsorted(np.maximum.accumulate(at.start), places)
    across: Floats = before_word[parse.tokens[token]]
    return across
