"""The checksums of what depagg has written, by which it tells its own files from a person's.

Each is the name of an empty file in the user's state folder, so that any number of processes can
add them at once. Without that folder depagg knows no file as its own, which is the safe side.
"""

import hashlib
import os
from contextlib import suppress
from enum import Enum
from pathlib import Path

from depagg.conll.inputs import CHUNK_BYTES


class Holds(Enum):
    """What is in an output."""

    REPORT = "report"  # no trees: a model, a page, a table
    DRAFT = "draft"  # trees, with arcs that nobody has checked
    # Trees that are all a person's. Once moved or copied, these may be all that is left of them.
    WORK = "work"


def checksum_of(path: str) -> str:
    """Return the SHA-256 of a file as it is stored."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def remember(path: str, checksum: str, holds: Holds, time_ns: int) -> None:
    """Note that depagg wrote these bytes at this time, unless it has done so before."""
    with suppress(OSError, RuntimeError):  # The latter means that there is no home folder.
        note = _note(path, checksum, holds)
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.touch(exist_ok=False)
        os.utime(note, ns=(time_ns, time_ns))


def recall(path: str | None, checksum: str) -> set[Holds]:
    """Return what depagg wrote the file with this checksum as; nothing if it is not its own.

    A file that is older than the writing only happens to have the same bytes, as the input of a
    merge does if nothing outvoted it. Bytes without a `path`, such as a pipe's, count as new.
    """
    found = set()
    for holds in Holds:
        with suppress(OSError, RuntimeError):
            written = _note(path or "", checksum, holds).stat().st_mtime_ns
            if path is None or written <= os.stat(path).st_mtime_ns:
                found.add(holds)
    return found


def written_as(path: str) -> set[Holds]:
    """Return `recall` for a file whose checksum is yet to be read; nothing for a pipe."""
    with suppress(OSError):
        if os.path.isfile(path):
            return recall(path, checksum_of(path))
    return set()


def _note(path: str, checksum: str, holds: Holds) -> Path:
    from platformdirs import user_state_path

    if holds is Holds.WORK:  # Known only where it was written.
        checksum = hashlib.sha256(os.fsencode(checksum + os.path.realpath(path))).hexdigest()
    folder = Path(os.environ.get("DEPAGG_STATE") or user_state_path("depagg"))
    return folder / "written" / f"{checksum}.{holds.value}"
