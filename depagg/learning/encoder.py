"""A frozen pretrained encoder's vector for each word. Only this module imports torch, and late."""

import hashlib
import math
import multiprocessing
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from depagg.conll.column import FORM
from depagg.errors import DepaggError, printable
from depagg.learning import cache
from depagg.learning.analysis import Analysis, Vectors
from depagg.machine import usable_cores
from depagg.options import Progress

RECOMMENDED = "FacebookAI/xlm-roberta-base"
_FILES = ["*.json", "model*.safetensors", "*.model", "vocab.txt", "merges.txt"]
_OTHER_FOLDERS = ["*/*"]
_ANOTHER = f"Give a text encoder with safetensors weights, such as {RECOMMENDED}."
# Syntax is clearest a little above the middle, so the last third of the layers is not run.
_DEPTH, _MIXED_LAYERS = 2 / 3, 3
_WINDOW, _WORD_PIECES = 256, 16  # the most pieces at a time, and of one word
_PADDED_TO, _BATCH_PIECES = 4, 256
_SENTENCES_AT_A_TIME = 2000
_RECIPE = b"1"  # part of each key of the cache; another way of pooling needs another

Halves = NDArray[np.float16]
Window = list[list[int]]  # the pieces of each word that the model reads at one time


@dataclass(frozen=True)
class Encoder:
    """A model on the Hugging Face Hub with its commit, or a local folder with a hash of it."""

    name: str
    revision: str

    @classmethod
    def named(cls, name: "str | os.PathLike[str]") -> "Encoder":
        """Find a model, and download it if it is not on this machine."""
        is_local = os.path.isdir(name)
        name = os.path.abspath(name) if is_local else os.fspath(name)
        folder = _folder(name, None)
        return cls(name, _fingerprint(folder) if is_local else folder.name)

    def folder(self) -> Path:
        """Return where the model's files are, and refuse a local model that has changed."""
        folder = _folder(self.name, self.revision)
        if os.path.isdir(self.name) and _fingerprint(folder) != self.revision:
            cause = "this encoder has changed since the model was fitted"
            raise DepaggError(cause, "Restore it, or fit the model again.", self.name)
        return folder

    def encoded(self, analysis: Analysis, progress: Progress | None = None) -> Analysis:
        """Return the analysis with its vectors, from the cache where it has them."""
        if os.path.isdir(self.name):
            self.folder()  # Even with every vector cached, a changed model must not pass.
        forms, bounds = analysis.columns[FORM].strings(), analysis.table.sentences.tolist()
        sentences = [forms[low:high] for low, high in pairwise(bounds)]
        parts = []
        for start in range(0, len(sentences), _SENTENCES_AT_A_TIME):
            parts += self._vectors(sentences[start : start + _SENTENCES_AT_A_TIME], progress)
        values = np.frombuffer(b"".join(parts), np.float16).reshape(max(analysis.n_words, 1), -1)
        return replace(analysis, vectors=Vectors(values))

    def _vectors(self, sentences: list[list[str]], progress: Progress | None) -> list[bytes]:
        """Return each sentence's vectors. Those that the cache lacks are encoded and stored."""
        keys = [self._key(forms) for forms in sentences]
        known = cache.fetch(keys)
        new = {key: forms for key, forms in zip(keys, sentences, strict=True) if key not in known}
        if new:
            vectors = _encode(_loaded(self), list(new.values()), progress)
            fresh = {key: own.tobytes() for key, own in zip(new, vectors, strict=True)}
            cache.store(fresh)
            known |= fresh
        return [known[key] for key in keys]

    def _key(self, forms: Sequence[str]) -> bytes:
        return hashlib.sha256(_RECIPE + "\n".join([self.revision, *forms]).encode()).digest()


