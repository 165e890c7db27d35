"""`depagg aggregate`: one label for each task, from any table of votes."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from depagg.cli.common import (
    PATH,
    GroupedCommand,
    json_bytes,
    option,
    refuse_overwriting_a_parse,
    report_options,
    warn,
)
from depagg.errors import DepaggError, count

if TYPE_CHECKING:
    from depagg.api.aggregate import AggregateResult

_METHODS = ("vote", "independent", "independent-observed", "exchangeable", "families")
_WORKERS_SHOWN = 30
_ALPHAS_SHOWN = 8
_EXAMPLES = """\b
Examples:
  depagg aggregate votes.csv -o labels.csv
  depagg aggregate answers.jsonl --worker-column model --label-column answer
  depagg aggregate tags.tsv --types auto -o labels.tsv --json workers.json"""

_input = partial(option, "Input")
_model = partial(option, "Model")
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
@_input("--task-column", default="task", metavar="NAME", help="The column of tasks.")
@_input("--worker-column", default="worker", metavar="NAME", help="The column of workers.")
@_input("--label-column", default="label", metavar="NAME", help="The column of labels.")
@_input("--missing", multiple=True, metavar="TEXT", help="A label that means no vote. Repeatable.")
@_input("--encoding", metavar="NAME", help="The encoding of files that are not Unicode.")
@_model(
    "--method",
    type=click.Choice(_METHODS),
    default="exchangeable",
    metavar="NAME",
    help=f"One of {', '.join(_METHODS)}. The default is exchangeable.",
)
@_model(
    "--types",
    type=click.Choice(["none", "auto"]),
    default="none",
    help="auto groups the labels on which the same workers are strong.",
)
@_model("--type-map", type=PATH, metavar="FILE", help="A label and its type on each line.")
@_model(
    "--categories",
    "n_categories",
    type=int,
    metavar="N",
    help="How many labels were possible, for the independent method. By default, those seen.",
)
@report_options
def aggregate(
    votes: str, output: str, format: str | None, json_path: str | None, quiet: bool, **options: Any
) -> None:
    """Choose a label for each task from several workers' votes, with no labelled data.

    VOTES is a CSV, TSV or JSON Lines file, or - for stdin, with the columns task, worker and
    label. Workers may skip tasks. The output has the columns task, label and confidence, and a
    summary on stderr rates the workers.
    """
    from depagg.api.aggregate import aggregate
    from depagg.io.outputs import STDOUT, refuse_clashes, writing
    from depagg.tables.writing import format_of

    if votes == options["type_map"] == "-":
        raise DepaggError("two inputs would both come from stdin", "Give one of them as a file.")
    refuse_clashes([output, json_path], [votes, options["type_map"]])
    refuse_overwriting_a_parse(json_path, "--json")
    format = format_of(output, format)
    result = aggregate(votes, **options)
    with writing() as open_output:
        labels, report = open_output(output), open_output(json_path) if json_path else None
        labels.write(result.encode(output, format))
        if report:
            report.write(json_bytes(result.to_dict()))
    if not quiet:
        if json_path != STDOUT:
            _summarise(result)
        warn(result.warnings)


def _summarise(result: "AggregateResult") -> None:
    from depagg.report.terminal import console, say, show_table

    out, workers = console(stderr=True), result.workers
    say(
        out,
        f"Labelled {count(len(result.tasks), 'task')} from {count(result.n_votes, 'vote')} by "
        f"{count(len(workers), 'worker')}, with {count(result.n_labels, 'label')}.",
        "bold",
    )
    rows: list[list[object]] = [[each.worker, f"{each.votes:,}", each.accuracy] for each in workers]
    if len(rows) > _WORKERS_SHOWN:
        half = _WORKERS_SHOWN // 2
        rows[half:-half] = [[f"({len(rows) - 2 * half:,} more in --json)", "", ""]]
    show_table(out, ["worker", "votes", "estimated accuracy"], rows)
    facts = [f"method {result.method}", f"{result.candidates_per_task:.2f} candidates per task"]
    if result.types:
        facts.append(count(len(set(result.types.values())), "type"))
    if 0 < len(result.alpha) <= _ALPHAS_SHOWN:
        facts.append("α " + " ".join(f"{alpha:.3g}" for alpha in result.alpha.values()))
    if result.iterations:
        facts.append(count(result.iterations, "iteration"))
    if result.ties:
        facts.append(f"{count(result.ties, 'tie')} given to the label that sorts first")
    say(out, "; ".join(facts))
