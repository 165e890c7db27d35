"""The machine's cores and memory, and two hints to glibc's allocator, which any other ignores."""

import ctypes
import os
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_memory() -> int:
    """Return the bytes that the machine or its container has, or 0 if that is not known."""
    sizes = []
    with suppress(AttributeError, OSError, ValueError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError), open(path) as file:  # "max" means that there is none
            sizes.append(int(file.read()))
    return min(sizes, default=0)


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
