"""`depagg apply`."""

import click

import depagg
from depagg.cli.common import PATH, GroupedCommand, option, report_options, run_and_report
from depagg.cli.options import encoding_option

_EXAMPLES = """\b
Examples:
  depagg check test.conllu parses/*.conllu --html check.html
  depagg apply test.conllu corrections.conllu -o corrected.conllu"""


@click.command(
    cls=GroupedCommand, short_help="Write checked arcs back into a treebank.", epilog=_EXAMPLES
)
@click.argument("treebank", type=PATH)
@click.argument("corrections", nargs=-1, required=True, type=PATH, metavar="CORRECTIONS...")
@option(
    "Output",
    "-o",
    "--output",
    type=PATH,
    default="-",
    metavar="PATH",
    help="Where to write the corrected treebank; by default to stdout.",
)
@encoding_option
@report_options
def apply(
    treebank: str,
    corrections: tuple[str, ...],
    output: str,
    encoding: str | None,
    json_path: str | None,
    quiet: bool,
) -> None:
    """Copy TREEBANK with the arcs and edits that CORRECTIONS give, and no other byte changed.

    CORRECTIONS is CoNLL-U with some of the sentences, in which `_` leaves a cell as it is.
    A lemma, tag or FEATS is written only if MISC marks it, as in `Edited=Lemma,Upos,Feats`.
    Of several files, or those of a folder, the later wins.
    """
    from depagg.report.checking import show_applied

    run_and_report(
        lambda _: depagg.apply(treebank, corrections, output, encoding=encoding),
        show_applied,
        json_path=json_path,
        quiet=quiet,
        outputs=[output],
        inputs=[treebank, *corrections],
    )
