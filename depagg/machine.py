"""The machine's cores, and two hints to glibc's allocator, which any other ignores."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Else each block's arrays go back to the system, and are faulted in again for the next."""
    _call("mallopt", _M_TRIM_THRESHOLD, 1 << 29)
    _call("mallopt", _M_MMAP_THRESHOLD, 1 << 25)


def release_freed_memory() -> None:
    """For when the holes that one stage leaves are too small for the next stage's arrays."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
