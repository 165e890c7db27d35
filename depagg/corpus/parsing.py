"""Texts as the inputs of a merge: run each parser on them, and open what it made."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeGuard, cast

from depagg.annotation.read import read_treebank
from depagg.conll.dialects import NotConll
from depagg.conll.inputs import STDIN, name_of, read_chunks
from depagg.conll.outputs import is_stream, split_compression
from depagg.conll.overwriting import refuse_clashes
from depagg.conll.sources import (
    Source,
    check_readable,
    is_folder,
    listing,
    paths_of,
    refuse_double_stdin,
)
from depagg.conll.table import Table
from depagg.corpus.blocks import Corpus
from depagg.corpus.inputs import OpenInputs, Shard, refuse_other_parsers
from depagg.corpus.sample import SAMPLE_ROWS
from depagg.errors import DepaggError, quote
from depagg.merging.model import Fitted
from depagg.options import Inputs, Options, Readable, Reading, Writable, listed
from depagg.parsers.running import Parser, Words, parser_of
from depagg.parsers.texts import Document, Unit, as_text, has_rows, opening_of

_WORDS = ".words"  # hidden, so that `merge FOLDER/*` takes only the parsers
_OTHER_WORK = ".other-work"  # likewise, so that it is no shard


class ParsedTexts(OpenInputs):
    """The parses of some texts. With no parser, it is their words alone."""

    def __init__(
        self,
        texts: Source,
        output: Writable | None,
        parsers: Sequence[Parser],
        folder: Path | None,
        scratch: Path,
        options: Options,
    ) -> None:
        """Parse into `folder`, or without one into `scratch`."""
        self._parsers, self._scratch, self._progress = parsers, scratch, options.progress
        documents, warnings = _documents(texts, output, scratch, options)
        self._unit = documents[0].unit
        if self._unit is Unit.WORDS and options.segmentation is not None:
            raise DepaggError(
                "these words are given already", "Leave out --segmentation.", texts.file
            )
        in_folder = is_folder(texts)
        # Words are quickly found again. Shards keep theirs, by which a rerun knows them.
        self._folder = folder if folder and (self._parsers or in_folder) else scratch
        made = self._parse(documents)
        paths = {name: own if in_folder else _path(own, documents[0]) for name, own in made.items()}
        words = paths.pop(_WORDS, None)
        segmentation = words if self._unit is Unit.WORDS else options.segmentation
        options = replace(options, segmentation=segmentation, format=None)
        names = [_path(Path(), document).as_posix() for document in documents]
        super().__init__(paths or {"words": words or ""}, options, only_shards=names)
        self.paths = (*self.paths, *paths_of([texts.origin]))
        self.warnings += warnings + [line for each in self._parsers for line in each.warnings]
        if self._unit is not Unit.WORDS:
            for source in (*self.voters, *(x for own in self.shards for x in own.corpus.sources)):
                source.reading = replace(source.reading, cut_from=self._unit.value)
        if self._folder == scratch:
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
        if text is None:
            (text := scratch / "annotation").write_bytes(_annotated_text(options))
        check_readable(text, "the text", "a folder")
        for each in options.files_read:  # A wrong path does not wait for the parsers.
            if isinstance(each, str | os.PathLike):
                check_readable(each, "an input", "")
        refuse_double_stdin([text, *options.files_read])
        folder = options.parses or _folder_beside(output)
        refuse_clashes([output, folder], [text, *options.files_read])
        parsers, kept = _parsers_of(options, model, bool(folder)), Path(folder) if folder else None
        parsed = ParsedTexts(_source(text), output, parsers, kept, scratch, options)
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


def _parsers_of(options: Options, model: Fitted | None, are_kept: bool) -> list[Parser]:
    parsers = [parser_of(each, options.reading, are_kept) for each in listed(options.parser)]
    names = [parser.name.casefold() for parser in parsers]
    if twice := next((name for name in names if names.count(name) > 1), None):
        hint = "Give each its own name, as in --parser NAME=udpipe:FILE."
        raise DepaggError(f"two parsers are named {quote(twice)}", hint)
    if not (parsers or options.can_parse_alone):
        hint = "Add --parser, --builtin, or annotation to learn from, such as --corrections."
        raise DepaggError("there is no parser", hint)
    if model:
        refuse_other_parsers(model, [each.name for each in parsers], "as --parser NAME=PARSER")
    return parsers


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


def _documents(
    texts: Source, output: Writable | None, scratch: Path, options: Options
) -> tuple[list[Document], list[str]]:
    """Return the files that have any text, and a warning for those that do not."""
    if is_folder(texts):
        files = [(name, path, path) for name, path in listing(texts).items()]
    elif texts.can_reread:
        files = [(os.path.basename(split_compression(texts.file)[0]), texts.file, texts.file)]
    else:
        with open(copy := scratch / "piped", "wb") as piped:
            piped.writelines(
                read_chunks(cast(Readable, texts.origin), options.encoding, is_text=True)
            )
        # The output lends its name, so that piped batches do not all have the same IDs.
        name = split_compression(os.fspath(output))[0] if _is_on_disk(output) else "text"
        files = [(os.path.basename(name), str(copy), texts.file)]
    documents, empty = dict[str, Document](), []
    for name, path, file in files:
        if not (opening := opening_of(path, options.encoding, file)):
            empty.append(file)
            continue
        unit = Unit.WORDS if has_rows(opening) else Unit.LINE if options.lines else Unit.PARAGRAPH
        name = PurePosixPath(name).with_suffix("").as_posix().lstrip(".")
        document = Document(path, file, name, options.encoding, unit)
        if (other := documents.setdefault(document.id, document)) is not document:
            raise DepaggError(f"this text has the same name as {other.file}", "Rename one.", file)
        if (first := next(iter(documents.values()))).unit is not unit:
            hint = "Keep plain text and CoNLL-U in different folders."
            raise DepaggError(f"only one of this and {first.file} is plain text", hint, file)
    if not documents:
        raise DepaggError("there is no text here", "Check that it was saved.", texts.file)
    return list(documents.values()), [f"{file}: has no text, and is left out" for file in empty]


def _annotated_text(options: Options) -> bytes:
    """Return the text of some of the annotated sentences."""
    files = [*options.treebank_files, *options.correction_files, *listed(options.labelled)]
    on_disk = list(filter(_is_on_disk, files))
    sentences, _ = read_treebank(on_disk[:1], options.encoding, SAMPLE_ROWS)
    if sentences is None:
        hint = "Give parses or a text, or a file of annotation as --treebank."
        raise DepaggError("there is nothing to fit on", hint)
    return as_text(sentences, Unit.PARAGRAPH)
