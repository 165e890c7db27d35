"""Outputs that appear whole or not at all."""

import bz2
import errno
import gzip
import io
import lzma
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from depagg.errors import DepaggError
from depagg.io.paths import DESCRIPTOR, STDOUT

Writable = str | os.PathLike[str] | IO[str] | IO[bytes]

_PARTIAL = re.compile(r"\.(.*)\.[0-9a-f]{8}\.depagg-partial", re.DOTALL)
# At four bytes each, this many characters still leave a partial file's name short enough.
_PARTIAL_NAME_CHARS = 50
# No name or time in the gzip header: the same content gives the same bytes.
_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=3),  # noqa: SIM115
}


def split_compression(name: str) -> tuple[str, str]:
    """`a.conllu.gz` as `a.conllu` and `.gz`; the second is empty for a plain file."""
    plain, suffix = os.path.splitext(name)
    return (plain, suffix) if suffix in _COMPRESSORS else (name, "")


class Output:
    """A path, `-` or an open file. A path gets its content only at `commit`."""

    def __init__(self, target: Writable) -> None:
        self._partial: str | None = None
        self._opened: list[IO[bytes]] = []
        self._stream: IO[Any]
        if target == STDOUT:
            self._name, self._stream = "standard output", getattr(sys.stdout, "buffer", sys.stdout)
        elif isinstance(target, str | os.PathLike):
            self._name = os.fspath(target)
            with self._explaining():
                self._open_path()
        elif hasattr(target, "write"):
            self._name, self._stream = str(getattr(target, "name", "the output")), target
        else:
            cause = f"an output is of type {type(target).__name__}"
            raise DepaggError(cause, "Give a path or an open file.")

    def _open_path(self) -> None:
        if self._name.endswith(os.sep) or os.path.isdir(self._name):
            raise DepaggError("this output is a folder", "Name a file.", self._name)
        exists = os.path.exists(self._name)
        if exists and (not os.path.isfile(self._name) or DESCRIPTOR.fullmatch(self._name)):
            self._stream = open(self._name, "ab")  # noqa: SIM115 (a pipe, a device or `>>`)
        elif exists and not os.access(self._name, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        else:
            self._final = os.path.realpath(self._name)
            folder, base = os.path.split(self._final)
            name = f".{base[:_PARTIAL_NAME_CHARS]}.{os.urandom(4).hex()}.depagg-partial"
            self._stream = open(os.path.join(folder, name), "xb")  # noqa: SIM115
            self._partial = os.path.join(folder, name)
            with suppress(OSError):  # The file is new, or its file system has no modes.
                os.chmod(self._partial, stat.S_IMODE(os.stat(self._final).st_mode))
        self._opened.append(self._stream)
        if compress := _COMPRESSORS.get(os.path.splitext(self._name)[1].lower()):
            self._stream = compress(self._stream)
            self._opened.append(self._stream)

    def write(self, data: bytes) -> None:
        """Write UTF-8 bytes; a text file gets them as text."""
        with self._explaining():
            if isinstance(self._stream, io.RawIOBase):
                write_all(self._stream, data)
            else:
                self._stream.write(data.decode() if hasattr(self._stream, "encoding") else data)

    def close(self) -> None:
        with self._explaining():
            if not self._opened and hasattr(self._stream, "flush"):
                self._stream.flush()
            for stream in reversed(self._opened):
                stream.close()

    def commit(self) -> None:
        if self._partial:
            with self._explaining():
                os.replace(self._partial, self._final)

    def discard(self) -> None:
        for stream in reversed(self._opened):
            with suppress(OSError, ValueError):
                stream.close()
        if self._partial:
            with suppress(OSError):
                os.unlink(self._partial)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            hint = "Check that its folder exists, can be written to and has free space."
            cause = f"cannot write it: {error.strerror or error}"
            raise DepaggError(cause, hint, self._name) from None
        except ValueError as error:
            hint = "Give a path, or a file that is open for writing bytes or UTF-8."
            raise DepaggError(f"cannot write it: {error}", hint, self._name) from None


def write_all(file: Any, data: bytes) -> None:
    """Write all of `data` to an unbuffered file, which may take only a part at each call."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) or 0 :]


_held: ContextVar[list[Output] | None] = ContextVar("held", default=None)


@contextmanager
def writing(at_once: bool = False) -> Iterator[Callable[[Writable], Output]]:
    """Yield a function that opens outputs. They all appear at the end, or on an error none do.

    Within `holding_back` they wait for the end of that, unless they are wanted `at_once`.
    """
    outputs: list[Output] = []

    def open_output(target: Writable) -> Output:
        outputs.append(Output(target))
        return outputs[-1]

    with _discarded_on_error(outputs):
        yield open_output
        for output in outputs:
            output.close()
        if at_once or (held := _held.get()) is None:
            for output in outputs:
                output.commit()
        else:
            held += outputs


@contextmanager
def holding_back() -> Iterator[None]:
    """Commit together, or not at all, what several calls write: a merge and its report, say."""
    outputs: list[Output] = []
    token = _held.set(outputs)
    try:
        with _discarded_on_error(outputs):
            yield
            for output in outputs:
                output.commit()
    finally:
        _held.reset(token)


@contextmanager
def _discarded_on_error(outputs: list[Output]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for output in outputs:
            output.discard()
        raise


def write_whole(target: Writable, data: bytes, at_once: bool = False) -> None:
    with writing(at_once) as open_output:
        open_output(target).write(data)


def remove_leftovers(folder: Path, names: Iterable[str]) -> None:
    """Remove the partial files of these outputs, which only a killed run leaves."""
    openings = {name[:_PARTIAL_NAME_CHARS] for name in names}
    for entry in os.listdir(folder):
        if (partial := _PARTIAL.fullmatch(entry)) and partial[1] in openings:
            (folder / entry).unlink(missing_ok=True)
