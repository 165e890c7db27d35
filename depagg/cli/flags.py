"""Flags made from the declared options, and a command that lists them under headings."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from depagg.cli.reporting import Reporter
from depagg.options import (
    HEADINGS,
    OTHER,
    OUTPUT,
    REPORT,
    Option,
    files_read,
    files_written,
    flag_of,
    negated,
    options_of,
)

# depagg checks paths itself, for its own messages; the type is there for shell completion.
PATH = click.Path(allow_dash=True, readable=False)


class Flag(click.Option):
    """An option that the help lists under a heading."""

    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


class Command(click.Command):
    """A command with a flag for each option of `keywords`, and with --json and --quiet.

    Its function is given only those options that were typed, and a `reporter` for the report.
    """

    def __init__(self, *args: Any, keywords: type[Any], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.keywords = keywords
        self.declared = {name: each for name, each in options_of(keywords).items() if each.heading}
        self.params += [_flag_for(name, each) for name, each in self.declared.items()]
        self.params += _report_flags()

    def invoke(self, ctx: click.Context) -> Any:
        for name in self.declared:
            if ctx.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
                del ctx.params[name]
        typed = ctx.params
        typed["reporter"] = Reporter(
            json_path=typed.pop("json_path"),
            quiet=typed.pop("quiet"),
            markup=typed.pop("markup", None),
            read=files_read(self.keywords, typed),
            written=files_written(self.keywords, typed),
        )
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {each: [] for each in HEADINGS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups[getattr(parameter, "heading", OTHER)].append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def flag(heading: str, *names: str, **settings: Any) -> Callable[[Any], Any]:
    """A flag that only the command line has."""
    return click.option(*names, cls=Flag, heading=heading, **settings)


def output_flag(help: str) -> Callable[[Any], Any]:
    return flag(OUTPUT, "-o", "--output", type=PATH, default="-", help=help)


def _flag_for(name: str, option: Option) -> Flag:
    spelling = flag_of(name, option)
    if option.default is True:
        spelling += f"/{negated(spelling)}"
    return Flag(
        [name, spelling, *filter(None, [option.short_flag])],
        heading=str(option.heading),
        help=option.full_help + (" Repeatable." if option.repeats else ""),
        multiple=option.repeats,
        **_kind_of_value(option),
    )


def _kind_of_value(option: Option) -> dict[str, Any]:
    """The settings by which click reads the option's value, and names it in the help."""
    if isinstance(option.default, bool):
        return {"is_flag": True}
    if option.choices:
        return {"type": click.Choice(option.choices), "metavar": "NAME"}
    if option.limits and isinstance(option.limits[0], int):
        return {"type": int, "metavar": "N"}
    if option.limits:
        return {"type": float, "metavar": "X"}
    if option.is_file:
        return {"type": PATH, "metavar": "PATH" if option.repeats else "FILE"}
    return {"metavar": option.metavar}


def _report_flags() -> list[Flag]:
    as_json = "Write the report as JSON; `-` prints it in place of the table."
    quietly = "No progress, summary or warnings."
    return [
        Flag(["--json", "json_path"], heading=REPORT, type=PATH, metavar="PATH", help=as_json),
        Flag(["-q", "--quiet"], heading=REPORT, is_flag=True, help=quietly),
    ]
