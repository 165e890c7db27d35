"""Outputs that appear whole or not at all."""

import errno
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from depagg.errors import DepaggError

Writable = str | os.PathLike[str] | IO[str] | IO[bytes]

STDOUT = "-"
# A name for a file that the shell has opened already.
DESCRIPTOR = re.compile(r"/(dev|proc/self)/fd/\d+|/dev/std(in|out|err)")

_PARTIAL = re.compile(r"\.(.*)\.[0-9a-f]{8}\.depagg-partial", re.DOTALL)
# At four bytes each, this many characters still leave a partial file's name short enough.
_PARTIAL_NAME_CHARS = 50
_COMPRESSION_LEVELS = {".gz": 6, ".bz2": 9, ".xz": 3, ".zst": 3}


def split_compression(name: str) -> tuple[str, str]:
    """`a.conllu.gz` as `a.conllu` and `.gz`; the second is empty for a plain file."""
    plain, suffix = os.path.splitext(name)
    return (plain, suffix) if suffix in _COMPRESSION_LEVELS else (name, "")


class Output:
    """A path, `-` or an open file, to write to."""

    def __init__(self, target: Writable, pending: ExitStack) -> None:
        """Open the target. A file gets its content when `pending` ends without an error."""
        self.can_restart, self._compression = False, ""
        file: Any = target
        if target == STDOUT:
            self._name, file = "standard output", getattr(sys.stdout, "buffer", sys.stdout)
        elif isinstance(target, str | os.PathLike):
            self._name = os.fspath(target)
            self._compression = split_compression(self._name.lower())[1]
            self.can_restart = not _is_stream(self._name)
            file = pending.enter_context(_opened(self._name))
        elif hasattr(target, "write"):
            self._name = str(getattr(target, "name", "the output"))
        else:
            cause = f"an output is of type {type(target).__name__}"
            raise DepaggError(cause, "Give a path or an open file.")
        self._file = file
        self._begin()
        pending.callback(self._abandon)

    @property
    def checksum(self) -> int:
        """The CRC-32 of the bytes as they are stored, once the output is finished."""
        return self._sink.checksum

    def write(self, data: bytes) -> None:
        """Write UTF-8 bytes; a text file gets them as text."""
        with _explaining(self._name):
            self._stream.write(data)

    def restart(self) -> None:
        """Drop all that was written. Only for an output that `can_restart`."""
        with _explaining(self._name):
            self._stream.close()
            self._file.seek(0)
            self._file.truncate()
        self._begin()

    def finish(self) -> None:
        """Write out all that is buffered, so that a full disk shows before any file is replaced."""
        with _explaining(self._name):
            self._stream.close()
            if hasattr(self._file, "flush"):
                self._file.flush()

    def _begin(self) -> None:
        self._sink = _Sink(self._file)
        stream: Any = self._sink
        if level := _COMPRESSION_LEVELS.get(self._compression):
            format = self._compression.lstrip(".")
            stream = xopen(stream, "wb", level, threads=0, format=format)
        self._stream = stream

    def _abandon(self) -> None:
        with suppress(OSError, ValueError):
            self._stream.close()


class _Sink(io.RawIOBase):
    """Passes bytes on to a file of any kind, which it leaves open, and keeps their checksum."""

    def __init__(self, file: IO[Any]) -> None:
        self._file, self.checksum = file, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self.checksum = zlib.crc32(data, self.checksum)
        if isinstance(self._file, io.RawIOBase):
            write_all(self._file, data)
        else:
            self._file.write(data.decode() if hasattr(self._file, "encoding") else data)
        return len(data)


def _is_stream(path: str) -> bool:
    """Whether a path is a pipe, a device or a file that the shell has opened."""
    return os.path.exists(path) and (not os.path.isfile(path) or bool(DESCRIPTOR.fullmatch(path)))


@contextmanager
def _opened(path: str) -> Iterator[IO[bytes]]:
    """Open a hidden file that takes this path at the end, or else the pipe or device there."""
    import safer

    if path.endswith(os.sep) or os.path.isdir(path):
        raise DepaggError("this output is a folder", "Name a file.", path)
    with _explaining(path):
        if _is_stream(path):
            file: Any = open(path, "ab")  # noqa: SIM115
        elif os.path.exists(path) and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        else:
            folder, name = os.path.split(os.path.realpath(path))
            hidden = f".{name[:_PARTIAL_NAME_CHARS]}.{os.urandom(4).hex()}.depagg-partial"
            file = safer.open(path, "wb", temp_file=os.path.join(folder, hidden))
    try:
        yield file
    except BaseException:
        with suppress(OSError):  # Closing fails again on a full disk; the first error says more.
            file.__exit__(*sys.exc_info())
        raise
    with _explaining(path):
        file.close()


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    """Turn a failure to write into a `DepaggError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        hint = "Check that its folder exists, can be written to and has free space."
        raise DepaggError(f"cannot write it: {error.strerror or error}", hint, name) from None
    except ValueError as error:
        hint = "Give a path, or a file that is open for writing bytes or UTF-8."
        raise DepaggError(f"cannot write it: {error}", hint, name) from None


def write_all(file: Any, data: bytes) -> None:
    """Write all of `data` to an unbuffered file, which may take only a part at each call."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) or 0 :]


_held: ContextVar[ExitStack | None] = ContextVar("held", default=None)


@contextmanager
def writing(at_once: bool = False) -> Iterator[Callable[[Writable], Output]]:
    """Yield a function that opens outputs. They all appear at the end, or on an error none do.

    Within `holding_back` they wait for the end of that, unless they are wanted `at_once`.
    """
    outputs: list[Output] = []

    def open_output(target: Writable) -> Output:
        outputs.append(Output(target, pending))
        return outputs[-1]

    with ExitStack() as pending:
        yield open_output
        for output in outputs:
            output.finish()
        if not at_once and (held := _held.get()):
            held.enter_context(pending.pop_all())


@contextmanager
def holding_back() -> Iterator[None]:
    """Commit together, or not at all, what several calls write: a merge and its report, say."""
    if _held.get():
        yield
        return
    with ExitStack() as held:
        token = _held.set(held)
        held.callback(_held.reset, token)
        yield


def write_whole(target: Writable, data: bytes, at_once: bool = False) -> None:
    with writing(at_once) as open_output:
        open_output(target).write(data)


def remove_leftovers(folder: Path, names: Iterable[str]) -> None:
    """Remove the partial files of these outputs, which only a killed run leaves."""
    stems = {name[:_PARTIAL_NAME_CHARS] for name in names}
    for entry in os.listdir(folder):
        if (partial := _PARTIAL.fullmatch(entry)) and partial[1] in stems:
            (folder / entry).unlink(missing_ok=True)
