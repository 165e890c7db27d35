"""What each network is: its size, its prior, and the features and examples that it gets."""

from dataclasses import dataclass

import numpy as np

from depagg.merging.networks import WEIGHT_STEPS, Network, Weights
from depagg.merging.text_features import AGREED_VIEWS, VIEWS
from scripts.training.optimiser import N_VALUES, Design


@dataclass(frozen=True)
class Task:
    design: Design
    words: int = 0  # from a case, for the networks of arcs
    views: tuple[str, ...] = ()  # of the text
    unused: frozenset[str] = frozenset()  # features


_BY_VOTE = {"odds_weighted": 1.0}
_ARC_PRIOR = {"log_weighted": 1.0, "behind_in_crowd": 0.5, "behind_in_short_text": 4.0}
_ARC_PRIOR |= {"behind_by_known": 1.0, "barred": -8.0}
# Only one text has several roots, and a sentence or two give too few examples, to learn these from.
_HELD = ("barred", "behind_in_short_text")

# There are few languages to learn from, so the networks are small and held tight.
ARC_TASKS = {
    "text": Task(Design(30, nobody=False, epochs=1, decay=0.5), 400, tuple(VIEWS)),
    "contested": Task(
        Design(30, nobody=True, epochs=1, prior=_ARC_PRIOR, held=_HELD),
        2200,
        tuple(VIEWS),
        frozenset(N_VALUES),
    ),
    "agreed": Task(Design(14, nobody=True, epochs=1, prior={"expected": 1.0}), 600, AGREED_VIEWS),
    "alone": Task(Design(30, nobody=True, epochs=1, prior={"expected": 1.0}), 4000, tuple(VIEWS)),
}
DISPUTE_TASKS = {
    # A parser cuts like places alike, so one wrong verdict is wrong all through the text. Held any
    # looser, this network does worse than the vote on languages that it has not seen.
    # An even vote must give even odds, or both ways to cut a word seem likely and the finer wins.
    "tokens": Task(
        Design(
            14,
            nobody=True,
            epochs=2,
            decay=20,
            direct_decay=20,
            prior={"odds_weighted": 6.0},
            prior_is_centred=False,
        )
    ),
    "breaks": Task(Design(14, nobody=True, epochs=8, prior=_BY_VOTE)),
    "lemmas": Task(Design(14, nobody=False, epochs=2, prior=_BY_VOTE)),
    "feats": Task(Design(14, nobody=False, epochs=2, prior=_BY_VOTE)),
}
OUTLOOK_TASKS = {
    "best": Task(Design(2, nobody=False, epochs=40, rate=0.03, decay=0.3, direct_decay=0.03)),
    "trailing": Task(Design(2, nobody=True, epochs=40, rate=0.03, decay=0.3, direct_decay=0.03)),
}


def untrained() -> Weights:
    """Return the weights that training starts from: the priors, which amount to a weighted vote."""
    networks = {}
    for name, task in (ARC_TASKS | DISPUTE_TASKS).items():
        prior = task.design.prior or {"length": 0.0}
        layer = WEIGHT_STEPS * np.array([*prior.values(), 0], dtype=np.float32)[:, None]
        networks[name] = Network(tuple(prior), {}, (layer,))
    return Weights(networks, {name: {} for name in ("arcs", "level", "alone")})
