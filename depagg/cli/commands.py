"""The commands. Each calls the public function of its name, and reports the result.

`typed` holds only the options that were typed on the command line, and no defaults. What needs
numpy is imported inside a command, so that the help is quick.
"""

import io
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

import depagg
from depagg.cli.flags import PATH, Command, flag, output_flag
from depagg.cli.reporting import Reporter
from depagg.errors import DepaggError, count
from depagg.options import (
    INPUT,
    OUTPUT,
    REPORT,
    ApplyKeywords,
    CheckKeywords,
    EvaluateKeywords,
    FitTextKeywords,
    MergeKeywords,
    ParseKeywords,
    Progress,
    RankKeywords,
    ReleaseKeywords,
    VoteOptions,
    flag_of,
    needing,
)
from depagg.report.scores import eval_summary
from depagg.report.summaries import (
    aggregate_summary,
    apply_summary,
    check_summary,
    fit_summary,
    merge_summary,
    rank_summary,
    release_summary,
)

_SCORED_BY_DEFAULT = ("merged.conll", "merged.conllu")

_parses = click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
_any_parses = click.argument("files", nargs=-1, type=PATH, metavar="[FILE]...")
_table_flag = flag(
    REPORT,
    "--table",
    "markup",
    type=click.Choice(["markdown", "latex", "csv"]),
    help="Print the tables in this format, and the notes on stderr.",
)


def _examples(*lines: str) -> str:
    """The end of a command's help. The `\\b` keeps click from rewrapping it."""
    return "\n  depagg ".join(["\b\nExamples:", *lines])


@click.command(
    cls=Command,
    keywords=MergeKeywords,
    short_help="Merge several parses of one text into one.",
    epilog=_examples(
        "merge stanza.conllu udpipe.conllu trankit.conllu -o merged.conllu",
        "merge parses/*.conllu -o merged.conllu --confidence --html page.html",
        "merge parses/*.conllu -o merged.conllu --corrections corrections.conllu",
        "merge parses/*.conllu -o silver.conllu --min-confidence 0.9 --rejected rest.conllu",
        "merge stanza/ udpipe/ trankit/ -o merged/",
    ),
)
@_parses
@output_flag("Write here, not to stdout; .gz, .bz2, .xz and .zst compress.")
def merge(files: tuple[str, ...], output: str, reporter: Reporter, **typed: Any) -> None:
    """Merge several parsers' output for one text into one better parse.

    Each FILE is one parser's output, in any CoNLL format, and may be compressed. The parsers need
    the same text, but not the same tokens or sentences. For a text in many files, give a folder
    for each parser. Write NAME=FILE to name a parser, and `-` for standard input.
    """
    _merge(partial(depagg.merge, files), files, output, reporter, typed)


def _merge(
    call: Callable[..., "depagg.MergeResult"],
    files: Sequence[str],
    output: str,
    reporter: Reporter,
    typed: dict[str, Any],
) -> None:
    for name in "review", "review_by", "part":  # In Python, `result.review` is a third use.
        if name in typed and "html" not in typed and "review_file" not in typed:
            raise needing(flag_of(name), "--html FILE or --review-file FILE")
    typed.setdefault("jobs", None)  # All cores, where Python's default is one.
    reporter.run(
        lambda progress: call(output, **typed, progress=progress),
        partial(
            merge_summary,
            by_word=typed.get("decode") == "word",
            valid="valid" in typed,
            filtered="min_confidence" in typed,
            blanked="min_word_confidence" in typed,
        ),
        inputs=files,
        outputs=[output],
    )


@click.command(
    cls=Command,
    keywords=ParseKeywords,
    short_help="Run parsers on plain text, and merge them.",
    epilog=_examples(
        "parse texts/ -o merged/ --parser stanza:en --parser udpipe:english.udpipe",
        "parse story.txt --parser spacy:en_core_web_sm --parser mine='python mine.py'",
        "parse story.txt -o story.conllu --corrections finished/",
    ),
)
@click.argument("text", type=PATH)
@output_flag("Write here, not to stdout; .gz, .bz2, .xz and .zst compress.")
def parse(text: str, output: str, reporter: Reporter, **typed: Any) -> None:
    """Run parsers on plain text, and merge their output.

    TEXT is a file, a folder of them or `-` for standard input. A file is a document, and a blank
    line starts a paragraph. To keep your own tokens, give CoNLL-U without heads. With no --parser,
    the text is parsed by --builtin, or by what is learnt from your annotation.
    """
    _merge(partial(depagg.parse, text), [text], output, reporter, typed)


