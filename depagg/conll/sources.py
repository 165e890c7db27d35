"""An input: checking it, telling its format, and reading it once or several times."""

import io
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np

from depagg.conll.column import DEPREL, UPOS, XPOS
from depagg.conll.conll09 import with_conll09_columns
from depagg.conll.dialects import Dialect, recognise, with_tag_set
from depagg.conll.documents import Document, is_document
from depagg.conll.facts import COUNTED_LABELS, Facts
from depagg.conll.read import Piece, read_piece
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.errors import DepaggError, quote
from depagg.io.inputs import STDIN, Readable, count_lines, name_of, read_chunks
from depagg.io.outputs import split_compression, write_all
from depagg.io.paths import DESCRIPTOR, paths_among
from depagg.limits import MAX_BLOCK_BYTES, MAX_BLOCK_WORDS, MAX_SENTENCE_WORDS
from depagg.options import Reading
from depagg.ud import labels as ud

if TYPE_CHECKING:
    from conllu import TokenList

    Input = Readable | Iterable[TokenList] | Document | Iterable[Document]
    Inputs = Sequence[Input] | Mapping[str, Input]
else:
    Input = Inputs = Any


OPENING_BYTES = 1 << 18
_MAX_PIECE_BYTES = 1 << 23
_SENTENCE_NUMBER = re.compile(rb"#\s*sentence_number\s*=")
_ANSWERS = re.compile(rb"#\s*depagg_answers\s*=")
_READ_BYTES = 1_400_000


