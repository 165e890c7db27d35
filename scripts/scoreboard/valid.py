"""The validator's faults in a merge and in its cleanest input, and what mending them costs.

`make valid PANELS=DIR LATER=DIR`. Each UD panel's subsets of up to five parsers are merged. LATER
has a newer release of some conll2018 golds, each named after its panel, which is scored against
instead.
"""

import io
import re
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache, partial
from pathlib import Path
from unittest import mock

import click
from udtools.validator import Validator

import depagg
from depagg.conll.write import to_bytes
from depagg.corpus import job
from depagg.merging.valid import RuleTally
from depagg.ud.rules import CodedWords, find_faults
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Cell, ResultTable, publish
from scripts.scoreboard.subsets import ALL, SPREAD5, TOP3, Row, read_reference, subsets_of
from scripts.scoreboard.truth import read_whole
from scripts.side_by_side import run_panels
from scripts.training.folds import SEALED, language, out_of_fold

# The rules have grown since any of the golds was released, so few have no fault at all.
VALID_GOLD = 4  # faults in 1,000 words
MOST_PARSERS = 5
_SUBSETS = (ALL, TOP3, SPREAD5)
_ERROR = re.compile(r"\[L(\d) (?!WARNING)\w+ \S+\]")


@dataclass(frozen=True)
class Run:
    """One subset's row. The changes are in points."""

    gold_faults: float  # in 1,000 words
    cleanest_input: int  # faults of level 3
    merge: int
    las: float  # from choosing tags and arcs apart to the default
    upos: float
    valid: int  # faults of levels 1 to 3 under --valid
    valid_level_4: int  # more than the default has
    valid_las: float  # from the default to --valid
    valid_upos: float


def validator_faults(text: str, lang: str, level: int) -> Counter[int]:
    """Count the errors of each level up to this one."""
    report = io.StringIO()
    validator = Validator(lang=lang, level=level, output=report)
    validator.incfg["max_err"] = 0
    # The validator stops with a traceback at a missing tag or label, and at a foreign root.
    tagged = re.sub(r"(?m)^(\d+\t[^\t]*\t[^\t]*\t)_\t", r"\1NONE\t", text)
    tagged = re.sub(r"(?m)^(\d+(?:\t[^\t]*){6}\t)_\t", r"\1none\t", tagged)
    tagged = tagged.replace("\t0\tflat:foreign\t", "\t0\tflat\t")
    validator.validate_end(validator.validate_file_handle(io.StringIO(tagged)))
    return Counter(map(int, _ERROR.findall(report.getvalue())))


def merges(systems: Sequence[Path]) -> list[str] | None:
    """Return the merge without mending, by default, and with --valid. None if it is not UD."""
    merge = partial(depagg.merge, systems, skip_invalid=True, to="conllu", jobs=1)
    default = merge()
    if default.invalid_sentences is None:
        return None
    with mock.patch.object(job, "mended", lambda merged, table, *_: (merged, table, RuleTally())):
        unmended = merge()
    return [unmended.text, default.text, merge(valid=True).text]


def measure(
    name: str, panel: PanelFiles, reference: Mapping[tuple[str, str], Row]
) -> dict[str, Run]:
    """Return the run of each subset that is UD."""
    lang, runs = language(name), {}

    @cache
    def faults_of_input(path: Path) -> int:
        text = to_bytes(read_whole(path, skip_invalid=True)).decode()
        return validator_faults(text, lang, 3)[3]

    with out_of_fold(name):
        gold = read_whole(panel.gold, skip_invalid=True)
        gold_faults = 1000 * len(find_faults(CodedWords.of(gold))) / gold.n_words
        scores = depagg.evaluate(panel.gold, panel.systems, skip_invalid=True).systems
        las = {path: score.las for path, score in zip(panel.systems, scores, strict=True)}
        for subset in subsets_of(name, las, reference, seed=0):
            is_wanted = subset.kind in _SUBSETS and len(subset.systems) <= MOST_PARSERS
            if not is_wanted or not (texts := merges(subset.systems)):
                continue
            files = [io.StringIO(text) for text in texts]
            apart, default, valid = depagg.evaluate(panel.gold, files, skip_invalid=True).systems
            by_default, when_valid = (validator_faults(text, lang, 4) for text in texts[1:])
            runs[subset.kind] = Run(
                gold_faults,
                cleanest_input=min(map(faults_of_input, subset.systems)),
                merge=by_default[3],
                las=default.las - apart.las,
                upos=(default.upos or 0) - (apart.upos or 0),
                valid=when_valid[1] + when_valid[2] + when_valid[3],
                valid_level_4=when_valid[4] - by_default[4],
                valid_las=valid.las - default.las,
                valid_upos=(valid.upos or 0) - (default.upos or 0),
            )
    return runs


def table(runs: Mapping[tuple[str, str], Run]) -> ResultTable:
    """`runs` are by panel and subset."""
    valid = {key: run for key, run in runs.items() if run.gold_faults < VALID_GOLD}
    other = {key: run for key, run in runs.items() if key not in valid}
    sealed = {key: run for key, run in runs.items() if language(key[0]) in SEALED}
    rows: list[list[Cell]] = [[*key, *astuple(run)] for key, run in (valid | other).items()]
    groups = {"valid golds": valid, "other golds": other, "sealed": sealed, "all": runs}
    for title, group in groups.items():
        if columns := list(zip(*map(astuple, group.values()), strict=True)):
            rows.append([f"mean of {title}", "", *map(statistics.fmean, columns)])
    header = ["panel", "subset", "gold's faults", "cleanest input's faults", "merge's faults"]
    header += [
        "change in LAS",
        "change in UPOS",
        "with --valid: faults",
        "with --valid: more of level 4",
    ]
    header += ["with --valid: change in LAS", "with --valid: change in UPOS"]
    n_clean = sum(run.merge <= run.cleanest_input for run in runs.values())
    notes = [
        f"The merge has no more faults than its cleanest input in {n_clean} of {len(runs)} runs.",
        "Faults are the errors of level 3 that `udvalidate` finds with the panel's language; under "
        "--valid, those of levels 1 and 2 count too. The gold's are broken universal rules in "
        f"1,000 words; with fewer than {VALID_GOLD} it counts as valid.",
        "The merge's changes are from choosing tags and arcs apart, and those of --valid from the "
        "merge.",
    ]
    return ResultTable("valid", "Faults in merges of up to five parsers", header, rows, notes)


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
    publish(table({(name, kind): run for name in runs for kind, run in runs[name].items()}), out)


if __name__ == "__main__":
    main()
