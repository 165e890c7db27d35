"""Exchangeable experts: an item's wrong votes follow a Chinese restaurant process.

Each category has one of Y types, and Y = 1 is the untyped model. See docs/paper-models.md.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from depagg.aggregators.em import DEFAULTS, EMSettings, run_em, smoothed_rate, softmax
from depagg.aggregators.vote import votes_per_expert, winners
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, Ints, on_grid, sums

_LOG_ALPHA_RANGE = (-14.0, 14.0)
_BISECTIONS = 40


@dataclass(frozen=True)
class Exchangeable:
    theta: Floats  # (K, Y) an expert's recall when the truth has type t
    phi: Floats  # (K, Y) the share of an expert's wrong votes that have type t
    psi: Floats  # (Y,) the share of true categories that have type t
    alpha: Floats  # (Y,) concentration: the lower, the more often mistakes are shared
    accuracy: Floats  # (K,)
    iterations: int = 0
    converged: bool = False

    def posterior(self, votes: Votes) -> Floats:
        return _infer(self, _Layout(votes))[0]


class _Layout:
    """What the steps need of the votes, worked out once.

    A *panel* is the set of an item's voters. The items on which nobody abstains share panel 0,
    which spares full tables any work of size votes × types. Every other item has its own.
    """

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        voters = sums(votes.item, votes.supporters, votes.n_items).astype(np.int64)
        partial = voters < votes.n_experts
        self.voted = voters > 0
        self.most_voters = int(voters.max(initial=0))
        self.panel: Ints = np.where(partial, np.cumsum(partial), 0)  # (N,)
        self.n_panels = int(partial.sum()) + 1
        listed = partial[votes.vote_item] if self.n_panels > 1 else slice(0)
        self._member = np.concatenate([np.arange(votes.n_experts), votes.expert[listed]])
        self._member_of = np.concatenate(
            [np.zeros(votes.n_experts, np.int64), self.panel[votes.item[votes.candidate[listed]]]]
        )
        # A *cell* holds an item's candidates of one type.
        if votes.n_kinds == 1:
            self.vote_slot = votes.expert
            self.cell, self.cell_votes = votes.item, voters
            self.cell_kind = np.zeros(votes.n_items, np.int64)
        else:
            self.vote_slot = votes.expert * np.int64(votes.n_kinds) + votes.kind[votes.candidate]
            key = votes.item * np.int64(votes.n_kinds) + votes.kind
            cells, self.cell = np.unique(key, return_inverse=True)
            self.cell_kind = cells % votes.n_kinds
            self.cell_votes = sums(self.cell, votes.supporters, len(cells)).astype(np.int64)

    def over_panels(self, table: Floats) -> Floats:
        """Sum a (K, Y) table over each panel's members, giving (P, Y)."""
        columns = [sums(self._member_of, column[self._member], self.n_panels) for column in table.T]
        return np.stack(columns, axis=1)

    def over_experts(self, table: Floats) -> Floats:
        """Sum a (P, Y) table over the panels that each expert is in, giving (K, Y)."""
        n_experts = self.votes.n_experts
        columns = [sums(self._member, column[self._member_of], n_experts) for column in table.T]
        return np.stack(columns, axis=1)

    def by_expert_and_type(self, values: Floats) -> Floats:
        """Sum a (C,) value over each expert's votes of each type, giving (K, Y)."""
        shape = self.votes.n_experts, self.votes.n_kinds
        total = sums(self.vote_slot, values[self.votes.candidate], shape[0] * shape[1])
        return total.reshape(shape)


class _Belief(NamedTuple):
    right: Floats  # (C,) the candidate is the truth
    nobody: Floats  # (P, Y) the expected number of a panel's items with an unnamed truth of type t


def _log_rising(start: Floats, longest: int) -> Floats:
    """lnΓ(start + n) − lnΓ(start) for n up to `longest`, a row for each start."""
    table = np.zeros((len(start), longest + 1))
    np.cumsum(np.log(start[:, None] + np.arange(longest)), axis=1, out=table[:, 1:])
    return table


def _infer(model: Exchangeable, layout: _Layout) -> tuple[Floats, Floats, Floats]:
    """The (C,) posterior, (N,) log normalisers, and (P, Y) log scores of "nobody is right"."""
    votes, kind, size = layout.votes, layout.votes.kind, layout.votes.supporters
    log_miss = np.log1p(-model.theta)
    base = layout.over_panels(on_grid(log_miss)) + np.log(model.psi)
    gain = on_grid(np.log(model.theta) - log_miss - np.log(model.phi)).ravel()
    score = sums(votes.candidate, gain[layout.vote_slot], votes.n_candidates)
    score += base[layout.panel[votes.item], kind]
    # If the candidate is right, its supporters leave the restaurant of their type.
    rising = _log_rising(model.alpha, layout.most_voters)
    seated = layout.cell_votes[layout.cell]
    score += rising[kind, seated] - rising[kind, seated - size]
    score -= np.log(model.alpha)[kind] + _log_rising(np.ones(1), layout.most_voters)[0, size - 1]
    return *softmax(votes, score, _log_sum(base)[layout.panel]), base


def _log_sum(table: Floats) -> Floats:
    top = table.max(axis=1)
    total: Floats = top + np.log(np.exp(table - top[:, None]).sum(axis=1))
    return total