class Source:
    """One input. `file` is what the user typed; `name` is what a model knows the parser by.

    An `origin` of None is a shard that this parser lacks.
    """

    def __init__(self, origin: Input | None, file: str, name: str, reading: Reading) -> None:
        self.origin, self.file, self.name, self.reading = origin, file, name, reading
        self._spool: IO[bytes] | None = None
        self._spooled: list[int] = []
        self._unread: Iterator[bytes] | None = None
        self._survey: Survey | None = None
        self._size: int | None = None
        self._checked: object = None  # the file's stamp when it was last read to its end

    @property
    def path(self) -> str | None:
        return os.fspath(self.origin) if isinstance(self.origin, str | os.PathLike) else None

    @property
    def can_reread(self) -> bool:
        on_disk = self.path not in (None, STDIN) and os.path.isfile(self.path or "")
        return self._spool is not None or (on_disk and not DESCRIPTOR.fullmatch(self.path or ""))

    def keep_for_rereading(self, cleanup: ExitStack) -> None:
        """If this input can be read only once, copy what is read to a temporary file."""
        if not self.can_reread and self.origin is not None:
            self._spool, self._unread = temporary_file(cleanup), self._unread or self._read()
            self._survey = None

    def survey(self) -> "Survey":
        """Return what is known of the file's format: from its opening, and what was streamed."""
        if self._survey is None:
            chunks = self.chunks() if self.can_reread else self._read()
            reread = self.chunks if self.can_reread else None
            self._survey, taken = Survey.of_opening(chunks, reread, self.file, self.reading)
            if not self.can_reread:
                self._unread = chain(taken, chunks)
        return self._survey

    def dialect(self) -> Dialect:
        dialect = Dialect("conllx") if self.origin is None else self.survey().dialect
        return replace(dialect, role=self.reading.role)

    def chunks(self) -> Iterator[bytes]:
        """Yield the input from its start, as UTF-8 in chunks of whole lines."""
        if self._spool is None or self._unread is None:
            stamp = self._stamp()
            checked = stamp is not None and stamp == self._checked
            yield from self._unread or self._unchanged(self._read(checked))
            self._checked = stamp
            return
        self._spool.seek(0)
        yield from map(self._spool.read, self._spooled)
        for chunk in self._unread:
            spool(self._spool, chunk)
            self._spooled.append(len(chunk))
            yield chunk

    def _unchanged(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Yield the chunks, and raise an error if their total differs from the last reading's."""
        size = 0
        for chunk in chunks:
            size += len(chunk)
            yield chunk
        if self._size not in (None, size):
            raise changed_while_read(self.file)
        self._size = size

    def _stamp(self) -> tuple[int, int] | None:
        if self.path is None or not self.can_reread:
            return None
        status = os.stat(self.path)
        return status.st_mtime_ns, status.st_size

    def _read(self, checked: bool = False) -> Iterator[bytes]:
        if self.path is not None or hasattr(self.origin, "read"):
            origin = cast(Readable, self.origin)
            return read_chunks(origin, self.reading.encoding, self.file, checked)
        if as_bytes := getattr(self.origin, "as_bytes", None):  # The result of a merge.
            return read_chunks(io.BytesIO(as_bytes()), None, self.file)
        from depagg.conll.tokenlists import serialise

        return serialise(self.origin, self.file)


def changed_while_read(file: str) -> DepaggError:
    hint = "Wait until the parser has finished writing it."
    return DepaggError("the file changed while it was read", hint, file)


def check_readable(origin: object, role: str, otherwise: str) -> None:
    """Raise an error unless `origin` is an existing path or a file open for reading.

    `role` names the input in the message, and `otherwise` what else it could have been.
    """
    if isinstance(origin, str | os.PathLike):
        path = os.fspath(origin)
        if not path or "\0" in path or ("\n" in path and not os.path.exists(path)):
            hint = "Name a file. From Python, text can be given as io.StringIO(text)."
            raise DepaggError(f"{role} is {quote(path)}, which is not a path", hint)
        try:
            if origin != STDIN:
                os.stat(path)
        except FileNotFoundError:
            raise DepaggError("no such file", "Check the path.", path) from None
        except OSError as error:
            hint = "Check the path and its permissions."
            raise DepaggError(f"cannot read it: {error.strerror}", hint, path) from None
    elif not hasattr(origin, "read"):
        hint = f"Give a path, an open file or {otherwise}."
        raise DepaggError(f"{role} is of type {type(origin).__name__}", hint)
    elif getattr(origin, "closed", False) or not getattr(origin, "readable", lambda: True)():
        raise DepaggError(f"{role} is not open for reading", "Open it, or give its path.")


def paths_of(origins: Iterable[object]) -> tuple[str, ...]:
    """Return the absolute paths of the inputs on disk, so that no output overwrites them."""
    return tuple(path if path == STDIN else os.path.abspath(path) for path in paths_among(origins))


def source_of(origin: Input, fallback: str, reading: Reading) -> Source:
    """Wrap an input other than the parses, such as gold. `--format` does not apply to it."""
    is_file = isinstance(origin, str | os.PathLike) or hasattr(origin, "read")
    is_objects = is_document(origin) or isinstance(origin, Iterable)
    if is_file or isinstance(origin, bytes) or not is_objects:
        check_readable(origin, fallback, "a list of conllu.TokenList")
    file = name_of(cast(Readable, origin)) if is_file else "<file>"
    file = fallback if file == "<file>" else file
    return Source(origin, file, file, replace(reading, format=None, is_gold=True))


def refuse_double_stdin(origins: Iterable[object]) -> None:
    if sum(isinstance(origin, str) and origin in (STDIN, "/dev/stdin") for origin in origins) > 1:
        raise DepaggError("standard input is named twice", "Use `-` for one input only.")


def read_tables(source: Source) -> Iterator[Table]:
    """Yield a file's sentences in order, some tens of thousands of words at a time."""
    for piece, _ in read_pieces(source):
        yield without_skipped_sentences(read_piece(piece))


def read_pieces(source: Source) -> Iterator[tuple[Piece, Table]]:
    """Yield pieces of whole sentences, each with a table that passes over its faults."""
    survey = source.survey()
    chunks, rest, line, has_ended = source.chunks(), b"", 1, False
    while not has_ended:
        parts, size = [rest], 0
        # Doubling keeps the reading of one very long sentence linear.
        while size <= max(len(rest), _READ_BYTES) and not has_ended:
            parts.append(next(chunks, b""))
            size, has_ended = size + len(parts[-1]), not parts[-1]
        data = b"".join(parts)
        table = read_piece(Piece(source.file, source.dialect(), data, line), peeking=True)
        survey.note(table)
        if has_ended and not table.n_words:
            read_piece(Piece(source.file, source.dialect(), data, line))
            raise no_words(source)
        if not has_ended and table.n_sentences < 2:
            if len(data) > MAX_BLOCK_BYTES or count_lines(data) > 2 * MAX_BLOCK_WORDS:
                read_piece(Piece(source.file, source.dialect(), data, line))
                raise too_far(source.file, line)
            rest = data
            continue
        # The last sentence may go on in the next chunk.
        end = len(data) if has_ended else int(line_starts(data)[table.line[-1] - line])
        yield Piece(source.file, source.dialect(), data[:end], line, has_ended), table
        rest, line = data[end:], int(table.line[-1])


def line_starts(data: bytes) -> np.ndarray[Any, Any]:
    """Return the byte at which each line starts, and the end."""
    return np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)


