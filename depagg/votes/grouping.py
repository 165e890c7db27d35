"""Infer types: group the labels on which the same experts are strong.

docs/paper-models.md gives the steps. L is the number of labels that are profiled.
"""

import warnings

import numpy as np

from depagg.arrays import Bools, Floats, Ints, on_grid, sums
from depagg.votes.counting import Votes

# Only the commonest labels and the busiest experts are profiled, which bounds time and memory.
_MAX_LABELS = 2000
_MAX_EXPERTS = 1000
_MIN_VOTES = 3
_MAX_TYPES = 8
_WEIGHT_QUANTILE = 0.75  # caps a label's weight, or the commonest would each get a type
_NOISE_MARGIN = 1.2  # an axis must clear the noise by this factor
_MOST_REPEATS = 50  # of a point in k-means, for the heaviest
_ROUNDS = 50


def infer_types(votes: Votes, label: Ints, n_labels: int) -> Ints:
    """Return a type for each label, numbered from 0 in order. `label` (C,) is each candidate's.

    Labels with too few votes to profile join the type that has most labels.
    """
    total = sums(label, votes.supporters, n_labels)
    commonest = np.argsort(-total, kind="stable")[:_MAX_LABELS]
    profiled = np.sort(commonest[total[commonest] >= _MIN_VOTES])
    busy = _busiest(votes)
    if len(profiled) < 2 or busy.sum() < 2:
        return np.zeros(n_labels, dtype=np.int64)
    row = np.full(n_labels, -1)  # each label's place among the profiled
    row[profiled] = np.arange(len(profiled))

    # As in the typed model: who finds a label when it is true (θ), and who names it wrongly (φ).
    right = votes.winners()
    hits, expected_hits = _tally(votes, row[label], len(profiled), busy, right)
    misses, expected_misses = _tally(votes, row[label], len(profiled), busy, 1 - right)
    found, expected = np.hstack([hits, misses]), np.hstack([expected_hits, expected_misses])

    n_votes = total[profiled]
    weight = np.minimum(n_votes, np.quantile(n_votes, _WEIGHT_QUANTILE))
    points = _principal_points(found, expected, n_votes, weight)
    cluster = _reassigned(_clustered(points, weight), found, expected)

    types = np.full(n_labels, np.bincount(cluster).argmax())
    types[profiled] = cluster
    number = {kind: at for at, kind in enumerate(dict.fromkeys(types.tolist()))}
    return np.array([number[kind] for kind in types.tolist()])


def _busiest(votes: Votes) -> Bools:
    """(K,) the experts to profile. Those who tie at the limit all stay, or if too many, all go."""
    n_votes = votes.votes_per_expert
    if len(n_votes) <= _MAX_EXPERTS:
        return n_votes > 0
    least = max(np.sort(n_votes)[-_MAX_EXPERTS], 1)
    busy: Bools = n_votes >= least
    return busy if busy.sum() <= 5 * _MAX_EXPERTS else n_votes > least


def _tally(
    votes: Votes, row: Ints, n_rows: int, busy: Bools, worth: Floats
) -> tuple[Floats, Floats]:
    """(L, busy experts) each expert's votes for each label, and how many were to be expected.

    `row` (C,) is each candidate's label among the profiled, or -1, and `worth` (C,) is what a vote
    for it counts. Expectations come from the items that the expert voted on, so that workers who
    chose different tasks do not look like specialists.
    """
    from scipy.sparse import csr_array

    def experts_in(rows: Ints, n_rows: int) -> csr_array:
        """A 1 for each vote, in its row and its expert's column."""
        cells = np.ones(len(rows)), (rows, votes.expert)
        return csr_array(cells, (n_rows, votes.n_experts))[:, np.flatnonzero(busy)]

    def by_label(values: Floats, columns: Ints, n_columns: int) -> csr_array:
        """Each profiled candidate's value, in its label's row."""
        kept = (row >= 0) & (values > 0)
        return csr_array((values[kept], (row[kept], columns[kept])), (n_rows, n_columns))

    n_candidates = votes.n_candidates
    worths = by_label(worth, np.arange(n_candidates), n_candidates)
    found = (worths @ experts_in(votes.candidate, n_candidates)).toarray()

    usual = worth * votes.shares(votes.supporters.astype(np.float64))
    usual_by_item = by_label(usual, votes.item, votes.n_items)
    expected = (usual_by_item @ experts_in(votes.vote_item, votes.n_items)).toarray()
    # Being good at everything is no speciality: scale to each expert's total, then each label's.
    for axis in (0, 1):
        total = np.maximum(expected.sum(axis, keepdims=True), 1e-12)
        expected *= found.sum(axis, keepdims=True) / total
    return found, expected


