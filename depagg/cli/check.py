"""`depagg check`."""

from typing import Any

import click

import depagg
from depagg.cli.common import (
    PATH,
    GroupedCommand,
    refuse_overwriting_a_parse,
    report_options,
    run_and_report,
)
from depagg.cli.options import label_map_option, reading_options, report_option, treebank_options
from depagg.options import SUSPECTS

_EXAMPLES = """\b
Examples:
  depagg check test.conllu --treebank train.conllu
  depagg check test.conllu stanza.conllu udpipe.conllu --top 20
  depagg check test.conllu parses/*.conllu --html check.html
  depagg apply test.conllu corrections.conllu -o corrected.conllu"""


@click.command(
    cls=GroupedCommand, short_help="Find the likely errors in a treebank.", epilog=_EXAMPLES
)
@click.argument("checked", type=PATH, metavar="TREEBANK")
@click.argument("files", nargs=-1, type=PATH, metavar="[FILE]...")
@reading_options
@label_map_option
@treebank_options
@report_option(
    "--top",
    type=int,
    default=SUSPECTS,
    metavar="N",
    help=f"How many arcs to list.  [default: {SUSPECTS}]",
)
@report_option(
    "--rules/--no-rules",
    default=True,
    help="List first the words that break one of UD's universal rules.  [default: on]",
)
@report_option(
    "--html", type=PATH, metavar="PATH", help="Write a page on which to check and correct them."
)
@report_options
def check(
    checked: str,
    files: tuple[str, ...],
    treebank: tuple[str, ...],
    json_path: str | None,
    quiet: bool,
    **options: Any,
) -> None:
    """List TREEBANK's most suspect arcs, with what the parsers' FILEs suggest in their place.

    With no FILE, each arc is judged by a grammar that is learnt from the rest of TREEBANK.
    That also avoids parsers that were trained on these very sentences, and repeat their errors.
    """
    from depagg.io.paths import refuse_clashes
    from depagg.report.checking import show_suspects

    refuse_overwriting_a_parse(options["html"], "--html")
    refuse_clashes([options["html"], json_path], [])
    run_and_report(
        lambda progress: depagg.check(
            checked, files, other_treebank=treebank, **options, progress=progress
        ),
        show_suspects,
        json_path=json_path,
        quiet=quiet,
        outputs=["-"] if options["html"] == "-" else [],
        inputs=[checked, *files, *treebank, options["label_map"]],
    )
