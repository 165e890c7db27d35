"""An input: checking it, and reading it once or several times."""

import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, cast

from depagg.conll.dialects import Dialect
from depagg.conll.frames import FOLD, frame_as_conllu
from depagg.conll.inputs import STDIN, name_of, read_chunks
from depagg.conll.objects import is_document, serialise
from depagg.conll.outputs import DESCRIPTOR, split_compression, write_all
from depagg.conll.overwriting import is_passed_over, paths_among
from depagg.conll.read import Piece, read_piece
from depagg.conll.stream import (
    Stream,
    Survey,
    Window,
    count_rows,
    survey_opening,
    with_facts_of,
    without_stand_in_heads,
)
from depagg.conll.table import Table
from depagg.errors import DepaggError, quote
from depagg.options import Input, Readable, Reading

_ROWS_AT_ONCE = 45_000


class Source:
    """One input. `file` is what the user typed; `name` is what a model knows the parser by.

    An `origin` of None is a shard that this parser lacks.
    """

    def __init__(self, origin: Input | None, file: str, name: str, reading: Reading) -> None:
        self.origin, self.file, self.name, self.reading = origin, file, name, reading
        self.n_rows: int | None = None  # once they are counted
        self._spool: IO[bytes] | None = None  # a copy of what has been read of a pipe
        self._spooled: list[int] = []  # each chunk's size there
        self._unread: Iterator[bytes] | None = None  # the rest of the pipe
        self._survey: Survey | None = None
        self._size: int | None = None  # in bytes, when it was last read to its end
        self._last_stamp: object = None  # the file's stamp when it was last read to its end

    @property
    def path(self) -> str | None:
        return os.fspath(self.origin) if isinstance(self.origin, str | os.PathLike) else None

    @property
    def can_reread(self) -> bool:
        path = self.path or ""
        on_disk = path != STDIN and os.path.isfile(path) and not DESCRIPTOR.fullmatch(path)
        return self._spool is not None or on_disk

    def keep_for_rereading(self, cleanup: ExitStack) -> None:
        """If this input can be read only once, copy what is read to a temporary file."""
        if not self.can_reread and self.origin is not None:
            self._spool, self._unread = temporary_file(cleanup), self._unread or self._read()
            self._survey = None

    def keep_if_frame(self, cleanup: ExitStack) -> None:
        """Copy a data frame's CoNLL-U to a temporary file, since it is slow to make again."""
        if self._spool is None and self.can_reread:
            chunks = self.chunks()
            if FOLD in (opening := next(chunks, b"")):
                self._spool, self._unread = temporary_file(cleanup), chain([opening], chunks)

    def survey(self) -> Survey:
        """Return what is known of the file's format: from its opening, and what was streamed."""
        if self._survey is None:
            chunks = self.chunks() if self.can_reread else self._read()
            reread = self.chunks if self.can_reread else None
            self._survey, taken = survey_opening(chunks, reread, self.file, self.reading)
            if not self.can_reread:
                self._unread = chain(taken, chunks)
        return self._survey

    def dialect(self) -> Dialect:
        dialect = Dialect("conllx") if self.origin is None else self.survey().dialect
        return replace(dialect, role=self.reading.role, cut_from=self.reading.cut_from)

    def stream(self) -> Stream:
        """Return a stream from the input's start."""
        return Stream(self.file, self.dialect(), self.chunks())

    def note(self, stream: Stream, window: Window) -> None:
        """Add the facts that a window shows, for this input and for its stream."""
        stream.dialect = with_facts_of(stream.dialect, window.table)
        self._survey = self.survey()._replace(dialect=stream.dialect)

    def count_rows(self) -> int:
        """Count the lines that are neither blank nor comments, of an input that `can_reread`."""
        if self.n_rows is None:
            self.n_rows = sum(map(count_rows, self.chunks()))
        return self.n_rows

    def chunks(self) -> Iterator[bytes]:
        """Yield the input from its start, as UTF-8 in chunks of whole lines."""
        if self._spool is None or self._unread is None:
            stamp = self._stamp()
            was_checked = stamp is not None and stamp == self._last_stamp
            yield from self._unread or self._unchanged(self._read(was_checked))
            if stamp != self._stamp():
                raise _changed_while_read(self.file)
            self._last_stamp = stamp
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
            raise _changed_while_read(self.file)
        self._size = size

    def _stamp(self) -> tuple[int, int] | None:
        """Return the time and size of a file on disk, which tell whether it has changed."""
        if self.path is None or not self.can_reread:
            return None
        status = os.stat(self.path)
        return status.st_mtime_ns, status.st_size

    def _read(self, checked: bool = False) -> Iterator[bytes]:
        if self.path is not None or hasattr(self.origin, "read"):
            origin = cast(Readable, self.origin)
            chunks = read_chunks(origin, self.reading.encoding, self.file, checked, is_parse=True)
            if self.reading.format not in (None, "conllu"):
                return chunks
            return frame_as_conllu(chunks, self.file, self.reading.skip_invalid)
        if as_bytes := getattr(self.origin, "as_bytes", None):  # The result of a merge.
            return read_chunks(io.BytesIO(as_bytes()), None, self.file)
        return serialise(self.origin, self.file)


