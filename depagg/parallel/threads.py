"""Threads, for reading several files at once: numpy and the decompressors let others run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# Like the builtin `map`.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@contextmanager
def threaded_map(n_threads: int) -> Iterator[Map]:
    """The threads start with the first use, and are gone afterwards, so that forking is safe."""
    if n_threads == 1:
        yield map
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(n_threads) as pool:
        yield pool.map
