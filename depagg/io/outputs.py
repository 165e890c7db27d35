"""Outputs that appear whole or not at all."""

import bz2
import gzip
import lzma
import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from depagg.errors import DepaggError

Writable = str | os.PathLike[str] | IO[str] | IO[bytes]

STDOUT = "-"
PARTIAL_SUFFIX = ".depagg-partial"
# No name or time in the gzip header: the same content gives the same bytes.
_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=3),  # noqa: SIM115
}
COMPRESSED_SUFFIXES = tuple(_COMPRESSORS)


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
        else:
            self._name, self._stream = str(getattr(target, "name", "the output")), target

    def _open_path(self) -> None:
        exists = os.path.exists(self._name)
        if exists and not os.path.isfile(self._name):
            self._stream = open(self._name, "wb")  # noqa: SIM115 (a pipe or a device)
        else:
            self._final = os.path.realpath(self._name)
            folder, base = os.path.split(self._final)
            partial = os.path.join(folder, f".{base[:100]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
            self._stream = open(partial, "xb")  # noqa: SIM115
            self._partial = partial
            if exists:
                os.chmod(partial, stat.S_IMODE(os.stat(self._final).st_mode))
        self._opened.append(self._stream)
        if compress := _COMPRESSORS.get(os.path.splitext(self._name)[1].lower()):
            self._stream = compress(self._stream)
            self._opened.append(self._stream)

    def write(self, data: bytes) -> None:
        """Write UTF-8 bytes; a text file gets them as text."""
        with self._explaining():
            self._stream.write(data.decode() if hasattr(self._stream, "encoding") else data)

    def close(self) -> None:
        with self._explaining():
            if not self._opened:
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


@contextmanager
def writing() -> Iterator[Callable[[Writable], Output]]:
    """Yield a function that opens outputs. They all appear at the end, or on an error none do."""
    outputs: list[Output] = []

    def open_output(target: Writable) -> Output:
        outputs.append(Output(target))
        return outputs[-1]

    try:
        yield open_output
        for output in outputs:
            output.close()
        for output in outputs:
            output.commit()
    except BaseException:
        for output in outputs:
            output.discard()
        raise


def write_whole(target: Writable, data: bytes) -> None:
    with writing() as open_output:
        open_output(target).write(data)


def refuse_clashes(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse an output that is also an input or another output. Only paths and `-` can clash."""
    sources = {_identity(path) for path in _paths(inputs) if path != STDOUT}
    taken: set[object] = set()
    for path in _paths(outputs):
        if path == os.devnull:
            continue
        identity = STDOUT if path in (STDOUT, "/dev/stdout") else _identity(path)
        if identity in sources:
            raise DepaggError("this output is also an input", "Write to another path.", path)
        if identity in taken and identity == STDOUT:
            hint = "Give one of them a file, for example with -o."
            raise DepaggError("two outputs would both go to stdout", hint)
        if identity in taken:
            raise DepaggError("two outputs have this path", "Give each its own.", path)
        taken.add(identity)


def _paths(things: Iterable[object]) -> list[str]:
    return [os.fspath(thing) for thing in things if isinstance(thing, str | os.PathLike)]


def _identity(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
