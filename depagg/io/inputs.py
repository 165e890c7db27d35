"""Open a path, pipe or file object as a stream of UTF-8 bytes with LF line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np

from depagg.errors import DepaggError, quote
from depagg.limits import MAX_LINE_BYTES

Readable = str | os.PathLike[str] | IO[str] | IO[bytes]

STDIN = "-"
CHUNK_BYTES = 1 << 19
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
}
_ARCHIVES = {b"PK\x03\x04": "a zip archive or a workbook", b"\x28\xb5\x2f\xfd": "zstd-compressed"}
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def name_of(source: Readable) -> str:
    """What to call a source in messages."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<file>"


def count_lines(data: bytes | bytearray) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def read_chunks(
    source: Readable, encoding: str | None = None, name: str | None = None, checked: bool = False
) -> Generator[bytes, None, None]:
    """Yield whole lines, many at a time: decompressed, in UTF-8 without a BOM, ending in LF.

    Compression and Unicode encodings are recognised by content. `encoding` is for the files that
    are not Unicode, so that one option serves a panel in which only some are. A file that was
    `checked` by an earlier reading is not decoded again if it is UTF-8.
    """
    name = name or name_of(source)
    if encoding is not None:
        _check_encoding(encoding)
    try:
        with ExitStack() as stack:
            chunks = raw_chunks(source, stack)
            place = _Place(name)
            yield from _whole_lines(_as_utf8(chunks, encoding, place, checked), place, checked)
    except FileNotFoundError:
        raise DepaggError("no such file", "Check the path.", name) from None
    except IsADirectoryError:
        raise DepaggError("this is a folder", "Name a file.", name) from None
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            cause = f"cannot read it: {error.strerror}"
            raise DepaggError(cause, "Check the path and its permissions.", name) from None
        cause = f"the compressed data is damaged or cut short ({error})"
        raise DepaggError(cause, "Copy or compress the file again.", name) from None
    except UnicodeError as error:
        cause = f"the open file cannot be decoded ({error})"
        raise DepaggError(cause, "Open it with its encoding, or pass its path.", name) from None


def read_text(source: Readable, encoding: str | None = None) -> str:
    """A whole file as text, read as `read_chunks` reads it."""
    return b"".join(read_chunks(source, encoding)).decode()


@dataclass
class _Place:
    name: str
    line: int = 1  # the first line not yet yielded


class _Rejoined(io.RawIOBase):
    """A stream with the bytes that were read to recognise it put back in front."""

    def __init__(self, start: bytes, read_rest: Callable[[int], bytes]) -> None:
        self._start, self._read_rest = io.BytesIO(start), read_rest

    def read(self, size: int = -1, /) -> bytes:
        return self._start.read(size) or self._read_rest(size)


def raw_chunks(source: Readable, stack: ExitStack) -> Iterator[bytes]:
    stream: Any
    if source == STDIN:
        stream = sys.stdin.buffer
    elif isinstance(source, str | os.PathLike):
        stream = stack.enter_context(open(source, "rb"))  # noqa: SIM115
    else:
        stream = source
    read: Callable[[int], Any] = stream.read
    chunk = read(CHUNK_BYTES)
    if isinstance(chunk, str):
        yield codecs.BOM_UTF8 + chunk.encode()
        while chunk := read(CHUNK_BYTES):
            yield chunk.encode()
        return
    for magic, decompress in _DECOMPRESSORS.items():
        if chunk.startswith(magic):
            read = stack.enter_context(decompress(_Rejoined(chunk, read))).read
            chunk = read(CHUNK_BYTES)
            break
    partial = b""
    while chunk:
        # Ending at a newline, where there is one, spares the later steps a copy each.
        end = chunk.rfind(b"\n") + 1 or len(chunk)
        yield b"".join((partial, memoryview(chunk)[:end]))
        partial, chunk = chunk[end:], read(CHUNK_BYTES)
    if partial:
        yield partial


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError):
        hint = "Give --encoding a name such as latin-1, cp1251 or gb18030."
        raise DepaggError(f"unknown encoding {quote(str(encoding))}", hint) from None


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a BOM, or the line ends of UTF-16, give away."""
    for bom, encoding in _BOMS.items():
        if start.startswith(bom):
            return encoding
    for order, encoding in ("<u2", "utf-16-le"), (">u2", "utf-16-be"):
        if ord("\n") in np.frombuffer(start, order, min(len(start), 8192) // 2):
            return encoding
    return None


def _as_utf8(
    chunks: Iterator[bytes], fallback: str | None, place: _Place, checked: bool
) -> Iterator[bytes]:
    start = next(chunks, b"")
    for magic, kind in _ARCHIVES.items():
        if start.startswith(magic):
            hint = "Unpack it or save it as text; gz, bz2 and xz are read as they are."
            raise DepaggError(f"this is {kind}, not text", hint, place.name)
    encoding = marked_encoding(start) or "utf-8"
    is_settled = fallback is None or marked_encoding(start) is not None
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
            raise DepaggError(cause, hint, place.name, place.line + before.count(b"\n")) from None
        data = chunk if encoding == "utf-8" else text.encode(errors="replace")
        if b"\0" in data:
            line = place.line + data.count(b"\n", 0, data.index(b"\0"))
            hint = "Check that this is a text file, or pass --encoding."
            raise DepaggError("this line holds a NUL byte", hint, place.name, line)
        yield data


def _is_utf8(chunk: bytes) -> bool:
    try:
        codecs.utf_8_decode(chunk, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def _whole_lines(chunks: Iterable[bytes], place: _Place, checked: bool) -> Iterator[bytes]:
    partial = b""
    for chunk in chunks:
        data = partial + chunk
        # A CR at the very end may be half of a CRLF, so it waits for the next chunk.
        end = data.rfind(b"\n") + 1 or data.rstrip(b"\r").rfind(b"\r") + 1
        if (data.find(b"\n") + 1 or len(data) - end) > MAX_LINE_BYTES:
            cause = f"this line is longer than the limit of {MAX_LINE_BYTES:,} bytes"
            raise DepaggError(cause, "Check that this is the right file.", place.name, place.line)
        partial = data[end:]
        if end:
            data = _tidy_line_ends(data[:end], first=place.line == 1)
            place.line += 1 if checked else count_lines(data)  # Only an error needs the line.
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
