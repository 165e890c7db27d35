"""Run the command given, and print its wall seconds, CPU seconds and peak bytes.

This is a small process of its own because a child's peak memory starts at its parent's.
"""

import os
import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

SAMPLE_SECONDS = 0.2


def family_bytes(ancestor: int) -> int:
    """The resident memory of a process and its descendants; 0 where there is no /proc."""
    children: dict[int, list[int]] = {}
    pages = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just ended
            fields = (path / "stat").read_bytes().rpartition(b")")[2].split()
            pages[int(path.name)] = int(fields[21])
            children.setdefault(int(fields[1]), []).append(int(path.name))
    family = [ancestor]
    for pid in family:
        family += children.get(pid, [])
    return sum(pages.get(pid, 0) for pid in family) * os.sysconf("SC_PAGE_SIZE")


def main(command: list[str]) -> int:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    done, samples = threading.Event(), [0]

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            samples.append(family_bytes(process.pid))

    threading.Thread(target=sample, daemon=True).start()
    status = process.wait()
    seconds = time.perf_counter() - start
    done.set()
    # The kernel's figure is exact, but only for the largest process; the samples add up workers.
    unit = 1 if sys.platform == "darwin" else 1024
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(seconds, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss * unit, *samples))
    if status < 0:
        print(f"killed by signal {-status}", file=sys.stderr)
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
