"""Infer types: group the labels on which the same experts are strong."""

import numpy as np

from depagg.aggregators.settings import GROUPING, GroupingSettings
from depagg.aggregators.vote import votes_per_expert, winners
from depagg.aggregators.votes import Votes
from depagg.arrays import Bools, Floats, Ints, on_grid, sums

# Only the commonest labels and the busiest experts are profiled, which bounds time and memory.
_MAX_LABELS = 2000
_MAX_EXPERTS = 1000
_ROUNDS = 50


def infer_types(
    votes: Votes, group: Ints, n_groups: int, settings: GroupingSettings = GROUPING
) -> Ints:
    """(n_groups,) a type for each label, from 0. `group` (C,) is each candidate's label.

    Labels with too few votes to profile join the type that has most labels.
    """
    total = sums(group, votes.supporters, n_groups)
    common = np.argsort(-total, kind="stable")[:_MAX_LABELS]
    common = np.sort(common[total[common] >= settings.min_votes])
    busy = _busiest(votes)
    if len(common) < 2 or busy.sum() < 2:
        return np.zeros(n_groups, dtype=np.int64)
    row = np.full(n_groups, -1)
    row[common] = np.arange(len(common))
    right = winners(votes)
    # As in the typed model: who finds a label when it is true (θ), and who names it wrongly (φ).
    parts = [_tally(votes, row[group], len(common), busy, part) for part in (right, 1 - right)]
    weight = np.minimum(total[common], np.quantile(total[common], settings.weight_quantile))
    found, expected = np.hstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])
    # Square roots give counts of any size a variance of at most 1/4 (Anscombe's transform).
    profile = (np.sqrt(found + 3 / 8) - np.sqrt(expected + 3 / 8)) / np.sqrt(total[common, None])
    variance = np.minimum(expected, 1) / 4 / total[common, None]
    points = _signal(profile, variance, weight, settings)
    cluster = _reassign(_cluster(points, weight), found, expected)
    types: Ints = np.full(n_groups, np.bincount(cluster).argmax())
    types[common] = cluster
    _, first, types = np.unique(types, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[types]


def _busiest(votes: Votes) -> Bools:
    """Experts who tie at the limit are kept or dropped together, so their order cannot matter."""
    n_votes = votes_per_expert(votes)
    if len(n_votes) <= _MAX_EXPERTS:
        return n_votes > 0
    least = max(np.sort(n_votes)[-_MAX_EXPERTS], 1)
    busy: Bools = n_votes >= least
    return busy if busy.sum() <= 5 * _MAX_EXPERTS else n_votes > least


def _tally(
    votes: Votes, row: Ints, n_rows: int, busy: Bools, share: Floats
) -> tuple[Floats, Floats]:
    """(labels, experts) each expert's votes for each label, and how many were to be expected.

    Each vote counts as its candidate's `share`. Expectations come from the items that the expert
    voted on, so that workers who chose different tasks do not look like specialists.
    """
    from scipy.sparse import csr_array

    counted = busy[votes.expert]
    candidate, expert = votes.candidate[counted], (np.cumsum(busy) - 1)[votes.expert[counted]]
    shape = n_rows, int(busy.sum())
    listed = row[candidate] >= 0
    slot = row[candidate[listed]] * shape[1] + expert[listed]
    found = sums(slot, share[candidate[listed]], shape[0] * shape[1]).reshape(shape)

    usual = share * votes.supporters / np.bincount(votes.vote_item)[votes.item]
    kept = (row >= 0) & (usual > 0)
    by_item = csr_array((usual[kept], (row[kept], votes.item[kept])), (n_rows, votes.n_items))
    voted = csr_array(
        (np.ones(len(expert)), (votes.item[candidate], expert)), (votes.n_items, shape[1])
    )
    expected = (by_item @ voted).toarray()
    # Being good at everything is no speciality: scale to each expert's total, then each label's.
    for axis in (0, 1):
        spread = np.maximum(expected.sum(axis, keepdims=True), 1e-12)
        expected *= found.sum(axis, keepdims=True) / spread
    return found, expected


def _signal(
    profile: Floats, variance: Floats, weight: Floats, settings: GroupingSettings
) -> Floats:
    """The profiles on those principal axes that stand out from noise, the strongest first."""
    centred = profile - np.average(profile, axis=0, weights=weight)
    scaled = centred * np.sqrt(weight)[:, None]
    _, strength, axes = np.linalg.svd(scaled, full_matrices=False)
    short, long = sorted(scaled.shape)
    aspect = short / long
    # Gavish and Donoho's threshold for singular values under noise of unknown size.
    threshold = (0.56 * aspect**3 - 0.95 * aspect**2 + 1.82 * aspect + 1.43) * np.median(strength)
    # That one is too low for a sparse table; counting noise alone reaches about this far.
    floor = sum(np.sqrt((variance * weight[:, None]).sum(axis).max()) for axis in (0, 1))
    rank = int((strength > settings.noise_margin * max(threshold, floor)).sum())
    points = centred @ axes[: min(rank, settings.max_types - 1)].T
    # An axis's sign and last bits depend on the order of the experts.
    return on_grid(points * np.where((points**3).sum(axis=0) < 0, -1, 1))


def _cluster(points: Floats, weight: Floats) -> Ints:
    """The best separated clustering. Y types span Y − 1 dimensions, which bounds their number."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist, squareform

    if not points.shape[1]:
        return np.zeros(len(points), dtype=np.int64)
    distances = pdist(points)
    tree, distance = ward(distances), np.asarray(squareform(distances), dtype=np.float64)
    options = [
        _kmeans(points, weight, fcluster(tree, size, "maxclust"))
        for size in range(2, points.shape[1] + 2)
    ]
    return max(options, key=lambda cluster: _silhouette(distance, weight, cluster))


def _kmeans(points: Floats, weight: Floats, cluster: Ints) -> Ints:
    """Refine a clustering. scipy's own k-means takes no weights."""
    from scipy.cluster.vq import vq

    for _ in range(_ROUNDS):
        members = [cluster == number for number in np.unique(cluster)]
        centres = [np.average(points[each], axis=0, weights=weight[each]) for each in members]
        cluster, previous = vq(points, np.array(centres))[0], cluster
        if np.array_equal(cluster, previous):
            break
    return cluster


def _silhouette(distance: Floats, weight: Floats, cluster: Ints) -> float:
    """How much nearer labels are to their own cluster than to the next, from −1 to 1."""
    own = cluster[:, None] == np.unique(cluster)
    if own.shape[1] < 2:
        return -1.0
    member = own * weight[:, None]
    others = member.sum(axis=0) - member
    mean = distance @ member / np.maximum(others, 1)
    inside, outside = mean[own], np.where(own, np.inf, mean).min(axis=1)
    width = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-12)
    return float(np.average(width * (others[own] > 0), weights=weight))


def _reassign(cluster: Ints, found: Floats, expected: Floats) -> Ints:
    """Move each label to the type under which its counts, taken as Poisson, are likeliest.

    Distances make too little of an expert who never names a type's labels.
    """
    for _ in range(_ROUNDS):
        members = np.unique(cluster)[:, None] == cluster
        rate = (members @ found + 0.5) / (members @ expected + 0.5)
        likelihood = on_grid(found @ np.log(rate).T - expected @ rate.T)
        cluster, previous = likelihood.argmax(axis=1), cluster
        if np.array_equal(cluster, previous):
            break
    return cluster