def _folder(name: str, revision: str | None) -> Path:
    """Return where a model's files are, after downloading them if need be."""
    if not all(map(find_spec, ("torch", "transformers", "platformdirs"))):
        hint = "In depagg's folder, run: pip install '.[encoder]'"
        raise DepaggError("--encoder needs torch and transformers, which are not installed", hint)
    if os.path.isdir(name):
        return _checked_folder(Path(name), name)
    from huggingface_hub import errors, snapshot_download

    download = partial(
        snapshot_download,
        name,
        revision=revision,
        allow_patterns=_FILES,
        ignore_patterns=_OTHER_FOLDERS,
    )
    try:
        return _checked_folder(Path(download(local_files_only=True)), name)
    except (OSError, ValueError, DepaggError):
        pass  # It is not on this machine yet, or only in part.
    try:
        files = download(dry_run=True)
        if not any(file.filename.endswith(".safetensors") for file in files):
            raise DepaggError("this model has no safetensors weights", _ANOTHER, name)
        size = sum(file.file_size for file in files if file.will_download)
        print(f"Downloading {printable(name)}: {size / 1e6:,.0f} MB.", file=sys.stderr)
        return _checked_folder(Path(download()), name)
    except DepaggError:
        raise
    except Exception as error:  # the hub's client passes on those of its HTTP library
        reason = error.__cause__ or error
        if isinstance(reason, errors.HFValidationError | errors.HfHubHTTPError):
            cause = "there is no such folder, and the Hugging Face Hub does not give this model"
            raise DepaggError(cause, f"Check the name. {_ANOTHER}", name) from None
        cause = (
            f"this encoder is not on this machine, and cannot be fetched ({_first_line(reason)})"
        )
        raise DepaggError(
            cause, "Check the network, or give a folder with the model.", name
        ) from None


def _checked_folder(folder: Path, name: str) -> Path:
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise DepaggError("this has no config.json with safetensors weights", _ANOTHER, name)
    return folder


