"""`depagg merge`."""

from functools import partial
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
from depagg.cli.options import (
    aligning_options,
    fitting_options,
    input_option,
    model_option,
    parses,
    reading_options,
    report_option,
    scorer_option,
)
from depagg.options import DECODERS, OUTPUT_FORMATS, REVIEWED_SENTENCES, ROOTS
from depagg.review.asking import REVIEW_UNITS

_EXAMPLES = """\b
Examples:
  depagg merge stanza.conllu udpipe.conllu trankit.conllu -o merged.conllu
  depagg merge parses/*.conllu -o merged.conllu --confidence --html page.html
  depagg merge parses/*.conllu -o merged.conllu --corrections corrections.conllu
  depagg merge parses/*.conllu -o silver.conllu --min-confidence 0.9 --rejected rest.conllu
  depagg merge stanza/ udpipe/ trankit/ -o merged/"""
_INPUTS = ("segmentation", "label_map", "labelled", "weights", "type_map", "model", "gold")

_output = partial(option, "Output")
_trust = partial(option, "Confidence")
_by_hand = partial(option, "Checking by hand")
_scale = partial(option, "Scale")


@click.command(
    cls=GroupedCommand, short_help="Merge several parses of one text into one.", epilog=_EXAMPLES
)
@parses
@_output(
    "-o",
    "--output",
    type=PATH,
    default="-",
    help="Write here, not to stdout; .gz, .bz2 and .xz compress.",
)
@_output("--to", type=click.Choice(OUTPUT_FORMATS), help="By default conllu if any input is.")
@_output(
    "--valid", is_flag=True, help="Write the likeliest analysis that obeys UD's universal rules."
)
@_output(
    "--decode",
    type=click.Choice(DECODERS),
    default="tree",
    help="The best tree (default), or each word's best arc.",
)
@_output(
    "--roots",
    type=click.Choice(ROOTS),
    default="auto",
    help="Roots in a sentence. auto: one for CoNLL-U, else as in the inputs; under trained, "
    "several if the scheme is not UD and a good parser gives them.",
)
@_output(
    "--keep-columns",
    type=PATH,
    metavar="FILE",
    help="Copy LEMMA, UPOS, XPOS and FEATS from this input.",
)
@reading_options
@aligning_options
@input_option("--keep-arcs", is_flag=True, help="Hold the arcs of the --segmentation file fixed.")
@fitting_options
@model_option("--model", type=PATH, metavar="FILE", help="Apply a model from `depagg fit`.")
@_trust("--confidence", is_flag=True, help="Write each word's and each sentence's confidence.")
@_trust(
    "--confidence-table", type=PATH, metavar="FILE", help="Write confidences and runners-up as TSV."
)
@_trust(
    "--min-confidence",
    type=float,
    metavar="X",
    help="Keep only sentences at or above X, from 0 to 1.",
)
@_trust("--rejected", type=PATH, metavar="FILE", help="Write the other sentences here.")
@_trust(
    "--min-word-confidence",
    type=float,
    metavar="X",
    help="Write _ for the HEAD and DEPREL of words below X.",
)
@_by_hand(
    "--html",
    type=PATH,
    metavar="FILE",
    help="Write a page that asks about doubtful words, and saves the answers for --corrections.",
)
@_by_hand(
    "--review-file",
    type=PATH,
    metavar="FILE",
    help="Write the doubtful sentences as CoNLL-U, to edit for --corrections. "
    "Every arc left in it counts as checked.",
)
@_by_hand(
    "--review",
    type=int,
    metavar="N",
    help="How many words the page asks about, and the most sentences in the review file.  "
    f"[default: {REVIEWED_SENTENCES}]",
)
@_by_hand(
    "--review-by",
    type=click.Choice(REVIEW_UNITS),
    help="Ask about single words (default), or for N whole sentences.",
)
@_by_hand("--part", metavar="K/N", help="Ask only about the Kth of N annotators' sentences.")
@_scale(
    "-j",
    "--jobs",
    type=int,
    metavar="N",
    help="Worker processes. By default all cores, for large input.",
)
@_scale("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@report_option(
    "--gold", type=PATH, metavar="FILE", help="Also score the merge, the vote and each parser."
)
@scorer_option
@report_options
def merge(files: tuple[str, ...], json_path: str | None, quiet: bool, **options: Any) -> None:
    """Merge several parsers' output for one text into one better parse.

    Each FILE is one parser's output, in any CoNLL dialect and with any tokens, plain or compressed;
    or `-` for stdin, a folder of shards, or NAME=FILE to name the parser.
    """
    from depagg.api.choices import check_needed
    from depagg.report.summary import show_merge

    for flag in ("--review", "--review-by", "--part"):
        check_needed(
            flag,
            options[flag[2:].replace("-", "_")],
            "--html FILE or --review-file FILE",
            options["html"] or options["review_file"],
        )
    refuse_overwriting_a_parse(options["html"], "--html")
    refuse_overwriting_a_parse(options["confidence_table"], "--confidence-table")
    refuse_overwriting_a_parse(options["review_file"], "--review-file", b"Doubt=")
    run_and_report(
        lambda progress: depagg.merge(files, **options, progress=progress),
        partial(
            show_merge,
            by_word=options["decode"] == "word",
            valid=options["valid"],
            filtered=options["min_confidence"] is not None,
            blanked=options["min_word_confidence"] is not None,
        ),
        json_path=json_path,
        quiet=quiet,
        outputs=[
            options[key]
            for key in ("output", "rejected", "confidence_table", "html", "review_file")
        ],
        inputs=[
            *files,
            *options["corrections"],
            *options["treebank"],
            *(options[key] for key in _INPUTS),
        ],
    )
