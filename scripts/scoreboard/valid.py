"""The validator's faults before and after `merge --valid`, and what that costs.

`make valid PANELS=DIR LATER=DIR`. Each panel's three best parsers are merged. LATER has a newer
release of some conll2018 golds, each named after its panel, which is scored against instead.
"""

import io
import re
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
from udtools.validator import Validator

import depagg
from depagg.conll.dialects import Dialect
from depagg.conll.inputs import read_text
from depagg.conll.read import Piece, read_piece
from depagg.ud.rules import CodedWords, find_faults
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Cell, ResultTable, publish
from scripts.scoreboard.subsets import TOP3, Row, read_reference
from scripts.side_by_side import run_panels
from scripts.training.folds import SEALED, language, out_of_fold

# The rules have grown since any of the golds was released, so few have no fault at all.
VALID_GOLD = 4  # faults in 1,000 words
_ERROR = re.compile(r"\[L\d (?!WARNING)\w+ \S+\]")


@dataclass(frozen=True)
class Run:
    words: int
    gold_faults: float  # in 1,000 words
    faults_before: int
    faults_after: int
    arcs: int
    tags: int
    las: float  # the change
    upos: float


def validator_faults(text: str) -> int:
    report = io.StringIO()
    validator = Validator(lang="ud", level=3, output=report)
    validator.incfg["max_err"] = 0
    validator.validate_end(validator.validate_file_handle(io.StringIO(text)))
    return len(_ERROR.findall(report.getvalue()))


def faults_per_thousand(gold: Path) -> float:
    parse = read_piece(Piece(gold.name, Dialect(skip_invalid=True), read_text(gold).encode()))
    return 1000 * len(find_faults(CodedWords.of(parse))) / parse.n_words


def best_three(
    name: str, panel: PanelFiles, reference: Mapping[tuple[str, str], Row]
) -> list[Path]:
    if row := reference.get((name, TOP3)):
        return [path for path in panel.systems if path.stem in row["systems"].split(",")]
    scores = depagg.evaluate(panel.gold, panel.systems, skip_invalid=True).systems
    las = {path: score.las for path, score in zip(panel.systems, scores, strict=True)}
    return sorted(las, key=las.__getitem__)[-3:]


def measure(name: str, panel: PanelFiles, reference: Mapping[tuple[str, str], Row]) -> Run | None:
    """None if the panel is not UD."""
    systems = best_three(name, panel, reference)
    with out_of_fold(name):
        plain = depagg.merge(systems, skip_invalid=True, to="conllu")
        if plain.invalid_sentences is None:
            return None
        valid = depagg.merge(systems, skip_invalid=True, valid=True)
    texts = [io.StringIO(each.text) for each in (plain, valid)]
    before, after = depagg.evaluate(panel.gold, texts, skip_invalid=True).systems
    return Run(
        plain.n_words,
        faults_per_thousand(panel.gold),
        # The validator stops with a traceback at some words without a tag.
        validator_faults(re.sub(r"(?m)^(\d+\t[^\t]*\t[^\t]*\t)_\t", r"\1NONE\t", plain.text)),
        validator_faults(valid.text),
        valid.mended_arcs,
        valid.mended_tags,
        after.las - before.las,
        (after.upos or 0) - (before.upos or 0),
    )


def table(runs: Mapping[str, Run]) -> ResultTable:
    rows: list[list[Cell]] = []
    for is_valid, title in (True, "valid golds"), (False, "other golds"):
        own = {
            name: run for name, run in runs.items() if (run.gold_faults < VALID_GOLD) == is_valid
        }
        sealed = {name: run for name, run in own.items() if language(name) in SEALED}
        rows += [[name, *vars(run).values()] for name, run in own.items()]
        for label, group in (title, own), (f"{title}, sealed", sealed):
            if columns := list(zip(*(vars(run).values() for run in group.values()), strict=True)):
                rows.append([f"mean of {label}", *map(statistics.fmean, columns)])
    header = ["panel", "words", "gold's faults", "faults before", "faults after"]
    header += ["arcs changed", "tags changed", "change in LAS", "change in UPOS"]
    notes = [
        "Faults before and after are the errors of `udvalidate --level 3`. The gold's are broken "
        f"universal rules in 1,000 words; with fewer than {VALID_GOLD} it counts as valid."
    ]
    return ResultTable("valid", "merge --valid on the three best parsers", header, rows, notes)


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--later", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--only", metavar="TEXT", default="", help="Only panels with this in their path.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, later: Path, only: str, jobs: int, out: Path) -> None:
    golds = {f"conll2018/{path.name.partition('.')[0]}": path for path in later.glob("*.conllu*")}
    found = {
        panel.name: replace(panel, gold=golds.get(panel.name, panel.gold))
        for panel in find_panels(panels)
        if only in panel.name
    }
    if not found:
        raise click.ClickException(f"no panel is in {panels}")
    runs = run_panels(partial(measure, reference=read_reference(panels)), found, jobs)
    publish(table({name: run for name, run in runs.items() if run}), out)


if __name__ == "__main__":
    main()
