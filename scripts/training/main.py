"""Train the shipped weights (`make train`), or those for measuring (`make folds`)."""

import json
from functools import partial

import click

from depagg.trained.weights import SHIPPED
from scripts.panels import find_panels
from scripts.side_by_side import run_panels
from scripts.training import folds
from scripts.training.learning import learn
from scripts.training.reading import cases_of


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", required=True, help="Folders with gold.* and systems/*.")
@click.option("--folds", "in_folds", is_flag=True, help="Train once for each fold, without it.")
@click.option("--seed", type=int, default=0)
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to read at once.")
def main(panels: str, in_folds: bool, seed: int, jobs: int) -> None:
    found = {panel.name: panel for panel in find_panels(panels)}
    if not panels or not found:
        raise click.ClickException(
            "no panel found. Give PANELS=DIR, where DIR holds folders with gold.* and systems/*."
        )
    by_panel = run_panels(partial(cases_of, seed=seed), found, jobs)
    cases = [case for part in by_panel.values() for case in part]
    if not in_folds:
        SHIPPED.write_text(learn(cases, {"all": set()}, seed)["all"].to_json())
        click.echo(f"Wrote {SHIPPED}", err=True)
        return
    fold_of = folds.assign_folds(list(found))
    held_out = {
        str(n): {x for x in found if fold_of[x] == n} for n in sorted(set(fold_of.values()))
    }
    folds.folder().mkdir(parents=True, exist_ok=True)
    for name, weights in learn(cases, held_out, seed).items():
        (folds.folder() / f"{name}.json").write_text(weights.to_json())
    (folds.folder() / "folds.json").write_text(json.dumps(fold_of, indent=1))
    click.echo(f"Wrote {folds.folder()}/", err=True)


if __name__ == "__main__":
    main()
