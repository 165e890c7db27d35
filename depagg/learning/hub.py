"""Find a pretrained model's files: in a local folder, or from the Hugging Face Hub."""

import hashlib
import os
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from depagg.errors import DepaggError, printable, quote

RECOMMENDED = "FacebookAI/xlm-roberta-base"
ANOTHER = f"Give a text encoder with safetensors weights, such as {RECOMMENDED}."
INSTALL = "In depagg's folder, run: pip install '.[encoder]'"
OFFLINE = "Check the network, or copy the folder ~/.cache/huggingface from a machine that has it."
# Saved models hold a hash of these files, so the list must not change.
_FILES = ["*.json", "model*.safetensors", "*.model", "vocab.txt", "merges.txt"]
_VOCABULARIES = ["tokenizer.json", "*.model", "vocab.txt", "vocab.json"]
_OTHER_FOLDERS = ["*/*"]


def require_extra(what: str) -> None:
    """Raise if the libraries are missing, and say what needs them. They are not imported."""
    if not all(map(find_spec, ("torch", "transformers", "platformdirs"))):
        cause = f"{what} needs torch and transformers, which are not installed"
        raise DepaggError(cause, INSTALL)


def model_folder(name: str, revision: str | None) -> Path:
    """Return where a model's files are, after downloading them if need be."""
    require_extra(f"the encoder {quote(name)}")
    if os.path.isdir(name):
        return _checked(Path(name), name)
    from huggingface_hub import errors, snapshot_download

    download = partial(
        snapshot_download,
        name,
        revision=revision,
        allow_patterns=_FILES,
        ignore_patterns=_OTHER_FOLDERS,
    )
    try:
        return _checked(Path(download(local_files_only=True)), name)
    except (OSError, ValueError, DepaggError):
        pass  # It is not on this machine yet, or only in part.
    try:
        files = download(dry_run=True)
        if not any(file.filename.endswith(".safetensors") for file in files):
            raise DepaggError("this model has no safetensors weights", ANOTHER, name)
        size = sum(file.file_size for file in files if file.will_download)
        print(f"Downloading {printable(name)}: {size / 1e6:,.0f} MB.", file=sys.stderr)
        return _checked(Path(download()), name)
    except DepaggError:
        raise
    except Exception as error:  # the hub's client passes on those of its HTTP library
        reason = error.__cause__ or error
        if not isinstance(reason, errors.HFValidationError | errors.HfHubHTTPError):
            cause = "this encoder is not on this machine, and cannot be fetched"
            raise DepaggError(f"{cause} ({first_line(reason)})", OFFLINE, name) from None
        cause = "there is no such folder, and the Hugging Face Hub does not give this model"
        if revision:
            hint = "Check the name, and the branch, tag or commit after its @."
            raise DepaggError(f"{cause} at the revision {quote(revision)}", hint, name) from None
        raise DepaggError(cause, f"Check the name. {ANOTHER}", name) from None


def _checked(folder: Path, name: str) -> Path:
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise DepaggError("this has no config.json with safetensors weights", ANOTHER, name)
    # Without one, transformers makes up a tokenizer to which every word is unknown.
    if not any(any(folder.glob(pattern)) for pattern in _VOCABULARIES):
        hint = "Put the files of the model's tokenizer, such as tokenizer.json, beside its weights."
        raise DepaggError("this encoder has no tokenizer", hint, name)
    return folder


def fingerprint(folder: Path) -> str:
    """Return a hash of a local model. Of large files, it reads a few hundred places."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            size = path.stat().st_size
            for start in range(0, size, max(size // 256, 1 << 16)):
                file.seek(start)
                digest.update(file.read(1 << 16))
    return digest.hexdigest()[:40]


def first_line(error: BaseException) -> str:
    """Return the start of a library's message, to be quoted in one of ours."""
    return printable(str(error).strip().partition("\n")[0][:150]) or type(error).__name__
