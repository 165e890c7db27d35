"""The groups of options that several commands take."""

from functools import partial

import click

from depagg.aggregators.methods import DEFAULT_METHOD, METHODS
from depagg.cli.common import PATH, option, together
from depagg.options import BREAKDOWNS, FORMATS, LENGTH_THRESHOLD, SCORERS, TYPINGS

input_option = partial(option, "Input")
model_option = partial(option, "Model")
report_option = partial(option, "Report")

parses = click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")

encoding_option = input_option(
    "--encoding", metavar="NAME", help="The encoding of files that are not Unicode."
)
label_map_option = input_option(
    "--label-map", type=PATH, metavar="FILE", help="Rename labels; two columns, old and new."
)

reading_options = together(
    input_option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="NAME",
        help=f"Override the guess from content: {', '.join(FORMATS)}.",
    ),
    encoding_option,
    input_option(
        "--skip-invalid",
        is_flag=True,
        help="Let a parser abstain on malformed lines and sentences.",
    ),
)

aligning_options = together(
    input_option(
        "--segmentation",
        type=PATH,
        metavar="FILE",
        help="Take the words and sentences from this file.",
    ),
    input_option(
        "--keep-all", is_flag=True, help="Keep the sentences that under half of the files have."
    ),
    label_map_option,
    input_option(
        "--scheme",
        type=PATH,
        metavar="FILE",
        help="Take this input's annotation scheme, or `ud`. By default UD's, if any input has it.",
    ),
)

labelled_option = model_option(
    "--labelled",
    type=PATH,
    metavar="FILE",
    help="Gold trees for a few of the sentences, to learn from.",
)

method_option = model_option(
    "--method",
    type=click.Choice(METHODS),
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}. The default is {DEFAULT_METHOD}.",
)

corrections_option = model_option(
    "--corrections",
    type=PATH,
    metavar="PATH",
    multiple=True,
    help="Hold the arcs that a person has checked, and learn from them. "
    "Repeat the option for each file, or give a folder.",
)

treebank_options = together(
    model_option(
        "--treebank",
        type=PATH,
        metavar="PATH",
        multiple=True,
        help="Learn from other annotated text, such as the language's training set. "
        "Repeat the option for each file, or give a folder.",
    ),
    model_option(
        "--encoder",
        metavar="NAME",
        help="Learn with this Hugging Face model or folder too, such as "
        "FacebookAI/xlm-roberta-base.",
    ),
)

fitting_options = together(
    method_option,
    labelled_option,
    corrections_option,
    treebank_options,
    model_option(
        "--weights",
        type=PATH,
        metavar="FILE",
        help="Known accuracies; two columns, parser and LAS.",
    ),
    model_option(
        "--types",
        type=click.Choice(TYPINGS),
        metavar="NAME",
        help=f"Rate parsers by type of arc: {' | '.join(TYPINGS)}. The default is none.",
    ),
    model_option(
        "--length-threshold",
        type=int,
        metavar="N",
        help=f"The longest arc that is short.  [default: {LENGTH_THRESHOLD}]",
    ),
    model_option(
        "--type-map",
        type=PATH,
        metavar="FILE",
        help="Your own types; two columns, relation and type.",
    ),
)

scorer_option = report_option(
    "--scorer",
    type=click.Choice(SCORERS),
    help="By default ud for CoNLL-U gold, and conll07 otherwise.",
)
by_option = report_option(
    "--by", type=click.Choice(BREAKDOWNS), multiple=True, help="Break the result down. Repeatable."
)
