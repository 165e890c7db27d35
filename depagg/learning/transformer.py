"""Load the lower layers of a pretrained transformer, and run them on sentences. This needs torch.

A word's vector must be the same to the bit whatever else is encoded with it, or else blocks,
workers and the cache would change the trees. Rounding depends on the shape of a batch and on the
number of threads, most of all in bfloat16. So a sentence's own length settles the shape of its
batch, empty rows fill what is left, and each batch runs on one thread.
"""

import math
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from depagg.arrays import Halves
from depagg.errors import DepaggError, count, first_few, printable, quote
from depagg.learning.hub import ANOTHER, INSTALL, first_line
from depagg.learning.precision import is_faster_in_bfloat16

# Syntax is clearest a little above the middle, so the last third of the layers is not run.
_DEPTH, _MIXED_LAYERS = 2 / 3, 3
_WINDOW, _WORD_PIECES = 256, 16  # the most pieces at a time, and of one word
_PADDED_TO = 4
_ADDED_PIECES = 3  # the special ones at the ends, and at least one of padding
# A core is no faster on larger batches, and their empty rows would cost more.
_CPU_BATCH_PIECES, _ACCELERATOR_BATCH_PIECES = 256, 2048
_FEWEST_PIECES = 5  # in a real vocabulary, beside the special ones
_OWN_FILES_ONLY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}

Window = list[list[int]]  # the pieces of each word that the model reads at one time


