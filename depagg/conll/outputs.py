"""Outputs that appear whole or not at all, and that replace nothing for good but their own."""

import errno
import filecmp
import hashlib
import io
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from xopen import xopen

from depagg.conll.checksums import Holds, checksum_of, recall, remember
from depagg.conll.overwriting import STDOUT as STDOUT
from depagg.conll.overwriting import keep_copy, refuse_answers
from depagg.errors import DepaggError
from depagg.options import Writable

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
        self.holds: Holds | None = Holds.REPORT  # None for a record, which nobody edits
        self.copy: str | None = None  # where the file that it replaces is kept
        # Whether something other than the state folder shows the file with a checksum to be ours.
        self.vouches_for: Callable[[str], bool] = lambda _: False
        self.can_restart, self._compression, self._is_file = False, "", False
        file: Any = target
        if target == STDOUT:
            self._name, file = "standard output", getattr(sys.stdout, "buffer", sys.stdout)
            pending.push(partial(self._settle, time.time_ns()))
        elif isinstance(target, str | os.PathLike):
            self._name = os.fspath(target)
            self._compression = split_compression(self._name.lower())[1]
            self.can_restart = self._is_file = not is_stream(self._name)
            if self._is_file:
                refuse_answers(self._name)
                pending.push(partial(self._settle, None))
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
    def checksum(self) -> str:
        """The SHA-256 of the bytes as they are stored, once the output is finished."""
        return self._sink.digest.hexdigest()

    def write(self, data: bytes) -> None:
        """Write UTF-8 bytes; a text file gets them as text."""
        with _explaining(self._name):
            self._stream.write(data)
        if self._compression:
            self._unpacked.update(data)

    def restart(self) -> None:
        """Drop all that was written. Only for an output that `can_restart`."""
        with _explaining(self._name):
            self._stream.close()
            self._file.seek(0)
            self._file.truncate()
        self._begin()

    def finish(self) -> None:
        """Do all that can fail before any file is replaced: write out, and copy what is there."""
        with _explaining(self._name):
            self._stream.close()
            if hasattr(self._file, "flush"):
                self._file.flush()
        try:
            if self._is_file and self.holds and self._would_lose_something():
                self.copy = keep_copy(self._name)
        except OSError as error:
            cause = f"this file is not depagg's own, and cannot be copied: {error.strerror}"
            raise DepaggError(cause, "Move it, or write to another path.", self._name) from None

    def _would_lose_something(self) -> bool:
        if not os.path.exists(self._name) or not os.path.getsize(self._name):
            return False
        found = checksum_of(self._name)
        return not (found == self.checksum or self.vouches_for(found) or recall(self._name, found))

    def _settle(self, time_ns: int | None, error: type[BaseException] | None, *_: object) -> None:
        """Remember what was written. After an error, drop a copy that proved needless."""
        with suppress(OSError):
            if error and self.copy and filecmp.cmp(self._name, self.copy, shallow=False):
                os.remove(self.copy)
            if not error and self.holds:
                time_ns = time_ns or os.stat(self._name).st_mtime_ns
                remember(self._name, self.checksum, self.holds, time_ns)
                if self._compression:  # A draft stays a draft when it is unpacked.
                    remember(self._name, self._unpacked.hexdigest(), self.holds, time_ns)

    def _begin(self) -> None:
        self._sink, self._unpacked = _Sink(self._file), hashlib.sha256()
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
        self._file, self.digest = file, hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self.digest.update(data)
        if isinstance(self._file, io.RawIOBase):
            write_all(self._file, data)
        else:
            self._file.write(data.decode() if hasattr(self._file, "encoding") else data)
        return len(data)


def is_stream(path: str) -> bool:
    """Whether a path is a pipe, a device or a file that the shell has opened."""
    return os.path.exists(path) and (not os.path.isfile(path) or bool(DESCRIPTOR.fullmatch(path)))


@contextmanager
def _opened(path: str) -> Iterator[IO[bytes]]:
    """Open a hidden file that takes this path at the end, or else the pipe or device there."""
    import safer

    if path.endswith(os.sep) or os.path.isdir(path):
        raise DepaggError("this output is a folder", "Name a file.", path)
    with _explaining(path):
        if is_stream(path):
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


class _Held(NamedTuple):
    pending: ExitStack
    copies: list[str]


_held: ContextVar[_Held | None] = ContextVar("held", default=None)


@contextmanager
def writing(at_once: bool = False) -> Iterator[Callable[[Writable], Output]]:
    """Yield a function that opens outputs. They all appear at the end, or on an error none do.

    Within `holding_back` they wait for the end of that, and elsewhere each copy that is kept gets
    a Python warning. Outputs that are wanted `at_once` do neither.
    """
    outputs: list[Output] = []

    def open_output(target: Writable) -> Output:
        outputs.append(Output(target, pending))
        return outputs[-1]

    held = None if at_once else _held.get()
    with ExitStack() as pending:
        yield open_output
        for output in outputs:
            output.finish()
        copies = [output.copy for output in outputs if output.copy]
        if held:
            held.pending.enter_context(pending.pop_all())
            held.copies.extend(copies)
    if not (held or at_once):
        for line in with_copies([], copies):
            warnings.warn(line, stacklevel=1)


@contextmanager
def holding_back() -> Iterator[list[str]]:
    """Commit together, or not at all, what several calls write: a merge and its report, say.

    Yields a list, which gets the paths of the copies that are kept of what they replace.
    """
    if held := _held.get():
        yield held.copies
        return
    with ExitStack() as pending:
        held = _Held(pending, [])
        pending.callback(_held.reset, _held.set(held))
        yield held.copies


def with_copies(lines: Sequence[str], copies: Iterable[str]) -> list[str]:
    """Return these warnings, each once, and one for each copy."""
    told = [
        f"{copy.rpartition('.~')[0]}: was edited, or not written by depagg, so it is kept as {copy}"
        for copy in copies
    ]
    return list(dict.fromkeys([*lines, *told]))


def write_whole(target: Writable, data: bytes, holds: Holds = Holds.REPORT) -> None:
    with writing() as open_output:
        output = open_output(target)
        output.holds = holds
        output.write(data)


def remove_leftovers(folder: Path, names: Iterable[str]) -> None:
    """Remove the partial files of these outputs, which only a killed run leaves."""
    stems = {name[:_PARTIAL_NAME_CHARS] for name in names}
    for entry in os.listdir(folder):
        if (partial := _PARTIAL.fullmatch(entry)) and partial[1] in stems:
            (folder / entry).unlink(missing_ok=True)
