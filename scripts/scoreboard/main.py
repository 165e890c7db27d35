"""The merge of every panel, beside the best single parser: `make scoreboard PANELS=DIR`."""

from functools import partial
from pathlib import Path

import click

import depagg
from scripts.panels import find_panels
from scripts.reporting import RESULTS
from scripts.scoreboard.runs import Plan, run_panel
from scripts.scoreboard.subsets import SUBSETS, read_reference
from scripts.scoreboard.tables import publish_all
from scripts.side_by_side import run_panels


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", required=True, help="Folders with gold.* and systems/*.")
@click.option("--only", metavar="TEXT", default="", help="Only panels with this in their path.")
@click.option("--subset", "subsets", type=click.Choice(SUBSETS), multiple=True, default=SUBSETS)
@click.option("--gambles", is_flag=True, help="Also check words of the merges that trail.")
@click.option("--unseen", is_flag=True, help="Training saw none of these panels: no folds needed.")
@click.option("--seed", type=int, default=0, help="For the random subsets.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(
    panels: str,
    only: str,
    subsets: tuple[str, ...],
    gambles: bool,
    unseen: bool,
    seed: int,
    jobs: int,
    out: Path,
) -> None:
    found = {panel.name: panel for panel in find_panels(panels) if only in panel.name}
    if not panels or not found:
        raise click.ClickException(
            "no panel found. Give PANELS=DIR, where DIR holds folders with gold.* and systems/*."
        )
    plan = Plan(subsets, gambles, read_reference(Path(panels)), seed, unseen)
    try:
        runs = run_panels(partial(run_panel, plan=plan), found, jobs)
    except depagg.DepaggError as error:
        raise click.ClickException(str(error)) from error
    publish_all([run for own in runs.values() for run in own], out)
    click.echo(f"The tables are in {out}/", err=True)


if __name__ == "__main__":
    main()