@click.command(
    cls=Command,
    keywords=FitTextKeywords,
    short_help="Save what a merge learns, to use it on other text.",
    epilog=_examples(
        "fit stanza.conllu udpipe.conllu trankit.conllu -o model.json",
        "merge --model model.json new/stanza.conllu new/udpipe.conllu new/trankit.conllu",
        "fit --treebank train.conllu -o model.json",
        "parse story.txt --model model.json",
    ),
)
@_any_parses
@output_flag("Write the model here, not to stdout.")
def fit(files: tuple[str, ...], output: str, reporter: Reporter, **typed: Any) -> None:
    """Learn how far to trust each parser, and what any annotation teaches, and save that model.

    Give it to `merge --model` or `parse --model`. Each FILE is a parser's output, as for `merge`,
    and the model knows the parser by that file's name, by its folder if the names are the same,
    or by NAME=FILE. FILE may also be a text, as for `parse`. With no FILE, the model learns to
    parse from the annotation alone.
    """
    from depagg.conll.outputs import writing

    def fit_and_save(progress: Progress | None) -> "depagg.Model":
        with writing() as open_output:
            file, saved = open_output(output), io.BytesIO()  # A wrong path is refused at once.
            model = depagg.fit(files, **typed, progress=progress)
            model.save(saved)
            file.write(saved.getvalue())
        return model

    reporter.run(fit_and_save, fit_summary, inputs=files, outputs=[output])


@click.command(
    cls=Command,
    keywords=RankKeywords,
    short_help="Tell which parser is best, without gold trees.",
    epilog=_examples(
        "rank stanza.conllu udpipe.conllu trankit.conllu",
        "rank parses/*.conllu --by label",
        "rank annotators/*.conllu --agreement --table markdown",
    ),
)
@_parses
@_table_flag
def rank(files: tuple[str, ...], reporter: Reporter, **typed: Any) -> None:
    """List the parsers best first, with their expected LAS, weight and family.

    LAS is the percentage of words with the right head and relation. Without --gold it is an
    estimate, and can run high or low by several points. The weight is a parser's say in a merge,
    and a family is parsers that make the same mistakes.
    """
    reporter.run(
        lambda progress: depagg.rank(files, **typed, progress=progress),
        partial(rank_summary, markup=reporter.markup),
        inputs=files,
    )


@click.command(
    "eval",
    cls=Command,
    keywords=EvaluateKeywords,
    short_help="Score parses against gold trees.",
    epilog=_examples(
        "eval --gold gold.conllu",
        "eval --gold gold.conllu merged.conllu stanza.conllu --by label",
        "eval --gold gold.conllu *.conllu --confusions --table latex",
    ),
)
@_any_parses
@flag(INPUT, "--gold", type=PATH, metavar="FILE", required=True, help="The correct trees.")
@_table_flag
def evaluate(files: tuple[str, ...], gold: str, reporter: Reporter, **typed: Any) -> None:
    """Score each FILE against gold trees. With no FILE, score merged.conll or else merged.conllu.

    With several files, it also shows whether each is really better or worse than the first.
    """
    files = files or tuple(filter(os.path.exists, _SCORED_BY_DEFAULT))[:1]
    if not files:
        cause = f"there is neither {' nor '.join(_SCORED_BY_DEFAULT)} in this folder"
        raise DepaggError(cause, "Name the files to score.")
    reporter.run(
        lambda progress: depagg.evaluate(gold, files, **typed, progress=progress),
        partial(eval_summary, markup=reporter.markup),
        inputs=[gold, *files],
    )


@click.command(
    cls=Command,
    keywords=CheckKeywords,
    short_help="Find the likely errors in a treebank.",
    epilog=_examples(
        "check finished/",
        "check test.conllu --treebank train.conllu",
        "check test.conllu stanza.conllu udpipe.conllu --top 20",
        "check test.conllu parses/*.conllu --html check.html",
        "apply test.conllu corrections.conllu -o corrected.conllu",
    ),
)
@click.argument("treebank", type=PATH)
@_any_parses
def check(treebank: str, files: tuple[str, ...], reporter: Reporter, **typed: Any) -> None:
    """List TREEBANK's most suspect arcs, with what the parsers' FILEs suggest in their place.

    With no FILE, an arc is suspect if it is unlike the rest of TREEBANK. Give no parser that was
    trained on these very sentences, since it repeats their errors. If TREEBANK is a folder, what
    its files annotate differently is listed first.
    """
    reporter.run(
        lambda progress: depagg.check(treebank, files, **typed, progress=progress),
        check_summary,
        inputs=[treebank, *files],
    )


