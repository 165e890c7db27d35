"""The paper's synthetic experiment, and inferred types on the same data: `make synthetic`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

import depagg
from scripts.paper.naive_bayes import BALANCED, N_TYPES, PAPER, TYPE_OF, Recipe, sample_panel
from scripts.reporting import RESULTS, Cell, Estimate, Panel, ResultTable, plot, publish

MODELS: dict[str, dict[str, Any]] = {
    "typed": {"method": "exchangeable", "type_map": dict(enumerate(TYPE_OF))},
    "untyped": {"method": "exchangeable"},
    "vote": {"method": "vote"},
    "independent": {"method": "independent", "n_categories": len(TYPE_OF)},
    "observed": {"method": "independent-observed"},
}
BEST_EXPERT = "best expert"
# Read off the paper's plot, but for `observed`, which its text gives.
PAPER_FIGURES = {
    "typed": {3: 59.3, 5: 74.8, 10: 82.2, 20: 89.4},
    "untyped": {3: 47.3, 5: 67.7, 10: 78.6, 20: 85.7},
    "vote": {3: 53.5, 5: 67.5, 10: 78.5, 20: 84.4},
    "observed": {5: 42.6, 10: 66.1, 20: 86.0},
    BEST_EXPERT: {3: 60.0, 5: 62.5, 10: 67.0, 20: 67.0},
}
TITLES = {
    PAPER.name: "The paper's recipe (skewed test types)",
    BALANCED.name: "Balanced variant (equal test types)",
}
TYPING_SIZES = (3, 5, 10, 20)

# A column's accuracy in each run, for each number of experts.
Scores = dict[str, dict[int, list[float]]]


def accuracy(result: depagg.AggregateResult, truth: NDArray[np.int64]) -> float:
    return 100 * float(np.mean(np.array(result.labels) == truth))


def run_models(recipe: Recipe, sizes: range, seeds: range) -> Scores:
    scores: Scores = {name: {size: [] for size in sizes} for name in (*MODELS, BEST_EXPERT)}
    for seed in tqdm(seeds, desc=recipe.name, unit="run", disable=None):
        truth, votes = sample_panel(recipe, max(sizes), seed)
        experts = 100 * (votes == truth[:, None]).mean(axis=0)
        for size in sizes:
            scores[BEST_EXPERT][size].append(experts[:size].max())
            for name, options in MODELS.items():
                result = depagg.aggregate(matrix=votes[:, :size], **options)
                scores[name][size].append(accuracy(result, truth))
    return scores


def run_typings(
    recipe: Recipe, sizes: list[int], seeds: range
) -> tuple[Scores, dict[int, Counter[int]]]:
    """Also counts how often each number of types was inferred."""
    scores: Scores = {}
    found: dict[int, Counter[int]] = {size: Counter() for size in sizes}
    for seed in tqdm(seeds, desc="inferred types", unit="run", disable=None):
        truth, votes = sample_panel(recipe, max(sizes), seed)
        shuffled = np.random.default_rng([seed, 1]).permutation(TYPE_OF)
        typings: dict[str, dict[str, Any]] = {
            "true types": {"type_map": dict(enumerate(TYPE_OF))},
            "untyped": {},
            "inferred": {"types": "auto"},
            "random": {"type_map": dict(enumerate(shuffled))},
        }
        for size in sizes:
            for name, options in typings.items():
                result = depagg.aggregate(matrix=votes[:, :size], method="exchangeable", **options)
                scores.setdefault(name, {}).setdefault(size, []).append(accuracy(result, truth))
                if name == "inferred":
                    found[size][len(result.alpha)] += 1
    return scores, found


def summarise(scores: Scores) -> dict[str, dict[int, Estimate]]:
    return {
        name: {size: Estimate.of(runs) for size, runs in by_size.items()}
        for name, by_size in scores.items()
    }


def gain(scores: Scores, name: str, baseline: str, size: int) -> NDArray[np.float64]:
    """Run by run: runs differ far more than models do, so only paired differences are sharp."""
    return np.array(scores[name][size]) - np.array(scores[baseline][size])


def settings_note(recipe: Recipe, seeds: range) -> str:
    return (
        f"Accuracy in percent: mean ± standard error of {len(seeds)} runs (seeds {seeds[0]} to "
        f"{seeds[-1]}). {recipe.features} features; experts have a class prior and smoothing of "
        f"{recipe.smoothing:g}."
    )


def models_table(recipe: Recipe, scores: Scores, seeds: range) -> ResultTable:
    means = summarise(scores)
    rows: list[list[Cell]] = []
    for size in scores["vote"]:
        gains = [Estimate.of(gain(scores, name, "vote", size)) for name in ("typed", "untyped")]
        rows.append([size, "here", *(means[name][size] for name in scores), *gains])
        if size in PAPER_FIGURES["vote"]:
            paper = {name: figures.get(size) for name, figures in PAPER_FIGURES.items()}
            rows.append([size, "paper", *map(paper.get, scores), None, None])
    header = ["K", "source", *scores, "typed − vote", "untyped − vote"]
    notes = [settings_note(recipe, seeds)]
    return ResultTable(
        f"synthetic-{recipe.name}", TITLES[recipe.name], header, rows, notes, decimals=1
    )


def gap_recovered(scores: Scores, name: str, size: int) -> Estimate | None:
    """The share of the true types' gain in percent, with its error by the delta method."""
    part, whole = gain(scores, name, "untyped", size), gain(scores, "true types", "untyped", size)
    if whole.mean() <= 0:
        return None
    share = part.mean() / whole.mean()
    return Estimate(100 * share, 100 * Estimate.of(part - share * whole).error / whole.mean())


