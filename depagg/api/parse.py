"""`parse`: from plain text to a merge."""

import os
from dataclasses import dataclass

from depagg.api.base import takes
from depagg.api.merge import MergeResult, fitted_model, merge_opened, prepare_outputs
from depagg.conll.sources import paths_of
from depagg.corpus.parsing import parsed_texts
from depagg.options import Options, ParseKeywords, Readable, Writable
from depagg.report.command import merge_again


@dataclass(frozen=True)
class _ParseCall(ParseKeywords):
    text: Readable
    output: Writable | None = None


@takes(_ParseCall)
def parse(text: Readable, output: Writable | None, options: Options) -> MergeResult:
    """Run parsers on plain text, and merge their output as `merge` does.

    With no `parser`, the text is parsed by what annotation teaches, or by a `model` that has
    learnt so.

    Args:
        text: A path, a folder of texts or an open file, such as `io.StringIO("Herons wade.")`.
            CoNLL-U that has only words gives the tokens.
        output: A path or an open file; a folder if `text` is one. Without one, the result holds
            the sentences.
    """
    # What is wrong with these does not wait for the parsers.
    in_shards = isinstance(text, str | os.PathLike) and os.path.isdir(text)
    prepare_outputs(output, options, paths_of([text, *options.files_read]), in_shards)
    model = fitted_model(options)
    with parsed_texts(text, output, options, model) as opened:
        prepare_outputs(output, options, opened.paths, in_shards)
        next_step = merge_again([text], output, options, "parse")
        return merge_opened(opened, output, opened.options, model, next_step)