def _e_step(model: Exchangeable, layout: _Layout, n_votes: Floats) -> tuple[_Belief, float]:
    """Also gives the log-likelihood, less the terms that no parameter changes."""
    right, log_total, base = _infer(model, layout)
    log_nobody = _log_sum(base)
    unnamed = np.exp(log_nobody[layout.panel] - log_total) * layout.voted
    nobody = np.exp(base - log_nobody[:, None])
    nobody *= sums(layout.panel, unnamed, layout.n_panels)[:, None]
    rising = _log_rising(model.alpha, layout.most_voters)
    all_wrong = (
        np.sum(n_votes * np.log(model.phi))
        + np.log(model.alpha)[layout.votes.kind].sum()
        - rising[layout.cell_kind, layout.cell_votes].sum()
    )
    return _Belief(right, nobody), float(all_wrong + log_total.sum())


def _m_step(belief: _Belief, layout: _Layout, n_votes: Floats, smoothing: float) -> Exchangeable:
    votes = layout.votes
    slot = layout.panel[votes.item] * votes.n_kinds + votes.kind
    named = sums(slot, belief.right, belief.nobody.size).reshape(belief.nobody.shape)
    truths = named + belief.nobody
    hits = layout.by_expert_and_type(belief.right)
    return Exchangeable(
        theta=smoothed_rate(hits, np.maximum(layout.over_experts(truths), hits), smoothing),
        phi=_shares(np.maximum(n_votes - hits, 0) + smoothing / votes.n_kinds),
        psi=_shares(truths.sum(axis=0) + smoothing / votes.n_kinds),
        alpha=_best_alpha(belief.right, layout, smoothing),
        accuracy=smoothed_rate(hits.sum(axis=1), n_votes.sum(axis=1), smoothing),
    )


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares


def _best_alpha(right: Floats, layout: _Layout, smoothing: float) -> Floats:
    """(Y,) the α at which the restaurant expects as many groups of wrong votes as there are."""
    votes, width = layout.votes, max(layout.most_voters, 2) + 1
    size = votes.n_kinds * width
    all_seated = layout.cell_kind * width + layout.cell_votes
    seated = all_seated[layout.cell]
    histogram = np.bincount(all_seated, minlength=size) - sums(seated, right, size)
    histogram += sums(seated - votes.supporters, right, size)
    wrong_votes = histogram.reshape(-1, width)  # (Y, n) cells with n wrong votes
    # The first wrong vote always opens a group, so only the later ones say anything of α.
    arrivals = np.cumsum(wrong_votes[:, ::-1], axis=1)[:, ::-1]
    groups = sums(votes.kind, 1 - right, votes.n_kinds) - arrivals[:, 1]
    later, earlier = arrivals[:, 2:], np.arange(1, width - 1)
    # Smoothing adds pairs of wrong votes, half of which agree: α is 1 where nothing is known.
    later[:, 0] += smoothing
    groups += smoothing / 2
    # The expected log-likelihood is concave in log α: bisect on its slope, all types at once.
    low: Floats = np.full(votes.n_kinds, _LOG_ALPHA_RANGE[0])
    high: Floats = np.full(votes.n_kinds, _LOG_ALPHA_RANGE[1])
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        alpha = np.exp(middle)[:, None]
        too_low = (later * alpha / (alpha + earlier)).sum(axis=1) < groups
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    best: Floats = np.exp((low + high) / 2)
    return best


def _with_unseen_types(model: Exchangeable, seen: Ints, votes: Votes) -> Exchangeable:
    """Make room for the types that had no vote: rare ones, at each expert's overall accuracy."""
    n_kinds = votes.n_kinds
    theta = np.repeat(model.accuracy[:, None], n_kinds, axis=1)
    phi = np.repeat(1 / (n_kinds * (votes_per_expert(votes)[:, None] + 1)), n_kinds, axis=1)
    psi = np.full(n_kinds, 1 / (n_kinds * (votes.n_items + 1)))
    alpha = np.ones(n_kinds)
    theta[:, seen], phi[:, seen] = model.theta, model.phi
    psi[seen], alpha[seen] = model.psi, model.alpha
    return replace(model, theta=theta, phi=_shares(phi), psi=_shares(psi), alpha=alpha)


def fit_exchangeable(
    votes: Votes, start: Floats | None = None, settings: EMSettings = DEFAULTS
) -> Exchangeable:
    """Fit by EM. `start` is a first (C,) posterior, by default the vote's winners."""
    seen = np.flatnonzero(np.bincount(votes.kind))
    if 0 < len(seen) < votes.n_kinds:
        # Left in, a type with no votes would turn into a class of items that everyone gets wrong.
        compact = votes.typed(np.searchsorted(seen, votes.kind), len(seen))
        return _with_unseen_types(fit_exchangeable(compact, start, settings), seen, votes)
    layout = _Layout(votes)
    n_votes = layout.by_expert_and_type(np.ones(votes.n_candidates))
    first = winners(votes) if start is None else start
    run = run_em(
        _Belief(first, np.zeros((layout.n_panels, votes.n_kinds))),
        lambda belief: _m_step(belief, layout, n_votes, settings.smoothing),
        lambda model: _e_step(model, layout, n_votes),
        int(layout.voted.sum()),
        settings,
    )
    return replace(run.model, iterations=run.iterations, converged=run.converged)
