"""Run one function over many tasks: here, in worker processes, or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int, scheduler: str | None
) -> Generator[Result, None, None]:
    """Each task's result, in order, holding only a few at a time."""
    if scheduler is not None:
        from depagg.parallel.cluster import on_cluster

        yield from on_cluster(function, iter(tasks), scheduler)
    elif jobs > 1 and _may_start_processes():
        from depagg.parallel.processes import in_processes

        yield from in_processes(function, iter(tasks), jobs)
    else:
        yield from map(function, tasks)


def _may_start_processes() -> bool:
    import multiprocessing

    return not multiprocessing.current_process().daemon
