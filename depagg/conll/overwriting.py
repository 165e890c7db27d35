"""What an output may not replace, and the copy that is kept of what depagg did not write."""

import hashlib
import os
import re
import shutil
import stat
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import IO

from depagg.conll.checksums import Holds, recall, written_as
from depagg.conll.inputs import read_chunks
from depagg.conll.reviewed import is_edited_review
from depagg.errors import DepaggError, quote

STDOUT = "-"

_NO_INPUT = re.compile(
    r"\..*|.*~|#.*#|~\$.*|.*\..*\.(bak|orig)|thumbs\.db|desktop\.ini", re.IGNORECASE | re.DOTALL
)
_NUMBERED = re.compile(rb"^#\s*sentence_number\s*=", re.MULTILINE)
_ANSWERS = re.compile(rb"^#\s*depagg_answers\s*=", re.MULTILINE)
_TAGGED_ROW = re.compile(rb"^[0-9]+\t[^\t]*\t[^\t]*\t[^_\t]", re.MULTILINE)


def keep_copy(path: str) -> str:
    """Copy a file to the first free name of NAME.~1~, NAME.~2~ and so on, and return that."""
    original = os.path.realpath(path) if os.path.islink(path) else path
    for number in count(1):
        copy = f"{original}.~{number}~"
        with suppress(FileExistsError):
            Path(copy).touch(mode=0o600, exist_ok=False)  # takes the name, even from another run
            break
    try:
        shutil.copy2(original, copy)
    except BaseException:
        os.remove(copy)
        raise
    return copy


def is_passed_over(name: str) -> bool:
    """Whether a file in a folder of inputs is hidden, a backup, or an editor's or system's own."""
    return bool(_NO_INPUT.fullmatch(name))


def opening_of(path: str) -> bytes:
    """Return the start of a file in any encoding; nothing if it cannot be read."""
    with suppress(DepaggError), closing(read_chunks(path, "latin-1")) as chunks:
        return next(chunks, b"")  # Any bytes are valid Latin-1.
    return b""


def refuse_answers(path: str) -> None:
    """Refuse to replace a file that the page saved, or a review file that has been edited."""
    opening = opening_of(path)
    # The downloads of release 0.2.0 have no mark, and no tags.
    is_unmarked = _NUMBERED.search(opening) and not _TAGGED_ROW.search(opening)
    if is_edited_review(path, opening):
        held = "a review file that has been edited"
    elif _ANSWERS.search(opening) or is_unmarked:
        held = "a file of checked sentences"
    else:
        return
    if not written_as(path):
        hint = "Write to another path, or move this file. To use its answers, pass --corrections."
        raise DepaggError(f"this output would overwrite {held}", hint, path)


def is_untouched_draft(data: bytes, path: str | None) -> bool:
    """Whether this UTF-8 says just what a merge wrote, with arcs that nobody has checked.

    It may have been saved again, with other blanks or accents. `path` is its file, if it has one.
    """
    lines = unicodedata.normalize("NFC", data.decode()).strip().split("\n")
    resaved = "".join(line.rstrip(" \t") + "\n" for line in lines) + "\n"
    exact, tidied = (hashlib.sha256(each).hexdigest() for each in (data, resaved.encode()))
    return (recall(path, exact) or recall(path, tidied)) == {Holds.DRAFT}


def refuse_clashes(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse an output that is an input, inside one, or another output."""
    paths = list(filter(None, paths_among(inputs)))
    sources = {_identity(path, sys.stdin) for path in paths} - {STDOUT}
    folders = {Path(os.path.realpath(path)) for path in paths if os.path.isdir(path)}
    taken: set[object] = set()
    for path in paths_among(outputs):
        if not path or "\0" in path:
            raise DepaggError(f"an output's path is {quote(path)}", "Name a file.")
        if path == os.devnull:
            continue
        is_stdout = path in (STDOUT, "/dev/stdout")
        identity = _identity(STDOUT if is_stdout else path, sys.stdout)
        if identity in sources:
            name = "standard output" if is_stdout else path
            raise DepaggError("this output is also an input", "Write to another path.", name)
        if folders and not is_stdout and folders.intersection(Path(os.path.realpath(path)).parents):
            raise DepaggError("this output is inside an input", "Write to another folder.", path)
        if identity in taken and is_stdout:
            hint = "Give one of them a file, for example with -o."
            raise DepaggError("two outputs would both go to stdout", hint)
        if identity in taken:
            raise DepaggError("two outputs have this path", "Give each its own.", path)
        taken.add(identity)


def paths_among(things: Iterable[object]) -> list[str]:
    """Those things that are paths, and the paths of those that are files open on disk."""
    paths = []
    for thing in things:
        if isinstance(thing, str | os.PathLike):
            paths.append(os.fspath(thing))
        elif isinstance(name := getattr(thing, "name", None), str) and os.path.isfile(name):
            paths.append(name)
    return paths


def _identity(path: str, standard: IO[str]) -> object:
    """Return a key that all names of one file share. `-` names the `standard` stream."""
    if path == STDOUT:
        with suppress(OSError, ValueError, AttributeError):
            if stat.S_ISREG((status := os.fstat(standard.fileno())).st_mode):
                return status.st_dev, status.st_ino
        return STDOUT
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
