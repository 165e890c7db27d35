"""Learn which parser is the best, and when the merge trails it, from merges of unseen panels."""

from collections.abc import Mapping, Sequence

import numpy as np
from tqdm import tqdm

from depagg.arrays import softmax
from depagg.merging.networks import Weights
from depagg.merging.outlook import TRAILING, Contest, audit
from scripts.training.cases import Case
from scripts.training.learning import HeldOut, unseen_by, with_networks
from scripts.training.optimiser import Examples
from scripts.training.tasks import OUTLOOK_TASKS

# A panel's name, a contest there, its parsers' LAS, and the merge's.
Outcome = tuple[str, Contest, np.ndarray, float]


def contest_of(case: Case, weights: Weights) -> tuple[Contest, np.ndarray, float]:
    """Score a case. Return its contest, and the true LAS of those parsers and of the merge."""
    candidates = case.fresh_candidates()
    arcs, votes = candidates.arcs, candidates.arcs.votes
    scorer = case.scorer(votes, weights)
    chance = scorer.score(candidates).chances(votes)
    contest = Contest(case.rated.features, scorer, audit(candidates, chance, case.token_weights))
    n_right = np.append(case.right(arcs), False)[votes.best(chance)].sum()
    if case.las is None:
        return contest, case.accuracy[contest.parsers], n_right / arcs.n_words
    return contest, case.las[contest.parsers], 2 * n_right / (arcs.n_words + case.n_gold)


def outcomes_of(
    cases: Sequence[Case], models: Mapping[str, Weights], held_out: HeldOut
) -> list[Outcome]:
    """Merge the cases that have several different parsers, each with weights that never saw it."""
    several = [case for case in cases if not case.rated.features.is_alone]
    return [
        (case.panel, *contest_of(case, unseen_by(case.panel, models, held_out)))
        for case in tqdm(several, unit="case", disable=None)
    ]


def learn_outlook(
    outcomes: Sequence[Outcome], models: Mapping[str, Weights], held_out: HeldOut, seed: int
) -> dict[str, Weights]:
    """Add the networks `best` and `trailing`. The second is given the first one's chances."""
    best, trailing = [], []
    for panel, contest, las, _ in outcomes:
        is_best = np.arange(len(las)) == las.argmax()
        best.append((panel, Examples.of(contest.of_parsers(), 0 * contest.parsers, is_best)))
    models = with_networks(models, held_out, {"best": OUTLOOK_TASKS["best"]}, {"best": best}, seed)
    for panel, contest, las, merged in outcomes:
        network = unseen_by(panel, models, held_out).networks["best"]
        features = contest.of_merge(softmax(network(contest.of_parsers()), 0 * contest.parsers))
        trails = np.array([merged < las.max() - TRAILING])
        trailing.append((panel, Examples.of(features, np.zeros(1), trails)))
    task = {"trailing": OUTLOOK_TASKS["trailing"]}
    return with_networks(models, held_out, task, {"trailing": trailing}, seed)
