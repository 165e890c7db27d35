"""Train the shipped weights and those for measuring (`make train`), or only those (`make folds`).

1. A few cases of each panel, aligned by the plain vote, train the raters and the networks that
   choose tokens, sentence breaks, lemmas and FEATS.
2. All the cases are made with those, as a merge would make them, and they are trained again.
3. The networks that score arcs are trained.
4. Merges of unseen panels train the networks that say which parser is best.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from depagg.merging.networks import SHIPPED, Weights
from scripts.panels import PanelFiles, find_panels
from scripts.side_by_side import run_panels
from scripts.training import folds
from scripts.training.cases import Case
from scripts.training.learning import learn_alignment, learn_arcs
from scripts.training.outlooks import learn_outlook, outcomes_of
from scripts.training.reading import cases_of, first_cases_of
from scripts.training.stamp import stamp_of
from scripts.training.tasks import untrained

ALL = "all"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", required=True, help="Folders with gold.* and systems/*.")
@click.option(
    "--spacy",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="spaCy's parses of panels' texts, each named after its panel, as in en_ewt-sm.conllu.",
)
@click.option("--folds", "only_folds", is_flag=True, help="Leave the shipped weights as they are.")
@click.option("--seed", type=int, default=0)
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to read at once.")
def main(panels: str, spacy: Path | None, only_folds: bool, seed: int, jobs: int) -> None:
    found = {panel.name: panel for panel in find_panels(panels)}
    if not panels or not found:
        raise click.ClickException(
            "no panel found. Give PANELS=DIR, where DIR holds folders with gold.* and systems/*."
        )

    def read(work: Callable[..., list[Case]], **options: object) -> list[Case]:
        by_panel = run_panels(partial(work, seed=seed, **options), found, jobs)
        return [case for cases in by_panel.values() for case in cases]

    first = learn_alignment(read(first_cases_of, weights=untrained()), {ALL: set()}, seed)[ALL]
    fold_of = folds.assign_folds(list(found))
    models = learn(read(cases_of, weights=first, spacy=spacy), fold_of, seed)
    write(models, fold_of, list(found.values()), only_folds)


def held_out_by(fold_of: Mapping[str, int]) -> dict[str, set[str]]:
    """Return the panels that each set of weights leaves out. One fold alone cannot be left out."""
    numbers = sorted(set(fold_of.values()))
    by_fold = {str(n): {x for x in fold_of if fold_of[x] == n} for n in numbers if numbers[1:]}
    return {ALL: set()} | by_fold


def learn(cases: Sequence[Case], fold_of: Mapping[str, int], seed: int) -> dict[str, Weights]:
    """Train one set of weights on all the cases, and one without each fold."""
    held_out = held_out_by(fold_of)
    models = learn_arcs(cases, learn_alignment(cases, held_out, seed), held_out, seed)
    return learn_outlook(outcomes_of(cases, models, held_out), models, held_out, seed)


def write(
    models: Mapping[str, Weights],
    fold_of: Mapping[str, int],
    panels: Sequence[PanelFiles],
    only_folds: bool,
) -> None:
    held_out = held_out_by(fold_of)
    if only_folds and len(held_out) == 1:
        raise click.ClickException("folds need panels of at least two languages and sources.")
    for name, weights in models.items():
        path = SHIPPED if name == ALL else folds.folder() / f"{name}.json"
        if name != ALL or not only_folds:
            stamp = stamp_of(panel for panel in panels if panel.name not in held_out[name])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(replace(weights, stamp=stamp).to_json())
            click.echo(f"Wrote {path}", err=True)
    if len(held_out) > 1:
        folds.write_index(fold_of)


if __name__ == "__main__":
    main()
