"""Run one function over many tasks: here, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

from depagg.errors import DepaggError, quote

Task = TypeVar("Task")
Result = TypeVar("Result")

# Results come back in order, so workers may run only this many tasks each ahead of the slowest.
_LEAD = 4
_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM}
_CONNECT_SECONDS = 10
_CLUSTER_PATIENCE_SECONDS = 60
_DIED_HINT = "It may have run out of memory: run again, or pass --jobs 1."


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int, scheduler: str | None
) -> Generator[Result, None, None]:
    """Each task's result, in order, holding only a few at a time."""
    if scheduler is not None:
        yield from _on_cluster(function, iter(tasks), scheduler)
    elif jobs > 1 and not multiprocessing.current_process().daemon:  # A daemon may start none.
        yield from _in_processes(function, iter(tasks), jobs)
    else:
        yield from map(function, tasks)


def _in_processes(
    function: Callable[[Task], Result], tasks: Iterator[Task], jobs: int
) -> Iterator[Result]:
    """A pipe for each worker: with the standard pools' shared one, a death in mid-reply hangs."""
    with ExitStack() as stack:
        idle: list[Connection] = []
        busy: dict[Any, int] = {}
        done: dict[int, tuple[Any, Exception | None]] = {}
        numbered = enumerate(tasks)
        upcoming, wanted = next(numbered, None), 0
        while upcoming or busy or done:
            if len(busy) < jobs and upcoming and upcoming[0] < wanted + _LEAD * jobs:
                connection: Any = idle.pop() if idle else _start_worker(function, stack)
                busy[connection] = upcoming[0]
                _with_worker(connection.send, upcoming[1])
                upcoming = next(numbered, None)
            elif wanted in done:
                result, error = done.pop(wanted)
                if error:
                    raise error
                wanted += 1
                yield result
            else:
                connection = wait(list(busy))[0]
                done[busy.pop(connection)] = _with_worker(connection.recv)
                idle.append(connection)


def _start_worker(function: Callable[[Any], Any], stack: ExitStack) -> Connection:
    # Forking is quick and needs no `__main__` guard, but is unsafe beside other threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    ours, theirs = context.Pipe()
    stack.enter_context(ours)
    worker = context.Process(target=_serve, args=(function, theirs), daemon=True)
    try:
        with theirs, _signals_deferred():
            worker.start()
            stack.callback(worker.join)
            stack.callback(worker.terminate)
    except OSError as error:
        cause = f"cannot start a worker process: {error.strerror or error}"
        raise DepaggError(cause, "Pass a smaller --jobs.") from None
    return cast(Connection, ours)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """A new worker inherits this, so Ctrl-C cannot catch it before it has its own handlers."""
    with ExitStack() as stack:
        if hasattr(signal, "pthread_sigmask"):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _with_worker(exchange: Callable[..., Any], *arguments: object) -> Any:
    try:
        return exchange(*arguments)
    except (EOFError, OSError):
        raise DepaggError("a worker process died", _DIED_HINT) from None


def _serve(function: Callable[[Any], Any], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        while True:
            task = connection.recv()
            try:
                result = function(task)
            except Exception as error:
                connection.send((None, error))
            else:
                connection.send((result, None))
    except (EOFError, OSError):
        return


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _on_cluster(
    function: Callable[[Task], Result], tasks: Iterator[Task], address: str
) -> Iterator[Result]:
    try:
        import distributed
    except ImportError:
        hint = "Install depagg with its extra: pip install '.[dask]' in its folder."
        raise DepaggError("--scheduler needs Dask", hint) from None
    dask: Any = distributed
    hint = "Check that the scheduler and its workers run, and have this version of depagg."
    if not address:
        raise DepaggError("--scheduler is empty", "Give the address that `dask scheduler` prints.")
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = f"cannot reach the scheduler at {quote(address)}: {error}"
        raise DepaggError(cause, hint) from None
    with client:
        running: deque[Any] = deque()
        lost = dask.KilledWorker, dask.client.FutureCancelledError, OSError, ImportError
        try:
            for task in tasks:
                running.append(client.submit(function, task, pure=False))
                if len(running) > _LEAD * max(sum(client.nthreads().values()), 1):
                    yield _cluster_result(client, running.popleft(), hint)
            while running:
                yield _cluster_result(client, running.popleft(), hint)
        except lost as error:
            raise DepaggError(f"the cluster failed: {error}", hint) from None


def _cluster_result(client: Any, future: Any, hint: str) -> Any:
    """The scheduler gives a dead worker's task to another, but would wait for one for ever."""
    import asyncio  # Before Python 3.11 its TimeoutError, which Dask raises, is not the builtin.

    staffed = time.monotonic()
    while True:
        try:
            return future.result(timeout=2)
        except (TimeoutError, asyncio.TimeoutError):
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _CLUSTER_PATIENCE_SECONDS:
                raise DepaggError("the cluster has no workers", hint) from None
