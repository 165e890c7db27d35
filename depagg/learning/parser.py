"""A parser on a frozen encoder's vectors, as its file holds it. Only running it needs torch."""

import hashlib
import json
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from depagg.arrays import Halves, offsets
from depagg.conll.table import Table
from depagg.errors import DepaggError
from depagg.learning import cache
from depagg.learning.encoder import Encoder, forms_of
from depagg.learning.hub import OFFLINE
from depagg.learning.opinion import Classes, Opinion
from depagg.options import Progress

SHIPPED = Path(__file__).with_name("builtin.safetensors")
_RECIPE = b"1"  # part of each key of the cache; other rows for the same weights need another


@dataclass(frozen=True, eq=False)
class Parser:
    file: bytes  # in the safetensors format, as `network.saved` writes it

    @classmethod
    def shipped(cls) -> "Parser":
        return _read(SHIPPED)

    @cached_property
    def _about(self) -> Any:
        # The library reads metadata only from a path. It is JSON, after eight bytes of its length.
        header = json.loads(self.file[8 : 8 + int.from_bytes(self.file[:8], "little")])
        return json.loads(header["__metadata__"]["parser"])

    @property
    def encoder(self) -> Encoder:
        return Encoder(*self._about["encoder"])

    @property
    def classes(self) -> Classes:
        return Classes(**self._about["classes"])

    @property
    def languages(self) -> list[str]:
        """The codes of those that `make builtin` trained it on."""
        return list(self._about["languages"])

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(_RECIPE + self.file).digest()

    def opinion(self, words: Table, progress: Progress | None = None) -> Opinion:
        """Parse a table's words. If the cache has all their sentences, torch is not loaded."""
        self.encoder.refuse_if_changed()
        compute = partial(self._parsed, progress=progress)
        rows = cache.rows_of(forms_of(words), self.digest, compute)
        return Opinion.of_rows(self.classes, rows)

    def count_new(self, words: Table) -> int:
        """Count the words that must be encoded, since the cache has neither parses nor vectors."""
        sentences = forms_of(words)
        unparsed = cache.count_new(sentences, self.digest)
        return unparsed and min(unparsed, cache.count_new(sentences, self.encoder.prefix))

    def _parsed(
        self, sentences: cache.Sentences, progress: Progress | None
    ) -> Generator[tuple[int, Halves], None, None]:
        """Yield each sentence's number and its rows of an `Opinion`."""
        vectors = self.encoder.vectors(sentences, progress)
        from depagg.learning.network import loaded, opinion_rows

        bounds = offsets(np.array(list(map(len, sentences))))
        rows = opinion_rows(loaded(self), vectors, bounds)
        yield from enumerate(np.split(rows, bounds[1:-1]))


def prepare_builtin(n_words: int) -> None:
    """Before the built-in parser reads so many new words, fetch its encoder and tell of a wait."""
    if not n_words:
        return
    encoder = Parser.shipped().encoder
    try:
        encoder.folder()
    except DepaggError as error:  # The user has not named this encoder.
        hint = f"--builtin downloads it once. {OFFLINE}"
        raise DepaggError(error.cause, hint, error.file) from None
    encoder.announce(n_words)


@lru_cache(maxsize=2)
def _read(path: Path) -> Parser:
    return Parser(path.read_bytes())
