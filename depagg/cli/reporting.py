"""Run a command's work: guard its paths, draw its progress, and give its report."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from depagg.errors import DepaggError
from depagg.options import Progress
from depagg.report.parts import Note, Part, Report

if TYPE_CHECKING:
    from depagg.api.base import Result


@dataclass(frozen=True)
class Reporter:
    """What a command's flags say of its report, and the files that its options name."""

    json_path: str | None
    quiet: bool
    markup: str | None  # of --table
    read: Sequence[str]
    written: Sequence[str]

    def run(
        self,
        work: Callable[[Progress | None], "Result"],
        summary: Callable[[Report], Iterable[Part]],
        inputs: Sequence[str],
        outputs: Sequence[str] = (),
    ) -> Report:
        """Do the work, give its warnings, its JSON and its tables, and return the report.

        A command with `outputs` has its data there, so its tables are a summary and go to stderr.
        """
        from depagg.conll.outputs import holding_back, with_copies, writing
        from depagg.report.terminal import console, show

        json_path, quiet = self.json_path, self.quiet
        is_summary = bool(outputs) or "-" in self.written
        outputs = [*outputs, *self.written]
        if self.markup and json_path == "-":
            raise DepaggError("--table and --json - would both go to stdout", "Give --json a path.")
        _refuse_harmful_paths([*inputs, *self.read], outputs, json_path)
        logging.getLogger("depagg").disabled = quiet  # It says on stderr how long a run will take.
        with holding_back() as copies, writing() as open_output, _progress_bars(quiet) as progress:
            # Opened first, to refuse a wrong path at once, unless the work is to make its folder.
            json_file = None
            if json_path and not any(_is_inside(json_path, folder) for folder in outputs):
                json_file = open_output(json_path)
            report = work(progress).to_dict()
            report["warnings"] = with_copies(report["warnings"], copies)
            if json_path:
                text = json.dumps(report, indent=2, allow_nan=False) + "\n"
                (json_file or open_output(json_path)).write(text.encode())
        if not quiet:
            warnings = with_copies(report["warnings"], copies)  # The JSON's own copy is made last.
            show(console(stderr=True), (Note(f"warning: {each}") for each in warnings))
        if json_path != "-" and not (quiet and is_summary):
            show(console(stderr=is_summary), summary(report), self.markup)
        return report


def _is_inside(path: str, folder: str) -> bool:
    return os.path.abspath(path).startswith(os.path.abspath(folder) + os.sep)


@contextmanager
def _progress_bars(quiet: bool) -> Iterator[Progress | None]:
    """A callback that draws a bar for each long stage; None when nobody would see it."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would rule out forking, the quick start of workers.
    bar: Any = None

    def advance(stage: str, done: int, total: int | None) -> None:
        nonlocal bar
        if bar is not None and (stage != bar.desc or done < bar.n):
            bar.close()
            bar = None
        if bar is None:
            bar = tqdm(desc=stage, total=total, unit="", delay=1, leave=False)
        bar.update(done - bar.n)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def _refuse_harmful_paths(
    inputs: Sequence[str], outputs: Sequence[str], json_path: str | None
) -> None:
    """Refuse an output that would overwrite an input or another output."""
    from depagg.conll.overwriting import refuse_clashes
    from depagg.corpus.folders import refuse_shard_clashes
    from depagg.corpus.inputs import split_name

    paths = [split_name(each)[1] for each in inputs]
    refuse_clashes([*outputs, json_path], paths)
    refuse_shard_clashes([path for path in (*outputs, json_path) if path], paths)
