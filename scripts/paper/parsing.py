"""The paper's parsing experiment on its ten languages: `make conll07` and `make tables`."""

from functools import partial
from pathlib import Path

import click

from scripts.paper.languages import TREEBANKS, conll07_panels, public_panels
from scripts.paper.parsing_runs import FEWEST_PARSERS, Protocol, run_language
from scripts.paper.parsing_tables import PAPER_SIZES, Dataset, publish_all
from scripts.reporting import RESULTS
from scripts.side_by_side import run_panels
from scripts.training import folds

CONLL07 = Dataset(
    name="conll07",
    title="CoNLL-07 submissions",
    scorer="conll07",
    draws=3,
    paper_note="The paper's figures are read off its plot.",
    paper_legend="the paper's figures",
)
# These texts are four times as long, so there is time for fewer draws.
PUBLIC = Dataset(
    name="public",
    title="Public CoNLL 2017/2018 runs",
    scorer="ud",
    draws=1,
    paper_note="The paper's figures are read off its plot. They come from other treebanks and "
    "parsers, so compare the gaps and not the levels.",
    paper_legend="the paper's figures, on other data",
)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--conll07", metavar="DIR", help="Your copy of the CoNLL 2007 submissions.")
@click.option("--panels", metavar="DIR", help="The public CoNLL 2017/2018 runs.")
@click.option(
    "--language",
    "languages",
    type=click.Choice(list(TREEBANKS), case_sensitive=False),
    multiple=True,
    help="Run only this one; may be repeated.",
)
@click.option(
    "-k",
    "sizes",
    type=click.IntRange(FEWEST_PARSERS),
    multiple=True,
    default=PAPER_SIZES,
    help="A number of parsers to draw; may be repeated.",
)
@click.option(
    "--draws",
    type=click.IntRange(1),
    show_default=f"{CONLL07.draws} with --conll07, else {PUBLIC.draws}",
    help="Draws for each language and K.",
)
@click.option("--typings-by-k", is_flag=True, help="Run the typings at each K too; slow.")
@click.option("--skip-invalid", is_flag=True, help="Let parsers abstain on malformed sentences.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For draws and significance.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Languages to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(
    conll07: str | None,
    panels: str | None,
    languages: tuple[str, ...],
    sizes: tuple[int, ...],
    draws: int | None,
    typings_by_k: bool,
    skip_invalid: bool,
    seed: int,
    jobs: int,
    out: Path,
) -> None:
    if conll07 is not None and panels is None:
        data, found = CONLL07, conll07_panels(conll07)
    elif panels is not None and conll07 is None:
        data, found = PUBLIC, public_panels(panels)
    else:
        raise click.UsageError("Give either --conll07 DIR or --panels DIR.")
    wanted = [language for language in TREEBANKS if language in languages or not languages]
    for language in wanted:
        source = found[language].name if language in found else "missing, so skipped"
        click.echo(f"{language}: {source}", err=True)
    chosen = {language: found[language] for language in wanted if language in found}
    if not chosen:
        raise click.ClickException(f"the folder has only {', '.join(found)}.")

    most = max(len(panel.systems) for panel in chosen.values())
    possible = sorted({min(size, most) for size in sizes})
    has_folds = (folds.folder() / "folds.json").is_file()
    if not has_folds:
        click.echo("trained: skipped; run `make folds PANELS=DIR` to include it", err=True)
    protocol = Protocol(
        data.scorer, possible, draws or data.draws, seed, typings_by_k, skip_invalid, has_folds
    )
    runs = run_panels(partial(run_language, protocol=protocol), chosen, jobs)
    publish_all(data, protocol, runs, out)
    click.echo(f"Tables and plots are in {out}/", err=True)


if __name__ == "__main__":
    main()
