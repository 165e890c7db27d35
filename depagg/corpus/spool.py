"""Temporary files, for text that must be read again."""

import tempfile
from contextlib import ExitStack
from typing import IO

from depagg.errors import DepaggError
from depagg.io.outputs import write_all


def temporary_file(cleanup: ExitStack) -> IO[bytes]:
    """Open a file under TMPDIR that has no name, and so is gone even after a kill."""
    try:
        return cleanup.enter_context(tempfile.TemporaryFile(buffering=0, prefix="depagg-"))
    except OSError as error:
        raise _no_room(error) from None


def spool(file: IO[bytes], data: bytes) -> None:
    """Append to a temporary file, with a clear error if the disk is full."""
    try:
        write_all(file, data)
    except OSError as error:
        raise _no_room(error) from None


def _no_room(error: OSError) -> DepaggError:
    cause = f"cannot write a temporary file: {error.strerror}"
    return DepaggError(cause, "Set TMPDIR to a folder with free space.")
