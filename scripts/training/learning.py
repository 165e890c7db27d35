"""From cases to weights: the rater first, since the networks see its ratings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from depagg.arrays import run_starts
from depagg.trained.audit import weighed
from depagg.trained.draft import Draft
from depagg.trained.network import Features, Network
from depagg.trained.scorer import draft_weights, standing
from depagg.trained.text_features import TextFeatures
from depagg.trained.vote_features import VoteFeatures
from depagg.trained.weights import Weights
from scripts.training.cases import Case
from scripts.training.optimiser import N_VALUES, Design, Examples, train
from scripts.training.raters import fit_rater


@dataclass(frozen=True)
class Task:
    design: Design
    words: int = 0  # from a case, for the networks of arcs
    uses: Callable[[str], bool] = lambda feature: True


# There are few languages to learn from, so the networks are small and held tight.
TASKS = {
    "text": Task(Design(30, nobody=False, epochs=1, decay=0.5), 1500),
    "contested": Task(
        Design(30, nobody=True, epochs=1, anchor="log_weighted"),
        1800,
        lambda name: name not in N_VALUES,
    ),
    "agreed": Task(Design(14, nobody=True, epochs=1), 1500),
    "tokens": Task(Design(14, nobody=True, epochs=4, anchor="odds_weighted")),
    "breaks": Task(Design(14, nobody=True, epochs=8, anchor="odds_weighted")),
    "lemmas": Task(Design(14, nobody=False, epochs=2, anchor="odds_weighted")),
    "feats": Task(Design(14, nobody=False, epochs=2, anchor="odds_weighted")),
}
# These are the same all through a text. Unless they are blurred, a network learns texts by them.
_BLUR = {"sureness": 0.1, "level": 0.1, "cut_otherwise": 0.15, "text_length": 0.4, "voices": 0.1}
_TOLD_SHARE = 0.12
_POOR, _POOR_IMPORTANCE = 0.55, 0.2
_RATED_WORDS = 1000


def learn(cases: Sequence[Case], held_out: Mapping[str, set[str]], seed: int) -> dict[str, Weights]:
    """Train a set of weights for each named set of panels, on the cases of all other panels."""
    random, weighted = (
        np.random.default_rng(seed),
        list(zip(cases, _importance(cases), strict=True)),
    )
    networks: dict[str, dict[str, Network]] = {model: {} for model in held_out}
    examples: dict[tuple[str, str], list[Examples]] = defaultdict(list)

    def models_seeing(case: Case) -> list[str]:
        return [model for model, panels in held_out.items() if case.panel not in panels]

    rated = defaultdict(list)
    for case, importance in weighted:
        for model in models_seeing(case) if case.proposals.arcs.n_words >= _RATED_WORDS else ():
            rated[model].append((case.rated.signs, case.accuracy, importance))
    if held_out.keys() - rated.keys():
        raise SystemExit(f"Training needs a panel of at least {_RATED_WORDS:,} words.")
    models = {x: Weights(networks[x], {"arcs": fit_rater(rated[x])}) for x in held_out}

    for case, importance in tqdm(weighted, unit="case", disable=None):
        is_told = random.random() < _TOLD_SHARE and case.proposals.arcs.n_words >= _RATED_WORDS
        view = CaseFeatures(case, importance, is_told * min(random.uniform(0.3, 1.7), 1))
        on_contested, on_agreed = view.text.of_contested(), view.text.of_agreed()
        common = {"text": view.examples("text", on_contested, random), **case.disputes}
        for model in models_seeing(case):
            votes = view.votes(models[model])
            for name, part in {
                "contested": view.examples(
                    "contested", on_contested | votes.of_contested(), random
                ),
                "agreed": view.examples("agreed", on_agreed | votes.of_agreed(), random),
                **common,
            }.items():
                examples[model, name].append(part)
    if lacking := {name for model in models for name in TASKS if (model, name) not in examples}:
        raise SystemExit(f"Training needs parsers that differ in: {', '.join(sorted(lacking))}.")
    for (model, name), part in sorted(examples.items()):
        networks[model][name] = train(part, TASKS[name].design, np.random.default_rng(seed))
    return models


def _importance(cases: Sequence[Case]) -> list[float]:
    """Return each case's weight: more in a panel with few cases, and less in a poor panel."""
    sizes = Counter(case.panel for case in cases)
    best = dict.fromkeys(sizes, 0.0)
    for case in cases:
        if case.proposals.arcs.n_words >= _RATED_WORDS:
            best[case.panel] = max(best[case.panel], case.accuracy.max())
    return [
        (max(sizes.values()) / sizes[case.panel]) ** 0.5
        * (_POOR_IMPORTANCE if best[case.panel] < _POOR else 1)
        for case in cases
    ]


class CaseFeatures:
    """A case as the scorer sees it. With some `certainty`, the true accuracies are partly known."""

    def __init__(self, case: Case, importance: float, certainty: float) -> None:
        self.case, self.importance, self.certainty = case, importance, certainty
        # A copy, so that the case does not keep all that is derived from its arcs.
        self.proposals = replace(case.spared, arcs=replace(case.proposals.arcs))
        arcs, signs = self.proposals.arcs, case.rated.signs
        self.word, self.right = arcs.votes.item, case.right(arcs)
        self.draft = Draft.of(
            self.proposals, draft_weights(signs.agreement, self._told(signs.guess))
        )
        self.text = TextFeatures(
            self.draft, case.proposals.words, case.is_ud, case.rated.many_roots
        )

    def votes(self, weights: Weights) -> VoteFeatures:
        signs, votes = self.case.rated.signs, self.proposals.arcs.votes
        families = weighed(signs.agreement, self._told(signs.rating(weights, "arcs")), votes)
        return VoteFeatures(self.proposals, self.draft, standing(families, votes, self.certainty))

    def _told(self, rating: np.ndarray) -> np.ndarray:
        return rating + self.certainty * (self.case.accuracy - rating)

    def examples(self, name: str, features: Features, random: np.random.Generator) -> Examples:
        task, n_words = TASKS[name], self.draft.arcs.n_words
        rows = self.draft.agreed if name == "agreed" else self.draft.contested
        word, right = self.word[rows], self.right[rows]
        taken = random.random(n_words) * run_starts(word).sum() < self.importance * task.words
        if not task.design.nobody:
            taken &= np.bincount(word, right, n_words) > 0
        rows = np.flatnonzero(taken[word])
        used = {x: values[rows] for x, values in features.items() if task.uses(x)}
        for feature in sorted(_BLUR.keys() & used.keys()):
            used[feature] = used[feature] + random.normal(0, _BLUR[feature], n_words)[word[rows]]
        return Examples.of(used, word[rows], right[rows])
