"""`depagg rank`."""

from functools import partial
from typing import Any

import click

import depagg
from depagg.cli.common import PATH, GroupedCommand, report_options, run_and_report
from depagg.cli.options import (
    aligning_options,
    by_option,
    corrections_option,
    labelled_option,
    method_option,
    parses,
    reading_options,
    report_option,
    scorer_option,
    treebank_options,
)
from depagg.cli.tables import refuse_table_beside_json, table_option

_EXAMPLES = """\b
Examples:
  depagg rank stanza.conllu udpipe.conllu trankit.conllu
  depagg rank parses/*.conllu --by label
  depagg rank annotators/*.conllu --agreement --table markdown"""


@click.command(
    cls=GroupedCommand, short_help="Tell which parser is best, without gold.", epilog=_EXAMPLES
)
@parses
@reading_options
@aligning_options
@method_option
@labelled_option
@corrections_option
@treebank_options
@by_option
@report_option(
    "--agreement", is_flag=True, help="Add each pair's agreement, and Krippendorff's alpha."
)
@report_option("--gold", type=PATH, metavar="FILE", help="Set the true LAS beside each estimate.")
@scorer_option
@table_option
@report_options
def rank(
    files: tuple[str, ...], markup: str | None, json_path: str | None, quiet: bool, **options: Any
) -> None:
    """List the parsers best first, with estimated accuracy, weight and family.

    Estimates without gold can run high or low by several points. A best parser is named only
    if it is likely to be so.
    """
    from depagg.report.ranking import show_ranking

    refuse_table_beside_json(markup, json_path)
    run_and_report(
        lambda progress: depagg.rank(files, **options, progress=progress),
        partial(show_ranking, markup=markup),
        json_path=json_path,
        quiet=quiet,
        inputs=[
            *files,
            *options["corrections"],
            *options["treebank"],
            *(options[key] for key in ("segmentation", "label_map", "labelled", "gold")),
        ],
    )
