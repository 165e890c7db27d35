"""A frozen pretrained encoder's vector for each word: from the cache, or else from the model."""

import logging
import multiprocessing
import os
import threading
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from depagg.arrays import Halves
from depagg.conll.column import FORM
from depagg.conll.table import Table
from depagg.errors import DepaggError, count
from depagg.learning import cache
from depagg.learning.analysis import Analysis, Vectors
from depagg.learning.hub import fingerprint, model_folder, require_extra
from depagg.machine import usable_cores
from depagg.options import Progress

if TYPE_CHECKING:
    from depagg.learning.transformer import Transformer

_RECIPE = b"2"  # part of each key of the cache; another way of encoding needs another
_LONG_SECONDS = 60
_FEW_WORDS = 5000  # which no usual encoder takes that long over
_TIMED_WORDS = 1000  # fewer do not show the speed
# Its words have about two pieces each, as in most languages.
_TRIAL = "Linguists annotate treebanks , whereas parsers mislabel unfamiliar constructions ."

_loading = threading.Lock()  # A cluster's worker may have several threads, which share a model.


@dataclass(frozen=True)
class Encoder:
    """A model on the Hugging Face Hub with its commit, or a local folder with a hash of it."""

    name: str
    revision: str

    @classmethod
    def named(cls, given: "str | os.PathLike[str]") -> "Encoder":
        """Find a folder, `NAME` or `NAME@REVISION`, and download it if need be."""
        require_extra("--encoder")
        if os.path.isdir(given):
            name = os.path.abspath(given)
            return cls(name, fingerprint(model_folder(name, None)))
        name, at, revision = os.fspath(given).partition("@")
        if at and os.path.isdir(name):
            raise DepaggError("a folder has no revisions", "Leave out the @ and the rest.", name)
        if at and not revision:
            raise DepaggError("no revision follows the @", "Name a branch, tag or commit.", name)
        return cls(name, model_folder(name, revision or None).name)

    def folder(self) -> Path:
        """Return where the model's files are, and refuse a local model that has changed."""
        folder = model_folder(self.name, self.revision)
        if os.path.isdir(self.name) and fingerprint(folder) != self.revision:
            cause = "this encoder has changed since the model was fitted"
            raise DepaggError(cause, "Restore it, or fit the model again.", self.name)
        return folder

    def refuse_if_changed(self) -> None:
        """Even if the cache has all that is needed, a changed local model must not pass."""
        if os.path.isdir(self.name):
            self.folder()

    def encoded(self, analysis: Analysis, progress: Progress | None = None) -> Analysis:
        """Return the analysis with its vectors."""
        return replace(analysis, vectors=Vectors(self.vectors(forms_of(analysis.table), progress)))

    def vectors(self, sentences: cache.Sentences, progress: Progress | None = None) -> Halves:
        """Return (N, dimensions) a vector for each word, from the cache where it has them."""
        self.refuse_if_changed()
        return cache.rows_of(sentences, self.prefix, partial(self._new_vectors, progress=progress))

    @property
    def prefix(self) -> bytes:
        """What tells its vectors from others in the cache."""
        return _RECIPE + self.revision.encode()

    def announce(self, n_words: int) -> None:
        """Say how long this many words will take, if that is long."""
        if n_words <= _FEW_WORDS:
            return
        stored = cache.fetch([self._pace_key]).get(self._pace_key)
        seconds = n_words * (float(stored) if stored else self._tried_pace())
        proviso = ", or less if some are in the cache"
        say_if_long(f"Encoding {count(n_words, 'word')}", seconds, proviso)

    def _new_vectors(
        self, sentences: cache.Sentences, progress: Progress | None
    ) -> Generator[tuple[int, Halves], None, None]:
        """Yield each sentence's number and vectors, and store how long a word took."""
        model, n_words = self.transformer(), sum(map(len, sentences))
        is_worker = multiprocessing.parent_process() is not None  # which has one core to itself
        began, done = time.monotonic(), 0
        with closing(model.encode(sentences, 1 if is_worker else usable_cores())) as encoded:
            for at, vectors in encoded:
                yield at, vectors
                done += len(vectors)
                if progress:
                    progress("encoding", done, n_words)
        if n_words >= _TIMED_WORDS and not is_worker:
            self._store_pace((time.monotonic() - began) / n_words)

    def _tried_pace(self) -> float:
        """Return the seconds that a word takes, from a trial of a second or two."""
        model, sentence, cores = self.transformer(), 2 * _TRIAL.split(), usable_cores()
        sentences = [sentence] * (cores * _TIMED_WORDS // 2 // len(sentence))
        list(model.encode([sentence], cores))  # The first batch also reads the weights from disk.
        began = time.monotonic()
        n_words = sum(len(vectors) for _, vectors in model.encode(sentences, cores))
        self._store_pace(pace := (time.monotonic() - began) / n_words)
        return pace

    def _store_pace(self, seconds_per_word: float) -> None:
        cache.store({self._pace_key: repr(seconds_per_word).encode()})

    @property
    def _pace_key(self) -> bytes:
        return f"pace of {self.revision} on {usable_cores()} cores".encode()

    def transformer(self) -> "Transformer":
        """Return the model itself, which a process loads once."""
        with _loading:
            return _loaded(self)


def forms_of(words: Table) -> cache.Sentences:
    forms = words.columns[FORM].strings()
    return [forms[start:stop] for start, stop in pairwise(words.sentences.tolist())]


@lru_cache(maxsize=1)
def _loaded(encoder: Encoder) -> "Transformer":
    folder = encoder.folder()  # This comes first, since it says so if torch is not installed.
    from depagg.learning.transformer import Transformer

    return Transformer(folder, encoder.name)


def say_if_long(work: str, seconds: float, proviso: str = "") -> None:
    if seconds >= _LONG_SECONDS:
        message = f"{work} takes about {_duration(seconds)} on this machine{proviso}."
        logging.getLogger("depagg").warning(message)


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")
