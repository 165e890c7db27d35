"""Open a path, pipe or file object as a stream of UTF-8 bytes with LF line ends."""

import codecs
import io
import json
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np
from xopen import xopen

from depagg.conll.replies import reply_as_conllu
from depagg.errors import DepaggError, quote
from depagg.limits import MAX_LINE_BYTES
from depagg.options import Readable

STDIN = "-"
CHUNK_BYTES = 1 << 19
_ZIP = b"PK\x03\x04"


def name_of(source: Readable) -> str:
    """What to call a source in messages."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<file>"


def count_lines(data: bytes | bytearray) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def read_chunks(
    source: Readable,
    encoding: str | None = None,
    name: str | None = None,
    checked: bool = False,
    is_parse: bool = False,
    is_text: bool = False,
) -> Generator[bytes, None, None]:
    """Yield whole lines, many at a time: decompressed, in UTF-8 without a BOM, ending in LF.

    Compression and Unicode encodings are recognised by content. `encoding` is for the files that
    are not Unicode, so that one option serves a panel in which only some are. A file that was
    `checked` by an earlier reading is not decoded again if it is UTF-8. A file that `is_parse`
    may be a web service's reply, and the lines are then those of the parse in it. One that
    `is_text` is plain text, whose lines may have any length.
    """
    name = name or name_of(source)
    if encoding is not None:
        _check_encoding(encoding)
    try:
        with ExitStack() as stack:
            chunks = raw_chunks(source, stack, name)
            progress = _Progress(name)
            in_utf8 = _as_utf8(chunks, encoding, progress, checked)
            if is_parse:  # before lines are measured, since the reply has it all on one
                in_utf8 = reply_as_conllu(in_utf8, name)
            yield from _whole_lines(in_utf8, progress, checked, is_text)
    except FileNotFoundError:
        raise DepaggError("no such file", "Check the path.", name) from None
    except IsADirectoryError:
        raise DepaggError("this is a folder", "Name a file.", name) from None
    except OSError as error:
        cause = f"cannot read it: {error.strerror or error}"
        raise DepaggError(cause, "Check the path and its permissions.", name) from None
    except UnicodeError as error:
        cause = f"the open file cannot be decoded ({error})"
        raise DepaggError(cause, "Open it with its encoding, or pass its path.", name) from None


def read_text(source: Readable, encoding: str | None = None) -> str:
    """A whole file as text, read as `read_chunks` reads it."""
    return b"".join(read_chunks(source, encoding)).decode()


@dataclass
class _Progress:
    """How far a file has been read, for error messages."""

    name: str
    line: int = 1  # the first line not yet yielded


class _Nameless(io.RawIOBase):
    """A file's bytes without its name, by which xopen would go rather than by its content."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def raw_chunks(source: Readable, stack: ExitStack, name: str | None = None) -> Iterator[bytes]:
    """Yield a source's bytes, decompressed. `stack` closes whatever this opens."""
    file: Any = sys.stdin.buffer if source == STDIN else source
    if isinstance(file, str | os.PathLike):
        file = stack.enter_context(open(file, "rb"))  # noqa: SIM115
    if isinstance(file.read(0), str):
        # The BOM keeps --encoding from applying to text that is decoded already.
        yield codecs.BOM_UTF8 + file.read(CHUNK_BYTES).encode()
        yield from iter(lambda: file.read(CHUNK_BYTES).encode(), b"")
        return
    try:
        plain = stack.enter_context(xopen(io.BufferedReader(_Nameless(file)), "rb", threads=0))
        # Ending at a newline, where one is near, spares the later steps a copy each.
        yield from iter(lambda: plain.read(CHUNK_BYTES) + plain.readline(CHUNK_BYTES // 8), b"")
    except Exception as error:  # Each decompressor has a class of its own.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        cause = f"the compressed data is damaged or cut short ({error})"
        raise DepaggError(cause, "Copy or compress the file again.", name) from None


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError):
        hint = "Give --encoding a name such as latin-1, cp1251 or gb18030."
        raise DepaggError(f"unknown encoding {quote(str(encoding))}", hint) from None


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a BOM, or the line ends of UTF-16, give away."""
    if start.startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE)):
        return json.detect_encoding(start).removesuffix("-sig")
    if 2 * start.count(0) < start.count(b" "):  # In UTF-16 each space has a NUL, so this is stray.
        return None
    for order, encoding in ("<u2", "utf-16-le"), (">u2", "utf-16-be"):
        if ord("\n") in np.frombuffer(start, order, min(len(start), 8192) // 2):
            return encoding
    return None


def _as_utf8(
    chunks: Iterator[bytes], fallback: str | None, progress: _Progress, checked: bool
) -> Iterator[bytes]:
    """Yield the chunks in UTF-8. They have the `fallback` encoding unless they are Unicode."""
    start = next(chunks, b"")
    if start.startswith(_ZIP):
        hint = "Unpack it or save it as text; gz, bz2, xz and zst are read as they are."
        raise DepaggError("this is a zip archive or a workbook, not text", hint, progress.name)
    marked = marked_encoding(start)
    # Without a mark, the first chunk that is not ASCII settles between UTF-8 and the fallback.
    encoding, is_settled = marked or "utf-8", marked is not None
    if fallback and not is_settled and not codecs.lookup(fallback).name.startswith("utf-"):
        encoding = fallback  # ISO-2022-JP, for one, is all ASCII bytes.
    decoder = codecs.getincrementaldecoder(encoding)()
    for chunk in chain([start], chunks, [b""]):
        if fallback and not is_settled and not chunk.isascii():
            encoding, is_settled = "utf-8" if _is_utf8(chunk) else fallback, True
            decoder = codecs.getincrementaldecoder(encoding)()
        if checked and encoding == "utf-8":
            yield chunk
            continue
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            hint = "Pass --encoding with the file's encoding (latin-1, say), or save it as UTF-8."
            if fallback and encoding == "utf-8":
                hint = "The text above it is UTF-8. Save the whole file in one encoding."
            cause = f"this line is not valid {encoding.upper()}"
            line = progress.line + before.count(b"\n")
            raise DepaggError(cause, hint, progress.name, line) from None
        data = chunk if encoding == "utf-8" else text.encode(errors="replace")
        if b"\0" in data:
            line = progress.line + data.count(b"\n", 0, data.index(b"\0"))
            hint = "Check that this is a text file, or pass --encoding."
            raise DepaggError("this line holds a NUL byte", hint, progress.name, line)
        yield data


def _is_utf8(chunk: bytes) -> bool:
    try:
        codecs.utf_8_decode(chunk, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def _whole_lines(
    chunks: Iterable[bytes], progress: _Progress, checked: bool, is_text: bool
) -> Iterator[bytes]:
    """Yield the text cut at line ends, which become LF. Refuses a line past the limit."""
    partial = b""
    for chunk in chunks:
        data = partial + chunk
        # A CR at the very end may be half of a CRLF, so it waits for the next chunk.
        end = data.rfind(b"\n") + 1 or data.rstrip(b"\r").rfind(b"\r") + 1
        first_line_bytes = data.find(b"\n") + 1 or len(data) - end
        if first_line_bytes > MAX_LINE_BYTES and not is_text:
            cause = f"this line is longer than the limit of {MAX_LINE_BYTES:,} bytes"
            hint = "Check that this is the right file."
            raise DepaggError(cause, hint, progress.name, progress.line)
        partial = data[end:]
        if end:
            data = _tidy_line_ends(data[:end], first=progress.line == 1)
            progress.line += 1 if checked else count_lines(data)  # Only an error needs the line.
            yield data
    if partial := partial.removeprefix(codecs.BOM_UTF8):
        yield partial.rstrip(b"\r") + b"\n"


def _tidy_line_ends(data: bytes, first: bool) -> bytes:
    if b"\r" in data:
        # CR CR LF is what a second conversion to Windows line ends leaves.
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    while first and data.startswith(codecs.BOM_UTF8):
        data = data.removeprefix(codecs.BOM_UTF8)
    return data
