"""`--table`, for the commands whose output is a table."""

import click

from depagg.cli.options import report_option
from depagg.errors import DepaggError

table_option = report_option(
    "--table",
    "markup",
    type=click.Choice(["markdown", "latex", "csv"]),
    help="Print the tables in this format, and the notes on stderr.",
)


def refuse_table_beside_json(markup: str | None, json_path: str | None) -> None:
    if markup and json_path == "-":
        raise DepaggError("--table and --json - would both go to stdout", "Give --json a path.")
