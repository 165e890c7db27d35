"""A frozen pretrained encoder's vector for each word: from the cache, or else from the model."""

import hashlib
import logging
import multiprocessing
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from depagg.conll.column import FORM
from depagg.errors import DepaggError, count
from depagg.learning import cache
from depagg.learning.analysis import Analysis, Vectors
from depagg.learning.hub import fingerprint, model_folder
from depagg.machine import usable_cores
from depagg.options import Progress

if TYPE_CHECKING:
    from depagg.learning.transformer import Transformer

_RECIPE = b"2"  # part of each key of the cache; another way of encoding needs another
_FETCHED_SENTENCES, _STORED_WORDS = 500, 2000  # at a time; an interrupted run keeps what it stored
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

    def encoded(self, analysis: Analysis, progress: Progress | None = None) -> Analysis:
        """Return the analysis with its vectors, from the cache where it has them."""
        if os.path.isdir(self.name):
            self.folder()  # Even with every vector cached, a changed model must not pass.
        forms, sentences, starts = analysis.columns[FORM].strings(), {}, defaultdict(list)
        for start, stop in pairwise(analysis.table.sentences.tolist()):
            key = self._key(forms[start:stop])
            sentences[key] = forms[start:stop]
            starts[key].append(start)
        values = np.empty((0, 0), np.float16)
        for key, data in self._vectors(sentences, progress):
            own = np.frombuffer(data, np.float16).reshape(len(sentences[key]), -1)
            if not len(values):  # The first sentence shows how many dimensions there are.
                values = np.empty((analysis.n_words, own.shape[1]), np.float16)
            for start in starts[key]:
                values[start : start + len(own)] = own
        return replace(analysis, vectors=Vectors(values))

    def announce(self, n_words: int) -> None:
        """Say how long this many words will take, if that is long."""
        if n_words <= _FEW_WORDS:
            return
        stored = cache.fetch([self._pace_key]).get(self._pace_key)
        seconds = n_words * (float(stored) if stored else self._tried_pace())
        if seconds >= _LONG_SECONDS:
            logging.getLogger("depagg").warning(
                f"Encoding {count(n_words, 'word')} takes about {_duration(seconds)} on this "
                "machine, or less if some are in the cache."
            )

    def _vectors(
        self, sentences: Mapping[bytes, Sequence[str]], progress: Progress | None
    ) -> Iterator[tuple[bytes, bytes]]:
        """Yield each sentence's key and vectors, in any order."""
        keys, new = list(sentences), dict[bytes, Sequence[str]]()
        for start in range(0, len(keys), _FETCHED_SENTENCES):
            wanted = keys[start : start + _FETCHED_SENTENCES]
            known = cache.fetch(wanted)
            yield from known.items()
            new |= {key: sentences[key] for key in wanted if key not in known}
        if new:
            yield from self._new_vectors(new, progress)

    def _new_vectors(
        self, sentences: Mapping[bytes, Sequence[str]], progress: Progress | None
    ) -> Iterator[tuple[bytes, bytes]]:
        """Encode sentences, and store their vectors and how long a word took."""
        keys, texts = list(sentences), list(sentences.values())
        model, n_words = self.transformer(), sum(map(len, texts))
        is_worker = multiprocessing.parent_process() is not None  # which has one core to itself
        began, done, stored, fresh = time.monotonic(), 0, 0, {}
        with closing(model.encode(texts, 1 if is_worker else usable_cores())) as encoded:
            for at, vectors in encoded:
                fresh[keys[at]] = vectors.tobytes()
                done += len(vectors)
                if done - stored >= _STORED_WORDS or done == n_words:
                    cache.store(fresh)
                    yield from fresh.items()
                    stored, fresh = done, {}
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

    def _key(self, forms: Sequence[str]) -> bytes:
        return hashlib.sha256(_RECIPE + "\n".join([self.revision, *forms]).encode()).digest()

    def transformer(self) -> "Transformer":
        """Return the model itself, which a process loads once."""
        with _loading:
            return _loaded(self)


@lru_cache(maxsize=1)
def _loaded(encoder: Encoder) -> "Transformer":
    folder = encoder.folder()  # This comes first, since it says so if torch is not installed.
    from depagg.learning.transformer import Transformer

    return Transformer(folder, encoder.name)


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")
