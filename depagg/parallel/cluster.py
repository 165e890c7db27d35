"""Run tasks on a Dask cluster."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from depagg._version import __version__
from depagg.errors import DepaggError, quote

Task = TypeVar("Task")
Result = TypeVar("Result")

# Results come back in order, so workers may run only this many tasks each ahead of the slowest.
_TASKS_AHEAD = 4
_CONNECT_SECONDS = 10
_CLUSTER_PATIENCE_SECONDS = 60


def on_cluster(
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
    """A nested function travels as code, so it runs whichever depagg a worker has."""
    wanted = __version__

    def run(work: bytes) -> tuple[str, Any]:
        from depagg import __version__ as installed

        if installed != wanted:
            return installed, None
        function, task = pickle.loads(work)
        return installed, function(task)

    return run


def _cluster_result(client: Any, future: Any, hint: str) -> Any:
    """The scheduler gives a dead worker's task to another, but would wait for one for ever."""
    import asyncio  # Before Python 3.11 its TimeoutError, which Dask raises, is not the builtin.

    staffed = time.monotonic()
    while True:
        try:
            version, result = future.result(timeout=2)
        except (TimeoutError, asyncio.TimeoutError):
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _CLUSTER_PATIENCE_SECONDS:
                raise DepaggError("the cluster has no workers", hint) from None
        else:
            if version != __version__:
                cause = f"a worker has depagg {quote(version)}, but this is {__version__}"
                raise DepaggError(cause, "Install the same version on every machine.")
            return result
