"""`depagg aggregate`: one label for each task, from any table of votes."""

from functools import partial
from typing import Any

import click

import depagg
from depagg.aggregators.methods import TABLE_METHODS
from depagg.cli.common import PATH, GroupedCommand, option, report_options, run_and_report
from depagg.cli.options import input_option, model_option, report_option
from depagg.errors import DepaggError
from depagg.options import Progress

_EXAMPLES = """\b
Examples:
  depagg aggregate votes.csv -o labels.csv
  depagg aggregate answers.jsonl --worker-column model --label-column answer
  depagg aggregate sheet.csv --wide --gold truth.csv -o labels.csv
  depagg aggregate tags.tsv --types auto -o labels.tsv --json workers.json"""

_output = partial(option, "Output")


@click.command(
    cls=GroupedCommand,
    short_help="Choose labels from any table of votes: crowd workers, LLMs, taggers.",
    epilog=_EXAMPLES,
)
@click.argument("votes", type=PATH)
@_output("-o", "--output", type=PATH, default="-", help="Write the labels here, not to stdout.")
@_output(
    "--format",
    type=click.Choice(["csv", "tsv", "jsonl"]),
    help="By default, as the output's name says, or else csv.",
)
@input_option("--task-column", default="task", metavar="NAME", help="The column of tasks.")
@input_option("--worker-column", default="worker", metavar="NAME", help="The column of workers.")
@input_option("--label-column", default="label", metavar="NAME", help="The column of labels.")
@input_option("--wide", is_flag=True, help="A row for each task, and a column for each worker.")
@input_option(
    "--ignore-column",
    "ignore_columns",
    multiple=True,
    metavar="NAME",
    help="A column of a wide table that is no worker's. Repeatable.",
)
@input_option(
    "--missing", multiple=True, metavar="TEXT", help="A label that means no vote. Repeatable."
)
@input_option("--encoding", metavar="NAME", help="The encoding of files that are not Unicode.")
@model_option(
    "--method",
    type=click.Choice(TABLE_METHODS),
    default="exchangeable",
    metavar="NAME",
    help=f"One of {', '.join(TABLE_METHODS)}. The default is exchangeable.",
)
@model_option(
    "--types",
    type=click.Choice(["none", "auto"]),
    default="none",
    help="auto groups the labels on which the same workers are strong.",
)
@model_option("--type-map", type=PATH, metavar="FILE", help="A label and its type on each line.")
@model_option(
    "--categories",
    "n_categories",
    type=int,
    metavar="N",
    help="How many labels were possible, for the independent method. By default, those seen.",
)
@report_option(
    "--gold",
    type=PATH,
    metavar="FILE",
    help="Tasks' right labels, to score the result and the vote.",
)
@report_options
def aggregate(
    votes: str, output: str, format: str | None, json_path: str | None, quiet: bool, **options: Any
) -> None:
    """Choose a label for each task from several workers' votes, with no labelled data.

    VOTES is a CSV, TSV or JSON Lines file, or - for stdin, with the columns task, worker and
    label, or others that are usual, such as item, annotator and answer. Workers may skip tasks.
    The output has the columns task, label and confidence, and a summary on stderr rates the
    workers.
    """
    from depagg.io.tables import format_of
    from depagg.report.workers import show_workers

    def work(progress: Progress | None) -> "depagg.AggregateResult":
        chosen = format_of(output, format)
        result = depagg.aggregate(votes, **options, progress=progress)
        result.write(output, chosen)
        return result

    inputs = [votes, options["type_map"], options["gold"]]
    if inputs.count("-") > 1:
        raise DepaggError("two inputs would both come from stdin", "Give one of them as a file.")
    run_and_report(
        work, show_workers, json_path=json_path, quiet=quiet, outputs=[output], inputs=inputs
    )
