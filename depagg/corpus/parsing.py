"""Open texts as the inputs of a merge, by running each parser on them."""

import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard, cast

from depagg.annotation.read import read_treebank
from depagg.conll.dialects import NotConll
from depagg.conll.inputs import STDIN, name_of
from depagg.conll.outputs import is_stream, split_compression
from depagg.conll.overwriting import refuse_clashes
from depagg.conll.sources import (
    Source,
    check_readable,
    is_folder,
    listing,
    paths_of,
    refuse_double_stdin,
    source_of,
)
from depagg.conll.table import Table
from depagg.corpus.blocks import Corpus
from depagg.corpus.inputs import OpenInputs, Shard, refuse_other_parsers
from depagg.corpus.sample import SAMPLE_ROWS
from depagg.errors import DepaggError
from depagg.merging.model import Fitted
from depagg.options import Input, Inputs, Options, Readable, Reading, Writable
from depagg.parsers.documents import documents_in
from depagg.parsers.running import Parser, Words, parsers_of
from depagg.parsers.texts import Document, Unit, as_text

_WORDS = ".words"  # hidden, so that `merge FOLDER/*` takes only the parsers
_OTHER_WORK = ".other-work"  # likewise, so that it is no shard
_PIPED = ".piped"


class ParsedTexts(OpenInputs):
    """The parses of some texts. With no parser, it is their words alone."""

    def __init__(
        self,
        texts: Source,
        documents: Sequence[Document],
        parsers: Sequence[Parser],
        folder: Path,
        scratch: Path,
        options: Options,
    ) -> None:
        """Parse the documents into `folder`, which is `scratch` if the parses are not kept."""
        self._parsers, self._folder, self._scratch = parsers, folder, scratch
        self._unit, self._progress = documents[0].unit, options.progress
        if self._unit is Unit.WORDS and options.segmentation is not None:
            hint = "Leave out --segmentation."
            raise DepaggError("these words are given already", hint, texts.file)
        paths = self._parse(documents)
        if not is_folder(texts):
            paths = {name: _path(own, documents[0]) for name, own in paths.items()}
        words = paths.pop(_WORDS, None)
        segmentation = words if self._unit is Unit.WORDS else options.segmentation
        options = replace(options, segmentation=segmentation, format=None)
        names = [_path(Path(), document).as_posix() for document in documents]
        super().__init__(paths or {"words": words or ""}, options, only_shards=names)
        self.paths = (*self.paths, *paths_of([texts.origin]))
        self.warnings += [line for each in parsers for line in each.warnings]
        if self._unit is not Unit.WORDS:
            for source in (*self.voters, *(x for own in self.shards for x in own.corpus.sources)):
                source.reading = replace(source.reading, cut_from=self._unit.value)
        if folder == scratch:
            for source in self.voters:
                source.file = source.name

    def _parse(self, documents: Sequence[Document]) -> dict[str, Path]:
        """Bring the parses of these documents up to date. Return each parser's folder."""
        parsers = {parser.name: parser for parser in self._parsers}
        if not parsers or documents[0].unit is Unit.WORDS:
            parsers = {_WORDS: Words(), **parsers}
        for name, parser in parsers.items():
            parses = {_path(self._folder / name, document): document for document in documents}
            parser.update(parses, self._progress)
        return {name: self._folder / name for name in parsers}

    @property
    def can_parse(self) -> bool:
        return True

    def parse_other_work(self, sentences: Table) -> Shard:
        unit = Unit.WORDS if self.given else self._unit
        (path := self._scratch / _OTHER_WORK).write_bytes(as_text(sentences, unit))
        document = Document(str(path), "the annotated sentences", _OTHER_WORK, None, unit)
        paths = {name: _path(own, document) for name, own in self._parse([document]).items()}
        files = [(paths.get(x.name) or paths[_WORDS], x) for x in self.voters]
        files += [(paths[_WORDS], self.given)] if self.given else []
        sources = [Source(str(own.absolute()), str(own), x.name, x.reading) for own, x in files]
        return Shard(document.name, Corpus(sources, given=self.given is not None))


