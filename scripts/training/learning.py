"""From cases to weights: the raters, then the networks that see their ratings.

Each stage learns from what the stage before makes of panels that it has not seen, since that is
what it will get in a merge.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from depagg.arrays import run_starts
from depagg.merging.networks import Network, Weights
from depagg.merging.trained import ArcFeatures
from scripts.training.cases import Case
from scripts.training.optimiser import Examples, train
from scripts.training.raters import fit_level, fit_rater
from scripts.training.tasks import ARC_TASKS, DISPUTE_TASKS, Task, untrained

# These are the same all through a text. Unless they are blurred, a network learns texts by them.
_BLUR = {"sureness": 0.1, "level": 0.1, "cut_otherwise": 0.15, "text_length": 0.4, "voices": 0.1}
_BLUR |= {"expected": 0.1}
# Ratings made without labels are seldom far apart, so wide gaps are learnt from known ones.
_TOLD_SHARE, _LOPSIDED_TOLD_SHARE, _LOPSIDED = 0.12, 0.5, 0.1
_POOR, _POOR_IMPORTANCE = 0.55, 0.5
_RATED_WORDS = 1000
# Few cases have this many parsers, so each gives more words.
_CROWD, _CROWD_IMPORTANCE = 8, 3.0

HeldOut = Mapping[str, set[str]]  # for each set of weights, the panels that it may not learn from
Taught = dict[str, list[tuple[str, Examples]]]  # for each network, examples with their panels


def learn_alignment(cases: Sequence[Case], held_out: HeldOut, seed: int) -> dict[str, Weights]:
    """Train the raters, and the networks for tokens, sentence breaks, lemmas and FEATS."""
    rated = [
        (case.panel, (case.rated.features, case.accuracy, importance))
        for case, importance in zip(cases, importances(cases), strict=True)
        if case.candidates.arcs.n_words >= _RATED_WORDS
    ]
    models = {}
    for model, panels in held_out.items():
        seen = [case for panel, case in rated if panel not in panels]
        several = [case for case in seen if not case[0].is_alone]
        alone = [case for case in seen if case[0].is_alone]
        if not (several and alone):
            raise SystemExit(f"Training needs a panel of at least {_RATED_WORDS:,} words.")
        raters = {
            "arcs": fit_rater(several),
            "level": fit_level(several),
            "alone": fit_level(alone),
        }
        models[model] = replace(untrained(), raters=raters)
    examples: Taught = defaultdict(list)
    for case in cases:
        for name, part in case.disputes.items():
            examples[name].append((case.panel, part))
    return with_networks(models, held_out, DISPUTE_TASKS, examples, seed)


def learn_arcs(
    cases: Sequence[Case], models: Mapping[str, Weights], held_out: HeldOut, seed: int
) -> dict[str, Weights]:
    """Add the networks that score arcs."""
    examples: Taught = defaultdict(list)
    weighted = list(zip(cases, importances(cases), strict=True))
    for at, (case, importance) in enumerate(tqdm(weighted, unit="case", disable=None)):
        weights, random = unseen_by(case.panel, models, held_out), np.random.default_rng([seed, at])
        for name, part in _arc_examples(case, weights, importance, random).items():
            examples[name].append((case.panel, part))
    return with_networks(models, held_out, ARC_TASKS, examples, seed)


def unseen_by(panel: str, models: Mapping[str, Weights], held_out: HeldOut) -> Weights:
    """Return weights that did not learn from a panel, if there are any."""
    return models[max(models, key=lambda model: panel in held_out[model])]


def with_networks(
    models: Mapping[str, Weights],
    held_out: HeldOut,
    tasks: Mapping[str, Task],
    examples: Taught,
    seed: int,
) -> dict[str, Weights]:
    """Train each task's network for each set of weights, on the panels that it may see."""
    networks: dict[str, dict[str, Network]] = {x: dict(models[x].networks) for x in models}
    for name, task in tasks.items():
        for model, panels in held_out.items():
            parts = [part for panel, part in examples[name] if panel not in panels]
            if not parts:
                raise SystemExit(f"Training needs parsers that give examples for: {name}.")
            networks[model][name] = train(parts, task.design, np.random.default_rng(seed))
    return {model: replace(models[model], networks=networks[model]) for model in models}


def importances(cases: Sequence[Case]) -> list[float]:
    """Return each case's weight: more in a panel with few cases, and less in a poor panel."""
    sizes = Counter(case.panel for case in cases)
    best = dict.fromkeys(sizes, 0.0)
    for case in cases:
        if case.candidates.arcs.n_words >= _RATED_WORDS:
            best[case.panel] = max(best[case.panel], case.accuracy.max())
    return [
        (np.median([*sizes.values()]) / sizes[case.panel]) ** 0.5
        * (_POOR_IMPORTANCE if best[case.panel] < _POOR else 1)
        for case in cases
    ]


def _arc_examples(
    case: Case, weights: Weights, importance: float, random: np.random.Generator
) -> dict[str, Examples]:
    """Return a sample of a case's words for each network, with the features that a merge gives."""
    is_lopsided = len(case.voters) == 2 and np.ptp(case.accuracy) > _LOPSIDED
    share = _LOPSIDED_TOLD_SHARE if is_lopsided else _TOLD_SHARE
    is_told = random.random() < share and case.candidates.arcs.n_words >= _RATED_WORDS
    certainty, candidates = is_told * min(random.uniform(0.3, 1.7), 1), case.fresh_candidates()
    arcs, examples = candidates.arcs, {}
    importance *= _CROWD_IMPORTANCE if len(case.voters) >= _CROWD else 1
    block = ArcFeatures(candidates, case.scorer(arcs.votes, weights, certainty))
    rows_of = block.rows | ({"text": block.draft.contested} if "contested" in block.rows else {})
    for name, rows in rows_of.items():
        task, word, right = ARC_TASKS[name], arcs.votes.item[rows], case.right(arcs)[rows]
        taken = random.random(arcs.n_words) * run_starts(word).sum() < importance * task.words
        if not task.design.nobody:
            taken &= np.bincount(word, right, arcs.n_words) > 0
        kept = np.flatnonzero(taken[word])
        features = block.of(name, task.views)
        used = {x: values[kept] for x, values in features.items() if x not in task.unused}
        for blurred in sorted(_BLUR.keys() & used.keys()):
            noise = random.normal(0, _BLUR[blurred], arcs.n_words)
            used[blurred] = used[blurred] + noise[word[kept]]
        examples[name] = Examples.of(used, word[kept], right[kept])
    return examples
