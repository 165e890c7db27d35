"""Time `depagg merge` against reading the files, and against crowd-kit: `make bench`."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import click

from scripts.bench.inputs import choose_panel, load, write_inputs
from scripts.bench.recut import BREAK_SHARE, TOKEN_SHARE
from scripts.bench.tables import (
    CROWDKIT,
    DIFFERING,
    FLOOR,
    ONE_JOB,
    SHARED,
    TWO_JOBS,
    VOTE,
    Case,
    Usage,
    measurements_table,
    targets_table,
)
from scripts.reporting import RESULTS, publish

SCRIPTS = Path(__file__).parent
# crowd-kit builds a dense table of words by labels, which takes gigabytes at this size already.
CROWDKIT_WORDS = 200_000


def commands(inputs: list[Path], output: Path, crowdkit: str | None) -> dict[str, list[str | Path]]:
    merges = {
        name: [sys.executable, "-m", "depagg", *name.split(), "--quiet", "-o", output, *inputs]
        for name in (ONE_JOB, TWO_JOBS, VOTE)
    }
    theirs = {CROWDKIT: [crowdkit, SCRIPTS / "crowdkit_run.py", output, *inputs]}
    floor = {FLOOR: [sys.executable, SCRIPTS / "floor.py", *inputs]}
    return floor | merges | (theirs if crowdkit else {})


def measure(command: list[str | Path]) -> Usage:
    meter = [sys.executable, SCRIPTS / "meter.py", *command]
    finished = subprocess.run(meter, capture_output=True, text=True, check=True)
    seconds, peak_bytes = map(float, finished.stdout.split())
    return Usage(seconds, peak_bytes / 1e6)


def run_case(
    case: Case, inputs: list[Path], crowdkit: str | None, repeats: int, failures: list[str]
) -> dict[str, Usage]:
    """A command that fails is noted, since the rest of a long run is still worth having."""
    output = inputs[0].with_name("merged.conllu")
    remaining = commands(inputs, output, crowdkit)
    runs: dict[str, list[Usage]] = {}
    # In rounds, so that a busy spell of the machine does not fall on one command only.
    for _ in range(repeats):
        for name, command in list(remaining.items()):
            try:
                usage = measure(command)
            except subprocess.CalledProcessError as error:
                click.echo(f"  {name} failed:\n{error.stderr}", err=True)
                failures.append(f"Failed: {name}, at {case}.")
                del remaining[name]
            else:
                click.echo(f"  {name}: {usage.seconds:.2f} s, {usage.megabytes:.0f} MB", err=True)
                runs.setdefault(name, []).append(usage)
            output.unlink(missing_ok=True)
    return {name: min(runs[name]) for name in remaining}


def method_notes(repeats: int, seed: int, crowdkit: str | None, crowdkit_words: int) -> list[str]:
    return [
        f"Differing segmentation: the same files, each with its own {TOKEN_SHARE:.0%} of tokens "
        f"split or joined and {BREAK_SHARE:.0%} of sentences split or joined (seed {seed}).",
        f"Wall time of the whole process, start-up included; the fastest of {repeats}. Memory is "
        "that run's peak resident size, summed over workers on Linux. The floor only splits each "
        f"line on tabs. Python {platform.python_version()}, {os.cpu_count()} cores.",
        f"{CROWDKIT} builds no trees and needs shared segmentation. It is run up to "
        f"{crowdkit_words:,} words, since it holds a table of all words by all labels in memory."
        if crowdkit
        else f"{CROWDKIT} was not run: --crowdkit names its Python.",
    ]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", default="", help="Holds conll2018/ko_kaist, or one panel.")
@click.option(
    "--words",
    "sizes",
    type=click.IntRange(1),
    multiple=True,
    default=(100_000, 1_000_000, 10_000_000),
    help="A size to run; may be repeated, like the next two.",
)
@click.option("--parsers", "counts", type=click.IntRange(2), multiple=True, default=(5, 25))
@click.option(
    "--segmentation",
    "segmentations",
    type=click.Choice([SHARED, DIFFERING]),
    multiple=True,
    default=(SHARED, DIFFERING),
)
@click.option("--repeats", type=click.IntRange(1), default=1, help="Report the fastest of these.")
@click.option("--crowdkit", metavar="PYTHON", help="An interpreter with conllu and crowd-kit.")
@click.option(
    "--crowdkit-words", type=click.IntRange(0), default=CROWDKIT_WORDS, help="Its largest size."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the differing segmentation.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(
    panels: str,
    sizes: tuple[int, ...],
    counts: tuple[int, ...],
    segmentations: tuple[str, ...],
    repeats: int,
    crowdkit: str | None,
    crowdkit_words: int,
    seed: int,
    out: Path,
) -> None:
    if crowdkit and not shutil.which(crowdkit):
        raise click.BadParameter(f"{crowdkit} is not a program.", param_hint="--crowdkit")
    panel = choose_panel(panels)
    click.echo(f"Reading the parses in {os.path.relpath(panel.gold.parent)}", err=True)
    material = load(panel)
    notes = [material.describe(counts), *method_notes(repeats, seed, crowdkit, crowdkit_words)]

    measured, failures = {}, []
    for case in map(Case._make, dict.fromkeys(product(sorted(sizes), counts, segmentations))):
        click.echo(str(case), err=True)
        needed = material.disk_bytes(case.words, case.parsers)
        if needed > 0.9 * shutil.disk_usage(tempfile.gettempdir()).free:
            notes.append(f"Skipped: {case}, which needs {needed / 1e9:.1f} GB under TMPDIR.")
            continue
        differing = case.segmentation == DIFFERING
        rival = crowdkit if case.words <= crowdkit_words and not differing else None
        with tempfile.TemporaryDirectory(prefix="depagg-bench-") as folder:
            inputs = write_inputs(material, Path(folder), case.words, case.parsers, differing, seed)
            measured[case] = run_case(case, inputs, rival, repeats, failures)
    publish(measurements_table(measured, notes + failures), out)
    publish(targets_table(measured), out)
    click.echo(f"Tables are in {out}/", err=True)
    if failures:
        raise click.ClickException("some commands failed; see above.")


if __name__ == "__main__":
    main()