class Transformer:
    """A model's lower layers and its tokenizer, loaded without running any code of its own."""

    def __init__(self, folder: Path, name: str) -> None:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        self.name, self.device = name, _device()
        try:
            with _quietly():
                config = _lower_config(folder, name)
                self._tokenizer = _tokenizer(folder, name)
                self._model = _model(folder, config, name)
        except DepaggError:
            raise
        except Exception as error:  # each of transformers' loaders has its own kinds
            cause = f"this encoder is damaged, or needs to run its own code ({first_line(error)})"
            raise DepaggError(cause, ANOTHER, name) from None
        with self._running():
            if self.device != "cpu":
                self._model.to(self.device)
            elif is_faster_in_bfloat16():
                _to_bfloat16(self._model)
        # The model's positions must also hold the special pieces and the padding.
        positions = getattr(config, "max_position_embeddings", _WINDOW)
        self._window = min(_WINDOW, positions - 2 * _PADDED_TO)
        self._tokenizing = threading.Lock()  # A cluster's worker may have several threads.

    def encode(
        self, sentences: Sequence[Sequence[str]], threads: int
    ) -> Generator[tuple[int, Halves], None, None]:
        """Yield each sentence's number and its (words, dimensions) vectors, as they get ready."""
        pieces = self._pieces(sorted({form for sentence in sentences for form in sentence}))
        windows: list[Window] = []
        owner: list[int] = []  # each window's sentence
        for number, sentence in enumerate(sentences):
            windows += _windows([pieces[form] for form in sentence], self._window)
            owner += [number] * (len(windows) - len(owner))
        batches, n_windows = list(self._batches(windows)), Counter(owner)
        ready: defaultdict[int, dict[int, Halves]] = defaultdict(dict)  # by sentence and window
        with _single_threads(threads if self.device == "cpu" else 1) as pool:
            results = pool.map(self._forward, ([windows[at] for at in own] for own in batches))
            for at, vectors in zip(chain(*batches), chain.from_iterable(results), strict=True):
                number = owner[at]
                ready[number][at] = vectors
                if len(ready[number]) == n_windows[number]:
                    parts = ready.pop(number)
                    yield number, np.concatenate([parts[each] for each in sorted(parts)])

    def _pieces(self, forms: Sequence[str]) -> dict[str, list[int]]:
        """Return each form's first pieces, of which there is at least one."""
        with self._tokenizing:
            spaced = [f" {form}" for form in forms]
            cut = self._tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]
        most, unknown = min(_WORD_PIECES, self._window), [self._tokenizer.unk_token_id or 0]
        return {form: ids[:most] or unknown for form, ids in zip(forms, cut, strict=True)}

    def _shape(self, window: Window) -> tuple[int, int]:
        """Return the rows and the width of any batch that this window is in.

        Every row has padding, since transformers takes another path for a batch that has none.
        """
        width = math.ceil((sum(map(len, window)) + _ADDED_PIECES) / _PADDED_TO) * _PADDED_TO
        size = _CPU_BATCH_PIECES if self.device == "cpu" else _ACCELERATOR_BATCH_PIECES
        return max(size // width, 1), width

    def _batches(self, windows: Sequence[Window]) -> Iterator[list[int]]:
        """Yield the numbers of each batch's windows, which are about equally long."""
        by_shape = defaultdict(list)
        for at, window in enumerate(windows):
            by_shape[self._shape(window)].append(at)
        for (n_rows, _), own in by_shape.items():
            for start in range(0, len(own), n_rows):
                yield own[start : start + n_rows]

    def _forward(self, windows: Sequence[Window]) -> list[Halves]:
        """Run the model on one batch, and return each word's mean over its pieces."""
        tokenizer = self._tokenizer
        ids = np.full(self._shape(windows[0]), tokenizer.pad_token_id or 0)
        mask = np.zeros_like(ids)
        mask[:, 0] = 1  # even a row of mere padding needs something to attend to
        for row, window in enumerate(windows):
            own = [tokenizer.cls_token_id or 0, *(x for word in window for x in word)]
            own.append(tokenizer.sep_token_id or 0)
            ids[row, : len(own)], mask[row, : len(own)] = own, 1
        with self._running(), torch.inference_mode():
            inputs, attended = (torch.from_numpy(each).to(self.device) for each in (ids, mask))
            out = self._model(input_ids=inputs, attention_mask=attended, output_hidden_states=True)
            layers = torch.stack(out.hidden_states[-_MIXED_LAYERS:])
            mixed = layers.float().mean(dim=0).cpu().numpy()
        vectors = []
        for row, window in zip(mixed, windows, strict=False):
            sizes = np.array(list(map(len, window)))
            of_words = row[1 : sizes.sum() + 1]  # without the special pieces and the padding
            means = np.add.reduceat(of_words, np.cumsum(sizes) - sizes) / sizes[:, None]
            if not np.abs(means).max() <= np.finfo(np.float16).max:
                cause = "this encoder is damaged: its vectors are huge, or not numbers"
                raise DepaggError(cause, ANOTHER, self.name)
            vectors.append(means.astype(np.float16))
        return vectors

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Turn the failure of a model or of its device into an error with a way out."""
        try:
            yield
        except Exception as error:  # each architecture and each device has its own kinds
            cause = f"this encoder cannot be run on {quote(self.device)} ({first_line(error)})"
            hint = ANOTHER if self.device == "cpu" else "Set DEPAGG_DEVICE=cpu, and run again."
            raise DepaggError(cause, hint, self.name) from None


def _device() -> str:
    """Return the device that the user named, or else any accelerator, or else the processor."""
    if named := os.environ.get("DEPAGG_DEVICE"):
        return named
    has_accelerator = torch.accelerator.is_available()
    return str(torch.accelerator.current_accelerator()) if has_accelerator else "cpu"


def _to_bfloat16(model: Any) -> None:
    """Convert all but the table of pieces, which is most of the model and is only looked up.

    It stays mapped from its file, so it takes little memory, and workers share that.
    """
    table = model.get_input_embeddings()
    mapped, table.weight = table.weight, None
    model.to(torch.bfloat16)
    table.weight = mapped
    table.register_forward_hook(lambda _table, _ids, rows: rows.to(torch.bfloat16))


def _lower_config(folder: Path, name: str) -> Any:
    """Return the configuration of a text encoder, cut down to the layers that are needed."""
    config = transformers.AutoConfig.from_pretrained(folder, **_OWN_FILES_ONLY)
    decodes = (getattr(config, x, False) for x in ("is_decoder", "is_encoder_decoder"))
    if config.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES or any(decodes):
        cause = f"this model, of the type {config.model_type!r}, is no text encoder"
        raise DepaggError(cause, ANOTHER, name)
    if config.model_type == "xmod" and config.default_language not in config.languages:
        cause = "this encoder has a part for each language, and must be told which to use"
        languages = printable(first_few(list(config.languages)))
        hint = (
            'In a folder with its files, set "default_language" in config.json to one of its '
            f'"languages" ({languages}), and give that folder.'
        )
        raise DepaggError(cause, hint, name)
    config.num_hidden_layers = max(round(_DEPTH * config.num_hidden_layers), 1)
    return config


def _tokenizer(folder: Path, name: str) -> Any:
    """Return a model's tokenizer, to which a word such as `<s>` is mere text."""
    needs_converting = any(folder.glob("*.model")) and not (folder / "tokenizer.json").exists()
    if needs_converting and not (find_spec("sentencepiece") and _has_protobuf()):
        cause = "this encoder's tokenizer needs sentencepiece and protobuf, which are not installed"
        raise DepaggError(cause, INSTALL, name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, split_special_tokens=True, **_OWN_FILES_ONLY
    )
    if tokenizer.vocab_size < len(tokenizer.all_special_ids) + _FEWEST_PIECES:
        hint = "Put the files of the model's own tokenizer beside its weights."
        raise DepaggError("this encoder's tokenizer has no vocabulary", hint, name)
    return tokenizer


def _has_protobuf() -> bool:
    return bool(find_spec("google") and find_spec("google.protobuf"))


def _model(folder: Path, config: Any, name: str) -> Any:
    """Return the model. transformers would fill any weights that the files lack at random."""
    model, report = transformers.AutoModel.from_pretrained(
        folder,
        config=config,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # so that they are named below
        **_OWN_FILES_ONLY,
    )
    lacking = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    # The pooler sums up a whole sentence. It is not used here, and many checkpoints have none.
    if needed := sorted(key for key in lacking if not key.startswith("pooler.")):
        cause = (
            f"this encoder's files lack {count(len(needed), 'tensor')} that its config.json "
            f"describes, such as {quote(needed[0])}"
        )
        raise DepaggError(cause, "Fetch the model again, or save the whole of it.", name)
    return model.eval()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the report on the layers that are left out on purpose."""
    logging = transformers.logging
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


@contextmanager
def _single_threads(n_threads: int) -> Iterator[ThreadPoolExecutor]:
    """Give a pool of threads, in each of which torch starts no further ones."""

    def keep_single() -> None:
        torch.get_num_threads()  # A thread's first call resets its number, so it comes first.
        torch.set_num_threads(1)

    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(n_threads, initializer=keep_single)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)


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
