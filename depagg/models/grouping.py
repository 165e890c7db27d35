"""Infer types: group the labels on which the same experts are strong."""

import numpy as np

from depagg.arrays import Ints
from depagg.models.votes import Votes


def infer_types(votes: Votes, group: Ints, n_groups: int) -> Ints:
    """(n_groups,) a type for each label, from 0. `group` (C,) is each candidate's label."""
    from scipy.cluster.hierarchy import fcluster, ward

    types = np.zeros(n_groups, dtype=np.int64)
    label = group[votes.candidate]
    total = np.bincount(label, minlength=n_groups)
    common = np.argsort(-total, kind="stable")[: min(1000, np.count_nonzero(total))]
    if len(common) < 4:
        return types
    row = np.full(n_groups, len(common))
    row[common] = np.arange(len(common))
    counts = np.zeros((len(common) + 1, votes.n_experts))
    np.add.at(counts, (row[label], votes.expert), 1)
    types[common] = fcluster(ward(np.sqrt(counts[:-1] / total[common, None])), 3, "maxclust") - 1
    return types
