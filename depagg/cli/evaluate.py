"""`depagg eval`."""

import os
from functools import partial
from typing import Any

import click

import depagg
from depagg.cli.common import PATH, GroupedCommand, report_options, run_and_report
from depagg.cli.options import (
    by_option,
    input_option,
    reading_options,
    report_option,
    scorer_option,
)
from depagg.cli.tables import refuse_table_beside_json, table_option
from depagg.errors import DepaggError

_DEFAULT_FILES = ("merged.conll", "merged.conllu")
_EXAMPLES = """\b
Examples:
  depagg eval --gold gold.conllu
  depagg eval --gold gold.conllu merged.conllu stanza.conllu --by label
  depagg eval --gold gold.conllu *.conllu --confusions --table latex"""


@click.command(
    "eval", cls=GroupedCommand, short_help="Score parses against gold.", epilog=_EXAMPLES
)
@click.argument("files", nargs=-1, type=PATH, metavar="[FILE]...")
@input_option("--gold", type=PATH, metavar="FILE", required=True, help="The right trees.")
@reading_options
@input_option(
    "--label-map", type=PATH, metavar="FILE", help="Rename the parses' labels, but not the gold's."
)
@input_option("--convert", is_flag=True, help="Convert spaCy's English trees to UD first.")
@scorer_option
@by_option
@report_option("--confusions", is_flag=True, help="Show what the errors are made of.")
@table_option
@report_option("--seed", type=int, default=0, metavar="N", help="For the permutation test.")
@report_options
def evaluate(
    files: tuple[str, ...],
    gold: str,
    markup: str | None,
    json_path: str | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Score parses against gold. With no FILE, score merged.conll or else merged.conllu.

    With several files, each is also tested against the first.
    """
    from depagg.report.tables import show_scores

    refuse_table_beside_json(markup, json_path)
    files = files or tuple(filter(os.path.exists, _DEFAULT_FILES))[:1]
    if not files:
        cause = f"there is neither {' nor '.join(_DEFAULT_FILES)} in this folder"
        raise DepaggError(cause, "Name the files to score.")
    run_and_report(
        lambda progress: depagg.evaluate(gold, files, **options, progress=progress),
        partial(show_scores, markup=markup),
        json_path=json_path,
        quiet=quiet,
        inputs=[gold, *files, options["label_map"]],
    )
