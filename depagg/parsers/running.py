"""Run one parser on documents. Each parse says on its first line what it was made from."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path, PurePath

from depagg._version import __version__
from depagg.conll.checksums import Holds, checksum_of
from depagg.conll.column import DEPREL, TAG_COLUMNS
from depagg.conll.dialects import NotConll
from depagg.conll.outputs import remove_leftovers, with_copies, writing
from depagg.conll.read import repair_warnings
from depagg.conll.sources import Source, read_tables, spool, temporary_file
from depagg.conll.table import Table
from depagg.conll.write import to_bytes
from depagg.errors import DepaggError, printable, quote
from depagg.options import Options, Progress, Reading, listed
from depagg.parsers.adapters import ADAPTERS, Parse
from depagg.parsers.marking import change_of, named, on_text
from depagg.parsers.texts import Document, Piece, Unit, table_of, without_extras
from depagg.parsers.words import refuse_unspaced, words_of

_NAMED = re.compile(r"(\w[\w.+-]*)=(.*)", re.DOTALL)
_KINDS_HINT = "Give spacy:MODEL, stanza:LANGUAGE, udpipe:FILE or NAME='COMMAND'."
_GOES_ON = "Mend that and run this again; parses that were kept are not made again."
_SHOWN_BYTES, _SHOWN_LINES = 4000, 12  # of a failed command's messages


class Parser(ABC):
    """Making one checks that it can be run. Its model is loaded only if a text needs it."""

    def __init__(self, name: str, identity: object) -> None:
        self.name, self._identity = name, identity
        self.warnings: list[str] = []
        self._is_final = True  # whether a later run may take the parse that is being written

    def update(self, parses: Mapping[Path, Document], progress: Progress | None) -> None:
        """Write each document's parse to its path, unless that has it already."""
        lines = {path: self._first_line(document) for path, document in parses.items()}
        pending = [path for path in parses if not _starts_with(path, lines[path])]
        n_words = 0

        def advance(more: int) -> None:
            nonlocal n_words
            n_words += more
            if progress:
                progress(f"words parsed by {self.name}", n_words, None)

        for folder in {path.parent for path in pending}:
            folder.mkdir(parents=True, exist_ok=True)
            remove_leftovers(folder, (path.name for path in pending))
        for path in pending:
            advance(0)
            self._write(parses[path], path, lines[path], advance)

    def _first_line(self, document: Document) -> bytes:
        """Return a comment that changes with the text or the parser. A merge leaves it out."""
        text = checksum_of(document.path), document.name, document.encoding, document.unit.value
        digest = hashlib.sha256(ascii([text, self._identity]).encode()).hexdigest()
        return f"# generator = depagg parse {digest[:32]}\n".encode()

    def _write(
        self, document: Document, path: Path, first_line: bytes, advance: Callable[[int], None]
    ) -> None:
        with writing(at_once=True) as open_output:
            output, n_sentences = open_output(path), 0
            output.holds = Holds.DRAFT
            for table in self._tables(document, path):
                if self._is_final and not n_sentences:
                    output.write(first_line)
                output.write(to_bytes(named(table, document.id, n_sentences)))
                n_sentences += table.n_sentences
                advance(table.n_words)
        self.warnings = with_copies(self.warnings, filter(None, [output.copy]))

    @abstractmethod
    def _tables(self, document: Document, path: Path) -> Iterator[Table]:
        """Yield the parse of a document, part by part. It will be kept at this path."""


class Words(Parser):
    """The words and sentences that are given, or else those of Unicode's rules."""

    def __init__(self) -> None:
        super().__init__("words", __version__)

    def _tables(self, document: Document, path: Path) -> Iterator[Table]:
        for piece in document.pieces():
            if piece.given:
                yield piece.given
            else:
                refuse_unspaced(piece, document.file)
                yield on_text(words_of(piece), piece)


class Library(Parser):
    """A parser that an adapter loads once, and feeds a piece at a time."""

    def __init__(self, name: str, kind: str, model: str) -> None:
        self._adapter, self._model = ADAPTERS[kind], model
        self._loaded: dict[Unit, Parse] = {}
        super().__init__(name, (kind, model, self._adapter.identity(model)))

    def update(self, parses: Mapping[Path, Document], progress: Progress | None) -> None:
        with redirect_stdout(sys.stderr):  # which may be taking the merge
            super().update(parses, progress)
        self._loaded.clear()  # The next parser needs the memory.

    def _tables(self, document: Document, path: Path) -> Iterator[Table]:
        for piece in document.pieces():
            parse = table_of(self._parsed(piece, document), self.name)
            if not parse.n_words:
                raise DepaggError(f"{self.name} found no words", _GOES_ON, document.file)
            if piece.given and piece.given.n_words == parse.n_words:
                columns = {at: parse.columns[at] for at in (*TAG_COLUMNS, DEPREL)}
                yield without_extras(replace(piece.given.with_columns(columns), head=parse.head))
            else:
                if change := change_of(parse, piece):  # Stopping would not mend it.
                    self.warnings.append(f"{document.file}: {self.name} {change}")
                yield on_text(parse, piece)

    def _parsed(self, piece: Piece, document: Document) -> bytes:
        try:
            if document.unit not in self._loaded:
                self._loaded[document.unit] = self._adapter.load(self._model, document.unit)
            return self._loaded[document.unit](piece)
        except (DepaggError, MemoryError):
            raise
        except Exception as error:  # Each library has classes of its own.
            cause = f"{self.name} failed: {printable(str(error) or type(error).__name__)}"
            raise DepaggError(cause, _GOES_ON, document.file) from error