def typings_table(scores: Scores, found: dict[int, Counter[int]], note: str) -> ResultTable:
    means = summarise(scores)
    rows: list[list[Cell]] = [
        [
            size,
            *(means[name][size] for name in scores),
            *(gap_recovered(scores, name, size) for name in ("inferred", "random")),
            f"{counts[N_TYPES]} of {counts.total()}",
        ]
        for size, counts in found.items()
    ]
    header = ["K", *scores, "gap: inferred", "gap: random", f"runs with {N_TYPES} types"]
    gap = "Gap: the percentage recovered of what the true types add to the untyped model."
    title = "Inferred types on the balanced variant"
    return ResultTable("inferred-types", title, header, rows, [note, gap], decimals=1)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--runs", type=click.IntRange(1), default=30, help="Runs for each K and recipe.")
@click.option("--type-runs", type=click.IntRange(1), default=300, help="Runs for inferred types.")
@click.option("--max-experts", type=click.IntRange(3), default=20, help="The largest K.")
@click.option("--features", type=click.IntRange(1), default=PAPER.features, help="Of an item.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first run's seed.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(runs: int, type_runs: int, max_experts: int, features: int, seed: int, out: Path) -> None:
    sizes, seeds = range(3, max_experts + 1), range(seed, seed + runs)
    paper, balanced = (replace(recipe, features=features) for recipe in (PAPER, BALANCED))
    panels = []
    for recipe in (paper, balanced):
        scores = run_models(recipe, sizes, seeds)
        publish(models_table(recipe, scores, seeds), out)
        panels.append(Panel(TITLES[recipe.name], summarise(scores), PAPER_FIGURES))
    plot("synthetic", panels, "experts (K)", "accuracy (%)", out)

    seeds = range(seed, seed + type_runs)
    scores, found = run_typings(balanced, [size for size in TYPING_SIZES if size in sizes], seeds)
    table = typings_table(scores, found, settings_note(balanced, seeds))
    publish(table, out)
    gains = {
        name: {size: Estimate.of(gain(scores, name, "untyped", size)) for size in found}
        for name in scores
        if name != "untyped"
    }
    plot(table.name, [Panel(table.title, gains)], "experts (K)", "points over untyped", out)
    click.echo(f"Tables and plots are in {out}/", err=True)


if __name__ == "__main__":
    main()
