"""The inputs of a command: checking them, and reading them once or several times."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, cast

from depagg.conll.dialects import Dialect
from depagg.conll.documents import Document, are_one_parse, is_document, refuse_trankit_result
from depagg.conll.survey import Survey
from depagg.corpus.names import split_name, unique_names
from depagg.corpus.spool import spool, temporary_file
from depagg.errors import DepaggError, count, quote
from depagg.io.inputs import STDIN, Readable, name_of, read_chunks
from depagg.io.paths import DESCRIPTOR, paths_among
from depagg.limits import MAX_INPUTS
from depagg.options import Reading

if TYPE_CHECKING:
    from conllu import TokenList

    Input = Readable | Iterable[TokenList] | Document | Iterable[Document]
    Inputs = Sequence[Input] | Mapping[str, Input]
else:
    Input = Inputs = Any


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

    def survey(self) -> Survey:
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


def sources_of(inputs: Input | Inputs, reading: Reading) -> list[Source]:
    """Wrap and name the inputs. A mapping, or `NAME=FILE`, gives names of the user's own."""
    named: list[tuple[str | None, Input]]
    refuse_trankit_result(inputs)
    if isinstance(inputs, Mapping):
        named = [(str(name), origin) for name, origin in inputs.items()]
    else:
        named = [split_name(origin) for origin in listed_inputs(inputs)]
    if len(named) > MAX_INPUTS:
        cause = f"{count(len(named), 'input')} are more than the limit of {MAX_INPUTS}"
        raise DepaggError(cause, "Give fewer; for a corpus in many files, give folders.")
    sources = [
        source_of(each, name or f"input{number}", reading)
        for number, (name, each) in enumerate(named, 1)
    ]
    given = [name for name, _ in named]
    if twice := next((name for name in given if name and given.count(name) > 1), None):
        raise DepaggError(f"two inputs are named {quote(twice)}", "Give each its own name.")
    for source, name in zip(
        sources, unique_names([source.file for source in sources], given), strict=True
    ):
        source.name, source.reading = name, reading
    return sources


def refuse_double_stdin(origins: Iterable[object]) -> None:
    if sum(isinstance(origin, str) and origin in (STDIN, "/dev/stdin") for origin in origins) > 1:
        raise DepaggError("standard input is named twice", "Use `-` for one input only.")


def listed_inputs(inputs: Any) -> list[Input]:
    """Return `inputs` as a list. A single input, even a list of sentences, is wrapped in one."""
    is_single = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
    if is_single or hasattr(inputs, "read") or hasattr(inputs, "as_bytes") or is_document(inputs):
        return [inputs]
    listed = list(inputs)
    # Only a TokenList has this; the list that `conllu.parse` gives has `metadata` too.
    are_sentences = bool(listed) and hasattr(listed[0], "to_tree")
    return [listed] if are_sentences or are_one_parse(listed) else listed