class Command(Parser):
    """A program that reads a text on its standard input, and prints its parse."""

    def __init__(self, name: str, command: str, reading: Reading, is_kept: bool) -> None:
        try:
            self._arguments = shlex.split(command.replace(os.sep, "/"))
        except ValueError as error:
            raise DepaggError(f"the command of {name} is malformed: {error}", _KINDS_HINT) from None
        if not (self._arguments and shutil.which(self._arguments[0])):
            cause = f"{name}: there is no program {quote(''.join(self._arguments[:1]))} to run"
            raise DepaggError(cause, "Install it, or give its path. No shell reads the command.")
        self._reading, self._is_kept = reading, is_kept
        files = filter(os.path.isfile, (each.rpartition("=")[2] for each in self._arguments))
        super().__init__(name, (self._arguments, list(map(checksum_of, files))))

    def _tables(self, document: Document, path: Path) -> Iterator[Table]:
        whole = Piece([x for piece in document.pieces() for x in piece.passages], document.unit)
        # What it prints may have cost hours or money, so that is kept until it has been read.
        digest = self._first_line(document).split()[-1][:8].decode()
        printed = path.with_name(f".{path.stem}.{digest}.printed")
        if not printed.exists():
            self._run(whole.text, printed, document.file)
        try:
            parse = self._read(printed, whole, document.file)
        except DepaggError as error:
            raise self._explained(error, printed, document.file) from None
        self.warnings += repair_warnings(
            [str(path) if self._is_kept else self.name], [parse.repairs]
        )
        yield on_text(parse, whole)
        if self._is_final:
            printed.unlink()

    def _read(self, printed: Path, text: Piece, file: str) -> Table:
        """Read what was printed, and refuse it or warn if it does not spell the text."""
        shown = str(printed) if self._is_kept else self.name
        parse = Table.chain(list(read_tables(Source(printed, shown, self.name, self._reading))))
        if not parse.n_words:
            raise DepaggError("there is no word in it", None, shown)
        change = change_of(parse, text)
        self._is_final = not (change and change.is_loss)  # so that every run tells of a loss
        if not (self._is_final or self._reading.skip_invalid):
            hint = "Pass --skip-invalid to let this parser abstain on those words."
            raise DepaggError(f"{self.name} {change}", hint, file)
        if change:
            self.warnings.append(f"{file}: {self.name} {change}")
        return parse

    def _explained(self, error: DepaggError, printed: Path, file: str) -> DepaggError:
        """Return an error in the command's output, with where to see that output."""
        way_out = "The command must print CoNLL." if type(error) is NotConll else error.hint
        where = f"To see what {self.name} prints for {file}, add --parses DIR."
        if self._is_kept:
            where = f"{self.name} printed {printed} for {file}. Delete it to run that again."
        hint = "\n  ".join(filter(None, [way_out, where]))
        return DepaggError(error.cause, hint, error.file, error.line)

    def _run(self, text: str, printed: Path, file: str) -> None:
        with ExitStack() as cleanup:
            stdin, stdout, stderr = (temporary_file(cleanup) for _ in range(3))
            spool(stdin, text.encode())
            stdin.seek(0)
            status = subprocess.call(self._arguments, stdin=stdin, stdout=stdout, stderr=stderr)
            stdout.seek(0)
            if status or not (parse := stdout.read()).strip():
                stderr.seek(max(stderr.tell() - _SHOWN_BYTES, 0))
                said = stderr.read().decode(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
                outcome = f"failed with status {status}" if status else "printed nothing"
                hint = "\n  ".join([*(f"| {printable(line)}" for line in said), _GOES_ON])
                raise DepaggError(f"{self.name} {outcome}", hint, file)
        with writing(at_once=True) as open_output:
            output = open_output(printed)
            output.holds = None
            output.write(parse)


def parsers_of(options: Options, are_kept: bool) -> list[Parser]:
    """Return the parsers that --parser names. `are_kept` says that their parses outlast the run."""
    parsers = [_parser_of(str(each), options.reading, are_kept) for each in listed(options.parser)]
    names = [parser.name.casefold() for parser in parsers]
    if twice := next((name for name in names if names.count(name) > 1), None):
        hint = "Give each its own name, as in --parser NAME=udpipe:FILE."
        raise DepaggError(f"two parsers are named {quote(twice)}", hint)
    if not (parsers or options.can_parse_alone):
        hint = "Add --parser, --builtin, or annotation to learn from, such as --corrections."
        raise DepaggError("there is no parser", hint)
    return parsers


def _parser_of(given: str, reading: Reading, is_kept: bool) -> Parser:
    with_name = _NAMED.fullmatch(given)
    name, rest = with_name.groups() if with_name else (None, given)
    kind, _, model = rest.partition(":")
    if kind.lower() in ADAPTERS and model:
        short = re.sub(r"[^\w.+-]+", "-", PurePath(model).name.removesuffix(".udpipe"))
        return Library(name or f"{kind.lower()}-{short}", kind.lower(), os.path.expanduser(model))
    if name is None:
        raise DepaggError(f"unknown parser {quote(given)}", _KINDS_HINT)
    return Command(name, rest, reading, is_kept)


def _starts_with(path: Path, line: bytes) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(len(line)) == line
    return False
