"""Run a command's work: guard its paths, draw its progress, and give its report."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import click

from depagg.cli.flags import TYPED_WORDS
from depagg.errors import DepaggError
from depagg.options import Progress

if TYPE_CHECKING:
    from depagg.api.base import Result

# How the JSON, the page and the confidence table begin. Their lines can pass for CoNLL rows.
_REPORT_OPENINGS = (b"{\n", b"<!DOCTYPE html>", b"sentence\tsent_id\t")


def run_and_report(
    work: Callable[[Progress | None], "Result"],
    summary: Callable[[Mapping[str, Any]], Iterable[Any]],
    *,
    inputs: Sequence[str],
    outputs: Sequence[str] = (),
    markup: str | None = None,
    json_path: str | None,
    quiet: bool,
) -> None:
    """Do a command's work, then give its warnings, its JSON and its tables.

    A command with `outputs` has its data there, so its tables are a summary and go to stderr.
    """
    from depagg.conll.outputs import holding_back, writing
    from depagg.report.terminal import Note, console, show

    if markup and json_path == "-":
        raise DepaggError("--table and --json - would both go to stdout", "Give --json a path.")
    _refuse_harmful_paths(inputs, outputs, json_path)
    with holding_back(), writing() as open_output, _progress_bars(quiet) as progress:
        # Opened first, to refuse a wrong path at once, unless the work has yet to make its folder.
        json_file = None
        if json_path and not any(_is_inside(json_path, folder) for folder in outputs):
            json_file = open_output(json_path)
        report = work(progress).to_dict()
        if json_path:
            text = json.dumps(report, indent=2, allow_nan=False) + "\n"
            (json_file or open_output(json_path)).write(text.encode())
    if not quiet:
        show(console(stderr=True), (Note(f"warning: {each}") for each in report["warnings"]))
    is_summary = bool(outputs)
    if json_path != "-" and not (quiet and is_summary):
        show(console(stderr=is_summary), summary(report), markup)


def _is_inside(path: str, folder: str) -> bool:
    return os.path.abspath(path).startswith(os.path.abspath(folder) + os.sep)


@contextmanager
def _progress_bars(quiet: bool) -> Iterator[Progress | None]:
    """A callback that draws a bar for each long stage; None when nobody would see it."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would rule out forking, the quick start of workers.
    bar: Any = None

    def advance(stage: str, done: int, total: int | None) -> None:
        nonlocal bar
        if bar is not None and (stage != bar.desc or done < bar.n):
            bar.close()
            bar = None
        if bar is None:
            bar = tqdm(desc=stage, total=total, unit="", delay=1, leave=False)
        bar.update(done - bar.n)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def _refuse_harmful_paths(
    inputs: Sequence[str], outputs: Sequence[str], json_path: str | None
) -> None:
    """Refuse an output that would overwrite an input, another output or some other parse."""
    from depagg.conll.overwriting import refuse_clashes, refuse_shard_clashes
    from depagg.corpus.inputs import split_name

    refuse_overwriting_a_parse(json_path, "--json")
    paths = [split_name(each)[1] for each in inputs]
    refuse_clashes([*outputs, json_path], paths)
    refuse_shard_clashes([path for path in (*outputs, json_path) if path], paths)
    _refuse_first_of_wildcard(paths, outputs)


def refuse_overwriting_a_parse(path: str | None, flag: str, unless_review: bool = False) -> None:
    """Refuse a report's path if it holds a parse, as after `--json parser*.conll`.

    With `unless_review`, what `--review-file` wrote earlier may be overwritten.
    """
    if path is not None and _is_parse(path, unless_review):
        hint = f"Give {flag} a path of its own, before the input files."
        raise DepaggError(f"{flag} would overwrite this CoNLL file", hint, path)


def _refuse_first_of_wildcard(inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Refuse `-o *.conllu`, which makes the first parse the output."""
    from depagg.conll.overwriting import like_an_input, opens_wildcard

    words = click.get_current_context().meta[TYPED_WORDS]
    for at, word in enumerate(words):
        if word not in outputs:
            continue
        following = list(takewhile(lambda each: each in inputs, words[at + 1 :]))
        if opens_wildcard(word, following) and _is_parse(word, unless_review=True):
            flag = words[at - 1]
            hint = (
                f"After a wildcard, {flag} takes the first file: give it a path of its own. "
                f"If this is an earlier output, put {flag} after the inputs."
            )
            raise like_an_input(word, hint)


def _is_parse(path: str, unless_review: bool) -> bool:
    """Whether a file begins as CoNLL does, and not as one of depagg's reports."""
    if path == "-" or not os.path.isfile(path):
        return False
    from depagg.conll.dialects import recognise
    from depagg.conll.inputs import read_chunks
    from depagg.report.review import DOUBT_MARK

    try:
        opening = next(read_chunks(path, "latin-1"), b"")  # Any bytes are valid Latin-1.
        is_review = unless_review and DOUBT_MARK.encode() in opening
        if opening.startswith(_REPORT_OPENINGS) or is_review:
            return False
        recognise(opening, path)
    except DepaggError:
        return False
    return True
