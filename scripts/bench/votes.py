"""Compare `aggregate` with crowd-kit, on simulated and real crowds: `make bench-votes`."""

import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

import depagg
from scripts.bench.crowds import Crowd, Ints, sample_crowd
from scripts.paper.naive_bayes import BALANCED, PAPER, Recipe, sample_panel
from scripts.reporting import RESULTS, Cell, Estimate, Panel, ResultTable, plot, publish

OURS: dict[str, dict[str, str]] = {
    "vote": {"method": "vote"},
    "independent": {"method": "independent"},
    "exchangeable": {"method": "exchangeable"},
    "types auto": {"method": "exchangeable", "types": "auto"},
    "families": {"method": "families"},
}
# With its default of 100 iterations, OneCoinDawidSkene takes over a minute a run on 150 labels.
THEIRS: dict[str, dict[str, int]] = {
    "MajorityVote": {},
    "OneCoinDawidSkene": {"n_iter": 10},
    "DawidSkene": {},
}
REAL_TABLES = Path("../shared/extras/votes")

Sample = tuple[Ints, Ints, Ints, Ints]
# By system and then by kind of data, a figure for each run.
Runs = dict[str, dict[str, list[float]]]


def sample_experts(recipe: Recipe, n_experts: int, seed: int) -> Sample:
    truth, votes = sample_panel(recipe, n_experts, seed)
    task, worker = np.indices(votes.shape).reshape(2, -1)
    return truth, task, worker, votes.ravel()


DATA: dict[str, Callable[[int], Sample]] = {
    "paper, K = 10": partial(sample_experts, PAPER, 10),
    "balanced, K = 5": partial(sample_experts, BALANCED, 5),
    "balanced, K = 10": partial(sample_experts, BALANCED, 10),
    "crowd, 2 labels": partial(sample_crowd, Crowd(2000, 50, 5, labels=2)),
    "crowd, 5 labels": partial(sample_crowd, Crowd(2000, 50, 5, labels=5)),
    "crowd, shared mistakes": partial(sample_crowd, Crowd(2000, 50, 5, labels=50, lure=0.8)),
    "crowd, a few do most": partial(sample_crowd, Crowd(2000, 200, 5, labels=5, skew=1)),
    "crowd, stubborn workers": partial(
        sample_crowd, Crowd(2000, 200, 5, labels=2, skew=1, stubborn=0.25)
    ),
    "panel with copies": partial(sample_crowd, Crowd(1000, 9, 9, labels=50, lure=0.5, copies=3)),
}


def predict(system: str, frame: Any) -> Any:
    """Labels in the order of the tasks. Every system starts from the same data frame."""
    if system in OURS:
        return depagg.aggregate(frame, **OURS[system]).labels
    import crowdkit.aggregation

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas' deprecations, from inside crowd-kit
        return (
            getattr(crowdkit.aggregation, system)(**THEIRS[system]).fit_predict(frame).sort_index()
        )


def run_systems(systems: list[str], runs: int) -> Runs:
    """Each system's accuracy on each kind of data."""
    import pandas

    accuracy: Runs = {system: {name: [] for name in DATA} for system in systems}
    for name, seed in tqdm([(name, seed) for name in DATA for seed in range(runs)], disable=None):
        truth, task, worker, label = DATA[name](seed)
        frame = pandas.DataFrame({"task": task, "worker": worker, "label": label})
        for system in systems:
            labels = predict(system, frame)
            accuracy[system][name].append(100 * np.mean(np.array(labels) == truth))
    return accuracy


def rows_of(runs: Runs) -> list[list[Cell]]:
    return [[name, *(float(np.mean(each[name])) for each in runs.values())] for name in DATA]


def plot_gains(name: str, accuracy: Runs, out: Path) -> None:
    vote = accuracy["vote"]
    gains = {
        system: {data: Estimate.of(np.subtract(runs[data], vote[data])) for data in DATA}
        for system, runs in accuracy.items()
        if system != "vote"
    }
    plot(name, [Panel("Accuracy against the vote", gains)], "", "points gained", out)


def compare_methods(runs: int, out: Path) -> None:
    accuracy = run_systems(list(OURS), runs)
    rows = rows_of(accuracy)
    rows.append(["mean", *(float(np.mean(list(each.values()))) for each in accuracy.values())])
    title = f"Mean accuracy (%) of {runs} runs"
    publish(ResultTable("votes-methods", title, ["data", *OURS], rows, decimals=1), out)
    plot_gains("votes-methods", accuracy, out)


def compare_on_real_tables(folder: Path, out: Path) -> None:
    """Each folder in `folder` holds a votes.csv and a truth.csv."""
    import pandas

    rows: list[list[Cell]] = []
    stand_ins = []
    for path in sorted(folder.glob("*/votes.csv")):
        name, truth = path.parent.name, path.with_name("truth.csv")
        results = {key: depagg.aggregate(path, gold=truth, **kw) for key, kw in OURS.items()}
        rows.append([name, *(result.scores.accuracy for result in results.values())])
        stand_ins += [
            f"On {name}, {key} gives way to {result.method}."
            for key, result in results.items()
            if result.method != OURS[key]["method"]
        ]
        frame = pandas.read_csv(path).rename(columns={"item": "task"})
        gold = pandas.read_csv(truth, index_col=0).iloc[:, 0]
        for labels in (predict(system, frame) for system in THEIRS):
            rows[-1].append(100 * float(np.mean(np.equal(*labels.align(gold, join="inner")))))
    if not rows:
        raise click.ClickException(f"{folder} has no NAME/votes.csv")
    notes = [f"The last three are crowd-kit {version('crowd-kit')}.", *stand_ins]
    header = ["table", *OURS, *THEIRS]
    publish(ResultTable("votes-real", "Accuracy (%) on real crowds", header, rows, notes, 1), out)


def compare_with_crowdkit(runs: int, out: Path) -> None:
    accuracy = run_systems([*OURS, *THEIRS], runs)
    header = ["data", *accuracy]
    notes = [
        f"{runs} runs. The last three are crowd-kit {version('crowd-kit')} with its defaults, but "
        f"OneCoinDawidSkene is held to {THEIRS['OneCoinDawidSkene']['n_iter']} iterations."
    ]
    means = rows_of(accuracy)
    publish(
        ResultTable("votes-accuracy", "Mean accuracy (%)", header, means, notes, decimals=1), out
    )


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--runs", type=click.IntRange(1), default=30, help="Runs of depagg's methods.")
@click.option("--crowdkit-runs", type=click.IntRange(1), default=5, help="Runs beside crowd-kit.")
@click.option("--only", type=click.Choice(["methods", "real", "crowd-kit"]), help="One part.")
@click.option(
    "--tables",
    type=click.Path(file_okay=False, path_type=Path),
    default=REAL_TABLES,
    help="Real crowds, each as NAME/votes.csv (item,worker,label) and NAME/truth.csv.",
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(runs: int, crowdkit_runs: int, only: str | None, tables: Path, out: Path) -> None:
    if only in (None, "methods"):
        compare_methods(runs, out)
    if only == "real" or (only is None and tables.is_dir()):
        compare_on_real_tables(tables, out)
    elif only is None:
        click.echo(f"No real crowds are compared, as {tables} is missing.", err=True)
    if only in (None, "crowd-kit"):
        compare_with_crowdkit(crowdkit_runs, out)


if __name__ == "__main__":
    main()