def _principal_points(found: Floats, expected: Floats, n_votes: Floats, weight: Floats) -> Floats:
    """(L, axes) the labels' profiles, on those principal axes that stand out from noise."""
    # Square roots give counts of any size a variance of at most 1/4 (Anscombe's transform).
    profile = (np.sqrt(found + 3 / 8) - np.sqrt(expected + 3 / 8)) / np.sqrt(n_votes[:, None])
    variance = np.minimum(expected, 1) / 4 / n_votes[:, None]
    centred = profile - np.average(profile, axis=0, weights=weight)
    _, strength, axes = np.linalg.svd(centred * np.sqrt(weight)[:, None], full_matrices=False)

    # Gavish and Donoho's threshold for singular values under noise of unknown size.
    aspect = min(profile.shape) / max(profile.shape)
    threshold = (0.56 * aspect**3 - 0.95 * aspect**2 + 1.82 * aspect + 1.43) * np.median(strength)
    # That one is too low for a sparse table; counting noise alone reaches about this far.
    floor = sum(np.sqrt((variance * weight[:, None]).sum(axis).max()) for axis in (0, 1))
    n_axes = int((strength > _NOISE_MARGIN * max(threshold, floor)).sum())

    points = centred @ axes[: min(n_axes, _MAX_TYPES - 1)].T
    # An axis's sign and last bits depend on the order of the experts, so fix both.
    skew = (points**3).sum(axis=0)
    return on_grid(points * np.where(skew < 0, -1, 1))


def _clustered(points: Floats, weight: Floats) -> Ints:
    """(L,) the best separated of Ward's clusterings, each refined by k-means.

    Y types span Y − 1 dimensions, which bounds their number.
    """
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist, squareform

    n_labels, n_axes = points.shape
    if not n_axes:
        return np.zeros(n_labels, dtype=np.int64)
    distances = pdist(points)
    tree = ward(distances)
    clusterings = [
        _k_means(points, weight, fcluster(tree, n_types, "maxclust"))
        for n_types in range(2, n_axes + 2)
    ]
    distance = np.asarray(squareform(distances), dtype=np.float64)
    return max(clusterings, key=lambda cluster: _silhouette(distance, weight, cluster))


def _k_means(points: Floats, weight: Floats, cluster: Ints) -> Ints:
    """Refine a clustering. scipy's k-means takes no weights, so heavier points are repeated."""
    from scipy.cluster.vq import kmeans2, vq

    members = [cluster == number for number in np.unique(cluster)]
    centres = np.array([np.average(points[own], axis=0, weights=weight[own]) for own in members])
    times = np.ceil(_MOST_REPEATS * weight / weight.max()).astype(np.int64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A cluster may end up empty.
        centres, _ = kmeans2(np.repeat(points, times, axis=0), centres, _ROUNDS, minit="matrix")
    nearest: Ints = vq(points, centres)[0]
    return nearest


def _silhouette(distance: Floats, weight: Floats, cluster: Ints) -> float:
    """How much nearer labels are to their own cluster than to the next, from −1 to 1."""
    is_member = cluster[:, None] == np.unique(cluster)  # (L, clusters)
    if is_member.shape[1] < 2:
        return -1.0
    member_weight = is_member * weight[:, None]
    others_weight = member_weight.sum(axis=0) - member_weight
    mean_distance = distance @ member_weight / np.maximum(others_weight, 1)
    inside = mean_distance[is_member]
    outside = np.where(is_member, np.inf, mean_distance).min(axis=1)
    width = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-12)
    has_company = others_weight[is_member] > 0
    return float(np.average(width * has_company, weights=weight))


def _reassigned(cluster: Ints, found: Floats, expected: Floats) -> Ints:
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
