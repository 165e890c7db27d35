"""The weighted vote that chooses strings: forms, tags, features and comments."""

import numpy as np

from depagg.arrays import Bools, Floats, Hashes, Ints


def plurality(keys: Hashes, voting: Bools, weights: Floats) -> Ints:
    """For each of N columns of (K, N) keys, a voter for the heaviest key, or -1 if none votes.

    The highest key wins a tie. Weights must be `on_grid`, so that ties are exact.
    """
    winner = np.full(keys.shape[1], -1)
    lead = np.full(keys.shape[1], -1.0)
    lead_key = np.zeros(keys.shape[1], dtype=np.uint64)
    open_: Ints = np.arange(keys.shape[1] if voting.any() else 0)
    # Each round counts one more key per column, and most columns are settled by the first.
    while len(open_):
        voter = voting.argmax(axis=0)
        key = keys[voter, np.arange(len(open_))]
        agree = (keys == key) & voting
        support = _weigh(weights, agree)
        ahead = (support > lead[open_]) | (support == lead[open_]) & (key > lead_key[open_])
        ahead &= agree.any(axis=0)
        at = open_[ahead]
        winner[at], lead[at], lead_key[at] = voter[ahead], support[ahead], key[ahead]
        voting = voting & ~agree
        going = np.flatnonzero(voting.any(axis=0) & (_weigh(weights, voting) >= lead[open_]))
        open_, keys, voting = open_[going], keys[:, going], voting[:, going]
    return winner


def chosen(table: Ints, voter: Ints) -> Ints:
    """Each column's entry in its voter's row, or -1 where there is no voter."""
    return np.where(voter >= 0, table[voter, np.arange(len(voter))], -1)


def _weigh(weights: Floats, marked: Bools) -> Floats:
    total = np.zeros(marked.shape[1])
    for weight, row in zip(weights, marked, strict=True):
        total += weight * row
    return total
