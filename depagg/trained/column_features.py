"""Features of the LEMMA and FEATS values that parsers dispute."""

from typing import NamedTuple

import numpy as np

from depagg.aggregators.plurality import chosen
from depagg.arrays import Floats, Hashes, Ints, first_maximum, numbered, run_starts, sums
from depagg.columns.tags import ColumnVote
from depagg.conll.parse import LEMMA
from depagg.conll.spans import Spans
from depagg.trained.disputes import Voters
from depagg.trained.network import Singles, Table
from depagg.trained.recurrence import Recurrence, wins

_FEW_VOTES = 20


class Options(NamedTuple):
    """The different values of the disputed words, in the order of the words."""

    word: Ints
    source: Ints  # a panel word with the value
    features: Table

    def best(self, scores: Floats) -> Ints:
        """Return, for each disputed word, a panel word with its highest scoring value."""
        disputed = np.cumsum(run_starts(self.word)) - 1
        return self.source[first_maximum(disputed, scores, disputed[-1] + 1)]


def options_of(vote: ColumnVote, voters: Voters) -> Options:
    """List the values that the parsers give each disputed word, with their features."""
    keys, voting = vote.keys[:, vote.disputed], vote.voting[:, vote.disputed]
    # An option stands for the first parser that has its value.
    is_first = voting.copy()
    for file in range(len(keys) - 1):
        is_first[file + 1 :] &= ~(voting[file] & (keys[file + 1 :] == keys[file]))
    place, proposer = np.nonzero(is_first.T)
    word, key = vote.disputed[place], keys[proposer, place]
    source, present = chosen(vote.same[:, word], proposer), voting.take(place, axis=1)
    backs = present & (keys.take(place, axis=1) == key)
    # As floats, or each of the many products below would convert them again.
    backs, present = backs.astype(float), present.astype(float)

    settled = np.flatnonzero((vote.source >= 0) & (np.bincount(word, None, len(vote.source)) == 0))
    support = np.append(voters.weight @ backs / (voters.weight @ present), np.ones(len(settled)))
    by_text = _text_features(
        vote,
        len(word),
        support,
        np.append(word, settled),
        np.append(source, vote.source[settled]),
        np.append(key, vote.winner[settled]),
    )
    n_options, has_tag = np.bincount(place), vote.has_tag.take(word, axis=1)
    features = voters.features(backs, present) | {
        "n_rivals": np.log(n_options[place]),
        "has_tag": 4 * (voters.weight @ (backs * has_tag)) / (voters.weight @ backs),
    }
    n_votes = voting @ n_options + _FEW_VOTES
    for name, values in (by_text | {"support": 4 * support[: len(word)]}).items():
        # A parser whose values usually look better than their rivals is likelier to be right.
        lead = values - (sums(place, values, 0) / n_options)[place]
        features[f"habit_{name}"] = 8 * voters.habit(backs @ lead / n_votes, backs, present)
    return Options(word, source, features | by_text)


def _text_features(
    vote: ColumnVote, n_options: int, support: Floats, word: Ints, source: Ints, value: Hashes
) -> Table:
    """Return features of the first `n_options` values, from how they recur on other words."""
    rows, values, forms = slice(n_options), vote.values[source], vote.forms
    form, tag, ending = forms.hashes[word], vote.tag[word], _tail(forms, 3)[word]

    recurrence = Recurrence(support)

    def count(*parts: Ints | Hashes) -> Singles:
        return wins(recurrence.elsewhere(parts)[rows])

    with_form = count(form, value)
    counts = {"with_form": with_form, "with_other_forms": np.maximum(count(value) - with_form, 0)}
    by_text: Table = {"is_blank": values[rows].blank}
    if vote.column == LEMMA:
        growth = np.clip(values.length - forms.length[word], -12, 12)
        string = numbered(np.append(value[rows], forms.hashes))[1]
        as_form = np.bincount(string[n_options:], minlength=len(string))[string[rows]]
        is_copy = (value == form)[rows]
        counts |= {
            "as_form": as_form - is_copy,
            "edit": np.maximum(count(ending, _tail(values, 2), growth, tag) - with_form, 0),
            "ending": count(_tail(values, 3), tag),
        }
        by_text |= {
            "is_copy": is_copy,
            "growth": growth[rows] / 4,
            "same_opening": values.buffer[values.start[rows]]
            == forms.buffer[forms.start[word[rows]]],
        }
    else:
        voted = np.append(vote.winner, np.uint64(0))
        counts |= {
            "ending": np.maximum(count(ending, tag, value) - with_form, 0),
            "after": count(voted[word - 1], value),
            "before": count(voted[word + 1], value),
        }
        by_text["length"] = np.log1p(values.length[rows])
    return by_text | {name: 0.5 * np.log(each + 0.2) for name, each in counts.items()}


def _tail(strings: Spans, size: int) -> Ints:
    """The last bytes of each string, as a number."""
    tail = np.zeros(len(strings), dtype=np.int64)
    for back in range(1, size + 1):
        tail = tail << 8 | strings.buffer[np.maximum(strings.end - back, strings.start)]
    return tail
