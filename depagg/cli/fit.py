"""`depagg fit`."""

import io
from typing import Any

import click

import depagg
from depagg.cli.common import (
    PATH,
    GroupedCommand,
    option,
    refuse_overwriting_a_parse,
    report_options,
    run_and_report,
)
from depagg.cli.options import aligning_options, fitting_options, parses, reading_options
from depagg.options import Progress

_EXAMPLES = """\b
Example:
  depagg fit stanza.conllu udpipe.conllu trankit.conllu -o model.json
  depagg merge --model model.json new/stanza.conllu new/udpipe.conllu new/trankit.conllu"""
_INPUTS = ("segmentation", "label_map", "labelled", "weights", "type_map")


@click.command(cls=GroupedCommand, short_help="Fit a model, for `merge --model`.", epilog=_EXAMPLES)
@parses
@option(
    "Output", "-o", "--output", type=PATH, default="-", help="Write the model here, not to stdout."
)
@reading_options
@aligning_options
@fitting_options
@report_options
def fit(
    files: tuple[str, ...], output: str, json_path: str | None, quiet: bool, **options: Any
) -> None:
    """Fit a model on a sample of the inputs, and save it as JSON.

    It knows a parser by its file's stem, by its folder where stems are the same, or by NAME=FILE.
    """
    from depagg.io.outputs import writing
    from depagg.report.summary import show_fit

    def work(progress: Progress | None) -> "depagg.Model":
        with writing() as open_output:
            file, saved = open_output(output), io.BytesIO()
            model = depagg.fit(files, **options, progress=progress)
            model.save(saved)
            file.write(saved.getvalue())
        return model

    refuse_overwriting_a_parse(output, "-o")
    inputs = [
        *files,
        *options["corrections"],
        *options["treebank"],
        *(options[key] for key in _INPUTS),
    ]
    run_and_report(
        work, show_fit, json_path=json_path, quiet=quiet, outputs=[output], inputs=inputs
    )