def no_words(source: Source) -> DepaggError:
    hint = "Check that the parser finished, or name its format with --format."
    hint = "Check that this is the right file." if source.reading.is_gold else hint
    return DepaggError("no line of this file is a word", hint, source.file)


def too_far(file: str, line: int) -> DepaggError:
    """Return the error for files that share no sentence break within the limits."""
    return DepaggError(
        f"no sentence break that all files share comes within the limit of "
        f"{MAX_BLOCK_WORDS:,} words or {MAX_BLOCK_BYTES // 10**6} MB from here",
        f"Check that the files hold the same text, in sentences of at most "
        f"{MAX_SENTENCE_WORDS:,} words.",
        file,
        line,
    )


def without_skipped_sentences(table: Table) -> Table:
    """Remove the heads of sentences in which every word has HEAD 0 and DEPREL `_`.

    Annotation tools export a sentence that nobody has parsed in that way.
    """
    is_root = table.head == ROOT
    if np.count_nonzero(is_root) <= table.n_sentences:
        return table
    is_blank = is_root & table.columns[DEPREL].blank
    sizes = np.diff(table.sentences)
    is_skipped = np.logical_and.reduceat(is_blank, table.sentences[:-1]) & (sizes > 1)
    if not is_skipped.any():
        return table
    head = np.where(np.repeat(is_skipped, sizes), NO_HEAD, table.head)
    repairs = table.repairs + Counter(no_head=int(sizes[is_skipped].sum()))
    return replace(table, head=head, repairs=repairs)