class ForwardReader:
    """Reads ranges of a file that ascend, holding little more than the one asked for."""

    def __init__(self, source: Source) -> None:
        self._name, self._chunks = source.file, source.chunks()
        self._chunk, self._start = b"", 0

    def __call__(self, start: int, stop: int) -> bytes:
        parts = []
        while True:
            parts.append(memoryview(self._chunk)[max(start - self._start, 0) : stop - self._start])
            if stop <= self._start + len(self._chunk):
                return b"".join(parts)
            self._start += len(self._chunk)
            if not (chunk := next(self._chunks, b"")):
                raise _changed_while_read(self._name)
            self._chunk = chunk

    def finish(self) -> None:
        """Read to the end, where the source checks that its length has not changed."""
        for _ in self._chunks:
            pass


def _changed_while_read(file: str) -> DepaggError:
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
    """Check and wrap an input such as gold, to which `--format` does not apply.

    `fallback` names it in messages if it has no file name.
    """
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
    return (without_stand_in_heads(table) for _, table in read_pieces(source))


def read_pieces(source: Source) -> Iterator[tuple[Piece, Table]]:
    """Yield a file piece by piece, each with a table that has every HEAD as it is written."""
    stream = source.stream()
    while True:
        window = stream.window(_ROWS_AT_ONCE)
        source.note(stream, window)
        data = window.read(window.byte[0], window.byte[-1])
        piece = Piece(source.file, source.dialect(), data, stream.line, window.is_last)
        yield piece, window.table_of(piece) or read_piece(piece)
        if window.is_last:
            return
        stream.skip(window)


def is_folder(source: Source) -> bool:
    return source.path is not None and os.path.isdir(source.path)


def listing(source: Source) -> dict[str, str]:
    """Map the names of all files under a folder, without compression suffixes, to their paths."""
    if not is_folder(source):
        cause = "this is not a folder" if os.path.exists(source.file) else "no such folder"
        raise DepaggError(cause, "Give folders for all the inputs, or files for all.", source.file)
    files: dict[str, str] = {}
    for path in files_below(source.file):
        key, _ = split_compression(Path(path).relative_to(source.file).as_posix())
        if files.setdefault(key, path) != path:
            hint = "Keep either the compressed file or the plain one."
            raise DepaggError("this shard is in its folder twice", hint, path)
    if not files:
        raise DepaggError("this folder has no files", "Check the path.", source.file)
    return files


def files_below(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the paths under a folder, following links but not into the folders `above`.

    Unlike `os.walk`, it reports a folder that cannot be listed.
    """
    if (real := os.path.realpath(folder)) in above:
        return
    try:
        names = sorted(name for name in os.listdir(folder) if not is_passed_over(name))
    except OSError as error:
        hint = "Check its permissions."
        raise DepaggError(f"cannot list this folder: {error.strerror}", hint, folder) from None
    for name in names:
        path = os.path.join(folder, name)
        yield from files_below(path, (*above, real)) if os.path.isdir(path) else [path]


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
