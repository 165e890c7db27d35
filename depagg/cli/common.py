"""What the commands share: grouped help, report options and progress bars."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, TypeVar

import click

from depagg.errors import DepaggError, printable
from depagg.options import Progress

Function = TypeVar("Function", bound=Callable[..., Any])

# depagg checks paths itself, for its own messages; the type is there for shell completion.
PATH = click.Path(allow_dash=True, readable=False)
# How the JSON, the page and the confidence table begin. Their lines can pass for CoNLL rows.
_OWN_OPENINGS = (b"{\n", b"<!DOCTYPE html>", b"sentence\tsent_id\t")
_ARGUMENTS = "depagg.arguments"


class _GroupedOption(click.Option):
    def __init__(self, *args: Any, group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group


class GroupedCommand(click.Command):
    """Lists options under the headings that `option` gave them, and keeps the words as typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups[getattr(parameter, "group", "Other options")].append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def option(group: str, *names: str, **settings: Any) -> Callable[[Function], Function]:
    return click.option(*names, cls=_GroupedOption, group=group, **settings)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


report_options = together(
    option(
        "Report",
        "--json",
        "json_path",
        type=PATH,
        metavar="PATH",
        help="Write the report as JSON; `-` prints it in place of the table.",
    ),
    option("Report", "-q", "--quiet", is_flag=True, help="No progress, summary or warnings."),
)


def refuse_overwriting_a_parse(path: str | None, flag: str, own_mark: bytes | None = None) -> None:
    """Refuse a report's path if it holds a parse, as after `--json parser*.conll`.

    A CoNLL file with `own_mark` in it is what this flag wrote before.
    """
    if path is not None and _is_parse(path, own_mark):
        hint = f"Give {flag} a path of its own, before the input files."
        raise DepaggError(f"{flag} would overwrite this CoNLL file", hint, path)


def _is_parse(path: str, own_mark: bytes | None = None) -> bool:
    if path == "-" or not os.path.isfile(path):
        return False
    from depagg.conll.dialects import recognise
    from depagg.io.inputs import read_chunks

    try:
        opening = next(read_chunks(path, "latin-1"), b"")
        if opening.startswith(_OWN_OPENINGS) or (own_mark and own_mark in opening):
            return False
        recognise(opening, path)
    except DepaggError:
        return False
    return True


def _refuse_first_of_wildcard(outputs: Sequence[str | None], inputs: Sequence[str]) -> None:
    """Refuse `-o *.conllu`, which makes the first parse the output."""
    from depagg.io.lookalikes import opens_wildcard
    from depagg.io.overwriting import like_an_input

    arguments = click.get_current_context().meta.get(_ARGUMENTS, [])
    for at, path in enumerate(arguments):
        if path in outputs:
            following = list(takewhile(inputs.__contains__, arguments[at + 1 :]))
            if opens_wildcard(path, following) and _is_parse(path, b"Doubt="):
                flag = arguments[at - 1]
                hint = (
                    f"After a wildcard, {flag} takes the first file: give it a path of its own. "
                    f"If this is an earlier output, put {flag} after the inputs."
                )
                raise like_an_input(path, hint)


def _json_bytes(report: Mapping[str, Any]) -> bytes:
    return json.dumps(report, indent=2, allow_nan=False).encode() + b"\n"


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"warning: {printable(warning)}", err=True)


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Progress | None]:
    """A callback that draws a bar for each long stage; None when nobody would see it."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would rule out forking, the quick start of workers.
    bars: dict[str, Any] = {}

    def show(stage: str, done: int, total: int | None) -> None:
        if stage not in bars or done < bars[stage].n:
            for bar in bars.values():
                bar.close()
            bars.clear()
            bars[stage] = tqdm(desc=stage, total=total, unit="", delay=1, leave=False)
        bars[stage].update(done - bars[stage].n)

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()


def _is_inside(path: str, folder: str | None) -> bool:
    return folder is not None and os.path.abspath(path).startswith(os.path.abspath(folder) + os.sep)


def run_and_report(
    work: Callable[[Progress | None], Any],
    show: Callable[[Any, Mapping[str, Any]], None],
    *,
    json_path: str | None,
    quiet: bool,
    outputs: Sequence[str | None] = (),
    inputs: Iterable[object] = (),
) -> None:
    """Do a command's work, then give its warnings, its JSON and its table.

    A command with `outputs` has its data there, so its table is a summary and goes to stderr.
    """
    from depagg.corpus.names import split_name
    from depagg.io.outputs import holding_back, writing
    from depagg.io.overwriting import refuse_shard_clashes
    from depagg.io.paths import refuse_clashes
    from depagg.report.terminal import console

    refuse_overwriting_a_parse(json_path, "--json")
    paths = [split_name(path)[1] for path in inputs if isinstance(path, str)]
    refuse_clashes([*outputs, json_path], paths)
    refuse_shard_clashes([path for path in (*outputs, json_path) if path], paths)
    _refuse_first_of_wildcard(outputs, paths)
    with holding_back(), writing() as open_output, progress_bars(quiet) as progress:
        # Opened first, to refuse a wrong path at once, unless the work has yet to make its folder.
        early = json_path and not any(_is_inside(json_path, folder) for folder in outputs)
        json_file = open_output(json_path) if json_path and early else None
        report = work(progress).to_dict()
        if json_path:
            (json_file or open_output(json_path)).write(_json_bytes(report))
    if not quiet:
        _warn(report["warnings"])
    if json_path != "-" and not (quiet and outputs):
        show(console(stderr=bool(outputs)), report)