@contextmanager
def parsed_texts(
    text: Readable | None, output: Writable | None, options: Options, model: Fitted | None = None
) -> Iterator[ParsedTexts]:
    """Parse a text, or a folder of them. Without one, take that of the annotation."""
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="depagg-")))
        for each in options.files_read:  # A wrong path does not wait for the parsers.
            if isinstance(each, str | os.PathLike):
                check_readable(each, "an input", "")
        refuse_double_stdin([text, *options.files_read])
        if text is None:
            annotated, options = _annotated_text(options)
            (text := scratch / "annotation").write_bytes(annotated)
        check_readable(text, "the text", "a folder")
        folder = options.parses or _folder_beside(output)
        refuse_clashes([output, folder], [text, *options.files_read])
        texts, parsers = _source(text), parsers_of(options, bool(folder))
        if model:
            refuse_other_parsers(model, [each.name for each in parsers], "as --parser NAME=PARSER")
        # The output lends a pipe its name, so that piped batches do not all have the same IDs.
        name = split_compression(os.fspath(output))[0] if _is_on_disk(output) else "text"
        documents, warnings = documents_in(texts, scratch / _PIPED / Path(name).name, options)
        # Words are quickly found again. Shards keep theirs, by which a rerun knows them.
        kept = Path(folder) if folder and (parsers or is_folder(texts)) else scratch
        parsed = ParsedTexts(texts, documents, parsers, kept, scratch, options)
        parsed.warnings[:0] = warnings
        yield cleanup.enter_context(parsed)


def text_among(inputs: Inputs, options: Options) -> Readable | None:
    """Return the only input if it is a text to parse, and not a parser's output."""
    given: Any = inputs if isinstance(inputs, list | tuple) else [inputs]
    if options.parser or options.lines or options.parses:
        if len(given) != 1:
            raise DepaggError("only one text is parsed", "Give one file, or one folder of them.")
        return cast(Readable, given[0])
    if len(given) != 1 or not _is_on_disk(path := given[0]):
        return None
    source = _source(path)
    file = min(listing(source).values()) if is_folder(source) else source.file
    try:
        Source(file, file, "", options.reading).survey()
    except DepaggError as error:  # Any other is raised again when the inputs are opened.
        return path if isinstance(error, NotConll) and options.can_parse_alone else None
    return None


def _source(text: Readable) -> Source:
    return Source(text, name_of(text), "", Reading())


def _folder_beside(output: Writable | None) -> str | None:
    """Return `story.parses` for `story.conllu`, and None for an output that is not on disk."""
    if not _is_on_disk(output):
        return None
    path = os.path.normpath(output)
    if os.path.isdir(path):
        return f"{os.path.abspath(path) if path.endswith(os.curdir) else path}.parses"
    if not os.path.isdir(os.path.dirname(path) or os.curdir):
        raise DepaggError("cannot write it: its folder does not exist", "Check the path.", path)
    return f"{os.path.splitext(split_compression(path)[0])[0]}.parses"


def _is_on_disk(file: object) -> TypeGuard[str | os.PathLike[str]]:
    if not isinstance(file, str | os.PathLike):
        return False
    return os.path.isdir(file) or not (file == STDIN or is_stream(os.fspath(file)))


def _path(folder: Path, document: Document) -> Path:
    return folder / f"{document.name}.conllu"


def _annotated_text(options: Options) -> tuple[bytes, Options]:
    """Return the text of some annotated sentences, and options that can still read them all."""
    if files := options.treebank_files:
        first, again = _twice(files[0], "treebank", options)
        options = replace(options, treebank=(again, *files[1:]))
    elif files := options.correction_files:
        first, again = _twice(files[0], "corrections", options)
        options = replace(options, corrections=(again, *files[1:]))
    elif options.labelled is not None:
        first, again = _twice(options.labelled, "labelled", options)
        options = replace(options, labelled=again)
    else:
        hint = "Give parses or a text, or a file of annotation as --treebank."
        raise DepaggError("there is nothing to fit on", hint)
    sentences, _ = read_treebank([first], options.encoding, SAMPLE_ROWS)
    return as_text(cast(Table, sentences), Unit.PARAGRAPH), options


def _twice(origin: Input, role: str, options: Options) -> tuple[Input, Input]:
    """Return two inputs that hold the same, even if this one can be read only once."""
    if _is_on_disk(origin) or hasattr(origin, "as_bytes"):
        return origin, origin
    source = source_of(origin, role, options.reading)
    data = b"".join(source.chunks())
    first, again = io.BytesIO(data), io.BytesIO(data)
    # The first is named for messages. The name of the second also keeps outputs off its file.
    first.name, again.name = source.file, name_of(cast(Readable, origin))
    return first, again