def _fingerprint(folder: Path) -> str:
    """Return a hash of a local model. Of large files, it reads a few hundred places."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            size = path.stat().st_size
            for start in range(0, size, max(size // 256, 1 << 16)):
                file.seek(start)
                digest.update(file.read(1 << 16))
    return digest.hexdigest()[:40]


class _Loaded(NamedTuple):
    model: Any
    tokenizer: Any
    window: int  # in pieces, without the special ones


@lru_cache(maxsize=1)
def _loaded(encoder: Encoder) -> _Loaded:
    """Load a model's lower layers and its tokenizer, without running any code of its own."""
    folder = encoder.folder()
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    import torch
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    try:
        with _quietly(transformers.logging):
            config = transformers.AutoConfig.from_pretrained(folder, **options)
            decodes = (getattr(config, x, False) for x in ("is_decoder", "is_encoder_decoder"))
            if config.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES or any(decodes):
                cause = f"this model, of the type {config.model_type!r}, is no text encoder"
                raise DepaggError(cause, _ANOTHER, encoder.name)
            config.num_hidden_layers = max(round(_DEPTH * config.num_hidden_layers), 1)
            model = transformers.AutoModel.from_pretrained(
                folder, config=config, use_safetensors=True, dtype=torch.float32, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    except DepaggError:
        raise
    except Exception as error:  # each of transformers' loaders has its own kinds
        cause = f"this encoder is damaged, or needs to run its own code ({_first_line(error)})"
        raise DepaggError(cause, _ANOTHER, encoder.name) from None
    # The model's positions must also hold the special pieces and the padding.
    window = min(_WINDOW, getattr(config, "max_position_embeddings", _WINDOW) - 2 * _PADDED_TO)
    return _Loaded(
        model.eval().to("cuda" if torch.cuda.is_available() else "cpu"), tokenizer, window
    )


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Hide the report on the layers that are left out on purpose."""
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def _encode(
    loaded: _Loaded, sentences: Sequence[Sequence[str]], progress: Progress | None
) -> list[Halves]:
    """Return each sentence's (words, dimensions) vectors: the means of the words' pieces.

    A batch's shape depends on its sentences' length alone, and each runs on one thread. So a
    vector is the same to the bit, whatever else was encoded or cached.
    """
    import torch

    pieces = _pieces(loaded, sorted({form for sentence in sentences for form in sentence}))
    windows: list[Window] = []
    bounds = [0]  # of each sentence's windows
    for sentence in sentences:
        windows += _windows([pieces[form] for form in sentence], loaded.window)
        bounds.append(len(windows))
    batches = list(_batches(windows))

    def run(batch: list[int]) -> list[Halves]:
        return _forward(loaded, [windows[at] for at in batch])

    vectors: dict[int, Halves] = {}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    pool = ThreadPoolExecutor(1 if multiprocessing.parent_process() else usable_cores())
    try:
        for done, result in enumerate(pool.map(run, batches)):
            vectors.update(zip(batches[done], result, strict=True))
            if progress:
                progress("encoding", done + 1, len(batches))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
    return [np.concatenate([vectors[at] for at in range(*own)]) for own in pairwise(bounds)]


def _pieces(loaded: _Loaded, forms: Sequence[str]) -> dict[str, list[int]]:
    """Return each form's first pieces, of which there is at least one."""
    tokenizer, most = loaded.tokenizer, min(_WORD_PIECES, loaded.window)
    cut = tokenizer([f" {form}" for form in forms], add_special_tokens=False, verbose=False)
    unknown = [tokenizer.unk_token_id or 0]
    return {form: ids[:most] or unknown for form, ids in zip(forms, cut["input_ids"], strict=True)}


def _padded_shape(window: Window) -> tuple[int, int]:
    """Return the rows and the width of any batch that this window is in."""
    n_pieces = sum(map(len, window)) + 2  # with the special ones at the ends
    width = math.ceil(n_pieces / _PADDED_TO) * _PADDED_TO
    return max(_BATCH_PIECES // width, 1), width


def _batches(windows: Sequence[Window]) -> Iterator[list[int]]:
    """Yield the numbers of each batch's windows, which are about equally long."""
    by_shape = defaultdict(list)
    for at, window in enumerate(windows):
        by_shape[_padded_shape(window)].append(at)
    for (n_rows, _), own in by_shape.items():
        for start in range(0, len(own), n_rows):
            yield own[start : start + n_rows]


def _windows(words: Sequence[list[int]], most: int) -> Iterator[Window]:
    """Cut a sentence's words into runs that fit the model."""
    window: Window = []
    size = 0
    for word in words:
        if size + len(word) > most:
            yield window
            window, size = [], 0
        window.append(word)
        size += len(word)
    yield window


def _forward(loaded: _Loaded, windows: Sequence[Window]) -> list[Halves]:
    """Run the model on one batch, and return the vectors of each window's words."""
    import torch

    model, tokenizer, _ = loaded
    ids = np.full(_padded_shape(windows[0]), tokenizer.pad_token_id or 0)
    mask = np.zeros_like(ids)
    mask[:, 0] = 1  # even a row of mere padding needs something to attend to
    for row, window in enumerate(windows):
        own = [tokenizer.cls_token_id or 0, *(x for word in window for x in word)]
        own.append(tokenizer.sep_token_id or 0)
        ids[row, : len(own)], mask[row, : len(own)] = own, 1
    with torch.inference_mode():
        inputs, attended = (torch.from_numpy(each).to(model.device) for each in (ids, mask))
        states = model(input_ids=inputs, attention_mask=attended, output_hidden_states=True)
        mixed = torch.stack(states.hidden_states[-_MIXED_LAYERS:]).mean(dim=0).cpu().numpy()
    vectors = []
    for row, window in zip(mixed, windows, strict=False):
        sizes = np.array(list(map(len, window)))
        of_words = row[1 : sizes.sum() + 1]  # without the special pieces and the padding
        sums = np.add.reduceat(of_words, np.cumsum(sizes) - sizes)
        vectors.append((sums / sizes[:, None]).astype(np.float16))
    return vectors


def _first_line(error: BaseException) -> str:
    return printable(str(error).strip().partition("\n")[0][:150]) or type(error).__name__
