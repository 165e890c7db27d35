"""Tell when two names are one file, so that no output overwrites an input."""

import os
import re
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from depagg.errors import DepaggError, quote

STDOUT = "-"
# A name for a file that the shell has opened already.
DESCRIPTOR = re.compile(r"/(dev|proc/self)/fd/\d+|/dev/std(in|out|err)")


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
