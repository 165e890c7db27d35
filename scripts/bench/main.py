"""Time `depagg merge` against only reading the files, and against a release: `make bench`."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import click

from scripts.bench.cases import (
    COLD,
    COMMANDS,
    FLOOR,
    FLOORS,
    FORWARD,
    RELEASE,
    SHARED,
    USUAL,
    Case,
    cases,
)
from scripts.bench.inputs import (
    PROJECT,
    Material,
    choose_panel,
    load,
    write_checked,
    write_inputs,
    write_treebank,
)
from scripts.bench.recut import BREAK_SHARE, TOKEN_SHARE
from scripts.reporting import RESULTS, Cell, ResultTable, publish

SCRIPTS = Path(__file__).resolve().parent
DEPAGG = (sys.executable, "-m", "depagg")


class Usage(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    """What every run shares."""

    material: Material
    release: Path | None  # a checkout
    folder: Path  # temporary
    checked_words: int
    by_cpu: bool

    def measure(self, command: str, inputs: list[Path], words: int) -> Usage:
        """Run a command on inputs of so many words. Making its other files is not timed."""
        output = self.folder / "merged.conllu"
        if command == FLOOR:
            arguments = [sys.executable, SCRIPTS / "floor.py"]
        elif command == FORWARD:
            arguments = [sys.executable, "-m", "scripts.bench.forward"]
        else:
            if command == COLD:
                shutil.rmtree(self.folder / "cache", ignore_errors=True)
            options = command.partition(",")[0].split()
            files = [self._file(word, words) if word.isupper() else word for word in options]
            arguments = [*DEPAGG, *files, "--quiet", "-o", output]
        # `python -m` takes the package in its working folder before an installed one.
        home = self.release if command == RELEASE else PROJECT
        printed = self._run([sys.executable, SCRIPTS / "meter.py", *arguments, *inputs], home)
        output.unlink(missing_ok=True)
        wall, cpu, peak_bytes = map(float, printed.split())
        return Usage(cpu if self.by_cpu else wall, peak_bytes / 1e6)

    def warm_up(self, commands: Iterable[str]) -> None:
        """Fill the cache of bytecode, so that no timed run compiles a module."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            inputs = write_inputs(self.material, Path(folder), Case(200, 3, SHARED), 0)
            for command in commands:
                with suppress(subprocess.CalledProcessError):  # The timed run reports it.
                    self.measure(command, inputs, 200)

    def _file(self, name: str, words: int) -> Path:
        """Return the file that a word in capitals stands for, made when it is first needed."""
        path = self.folder / name.lower()
        if path.exists():
            return path
        if name == "CHECKED":
            return write_checked(self.material, path, self.checked_words)
        if name == "TREEBANK":
            return write_treebank(self.material, path, words)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            case = Case(self.checked_words, 5, SHARED)
            inputs = write_inputs(self.material, Path(folder), case, 0)
            checked = self._file("CHECKED", words)
            self._run([*DEPAGG, "fit", *inputs, "--corrections", checked, "-o", path], PROJECT)
        return path

    def _run(self, arguments: Sequence[Any], home: Path | None) -> str:
        cache = {"DEPAGG_CACHE": str(self.folder / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
        if self.release:  # Its checkout may be read-only, and would then be compiled in every run.
            cache["PYTHONPYCACHEPREFIX"] = str(self.folder / "bytecode")
        return subprocess.run(
            arguments, cwd=home, env=os.environ | cache, capture_output=True, text=True, check=True
        ).stdout


def run_case(
    bench: Bench,
    commands: list[str],
    inputs: list[Path],
    words: int,
    repeats: int,
) -> dict[str, Usage]:
    """Return each command's fastest run. One that fails is reported and left out."""
    runs: dict[str, list[Usage]] = {command: [] for command in commands}
    # In rounds, so that a busy spell of the machine does not fall on one command only.
    for _ in range(repeats):
        for command in list(runs):
            try:
                usage = bench.measure(command, inputs, words)
            except subprocess.CalledProcessError as error:
                click.echo(f"  {command} failed:\n{error.stderr}", err=True)
                del runs[command]
            else:
                click.echo(
                    f"  {command}: {usage.seconds:.2f} s, {usage.megabytes:.0f} MB", err=True
                )
                runs[command].append(usage)
    return {command: min(usages) for command, usages in runs.items()}


def rows_of(case: Case, usages: dict[str, Usage]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for command, usage in usages.items():
        floors = [usages.get(each) for each in FLOORS.get(command, [FLOOR])]
        ratio = usage.seconds / sum(floor.seconds for floor in floors) if all(floors) else None
        rows.append([*case, command, usage.seconds, ratio, round(usage.megabytes)])
    return rows


def method_notes(repeats: int, seed: int, release: Path | None, by_cpu: bool) -> list[str]:
    return [
        f"Differing segmentation: the same files, each with its own {TOKEN_SHARE:.0%} of tokens "
        f"split or joined and {BREAK_SHARE:.0%} of sentences split or joined (seed {seed}).",
        "CHECKED is the gold of the checked case's text, LEARNT a model fitted with it, and "
        "TREEBANK the gold, repeated to the case's size with every fourth word respelt.",
        f"{'CPU' if by_cpu else 'Wall'} time of the whole process, start-up included; "
        f"the fastest of {repeats}. Memory is "
        "that run's peak resident size, summed over workers on Linux. The floor only splits each "
        "line on tabs; that of --builtin is the plain merge, and when cold the forward pass too. "
        f"Python {platform.python_version()}, {os.cpu_count()} cores.",
        *([] if release else ["The release was not run: --release names its checkout."]),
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
    help="Run only this case; may be repeated. `builtin` needs the encoder extra.",
)
@click.option("--cpu", is_flag=True, help="Report CPU time, which a busy machine changes less.")
@click.option("--repeats", type=click.IntRange(1), default=3, help="Report the fastest of these.")
@click.option(
    "--release",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of an earlier depagg, to time the usual case against.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For re-cutting and shuffling.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(
    panels: str,
    words: int,
    chosen: tuple[str, ...],
    cpu: bool,
    repeats: int,
    release: Path | None,
    seed: int,
    out: Path,
) -> None:
    if release and not (release / "depagg" / "__main__.py").exists():
        raise click.BadParameter(f"{release} is no checkout of depagg.", param_hint="--release")
    commands = {
        name: [command for command in listed if release or command != RELEASE]
        for name, listed in COMMANDS.items()
        if name in chosen or (not chosen and (name != "builtin" or find_spec("torch")))
    }
    panel, every = choose_panel(panels), cases(words)
    click.echo(f"Reading the parses in {os.path.relpath(panel.gold.parent)}", err=True)
    material = load(panel)
    wanted = {name: case for name, case in every.items() if commands.get(name)}
    notes = [material.describe(sorted({case.parsers for case in wanted.values()}))]
    notes += method_notes(repeats, seed, release, cpu)

    rows: list[list[Cell]] = []
    failures = []
    with tempfile.TemporaryDirectory(prefix="depagg-bench-") as root:
        bench = Bench(material, release, Path(root).resolve(), every["checked"].words, cpu)
        bench.warm_up([USUAL, *[RELEASE] * (RELEASE in commands.get("usual", ()))])
        for name, case in wanted.items():
            click.echo(str(case), err=True)
            size = material.disk_bytes(case.words, case.parsers)
            if size > 0.9 * shutil.disk_usage(root).free:
                notes.append(f"Skipped: {case}, which needs {size / 1e9:.1f} GB under TMPDIR.")
                continue
            with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
                inputs = write_inputs(material, Path(folder), case, seed)
                usages = run_case(bench, commands[name], inputs, case.words, repeats)
            rows += rows_of(case, usages)
            failed = [command for command in commands[name] if command not in usages]
            failures += [f"Failed: {command}, in the case `{name}`." for command in failed]
    header = [*Case._fields, "command", "seconds", "× floor", "peak MB"]
    publish(ResultTable("bench", "Time and memory", header, rows, notes + failures), out)
    click.echo(f"The table is in {out}/", err=True)
    if failures:
        raise click.ClickException("some commands failed; see above.")


if __name__ == "__main__":
    main()