@click.command(
    cls=Command,
    keywords=ApplyKeywords,
    short_help="Write checked arcs back into a treebank.",
    epilog=_examples(
        "check test.conllu parses/*.conllu --html check.html",
        "apply test.conllu corrections.conllu -o corrected.conllu",
    ),
)
@click.argument("treebank", type=PATH)
@click.argument("corrections", nargs=-1, required=True, type=PATH, metavar="CORRECTIONS...")
@output_flag("Write the corrected treebank here, not to stdout.")
def apply(
    treebank: str, corrections: tuple[str, ...], output: str, reporter: Reporter, **typed: Any
) -> None:
    """Copy TREEBANK with the arcs and edits that CORRECTIONS give, and no other byte changed.

    CORRECTIONS are files or folders of CoNLL-U with some of the sentences, as the page of `check`
    saves them. A `_` leaves a cell as it is. A lemma, tag or FEATS is written only if MISC marks
    it, as in `Edited=Lemma,Upos,Feats`. Where files disagree, the one given later wins. Within a
    folder, a file from the page wins over the answers that were changed there, and any other
    disagreement is refused.
    """
    reporter.run(
        lambda _: depagg.apply(treebank, corrections, output, **typed),
        apply_summary,
        inputs=[treebank, *corrections],
        outputs=[output],
    )


@click.command(
    cls=Command,
    keywords=ReleaseKeywords,
    short_help="Write finished annotation as a UD treebank.",
    epilog=_examples("release finished/ -o UD_Buryat-Mine/ --name bxr_mine"),
)
@click.argument("finished", nargs=-1, required=True, type=PATH, metavar="FINISHED...")
@flag(
    OUTPUT, "-o", "--output", type=PATH, metavar="DIR", required=True, help="The treebank's folder."
)
@flag(
    OUTPUT,
    "--name",
    metavar="NAME",
    required=True,
    help="The language's code and the treebank's name, such as bxr_mine.",
)
def release(
    finished: tuple[str, ...], output: str, name: str, reporter: Reporter, **typed: Any
) -> None:
    """Write the sentences whose every arc is checked as UD's train, dev and test files.

    FINISHED is a folder or a file, as for `merge --corrections`. A sentence that was released in
    DIR before stays in its file. If UD's rules are broken, the files are written, each fault is
    named by its line in FINISHED, and the exit status is 1.
    """
    from depagg.releasing.splitting import SETS
    from depagg.releasing.treebank import set_path

    report = reporter.run(
        lambda _: depagg.release(finished, output, name, **typed),
        release_summary,
        inputs=finished,
        outputs=[output or "-", *(set_path(output, name, part) for part in SETS)],
    )
    if faults := report["faults"]:
        first = f"{faults[0]['file']}:{faults[0]['line']}"
        cause = f"the release is written, but has {count(len(faults), 'fault')}, from {first} on"
        raise DepaggError(cause, "Mend your own files, and release again.")


@click.command(
    cls=Command,
    keywords=VoteOptions,
    short_help="Combine the labels of several annotators, taggers or LLMs.",
    epilog=_examples(
        "aggregate votes.csv -o labels.csv",
        "aggregate answers.jsonl --worker-column model --label-column answer",
        "aggregate sheet.csv --wide --gold truth.csv -o labels.csv",
        "aggregate tags.tsv --types auto -o labels.tsv --json workers.json",
    ),
)
@click.argument("votes", type=PATH)
@output_flag("Write the labels here, not to stdout.")
@flag(
    OUTPUT,
    "--format",
    type=click.Choice(["csv", "tsv", "jsonl"]),
    help="The output's format. By default its name decides, or else csv.",
)
def aggregate(
    votes: str, output: str, format: str | None, reporter: Reporter, **typed: Any
) -> None:
    """Choose a label for each task from several workers' votes, with no labelled data.

    VOTES is a CSV, TSV or JSON Lines file, or - for stdin, with the columns task, worker and
    label, or others that are usual, such as item, annotator and answer. Workers may skip tasks.
    The output has the columns task, label and confidence, and a summary on stderr rates the
    workers.
    """
    from depagg.conll.sheets import format_of

    def aggregate_and_write(progress: Progress | None) -> "depagg.AggregateResult":
        chosen = format_of(output, format)
        result = depagg.aggregate(votes, **typed, progress=progress)
        result.write(output, chosen)
        return result

    if [votes, *reporter.read].count("-") > 1:
        raise DepaggError("two inputs would both come from stdin", "Give one of them as a file.")
    reporter.run(aggregate_and_write, aggregate_summary, inputs=[votes], outputs=[output])


# In the order of the help.
COMMANDS = [merge, parse, evaluate, rank, check, apply, release, fit, aggregate]