class Survey:
    """What is known of a file. Whoever reads it past its opening shows each part to `note`."""

    def __init__(self, dialect: Dialect, opening: bytes = b"") -> None:
        self.numbers_sentences = _SENTENCE_NUMBER.search(opening) is not None
        self.holds_answers = _ANSWERS.search(opening) is not None  # the page saved it
        self.dialect = replace(dialect, facts=Facts(is_surveyed=True))

    @classmethod
    def of_opening(
        cls,
        chunks: Iterator[bytes],
        reread: Callable[[], Iterable[bytes]] | None,
        name: str,
        reading: Reading,
    ) -> tuple["Survey", list[bytes]]:
        """Read on until the labels are counted. For a pipe, also give back what was taken."""
        taken: list[bytes] = []
        while sum(map(len, taken)) < OPENING_BYTES and (chunk := next(chunks, None)) is not None:
            taken.append(chunk)
        opening = b"".join(taken)
        # The same stretch, however the text arrived.
        start = opening[: opening.find(b"\n", OPENING_BYTES - 1) + 1 or None]
        dialect = recognise(start, name, reading.format, reading.is_gold, reading.skip_invalid)
        if dialect.format == "conll09":
            dialect = with_conll09_columns(dialect, reread() if reread else [start])

        def text() -> Iterator[bytes]:
            yield opening
            while reread or sum(map(len, taken)) < _MAX_PIECE_BYTES:
                if (chunk := next(chunks, None)) is None:
                    return
                taken.extend([] if reread else [chunk])
                yield chunk

        survey = cls(dialect, start)
        survey._count_labels(_whole_sentences(text()), name)
        return survey, taken

    def note(self, parse: Table) -> None:
        """Add what these sentences show. Seeing them twice changes nothing."""
        dialect = self.dialect
        facts = dialect.facts.with_piece(parse)
        if UPOS in facts.filled - dialect.facts.filled:
            tags = parse.columns[UPOS]
            dialect = with_tag_set(dialect, tags[~tags.blank][: ud.JUDGED_TAGS].strings())
            if dialect.columns != parse.dialect.columns:
                filled = facts.filled - {XPOS} if dialect.ud_tags else facts.filled | {XPOS}
                facts = replace(facts, filled=filled)
        if dialect.may_be_conllu and (facts.comment_keys or "SpaceAfter" in facts.misc_keys):
            dialect = replace(dialect, format="conllu", may_be_conllu=False)
        running_ids = dialect.running_ids or parse.repairs["running_ids"] > 0
        self.dialect = replace(dialect, running_ids=running_ids, facts=facts)

    def _count_labels(self, pieces: Iterable[bytes], name: str) -> None:
        line = 1
        for data in pieces:
            parse = read_piece(Piece(name, self.dialect, data, line), peeking=True)
            self.dialect = replace(self.dialect, facts=self.dialect.facts.with_opening(parse))
            self.note(parse)
            # A long stretch without words is past some limit, which the next reading refuses.
            is_stuck = not parse.n_words and len(data) >= OPENING_BYTES
            if is_stuck or self.dialect.facts.n_labels >= COUNTED_LABELS:
                return
            line += count_lines(data)


def _whole_sentences(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        if (end := chunk.rfind(b"\n\n") + 2) < 2 and len(rest) < _MAX_PIECE_BYTES:
            rest += chunk
        else:
            end = end if end >= 2 else len(chunk)
            yield b"".join((rest, memoryview(chunk)[:end]))
            rest = chunk[end:]
    if rest:
        yield rest


def is_folder(source: Source) -> bool:
    return source.path is not None and os.path.isdir(source.path)


def listing(source: Source) -> dict[str, str]:
    """Map the names of all files under a folder, without compression suffixes, to their paths."""
    if not is_folder(source):
        cause = "this is not a folder" if os.path.exists(source.file) else "no such folder"
        raise DepaggError(cause, "Give folders for all the inputs, or files for all.", source.file)
    files: dict[str, str] = {}
    for path in _files_below(source.file, ()):
        key, _ = split_compression(Path(path).relative_to(source.file).as_posix())
        if files.setdefault(key, path) != path:
            hint = "Keep either the compressed file or the plain one."
            raise DepaggError("this shard is in its folder twice", hint, path)
    if not files:
        raise DepaggError("this folder has no files", "Check the path.", source.file)
    return files


def _files_below(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    """Yield the paths under a folder, following links but not into the folders `above`.

    Unlike `os.walk`, it reports a folder that cannot be listed.
    """
    if (real := os.path.realpath(folder)) in above:
        return
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        hint = "Check its permissions."
        raise DepaggError(f"cannot list this folder: {error.strerror}", hint, folder) from None
    for path in (os.path.join(folder, name) for name in names):
        yield from _files_below(path, (*above, real)) if os.path.isdir(path) else [path]


def temporary_file(cleanup: ExitStack) -> IO[bytes]:
    """Open a file under TMPDIR that has no name, and so is gone even after a kill."""
    try:
        return cleanup.enter_context(tempfile.TemporaryFile(buffering=0, prefix="depagg-"))
    except OSError as error:
        raise _no_room(error) from None


def spool(file: IO[bytes], data: bytes) -> None:
    """Append to a temporary file, with a clear error if the disk is full."""
    try:
        write_all(file, data)
    except OSError as error:
        raise _no_room(error) from None


def _no_room(error: OSError) -> DepaggError:
    cause = f"cannot write a temporary file: {error.strerror}"
    return DepaggError(cause, "Set TMPDIR to a folder with free space.")
