"""Run one function over many tasks: here, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar, cast

from depagg._version import __version__
from depagg.errors import DepaggError, quote
from depagg.machine import usable_cores, usable_memory

Task = TypeVar("Task")
Result = TypeVar("Result")

# With fewer blocks, starting workers costs more than they save.
_BLOCKS_WORTH_WORKERS = 4
# Results come back in order, so workers may run only this many tasks each ahead of the slowest.
_TASKS_AHEAD = 4
_BYTES_WITH_ENCODER = 1_500_000_000  # of a process that has an encoder and a block's vectors
_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM}
_DIED_HINT = "It may have run out of memory: run again, or pass --jobs 1."

_CONNECT_SECONDS = 10
_CLUSTER_PATIENCE_SECONDS = 60


class Workers(NamedTuple):
    """Where tasks run. `jobs` of None means the usable cores, if there are enough tasks to gain."""

    jobs: int | None = 1
    scheduler: str | None = None

    def run(
        self, function: Callable[[Task], Result], tasks: Iterator[Task]
    ) -> Generator[Result, None, None]:
        """Yield each task's result, in order. Too few tasks run in this process."""
        needed = 2 if self.jobs else _BLOCKS_WORTH_WORKERS
        first = [] if self.jobs == 1 else list(islice(tasks, needed))
        jobs = (self.jobs or usable_cores()) if len(first) == needed else 1
        return run_tasks(function, chain(iter(first), tasks), jobs, self.scheduler)


def has_room_for_encoders() -> bool:
    """Whether half of the memory holds an encoder for this process, and one for each core."""
    return (usable_cores() + 1) * _BYTES_WITH_ENCODER <= usable_memory() / 2


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int, scheduler: str | None
) -> Generator[Result, None, None]:
    """Each task's result, in order, holding only a few at a time."""
    if scheduler is not None:
        yield from _on_cluster(function, iter(tasks), scheduler)
    elif jobs > 1 and not multiprocessing.current_process().daemon:
        yield from _in_processes(function, iter(tasks), jobs)
    else:
        yield from map(function, tasks)


def _in_processes(
    function: Callable[[Task], Result], tasks: Iterator[Task], jobs: int
) -> Iterator[Result]:
    """Yield each task's result, in order, from up to `jobs` worker processes.

    Each worker has a pipe of its own. The standard pools and loky share one, and hang for ever
    if a worker dies in mid-reply.
    """
    with ExitStack() as stack:
        idle: list[Connection] = []
        busy: dict[Any, int] = {}  # by a worker's connection, the number of its task
        done: dict[int, tuple[Any, Exception | None]] = {}  # by a task's number
        numbered = enumerate(tasks)
        upcoming = next(numbered, None)  # a number and a task
        wanted = 0  # the number of the next result to yield
        while upcoming or busy or done:
            if len(busy) < jobs and upcoming and upcoming[0] < wanted + _TASKS_AHEAD * jobs:
                connection: Any = idle.pop() if idle else _start_worker(function, stack)
                busy[connection], task = upcoming
                _unless_worker_died(connection.send, task)
                upcoming = next(numbered, None)
            elif wanted in done:
                result, error = done.pop(wanted)
                if error:
                    raise error
                wanted += 1
                yield result
            else:
                connection = wait(list(busy))[0]
                done[busy.pop(connection)] = _unless_worker_died(connection.recv)
                idle.append(connection)


def _start_worker(function: Callable[[Any], Any], stack: ExitStack) -> Connection:
    # Forking is quick and needs no `__main__` guard, but is unsafe beside other threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    can_fork &= "torch" not in sys.modules  # Its threads and its GPU are not seen above.
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    ours, theirs = context.Pipe()
    stack.enter_context(ours)
    worker = context.Process(target=_serve, args=(function, theirs), daemon=True)
    try:
        with theirs, _signals_blocked():
            worker.start()
            stack.callback(worker.join)
            stack.callback(worker.terminate)
    except OSError as error:
        cause = f"cannot start a worker process: {error.strerror or error}"
        raise DepaggError(cause, "Pass a smaller --jobs.") from None
    return cast(Connection, ours)


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM. A new worker inherits this until it has its own handlers."""
    with ExitStack() as stack:
        if hasattr(signal, "pthread_sigmask"):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _unless_worker_died(exchange: Callable[..., Any], *arguments: object) -> Any:
    try:
        return exchange(*arguments)
    except (EOFError, OSError):
        raise DepaggError("a worker process died", _DIED_HINT) from None


def _serve(function: Callable[[Any], Any], connection: Connection) -> None:
    """Be a worker: answer each task with its result or its error, until the pipe closes."""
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
    """Yield each task's result, in order, from the workers of the scheduler at this address."""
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
        guarded = _for_this_version_only()
        lost = dask.KilledWorker, dask.client.FutureCancelledError, OSError, ImportError
        try:
            for task in tasks:
                running.append(client.submit(guarded, pickle.dumps((function, task)), pure=False))
                if len(running) > _TASKS_AHEAD * max(sum(client.nthreads().values()), 1):
                    yield _cluster_result(client, running.popleft(), hint)
            while running:
                yield _cluster_result(client, running.popleft(), hint)
        except lost as error:
            raise DepaggError(f"the cluster failed: {error}", hint) from None


def _for_this_version_only() -> Callable[[bytes], tuple[str, Any]]:
    """Return a function that gives a worker's version and, if that is ours, the task's result.

    It is nested so that it travels as code, and runs whichever depagg the worker has.
    """
    wanted = __version__

    def run(work: bytes) -> tuple[str, Any]:
        from depagg import __version__ as installed

        if installed != wanted:
            return installed, None
        function, task = pickle.loads(work)
        return installed, function(task)

    return run


def _cluster_result(client: Any, future: Any, hint: str) -> Any:
    """Wait for a result. Give up if no worker is left, as the scheduler would wait for ever."""
    import asyncio  # Before Python 3.11 its TimeoutError, which Dask raises, is not the builtin.

    last_had_workers = time.monotonic()
    while True:
        try:
            version, result = future.result(timeout=2)
        except (TimeoutError, asyncio.TimeoutError):
            if client.nthreads():
                last_had_workers = time.monotonic()
            elif time.monotonic() - last_had_workers > _CLUSTER_PATIENCE_SECONDS:
                raise DepaggError("the cluster has no workers", hint) from None
        else:
            if version != __version__:
                cause = f"a worker has depagg {quote(version)}, but this is {__version__}"
                raise DepaggError(cause, "Install the same version on every machine.")
            return result
