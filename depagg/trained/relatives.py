"""Which parsers make the same mistakes."""

import numpy as np

from depagg.aggregators.kinship import Agreement, kinship, shares
from depagg.aggregators.votes import Votes
from depagg.arrays import Bools, Floats, on_grid

# Unrelated parsers differ on at least this share of the words, unless the whole panel agrees
# more; and on at least this part of what each usually differs by.
_LEAST_DISAGREEMENT, _LEAST_PART = 0.1, 0.7
# Unrelated parsers share about two fifths of their mistakes, and runs of one system 0.6 or more.
FAMILY_OVERLAP = 0.6


def voices(agreement: Agreement) -> Floats:
    """(K,) 1 for a parser with no relatives, and 1/n for one of n twins.

    Among three parsers, skill can explain any agreement. But no two are good enough to agree on
    nearly every word, so those that do are related.
    """
    distinct, which, copies = agreement.distinct
    among = agreement.among(distinct)
    kin, apart = kinship(among), 1 - among.rate
    if len(distinct) > 2:
        usual = np.sort(apart, axis=1)[:, len(distinct) // 2 + 1]
        expected = _LEAST_PART * np.minimum.outer(usual, usual)
        kin = np.maximum(kin, 1 - apart / np.clip(expected, 1e-6, _LEAST_DISAGREEMENT))
    return on_grid((shares(kin) / copies)[which])


def error_overlap(votes: Votes, counted: Bools, chance: Floats) -> Floats:
    """(K, K) the expected share of their mistakes that two parsers make alike.

    Only the `counted` (V,) votes are; `chance` (C,) is that of being right.
    """
    shared = np.zeros((votes.n_experts, votes.n_experts))
    candidate, expert = votes.candidate[counted], votes.expert[counted]
    wrong = 1 - chance[candidate]
    for parser in range(votes.n_experts):
        proposed = np.zeros(votes.n_candidates, dtype=bool)
        proposed[candidate[expert == parser]] = True
        shared[parser] = np.bincount(expert, wrong * proposed[candidate], votes.n_experts)
    mistakes = np.diag(shared) + 1e-9
    return on_grid(shared / np.sqrt(np.outer(mistakes, mistakes)))


def groups(overlap: Floats) -> Floats:
    """Cluster parsers by average linkage. Return (K,) the first member of each one's family."""
    family, size = np.arange(len(overlap)), np.ones(len(overlap))
    link = np.where(np.eye(len(overlap), dtype=bool), 0.0, overlap)
    while link.max() >= FAMILY_OVERLAP:
        kept, joined = sorted(divmod(int(link.argmax()), len(link)))
        mean = (size[kept] * link[kept] + size[joined] * link[joined]) / size[[kept, joined]].sum()
        link[kept], link[:, kept] = mean, mean
        link[joined] = link[:, joined] = link[kept, kept] = 0
        size[kept] += size[joined]
        family[family == joined] = kept
    return family.astype(np.float64)
