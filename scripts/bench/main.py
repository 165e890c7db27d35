"""Time `depagg merge` against reading the files, the release and crowd-kit: `make bench`."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click

from scripts.bench.cases import COMMANDS, CROWDKIT, FLOOR, RELEASE, cases
from scripts.bench.inputs import PROJECT, choose_panel, load, write_inputs
from scripts.bench.recut import BREAK_SHARE, TOKEN_SHARE
from scripts.bench.tables import Run, Usage, measurements_table, targets_table
from scripts.reporting import RESULTS, publish

SCRIPTS = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Rivals:
    crowdkit: str | None  # a Python that has it
    release: Path | None  # a checkout

    def can_run(self, command: str) -> bool:
        return bool({CROWDKIT: self.crowdkit, RELEASE: self.release}.get(command, True))


def measure(command: str, inputs: list[Path], rivals: Rivals) -> Usage:
    output = inputs[0].with_name("merged.conllu")
    if command == FLOOR:
        arguments = [sys.executable, SCRIPTS / "floor.py"]
    elif command == CROWDKIT:
        arguments = [rivals.crowdkit, SCRIPTS / "crowdkit_run.py", output]
    else:
        options = ["merge"] if command == RELEASE else command.split()
        arguments = [sys.executable, "-m", "depagg", *options, "--quiet", "-o", output]
    # `python -m` takes the package in its working folder before an installed one.
    folder = rivals.release if command == RELEASE else PROJECT
    meter = [sys.executable, SCRIPTS / "meter.py", *arguments, *inputs]
    finished = subprocess.run(meter, cwd=folder, capture_output=True, text=True, check=True)
    output.unlink(missing_ok=True)
    seconds, peak_bytes = map(float, finished.stdout.split())
    return Usage(seconds, peak_bytes / 1e6)


def run_case(
    name: str, inputs: list[Path], rivals: Rivals, repeats: int, failures: list[str]
) -> dict[Run, Usage]:
    """A command that fails is noted, since the rest of a long run is still worth having."""
    runs: dict[str, list[Usage]] = {each: [] for each in filter(rivals.can_run, COMMANDS[name])}
    # In rounds, so that a busy spell of the machine does not fall on one command only.
    for _ in range(repeats):
        for command in list(runs):
            try:
                usage = measure(command, inputs, rivals)
            except subprocess.CalledProcessError as error:
                click.echo(f"  {command} failed:\n{error.stderr}", err=True)
                failures.append(f"Failed: {command}, in the case `{name}`.")
                del runs[command]
            else:
                click.echo(
                    f"  {command}: {usage.seconds:.2f} s, {usage.megabytes:.0f} MB", err=True
                )
                runs[command].append(usage)
    return {(name, command): min(usages) for command, usages in runs.items()}


def method_notes(repeats: int, seed: int, rivals: Rivals) -> list[str]:
    return [
        f"Differing segmentation: the same files, each with its own {TOKEN_SHARE:.0%} of tokens "
        f"split or joined and {BREAK_SHARE:.0%} of sentences split or joined (seed {seed}).",
        f"Wall time of the whole process, start-up included; the fastest of {repeats}. Memory is "
        "that run's peak resident size, summed over workers on Linux. The floor only splits each "
        f"line on tabs. Python {platform.python_version()}, {os.cpu_count()} cores.",
        f"{CROWDKIT} builds no trees, and needs shared segmentation."
        if rivals.crowdkit
        else f"{CROWDKIT} was not run: --crowdkit names its Python.",
        *([] if rivals.release else ["The release was not run: --release names its checkout."]),
    ]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", default="", help="Holds conll2018/ko_kaist, or one panel.")
@click.option(
    "--words",
    type=click.IntRange(100),
    default=1_000_000,
    help="The headline size. Cases have from a hundredth of it to ten times as much.",
)
@click.option(
    "--case",
    "chosen",
    type=click.Choice(list(COMMANDS)),
    multiple=True,
    help="Run only this case; may be repeated.",
)
@click.option("--repeats", type=click.IntRange(1), default=3, help="Report the fastest of these.")
@click.option(
    "--release",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of an earlier depagg, to time the usual case against.",
)
@click.option("--crowdkit", metavar="PYTHON", help="An interpreter with conllu and crowd-kit.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For re-cutting and shuffling.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(
    panels: str,
    words: int,
    chosen: tuple[str, ...],
    repeats: int,
    release: Path | None,
    crowdkit: str | None,
    seed: int,
    out: Path,
) -> None:
    if crowdkit and not shutil.which(crowdkit):
        raise click.BadParameter(f"{crowdkit} is not a program.", param_hint="--crowdkit")
    if release and not (release / "depagg" / "__main__.py").exists():
        raise click.BadParameter(f"{release} is no checkout of depagg.", param_hint="--release")
    rivals = Rivals(crowdkit and os.path.abspath(shutil.which(crowdkit)), release)
    panel, every = choose_panel(panels), cases(words)
    click.echo(f"Reading the parses in {os.path.relpath(panel.gold.parent)}", err=True)
    material = load(panel)
    wanted = {name: case for name, case in every.items() if name in chosen or not chosen}
    notes = [material.describe(sorted({case.parsers for case in wanted.values()}))]
    notes += method_notes(repeats, seed, rivals)

    measured, failures = {}, []
    for name, case in wanted.items():
        click.echo(str(case), err=True)
        needed = material.disk_bytes(case.words, case.parsers)
        if needed > 0.9 * shutil.disk_usage(tempfile.gettempdir()).free:
            notes.append(f"Skipped: {case}, which needs {needed / 1e9:.1f} GB under TMPDIR.")
            continue
        with tempfile.TemporaryDirectory(prefix="depagg-bench-") as folder:
            inputs = write_inputs(material, Path(folder).resolve(), case, seed)
            measured |= run_case(name, inputs, rivals, repeats, failures)
    publish(measurements_table(measured, every, notes + failures), out)
    publish(targets_table(measured, every["shared"]), out)
    click.echo(f"Tables are in {out}/", err=True)
    if failures:
        raise click.ClickException("some commands failed; see above.")


if __name__ == "__main__":
    main()
