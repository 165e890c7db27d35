"""Sentences' vectors and parses on disk, so that a project encodes its text once."""

import hashlib
import os
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from depagg.arrays import Halves
from depagg.limits import MAX_CACHE_BYTES

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sentences (key BLOB PRIMARY KEY, used REAL, crc INT, vectors BLOB);
CREATE INDEX IF NOT EXISTS by_use ON sentences (used);
"""
_FETCHED_SENTENCES, _STORED_WORDS = 500, 2000  # at a time; an interrupted run keeps what it stored

Sentences = Sequence[Sequence[str]]
# Yields each sentence's number, and a row for each of its words.
Compute = Callable[[Sentences], Generator[tuple[int, Halves], None, None]]


def rows_of(sentences: Sentences, prefix: bytes, compute: Compute) -> Halves:
    """Return a row of numbers for each word. `prefix` tells these from others for the same text."""
    by_key, starts, n_words = {}, defaultdict(list), 0
    for forms in sentences:
        key = _key(prefix, forms)
        by_key[key] = forms
        starts[key].append(n_words)
        n_words += len(forms)
    rows = np.empty((0, 0), np.float16)
    for key, data in _entries(by_key, compute):
        own = np.frombuffer(data, np.float16).reshape(len(by_key[key]), -1)
        if not len(rows):  # The first sentence shows how long a row is.
            rows = np.empty((n_words, own.shape[1]), np.float16)
        for start in starts[key]:
            rows[start : start + len(own)] = own
    return rows


def count_new(sentences: Sentences, prefix: bytes) -> int:
    """Count the words that `rows_of` would have to compute."""
    sizes = {_key(prefix, forms): len(forms) for forms in sentences}
    with suppress(sqlite3.Error, OSError), _opened() as cache:
        query = "SELECT 1 FROM sentences WHERE key = ?"
        return sum(n for key, n in sizes.items() if not cache.execute(query, [key]).fetchone())
    return sum(sizes.values())


def _key(prefix: bytes, forms: Sequence[str]) -> bytes:
    return hashlib.sha256(prefix + "\n".join(["", *forms]).encode()).digest()


def _entries(
    sentences: Mapping[bytes, Sequence[str]], compute: Compute
) -> Iterator[tuple[bytes, bytes]]:
    """Yield each sentence's key and rows, in any order, and store those that are new."""
    keys, new = list(sentences), list[bytes]()
    for start in range(0, len(keys), _FETCHED_SENTENCES):
        wanted = keys[start : start + _FETCHED_SENTENCES]
        known = fetch(wanted)
        yield from known.items()
        new += [key for key in wanted if key not in known]
    if not new:
        return
    fresh, n_words = {}, 0
    with closing(compute([sentences[key] for key in new])) as computed:
        for n_done, (at, rows) in enumerate(computed, 1):
            fresh[new[at]] = rows.tobytes()
            n_words += len(rows)
            if n_words >= _STORED_WORDS or n_done == len(new):
                store(fresh)
                yield from fresh.items()
                fresh, n_words = {}, 0


def cache_file() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("DEPAGG_CACHE") or user_cache_path("depagg")) / "vectors.sqlite"


def fetch(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """Return the undamaged entries with these keys, or none if the cache cannot be read."""
    found = {}
    with suppress(sqlite3.Error, OSError), _opened() as cache:
        for key in keys:
            row = cache.execute(
                "SELECT crc, vectors FROM sentences WHERE key = ?", [key]
            ).fetchone()
            crc, vectors = row or (None, None)
            if isinstance(vectors, bytes) and crc == zlib.crc32(key + vectors):
                found[key] = vectors
    return found


def store(entries: Mapping[bytes, bytes]) -> None:
    """Add entries, and drop the oldest while the cache is over its limit. Failure is silent."""
    rows = [(key, time.time(), zlib.crc32(key + data), data) for key, data in entries.items()]
    with suppress(sqlite3.Error, OSError), _opened() as cache:
        cache.executemany("INSERT OR REPLACE INTO sentences VALUES (?, ?, ?, ?)", rows)
        oldest = "SELECT key FROM sentences ORDER BY used LIMIT 64"
        while _bytes_in_use(cache) > MAX_CACHE_BYTES:
            if not cache.execute(f"DELETE FROM sentences WHERE key IN ({oldest})").rowcount:
                break


def _bytes_in_use(cache: sqlite3.Connection) -> int:
    names = "page_count", "freelist_count", "page_size"
    pages, free, size = (cache.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
    return int((pages - free) * size)


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """Open the cache for one transaction. A damaged one is deleted, and so starts anew."""
    path = cache_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as cache, cache:
            cache.executescript(_SCHEMA)
            yield cache
    except sqlite3.DatabaseError as error:
        if not any(word in str(error) for word in ("locked", "readonly", "full")):
            path.unlink()
        raise
