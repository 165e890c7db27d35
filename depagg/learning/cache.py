"""Sentences' vectors on disk, so that a project encodes its text once."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from depagg.limits import MAX_CACHE_BYTES

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sentences (key BLOB PRIMARY KEY, used REAL, crc INT, vectors BLOB);
CREATE INDEX IF NOT EXISTS by_use ON sentences (used);
"""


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
