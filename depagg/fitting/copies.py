"""Fit on one of each set of identical files, so that copies change nothing at all."""

from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.arrays import Floats, Ints
from depagg.fitted.model import Fitted

# On fewer words, different parsers may well write the same, and each keeps its vote.
_TELLING_WORDS = 200
# A multiple of this step divides exactly among up to 16 copies, so their votes add up to the same.
_STEP = 720_720 / 2.0**44


def copies_in(panel: Panel) -> tuple[list[int], Ints]:
    """The first of each set of identical voters, and (K,) the set that each voter is in."""
    first: dict[object, int] = {}
    original = [
        first.setdefault(
            (parse.buffer.tobytes(), parse.dialect.role) if parse.n_words >= _TELLING_WORDS else k,
            k,
        )
        for k, parse in enumerate(panel.parses[: panel.n_voters])
    ]
    distinct, which = np.unique(original, return_inverse=True)
    return distinct.tolist(), which


def with_copies(model: Fitted, which: Ints, names: tuple[str, ...]) -> Fitted:
    """A trained model of the different files, for all of them. Copies split their weights."""
    copies, families, trained = np.bincount(which), model.families, model.trained
    outlook = model.outlook
    assert trained is not None

    def split(weights: Floats) -> Floats:
        shares: Floats = (np.maximum(np.round(weights / _STEP), 1) * _STEP / copies)[..., which]
        return shares

    first = np.unique(which, return_index=True)[1].astype(np.float64)
    return replace(
        model,
        names=names,
        families=replace(
            families,
            accuracy=families.accuracy[which],
            weight=split(families.weight.T).T,
            share=split(families.share),
            family=first[families.family.astype(np.int64)][which],
        ),
        trained=replace(
            trained,
            draft_weights=split(trained.draft_weights),
            root_bound=trained.root_bound[which],
        ),
        token_weights=split(model.token_weights),
        break_weights=split(model.break_weights),
        column_weights=split(model.column_weights),
        sent_id_fit=model.sent_id_fit[which],
        accuracy=model.accuracy[which],
        outlook=outlook and replace(outlook, chance_best=outlook.chance_best[which]),
        agreement=model.agreement[np.ix_(which, which)],
        roles=tuple(model.roles[each] for each in which) if model.roles else (),
    )
