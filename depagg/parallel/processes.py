"""Run tasks in worker processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

from depagg.errors import DepaggError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Results come back in order, so workers may run only this many tasks each ahead of the slowest.
_TASKS_AHEAD = 4
_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM}
_DIED_HINT = "It may have run out of memory: run again, or pass --jobs 1."


def in_processes(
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
            if len(busy) < jobs and upcoming and upcoming[0] < wanted + _TASKS_AHEAD * jobs:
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
    can_fork &= "torch" not in sys.modules  # Its threads and its GPU are not seen above.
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
